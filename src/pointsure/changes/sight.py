"""Whether an epoch that has no surface at a place saw that place to be empty, or did not see it."""

from dataclasses import dataclass

import numpy as np

from pointsure.changes.measuring import PARALLEL
from pointsure.changes.scales import FIRM_POINTS, Scales
from pointsure.geometry.index import PointIndex
from pointsure.geometry.nearest import nearest_points
from pointsure.geometry.radius import heights_in_cylinder, planes_in_radius
from pointsure.geometry.shape import Mask, dot, length, unit
from pointsure.geometry.tree import Floats, Tree, build_tree

RAYS = 400_000
_NEAR_STATIONS, _NEAR_RAYS, _STATION_GAP = 6, 4, 10
_WIDE_RADII = 4


@dataclass(frozen=True, eq=False)
class Rays:
    """A sample of the rays of an epoch whose stations are known."""

    stations_m: Floats
    directions: Tree
    """Each station's unit sphere of directions lies apart from the others, along x."""
    ranges_m: Floats
    gap: float
    """Rays within this angle of a direction, in radians, speak for it."""

    @classmethod
    def of(cls, xyz_m: Floats, scanner_m: Floats) -> "Rays":
        stations_m, numbers = np.unique(scanner_m, axis=0, return_inverse=True)
        places = _on_sphere(xyz_m - scanner_m, numbers)
        directions = build_tree(places)
        gaps = nearest_points(directions, places[:2000], min(_NEAR_RAYS + 1, len(places)))[0]
        gap = min(2 * float(np.quantile(gaps[:, -1], 0.75)), 0.1)
        return cls(stations_m, directions, length(xyz_m - scanner_m), gap)

    def scanner_m(self, xyz_m: Floats) -> Floats:
        """Return the station whose rays end nearest to each place."""
        near = self._near_stations(xyz_m)
        misses_m = [
            np.fmin.reduce(abs(self._beyond_m(xyz_m, each)), 1, initial=1e9) for each in near
        ]
        return self.stations_m[near[np.argmin(misses_m, 0), np.arange(len(xyz_m))]]

    def pass_through(self, xyz_m: Floats, normals: Floats, margin_m: float) -> Mask:
        """Mark the places where all of one station's nearest rays end well behind the surface."""
        passed = np.zeros(len(xyz_m), bool)
        for numbers in self._near_stations(xyz_m):
            facing = abs(dot(normals, unit(xyz_m - self.stations_m[numbers])))
            passed |= facing * self._beyond_m(xyz_m, numbers).min(1) > margin_m
        return passed

    def _near_stations(self, xyz_m: Floats) -> np.ndarray:
        count = min(_NEAR_STATIONS, len(self.stations_m))
        return nearest_points(build_tree(self.stations_m), xyz_m, count)[1].T

    def _beyond_m(self, xyz_m: Floats, numbers: np.ndarray) -> Floats:
        """How far past each place the nearest rays of its station end. NaN stands for no ray."""
        offsets_m = xyz_m - self.stations_m[numbers]
        rows = nearest_points(
            self.directions, _on_sphere(offsets_m, numbers), _NEAR_RAYS, self.gap
        )[1]
        return np.where(rows >= 0, self.ranges_m[rows], np.nan) - length(offsets_m)[:, None]


def _on_sphere(offsets_m: Floats, numbers: np.ndarray) -> Floats:
    return unit(offsets_m) + np.outer(numbers, [_STATION_GAP, 0, 0])


def seen_empty(
    index: PointIndex, rays: Rays | None, xyz_m: Floats, normals: Floats, scales: Scales
) -> Mask:
    """Mark the places of another epoch's surface that this epoch, which lacks it, could see.

    Without rays that is inferred: it saw level ground right below, nothing hangs over the place,
    and the place is no gap in a surface that it has.
    """
    radius_m, reach_m = scales.cylinder_radius_m, scales.max_depth_m
    if rays:
        return rays.pass_through(xyz_m, normals, radius_m)
    up = np.broadcast_to([0.0, 0.0, 1.0], xyz_m.shape)
    reach_m = max(reach_m, 16 * radius_m)
    below = heights_in_cylinder(index, xyz_m - up * reach_m / 2, up, radius_m, reach_m / 2)
    above = heights_in_cylinder(index, xyz_m + up * reach_m / 4, up, radius_m, reach_m / 4)
    ground_m = xyz_m + up * (np.nan_to_num(below.mean_m[:, None]) - reach_m / 2)
    ground = planes_in_radius(index, ground_m, scales.normal_radius_m)
    empty = (below.counts >= FIRM_POINTS) & (above.counts == 0)
    empty &= abs(ground.normals[:, 2]) > PARALLEL
    rows = np.flatnonzero(empty)
    wide = heights_in_cylinder(index, xyz_m[rows], normals[rows], _WIDE_RADII * radius_m, radius_m)
    # What only crosses the wide disc fills its whole depth, evenly.
    level_m2 = np.nan_to_num(wide.variance_m2 + wide.mean_m**2, nan=np.inf)
    empty[rows] = (wide.counts < 10) | (level_m2 > (radius_m / 3) ** 2)
    return empty
