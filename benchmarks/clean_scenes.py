"""Scans whose outliers are known: simulated ones, and real ones with simulated intruders."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

import pointsure
from benchmarks.common import real
from pointsure.core.cloud import STATION, Station
from pointsure.core.fields import STRAY, TRANSIENT
from pointsure.geometry.mesh import cross_mesh
from pointsure.simulate.building import Building, Survey, shell
from pointsure.simulate.intruders import VAN, Glass, Visitor, shadowed, walking


class Scene(NamedTuple):
    cloud: pointsure.Cloud
    path_m: np.ndarray
    """A row for each frame: its time, and where the scanner was."""
    truth: np.ndarray
    thin: np.ndarray | None = None
    """Marks the points on wires, railings, pipes, leaves and doors."""

    @classmethod
    def of(cls, survey, thin_boxes=()):
        thin = np.zeros(len(survey.cloud), bool)
        for box in thin_boxes:
            low_m, high_m = np.subtract(box[:3], 0.02), np.add(box[3:], 0.02)
            thin |= ((survey.true_m > low_m) & (survey.true_m < high_m)).all(1)
        return cls(survey.cloud, survey.path_m, survey.outliers, thin & (survey.outliers == 0))

    def from_stations(self):
        """The same scan as an E57 would give it: with poses, and no times."""
        poses = np.tile(np.eye(4), (len(self.path_m), 1, 1))
        poses[:, :3, 3] = self.path_m[:, 1:]
        stations = tuple(Station(number, "", pose) for number, pose in enumerate(poses, 1))
        fields = {STATION: self.cloud[STATION]}
        return self._replace(cloud=replace(self.cloud, fields=fields, stations=stations))

    def trajectory(self, folder):
        """Write the path, unless the cloud has stations."""
        if self.cloud.stations:
            return None
        np.savetxt(folder / "path.csv", self.path_m, "%.5f", ",", header="time,x,y,z", comments="")
        return folder / "path.csv"


def thin_things(random, long_m, wide_m, high_m):
    """The boxes of wires, a railing, pipes, an open door and a bush; and those round each."""
    y = wide_m / 2 + random.uniform(-0.5, 0.5)
    wires = [
        (0, y + n, high_m - 0.6, long_m, y + n + d, high_m - 0.6 + d)
        for n, d in ((0, 0.005), (1, 0.012))
    ]
    rails = [(5, y, z, 9, y + 0.04, z + 0.04) for z in (0.55, 1.05)]
    rails += [(x, y, 0.03, x + 0.02, y + 0.02, 1.05) for x in np.arange(5, 9, 0.12)]
    pipes = [
        (0, 1, 2.3, long_m, 1.08, 2.38),
        (long_m - 5, y, 0.03, long_m - 4.94, y + 0.06, high_m),
    ]
    door = (random.uniform(5, 9), 0.03, 0.03)
    door += (door[0] + 0.04, 0.93, 2.05)
    bush = (long_m - 7, y + 1, 0.5, long_m - 5.5, y + 2.5, 2.3)
    corners_m = random.uniform(bush[:3], np.subtract(bush[3:], 0.06), (400, 3))
    sizes_m = np.where(np.arange(3) == random.integers(0, 3, (400, 1)), 0.002, 0.05)
    leaves = list(map(tuple, np.c_[corners_m, corners_m + sizes_m]))
    railing = (5, y, 0.03, 9, y + 0.04, 1.09)
    return [*wires, *rails, *pipes, door, *leaves], [*wires, railing, *pipes, door, bush]


def passers_by(random, building, frames, count):
    """People who walk beside the route for a while. Every other one stops on the way."""
    way_m = building.places_m(200) * [1, 1, 0]
    for number in range(count):
        first, step = random.integers(200), random.choice([-6, 6])
        rows = abs(abs(first + step * np.arange(7) - 199) - 199).clip(0, 199)
        corners_m = way_m[rows] + np.r_[random.choice([-1, 1], 2) * random.uniform(0.3, 0.45), 0]
        # Each is near the scanner at some time, or would hardly be seen.
        start_s = max(0.5 * frames * first / 200 + random.uniform(-8, 2), 0)
        yield walking(
            corners_m, start_s, random.uniform(0.8, 1.5), number % 2 * random.uniform(2, 8)
        )


def walk(layout, seed, drift_m=0.0, frames=100, points=8000, people=6):
    """A walk through a building. A hall also has thin things, and a van that leaves."""
    random, building, around = np.random.default_rng([seed, 27]), Building.of(layout, seed), []
    visitors = list(passers_by(random, building, frames, people))
    if layout == "hall":
        long_m, wide_m = np.subtract(building.boxes[0][3:5], 0.2)
        thin, around = thin_things(random, long_m, wide_m, building.boxes[1][2])
        building = Building.of_boxes([*building.boxes, *thin], building.route_m)
        feet_m = np.array([[x, wide_m - 1.2, 0] for x in (long_m / 2, long_m / 2 + 0.001)])
        visitors += [Visitor(np.array([0, 0.2 * frames]), feet_m, VAN)] * bool(people)
    survey = replace(building, visitors=visitors).scan(frames, points, drift_m, seed=seed)
    return Scene.of(survey, around)


def stations(seed, drift_m=0.0, count=5, points=200_000):
    """Tripod stations in a hall with thin things. Two people stand near each but the last."""
    random, building = np.random.default_rng([seed, 28]), Building.of("hall", seed)
    long_m, wide_m = np.subtract(building.boxes[0][3:5], 0.2)
    thin, around = thin_things(random, long_m, wide_m, building.boxes[1][2])
    building, visitors = Building.of_boxes([*building.boxes, *thin], building.route_m), []
    for number, place_m in enumerate(building.places_m(count)[:-1].repeat(2, 0)):
        away_m = random.uniform(1.2, 2.6) * np.exp(2j * np.pi * random.random())
        feet_m = np.r_[place_m[:2] + np.array([away_m.real, away_m.imag]), 0]
        times_s = 0.5 * (number // 2 + 1) + np.array([-0.1, 0.1])
        visitors.append(
            Visitor(times_s, feet_m + np.outer([0, 1], np.r_[random.normal(0, 1e-3, 2), 0]))
        )
    survey = replace(building, visitors=visitors).scan(count, points, drift_m, 0.002, seed)
    return Scene.of(survey, around).from_stations()


def _wall_with_gap(x_m, wide_m, high_m, gap):
    (left_m, right_m), (sill_m, head_m) = gap
    spans = (0, 0, left_m, high_m), (right_m, 0, wide_m, high_m), (left_m, head_m, right_m, high_m)
    spans += ((left_m, 0, right_m, sill_m),) * (sill_m > 0)
    return [(x_m, y, z, x_m + 0.2, north, top) for y, z, north, top in spans]


def glazed(kind, seed, frames=40, points=8000, drift_m=0.0):
    """A furnished room with a mirror, a window or a wet floor, or a doorway to its twin."""
    random = np.random.default_rng([seed, 29])
    long_m, wide_m, high_m = random.uniform([6, 5, 2.6], [10, 7, 3.5])
    boxes, left_m, span_m = shell(long_m, wide_m, high_m), *random.uniform([0.8, 1.2], [1.8, 2.8])
    for x_m, y_m in ((0.3, 0.3), (random.uniform(1.5, 4), wide_m - 0.7), (0.0, wide_m / 2)):
        boxes.append(
            (x_m, y_m, 0, *np.add([x_m, y_m, 0], random.uniform([0.5, 0.5, 0.7], [1.2, 0.7, 2])))
        )
    upright_m = np.array([[0, span_m, 0], [0, 0, 1.3]])
    glass = {
        "mirror": Glass(np.array([long_m - 0.01, left_m, 0.8]), upright_m),
        "window": Glass(np.array([long_m + random.uniform(0, 0.15), left_m, 0.8]), upright_m, 0.4),
        "wet floor": Glass(np.array([long_m / 2, left_m, 0.001]), np.diag([2, span_m, 0])[:2], 0.5),
    }.get(kind)
    if kind in ("window", "doorway"):
        heights_m = (0.8, 2.1) if kind == "window" else (0, 2.1)
        twin = [(2 * long_m + 0.2 - b[3], *b[1:3], 2 * long_m + 0.2 - b[0], *b[4:]) for b in boxes]
        yard = [
            (long_m, -20, -0.7, long_m + 25, 25, -0.5),
            (long_m + 14, -6, -0.5, long_m + 20, 9, 7),
        ]
        del boxes[3], twin[3]
        boxes += _wall_with_gap(long_m, wide_m, high_m, ((left_m, left_m + span_m), heights_m))
        boxes += yard if kind == "window" else twin
    route_m = np.array(
        [(2, 1.5), (long_m - 1.5, 1.5), (long_m - 1.5, wide_m - 1.5), (2, wide_m - 1.5)]
    )
    building = replace(Building.of_boxes(boxes, route_m), glass=[glass] if glass else [])
    return Scene.of(building.scan(frames, points, drift_m, seed=seed))


def real_walk(name, seed, people=8):
    """The real walk, with simulated people near its path, who stop its rays."""
    random, path = np.random.default_rng([seed, 30]), real(f"drift/walk/{name}.laz")
    cloud, true_m = pointsure.read(path), pointsure.read(path.with_stem("truth")).xyz
    path_m, true_path_m = (np.loadtxt(path.with_name(f"{n}.tum"))[:, :4] for n in (name, "truth"))
    frames = np.unique(cloud[STATION], return_inverse=True)[1]
    times_s, starts_m = path_m[frames, 0], true_path_m[frames, 1:]
    floor = _floor(true_m, true_path_m[:, 1:])
    visitors = []
    for number in range(people):
        first = random.integers(len(path_m))
        away_m = random.uniform(1.5, 5, 4) * np.exp(2j * np.pi * random.random(4))
        plan_m = true_path_m[first, 1:3] + np.c_[away_m.real, away_m.imag]
        corners_m = np.c_[plan_m, np.c_[plan_m, np.ones(4)] @ floor]
        start_s = path_m[first, 0] - random.uniform(0, 6)
        visitors.append(walking(corners_m, start_s, random.uniform(0.8, 1.5), number % 2 * 4))
    ends_m, stopped = shadowed(visitors, starts_m, true_m, times_s)
    ranges_m = np.linalg.norm(true_m - starts_m, axis=1)
    shares = (
        np.linalg.norm(ends_m - starts_m, axis=1) + random.normal(0, 0.01, len(cloud))
    ) / ranges_m
    own_m = path_m[frames, 1:]
    xyz_m = np.where(stopped[:, None], own_m + shares[:, None] * (cloud.xyz - own_m), cloud.xyz)
    return Scene(replace(cloud, xyz=xyz_m), path_m, TRANSIENT * stopped)


def _floor(xyz_m, path_m):
    """The slopes and the height of the floor under the path."""
    near = (abs(xyz_m[:, :2] - path_m[:, :2].mean(0)) < 6).all(1) & (
        xyz_m[:, 2] < path_m[:, 2].min()
    )
    terms, heights_m = np.c_[xyz_m[near, :2], np.ones(near.sum())], xyz_m[near, 2]
    plane = np.array([0, 0, np.median(heights_m)])
    for gate_m in 0.6, 0.3, 0.1, 0.05:
        on = abs(terms @ plane - heights_m) < gate_m
        plane = np.linalg.lstsq(terms[on], heights_m[on])[0]
    return plane


def with_birds(cloud, seed, count=200):
    """Add birds 5 to 100 m over the top of a real tile, and low points 1 to 20 m under its ground.

    Some come in twos and threes. Return the cloud, and 1 for a bird or 2 for a low point.
    """
    random, xyz_m = np.random.default_rng([seed, 31]), cloud.xyz
    ground_m, added = xyz_m[cloud["classification"] == 2], []
    for sign, places_m, span_m in (1, xyz_m, (5, 100)), (-1, ground_m, (1, 20)):
        some_m = places_m[random.integers(len(places_m), size=count)]
        for place_m in some_m if sign > 0 else ():
            place_m[2] = xyz_m[(abs(xyz_m[:, :2] - place_m[:2]) < 5).all(1), 2].max()
        some_m[:, 2] += sign * np.exp(random.uniform(*np.log(span_m), count))
        mates_m = np.r_[some_m[: count // 10], some_m[: count // 20]]
        added.append(np.r_[some_m, mates_m + random.normal(0, 0.15, mates_m.shape)])
    kinds = np.repeat([0, 1, 2], [len(xyz_m), *map(len, added)])
    return pointsure.Cloud(np.concatenate([xyz_m, *added])), kinds


def forest(seed, ground_share=0.005, count=200_000):
    """Airborne returns from a closed canopy on a slope. Also mark those on the ground."""
    random = np.random.default_rng([seed, 32])
    x, y = random.uniform(0, 120, (2, count))
    crowns_m = 18 + 3 * np.sin(x / 2) * np.sin(y / 2.3) - random.exponential(1.5, count)
    ground = (random.random(count) < ground_share) | (x < 6)  # A road runs along the top.
    heights_m = np.where(ground, random.normal(0, 0.04, count), crowns_m.clip(2))
    return pointsure.Cloud(np.c_[x, y, heights_m - 0.15 * x]), ground


def tripod(seed, step_deg=0.25, mixes=True):
    """Three stations that sweep a regular grid, among thin things. Echoes mix at half the edges."""
    random, building = np.random.default_rng([seed, 33]), Building.of("hall", seed)
    long_m, wide_m = np.subtract(building.boxes[0][3:5], 0.2)
    thin, around = thin_things(random, long_m, wide_m, building.boxes[1][2])
    building, parts = Building.of_boxes([*building.boxes, *thin], building.route_m), []
    up, heading = np.radians(np.mgrid[-50:50:step_deg, 0:360:step_deg] + 0.01)
    beams = np.stack([np.cos(up) * np.cos(heading), np.cos(up) * np.sin(heading), np.sin(up)], 2)
    for place_m in (places_m := building.places_m(4)[:3]):
        ends_m = place_m + 40 * beams.reshape(-1, 3)
        ranges_m = 40 * cross_mesh(building.mesh, place_m, ends_m).share.reshape(up.shape)
        steps_m = np.diff(ranges_m, axis=1, append=ranges_m[:, :1])
        smooth = np.maximum(*(abs(np.roll(steps_m, n, 1)) for n in (-1, 1))) < 0.05
        mixed = (abs(abs(steps_m) - 0.9) < 0.6) & smooth & (random.random(up.shape) < mixes / 2)
        ranges_m += mixed * steps_m * random.uniform(0.15, 0.85, up.shape)
        ranges_m += random.normal(0, 0.002, up.shape)
        seen = np.isfinite(ranges_m)
        parts.append((place_m + ranges_m[seen, None] * beams[seen], STRAY * mixed[seen]))
    xyz_m, truth = map(np.concatenate, zip(*parts, strict=True))
    numbers = np.repeat(np.uint16([1, 2, 3]), [len(each[1]) for each in parts])
    path_m = np.c_[1:4, places_m]
    survey = Survey(pointsure.Cloud(xyz_m, {STATION: numbers}), xyz_m, path_m, path_m, truth)
    return Scene.of(survey, around).from_stations()


def real_stations():
    """Five real stations in an office. Nothing is known to be an outlier."""
    cloud = pointsure.read(path := real("drift/stations/scan.laz"))
    numbers = np.unique(cloud[STATION], return_inverse=True)[1] + 1
    path_m = np.loadtxt(path.with_suffix(".tum"))[:, :4]
    cloud = replace(cloud, fields={STATION: numbers.astype(np.uint16)})
    return Scene(cloud, path_m, np.zeros(len(cloud), np.uint8)).from_stations()
