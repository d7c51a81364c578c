"""Grids of cubic cells, of which only those that hold points are ever stored.

A cell is named by its *indices*, (n, 3) whole numbers, or by a *key*, which packs those into one.
Every grid has a corner at the origin, so a tile sees the same cells as the whole cloud.
"""

import math
from bisect import bisect_left
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.cloud import Fields
from pointsure.core.jit import inline_part, int64, kernel
from pointsure.geometry.groups import add_to_groups, raise_in_groups
from pointsure.geometry.hashing import KeyTable, number_keys

KEY_BITS = 21
"""For each axis. An index wraps after two million cells, so that three fit in one key."""
KEY_MASK, MIDDLE = 2**KEY_BITS - 1, 2 ** (KEY_BITS - 1)
POINTS = "points"
"""The sum that every ``CellTable`` has: how many points each cell holds."""

# The rotation of the quaternion (8, 1, 2, 4) / sqrt(85), which has exact entries.
TILT = np.array([[45.0, -60.0, 40.0], [68.0, 51.0, 0.0], [-24.0, 32.0, 75.0]]) / 85
_TILTED_SHIFT = 0.37
"""It keeps the origin, which is a point on a surface as a rule, off the corners."""


def cell_indices(xyz_m: Floats, side_m: float) -> Integers:
    return np.floor(xyz_m / side_m).astype(np.int64)


def pack(x: Any, y: Any, z: Any) -> Any:
    """Make keys of three indices, or of three arrays of them."""
    return (x & KEY_MASK) << 2 * KEY_BITS | (y & KEY_MASK) << KEY_BITS | z & KEY_MASK


def unpack(keys: Integers) -> tuple[Integers, Integers, Integers]:
    """Undo ``pack``, apart from the wrapping."""
    return keys >> 2 * KEY_BITS, keys >> KEY_BITS & KEY_MASK, keys & KEY_MASK


def cell_keys(xyz_m: Floats, side_m: float) -> Integers:
    """Return each point's key. Within a million cells of the origin, keys sort by x, y and z."""
    return pack(*(cell_indices(axis, side_m) + MIDDLE for axis in xyz_m.T))


def cell_centres_m(keys: Integers, side_m: float) -> Floats:
    """Return the (n, 3) middles of the cells that ``cell_keys`` named."""
    return (np.column_stack(unpack(keys)) - MIDDLE + 0.5) * side_m


def find_keys(sorted_keys: NDArray[Any], wanted: NDArray[Any]) -> Integers:
    """Return the place of each wanted key among some sorted ones, or -1."""
    if not len(sorted_keys):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(sorted_keys, wanted), len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == wanted, places, -1)


_pack = inline_part(pack)


@inline_part
def tilted_place(xyz_m: Floats, row: int, axis: int, side_m: float) -> float:
    """How far along one axis of the tilted grid a point lies, in cells."""
    x, y, z = xyz_m[row, 0], xyz_m[row, 1], xyz_m[row, 2]
    return (TILT[axis, 0] * x + TILT[axis, 1] * y + TILT[axis, 2] * z) / side_m + _TILTED_SHIFT


@kernel
def tilted_keys(xyz_m: Floats, side_m: float) -> Integers:
    """Return each point's key in a grid that is turned by an odd angle, to fit planes in.

    Built surfaces follow the axes. A wall that lay in the face between two cells would be cut in
    half through its noise, all along its length.
    """
    keys = np.empty(len(xyz_m), np.int64)
    for row in range(len(xyz_m)):
        keys[row] = _pack(
            int64(math.floor(tilted_place(xyz_m, row, int64(0), side_m))),
            int64(math.floor(tilted_place(xyz_m, row, int64(1), side_m))),
            int64(math.floor(tilted_place(xyz_m, row, int64(2), side_m))),
        )
    return keys


def doublings_to_fit(indices: Integers, most: int) -> int:
    """How often these cells must double in size for at most ``most`` of them to be left."""
    return bisect_left(range(63), True, key=lambda n: len(number_keys(indices >> n)[1]) <= most)


class CellTable:
    """Named sums and maxima over the points in each cell, gathered chunk by chunk.

    The cells can double in size, which keeps the memory bounded. Each array has a row for each
    cell, in the order of ``indices``. Sums of int64 are exact, and all others are float64.
    """

    def __init__(self, side_m: float) -> None:
        self.side_m, self._keys = side_m, KeyTable(3)
        self.sums: Fields = {POINTS: np.zeros(0)}
        self.maxima: Fields = {}

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def indices(self) -> Integers:
        return self._keys.keys

    def add(self, xyz_m: Floats, sums: Fields | None = None, maxima: Fields | None = None) -> None:
        """Count (n, 3) points, with a row of each array for each. Give the same names each time."""
        counted = {POINTS: np.ones(len(xyz_m))} | (sums or {})
        self._add_cells(cell_indices(xyz_m, self.side_m), counted, maxima or {})

    def __iadd__(self, other: Self) -> Self:
        """The sides must differ by a power of two. The larger one holds."""
        self.widen(other.side_m)
        indices = other.indices >> round(math.log2(self.side_m / other.side_m))
        self._add_cells(indices, other.sums, other.maxima)
        return self

    def widen(self, side_m: float) -> None:
        """Double the cells until they are so wide."""
        if side_m > self.side_m:
            indices = self.indices >> round(math.log2(side_m / self.side_m))
            sums, maxima = self.sums, self.maxima
            self.side_m, self._keys, self.sums, self.maxima = side_m, KeyTable(3), {}, {}
            self._add_cells(indices, sums, maxima)

    def side_to_fit_m(self, most: int) -> float:
        """The least side to which it can be widened for at most so many cells to be left."""
        if len(self) <= most:
            return self.side_m
        return self.side_m * 2.0 ** doublings_to_fit(self.indices, most)

    def rows_of(self, indices: Integers) -> Rows:
        """Return the row of each of these cells, or -1 if it holds no point."""
        return self._keys.find(indices)

    def _add_cells(self, indices: Integers, sums: Fields, maxima: Fields) -> None:
        rows = self._keys.add(indices)
        for name, values in sums.items():
            zero = np.int64(0) if values.dtype == np.int64 else 0.0
            self.sums[name] = self._lengthened(self.sums.get(name, values[:0]), zero)
            add_to_groups(self.sums[name], rows, values)
        for name, values in maxima.items():
            self.maxima[name] = self._lengthened(self.maxima.get(name, values[:0]), -np.inf)
            raise_in_groups(self.maxima[name], rows, values)

    def _lengthened(self, values: NDArray[Any], blank: Any) -> NDArray[Any]:
        longer = np.full((len(self), *values.shape[1:]), blank)
        longer[: len(values)] = values
        return longer
