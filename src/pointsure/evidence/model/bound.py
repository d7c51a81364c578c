"""The 95% bound: a quantile of the log distance, shifted by what held-out regions showed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Singles
from pointsure.core.cloud import Fields
from pointsure.evidence.model.settings import LONGEST_MM
from pointsure.evidence.model.trees.ensemble import Trees
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.stats.distribution import Distribution
from pointsure.stats.metrics import LEVEL, conformal_quantile

_LEVELS = np.linspace(0, 1, 1001)
_AT_LEVEL = round(1000 * LEVEL)
_STRATA, _STRATUM_POINTS = 6, 1000
_ROOM = np.linspace(-12, 12, 2401)
"""How far a tolerance may lie over a bound, on the log scale."""
_LEAST_FLOOR_MM, _FLOOR_SHARE = 1e-4, 0.25
_LOG_RANGE = np.log(LONGEST_MM / _LEAST_FLOOR_MM)
_LEEWAY = np.log(20)
"""Stored numbers outside these ranges are damage."""


def floor_for(distance_mm: Singles) -> float:
    """A floor keeps the logarithm of tiny distances from ruling the fit."""
    return max(_FLOOR_SHARE * float(np.median(distance_mm)), _LEAST_FLOOR_MM)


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
        sound = all((abs(t) < _LOG_RANGE).all() and (np.diff(t) >= 0).all() for t in tables)
        if not (fits and sound and len(self.strata) and 0 < self.floor_mm < LONGEST_MM):
            raise ValueError("the bound's calibration is out of order")

    @classmethod
    def learn(cls, floor_mm: float, bounds: Singles, residuals: Singles) -> "BoundCalibration":
        count = min(_STRATA, len(bounds) // _STRATUM_POINTS + 1)
        strata = np.array_split(np.argsort(bounds, kind="stable"), count)
        tables = np.array([np.quantile(residuals[rows], _LEVELS) for rows in strata], np.float64)
        middles = np.array([np.median(bounds[rows]) for rows in strata], np.float64)
        return cls(floor_mm, middles, tables - tables[:, _AT_LEVEL, None])

    @property
    def median_mm(self) -> float:
        """The median of the distances that the model learned."""
        return self.floor_mm / _FLOOR_SHARE

    def rise(self, bounds_mm: Distribution) -> float:
        """How many times as wide the widest third of a scan's bounds is as it was in training."""
        shares = (np.arange(len(self.strata)) + 0.5) / len(self.strata)
        rises = np.log(np.add(bounds_mm.percentiles(shares), self.floor_mm)) - self.strata
        return float(np.exp(rises[shares >= min(2 / 3, shares[-1])].mean()))

    def probability(
        self, bound_mm: Singles, tolerance_mm: float, offset_mm: Singles | None = None
    ) -> Singles:
        """The chance that points with these bounds are within a tolerance: 95% at the bound.

        ``offset_mm`` is a further error of each point, which the bound does not hold.
        """
        level = np.log(tolerance_mm + self.floor_mm)
        blends = [np.interp(level - _ROOM, self.strata, row) for row in np.eye(len(self.strata))]
        chances = sum(
            blend * np.interp(_ROOM, table, _LEVELS)
            for blend, table in zip(blends, self.residuals, strict=True)
        )
        table = np.maximum.accumulate(chances)

        def within(limit_mm: Singles | float, bound_mm: Singles) -> Floats:
            room = np.log(limit_mm + self.floor_mm) - log_scale(bound_mm, self.floor_mm)
            # Pooled residuals leave some chance below a distance of 0. It fades under the floor.
            top_mm = np.maximum(np.minimum(bound_mm, self.floor_mm), limit_mm)
            return _look_up(table, room) * limit_mm / top_mm

        chance = within(tolerance_mm, bound_mm)
        if offset_mm is not None:
            rows = np.flatnonzero(offset_mm > 0)
            near_mm, far_mm = tolerance_mm - offset_mm[rows], tolerance_mm + offset_mm[rows]
            # The point's own error is as likely to add to the offset as to take from it.
            adding = np.sign(near_mm) * within(abs(near_mm), bound_mm[rows])
            both = (adding + within(far_mm, bound_mm[rows])) / 2
            chance[rows] = both.clip(0, chance[rows])
        return chance.astype(np.float32)

    def percentile_mm(self, bounds_mm: Singles, share: float = LEVEL) -> float:
        """The tolerance that this share of some points is expected to be within."""
        low_mm, high_mm = 1e-4, 1e7
        for _ in range(20):
            middle_mm = (low_mm * high_mm) ** 0.5
            enough = self.probability(bounds_mm, middle_mm).mean() >= share
            low_mm, high_mm = (low_mm, middle_mm) if enough else (middle_mm, high_mm)
        return high_mm


def _look_up(table: Floats, room: NDArray[np.floating]) -> Floats:
    """Interpolate over ``_ROOM``. Its steps are even, so this needs none of np.interp's search."""
    places = ((room - _ROOM[0]) / (_ROOM[1] - _ROOM[0])).clip(0, len(_ROOM) - 1)
    steps = places.astype(np.intp)
    return table[steps] + (places - steps) * np.diff(table, append=table[-1])[steps]


@dataclass(frozen=True, eq=False)
class Bound:
    quantile: TreePredictor
    """Predicts the 0.95 quantile of log(distance + floor), before calibration."""
    shift: float
    """The conformal quantile of the held-out residuals."""
    calibration: BoundCalibration

    @classmethod
    def learn(cls, trees: Trees, floor_mm: float, held_out: Singles, residuals: Singles) -> "Bound":
        """Calibrate by what other quantile models predicted for points that they never saw."""
        shift = conformal_quantile(residuals)
        calibration = BoundCalibration.learn(floor_mm, held_out + shift, residuals)
        return cls(TreePredictor(trees), shift, calibration)

    def millimetres(self, features: Singles) -> Singles:
        shifted = self.quantile(features) + np.float32(self.shift)
        return np.exp(shifted) - np.float32(self.calibration.floor_mm)

    def arrays(self) -> Fields:
        return self.quantile.trees.arrays("bound") | {
            "bound_scale": np.array([self.calibration.floor_mm, self.shift]),
            "calibration_strata": self.calibration.strata,
            "calibration_residuals": self.calibration.residuals,
        }

    @classmethod
    def from_arrays(cls, arrays: Fields, columns: int) -> "Bound":
        trees = Trees.from_arrays(arrays, "bound", columns)
        floor_mm, shift = map(float, arrays["bound_scale"])
        calibration = BoundCalibration(
            floor_mm,
            arrays["calibration_strata"].astype(np.float64),
            arrays["calibration_residuals"].astype(np.float64),
        )
        # The trees' mean, once shifted, is a typical bound. It must agree with the strata, and
        # lie over the median distance. No path through the trees may overflow.
        typical, (low, high) = trees.mean() + shift, calibration.strata[[0, -1]]
        agrees = low - _LEEWAY < typical < high + _LEEWAY
        over_floor = 0 < typical - np.log(floor_mm) + 0.1 < _LOG_RANGE / 2
        if not (agrees and over_floor and trees.largest() + abs(shift) < _LOG_RANGE):
            raise ValueError("the bound's scale is out of range")
        return cls(TreePredictor(trees), shift, calibration)
