"""Noise and drift from a scan's own overlap, and what ``adjust`` removes

``python -m benchmarks.passes [rooms] [real] [walks] [sweep] [inputs]`` runs only those parts.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pointsure
from benchmarks.common import labelled, pair, span, store
from pointsure.engine.inputs import Input, load_work
from pointsure.engine.runner import Engine
from pointsure.engine.settings import IN_MEMORY
from pointsure.engine.steps import joined_plans
from pointsure.evidence.model.learning.training import train
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.step import draw_sample
from pointsure.evidence.passes.step import measure_passes
from pointsure.evidence.reference.step import match_points
from pointsure.jobs.train import open_pair
from pointsure.simulate.hall import Hall
from tests.rooms import apart_mm, floors, room, smooth_drift_m, spoiled, two_rooms

SEEDS = range(3)


def rooms():
    rows = []
    for drift_mm in (0, 2, 5, 20, 100, 300):
        found = []
        for seed in SEEDS:
            result = pointsure.assess(room(200_000, drift_mm / 1000, seed=seed), tolerance_mm=14)
            fields = result.cloud.fields
            medians = (np.nanmedian(fields[name]) for name in ("drift_mm", "noise_mm"))
            covered = np.mean(fields["true_mm"] <= fields["error_p95_mm"])
            found.append((*medians, covered, result.summary.verdict.result))
        drift, noise, covered, results = zip(*found, strict=True)
        figures = span(drift), span(noise, ".2f"), span(covered, ".1%")
        rows.append([drift_mm, *figures, ", ".join(sorted(set(results)))])
    store(
        "passes.rooms",
        ["Passes moved by, mm", "drift_mm", "noise_mm", "Under the bound", "At 14 mm"],
        rows,
    )

    slid, left, pulled = [], [], []
    for seed in SEEDS:
        floor = floors(seed=seed)
        mended, second = pointsure.adjust(floor).cloud.xyz, floor.fields["point_source_id"] == 2
        slid.append(1000 * abs(mended - floor.xyz)[:, :2].max())
        left.append(1000 * abs(mended[second, 2].mean() - mended[~second, 2].mean()))
        pulled.append(pointsure.adjust(two_rooms(seed=seed)[0]).cloud.fields["moved_mm"].max())
    titles = [
        "Floors 20 mm apart: gap left",
        "Their largest slide",
        "Door, partition: largest move",
    ]
    store(
        "passes.left_alone", titles, [[f"{span(each, '.2f')} mm" for each in (left, slid, pulled)]]
    )


def real():
    town = sorted(labelled().glob("airborne/t*/town_*.laz"))
    cases = [("hall", pair("hall")[0], 0.028, 0.001), ("bunny", pair("bunny")[0], 3e-4, 0.001)]
    rows, spoiled_rows = [], []
    for name, paths, shift_m, turn_rad in [*cases, ("town", town, 0.1, 0.001)]:
        cloud = pointsure.read(paths)
        own, added, shares = pointsure.adjust(cloud), [], []
        for seed in SEEDS:
            xyz = spoiled(cloud.xyz, cloud.fields["point_source_id"], shift_m, turn_rad, seed)
            added.append(apart_mm(cloud.xyz, xyz))
            mended = pointsure.adjust(replace(cloud, xyz=xyz)).cloud.xyz
            shares.append(apart_mm(own.cloud.xyz, mended) / added[-1])
        found, held = own.summary.passes, own.summary.passes.held_out
        sizes = found.noise_mm, found.drift_rms_mm, held.before_mm, held.after_mm, held.noise_mm
        figures = (f"{size:.3g}" for size in sizes)
        rows.append([name, found.count, *figures])
        spoiled_rows.append([name, span(added, ".3g"), span(shares, ".1%")])
    gaps = "Held-out gap: before", "After", "By noise alone"
    store("passes.real", ["Scan", "Passes", "Noise", "Drift", *gaps], rows)
    store("passes.spoiled", ["Scan", "Added, mm RMS", "Left"], spoiled_rows)


def walks():
    rows = []
    for points, bays in ((100_000, 1), (400_000, 1), (600_000, 4)):
        removed = []
        for seed in SEEDS:
            walk = Hall(seed, bays).scan(points, drift_mm=0)
            times = walk.fields["gps_time"]
            xyz = walk.xyz + smooth_drift_m(times, 0.025, seed, (bays, 4 * bays))
            mended = pointsure.adjust(pointsure.Cloud(xyz, {"gps_time": times})).cloud.xyz
            removed.append(1 - apart_mm(walk.xyz, mended) / apart_mm(walk.xyz, xyz))
        rows.append([f"{points:,}", bays, span(removed, ".0%")])
    store("passes.walks", ["Points", "Bays", "Of 25 mm of smooth drift, removed"], rows)


def sweep(points=150_000):
    model = pointsure.ErrorModel(sample_points=30_000)
    model.fit(Hall(0).scan(points), Hall(0).reference(1_500_000))
    rows = []
    for drift_mm in (0, 5, 10, 15, 20, 30, 40, 50):
        tallies = {"auto": [], "none": []}
        for seed in (1, 2):
            scan = Hall(seed).scan(points, drift_mm=drift_mm)
            true_mm = scan.fields["true_error_mm"]
            # These tolerances are the hardest: just too tight, just met, and met with room.
            limits_mm = np.quantile(true_mm, [0.8, 0.939, 0.96, 0.999]).tolist()
            for passes, tally in tallies.items():
                for limit_mm in limits_mm:
                    found = pointsure.assess(
                        scan, model=model, tolerance_mm=limit_mm, passes=passes
                    )
                    tally.append(found.summary.verdict.results["local"][0].upper())
        rows.append(
            [drift_mm, *(" ".join(map("".join, np.reshape(t, (2, 4)))) for t in tallies.values())]
        )
    store(
        "passes.sweep",
        ["Drift, mm", "Verdicts at true shares of 80, 93.9, 96 and 99.9%", "--passes none"],
        rows,
    )


def sample_of(scan, reference, settings, route):
    scan, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    pair = open_pair(scan, reference, settings, "auto", route)
    with Engine(IN_MEMORY, None, None) as engine:
        work = load_work(engine, pair.scan, joined_plans(pair.plans).reads)
        matches = match_points(work, pair.reference)
        passes = measure_passes(work, pair.offer, pair.learning.needs)
        return draw_sample(work, matches, passes, pair.learning.settings).sample


def inputs():
    """Each model learns from its own columns of one sample."""
    hall, rows, every = Hall(0), [], ("noise", "drift", "range", "incidence")
    with TemporaryDirectory() as folder:
        np.savetxt(route := Path(folder) / "route.txt", hall.trajectory(), "%.4f")
        reference = hall.reference(1_000_000)
        cases = {
            f"Simulated, {size} mm of drift": (hall.scan(200_000, drift_mm=size), reference, route)
            for size in (3, 15)
        } | {name: (*pair(name), None) for name in ("hall", "bunny")}
        for name, (scan, reference, route) in cases.items():
            whole = ModelSettings(
                features="full", inputs=every if route else every[:2], sample_points=20_000
            )
            sample, scores = sample_of(scan, reference, whole, route), []
            for chosen in ((), every[:1], every[1:2], every[2:], whole.inputs):
                if not set(chosen) <= set(whole.inputs):
                    scores.append("")
                    continue
                settings = replace(whole, inputs=chosen, device="cpu")
                kept = np.isin(feature_names(whole), feature_names(settings))
                part = replace(sample, features=sample.features.compress(kept, axis=1))
                scores.append(f"{train(part, settings, [name])[1].held_out.model['r2']:.2f}")
            rows.append([name, *scores])
    store(
        "passes.inputs",
        ["R²", "Shape", "With noise", "With drift", "With range and incidence", "With all"],
        rows,
    )


PARTS = {part.__name__: part for part in (rooms, real, walks, sweep, inputs)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
