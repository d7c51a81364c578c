"""An evenly spread sample of a cloud of any size, drawn in one pass and in bounded memory.

It depends neither on the order of the points nor on their chunks or tiles.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.notices import check_cancelled
from pointsure.geometry.cells import POINTS, CellTable, cell_indices, cell_keys
from pointsure.geometry.groups import group_sums
from pointsure.geometry.hashing import KeyTable, number_keys
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import spread_on_triangles, triangle_areas
from pointsure.geometry.samples import coordinate_hash
from pointsure.geometry.spacing import radius_holding_m
from pointsure.geometry.tree import build_tree

MOST_CELLS = 400_000
HELD_OUT_POINTS, HELD_OUT_SHARE = 20_000, 0.1

_STEPS_PER_M = 2.0**20
"""Points are summed as whole numbers of such steps, so that their order changes no bit."""
CHUNK_POINTS = 250_000
_MESH_POINTS = 1_500_000


@dataclass(frozen=True)
class Points:
    """A cloud that can be read more than once, as (n, 3) chunks in metres."""

    name: str
    count: int
    chunks: Callable[[], Iterable[Floats]]

    @classmethod
    def of_mesh(cls, name: str, vertices_m: Floats, triangles: Integers) -> "Points":
        """Points spread evenly over the triangles."""
        corners_m = vertices_m[triangles]
        areas_m2 = triangle_areas(corners_m)
        counts = areas_m2 * (_MESH_POINTS / areas_m2.sum())

        def chunks() -> Iterator[Floats]:
            for start in range(0, _MESH_POINTS, CHUNK_POINTS):
                yield spread_on_triangles(corners_m, counts, slice(start, start + CHUNK_POINTS))[0]

        return cls(name, _MESH_POINTS, chunks)


@dataclass(frozen=True, eq=False)
class CellSample:
    """The means of the points in cubic cells. Coordinates are measured from ``origin_m``."""

    origin_m: Floats
    xyz_m: Floats
    counts: Floats
    cell_m: float
    held_out_m: Floats
    """Points as they were measured, which are in no cell."""

    @property
    def spacing_m(self) -> float:
        """About the distance between neighbours, in its sparser parts."""
        some_m = self.xyz_m[:: len(self.xyz_m) // 1000 + 1]
        return radius_holding_m(PointIndex.of(build_tree(self.xyz_m)), some_m, 5)

    def thinned(self, cell_m: float) -> tuple[Floats, Floats]:
        """Return the means and the counts of larger cells."""
        keys, cells = np.unique(cell_keys(self.xyz_m, cell_m), return_inverse=True)
        counts = group_sums(cells, self.counts, len(keys))
        sums_m = group_sums(cells, self.counts[:, None] * self.xyz_m, len(keys))
        return sums_m / counts[:, None], counts

    def near(self, xyz_m: Floats, others_m: Floats, side_m: float) -> "CellSample":
        """Keep the cells that, if they lay at ``xyz_m``, would be in or beside a cube of others."""
        cubes, table = number_keys(cell_indices(others_m, side_m))[1], KeyTable(3)
        for step in product((-1, 0, 1), repeat=3):
            table.add(cubes + step)
        kept = table.find(cell_indices(xyz_m, side_m)) >= 0
        return replace(self, xyz_m=self.xyz_m[kept], counts=self.counts[kept])

    def scaled(self, factor: float) -> "CellSample":
        lengths = ("origin_m", "xyz_m", "cell_m", "held_out_m")
        return replace(self, **{name: getattr(self, name) * factor for name in lengths})

    def measured_from(self, origin_m: Floats) -> "CellSample":
        by_m = self.origin_m - origin_m
        return CellSample(
            origin_m, self.xyz_m + by_m, self.counts, self.cell_m, self.held_out_m + by_m
        )


def draw_sample(
    points: Points,
    seed: int,
    wanted: Callable[[Floats], NDArray[np.bool_]] | None = None,
    most_cells: int = MOST_CELLS,
) -> CellSample:
    """Sum the ``wanted`` points in the smallest cells of which there are at most ``most_cells``."""
    table, held_out = CellTable(1 / _STEPS_PER_M), [np.empty((0, 3))]
    share = min(HELD_OUT_POINTS / points.count, HELD_OUT_SHARE)
    for xyz_m in points.chunks():
        check_cancelled()
        xyz_m = xyz_m[wanted(xyz_m)] if wanted else xyz_m
        held = coordinate_hash(xyz_m, seed) < share
        held_out.append(xyz_m[held])
        steps = np.rint(xyz_m[~held] * _STEPS_PER_M)
        table.add(steps / _STEPS_PER_M, {"steps": steps.astype(np.int64)})
        table.widen(table.side_to_fit_m(most_cells))

    order = np.lexsort(table.indices.T)
    corners = table.indices[order] * round(table.side_m * _STEPS_PER_M)
    counts = table.sums[POINTS][order, None]
    # A sum that has overflowed wraps round, and so does the product that is taken from it.
    offsets = (table.sums["steps"][order] - counts.astype(np.int64) * corners) / counts
    origin = np.median(corners, axis=0).astype(np.int64) if len(table) else np.zeros(3, int)
    origin_m, held_out_m = origin / _STEPS_PER_M, np.concatenate(held_out)
    return CellSample(
        origin_m=origin_m,
        xyz_m=(corners - origin + offsets) / _STEPS_PER_M,
        counts=counts[:, 0],
        cell_m=table.side_m,
        held_out_m=held_out_m[np.lexsort(held_out_m.T)] - origin_m,
    )
