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

from pointsure.align.passes.cells import Numbers
from pointsure.align.passes.windows import Windows
from pointsure.compare.shape import dot, length
from pointsure.core.cloud import Fields
from pointsure.evidence.motion import FACING, wall_axes
from pointsure.evidence.probes import XYZ
from pointsure.spatial.tree import Floats
from pointsure.verdict.findings import HEIGHT, PLAN

Flags = NDArray[np.uint8]

_FEWEST_STRETCHES, _MOST_STRETCHES = 8, 24
_TESTED, _NEIGHBOURS = 200, 6
"""So many points that face each axis are each compared with so many of the other stretch."""
_LEAST_FACING, _LEAST_FACING_SHARE = 15, 0.005
_PARALLEL = np.cos(np.radians(15))
_NOISES, _SLACK = 4.0, 0.03
"""Two points are on one surface within so many noises, and this share of their distance."""
_SAME_PLACE = 1.75
"""Stretches whose middles are closer than this, in their own standard deviations, should meet.
Those of two rooms side by side are twice as far apart."""
_MEETING_SHARE, _TOUCHING_SHARE = 0.15, 0.025
"""The share of a direction's surfaces that must agree, for those that should meet and for others."""
_WAYS = {HEIGHT: [2], PLAN: [0, 1, 2]}


@dataclass(frozen=True, eq=False)
class Joins:
    """Each has ``PLAN`` and ``HEIGHT`` bits for each window, and last for the points in none."""

    sight: Flags
    """The directions in which it is held to the largest body of passes."""
    contradicted: Flags
    """The directions in which it misses a stretch that it should meet."""

    @classmethod
    def of(cls, probes: Fields, numbers: Numbers, windows: Windows) -> Self:
        """``probes`` are mended already, and ``numbers`` are their windows."""
        stretch_of = _stretches(windows)
        count, usable = stretch_of.max() + 1, ~np.isnan(probes["normal"][:, 0]) & (numbers >= 0)
        axes, owners = wall_axes(probes["normal"]), np.append(stretch_of, -1)[numbers]
        stretches = [_Stretch(probes, usable & (owners == n), axes) for n in range(count)]
        sizes = np.bincount(owners[owners >= 0], minlength=count)

        # A walk holds together from one moment to the next.
        follows = windows.track_of[1:] == windows.track_of[:-1]
        walked = np.zeros((count, count), bool)
        walked[stretch_of[:-1][follows], stretch_of[1:][follows]] = True
        shares, should_meet = np.full((count, count, 3), np.nan), np.zeros((count, count), bool)
        for a, b in combinations(range(count), 2):
            shares[a, b] = np.maximum(
                *(stretches[i].agreeing(stretches[j]) for i, j in [(a, b), (b, a)])
            )
            should_meet[a, b] = stretches[a].apart(stretches[b]) < _SAME_PLACE

        sight, contradicted = np.zeros((2, count), np.uint8)
        needed = np.where(should_meet, _MEETING_SHARE, _TOUCHING_SHARE)[:, :, None]
        for way, columns in _WAYS.items():
            misses = (shares[:, :, columns] < needed).any(2)
            joined = walked | (~misses & (shares[:, :, columns] >= needed).any(2))
            bodies = connected_components(joined, directed=False)[1]
            # Two views of opposite walls share nothing, and others join them. But one walk that
            # misses itself, or passes that share no surface at all, cannot both be right.
            shares_none = ~(shares >= _TOUCHING_SHARE).any(2)
            one_walk = _same_track(stretch_of, windows)
            clashes = should_meet & misses & ((bodies[:, None] != bodies) | one_walk | shares_none)
            clashing = clashes.any(0) | clashes.any(1)
            main = bodies == np.bincount(bodies, sizes).argmax()
            sight[main & ~clashing] |= way
            contradicted[clashing] |= way
        return cls(*(np.append(each[stretch_of], np.uint8(0)) for each in (sight, contradicted)))


def _stretches(windows: Windows) -> Numbers:
    """Number each window's stretch. Few long passes are cut, and many short ones are joined."""
    track_of, tracks = windows.track_of.astype(np.int64), int(windows.track_of.max()) + 1
    if tracks >= _FEWEST_STRETCHES:
        numbers = track_of * min(tracks, _MOST_STRETCHES) // tracks
    else:
        cuts, sizes = -(-_FEWEST_STRETCHES // tracks), np.bincount(track_of)
        places = np.arange(len(track_of)) - np.searchsorted(track_of, track_of)
        numbers = track_of * cuts + places * cuts // sizes[track_of]
    return np.unique(numbers, return_inverse=True)[1].astype(np.int32)


def _same_track(stretch_of: Numbers, windows: Windows) -> NDArray[np.bool_]:
    tracks = windows.track_of[np.unique(stretch_of, return_index=True)[1]]
    return tracks[:, None] == tracks


class _Stretch:
    """The points of one stretch that have a normal, by the axis that they face."""

    def __init__(self, probes: Fields, rows: NDArray[np.bool_], axes: Floats) -> None:
        self._xyz_m, self._normals = probes[XYZ][rows], probes["normal"][rows].astype(float)
        self._noise_m = np.hypot(probes["noise_mm"][rows], probes["unexplained_mm"][rows]) / 1000
        least = max(_LEAST_FACING, _LEAST_FACING_SHARE * len(self._xyz_m))
        facing = map(np.flatnonzero, abs(axes @ self._normals.T) > FACING)
        self._facing = {axis: own for axis, own in enumerate(facing) if len(own) >= least}
        self._trees = {axis: KDTree(self._xyz_m[own]) for axis, own in self._facing.items()}

    def agreeing(self, other: "_Stretch") -> Floats:
        """For each axis, the share of its surfaces that lie on the other's. NaN if one has none."""
        shares = np.full(3, np.nan)
        for axis in self._facing.keys() & other._facing.keys():
            own = self._facing[axis][:_TESTED]
            near = other._facing[axis][other._trees[axis].query(self._xyz_m[own], _NEIGHBOURS)[1]]
            apart_m, normals = other._xyz_m[near] - self._xyz_m[own, None], self._normals[own, None]
            noise_m = np.hypot(self._noise_m[own, None], other._noise_m[near])
            on_it = abs(dot(apart_m, normals)) <= _NOISES * noise_m + _SLACK * length(apart_m)
            shares[axis] = (
                (on_it & (abs(dot(other._normals[near], normals)) > _PARALLEL)).any(1).mean()
            )
        return shares

    def apart(self, other: "_Stretch") -> float:
        """The Mahalanobis distance between their middles."""
        if not (self._facing and other._facing):
            return np.inf
        spread_m2 = (np.cov(self._xyz_m.T) + np.cov(other._xyz_m.T)) / 2
        # Two sheets have no thickness, yet one just over the other is in the same place.
        spread_m2 += np.eye(3) * np.trace(spread_m2) / 100
        step_m = self._xyz_m.mean(0) - other._xyz_m.mean(0)
        return float(np.sqrt(step_m @ np.linalg.solve(spread_m2, step_m)))
