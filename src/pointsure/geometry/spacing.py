"""How closely a cloud's points lie, and how far they spread."""

import math

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import kernel
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.hashing import number_keys, number_pairs
from pointsure.geometry.index import PointIndex
from pointsure.geometry.vectors import length

_PAST_DUPLICATES = 8
"""Among so many neighbours, one is no copy of the point, unless it lies in a pile."""
_SIDES_PER_DOUBLING = 4


def radius_holding_m(index: PointIndex, xyz_m: Floats, count: int, share: float = 0.5) -> float:
    """The radius that holds ``count`` points of a cloud, round this share of (n, 3) places.

    A place that is a point of the cloud counts as one. In a smaller cloud, it holds them all.
    """
    radii_m = np.nanmax(length(index.nearest(xyz_m, count, np.inf)), axis=1)
    return float(np.quantile(radii_m, share))


def spacing_m(index: PointIndex, xyz_m: Floats) -> float | None:
    """The median distance from (n, 3) points of a cloud to the nearest other, if there is one."""
    return median_gap_m(length(index.nearest(xyz_m, _PAST_DUPLICATES, np.inf)))


def median_gap_m(distances_m: Floats) -> float | None:
    """The same, from (n, k) distances to neighbours that were found in some other way."""
    gaps_m = np.where(distances_m > 0, distances_m, np.inf).min(1)
    gaps_m = gaps_m[np.isfinite(gaps_m)]
    return float(np.median(gaps_m)) if len(gaps_m) else None


@kernel
def rings_m(around_m: Floats, rank: int) -> Floats:
    """The spacing at each row of (n, k, 3) points: the radius round its first that holds ``rank``
    of the others.
    """
    rings, nearest = np.empty(len(around_m)), np.empty(rank + 1)
    for row in range(len(around_m)):
        nearest[:] = np.inf
        for other in range(around_m.shape[1]):
            square = 0.0
            for axis in range(3):
                square += (around_m[row, other, axis] - around_m[row, 0, axis]) ** 2
            for place in range(rank + 1):
                nearest[place], square = min(nearest[place], square), max(nearest[place], square)
        rings[row] = math.sqrt(nearest[rank])
    return rings


def side_holding_m(xyz_m: Floats, groups: Rows, wanted: float, each: bool = False) -> float:
    """The side at which a typical point's tilted cell holds ``wanted`` points to fit a plane to.

    It needs no search tree. Each group in a cell uses up one point, for its own position. With
    ``each``, a cell counts only the points of one group.
    """
    spread_m = np.subtract(*np.percentile(xyz_m[:: len(xyz_m) // 2000 + 1], [90, 10], axis=0))
    side_m = max(float(np.linalg.norm(spread_m)) * math.sqrt(wanted / len(xyz_m)), 1e-6)
    for _ in range(8):
        cells = number_keys(tilted_keys(xyz_m, side_m))[0]
        parts, cell_of_part, _ = number_pairs(cells, groups)
        points = np.bincount(parts if each else cells)
        spare = points - (1 if each else np.bincount(cell_of_part))
        typical = np.quantile(spare, 0.5, weights=points, method="inverted_cdf")
        factor = math.sqrt(wanted / max(typical, wanted / 16))
        side_m *= factor
        if 0.8 < factor < 1.25:
            break
    return rounded_side_m(side_m)


def rounded_side_m(side_m: float) -> float:
    """Scans that are nearly the same get the very same cells."""
    return 2 ** (round(math.log2(side_m) * _SIDES_PER_DOUBLING) / _SIDES_PER_DOUBLING)


def box_sides_m(xyz_m: Floats) -> Floats:
    """The three sides of the box round (n, 3) points, without their strays."""
    return np.ptp(np.percentile(xyz_m, [1, 99], axis=0), axis=0)


def extent_m(xyz_m: Floats) -> float:
    """The diagonal of that box."""
    return float(length(box_sides_m(xyz_m)))


def spread_m(xyz_m: Floats) -> float:
    """The RMS distance of points from their centre. It is never quite 0."""
    return max(float(np.sqrt(xyz_m.var(0).sum())), 1e-9)
