"""Voxel grids anchored at coordinate 0, and heights within a column of them.

Nothing here depends on a cloud's bounds, so a tile sees the same cells as the whole cloud.
"""

from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import inline_part, lean_kernel
from pointsure.core.threads import map_in_threads

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Rows = NDArray[np.int64]

# An index wraps after two million cells, so that three fit in one key whatever the origin.
_BITS = 21
_MASK = (1 << _BITS) - 1
_LEVEL_ZERO = 1 << (_BITS - 1)
_AROUND = list(product((-1, 0, 1), repeat=2))
_CHUNK = 2**15

SLAB_COVER = 0.55
"""The share of a window that a level surface must cover to count as a floor or a ceiling."""
_SLAB_GAP = 3  # Voxels. A nearer slab is the one that the voxel itself lies in.


class Table(Protocol):
    """An array, or rows that are made only when a run of them is asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


def _pack(x: Rows, y: Rows, z: Any) -> Rows:
    return (x & _MASK) << 2 * _BITS | (y & _MASK) << _BITS | (z + _LEVEL_ZERO) & _MASK


def _unpack(key: Rows) -> tuple[Rows, Rows, Rows]:
    return key >> 2 * _BITS, key >> _BITS & _MASK, (key & _MASK) - _LEVEL_ZERO


def _indices(xyz: Floats, size: float) -> list[Rows]:
    return [np.floor(xyz[:, axis] / size).astype(np.int64) for axis in range(3)]


@inline_part
def mix(value: Any) -> Any:
    """Scramble an unsigned 64-bit number, with the constants of SplitMix64."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


def cells(xyz: Table, size: float) -> tuple[Rows, int]:
    """Return the cell of each point, numbered from 0, and the number of occupied cells."""
    cell = np.empty(len(xyz), np.int64)

    def within_chunk(start: int) -> Rows:
        rows = slice(start, start + _CHUNK)
        keys, cell[rows] = distinct(_pack(*_indices(xyz[rows], size)))
        return keys.copy()

    # Points that come in tree order share cells within a chunk, so few keys are left to sort.
    starts = range(0, max(len(xyz), 1), _CHUNK)
    found = map_in_threads(within_chunk, starts)
    keys, numbers = np.unique(np.concatenate(found), return_inverse=True)
    for start, own in zip(starts, np.split(numbers, np.cumsum([*map(len, found)])), strict=False):
        cell[start : start + _CHUNK] = own.take(cell[start : start + _CHUNK])
    return cell, len(keys)


def distinct(keys: Rows) -> tuple[Rows, Rows]:
    """Return the distinct keys in the order they come, and each key's place among them."""
    keys, slots = keys.copy(), np.full(2 << len(keys).bit_length(), -1, np.int32)
    numbers = np.empty(len(keys), np.int64)
    return keys[: _number_keys(keys, slots, numbers)], numbers


@lean_kernel
def _number_keys(keys: Rows, slots: NDArray[np.int32], numbers: Rows) -> int:
    """Number the keys by hashing. Move the distinct ones to the front, and return their count."""
    count, last = 0, len(slots) - 1
    for row in range(len(keys)):
        key = keys[row]
        slot = np.int64(mix(np.uint64(key))) & last
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & last
        if slots[slot] < 0:
            slots[slot], keys[count] = count, key
            count += 1
        numbers[row] = slots[slot]
    return count


def cell_means(values: Table, cell: Rows, count: int) -> Floats:
    """Average the rows of ``values`` over each cell."""
    means = np.zeros((count, values[:0].shape[1]))
    for start in range(0, len(values), _CHUNK):
        rows = slice(start, start + _CHUNK)
        _add_to_cells(np.ascontiguousarray(values[rows]), cell[rows], means)
    means /= np.bincount(cell, minlength=count)[:, None]
    return means


@lean_kernel
def _add_to_cells(values: NDArray[Any], cell: Rows, sums: Floats) -> None:
    for row in range(len(values)):
        own, total = values[row], sums[cell[row]]
        for column in range(len(own)):
            total[column] += own[column]


def turned(xyz: NDArray[Any], angle: float) -> Floats:
    """Turn points about the vertical through the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    x, y, z = xyz.T
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=1)


def _lookup(keys: Rows, values: Floats, wanted: Rows, missing: float) -> Floats:
    """Return the value of each key wanted. The keys are sorted."""
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], missing)


def _over_window(keys: Rows, values: Floats, combine: np.ufunc, empty: float) -> Floats:
    """Combine each cell's value with those of the eight cells around it, on the same level."""
    x, y, z = _unpack(keys)
    result = np.full(len(keys), empty)
    for dx, dy in _AROUND:
        combine(result, _lookup(keys, values, _pack(x + dx, y + dy, z), empty), out=result)
    return result


def window_limits(
    voxels: Floats, width: int, counted: NDArray[np.bool_] | slice = slice(None)
) -> tuple[Floats, Floats]:
    """Return the lowest and highest z in the 3 x 3 columns around each voxel.

    ``voxels`` are centroids, in units of the voxel's side. A column is ``width`` voxels wide.
    Where no voxel is ``counted``, the limits are the voxel's own z.
    """
    x, y, _ = _indices(voxels, width)
    keys, column = np.unique(_pack(x, y, 0), return_inverse=True)
    z = np.ascontiguousarray(voxels[:, 2])
    low, high = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
    np.minimum.at(low, column[counted], z[counted])
    np.maximum.at(high, column[counted], z[counted])
    low = _over_window(keys, low, np.minimum, np.inf)[column]
    high = _over_window(keys, high, np.maximum, -np.inf)[column]
    return np.where(low <= high, low, z), np.where(low <= high, high, z)


def slab_limits(voxels: Floats, width: int) -> tuple[Floats, Floats]:
    """Return the z of the nearest floor below and ceiling above each voxel, or infinity.

    A slab is two layers of voxels that cover most of the occupied ground plan of the 3 x 3
    columns. Heights that stop at one mean the same on every storey of a building.
    """
    x, y, z = _indices(voxels, 1)
    # Asked for counts, NumPy sorts, which here is ten times faster than its hashing.
    plan_x, plan_y, _ = _unpack(np.unique(_pack(x, y, 0), return_counts=True)[0])
    # Columns are counted from wrapped indices on both sides, so that their keys agree.
    x, y = (x & _MASK) // width, (y & _MASK) // width
    columns, plan = np.unique(_pack(plan_x // width, plan_y // width, 0), return_counts=True)
    layers, layer, filled = np.unique(_pack(x, y, z), return_inverse=True, return_counts=True)
    layer_x, layer_y, layer_z = _unpack(layers)
    heights = np.bincount(layer, voxels[:, 2])

    # A slab also counts in a column where it has a gap, such as the shadow of a table.
    wrap = _MASK // width
    around = [_pack((layer_x + dx) & wrap, (layer_y + dy) & wrap, layer_z) for dx, dy in _AROUND]
    keys, key = np.unique(np.concatenate(around), return_inverse=True)
    covered, summed = (
        np.bincount(key, np.tile(part, len(_AROUND))).astype(float) for part in (filled, heights)
    )
    covered = covered + _lookup(keys, covered, keys + 1, 0.0)
    summed = summed + _lookup(keys, summed, keys + 1, 0.0)
    key_x, key_y, _ = _unpack(keys)
    area = np.zeros(len(keys))
    for dx, dy in _AROUND:
        beside = _pack((key_x + dx) & wrap, (key_y + dy) & wrap, 0)
        area += _lookup(columns, plan.astype(float), beside, 0.0)
    is_slab = covered >= SLAB_COVER * area
    slabs = np.r_[-1, keys[is_slab], -1]
    slab_z = np.r_[0, (summed / covered)[is_slab], 0]

    below = np.searchsorted(slabs[1:-1], layers - _SLAB_GAP, side="right")
    above = np.searchsorted(slabs[1:-1], layers + _SLAB_GAP - 1) + 1
    floor = np.where(slabs[below] >> _BITS == layers >> _BITS, slab_z[below], -np.inf)
    ceiling = np.where(slabs[above] >> _BITS == layers >> _BITS, slab_z[above], np.inf)
    return floor[layer], ceiling[layer]
