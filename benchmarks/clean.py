"""What ``clean`` removes and what it keeps, beside DUFOMap and a statistical filter

``python -m benchmarks.clean [transients] [reflections] [strays] [speed]`` runs only those parts.
The first needs ``pip install dufomap``.
"""

import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree

import pointsure
from benchmarks import clean_scenes as scenes
from benchmarks.common import copy_seconds, labelled, pair, repeated, spawn, store
from pointsure.core.cloud import STATION
from pointsure.simulate.building import LAYOUTS

SEEDS = (200, 201)
DUFOMAP_SETTINGS = (0.1, 0.2, 2), (0.25, 0.2, 1)
"""Its cell, and its two margins: in metres, and in cells."""


def gone(scene):
    with TemporaryDirectory() as folder:
        path = scene.trajectory(Path(folder))
        return pointsure.clean(scene.cloud, trajectory=path, mark=True).cloud["outlier"] > 0


def gone_by_dufomap(scene, settings):
    from dufomap import dufomap

    frames = np.unique(scene.cloud[STATION], return_inverse=True)[1]
    poses = [[*place_m, 1, 0, 0, 0] for place_m in scene.path_m[:, 1:]]
    peer, found = dufomap(*settings, num_threads=2), np.zeros(len(frames), bool)
    for frame, pose in enumerate(poses):
        peer.run(scene.cloud.xyz[frames == frame], pose, cloud_transform=False)
    peer.oncePropagateCluster(if_propagate=True, if_cluster=False)
    for frame, pose in enumerate(poses):
        found[frames == frame] = peer.segment(scene.cloud.xyz[frames == frame], pose, False)
    return found


def share(parts, digits):
    """The share of true values in all the parts together, and its range over them."""
    if not (parts := [each for each in parts if len(each)]):
        return ""
    whole, *ends = (
        f"{100 * each:.{digits}f}"
        for each in (np.concatenate(parts).mean(), *np.sort(list(map(np.mean, parts)))[[0, -1]])
    )
    return f"{whole}%" if ends[0] == ends[1] else f"{whole}% ({ends[0]} to {ends[1]})"


def transient_rows(title, own):
    methods = {"pointsure": gone} | {
        f"DUFOMap, {each[0]} m": lambda scene, each=each: gone_by_dufomap(scene, each)
        for each in DUFOMAP_SETTINGS
    }
    for name, method in methods.items():
        found = [(scene, method(scene)) for scene in own]
        yield [
            title,
            name,
            share([~left[scene.truth == 0] for scene, left in found], 2),
            share([~left[scene.thin] for scene, left in found if scene.thin is not None], 1),
            share([left[scene.truth > 0] for scene, left in found], 1),
        ]


def transients():
    cases = {
        "Simulated walks": lambda: [scenes.walk(each, SEEDS[0]) for each in LAYOUTS],
        "The same, 30 mm of drift": lambda: [scenes.walk(each, SEEDS[1], 0.03) for each in LAYOUTS],
        "Real `walk`, true poses": lambda: [scenes.real_walk("truth", seed) for seed in SEEDS],
        "Real `walk`, 62 mm of drift": lambda: [scenes.real_walk("lio", seed) for seed in SEEDS],
        "Five simulated stations": lambda: [scenes.stations(seed, 0.01) for seed in SEEDS],
    }
    header = ["Scenes", "Method", "Static points stay", "Thin things stay", "Transient points go"]
    rows = (row for title, own in cases.items() for row in transient_rows(title, own()))
    store("clean.transients", header, rows)


def reflection_row(kind):
    own = [scenes.glazed(kind, seed, 30, drift_m=0.03 * (seed % 2)) for seed in range(200, 206)]
    found = [(scene, gone(scene)) for scene in own]
    return [
        kind.capitalize(),
        len(own),
        share([~left[scene.truth == 0] for scene, left in found], 2),
        share([left[scene.truth > 0] for scene, left in found], 1),
    ]


def reflections():
    kinds = "mirror", "window", "wet floor", "doorway"
    header = ["Simulated", "Rooms", "Real points stay", "Reflections go"]
    store("clean.reflections", header, map(reflection_row, kinds))


def gone_by_statistics(xyz_m):
    gaps_m = KDTree(xyz_m, balanced_tree=False).query(xyz_m, 9, workers=2)[0][:, 1:].mean(1)
    return gaps_m > gaps_m.mean() + 3 * gaps_m.std()


def stray_cases():
    """Yield each cloud with the points that went, and the groups of its points by name."""

    def cleaned(cloud):
        return cloud, pointsure.clean(cloud, mark=True).cloud["outlier"] > 0

    scan, reference = (pointsure.read(path) for path in pair("hall"))
    alone_m = KDTree(scan.xyz, balanced_tree=False).query(scan.xyz, 2, workers=2)[0][:, 1]
    off_m = KDTree(reference.xyz, balanced_tree=False).query(scan.xyz, 1, 0, 2, 0.03, 2)[0]
    yield (
        *cleaned(scan),
        {
            "`hall`, over 2 m from any other": alone_m > 2,
            "`hall`, within 30 mm of the reference": np.isfinite(off_m),
        },
    )
    for name in "town", "village":
        tiles = pointsure.read(sorted(labelled().glob(f"airborne/test/{name}*.laz")))
        cloud, kinds = scenes.with_birds(tiles, SEEDS[0], 100)
        codes = np.r_[tiles["classification"], np.zeros((kinds > 0).sum())]
        groups = {"ground": codes == 2, "buildings": codes == 6, "vegetation": abs(codes - 4) <= 1}
        groups |= {"added birds": kinds == 1, "added low points": kinds == 2}
        yield *cleaned(cloud), {f"`{name}`, {group}": rows for group, rows in groups.items()}
    cloud, ground = scenes.forest(SEEDS[0])
    yield *cleaned(cloud), {"Forest, ground under the canopy": ground & (cloud.xyz[:, 0] > 6)}
    scene = scenes.tripod(SEEDS[0])
    groups = {"mixed pixels": scene.truth > 0, "thin things": scene.thin, "all": scene.truth == 0}
    yield scene.cloud, gone(scene), {f"Tripod, {group}": rows for group, rows in groups.items()}


def strays():
    rows = []
    for cloud, left, groups in stray_cases():
        plain = gone_by_statistics(cloud.xyz)
        for title, own in groups.items():
            rows.append([title, f"{own.sum():,}", share([left[own]], 2), share([plain[own]], 2)])
    store("clean.strays", ["Points", "Count", "pointsure removes", "Statistical filter"], rows)


def speed_row(title, scan, *options):
    output = scan.with_stem("cleaned")
    usage = spawn("clean", scan, "-o", output, *options)
    points = pointsure.info(output).summary.points
    ratio = usage.seconds / copy_seconds(output)
    return [title, f"{points:,}", f"{usage.seconds:.1f}", f"{ratio:.1f}", f"{usage.gigabytes:.2f}"]


def speed_rows(folder):
    for count in 1, 10:
        yield speed_row("`hall`", repeated(pair("hall")[0], folder / "hall.laz", count))
    for frames, points in (100, 10_000), (400, 25_000):
        scene = scenes.walk("loop", SEEDS[0], 0.03, frames, points)
        pointsure.write(scene.cloud, scan := folder / f"walk-{frames}.laz")
        yield speed_row(
            "A walk, with its trajectory", scan, "--trajectory", scene.trajectory(folder)
        )


def speed():
    with TemporaryDirectory() as folder:
        header = ["Scan", "Points kept", "Seconds", "Times a copy by laspy", "GB"]
        store("clean.speed", header, speed_rows(Path(folder)))


PARTS = {part.__name__: part for part in (transients, reflections, strays, speed)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
