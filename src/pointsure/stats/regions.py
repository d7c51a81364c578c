"""Grouping flagged points into regions, chunk by chunk in bounded memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.cells import cell_indices, doublings_to_fit
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.regions import Marked, Place, RegionGrid, grow_regions

MAX_REGIONS = 50
PLACE_COLUMNS = (
    "x", "y", "z", "length_x_m", "length_y_m", "height_m",
    "min_x", "min_y", "min_z", "max_x", "max_y", "max_z",
)  # fmt: skip

_POINTS_PER_CELL = 100
_MIN_CELLS, _MAX_CELLS, _CHUNK_CELLS = 64, 300_000, 2**15
_FINEST_M = 2.0**-10
_MIN_FLAGGED = 5
_WIDEST_CELLS = 16
_WIDEST_M, _ACROSS_A_SITE = 5.0, 30
"""A region is one that a station covers. On a wide site, so many of them span its surfaces."""
_MOST_FILES = 2**20
_ALL, _FLAGGED = "all", "flagged"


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


class RegionFinder:
    """Counts points into cubes, which double in size until they hold about 100 points each.

    With ``widest_m``, the cubes instead suit regions that are no wider than that.
    """

    def __init__(self, point_count: int, metres_per_unit: Floats, widest_m: float = 0) -> None:
        self._limit = min(max(point_count // _POINTS_PER_CELL, _MIN_CELLS), _MAX_CELLS)
        self._widest_m, self._finest_m = widest_m, _FINEST_M
        if widest_m:
            self._limit = _MAX_CELLS
            self._finest_m = max(2.0 ** math.ceil(math.log2(widest_m / _WIDEST_CELLS)), _FINEST_M)
        self._metres_per_unit, self._grid = metres_per_unit, RegionGrid(self._finest_m)

    def add(
        self, xyz_m: Floats, flagged: Mask, values: NDArray[np.floating], files: Rows | None = None
    ) -> None:
        """Count a chunk. ``values`` says how bad each flagged point is."""
        if not len(xyz_m):
            return
        limit = min(self._limit, _CHUNK_CELLS)
        probes = cell_indices(xyz_m[:: len(xyz_m) // (4 * limit) + 1], self._finest_m)
        grid = RegionGrid(self._finest_m * 2.0 ** doublings_to_fit(probes, limit))
        grid.count(_ALL, xyz_m)
        xyz_m, values = xyz_m[flagged], values[flagged].astype(float)
        votes = np.zeros(len(xyz_m))
        if files is not None:
            votes = _file_votes(cell_indices(xyz_m, grid.side_m), files[flagged])
        grid.mark(
            _FLAGGED, xyz_m, {"value": values, "xyz_m": xyz_m}, {"value": values, "file": votes}
        )
        self._join(grid)

    def __iadd__(self, other: Self) -> Self:
        self._join(other._grid)
        return self

    def regions(self, file_names: Sequence[str] = ()) -> list[Region]:
        """Return the worst regions, by the sum of their values, worst first."""
        grid = self._grid
        if not len(cells := grid.marked(_FLAGGED)):
            return []
        points = grid.points_in(_ALL, cells.indices)
        cells = replace(cells, sums=cells.sums | {_ALL: points})
        # Flagged points are sprinkled everywhere; were each cell to count, all would join up.
        least = min(max(2 * cells.points.sum() / grid.point_count(_ALL), 0.1), 0.5)
        dense = cells.points >= least * points
        if not dense.any():
            dense = cells.points / points == (cells.points / points).max()
        cells = cells.pick(dense)
        site_m = math.sqrt(grid.cell_count(_ALL)) * grid.side_m
        widest_m = self._widest_m or max(_WIDEST_M, site_m / _ACROSS_A_SITE)
        widest = int(np.clip(widest_m / grid.side_m, 1, _WIDEST_CELLS))
        found = cells.merged(grow_regions(cells.indices, widest=widest))
        found = found.pick(found.points >= min(_MIN_FLAGGED, found.points.max()))
        worst = np.argsort(-found.sums["value"], kind="stable")[:MAX_REGIONS]
        return [self._region(found.pick(row), file_names) for row in worst]

    def _join(self, grid: RegionGrid) -> None:
        self._grid += grid
        self._grid.limit_cells(self._limit)

    def _region(self, found: Marked, file_names: Sequence[str]) -> Region:
        points, vote = float(found.points), int(found.maxima["file"])
        centre_m = found.sums["xyz_m"] / points
        return Region(
            points=int(points),
            share=float(points / found.sums[_ALL]),
            **Place.of(centre_m, found.low_m, found.high_m, self._metres_per_unit)._asdict(),
            mean_value=float(found.sums["value"] / points),
            max_value=float(found.maxima["value"]),
            file=file_names[vote % _MOST_FILES] if file_names and vote else None,
        )


def _file_votes(indices: Integers, files: Rows) -> Floats:
    """For each point, how many its file has in its cell, packed with that file's number."""
    pairs = number_keys(np.c_[indices, files])[0]
    return (np.bincount(pairs)[pairs] * _MOST_FILES + files).astype(float)
