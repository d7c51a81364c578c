"""The built-in model on real scans, beside a plain rule; and as a start for other models

Name any of the parts in ``PARTS``. ``settings`` prints the figures that the model's recipe holds,
and ``picture`` draws docs/labels.png.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.spatial import KDTree
from sklearn.metrics import jaccard_score, roc_auc_score

import pointsure
from benchmarks.common import real, span, store
from benchmarks.semantics_quality import SEEDS, joined, scans
from pointsure import Segmenter
from pointsure.core.building import BEAM, CEILING, CLASS_NAMES, COLUMN, FLOOR, OTHER, PIPE, WALL
from pointsure.geometry.cells import cell_keys
from pointsure.labels.built_in import BUILT_IN
from pointsure.labels.make_built_in import LEAST_IN_SET
from pointsure.labels.nets.voxel.crops import squared_up
from pointsure.labels.patches import PATCH_VOXELS
from pointsure.labels.settings import METHODS
from pointsure.labels.uncertainty.measures import LabelCalibration
from pointsure.labels.uncertainty.novelty import APPLICABLE_SHARE
from pointsure.simulate.interiors.scans import scan_interior

OF_ROOMS = np.array([CEILING, FLOOR, WALL, BEAM, COLUMN, WALL, WALL, *[OTHER] * 4, WALL, OTHER])
"""The built-in class of each class of the real rooms."""
SCORED = FLOOR, CEILING, WALL, BEAM, OTHER
PATCH_STEPS, KIND_STEPS, POOL_ROOMS = 150, 400, 6


def merged(codes):
    """The rooms have no class for pipes, and their columns are parts of walls."""
    return np.where(codes == COLUMN, WALL, np.where(codes == PIPE, OTHER, codes))


def truth_of(rooms):
    return merged(OF_ROOMS[joined(rooms)])


def ious(truth, label):
    return 100 * jaccard_score(truth, merged(label), labels=SCORED, average=None)


def plain_rule(cloud):
    """Level points at the bottom or the top, and upright ones with points above them up to 2 m."""
    xyz = cloud.xyz_m
    near = xyz[KDTree(xyz).query(xyz, 20)[1]]
    near -= near.mean(1, keepdims=True)
    up, z = abs(np.linalg.eigh(near.mT @ near)[1][:, 2, 0]), xyz[:, 2]
    low, high = np.percentile(z, [1, 95])
    tall = KDTree(xyz[(z > low + 2) & (up < 0.3), :2]).query(xyz[:, :2])[0] < 0.05
    level = up > 0.8
    rules = [level & (z < low + 0.1), level & (z > high - 0.15), ~level & tall]
    return np.select(rules, [FLOOR, CEILING, WALL], OTHER)


def labelled(model, clouds, **options):
    return [model.predict(cloud, probabilities=True, **options) for cloud in clouds]


def doubt_row(name, truth, found, confidence=None):
    right = merged(joined(found, "label")) == truth
    own = joined(found, "confidence") if confidence is None else confidence
    bins = (own * 15).astype(int)
    off = abs(np.bincount(bins, own - right)).sum() / len(own)
    row = [name, f"{100 * right.mean():.1f}", f"{roc_auc_score(right, own):.3f}", f"{off:.3f}"]
    if confidence is not None:
        return [*row, "", "", ""]
    sets = np.array([joined(found, f"in_set_{code}") for code in CLASS_NAMES], bool)
    held = (sets & (merged(np.array([*CLASS_NAMES]))[:, None] == truth)).any(0)
    least = min(held[truth == code].mean() for code in SCORED)
    return [*row, f"{held.mean():.1%}", f"{least:.1%}", f"{sets.sum(0).mean():.2f}"]


def rooms():
    model, test = Segmenter.load(BUILT_IN), scans("rooms/test")
    truth, found = truth_of(test), labelled(model, test)
    fresh = [scan_interior(seed) for seed in range(1000, 1030)]
    scores = {
        "Real offices, built-in model": ious(truth, joined(found, "label")),
        "Real offices, a plain rule": ious(truth, np.concatenate([*map(plain_rule, test)])),
        "Simulated rooms of all kinds, built-in model": ious(
            merged(joined(fresh)), joined(labelled(model, fresh), "label")
        ),
    }
    header = ["IoU", *(CLASS_NAMES[code].capitalize() for code in SCORED), "Mean"]
    rows = [[name, *(f"{x:.1f}" for x in (*each, each.mean()))] for name, each in scores.items()]
    store("built_in.rooms", header, rows)

    runs = {method: labelled(model, test, method=method) for method in METHODS[1:]}
    rows = [doubt_row("`combined`, the default", truth, found)]
    rows += [doubt_row(f"`{method}`", truth, each) for method, each in runs.items()]
    train = scans("rooms/train")
    sharpened = _by_label(labelled(model, train, method="softmax"), truth_of(train))
    viewed = labelled(model, test, method="softmax", views=3)
    rivals = {
        "The softmax, with a temperature for each label": _tempered(
            _logs(runs["softmax"]), sharpened
        ).max(1),
        "The support of three views for the same label": np.exp(_logs(viewed))[
            np.arange(len(truth)), joined(found, "label") - FLOOR
        ],
    }
    rows += [doubt_row(name, truth, found, own) for name, own in rivals.items()]
    distance = roc_auc_score(
        merged(joined(found, "label")) != truth, joined(found, "label_novelty")
    )
    rows.append(["`label_novelty` alone", "", f"{distance:.3f}", "", "", "", ""])
    rows.append(doubt_row("`combined`, with `--views 3`", truth, labelled(model, test, views=3)))
    header = ["Confidence", "oAcc", "Error AUROC", "Calibration error", "Set coverage"]
    store("built_in.doubt", [*header, "Of the worst class", "Set size"], rows)


def _logs(found):
    return np.log(np.array([joined(found, f"p_{code}") for code in CLASS_NAMES]).T + 1e-30)


def _tempered(logs, log_temperatures):
    p = np.exp((logs - logs.max(1)[:, None]) / np.exp(log_temperatures)[logs.argmax(1), None])
    return p / p.sum(1, keepdims=True)


def _loss(p, truth):
    """The log loss of the confidence, as the chance that the label is right."""
    right, top = merged(p.argmax(1) + FLOOR) == truth, p.max(1).clip(1e-3, 1 - 1e-4)
    return -np.log(np.where(right, top, 1 - top)).mean()


def _by_label(found, truth):
    """The logarithm of a temperature for each label. Rare labels keep near to the others."""
    logs, truth = _logs(found)[::10], truth[::10]
    return minimize(lambda t: _loss(_tempered(logs, t), truth) + 0.02 * t.var(), np.zeros(7)).x


def settings():
    model, train = Segmenter.load(BUILT_IN), scans("rooms/train")
    plain, truth = model._fitted, truth_of(train)
    model._trained = plain = replace(
        plain,
        calibrations={m: LabelCalibration(1.0, LEAST_IN_SET) for m in METHODS},
        combiner=replace(plain.combiner, by_label=[]),
        applicability=replace(plain.applicability, fade=None),
    )
    logs = _logs(labelled(model, train, method="softmax"))[::10]
    best = minimize_scalar(lambda t: _loss(_tempered(logs, np.full(7, t)), truth[::10])).x
    usual = round(float(np.exp(best)), 1)
    model._trained = replace(
        plain, calibrations=plain.calibrations | {"nsa": LabelCalibration(usual, [0.0] * 7)}
    )
    found = labelled(model, train)
    by_label = _by_label(found, truth)
    p, codes = _tempered(_logs(found), by_label), OF_ROOMS[joined(train)]
    # Rooms differ, so the sets aim higher than the 95% that they promise.
    least = [
        np.quantile(p[codes == c, c - FLOOR], 0.035) if c in codes else 0.02 for c in CLASS_NAMES
    ]
    print("TEMPERATURES", dict.fromkeys(METHODS, usual) | {"combined": 1.0})
    print("LOG_TEMPERATURES", by_label.round(1).tolist())
    print("NOVELTY_LIMIT", np.quantile(joined(found, "label_novelty"), APPLICABLE_SHARE).round(2))
    print("LEAST_IN_SET", np.clip(least, 0.005, 0.05).round(3).tolist())


def domains():
    names = {
        "A test office": "labelled/rooms/test/office_3.laz",
        "`stations`, an office": "drift/stations/truth.laz",
        "`hall`": "pairs/hall/scan.laz",
        "`open-space`, with no ceiling": "pairs/open-space/scan.laz",
        "`marsh`, from a drone": "check-points/marsh/scan.laz",
        "`bunny`": "pairs/bunny/scan.laz",
    }
    paths = {name: real(path) for name, path in names.items()}
    paths["`construction`, outdoors"] = real("change/construction/before.ply")
    paths["Airborne tiles"] = real("labelled/airborne/test")
    rows = []
    for name, path in paths.items():
        clouds = sorted(path.glob("town*")) if path.is_dir() else path
        all_ = pointsure.segment_predict(clouds).summary.overall
        shares = all_.applicable_share, all_.mean["confidence"], all_.doubtful_share
        rows.append([name, *(f"{each:.0%}" for each in shares)])
    store("built_in.domains", ["Scan", "Applicable", "Mean confidence", "Doubtful"], rows)


def side_by_side(clouds):
    parts = [cloud.xyz_m - cloud.xyz_m.min(0) + [12 * n, 0, 0] for n, cloud in enumerate(clouds)]
    return pointsure.Cloud(
        np.concatenate(parts) + 0.3, {"classification": OF_ROOMS[joined(clouds)]}
    )


def patches():
    train, test, start = scans("rooms/train"), scans("rooms/test"), Segmenter.load(BUILT_IN)
    truth, side_m = truth_of(test), PATCH_VOXELS * start.settings_.voxel_m
    found = {(way, n): [] for way, n in (("doubt", 10), ("doubt", 20), ("lot", 20), ("lot", 40))}
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        pool = side_by_side([train[n] for n in random.choice(len(train), POOL_ROOMS, False)])
        keys = cell_keys(pool.xyz, side_m)
        centres = [each.centre for each in pointsure.segment_predict(pool).summary.patches]
        cells, counts = np.unique(keys, return_counts=True)
        chosen = {
            "doubt": cell_keys(np.array(centres), side_m),
            "lot": random.choice(cells, 40, False, counts / counts.sum()),
        }
        for way, count in found:
            codes = np.where(np.isin(keys, chosen[way][:count]), pool["classification"], np.nan)
            model = Segmenter(steps=PATCH_STEPS, seed=seed)
            model.fit(pool.with_fields({"classification": codes}), start=start)
            label = joined([model.predict(room, method="softmax") for room in test], "label")
            found[way, count].append(ious(truth, label).mean())
    rows = [["None", 0, f"{ious(truth, joined(labelled(start, test), 'label')).mean():.1f}", ""]]
    for (way, count), each in found.items():
        name = "Those that it lists" if way == "doubt" else "At random"
        rows.append([name, count, f"{np.mean(each):.1f}", ", ".join(f"{x:.1f}" for x in each)])
    store("built_in.patches", ["Patches", "Count", "mIoU", "For each seed"], rows)


def kinds():
    every = scans("rooms/train")
    offices = [room for room in every if "office" in Path(room.name).name]
    others = [room for room in every if "office" not in Path(room.name).name]
    rows = []
    for name, train, test in (
        ("Ten offices, on the hallway and the copy room", offices[::2], others),
        ("The hallway and the copy room, on ten offices", others, offices[1::2]),
    ):
        truth, cells = joined(test), []
        shared = np.intersect1d(truth, joined(train))
        for start in None, BUILT_IN:
            models = (
                Segmenter(steps=KIND_STEPS, seed=s).fit(train, start=start) for s in SEEDS[:2]
            )
            labels = (joined([model.predict(room) for room in test], "label") for model in models)
            scores = [100 * jaccard_score(truth, e, labels=shared, average="macro") for e in labels]
            cells.append(span(scores, ".1f"))
        rows.append([name, *cells])
    store("built_in.kinds", ["Trained on", "mIoU from nothing", "From the built-in model"], rows)


def picture():
    from matplotlib import pyplot

    colours = pyplot.get_cmap("tab10")([0, 9, 8, 3, 1, 4, 7])
    figure, panels = pyplot.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    for panel, path in zip(
        panels, ("pairs/hall/scan.laz", "drift/stations/truth.laz"), strict=True
    ):
        cloud = pointsure.segment_predict(real(path)).cloud
        xyz = squared_up(cloud.xyz_m)
        low, high = np.percentile(xyz, [0.3, 99.7], axis=0)
        shares = (xyz - low) / (high - low)
        shown = (abs(shares - 0.5) < 0.53).all(1) & (shares[:, :2] > 0.08).all(1)
        shown &= (cloud["label"] != CEILING) | (shares[:, 1] > 0.8)
        across, away, up = (xyz[shown] @ [[0.87, 0.5, 0], [-0.5, 0.87, 0], [0, 0, 1]]).T
        rows = np.argsort(0.5 * up - 0.87 * away)
        places = across[rows], (0.5 * away + 0.87 * up)[rows]
        panel.scatter(*places, 0.5, colours[cloud["label"][shown][rows] - FLOOR], linewidths=0)
        panel.set_aspect(1)
        panel.axis("off")
    marks = [pyplot.Line2D([], [], color=each, marker="s", linestyle="") for each in colours]
    figure.legend(marks, CLASS_NAMES.values(), loc="outside lower center", ncols=7, frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "labels.png", dpi=110)


PARTS = {each.__name__: each for each in (rooms, domains, patches, kinds)}
TOOLS = {each.__name__: each for each in (settings, picture)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        (PARTS | TOOLS)[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
