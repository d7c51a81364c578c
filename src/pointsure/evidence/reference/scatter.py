"""How far a scan's own noise takes its points from the reference, overall and by place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.evidence.reference.references import Reference
from pointsure.geometry.index import PointIndex
from pointsure.geometry.nearest import nearest_points
from pointsure.geometry.shape import even_sample
from pointsure.geometry.tree import Floats, Tree, build_tree

THINNEST_WALL_M = 0.08
"""A surface that is farther from the reference than this may be a wall's far side."""

_QUARTILES = 16
"""Five standard deviations of a normal error are so many lower quartiles of its size."""
_SAMPLE_POINTS = 5000
_PLACE_POINTS = 50
"""A place is a hundredth of the sample, whose quartile is known to about a quarter."""
_WIDEST_RATIO = 4
"""Noise grows a few times with range and angle. A place that seems worse may be unseen."""


@dataclass(frozen=True, eq=False)
class Scatter:
    """It is read from the best quarter of the points, which unseen surfaces hardly spoil."""

    sample: Tree | None
    heights_m: Floats
    limit_m: float
    """Five standard deviations, over the whole overlap. It is 0 if that is too small to tell."""

    @classmethod
    def of(cls, scan: PointIndex, reference: Reference, reach_m: float) -> Self:
        """Sample the points that lie within ``reach_m`` of the reference."""
        xyz_m = even_sample(scan)
        offset_m, past_edge = reference.closest(xyz_m, reach_m)
        xyz_m = xyz_m[np.isfinite(offset_m[:, 0]) & ~past_edge][:_SAMPLE_POINTS]
        if len(xyz_m) < _PLACE_POINTS:
            return cls(None, np.empty(0), 0.0)
        heights_m = abs(reference.surface(xyz_m).signed_m)
        return cls(build_tree(xyz_m), heights_m, float(_limit_m(heights_m)))

    def limits_m(self, xyz_m: Floats) -> Floats:
        """The limit near each point. It is wider where the scan is noisier than elsewhere."""
        if self.sample is None or not len(xyz_m):
            return np.zeros(len(xyz_m))
        rows = nearest_points(self.sample, xyz_m, _PLACE_POINTS)[1]
        return _limit_m(self.heights_m[rows]).clip(self.limit_m, _WIDEST_RATIO * self.limit_m)


def _limit_m(heights_m: Floats) -> Floats:
    return np.minimum(_QUARTILES * np.quantile(heights_m, 0.25, axis=-1), THINNEST_WALL_M)
