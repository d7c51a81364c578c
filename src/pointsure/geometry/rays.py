"""Where the scanner stood, and the space that is known to be free.

A *ray* runs from the scanner to a point that it measured, so all before its end was empty. Where
the scanner's place is not known, a line can still be followed until it meets ``Obstacles``.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import STATION, Fields, scanner_places_m
from pointsure.core.notices import check_cancelled
from pointsure.geometry.index import PointIndex, nearest_points
from pointsure.geometry.mesh import MeshTree, cross_mesh
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import Planes, planes_around
from pointsure.geometry.radius import points_in_radius
from pointsure.geometry.rigid import moved, turned
from pointsure.geometry.samples import drawn, in_lot_order
from pointsure.geometry.spacing import radius_holding_m
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import dot, length, unit

RAYS = 400_000
"""So many rays of a scan are kept. From one station, they are about a third of a degree apart."""

_NEAR_STATIONS, _NEAR_RAYS = 6, 4
"""A place is looked at from so many stations, and along so many rays of each."""
_WIDEST_GAP, _GAP_PROBES = 0.1, 2000
_STATION_STEP = 10
"""It parts the stations' unit spheres by more than any gap."""
_SAME_PLACE_M = 1e-4
_SPELLS, _SPELL_POINTS, _SPELL_RAYS = 20, (600, 2000), 60
"""A scan is tried in so many spells of time, each with this range of points and so many rays."""
_CLEARANCE_M = 0.15
"""A surface blocks a ray only if both its ends lie farther from it than noise and smear do."""
_GRAZING, _TILT = 0.15, 0.1
"""A disc tells nothing if it is seen at a smaller sine than the first. Its normal may be off by
the second, in radians."""
_EDGE_ON = 0.07
"""The sine of four degrees. A scanner gets very few of its points from walls at a flatter angle."""


@dataclass(frozen=True, eq=False)
class ScannerPath:
    """Where a moving scanner was: (n,) rising times, and (n, 3) places."""

    times: Floats
    xyz_m: Floats

    def at(self, times: Floats) -> Floats:
        """Return (n, 3) places, which are NaN outside its times."""
        columns = [np.interp(times, self.times, each, np.nan, np.nan) for each in self.xyz_m.T]
        return np.stack(columns, axis=1)


@dataclass(frozen=True, eq=False)
class Scanner:
    """Where points were seen from, as far as that is known. With no arguments, nothing is."""

    stations_m: dict[int, Floats] = field(default_factory=dict)
    """As ``core.cloud.station_places_m`` gives them."""
    path: ScannerPath | None = None
    time_field: str | None = None
    """The field that is on the path's clock."""

    @property
    def is_known(self) -> bool:
        return bool(self.path or self.stations_m)

    def of_points(self, fields: Fields, count: int) -> Floats:
        """Return (count, 3) places for the first rows of these fields, or NaN."""
        if self.path and self.time_field:
            return self.path.at(fields[self.time_field][:count])
        return scanner_places_m(self.stations_m, fields, count)

    def of_nearest(
        self, index: PointIndex, fields_of: Callable[[int], Fields], xyz_m: Floats
    ) -> Floats:
        """The same, for a cloud's point nearest to each place. ``fields_of`` gives a tile's."""
        places_m = np.full(xyz_m.shape, np.nan)
        if self.is_known:
            nearest_m = xyz_m + index.nearest(xyz_m, 1, np.inf)[:, 0]
            near = points_in_radius(index, nearest_m, _SAME_PLACE_M)
            for row, at in enumerate(near.starts[:-1]):
                fields = fields_of(near.tiles[at])
                names = fields.keys() & {STATION, self.time_field}
                places_m[row] = self.of_points(
                    {n: fields[n][near.rows[at], None] for n in names}, 1
                )
        return places_m


def draw_rays(scanner: Scanner, share: float, patch: Patch) -> Fields:
    """Draw a share of a tile's rays: the ``xyz_m`` of their ends, and their ``scanner_m``."""
    positions = np.flatnonzero(drawn(patch.tree, share) & patch.own)
    rows = patch.order[positions]
    fields = {name: values[rows] for name, values in patch.fields.items()}
    scanner_m = scanner.of_points(fields, len(rows))
    known = np.isfinite(scanner_m[:, 0])
    return {"xyz_m": patch.tree.xyz_at(positions[known]), "scanner_m": scanner_m[known]}


class Discs(NamedTuple):
    """Round pieces of flat surfaces, each well within the points that it was fitted to."""

    centres_m: Floats
    normals: Floats
    radii_m: Floats

    @classmethod
    def of(cls, xyz_m: Floats, planes: Planes) -> Self:
        """One for each of these (n, 3) places whose plane is flat."""
        flat = planes.flat
        radii_m = planes.variances_m2[flat, 1] ** 0.5
        return cls((xyz_m + planes.centroid_m)[flat], planes.normals[flat], radii_m)

    def select(self, rows: Integers | Rows | slice) -> "Discs":
        return Discs._make(each[rows] for each in self)

    def moved(self, poses: Floats) -> "Discs":
        """Move them by one pose, or each by its own."""
        centres_m = moved(poses, self.centres_m[:, None])[:, 0]
        return Discs(centres_m, turned(poses, self.normals[:, None])[:, 0], self.radii_m)


@dataclass(frozen=True, eq=False)
class Rays:
    """A sample of the rays of a scan from stations. It is small enough to send to a worker."""

    stations_m: Floats
    directions: Tree
    """Each station's unit sphere of directions lies apart from the others, along x."""
    beams_m: Floats
    """From each ray's station to its end."""
    gap: float
    """Rays within this angle of a direction, in radians, speak for it."""

    @classmethod
    def of(cls, xyz_m: Floats, scanner_m: Floats) -> Self:
        """Take the (n, 3) ends and starts that ``draw_rays`` gave, in any order."""
        rows = in_lot_order(xyz_m)
        stations_m, numbers = np.unique(scanner_m[rows], axis=0, return_inverse=True)
        return cls.numbered(xyz_m[rows], stations_m, numbers.astype(np.int32))

    @classmethod
    def numbered(
        cls, xyz_m: Floats, stations_m: Floats, numbers: Rows, widest: float = _WIDEST_GAP
    ) -> Self:
        """Take (n, 3) ends in random order, each with the row of its station."""
        beams_m = xyz_m - stations_m[numbers]
        places = _on_sphere(beams_m, numbers)
        directions = build_tree(places)
        gap = radius_holding_m(
            PointIndex.of(directions), places[:_GAP_PROBES], _NEAR_RAYS + 1, 0.75
        )
        return cls(stations_m, directions, beams_m, min(2 * gap, widest))

    def scanner_m(self, xyz_m: Floats) -> Floats:
        """Return the station whose rays end nearest to each of (n, 3) places."""
        near = self._near_stations(xyz_m)
        misses_m = [
            np.fmin.reduce(abs(self._beyond_m(xyz_m, each)), 1, initial=1e9) for each in near
        ]
        return self.stations_m[near[np.argmin(misses_m, 0), np.arange(len(xyz_m))]]

    def pass_through(self, xyz_m: Floats, normals: Floats, margin_m: float) -> Mask:
        """Mark the places on a surface where all of one station's nearest rays end behind it.

        They must do so by ``margin_m``, along the normal. Such a place was seen to be empty.
        """
        passed = np.zeros(len(xyz_m), bool)
        for numbers in self._near_stations(xyz_m):
            facing = abs(dot(normals, unit(xyz_m - self.stations_m[numbers])))
            passed |= facing * self._beyond_m(xyz_m, numbers).min(1) > margin_m
        return passed

    def meet_discs(self, discs: Discs, numbers: Rows, margin_m: float) -> tuple[Mask, Floats]:
        """Look at each disc from one station. Mark those on which a ray of that station ends.

        Also return how far behind it all the nearest rays end, if one of them runs through it and
        that is over the margin. It is 0 for the other discs.
        """
        offsets_m = discs.centres_m - self.stations_m[numbers]
        rows = nearest_points(
            self.directions, _on_sphere(offsets_m, numbers), _NEAR_RAYS, self.gap
        )[1]
        beams_m, to_plane_m = self.beams_m[rows], dot(offsets_m, discs.normals)
        away = (discs.normals * np.sign(to_plane_m)[:, None])[:, None]
        reach_m, to_plane_m = dot(beams_m, away), abs(to_plane_m)[:, None]
        behind_m = np.where(rows >= 0, reach_m - to_plane_m, np.nan)
        aside_m = length(
            beams_m * (to_plane_m / reach_m.clip(1e-9))[..., None] - offsets_m[:, None]
        )
        margins_m = margin_m + _TILT * aside_m
        radii_m = discs.radii_m[:, None]
        squarely = to_plane_m[:, 0] > _GRAZING * length(offsets_m)
        ends_on = ((abs(behind_m) < margins_m) & (aside_m < 3 * radii_m)).any(1)
        through = (behind_m > margins_m).all(1) & (aside_m < radii_m).any(1)
        return ends_on & squarely, np.where(through & squarely, behind_m.min(1), 0)

    def _near_stations(self, xyz_m: Floats) -> Rows:
        count = min(_NEAR_STATIONS, len(self.stations_m))
        return nearest_points(build_tree(self.stations_m), xyz_m, count)[1].T

    def _beyond_m(self, xyz_m: Floats, numbers: Rows) -> Floats:
        """How far past each place the nearest rays of its station end. NaN stands for no ray."""
        offsets_m = xyz_m - self.stations_m[numbers]
        places = _on_sphere(offsets_m, numbers)
        rows = nearest_points(self.directions, places, _NEAR_RAYS, self.gap)[1]
        ranges_m = np.where(rows >= 0, length(self.beams_m[rows]), np.nan)
        return ranges_m - length(offsets_m)[:, None]


class MeshHits(NamedTuple):
    """Where some rays cross a mesh."""

    rays: Integers
    """Their rows."""
    triangles: Integers
    places_m: Floats


def hits_on_mesh(tree: MeshTree, starts_m: Floats, ends_m: Floats, most: int) -> Iterator[MeshHits]:
    """Yield the first crossing of (n, 3) rays with a mesh, then the second, up to ``most``.

    ``Rays.pass_through`` asks a sample of rays about any place. Triangles can be asked of each ray.
    """
    rays = np.arange(len(starts_m))
    for _ in range(most):
        shares, triangles, _ = cross_mesh(tree, starts_m, ends_m[rays])
        hit = triangles >= 0
        rays, starts_m = rays[hit], starts_m[hit]
        beams_m = ends_m[rays] - starts_m
        places_m = starts_m + shares[hit, None] * beams_m
        yield MeshHits(rays, triangles[hit], places_m)
        starts_m = places_m + _SAME_PLACE_M * unit(beams_m)


class Obstacles:
    """Balls round (n, 3) places, which block the lines that meet them."""

    def __init__(self, xyz_m: Floats, radius_m: float) -> None:
        self._tree, self.radius_m = KDTree(xyz_m), radius_m

    def ranges_m(self, starts_m: Floats, ways: Floats, limits_m: Floats) -> Floats:
        """How far along (n, 3) unit ways the first lies. Infinite if none is within the limit."""
        found_m, gone_m = np.full(len(ways), np.inf), np.zeros(len(ways))
        rows = np.arange(len(ways) if self._tree.n else 0)
        while len(rows):  # Each step is as long as the room that the nearest leaves.
            check_cancelled()
            room_m, nearest = self._tree.query(starts_m[rows] + gone_m[rows, None] * ways[rows])
            met = room_m <= self.radius_m
            offsets_m = self._tree.data[nearest[met]] - starts_m[rows[met]]
            found_m[rows[met]] = dot(offsets_m, ways[rows[met]]).clip(0)
            gone_m[rows] += np.maximum(room_m - self.radius_m, self.radius_m)
            rows = rows[~met & (gone_m[rows] < limits_m[rows] - self.radius_m)]
        return found_m

    def leave_free(self, starts_m: Floats, ends_m: Floats) -> Mask:
        """Mark the segments between two (n, 3) arrays that meet none."""
        lines_m = ends_m - starts_m
        return np.isinf(self.ranges_m(starts_m, unit(lines_m), length(lines_m)))


def random_ways(count: int) -> Floats:
    """Return (count, 3) unit vectors in all directions, the same in every call."""
    return unit(np.random.default_rng(0).normal(size=(count, 3)))


def _on_sphere(offsets_m: Floats, numbers: Rows | Integers) -> Floats:
    return unit(offsets_m) + np.outer(numbers, [_STATION_STEP, 0, 0])


class Spell(NamedTuple):
    """Points that were scanned at about the same time, so that drift does not part them."""

    times: Floats
    xyz_m: Floats
    walls: Floats
    """The normal of each point that is on a steep, flat surface, and else NaN."""
    discs: Discs
    """Leaves have none, since rays pass between them."""

    def hidden(self, path: ScannerPath) -> Mask:
        """For some of its points, whether the scanner would see it edge-on or behind a disc."""
        rows = np.s_[:: len(self.times) // _SPELL_RAYS + 1]
        starts_m, ends_m = path.at(self.times[rows]), self.xyz_m[rows]
        known = np.isfinite(starts_m[:, 0])
        edge_on = abs(dot(self.walls[rows], unit(ends_m - starts_m)))[known] < _EDGE_ON
        centres_m, normals, radii_m = self.discs
        starts_m, ends_m = starts_m[known, None] - centres_m, ends_m[known, None] - centres_m
        before_m, behind_m = dot(starts_m, normals), dot(ends_m, normals)
        crosses = (before_m * behind_m < 0) & (
            np.minimum(abs(before_m), abs(behind_m)) > _CLEARANCE_M
        )
        shares = before_m / np.where(crosses, before_m - behind_m, 1)
        misses_m = length(starts_m + shares[..., None] * (ends_m - starts_m))
        return edge_on | np.any(crosses & (misses_m < radii_m), axis=1)


def spells_of(times: Floats, xyz_m: Floats) -> list[Spell]:
    """Take spells from all through a scan, with (n,) times and (n, 3) places."""
    order, spells = np.argsort(times, kind="stable"), []
    size = min(max(len(order) // (5 * _SPELLS), _SPELL_POINTS[0]), len(order))
    for start in np.unique(np.linspace(0, len(order) - size, _SPELLS).astype(int)):
        rows = order[start : start + size][:: size // _SPELL_POINTS[1] + 1]
        planes = planes_around(PointIndex.of(build_tree(xyz_m[rows])), xyz_m[rows])
        steep = planes.flat & (abs(planes.normals[:, 2]) < 0.5)
        walls = np.where(steep[:, None], planes.normals, np.nan)
        spells.append(Spell(times[rows], xyz_m[rows], walls, Discs.of(xyz_m[rows], planes)))
    return spells
