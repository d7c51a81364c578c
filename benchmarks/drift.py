"""What ``adjust`` mends: simulated walks and networks, real scans, weak strips and a large scan

``python -m benchmarks.drift [trials] [real] [strips] [hall] [large]`` runs only those parts.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import pointsure
from benchmarks.common import copy_seconds, pair, span, spawn, store
from benchmarks.common import real as real_path
from pointsure.simulate.building import LAYOUTS, Building
from tests.rooms import apart_mm, spoiled, without_common_motion

ID = "point_source_id"
SEEDS = range(1000, 1013)
"""None of them took part in setting anything."""
KINDS = {"walks": (80, 2000), "networks": (20, 8000)}
"""How many frames or stations a scan has, and the points of each."""
NOISE_MM = 5.0


class Trial(NamedTuple):
    before_mm: float
    after_mm: float
    """Both leave out the directions that the result names as free."""
    whole_mm: float
    has_free: bool
    exits_3: bool
    ratios: np.ndarray
    """Of the whole error to ``position_sigma_mm``, for some of the points."""


def fixed_error_mm(true_m, xyz_m, axes):
    """The RMS error along some axes, after the rigid fit that suits those best."""
    errors_m = (without_common_motion(true_m, xyz_m) - true_m) @ axes.T
    arms_m = true_m - true_m.mean(0)
    slopes = np.concatenate([np.c_[0 * arms_m + axis, np.cross(arms_m, axis)] for axis in axes])
    gaps_m = errors_m.T.ravel()
    left_m = gaps_m - slopes @ np.linalg.lstsq(slopes, gaps_m, rcond=1e-6)[0]
    return 1000 * np.sqrt((left_m**2).sum() / len(true_m))


def named_free(passes):
    """The buildings follow the axes, so a free direction is scored as the axis nearest to it."""
    names = {
        name.removeprefix("shift along ") for row in passes for name in row.free if "shift" in name
    }
    axes = [
        np.eye(3)["xyz".index(n)] if n in "xyz" else np.float64(n.strip("()").split(","))
        for n in names
    ]
    return {int(abs(axis).argmax()) for axis in axes}


def trial(layout, kind, seed):
    random = np.random.default_rng([seed, LAYOUTS.index(layout), len(kind)])
    drift_m = random.choice([random.uniform(0.05, 1), random.uniform(1, 5)])
    survey = Building.of(layout, seed).scan(*KINDS[kind], drift_m, NOISE_MM / 1000, seed)
    # Half of the walks have only times, and the stations have only ids.
    field = "gps_time" if kind == "walks" and seed % 2 else ID
    names = {field, "gps_time"} if kind == "walks" else {ID}
    result = pointsure.adjust(replace(survey.cloud, fields={n: survey.cloud[n] for n in names}))
    found, rows = result.summary.passes, np.s_[::20]
    true_m, given_m, mended_m = survey.true_m[rows], survey.cloud.xyz[rows], result.cloud.xyz[rows]
    free = named_free(found.passes)
    axes = np.delete(np.eye(3), list(free) if len(free) < 3 else [], axis=0)
    errors_mm = 1000 * np.linalg.norm(without_common_motion(true_m, mended_m) - true_m, axis=1)
    return Trial(
        before_mm=fixed_error_mm(true_m, given_m, axes),
        after_mm=fixed_error_mm(true_m, mended_m, axes),
        whole_mm=apart_mm(true_m, mended_m),
        has_free=bool(free),
        exits_3=found.contradicts,
        ratios=errors_mm / result.cloud["position_sigma_mm"][rows],
    )


def trial_row(title, done):
    mended = [each.after_mm <= 2 * NOISE_MM for each in done]
    ratios = np.concatenate([each.ratios for each in done])
    return [
        title,
        len(done),
        sum(mended),
        sum(each.whole_mm <= 2 * NOISE_MM for each in done),
        sum(each.has_free for each in done),
        sum(each.after_mm > each.before_mm + NOISE_MM for each in done),
        sum(each.exits_3 for each in done),
        sum(not (good or each.exits_3) for good, each in zip(mended, done, strict=True)),
        f"{np.mean(ratios < 2):.1%}",
        f"{np.nanmedian(ratios):.2f}",
    ]


def trials(seeds=SEEDS):
    done = {
        f"{layout.capitalize()}, {kind}": [trial(layout, kind, seed) for seed in seeds]
        for layout in LAYOUTS
        for kind in KINDS
    }
    done["All"] = [each for own in done.values() for each in own]
    counts = "Scans", "Mended", "Mended in every direction", "With a free shift", "Worse", "Exit 3"
    header = ["Simulated", *counts, "Wrong, with exit 0", "Under 2 sigma", "Median error / sigma"]
    store("drift.trials", header, [trial_row(*each) for each in done.items()])


def path_error_mm(path_m, true_m):
    """After a fit with scale, since the motion capture is 1.9% larger than the lidar's path."""
    path_m, true_m = path_m - path_m.mean(0), true_m - true_m.mean(0)
    turned_m = Rotation.align_vectors(true_m, path_m)[0].apply(path_m)
    scale = (turned_m * true_m).sum() / (turned_m**2).sum()
    return 1000 * np.sqrt(((scale * turned_m - true_m) ** 2).sum(1).mean())


def moved_path(path_m, scan, adjusted):
    """Move each position of the scanner as the points of its frame moved."""
    frames, moved_m = scan[ID], []
    for position_m, frame in zip(path_m, np.unique(frames), strict=True):
        old_m, new_m = scan.xyz_m[frames == frame], adjusted.xyz_m[frames == frame]
        turn = Rotation.align_vectors(new_m - new_m.mean(0), old_m - old_m.mean(0))[0]
        moved_m.append(turn.apply(position_m - old_m.mean(0)) + new_m.mean(0))
    return np.array(moved_m)


def real_row(title, name, passes="auto", misplace=False):
    path = real_path(f"drift/{name}.laz")
    scan, true_m = pointsure.read(path), pointsure.read(path.with_stem("truth")).xyz_m
    if misplace:
        rows = scan[ID] == scan[ID].max()
        middle_m, turn = scan.xyz[rows].mean(0), Rotation.from_euler("z", 20, degrees=True)
        scan.xyz[rows] = turn.apply(scan.xyz[rows] - middle_m) + middle_m + [2.4, 1.8, 0]
    result = pointsure.adjust(scan, passes=passes)
    errors_mm = 1000 * np.linalg.norm(
        without_common_motion(true_m, result.cloud.xyz_m) - true_m, axis=1
    )
    sigma_mm, paths = result.cloud["position_sigma_mm"], ["", ""]
    if (captured := path.with_name("mocap.tum")).exists():
        path_m, captured_m = (np.loadtxt(p)[:, 1:4] for p in (path.with_suffix(".tum"), captured))
        both_m = path_m, moved_path(path_m, scan, result.cloud)
        paths = [f"{path_error_mm(each, captured_m):,.1f}" for each in both_m]
    drift_mm, left_mm = result.summary.passes.drift_rms_mm, np.sqrt(np.mean(errors_mm**2))
    sizes = (f"{size:,.1f}" for size in (apart_mm(true_m, scan.xyz_m), drift_mm, left_mm))
    doubts = f"{np.mean(errors_mm < 2 * sigma_mm):.0%}", f"{np.median(errors_mm / sigma_mm):.1f}"
    return title, *sizes, *paths, f"{np.median(sigma_mm):.1f}", *doubts


def real():
    cases = [
        ("`stations`", "stations/scan"),
        ("`stations`, one moved by 3 m and 20°", "stations/scan", "auto", True),
        ("`stations`, at its true poses", "stations/truth"),
    ]
    for name in ("lio", "hdl", "svo"):
        cases += [
            (f"`{name}`", f"walk/{name}"),
            (f"`{name}`, by time alone", f"walk/{name}", "time"),
        ]
    errors = (
        "True error",
        "Drift reported",
        "True error after `adjust`",
        "Path before",
        "Path after",
    )
    header = ["Scan", *errors, "Median sigma", "Under 2 sigma", "Median error / sigma"]
    store("drift.real", header, (real_row(*case) for case in cases))


def four_strips(roofs, seed):
    """Simulated strips over rolling ground, 200 x 160 m, with 25 mm of noise."""
    random, parts = np.random.default_rng(seed), []
    houses = np.c_[
        random.uniform([20, 35], [180, 125], (roofs, 2)), random.uniform(0, np.pi, roofs)
    ]
    for strip in range(4):
        x, y = random.uniform([0, 30 * strip], [200, 30 * strip + 70], (50_000, 2)).T
        z = 0.8 * np.sin(x / 37) * np.cos(y / 29)
        for east, north, heading in houses:
            turned = (x - east + 1j * (y - north)) * np.exp(1j * heading)
            on_it = (abs(turned.real) < 7) & (abs(turned.imag) < 5)
            z = np.where(on_it, 7 - 0.6 * abs(turned.imag), z)
        parts.append(np.c_[x, y, z + random.normal(0, 0.025, len(z))])
    return pointsure.Cloud(np.concatenate(parts), {ID: np.repeat(np.uint16([1, 2, 3, 4]), 50_000)})


def strips():
    town = pointsure.read(sorted(real_path("labelled").glob("airborne/t*/town_*.laz")))
    cases = {f"Simulated, {roofs} roofs": four_strips(roofs, 100) for roofs in (4, 8, 16)}
    rows = []
    for title, cloud in (cases | {"`town`, two real strips": town}).items():
        own, found = pointsure.adjust(cloud), []
        for seed in range(3):
            other = pointsure.adjust(
                replace(cloud, xyz=spoiled(cloud.xyz, cloud[ID], 0.15, 0, seed))
            )
            sigma_mm, gap_mm = (
                np.median(other.cloud["position_sigma_mm"]),
                other.summary.passes.held_out.after_mm,
            )
            found.append((apart_mm(own.cloud.xyz, other.cloud.xyz), sigma_mm, gap_mm))
        rows.append(
            [
                title,
                *map(span, zip(*found, strict=True)),
                f"{own.summary.passes.held_out.after_mm:.1f}",
            ]
        )
    store(
        "drift.strips",
        ["Strips", "Results differ by", "Median sigma", "Held-out gap", "From no move"],
        rows,
    )


def hall():
    scan, reference = (pointsure.read(path) for path in pair("hall"))
    _, starts, frames, sizes = np.unique(scan[ID], True, True, True)
    sweep = (np.arange(len(scan)) - starts[frames]) / sizes[frames]
    tree, rows = (
        KDTree(reference.xyz[::3], balanced_tree=False),
        np.flatnonzero(scan.xyz[:, 1] < 3.5)[::25],
    )
    middles_m = np.array([np.median(scan.xyz[frames == n], axis=0) for n in range(len(sizes))])
    beams_m = (scan.xyz - middles_m[frames])[rows]

    def row(title, xyz_m, gap_mm):
        around_m = tree.data[tree.query(xyz_m[rows], 24)[1]]
        centred_m = around_m - around_m.mean(1, keepdims=True)
        variances, axes = np.linalg.eigh(centred_m.mT @ centred_m)
        towards = axes[:, :, 0] * -np.sign((axes[:, :, 0] * beams_m).sum(1, keepdims=True))
        gaps_mm = 1000 * ((xyz_m[rows] - around_m.mean(1)) * towards).sum(1)
        used = (variances[:, 0] < 0.09 * variances[:, 1]) & (abs(gaps_mm) < 100)
        by_range = np.array_split(
            gaps_mm[used][np.argsort(np.linalg.norm(beams_m[used], axis=1))], 8
        )
        sizes_mm = gap_mm, np.sqrt(np.mean(gaps_mm[used] ** 2)), np.median(abs(gaps_mm[used]))
        return [
            title,
            *(f"{each:.1f}" for each in sizes_mm),
            span([np.median(e) for e in by_range], "+.1f"),
        ]

    rigid, bent = (
        pointsure.adjust(pointsure.Cloud(scan.xyz, {ID: scan[ID]} | more))
        for more in ({}, {"gps_time": 10 * frames + sweep})
    )
    table = [
        row("As scanned", scan.xyz, rigid.summary.passes.held_out.before_mm),
        row("Each frame rigid", rigid.cloud.xyz, rigid.summary.passes.held_out.after_mm),
        row(
            "Each frame bends as it is swept", bent.cloud.xyz, bent.summary.passes.held_out.after_mm
        ),
    ]
    store(
        "drift.hall",
        ["`hall`", "Held-out gap", "To the reference, RMS", "Median", "Bias by range"],
        table,
    )


def large():
    survey = Building.of("loop", 100).scan(1000, 10_000, 3)
    with TemporaryDirectory() as folder:
        scan, output = Path(folder) / "scan.laz", Path(folder) / "mended.laz"
        pointsure.write(replace(survey.cloud, fields={"gps_time": survey.cloud["gps_time"]}), scan)
        usage = spawn("adjust", scan, "-o", output)
        errors_mm = (
            apart_mm(survey.true_m[::50], each[::50])
            for each in (survey.cloud.xyz, pointsure.read(output).xyz)
        )
        costs = (
            f"{usage.seconds:.0f}",
            f"{usage.seconds / copy_seconds(output):.0f}",
            f"{usage.gigabytes:.2f}",
        )
        row = [f"{len(survey.cloud):,}", *(f"{each:,.1f}" for each in errors_mm), *costs]
    store(
        "drift.large",
        ["Points", "Error before, mm", "After", "Seconds", "Times a copy by laspy", "GB"],
        [row],
    )


PARTS = {part.__name__: part for part in (trials, real, strips, hall, large)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
