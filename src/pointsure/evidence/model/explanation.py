"""Which features a prediction rests on: SHAP values, and permutation importance."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pointsure.core.arrays import Singles
from pointsure.core.notices import stage
from pointsure.core.threads import thread_count
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.learning.crossfit import run_fits
from pointsure.evidence.model.learning.learners import fit_error
from pointsure.evidence.model.sample import TrainingSample, feature_names
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.trees.convert import import_xgboost, to_xgboost
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.evidence.model.validation import Folds
from pointsure.stats.metrics import Interval, error_scores, interval

_SHAP_BATCH = 50
_SHUFFLED_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Shap:
    """``base_mm`` and a row of ``values_mm`` add up to that point's predicted error."""

    base_mm: float
    values_mm: Singles


def shap_values(estimator: Estimator, features: Singles) -> Shap:
    """Exact TreeSHAP, by XGBoost's implementation, for either learner's trees."""
    xgboost = import_xgboost()
    booster, parts = to_xgboost(estimator.error.trees, features.shape[1]), []
    booster.set_param("nthread", thread_count())
    with stage("Computing SHAP values", len(features)) as advance:
        for start in range(0, len(features), _SHAP_BATCH):
            batch = features[start : start + _SHAP_BATCH].clip(-1e30, 1e30)
            parts.append(booster.predict(xgboost.DMatrix(batch), pred_contribs=True))
            advance(len(batch))
    values = np.concatenate(parts)
    return Shap(float(values[0, -1]), values[:, :-1])


def permutation_importance(
    sample: TrainingSample, settings: ModelSettings, folds: Folds
) -> dict[str, Interval]:
    """The rise of the RMSE, in mm, when one feature is shuffled among a held-out fold's points."""
    sample, rises = (
        sample[: settings.sample_size],
        np.empty((folds.count, sample.features.shape[1])),
    )
    numbers = folds.of(sample.xyz_m)

    def shuffle(fold: int) -> None:
        predict = TreePredictor(fit_error(sample[numbers != fold], settings).trees)
        held = sample[(numbers == fold) & (sample.distance_mm < settings.cut_mm)][:_SHUFFLED_POINTS]
        random = np.random.default_rng([settings.seed, fold])

        def rmse_mm() -> float:
            return error_scores(held.distance_mm, predict(held.features))["rmse_mm"]

        plain_mm = rmse_mm()
        for number, column in enumerate(held.features.T):
            kept, column[:] = column.copy(), random.permutation(column)
            rises[fold, number], column[:] = rmse_mm() - plain_mm, kept

    fits = [[partial(shuffle, fold)] for fold in range(folds.count)]
    run_fits(f"Shuffling features for the learner {settings.learner}", fits, settings)
    return dict(zip(feature_names(settings), map(interval, rises.T.tolist()), strict=True))
