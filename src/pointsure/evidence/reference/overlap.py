"""The measured fields of a cloud, and an account of the points that the reference missed."""

from dataclasses import dataclass

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import MATCHED, OUT_OF_REACH, UNSEEN
from pointsure.core.tally import Tally
from pointsure.stats.distribution import Distribution
from pointsure.stats.regions import Region, RegionFinder


@dataclass(frozen=True)
class Overlap:
    share: float
    matched: int
    unseen: int
    """Within reach of the reference, but on surfaces that it did not see."""
    out_of_reach: int
    far_off: int
    """About how many of those look like gross errors, from a sample."""
    p95_with_unseen_mm: float
    """What the measured 95th percentile would be, were the unseen points errors after all."""
    unseen_regions: list[Region]


def measured_types(signed: bool) -> dict[str, type]:
    distance: dict[str, type] = {"distance_mm": np.float32} if signed else {}
    return {"c2c_mm": np.float32} | distance | {"unmatched": np.uint8}


def measured_fields(found: Fields, signed: bool) -> Fields:
    """Turn what ``measure`` found into the fields that users get."""
    distance_mm = np.where(found["status"] == MATCHED, found["distance_mm"], np.float32(np.nan))
    fields = {"c2c_mm": abs(distance_mm), "distance_mm": distance_mm, "unmatched": found["status"]}
    return {name: fields[name] for name in measured_types(signed)}


class OverlapTally(Tally):
    summed = ("_counts", "_in_reach", "_finder")

    def __init__(self, template: Cloud, point_count: int) -> None:
        self._counts, self._in_reach = np.zeros(OUT_OF_REACH + 1, np.int64), Distribution()
        self._finder = RegionFinder(point_count, template.metres_per_unit)

    def add(self, chunk: Cloud, found: Fields) -> None:
        status, sizes_mm = found["status"], abs(found["distance_mm"])
        self._counts += np.bincount(status, minlength=len(self._counts))
        near = status != OUT_OF_REACH
        self._in_reach.add(sizes_mm[near])
        self._finder.add(chunk.xyz_m[near], status[near] == UNSEEN, sizes_mm[near])

    def overlap(self, far_off: int) -> Overlap:
        matched, unseen, out_of_reach = self._counts.tolist()
        share, p95_mm = matched / int(self._counts.sum()), self._in_reach.percentiles([0.95])[0]
        regions = self._finder.regions()
        return Overlap(share, matched, unseen, out_of_reach, far_off, p95_mm, regions)
