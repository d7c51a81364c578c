"""The size of errors, and scores for a predicted error and its bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating]

LEVEL = 0.95
ONE_SIDED = 1.645
"""95% of a normal error lies under so many standard errors."""
MAD_TO_SIGMA = 1.4826
"""A normal error's standard deviation is this many times its median size."""
THRESHOLDS_MM = (10, 20, 30, 40, 50)
ERROR_SCORES = ("rmse_mm", "mae_mm", "medae_mm", "r2", *(f"p_at_{m}" for m in THRESHOLDS_MM))


@dataclass(frozen=True)
class Interval:
    """A mean over folds. ``ci95`` is half the width of its 95% interval, by Student's t."""

    mean: float
    ci95: float
    folds: list[float]


def interval(values: Sequence[float]) -> Interval:
    """A fold that has no score, NaN, is left out."""
    from scipy.special import stdtrit

    known = np.array([value for value in values if np.isfinite(value)])
    mean = known.mean() if len(known) else np.nan
    half_width = np.nan
    if len(known) > 1:
        half_width = stdtrit(len(known) - 1, 0.975) * known.std(ddof=1) / len(known) ** 0.5
    return Interval(float(mean), float(half_width), [float(value) for value in values])


def robust_sigma(misses: Values, axis: int | None = None) -> Any:
    """The standard deviation of errors about 0, by their median size. Outliers hardly move it."""
    return MAD_TO_SIGMA * np.median(abs(misses), axis=axis)


def error_scores(truth_mm: Values, predicted_mm: Values) -> dict[str, float]:
    """RMSE, MAE, MedAE, R², and P@m: the share of residuals within m mm."""
    if not len(truth_mm):
        return dict.fromkeys(ERROR_SCORES, np.nan)
    truth = np.asarray(truth_mm, np.float64)
    misses = abs(truth - predicted_mm)
    square, variance = np.mean(misses**2), truth.var()
    r2 = 1 - square / variance if variance > 0 else np.nan
    shares = [np.mean(misses <= m) for m in THRESHOLDS_MM]
    values = [square**0.5, misses.mean(), np.median(misses), r2, *shares]
    return dict(zip(ERROR_SCORES, map(float, values), strict=True))


def bound_scores(truth_mm: Values, bound_mm: Values, constant_mm: Values) -> dict[str, float]:
    """The share that the bound covers, and its pinball loss over that of a constant bound."""
    constant_loss = pinball_loss(truth_mm, constant_mm)
    return {
        "coverage_95": float(np.mean(truth_mm <= bound_mm)),
        "pinball_ratio": pinball_loss(truth_mm, bound_mm) / (constant_loss or np.nan),
        "median_bound_mm": float(np.median(bound_mm)),
    }


def pinball_losses(truth: Values, bound: Values | np.floating) -> NDArray[np.float64]:
    excess = np.asarray(truth, np.float64) - bound
    return np.maximum(LEVEL * excess, (LEVEL - 1) * excess)


def pinball_loss(truth: Values, bound: Values) -> float:
    return float(pinball_losses(truth, bound).mean())


def conformal_quantile(residuals: Values, level: float = LEVEL) -> float:
    """The residual that a new one stays under, with a probability of ``level`` or more."""
    rank = min(int(np.ceil((len(residuals) + 1) * level)), len(residuals))
    return float(np.partition(residuals, rank - 1)[rank - 1])
