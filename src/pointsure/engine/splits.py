"""A k-d tree of tiles with equal numbers of points, so that tiles adapt to density."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.jit import int64, lean_kernel

_AXIS, _CUT, _TIE, _LEFT, _RIGHT = range(5)


def plan_splits(sample: Floats, count: int) -> Floats:
    """Plan ``count`` tiles from a random sample of (n, 4) points: x, y, z and row.

    Each row is a split. A negative child is the complement of a tile's number. Points on a cut go
    by their row number, so that even a pile of duplicates is shared out.
    """
    splits: list[list[float]] = []

    def plan(points: Floats, first: int, stop: int) -> int:
        if stop - first == 1:
            return ~first
        low, high = np.percentile(points[:, :3], [2, 98], axis=0)
        axis, middle = int(np.argmax(high - low)), (first + stop) // 2
        points = points[np.lexsort((points[:, 3], points[:, axis]))]
        size, number = len(points) * (middle - first) // (stop - first), len(splits)
        splits.append([axis, points[size, axis], points[size, 3]])
        splits[number] += [plan(points[:size], first, middle), plan(points[size:], middle, stop)]
        return number

    plan(sample, 0, count)
    return np.array(splits).reshape(-1, 5)


def route(splits: Floats, xyz_m: Floats, first_row: int) -> NDArray[np.uint16]:
    """Return the tile of each of (n, 3) points, whose rows count up from ``first_row``."""
    tiles = np.zeros(len(xyz_m), np.uint16)
    if len(splits):
        _route(splits, np.ascontiguousarray(xyz_m), int(first_row), tiles)
    return tiles


@lean_kernel
def _route(splits: Floats, xyz_m: Floats, first_row: int, tiles: NDArray[np.uint16]) -> None:
    for row in range(len(xyz_m)):
        node = 0
        while node >= 0:
            value, cut = xyz_m[row, int64(splits[node, _AXIS])], splits[node, _CUT]
            right = (value > cut) | ((value == cut) & (first_row + row >= splits[node, _TIE]))
            node = int64(splits[node, _LEFT + right])
        tiles[row] = ~node
