"""The plane that fits some points best, and what "flat" and "parallel" mean.

``fit_planes`` takes listed points, and ``radius.planes_in_radius`` all those in a ball. A kernel
that pools points in its own way takes its plane from ``diagonalise``.
"""

import math
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.jit import inline_part, int64, kernel, lean_part
from pointsure.geometry.index import PointIndex
from pointsure.geometry.vectors import dot, unit

PLANE_POINTS = 16
"""The neighbours that give a plane, unless a caller has a reason for more."""

# Points are flat if their variance across the plane is under this share of the least along it.
FLAT = 0.3**2
"""The normal of 16 such points is good to about five degrees."""
FLAT_FOR_MATCHING = 0.15
"""Registration needs normals on noisy and curved things too, and its fit is robust to poor ones."""
FLAT_FOR_NOISE = 0.25**2
"""Scatter is taken for the scanner's noise only where little of it can be shape."""
FLAT_FOR_TIES = 0.03
"""A gap between two passes is wanted to under their noise, and a tilt of the plane adds to it."""
_LEVEL_NZ = 0.9
_LINE = 1e-6
"""Points lie in a line if their second variance is under this share of the first."""

# Two surfaces are parallel if the cosine between their normals is over this, in size.
PARALLEL = math.cos(math.radians(20))
"""It is about three standard errors of the angle between two normals that are just ``FLAT``."""
CLOSELY_PARALLEL = math.cos(math.radians(15))
"""To show that two clouds share a frame. Their planes are wide, and chance must seldom agree."""
ROUGHLY_PARALLEL = 0.8
"""37 degrees, for a pose that is still on its way to the right one."""
NEARER_PARALLEL = 0.7
"""46 degrees: nearer to parallel than to square, as a surface is to itself after it has moved."""


class Planes(NamedTuple):
    """One plane for each of n queries. What too few points cannot fix is NaN."""

    counts: Integers
    centroid_m: Floats
    """(n, 3): from the query to the mean of the points."""
    normals: Floats
    """(n, 3) unit vectors of either sign: see ``normals.py``."""
    variances_m2: Floats
    """(n, 3): sample variances along the principal axes, largest first. The last is across."""

    @property
    def flat(self) -> Mask:
        most, middle, least = self.variances_m2.T
        return (least < FLAT * middle) & (middle > _LINE * most)

    @property
    def scatter_m(self) -> Floats:
        """The root mean square distance of the points from their plane."""
        return np.sqrt(self.variances_m2[:, 2] * (1 - 1 / self.counts))


def fit_planes(around_m: Floats, weights: Floats | None = None) -> Planes:
    """Fit a plane to each row of (n, k, 3) offsets from a query, with (n, k) weights if any.

    A point of no weight is left out. Points in a line fix no plane, so their normal is the way
    from the query straight across to them.
    """
    counts, centroid_m, axes, variances_m2 = _fit(around_m, weights)
    normals = axes[:, 2].copy()
    line = np.flatnonzero(variances_m2[:, 1] <= _LINE * variances_m2[:, 0])
    way = np.where(variances_m2[line, :1] > 0, axes[line, 0], 0)
    normals[line] = unit(centroid_m[line] - way * dot(centroid_m[line], way)[:, None])
    return Planes(counts, centroid_m, normals, variances_m2)


def planes_around(index: PointIndex, xyz_m: Floats, count: int = PLANE_POINTS) -> Planes:
    """Fit a plane to the points of a cloud that are nearest to each of (n, 3) places.

    If the cloud has fewer than ``count``, the place itself stands in for the rest.
    """
    return fit_planes(np.nan_to_num(index.nearest(xyz_m, count, np.inf)))


def principal_axes(xyz_m: Floats) -> Floats:
    """Return the axes of one set of (k, 3) points, as rows. The last is their plane's normal."""
    return _fit(xyz_m[None], None)[2][0]


def plane_axes(normals: Floats) -> Floats:
    """Return (n, 3, 3) axes as rows: a level way along each plane, a second one, and the normal.

    On a wall, the second way is up.
    """
    first = unit(np.cross(np.where(abs(normals[:, 2:]) > _LEVEL_NZ, [0, 1, 0], [0, 0, 1]), normals))
    return np.stack([first, np.cross(normals, first), normals], axis=1)


@lean_part
def diagonalise(matrix: Floats, axes: Floats) -> tuple[int, int, int]:
    """Diagonalise a symmetric 3 x 3 matrix in place, by Jacobi's rotations.

    The rows of ``axes`` become its eigenvectors. Return their numbers, least eigenvalue first.
    Features and balls use a closed form instead, which takes eight matrices at once but gives no
    axes where two eigenvalues are equal, as they are within a round patch of a plane.
    """
    for i in range(3):
        for j in range(3):
            axes[i, j] = i == j
    negligible = 1e-13 * (matrix[0, 0] + matrix[1, 1] + matrix[2, 2])
    for turn in range(24):
        p, q, r = turn % 3, (turn + 1) % 3, (turn + 2) % 3
        off = matrix[p, q]
        if abs(off) + abs(matrix[p, r]) + abs(matrix[q, r]) <= negligible:
            break
        if off == 0:
            continue
        half = (matrix[q, q] - matrix[p, p]) / (2 * off)
        tangent = math.copysign(1.0, half) / (abs(half) + math.sqrt(half * half + 1))
        cosine = 1 / math.sqrt(tangent * tangent + 1)
        sine, pr, qr = tangent * cosine, matrix[p, r], matrix[q, r]
        matrix[p, p] -= tangent * off
        matrix[q, q] += tangent * off
        matrix[p, q] = matrix[q, p] = 0.0
        matrix[p, r] = matrix[r, p] = cosine * pr - sine * qr
        matrix[q, r] = matrix[r, q] = sine * pr + cosine * qr
        for i in range(3):
            u, v = axes[p, i], axes[q, i]
            axes[p, i], axes[q, i] = cosine * u - sine * v, sine * u + cosine * v
    low, middle, high = int64(0), int64(1), int64(2)
    if matrix[low, low] > matrix[middle, middle]:
        low, middle = middle, low
    if matrix[middle, middle] > matrix[high, high]:
        middle, high = high, middle
    if matrix[low, low] > matrix[middle, middle]:
        low, middle = middle, low
    return low, middle, high


@inline_part
def fill_symmetric(
    matrix: Floats, xx: float, yy: float, zz: float, xy: float, xz: float, yz: float
) -> None:
    matrix[0, 0], matrix[1, 1], matrix[2, 2] = xx, yy, zz
    matrix[0, 1] = matrix[1, 0] = xy
    matrix[0, 2] = matrix[2, 0] = xz
    matrix[1, 2] = matrix[2, 1] = yz


@inline_part
def along(axes: Floats, axis: int, x: float, y: float, z: float) -> float:
    """The part of a vector along one row of ``axes``."""
    return axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z


def _fit(around_m: Floats, weights: Floats | None) -> tuple[Integers, Floats, Floats, Floats]:
    """Return the counts, the centroids, the (n, 3, 3) axes as rows, and the variances."""
    size, shape = len(around_m), around_m.shape[:2]
    weights = np.ones(shape) if weights is None else np.broadcast_to(weights, shape)
    around_m, weights = (np.require(each, np.float64, ["C", "W"]) for each in (around_m, weights))
    counts, axes = np.empty(size, np.int64), np.empty((size, 3, 3))
    centroid_m, variances_m2 = np.empty((size, 3)), np.empty((size, 3))
    _fit_rows(around_m, weights, counts, centroid_m, axes, variances_m2)
    return counts, centroid_m, axes, variances_m2


@kernel
def _fit_rows(
    around_m: Floats,
    weights: Floats,
    counts: Integers,
    centroid_m: Floats,
    axes: Floats,
    variances_m2: Floats,
) -> None:
    matrix, found = np.empty((3, 3)), np.empty((3, 3))
    for row in range(len(around_m)):
        count, total, east, north, up = 0, 0.0, 0.0, 0.0, 0.0
        for i in range(around_m.shape[1]):
            weight = weights[row, i]
            count, total = count + (weight > 0), total + weight
            east += weight * around_m[row, i, 0]
            north += weight * around_m[row, i, 1]
            up += weight * around_m[row, i, 2]
        east, north, up = east / total, north / total, up / total
        xx = yy = zz = xy = xz = yz = 0.0
        for i in range(around_m.shape[1]):
            x, y = around_m[row, i, 0] - east, around_m[row, i, 1] - north
            z, weight = around_m[row, i, 2] - up, weights[row, i]
            xx, yy, zz = xx + weight * x * x, yy + weight * y * y, zz + weight * z * z
            xy, xz, yz = xy + weight * x * y, xz + weight * x * z, yz + weight * y * z
        fill_symmetric(matrix, xx, yy, zz, xy, xz, yz)
        low, middle, high = diagonalise(matrix, found)
        counts[row] = count
        centroid_m[row, 0], centroid_m[row, 1], centroid_m[row, 2] = east, north, up
        for place, axis in enumerate((high, middle, low)):
            variances_m2[row, place] = max(matrix[axis, axis], 0.0) * count / (total * (count - 1))
            for i in range(3):
                axes[row, place, i] = found[axis, i]
