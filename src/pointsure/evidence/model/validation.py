"""The paper's study: cross-validation over blocks of the ground plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows, Singles
from pointsure.core.cloud import Fields
from pointsure.core.fields import field_types
from pointsure.core.notices import warn
from pointsure.evidence.model.estimator import ESTIMATES, Estimator
from pointsure.evidence.model.learning.crossfit import CrossFit, run_fits
from pointsure.evidence.model.learning.scoring import Scores, Trial, beats_constant, no_gain
from pointsure.evidence.model.sample import TrainingSample, visit_model_features
from pointsure.evidence.model.settings import ModelSettings
from pointsure.geometry.patch import Patch
from pointsure.stats.blocks import Blocks, deal_blocks
from pointsure.stats.metrics import Interval, error_scores, interval

OUT_OF_FOLD = field_types([*ESTIMATES, "fold"])


@dataclass(frozen=True, eq=False)
class Folds:
    blocks: Blocks
    of_block: NDArray[np.intp]
    count: int

    @classmethod
    def deal(cls, sample: TrainingSample, count: int, block_m: float | None, seed: int) -> "Folds":
        blocks = Blocks.over(sample.xyz_m, block_m)
        numbers = blocks.of(sample.xyz_m)
        # The extra entry is for ground that no model trains on, which any fold may take.
        of_block = np.zeros(len(blocks.cells) + 1, np.intp)
        of_block[numbers] = deal_blocks(numbers, count, seed)
        return cls(blocks, of_block, count)

    def of(self, xyz_m: Floats) -> NDArray[np.intp]:
        return self.of_block[self.blocks.of(xyz_m)]

    def split(self, sample: TrainingSample) -> Iterator[tuple[TrainingSample, TrainingSample]]:
        """Yield each fold's training points, and its scored points."""
        folds = self.of(sample.xyz_m)
        return ((sample[folds != fold], sample[folds == fold]) for fold in range(self.count))


@dataclass(frozen=True, eq=False)
class Validation:
    folds: Folds
    estimators: list[Estimator]
    metrics: dict[str, Interval]
    constant: dict[str, Interval]
    """The same scores for the training points' mean, and for their 95th percentile as a bound."""
    without_cut: dict[str, Interval]
    """The error's scores on all the matched points, gross errors included."""

    def predict(self, xyz_m: Floats, features: Singles) -> Fields:
        """Give each row the estimates of the model that did not see its block."""
        folds = self.folds.of(xyz_m)
        found: Fields = {name: np.empty(len(folds), kind) for name, kind in OUT_OF_FOLD.items()}
        found["fold"][:] = folds + 1
        for fold in np.unique(folds):
            for name, values in self.estimators[fold].estimate(features[folds == fold]).items():
                found[name][folds == fold] = values
        return found

    def predict_patch(self, patch: Patch) -> Fields:
        settings, xyz_m = self.estimators[0].settings, patch.xyz_m
        found: Fields = {name: np.empty(patch.size, kind) for name, kind in OUT_OF_FOLD.items()}

        def keep(rows: Rows, features: Singles) -> None:
            for name, column in self.predict(xyz_m[rows], features).items():
                found[name][rows] = column

        visit_model_features(settings, patch, keep)
        return found


def validate(sample: TrainingSample, settings: ModelSettings, folds: Folds) -> Validation:
    """Train on all folds but one, calibration and early stopping included, and score that one."""
    splits = [(CrossFit(training, settings), held) for training, held in folds.split(sample)]
    run_fits(f"Learning {folds.count} folds", [fit.fits(0) for fit, _ in splits], settings)
    estimators, scores, constant, without_cut = [], [], [], []
    for fit, held in splits:
        estimators.append(fit.learn().estimator)
        trial = Trial.run(estimators[-1], fit.sample, held)
        scores.append(trial.scores(settings.cut_mm) | {"fold_seconds": fit.error_seconds})
        constant.append(trial.constant_scores(settings.cut_mm))
        without_cut.append(error_scores(trial.truth_mm, trial.error_mm))
    result = Validation(folds, estimators, *map(_intervals, (scores, constant, without_cut)))
    if caution := caution_for(result.metrics, result.constant):
        warn(caution)
    return result


def caution_for(metrics: dict[str, Interval], constant: dict[str, Interval]) -> str:
    """Sentences on a model that is no better than a constant over the folds, or nothing."""
    means = ({name: score.mean for name, score in each.items()} for each in (metrics, constant))
    return no_gain(*beats_constant(*means))


def residual_fields(error_mm: Singles, measured_mm: Singles) -> Fields:
    """The residual is the measured distance less the predicted one."""
    residual_mm = measured_mm - error_mm
    return {"c2c_mm": measured_mm, "residual_mm": residual_mm, "abs_error_mm": abs(residual_mm)}


def _intervals(folds: Sequence[Scores]) -> dict[str, Interval]:
    return {name: interval([fold[name] for fold in folds]) for name in folds[0]}
