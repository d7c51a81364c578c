"""Verdicts by a model on simulated scans that are noisier, denser or sparser than its own"""

import warnings
from collections import Counter, defaultdict
from itertools import product

import numpy as np

from benchmarks.common import store
from pointsure import PointsureWarning
from pointsure.evidence.model.witness import ModelWitness
from pointsure.geometry.patch import Patch
from pointsure.jobs.error_model import ErrorModel
from pointsure.simulate.hall import Hall
from pointsure.verdict.budget import Ledger
from pointsure.verdict.decision import Share, decide
from pointsure.verdict.findings import ALL_WAYS, Offset

MODELS = ((0, 60_000, 600_000), (10, 60_000, 2_000_000), (20, 100_000, 1_000_000))
"""The hall, which is the seed too, and the points in its scan and in its reference."""
HALLS, DENSITIES = (3, 4), (0.5, 1, 2)
NOISES = ((0.5, 1), (1, 1), (1.2, 1), (1.4, 1), (1.65, 1), (2, 1), (3, 1), (2, 0.3), (3, 0.15))
"""How many times the noise, in what share of the scan."""
SHARES = (0.9, 0.93, 0.944, 0.96, 0.971, 0.98, 0.99)
"""The tolerance is put where the true share is each of these."""


def noisy_scan(hall, points, scale, share):
    """The coordinates and the true errors of a scan whose east end is noisier."""
    usual, noisy = (Hall(hall).scan(points, each) for each in (1, scale))
    east = usual.xyz[:, 0] >= np.quantile(usual.xyz[:, 0], 1 - share)
    errors_mm = (each.fields["true_error_mm"] for each in (noisy, usual))
    return np.where(east[:, None], noisy.xyz, usual.xyz), np.where(east, *errors_mm)


def judge(model, found, tolerances_mm):
    """The steps of ``assess --model --passes none``, with one prediction for all the tolerances.

    Yield the range of the share at the accuracy ``local``.
    """
    witness, count = ModelWitness.of(model, [found], "The scan"), len(found["applicable"])
    fields, still_mm = found | {"model_p95_mm": found["error_p95_mm"]}, np.zeros((count, 3), "f4")
    no_drift = Offset(
        source="internal",
        parts=frozenset({"drift"}),
        least_mm=still_mm,
        best_mm=still_mm,
        bounds={"drift": ALL_WAYS},
        between_passes=True,
    )
    for tolerance_mm in np.float32(tolerances_mm):
        findings = [*witness.findings(None, fields, tolerance_mm), no_drift]
        least, _, most = Ledger(findings, count, tolerance_mm).add_up("local").chances
        yield Share(float(least.mean()), float(most.mean()))


def noise_title(scale, share):
    return f"Noise × {scale:g} in {share:.0%}" if share < 1 else f"Noise × {scale:g}"


def main():
    warnings.simplefilter("ignore", PointsureWarning)
    rows = defaultdict(Counter)
    for seed, points, reference in MODELS:
        clouds = Hall(seed).scan(points), Hall(seed).reference(reference)
        model = ErrorModel(seed=seed).fit(*clouds)._fitted()
        for hall, density, noise in product(HALLS, DENSITIES, NOISES):
            xyz_m, truth_mm = noisy_scan(hall + seed, int(density * points), *noise)
            found = model.estimator.estimate_patch(Patch.of(xyz_m))
            found = {name: values[::3] for name, values in found.items()}
            ranges = judge(model, found, np.quantile(truth_mm, SHARES))
            for share, shown in zip(SHARES, ranges, strict=True):
                passed = (result := decide([shown])) == "pass"
                for row in (rows[0, noise], rows[1, density]):
                    row[share] += passed
                    row["held"] += shown.least <= share <= shown.most
                    row["false fails"] += share >= 0.95 and result == "fail"
                    row["verdicts"] += 1
                rows[2, 0][share] += passed and density == 1 and noise == (1, 1)
    titles = {(0, noise): noise_title(*noise) for noise in NOISES}
    titles |= {(1, density): f"Density × {density:g}" for density in DENSITIES}
    header = ["Scans", "Number", *(f"Pass at {share:.1%}" for share in SHARES)]
    table = [
        [
            title,
            (row := rows[key])["verdicts"] // len(SHARES),
            *(row[share] for share in SHARES),
            row["false fails"],
            f"{row['held'] / row['verdicts']:.0%}",
        ]
        for key, title in titles.items()
    ]
    alike = ["Like the training scan", len(MODELS) * len(HALLS), *(rows[2, 0][s] for s in SHARES)]
    store(
        "shift.verdicts",
        [*header, "False fails", "Range holds the truth"],
        [*table, [*alike, "", ""]],
    )


if __name__ == "__main__":
    main()
