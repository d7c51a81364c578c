"""The 95% bound: a quantile of the log distance, shifted by what held-out regions showed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.errormodel.tree_kernel import TreePredictor
from pointsure.errormodel.trees import Singles
from pointsure.stats.metrics import LEVEL, conformal_quantile

Floats = NDArray[np.float64]

_LEVELS = np.linspace(0, 1, 1001)
_AT_LEVEL = round(1000 * LEVEL)
_STRATA, _STRATUM_POINTS = 6, 1000
_ROOM = np.linspace(-12, 12, 2401)
"""How far a tolerance may lie over a bound, on the log scale."""


@dataclass(frozen=True, eq=False)
class Quantile:
    """Predicts the 0.95 quantile of log(distance + floor), before calibration."""

    predictor: TreePredictor
    floor_mm: float

    def trial(self, features: Singles, distance_mm: Singles) -> Singles:
        """Return two rows: the predictions, and the residuals."""
        predicted = self.predictor(features)
        return np.array([predicted, log_scale(distance_mm, self.floor_mm) - predicted])


def floor_for(distance_mm: Singles) -> float:
    """A floor keeps the logarithm of tiny distances from ruling the fit."""
    return max(0.25 * float(np.median(distance_mm)), 1e-4)


def log_scale(distance_mm: Singles, floor_mm: float) -> Singles:
    return np.log(distance_mm + np.float32(floor_mm))


@dataclass(frozen=True, eq=False)
class BoundCalibration:
    """How held-out distances lay around their bounds, on the log scale.

    A wide bound mostly marks a mixture of good points and gross errors, and a narrow one plain
    noise. So the distribution is kept for several strata of bounds.
    """

    floor_mm: float
    strata: Floats
    """The middle bound of each stratum."""
    residuals: Floats
    """(strata, 1001): each stratum's quantiles in steps of 0.1%, less its 95th percentile."""

    def __post_init__(self) -> None:
        tables = (self.strata, self.residuals)
        fits = self.strata.ndim == 1 and self.residuals.shape == (len(self.strata), len(_LEVELS))
        ordered = fits and all(np.isfinite(t).all() and (np.diff(t) >= 0).all() for t in tables)
        if not (ordered and len(self.strata) and 0 < self.floor_mm < np.inf):
            raise ValueError("the bound's calibration is out of order")

    @classmethod
    def learn(cls, floor_mm: float, bounds: Singles, residuals: Singles) -> "BoundCalibration":
        count = min(_STRATA, len(bounds) // _STRATUM_POINTS + 1)
        strata = np.array_split(np.argsort(bounds, kind="stable"), count)
        tables = np.array([np.quantile(residuals[rows], _LEVELS) for rows in strata], np.float64)
        middles = np.array([np.median(bounds[rows]) for rows in strata], np.float64)
        return cls(floor_mm, middles, tables - tables[:, _AT_LEVEL, None])

    def probability(self, bound_mm: Singles, tolerance_mm: float) -> Singles:
        """The chance that points with these bounds are within a tolerance: 95% at the bound."""
        level = np.log(tolerance_mm + self.floor_mm)
        blends = [np.interp(level - _ROOM, self.strata, row) for row in np.eye(len(self.strata))]
        chances = sum(
            blend * np.interp(_ROOM, table, _LEVELS)
            for blend, table in zip(blends, self.residuals, strict=True)
        )
        room = level - log_scale(bound_mm, self.floor_mm)
        chance = np.interp(room, _ROOM, np.maximum.accumulate(chances))
        # Pooled residuals leave some chance below a distance of 0. It fades out under the floor.
        fade = tolerance_mm / np.clip(bound_mm, tolerance_mm, max(self.floor_mm, tolerance_mm))
        return (chance * fade).astype(np.float32)

    def percentile_mm(self, bounds_mm: Singles, share: float = LEVEL) -> float:
        """The tolerance that this share of some points is expected to be within."""
        low_mm, high_mm = 1e-4, 1e7
        for _ in range(20):
            middle_mm = (low_mm * high_mm) ** 0.5
            enough = self.probability(bounds_mm, middle_mm).mean() >= share
            low_mm, high_mm = (low_mm, middle_mm) if enough else (middle_mm, high_mm)
        return high_mm


@dataclass(frozen=True, eq=False)
class Bound:
    quantile: Quantile
    shift: float
    """The conformal quantile of the held-out residuals."""
    calibration: BoundCalibration

    @classmethod
    def learn(cls, quantile: Quantile, held_out: Singles, residuals: Singles) -> "Bound":
        """Calibrate by what other quantile models predicted for points that they never saw."""
        shift = conformal_quantile(residuals)
        return cls(
            quantile, shift, BoundCalibration.learn(quantile.floor_mm, held_out + shift, residuals)
        )

    def millimetres(self, features: Singles) -> Singles:
        shifted = self.quantile.predictor(features) + np.float32(self.shift)
        return np.exp(shifted) - np.float32(self.quantile.floor_mm)
