"""How well the passes agree, before and after the adjustment."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.evidence.passes.ties import Ties
from pointsure.geometry.groups import group_medians
from pointsure.stats.metrics import MAD_TO_SIGMA, robust_sigma

LEAST_TIES = 5
"""Fewer ties than this show nothing of a window, or of a pair of passes."""
LEAST_PLANES = 4
"""On fewer held-out planes than this, an adjustment cannot be tested."""

_SAME_SURFACE = 5.0


@dataclass(frozen=True)
class HeldOut:
    """The gaps between passes on tie planes that the solver never saw, as root mean squares."""

    tie_planes: int
    before_mm: float
    after_mm: float
    noise_mm: float
    """What noise alone would give."""
    improved: bool
    """Whether the gaps fell by more than chance would explain."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """The same ties, without the moves and with them."""

    ties: Ties

    @cached_property
    def before_m(self) -> Floats:
        return self.after_m - self.ties.gaps.moved_m

    @property
    def after_m(self) -> Floats:
        return self.ties.gaps.gap_m

    @cached_property
    def sigma_m(self) -> Floats:
        return np.sqrt(self.ties.gaps.variance_m2)

    @cached_property
    def weights(self) -> Floats:
        return self.ties.gaps.share / self.ties.gaps.variance_m2

    @cached_property
    def same_surface(self) -> NDArray[np.bool_]:
        """A gap that is wide both before and after lies between two surfaces, as at a door."""
        scores = np.minimum(abs(self.before_m), abs(self.after_m)) / self.sigma_m
        scale = max(robust_sigma(scores), 1) if len(scores) else 1
        return scores < _SAME_SURFACE * scale

    def closed_places_m(self) -> Floats:
        """The centres of the planes where the moves closed a gap that was far beyond the noise."""
        closed_m = abs(self.before_m) - 3 * abs(self.after_m)
        # A slide along a wall seems to close small gaps too, by the noise of their normals.
        closed = closed_m > np.maximum(_SAME_SURFACE * self.sigma_m, closed_m.max(initial=0) / 4)
        return self.ties.planes.centre_m[np.unique(self.ties.gaps.plane[closed])]

    def rms_mm(self, values_m: Floats, groups: Rows, count: int) -> Floats:
        """The weighted root mean square in each group, over ties of one surface. NaN if none.

        With two rows of ``groups``, each tie counts in two.
        """
        weights = self.weights * self.same_surface
        squares, total = (
            np.bincount(groups.ravel(), np.broadcast_to(each, groups.shape).ravel(), count)
            for each in (weights * values_m**2, weights)
        )
        with np.errstate(invalid="ignore"):
            return 1000 * np.sqrt(squares / total)

    def overall_mm(self, values_m: Floats) -> float:
        return float(self.rms_mm(values_m, np.zeros(len(values_m), np.int32), 1)[0])

    def held_out(self) -> HeldOut:
        planes = np.unique(self.ties.gaps.plane, return_inverse=True)[1]
        before, after = (
            np.log1p((gap_m / (2 * self.sigma_m)) ** 2) for gap_m in (self.before_m, self.after_m)
        )
        gains = np.bincount(planes, self.ties.gaps.share * (before - after))
        improved = len(gains) >= LEAST_PLANES and bool(
            gains.mean() > 2 * gains.std(ddof=1) / math.sqrt(len(gains))
        )
        before_mm, after_mm = self.overall_mm(self.before_m), self.overall_mm(self.after_m)
        return HeldOut(len(gains), before_mm, after_mm, self.overall_mm(self.sigma_m), improved)

    def unexplained_m(self, pass_of: Rows) -> Floats:
        """For each pass, the error that the remaining gaps show, beyond what noise explains."""
        gaps, count = self.ties.gaps, int(pass_of.max()) + 1
        rows = np.flatnonzero(self.sigma_m <= np.median(self.sigma_m))
        passes = pass_of[np.concatenate([gaps.first[rows], gaps.second[rows]])]

        def medians_m(values_m: Floats) -> Floats:
            """A pass with few ties takes the median of all."""
            own_m = group_medians(passes, np.tile(values_m[rows], 2), count, 4 * LEAST_TIES)
            return np.nan_to_num(own_m, nan=np.median(values_m[rows]))

        left_m, noise_m = MAD_TO_SIGMA * medians_m(abs(self.after_m)), medians_m(self.sigma_m)
        return np.sqrt((left_m**2 - noise_m**2).clip(0) / 2)
