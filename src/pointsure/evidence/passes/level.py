"""Which way is up, by a building's own floors and walls."""

import math
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import planes_around
from pointsure.geometry.samples import one_in_each_cell
from pointsure.geometry.spacing import extent_m
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import unit

LEVEL_POINTS = 25_000

_PLACES, _NEIGHBOURS = 4000, 20
_WIDTHS_DEG = 35, 20, 10, 5, 3, 2, 2, 2
_LEAST_SHARE, _LEAST_PLACES = 0.03, 30
_AGREE_DEG, _AGREE_SHARE = 0.15, 0.25
"""Floors and walls agree to within the first, and this share of the tilt."""


class Upright(NamedTuple):
    up: Floats

    @property
    def tilt_deg(self) -> float:
        return math.degrees(math.atan2(math.hypot(*self.up[:2]), self.up[2]))


def find_upright(xyz_m: Floats) -> Upright | None:
    """Take about ``LEVEL_POINTS`` points, in random order.

    Return None unless floors, and walls that face two ways, agree. A ramp alone tells nothing.
    """
    if len(xyz_m) < _NEIGHBOURS or not (size_m := extent_m(xyz_m)):
        return None
    places_m = xyz_m[one_in_each_cell(xyz_m, size_m / 200, _PLACES)[0]]
    planes = planes_around(PointIndex.of(build_tree(xyz_m)), places_m, _NEIGHBOURS)
    normals, up = planes.normals[planes.flat], np.array([0.0, 0, 1])
    least = max(_LEAST_PLACES, _LEAST_SHARE * len(normals))
    for width in np.sin(np.radians(_WIDTHS_DEG)):
        cosines = normals @ up
        floors, walls = 1 - cosines**2 < width**2, abs(cosines) < 2 * width
        if min(floors.sum(), walls.sum()) < least:
            return None
        up = unit(np.sign(cosines[floors]) @ normals[floors])
    sizes, axes = np.linalg.eigh(normals[walls].T @ normals[walls])
    plumb = axes[:, 0] * np.sign(axes[:, 0] @ up)
    found, apart_deg = Upright(unit(up + plumb)), math.degrees(np.linalg.norm(up - plumb))
    agree = sizes[1] > least / 2 and apart_deg < _AGREE_DEG + _AGREE_SHARE * found.tilt_deg
    return found if agree else None
