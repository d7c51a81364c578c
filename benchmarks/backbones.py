"""The paper's backbones and its three arms on the rooms, with clean and with corrupted labels"""

from itertools import product

from benchmarks.common import clouds_in, labelled, store
from pointsure.jobs.segment.ablate import segment_ablate
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.settings import with_preset
from pointsure.labels.training.data import TrainingSet
from pointsure.labels.training.fitting import fit

BUDGET = {"steps": 300, "batch_size": 8, "block_points": 1024, "learning_rate": 0.003}
SEEDS, CORRUPT = 3, 0.2
SCORES = {"oacc": "oAcc", "macc": "mAcc", "miou": "mIoU", "error_auroc": "Error AUROC"}


def rows():
    rooms = labelled() / "rooms"
    for backbone, corrupt in product(("pointnet", "pointnet2"), (0.0, CORRUPT)):
        result = segment_ablate(
            [rooms / "train"],
            preset="s3dis",
            backbone=backbone,
            test=[rooms / "test"],
            study=["loss"],
            seeds=SEEDS,
            corrupt=corrupt,
            split="all",
            **BUDGET,
        )
        for arm in result.summary.arms:
            found = (arm.scores[name] for name in SCORES)
            cells = (f"{100 * each.mean:.1f} ± {100 * each.deviation:.1f}" for each in found)
            yield f"`{backbone}`", "corrupted" if corrupt else "clean", arm.name, *cells


def methods():
    """One PointNet, with dropout and the guided loss, under each method."""
    train, test = (clouds_in(labelled() / "rooms" / side) for side in ("train", "test"))
    model = fit(TrainingSet.of(train, with_preset("s3dis", **BUDGET)), "cpu")
    found = evaluate(model, test, model.settings, methods=["nsa", "mc", "softmax"])
    for method, scores in found.methods.items():
        ranking = scores.uncertainty["pe"].ranking_iou.values()
        figures = (*(getattr(scores, name) for name in SCORES), *ranking)
        yield f"`{method}`", *(f"{100 * each:.1f}" for each in figures)


def main():
    store("backbones.arms", ["Backbone", "Labels", "Arm", *SCORES.values()], rows())
    store(
        "backbones.methods",
        ["PointNet", *SCORES.values(), "Ranking IoU at 10%", "30%", "50%", "70%"],
        methods(),
    )


if __name__ == "__main__":
    main()
