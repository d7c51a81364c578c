"""Change beside py4dgeo: agreement, speed, false alarms and detection

Each real scene is split by its passes into two epochs, between which nothing moved. It needs
``pip install py4dgeo``.
Run ``python -m benchmarks.change [speed] [quality] [regions] [--core-points N]`` for a part.
"""

import argparse
import logging
import time
import warnings
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

import pointsure
from benchmarks.common import labelled, pair, store
from pointsure.core.threads import thread_count
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation
from pointsure.geometry.radius import planes_in_radius
from pointsure.geometry.tree import build_tree
from pointsure.stats.blocks import Blocks, deal_blocks

RADII_M = {"hall": 0.15, "bunny": 0.002, "town": 1.0}
PATCH_RADII, MOVED_SHARE, SEEDS = 10, 0.1, (0, 1, 2)
FLAT_RATIO = 0.2


@cache
def peer():
    import py4dgeo

    logging.getLogger("py4dgeo").disabled = True  # Or it writes a log in the working folder.
    py4dgeo.set_num_threads(thread_count())
    return py4dgeo


def peer_change(before_m, after_m, core_m, normals, radius_m, depth_m):
    """Return the distances and the levels in mm. Without normals, it fits its own."""
    distances_m, found = peer().M3C2(
        epochs=(peer().Epoch(before_m), peer().Epoch(after_m)),
        corepoints=core_m,
        corepoint_normals=normals,
        normal_radii=[2 * radius_m],
        cyl_radius=radius_m,
        max_distance=depth_m,
    ).run()  # fmt: skip
    return 1000 * distances_m, 1000 * found["lodetection"]


@cache
def epochs(name):
    town = sorted(labelled().glob("airborne/t*/town_*.laz")) if name == "town" else None
    cloud = pointsure.read(town or pair(name)[0])
    ids = cloud.fields["point_source_id"]
    first = np.unique(ids, return_inverse=True)[1] % 2 == 0
    return [pointsure.Cloud(cloud.xyz[k], {"point_source_id": ids[k]}) for k in (first, ~first)]


def index_of(xyz_m):
    return PointIndex.of(build_tree(xyz_m))


def speed(name, size):
    """The cylinder is three radii deep, so that py4dgeo's pieces of it meet at no core point."""
    (before, after), radius_m = (each.xyz for each in epochs(name)), RADII_M[name]
    core_m = np.random.default_rng(0).permutation(after)[:size]
    normals = planes_in_radius(index_of(after), core_m, 2 * radius_m).normals
    core_m, normals = (each[np.isfinite(normals[:, 0])] for each in (core_m, normals))
    core = pointsure.Cloud(core_m, dict(zip(("nx", "ny", "nz"), normals.T, strict=True)))
    depth_m = 2.999 * radius_m
    scales = {"cylinder_radius_m": radius_m, "max_depth_m": depth_m}
    ours = partial(pointsure.change, before, after, core_points=core, lod="m3c2", **scales)
    theirs = partial(peer_change, before, after, core_m, normals, radius_m, depth_m)
    fields, wanted = ours().cloud.fields, theirs()
    alike = np.isclose([fields["change_mm"], fields["lod95_mm"]], wanted, 0, 0.01, equal_nan=True)
    scene = f"{name}, {len(core):,}"
    yield [scene, "`m3c2`, normals given", f"{alike.all(0).mean():.2%}", *times(ours, theirs)]
    ours = partial(pointsure.change, before, after, core_points=core_m, **scales)
    theirs = partial(peer_change, before, after, core_m, None, radius_m, depth_m)
    yield [scene, "`calibrated`, normals fitted", "", *times(ours, theirs)]


def times(ours, theirs):
    """Their times by the clock, and the ratios by the clock and by CPU time."""
    seconds = []
    for job in (ours, theirs):
        start = np.array([time.perf_counter(), time.process_time()])
        job()
        seconds.append([time.perf_counter(), time.process_time()] - start)
    own_s, peer_s = seconds
    return [f"{own_s[0]:.2f} s", f"{peer_s[0]:.2f} s", *(f"{r:.1f}" for r in peer_s / own_s)]


def patches(xyz_m, centres_m, radius_m, random):
    """Mark a tenth of the points, in balls round some of the centres."""
    tree, moved = KDTree(xyz_m), np.zeros(len(xyz_m), bool)
    for centre_m in random.permutation(centres_m):
        moved[tree.query_ball_point(centre_m, radius_m)] = True
        if moved.mean() > MOVED_SHARE:
            break
    return moved


def quality(name, size):
    """Yield a row for each method. With ``stable``, it learns on blocks that are not scored."""
    before, after = epochs(name)
    random = np.random.default_rng(0)
    rows = random.permutation(len(after))[:size]
    taught = deal_blocks(Blocks.over(after.xyz).of(after.xyz), 2, 0) == 0
    scored = ~taught[rows]
    still = pointsure.change(before, after, core_points=after.xyz[rows])
    scales, still_mm = still.summary.scales, still.cloud.fields["change_mm"]
    move_m, radius_m = 2 * np.nanquantile(abs(still_mm), 0.95) / 1000, scales.cylinder_radius_m

    def methods(xyz_m, moved):
        """For each method, the core points' change and whether it is significant."""
        later, core_m = pointsure.Cloud(xyz_m, after.fields), xyz_m[rows]
        found = {}
        for title, stable in (("default", None), ("`--stable`", xyz_m[taught & ~moved])):
            result = pointsure.change(before, later, core_points=core_m, stable=stable)
            fields = result.cloud.fields
            found[f"pointsure, {title}"] = fields["change_mm"], fields["significant"] > 0
        normals = planes_in_radius(index_of(xyz_m), core_m, scales.normal_radius_m).normals
        normals[np.isnan(normals[:, 0])] = 0, 0, 1
        depth_m = max(radius_m, 2 * move_m)
        return found, peer_change(before.xyz, xyz_m, core_m, normals, radius_m, depth_m)

    def with_peer(found, change_mm, lod_mm):
        tuned = f"py4dgeo, error of {extra_mm / 1.96:.2g} mm"
        levels = {"py4dgeo": lod_mm, tuned: lod_mm + extra_mm}
        return found | {title: (change_mm, abs(change_mm) > each) for title, each in levels.items()}

    found, (peer_mm, lod_mm) = methods(after.xyz, np.zeros(len(after), bool))
    alarms = found["pointsure, default"][1][np.isfinite(still_mm)].mean()
    excess_mm = np.nan_to_num(abs(peer_mm) - lod_mm, nan=-np.inf)[np.isfinite(peer_mm)]
    extra_mm = max(np.quantile(excess_mm, 1 - alarms, method="lower"), 0)
    unmoved = with_peer(found, peer_mm, lod_mm)

    index = index_of(after.xyz)
    planes = planes_in_radius(index, after.xyz, scales.normal_radius_m)
    normals = Orientation.of(index).orient(after.xyz, np.nan_to_num(planes.normals))
    flat = (planes.variances_m2[:, 2] < FLAT_RATIO**2 * planes.variances_m2[:, 1])[rows]
    hits = {title: [] for title in unmoved}
    for seed in SEEDS:
        centres_m = after.xyz[rows[np.isfinite(still_mm)]]
        moved = patches(after.xyz, centres_m, PATCH_RADII * radius_m, np.random.default_rng(seed))
        found, theirs = methods(after.xyz + move_m * moved[:, None] * normals, moved)
        for title, (_, flagged) in with_peer(found, *theirs).items():
            counted = moved[rows] & scored
            hits[title].append((flagged[counted], flagged[counted & flat]))
    for title, (change_mm, flagged) in unmoved.items():
        finite = np.isfinite(change_mm) & scored
        figures = [f"{finite.sum() / scored.sum():.0%}", f"{flagged[finite].mean():.1%}"]
        for trials in zip(*hits[title], strict=True):
            each = [trial.mean() for trial in trials]
            figures.append(
                f"{np.concatenate(trials).mean():.0%} ({min(each):.0%} to {max(each):.0%})"
            )
        yield [f"{name}, {1000 * move_m:.3g} mm", title, *figures]


def false_regions(name):
    summary = pointsure.change(*epochs(name)).summary
    kinds = [region.kind for region in summary.regions]
    moved = kinds.count("moved")
    return [name, moved + summary.explained_groups, moved, len(kinds) - moved]


def main(parts=("speed", "quality", "regions"), size=None):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    if "speed" in parts:
        header = ["Scene, and core points", "Job", "Within 0.01 mm", "pointsure", "py4dgeo"]
        rows = (row for name in RADII_M for row in speed(name, size or 200_000))
        store("change.speed", [*header, "Ratio", "By CPU time"], rows)
    if "quality" in parts:
        header = ["Scene, and move", "Method", "Measured", "False alarms", "Found", "On flat parts"]
        store(
            "change.detection",
            header,
            (row for name in RADII_M for row in quality(name, size or 15_000)),
        )
    if "regions" in parts:
        header = ["Scene", "Groups of significant points", "Regions moved", "Appeared or vanished"]
        store("change.regions", header, map(false_regions, RADII_M))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "quality", "regions"])
    parser.add_argument("--core-points", type=int)
    given = parser.parse_args()
    main(given.parts, given.core_points)
