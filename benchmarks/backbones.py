"""The paper's backbones and its three arms on the rooms, with clean and with corrupted labels"""

from itertools import product

from benchmarks.common import labelled, show
from pointsure.semantics.settings import with_preset
from pointsure.workflows.segment_ablate import ablate

BUDGET = {"steps": 300, "batch_size": 8, "block_points": 1024, "learning_rate": 0.003}
SEEDS, CORRUPT = 3, 0.2
SCORES = {"oacc": "oAcc", "macc": "mAcc", "miou": "mIoU", "error_auroc": "Error AUROC"}


def rows():
    rooms = labelled() / "rooms"
    for backbone, corrupt in product(("pointnet", "pointnet2"), (0.0, CORRUPT)):
        summary = ablate(
            [rooms / "train"],
            with_preset("s3dis", backbone=backbone, **BUDGET),
            test_paths=[rooms / "test"],
            studies=["loss"],
            seeds=SEEDS,
            corrupt=corrupt,
            split="all",
        )
        for arm in summary.arms:
            found = (arm.scores[name] for name in SCORES)
            cells = (f"{100 * each.mean:.1f} ± {100 * each.deviation:.1f}" for each in found)
            yield f"`{backbone}`", "corrupted" if corrupt else "clean", arm.name, *cells


def main():
    show(["Backbone", "Labels", "Arm", *SCORES.values()], rows())
