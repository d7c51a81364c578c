"""The features that do not come from a neighbourhood's shape.

Some are statistics of the point's 0.25 m column of the ground plan. The others are from what the
scanner recorded beside position: intensity, colour, time and pass.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.cloud import Fields
from pointsure.core.jit import lean_kernel
from pointsure.geometry._kernels.forest import Forest
from pointsure.geometry._kernels.kdtree import STEPS_PER_M
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.feature_names import INPUT_FIELDS
from pointsure.geometry.hashing import KeyTable

CELL_M = 0.25

_CELL_STEPS = CELL_M * STEPS_PER_M
_BLOCK_POINTS = 2**15
_COUNT, _PIVOT, _SUM, _SQUARES, _LOW, _HIGH = range(6)
_NEAR = slice(11)
_VISIT_S = 1.0
"""Points that are closer in time than this were taken in one visit."""


class Columns:
    """The columns that some lattice points stand in, with all of a cloud counted into them."""

    def __init__(self, points: Floats, whole: Forest) -> None:
        table = KeyTable()
        self._slots = _slots(table.add, points)
        sums = np.zeros((len(table), 6))
        for tree in whole.trees_over(points, _CELL_STEPS):
            slots = self._slots if tree.points is points else _slots(table.find, tree.points)
            _accumulate(tree.points, slots, sums)
        count, _, total, squares, low, high = sums.T
        variance = (squares - total**2 / np.maximum(count, 1)) / np.maximum(count - 1, 1)
        table = np.c_[count, (high - low) / STEPS_PER_M, np.sqrt(variance.clip(0)) / STEPS_PER_M]
        self._table = table.astype(np.float32)

    def of(self, rows: Rows) -> NDArray[np.float32]:
        """Return (n, 3): each point's count, height range and sample deviation of height."""
        return self._table.take(self._slots.take(rows), axis=0)


def _slots(look_up: Callable[[Integers], Rows], points: Floats) -> Rows:
    """Look each point's column up. It goes block by block, since a tile's keys would be large."""
    slots = np.empty(len(points), np.int32)
    for start in range(0, len(points), _BLOCK_POINTS):
        block = slice(start, start + _BLOCK_POINTS)
        east, north = (cell_indices(points[block, axis], _CELL_STEPS) for axis in (0, 1))
        slots[block] = look_up((east << 32) + north)
    return slots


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


def input_columns(name: str, fields: Fields, rows: Rows, heights_m: Floats) -> list[Floats]:
    """Return one input's columns, as ``FROM_INPUT`` names them.

    ``rows`` is (n, k): each point, then its neighbours. ``heights_m`` gives their signed distances
    from the point, along its normal.
    """
    values = np.mean([fields[field][rows] for field in INPUT_FIELDS[name]], axis=0, dtype=float)
    own = values[:, :1]
    if name == "pass":
        return _agreement(values == own, heights_m)
    if name == "time":
        return [(values - own).std(1), *_agreement(abs(values - own) <= _VISIT_S, heights_m)]
    mean = values.mean(1)
    return [own[:, 0], mean, own[:, 0] - mean, values[:, _NEAR].std(1), values.std(1)]


def _agreement(same: NDArray[np.bool_], heights_m: Floats) -> list[Floats]:
    """How many neighbours share the point's pass, and the step from their surface to the rest."""
    ours, others = same.sum(1), (~same).sum(1)
    with np.errstate(invalid="ignore", divide="ignore"):
        step_m = (heights_m * same).sum(1) / ours - (heights_m * ~same).sum(1) / others
    return [same[:, _NEAR].mean(1), same.mean(1), abs(step_m)]
