"""How often the uncertainties of ``measure`` hold the truth, on simulated and real scans."""

import itertools
import math
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import pointsure
from benchmarks import measure_scenes as scenes
from benchmarks.common import clouds_in, copy_seconds, labelled, real, repeated, span, spawn, store

SEED = 1000
"""The thresholds were set on lower seeds."""
MAP_M = np.array([412_000.0, 5_651_000.0, 90.0])
FIGURES = ("Spans", "Tilts", "Gaps, flat", "Gaps, with a bump")


def simulated(seed):
    """Return a room, its scan on a map grid, the options to measure it with, and the way back."""
    random = np.random.default_rng(seed)
    room, stations = scenes.Room.random(random), seed % 4 + 1
    noise_m, is_checked = random.uniform(0.001, 0.006), seed % 5 == 0
    shared_m = noise_m * random.uniform(0.05, 0.3) * (random.random() < 0.5)
    drift_m = random.uniform(0.001, 0.006) * (stations > 1)
    cloud = room.scan(
        random, stations, random.integers(60_000, 160_000), noise_m, shared_m, drift_m
    )
    turn = Rotation.from_euler("z", random.uniform(0, 360), degrees=True).as_matrix()
    points_m, options = cloud.xyz, {}
    if is_checked:
        slant = Rotation.from_rotvec([*random.normal(0, 0.001, 2), 0])
        middle_m = room.size_m / 2
        points_m = middle_m + (1 + random.normal(0, 0.001)) * slant.apply(points_m - middle_m)
        options = {
            "check_points": room.check_points(random) @ turn.T + MAP_M,
            "survey_error_mm": [1.4, 1],
        }
    back = np.r_[np.c_[turn.T, -turn.T @ MAP_M], [[0, 0, 0, 1]]]
    return (
        room,
        pointsure.Cloud(points_m @ turn.T + MAP_M, cloud.fields, None, "metre"),
        options,
        back,
    )


def plain_plane(xyz_m, face, room):
    """The baseline: least squares, with every point's error taken to be independent."""
    design = np.c_[np.ones(len(xyz_m)), xyz_m[:, face.others] - face.size_m / 2]
    numbers, (squares,), *_ = np.linalg.lstsq(design, xyz_m[:, face.axis])
    return numbers, np.linalg.inv(design.T @ design) * squares / (len(xyz_m) - 3)


def scores(seed):
    """Yield each figure's kind, its error and uncertainty in mm, and whether the baseline holds."""
    room, cloud, options, back = simulated(seed)
    result = pointsure.measure(cloud, **options)
    summary, xyz_m = result.summary, cloud.xyz @ back[:3, :3].T + back[:3, 3]
    faces, planes = scenes.faces_found(room, summary, back), {}
    yield "faces", len({id(each) for each in faces if each}), faces.count(None), None
    for surface, face in zip(summary.surfaces, faces, strict=True):
        if face is None:
            continue
        numbers, covariance = planes[surface.id] = plain_plane(
            xyz_m[result.cloud["surface"] == surface.id], face, room
        )
        ways = [2] if face.kind == "wall" else [1, 2]
        off = 1000 * math.hypot(*numbers[ways]) - face.tilt_mm_per_m
        plain = abs(off) <= 1960 * math.sqrt(covariance[ways, ways].max())
        yield "Tilts", surface.tilt_mm_per_m - face.tilt_mm_per_m, surface.tilt_u95_mm_per_m, plain
        if surface.gap_mm is not None:
            yield (
                FIGURES[2 + bool(face.bump)],
                surface.gap_mm - face.gap_mm,
                surface.gap_u95_mm,
                None,
            )
    for each in summary.spans:
        if planes.keys() >= set(each.between):
            (first, own), (second, other) = (planes[n] for n in each.between)
            true_m = room.size_m[faces[each.between[0] - 1].axis]
            plain = abs(abs(first[0] - second[0]) - true_m) <= 1.96 * math.sqrt(
                own[0, 0] + other[0, 0]
            )
            yield "Spans", 1000 * (each.distance_m - true_m), each.u95_mm, plain


def rooms(seeds=range(SEED, SEED + 200)):
    found = defaultdict(list)
    for seed in seeds:
        kind = (
            "check points" if seed % 5 == 0 else "several stations" if seed % 4 else "one station"
        )
        for figure, *numbers in scores(seed):
            found[figure].append(numbers)
            if figure != "faces":
                found["All"].append(numbers)
                found[f"All, with {kind}"].append(numbers)
    faces, others, _ = np.transpose(found.pop("faces"))
    for name in (*FIGURES, *sorted(found.keys() - set(FIGURES), reverse=True)):
        errors, sizes, plain = np.array(found[name], float).T
        held, is_one = f"{100 * np.mean(abs(errors) <= sizes):.1f}", name in FIGURES
        middles = (f"{np.median(each):.2f}" * is_one for each in (abs(errors), sizes))
        yield name, len(errors), held, *middles, f"{100 * plain.mean():.1f}" * (name in FIGURES[:2])
    yield f"Faces found, of {6 * len(seeds)}", faces.sum(), "", "", "", ""
    yield "Other surfaces listed", others.sum(), "", "", "", ""


def plain_gap_mm(xyz_m, cell_m=0.1):
    """The baseline: the means of cells, under a straightedge along each row."""
    cells = (xyz_m[:, :2] // cell_m).astype(int)
    counts, sums_m = np.zeros((2, *cells.max(0) + 1))
    np.add.at(counts, tuple(cells.T), 1)
    np.add.at(sums_m, tuple(cells.T), xyz_m[:, 2])
    rows_m = (sums_m / counts.clip(1))[5:-5:4, 5:26]
    return 1000 * max(scenes.laid_gap_m(np.arange(21) * cell_m, each) for each in rows_m)


def floors(count=20):
    """A floor of 6 by 5 m with 5 mm of noise, held against 3 mm."""
    for density, bump_m in itertools.product((400, 1000, 2500, 10_000), (0, 0.006)):
        states, gaps_mm, plain, shown = Counter(), [], 0, 0
        for seed in range(SEED, SEED + count):
            random, floor = np.random.default_rng(seed), scenes.Room.bare().faces[0]
            floor.bump = *random.uniform(1.5, 3.5, 2), bump_m, random.uniform(1, 1.6)
            along_m = random.uniform(0, floor.size_m, (30 * density, 2))
            xyz_m = np.c_[along_m, floor.heights_m(along_m) + random.normal(0, 0.005, len(along_m))]
            (surface,) = pointsure.measure(xyz_m, tolerance_mm=3).summary.surfaces
            states[surface.state] += 1
            gaps_mm.append(surface.gap_mm)
            shown += surface.gap_at is not None
            plain += plain_gap_mm(xyz_m) > 3
        counts = (states[each] for each in ("within", "undecided", "outside"))
        name = "6 mm bump" if bump_m else "perfect"
        yield f"{density:,}", name, *counts, shown, span(gaps_mm), plain


def same_spans(first, second):
    """Pair the spans of two summaries whose surfaces lie in the same planes, and side by side."""

    def same(a, b):
        apart_m = np.maximum(np.subtract(a.min, b.max), np.subtract(b.min, a.max))
        in_plane = abs(np.subtract(a.centre, b.centre) @ a.normal) < 0.05
        return np.dot(a.normal, b.normal) > 0.99 and in_plane and apart_m.max() < 0.2

    def ends(summary, one):
        return [summary.surfaces[number - 1] for number in one.between]

    def nearest(summary, one, other):
        a, b = ends(summary, one)
        alike = [
            e
            for e in other.spans
            for c, d in itertools.permutations(ends(other, e))
            if same(a, c) and same(b, d)
        ]
        return min(alike, key=lambda each: math.dist(each.centre, one.centre), default=None)

    for one in first.spans:
        if match := nearest(first, one, second):
            yield one, match


def separate_scans():
    """Yield each name, and the summaries of its parts."""
    cloud = pointsure.read(real("drift/stations/truth.laz"))
    numbers = cloud["point_source_id"]
    yield (
        "`stations`, one by one",
        [pointsure.measure(cloud.select(numbers == n)).summary for n in np.unique(numbers)],
    )
    cloud = pointsure.read(real("pairs/hall/scan.laz"))
    ranks = np.unique(cloud["point_source_id"], return_inverse=True)[1]
    yield (
        "`hall`, odd and even frames",
        [pointsure.measure(cloud.select(ranks % 2 == n)).summary for n in (0, 1)],
    )


def repeats():
    def row(name, pairs):
        apart_mm = np.array([1000 * abs(a.distance_m - b.distance_m) for a, b in pairs])
        sizes_mm = np.array([[a.u95_mm, b.u95_mm] for a, b in pairs])
        agree = np.sum(apart_mm <= np.hypot(*sizes_mm.T))
        return (
            name,
            len(pairs),
            agree,
            f"{np.median(apart_mm):.1f}",
            f"{np.median(sizes_mm):.1f}",
            span(sizes_mm.ravel()),
        )

    everything = []
    for name, parts in separate_scans():
        pairs = [pair for two in itertools.combinations(parts, 2) for pair in same_spans(*two)]
        everything += pairs
        yield row(name, pairs)
    yield row("All", everything)


def offices():
    """The points that get each kind, by what the people who labelled them say that they are."""
    meant = {"floor": [1], "ceiling": [0, 3], "wall": [2, 4, 5, 6, 11]}
    right, given, true = Counter(), Counter(), Counter()
    for cloud in clouds_in(labelled() / "rooms/test"):
        result = pointsure.measure(cloud.xyz)
        kinds = np.array(["", *(each.kind for each in result.summary.surfaces)])[
            result.cloud["surface"]
        ]
        for kind, codes in meant.items():
            given[kind] += np.sum(kinds == kind)
            right[kind] += np.isin(cloud["classification"][kinds == kind], codes).sum()
            own = cloud["classification"] == codes[0]
            true[kind] += np.array([np.sum(own & (kinds == kind)), own.sum()])
    for kind in meant:
        yield kind, f"{100 * right[kind] / given[kind]:.1f}", f"{100 * np.divide(*true[kind]):.1f}"


def speed(folder, repeats=(1, 10)):
    spawn("measure", real("drift/stations/truth.laz"), "-o", folder / "out.laz")  # It compiles.
    for times, passes in itertools.product(repeats, ("auto", "none")):
        scan = repeated(real("pairs/hall/scan.laz"), folder / "scan.laz", times)
        usage = spawn("measure", scan, "-o", folder / "out.laz", "--passes", passes)
        copy = copy_seconds(folder / "out.laz")
        figures = usage.seconds, copy, usage.seconds / copy, usage.gigabytes
        yield f"{1.743822 * times:.1f}", passes, *(f"{each:.1f}" for each in figures)


def main(*names):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    names = names or ("rooms", "floors", "repeats", "offices", "speed")
    if "rooms" in names:
        header = ["Figure", "Count", "Held, %", "Median error", "Median uncertainty"]
        store("measure.rooms", [*header, "Held by least squares, %"], rooms())
    if "floors" in names:
        header = [
            "Points in each m²",
            "Floor",
            "Within",
            "Undecided",
            "Outside",
            "A gap shows",
            "Gap, mm",
        ]
        store("measure.floors", [*header, "Outside by the means of cells"], floors())
    if "repeats" in names:
        header = [
            "Scan",
            "Pairs of spans",
            "Agree",
            "Median difference, mm",
            "Median uncertainty, mm",
        ]
        store("measure.repeats", [*header, "Uncertainties, mm"], repeats())
    if "offices" in names:
        store("measure.offices", ["Kind", "Right, of those given it, %", "Found, %"], offices())
    if "speed" in names:
        header = [
            "Million points",
            "`--passes`",
            "Seconds",
            "The copy, s",
            "Times the copy",
            "Memory, GB",
        ]
        with tempfile.TemporaryDirectory() as folder:
            store("measure.speed", header, speed(Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
