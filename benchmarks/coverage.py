"""Holes that are found, places to stand, densities, and the time that ``coverage`` takes."""

import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import pointsure
from benchmarks import coverage_scenes as scenes
from benchmarks.common import copy_seconds, labelled, real, repeated, span, spawn, store
from pointsure.geometry.mesh import cross_mesh
from pointsure.simulate.building import EYE_M, LAYOUTS, Building

SEED = 200
"""The thresholds were set on lower seeds."""


def airborne(name):
    return sorted(labelled().glob(f"airborne/t*/{name}_*.laz"))


def real_scans():
    """Each name, its clouds, the holes to cut in each, and whether it is outdoors."""
    yield "`hall`", [real("pairs/hall/scan.laz")], 60, False
    yield "`open-space`", [real("pairs/open-space/scan.laz")] * 3, 20, False
    yield "`stations`", [real("drift/stations/truth.laz")] * 3, 20, False
    yield "Offices", sorted(labelled().glob("rooms/t*/*.laz"))[::2], 4, False
    yield "Building site", [real("change/construction/before.ply")] * 2, 20, False
    for name in "town", "village":
        yield f"The {name}", [airborne(name)], 40, True


def empty_in_plan(xyz_m, cut):
    """The baseline: the empty cells of a raster in plan round the cut, as a share of its area."""
    edges_m = np.linspace(-1, 1, 11) * cut.width_m
    offsets_m = xyz_m[abs(xyz_m[:, 0] - cut.centre_m[0]) < cut.width_m, :2] - cut.centre_m[:2]
    parts = ndimage.label(np.histogram2d(*offsets_m.T, [edges_m, edges_m])[0] == 0)[0]
    cells = np.sum(parts == parts[5, 5]) if parts[5, 5] else np.nan
    return cells * (cut.width_m / 5) ** 2 / cut.area_m2


def holes(seed=SEED):
    everything = []
    for name, paths, count, outdoors in real_scans():
        shares = defaultdict(list)
        for number, path in enumerate(paths):
            cloud = pointsure.read(path)
            classes = cloud["classification"] if isinstance(path, list) else None
            xyz_m, cuts = scenes.cut_holes(cloud.xyz_m, count, seed + number, outdoors, classes)
            found = pointsure.coverage(xyz_m).summary.holes
            for cut in cuts:
                shares[cut.surface].append(
                    [scenes.area_found(found, cut), empty_in_plan(xyz_m, cut)]
                )
        for surface, pairs in sorted(shares.items()):
            everything += pairs
            yield name, surface, *_scores(pairs)
    yield "All", "", *_scores(everything)


def _scores(pairs):
    own, plain = np.transpose(pairs)
    errors = 100 * (own[np.isfinite(own)] - 1)
    right = [np.sum(abs(each - 1) <= 0.2) for each in (own, plain)]
    return len(own), len(errors), right[0], span(errors, "+.0f") if len(errors) else "", right[1]


def complete_rooms(count=20):
    random, listed = np.random.default_rng(SEED), []
    for seed in range(SEED, SEED + count):
        x, y, z = random.uniform([5, 4, 2.5], [10, 8, 4])
        cabinets = [(1, 1, 0, 1.8, 2.5, random.uniform(0.5, 2)), (x - 2, 0, 0, x, 0.6, 2)]
        cabinets.append((x - 2, y - 1.6, 0, x - 1.5, y - 1.1, z))
        xyz_m = scenes.room(
            (x, y, z), random.uniform(0.02, 0.08), cabinets, random.uniform(0, 0.01), seed
        )
        turn = Rotation.from_euler("zx", random.uniform(0, [90, 20]), degrees=True)
        summary = pointsure.coverage(turn.apply(xyz_m), spacing_mm=120).summary
        listed.append([bool(summary.holes), summary.verdict.result == "pass"])
    yield count, *np.sum(listed, axis=0)


def _seen(building, stations_m, spots_m):
    """Which of the true surface's spots each tripod would see."""
    lines_m = spots_m - np.reshape(stations_m, (-1, 1, 3))
    ranges_m = np.linalg.norm(lines_m, axis=2)
    ends_m = spots_m - 0.01 * lines_m / ranges_m[:, :, None]
    clear = [
        cross_mesh(building.mesh, *each).triangle < 0
        for each in zip(stations_m, ends_m, strict=True)
    ]
    return np.array(clear) & (lines_m[:, :, 2] > -0.87 * ranges_m) & (ranges_m < 30)


def _true_surface(building, random):
    """Return even spots on all that can be seen, and the places at which a tripod can stand."""
    places_m = building.places_m(60)
    xyz_m = scenes.from_stations(building.mesh, places_m, 3, noise_m=0).xyz
    floor_m = xyz_m[xyz_m[:, 2] < 0.001]
    floor_m = floor_m[np.unique(floor_m[:, :2] // 0.5, axis=0, return_index=True)[1]]
    room_m = KDTree(xyz_m[abs(xyz_m[:, 2] - 1) < 0.8, :2]).query(floor_m[:, :2])[0]
    free_m = random.permutation(floor_m[room_m > 0.4] + [0, 0, EYE_M])
    xyz_m = np.r_[xyz_m, scenes.from_stations(building.mesh, free_m[:100], 2, noise_m=0).xyz]
    return xyz_m[np.unique(xyz_m // 0.3, axis=0, return_index=True)[1]], free_m


def stands(seeds=range(SEED, SEED + 3)):
    everything = []
    for layout in LAYOUTS:
        filled = []
        for seed in seeds:
            building, random = Building.of(layout, seed), np.random.default_rng(seed)
            spots_m, free_m = _true_surface(building, random)
            stations_m = (
                building.places_m(13)[1::2] if layout != "bays" else building.places_m(13)[:6]
            )
            summary = pointsure.coverage(
                scenes.from_stations(building.mesh, stations_m, 0.7)
            ).summary
            missing_m = spots_m[~_seen(building, stations_m, spots_m).any(0)]
            chosen_m = np.array([each.centre for each in summary.stands[:3]])
            others = _seen(building, free_m[:90], missing_m)
            by_chance = others[: len(others) // 3 * 3].reshape(-1, 3, len(missing_m)).any(1).mean()
            best = np.zeros(len(missing_m), bool)
            for _ in range(3):
                best |= others[(others & ~best).sum(1).argmax()]
            filled.append(
                [_seen(building, chosen_m, missing_m).any(0).mean(), by_chance, best.mean()]
            )
        own, by_chance, best = 100 * np.transpose(filled)
        yield layout, *(span(each, ".0f") for each in (own, by_chance, best)), span(own / by_chance)
        everything += filled
    means = 100 * np.mean(everything, axis=0)
    yield "The mean of all", *(f"{each:.0f}" for each in means), f"{means[0] / means[1]:.1f}"


def densities(folder):
    for name in "town", "village":
        cloud = pointsure.read(airborne(name))
        first = pointsure.coverage(cloud, quality_level="QL2").summary.first_returns
        plan_m = cloud.xyz[cloud["return_number"] == 1, :2]
        blocks = np.floor(plan_m / first.block_m).astype(int)
        counts = np.zeros(np.ptp(blocks, axis=0) + 1, int)
        np.add.at(counts, tuple((blocks - blocks.min(0)).T), 1)
        inner = ndimage.binary_erosion(counts > 0, np.ones((3, 3)))
        plain = counts[inner].sum() / (inner.sum() * first.block_m**2)
        yield (
            f"The {name}",
            f"{first.density_per_m2:.3f}",
            f"{plain:.3f}",
            _by_pdal(cloud, folder),
        )


def _by_pdal(cloud, folder):
    if not shutil.which("pdal"):
        return "not installed"
    pointsure.write(cloud.select(cloud["return_number"] == 1), path := folder / "first.las")
    words = [
        "pdal",
        "info",
        "--boundary",
        "--filters.hexbin.edge_size=1",
        "--filters.hexbin.threshold=1",
    ]
    words += ["--filters.hexbin.smooth=false", path]
    return f"{json.loads(subprocess.check_output(words))['boundary']['density']:.3f}"


def speed(folder):
    spawn("coverage", real("pairs/open-space/scan.laz"), "-o", folder / "out.laz")  # It compiles.
    for times in 1, 10:
        scan = repeated(real("pairs/hall/scan.laz"), folder / "scan.laz", times)
        usage = spawn("coverage", scan, "-o", folder / "out.laz")
        copy = copy_seconds(folder / "out.laz")
        figures = usage.seconds, copy, usage.seconds / copy, usage.gigabytes
        yield f"{1.743822 * times:.1f}", *(f"{each:.1f}" for each in figures)


def main(*names):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    names = names or ("holes", "rooms", "stands", "densities", "speed")
    with tempfile.TemporaryDirectory() as folder:
        if "holes" in names:
            header = [
                "Scan",
                "Cut into",
                "Holes",
                "Found",
                "Area within 20%",
                "Error of the area, %",
            ]
            store("coverage.holes", [*header, "Within 20% by a raster in plan"], holes())
        if "rooms" in names:
            header = ["Complete rooms", "With any hole listed", "Pass a spacing of 120 mm"]
            store("coverage.rooms", header, complete_rooms())
        if "stands" in names:
            header = ["Building", "Suggested, %", "Random, %", "Knowing the truth, %"]
            store("coverage.stands", [*header, "Suggested over random"], stands())
        if "densities" in names:
            header = ["Scan", "pointsure", "NumPy, in the same blocks", "PDAL, in its own hexagons"]
            store("coverage.densities", header, densities(Path(folder)))
        if "speed" in names:
            header = ["Million points", "Seconds", "The copy, s", "Times the copy", "Memory, GB"]
            store("coverage.speed", header, speed(Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
