"""Statistics of the points in each 0.25 m column of the ground plan, held sparsely."""

import numpy as np
from numpy.typing import NDArray

from pointsure.geometry.tree import STEPS_PER_M, Floats, Rows
from pointsure.jit import lean_kernel

CELL_M = 0.25

_CELL_STEPS = CELL_M * STEPS_PER_M
_COUNT, _PIVOT, _SUM, _SQUARES, _LOW, _HIGH = range(6)


class Columns:
    """The columns that some lattice points stand in. ``add`` counts any points into them."""

    def __init__(self, points: Floats) -> None:
        size = 2**16
        while True:
            self._keys, self._slots = np.zeros(size, np.int64), np.empty(len(points), np.int32)
            if _find_slots(points, self._keys, True, self._slots):
                break
            size *= 4
        self._sums = np.zeros((size, 6))

    def add(self, points: Floats) -> None:
        slots = np.empty(len(points), np.int32)
        _find_slots(points, self._keys, False, slots)
        _accumulate(points, slots, self._sums)

    def fill(self, targets: Rows, values: NDArray[np.float32], first_column: int) -> None:
        """Write each point's count, height range and sample deviation of height."""
        count, _, total, squares, low, high = self._sums.T
        variance = (squares - total**2 / np.maximum(count, 1)) / np.maximum(count - 1, 1)
        table = np.c_[count, (high - low) / STEPS_PER_M, np.sqrt(variance.clip(0)) / STEPS_PER_M]
        _copy_out(table.astype(np.float32), self._slots, targets, values, first_column)


@lean_kernel
def _find_slots(points: Floats, keys: NDArray[np.int64], insert: bool, slots: Rows) -> bool:
    """Look each point's cell up in an open hash table. False if the table gets half full."""
    mask, used, last_key, slot = len(keys) - 1, 0, 0, 0
    for row in range(len(points)):
        east = np.int64(np.floor(points[row, 0] / _CELL_STEPS))
        north = np.int64(np.floor(points[row, 1] / _CELL_STEPS))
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


@lean_kernel
def _copy_out(
    table: NDArray[np.float32], slots: Rows, targets: Rows, values: NDArray[np.float32], first: int
) -> None:
    for row in range(len(slots)):
        for column in range(3):
            values[targets[row], first + column] = table[slots[row], column]
