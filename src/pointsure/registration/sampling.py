"""An evenly spread sample of a cloud of any size, drawn in one pass and in bounded memory.

It depends neither on the order of the points nor on their chunks or tiles.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import kernel
from pointsure.geometry.tree import Floats, coordinate_hash

Integers = NDArray[np.int64]

MOST_CELLS = 400_000
HELD_OUT_POINTS, HELD_OUT_SHARE = 20_000, 0.1

_STEPS_PER_M = 2.0**20
CHUNK_POINTS = 250_000
_MESH_POINTS = 1_500_000


@dataclass(frozen=True)
class Points:
    """A cloud that can be read more than once, as (n, 3) chunks in metres."""

    name: str
    count: int
    chunks: Callable[[], Iterable[Floats]]

    @classmethod
    def of_array(cls, name: str, xyz_m: Floats) -> "Points":
        return cls(name, len(xyz_m), lambda: np.array_split(xyz_m, len(xyz_m) // CHUNK_POINTS + 1))

    @classmethod
    def of_mesh(cls, name: str, vertices_m: Floats, triangles: Integers) -> "Points":
        """Points strewn over the triangles, by area."""
        first = vertices_m[triangles[:, 0]]
        edges = vertices_m[triangles[:, 1:]] - first[:, None]
        area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).cumsum()

        def chunks() -> Iterator[Floats]:
            random = np.random.default_rng(0)
            for _ in range(_MESH_POINTS // CHUNK_POINTS):
                faces = np.searchsorted(area, np.sort(random.random(CHUNK_POINTS)) * area[-1])
                shares = random.random((CHUNK_POINTS, 2))
                shares = np.where(shares.sum(1, keepdims=True) > 1, 1 - shares, shares)
                yield first[faces] + np.einsum("nk,nki->ni", shares, edges[faces])

        return cls(name, _MESH_POINTS, chunks)


@dataclass(frozen=True, eq=False)
class Sample:
    """The means of the points in cubic cells. Coordinates are measured from ``origin_m``."""

    origin_m: Floats
    xyz_m: Floats
    counts: Floats
    cell_m: float
    held_out_m: Floats
    """Points as they were measured, which are in no cell."""

    def thinned(self, cell_m: float) -> tuple[Floats, Floats]:
        """Return the means and the counts of larger cells."""
        cell = np.unique(cell_keys(self.xyz_m, cell_m), return_inverse=True)[1]
        counts = np.bincount(cell, self.counts).astype(float)
        sums = [np.bincount(cell, self.counts * axis) for axis in self.xyz_m.T]
        return np.column_stack(sums) / counts[:, None], counts

    def near(self, xyz_m: Floats, others_m: Floats, side_m: float) -> "Sample":
        """Keep the cells that, if they lay at ``xyz_m``, would be in or beside a cube of others."""
        beside = cell_keys(np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1).T + 0.5, 1)
        cubes = np.unique(cell_keys(others_m, side_m))[:, None] + beside
        kept = np.isin(cell_keys(xyz_m, side_m), cubes)
        return replace(self, xyz_m=self.xyz_m[kept], counts=self.counts[kept])

    def scaled(self, factor: float) -> "Sample":
        lengths = ("origin_m", "xyz_m", "cell_m", "held_out_m")
        return replace(self, **{name: getattr(self, name) * factor for name in lengths})

    def measured_from(self, origin_m: Floats) -> "Sample":
        by_m = self.origin_m - origin_m
        return Sample(origin_m, self.xyz_m + by_m, self.counts, self.cell_m, self.held_out_m + by_m)


def cell_keys(xyz_m: Floats, cell_m: float) -> Integers:
    """Give the points of each cell one number. The products wrap round, as in a hash."""
    return np.floor(xyz_m / cell_m).astype(np.int64) @ np.array([2**42 + 15, 2**21 + 7, 1])


def draw_sample(
    points: Points,
    seed: int,
    wanted: Callable[[Floats], NDArray[np.bool_]] | None = None,
    most_cells: int = MOST_CELLS,
) -> Sample:
    """Sum the ``wanted`` points in the smallest cells of which there are at most ``most_cells``."""
    grid, held_out = _Grid(most_cells), [np.empty((0, 3))]
    share = min(HELD_OUT_POINTS / points.count, HELD_OUT_SHARE)
    for xyz_m in points.chunks():
        xyz_m = xyz_m[wanted(xyz_m)] if wanted else xyz_m
        held = coordinate_hash(xyz_m, seed) < share
        held_out.append(xyz_m[held])
        grid.add(np.rint(xyz_m[~held] * _STEPS_PER_M).astype(np.int64))
    cells, held_out_m = grid.cells[: grid.used], np.concatenate(held_out)
    cells, held_out_m = cells[np.lexsort(cells.T[:3])], held_out_m[np.lexsort(held_out_m.T)]
    origin = np.median(cells[:, :3], axis=0).astype(np.int64) if len(cells) else np.zeros(3, int)
    xyz_m = (cells[:, :3] - origin + cells[:, 4:] / cells[:, 3:4]) / _STEPS_PER_M
    origin_m, cell_m = origin / _STEPS_PER_M, 2.0**grid.level / _STEPS_PER_M
    return Sample(origin_m, xyz_m, cells[:, 3].astype(float), cell_m, held_out_m - origin_m)


class _Grid:
    """Rows of a corner, a count and the summed offsets from the corner. Integers sum exactly."""

    def __init__(self, most_cells: int) -> None:
        self.cells = np.zeros((most_cells, 7), np.int64)
        self.slots = np.zeros(2 ** (2 * most_cells).bit_length(), np.int32)
        self.level = self.used = 0

    def add(self, steps: Integers) -> None:
        while len(steps):
            taken, self.used = _add_rows(steps, self.level, self.slots, self.cells, self.used)
            if len(steps := steps[taken:]):
                self._coarsen()

    def _coarsen(self) -> None:
        full, self.slots[:], self.level = self.cells[: self.used], 0, self.level + 1
        # A row is read before it is overwritten, since rows only move towards the start.
        self.used = _add_rows(full, self.level, self.slots, self.cells, 0)[1]


@kernel
def _add_rows(
    rows: Integers, level: int, slots: NDArray[np.int32], cells: Integers, used: int
) -> tuple[int, int]:
    """Add points or cells until the table is full. Return the rows taken and the cells used."""
    mask, are_cells = len(slots) - 1, rows.shape[1] > 3
    for row in range(len(rows)):
        x, y, z = rows[row, 0], rows[row, 1], rows[row, 2]
        i, j, k = x >> level << level, y >> level << level, z >> level << level
        count, dx, dy, dz = 1, x - i, y - j, z - k
        if are_cells:
            count = rows[row, 3]
            dx, dy, dz = dx * count, dy * count, dz * count
            dx, dy, dz = dx + rows[row, 4], dy + rows[row, 5], dz + rows[row, 6]
        mixed = ((x >> level) * 73856093 + (y >> level)) * 2654435761 + (z >> level)
        slot = (mixed * 0x2545F4914F6CDD1D >> 36) & mask
        cell = slots[slot] - 1
        while cell >= 0:
            if cells[cell, 0] == i and cells[cell, 1] == j and cells[cell, 2] == k:
                count += cells[cell, 3]
                dx, dy, dz = dx + cells[cell, 4], dy + cells[cell, 5], dz + cells[cell, 6]
                break
            slot = (slot + 1) & mask
            cell = slots[slot] - 1
        if cell < 0:
            if used == len(cells):
                return row, used
            cell, used = used, used + 1
            slots[slot] = used
        cells[cell, 0], cells[cell, 1], cells[cell, 2], cells[cell, 3] = i, j, k, count
        cells[cell, 4], cells[cell, 5], cells[cell, 6] = dx, dy, dz
    return len(rows), used
