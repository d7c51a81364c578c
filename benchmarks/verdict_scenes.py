"""Simulated scans with a known error, and evidence on them that is placed well or badly."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

import pointsure

SITES = ("room", "corridor", "hall", "storeys", "open ground", "rough ground")
FAULTS = ("none", "noise", "shift", "turn", "scale", "bend", "drift", "far pass", "ghost", "tile")
SCAN_POINTS, REFERENCE_POINTS = 24_000, 100_000
NOISE_M, SURVEY_M = 0.002, 0.001
ORIGIN_M = np.array([500_000.0, 5_400_000.0, 100.0])

BOXES = {
    "room": [((0, 0, 0), (7, 5, 3))],
    "corridor": [((0, 0, 0), (40, 2.2, 2.6))],
    "hall": [((0, 0, 0), (24, 15, 5)), ((7, 6, 0), (0.8, 0.8, 5)), ((16, 8, 0), (0.8, 0.8, 5))],
    "storeys": [((0, 0, 0), (10, 7, 2.8)), ((0, 0, 3.2), (10, 7, 2.8))],
}
GROUND_M = np.array([40.0, 30.0])


def surface(site, random, count):
    """Points on a site's true surfaces, and their normals."""
    if site not in BOXES:
        x, y = (random.random((count, 2)) * GROUND_M).T
        step = 1e-4
        height = ground(site, x, y)
        slopes = [(ground(site, x + a, y + b) - height) / step for a, b in step * np.eye(2)]
        normals = np.c_[-slopes[0], -slopes[1], np.ones(count)]
        return np.c_[x, y, height], normals / np.linalg.norm(normals, axis=1, keepdims=True)
    faces = [
        (low, size, axis, end) for low, size in BOXES[site] for axis in range(3) for end in (0, 1)
    ]
    low, size, axis, end = (np.array(each) for each in zip(*faces, strict=True))
    areas = size.prod(1) / size[np.arange(len(faces)), axis]
    face, places = (
        random.choice(len(faces), count, p=areas / areas.sum()),
        random.random((count, 3)),
    )
    places[np.arange(count), axis[face]] = end[face]
    return low[face] + places * size[face], np.eye(3)[axis[face]]


def ground(site, x, y):
    height = 0.02 * x + 0.25 * np.sin(x / 6) * np.cos(y / 8)
    if site == "rough ground":
        height = height + 0.06 * np.sin(1.7 * x + np.sin(y)) * np.cos(1.3 * y)
        height = height + 0.003 * np.sin(23 * x) * np.sin(19 * y)
    return height


def unit(vector):
    return vector / np.linalg.norm(vector)


@dataclass
class Scene:
    """Two passes over a site. A fault of ``size_m`` moves no point much further than that."""

    site: str
    fault: str
    seed: tuple
    size_m: float = 0.0

    def __post_init__(self):
        self.random = random = np.random.default_rng(self.seed)
        self.true_m, self.normals = surface(self.site, random, SCAN_POINTS)
        self.low_m, self.span_m = self.true_m.min(0), np.ptp(self.true_m, axis=0)
        self.scatter = random.normal(size=SCAN_POINTS)
        self.way, self.axis = unit(random.normal(size=3)), unit(random.normal(size=3))
        if random.random() < 0.5:  # Faults along one axis are the hardest to see.
            self.way = np.eye(3)[random.integers(3)]
        self.extent, self.wavy = random.uniform(0.08, 0.5), random.random() < 0.4
        self.second = random.random(SCAN_POINTS) < (
            self.extent if self.fault == "far pass" else 0.5
        )
        self.ghosts = self._in_patch(self.true_m) & self.second
        self.timed = self.fault in ("drift", "far pass") or random.random() < 0.7

    def shared_m(self, xyz_m):
        """The part of the error that all passes share, at these true places."""
        arms_m = xyz_m - self.low_m - self.span_m / 2
        radius_m, along = np.linalg.norm(self.span_m) / 2, arms_m[:, 0] / self.span_m[0] + 0.5
        ramp = ((along - 1) / (2 * self.extent) + 1).clip(0)
        if self.fault == "turn":
            return Rotation.from_rotvec(self.axis * self.size_m / radius_m).apply(arms_m) - arms_m
        moves = {
            "shift": np.tile(self.way, (len(xyz_m), 1)),
            "scale": arms_m / radius_m,
            "bend": np.outer(np.sin(2 * np.pi * along) if self.wavy else ramp, self.way),
            "tile": np.outer(self._in_patch(xyz_m), self.way),
        }
        return self.size_m * moves.get(self.fault, 0 * xyz_m)

    def own_m(self):
        """Noise, and the error of one pass against the other."""
        noise_m = self.size_m / 2 if self.fault == "noise" else NOISE_M
        errors_m = (noise_m * self.scatter)[:, None] * self.normals
        along = (self.true_m[:, 0] - self.low_m[0]) / self.span_m[0]
        if self.fault == "drift":
            grown = np.sin(np.pi * along) if self.wavy else 1.0
            errors_m += self.size_m * np.outer(self.second * grown, self.way)
        if self.fault == "far pass":
            errors_m += self.size_m * np.outer(self.second, self.way)
        if self.fault == "ghost":
            errors_m += self.size_m * self.ghosts[:, None] * self.normals
        return errors_m

    def shares(self, tolerance_m, kept=(1, 1, 1)):
        """The true share within the tolerance at each accuracy, of the ``kept`` components."""
        own_m = self.own_m()
        errors_m = (own_m + self.shared_m(self.true_m)) * kept

        def within(values_m):
            return float(np.mean(np.linalg.norm(values_m, axis=1) <= tolerance_m))

        def in_own_frame(values_m):
            arms_m = self.true_m - self.true_m.mean(0)
            moved_m = arms_m + values_m - values_m.mean(0)
            fitted_m = Rotation.align_vectors(arms_m, moved_m)[0].apply(moved_m) - arms_m
            return max(within(values_m), within(fitted_m))

        return {
            "absolute": within(errors_m),
            "vertical": within(errors_m[:, 2:]),
            "relative": in_own_frame(errors_m),
            "local": in_own_frame(own_m * kept),
        }

    def share_on_the_ground(self, tolerance_m):
        """The share whose height is right for where they stand. A slip on a slope spoils it."""
        if self.site in BOXES:
            return 1.0
        x, y, z = (self.true_m + self.own_m() + self.shared_m(self.true_m)).T
        return float(np.mean(abs(z - ground(self.site, x, y)) <= tolerance_m))

    def faced(self, least_m):
        """The axes along which the fault moves some surface that faces that way."""
        errors_m = self.shared_m(self.true_m) + self.own_m()
        across = (abs(self.normals) > 0.5) & (abs(errors_m) > least_m + 4 * NOISE_M)
        return across.mean(0) > 0.002

    def scan(self):
        """The first pass walks along the site, and the second walks back."""
        along = (self.true_m[:, 0] - self.low_m[0]) / self.span_m[0]
        times = np.where(self.second, 200 - 90 * along, 90 * along)
        fields = {"gps_time": times, "point_source_id": (1 + self.second).astype(np.uint16)}
        xyz_m, order = self.true_m + self.own_m() + self.shared_m(self.true_m), np.argsort(times)
        cloud = pointsure.Cloud(xyz_m + ORIGIN_M, fields if self.timed else {}, None, "m", "m")
        return cloud.select(order)

    def reference(self, placed):
        """The whole site, or one end of it."""
        xyz_m, normals = surface(self.site, self.random, REFERENCE_POINTS)
        xyz_m += self.random.normal(0, 0.0003, (len(xyz_m), 1)) * normals
        return xyz_m[self._placed(xyz_m, placed)] + ORIGIN_M

    def check_points(self, placed):
        """Twenty for each direction, or a few, or only on the floor, or at one end.

        Return them, and the largest error of the scan that any of them lies on.
        """
        xyz_m, normals = surface(self.site, self.random, 6000)
        clear = self._placed(xyz_m, placed) & self._clear_of_edges(xyz_m, normals)
        chosen, pairs = [], self.site not in BOXES and placed == "well"
        for axis in [2] if placed == "floor" or self.site not in BOXES else range(3):
            rows = np.flatnonzero(clear & (abs(normals[:, axis]) > 0.8))[:60]
            own = list(rows[:1])
            while 0 < len(own) < (3 if placed == "few" else 20):
                gaps_m = np.linalg.norm(xyz_m[rows, None] - xyz_m[own], axis=2).min(1)
                own.append(rows[gaps_m.argmax()])
            chosen += own
        xyz_m, normals = xyz_m[chosen], normals[chosen]
        errors_m = self.shared_m(xyz_m)
        touched_m = np.linalg.norm(errors_m, axis=1) if pairs else abs((errors_m * normals).sum(1))
        if self.fault == "ghost":  # Further off, it is a surface that no check point lies on.
            doubled = self.size_m <= np.where(abs(normals[:, 2]) > 0.8, 0.15, 0.07)
            touched_m = self.size_m * (self._in_patch(xyz_m) & doubled & (not pairs))
        surveyed_m = xyz_m + self.random.normal(0, SURVEY_M, xyz_m.shape) + ORIGIN_M
        if pairs:  # Bare ground faces only up, so the plan needs targets.
            picked_m = xyz_m + errors_m + self.random.normal(0, NOISE_M / 2, xyz_m.shape)
            surveyed_m = np.c_[picked_m + ORIGIN_M, surveyed_m]
        return surveyed_m, float(touched_m.max())

    def _in_patch(self, xyz_m):
        places = (xyz_m - self.low_m) / self.span_m
        if self.site == "corridor":
            return places[:, 0] > 1 - self.extent
        return (places[:, :2] > 1 - self.extent**0.5).all(1)

    def _placed(self, xyz_m, placed):
        along = (xyz_m[:, 0] - self.low_m[0]) / self.span_m[0]
        return {"near end": along < 0.45, "far end": along > 0.55}.get(placed, along > -1)

    def _clear_of_edges(self, xyz_m, normals):
        boxes = BOXES.get(self.site, [((0, 0, -99), (*GROUND_M, 999))])
        edges_m = [np.add(low, end * np.array(size)) for low, size in boxes for end in (0, 1)]
        return (
            np.min([abs(xyz_m - each) for each in edges_m], axis=0) + 9 * abs(normals) > 0.5
        ).all(1)


@cache
def model_of(site):
    """An error model from another scan of the same kind of site."""
    scene = Scene(site, "none", (999_999,))
    return pointsure.ErrorModel(method="plane", sample_points=4000).fit(
        scene.scan(), scene.reference("well")
    )
