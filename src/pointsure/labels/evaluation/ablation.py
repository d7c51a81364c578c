"""The paper's ablations: the loss, its weight α, the number of samples T, and dropout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.notices import stage
from pointsure.labels.codes import NO_LABEL, find_classes, read_codes, relabelled
from pointsure.labels.evaluation.scores import MainScores, Scores
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.grid import cells
from pointsure.labels.model import LabelModel
from pointsure.labels.settings import DEFAULT_MEASURE, Device, SegmenterSettings, Study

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
    train: Sequence[Cloud],
    test: Sequence[Cloud],
    settings: SegmenterSettings,
    studies: Sequence[Study],
    *,
    seeds: int,
    corrupt: float,
    device: Device,
    same_clouds: bool,
) -> Iterator[AblationArm]:
    """Train and score each arm with each seed. Arms that come to the same model share it."""
    from pointsure.labels.training.fitting import fit

    settings = settings.completed()
    models: dict[SegmenterSettings, LabelModel] = {}
    scored: dict[SegmenterSettings, Scores] = {}
    for study in studies:
        for name, changes in STUDIES[study].items():
            runs, steps = [], []
            for seed in range(settings.seed, settings.seed + seeds):
                arm = replace(settings, seed=seed, **changes)
                if arm.loss == "ce" or not arm.alpha:
                    arm = replace(arm, loss="ce", alpha=settings.alpha)
                # As in the paper, T changes only the prediction. No dropout means no sampling.
                trained = replace(arm, samples=settings.samples)
                with stage(f"{name}, seed {seed}"):
                    if trained not in models:
                        clouds = corrupted(train, trained, corrupt) if corrupt else train
                        models[trained] = fit(clouds, trained, device)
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
            yield AblationArm(
                study, name, steps, {k: _spread([run[k] for run in runs]) for k in runs[0]}
            )


def corrupted(clouds: Sequence[Cloud], settings: SegmenterSettings, share: float) -> list[Cloud]:
    """Give about that share of the labels another class, in patches, as a slip of the lasso does.

    A patch is the points of one class within a cube, a tenth of the cloud's longest side across.
    """
    rng = np.random.default_rng([settings.seed, 6])
    codes = [read_codes(cloud, settings) for cloud in clouds]
    classes, result = find_classes(codes, settings.label_field), []
    for cloud, own in zip(clouds, codes, strict=True):
        rows = np.flatnonzero(own != NO_LABEL)
        xyz_m, number = cloud.xyz_m[rows], np.searchsorted(classes, own[rows])
        side_m = np.ptp(np.percentile(xyz_m, [1, 99], axis=0), axis=0).max() / _PATCHES_ACROSS
        key = cells(xyz_m, side_m or 1.0)[0] * len(classes) + number
        keys, patch = np.unique(key, return_inverse=True)
        shift = rng.integers(1, len(classes), len(keys)) * (rng.random(len(keys)) < share)
        own[rows] = classes[(number + shift[patch]) % len(classes)]
        result.append(relabelled(cloud, settings.label_field, own))
    return result


def _figures(scores: Scores) -> dict[str, float | None]:
    ranking = scores.uncertainty[DEFAULT_MEASURE].ranking_iou
    headline = {name: getattr(scores, name) for name in MainScores.__dataclass_fields__}
    return headline | {f"ranking_iou_{percent}": iou for percent, iou in ranking.items()}


def _spread(runs: list[float | None]) -> SeedSpread:
    values = [value for value in runs if value is not None]
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return SeedSpread(float(np.mean(values)) if values else None, deviation, runs)
