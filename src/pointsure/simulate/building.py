"""Simulated buildings, and scans of them whose poses have drifted by metres."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import STATION, Cloud
from pointsure.core.fields import REFLECTION, TRANSIENT
from pointsure.geometry.mesh import MeshTree, build_mesh_tree, cross_mesh
from pointsure.geometry.rigid import as_poses, fit_poses, moved
from pointsure.geometry.vectors import length
from pointsure.simulate.intruders import Glass, Visitor
from pointsure.simulate.scene import BOX
from pointsure.simulate.triangles import triangulate

Layout = Literal["hall", "loop", "bays", "corridor"]
LAYOUTS: tuple[Layout, ...] = ("hall", "loop", "bays", "corridor")
Box = tuple[float, float, float, float, float, float]
"""Its low corner, and then its high one."""

RANGE_M, EYE_M = 30.0, 1.5
_WALL_M, _AISLE_M = 0.2, 0.5
_FRAME_S, _SKIN_M = 0.5, 1e-4


@dataclass(frozen=True, eq=False)
class Survey:
    """A scan, and what is true of it."""

    cloud: Cloud
    """It has the fields ``gps_time`` and ``point_source_id``, which is the frame."""
    true_m: Floats
    """The same points at their true poses. They have the same noise."""
    path_m: Floats
    true_path_m: Floats
    """A row for each frame: its time, and then where the scanner was."""
    outliers: NDArray[np.uint8]
    """What each point truly is, in the codes of the field ``outlier``."""


@dataclass(frozen=True, eq=False)
class Building:
    """One storey of boxes, and the corners of a route through it."""

    mesh: MeshTree
    route_m: Floats
    boxes: Sequence[Box] = ()
    visitors: Sequence[Visitor] = ()
    glass: Sequence[Glass] = ()

    @classmethod
    def of(cls, layout: Layout, seed: int = 0) -> Self:
        """Make a hall, a corridor round a block, a row of equal bays, or a straight corridor.

        The route returns to its start in all but the last.
        """
        random = np.random.default_rng([seed, LAYOUTS.index(layout)])
        built, route_m, things = _PLANS[layout](random)
        return cls.of_boxes([*built, *_furniture(random, built, route_m, things)], route_m)

    @classmethod
    def of_boxes(cls, boxes: list[Box], route_m: Floats) -> Self:
        solids = np.c_[boxes, np.full(len(boxes), BOX)]
        mesh = build_mesh_tree(*triangulate(solids, np.zeros((len(solids), 3))))
        return cls(mesh, route_m, boxes)

    def places_m(self, count: int) -> Floats:
        """Return (count, 3) places of the scanner, evenly along the route."""
        along_m = np.r_[0, length(np.diff(self.route_m, axis=0)).cumsum()]
        wanted_m = np.linspace(0, along_m[-1], count)
        plan_m = [np.interp(wanted_m, along_m, each) for each in self.route_m.T]
        return np.column_stack([*plan_m, np.full(count, EYE_M)])

    def scan(
        self, frames: int, points: int, drift_m: float, noise_m: float = 0.005, seed: int = 0
    ) -> Survey:
        """Scan about so many points from each of so many places, all round and 50° up and down.

        The poses drift as odometry does, until the worst frame's points are ``drift_m`` off.
        """
        random, places_m = np.random.default_rng(seed), self.places_m(frames)
        times = _FRAME_S * np.arange(1, frames + 1)
        looks = (
            self._seen_m(random, *each, points, noise_m)
            for each in zip(places_m, times, strict=True)
        )
        seen, kinds = map(list, zip(*looks, strict=True))
        poses = _drifted(random, places_m, [each[:200] for each in seen], drift_m)
        numbers = np.repeat(np.arange(frames), [len(each) for each in seen])
        fields = {"gps_time": _FRAME_S * (numbers + 1), STATION: (numbers + 1).astype(np.uint16)}
        xyz_m = np.concatenate([moved(*each) for each in zip(poses, seen, strict=True)])
        path_m = moved(poses, places_m[:, None])[:, 0]
        cloud = Cloud(xyz_m, fields, None, "metre", "metre")
        paths_m = np.c_[times, path_m], np.c_[times, places_m]
        return Survey(cloud, np.concatenate(seen), *paths_m, np.concatenate(kinds))

    def _seen_m(
        self,
        random: np.random.Generator,
        place_m: Floats,
        time_s: float,
        count: int,
        noise_m: float,
    ) -> tuple[Floats, NDArray[np.uint8]]:
        heading, up = random.uniform(0, 2 * np.pi, count), random.uniform(-0.77, 0.77, count)
        level = np.sqrt(1 - up**2)
        beams = np.c_[level * np.cos(heading), level * np.sin(heading), up]
        ranges_m, kinds = self._ranges_m(place_m, beams, time_s)
        for glass in self.glass:
            near_m = glass.ranges_m(place_m, beams)
            reflected = random.random(count) < glass.reflects
            rows = np.flatnonzero(reflected & (near_m < np.minimum(ranges_m, RANGE_M) + _SKIN_M))
            turned = beams[rows] - 2 * np.outer(beams[rows] @ glass.normal, glass.normal)
            starts_m = place_m + near_m[rows, None] * beams[rows] + _SKIN_M * turned
            ranges_m[rows] = near_m[rows] + _SKIN_M + self._ranges_m(starts_m, turned, time_s)[0]
            kinds[rows] = REFLECTION
        ranges_m += random.normal(0, noise_m, count)
        returned = np.isfinite(ranges_m)
        return place_m + ranges_m[returned, None] * beams[returned], kinds[returned]

    def _ranges_m(
        self, starts_m: Floats, beams: Floats, time_s: float
    ) -> tuple[Floats, NDArray[np.uint8]]:
        """Return each beam's range, which is infinite for the sky, and the kind of its point."""
        ends_m, times_s = starts_m + RANGE_M * beams, np.full(len(beams), time_s)
        built = np.nan_to_num(cross_mesh(self.mesh, starts_m, ends_m).share, nan=np.inf)
        shares = np.min([built, *(e.shares(starts_m, ends_m, times_s) for e in self.visitors)], 0)
        return RANGE_M * shares, np.where(shares < built, TRANSIENT, 0).astype(np.uint8)


def _drifted(
    random: np.random.Generator, places_m: Floats, seen: list[Floats], drift_m: float
) -> Floats:
    """Each step adds a small error about the scanner, of which a part is the same every time."""
    errors = random.normal(size=(len(places_m), 6)) + random.normal(0, 0.25, 6)
    errors *= [1, 1, 0.5, 0.02, 0.02, 0.08]
    size, poses = 1e-3, np.tile(np.eye(4), (len(places_m), 1, 1))
    some_m = np.concatenate(seen)
    for _ in range(4 if drift_m else 0):
        for number, step in enumerate(as_poses(size * errors, places_m)[1:], 1):
            poses[number] = poses[number - 1] @ step
        parts = [moved(*each) for each in zip(poses, seen, strict=True)]
        poses = fit_poses(np.concatenate(parts), some_m, np.ones((1, len(some_m))))[0] @ poses
        worst_m = max(
            length(moved(p, own) - own).mean() for p, own in zip(poses, seen, strict=True)
        )
        size *= drift_m / worst_m
    return poses


def shell(long_m: float, wide_m: float, high_m: float) -> list[Box]:
    """The floor, the ceiling and the four walls round a room."""
    x, y, z, w = long_m, wide_m, high_m, _WALL_M
    return [
        *((-w, -w, low, x + w, y + w, low + w) for low in (-w, z)),
        *((low, 0.0, 0.0, low + w, y, z) for low in (-w, x)),
        *((0.0, low, 0.0, x, low + w, z) for low in (-w, y)),
    ]


def _round(inset_m: float, long_m: float, wide_m: float) -> Floats:
    """Once round, and a little way on."""
    near, east, north = inset_m, long_m - inset_m, wide_m - inset_m
    corners = (near, near), (east, near), (east, north), (near, north), (near, near)
    return np.array([*corners, (near + 3, near)])


def _hall(random: np.random.Generator) -> tuple[list[Box], Floats, int]:
    long_m, wide_m, high_m = random.uniform([15, 10, 3.5], [30, 18, 7])
    return shell(long_m, wide_m, high_m), _round(3, long_m, wide_m), 20


def _loop(random: np.random.Generator) -> tuple[list[Box], Floats, int]:
    long_m, wide_m, high_m, way_m = random.uniform([18, 12, 2.6, 2.2], [32, 20, 3.2, 3.2])
    block = way_m, way_m, 0.0, long_m - way_m, wide_m - way_m, high_m
    return [*shell(long_m, wide_m, high_m), block], _round(way_m / 2, long_m, wide_m), 20


def _bays(random: np.random.Generator) -> tuple[list[Box], Floats, int]:
    """Walls part them, but for a doorway in the middle of each. The route goes out and back."""
    bay_m, wide_m, high_m = random.uniform([4, 6, 2.8], [7, 10, 4])
    count, middle_m = int(random.integers(4, 8)), wide_m / 2
    walls = [
        (n * bay_m, low_m, 0.0, n * bay_m + _WALL_M, low_m + middle_m - 1, high_m)
        for n in range(1, count)
        for low_m in (0.0, middle_m + 1)
    ]
    ends_m = 1.5, count * bay_m - 1.5
    route_m = [(ends_m[0], middle_m - 0.3), (ends_m[1], middle_m), (ends_m[0], middle_m + 0.3)]
    return [*shell(count * bay_m, wide_m, high_m), *walls], np.array(route_m), count


def _corridor(random: np.random.Generator) -> tuple[list[Box], Floats, int]:
    long_m, wide_m, high_m = random.uniform([35, 2.2, 2.6], [70, 3.2, 3.2])
    route_m = np.array([(1.5, wide_m / 2), (long_m - 1.5, wide_m / 2)])
    return shell(long_m, wide_m, high_m), route_m, int(long_m / 4)


_PLANS = {"hall": _hall, "loop": _loop, "bays": _bays, "corridor": _corridor}


def _furniture(
    random: np.random.Generator, built: list[Box], route_m: Floats, count: int
) -> Iterator[Box]:
    """Cabinets that stand in the open or reach into a wall, and leave the route clear."""
    way_m = np.concatenate([np.linspace(*ends, 200) for ends in pairwise(route_m)])
    walls_m = np.array(built[6:]).reshape(-1, 2, 3)[:, :, :2]
    while count:
        middle_m, half_m = random.uniform(0, built[0][3:5]), random.uniform(0.3, 0.8, 2)
        hidden = ((middle_m > walls_m[:, 0]) & (middle_m < walls_m[:, 1])).all(1).any()
        if not hidden and not (abs(way_m - middle_m) < half_m + _AISLE_M).all(1).any():
            (x, y), (east, north) = middle_m - half_m, middle_m + half_m
            yield x, y, 0.0, east, north, random.uniform(0.8, 2.3)
            count -= 1
