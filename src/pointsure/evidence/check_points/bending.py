"""The scale and bending that control points show, once a rigid motion has done what it can.

This is least-squares collocation. The gaps at the points are shared out among the doubts of the
scan's own adjustment, a scale, a smooth bend and noise, each by its variance. The gaps choose those
variances. A scale or a bend is taken only if it makes them much more likely.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pointsure.core.arrays import Floats
from pointsure.geometry.planes import principal_axes
from pointsure.geometry.rigid import slopes_in_space

_POWERS = np.array([(1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)])
_WEIGHTS = np.where(_POWERS.sum(1) == 2, 1.0, 0.5)
"""A bend is a cubic in plan. Most are a bow or a twist."""
_MARGIN = 0.2
"""Beyond this share of the points' width round them, the bend grows no further."""
_EVIDENCE = 3.0
"""The log of how much more likely the gaps must become, for a scale and for a bend."""
_SIZES, _WIDE = 7, 10.0
_LEAST_NOISE_M = 0.001
"""No survey of control is taken to be better."""


class Observed(NamedTuple):
    """One row for each direction that a control point fixes."""

    xyz_m: Floats
    directions: Floats
    gaps_m: Floats
    """From the control point to the scan."""
    noise_m: float


@dataclass(frozen=True, eq=False)
class Basis:
    """The motions that are fixed, a scale, and the terms of a bend along x, y and z."""

    centre_m: Floats
    motions: Floats
    """(k, 6), each of which moves the site by 1 m."""
    axes: Floats
    box_m: Floats
    """The plan's axes, and the corners along them of where the bend may grow."""

    @classmethod
    def of(cls, xyz_m: Floats, centre_m: Floats, motions: Floats) -> Self:
        plan_m = (xyz_m - centre_m) * [1, 1, 0]
        axes = principal_axes(plan_m)[:2] * [1, 1, 0]
        low_m, high_m = np.quantile(plan_m @ axes.T, [0, 1], axis=0)
        margin_m = _MARGIN * (high_m - low_m).max() + 1e-3
        return cls(centre_m, motions, axes, np.array([low_m - margin_m, high_m + margin_m]))

    @property
    def radius_m(self) -> float:
        return float(np.ptp(self.box_m, axis=0).max() / 2)

    def terms(self, xyz_m: Floats) -> Floats:
        """(n, 3, p): how far each parameter moves each place."""
        arms_m = xyz_m - self.centre_m
        bends = np.kron(self.bends(xyz_m)[:, None], np.eye(3))
        rigid = slopes_in_space(arms_m) @ self.motions.T
        return np.concatenate([rigid, arms_m[:, :, None] / self.radius_m, bends], axis=2)

    def bends(self, xyz_m: Floats) -> Floats:
        plan_m = ((xyz_m - self.centre_m) @ self.axes.T).clip(*self.box_m)
        along, across = (
            np.vander(each, 4, True) for each in (plan_m - self.box_m.mean(0)).T / self.radius_m
        )
        return _WEIGHTS * along[:, _POWERS[:, 0]] * across[:, _POWERS[:, 1]]


@dataclass(frozen=True, eq=False)
class Bend:
    basis: Basis
    sizes_m: Floats
    shares: Floats
    """How much of each draw of the adjustment's error to add."""
    size_draws_m: Floats
    share_draws: Floats
    """(trials, ...): draws of the errors that these two still have."""

    @property
    def scale(self) -> float:
        """By how much the scan is made larger, as a share."""
        return float(self.sizes_m[len(self.basis.motions)] / self.basis.radius_m)

    def moves_m(self, xyz_m: Floats) -> Floats:
        basis, count = self.basis, len(self.basis.motions)
        motion, arms_m = self.sizes_m[:count] @ basis.motions, xyz_m - basis.centre_m
        linear = np.cross(motion[3:], np.eye(3)) + self.scale * np.eye(3)
        return motion[:3] + arms_m @ linear + self.bent_m(xyz_m)

    def bent_m(self, xyz_m: Floats) -> Floats:
        sizes_m = self.sizes_m[len(self.basis.motions) + 1 :].reshape(-1, 3)
        return self.basis.bends(xyz_m) @ sizes_m if sizes_m.any() else 0 * xyz_m


def fit_bend(observed: Observed, basis: Basis, draws_m: Floats, trials: int) -> Bend:
    """``draws_m`` is (k, n, 3): draws of the adjustment's error at the observations, if any."""
    design = np.einsum("ni,nip->np", observed.directions, basis.terms(observed.xyz_m))
    flex_m = np.einsum("ni,kni->nk", observed.directions, draws_m)
    design, gaps_m = np.c_[design, flex_m], observed.gaps_m
    counts = len(basis.motions), 1, 3 * len(_POWERS), len(draws_m)
    least_m = max(observed.noise_m, _LEAST_NOISE_M)
    largest_m = max(float(abs(gaps_m).max()), least_m)
    sizes_m = np.geomspace(least_m, 2 * largest_m, _SIZES)

    def unlikeliness(choice: tuple[float, float, float]) -> float:
        factor = cho_factor(spread_m2(*choice)[1])
        misfit = gaps_m @ cho_solve(factor, gaps_m) / 2 + np.log(factor[0].diagonal()).sum()
        return float(misfit + _EVIDENCE * np.count_nonzero(choice[:2]))

    def spread_m2(scale_m: float, bend_m: float, noise_m: float) -> tuple[Floats, Floats]:
        priors = np.repeat([_WIDE * largest_m, scale_m, bend_m, max(counts[3], 1) ** -0.5], counts)
        return priors, (design * priors**2) @ design.T + noise_m**2 * np.eye(len(gaps_m))

    choice = min(itertools.product((0, 2 * largest_m), (0, *sizes_m), sizes_m), key=unlikeliness)
    priors, covariance_m2 = spread_m2(*choice)
    gain = np.linalg.solve(covariance_m2, design * priors**2).T

    random = np.random.default_rng(0)
    draws = priors * random.normal(size=(trials, len(priors)))
    draws -= (draws @ design.T + random.normal(0, choice[2], (trials, len(gaps_m)))) @ gain.T
    found, own = -gain @ gaps_m, sum(counts[:3])
    return Bend(basis, found[:own], found[own:], draws[:, :own], draws[:, own:])
