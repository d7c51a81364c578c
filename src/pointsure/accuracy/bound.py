"""The 95% bound: a quantile of the log distance, shifted by what held-out regions showed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.accuracy.tree_kernel import Predictor
from pointsure.accuracy.trees import Singles
from pointsure.stats.metrics import LEVEL, conformal_quantile

_LEVELS = np.linspace(0, 1, 1001)
_AT_LEVEL = round(1000 * LEVEL)


@dataclass(frozen=True, eq=False)
class Quantile:
    """Predicts the 0.95 quantile of log(distance + floor), before calibration."""

    predictor: Predictor
    floor_mm: float

    def residuals(self, features: Singles, distance_mm: Singles) -> Singles:
        return log_scale(distance_mm, self.floor_mm) - self.predictor(features)


def floor_for(distance_mm: Singles) -> float:
    """A floor keeps the logarithm of tiny distances from ruling the fit."""
    return max(0.25 * float(np.median(distance_mm)), 1e-4)


def log_scale(distance_mm: Singles, floor_mm: float) -> Singles:
    return np.log(distance_mm + np.float32(floor_mm))


def residual_table(residuals: Singles) -> NDArray[np.float64]:
    """The residuals' distribution, in steps of 0.1%. At 95% it is the conformal quantile."""
    table, shift = np.quantile(residuals, _LEVELS), conformal_quantile(residuals)
    table[_AT_LEVEL:] = table[_AT_LEVEL:].clip(shift)
    table[_AT_LEVEL] = shift
    return table


@dataclass(frozen=True, eq=False)
class Bound:
    quantile: Quantile
    residuals: NDArray[np.float64]
    """As ``residual_table`` gives them."""

    def __post_init__(self) -> None:
        ordered = self.residuals.shape == _LEVELS.shape and (np.diff(self.residuals) >= 0).all()
        if not (ordered and np.isfinite(self.residuals).all() and self.quantile.floor_mm > 0):
            raise ValueError("the bound's calibration is out of order")

    def millimetres(self, features: Singles) -> Singles:
        shifted = self.quantile.predictor(features) + np.float32(self.residuals[_AT_LEVEL])
        return np.exp(shifted) - np.float32(self.quantile.floor_mm)

    def probability(self, bound_mm: Singles, tolerance_mm: float) -> Singles:
        """The chance that points with these bounds are within a tolerance: 95% at the bound."""
        floor_mm = self.quantile.floor_mm
        room = np.log(tolerance_mm + floor_mm) - log_scale(bound_mm, floor_mm)
        shifted = self.residuals - self.residuals[_AT_LEVEL]
        return np.interp(room, shifted, _LEVELS).astype(np.float32)
