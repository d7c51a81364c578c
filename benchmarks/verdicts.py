"""Verdicts on simulated scans whose true error is known

Each trial crosses a site, a fault and a set of evidence, and is judged at all four accuracies.
"""

import argparse
import json
import multiprocessing
import warnings
from itertools import product
from pathlib import Path

import numpy as np

import pointsure
from benchmarks.common import store
from benchmarks.verdict_scenes import FAULTS, SITES, Scene, model_of
from pointsure.core.threads import thread_count

TRIALS, SEED, TOLERANCE_M = 1000, 3, 0.03
EVIDENCE = (
    *((None, None, model) for model in (False, True)),
    *((placed, None, False) for placed in ("well", "well", "near end", "far end")),
    *((None, placed, False) for placed in ("well", "well", "floor", "near end", "few")),
    *((None, placed, True) for placed in ("well", "floor", "far end")),
    *((a, b, False) for a, b in [("well", "well"), ("near end", "well"), ("near end", "few")]),
)
"""How the reference and the check points are placed, and whether there is a stored model."""
CASES = list(product(SITES, FAULTS, EVIDENCE))
REACH_M = 0.5


def sized(scene):
    """Give the fault a size from half the tolerance to metres. Many lie near the limit."""
    random = scene.random
    if scene.fault == "far pass":
        return random.uniform(0.7, 3)
    lot, largest = random.random(), {"noise": 8, "drift": 15}.get(scene.fault, 100)
    if lot < 0.15:
        return TOLERANCE_M * random.uniform(0.1, 0.45)
    any_m = TOLERANCE_M * 0.5 * (2 * largest) ** random.random()
    if lot < 0.6:
        return any_m
    wanted, low_m, high_m = random.uniform(0.8, 0.93), TOLERANCE_M / 2, 8 * TOLERANCE_M
    for _ in range(9):
        scene.size_m = (low_m * high_m) ** 0.5
        share = scene.shares(TOLERANCE_M)["absolute"]
        low_m, high_m = (scene.size_m, high_m) if share > wanted else (low_m, scene.size_m)
    return scene.size_m if 0.8 <= share < 0.93 else any_m  # The share may leap over the band.


def trial(number, seed=0):
    """Return what was simulated, the truth, and the result at each accuracy."""
    order = np.random.default_rng(seed).permutation(len(CASES))
    site, fault, (reference, points, model) = CASES[order[number % len(CASES)]]
    scene = Scene(site, fault, (seed, number))
    scene.size_m = 0.0 if fault == "none" else sized(scene)
    options, touched_m = {"tolerance_mm": 1000 * TOLERANCE_M, "threads": 1}, np.nan
    job = pointsure.distance if reference == "well" and not points else pointsure.assess
    if reference:
        options["reference"] = scene.reference(reference)
    if reference and (number % 2 or job is pointsure.assess):
        job, options["sample_points"] = pointsure.assess, 1000
    if points:
        options["check_points"], touched_m = scene.check_points(points)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pointsure.PointsureWarning)
        options |= {"model": model_of(site)} if model else {}
        try:
            verdict = job(scene.scan(), **options).summary.verdict
            results, reason = verdict.results, verdict.reason
        except pointsure.PointsureError as error:
            results, reason = {}, str(error)
    errors_m = np.linalg.norm(scene.own_m() + scene.shared_m(scene.true_m), axis=1)
    return {
        "number": number,
        "site": site,
        "fault": fault,
        "size_m": scene.size_m,
        "reference": reference,
        "points": points,
        "model": model,
        "timed": scene.timed,
        "touched_m": touched_m,
        "good": bool(np.quantile(errors_m, 0.999) < TOLERANCE_M / 2),
        "truth": scene.shares(TOLERANCE_M),
        "on_the_ground": scene.share_on_the_ground(TOLERANCE_M),
        "faced_truth": scene.shares(TOLERANCE_M, scene.faced(TOLERANCE_M / 5)),
        "results": {name: results.get(name, "refused") for name in scene.shares(1)},
        "reason": reason,
    }


def blind_spot(row, accuracy):
    """Name the stated blind spot that the fault lies in, if it does."""
    if row["faced_truth"][accuracy] >= 0.95 > row["truth"][accuracy]:
        return "slip"
    covered = row["reference"] in ("well", "far end")  # Local faults lie at the far end.
    between = row["fault"] in ("bend", "tile", "ghost") and row["touched_m"] < TOLERANCE_M / 5
    return "between" if row["points"] and between and not covered else None


def is_adequate(row):
    return "well" in (row["reference"], row["points"])


def is_touched(row, accuracy):
    return is_adequate(row) and not blind_spot(row, accuracy)


def judgements(rows):
    """Each trial counts once for each accuracy."""
    return [
        (row, name, row["truth"][name], row["results"][name])
        for row in rows
        for name in row["truth"]
    ]


def tables(rows):
    every, table = judgements(rows), []
    bands = {
        "Under 80%": (0, 0.8),
        "80 to 93%": (0.8, 0.93),
        "93 to 97%": (0.93, 0.97),
        "Over 97%": (0.97, 2),
    }
    for (title, (low, high)), accuracy in product(bands.items(), rows[0]["truth"]):
        own = [
            (r, result)
            for r, name, share, result in every
            if name == accuracy and low <= share < high
        ]
        passed = [blind_spot(row, accuracy) for row, result in own if result == "pass"]
        others = (
            sum(result == kind for _, result in own) for kind in ("fail", "undecided", "refused")
        )
        table.append(
            [title, accuracy, len(own), *map(passed.count, (None, "between", "slip")), *others]
        )
    results = ["Pass", "Pass, between check points", "Pass, slip", "Fail", "Undecided", "Refused"]
    store("verdicts.bands", ["Truly within", "Accuracy", "Scans", *results], table)

    failed = [(row, name) for row, name, share, end in every if share > 0.97 and end == "fail"]
    slopes = sum(name == "vertical" and row["on_the_ground"] < 0.95 for row, name in failed)
    store(
        "verdicts.false_fails",
        ["Fails with over 97% truly within", "Number"],
        [
            ["All", len(failed)],
            ["At `vertical`, where a slip on a slope spoils the height", slopes],
        ],
    )

    def line(title, chosen, wanted):
        results = [row["results"]["absolute"] for row in chosen]
        return [title, len(results), f"{results.count(wanted) / max(len(results), 1):.1%}"]

    bad = [r for r in rows if r["truth"]["absolute"] < 0.8 and is_touched(r, "absolute")]
    near = [row for row in bad if row["size_m"] <= REACH_M]
    good = [row for row in rows if row["good"] and is_adequate(row)]
    decided = [
        line("Good scans pass", good, "pass"),
        line("Bad scans fail", bad, "fail"),
        line("Of those, with faults of up to 0.5 m", near, "fail"),
        line("Of those, with larger faults", [row for row in bad if row not in near], "fail"),
    ]
    store("verdicts.adequate", ["With adequate evidence, at `absolute`", "Scans", "Share"], decided)


def main(trials=TRIALS, seed=SEED, save=None):
    with multiprocessing.get_context("spawn").Pool(thread_count()) as pool:
        rows = pool.starmap(trial, [(number, seed) for number in range(trials)], chunksize=4)
    if save:
        Path(save).write_text(json.dumps(rows))
    tables(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=TRIALS)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--save", help="a JSON file for every trial")
    main(**vars(parser.parse_args()))
