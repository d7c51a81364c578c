"""Where to rescan: the regions in which points fail a tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import FILE, Cloud, Fields
from pointsure.core.fields import OUTLIER
from pointsure.core.tally import Tally
from pointsure.stats.regions import MAX_REGIONS, PLACE_COLUMNS, Region, RegionFinder
from pointsure.verdict.sizes import deciding_mm
from pointsure.verdict.tails import SIGMAS_95
from pointsure.verdict.tolerances import TOLERANCE

Basis = Literal["measured", "estimated", "internal"]

Estimates = Literal["none", "constant", "varying"]
"""Whether trusted estimates of the error exist, and whether they tell one place from another."""

COLUMNS = ("region", "basis", *PLACE_COLUMNS, "points", "share_failing", "mean_mm", "max_mm")


@dataclass(frozen=True)
class Rescan(Region):
    """Its values are in mm, and never a mixture.

    They are measured distances, estimated bounds, or the bounds that noise and drift give.
    """

    basis: Basis

    def row(self, number: int) -> list[object]:
        """As ``COLUMNS`` names it, and then its file if there are several."""
        sizes = np.round([self.share, self.mean_value, self.max_value], 3).tolist()
        return [number, self.basis, *self.place(), self.points, *sizes, *filter(None, [self.file])]


class RescanFinder(Tally):
    summed = ("_finders",)

    def __init__(
        self,
        template: Cloud,
        point_count: int,
        tolerance_mm: float,
        estimates: Estimates = "none",
    ) -> None:
        self._tolerance_mm = tolerance_mm
        self._constant = estimates == "constant"
        bases: list[Basis] = ["measured", "estimated" if estimates == "varying" else "internal"]
        self._finders = {b: RegionFinder(point_count, template.metres_per_unit) for b in bases}

    def add(self, chunk: Cloud, fields: Fields, outside: NDArray[np.bool_]) -> None:
        """``outside`` marks the points that are shown to be over the tolerance too often."""
        sizes_mm, xyz_m = np.broadcast_to(deciding_mm(fields), len(chunk)), chunk.xyz_m
        measured = np.broadcast_to(~np.isnan(fields.get("measured_error_mm", np.nan)), len(chunk))
        if self._constant:  # Such a model may fail every point, but it cannot choose a place.
            noise_mm, drift_mm = (np.nan_to_num(fields.get(n, 0)) for n in ("noise_mm", "drift_mm"))
            outside = outside & (SIGMAS_95 * noise_mm + drift_mm > self._tolerance_mm)
        for basis, finder in self._finders.items():
            if basis == "internal":
                # The scan's own scatter may be texture, as in gravel, which no rescan would mend.
                sizes_mm = np.where(outside, fields.get("error_p95_mm", np.nan), np.nan)
            # No rescan mends a stray, or a person who has walked on.
            judged = ~np.isnan(fields.get(TOLERANCE, 0)) & (fields.get(OUTLIER, 0) == 0)
            rows = np.flatnonzero((measured == (basis == "measured")) & judged)
            over = (sizes_mm > fields.get(TOLERANCE, self._tolerance_mm))[rows]
            files = chunk.fields[FILE][rows] if FILE in chunk.fields else None
            finder.add(xyz_m.take(rows, axis=0), over, sizes_mm[rows], files)

    def regions(self, file_names: Sequence[str] = ()) -> list[Rescan]:
        """Worst first: by the number of failing points times their mean size."""
        found = [
            Rescan(**vars(region), basis=basis)
            for basis, finder in self._finders.items()
            for region in finder.regions(file_names)
        ]
        return sorted(found, key=lambda each: -each.points * each.mean_value)[:MAX_REGIONS]
