"""One robust adjustment of all the windows at once."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Complexes, Floats, Mask, Rows
from pointsure.core.notices import check_cancelled
from pointsure.core.threads import map_in_threads
from pointsure.evidence.passes.motion import Bodies, as_matrices, moves_at
from pointsure.evidence.passes.solving.errors import Residuals
from pointsure.evidence.passes.solving.graph import (
    HOLD,
    FreeMotions,
    Graph,
    free_twists,
    name_twists,
    sum_ties,
)
from pointsure.evidence.passes.solving.weights import RobustWeights, Smoothness, straightened
from pointsure.evidence.passes.ties import Ties, Views, closing, find_ties
from pointsure.evidence.passes.windows import Windows, nearest_window
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_sums, linked_groups
from pointsure.geometry.hashing import chosen, number_pairs

LEVELS = (1, 2, 4, 8)
"""The sizes of cell that take part, as multiples of the finest. The coarse ones catch wide gaps
and sparse parts, and the fine ones outweigh them wherever they can."""

_MAX_ROUNDS, _MAX_STEPS = 8, 6
_ENOUGH = 1 / 16
"""The error of the mean of the rounds that is small enough, as a share of the noise."""
_PULL_BACK = 0.2
"""This share of the doubt also pulls a pass back, or round after round noise would walk it away."""
_LATTICE_STEP = np.array([2.82, 1.67, 3.55])
_MAX_TIES = 100_000, 250
"""At each level: for any scan, or for each window if that is more."""


@dataclass(frozen=True, eq=False)
class TiePoints:
    """The sample that ties are made from, about an origin near its middle."""

    xyz_m: Floats
    positions: Floats
    """What ``Windows.locate`` gave."""
    views: Views
    cell_m: float
    noise_m: float
    given_m: Floats | None = None
    """Where the points were, if rough poses have moved them."""

    def select(self, rows: NDArray[np.bool_]) -> "TiePoints":
        given_m = None if self.given_m is None else self.given_m[rows]
        return replace(
            self, xyz_m=self.xyz_m[rows], positions=self.positions[rows], given_m=given_m
        )

    def as_given(self, bodies: Bodies) -> "TiePoints":
        """The same points without their rough poses, for matrices that hold those."""
        assert self.given_m is not None
        return replace(
            self, xyz_m=self.given_m, views=self.views._replace(centre_m=bodies.centre_m.copy())
        )

    def ties(
        self, matrices: Floats, levels: tuple[int, ...], partners: int = 2, lattice: int = 0
    ) -> Ties:
        """Tie the points, once each window is moved by its matrix.

        In ``lattice`` 0, each point stays in the cell that it was in before its move.
        """
        moves_m = moves_at(matrices, self.xyz_m, self.positions)
        windows, placed_m = nearest_window(self.positions), self.xyz_m
        if lattice:
            placed_m = self.xyz_m + moves_m + lattice * self.cell_m * _LATTICE_STEP
        most = max(_MAX_TIES[0], _MAX_TIES[1] * len(matrices)) * partners / 2

        def at_level(level: int) -> Ties:
            size_m = level * self.cell_m
            keys = tilted_keys(placed_m, size_m)
            ties = find_ties(
                self.xyz_m, moves_m, windows, keys, size_m, self.views, self.noise_m, partners
            )
            if (count := len(ties.gaps.plane)) <= most:
                return ties
            kept = chosen(tilted_keys(ties.planes.centre_m, size_m), most / count, level)
            return ties.select(kept[ties.gaps.plane])

        return Ties.join(map_in_threads(at_level, levels))


@dataclass(frozen=True, eq=False)
class Adjustment:
    twists: Floats
    free: list[FreeMotions]
    """For each track, the directions that nothing fixes."""
    component_of: Rows
    """For each window, a number that it shares with all that it is joined to."""
    residuals: Residuals


def adjust_windows(points: TiePoints, windows: Windows, bodies: Bodies, fixed: Mask) -> Adjustment:
    """Find the twists that close the gaps. Those of the ``fixed`` windows are zero.

    Each round ties the moved points afresh, in a shifted lattice. Once the rounds differ only by
    the luck of their lattices, they are averaged until that luck no longer matters.
    """
    solver, rounds = _Solver(windows, bodies, points, fixed), [np.zeros((len(windows), 6))]
    first_settled = _MAX_ROUNDS
    for number in range(1, _MAX_ROUNDS + 1):
        ties = points.ties(as_matrices(rounds[-1], bodies.centre_m), LEVELS, lattice=number)
        ties = straightened(ties.of_overlapping_pairs())
        rounds.append(solver.close(ties, rounds[-1]))
        change_m = bodies.rms_m(rounds[-1] - rounds[-2])
        if change_m.max() < max(points.noise_m, points.cell_m / 50):
            first_settled = min(first_settled, number)
        settled = rounds[first_settled:]
        if settled and _rms(change_m) < _ENOUGH * points.noise_m * math.sqrt(len(settled)):
            break
    return _settle(np.mean(settled, axis=0), solver.residuals, solver.own, windows, bodies, fixed)


class _Solver:
    """Iteratively reweighted least squares, which keeps what it learns from round to round."""

    def __init__(self, windows: Windows, bodies: Bodies, points: TiePoints, fixed: Mask) -> None:
        self._bodies, self._noise_m, self._cell_m = bodies, points.noise_m, points.cell_m
        self._track_of, self._about = windows.track_of, np.zeros((len(windows), 6))
        self._parts = np.zeros((2, len(windows), 6), complex)
        self._hold = HOLD * fixed[:, None, None] * np.eye(6)
        self._smoothness = Smoothness(windows, bodies, points.cell_m / 20, points.noise_m)
        sizes = np.bincount(windows.track_of)[windows.track_of]
        self._unit_doubt, self._drift_m = bodies.metric / sizes[:, None, None], points.cell_m

    def close(self, ties: Ties, start: Floats) -> Floats:
        """Return whole twists, given the ties of points that ``start`` has already moved."""
        edges, first, second = number_pairs(ties.gaps.first, ties.gaps.second)
        robust, twists = RobustWeights(ties, edges, first, second), start
        unmoved_m = _gaps_after(ties, -start)
        # A direction is not moved if its uncertainty is greater than the drift itself.
        self.own = (self._unit_doubt / self._drift_m**2) * (_PULL_BACK + 1j) + self._hold
        # A track steps on from where it is. How it bends is found afresh, or noise would add up.
        about = self._bodies.common_in(start, self._track_of)[self._track_of]
        self._parts[0] += self._about - about
        self._about = about
        for _ in range(_MAX_STEPS):
            check_cancelled()
            # Each point is in a cell of every level, but must count only once.
            weights = robust.of(_gaps_after(ties, twists - start)) / len(LEVELS)
            blocks, gradient = np.zeros((len(first), 6, 6), complex), np.zeros_like(start)
            sum_ties(ties.planes, ties.gaps, unmoved_m, weights, edges, (blocks, gradient))
            graph, links = Graph(first, second, blocks, gradient), self._smoothness.links()
            self._parts = graph.solve(links, self.own, about, self._parts)
            last, twists = twists, about + self._parts.real.sum(0)
            if self._smoothness.is_needed:
                self._smoothness.learn(twists, graph.approximate_inverse(links, self.own))
            if self._bodies.rms_m(twists - last).max() < self._noise_m / 20:
                break
        self._drift_m = max(_rms(self._bodies.rms_m(twists)), self._noise_m)
        left_m = _gaps_after(ties, twists - start)
        self.residuals = Residuals(ties, weights, left_m, graph, self._cell_m, self._noise_m)
        return twists


def _gaps_after(ties: Ties, twists: Floats) -> Floats:
    change_m = np.empty(len(ties.gaps.gap_m))
    closing(ties.planes, ties.gaps, twists, change_m)
    return ties.gaps.gap_m + change_m


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _settle(
    twists: Floats, left: Residuals, own: Complexes, windows: Windows, bodies: Bodies, fixed: Mask
) -> Adjustment:
    """Take out what overlap cannot see: a motion of the whole scan, and the free directions."""
    graph, track_of, tracks = left.graph, windows.track_of, int(windows.track_of.max()) + 1
    ends = track_of[graph.first], track_of[graph.second]
    component_of = linked_groups(ends[0], ends[1], tracks)[track_of]
    common = bodies.common_in(twists, component_of)
    common[component_of[fixed]] = 0
    twists = twists - common[component_of]

    metrics = group_sums(track_of, bodies.weighted, tracks)
    all_ties = group_sums(track_of, graph.diagonal() + own, tracks)
    with_others = group_sums(track_of, graph.diagonal(ends[0] != ends[1]) + own, tracks)
    meets_others = np.isin(range(tracks), [each[ends[0] != ends[1]] for each in ends])
    names = []
    for track, metric in enumerate(metrics / metrics[:, :1, :1]):
        rows, free = track_of == track, free_twists(all_ties[track], metric)
        twists[rows] -= twists[rows] @ metric @ free @ free.T
        if meets_others[track]:
            free = free_twists(with_others[track], metric)
        names.append(name_twists(free, metric))
    return Adjustment(twists * ~fixed[:, None], names, component_of, left)
