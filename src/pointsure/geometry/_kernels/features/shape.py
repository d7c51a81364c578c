"""The feature kernel: from sorted neighbours to the shape around each point.

Running sums over the neighbours give the covariance for every k at the cost of one. Eight
points share each SIMD instruction, and all that bears on a value is float64.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel, lean_part, uint64
from pointsure.core.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    greater,
    lane,
    lesser,
    load,
    load4,
    load16,
    magnitude,
    root,
    spread,
    store,
    where,
)
from pointsure.geometry._kernels.features.eigen import eigenvalue_shares, eigenvector, x_log_x
from pointsure.geometry._kernels.kdtree import STEPS_PER_M

K_MIN, K_MAX = 10, 100
SCALES = (10, 30, 100)

_PLANE = 104 * WIDTH
"""The scratch arrays hold planes of (rank, lane) values; this is one plane's size."""
_M = 1 / STEPS_PER_M
_PAPER_COLUMNS, _SCALE_COLUMNS = 27, 8


class Scratch(NamedTuple):
    offsets: Floats
    moments: Floats
    shares: NDArray[np.float32]
    chosen: Floats
    columns: Floats


def new_scratch() -> Scratch:
    return Scratch(
        offsets=aligned_zeros(3 * _PLANE),
        moments=aligned_zeros(9 * _PLANE),
        shares=aligned_zeros(3 * _PLANE, dtype=np.float32),
        chosen=aligned_zeros(9 * WIDTH),
        columns=aligned_zeros(96 * WIDTH),
    )


@inline_part
def offset_at(offsets: Floats, rank: int) -> tuple[Lanes, Lanes, Lanes]:
    at = rank * WIDTH
    return load(offsets, at), load(offsets, _PLANE + at), load(offsets, 2 * _PLANE + at)


@inline_part
def _scatter(moments: Floats, at: int) -> Any:
    """The scatter matrix: k times the covariance."""
    return (
        load(moments, at),
        load(moments, at + WIDTH),
        load(moments, at + 2 * WIDTH),
        load(moments, at + 3 * WIDTH),
        load(moments, at + 4 * WIDTH),
        load(moments, at + 5 * WIDTH),
    )


@inline_part
def put(columns: Floats, first: int, values: Any) -> None:
    for index in range(len(values)):
        store(columns, (first + index) * WIDTH, values[index])


@lean_part
def _take_offsets(points: Floats, rows: Rows, place: int, offsets: Floats) -> None:
    centre = load4(points, 4 * int64(rows[0]))
    for rank in range(len(rows)):
        offset, at = load4(points, 4 * int64(rows[rank])) - centre, rank * WIDTH + place
        offsets[uint64(at)] = lane(offset, 0)
        offsets[uint64(at + _PLANE)] = lane(offset, 1)
        offsets[uint64(at + 2 * _PLANE)] = lane(offset, 2)


@inline_part
def fill_lanes(points: Floats, neighbours: Rows, start: int, s: Scratch) -> int:
    """Take the offsets of the next ``WIDTH`` points, or of those that are left. Return how many."""
    filled = min(WIDTH, len(neighbours) - start)
    for place in range(filled):
        _take_offsets(points, neighbours[start + place], place, s.offsets)
    return filled


@lean_part
def running_moments(k_max: int, k_step: int, s: Scratch) -> None:
    """Store nine rows, for every multiple of the step and for the last k.

    They are the scatter matrix, then the centroid's offset from the point.
    """
    stored = k_step
    sx = sy = sz = xx = yy = zz = xy = xz = yz = spread(0)
    for k in range(1, k_max + 1):
        x, y, z = offset_at(s.offsets, k)
        sx, sy, sz = sx + x, sy + y, sz + z
        xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
        xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
        if k < min(stored, k_max):
            continue
        weight, stored = 1 / (k + 1), stored + k_step
        mx, my, mz = sx * weight, sy * weight, sz * weight
        scatter = (
            xx - sx * mx,
            yy - sy * my,
            zz - sz * mz,
            xy - sx * my,
            xz - sx * mz,
            yz - sy * mz,
        )
        put(s.moments, 9 * k, scatter)
        put(s.moments, 9 * k + 6, (mx, my, mz))


@lean_part
def _optimal_k(k_max: int, s: Scratch) -> Lanes:
    """The first k of least eigenentropy. A k whose points all coincide has none."""
    for k in range(K_MIN, k_max + 1):
        first, second, third = eigenvalue_shares(_scatter(s.moments, 9 * k * WIDTH), False)
        store(s.shares, k * WIDTH, 1 - first)  # In float32, the share itself would round to 1.
        store(s.shares, _PLANE + k * WIDTH, second)
        store(s.shares, 2 * _PLANE + k * WIDTH, third)
    for at in range(K_MIN * WIDTH, (k_max + 1) * WIDTH, 16):
        rest = load16(s.shares, at)
        major = where(rest < 1e-3, rest * (rest * 0.5 - 1), x_log_x(1 - rest))
        minor = x_log_x(load16(s.shares, _PLANE + at)) + x_log_x(load16(s.shares, 2 * _PLANE + at))
        store(s.shares, at, where(rest < 1, 0 - major - minor, 2.0))
    best, least = spread(K_MIN), load(s.shares, K_MIN * WIDTH)
    for k in range(K_MIN + 1, k_max + 1):
        entropy = load(s.shares, k * WIDTH)
        better = entropy < least - 1e-12  # On an exact line, the rest is rounding.
        best, least = where(better, k, best), where(better, entropy, least)
    return best


@lean_part
def _paper_columns(k: Lanes, k_max: int, major_axis: bool, s: Scratch) -> None:
    for place in range(WIDTH):
        at = 9 * int64(lane(k, place)) * WIDTH + place
        for row in range(6):
            s.chosen[row * WIDTH + place] = s.moments[uint64(at + row * WIDTH)]
    radius2 = flat2 = low = high = spread(0)
    for rank in range(1, k_max + 1):
        x, y, z = offset_at(s.offsets, rank)
        inside, across2 = k > rank - 0.5, x * x + y * y
        radius2 = where(inside, across2 + z * z, radius2)
        flat2 = where(inside, greater(flat2, across2), flat2)
        low, high = where(inside, lesser(low, z), low), where(inside, greater(high, z), high)

    matrix = _scatter(s.chosen, 0)
    xx, yy, zz, xy = matrix[:4]
    l1, l2, l3 = eigenvalue_shares(matrix, True)
    vertical = magnitude(eigenvector(matrix, l1 if major_axis else l3)[2])
    defined = where(l1 > 0, 1.0, np.nan)
    l1, l2, l3 = l1 * defined, l2 * defined, l3 * defined
    m1 = lesser(1.0, 0.5 + root((xx - yy) * (xx - yy) * 0.25 + xy * xy) / (xx + yy))
    radius_m, flat_m, to_m2 = root(radius2) * _M, root(flat2) * _M, _M * _M / k
    density = where(
        radius2 > 0, (k + 1) / (radius_m * radius_m * radius_m * (4 / 3 * np.pi)), np.nan
    )
    density_2d = where(flat2 > 0, (k + 1) / (flat_m * flat_m * np.pi), np.nan)
    # Columns 3 and 5 are finished, and 8 and 18-20 are filled, by the callers.
    put(s.columns, 0, ((l1 - l2) / l1, (l2 - l3) / l1, l3 / l1, l1 * l2 * l3, (l1 - l3) / l1))
    put(s.columns, 6, ((xx + yy + zz) * to_m2, l3))
    put(s.columns, 9, (radius_m, density, 1 - vertical, (high - low) * _M, root(zz * to_m2)))
    put(s.columns, 14, (flat_m, density_2d, (xx + yy) * to_m2, (1 - m1) / m1))
    put(s.columns, 21, (l1, l2, l3, m1, 1 - m1, k))


@inline_part
def distance_at_m(offsets: Floats, rank: int) -> Lanes:
    x, y, z = offset_at(offsets, rank)
    return root(x * x + y * y + z * z) * _M


@lean_part
def scale_columns(k: int, first: int, s: Scratch) -> None:
    at = 9 * k * WIDTH
    matrix = _scatter(s.moments, at)
    mx, my = load(s.moments, at + 6 * WIDTH), load(s.moments, at + 7 * WIDTH)
    mz = load(s.moments, at + 8 * WIDTH)
    l1, l2, l3 = eigenvalue_shares(matrix, True)
    nx, ny, nz = eigenvector(matrix, l3)
    radius_m = distance_at_m(s.offsets, k)
    plane_m = magnitude(nx * mx + ny * my + nz * mz) * _M
    roughness_m = root(l3 * (matrix[0] + matrix[1] + matrix[2]) / k) * _M
    off_centre = root(mx * mx + my * my + mz * mz) * _M / radius_m
    curvature = where(l1 > 0, l3, np.nan)
    put(s.columns, first, (plane_m, roughness_m, curvature, l2 / l1, off_centre))
    put(s.columns, first + 5, (radius_m, magnitude(nz), mz * _M / radius_m))
    put(s.chosen, 0, (nx, ny, nz, mx, my, mz))


@lean_part
def _layering_columns(k: int, first: int, s: Scratch) -> None:
    """Heights over the plane that ``scale_columns`` fitted last, counted towards the point."""
    nx, ny, nz, mx, my, mz = _scatter(s.chosen, 0)
    own = 0 - (nx * mx + ny * my + nz * mz)
    side = where(own < 0, -1.0, 1.0)
    nx, ny, nz, own = nx * side, ny * side, nz * side, own * side
    total = low = high = near_mean = near_spread = own
    squares, cubes = own * own, own * own * own
    for rank in range(1, k + 1):
        x, y, z = offset_at(s.offsets, rank)
        height = own + nx * x + ny * y + nz * z
        total, squares = total + height, squares + height * height
        cubes = cubes + height * height * height
        low, high = lesser(low, height), greater(high, height)
        if rank == K_MIN:
            near_mean = total * (1 / (K_MIN + 1))
            near_spread = root(greater(0.0, squares * (1 / (K_MIN + 1)) - near_mean * near_mean))
    # One lattice step in the divisor keeps the skew of an exact plane at 0.
    deviation = root(squares * (1 / (k + 1))) + 1
    skew = cubes * (1 / (k + 1)) / (deviation * deviation * deviation)
    put(s.columns, first, (own * nz * _M, near_mean * _M, near_spread * _M))
    put(s.columns, first + 3, ((high - own) * _M, (own - low) * _M, skew, nx, ny, nz))


@lean_part
def _fixed_columns(k_max: int, column: int, s: Scratch) -> None:
    for k in SCALES:
        scale_columns(min(k, k_max), column, s)
        column += _SCALE_COLUMNS
    put(s.columns, column, (distance_at_m(s.offsets, 1), distance_at_m(s.offsets, 4)))
    _layering_columns(k_max, column + 2, s)


@inline_part
def copy_row(columns: Floats, place: int, row: NDArray[np.float32]) -> None:
    for column in range(len(row)):
        row[column] = columns[uint64(column * WIDTH + place)]


@lean_kernel
def describe_fixed(
    points: Floats, neighbours: Rows, s: Scratch, values: NDArray[np.float32]
) -> None:
    """As ``describe``, without the paper's columns. Their optimal k is most of the work."""
    k_max, size = neighbours.shape[1] - 1, len(neighbours)
    for start in range(0, size, WIDTH):
        filled = fill_lanes(points, neighbours, start, s)
        running_moments(k_max, int64(K_MIN), s)
        _fixed_columns(k_max, int64(0), s)
        for place in range(filled):
            copy_row(s.columns, place, values[start + place])


@lean_kernel
def describe(
    points: Floats,
    neighbours: Rows,
    major_axis: bool,
    s: Scratch,
    values: NDArray[np.float32],
) -> None:
    """Write the features of each row of ``neighbours`` to that row of ``values``."""
    k_max, size = neighbours.shape[1] - 1, len(neighbours)
    for start in range(0, size, WIDTH):
        filled = fill_lanes(points, neighbours, start, s)
        running_moments(k_max, int64(1), s)
        _paper_columns(_optimal_k(k_max, s), k_max, major_axis, s)
        if values.shape[1] > _PAPER_COLUMNS:
            _fixed_columns(k_max, int64(_PAPER_COLUMNS), s)
        for place in range(filled):
            row = values[start + place]
            copy_row(s.columns, place, row)
            row[3] = np.cbrt(row[3])
            row[5] = (
                0.0 - _plain_x_log_x(row[21]) - _plain_x_log_x(row[22]) - _plain_x_log_x(row[23])
            )
            row[8] = points[neighbours[start + place, 0], 2] * _M


@inline_part
def _plain_x_log_x(x: np.float32) -> np.float32:
    return x * np.log(max(x, np.float32(1e-30)))
