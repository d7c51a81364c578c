"""How well a few points stand for a site whose errors are alike at places that are close.

If errors are correlated by a kernel, the points' mean misses the site's mean by a variance that
depends only on where they lie: the squared maximum mean discrepancy. For n points drawn at random
it is in proportion to 1/n. So it tells how many random points a layout is worth. The reach of the
correlation is unknown, and the worst of several is taken.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]

_REACHES = (0.04, 0.12, 0.36, 1.0)
"""As multiples of the site's RMS radius."""
_CLUSTER_REACH, _GAP_REACH = 0.2, 0.4
_CHANCE = 1.5
"""Random layouts vary too. This many of their standard deviations are not held against one."""
_AXIS_WEIGHTS = np.array([1, 1, 0.25])
"""A floor stands for the walls of its room, but not for the top of a tower."""
_BLOCK = 1000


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


def far_apart(xyz_m: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Choose some of the places, each as far as can be from those before it."""
    gaps_m, chosen = np.linalg.norm(xyz_m - np.median(xyz_m, axis=0), axis=1), list[int]()
    while len(chosen) < min(count, len(xyz_m)):
        chosen.append(int(gaps_m.argmax()))
        gaps_m = np.linalg.norm(xyz_m[:, None] - xyz_m[chosen], axis=2).min(1)
    return xyz_m[chosen]
