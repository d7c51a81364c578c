"""Points that wait in a temporary file, and are sorted where they lie."""

from collections.abc import Callable, Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers
from pointsure.core.notices import check_cancelled

Points = NDArray[np.uint8]
"""A row of bytes for each point: its LAS record, and then its number in the input."""
Runs = NDArray[np.int64]
"""(n, 2): the first point and the length of each of some stretches of the file."""

NUMBER_BYTES = 8


def steps_of(points: Points) -> NDArray[np.int32]:
    return points[:, :12].view("<i4")


def numbers_of(points: Points) -> Integers:
    return points[:, -NUMBER_BYTES:].view("<i8")[:, 0]


def length_of(runs: Runs) -> int:
    return int(runs[:, 1].sum())


def part_of(runs: Runs, start: int, stop: int) -> Runs:
    """The runs of some of the points, which are counted through all the runs."""
    ends = runs[:, 1].cumsum()
    begins = ends - runs[:, 1]
    first, last = begins.clip(start, stop), ends.clip(start, stop)
    return np.column_stack([runs[:, 0] + first - begins, last - first])[last > first]


class Spill:
    def __init__(self, file: IO[bytes], record_bytes: int) -> None:
        self._file, self.width, self._count = file, record_bytes + NUMBER_BYTES, 0

    @property
    def whole(self) -> Runs:
        return np.array([[0, self._count]], np.int64)

    def add(self, content: bytes) -> None:
        """Add LAS records. All must be in before the first is read."""
        records = np.frombuffer(content, np.uint8).reshape(-1, self.width - NUMBER_BYTES)
        points = np.empty((len(records), self.width), np.uint8)
        points[:, :-NUMBER_BYTES] = records
        numbers_of(points)[:] = np.arange(self._count, self._count + len(points))
        self._file.write(points.data)
        self._count += len(points)

    def read(self, runs: Runs) -> Points:
        points = np.empty((length_of(runs), self.width), np.uint8)
        for part in self._seeking(runs, points):
            self._file.readinto(part.data)  # type: ignore[attr-defined]
        return points

    def blocks(self, size: int) -> Iterator[Points]:
        """Yield all the points. Until they are sorted, they are in the order of the input."""
        return (self.read(part_of(self.whole, at, at + size)) for at in range(0, self._count, size))

    def sort(
        self, runs: Runs, cells_of: Callable[[Points], NDArray[np.uint16]], block_points: int
    ) -> tuple[Runs, Integers]:
        """Sort each block of the points by cell. Return shorter runs, and the one cell of each.

        The points of a cell keep their order.
        """
        found_runs, found_cells = [], []
        for start in range(0, length_of(runs), block_points):
            block = part_of(runs, start, start + block_points)
            cells = cells_of(points := self.read(block))
            if cells.min() < cells.max():
                order = cells.argsort(kind="stable")
                cells = cells[order]
                for part in self._seeking(block, points.take(order, axis=0)):
                    self._file.write(part.data)
            begins = block[:, 1].cumsum() - block[:, 1]
            cuts = np.union1d(begins, np.flatnonzero(cells[1:] != cells[:-1]) + 1)
            within = np.searchsorted(begins, cuts, "right") - 1
            firsts = block[within, 0] + cuts - begins[within]
            found_runs.append(np.column_stack([firsts, np.diff(cuts, append=len(cells))]))
            found_cells.append(cells[cuts].astype(np.int64))
        return np.concatenate(found_runs), np.concatenate(found_cells)

    def _seeking(self, runs: Runs, points: Points) -> Iterator[Points]:
        """Go to each run in turn, and yield its part of the points."""
        check_cancelled()
        done = 0
        for first, count in runs.tolist():
            if count:
                self._file.seek(first * self.width)
                yield points[done : (done := done + count)]
