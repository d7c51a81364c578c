"""What a few residuals tell of the mean and the RMSE of a whole site, at 95% confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri, stdtrit

Floats = NDArray[np.float64]

_TAIL = 0.025
_LEAST_FREEDOM = 0.5


@dataclass(frozen=True, eq=False)
class Sample:
    values: Floats
    weights: Floats
    """They add up to 1."""
    count: float
    """How many independent values they are worth."""

    @property
    def mean(self) -> float:
        return float(self.weights @ self.values)

    @property
    def mean_square(self) -> float:
        return float(self.weights @ self.values**2)

    @property
    def variance(self) -> float:
        """Unbiased. It is NaN if the values are worth little more than one."""
        if self.count - 1 < _LEAST_FREEDOM:
            return np.nan
        return float(self.weights @ (self.values - self.mean) ** 2) * self.count / (self.count - 1)

    def mean_interval(self) -> tuple[float, float]:
        half = float(self._student * np.sqrt(self.variance / self.count))
        return self.mean - half, self.mean + half

    def rmse_interval(self) -> tuple[float, float]:
        """Chi-squared limits, with the degrees of freedom that fit the variance of the squares.

        With no bias, that is the count. A bias steadies the squares, and long tails do the reverse.
        """
        if not (square := self.mean_square):
            return 0.0, 0.0
        # Of one square: its variance, as a multiple of what it is for unbiased normal errors.
        normal = self.variance * (square + self.mean**2) / square**2
        normal *= (self._student / ndtri(_TAIL)) ** 2
        seen = self.weights @ (self.values**2 / square - 1) ** 2 / 2
        freedom = self.count / max(np.fmin(normal, 1), seen, 1e-9)
        low, high = np.sqrt(square * freedom / chdtri(freedom, [_TAIL, 1 - _TAIL]))
        return float(low), float(high)

    @property
    def _student(self) -> float:
        return np.nan if np.isnan(self.variance) else float(stdtrit(self.count - 1, 1 - _TAIL))
