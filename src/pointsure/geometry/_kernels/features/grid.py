"""Statistics of the points in each 0.25 m column of the ground plan, held sparsely."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import int64, lean_kernel
from pointsure.geometry._kernels.forest import Forest
from pointsure.geometry._kernels.kdtree import STEPS_PER_M, Floats, Rows

CELL_M = 0.25

_CELL_STEPS = CELL_M * STEPS_PER_M
_COUNT, _PIVOT, _SUM, _SQUARES, _LOW, _HIGH = range(6)


class Columns:
    """The columns that some lattice points stand in, with all of a cloud counted into them."""

    def __init__(self, points: Floats, whole: Forest) -> None:
        size = 2**16
        while True:
            keys, self._slots = np.zeros(size, np.int64), np.empty(len(points), np.int32)
            if _find_slots(points, keys, True, self._slots):
                break
            size *= 4
        sums = np.zeros((size, 6))
        for tree in whole.trees_over(points, _CELL_STEPS):
            slots = self._slots
            if tree.points is not points:
                _find_slots(tree.points, keys, False, slots := np.empty(len(tree.points), np.int32))
            _accumulate(tree.points, slots, sums)
        count, _, total, squares, low, high = sums.T
        variance = (squares - total**2 / np.maximum(count, 1)) / np.maximum(count - 1, 1)
        table = np.c_[count, (high - low) / STEPS_PER_M, np.sqrt(variance.clip(0)) / STEPS_PER_M]
        self._table = table.astype(np.float32)

    def of(self, rows: Rows) -> NDArray[np.float32]:
        """Return (n, 3): each point's count, height range and sample deviation of height."""
        return self._table.take(self._slots.take(rows), axis=0)


@lean_kernel
def _find_slots(points: Floats, keys: NDArray[np.int64], insert: bool, slots: Rows) -> bool:
    """Look each point's cell up in an open hash table. False if the table gets half full."""
    mask, used, last_key, slot = len(keys) - 1, 0, 0, 0
    for row in range(len(points)):
        east = int64(np.floor(points[row, 0] / _CELL_STEPS))
        north = int64(np.floor(points[row, 1] / _CELL_STEPS))
        key = (east << 32) + north + 2**31  # Never 0, which marks a free slot.
        if key != last_key:
            last_key, slot = key, ((east * 0x9E3779B1 + north * 0x85EBCA77) >> 11) & mask
            while keys[slot] != key and keys[slot] != 0:
                slot = (slot + 1) & mask
            if keys[slot] == 0:
                if insert:
                    keys[slot], used = key, used + 1
                    if 2 * used > mask:
                        return False
                else:
                    slot = -1
        slots[row] = slot
    return True


@lean_kernel
def _accumulate(points: Floats, slots: Rows, sums: Floats) -> None:
    for row in range(len(points)):
        if slots[row] >= 0:
            cell = sums[slots[row]]
            if cell[_COUNT] == 0:
                cell[_PIVOT] = points[row, 2]
            z = points[row, 2] - cell[_PIVOT]
            cell[_COUNT] += 1
            cell[_SUM] += z
            cell[_SQUARES] += z * z
            cell[_LOW], cell[_HIGH] = min(cell[_LOW], z), max(cell[_HIGH], z)
