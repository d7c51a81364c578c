"""Simulated rooms and ground with known holes, and holes that are cut into real scans."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import pointsure
from pointsure.core.cloud import STATION, Station
from pointsure.geometry.mesh import cross_mesh
from pointsure.geometry.planes import principal_axes
from pointsure.simulate.building import RANGE_M

MAP_ORIGIN = np.array([500_000.0, 5_400_000.0, 100.0])


def face(random, low, high, spacing_m):
    """Random points on a rectangle whose corners differ along two axes."""
    sides_m = np.subtract(high, low, dtype=float)
    count = round(sides_m[sides_m > 0].prod() / spacing_m**2)
    return low + random.random((count, 3)) * sides_m


def faces(random, box, spacing_m, without=()):
    """The six faces of a box, which have the numbers of its six coordinates."""
    parts = []
    for number in sorted(set(range(6)) - set(without)):
        low, high = np.array(box[:3], float), np.array(box[3:], float)
        low[number % 3] = high[number % 3] = box[number]
        parts.append(face(random, low, high, spacing_m))
    return np.concatenate(parts)


def inside(xyz_m, box, margin_m=0.05):
    low, high = np.subtract(box[:3], margin_m * np.equal(box[:3], box[3:])), np.array(box[3:])
    return ((xyz_m > low) & (xyz_m < high + margin_m * np.equal(box[:3], box[3:]))).all(1)


def without(xyz_m, *boxes):
    """A box with no depth cuts the surface that it lies in."""
    return xyz_m[~np.any([inside(xyz_m, box) for box in boxes], axis=0)]


def room(size_m=(6, 5, 3), spacing_m=0.04, cabinets=(), noise_m=0.002, seed=0):
    """All that can be seen of a closed room, and of the boxes that stand in it."""
    random = np.random.default_rng(seed)
    xyz_m = faces(random, (0, 0, 0, *size_m), spacing_m)
    for box in cabinets:
        xyz_m = xyz_m[~((xyz_m >= box[:3]) & (xyz_m <= box[3:])).all(1)]
        hidden = [n for n, at in enumerate((0, 0, 0, *size_m)) if box[n] == at]
        xyz_m = np.r_[xyz_m, faces(random, box, spacing_m, hidden)]
    return xyz_m + random.normal(0, noise_m, xyz_m.shape)


def from_stations(mesh, stations_m, step_deg=0.6, rings_deg=None, noise_m=0.002, seed=0):
    """What tripods see, on a grid of angles. Each is blind within 30° of its foot."""
    headings, ups = np.meshgrid(
        np.arange(0, 360, step_deg), np.arange(-60, 90, rings_deg or step_deg)
    )
    headings, ups = np.radians([headings.ravel(), ups.ravel()])
    beams = np.c_[np.cos(ups) * np.cos(headings), np.cos(ups) * np.sin(headings), np.sin(ups)]
    random, parts, stations = np.random.default_rng(seed), [], []
    for number, place_m in enumerate(np.array(stations_m, float), 1):
        ranges_m = RANGE_M * cross_mesh(mesh, place_m, place_m + RANGE_M * beams).share
        ranges_m += random.normal(0, noise_m, len(beams))
        parts.append((place_m + ranges_m[:, None] * beams)[np.isfinite(ranges_m)])
        pose = np.eye(4)
        pose[:3, 3] = place_m
        stations.append(Station(number, pose=pose))
    numbers = np.repeat(np.arange(1, len(parts) + 1, dtype=np.uint16), [len(p) for p in parts])
    xyz_m = np.concatenate(parts)
    return pointsure.Cloud(xyz_m, {STATION: numbers}, None, "metre", stations=tuple(stations))


def rolling(plan_m):
    x, y = np.transpose(plan_m)
    return np.c_[x, y, 1.5 * np.sin(x / 15) + np.cos(y / 11)]


def flight(size_m=70, per_m2=4.0, step_m=0.0, noise_m=0.015, seed=0):
    """Two strips over rolling ground, each of that density. They share its middle third."""
    random, parts = np.random.default_rng(seed), []
    for number, west_m in enumerate((0, size_m / 3)):
        low, high = (west_m, 0, 0), (west_m + 2 * size_m / 3, size_m, 0)
        parts.append(rolling(face(random, low, high, per_m2**-0.5)[:, :2]))
        parts[-1][:, 2] += random.normal(number * step_m, noise_m, len(parts[-1]))
    strips = np.repeat(np.uint16([1, 2]), [len(each) for each in parts])
    ones = np.ones(len(strips), np.uint8)
    fields = {STATION: strips, "return_number": ones, "classification": 2 * ones}
    return pointsure.Cloud(np.concatenate(parts) + MAP_ORIGIN, fields, "EPSG:32632")


class Cut(NamedTuple):
    surface: str
    centre_m: np.ndarray
    width_m: float
    area_m2: float


def cut_holes(xyz_m, count, seed, outdoors=False, classes=None):
    """Cut squares and discs where the scan is flat and whole. Return the rest, and the cuts.

    Half are as narrow as may be: 0.5 m, or ten spacings. Outdoors, all above a cut goes with it.
    """
    random, tree = np.random.default_rng(seed), KDTree(xyz_m * [1, 1, not outdoors])
    kept, cuts = np.ones(len(xyz_m), bool), []
    evenly = np.unique(random.permutation(xyz_m) // 0.25, axis=0) * 0.25 + 0.125
    for row in random.permutation(tree.query(evenly * [1, 1, not outdoors])[1])[:3000]:
        centre_m = xyz_m[row]
        spacing_m = tree.query(tree.data[row], [60])[0][0] * np.sqrt(np.pi / 60)
        width_m = max(0.5, 10 * spacing_m) * random.choice([1, random.uniform(1, 2.5)])
        if any(math.dist(centre_m, c.centre_m) < 1.2 * (width_m + c.width_m) for c in cuts):
            continue
        rows = np.array(tree.query_ball_point(tree.data[row], 1.3 * width_m))
        axes = np.eye(3) if outdoors else principal_axes(xyz_m[rows] - centre_m)
        turn = Rotation.from_rotvec(axes[2] * random.uniform(0, np.pi))
        local_m = (xyz_m[rows] - centre_m) @ turn.apply(axes).T
        on = classes[rows] == 2 if classes is not None else abs(local_m[:, 2]) < 0.1 * width_m
        edges_m = np.linspace(-0.9, 0.9, 7) * width_m
        counts = np.histogram2d(*local_m[on, :2].T, [edges_m, edges_m])[0]
        upright = abs(axes[2, 2]) < 0.2
        on &= classes is None or classes[row] == 2
        whole = counts.min() >= 3 and counts.mean() >= 9 and on.mean() > 0.9
        if not (whole and (upright or abs(axes[2, 2]) > 0.95)):
            continue
        disc = random.random() < 0.5
        kept[rows[np.linalg.norm(local_m[:, :2], 2 if disc else np.inf, axis=1) < width_m / 2]] = (
            False
        )
        surface = "ground" if outdoors else "walls" if upright else "level surfaces"
        cuts.append(Cut(surface, centre_m, width_m, width_m**2 * (np.pi / 4 if disc else 1)))
        if len(cuts) == count:
            break
    return xyz_m[kept], cuts


def area_found(holes, cut):
    """As a share of the cut's own, or NaN."""
    near = [h for h in holes if math.dist(h.centre, cut.centre_m) < cut.width_m / 2]
    return max((each.area_m2 for each in near), default=np.nan) / cut.area_m2
