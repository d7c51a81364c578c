"""The search: candidate poses from several sources, refined and ranked alike."""

from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.notices import check_cancelled
from pointsure.geometry.rigid import halfway, inverse, separation_m
from pointsure.registration import icp, matching, rivals
from pointsure.registration.agreement import Agreement, find_gaps
from pointsure.registration.sampling import CellSample
from pointsure.registration.surface import CellSurface, Probes, finest_surfaces, size_m

CELLS_ACROSS = 200
"""Lengths follow the data: a cell is the smaller cloud's size over this, or else the spacing."""
APART_CELLS = 1.5
"""Poses that are nearer than this count as one."""
LEAST_CELLS = 200

_PROBES = 6000
_MATCHING_CELLS = (5, 2.5, 1.25)
_FINALISTS, _NEAR_CELLS = 12, 6
_FLAT_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two clouds. Its ``checking`` probes take no part in the search."""

    sample: CellSample
    surface: CellSurface
    fitting: Probes
    checking: Probes

    @classmethod
    def of(
        cls, sample: CellSample, surface: CellSurface, area: float, rng: np.random.Generator
    ) -> "Side":
        """``area`` is in units of the smaller cloud's."""
        rows = rng.permutation(np.flatnonzero(surface.flat))[: int(2 * _PROBES * min(area, 8))]
        probes = Probes.of(surface, rows)
        return cls(sample, surface, probes.select(np.s_[::2]), probes.select(np.s_[1::2]))


@dataclass(frozen=True, eq=False)
class Search:
    """Its poses move the smaller cloud onto the larger."""

    small: Side
    large: Side
    scan: Side
    """Whichever of the two it is."""
    random: np.random.Generator

    @classmethod
    def of(cls, scan: CellSample, reference: CellSample, seed: int) -> "Search | None":
        """Return None if the clouds show too little surface at any one scale."""
        if min(len(scan.xyz_m), len(reference.xyz_m)) < LEAST_CELLS:
            return None
        sized = [(size_m(each), each) for each in (scan, reference)]
        (small_m, small), (large_m, large) = sorted(sized, key=lambda each: each[0])
        least_m = max(small_m / CELLS_ACROSS, small.spacing_m, large.spacing_m)
        ours, theirs = finest_surfaces(
            small, large, least_m * np.array([1, 1.5, 2.25]), _FLAT_SHARE
        )
        if min(ours.flat.sum(), theirs.flat.sum()) < LEAST_CELLS:
            return None
        random, area = np.random.default_rng(seed), (large_m / small_m) ** 2
        smaller, larger = Side.of(small, ours, 1, random), Side.of(large, theirs, area, random)
        return cls(smaller, larger, larger if large is scan else smaller, random)

    @property
    def cell_m(self) -> float:
        return self.small.surface.cell_m

    def flipped(self, poses: Floats) -> Floats:
        """Turn poses of the scan into poses of the smaller cloud, or back."""
        return poses if self.scan is self.small else inverse(poses)

    def finalists(self, guesses: Floats) -> Floats:
        """Return the best distinct poses, best first. The ``guesses`` join the candidates."""
        proposed = [guesses]
        for cell_m in np.multiply(_MATCHING_CELLS, self.cell_m):
            check_cancelled()
            small, large = (
                CellSurface.of(side.sample, cell_m) for side in (self.small, self.large)
            )
            proposed.append(matching.propose(small, large, self.random))
        poses = self._settle(np.concatenate(proposed))
        # A rival may prove the better pose, and then needs rivals of its own.
        for _ in range(3):
            leader = poses[0]
            others = rivals.turns_and_shifts(
                self.small.fitting, self.large.fitting, leader, 3 * self.cell_m
            )
            poses = self._settle(np.r_[others, self._slides(leader)], poses)
            if self.apart_m(poses[:1], leader)[0] < APART_CELLS * self.cell_m:
                break
        return self._polished(poses)

    def around(self, start: Floats, others: Floats, reach_m: float) -> Floats:
        """Return the best distinct poses within reach of a start, which may be none."""
        poses = np.r_[others, *(self._capture(start[None], cells, 20) for cells in (2, 6, 18))]
        if len(poses := poses[self.apart_m(poses, start) < reach_m]):
            poses = self._polished(self._settle(self._slides(self.best(poses, 700)[0]), poses))
        return poses[self.apart_m(poses, start) < reach_m]

    def apart_m(self, poses: Floats, pose: Floats) -> Floats:
        return separation_m(poses, pose, self.small.fitting.xyz_m)

    def agreement(self, poses: Floats, ours: Probes, theirs: Probes) -> Agreement:
        there = find_gaps(ours, self.large.surface, poses)
        return Agreement((there, find_gaps(theirs, self.small.surface, inverse(poses))))

    def _slides(self, pose: Floats) -> Floats:
        pairs = icp.pair(self.small.fitting, self.large.surface, pose, self.cell_m / 2)
        return rivals.slides(pairs, pose, np.array([3, 12]) * self.cell_m)

    def _capture(self, poses: Floats, from_cells: float, steps: int) -> Floats:
        widths_m = np.geomspace(from_cells, 0.5, steps) * self.cell_m
        return icp.refine(self.small.fitting.drawn(500), self.large.surface, poses, widths_m)

    def _settle(self, new: Floats, *settled: Floats) -> Floats:
        return self.best(np.concatenate([*settled, self._capture(new, 4, 10)]), 700)

    def _polished(self, poses: Floats) -> Floats:
        """A pose that is still on its way to the best one must not pass for its rival."""
        probes, surface = self.small.fitting.drawn(2000), self.large.surface
        gap_m = icp.typical_gap_m(icp.pair(probes, surface, poses[0], self.cell_m / 3))
        widths_m = np.geomspace(self.cell_m, np.clip(6 * gap_m, self.cell_m / 5, self.cell_m), 8)
        poses = icp.refine(probes, surface, poses, widths_m)
        close = self.apart_m(poses, poses[0]) < 20 * self.cell_m
        poses[close] = icp.refine(probes, surface, poses[close], widths_m[-1:].repeat(20))
        poses = self.best(poses, 2000)
        # With no worse pose between them, two near poses are one. The fit says how firm that is.
        near = np.flatnonzero(self.apart_m(poses, poses[0]) < _NEAR_CELLS * self.cell_m)[1:]
        if len(near):
            between = halfway(poses[near], poses[0])
            near = near[self._ranks(between, 2000) >= self._ranks(poses[near], 2000)]
        return np.delete(poses, near, axis=0)

    def best(self, poses: Floats, probes: int) -> Floats:
        """Return the best distinct poses, best first, as so many probes rank them."""
        ranks, apart_m = self._ranks(poses, probes), APART_CELLS * self.cell_m
        return poses[
            rivals.best_distinct(poses, ranks, self.small.fitting.xyz_m, apart_m, _FINALISTS)
        ]

    def _ranks(self, poses: Floats, probes: int) -> Floats:
        ours, theirs = self.small.fitting, self.large.fitting
        more = int(probes * max(len(theirs) / len(ours), 1))
        return self.agreement(poses, ours.drawn(probes), theirs.drawn(more)).rank(self.cell_m)
