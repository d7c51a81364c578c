"""Each point's noise: its own pass's scatter about the surface, in the least cell that shows it.

At an edge or in clutter the scatter measures shape. Such points are not flat, and take the noise
of the flat spots around them.
"""

import math
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Integers, Rows, Singles
from pointsure.core.jit import inline_part, int64, kernel, lean_part
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import tilted_keys, tilted_place
from pointsure.geometry.hashing import number_keys, number_pairs
from pointsure.geometry.planes import FLAT_FOR_NOISE, along, diagonalise, fill_symmetric

NOISE_POINTS = 24
"""The least number of spare points from which noise is measured."""
CELL_NOISES = 18.0
"""A cell is at least this many times as wide as the noise, or its faces would trim the scatter."""

_BITS = 12
_MAX_POINTS = 200
_USUAL = 1.3
"""Scatter up to this many times the pass's usual noise needs no proof that it is noise."""
_TASK_POINTS = 65_536


class PointNoise(NamedTuple):
    noise_m: Singles
    """NaN if no flat spot is near."""
    normal: Singles
    """NaN unless the point is on a flat spot."""

    @classmethod
    def unknown(cls, count: int) -> "PointNoise":
        return cls(np.full(count, np.nan, np.float32), np.full((count, 3), np.nan, np.float32))


class Search(NamedTuple):
    largest_m: float
    smallest_m: float
    spare_points: int


def find_noise(
    xyz_m: Floats,
    moves_m: Floats,
    tracks: Rows,
    groups: Rows,
    usual_m: Floats,
    search: Search,
    share: float = 0.0,
) -> PointNoise:
    """Fit each track by itself, with a free offset for each of its groups.

    ``usual_m`` is each track's usual noise. A point's result depends only on the points in its
    largest cell, and not on their order. ``share`` is for the progress, as in ``map_in_threads``.
    """
    cells, _, cell_tracks = number_pairs(
        number_keys(tilted_keys(xyz_m, search.largest_m))[0], tracks
    )
    keys = _nested_keys(xyz_m, cells, search.largest_m)
    order = np.argsort(keys)
    keys = keys[order]
    same = keys[1:] == keys[:-1]
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    rows = order[tied]
    order[tied] = rows[np.lexsort((*moves_m[rows].T, groups[rows], *xyz_m[rows].T, keys[tied]))]

    found = PointNoise.unknown(len(keys))
    starts = np.r_[0, np.bincount(cells).cumsum()]
    cuts = np.unique(
        np.r_[np.searchsorted(starts, range(0, len(keys), _TASK_POINTS)), len(starts) - 1]
    )
    usual_m, group_count = usual_m[cell_tracks], int(groups.max(initial=0)) + 1

    def fit(task: int) -> None:
        part = slice(starts[cuts[task]], starts[cuts[task + 1]])
        rows = order[part]
        own = PointNoise.unknown(len(rows))
        moved_m = xyz_m.take(rows, axis=0) + moves_m.take(rows, axis=0)
        _fit_cells(moved_m, groups[rows], group_count, keys[part], usual_m, search, own)
        found.noise_m[rows], found.normal[rows] = own

    map_in_threads(fit, range(len(cuts) - 1), share)
    return found


@kernel
def _nested_keys(xyz_m: Floats, cells: Rows, size_m: float) -> Integers:
    """Integers whose order keeps the points of each half, quarter and so on of a cell together."""
    keys = np.empty(len(cells), np.int64)
    for row in range(len(cells)):
        key = int64(cells[row]) << 3 * _BITS
        for axis in range(3):
            place = tilted_place(xyz_m, row, axis, size_m)
            bits = min(int64((place - math.floor(place)) * 2**_BITS), 2**_BITS - 1)
            bits = (bits | bits << 16) & 0x0000FF0000FF
            bits = (bits | bits << 8) & 0x00F00F00F00F
            bits = (bits | bits << 4) & 0x0C30C30C30C3
            key |= ((bits | bits << 2) & 0x249249249249) << axis
        keys[row] = key
    return keys


class _Scratch(NamedTuple):
    sums: Floats
    terms: Floats
    matrix: Floats
    axes: Floats
    products: Floats


@kernel
def _fit_cells(
    xyz_m: Floats,
    groups: Rows,
    group_count: int,
    keys: Integers,
    usual_m: Floats,
    search: Search,
    found: PointNoise,
) -> None:
    scratch = _Scratch(
        np.zeros((group_count, 7)),
        np.empty((_MAX_POINTS, 6)),
        np.empty((3, 3)),
        np.empty((3, 3)),
        np.empty((6, 6)),
    )
    deepest = min(max(int(math.log2(search.largest_m / search.smallest_m) + 1e-6), 0), 8)
    for turn in range(2 * deepest + 2):
        level, start = deepest - turn % (deepest + 1), 0
        shift, size_m = 3 * (_BITS - level), search.largest_m / 2**level
        while start < len(keys):
            stop, waiting = start, 0
            while stop < len(keys) and keys[stop] >> shift == keys[start] >> shift:
                waiting += math.isnan(found.noise_m[stop])
                stop += 1
            if waiting and turn > deepest and waiting < stop - start:
                noise_m = _mean(found, start, stop)
                for row in range(start, stop):
                    if math.isnan(found.noise_m[row]):
                        found.noise_m[row] = noise_m
            elif waiting and turn <= deepest and stop - start > search.spare_points + 2:
                usual = usual_m[keys[start] >> 3 * _BITS]
                noise_m, axis = _fit(xyz_m, groups, start, stop, size_m, usual, search, scratch)
                if waiting < stop - start and noise_m > _USUAL * max(
                    _mean(found, start, stop), usual
                ):
                    axis = -1  # Scatter that grows with the cell is shape.
                for row in range(start, stop if axis >= 0 else start):
                    if math.isnan(found.noise_m[row]):
                        found.noise_m[row] = noise_m
                        for i in range(3):
                            found.normal[row, i] = scratch.axes[axis, i]
            start = stop


@lean_part
def _mean(found: PointNoise, start: int, stop: int) -> float:
    """The mean noise of the flat spots among some points."""
    total, count = 0.0, 0
    for row in range(start, stop):
        if not math.isnan(found.normal[row, 0]):
            total, count = total + found.noise_m[row], count + 1
    return total / count


@inline_part
def _centre(terms: Floats, count: int, columns: int, groups: Rows, sums: Floats) -> int:
    """Take from each row its group's mean. Return the number of groups."""
    found = 0
    for row in range(count):
        found += sums[groups[row], 6] == 0
        sums[groups[row], 6] += 1
        for i in range(columns):
            sums[groups[row], i] += terms[row, i]
    for row in range(count):
        inverse = 1 / sums[groups[row], 6]
        for i in range(columns):
            terms[row, i] -= sums[groups[row], i] * inverse
    for row in range(count):
        for i in range(7):
            sums[groups[row], i] = 0.0
    return found


@lean_part
def _fit(
    xyz_m: Floats,
    groups: Rows,
    start: int,
    stop: int,
    size_m: float,
    usual_m: float,
    search: Search,
    scratch: _Scratch,
) -> tuple[float, int]:
    """Return a cell's noise, and the row of ``axes`` that is its normal: -1 if it is not flat."""
    sums, terms, matrix, axes, products = scratch
    stride = (stop - start - 1) // _MAX_POINTS + 1
    points, groups = xyz_m[start:stop:stride], groups[start:stop:stride]
    count = len(points)
    for row in range(count):
        for i in range(3):
            terms[row, i] = points[row, i] - points[0, i]
    spare = count - _centre(terms, count, 3, groups, sums) - 2
    if spare < search.spare_points:
        return 0.0, -1
    xx = yy = zz = xy = xz = yz = 0.0
    for row in range(count):
        x, y, z = terms[row, 0], terms[row, 1], terms[row, 2]
        xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
        xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
    fill_symmetric(matrix, xx, yy, zz, xy, xz, yz)
    low, middle, high = diagonalise(matrix, axes)
    plane_m2, width_m2 = max(matrix[low, low], 0.0) / spare, matrix[middle, middle] / spare
    if width_m2 < (size_m / 8) ** 2 or plane_m2 > FLAT_FOR_NOISE * width_m2:
        return 0.0, -1
    if plane_m2 <= (_USUAL * usual_m) ** 2 + 1e-14:
        return math.sqrt(plane_m2), low

    # Shape is smooth, lopsided or in two sheets, and noise is none of these.
    for row in range(count):
        x, y = points[row, 0] - points[0, 0], points[row, 1] - points[0, 1]
        z = points[row, 2] - points[0, 2]
        u, v = along(axes, middle, x, y, z) / size_m, along(axes, high, x, y, z) / size_m
        terms[row, 0], terms[row, 1], terms[row, 2] = u, v, u * u
        terms[row, 3], terms[row, 4], terms[row, 5] = u * v, v * v, along(axes, low, x, y, z)
    _centre(terms, count, 6, groups, sums)
    cubes = 0.0
    for row in range(count):
        cubes += terms[row, 5] ** 3
    squares, fourths, steps = _residual_moments(terms, count, products)
    curved_m2 = squares / (spare - 3)
    kurtosis = fourths * (spare + 2) / squares**2
    # Groups of a few points blur the difference, so the upper limit allows for them.
    is_noise = plane_m2 < 1.5 * curved_m2 and 1.9 * (spare + 2) / count < kurtosis < 4.5
    is_noise &= steps > 1.4 * squares and abs(cubes) < 0.7 * count * plane_m2**1.5
    if is_noise or curved_m2 <= (_USUAL * usual_m) ** 2:
        return math.sqrt(curved_m2), low
    return 0.0, -1


@lean_part
def _residual_moments(terms: Floats, count: int, products: Floats) -> tuple[float, float, float]:
    """Regress the last column on the others.

    Sum the residuals' squares, their fourth powers, and the squared steps from each to the next.
    """
    for i in range(5):
        for j in range(i, 6):
            total = 1e-9 if i == j else 0.0
            for row in range(count):
                total += terms[row, i] * terms[row, j]
            products[i, j] = total
    for i in range(5):
        for j in range(i + 1, 5):
            factor = products[i, j] / products[i, i]
            for k in range(j, 6):
                products[j, k] -= factor * products[i, k]
    for i in range(4, -1, -1):
        for j in range(i + 1, 5):
            products[i, 5] -= products[i, j] * products[j, 5]
        products[i, 5] /= products[i, i]
    squares = fourths = steps = last = 0.0
    for row in range(count):
        residual = terms[row, 5]
        for i in range(5):
            residual -= products[i, 5] * terms[row, i]
        squares, fourths = squares + residual**2, fourths + residual**4
        steps, last = steps + (residual - last) ** 2, residual
    return squares, fourths, steps
