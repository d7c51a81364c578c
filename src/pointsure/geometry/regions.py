"""Growing regions from marked points, chunk by chunk in bounded memory.

Points are counted into cells, the caller picks the cells that count, and those that touch are one
region. What makes a point marked, and a region worth a report, is the caller's to say.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.cloud import Fields
from pointsure.geometry.cells import POINTS, CellTable
from pointsure.geometry.groups import group_boxes, group_maxima, group_sums, linked_groups
from pointsure.geometry.hashing import KeyTable

_HIGH, _NEGATED_LOW = "high_m", "negated_low_m"
_BY_FACES = np.eye(3, dtype=np.int64)
_BY_CORNERS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])
"""Steps to the cells beside a cell. Of two opposite steps, one is enough to find a link."""


class Place(NamedTuple):
    """Where a region lies, as users get it: in the cloud's own units, but for its size."""

    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]

    @classmethod
    def of(cls, centre_m: Floats, low_m: Floats, high_m: Floats, metres_per_unit: Floats) -> Self:
        centre, low, high = (np.array([centre_m, low_m, high_m]) / metres_per_unit).round(4)
        return cls(centre.tolist(), low.tolist(), high.tolist(), (high_m - low_m).round(4).tolist())


@dataclass(frozen=True, eq=False)
class Marked:
    """The marked points of one kind. Each array has a row for each cell, or for each region."""

    indices: Integers
    """(n, 3): of the cell, or of one of the region's cells."""
    sums: Fields
    maxima: Fields

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def points(self) -> Floats:
        return self.sums[POINTS]

    @property
    def low_m(self) -> Floats:
        """(n, 3): the low corner of the box round the points."""
        return -self.maxima[_NEGATED_LOW]

    @property
    def high_m(self) -> Floats:
        return self.maxima[_HIGH]

    def pick(self, rows: Any) -> "Marked":
        return Marked(
            self.indices[rows],
            {name: values[rows] for name, values in self.sums.items()},
            {name: values[rows] for name, values in self.maxima.items()},
        )

    def merged(self, regions: Rows) -> "Marked":
        """Return a row for each region, given each cell's number as ``grow_regions`` gives it."""
        firsts = np.unique(regions, return_index=True)[1]
        count = len(firsts)
        return Marked(
            self.indices[firsts],
            {name: group_sums(regions, values, count) for name, values in self.sums.items()},
            {name: group_maxima(regions, values, count) for name, values in self.maxima.items()},
        )


class RegionGrid:
    """One grid, in which points of several kinds are counted apart."""

    def __init__(self, side_m: float) -> None:
        self.side_m, self._tables = side_m, dict[str, CellTable]()

    def count(self, kind: str, xyz_m: Floats) -> None:
        """Add (n, 3) points of a kind of which only the number in each cell matters."""
        self._table(kind).add(xyz_m)

    def mark(self, kind: str, xyz_m: Floats, sums: Fields, maxima: Fields | None = None) -> None:
        """Add (n, 3) points of a kind that forms regions, with a row of each array for each."""
        self._table(kind).add(xyz_m, sums, {_HIGH: xyz_m, _NEGATED_LOW: -xyz_m} | (maxima or {}))

    def __iadd__(self, other: Self) -> Self:
        self._widen(other.side_m)
        for kind, table in other._tables.items():
            own = self._table(kind)
            own += table
        return self

    def limit_cells(self, most: int) -> None:
        """Double the cells until no kind fills more than so many."""
        self._widen(max((each.side_to_fit_m(most) for each in self._tables.values()), default=0))

    def cell_count(self, kind: str) -> int:
        return len(self._table(kind))

    def point_count(self, kind: str) -> int:
        return int(self._table(kind).sums[POINTS].sum())

    def points_in(self, kind: str, indices: Integers) -> Floats:
        """How many points of a kind each of these (n, 3) cells holds."""
        table = self._table(kind)
        return np.append(table.sums[POINTS], 0)[table.rows_of(indices)]

    def marked(self, kind: str) -> Marked:
        """Return the cells of a kind, in an order that does not depend on the chunks."""
        table = self._table(kind)
        return Marked(table.indices, table.sums, table.maxima).pick(
            np.lexsort(table.indices.T[::-1])
        )

    def _table(self, kind: str) -> CellTable:
        if kind not in self._tables:
            self._tables[kind] = CellTable(self.side_m)
        return self._tables[kind]

    def _widen(self, side_m: float) -> None:
        self.side_m = max(self.side_m, side_m)
        for table in self._tables.values():
            table.widen(self.side_m)


def grow_regions(indices: Integers, *, corners: bool = False, widest: int | None = None) -> Rows:
    """Give one number, from 0, to those of (n, 3) distinct cells that share a face.

    With ``corners``, to touch anywhere is enough. A region that is more than ``widest`` cells
    across is cut evenly, or it would name no place to go to.
    """
    table, firsts, seconds = KeyTable(3), [], []
    table.add(indices)
    for step in _BY_CORNERS if corners else _BY_FACES:
        beside = table.find(indices + step)
        firsts.append(np.flatnonzero(beside >= 0))
        seconds.append(beside[beside >= 0])
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    regions = linked_groups(first, second, len(indices))
    if widest is None or not len(indices):
        return regions
    low, high = group_boxes(regions, indices, regions.max() + 1)
    spans = (high - low + 1)[regions]
    parts = (indices - low[regions]) * np.ceil(spans / widest) // spans
    uncut = (parts[first] == parts[second]).all(1)
    return linked_groups(first[uncut], second[uncut], len(indices))
