"""The field ``outlier`` of each point, and its tally."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pointsure.cleaning.record import (
    KINDS,
    Obstacle,
    OutlierRegion,
    Outliers,
)
from pointsure.cleaning.strays import Strays
from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import OUTLIER, REFLECTION, STRAY, TRANSIENT
from pointsure.core.tally import Tally
from pointsure.engine.steps import Finisher
from pointsure.formats.gis.polygons import polygon_text
from pointsure.geometry.outlines import outline_m
from pointsure.geometry.regions import Place, RegionGrid, grow_regions
from pointsure.stats.regions import MAX_REGIONS

UNCHECKED = "unchecked"

_CELL_M, _MOST_CELLS, _WIDEST_CELLS, _LEAST_POINTS = 0.25, 300_000, 64, 10


class OutlierTally(Tally):
    summed = ("_counts", "_unchecked", "_grid")

    def __init__(self) -> None:
        self._counts, self._unchecked = np.zeros(len(KINDS) + 1, np.int64), 0
        self._grid = RegionGrid(_CELL_M)

    def add(self, xyz_m: Floats, codes: np.ndarray, unchecked: int) -> None:
        self._counts += np.bincount(codes, minlength=len(self._counts))
        self._unchecked += unchecked
        for code in TRANSIENT, REFLECTION:
            if len(own_m := xyz_m[codes == code]):
                self._grid.mark(KINDS[code], own_m, {"xyz_m": own_m})

    def include(self, other: "OutlierTally") -> None:
        super().include(other)
        self._grid.limit_cells(_MOST_CELLS)

    def record(self, not_sought: dict[str, Obstacle], metres_per_unit: Floats) -> Outliers:
        _, strays, transients, reflections = self._counts.tolist()
        found = [
            each
            for code in (TRANSIENT, REFLECTION)
            for each in self._regions(code, metres_per_unit)
        ]
        return Outliers(
            strays=strays,
            transients=transients,
            reflections=reflections,
            not_sought=not_sought,
            unchecked_share=self._unchecked / max(int(self._counts.sum()), 1),
            regions=sorted(found, key=lambda each: -each.points)[:MAX_REGIONS],
        )

    def _regions(self, code: int, metres_per_unit: Floats) -> Iterator[OutlierRegion]:
        if not self._counts[code]:
            return
        cells, side_m = self._grid.marked(KINDS[code]), self._grid.side_m
        # Cells are linked at twice their size, since a far person is sparse.
        wide, rows = np.unique(cells.indices // 2, axis=0, return_inverse=True)
        numbers = grow_regions(wide, corners=True, widest=_WIDEST_CELLS // 2)[rows]
        regions = cells.merged(numbers)
        for number in np.argsort(-regions.points, kind="stable")[:MAX_REGIONS]:
            own = regions.pick(number)
            if own.points >= _LEAST_POINTS:
                centre_m = own.sums["xyz_m"] / own.points
                rings_m = outline_m((cells.indices[numbers == number, :2] + 0.5) * side_m, side_m)
                yield OutlierRegion(
                    kind=KINDS[code],
                    points=int(own.points),
                    **Place.of(centre_m, own.low_m, own.high_m, metres_per_unit)._asdict(),
                    outline=polygon_text([ring / metres_per_unit[:2] for ring in rings_m]),
                )


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteOutliers(Finisher):
    tally: OutlierTally
    strays: Strays
    not_sought: dict[str, Obstacle]

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        xyz_m, codes = chunk.xyz_m, found.get(OUTLIER, np.zeros(len(chunk), np.uint8))
        codes = np.where(self.strays.mark(xyz_m) & (codes == 0), np.uint8(STRAY), codes)
        self.tally.add(xyz_m, codes, int(np.sum(found.get(UNCHECKED, 0))))
        return {OUTLIER: codes}

    def record(self, template: Cloud) -> Outliers:
        """Call it once every chunk is finished."""
        return self.tally.record(self.not_sought, template.metres_per_unit)
