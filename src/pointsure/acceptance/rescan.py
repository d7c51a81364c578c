"""Where to rescan: the regions in which points fail a tolerance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pointsure.acceptance.conformity import Conformity, deciding_mm
from pointsure.core.cloud import Cloud, Fields
from pointsure.stats.regions import MAX_REGIONS, PLACE_COLUMNS, Region, RegionFinder

Basis = Literal["measured", "estimated"]

COLUMNS = ("region", "basis", *PLACE_COLUMNS, "points", "share_failing", "mean_mm", "max_mm")


@dataclass(frozen=True)
class Rescan(Region):
    """Its values are measured distances or estimated bounds, in mm, and never a mixture."""

    basis: Basis

    def row(self, number: int) -> list[object]:
        """As ``COLUMNS`` names it."""
        sizes = np.round([self.share, self.mean_value, self.max_value], 3).tolist()
        return [number, self.basis, *self.place(), self.points, *sizes]


class RescanFinder:
    def __init__(
        self,
        template: Cloud,
        point_count: int,
        tolerance_mm: float,
        conformity: Conformity | None = None,
    ) -> None:
        self._tolerance_mm = tolerance_mm
        bases: list[Basis] = ["measured"]
        if conformity and conformity.bound_gains:
            bases.append("estimated")
        self._finders = {b: RegionFinder(point_count, template.metres_per_unit) for b in bases}

    def add(self, chunk: Cloud, fields: Fields) -> None:
        sizes_mm, xyz_m = deciding_mm(fields), chunk.xyz_m
        measured = ~np.isnan(fields["c2c_mm"]) if "c2c_mm" in fields else np.zeros(len(chunk), bool)
        for basis, finder in self._finders.items():
            rows = np.flatnonzero(measured == (basis == "measured"))
            finder.add(
                xyz_m.take(rows, axis=0), sizes_mm[rows] > self._tolerance_mm, sizes_mm[rows]
            )

    def regions(self) -> list[Rescan]:
        """Worst first: by the number of failing points times their mean size."""
        found = [
            Rescan(**vars(region), basis=basis)
            for basis, finder in self._finders.items()
            for region in finder.regions()
        ]
        return sorted(found, key=lambda each: -each.points * each.mean_value)[:MAX_REGIONS]
