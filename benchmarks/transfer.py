"""The default model's bound, probabilities and applicability, away from where it learned"""

import sys
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.common import PAIRS, store
from benchmarks.samples import measured, read_pair, sample_of
from pointsure import ErrorModel
from pointsure.evidence.model.learning.training import train
from pointsure.evidence.model.sample import feature_names, visit_model_features, with_cells_for
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.validation import Folds, validate
from pointsure.geometry.index import nearest_points
from pointsure.geometry.patch import Patch
from pointsure.simulate.hall import Hall
from pointsure.stats.metrics import bound_scores
from pointsure.stats.settings import FOLDS

SETTINGS = ModelSettings().on("cpu")
SCORES = {
    "r2": "R²",
    "coverage_95": "Coverage",
    "pinball_ratio": "Pinball ratio",
    "estimated_within_median": "Estimated at the median",
    "estimated_within_p95": "At the 95th percentile",
    "applicable_share": "Applicable",
}


def in_folds(patch, settings, moved=False):
    settings = with_cells_for(settings, patch.whole)
    sample = sample_of(patch, settings)
    if moved:
        sample = replace(sample, features=features_elsewhere(patch, sample.xyz_m, settings))
    return validate(sample, settings, Folds.deal(sample, FOLDS, None, 0)).metrics


def features_elsewhere(patch, sample_m, settings):
    """Those of the same points, once the scan is turned and at map coordinates."""
    turn, shift_m = Rotation.from_euler("z", 37, degrees=True), [691_234.567, 5_335_678.912, 512.3]
    features = np.empty((patch.size, len(feature_names(settings))), np.float32)
    visit_model_features(
        settings, Patch.of(turn.apply(patch.xyz_m) + shift_m), features.__setitem__
    )
    return features[nearest_points(patch.tree, sample_m)[1][:, 0]]


def cells_beside_full(patches):
    for name, patch in patches.items():
        found = in_folds(patch, replace(SETTINGS, features="full")), in_folds(patch, SETTINGS)
        figures = [each[score].mean for score in ("r2", "pinball_ratio") for each in found]
        figures.insert(2, in_folds(patch, SETTINGS, moved=True)["r2"].mean)
        yield name, *(f"{each:.3f}" for each in figures)


def applicable(estimator, patch):
    sample = sample_of(patch, estimator.settings)
    return f"{estimator.area.holds(sample.features).mean():.3f}"


def own_site(patches, estimators):
    for name, patch in patches.items():
        metrics, settings = in_folds(patch, SETTINGS), with_cells_for(SETTINGS, patch.whole)
        yield name, "5 block folds", *(f"{metrics[score].mean:.3f}" for score in SCORES)
        estimators[name], training = train(sample_of(patch, settings), settings, [name])
        yield name, "4 regions", *(f"{training.held_out.model[score]:.3f}" for score in SCORES)


def halves(name):
    scan, reference_m = read_pair(name)
    (whole, seen), middle = measured(scan, reference_m), np.median(scan.xyz[:, 0])
    truth_mm = whole.known["distance_mm"]
    for side, title in ((-1, "west"), (1, "east")):
        half_m = reference_m[side * (reference_m[:, 0] - middle) > 0]
        half, kept = measured(scan, half_m)
        sizes_mm = half.known["distance_mm"][kept], truth_mm[kept & seen]
        measured_mm, whole_mm = (np.quantile(each, 0.95) for each in sizes_mm)
        other, model = seen & (side * (scan.xyz[:, 0] - middle) < 0), ErrorModel().fit(scan, half_m)
        tolerances_mm = np.quantile(truth_mm[other], [0.5, 0.95])
        found = [model.predict(scan, tolerance_mm=t, passes="none").fields for t in tolerances_mm]
        scores = bound_scores(truth_mm[other], found[0]["error_p95_mm"][other], measured_mm)
        shares = [fields["within_tolerance"][other].mean() for fields in found]
        figures = scores["coverage_95"], scores["pinball_ratio"], *shares
        yield name, title, f"{measured_mm:.3g}", f"{whole_mm:.3g}", *(f"{f:.3f}" for f in figures)


def noisier():
    model = ErrorModel().fit(Hall(0).scan(400_000), Hall(0).reference(3_000_000))
    reference_m = Hall(1).reference(3_000_000).xyz
    for scale in (1, 1.5, 2, 3):
        scan = Hall(1).scan(400_000, scale)
        (patch, seen), found = measured(scan, reference_m), model.predict(scan).fields
        covered = patch.known["distance_mm"][seen] <= found["error_p95_mm"][seen]
        yield f"{scale}x", f"{found['applicable'].mean():.3f}", f"{covered.mean():.3f}"


def main(names=()):
    """Name ``cells`` for the first table alone, or ``others`` for the rest."""
    names = names or ("cells", "others")
    patches, estimators = {name: measured(*read_pair(name))[0] for name in PAIRS}, {}
    header = ["Pair", "R², `full`", "R², `cells`", "R², `cells`, turned and shifted"]
    header += ["Pinball ratio, `full`", "Pinball ratio, `cells`"]
    if "cells" in names:
        store("transfer.cells", header, cells_beside_full(patches))
    if "others" not in names:
        return
    store(
        "transfer.held_out", ["Pair", "Held out", *SCORES.values()], own_site(patches, estimators)
    )
    header = ["Pair", "Half kept", "95th percentile (mm)", "With the whole reference"]
    rows = (row for name in ("motorcycle", "bunny") for row in halves(name))
    store("transfer.halves", [*header, *list(SCORES.values())[1:-1]], rows)
    rows = (
        [name, *(applicable(each, patch) for patch in patches.values())]
        for name, each in estimators.items()
    )
    store("transfer.other_sites", ["Applicable, point by point, by a model of", *PAIRS], rows)
    store(
        "transfer.noise", ["Noise in another simulated hall", "Applicable", "Coverage"], noisier()
    )


if __name__ == "__main__":
    main(sys.argv[1:])
