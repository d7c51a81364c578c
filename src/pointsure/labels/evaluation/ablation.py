"""The paper's ablations: the loss, its weight α, the number of samples T, and dropout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.notices import stage
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.grid import cells
from pointsure.labels.model import LabelModel
from pointsure.labels.scale import extent_m
from pointsure.labels.scores import MainScores, Scores
from pointsure.labels.settings import DEFAULT_MEASURE, Device, SegmenterSettings, Study
from pointsure.labels.training.data import TrainingSet

STUDIES: dict[Study, dict[str, dict[str, Any]]] = {
    "loss": {
        "no dropout": {"dropout": "none", "loss": "ce"},
        "dropout": {"loss": "ce"},
        "guided loss": {"loss": "guided"},
    },
    "alpha": {f"alpha {a:g}": {"loss": "guided", "alpha": a} for a in (0, 0.3, 0.5, 1, 2)},
    "samples": {f"T {t}": {"samples": t} for t in (5, 10, 15, 20)},
    "dropout": {f"Con_{n}": {"dropout": f"con{n}"} for n in (1, 2, 3)},
}
_PATCHES_ACROSS = 10


@dataclass(frozen=True)
class SeedSpread:
    mean: float | None
    deviation: float | None
    runs: list[float | None]


@dataclass(frozen=True)
class AblationArm:
    study: Study
    name: str
    steps: list[int]
    scores: dict[str, SeedSpread]


def ablate(
    train: TrainingSet,
    test: Sequence[Cloud],
    studies: Sequence[Study],
    *,
    seeds: int,
    corrupt: float,
    device: Device,
    same_clouds: bool,
) -> list[AblationArm]:
    """Train and score each arm with each seed. Arms that come to the same model share it."""
    from pointsure.labels.training.fitting import fit  # It loads PyTorch.

    settings = train.settings
    models: dict[SegmenterSettings, LabelModel] = {}
    scored: dict[SegmenterSettings, Scores] = {}
    arms = []
    for study in studies:
        for name, changes in STUDIES[study].items():
            runs, steps = [], []
            for seed in range(settings.seed, settings.seed + seeds):
                arm = replace(settings, seed=seed, **changes)
                if arm.loss == "ce" or not arm.alpha:
                    arm = replace(arm, loss="ce", alpha=settings.alpha)
                # As in the paper, T changes only the prediction. No dropout means no sampling.
                trained = replace(arm, samples=settings.samples)
                with stage(f"{name}, seed {seed}", 2) as advance:
                    if trained not in models:
                        data = replace(train, settings=trained)
                        models[trained] = fit(corrupted(data, corrupt), device)
                    advance(1)
                    if arm not in scored:
                        (scored[arm],) = evaluate(
                            models[trained],
                            test,
                            settings,
                            methods=["softmax" if arm.dropout == "none" else "nsa"],
                            samples=arm.samples,
                            same_clouds=same_clouds,
                        ).methods.values()
                runs.append(_figures(scored[arm]))
                steps.append(models[trained].training.steps)
            scores = {score: _spread([run[score] for run in runs]) for score in runs[0]}
            arms.append(AblationArm(study, name, steps, scores))
    return arms


def hold_out_quarter(
    clouds: Sequence[Cloud], data: TrainingSet
) -> tuple[TrainingSet, list[Cloud], str]:
    """Return three quarters of the labels to train on, the rest to score on, and words for it."""
    folds, block_m = data.folds(4)
    test = [
        cloud.with_fields({data.settings.label_field: np.where(f == 0, data.classes[t], np.nan)})
        for cloud, t, f in zip(clouds, data.targets, folds, strict=True)
        if (f == 0).any()
    ]
    words = f"a held-out quarter of the {'blocks' if block_m else 'files'}"
    return data.without([f == 0 for f in folds]), test, words


def corrupted(data: TrainingSet, share: float) -> TrainingSet:
    """Give about that share of the labels another class, in patches, as a slip of the lasso does.

    A patch is the points of one class within a cube, a tenth of the cloud's longest side across.
    """
    rng, classes = np.random.default_rng([data.settings.seed, 6]), len(data.classes)
    targets = [target.copy() for target in data.targets]
    for cloud, target in zip(data.clouds, targets, strict=True):
        rows = np.flatnonzero(target >= 0)
        xyz_m = cloud.xyz_m[rows]
        key = cells(xyz_m, extent_m(xyz_m) / _PATCHES_ACROSS or 1.0)[0] * classes + target[rows]
        keys, patch = np.unique(key, return_inverse=True)
        shift = rng.integers(1, classes, len(keys)) * (rng.random(len(keys)) < share)
        target[rows] = (target[rows] + shift[patch]) % classes
    return data.with_targets(targets)


def _figures(scores: Scores) -> dict[str, float | None]:
    ranking = scores.uncertainty[DEFAULT_MEASURE].ranking_iou
    headline = {name: getattr(scores, name) for name in MainScores.__dataclass_fields__}
    return headline | {f"ranking_iou_{percent}": iou for percent, iou in ranking.items()}


def _spread(runs: list[float | None]) -> SeedSpread:
    values = [value for value in runs if value is not None]
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return SeedSpread(float(np.mean(values)) if values else None, deviation, runs)
