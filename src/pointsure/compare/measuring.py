"""The step that measures a patch against its reference, and the checks on what it found."""

from dataclasses import dataclass

import numpy as np

from pointsure.compare.matching import MATCHED, match
from pointsure.compare.references import Reference, dot, length
from pointsure.compare.settings import MatchSettings, Method
from pointsure.compare.signs import find_orientation, signed_distance_m
from pointsure.core.cloud import Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.core.threads import run_in_chunks
from pointsure.spatial.normals import Orientation
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import Floats, snapped

_BATCH_POINTS = 2**14
_SPARSE_RATIO = 2.5
_MISALIGNED_RATIO = 0.7
_FEW_SPOTS = 100
_NOTABLE_SHARE = 0.02


def measure(
    reference: Reference,
    settings: MatchSettings,
    patch: Patch,
    orientation: Orientation | None = None,
) -> Fields:
    """Return ``status``, and ``distance_mm``, which is signed unless it is c2c.

    The distance is given for unseen points too, and is NaN out of reach.
    """
    tree, own = patch.tree, patch.own
    nearest_m, status = np.empty(len(tree)), np.full(len(tree), MATCHED, np.uint8)

    def measure_all(start: int, stop: int) -> None:
        nearest_m[start:stop] = length(reference.feet(tree.xyz_at(np.s_[start:stop]), np.inf)[0])

    def sign(start: int, stop: int) -> None:
        rows = start + np.flatnonzero(own[start:stop] & np.isfinite(nearest_m[start:stop]))
        signed_mm[rows] = 1000 * signed_distance_m(reference, orientation, tree.xyz_at(rows))

    if settings.keep_unmatched:
        run_in_chunks(measure_all, len(tree), _BATCH_POINTS)
    else:
        nearest_m, status = match(patch.tree, own, patch.whole, reference, settings.reach_m)
    distance_mm = patch.by_row((1000 * nearest_m).astype(np.float32))
    if settings.method != "c2c":
        orientation = orientation or find_orientation(reference, settings)
        signed_mm = np.full(len(tree), np.nan, np.float32)
        run_in_chunks(sign, len(tree), _BATCH_POINTS)
        distance_mm = patch.by_row(signed_mm)
    return {"status": patch.by_row(status), "distance_mm": distance_mm}


def require_overlap(matched: int, scan: str, reference: str, reach_m: float) -> None:
    if not matched:
        raise InputError(
            f"{scan} and {reference} do not overlap: the reference saw no point of the scan, "
            f"within {reach_m:g} m. Register them in one frame, and check their units (--units)."
        )


def warn_if_far_off(share: float, scan: str, reach_m: float) -> None:
    if share > _NOTABLE_SHARE:
        warn(
            f"About {share:.0%} of {scan} lies square over the reference, but over {reach_m:g} m "
            "from it. Those points are not measured, and may be gross errors. To count them, "
            "raise --reach-m or give --keep-unmatched."
        )


@dataclass(frozen=True)
class ReferenceCheck:
    """Medians over a sample of the matched points."""

    nearest_mm: float
    along_normal_mm: float
    after_realignment_mm: float
    realignment_mm: float
    """How far the rigid move that fits best would take the points."""
    sparse: bool
    misaligned: bool


def check_reference(
    reference: Reference, spots: Floats, method: Method | None, name: str
) -> ReferenceCheck:
    """Warn if the distances say more of the reference, or the registration, than of the scan."""
    surface = reference.surface(spots)
    nearest_m = float(np.median(length(reference.feet(spots, np.inf)[0])))
    along_m = float(np.median(abs(surface.signed_m)))
    moved, signed_m, normal = spots, surface.signed_m, surface.normal
    for _ in range(3):
        moved = snapped(moved + snapped(_rigid_step(moved, signed_m, normal)))
        normal, signed_m, _ = reference.surface(moved)
    after_m = float(np.median(abs(signed_m)))
    # Across the surface only: along it, a plain wall does not hold the fit.
    move_m = float(np.median(abs(dot(moved - spots, normal))))
    enough = len(spots) >= _FEW_SPOTS
    sparse = enough and nearest_m > _SPARSE_RATIO * along_m + 1e-5
    misaligned = enough and after_m < _MISALIGNED_RATIO * along_m - 1e-5
    if sparse and method == "c2c":
        warn(
            f"{name} is too sparse for nearest-point distances: their median is "
            f"{1000 * nearest_m:.3g} mm, but {1000 * along_m:.3g} mm along the normal. "
            "Use --method plane, or a denser reference."
        )
    if misaligned:
        warn(
            f"The scan and {name} look misaligned: a rigid move of about {1000 * move_m:.3g} mm "
            f"would cut the median distance from {1000 * along_m:.3g} to {1000 * after_m:.3g} mm. "
            "That offset counts as error here. Register them again if it should not."
        )
    millimetres = 1000 * nearest_m, 1000 * along_m, 1000 * after_m, 1000 * move_m
    return ReferenceCheck(*millimetres, sparse, misaligned)


def _rigid_step(spots: Floats, signed_m: Floats, normal: Floats) -> Floats:
    """The small rigid move that best lays the spots on their planes, robust to outliers."""
    arms = spots - spots.mean(0)
    arms /= length(arms).mean() + 1e-7
    design, motion = np.c_[np.cross(arms, normal), normal], np.zeros(6)
    for _ in range(5):
        misses = abs(signed_m + design @ motion)
        weights = 1 / np.sqrt(1 + (misses / (2 * np.median(misses) + 1e-9)) ** 2)
        motion = np.linalg.lstsq(design * weights[:, None], -signed_m * weights, rcond=0.05)[0]
    return np.cross(motion[:3], arms) + motion[3:]
