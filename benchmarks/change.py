"""Change: false alarms, detection, stable ground and volumes; and speed beside py4dgeo

Each real scene is split by its passes into two epochs, between which nothing moved. The parts
``speed`` and ``quality`` need ``pip install py4dgeo``.
Run ``python -m benchmarks.change [PART]... [--core-points N]`` for some of ``PARTS``.
"""

import argparse
import logging
import time
import warnings
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import binned_statistic_2d

import pointsure
from benchmarks import change_scenes
from benchmarks.common import labelled, pair, span, store
from pointsure.core.threads import thread_count
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation
from pointsure.geometry.radius import planes_in_radius
from pointsure.geometry.tree import build_tree
from pointsure.stats.blocks import Blocks, deal_blocks
from pointsure.stats.metrics import robust_sigma
from tests.sites import ground

RADII_M = {"hall": 0.15, "bunny": 0.002, "town": 1.0}
PATCH_RADII, MOVED_SHARE, SEEDS = 10, 0.1, (0, 1, 2)
FLAT_RATIO = 0.2
PARTS = "speed", "quality", "regions", "stable", "volumes"
TRIAL_SEEDS, STABLE_SEEDS = range(2000, 2020), range(1000, 1010, 2)
"""No setting was chosen on these."""
PLAIN_CELL_M = 0.3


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
    alarms = f"{summary.counts.significant / summary.counts.measured:.1%}"
    return [name, alarms, moved + summary.explained_groups, moved, len(kinds) - moved]


def plain_volume_m3(scene):
    """The difference of two rasters of mean heights, in the cells where it exceeds their error."""
    edges_m = np.arange(-change_scenes.SITE_M, change_scenes.SITE_M, PLAIN_CELL_M)
    before_m, after_m = (
        binned_statistic_2d(*each.T, "mean", edges_m).statistic for each in scene[:2]
    )
    change_m = (after_m - before_m)[np.isfinite(after_m - before_m)]
    return abs(change_m[abs(change_m) > 1.96 * robust_sigma(change_m)].sum()) * PLAIN_CELL_M**2


def volume_row(number, kind):
    trials = []
    for seed in TRIAL_SEEDS:
        scene = kind(np.random.default_rng([number, seed]))
        regions = pointsure.change(scene.before_m, scene.after_m).summary.regions
        size_m3 = abs(sum(region.volume_m3 or 0 for region in regions))
        doubt_m3 = sum(region.volume_u95_m3 or 0 for region in regions)
        plain_m3 = np.nan if kind is change_scenes.wall else plain_volume_m3(scene)
        trials.append([len(regions), *np.divide([size_m3, doubt_m3, plain_m3], scene.volume_m3)])
    counts, sizes, doubts, plain = np.transpose(trials)
    return [
        kind.__name__.capitalize(),
        *(f"{each.sum()} of {len(trials)}" for each in (counts == 1, abs(sizes - 1) <= doubts)),
        span(sizes - 1, "+.1%"),
        f"{np.median(doubts):.0%} ({span(doubts, '.0%')})",
        "" if np.isnan(plain).all() else span(plain - 1, "+.1%"),
    ]


def stable_row(title, share, changed):
    """``changed`` gives the later epoch of a seed, as it is where the site has changed."""
    answers, alarms, found = [], [], []
    for seed in STABLE_SEEDS:
        before, after = ground(seed, shared_m=0.002), ground(seed + 1, shared_m=0.002)
        moved, still = after[:, 0] < 10 * share, after[:, 0] > 10 * share + 0.3
        after[moved] = changed(seed + 1)[moved]
        result = pointsure.change(before, after)
        level, fields = result.summary.level, result.cloud.fields
        answers.append(not (level.cannot_tell or level.doubt))
        if answers[-1]:
            plain = abs(fields["change_mm"]) > 1.96 * robust_sigma(
                fields["change_mm"][np.isfinite(fields["change_mm"])]
            )
            alarms.append(fields["significant"][still].mean())
            found.append([fields["significant"][moved].mean(), plain[moved].mean()])
    figures = [span(each, ".0%") for each in (alarms, *np.transpose(found))] if found else [""] * 3
    return [f"{title}, {share:.0%}", f"{answers.count(False)} of {len(answers)}", *figures]


def stable_rows():
    kinds = {
        "Lifted": lambda seed: ground(seed, shared_m=0.002) + np.array([0, 0, 0.012]),
        "Dug": lambda seed: ground(seed, shared_m=0.012, width=6),
    }
    for title, changed in kinds.items():
        for share in (1 / 3, 1 / 2, 2 / 3, 0.9):
            yield stable_row(title, share, changed)


def main(parts=PARTS, size=None):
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
        header = [
            "Scene",
            "False alarms",
            "Groups of them",
            "Regions moved",
            "Appeared or vanished",
        ]
        store("change.regions", header, map(false_regions, RADII_M))
    if "stable" in parts:
        header = ["Site, and its share", "Cannot tell", "False alarms", "Found", "Found, plainly"]
        store("change.stable", header, stable_rows())
    if "volumes" in parts:
        header = ["Kind", "One region", "The range holds", "Error", "Half-width", "Error, plainly"]
        store("change.volumes", header, (volume_row(*k) for k in enumerate(change_scenes.KINDS)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--core-points", type=int)
    given = parser.parse_args()
    main(given.parts, given.core_points)
