"""What a reference shows: each point's distance across its surface, and the motion of the scan.

A distance cannot see a slip along a surface. The surfaces that face that way can, and what they
show counts for every point.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.compare.matching import MATCHED
from pointsure.compare.shape import PLANE_POINTS, Mask, Planes, dot, extent_m, length, scatter_m
from pointsure.core.cloud import FILE, STATION, Fields
from pointsure.evidence.gauge import PARALLEL, Gauge, Gauged
from pointsure.evidence.motion import (
    BLUR,
    EVERY,
    MOTIONS,
    RIGID,
    SCALE,
    Motion,
    SiteAxes,
    plan_and_height,
    shrunk,
)
from pointsure.evidence.probes import XYZ
from pointsure.evidence.reach import Hull, Lattice, vouched
from pointsure.spatial.index import PointIndex
from pointsure.spatial.tree import Floats, build_tree, snapped
from pointsure.verdict.accuracies import INCLUDED, ErrorPart
from pointsure.verdict.findings import (
    ALL_WAYS,
    HEIGHT,
    PLAN,
    ErrorFinding,
    Offset,
    Readings,
    Scatter,
    Suspicion,
)
from pointsure.verdict.tails import Exact

SOURCE = "measured"
PROBES = 20_000
MARGIN = 0.1
"""A reference vouches this share of its width beyond each of its sides."""

_FLATNESS = 0.15
"""A probe has a normal if its neighbours scatter by under this share of their distance from it."""
_LEAST_FACING = 10
_FITTED = 1200
"""For each axis, the motion is fitted to at most so many probes that face it."""
_SEARCH_M = 2.0
"""How far a surface is sought. A scan that is further off is not registered."""
_ROUNDS, _STEPS = 6, 12
_FIRM_SHARE = 0.6
"""A direction is fixed if this share of the surfaces that face it are found in the reference."""
_WORTH = 12
"""Neighbours share their errors, so the surfaces that face one axis count as so many points."""
_ONE_THING = 0.25
"""Surfaces that span under this share of the site may all belong to one thing that was moved."""
_NEAR_SHARE, _NEAR_FACING_SHARE = 0.05, 0.4
"""A place bends as the median of this share of the probes does, or of those that face the axis."""
_DOUBLED = 0.8
"""At this quantile, a direction's gaps show a second sheet of over a fifth of its points."""
_ONE_SIDED = 1.645
_SHAPE = (20, 14, 3)


@dataclass(frozen=True, eq=False)
class ReferenceMotion:
    """How the scan lies against the reference. All its vectors are along the site's axes."""

    motion: Motion
    seen: Mask
    """For each axis: some surface of the scan faces it."""
    firm: Mask
    """Those surfaces were found in the reference."""
    certain: Mask
    """They are spread too widely to be one thing that was moved."""
    hull: Hull
    lattice: Lattice
    bending_m: Floats
    """For each cell, what the motion leaves."""
    reached: Mask
    """For each cell and axis, whether the matched surfaces lie round it."""
    doubling_m: Floats
    """For each axis, how much wider its gaps are than noise explains."""
    groups: NDArray[np.int64]
    group_shifts_m: Floats
    group_firm: Mask
    """For each file or station, and last for all others."""

    @classmethod
    def fit(cls, gauge: Gauge, scan: PointIndex, probes: Fields, tolerance_m: float) -> Self:
        xyz_m, normals = probes[XYZ], _normals(scan, probes[XYZ])
        site, matched = SiteAxes.of(xyz_m, normals), probes["status"] == MATCHED
        hull, faced = Hull.of(xyz_m[matched], MARGIN), site.faced(normals)
        seen = faced.sum(0) >= _LEAST_FACING
        inside = Hull.of(gauge.reference.sample_m, 0.02).holds(xyz_m) | matched
        near = hull.holds(xyz_m)
        rows = np.flatnonzero((faced & near[:, None] & seen).any(1))
        own = xyz_m[rows], normals[rows], faced[rows]
        motion = _fit_motion(gauge, site, seen, *own)

        gaps_m = np.full(len(xyz_m), np.nan)
        gaps_m[rows] = _gaps_m(gauge, motion, *own[:2])
        noise_m = _noise_m(gaps_m, faced)
        limit_m = max(tolerance_m, 4 * noise_m)
        agree = (abs(gaps_m) <= limit_m) | (matched & ~np.isnan(gaps_m))
        found = faced & agree[:, None]
        # In clutter the reference has no plane to answer with, but it is there all the same.
        agree[rows] |= gauge(_undone_m(motion, own[0])).best_m <= limit_m
        expected = faced & (inside | agree)[:, None]
        firm = seen & (found.sum(0) >= _LEAST_FACING)
        firm &= (faced & agree[:, None]).sum(0) >= _FIRM_SHARE * expected.sum(0)
        close = found & (abs(gaps_m) <= limit_m)[:, None]
        spans_m = [extent_m(xyz_m[each]) if each.any() else 0 for each in close.T]
        certain = firm & (np.array(spans_m) >= _ONE_THING * extent_m(xyz_m))

        with np.errstate(divide="ignore", invalid="ignore"):
            moves_m = gaps_m[:, None] / (normals @ site.axes.T)
        groups, numbers = np.unique(_group_keys(probes), return_inverse=True)
        wanted = expected & (found | ~agree[:, None])
        shifts_m, group_firm = _by_group(numbers, len(groups), moves_m, found & firm, wanted)
        moves_m -= shifts_m[numbers]

        lattice = Lattice.over(site, xyz_m, _SHAPE)
        centres_m = lattice.centres_m
        bending_m, reached = np.zeros(centres_m.shape), np.ones(centres_m.shape, bool)
        upper_m = np.zeros(3)
        for axis in np.flatnonzero(firm):
            own_m, sizes_m = xyz_m[found[:, axis]], moves_m[found[:, axis], axis]
            share = min(_NEAR_SHARE * len(xyz_m) / len(own_m), _NEAR_FACING_SHARE)
            own_m, sizes_m = own_m[:_FITTED], sizes_m[:_FITTED]
            nearest = KDTree(own_m).query(centres_m, max(round(share * len(own_m)), _LEAST_FACING))[
                1
            ]
            bending_m[:, axis] = shrunk(np.median(sizes_m[nearest], axis=1), noise_m / 2)
            upper_m[axis] = np.quantile(
                abs(sizes_m - bending_m[lattice.cells(own_m), axis]), _DOUBLED
            )
            reached[:, axis] = vouched(centres_m, own_m, np.inf, MARGIN, xyz_m[faced[:, axis]])
        doubling_m = np.sqrt((upper_m**2 - (1.5 * upper_m[firm].min(initial=np.inf)) ** 2).clip(0))
        fields = bending_m, reached, doubling_m, groups, shifts_m, group_firm
        return cls(motion, seen, firm, certain, hull, lattice, *fields)

    @property
    def explains(self) -> bool:
        """Whether it brings the surfaces of every direction onto the reference."""
        return bool(self.seen.any() and (self.certain == self.seen).all())

    def largest_m(self, which: list[int]) -> float:
        """How far these motions move the site, at most."""
        return float(length(self.motion.moves_m(self.lattice.centres_m, which) * self.firm).max())

    @property
    def reach_m(self) -> float:
        """The longest offset that it gives any point, with its doubt."""
        doubt_m = _ONE_SIDED * self.motion.sigma_m(self.lattice.centres_m) * self.firm
        rest = self.bending_m, self.group_shifts_m, doubt_m + self.doubling_m
        return self.largest_m(EVERY) + sum(float(length(each).max()) for each in rest)

    @property
    def unmoved(self) -> Motion:
        """The motion, without the shifts along axes that it does not fix."""
        return replace(self.motion, sizes_m=self.motion.sizes_m * np.r_[self.firm, np.ones(4)])


@dataclass(frozen=True, eq=False)
class ReferenceWitness:
    found: ReferenceMotion
    bounded: frozenset[ErrorPart]
    """The parts of the error that this reference is fit to bound."""
    own_error_mm: float = 0.0
    """The standard error of the reference, and of any registration to it."""
    sees_frame: bool = True
    copied: bool = False
    """It shares the scan's points, so it can show only that some are wrong."""

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        found, cells = self.found, self.found.lattice.cells(xyz_m)
        as_it_is = Readings(*fields["gauged_mm"].T)
        if self.copied:
            as_it_is = as_it_is._replace(
                best=np.where(as_it_is.least > tolerance_mm, as_it_is.best, np.nan)
            )
        unmoved = Readings(*fields["unmoved_mm"].T) if "unmoved_mm" in fields else as_it_is
        if "unmoved_mm" in fields:
            blur_mm = np.float32(1000 * BLUR * found.largest_m(RIGID))
            unmoved = unmoved._replace(least=(unmoved.least - blur_mm).clip(0))
        # A bend is in the distances too, but it is no local error.
        bend_mm = 1000 * (found.largest_m(SCALE) + np.quantile(length(found.bending_m), 0.99))
        unbent = unmoved._replace(least=(unmoved.least - np.float32(2 * bend_mm)).clip(0))
        levels = dict(zip(MOTIONS, (as_it_is, unmoved, unbent), strict=True))
        if not self.sees_frame:
            del levels["absolute"]
        keys = _group_keys(fields, len(xyz_m))
        groups = np.searchsorted(found.groups, keys).clip(max=len(found.groups) - 1)
        groups[found.groups[groups] != keys] = -1
        continues = fields["continues"] & found.hull.holds(xyz_m)

        listed: list[ErrorFinding] = []
        for accuracy, sizes_mm in levels.items():
            parts, motions = INCLUDED[accuracy], MOTIONS[accuracy]
            matched = ~np.isnan(sizes_mm.best)
            fixed = (found.firm | ~found.seen) & found.group_firm[groups]
            fixed &= matched[:, None] | (continues[:, None] & found.reached[cells])
            sight = fixed[:, :2].all(1) * np.uint8(PLAN) | fixed[:, 2] * np.uint8(HEIGHT)
            listed += [
                self._scatter(parts, sizes_mm, fields["reference_normal"]),
                self._offset(parts - {"local"}, motions, xyz_m, cells, groups, sight),
                _suspicion(parts, np.where(matched, 0, np.nan_to_num(fields["suspect_mm"]))),
            ]
        return listed

    def _scatter(self, parts: frozenset[ErrorPart], sizes_mm: Readings, normals: Any) -> Scatter:
        doubt_mm = np.float32(_ONE_SIDED * self.own_error_mm)
        least_mm, most_mm = (sizes_mm.least - doubt_mm).clip(0), sizes_mm.most + doubt_mm
        return Scatter(
            source=SOURCE,
            parts=parts,
            tail=Exact(),
            sizes_mm=Readings(least_mm, sizes_mm.best, most_mm),
            bounds={"local": ALL_WAYS} if "local" in self.bounded else {},
            normals=normals,
            replaces_estimates="local" in self.bounded,
        )

    def _offset(
        self,
        parts: frozenset[ErrorPart],
        motions: list[int],
        xyz_m: Floats,
        cells: NDArray[np.intp],
        groups: NDArray[np.intp],
        sight: NDArray[np.uint8],
    ) -> Offset:
        found, motion = self.found, self.found.motion
        moves_m = motion.moves_m(xyz_m, motions) * found.firm
        doubt_m = _ONE_SIDED * motion.sigma_m(found.lattice.centres_m, motions) * found.firm
        if motions != EVERY:
            doubt_m += BLUR * found.largest_m(RIGID) * found.firm
        rest_m = found.group_shifts_m[groups] + (found.bending_m[cells] if motions else 0)
        # Half of what is left over is sure: a median that near may belong to a neighbour.
        least_m = shrunk(
            moves_m + rest_m, doubt_m[cells] + abs(rest_m) / 2 + self.own_error_mm / 500
        )
        least_m *= found.certain & found.hull.holds(xyz_m)[:, None]
        plan_mm, height_mm = plan_and_height(
            (1000 * (doubt_m + found.doubling_m)).astype(np.float32)
        )
        return Offset(
            source=SOURCE,
            parts=parts,
            least_mm=(1000 * least_m @ motion.site.axes).astype(np.float32),
            best_mm=(1000 * (moves_m + rest_m) @ motion.site.axes).astype(np.float32),
            doubt_mm=(plan_mm[cells], height_mm[cells]),
            bounds=dict.fromkeys(parts & self.bounded, sight),
        )


def _suspicion(parts: frozenset[ErrorPart], distance_mm: NDArray[np.float32]) -> Suspicion:
    """Either the reference did not see such a point, or else its distance is its error."""
    sizes_mm = Readings(distance_mm, distance_mm, distance_mm)
    chances = Readings(0.0, 0.5, 1.0)
    return Suspicion(
        source=SOURCE, parts=parts, sizes_mm=sizes_mm, heights_mm=sizes_mm, chances=chances
    )


def _normals(scan: PointIndex, xyz_m: Floats) -> Floats:
    """From the probes themselves if they are flat, since noise hardly tilts so wide a plane."""
    normals = np.full(xyz_m.shape, np.nan)
    for index in (PointIndex.of(build_tree(xyz_m)), scan):
        if len(rows := np.flatnonzero(np.isnan(normals[:, 0]))):
            around_m = np.nan_to_num(index.nearest(xyz_m[rows], PLANE_POINTS, np.inf))
            planes = Planes.through(around_m)
            flat = planes.flat & (
                scatter_m(around_m, planes) < _FLATNESS * length(around_m).mean(1)
            )
            normals[rows[flat]] = planes.normal[flat]
    return normals


def _undone_m(motion: Motion, xyz_m: Floats) -> Floats:
    return snapped(xyz_m - motion.moves_m(xyz_m) @ motion.site.axes)


def _gaps_m(gauge: Gauge, motion: Motion, xyz_m: Floats, normals: Floats) -> Floats:
    """From the reference to each probe once the motion is undone. NaN if no surface answers it."""
    if not len(xyz_m):
        return np.empty(0)
    xyz_m = _undone_m(motion, xyz_m)
    found = gauge(xyz_m)
    gaps_m = _across_m(found, normals)
    if len(rows := np.flatnonzero(np.isnan(gaps_m) & np.isnan(found.normal[:, 0]))):
        gaps_m[rows] = _across_m(gauge.thinned(xyz_m[rows]), normals[rows])
    return gaps_m


def _across_m(found: Gauged, normals: Floats) -> Floats:
    cosines = dot(found.normal, normals)
    answers = found.over & (abs(cosines) > PARALLEL) & (abs(found.height_m) < _SEARCH_M)
    gaps_m = np.where(answers, found.height_m * np.sign(cosines), np.nan)
    return np.where(found.best_m == 0, 0, gaps_m)


def _noise_m(gaps_m: Floats, faced: Mask) -> float:
    """The scatter of the gaps in the direction where it is least."""
    sizes_m = [abs(gaps_m[rows & ~np.isnan(gaps_m)]) for rows in faced.T]
    usual_m = [1.4826 * np.median(each) for each in sizes_m if len(each) >= _LEAST_FACING]
    return max(float(min(usual_m, default=0)), 1e-6)


def _fit_motion(
    gauge: Gauge, site: SiteAxes, seen: Mask, xyz_m: Floats, normals: Floats, faced: Mask
) -> Motion:
    """By least absolute deviations, so that a few end walls fix their direction by themselves."""
    rows = (faced & (faced.cumsum(0) <= _FITTED)).any(1)
    xyz_m, normals, faced = xyz_m[rows], normals[rows], faced[rows]
    design, motion = site.design(xyz_m, normals, seen), Motion(site, np.zeros(7), np.zeros((7, 7)))
    # Ground alone shows no scale, though its relief could pass for one.
    design[:, SCALE] *= seen[:2].any()
    for _ in range(_ROUNDS):
        left_m = _gaps_m(gauge, motion, xyz_m, normals)
        if (rows := ~np.isnan(left_m)).sum() < _LEAST_FACING:
            return motion
        terms, start = design[rows], motion
        gaps_m = left_m[rows] + terms @ start.sizes_m
        for _ in range(_STEPS):
            misses_m = gaps_m - terms @ motion.sizes_m
            noise_m = _noise_m(misses_m, faced[rows])
            sigma_m = np.sqrt(noise_m * np.maximum(abs(misses_m), noise_m))
            motion = Motion.fit(site, terms, gaps_m, sigma_m, 3 * max(abs(gaps_m).max(), noise_m))
        if abs(motion.sizes_m - start.sizes_m).max() < noise_m / 2:
            break
    counts = (faced[rows] * faced[rows].sum(0)).max(1)
    sigma_m = noise_m * np.sqrt(np.maximum(counts / _WORTH, 1))
    # A motion that no surface shows is taken to be no larger than those that they do.
    prior_m = max(float(np.linalg.norm(motion.sizes_m)), noise_m)
    return replace(Motion.fit(site, terms, gaps_m, sigma_m, prior_m), sizes_m=motion.sizes_m)


def _group_keys(fields: Fields, count: int | None = None) -> NDArray[np.int64]:
    """A number for each point's file and station."""
    keys = np.zeros(len(fields[XYZ]) if count is None else count, np.int64)
    for name in (FILE, STATION):
        keys = (keys << 32) + np.nan_to_num(fields.get(name, 0)).astype(np.int64)
    return keys


def _by_group(
    numbers: NDArray[np.intp], count: int, moves_m: Floats, found: Mask, expected: Mask
) -> tuple[Floats, Mask]:
    """Each group's own shift, and whether its surfaces are found, for each axis."""
    shifts_m, firm = np.zeros((count + 1, 3)), np.ones((count + 1, 3), bool)
    sizes = np.bincount(numbers, minlength=count)
    common_m = [np.median(moves_m[rows, n]) if rows.any() else 0 for n, rows in enumerate(found.T)]
    for group in np.flatnonzero(sizes >= _LEAST_FACING) if count > 1 else ():
        own = numbers == group
        wanted, answered = expected[own].sum(0), found[own].sum(0)
        firm[group] = (wanted < _LEAST_FACING) | (answered >= _FIRM_SHARE / 2 * wanted)
        for axis in np.flatnonzero(answered >= _LEAST_FACING):
            own_m = moves_m[own & found[:, axis], axis] - common_m[axis]
            # Most of its gaps must lie on one side, or else a bend runs through the group.
            shifts_m[group, axis] = np.clip(0, *np.quantile(own_m, [0.2, 0.8]))
    return shifts_m, firm
