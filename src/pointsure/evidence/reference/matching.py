"""Telling the scan points that the reference never saw from those that are wrong.

A point is *unexplained* if other scan points lie much nearer to its closest place on the
reference: the reference saw those, and perhaps not this one. One such point alone is an outlier,
and so an error. Many together are a surface that the reference did not see, unless they are noise
or a doubled surface. Where the scan runs on past the reference's rim, it is out of reach.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.fields import MATCHED, OUT_OF_REACH, UNSEEN
from pointsure.core.threads import run_in_chunks
from pointsure.evidence.reference.references import (
    CloudReference,
    MeshReference,
    NearSurface,
    Reference,
)
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.index import PointIndex, nearest_points, visit_neighbourhoods
from pointsure.geometry.samples import even_sample
from pointsure.geometry.spacing import extent_m
from pointsure.geometry.tree import Tree, build_tree, snapped
from pointsure.geometry.vectors import dot, length, unit

VOTERS = 100
"""A point's status depends on this many of its nearest neighbours."""
_NEARER_POINTS = 8
_UNSEEN_SHARE, _LONE_SHARE = 0.4, 0.7
_BATCH_POINTS = 2**14
_RUNS_ON_SHARE = 0.25
"""Past a rim, at least this share of a point's neighbours is past it too: a corner's quarter."""
_PARALLEL_RATIO = 0.2
"""A sheet's distances vary by less than this share of its places, if it slopes under 40°."""
_PROBE_GAP = 0.6
"""Past a rim, one of four probes is at least 0.71 of its arm from the reference. This is less."""
THINNEST_WALL_M = 0.08
"""A surface that is farther from the reference than this may be a wall's far side."""

_QUARTILES = 16
"""Five standard deviations of a normal error are so many lower quartiles of its size."""
_SAMPLE_POINTS = 5000
_PLACE_POINTS = 50
"""A place is a hundredth of the sample, whose quartile is known to about a quarter."""
_WIDEST_RATIO = 4
"""Noise grows a few times with range and angle. A place that seems worse may be unseen."""


@dataclass(frozen=True, eq=False)
class ScanScatter:
    """How far a scan's own noise takes its points from the reference, overall and by place.

    It is read from the best quarter of the points, which unseen surfaces hardly spoil.
    """

    sample: Tree | None
    heights_m: Floats
    limit_m: float
    """Five standard deviations, over the whole overlap. It is 0 if that is too small to tell."""

    @classmethod
    def of(cls, scan: PointIndex, reference: Reference, reach_m: float) -> Self:
        """Sample the points that lie within ``reach_m`` of the reference."""
        xyz_m = even_sample(scan)
        offset_m, past_edge = reference.closest(xyz_m, reach_m)
        xyz_m = xyz_m[np.isfinite(offset_m[:, 0]) & ~past_edge][:_SAMPLE_POINTS]
        if len(xyz_m) < _PLACE_POINTS:
            return cls(None, np.empty(0), 0.0)
        heights_m = abs(reference.surface(xyz_m).signed_m)
        return cls(build_tree(xyz_m), heights_m, float(_limit_m(heights_m)))

    def limits_m(self, xyz_m: Floats) -> Floats:
        """The limit near each point. It is wider where the scan is noisier than elsewhere."""
        if self.sample is None or not len(xyz_m):
            return np.zeros(len(xyz_m))
        rows = nearest_points(self.sample, xyz_m, _PLACE_POINTS)[1]
        return _limit_m(self.heights_m[rows]).clip(self.limit_m, _WIDEST_RATIO * self.limit_m)


def _limit_m(heights_m: Floats) -> Floats:
    return np.minimum(_QUARTILES * np.quantile(heights_m, 0.25, axis=-1), THINNEST_WALL_M)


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
        min(THINNEST_WALL_M, 0.04 * extent_m(reference.sample_m)), 1.5 * reference.spacing_m
    )
    if tolerance_mm is None:
        return limit_m
    return float(np.clip(limit_m, 2.5 * tolerance_mm / 1000, 10 * tolerance_mm / 1000))


def find_scatter(scan: PointIndex, reference: Reference) -> ScanScatter:
    """Only points under the doubling limit count, so that far sides do not pass for noise."""
    return ScanScatter.of(scan, reference, doubled_limit_m(reference, None))


def match(
    given: Tree,
    wanted: Mask,
    scan: PointIndex,
    reference: Reference,
    settings: MatchSettings,
    scatter: ScanScatter | None = None,
    tolerance_mm: float | None = None,
) -> Matches:
    """Match the wanted points of ``given``, which also holds their ``VOTERS`` nearest neighbours.

    ``wanted`` and the result are in tree order, and the result is valid for wanted points only.
    A caller with many tiles gives the scan's ``scatter``, so that it is found only once.
    """
    size, pair = len(given), _Pair(scan, reference)
    doubled_m = doubled_limit_m(reference, tolerance_mm)
    stride_m = 2 * doubled_limit_m(reference, None)
    noise = scatter or find_scatter(scan, reference)
    # Noise blurs two sheets into one, unless they are more than the scatter of both apart.
    sheet_m = max(doubled_m, min(2 * noise.limit_m, THINNEST_WALL_M))
    distance_m = np.empty(size)
    beyond, unexplained, over_surface = np.empty((3, size), bool)

    def examine(start: int, stop: int) -> None:
        batch, xyz_m = slice(start, stop), given.xyz_at(np.s_[start:stop])
        found_m, past_edge = reference.closest(xyz_m, settings.reach_m)
        distance_m[batch] = length(found_m)
        found_m[past_edge] = np.nan
        found_m[pair.past_rim(xyz_m, found_m, stride_m)] = np.nan
        beyond[batch] = np.isnan(found_m[:, 0])
        unexplained[batch], over_surface[batch] = pair.unexplained(xyz_m, found_m, doubled_m)

    def vote(centres: Rows, neighbours: Rows) -> None:
        needed = np.where(beyond[centres], _RUNS_ON_SHARE, _UNSEEN_SHARE) * voters
        outvoted = np.count_nonzero(unmatched[neighbours], axis=1) >= needed
        status[centres[~outvoted]] = MATCHED
        undecided = outvoted & ~beyond[centres]
        centres, neighbours = centres[undecided], neighbours[undecided, ::3]
        among = unmatched[neighbours] | (neighbours == centres[:, None])
        around_m = given.xyz_at(neighbours) - given.xyz_at(centres)[:, None]
        # Offsets jump from ridge to ridge of a rough surface, but their lengths stay alike.
        width_m2 = around_m.var(1, where=among[:, :, None]).sum(1)
        parallel = distance_m[neighbours].var(1, where=among) < _PARALLEL_RATIO * width_m2
        # The crowd's distance decides. A point's own would cut off the tail of the errors.
        crowd_m = distance_m[neighbours].mean(1, where=among)
        over = over_surface[neighbours].mean(1, where=among) > 0.5
        wrong = over & parallel & (crowd_m < sheet_m)
        rest = over & ~wrong & (crowd_m < THINNEST_WALL_M)
        wrong[rest] = crowd_m[rest] < noise.limits_m(given.xyz_at(centres[rest]))
        at_rim = 2 * outside[neighbours].sum(1) > unmatched[neighbours].sum(1)
        status[centres[~wrong]] = np.where(at_rim, OUT_OF_REACH, UNSEEN)[~wrong]

    run_in_chunks(examine, size, _BATCH_POINTS, share=0.8)
    over_surface &= ~beyond
    status = np.where(beyond, OUT_OF_REACH, MATCHED).astype(np.uint8)
    unmatched, voters = beyond | unexplained, min(VOTERS, size)
    outside = beyond | (~over_surface & (distance_m > stride_m))
    # The edges of a cloud are inferred, and noise crosses them too. Those of a mesh are known.
    unsure = (distance_m < 2 * noise.limit_m) & isinstance(reference, CloudReference)
    if unmatched.any():
        visit_neighbourhoods(given, voters, vote, wanted & (~beyond | unsure))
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
        beside &= rim.spacing_m < stride_m / 2
        marks[rows] = beside & ~self._surrounded(xyz_m[rows], offset_m[rows], rim, beside)
        return marks

    def unexplained(self, xyz_m: Floats, offset_m: Floats, doubled_m: float) -> tuple[Mask, Mask]:
        """Mark the unexplained points, and those that stand over the reference, not beside it."""
        distance_m = length(offset_m)
        # Many points are nearer than the reference resolves, and need no search.
        rows = np.flatnonzero(distance_m > self.reference.spacing_m / 2)
        displaced = np.zeros(len(xyz_m), bool)
        displaced[rows] = self.holds(
            xyz_m[rows], offset_m[rows], _NEARER_POINTS, distance_m[rows] / 2
        )
        rows = np.flatnonzero(displaced | (distance_m > doubled_m))
        surface = self.reference.surface(xyz_m[rows])
        marks, over_surface = np.zeros(len(xyz_m), bool), np.ones(len(xyz_m), bool)
        over = _over_surface(offset_m[rows], surface)
        over_surface[rows] = over | self._surrounded(xyz_m[rows], offset_m[rows], surface, ~over)
        # A point between those of a sparse reference lies on what the reference saw.
        marks[rows] = (distance_m[rows] > surface.spacing_m) & (displaced | ~over_surface)[rows]
        rows = np.flatnonzero(marks)
        marks[rows] = ~self._in_noise(xyz_m[rows], offset_m[rows])
        return marks, over_surface

    def holds(self, xyz_m: Floats, offset_m: Floats, count: int, radius_m: Floats) -> Mask:
        """Whether a ball, at an offset from each point, holds ``count`` scan points."""
        return np.isfinite(self.scan.nearest(_moved(xyz_m, offset_m), count, radius_m)[:, -1, 0])

    def _surrounded(
        self, xyz_m: Floats, offset_m: Floats, surface: NearSurface, asked: Mask
    ) -> Mask:
        """Mark the asked points round whose closest place the reference goes on to all sides.

        That place is then no rim, however bark or gravel tilts the normal there.
        """
        along = unit(np.cross(offset_m, surface.normal))
        across = np.cross(unit(offset_m), along)
        arm_m, marks = np.maximum(length(offset_m) / 2, surface.spacing_m), asked.copy()
        for way in (across, -across, along, -along):
            rows = np.flatnonzero(marks)
            probe_m = _moved(xyz_m[rows], offset_m[rows] + way[rows] * arm_m[rows, None])
            gap_m = length(self.reference.offsets(probe_m, np.inf))
            marks[rows] = gap_m < _PROBE_GAP * arm_m[rows]
        return marks

    def _in_noise(self, xyz_m: Floats, offset_m: Floats) -> Mask:
        """Noise fills the way to the reference with points, and reaches as far on the other side.

        Clutter may do both by chance, but then the point lies in a dense sheet of its own.
        """
        distance_m, marks = length(offset_m), np.zeros(len(xyz_m), bool)
        opposite_m = _moved(xyz_m, 2 * offset_m)
        found_m = self.scan.nearest(opposite_m, 1, distance_m / 2)[:, 0]
        rows = np.flatnonzero(np.isfinite(found_m[:, 0]))
        back_m = self.reference.offsets(_moved(opposite_m[rows], found_m[rows]), np.inf)
        rows = rows[dot(back_m, offset_m[rows]) < -0.5 * distance_m[rows] ** 2]
        xyz_m, offset_m, distance_m = xyz_m[rows], offset_m[rows], distance_m[rows]
        in_sheet = self.holds(xyz_m, 0 * offset_m, _NEARER_POINTS, distance_m / 10)
        marks[rows] = ~in_sheet & self.holds(xyz_m, offset_m / 2, 1, distance_m / 3)
        return marks


def _over_surface(offset_m: Floats, surface: NearSurface) -> Mask:
    sideways_m = length(np.cross(offset_m, surface.normal))
    return sideways_m <= surface.spacing_m + 0.25 * length(offset_m)


def _moved(xyz_m: Floats, offset_m: Floats) -> Floats:
    return snapped(xyz_m + snapped(offset_m))  # In two steps, to round alike at any origin.
