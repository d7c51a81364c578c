"""The spacing of a scan's points on their surface, round some of them.

It is the side of the square that each point has to itself. Where the points lie in lines, it is
the gap between those, however close the points of one line are.
"""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import Planes, fit_planes
from pointsure.geometry.vectors import dot, length, unit

_POINTS = 21
"""A point and its neighbours. On a square grid, so many form a round patch."""
_LINE = 0.05
"""Points are in a line if their second variance is under this share of the first. By chance, those
at the edge of a surface hardly ever are."""
_ASIDE = 0.5
"""The sine of the angle off a line at which a point belongs to another, even if both are rings."""
_HALVINGS = 3


class Nearby(NamedTuple):
    planes: Planes
    spacing_m: Floats
    """By their density alone. It is NaN in a pile of equal points."""
    in_line: Mask
    farthest_m: Floats
    """(n, 3): the offset to the last neighbour, which runs along the line if there is one."""
    distinct: Floats
    """The share of the neighbours that are no copies."""


def look_nearby(index: PointIndex, xyz_m: Floats) -> Nearby:
    """Look round (n, 3) points of the cloud. Copies of a point count once."""
    near_m = index.nearest(xyz_m, _POINTS, np.inf)
    distinct = np.isfinite(near_m[:, :, 0])
    near_m[~distinct], found = 0, distinct.sum(1)
    steps_m = near_m[:, 1:] - near_m[:, :-1]
    distinct[:, 1:] &= dot(steps_m, steps_m) > 0
    planes = fit_planes(near_m, distinct)
    # A lone point beside a dense surface has a small patch of that for its neighbours.
    spacing_m = np.maximum(np.sqrt(area_m2(planes) / planes.counts), length(near_m[:, 3]) / 2)
    most, middle, _ = planes.variances_m2.T
    return Nearby(planes, spacing_m, middle < _LINE * most, near_m[:, -1], planes.counts / found)


def area_m2(planes: Planes) -> Floats:
    """That of the ellipse with the points' spread. Unlike a radius, it holds at an edge too."""
    return 4 * np.pi * np.sqrt(planes.variances_m2[:, 0] * planes.variances_m2[:, 1])


def first_aside(around_m: Floats, lines_m: Floats) -> tuple[Integers, Floats]:
    """Find the first of (n, k, 3) offsets that is off each line, or -1, and the way across to it.

    ``lines_m`` run as far as the line is known to have nothing beside it.
    """
    across_m, apart_m = _across_m(around_m, lines_m[:, None]), length(around_m)
    aside = (length(across_m) > _ASIDE * apart_m) & (apart_m > length(lines_m)[:, None])
    columns = aside.argmax(1)
    return np.where(aside.any(1), columns, -1), across_m[np.arange(len(columns)), columns]


def gaps_between_lines_m(
    index: PointIndex, xyz_m: Floats, lines_m: Floats, across_m: Floats
) -> Floats:
    """Narrow the ways across to some other line, until no line lies halfway."""
    across_m, rows = across_m.copy(), np.arange(len(xyz_m))
    for _ in range(_HALVINGS):
        half_m = across_m[rows] / 2
        found_m = half_m + index.nearest(xyz_m[rows] + half_m, 1, np.inf)[:, 0]
        found_m = _across_m(found_m, lines_m[rows])
        between = abs(length(found_m) - length(half_m)) < length(half_m) / 2
        rows = rows[between]
        across_m[rows] = found_m[between]
    return length(across_m)


def _across_m(offsets_m: Floats, lines_m: Floats) -> Floats:
    ways = unit(lines_m)
    return offsets_m - ways * dot(offsets_m, ways)[..., None]
