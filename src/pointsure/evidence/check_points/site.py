"""What a small sample tells of the whole scan: its extent, its spacing and its usual noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.radius import heights_in_cylinder, planes_in_radius
from pointsure.geometry.samples import drawn, in_lot_order, one_in_each_cell
from pointsure.geometry.spacing import radius_holding_m

FIT_POINTS = 48
"""How many points a surface is fitted to, unless they lie very close together."""
LEVEL_NZ = 0.8
"""A surface with a more upright normal is ground, floor or ceiling. Its residual is vertical."""

_SLAB_M, _STOREY_M = (0.1, 0.6), (1.5, 30.0)
_MOST_PLACES = 800
_FIT_RADIUS_M = 0.08
_LEAST_NOISE_M = 1e-5


@dataclass(frozen=True, eq=False)
class Site:
    xyz_m: Floats
    """Points of the scan, spread evenly over it."""
    weights: Floats
    """The share of the site that each stands for. Thinly scanned fringes count for less."""
    floors_m: Floats
    walls_m: Floats
    """Those of the places at which a check point could be measured."""
    noise_m: float
    """The scatter about a plane, on the cleaner surfaces."""
    radius_m: float
    """The usual radius of a fit."""
    least_radius_m: float

    @classmethod
    def of(cls, index: PointIndex, sample_m: Floats) -> "Site":
        """``sample_m`` joins what ``draw_sample`` gave for each tile."""
        sample_m = sample_m[in_lot_order(sample_m)]
        size_m = np.linalg.norm(np.ptp(np.quantile(sample_m, [0.02, 0.98], axis=0), axis=0))
        least_m = float(np.clip(size_m / 50, 1e-4, _FIT_RADIUS_M))
        firsts, counts = one_in_each_cell(sample_m, least_m, _MOST_PLACES)
        xyz_m, weights = sample_m[firsts], np.minimum(counts, counts.mean())

        radius_m = max(radius_holding_m(index, sample_m[:200], FIT_POINTS), least_m)
        planes = planes_in_radius(index, xyz_m, radius_m)
        scatter_m = np.sqrt(planes.variances_m2[:, 2].clip(0))
        fitted = (planes.counts >= FIT_POINTS // 4) & ~np.isnan(planes.normals[:, 0])
        noise_m = float(np.quantile(scatter_m[fitted], 0.25)) if fitted.any() else 0.0
        noise_m = max(noise_m, _LEAST_NOISE_M)
        normals = np.where((fitted & (scatter_m < 2.5 * noise_m))[:, None], planes.normals, np.nan)
        level_m, walls_m = xyz_m[abs(normals[:, 2]) >= LEVEL_NZ], xyz_m[abs(normals[:, 2]) < 0.3]
        # Over an open storey, a surface is a ceiling or a roof, unless it is the top of a slab.
        slab, storey = (
            _has_below(index, level_m, radius_m, *each) for each in (_SLAB_M, _STOREY_M)
        )
        floors_m = level_m[slab | ~storey]
        return cls(xyz_m, weights / weights.sum(), floors_m, walls_m, noise_m, radius_m, least_m)


def _has_below(
    index: PointIndex, xyz_m: Floats, radius_m: float, least_m: float, most_m: float
) -> NDArray[np.bool_]:
    if not len(xyz_m):
        return np.zeros(0, bool)
    centres_m, up = xyz_m - [0, 0, (least_m + most_m) / 2], np.tile([0, 0, 1], (len(xyz_m), 1))
    found = heights_in_cylinder(index, centres_m, up, radius_m, (most_m - least_m) / 2)
    return found.counts >= FIT_POINTS // 8


def draw_sample(share: float, patch: Patch) -> Fields:
    """Draw a share of a tile's points, in a way that depends on neither their order nor tiles."""
    return {"xyz_m": patch.tree.xyz_at(drawn(patch.tree, share))}
