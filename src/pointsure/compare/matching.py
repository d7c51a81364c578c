"""Telling the scan points that the reference never saw from those that are wrong.

A point is *unexplained* if other scan points lie much nearer to its closest place on the
reference: the reference saw those, and perhaps not this one. One such point alone is an outlier,
and so an error. Many together are a surface that the reference did not see, unless they are noise
or a doubled surface. Where the scan runs on past the reference's rim, it is out of reach.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.compare.references import MeshReference, Reference, Surface
from pointsure.compare.settings import MatchSettings
from pointsure.compare.shape import Mask, dot, extent_m, length, unit
from pointsure.core.threads import run_in_chunks
from pointsure.spatial.index import PointIndex
from pointsure.spatial.nearest import visit_neighbourhoods
from pointsure.spatial.tree import Floats, Rows, Tree, snapped

MATCHED, UNSEEN, OUT_OF_REACH = 0, 1, 2

VOTERS = 100
"""A point's status depends on this many of its nearest neighbours."""
_NEARER_POINTS = 8
_UNSEEN_SHARE, _LONE_SHARE = 0.4, 0.7
_THINNEST_WALL_M = 0.08
_BATCH_POINTS = 2**14


class Matches(NamedTuple):
    distance_m: Floats
    """The distance to the reference, which is NaN beyond the reach."""
    status: NDArray[np.uint8]


def doubled_limit_m(reference: Reference, tolerance_mm: float | None) -> float:
    """Return the gap under which a second sheet is a doubled surface, and not a wall's far side.

    A small object has thinner walls than a building, and a sparse reference resolves no thin
    ones. A sheet that is just over the tolerance must always count as an error.
    """
    limit_m = max(
        min(_THINNEST_WALL_M, 0.04 * extent_m(reference.sample_m)), 1.5 * reference.spacing_m
    )
    if tolerance_mm is None:
        return limit_m
    return float(np.clip(limit_m, 2.5 * tolerance_mm / 1000, 10 * tolerance_mm / 1000))


def match(
    given: Tree, wanted: Mask, scan: PointIndex, reference: Reference, settings: MatchSettings
) -> Matches:
    """Match the wanted points of ``given``, which also holds their ``VOTERS`` nearest neighbours.

    ``wanted`` and the result are in tree order, and the result is valid for wanted points only.
    """
    size, pair = len(given), _Pair(scan, reference)
    doubled_m = doubled_limit_m(reference, settings.run_tolerance_mm)
    stride_m = 2 * doubled_limit_m(reference, None)
    offset_m, distance_m = np.empty((size, 3), np.float32), np.empty(size)
    beyond, unexplained, over_surface = np.empty((3, size), bool)

    def examine(start: int, stop: int) -> None:
        batch, xyz_m = slice(start, stop), given.xyz_at(np.s_[start:stop])
        found_m, past_edge = reference.closest(xyz_m, settings.reach_m)
        offset_m[batch], distance_m[batch] = found_m, length(found_m)
        found_m[past_edge] = np.nan
        found_m[pair.past_rim(xyz_m, found_m, stride_m)] = np.nan
        beyond[batch] = np.isnan(found_m[:, 0])
        unexplained[batch], over_surface[batch] = pair.unexplained(xyz_m, found_m, doubled_m)

    def vote(centres: Rows, neighbours: Rows) -> None:
        outvoted = np.count_nonzero(unmatched[neighbours], axis=1) >= _UNSEEN_SHARE * voters
        centres, neighbours = centres[outvoted], neighbours[outvoted, ::3]
        # Over a doubled surface, all the unexplained points have nearly the same offset.
        among = (unmatched[neighbours] | (neighbours == centres[:, None]))[:, :, None]
        variance = offset_m[neighbours].var(1, where=among).sum(1)
        around_m = given.xyz_at(neighbours) - given.xyz_at(centres)[:, None]
        doubled = variance < 0.2 * around_m.var(1, where=among).sum(1)
        doubled &= over_surface[neighbours].mean(1, where=among[:, :, 0]) > 0.5
        doubled &= distance_m[centres] < doubled_m
        at_rim = 2 * outside[neighbours].sum(1) > unmatched[neighbours].sum(1)
        status[centres[~doubled]] = np.where(at_rim, OUT_OF_REACH, UNSEEN)[~doubled]

    run_in_chunks(examine, size, _BATCH_POINTS)
    over_surface &= ~beyond
    status = np.where(beyond, OUT_OF_REACH, MATCHED).astype(np.uint8)
    unmatched, voters = beyond | unexplained, min(VOTERS, size)
    outside = beyond | (~over_surface & (distance_m > stride_m))
    if unmatched.any():
        visit_neighbourhoods(given, voters, vote, wanted & ~beyond)
    return Matches(distance_m, status)


def far_off(xyz_m: Floats, scan: PointIndex, reference: Reference, reach_m: float) -> Mask:
    """Of points that are out of reach, mark those that would be errors were the reach longer.

    They stand over the reference's surface, and are lone outliers or all that the scan has there.
    """
    offset_m, past_edge = reference.closest(xyz_m, np.inf)
    distance_m, count = length(offset_m), 2 * _NEARER_POINTS
    displaced = _Pair(scan, reference).holds(xyz_m, offset_m, _NEARER_POINTS, distance_m / 2)
    around_m = np.nan_to_num(scan.nearest(xyz_m, count, np.inf))
    around_m = _moved(xyz_m.repeat(count, 0), around_m.reshape(-1, 3))
    reached = np.isfinite(reference.offsets(around_m, reach_m)[:, 0]).reshape(-1, count)
    lone = reached.mean(1) >= _LONE_SHARE
    over_surface = ~past_edge & _over_surface(offset_m, reference.surface(xyz_m))
    return (distance_m > reach_m) & over_surface & (lone | ~displaced)


@dataclass(frozen=True)
class _Pair:
    """The tests that single points go through. A point whose offset is NaN passes none."""

    scan: PointIndex
    reference: Reference

    def past_rim(self, xyz_m: Floats, offset_m: Floats, stride_m: float) -> Mask:
        """Mark the points that lie beside the reference, where the scan runs on without it.

        A lone outlier or a narrow fringe along an edge does not run on, so it stays an error.
        """
        marks, distance_m = np.zeros(len(xyz_m), bool), length(offset_m)
        if isinstance(self.reference, MeshReference):  # A mesh knows its own edges.
            return marks
        rows = np.flatnonzero(distance_m > self.reference.spacing_m / 2)
        ahead_m = _moved(xyz_m[rows], -stride_m * unit(offset_m[rows]))
        found_m = self.scan.nearest(ahead_m, 1, 0.7 * stride_m)[:, 0]
        found = np.isfinite(found_m[:, 0])
        back_m = self.reference.offsets(_moved(ahead_m[found], found_m[found]), stride_m / 2)
        rows = rows[found][np.isnan(back_m[:, 0])]
        rim = self.reference.surface(_moved(xyz_m[rows], offset_m[rows]))
        sideways_m = length(np.cross(offset_m[rows], rim.normal))
        beside = sideways_m > distance_m[rows] / 2 + rim.spacing_m / 4
        marks[rows] = beside & (rim.spacing_m < stride_m / 2)
        return marks

    def unexplained(self, xyz_m: Floats, offset_m: Floats, doubled_m: float) -> tuple[Mask, Mask]:
        """Mark the unexplained points, and those that stand over the reference, not beside it."""
        distance_m = length(offset_m)
        rows, displaced = np.flatnonzero(distance_m > 0), np.zeros(len(xyz_m), bool)
        displaced[rows] = self.holds(
            xyz_m[rows], offset_m[rows], _NEARER_POINTS, distance_m[rows] / 2
        )
        rows = np.flatnonzero(displaced | (distance_m > doubled_m))
        surface = self.reference.surface(xyz_m[rows])
        marks, over_surface = np.zeros(len(xyz_m), bool), np.ones(len(xyz_m), bool)
        over_surface[rows] = _over_surface(offset_m[rows], surface)
        # A point between those of a sparse reference lies on what the reference saw.
        marks[rows] = (distance_m[rows] > surface.spacing_m) & (displaced | ~over_surface)[rows]
        rows = np.flatnonzero(marks & over_surface)
        marks[rows] = ~self._in_noise(xyz_m[rows], offset_m[rows])
        return marks, over_surface

    def holds(self, xyz_m: Floats, offset_m: Floats, count: int, radius_m: Floats) -> Mask:
        """Whether a ball, at an offset from each point, holds ``count`` scan points."""
        return np.isfinite(self.scan.nearest(_moved(xyz_m, offset_m), count, radius_m)[:, -1, 0])

    def _in_noise(self, xyz_m: Floats, offset_m: Floats) -> Mask:
        """Noise fills the way to the reference with points, and reaches as far on the other side.

        Clutter may do both by chance, but then the point lies in a dense sheet of its own.
        """
        distance_m, opposite_m = length(offset_m), _moved(xyz_m, 2 * offset_m)
        found_m = self.scan.nearest(opposite_m, 1, distance_m / 2)[:, 0]
        opposite_m = _moved(opposite_m, np.nan_to_num(found_m))
        back_m = self.reference.offsets(opposite_m, 2 * distance_m.max(initial=1e-3))
        mirrored = np.isfinite(found_m[:, 0]) & (dot(back_m, offset_m) < -0.5 * distance_m**2)
        in_sheet = self.holds(xyz_m, 0 * offset_m, _NEARER_POINTS, distance_m / 10)
        return mirrored & ~in_sheet & self.holds(xyz_m, offset_m / 2, 1, distance_m / 3)


def _over_surface(offset_m: Floats, surface: Surface) -> Mask:
    sideways_m = length(np.cross(offset_m, surface.normal))
    return sideways_m <= surface.spacing_m + 0.25 * length(offset_m)


def _moved(xyz_m: Floats, offset_m: Floats) -> Floats:
    return snapped(xyz_m + snapped(offset_m))  # In two steps, to round alike at any origin.
