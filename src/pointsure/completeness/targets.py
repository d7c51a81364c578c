"""What another scan should see: spots in the holes, and just past where surfaces break off."""

from typing import NamedTuple

import numpy as np

from pointsure.completeness.places import Places
from pointsure.completeness.rims import Rims
from pointsure.completeness.shapes import Found
from pointsure.core.arrays import Floats, Mask

_IN_HOLES, _MOST_HOLES = 400, 80
_DEPTH_SHARE, _DEEPEST_M = 0.3, 2.5
"""A surface is taken to go on for this share of its width, at most so far."""


class Targets(NamedTuple):
    xyz_m: Floats
    normals: Floats
    rough_m: Floats
    """Of the surface that each is expected on."""
    areas_m2: Floats
    listed: Mask
    """It is in a hole, so its area is measured, and not guessed."""
    sparse: Mask

    @classmethod
    def joined(cls, parts: list["Targets"]) -> "Targets":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def in_holes(holes: list[Found]) -> list[Targets]:
    """``holes`` come largest first."""
    holes, parts = [each for each in holes if each.is_missing][:_MOST_HOLES], []
    total_m2 = sum(each.shape.area_m2 for each in holes)
    for hole in holes:
        shape = hole.shape
        count = len(xyz_m := shape.probes_m(int(_IN_HOLES * shape.area_m2 / total_m2) + 1))
        same = shape.rough_m, shape.area_m2 / count, True, hole.kind == "sparse"
        normals = np.tile(shape.normal, (count, 1))
        parts.append(Targets(xyz_m, normals, *(np.full(count, each) for each in same)))
    return parts


def past_rims(places: Places, rims: Rims) -> Targets:
    depths_m = np.minimum(_DEPTH_SHARE * np.sqrt(rims.sheet_areas_m2), _DEEPEST_M)
    normals, no = places.normals[rims.rows], np.zeros(len(rims.rows), bool)
    return Targets(rims.spots_m, normals, np.zeros(len(no)), depths_m * rims.lengths_m, no, no)
