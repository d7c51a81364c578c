"""How a scan lies against its reference: its shift, turn and scale, and how it bends."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import FILE, STATION, Fields
from pointsure.core.fields import MATCHED
from pointsure.evidence.motion import (
    Motion,
    SiteAxes,
    shrunk,
)
from pointsure.evidence.probes import JUDGED, XYZ
from pointsure.evidence.reach import Hull, Lattice, vouched
from pointsure.evidence.reference.fitting import (
    FITTED,
    LEAST_FACING,
    Facing,
    best_motion,
    gap_noise_m,
    gaps_after,
    normals_under,
    probe_normals,
    sloping_axes,
)
from pointsure.evidence.reference.gauge import Gauge
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import PLANE_POINTS
from pointsure.geometry.spacing import extent_m
from pointsure.geometry.tree import snapped
from pointsure.geometry.vectors import dot, length
from pointsure.stats.metrics import LEVEL, ONE_SIDED

PROBES = 20_000
MARGIN = 0.1
"""A reference vouches this share of its width beyond each of its sides."""
_FIRM_SHARE = 0.6
"""A direction is fixed if this share of the surfaces that face it are found in the reference."""
_ONE_THING = 0.25
"""Surfaces that span under this share of the site may all belong to one thing that was moved."""
_NEAR_SHARE, _NEAR_FACING_SHARE = 0.05, 0.4
"""A place bends as the median of this share of the probes does, or of those that face the axis."""
_FURNITURE_M, _SLIP_PROBES, _ALIKE = 3.0, 30, 0.3
_SHAPE = (20, 14, 3)


@dataclass(frozen=True, eq=False)
class _Probes:
    """The scan's probes, before any motion is fitted. Masks of (n, 3) are for each axis."""

    site: SiteAxes
    hull: Hull
    """Of the matched ones."""
    xyz_m: Floats
    normals: Floats
    faced: Mask
    matched: Mask
    borrowed: Mask
    """Its normal is the reference's, since the scan is not flat there."""
    needed: Mask
    """For each axis: enough of the judged ones face it."""

    @classmethod
    def of(cls, gauge: Gauge, scan: PointIndex, probes: Fields) -> Self:
        xyz_m, normals = probes[XYZ], probe_normals(scan, probes[XYZ])
        # A doubled wall is not flat in the scan, but the reference knows which way it faces.
        borrowed = np.isnan(normals[:, 0])
        normals[borrowed] = normals_under(gauge, xyz_m[borrowed])
        site, matched = SiteAxes.of(xyz_m, normals), probes["status"] == MATCHED
        hull, faced = Hull.of(xyz_m[matched], MARGIN), site.faced(normals)
        judged = faced[probes[JUDGED]].sum(0)
        faced &= probes[JUDGED][:, None] | (judged < FITTED / 4)
        return cls(site, hull, xyz_m, normals, faced, matched, borrowed, judged >= LEAST_FACING)

    @property
    def trusted(self) -> Mask:
        """A borrowed normal says nothing of a surface that the reference did not see."""
        return self.matched | ~self.borrowed

    @cached_property
    def seen(self) -> Mask:
        """For each axis: some surface faces it."""
        return self.faced[self.trusted].sum(0) >= LEAST_FACING

    @cached_property
    def asked(self) -> Mask:
        """Those that the reference may answer."""
        return (self.faced & self.seen).any(1) & self.hull.holds(self.xyz_m)

    @property
    def fitted(self) -> Facing:
        return Facing(self.xyz_m, self.normals, self.faced).pick(self.asked & self.trusted)


@dataclass(frozen=True, eq=False)
class _Answers:
    """What the reference says to each probe, once the motion is undone."""

    gaps_m: Floats
    noise_m: float
    limit_m: float
    """A gap under this is closed."""
    agree: Mask
    """The reference is there, with or without a plane."""
    found: Mask
    """(n, 3): it answers with a plane, and the probe faces this axis."""
    expected: Mask
    """(n, 3): it should have answered."""
    firm: Mask
    """For each axis."""

    @classmethod
    def of(cls, gauge: Gauge, probes: _Probes, motion: Motion, tolerance_m: float) -> Self:
        xyz_m, faced, asked = probes.xyz_m, probes.faced, probes.asked
        gaps_m, distance_m = np.full((2, len(xyz_m)), np.nan)
        gaps_m[asked], distance_m[asked] = gaps_after(
            gauge, motion, xyz_m[asked], probes.normals[asked]
        )
        noise_m = gap_noise_m(gaps_m, faced)
        limit_m = max(tolerance_m, 4 * noise_m)
        answered = (abs(gaps_m) <= limit_m) | (probes.matched & ~np.isnan(gaps_m))
        found = faced & answered[:, None]
        # In clutter the reference has no plane to answer with, but it is there all the same.
        agree = answered | (distance_m <= limit_m)
        inside = Hull.of(gauge.reference.sample_m, 0.02).holds(xyz_m) | probes.matched
        expected = faced & ((inside & ~probes.borrowed) | agree)[:, None]
        firm = probes.seen & (found.sum(0) >= LEAST_FACING)
        firm &= (faced & agree[:, None]).sum(0) >= _FIRM_SHARE * expected.sum(0)
        return cls(gaps_m, noise_m, limit_m, agree, found, expected, firm)

    @property
    def usable(self) -> Mask:
        """(n, 3): those that were found, on the axes that are firm."""
        return self.found & self.firm

    @property
    def closed(self) -> Mask:
        return self.found & (abs(self.gaps_m) <= self.limit_m)[:, None]


@dataclass(frozen=True, eq=False)
class ReferenceMotion:
    """How the scan lies against the reference. All its vectors are along the site's axes."""

    motion: Motion
    seen: Mask
    """For each axis: some surface of the scan faces it."""
    firm: Mask
    """Those surfaces were found in the reference."""
    shown: Mask
    """The motion along it counts: it is firm, or else gentle slopes show a clear motion."""
    certain: Mask
    """What shows the motion is spread too widely to be one thing that was moved."""
    confounded: bool
    """A rigid slip that was not fitted may have made the distances, since the ground slopes."""
    hull: Hull
    lattice: Lattice
    bending_m: Floats
    """For each cell, what the motion leaves."""
    reached: Mask
    """For each cell and axis, whether the matched surfaces lie round it."""
    slipped: Floats
    """For each cell and axis, the share of the nearest surfaces that lie well off all that."""
    groups: Integers
    group_shifts_m: Floats
    group_firm: Mask
    """For each file or station, and last for all others."""

    @classmethod
    def fit(cls, gauge: Gauge, scan: PointIndex, probes: Fields, tolerance_m: float) -> Self:
        """Probes that are not ``JUDGED`` take part only on axes that few of the others face."""
        own = _Probes.of(gauge, scan, probes)
        site, xyz_m, seen = own.site, own.xyz_m, own.seen
        sloping = ~seen if seen.all() else ~seen & sloping_axes(gauge, site, own.fitted)
        motion, by_slopes = best_motion(gauge, site, seen, sloping, tolerance_m, own.fitted)
        answers = _Answers.of(gauge, own, motion, tolerance_m)
        firm, by_slopes = answers.firm, by_slopes & answers.firm[2]

        # What the motion leaves is explained in turn by each group's shift, bending, and slips.
        with np.errstate(divide="ignore", invalid="ignore"):
            moves_m = answers.gaps_m[:, None] / (own.normals @ site.axes.T)
        groups, numbers = np.unique(group_keys(probes), return_inverse=True)
        shifts_m, group_firm = _by_group(numbers, len(groups), moves_m, answers)
        moves_m -= shifts_m[numbers]
        lattice = Lattice.over(site, xyz_m, _SHAPE)
        bending_m, reached = _bending(lattice, own, answers, moves_m)
        moves_m -= bending_m[lattice.cells(xyz_m)]
        counted = answers.usable | (_doubles(scan, gauge, own, answers) & firm)
        slipped = _slipped(lattice, xyz_m, moves_m, counted, tolerance_m)
        return cls(
            motion=motion,
            seen=own.needed | firm,
            firm=firm,
            shown=firm | by_slopes,
            certain=(firm & _widely_shown(xyz_m, answers, motion)) | by_slopes,
            confounded=bool((sloping & ~by_slopes).any()),
            hull=own.hull,
            lattice=lattice,
            bending_m=bending_m,
            reached=reached,
            slipped=np.maximum(slipped, _absent(site.local_m(xyz_m), numbers, answers.usable)),
            groups=groups,
            group_shifts_m=shifts_m,
            group_firm=group_firm,
        )

    @property
    def explains(self) -> bool:
        """Whether it brings the surfaces of every direction onto the reference."""
        return bool(self.seen.any() and self.certain[self.seen].all())

    def largest_m(self, which: list[int]) -> float:
        """How far these motions move the site, at most."""
        return float(length(self.motion.moves_m(self.lattice.centres_m, which) * self.shown).max())

    @property
    def reach_m(self) -> Floats:
        """For each cell, the longest offset that it gives a point there, with its doubt."""
        centres_m = self.lattice.centres_m
        doubt_m = ONE_SIDED * self.motion.sigma_m(centres_m) * self.firm
        parts_m = self.motion.moves_m(centres_m) * self.shown, self.bending_m, doubt_m
        return np.sum([length(each) for each in parts_m], 0) + length(self.group_shifts_m).max()

    @property
    def unmoved(self) -> Motion:
        """The motion, without the shifts along axes that it does not fix."""
        return replace(self.motion, sizes_m=self.motion.sizes_m * np.r_[self.shown, np.ones(4)])


def _bending(
    lattice: Lattice, probes: _Probes, answers: _Answers, moves_m: Floats
) -> tuple[Floats, Mask]:
    centres_m, xyz_m, found = lattice.centres_m, probes.xyz_m, answers.usable
    bending_m, reached = np.zeros(centres_m.shape), np.ones(centres_m.shape, bool)
    for axis in np.flatnonzero(found.any(0)):
        share = min(_NEAR_SHARE * len(xyz_m) / found[:, axis].sum(), _NEAR_FACING_SHARE)
        rows = np.flatnonzero(found[:, axis])[:FITTED]
        count = max(round(share * len(rows)), LEAST_FACING)
        nearest = rows[KDTree(xyz_m[rows]).query(centres_m, count)[1]]
        bending_m[:, axis] = shrunk(np.median(moves_m[nearest, axis], axis=1), answers.noise_m / 2)
        facing_m = xyz_m[probes.faced[:, axis]]
        reached[:, axis] = vouched(centres_m, xyz_m[rows], np.inf, MARGIN, facing_m)
    return bending_m, reached


def _slipped(
    lattice: Lattice, xyz_m: Floats, moves_m: Floats, counted: Mask, tolerance_m: float
) -> Floats:
    """A room or a pass that slipped shows only on the surfaces that face that way.

    So as many of the other points round them may have slipped too.
    """
    centres_m, axes = lattice.centres_m, np.flatnonzero(counted.any(0))
    shares, off = np.zeros(centres_m.shape), np.zeros(counted.shape, bool)
    for axis in axes:
        own_m = moves_m[counted[:, axis], axis]
        limit_m = max(0.8 * tolerance_m, 6 * np.median(abs(own_m)))
        if len(wide_m := own_m[abs(own_m) > limit_m][:FITTED]):
            # A slip has one size. Surfaces that the reference did not see stand at any distance.
            slip_m = wide_m[(abs(wide_m / wide_m[:, None] - 1) < _ALIKE).sum(1).argmax()]
            off[counted[:, axis], axis] = abs(own_m / slip_m - 1) < _ALIKE
    # What is as common in every direction is in the distances already.
    usual = min((off[:, axis].sum() / counted[:, axis].sum() for axis in axes), default=0)
    one_thing_m = min(_FURNITURE_M, _ONE_THING * extent_m(xyz_m))
    for axis in axes if len(axes) > 1 else ():  # On a bare floor, every point shows its own.
        if off[:, axis].sum() >= LEAST_FACING and extent_m(xyz_m[off[:, axis]]) > one_thing_m:
            rows = np.flatnonzero(counted[:, axis])
            count = min(max(len(rows) // 20, _SLIP_PROBES), len(rows))
            nearest = rows[KDTree(xyz_m[rows]).query(centres_m, count)[1]]
            shares[:, axis] = off[nearest, axis].mean(1) - usual
    return shares * (shares > 1 - LEVEL)


def _absent(local_m: Floats, numbers: Integers, found: Mask) -> Floats:
    """For each axis, the share of the probes whose group spans the site, yet misses its ends.

    A pass that slid along a corridor has no points on the true end walls.
    """
    shares, sizes = np.zeros(3), np.bincount(numbers) / len(numbers)
    whole_m = np.ptp(np.quantile(local_m, [0.02, 0.98], axis=0), axis=0)
    for group in np.flatnonzero((sizes > 1 - LEVEL) & (sizes < 1)):
        own, expected = numbers == group, sizes[group] * found.sum(0)
        spans = np.ptp(np.quantile(local_m[own], [0.02, 0.98], axis=0), axis=0) > 0.9 * whole_m
        misses = (expected >= LEAST_FACING / 2) & (found[own].sum(0) < expected / 10)
        shares += sizes[group] * (spans & misses & (found.sum(0) < len(found) / 20))
    return shares


def _doubles(scan: PointIndex, gauge: Gauge, probes: _Probes, answers: _Answers) -> Mask:
    """(n, 3): the probes under which the scan has the true surface too. Furniture would hide it."""
    xyz_m, normals, gaps_m = probes.xyz_m, probes.normals, answers.gaps_m
    apart = ~answers.agree & gauge.reference.cloud.within_cuts(xyz_m)
    doubles = np.zeros(len(xyz_m), bool)
    if len(rows := np.flatnonzero(apart & (abs(gaps_m) > 0))):
        feet_m = snapped(xyz_m[rows] - gaps_m[rows, None] * normals[rows])
        near_m = length(scan.nearest(xyz_m[rows], PLANE_POINTS, np.inf)[:, -1])
        around_m = scan.nearest(feet_m, PLANE_POINTS // 4, np.inf)
        level = abs(dot(around_m, normals[rows, None])) < abs(gaps_m[rows, None]) / 4
        doubles[rows] = (level & (length(around_m) < near_m[:, None])).any(1)
    return probes.faced & doubles[:, None]


def _widely_shown(xyz_m: Floats, answers: _Answers, motion: Motion) -> Mask:
    """For each axis. One wall that is out of place could pass for a shift with a scale."""
    moves_m, spans_m = abs(motion.moves_m(xyz_m)), []
    for rows, sizes_m in zip(answers.closed.T, moves_m.T, strict=True):
        if (largest_m := sizes_m.max(where=rows, initial=0)) > answers.limit_m:
            rows = rows & (sizes_m > largest_m / 4)
        spans_m.append(extent_m(xyz_m[rows]) if rows.any() else 0)
    return np.array(spans_m) >= _ONE_THING * extent_m(xyz_m)


def group_keys(fields: Fields, count: int | None = None) -> Integers:
    """A number for each point's file and station."""
    keys = np.zeros(len(fields[XYZ]) if count is None else count, np.int64)
    for name in (FILE, STATION):
        keys = (keys << 32) + np.nan_to_num(fields.get(name, 0)).astype(np.int64)
    return keys


def _by_group(
    numbers: Integers, count: int, moves_m: Floats, answers: _Answers
) -> tuple[Floats, Mask]:
    """Each group's own shift, and whether its surfaces are found, for each axis."""
    found, expected = answers.usable, answers.expected & (answers.found | ~answers.agree[:, None])
    shifts_m, firm = np.zeros((count + 1, 3)), np.ones((count + 1, 3), bool)
    sizes = np.bincount(numbers, minlength=count)
    common_m = [np.median(moves_m[rows, n]) if rows.any() else 0 for n, rows in enumerate(found.T)]
    for group in np.flatnonzero(sizes >= LEAST_FACING) if count > 1 else ():
        own = numbers == group
        wanted, answered = expected[own].sum(0), found[own].sum(0)
        firm[group] = (wanted < LEAST_FACING) | (answered >= _FIRM_SHARE / 2 * wanted)
        for axis in np.flatnonzero(answered >= LEAST_FACING):
            own_m = moves_m[own & found[:, axis], axis] - common_m[axis]
            # Most of its gaps must lie on one side, or else a bend runs through the group.
            shifts_m[group, axis] = np.clip(0, *np.quantile(own_m, [0.2, 0.8]))
    return shifts_m, firm
