"""Whether the distances from a reference say something about the scan."""

from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.evidence.reference.alignment import agreement, fit_rigidly, offset_limit_m
from pointsure.evidence.reference.copies import is_averaged, is_copy, is_moved_copy
from pointsure.evidence.reference.references import CloudReference, Reference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import PLANE_POINTS
from pointsure.geometry.vectors import length

_SPARSE_RATIO, _MISALIGNED_RATIO, _LEAST_AGREEMENT = 2.5, 0.7, 0.4
_FEW_POINTS, _LARGEST_TURN_DEG = 100, 5


def how_to_register() -> str:
    return (
        f"Register them in one frame with {option('register')} or `pointsure register`, "
        f"and check their units ({option('units')})."
    )


@dataclass(frozen=True)
class ReferenceCheck:
    """The lengths are medians over a sample of the matched points."""

    nearest_mm: float
    along_normal_mm: float
    after_realignment_mm: float
    realignment_mm: float
    """How far the rigid move that fits best would take the points. NaN if none was found."""
    sparse: bool
    misaligned: bool
    copied: bool
    """One cloud contains the other, or was averaged from it, so they share their noise."""
    unregistered: bool

    @property
    def objections(self) -> list[str]:
        """The reasons why these distances allow no pass, and nothing to be learned."""
        reasons = {
            "The scan and the reference hold the same points, or averages of them, so their "
            "distances show no error. Give another scan of the same place as the "
            "reference.": self.copied,
            "The scan and the reference are not registered: one lies far off the other, or in "
            f"another frame. {how_to_register()}": self.unregistered,
        }
        return [reason for reason, holds in reasons.items() if holds]

    def require_sound(self, scan: str, reference: str) -> None:
        if self.objections:
            raise InputError(
                f"Nothing can be learned from {scan} and {reference}. {self.objections[0]}"
            )


def check_reference(
    scan: PointIndex,
    reference: Reference,
    matched_m: Floats,
    settings: MatchSettings,
    name: str,
    coincidence_m: float = 0.0,
    axes: Floats | None = None,
    tolerance_mm: float | None = None,
) -> ReferenceCheck:
    """Warn if the distances say more of the reference, or the registration, than of the scan.

    ``matched_m`` is an even sample of the matched points, and ``name`` is the reference's.
    If the reference was moved here, a copied point lies within ``coincidence_m``, and the
    columns of ``axes`` are those of the frame that it came from.
    """
    cloud, limit_m = CloudReference(scan), offset_limit_m(reference, settings.reach_m, tolerance_mm)
    nearest_mm = 1000 * float(np.median(length(reference.offsets(matched_m, np.inf))))
    fit, enough = fit_rigidly(matched_m, reference), len(matched_m) >= _FEW_POINTS
    along_mm, after_mm = (1000 * float(np.median(each)) for each in (fit.before_m, fit.after_m))
    improves = any(
        average(fit.after_m) < _MISALIGNED_RATIO * average(fit.before_m) - 1e-5
        for average in (np.median, np.mean)
    )
    copied = is_copy(cloud, reference.cloud, matched_m)
    if coincidence_m and not copied:
        copied = is_moved_copy(cloud, reference.cloud, matched_m, coincidence_m)
    copied = copied or is_averaged(cloud, reference.cloud, matched_m, coincidence_m, axes)
    unregistered = not copied and (
        (enough and improves and (fit.move_m > limit_m or fit.turn_deg > _LARGEST_TURN_DEG))
        or agreement(cloud, reference, limit_m) < _LEAST_AGREEMENT
    )
    sound = enough and not (copied or unregistered)
    sparse, misaligned = sound and nearest_mm > _SPARSE_RATIO * along_mm + 0.01, sound and improves
    move_mm = np.nan if unregistered else 1000 * fit.move_m
    check = ReferenceCheck(
        nearest_mm, along_mm, after_mm, move_mm, sparse, misaligned, copied, unregistered
    )
    for objection in check.objections:
        warn(objection)
    if sparse and settings.method == "c2c":
        warn(
            f"{name} is too sparse for nearest-point distances: their median is "
            f"{_rounded(nearest_mm)} mm, but {_rounded(along_mm)} mm along the normal. "
            f"Use {option('method', 'plane')}, or a denser reference."
        )
    if misaligned:
        # A fit that leaves distances as long as its move may have found the wrong surfaces.
        sure = np.percentile(fit.after_m, 90) < 0.75 * fit.move_m
        size = f" of about {_rounded(move_mm)} mm" if sure else ""
        warn(
            f"The scan and the reference look misaligned: a rigid move{size} would cut the "
            f"distances by over {1 - _MISALIGNED_RATIO:.0%}. That offset counts as error here. "
            f"Register them again, or use {option('register')}, if it should not."
        )
    return check


def _rounded(size_mm: float) -> str:
    return f"{size_mm:,.0f}" if size_mm >= 100 else f"{size_mm:.3g}"


def require_surface(points: int, name: str, settings: MatchSettings) -> None:
    """Refuse a reference cloud in which no surface can be made out."""
    if points < PLANE_POINTS and not (settings.keep_unmatched and settings.method == "c2c"):
        raise InputError(
            f"{name} has too few points to describe a surface: {points}, where {PLANE_POINTS} are "
            "the least. Give a dense scan or a mesh as the reference."
        )


def require_overlap(matched: int, scan: str, reference: str, reach_m: float) -> None:
    if not matched:
        raise InputError(
            f"{scan} and {reference} do not overlap: the reference saw no point of the scan, "
            f"within {reach_m:g} m. {how_to_register()}"
        )
