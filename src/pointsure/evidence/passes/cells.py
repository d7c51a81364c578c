"""Cubic cells, and the plane that the points in one of them lie on.

The lattice is turned by an odd angle. Built surfaces follow the axes, and a wall that lay in
the face between two cells would be cut in half through its noise, all along its length.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import inline_part, int64, kernel, lean_part

Floats = NDArray[np.float64]
Keys = NDArray[np.int64]
Numbers = NDArray[np.int32]

# The rotation of the quaternion (8, 1, 2, 4) / sqrt(85), which has exact entries.
AXES = np.array([[45.0, -60.0, 40.0], [68.0, 51.0, 0.0], [-24.0, 32.0, 75.0]]) / 85
_MASK = 2**21 - 1
_SIZES_PER_DOUBLING = 4


@inline_part
def lattice_place(xyz_m: Floats, row: int, axis: int, size_m: float) -> float:
    x, y, z = xyz_m[row, 0], xyz_m[row, 1], xyz_m[row, 2]
    # The shift keeps the origin, which is a point on a surface as a rule, off the corners.
    return (AXES[axis, 0] * x + AXES[axis, 1] * y + AXES[axis, 2] * z) / size_m + 0.37


@kernel
def cell_keys(xyz_m: Floats, size_m: float) -> Keys:
    """Return a number for each point's cell. Cells two million apart share one."""
    keys = np.zeros(len(xyz_m), np.int64)
    for row in range(len(xyz_m)):
        for axis in range(3):
            index = int64(math.floor(lattice_place(xyz_m, row, axis, size_m)))
            keys[row] = keys[row] << 21 | index & _MASK
    return keys


@inline_part
def scramble(key: int) -> int:
    """Return 63 bits that look random."""
    value = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return int64((value ^ (value >> np.uint64(29))) >> np.uint64(1))


@kernel
def chosen(keys: Keys, share: float, seed: int) -> NDArray[np.bool_]:
    """Pick about ``share`` of all possible keys, the same ones in every call."""
    picked = np.empty(len(keys), np.bool_)
    for row in range(len(keys)):
        picked[row] = scramble(scramble(keys[row]) + seed) * 2.0**-63 < share
    return picked


@kernel
def number_keys(keys: Keys) -> tuple[Numbers, Keys]:
    """Number the distinct keys as they first appear. Return the numbers, and those keys."""
    numbers, distinct = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    table, count, row = np.full(1024, -1, np.int32), 0, 0
    while row < len(keys):
        table = np.full(4 * len(table), -1, np.int32)
        mask = len(table) - 1
        for number in range(count):
            table[_slot(table, distinct, distinct[number])] = number
        while row < len(keys) and 2 * count < mask:
            slot = _slot(table, distinct, keys[row])
            if table[slot] < 0:
                table[slot], distinct[count] = count, keys[row]
                count += 1
            numbers[row] = table[slot]
            row += 1
    return numbers, distinct[:count].copy()


@inline_part
def _slot(table: Numbers, distinct: Keys, key: int) -> int:
    mask = len(table) - 1
    slot = scramble(key) & mask
    while table[slot] >= 0 and distinct[table[slot]] != key:
        slot = (slot + 1) & mask
    return slot


def number_pairs(first: Numbers, second: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Number the distinct pairs. Return the numbers, and the two members of each pair."""
    numbers, keys = number_keys(first.astype(np.int64) << 32 | second)
    return numbers, (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


@kernel
def group_rows(numbers: Numbers, count: int) -> tuple[Numbers, Keys]:
    """Return the rows in the order of their numbers, and where each number starts among them."""
    starts = np.zeros(count + 2, np.int64)
    for number in numbers:
        starts[number + 2] += 1
    for number in range(count):
        starts[number + 2] += starts[number + 1]
    rows = np.empty(len(numbers), np.int32)
    for row in range(len(numbers)):
        rows[starts[numbers[row] + 1]] = row
        starts[numbers[row] + 1] += 1
    return rows, starts[:-1]


def group_medians(values: Floats, groups: Numbers, count: int, least: int) -> Floats:
    """Return each group's median. A group of fewer than ``least`` takes that of all the values."""
    sizes = np.bincount(groups, minlength=count)
    middles = (sizes.cumsum() - (sizes + 1) // 2).clip(0, len(groups) - 1)
    return np.where(
        sizes >= least, values[np.lexsort((values, groups))[middles]], np.median(values)
    )


def size_holding(xyz_m: Floats, groups: Numbers, wanted: float, each: bool = False) -> float:
    """Return the size at which a typical point's cell holds ``wanted`` points to fit a plane to.

    Each group in a cell uses up one point, for its own position. With ``each``, a cell counts
    only the points of one group.
    """
    spread_m = np.subtract(*np.percentile(xyz_m[:: len(xyz_m) // 2000 + 1], [90, 10], axis=0))
    size_m = max(float(np.linalg.norm(spread_m)) * math.sqrt(wanted / len(xyz_m)), 1e-6)
    for _ in range(8):
        cells = number_keys(cell_keys(xyz_m, size_m))[0]
        parts, cell_of_part, _ = number_pairs(cells, groups)
        points = np.bincount(parts if each else cells)
        spare = points - (1 if each else np.bincount(cell_of_part))
        typical = np.quantile(spare, 0.5, weights=points, method="inverted_cdf")
        factor = math.sqrt(wanted / max(typical, wanted / 16))
        size_m *= factor
        if 0.8 < factor < 1.25:
            break
    return round_size(size_m)


def round_size(size_m: float) -> float:
    """Scans that are nearly the same get the very same cells."""
    return 2 ** (round(math.log2(size_m) * _SIZES_PER_DOUBLING) / _SIZES_PER_DOUBLING)


@lean_part
def principal_axes(matrix: Floats, axes: Floats) -> tuple[int, int, int]:
    """Diagonalise a symmetric 3 x 3 matrix in place, by Jacobi's rotations.

    The rows of ``axes`` become its eigenvectors. Return their numbers, least eigenvalue first.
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
def along(axes: Floats, axis: int, x: float, y: float, z: float) -> float:
    return axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z


@inline_part
def fill_symmetric(
    matrix: Floats, xx: float, yy: float, zz: float, xy: float, xz: float, yz: float
) -> None:
    matrix[0, 0], matrix[1, 1], matrix[2, 2] = xx, yy, zz
    matrix[0, 1] = matrix[1, 0] = xy
    matrix[0, 2] = matrix[2, 0] = xz
    matrix[1, 2] = matrix[2, 1] = yz
