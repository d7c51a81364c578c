"""Statistics of points in square cells, seen from above, in bounded memory.

The points wait in a file, sorted into blocks of cells. Each block is then summed up by itself.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.geometry.cells import cell_indices, pack

STATISTICS = ("mean", "min", "max", "rms", "count", "mode")
BLOCK = 256
"""The side of a block, in cells."""
MOST_CELLS = 10**10
LARGEST_CODE = 2**40

_POINTS_PER_CELL = 16
_MOST_SQUARES, _BATCH_POINTS, _LONGEST = 30_000, 500_000, 2**24
_EDGE = 1e-7
"""Coordinates often lie exactly on a cell's edge, but for the float's own rounding."""


def cells_of(xy: Floats, side: float) -> tuple[Integers, Integers]:
    """Number the columns eastwards and the rows southwards, from the coordinates' origin.

    A cell holds its west and its north edge, as in GDAL.
    """
    columns, rows = np.floor((xy[:, 0] + _EDGE) / side), np.floor((_EDGE - xy[:, 1]) / side)
    return columns.astype(np.int64), rows.astype(np.int64)


def fits(span: Floats, side: float) -> bool:
    """Whether a raster of this width and length is within the limits."""
    return bool(np.prod(span / side + 2) <= MOST_CELLS and span.max() / side < _LONGEST)


def usual_side(chunks: Iterable[Floats]) -> float:
    """A round side for cells of about 16 points, or larger if the raster would be too large.

    The area that the points cover is counted in squares, which double in size until few are left.
    A ``CellTable`` would do that too, but loading its kernels takes longer than a small export.
    """
    side, points, squares = 2.0**-10, 0, np.empty((0, 2), np.int64)
    low, high = np.full(2, np.inf), np.full(2, -np.inf)

    def coarsen(most: int) -> None:
        nonlocal side, squares
        while len(squares) > most:
            side, squares = 2 * side, _distinct(squares >> 1)

    for xy in filter(len, chunks):
        # A sample goes first, since sorting all of a chunk at each finer size would be slow.
        for part in xy[:: len(xy) // (3 * _MOST_SQUARES) + 1], xy:
            squares = _distinct(np.r_[squares, cell_indices(part, side)])
            coarsen(_MOST_SQUARES)
        low, high, points = np.fmin(low, xy.min(0)), np.fmax(high, xy.max(0)), points + len(xy)
    if not points:
        return 1.0
    coarsen(max(points // _POINTS_PER_CELL, 4))
    least = side * math.sqrt(_POINTS_PER_CELL * len(squares) / points) / 1.5
    sides = (float(f"{digit}e{power}") for power in count(-3) for digit in (1, 2, 5))
    return next(each for each in sides if each >= least and fits(high - low, each))


def _distinct(squares: Integers) -> Integers:
    return squares[np.unique(pack(squares[:, 0], squares[:, 1], 0), return_index=True)[1]]


class Raster:
    """One band for each of the ``statistics``. NaN is no value, in points and in cells alike."""

    def __init__(self, side: float, statistics: Sequence[str], dtype: Any, file: IO[bytes]) -> None:
        self.side, self.dtype, self._statistics, self._file = side, dtype, statistics, file
        self._record = np.dtype([("cell", np.uint16), ("values", dtype, (len(statistics),))])
        self._pieces: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        """For each block's row and column: where its points are in the file, and how many."""
        self._first, self._last = np.full(2, 2**62), np.full(2, -(2**62))

    def add(self, xy: Floats, values: Sequence[NDArray[Any]]) -> None:
        """Add points, with one array for each band. A mode takes whole numbers."""
        if not len(xy):
            return
        columns, rows = cells_of(xy, self.side)
        self._first = np.minimum(self._first, [rows.min(), columns.min()])
        self._last = np.maximum(self._last, [rows.max(), columns.max()])
        records = np.empty(len(xy), self._record)
        records["cell"] = rows % BLOCK * BLOCK + columns % BLOCK
        records["values"] = np.column_stack(values)
        rows, columns = rows // BLOCK, columns // BLOCK
        order = np.lexsort((columns, rows))
        rows, columns, offset = rows[order], columns[order], self._file.seek(0, 2)
        starts = np.flatnonzero(np.r_[True, np.diff(rows) | np.diff(columns)]).tolist()
        for start, end in zip(starts, [*starts[1:], len(xy)], strict=True):
            piece = offset + start * self._record.itemsize, end - start
            self._pieces[int(rows[start]), int(columns[start])].append(piece)
        self._file.write(records[order].tobytes())

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns: just enough to hold every point."""
        rows, columns = (self._last - self._first + 1).tolist() if self._pieces else (0, 0)
        return rows, columns

    @property
    def corner(self) -> tuple[float, float]:
        """The x and y of the north-west corner."""
        return float(self._first[1] * self.side), float(-self._first[0] * self.side)

    def tiles(self) -> Iterator[NDArray[Any] | None]:
        """Yield squares of (BLOCK, BLOCK, bands) from the corner, row by row. None is an empty one.

        The corner was not known when the points were sorted, so a tile lies on four blocks.
        """
        (top, down), (left, across) = (divmod(int(each), BLOCK) for each in self._first)
        for row in range(top, top + math.ceil(self.shape[0] / BLOCK)):
            for column in range(left, left + math.ceil(self.shape[1] / BLOCK)):
                blocks = [(row + r, column + c, r, c) for r in (0, 1) for c in (0, 1)]
                moves = [
                    (piece, r * BLOCK - down, c * BLOCK - across)
                    for *block, r, c in blocks
                    for piece in self._pieces.get((block[0], block[1]), ())
                ]
                yield self._tile(moves) if moves else None

    def _tile(self, moves: list[tuple[tuple[int, int], int, int]]) -> NDArray[Any]:
        bands = [_Mode() if name == "mode" else _Sums(name) for name in self._statistics]
        batch, held = [], 0
        for number, ((offset, length), down, across) in enumerate(moves, 1):
            self._file.seek(offset)
            records = np.frombuffer(self._file.read(length * self._record.itemsize), self._record)
            rows, columns = np.divmod(records["cell"].astype(np.int32), BLOCK)
            rows, columns = rows + down, columns + across
            inside = (rows >= 0) & (rows < BLOCK) & (columns >= 0) & (columns < BLOCK)
            batch.append(((rows * BLOCK + columns)[inside], records["values"][inside]))
            if (held := held + len(batch[-1][0])) >= _BATCH_POINTS or number == len(moves):
                cells, values = (np.concatenate(each) for each in zip(*batch, strict=True))
                for band, column in zip(bands, values.T, strict=True):
                    known = ~np.isnan(column)
                    band.add(cells[known].astype(np.int64), column[known].astype(float))
                batch, held = [], 0
        tile = np.column_stack([band.values() for band in bands])
        return tile.astype(self.dtype).reshape(BLOCK, BLOCK, -1)


class _Sums:
    def __init__(self, statistic: str) -> None:
        self._statistic, self._counts = statistic, np.zeros(BLOCK**2)
        self._found = np.full(BLOCK**2, {"min": np.inf, "max": -np.inf}.get(statistic, 0.0))

    def add(self, cells: Integers, values: Floats) -> None:
        self._counts += np.bincount(cells, minlength=BLOCK**2)
        how: np.ufunc = {"min": np.minimum, "max": np.maximum}.get(self._statistic, np.add)
        how.at(self._found, cells, values**2 if self._statistic == "rms" else values)

    def values(self) -> Floats:
        counts = np.where(self._counts, self._counts, np.nan)
        if self._statistic in ("mean", "rms"):
            return (
                self._found / counts if self._statistic == "mean" else (self._found / counts) ** 0.5
            )
        return counts if self._statistic == "count" else np.where(self._counts, self._found, np.nan)


class _Mode:
    """Counts each pair of a cell and a code. Of codes that are equally common, the least wins."""

    def __init__(self) -> None:
        self._pairs = np.empty(0, np.int64)
        self._counts: NDArray[Any] = np.empty(0)

    def add(self, cells: Integers, values: Floats) -> None:
        pairs = (2 * cells + 1) * LARGEST_CODE + values.astype(np.int64)
        self._pairs, slots = np.unique(np.r_[self._pairs, pairs], return_inverse=True)
        self._counts = np.bincount(slots, np.r_[self._counts, np.ones(len(cells))])

    def values(self) -> Floats:
        order = np.argsort(-self._counts, kind="stable")
        cells, codes = np.divmod(self._pairs[order], 2 * LARGEST_CODE)
        cells, first = np.unique(cells, return_index=True)
        found = np.full(BLOCK**2, np.nan)
        found[cells] = codes[first] - LARGEST_CODE
        return found
