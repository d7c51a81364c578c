"""The sign of a distance. A mesh has a front and a back, but a cloud's sides must be found."""

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.evidence.reference.references import CloudReference, Reference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.normals import Orientation


def find_orientation(reference: Reference, settings: MatchSettings) -> Orientation | None:
    """This reads the whole reference, so a job does it once for all the tiles of the scan."""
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
