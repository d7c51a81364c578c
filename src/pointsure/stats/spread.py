"""What a few points tell of a whole site, whose errors are alike at places that are close.

If errors are correlated by a kernel, the points' mean misses the site's mean by a variance that
depends only on where they lie: the squared maximum mean discrepancy. For n points drawn at random
it is in proportion to 1/n. So it tells how many random points a layout is worth. The reach of the
correlation is unknown, and the worst of several is taken.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtri, ndtri, stdtrit

from pointsure.core.arrays import Floats

_REACHES = (0.04, 0.12, 0.36, 1.0)
"""As multiples of the site's RMS radius."""
_CLUSTER_REACH, _GAP_REACH = 0.2, 0.4
_CHANCE = 1.5
"""Random layouts vary too. This many of their standard deviations are not held against one."""
_AXIS_WEIGHTS = np.array([1, 1, 0.25])
"""A floor stands for the walls of its room, but not for the top of a tower."""
_BLOCK = 1000
_TAIL = 0.025
_LEAST_FREEDOM = 0.5


@dataclass(frozen=True, eq=False)
class WeightedValues:
    """A few residuals, and what they tell of a site's mean and RMSE at 95% confidence."""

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


class Spread:
    """A site, given by a few hundred places and the share of it that each stands for."""

    def __init__(self, places_m: Floats, shares: Floats) -> None:
        self._centre_m, self._shares, self._radius_m = shares @ places_m, shares, 1.0
        self._radius_m = float(np.sqrt(shares @ (self._scaled(places_m) ** 2).sum(1))) or 1.0
        self._places = self._scaled(places_m)
        self._kernels = []
        for reach in _REACHES:
            kernel = _kernel(self._places, self._places, reach)
            means = kernel @ shares
            centred = kernel - means - means[:, None] + (mean := float(shares @ means))
            self._kernels.append((reach, mean, np.sqrt(2 * shares @ centred**2 @ shares)))

    def weigh(self, xyz_m: Floats) -> tuple[Floats, float]:
        """Return the points' weights, and how many independent points they are worth.

        The weights are equal, unless it helps much to let a cluster count as one point.
        """
        points, equal = self._scaled(xyz_m), np.full(len(xyz_m), 1 / len(xyz_m))
        count = self._count(points, equal)
        if 1.5 * count < len(points):
            thinned = 1 / _density(points, points, equal, _CLUSTER_REACH)
            thinned /= thinned.sum()
            if (better := self._count(points, thinned)) > 1.5 * count:
                return thinned, better
        return equal, count

    def fill_gaps(self, xyz_m: Floats, candidates_m: Floats, count: int) -> Floats:
        """Choose from the candidates, one after another, those that add most to the points."""
        points, candidates = self._scaled(xyz_m), self._scaled(candidates_m)
        wanted = _density(candidates, self._places, self._shares, _GAP_REACH)
        weights = 1 / _density(points, points, np.ones(len(points)), _CLUSTER_REACH)
        held, chosen = _density(candidates, points, weights, _GAP_REACH), list[int]()
        for added in range(min(count, len(candidates))):
            chosen.append(best := int(np.argmax(wanted - held / (weights.sum() + added + 1))))
            held += _kernel(candidates, candidates[best, None], _GAP_REACH)[:, 0]
            wanted[best] = -np.inf
        return candidates_m[chosen]

    def _scaled(self, xyz_m: Floats) -> Floats:
        return (xyz_m - self._centre_m) * _AXIS_WEIGHTS / self._radius_m

    def _count(self, points: Floats, weights: Floats) -> float:
        at_random = worst = float(weights @ weights)
        for reach, mean, scatter in self._kernels:
            own = _density(points, points, weights, reach)
            site = _density(points, self._places, self._shares, reach)
            discrepancy = weights @ (own - 2 * site) + mean - _CHANCE * scatter * at_random
            worst = max(worst, float(discrepancy) / (1 + 1e-9 - mean))
        return round(max(1 / float(worst), 1.0), 6)


def _kernel(a: Floats, b: Floats, reach: float) -> Floats:
    return np.exp(-0.5 / reach**2 * cdist(a, b, "sqeuclidean"))


def _density(at: Floats, points: Floats, weights: Floats, reach: float) -> Floats:
    blocks = np.split(at, range(_BLOCK, len(at), _BLOCK))
    return np.concatenate([_kernel(block, points, reach) @ weights for block in blocks])
