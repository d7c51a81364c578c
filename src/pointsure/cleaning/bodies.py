"""From void sightings to people and vehicles, and from those to their points."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from pointsure.cleaning.sights import Rays, Sights
from pointsure.cleaning.voids import REACH_CELLS
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.core.threads import map_in_threads, thread_count
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import group_boxes, group_moments, linked_groups
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.index import PointIndex, nearest_points
from pointsure.geometry.planes import PLANE_POINTS, fit_planes, plane_axes
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length

_LINKS, _LOOK_CELLS = 10, 3.0
"""A sighting is linked to so many others. The next look counts as so many cells away."""
_LEAST_SEEDS, _SEED_REACH_CELLS = 3, 20.0
"""A wire that a person touched is part of the body only so near to its seeds."""
_SAME_PLACE_CELLS, _LEAF_CELLS = 3.0, 4.0
_DOOR_WIDTHS_M, _DOOR_HEIGHTS_M, _DOOR_THICKNESS_M = (0.5, 2.6), (1.5, 3.0), 0.025
"""The void part of a door that swung during the scan. The thickness is a standard deviation."""
_ZONE_CELLS, _ZONE_RINGS, _ZONE_TALL = 2.0, 0.55, 2.3
"""Feet are not void, since rays end on the floor beside them. They lie in a zone round what is,
which has this radius, and is so many times as tall."""
_OFF_DOUBTS, _LEAST_OFF_M = 3.0, 0.01
_ZONE_LOOK_CELLS = 0.5
"""On a walk the zone lasts a few looks, or one who stands still would pass for a lasting thing."""
_ZONES, _BATCH = 4, 2**14


@dataclass(frozen=True, eq=False)
class Bodies:
    """The sightings of all that came or went."""

    sights: Sights
    xyz_m: Floats
    looks: Integers
    zones_m: Floats

    @classmethod
    def of(cls, sights: Sights, voids: Fields) -> Self:
        """Take all that ``find_voids`` gave."""
        rows = np.unique(np.c_[voids["look"], voids["xyz_m"]], axis=0, return_index=True)[1]
        xyz_m, looks, seeds = (voids[name][rows] for name in ("xyz_m", "look", "seed"))
        kept = _near_seeds(xyz_m, looks, seeds, sights) if seeds.any() else seeds
        zones_m = np.maximum(_ZONE_CELLS * sights.cell_m, _ZONE_RINGS * voids["ring_m"][rows])
        return cls(sights, xyz_m[kept], looks[kept], zones_m[kept])

    @property
    def reach_m(self) -> float:
        return _ZONE_TALL * _ZONE_RINGS * REACH_CELLS * self.sights.cell_m

    @property
    def halo_m(self) -> float:
        return self.reach_m + 2 * self.sights.move_m if len(self.looks) else 0.0

    def transients(self, seen: Rays, used: Mask, count: int) -> Mask:
        """Mark those of the first ``count`` rays that end on a body, among the ``used``."""
        found = np.zeros(count, bool)
        rows = np.flatnonzero(used & self._are_near(seen.ends_m))
        if not len(rows):
            return found
        in_zone = self._in_zones(seen.ends_m[rows], seen.looks[rows])
        lasting_m, rows = seen.ends_m[rows[~in_zone]], rows[in_zone & (rows < count)]
        if len(lasting_m) and len(rows):
            index, batches = PointIndex.of(build_tree(lasting_m)), len(rows) // _BATCH + 1
            parts = map_in_threads(
                lambda some: self._stand_off(index, seen.ends_m[some], seen.doubts_m[some]),
                np.array_split(rows, batches),
            )
            rows = rows[np.concatenate(parts)]
        found[rows] = True
        return found

    def _are_near(self, xyz_m: Floats) -> Mask:
        """It marks all within a zone and a reach of a body, and some more."""
        side_m, table = self.reach_m, KeyTable(3)
        own = np.unique(cell_indices(self.xyz_m, side_m), axis=0)
        for step in np.indices((5, 5, 5)).reshape(3, -1).T - 2:
            table.add(own + step)
        return table.find(cell_indices(xyz_m, side_m)) >= 0

    def _in_zones(self, xyz_m: Floats, looks: Rows) -> Mask:
        look_m = _ZONE_LOOK_CELLS * self.sights.cell_m if self.sights.walks else 2 * self.reach_m
        scales = np.array([1, 1, 1 / _ZONE_TALL, look_m])
        near = (self.xyz_m > xyz_m.min(0) - self.reach_m) & (
            self.xyz_m < xyz_m.max(0) + self.reach_m
        )
        own = np.flatnonzero(near.all(1))
        tree = KDTree(scales * np.c_[self.xyz_m[own], self.looks[own]], balanced_tree=False)
        zones_m = np.append(self.zones_m[own], 0)

        def test(some: slice) -> Mask:
            places_m = scales * np.c_[xyz_m[some], looks[some]]
            gaps_m, nearest = tree.query(places_m, _ZONES, 0, 2, self.reach_m / _ZONE_TALL)
            return np.any(gaps_m < zones_m[nearest], axis=1)

        batches = [slice(at, at + 4 * _BATCH) for at in range(0, len(looks), 4 * _BATCH)]
        return np.concatenate(map_in_threads(test, batches))

    def _stand_off(self, lasting: PointIndex, xyz_m: Floats, doubts_m: Floats) -> Mask:
        """Mark the points that lie on nothing that lasts."""
        around_m = lasting.nearest(xyz_m, PLANE_POINTS, self.reach_m)
        planes = fit_planes(np.nan_to_num(around_m), ~np.isnan(around_m[..., 0]))
        margins_m = np.maximum(_OFF_DOUBTS * doubts_m, _LEAST_OFF_M)
        gaps_m = np.nan_to_num(length(around_m[:, 0]), nan=np.inf)
        spacings_m = np.nan_to_num(np.sqrt(planes.variances_m2[:, 1:].sum(1)))
        off_plane = abs(dot(planes.centroid_m, planes.normals)) > margins_m + np.sqrt(
            planes.variances_m2[:, 2]
        )
        return np.where(planes.flat, off_plane, gaps_m > margins_m + spacings_m)


def _near_seeds(xyz_m: Floats, looks: Integers, seeds: Mask, sights: Sights) -> Mask:
    cell_m = sights.cell_m
    places_m = np.c_[xyz_m, _LOOK_CELLS * cell_m * looks]
    tree, workers = KDTree(places_m, balanced_tree=False), thread_count()
    others = tree.query(places_m, _LINKS + 1, 0, 2, REACH_CELLS * cell_m, workers)[1]
    first, rank = np.nonzero(others < len(looks))
    second = others[first, rank]
    bodies = linked_groups(first, second, len(looks))
    seeds = seeds & (np.bincount(bodies, seeds) >= _LEAST_SEEDS)[bodies] & ~_doors(xyz_m, bodies)
    if not sights.walks:
        # A door that stands open at the next station joins its shut self at the hinge.
        near = (looks[first] == looks[second]) & (
            length(xyz_m[first] - xyz_m[second]) < _LEAF_CELLS * cell_m
        )
        seeds &= ~_doors(xyz_m, linked_groups(first[near], second[near], len(looks)))
    if not seeds.any():
        return seeds
    reach_m = _SEED_REACH_CELLS * cell_m
    gaps_m = KDTree(places_m[seeds], balanced_tree=False).query(places_m, 1, 0, 2, reach_m, workers)
    # One who stands still may be hard to make out in some looks, but is in the same place.
    at_seeds = (
        nearest_points(build_tree(xyz_m[seeds]), xyz_m, 1, _SAME_PLACE_CELLS * cell_m)[1][:, 0] >= 0
    )
    linked = np.isfinite(gaps_m[0]) & (np.bincount(bodies, seeds) > 0)[bodies]
    return at_seeds | linked | (gaps_m[0] < REACH_CELLS * cell_m)


def _doors(xyz_m: Floats, bodies: Rows) -> Mask:
    """A door that was opened is seen through in both its places, but it belongs to the building."""
    count = bodies.max() + 1
    found = group_moments(bodies, xyz_m, count)
    variances_m2, axes = np.linalg.eigh(found.covariances_m2)
    along_m = dot(plane_axes(axes[:, :, 0])[bodies, :2], xyz_m[:, None])
    low_m, high_m = group_boxes(bodies, along_m, count)
    least_m, most_m = np.transpose([_DOOR_WIDTHS_M, _DOOR_HEIGHTS_M])
    fits = ((high_m - low_m > least_m) & (high_m - low_m < most_m)).all(1)
    return (fits & (variances_m2[:, 0] < _DOOR_THICKNESS_M**2) & (abs(axes[:, 2, 0]) < 0.2))[bodies]
