"""What the adjustment learns as it goes: how far to trust each tie, and each track's smoothness."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.evidence.passes.motion import Bodies
from pointsure.evidence.passes.ties import Ties
from pointsure.evidence.passes.windows import Windows
from pointsure.geometry.hashing import number_pairs
from pointsure.geometry.rigid import slopes_in_space
from pointsure.geometry.vectors import dot, unit

_STEPS = np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if each > (0, 0, 0)])
_FACINGS = _STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True)

_NOISE_ALONE = 1.7
"""The geometric mean of 1 + z², for a standard normal z."""
_LEAST_SHARE, _LEAST_TIES = 0.01, 3
_TAILS = 4.0
"""The degrees of freedom of Student's t."""
_PROBES = 8
_SAME_TILT, _DOUBT_LEFT = 4.0, 0.35
"""A normal within so many standard errors of the typical one is taken for it. It keeps a share of
its doubt, to stand against the planes that lie further out by chance."""


def _facings(normals: Floats) -> tuple[Rows, Floats]:
    """Sort normals by the way that they face. Also return the typical normal of each way."""
    cosines, typical = normals @ _FACINGS.T, _FACINGS.copy()
    facings = abs(cosines).argmax(1).astype(np.int32)
    for facing in np.unique(facings):
        rows = facings == facing
        typical[facing] = np.median(normals[rows] * np.sign(cosines[rows, facing, None]), axis=0)
    return facings, typical


def straightened(ties: Ties) -> Ties:
    """Give the typical normal to the planes that differ from it only by their noise.

    Thousands of noisy normals on level ground would otherwise drown the few roofs that fix a
    strip's place in plan.
    """
    planes = ties.planes
    facings, typical = _facings(planes.normal)
    usual = unit(typical)[facings]
    usual *= np.sign(dot(usual, planes.normal))[:, None]
    scores = dot(planes.tilt, usual[:, None]) / dot(planes.tilt, planes.tilt)
    alike = ((scores**2).sum(1) < _SAME_TILT**2)[:, None]
    tilt = planes.tilt * np.where(alike, _DOUBT_LEFT, 1)[:, None]
    return ties._replace(
        planes=planes._replace(normal=np.where(alike, usual, planes.normal), tilt=tilt)
    )


class RobustWeights:
    """Weights that tell drift from doors, partitions and things that moved.

    Ties are grouped by their two windows and the way that they face. Drift opens all the gaps of a
    group, so the group's scale grows to take them in. If about a third of a group already agrees,
    its scale stays small, and the open gaps are two surfaces that no motion should join.
    """

    def __init__(self, ties: Ties, edges: Rows, first: Rows, second: Rows) -> None:
        """``edges`` numbers each tie's pair of windows, which are ``first`` and ``second``."""
        self._gaps, normals = ties.gaps, ties.planes.normal
        facings, typical = _facings(normals)
        groups, self._edges, self._facings = number_pairs(edges, facings[ties.gaps.plane])
        self._groups, self._ends = groups.astype(np.intp), (first, second)
        self._sizes = np.bincount(self._groups)
        self._expected_m2 = _NOISE_ALONE * self._geometric_mean(ties.gaps.variance_m2)

        self._bearing = (typical @ typical.T) ** 2
        self._shares = self._by_facing(np.bincount(self._groups, ties.gaps.share))
        self._counts = self._by_facing(self._sizes)

    def of(self, gap_m: Floats) -> Floats:
        """Return each tie's weight, in 1 / m²."""
        gaps, squares = self._gaps, gap_m**2
        excess = (self._geometric_mean(gaps.variance_m2 + squares) - self._expected_m2).clip(0)
        excess = excess[self._groups]
        variance = gaps.variance_m2 + excess / 4
        # Geman and McClure's weight falls fast enough that a distant sheet has no pull.
        kept = gaps.share / (1 + squares / (16 * gaps.variance_m2 + 1.5 * excess)) ** 2
        return kept / np.maximum(variance, self._least_variance(kept / variance)[self._groups])

    def _geometric_mean(self, values: Floats) -> Floats:
        return np.exp(np.bincount(self._groups, np.log(values)) / self._sizes)

    def _by_facing(self, values: NDArray[np.number]) -> Floats:
        """Sum the groups' values into a row for each edge, and then one for each window."""
        edges, (first, second) = self._edges, self._ends
        rows = np.concatenate([edges, len(first) + first[edges], len(first) + second[edges]])
        shape = len(first) + second.max(initial=0) + 1, len(_FACINGS)
        return coo_array((np.tile(values, 3), (rows, np.tile(self._facings, 3))), shape).toarray()

    def _least_variance(self, weights: Floats) -> Floats:
        """No tie may weigh much more than those in the direction where its windows agree least.

        Or else the noisy normals of a floor that agrees would outweigh walls that do not, and
        hold a pass where it is.
        """
        shares, (first, second) = self._shares, self._ends
        seen = (shares > _LEAST_SHARE * shares.sum(1, keepdims=True)) & (
            self._counts >= _LEAST_TIES
        )
        held = self._by_facing(np.bincount(self._groups, weights)) @ self._bearing
        worst = np.divide(shares @ self._bearing, held, out=np.zeros_like(held), where=seen).max(1)
        of_edge, of_window = np.split(worst, [len(first)])
        return np.maximum.reduce([of_edge, of_window[first], of_window[second]])[self._edges] / 4


def step_slopes(windows: Windows, bodies: Bodies, wanted: Mask) -> Floats:
    """(2, links, 3, 6): from the change of twist to a step in metres, of shift and of turn.

    They are zero but for the ``wanted`` links.
    """
    linked, pauses = windows.track_of[1:] == windows.track_of[:-1], np.diff(windows.knots)
    pauses = np.where(linked, pauses / np.median(pauses[linked] if linked.any() else 1), 1).clip(
        0.2, 100
    )
    radius_m = np.median(np.trace(bodies.covariance_m2, axis1=1, axis2=2)) ** 0.5
    shift = slopes_in_space((bodies.centre_m[1:] + bodies.centre_m[:-1]) / 2)
    turn = np.broadcast_to(radius_m * np.eye(6)[3:], shift.shape)
    return np.stack([shift, turn]) * (wanted / np.sqrt(pauses))[:, None, None]


class Smoothness:
    """How fast drift may change along a track: a random walk whose steps the ties teach.

    With no drift the steps shrink until the track is rigid. Their sizes have heavy tails, so that
    one sudden jump does not loosen the rest.
    """

    def __init__(self, windows: Windows, bodies: Bodies, first_step_m: float, noise_m: float):
        linked = windows.track_of[1:] == windows.track_of[:-1]
        self.is_needed = bool(linked.any())
        self._steps = step_slopes(windows, bodies, linked)
        self._variances_m2 = np.full((2, 1), first_step_m**2)
        self._least_m2 = (noise_m / 300) ** 2
        self._weights = np.ones(self._steps.shape[:2])
        self._probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(linked), 3, _PROBES))
        self._probes *= linked[:, None, None]

    def _roots(self) -> Floats:
        return self._steps * np.sqrt(self._weights / self._variances_m2)[:, :, None, None]

    def links(self) -> Floats:
        """(windows - 1, 6, 6): the information that ties each window to the next."""
        roots = self._roots()
        return (roots.mT @ roots).sum(0)

    def learn(self, twists: Floats, inverse: Callable[[Floats], Floats]) -> None:
        """Take a step of MacKay's (1992) update: the sum of squares over the number determined."""
        squares = ((self._steps @ np.diff(twists, axis=0)[:, :, None]) ** 2).sum((2, 3))
        for kind, root in enumerate(self._roots()):
            pulls = root.mT @ self._probes
            forces = -np.diff(pulls, axis=0, prepend=0, append=0).reshape(-1, _PROBES)
            determined = ((self._probes**2).sum() - (forces * inverse(forces)).sum()) / _PROBES
            variance_m2 = (self._weights[kind] * squares[kind]).sum() / max(determined, 1e-6)
            self._variances_m2[kind] = max(variance_m2, self._least_m2)
        self._weights = np.minimum((_TAILS + 3) / (_TAILS + squares / self._variances_m2), 1)
