"""Which passes are held to the rest of the scan, once their drift is taken out.

Tie planes see only gaps that are narrower than a cell, so a pass that lies metres off has no drift
by them. But its surfaces then fail to meet those of the passes that stood in the same place.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.evidence.motion import FACING, wall_axes
from pointsure.evidence.passes.motion import Bodies
from pointsure.evidence.probes import XYZ
from pointsure.geometry.planes import CLOSELY_PARALLEL
from pointsure.geometry.vectors import dot, length
from pointsure.verdict.findings import HEIGHT, PLAN

Flags = NDArray[np.uint8]

_FEWEST_STRETCHES, _MOST_STRETCHES = 8, 24
_TESTED, _NEIGHBOURS = 200, 6
"""So many points that face each axis are each compared with so many of the other stretch."""
_LEAST_FACING, _LEAST_FACING_SHARE = 15, 0.005
_NOISES, _SLACK = 4.0, 0.03
"""Two points are on one surface within so many noises, and this share of their distance."""
_SAME_PLACE = 1.75
"""Stretches whose middles are closer than this, in their own standard deviations, should meet.
Those of two rooms side by side are twice as far apart."""
_JUMP, _USUAL_STEPS = 3.0, 4.0
"""A walk has jumped if its points move this far in a moment, and so many times its usual step."""
_MEETING_SHARE, _TOUCHING_SHARE = 0.15, 0.025
"""Of a direction's surfaces, this share must agree: where they should meet, and elsewhere."""
_LEAST_SLIDE_M = 0.3
_AXES = {HEIGHT: [2], PLAN: [0, 1, 2]}


@dataclass(frozen=True, eq=False)
class Joins:
    """Each has ``PLAN`` and ``HEIGHT`` bits for each window, and last for the points in none."""

    sight: Flags
    """The directions in which it is held to the largest body of passes."""
    contradicted: Flags
    """The directions in which it misses a stretch that it should meet."""

    @classmethod
    def of(cls, probes: Fields, windows: Rows, track_of: Rows) -> Self:
        """``probes`` are mended already. Each is in one of the ``windows``, which have tracks."""
        jumps = _jumps(probes[XYZ], windows, track_of)
        walk_of = np.r_[0, np.cumsum((track_of[1:] != track_of[:-1]) | (jumps[1:] & ~jumps[:-1]))]
        stretch_of = _stretches(walk_of)
        count, owners = stretch_of.max() + 1, np.append(stretch_of, -1)[windows]
        usable = ~np.isnan(probes["normal"][:, 0]) & ~np.append(jumps, True)[windows]
        axes = wall_axes(probes["normal"])
        stretches = [_Stretch(probes, usable & (owners == n), axes) for n in range(count)]

        shares, should_meet = np.full((count, count, 3), np.nan), np.zeros((count, count), bool)
        for (a, first), (b, second) in combinations(enumerate(stretches), 2):
            shares[a, b] = np.maximum(first.agreeing(second), second.agreeing(first))
            should_meet[a, b] = first.apart(second) < _SAME_PLACE
        walks = walk_of[np.unique(stretch_of, return_index=True)[1]]
        one_walk = walks[:, None] == walks  # It holds together from one moment to the next.
        shares_none = ~(shares >= _TOUCHING_SHARE).any(2)

        sight, contradicted = np.zeros((2, count), np.uint8)
        needed = np.where(should_meet, _MEETING_SHARE, _TOUCHING_SHARE)[:, :, None]
        for way, own in _AXES.items():
            misses = (shares[:, :, own] < needed).any(2)
            joined = one_walk | (~misses & (shares[:, :, own] >= needed).any(2))
            bodies = connected_components(joined, directed=False)[1]
            # Two views of opposite walls share nothing, and others join them. But a walk that
            # misses itself, or two passes that share no surface at all, cannot be right.
            clashes = should_meet & misses & ((bodies[:, None] != bodies) | one_walk | shares_none)
            for axis in own:  # Two long walls that meet say nothing of a slip along them.
                meets = shares[:, :, axis] >= needed[:, :, 0]
                held = connected_components(one_walk | meets, directed=False)[1]
                clashes |= (
                    should_meet & (shares[:, :, axis] < _TOUCHING_SHARE) & (held[:, None] != held)
                )
            clashing = clashes.any(0) | clashes.any(1)
            main = bodies == np.bincount(bodies[owners[owners >= 0]]).argmax()
            sight[main & ~clashing] |= way
            contradicted[clashing] |= way
        free = ~(shares[:, :, :2] >= _TOUCHING_SHARE).any((0, 1))
        plan_m = (probes[XYZ] - probes[XYZ][0]) @ axes[:2][free].T
        slid = np.isin(walks, _staggered(plan_m, np.append(walk_of, -1)[windows]))
        sight[slid], contradicted[slid] = sight[slid] & HEIGHT, contradicted[slid] | PLAN
        return cls(*(np.append(each[stretch_of], np.uint8(0)) for each in (sight, contradicted)))


def _staggered(places_m: Floats, walks: NDArray[np.int64]) -> list[int]:
    """The walks that start and end equally far along from another, on an axis that nothing fixes.

    That is how a pass looks that slid along a corridor whose end walls are too small to show it.
    """
    numbers = np.flatnonzero(np.bincount(walks + 1)[1:] > len(walks) / 20)
    ends_m = {n: np.quantile(places_m[walks == n], [0.002, 0.998], axis=0) for n in numbers}
    found = []
    for (first, first_m), (second, second_m) in combinations(ends_m.items(), 2):
        (start_m, end_m), span_m = second_m - first_m, np.ptp(first_m, axis=0)
        slight = (abs(start_m) > _LEAST_SLIDE_M) & (abs(start_m) < span_m / 4)
        if (slight & (abs(start_m - end_m) < abs(start_m) / 4)).any():
            found += [int(first), int(second)]
    return found


def _jumps(xyz_m: Floats, windows: Rows, track_of: Rows) -> Mask:
    """Mark the windows across which a track's points move further than a scanner could."""
    jumps = np.zeros(len(track_of), bool)
    if len(rows := 1 + np.flatnonzero(track_of[2:] == track_of[:-2])):
        arms_m = xyz_m[windows >= 0] - xyz_m[0]
        bodies = Bodies.of(arms_m, windows[windows >= 0], len(track_of), 1e-6)
        sides = [(bodies.centre_m[at], bodies.covariance_m2[at]) for at in (rows - 1, rows + 1)]
        filled = np.minimum(bodies.points[rows - 1], bodies.points[rows + 1]) >= _LEAST_FACING
        steps = _apart(*sides[0], *sides[1]) * filled
        jumps[rows] = steps > max(_JUMP, _USUAL_STEPS * np.median(steps))
    return jumps


def _stretches(walk_of: NDArray[np.int64]) -> Rows:
    """Number each window's stretch. A few long walks are cut, and many short ones are joined."""
    walks = int(walk_of.max()) + 1
    if walks >= _FEWEST_STRETCHES:
        numbers = walk_of * min(walks, _MOST_STRETCHES) // walks
    else:
        cuts, sizes = -(-_FEWEST_STRETCHES // walks), np.bincount(walk_of)
        places = np.arange(len(walk_of)) - np.searchsorted(walk_of, walk_of)
        numbers = walk_of * cuts + (places * cuts // sizes[walk_of]).astype(np.int64)
    return np.unique(numbers, return_inverse=True)[1].astype(np.int32)


def _apart(centre_m: Floats, spread_m2: Floats, other_m: Floats, other_m2: Floats) -> Floats:
    """The Mahalanobis distance between the middles of two bodies, or of two rows of them."""
    pooled_m2 = (spread_m2 + other_m2) / 2
    # Two sheets have no thickness, yet one just over the other is in the same place.
    pooled_m2 = pooled_m2 + np.eye(3) * np.einsum("...ii", pooled_m2)[..., None, None] / 100
    step_m = centre_m - other_m
    return np.sqrt(dot(step_m, np.linalg.solve(pooled_m2, step_m[..., None])[..., 0]))


class _Stretch:
    """The points of one stretch that have a normal, by the axis that they face."""

    def __init__(self, probes: Fields, rows: Mask, axes: Floats) -> None:
        self._xyz_m, self._normals = probes[XYZ][rows], probes["normal"][rows].astype(float)
        self._noise_m = np.hypot(probes["noise_mm"][rows], probes["unexplained_mm"][rows]) / 1000
        least = max(_LEAST_FACING, _LEAST_FACING_SHARE * len(self._xyz_m))
        facing = map(np.flatnonzero, abs(axes @ self._normals.T) > FACING)
        self._facing = {axis: own for axis, own in enumerate(facing) if len(own) >= least}
        self._trees = {axis: KDTree(self._xyz_m[own]) for axis, own in self._facing.items()}
        self._body = (self._xyz_m.mean(0), np.cov(self._xyz_m.T)) if self._facing else None

    def agreeing(self, other: "_Stretch") -> Floats:
        """For each axis, the share of its surfaces that lie on the other's. NaN if one has none.

        Both are sparse samples of one scan, so unlike a reference's test, it goes by their noise.
        """
        shares = np.full(3, np.nan)
        for axis in self._facing.keys() & other._facing.keys():
            own = self._facing[axis][:_TESTED]
            near = other._facing[axis][other._trees[axis].query(self._xyz_m[own], _NEIGHBOURS)[1]]
            apart_m, normals = other._xyz_m[near] - self._xyz_m[own, None], self._normals[own, None]
            noise_m = np.hypot(self._noise_m[own, None], other._noise_m[near])
            on_it = abs(dot(apart_m, normals)) <= _NOISES * noise_m + _SLACK * length(apart_m)
            parallel = abs(dot(other._normals[near], normals)) > CLOSELY_PARALLEL
            shares[axis] = (on_it & parallel).any(1).mean()
        return shares

    def apart(self, other: "_Stretch") -> float:
        return float(_apart(*self._body, *other._body)) if self._body and other._body else np.inf
