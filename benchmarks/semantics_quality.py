"""How good the default segmenter is on real scans, beside plain baselines.

Name any of the parts in ``PARTS``. Together they take over an hour.
"""

import sys
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import jaccard_score, roc_auc_score
from xgboost import XGBClassifier

import pointsure
from benchmarks.common import clouds_in, labelled, span, store
from pointsure import Segmenter
from pointsure.labels.grid import window_limits

SEEDS = (0, 1, 2)
FOLD_STEPS, AIRBORNE_STEPS, LEFT_OUT_STEPS, BRIEF_STEPS = 1200, 1000, 800, 300
SOFA, LEFT_OUT = 9, {"chair": 8, "board": 11, "door": 6}
SCORES = {
    "oacc": ("oAcc", 100, 1),
    "miou": ("mIoU", 100, 1),
    "error_auroc": ("Error AUROC", 1, 3),
    "calibration_error": ("Calibration error", 1, 3),
    "set_coverage": ("Set coverage", 100, 1),
    "mean_set_size": ("Set size", 1, 2),
    "applicable_share": ("Applicable", 100, 1),
}
HEADER = ["Method", *(form[0] for form in SCORES.values()), "Least coverage of a common class"]


def scans(folder):
    return clouds_in(labelled() / folder)


def joined(clouds, field="classification"):
    return np.concatenate([cloud.fields[field] for cloud in clouds])


def thirds(clouds, fold):
    return [cloud for n, cloud in enumerate(clouds) if n % 3 != fold], clouds[fold::3]


def least_coverage(summary, method):
    """Of the classes that have at least 1% of the points."""
    shares = summary.methods[method].class_coverage
    return min(
        shares[code] for code in shares if summary.class_points[code] >= summary.points / 100
    )


def score_rows(runs):
    """Each method's mean and range over the runs, which are (model, test clouds)."""
    found = [pointsure.evaluate(test, model).summary for model, test in runs]

    def cell(method, name, scale, digits):
        values = scale * np.array([getattr(each.methods[method], name) for each in found])
        return f"{values.mean():.{digits}f} ({span(values, f'.{digits}f')})"

    for method in found[0].methods:
        cells = (cell(method, name, *form[1:]) for name, form in SCORES.items())
        yield [f"`{method}`", *cells, span([least_coverage(each, method) for each in found], ".0%")]


def baseline_row(name, truth, label, confidence):
    miou = jaccard_score(truth, label, labels=np.unique(truth), average="macro")
    auroc = roc_auc_score(label != truth, -confidence)
    cells = [name, f"{100 * (label == truth).mean():.1f}", f"{100 * miou:.1f}", f"{auroc:.3f}"]
    return cells + [""] * (len(HEADER) - len(cells))


def local_features(cloud: pointsure.Cloud) -> np.ndarray:
    """The feature set ``full``, with heights above the ground in place of absolute height."""
    features, xyz_m = pointsure.compute_features(cloud.xyz_m), cloud.xyz_m
    heights = [xyz_m[:, 2] - window_limits(xyz_m, width_m)[0] for width_m in (1, 5)]
    fields = [cloud.fields[name] for name in ("intensity", "return_number", "number_of_returns")]
    values = np.delete(features.values, features.names.index("Z_vals"), 1)
    return np.column_stack([values, *heights, *fields]).astype(np.float32)


def trees(
    train: list[pointsure.Cloud], test: list[pointsure.Cloud]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the class codes, and each test point's probabilities from boosted trees."""
    codes, target = np.unique(joined(train)[::5], return_inverse=True)
    model = XGBClassifier(n_estimators=60, max_depth=7, learning_rate=0.2, max_bin=64)
    model.fit(np.concatenate([local_features(cloud) for cloud in train])[::5], target)
    return codes, model.predict_proba(np.concatenate([local_features(cloud) for cloud in test]))


def rooms():
    train, test = scans("rooms/train"), scans("rooms/test")
    rows = score_rows((Segmenter(seed=seed).fit(train), test) for seed in SEEDS)
    fields = (joined(test, name) for name in ("classification", "pointnet_pred", "pointnet_conf"))
    published = baseline_row(
        "A published PointNet, trained on Areas 1 to 5 by Timo Focken", *fields
    )
    store("semantics_quality.rooms", HEADER, [*rows, published])


def folds():
    """Score each third of the training rooms. The one room with a sofa cannot test it."""
    splits = [thirds(scans("rooms/train"), fold) for fold in range(3)]
    runs = ((Segmenter(steps=FOLD_STEPS, ignore=SOFA).fit(train), test) for train, test in splits)
    store("semantics_quality.folds", HEADER, score_rows(runs))


def airborne():
    train, test = scans("airborne/train"), scans("airborne/test")
    runs = ((Segmenter(steps=AIRBORNE_STEPS, seed=seed).fit(train), test) for seed in SEEDS)
    codes, p = trees(train, test)
    boosted = baseline_row("Boosted trees", joined(test), codes[p.argmax(1)], p.max(1))
    store("semantics_quality.airborne", HEADER, [*score_rows(runs), boosted])


def left_out():
    """Hide one class from training, and find its points in the test rooms."""
    train, test, rows = thirds(scans("rooms/train"), 0)[0], scans("rooms/test"), []
    for code in LEFT_OUT.values():
        model = Segmenter(steps=LEFT_OUT_STEPS, ignore=(SOFA, code)).fit(train)
        own, plain = ([model.predict(c, method=m) for c in test] for m in ("combined", "softmax"))
        doubts = (
            joined(own, "label_novelty"),
            *(-joined(each, "confidence") for each in (own, plain)),
        )
        rows.append([roc_auc_score(joined(test) == code, doubt) for doubt in doubts])
    pairs = zip([*LEFT_OUT, "mean"], [*rows, np.mean(rows, 0)], strict=True)
    header = ["Left out", "label_novelty", "confidence", "The softmax's confidence"]
    store("semantics_quality.left_out", header, ([name, *np.round(row, 3)] for name, row in pairs))


def domains():
    """Use each kind of model on the other kind of scan. Positions are the only input they share."""
    tests = {kind: scans(f"{kind}/test") for kind in ("rooms", "airborne")}
    warnings.filterwarnings("ignore", category=pointsure.PointsureWarning)
    rows = []
    for kind in tests:
        model, cells = Segmenter(steps=BRIEF_STEPS, inputs=()).fit(scans(f"{kind}/train")), []
        for test in tests.values():
            found = [model.predict(cloud) for cloud in test]
            shares = [100 * cloud["label_applicable"].mean() for cloud in found]
            cells.append(f"{joined(found, 'label_applicable').mean():.1%} ({span(shares)})")
        rows.append([kind.capitalize(), *cells])
    store("semantics_quality.domains", ["Model", "Test rooms", "Airborne test tiles"], rows)


def further():
    """Go on from a model of two rooms, with the other rooms unlabelled, or with a new class."""
    train, test, chair = scans("rooms/train"), scans("rooms/test"), LEFT_OUT["chair"]
    few, rest = train[2:4], train[4:]
    first = Segmenter(steps=BRIEF_STEPS, ignore=chair).fit(few)
    again = {"steps": BRIEF_STEPS, "ignore": chair}
    marked = [
        c.with_fields({"classification": np.where(c["classification"] == chair, chair, np.nan)})
        for c in rest[:2]
    ]
    models = {
        "Two rooms, without chairs": first,
        "More steps": Segmenter(**again).fit(few, start=first),
        "More steps, with unlabelled rooms": Segmenter(**again).fit(
            few, start=first, unlabelled=rest
        ),
        "Only the chairs of two more rooms": Segmenter(steps=BRIEF_STEPS).fit(marked, start=first),
    }
    rows = []
    for name, model in models.items():
        label, truth = joined([model.predict(cloud) for cloud in test], "label"), joined(test)
        old = jaccard_score(
            truth[truth != chair],
            label[truth != chair],
            labels=np.setdiff1d(truth, chair),
            average="macro",
        )
        new = jaccard_score(truth == chair, label == chair)
        rows.append([name, f"{100 * old:.1f}", f"{100 * new:.1f}"])
    store(
        "semantics_quality.further", ["Model", "mIoU of the other classes", "IoU of chairs"], rows
    )


def noisy():
    given = scans("airborne/noisy-labels")
    wrong = joined(given) != joined(scans("airborne/train")[-len(given) :])
    doubts = {}
    for seed in SEEDS:
        result = pointsure.audit(given, seed=seed)
        doubts[f"`segment audit`, seed {seed}"] = joined(result.clouds, "label_doubt")
    parts = []
    for cloud in given:
        codes, p = trees([other for other in given if other is not cloud], [cloud])
        parts.append(1 - (p * (joined([cloud])[:, None] == codes)).sum(1))
    doubts["Boosted trees"] = np.concatenate(parts)
    rows = []
    for name, doubt in doubts.items():
        found = wrong[np.argsort(-doubt)[: wrong.sum()]].mean()
        rows.append([name, f"{roc_auc_score(wrong, doubt):.3f}", f"{found:.0%}"])
    share = f"Share of the {wrong.sum():,} most doubted labels that are wrong"
    store("semantics_quality.noisy", ["Ranked by", "AUROC", share], rows)


PARTS = {
    each.__name__: each for each in (rooms, folds, airborne, left_out, domains, further, noisy)
}


def main(names: Sequence[str] = ()) -> None:
    if not set(names) <= set(PARTS):
        sys.exit(f"Choose from {', '.join(PARTS)}.")
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
