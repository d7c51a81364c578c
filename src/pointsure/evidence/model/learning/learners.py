"""The learners and their settings. Only training needs XGBoost or scikit-learn."""

import json
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Singles
from pointsure.core.errors import InputError, SetupError, option
from pointsure.core.threads import thread_count
from pointsure.evidence.model.sample import TrainingSample, learned_columns
from pointsure.evidence.model.settings import Device, ModelSettings
from pointsure.evidence.model.trees.convert import from_forest, from_xgboost, import_xgboost
from pointsure.evidence.model.trees.ensemble import Trees
from pointsure.stats.blocks import Blocks, deal_blocks
from pointsure.stats.metrics import LEVEL

# Tables 2 and 3 of Xu, Wysocki and Holst (2025).
_FOREST = {"n_estimators": 100, "max_depth": 20, "max_samples": 0.5}
_PAPER = {"max_depth": 8, "eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
_PAPER_ROUNDS, _PATIENCE = 1000, 50
_STOPPING_FOLDS = 6

_FAST = {
    "max_depth": 8,
    "eta": 0.13,
    "colsample_bynode": 0.3,
    "colsample_bytree": 0.7,
    "max_bin": 64,
}
_QUANTILE = _FAST | {"objective": "reg:quantileerror", "quantile_alpha": LEVEL}
_QUANTILE |= {"max_depth": 6, "eta": 0.2, "colsample_bynode": 0.4, "colsample_bytree": 0.5}
_ROUNDS, _QUANTILE_ROUNDS = 70, 45
# With the set cells, the trees would be the slowest part of a prediction, so there are fewer.
_FEWER, _FEWER_ROUNDS = {"max_depth": 7, "eta": 0.2}, 40
_FEWER_QUANTILE, _FEWER_QUANTILE_ROUNDS = {"eta": 0.3}, 28

_LARGEST = np.float32(1e30)


class Fitted(NamedTuple):
    trees: Trees
    importance: NDArray[np.float64]
    """Each feature's share of the gain."""


def choose_device(device: Device) -> Device:
    """Settle ``auto``. A GPU that was asked for is used, or else refused."""
    xgboost = import_xgboost()
    if device == "cpu":
        return "cpu"
    if not xgboost.build_info()["USE_CUDA"]:
        problem = (
            "this XGBoost is built for the CPU only. On Linux or Windows with an NVIDIA GPU, run "
            "`pip uninstall xgboost-cpu`, then `pip install --force-reinstall xgboost`"
        )
    elif not _trains_on_gpu():
        problem = "XGBoost finds no GPU. Install NVIDIA's driver, and check it with `nvidia-smi`"
    else:
        return "cuda"
    if device == "cuda":
        raise SetupError(
            f"The device cuda was asked for, but {problem}; or use {option('device', 'cpu')}."
        )
    return "cpu"


def _trains_on_gpu() -> bool:
    import xgboost

    # Without a GPU, XGBoost only warns and goes on with the CPU. Its configuration tells.
    with warnings.catch_warnings(action="ignore"):
        try:
            booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
        except xgboost.core.XGBoostError:
            return False
    return "cuda" in json.loads(booster.save_config())["learner"]["generic_param"]["device"]


def fit_error(sample: TrainingSample, settings: ModelSettings) -> Fitted:
    """Learn the distance from the points under the cut."""
    kept = sample[sample.distance_mm < settings.cut_mm]
    if len(kept) < max(0.02 * len(sample), 20):
        raise InputError(
            f"Only {len(kept):,} of {len(sample):,} sampled points are within the cut of "
            f"{settings.cut_mm:g} mm. Register the clouds again, or raise {option('cut_mm')}. "
            "`pointsure distance --tolerance-mm` gives a verdict without learning."
        )
    if settings.learner == "forest":
        return _fit_forest(kept, settings)
    # XGBoost's least gain for a split is absolute, and sub-millimetre errors would fall under it.
    unit_mm = 2.0 ** np.round(np.log2(kept.distance_mm.std() + 1e-6))
    target = kept.distance_mm / np.float32(unit_mm)
    if settings.preset == "fast":
        own, rounds = (_FEWER, _FEWER_ROUNDS) if settings.feature_set == "cells" else ({}, _ROUNDS)
        fitted = _boost(_FAST | own | _leaf_size(kept), rounds, settings, kept.features, target)
    else:
        stop = deal_blocks(block_numbers(kept), _STOPPING_FOLDS, settings.seed) == 0
        data = (kept.features[~stop], target[~stop], (kept.features[stop], target[stop]))
        fitted = _boost(_PAPER, _PAPER_ROUNDS, settings, *data)
    return Fitted(fitted.trees.blended(unit_mm), fitted.importance)


def fit_quantile(sample: TrainingSample, target: Singles, settings: ModelSettings) -> Fitted:
    """Learn the 0.95 quantile of the target from all the points."""
    parameters, rounds = _QUANTILE | _leaf_size(sample), _QUANTILE_ROUNDS
    if settings.feature_set == "cells":
        parameters, rounds = parameters | _FEWER_QUANTILE, _FEWER_QUANTILE_ROUNDS
    return _boost(parameters, rounds, settings, sample.features, target)


def block_numbers(sample: TrainingSample) -> NDArray[np.intp]:
    """Number the blocks of all the pairs together."""
    numbers = np.zeros(len(sample), np.intp)
    for pair in np.unique(sample.pair):
        xyz_m = sample.xyz_m[sample.pair == pair]
        numbers[sample.pair == pair] = numbers.max() + 1 + Blocks.over(xyz_m).of(xyz_m)
    return numbers


def _leaf_size(sample: TrainingSample) -> dict[str, Any]:
    """Neighbours share their errors, so a leaf must hold many points to hold several places."""
    return {"min_child_weight": max(len(sample) / 300, 20)}


def _boost(
    parameters: dict[str, Any],
    rounds: int,
    settings: ModelSettings,
    features: Singles,
    target: Singles,
    stopping: tuple[Singles, Singles] | None = None,
) -> Fitted:
    import xgboost

    shared = {"nthread": thread_count(), "max_bin": parameters.get("max_bin", 256)}
    columns = learned_columns(settings, features.shape[1])
    data = xgboost.QuantileDMatrix(_finite(features[:, columns]), target, **shared)
    parameters = parameters | shared | {"seed": settings.seed, "device": settings.device}
    if stopping is None:
        booster = xgboost.train(parameters, data, rounds)
    else:
        held = _finite(stopping[0][:, columns]), stopping[1]
        watched = xgboost.QuantileDMatrix(*held, ref=data, **shared)
        watch = {"evals": [(watched, "blocks")], "early_stopping_rounds": _PATIENCE}
        booster = xgboost.train(parameters, data, rounds, verbose_eval=False, **watch)
        booster = booster[: booster.best_iteration + 1]
    scores = booster.get_score(importance_type="total_gain")
    gains = np.zeros(features.shape[1])
    gains[columns] = [scores.get(f"f{number}", 0.0) for number in range(len(columns))]
    return Fitted(from_xgboost(booster).with_columns(columns), gains / (gains.sum() or 1))


def _fit_forest(sample: TrainingSample, settings: ModelSettings) -> Fitted:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(**_FOREST, n_jobs=thread_count(), random_state=settings.seed)
    forest.fit(_finite(sample.features), sample.distance_mm)
    return Fitted(from_forest(forest), forest.feature_importances_)


def _finite(features: Singles) -> Singles:
    return features.clip(-_LARGEST, _LARGEST)
