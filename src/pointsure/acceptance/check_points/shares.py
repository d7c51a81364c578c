"""The share of a scan's points within a tolerance, from the residuals in one direction.

A point's error is the error of the surface there, which check points sample, plus its own noise
and drift. The surface's error is taken as normal. The share is found for a lattice of the means
and spreads that the residuals allow, each as likely as the next (a generalised pivotal quantity).
Its 5th and 95th percentiles are the limits, so a pass or a fail is each given at 95% confidence.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, chdtri, ndtr, ndtri

from pointsure.acceptance.internal import SIGMAS_95
from pointsure.acceptance.verdict import Result, result_of
from pointsure.core.cloud import Fields
from pointsure.spatial.tree import Floats
from pointsure.stats.metrics import LEVEL
from pointsure.stats.residuals import Sample

FEWEST_TO_PASS = 2.5
"""The residuals must be worth about three independent points."""

_RISK, _FEWEST_FOR_A_BIAS = 0.05, 6
_SPREAD_LEVELS, _MEAN_LEVELS = (np.outer([1, 89], np.arange(144)) % 144 + 0.5) / 144
"""A Fibonacci lattice, which fills the unit square evenly with few points."""
_OWN_LEVELS = (np.arange(100) + 0.5) / 100
_ADDED = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, 200)


class OwnErrors:
    """Draws errors about the surface from each point's noise and drift, in bounded memory."""

    def __init__(self, point_count: int) -> None:
        self._share, self._random = 200_000 / point_count, np.random.default_rng(0)
        self._drawn_mm, self._flat = [np.empty(0)], [np.empty(0, bool)]
        self._shape_mm = [np.empty(0)]

    @property
    def has_shape(self) -> bool:
        return any(map(len, self._shape_mm))

    def add(self, fields: Fields, shape_alone: bool) -> None:
        """With ``shape_alone``, the fields' distances and estimates are blind to the scan's
        position. The error at the check points then comes on top of them.
        """
        size = len(fields["noise_mm"])
        rows = np.linspace(0, size, math.ceil(self._share * size), endpoint=False).astype(np.intp)
        noise_mm = np.hypot(fields["noise_mm"][rows], fields["unexplained_mm"][rows])
        drift_mm = np.nan_to_num(fields["drift_across_mm"][rows])
        self._drawn_mm.append(abs(drift_mm + noise_mm * self._random.standard_normal(len(rows))))
        self._flat.append(fields["flat"][rows] != 0)
        if shape_alone:
            sizes_mm = fields["c2c_mm"][rows] if "c2c_mm" in fields else np.full(len(rows), np.nan)
            if "applicable" in fields:
                bounds_mm = np.where(
                    fields["applicable"][rows], fields["error_p95_mm"][rows], np.nan
                )
                drawn_mm = abs(bounds_mm / SIGMAS_95 * self._random.standard_normal(len(rows)))
                sizes_mm = np.where(np.isnan(sizes_mm), drawn_mm, sizes_mm)
            self._shape_mm.append(sizes_mm[~np.isnan(sizes_mm)])

    def sizes_mm(self, local_mm: Floats) -> tuple[Floats, Floats]:
        """Return the least and the most that the errors may be, each as equally likely sizes.

        Noise is measured where the scan is flat, and only predicted elsewhere. ``local_mm`` comes
        from the scatter at the check points, which also shows a doubling that no pass explains.
        """
        drawn_mm, flat = np.concatenate(self._drawn_mm), np.concatenate(self._flat)
        known = np.isfinite(drawn_mm)
        most_mm = local_mm
        if self.has_shape:
            most_mm = np.maximum(most_mm, np.quantile(np.concatenate(self._shape_mm), _OWN_LEVELS))
        if not (known & flat).any():
            return local_mm, most_mm
        every_mm, flat_mm = (np.quantile(drawn_mm[at], _OWN_LEVELS) for at in (known, known & flat))
        return np.minimum(every_mm, flat_mm), np.maximum(every_mm, most_mm)

    @staticmethod
    def from_noise(noise_mm: Floats) -> Floats:
        return np.sqrt(np.mean(noise_mm**2)) * ndtri((1 + _OWN_LEVELS) / 2)


@dataclass(frozen=True, eq=False)
class Shares:
    sample: Sample
    """The residuals, in millimetres."""
    error_mm: float
    """The standard error of one residual, from the survey and from the fit of the surface."""
    least_own_mm: Floats
    most_own_mm: Floats
    """The sizes of the points' own errors. A fail rests on the first, and a pass on the second."""
    far_off: float = 0.0
    """The share of the surveyed points that are too far from the scan to be measured."""

    @property
    def enough(self) -> bool:
        return self.sample.count >= FEWEST_TO_PASS

    def limits(self, tolerance_mm: float) -> tuple[float, float]:
        sample, count, seen = self.sample, self.sample.count, self.seen(tolerance_mm)
        # A few residuals may agree by chance, so they must also pass if taken for pure scatter.
        if count < _FEWEST_FOR_A_BIAS:
            least, most = self._normal_limits(tolerance_mm, count, sample.mean_square, None)
            if not self.enough:
                return 0.0, max(most, seen)
            seen = min(seen, least)
        least, most = self._normal_limits(tolerance_mm, count - 1, sample.variance, sample.mean)
        # Errors need not be normal, so what was seen beyond the tolerance sets a limit too.
        if beyond := count * sample.weights @ (abs(sample.values) > tolerance_mm):
            least = min(least, betaincinv(max(count - beyond, 1e-9), beyond + 1, _RISK))
        return float(min(least, seen, most)), most

    @property
    def missable_share(self) -> float:
        """A fault that covers more of the site than this would hardly escape all the points."""
        return 1 - _RISK ** (1 / self.sample.count)

    def result(self, tolerance_mm: float) -> Result:
        return result_of(*self.limits(tolerance_mm))

    def seen(self, tolerance_mm: float) -> float:
        """The share if the site were just as the check points found it."""
        each = _within(tolerance_mm, self.sample.values, np.zeros(1), self.most_own_mm)
        return float(self.sample.weights @ each) * (1 - self.far_off)

    def p95_mm(self) -> float:
        own_mm = np.r_[self.most_own_mm, -self.most_own_mm]
        sizes_mm = abs(self.sample.values[:, None] + own_mm).ravel()
        order = np.argsort(sizes_mm)
        shares = np.cumsum(self.sample.weights.repeat(len(own_mm))[order])
        return float(sizes_mm[order[np.searchsorted(shares, LEVEL * shares[-1])]])

    def more_needed(self, tolerance_mm: float) -> int | None:
        """How many more well spread points would decide, if they were like these."""
        for added in _ADDED:
            more = replace(self, sample=replace(self.sample, count=self.sample.count + added))
            if more.sample.count >= _FEWEST_FOR_A_BIAS and more.result(tolerance_mm) != "undecided":
                return added
        return None

    def _normal_limits(
        self, tolerance_mm: float, freedom: float, variance: float, mean_mm: float | None
    ) -> tuple[float, float]:
        """With no ``mean_mm``, the mean is known to be zero."""
        variances = max(variance, self.error_mm**2) * freedom / chdtri(freedom, _SPREAD_LEVELS)
        means_mm = np.zeros(len(variances))
        if mean_mm is not None:
            means_mm += mean_mm + np.sqrt(variances / self.sample.count) * ndtri(_MEAN_LEVELS)
        real = (variances - self.error_mm**2).clip(0)  # A poor survey must not fail the scan.
        least = np.quantile(_within(tolerance_mm, means_mm, variances, self.most_own_mm), _RISK)
        most = np.quantile(_within(tolerance_mm, means_mm, real, self.least_own_mm), 1 - _RISK)
        return float(least), float(most)


def _within(tolerance_mm: float, means_mm: Floats, variances: Floats, own_mm: Floats) -> Floats:
    centres_mm = means_mm[..., None] + np.r_[own_mm, -own_mm]
    spreads_mm = np.sqrt(variances)[..., None] + 1e-9
    upper, lower = ((limit - centres_mm) / spreads_mm for limit in (tolerance_mm, -tolerance_mm))
    return (ndtr(upper) - ndtr(lower)).mean(-1)
