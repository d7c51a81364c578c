"""How good the default segmenter is on real scans, beside plain baselines.

Name any of the parts rooms, airborne, noisy and folds. All four take about 45 minutes.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import jaccard_score, roc_auc_score
from xgboost import XGBClassifier

import pointsure
from benchmarks.common import clouds_in, labelled
from pointsure.jobs.segment.audit import audit
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.grid import window_limits

ROOMS_MINUTES, FOLD_STEPS, AIRBORNE_STEPS = 10, 900, 1000


def joined(clouds: list[pointsure.Cloud], field: str = "classification") -> np.ndarray:
    return np.concatenate([cloud.fields[field] for cloud in clouds])


def score(train: list[pointsure.Cloud], test: list[pointsure.Cloud], **settings: object) -> None:
    model = pointsure.Segmenter(**settings).fit(train)
    record = model.training_
    print(
        f"  {record.steps:,} steps in {record.seconds:.0f} s, voxels of {model.settings_.voxel_m} m"
    )
    for views, methods in ((1, ["nsa", "mc", "softmax"]), (4, ["nsa"])):
        found = evaluate(model._fitted, test, model.settings_, methods=methods, views=views)
        for method, s in found.methods.items():
            ranking = " ".join(f"{100 * v:.1f}" for v in s.uncertainty["pe"].ranking_iou.values())
            print(
                f"  {method}, {views} view(s): oAcc {s.oacc:.1%}, mIoU {s.miou:.1%}, AUROC "
                f"{s.error_auroc:.3f}, calibration error {s.calibration_error:.3f}, sets "
                f"{s.set_coverage:.1%} of size {s.mean_set_size:.2f}, Ranking IoU {ranking}"
            )
            print("    IoU:", ", ".join(f"{code}: {iou:.1%}" for code, iou in s.iou.items()))


def baseline(name: str, truth: np.ndarray, label: np.ndarray, confidence: np.ndarray) -> None:
    miou = jaccard_score(truth, label, labels=np.unique(truth), average="macro")
    auroc = roc_auc_score(label != truth, -confidence)
    print(f"  {name}: oAcc {(label == truth).mean():.1%}, mIoU {miou:.1%}, AUROC {auroc:.3f}")


def published(test: list[pointsure.Cloud]) -> None:
    fields = ("classification", "pointnet_pred", "pointnet_conf")
    baseline("published PointNet", *(joined(test, field) for field in fields))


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


def rooms(data: Path) -> None:
    test = clouds_in(data / "rooms" / "test")
    score(clouds_in(data / "rooms" / "train"), test, minutes=ROOMS_MINUTES)
    published(test)


def folds(data: Path) -> None:
    """Score each third of the training offices, by a model of all the other training rooms."""
    clouds = clouds_in(data / "rooms" / "train")
    offices = [cloud for cloud in clouds if Path(cloud.name).name.startswith("office")]
    for fold in range(3):
        test = offices[fold::3]
        # The one room with a sofa can neither teach nor test it.
        score([c for c in clouds if c not in test], test, steps=FOLD_STEPS, ignore=(9,))


def airborne(data: Path) -> None:
    train, test = (clouds_in(data / "airborne" / side) for side in ("train", "test"))
    score(train, test, steps=AIRBORNE_STEPS)
    codes, p = trees(train, test)
    baseline("boosted trees", joined(test), codes[p.argmax(1)], p.max(1))


def noisy(data: Path) -> None:
    folder = data / "airborne" / "noisy-labels"
    given = clouds_in(folder)
    truth = [pointsure.read(folder.parent / "train" / Path(cloud.name).name) for cloud in given]
    wrong = joined(given) != joined(truth)
    with TemporaryDirectory() as output:
        seconds = audit([folder], Path(output)).run.seconds
        doubts = {f"audit ({seconds:.0f} s)": joined(clouds_in(Path(output)), "label_doubt")}
    parts = []
    for cloud in given:
        codes, p = trees([other for other in given if other is not cloud], [cloud])
        parts.append(1 - (p * (joined([cloud])[:, None] == codes)).sum(1))
    doubts["boosted trees, by tile"] = np.concatenate(parts)
    for name, doubt in doubts.items():
        found = wrong[np.argsort(-doubt)[: wrong.sum()]].mean()
        print(
            f"  {name}: AUROC {roc_auc_score(wrong, doubt):.3f}; "
            f"{found:.0%} of the {wrong.sum():,} most doubted labels are wrong"
        )


def main(names: Sequence[str] = ()) -> None:
    parts = {part.__name__: part for part in (rooms, airborne, noisy, folds)}
    if not set(names) <= set(parts):
        sys.exit(f"Choose from {', '.join(parts)}.")
    for name in names or parts:
        print(name, flush=True)
        parts[name](labelled())


if __name__ == "__main__":
    main(sys.argv[1:])
