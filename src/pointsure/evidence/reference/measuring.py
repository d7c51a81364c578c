"""The step that measures a patch against its reference."""

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.fields import MATCHED
from pointsure.core.threads import run_in_chunks
from pointsure.evidence.reference.matching import ScanScatter, match
from pointsure.evidence.reference.references import CloudReference, Reference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.normals import Orientation
from pointsure.geometry.patch import Patch
from pointsure.geometry.vectors import length

_BATCH_POINTS = 2**14


def measure(
    reference: Reference,
    settings: MatchSettings,
    patch: Patch,
    orientation: Orientation | None = None,
    scatter: ScanScatter | None = None,
    tolerance_mm: float | None = None,
) -> Fields:
    """Return ``status``, and ``distance_mm``, which is signed unless it is c2c.

    The distance is given for unseen points too, and is NaN beyond the reach.
    """
    tree, own = patch.tree, patch.own
    nearest_m, status = np.empty(len(tree)), np.full(len(tree), MATCHED, np.uint8)

    def measure_all(start: int, stop: int) -> None:
        nearest_m[start:stop] = length(reference.offsets(tree.xyz_at(np.s_[start:stop]), np.inf))

    def sign(start: int, stop: int) -> None:
        rows = start + np.flatnonzero(own[start:stop] & np.isfinite(nearest_m[start:stop]))
        signed_mm[rows] = 1000 * signed_distance_m(reference, orientation, tree.xyz_at(rows))

    if settings.keep_unmatched:
        run_in_chunks(measure_all, len(tree), _BATCH_POINTS, share=0.8)
    else:
        nearest_m, status = match(
            patch.tree, own, patch.whole, reference, settings, scatter, tolerance_mm
        )
    distance_mm = patch.by_row((1000 * nearest_m).astype(np.float32))
    if settings.method != "c2c":
        orientation = orientation or find_orientation(reference, settings)
        signed_mm = np.full(len(tree), np.nan, np.float32)
        run_in_chunks(sign, len(tree), _BATCH_POINTS)
        distance_mm = patch.by_row(signed_mm)
    return {"status": patch.by_row(status), "distance_mm": distance_mm}


def find_orientation(reference: Reference, settings: MatchSettings) -> Orientation | None:
    """A mesh has a front and a back, but a cloud's sides must be found.

    This reads the whole reference, so a job does it once for all the tiles of the scan.
    """
    if settings.method == "plane" and isinstance(reference, CloudReference):
        return Orientation.of(reference.index)
    return None


def signed_distance_m(
    reference: Reference, orientation: Orientation | None, xyz_m: Floats
) -> Floats:
    surface = reference.surface(xyz_m)
    if orientation is None:
        return surface.signed_m
    on_surface_m = xyz_m - surface.height_m[:, None] * surface.normal
    kept = (orientation.orient(on_surface_m, surface.normal) == surface.normal).all(1)
    return np.where(kept, surface.signed_m, -surface.signed_m)
