"""The fields of each core point, once the regions are known, and their tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.changes.points import MEASURED, UNSEEN, WITHHELD_CODE
from pointsure.changes.record import ChangeCounts, ChangedRegion
from pointsure.changes.regions import MOST_REGIONS, ChangeCells
from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import field_types
from pointsure.core.tally import Tally
from pointsure.engine.steps import Finisher
from pointsure.engine.tiles import StoredSets
from pointsure.geometry.tree import snapped
from pointsure.stats.distribution import Distribution

CHANGE_TYPES = field_types(
    ["change_mm", "lod95_mm", "significant", "change_status", "change_region"]
)


class ChangeTally(Tally):
    summed = ("change", "lod", "_statuses", "_significant", "_in_regions")

    def __init__(self) -> None:
        self.change, self.lod = Distribution(), Distribution()
        self._statuses, self._significant = np.zeros(WITHHELD_CODE, np.int64), 0
        self._in_regions = np.zeros(MOST_REGIONS + 1, np.int64)

    def add(self, fields: Fields) -> None:
        self.change.add(fields["change_mm"])
        self.lod.add(fields["lod95_mm"])
        self._statuses += np.bincount(fields["change_status"], minlength=WITHHELD_CODE)
        self._significant += int(fields["significant"].sum())
        self._in_regions += np.bincount(fields["change_region"], minlength=MOST_REGIONS + 1)

    def counts(self) -> ChangeCounts:
        measured, appeared, vanished, unseen = self._statuses.tolist()
        return ChangeCounts(measured, self._significant, appeared, vanished, unseen)

    def counted(self, regions: Sequence[ChangedRegion]) -> list[ChangedRegion]:
        """Give each its number of core points. One that has none keeps that of BEFORE's sample."""
        counts = self._in_regions[1 : len(regions) + 1].tolist()
        return [replace(r, points=n or r.points) for r, n in zip(regions, counts, strict=True)]


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteChange(Finisher):
    tally: ChangeTally
    cells: ChangeCells
    levels_mm: Floats
    """By the number of a region: its level of detection if it moved, and else NaN."""

    @classmethod
    def of(
        cls, results: StoredSets, cells: ChangeCells, regions: Sequence[ChangedRegion]
    ) -> "WriteChange":
        return cls(
            writes=CHANGE_TYPES,
            found=results,
            tally=ChangeTally(),
            skipped_values={"change_status": WITHHELD_CODE},
            cells=cells,
            levels_mm=np.array([None, *(each.lod95_mm for each in regions)], float),
        )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        numbers, mistaken = self.cells.numbers(snapped(chunk.xyz_m), found)
        signs, levels_mm = np.where(found["sign"], found["sign"], np.nan), self.levels_mm[numbers]
        signs[mistaken] = np.nan
        # A distant surface is a point's counterpart once a region has shown it to be.
        reached = np.isfinite(found["far_mm"] + levels_mm + signs)
        change_mm = signs * np.where(reached, found["far_mm"], found["change_mm"])
        lod_mm = abs(signs) * np.where(reached, levels_mm, found["lod95_mm"])
        status = np.where(found["change_status"] == MEASURED, UNSEEN, found["change_status"])
        written = {
            "change_mm": change_mm,
            "lod95_mm": lod_mm,
            "significant": abs(change_mm) > lod_mm,
            "change_status": np.where(np.isfinite(change_mm), MEASURED, status),
            "change_region": numbers,
        }
        self.tally.add(written)
        return written
