"""PointNet++ in the paper's three arms, on the rooms, with their learning curves.

``python -m benchmarks.paper_arms FOLDER`` takes two to three hours on one core. It keeps every run
in that folder, so you can stop it and repeat the command. The curves go to docs/paper-arms.svg.
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import jaccard_score

from benchmarks.common import clouds_in, labelled, store
from benchmarks.stored import PAGE
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.model import LabelModel
from pointsure.labels.settings import with_preset
from pointsure.labels.training.data import TrainingSet, hold_out
from pointsure.labels.training.fitting import fit

BUDGET = {"steps": 3000, "batch_size": 8, "block_points": 1024, "learning_rate": 0.003}
RATES, SEEDS = (0.1, 0.3), (0, 1, 2)
CURVE_STEPS, CURVE_BATCHES = 300, 12
ARMS = {
    "No dropout": {"dropout": "none", "loss": "ce"},
    "Dropout": {"loss": "ce"},
    "Guided loss": {"loss": "guided"},
}
METHODS = {
    "No dropout": ["softmax"],
    "Dropout": ["nsa", "softmax"],
    "Guided loss": ["nsa", "mc", "softmax"],
}
SCORES = {"oacc": "oAcc", "macc": "mAcc", "miou": "mIoU", "error_auroc": "Error AUROC"}


@cache
def rooms(side):
    return clouds_in(labelled() / "rooms" / side)


def curve_writer(data, path):
    """Score the same blocks of the training rooms and of the validation rooms, now and then."""
    held = hold_out(data.units(), data.settings.holdout, data.settings.seed)
    sides = [[c for n, c in enumerate(data.clouds) if (n in held) == side] for side in (0, 1)]

    def miou(backbone, clouds):
        net, batches = backbone.net, [*map(backbone.batches(clouds), range(CURVE_BATCHES))]
        label = torch.cat([net.decode(net.encode(b.inputs), None).argmax(1) for b in batches])
        truth = np.concatenate([batch.target for batch in batches])
        return jaccard_score(truth, label, labels=np.unique(truth), average="macro")

    def watch(step, backbone):
        if step % CURVE_STEPS == 0:
            curve = json.loads(path.read_text()) if path.exists() else {}
            backbone.net.eval()
            with torch.no_grad():
                curve[str(step)] = [miou(backbone, clouds) for clouds in sides]
            backbone.net.train()
            path.write_text(json.dumps(curve))

    return watch


def trained(folder, arm, rate, seed):
    """Return a run's model and its curve, and train it unless the folder has it."""
    name = f"{arm}-{rate}-{seed}".lower().replace(" ", "-")
    path, curve = folder / f"{name}.zip", folder / f"{name}.json"
    if not path.exists():
        changes = BUDGET | ARMS[arm] | {"dropout_rate": rate, "seed": seed}
        data = TrainingSet.of(rooms("train"), with_preset("s3dis", backbone="pointnet2", **changes))
        fit(data, "auto", folder / f"{name}.checkpoint", curve_writer(data, curve)).save(path)
    return LabelModel.load(path, "auto"), json.loads(curve.read_text())


def score_rows(runs):
    for arm, each in runs.items():
        methods = METHODS[arm]
        found = [
            evaluate(model, rooms("test"), model.settings, methods=methods) for model, _ in each
        ]
        for method in methods:
            table = [[getattr(one.methods[method], name) for name in SCORES] for one in found]
            cells = zip(100 * np.mean(table, 0), 100 * np.std(table, 0, ddof=1), strict=True)
            yield arm, f"`{method}`", *(f"{mean:.1f} ± {spread:.1f}" for mean, spread in cells)


def draw_curves(runs, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    titles = ("Training rooms", "Validation rooms")
    for side, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for arm, each in runs.items():
            steps = [*map(int, each[0][1])]
            values = 100 * np.array([[*curve.values()] for _, curve in each])[..., side]
            axes.plot(steps, values.mean(0), label=arm)
            axes.fill_between(steps, values.min(0), values.max(0), alpha=0.15)
        axes.set(title=titles[side], xlabel="Step", ylabel="" if side else "mIoU (%)")
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curves"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main(folder="paper-arms"):
    (folder := Path(folder)).mkdir(exist_ok=True)
    trials = {rate: trained(folder, "Guided loss", rate, SEEDS[0])[0] for rate in RATES}
    scores = {rate: each.training.held_out.methods["nsa"].miou for rate, each in trials.items()}
    store(
        "paper_arms.rate",
        ["Dropout rate", "Validation mIoU"],
        ((r, f"{100 * s:.1f}") for r, s in scores.items()),
    )
    rate, runs = max(scores, key=scores.get), {arm: [] for arm in ARMS}
    for seed in SEEDS:
        for arm, each in runs.items():
            each.append(trained(folder, arm, rate, seed))
    store("paper_arms.arms", ["Arm", "Method", *SCORES.values()], score_rows(runs))
    draw_curves(runs, PAGE.with_name("paper-arms.svg"))


if __name__ == "__main__":
    main(*sys.argv[1:])
