"""Voxel grids anchored at coordinate 0, and heights within a column of them.

Nothing here depends on a cloud's bounds, so a tile sees the same cells as the whole cloud.
"""

from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import (
    KEY_BITS,
    KEY_MASK,
    MIDDLE,
    cell_indices,
    find_keys,
    pack,
    unpack,
)
from pointsure.geometry.groups import add_to_groups, group_boxes
from pointsure.geometry.hashing import number_keys

_AROUND = list(product((-1, 0, 1), repeat=2))
_CHUNK = 2**15

SLAB_COVER = 0.55
"""The share of a window that a level surface must cover to count as a floor or a ceiling."""
_SLAB_GAP = 3  # Voxels. A nearer slab is the one that the voxel itself lies in.


class Table(Protocol):
    """An array, or rows that are made only when a run of them is asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


def _pack(x: Integers, y: Integers, z: Any) -> Integers:
    """Keys that rise with z through a whole column, below 0 as well as above."""
    return pack(x, y, z + MIDDLE)


def _unpack(key: Integers) -> tuple[Integers, Integers, Integers]:
    x, y, z = unpack(key)
    return x, y, z - MIDDLE


def _indices(xyz: Floats, size: float) -> list[Integers]:
    return [cell_indices(xyz[:, axis], size) for axis in range(3)]


def cells(xyz: Table, size: float) -> tuple[Integers, int]:
    """Return the cell of each point, numbered from 0, and the number of occupied cells."""
    cell = np.empty(len(xyz), np.int64)

    def within_chunk(start: int) -> Integers:
        rows = slice(start, start + _CHUNK)
        cell[rows], keys = number_keys(_pack(*_indices(xyz[rows], size)))
        return keys.copy()

    # Points that come in tree order share cells within a chunk, so few keys are left to sort.
    starts = range(0, max(len(xyz), 1), _CHUNK)
    found = map_in_threads(within_chunk, starts)
    keys, numbers = np.unique(np.concatenate(found), return_inverse=True)
    for start, own in zip(starts, np.split(numbers, np.cumsum([*map(len, found)])), strict=False):
        cell[start : start + _CHUNK] = own.take(cell[start : start + _CHUNK])
    return cell, len(keys)


def cell_means(values: Table, cell: Integers, count: int) -> Floats:
    """Average the rows of ``values`` over each cell."""
    means = np.zeros((count, values[:0].shape[1]))
    for start in range(0, len(values), _CHUNK):
        rows = slice(start, start + _CHUNK)
        add_to_groups(means, cell[rows], values[rows])
    means /= np.bincount(cell, minlength=count)[:, None]
    return means


def turned(xyz: NDArray[Any], angle: float) -> Floats:
    """Turn points about the vertical through the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    x, y, z = xyz.T
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=1)


def _lookup(keys: Integers, values: Floats, wanted: Integers, missing: float) -> Floats:
    """Return the value of each key wanted. The keys are sorted."""
    return np.append(values, missing)[find_keys(keys, wanted)]


def _over_window(keys: Integers, values: Floats, combine: np.ufunc, empty: float) -> Floats:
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
    z = voxels[:, 2]
    low, high = group_boxes(column[counted], z[counted], len(keys))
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
    x, y = (x & KEY_MASK) // width, (y & KEY_MASK) // width
    columns, plan = np.unique(_pack(plan_x // width, plan_y // width, 0), return_counts=True)
    layers, layer, filled = np.unique(_pack(x, y, z), return_inverse=True, return_counts=True)
    layer_x, layer_y, layer_z = _unpack(layers)
    heights = np.bincount(layer, voxels[:, 2])

    # A slab also counts in a column where it has a gap, such as the shadow of a table.
    wrap = KEY_MASK // width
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
    floor = np.where(slabs[below] >> KEY_BITS == layers >> KEY_BITS, slab_z[below], -np.inf)
    ceiling = np.where(slabs[above] >> KEY_BITS == layers >> KEY_BITS, slab_z[above], np.inf)
    return floor[layer], ceiling[layer]
