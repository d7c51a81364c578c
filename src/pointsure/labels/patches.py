"""The patches of a cloud that a person should label next, so that a model learns the most."""

from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.geometry.regions import Place, RegionGrid
from pointsure.stats.regions import Region

PATCHES = 20
PATCH_VOXELS = 14
"""A patch is a cube of this width: about a metre in a building."""

_KINDS, _MOST_CELLS, _POINTS = 8, 300_000, "points"
"""Doubt is summed by label. Labels share these few sums, which keeps the table narrow."""
_STEPS = 2**20
"""Doubts on these steps add up exactly, and so in any order."""


class PatchFinder:
    def __init__(self, side_m: float, metres_per_unit: Floats) -> None:
        self._grid, self._metres_per_unit = RegionGrid(side_m), metres_per_unit

    def add(self, xyz_m: Floats, numbers: Integers, doubts: Singles) -> None:
        """Count a chunk, with the number of each point's class and the chance that it is wrong."""
        by_kind = np.zeros((len(doubts), _KINDS), np.int64)
        by_kind[np.arange(len(doubts)), numbers % _KINDS] = np.rint(doubts * _STEPS)
        self._grid.mark(_POINTS, xyz_m, {"doubt": by_kind}, {"doubt": doubts})

    def __iadd__(self, other: Self) -> Self:
        self._grid += other._grid
        self._grid.limit_cells(_MOST_CELLS)
        return self

    def patches(self, count: int = PATCHES) -> list[Region]:
        """Return the best first. Each adds doubt of a kind that those before it lack."""
        if not self._grid.cell_count(_POINTS):
            return []
        cells = self._grid.marked(_POINTS)
        # A few strays teach nothing, and a patch beside the scanner no more than any other.
        typical = np.median(cells.points[cells.points >= cells.points.mean() / 4])
        doubts = cells.sums["doubt"] / _STEPS
        worth = doubts / np.maximum(cells.points, typical)[:, None]
        found, taken = list[Region](), np.zeros(_KINDS)
        while len(found) < count and worth.any():
            row = int(np.sqrt(taken + worth).sum(1).argmax())
            own, taken = cells.pick(row), taken + worth[row]
            worth[abs(cells.indices - own.indices).sum(1) == 1] /= 2
            worth[row] = 0
            place = Place.of(
                (own.low_m + own.high_m) / 2, own.low_m, own.high_m, self._metres_per_unit
            )
            found.append(
                Region(
                    points=int(own.points),
                    share=1.0,
                    **place._asdict(),
                    mean_value=float(doubts[row].sum() / own.points),
                    max_value=float(own.maxima["doubt"]),
                )
            )
        return found
