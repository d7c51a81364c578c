"""Fitting a motion to the gaps between some probes of a scan and its reference."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.motion import (
    EVERY,
    SCALE,
    SHIFT,
    Motion,
    SiteAxes,
)
from pointsure.evidence.reference.gauge import Gauge, Gauged
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import PARALLEL, PLANE_POINTS, fit_planes
from pointsure.geometry.tree import build_tree, snapped
from pointsure.geometry.vectors import dot, length
from pointsure.stats.metrics import robust_sigma

_SCATTER_SHARE = 0.15
"""A probe has a normal if its neighbours scatter by under this share of their distance from it."""
LEAST_FACING = 10
FITTED = 1200
"""For each axis, the motion is fitted to at most so many probes that face it."""
_SEARCH_M = 2.0
"""How far a surface is sought. A scan that is further off is not registered."""
_ROUNDS, _STEPS = 6, 12
_WORTH = 100
"""Neighbours share some error, so the surfaces that face one axis count as so many points."""
_RELIEF, _LEVEL_AXES = 0.03, np.array([True, True, False])
_CLOSED, _BETTER = 0.5, 0.8
"""A motion must leave at most this share of the gaps. The second is for a plain shift."""


class Facing(NamedTuple):
    """Probes that have a normal."""

    xyz_m: Floats
    normals: Floats
    faced: Mask
    """(n, 3): the site's axes that each one faces."""

    def pick(self, rows: Any) -> "Facing":
        return Facing(self.xyz_m[rows], self.normals[rows], self.faced[rows])


def sloping_axes(gauge: Gauge, site: SiteAxes, probes: Facing) -> Mask:
    """Mark the level axes along which the slope varies, so that a slip would change distances.

    Both clouds must have the relief, since a step or noise in one of them fixes nothing.
    """
    both = np.array([probes.normals[:FITTED], normals_under(gauge.thinned, probes.xyz_m[:FITTED])])
    both = both[:, ~np.isnan(both[1, :, 0])]
    if both.shape[1] < LEAST_FACING:
        return np.zeros(3, bool)
    slopes = (both * np.sign(both[:, :, 2:])) @ site.axes.T
    low, high = np.quantile(slopes, [0.1, 0.9], axis=1)
    return np.asarray((high - low > _RELIEF).all(0) & _LEVEL_AXES)


def best_motion(
    gauge: Gauge, site: SiteAxes, seen: Mask, sloping: Mask, tolerance_m: float, probes: Facing
) -> tuple[Motion, Mask]:
    """The simplest motion that closes the gaps, and the axes on which gentle slopes fix it.

    A free fit to a few warped surfaces can wander far, and explain nothing.
    """
    none, (xyz_m, normals, faced) = np.zeros(3, bool), probes
    fit = partial(_fit_motion, gauge, site)

    def gaps_m(motion: Motion) -> Floats:
        return np.nan_to_num(abs(gaps_after(gauge, motion, xyz_m, normals).across_m), nan=_SEARCH_M)

    def closes(after_m: Floats, before_m: Floats, share: float) -> bool:
        """On the surfaces that face some axis, and that the reference answers."""
        answered = faced & (np.minimum(after_m, before_m) < _SEARCH_M)[:, None]
        return any(
            np.quantile(after_m[rows], 0.7) < share * np.quantile(before_m[rows], 0.7)
            for rows in answered.T[answered.sum(0) >= LEAST_FACING]
        )

    best = fit(SHIFT, seen, none, probes)
    still_m, left_m = gaps_m(replace(best, sizes_m=0 * best.sizes_m)), gaps_m(best)
    # Surfaces that the reference did not see can drag a direction off those that it did.
    before, after = still_m <= tolerance_m, left_m <= tolerance_m
    if (dragged := faced[after].sum(0) < _CLOSED * faced[before].sum(0)).any():
        probes = probes.pick(before | ~faced[:, dragged].any(1))
        left_m = gaps_m(best := fit(SHIFT, seen, none, probes))
    if not closes(left_m, still_m, _BETTER):
        best, left_m = replace(best, sizes_m=0 * best.sizes_m), still_m
    if closes(turned_m := gaps_m(turned := fit(EVERY, seen, none, probes)), left_m, _CLOSED):
        best, left_m = turned, turned_m
    if sloping.any():
        slid = fit(EVERY, seen | sloping, sloping, probes)
        if closes(gaps_m(slid), left_m, _CLOSED):
            return slid, sloping
    return best, none


def probe_normals(scan: PointIndex, xyz_m: Floats) -> Floats:
    """From the probes themselves if they are flat, since noise hardly tilts so wide a plane."""
    normals = np.full(xyz_m.shape, np.nan)
    for index in (PointIndex.of(build_tree(xyz_m)), scan):
        if len(rows := np.flatnonzero(np.isnan(normals[:, 0]))):
            around_m = np.nan_to_num(index.nearest(xyz_m[rows], PLANE_POINTS, np.inf))
            planes = fit_planes(around_m)
            flat = planes.flat & (planes.scatter_m < _SCATTER_SHARE * length(around_m).mean(1))
            normals[rows[flat]] = planes.normals[flat]
    return normals


def normals_under(gauge: Gauge, xyz_m: Floats) -> Floats:
    if not len(xyz_m):
        return xyz_m
    found = gauge(xyz_m)
    return np.where((found.over & (found.best_m < _SEARCH_M))[:, None], found.normal, np.nan)


class Gaps(NamedTuple):
    """From the reference to each probe, once a motion is undone."""

    across_m: Floats
    """Along the probe's normal. NaN if no surface answers it."""
    distance_m: Floats
    """The best reading of the distance, whichever way the reference faces."""


def gaps_after(gauge: Gauge, motion: Motion, xyz_m: Floats, normals: Floats) -> Gaps:
    if not len(xyz_m):
        return Gaps(np.empty(0), np.empty(0))
    xyz_m = snapped(xyz_m - motion.moves_m(xyz_m) @ motion.site.axes)
    found = gauge(xyz_m)
    gaps_m = _across_m(found, normals)
    if len(rows := np.flatnonzero(np.isnan(gaps_m) & np.isnan(found.normal[:, 0]))):
        gaps_m[rows] = _across_m(gauge.thinned(xyz_m[rows]), normals[rows])
    # A plane smooths the relief away, but no gap is wider than the way to the nearest point.
    return Gaps(gaps_m.clip(-found.most_m, found.most_m), found.best_m)


def _across_m(found: Gauged, normals: Floats) -> Floats:
    cosines = dot(found.normal, normals)
    answers = found.over & (abs(cosines) > PARALLEL) & (abs(found.height_m) < _SEARCH_M)
    gaps_m = np.where(answers, found.height_m * np.sign(cosines), np.nan)
    return np.where(found.best_m == 0, 0, gaps_m)


def gap_noise_m(gaps_m: Floats, faced: Mask) -> float:
    """The scatter of the gaps in the direction where it is least."""
    sizes_m = [gaps_m[rows & ~np.isnan(gaps_m)] for rows in faced.T]
    usual_m = [robust_sigma(each) for each in sizes_m if len(each) >= LEAST_FACING]
    return max(float(min(usual_m, default=0)), 1e-6)


def _fit_motion(
    gauge: Gauge,
    site: SiteAxes,
    which: list[int],
    seen: Mask,
    gentle: Mask,
    probes: Facing,
) -> Motion:
    """By least absolute deviations, so that a few end walls fix their direction by themselves."""
    xyz_m, normals, faced = probes.pick((probes.faced & (probes.faced.cumsum(0) <= FITTED)).any(1))
    design = site.design(xyz_m, normals, seen, gentle)
    motion = Motion(site, np.zeros(7), np.zeros((7, 7)))
    # Ground alone shows no scale, though its relief could pass for one.
    design[:, SCALE] *= seen[:2].any()
    design *= np.isin(EVERY, which)
    for _ in range(_ROUNDS):
        left_m = gaps_after(gauge, motion, xyz_m, normals).across_m
        if (rows := ~np.isnan(left_m)).sum() < LEAST_FACING:
            return motion
        terms, start = design[rows], motion
        gaps_m = left_m[rows] + terms @ start.sizes_m
        for _ in range(_STEPS):
            misses_m = gaps_m - terms @ motion.sizes_m
            noise_m = gap_noise_m(misses_m, faced[rows])
            sigma_m = np.sqrt(noise_m * np.maximum(abs(misses_m), noise_m))
            motion = Motion.fit(site, terms, gaps_m, sigma_m, 3 * max(abs(gaps_m).max(), noise_m))
        if abs(motion.sizes_m - start.sizes_m).max() < noise_m / 2:
            break
    counts = (faced[rows] * faced[rows].sum(0)).max(1)
    sigma_m = noise_m * np.sqrt(np.maximum(counts / _WORTH, 1))
    # A motion that no surface shows is taken to be no larger than those that they do.
    prior_m = max(float(np.linalg.norm(motion.sizes_m)), noise_m)
    priors_m = np.where(np.isin(EVERY, which), prior_m, 0)
    return replace(Motion.fit(site, terms, gaps_m, sigma_m, priors_m), sizes_m=motion.sizes_m)
