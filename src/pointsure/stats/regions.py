"""Grouping flagged points into regions, chunk by chunk in bounded memory."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Cells = NDArray[np.int64]

MAX_REGIONS = 50

_POINTS_PER_CELL = 100
_MIN_CELLS, _MAX_CELLS, _CHUNK_CELLS = 64, 300_000, 2**15
PLACE_COLUMNS = (
    "x", "y", "z", "length_x_m", "length_y_m", "height_m",
    "min_x", "min_y", "min_z", "max_x", "max_y", "max_z",
)  # fmt: skip

_FINEST_M = 2.0**-10
_MIN_FLAGGED = 5
_WIDEST_CELLS = 16
_SPAN = 2**20
_POINTS, _FLAGGED, _VALUE = 0, 1, 2
_SUMS, _TOTALS = slice(3, 6), slice(0, 6)
_HIGHS, _FILE = slice(6, 14), 13
"""The largest value, x, y, z, -x, -y and -z. Then the most flagged points that one file has in a
cell, packed with that file's number."""


@dataclass(frozen=True)
class Region:
    """Places are in the cloud's own units. The value is what ``RegionFinder.add`` was given."""

    points: int
    share: float
    """Of the points there, the share that is flagged."""
    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]
    mean_value: float
    max_value: float
    file: str | None = field(default=None, kw_only=True)
    """If the cloud has several files, the one in which the flagged points lie most densely."""

    def place(self) -> list[float]:
        """As ``PLACE_COLUMNS`` names it."""
        return [*self.centre, *self.size_m, *self.min, *self.max]


class _Part(NamedTuple):
    level: int
    """How many times the cells have been doubled."""
    cells: Cells
    table: Floats


class RegionFinder:
    """Counts points into cubes, which double in size until they hold about 100 points each.

    With ``widest_m``, the cubes instead suit regions that are no wider than that.
    """

    def __init__(self, point_count: int, metres_per_unit: Floats, widest_m: float = 0) -> None:
        self._limit = min(max(point_count // _POINTS_PER_CELL, _MIN_CELLS), _MAX_CELLS)
        self._widest_m, self._finest = widest_m or math.inf, 0
        if widest_m:
            self._limit = _MAX_CELLS
            self._finest = max(math.ceil(math.log2(widest_m / _WIDEST_CELLS / _FINEST_M)), 0)
        self._metres_per_unit = metres_per_unit
        self._parts: list[_Part] = []

    def add(
        self,
        xyz_m: Floats,
        flagged: NDArray[np.bool_],
        values: NDArray[np.floating],
        files: NDArray[np.int32] | None = None,
    ) -> None:
        """Count a chunk. ``values`` says how bad each flagged point is."""
        if not len(xyz_m):
            return
        limit = min(self._limit, _CHUNK_CELLS)
        probe = _cells_of(xyz_m[:: len(xyz_m) // (4 * limit) + 1], 0)
        level = bisect_left(
            range(64), True, self._finest, key=lambda n: _count(probe >> n) <= limit
        )
        cells, slots = _group(_cells_of(xyz_m, level))
        table = _blank(len(cells))
        table[:, _POINTS] = np.bincount(slots)
        slots, columns = slots[flagged], [values[flagged].astype(float), *xyz_m[flagged].T]
        _reduce(table, _FLAGGED, slots, [np.ones(len(slots)), *columns], np.add)
        _reduce(table, _HIGHS.start, slots, [*columns, *(-c for c in columns[1:])], np.maximum)
        if files is not None:
            pairs, counts = np.unique(slots * _SPAN + files[flagged], return_counts=True)
            np.maximum.at(table[:, _FILE], pairs // _SPAN, counts * _SPAN + pairs % _SPAN)
        self._keep([_Part(level, cells, table)])

    def __iadd__(self, other: Self) -> Self:
        self._keep(other._parts)
        return self

    def regions(self, file_names: Sequence[str] = ()) -> list[Region]:
        """Return the worst regions, by the sum of their values, worst first."""
        if not self._parts:
            return []
        level, cells, table = self._whole()
        points, flagged = table[:, _POINTS], table[:, _FLAGGED]
        if not flagged.any():
            return []
        # Flagged points are sprinkled everywhere; were each cell to count, all would join up.
        least = min(max(2 * flagged.sum() / points.sum(), 0.1), 0.5)
        dense = flagged >= least * points
        if not dense.any():
            dense = flagged / points == (flagged / points).max()
        widest = int(np.clip(self._widest_m / (_FINEST_M * 2.0**level), 1, _WIDEST_CELLS))
        table = _merged(table[dense], _pieces(cells[dense], widest))
        table = table[table[:, _FLAGGED] >= min(_MIN_FLAGGED, table[:, _FLAGGED].max())]
        worst = np.argsort(-table[:, _VALUE], kind="stable")[:MAX_REGIONS]
        return [self._region(row, file_names) for row in table[worst]]

    def _keep(self, parts: list[_Part]) -> None:
        """Parts wait until they are many, since joining them costs as much as the whole does."""
        self._parts += parts
        if sum(len(part.cells) for part in self._parts[1:]) > 2 * self._limit:
            self._parts = [self._whole()]

    def _whole(self) -> _Part:
        level = max(part.level for part in self._parts)
        cells = np.concatenate([part.cells >> (level - part.level) for part in self._parts])
        table = np.concatenate([part.table for part in self._parts])
        while _count(cells) > self._limit:
            level, cells = level + 1, cells >> 1
        cells, slots = _group(cells)
        return _Part(level, cells, _merged(table, slots))

    def _region(self, row: Floats, file_names: Sequence[str]) -> Region:
        count, highs = row[_FLAGGED], row[_HIGHS]
        low_m, high_m = -highs[4:7], highs[1:4]
        places = np.array([row[_SUMS] / count, low_m, high_m]) / self._metres_per_unit
        centre, low, high, size_m = np.r_[places, [high_m - low_m]].round(4).tolist()
        share, mean = float(count / row[_POINTS]), float(row[_VALUE] / count)
        file = file_names[int(row[_FILE]) % _SPAN] if file_names and row[_FILE] > 0 else None
        return Region(
            int(count), share, centre, low, high, size_m, mean, float(highs[0]), file=file
        )


def _cells_of(xyz_m: Floats, level: int) -> Cells:
    return np.floor(xyz_m * (1 / (_FINEST_M * 2.0**level))).astype(np.int64)


def _count(cells: Cells) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(_keys(cells, _anchor(cells))))))


def _keys(cells: Cells, anchor: Cells) -> Cells:
    """Pack each cell into one number. Strays a million cells away share the outermost ones."""
    keys = np.zeros(len(cells), np.int64)
    for axis in range(3):
        keys = keys * 2 * _SPAN + (cells[:, axis] - (anchor[axis] - _SPAN)).clip(1, 2 * _SPAN - 2)
    return keys


def _anchor(cells: Cells) -> Cells:
    return np.median(cells[:: len(cells) // 100 + 1], axis=0).astype(np.int64)


def _group(cells: Cells) -> tuple[Cells, NDArray[np.intp]]:
    """Return the distinct cells, and each given cell's row among them."""
    keys, slots = np.unique(_keys(cells, _anchor(cells)), return_inverse=True)
    example = np.empty(len(keys), np.intp)
    example[slots] = np.arange(len(cells))
    return cells[example], slots


def _blank(size: int) -> Floats:
    table = np.zeros((size, _HIGHS.stop))
    table[:, _HIGHS] = -np.inf
    return table


def _reduce(
    table: Floats, first: int, slots: NDArray[np.intp], columns: list[Floats], how: np.ufunc
) -> None:
    for number, column in enumerate(columns, first):
        how.at(table[:, number], slots, column)


def _merged(table: Floats, slots: NDArray[np.intp]) -> Floats:
    merged = _blank(int(slots.max()) + 1)
    _reduce(merged, 0, slots, list(table[:, _TOTALS].T), np.add)
    _reduce(merged, _HIGHS.start, slots, list(table[:, _HIGHS].T), np.maximum)
    return merged


def _pieces(cells: Cells, widest: int) -> NDArray[np.intp]:
    """Number the regions. A sprawling one is cut evenly, or it would name no place to go to."""
    groups = _components(cells, np.zeros_like(cells))
    low, high = (np.full((groups.max() + 1, 3), end) for end in (cells.max(), cells.min()))
    np.minimum.at(low, groups, cells)
    np.maximum.at(high, groups, cells)
    spans = (high - low + 1)[groups]
    return _components(cells, (cells - low[groups]) * -(-spans // widest) // spans)


def _components(cells: Cells, parts: Cells) -> NDArray[np.intp]:
    """Number the groups of cells that share a face, and lie in the same part."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    anchor = _anchor(cells)
    keys = _keys(cells, anchor)
    order, links = np.argsort(keys), []
    for step in np.eye(3, dtype=np.int64):
        beside = _keys(cells + step, anchor)
        found = order[np.searchsorted(keys, beside, sorter=order) % len(keys)]
        rows = np.flatnonzero((keys[found] == beside) & (parts[found] == parts).all(1))
        links.append([rows, found[rows]])
    first, second = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(cells), len(cells)))
    return connected_components(graph, directed=False)[1]
