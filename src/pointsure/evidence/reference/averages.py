"""Noticing that one cloud was averaged from the other, and so shares its noise.

Any two clouds share the ground's texture, so agreement alone shows nothing. But an independent
point, even an exact one, misses the mean of noisy points by that mean's standard error. Only a
point that was made from them comes nearer.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.evidence.reference.references import CloudReference
from pointsure.evidence.reference.voxels import FEW_POINTS, VoxelGrid, are_centroids
from pointsure.geometry.planes import PLANE_POINTS, fit_planes
from pointsure.geometry.vectors import dot, length

_SAMPLE_POINTS, _FIRST_POINTS = 1200, 150
"""Smoothing shows only in a share of many points. Centroids are exact, so a few suffice."""

_PAIRS = np.array(list(combinations(range(5), 2)))
"""The two points of a voxel are nearly always among the five nearest to their centroid."""
_MIDPOINT_SHARE = 0.05
"""At least this share of voxels holds two points, while they hold under four on average."""

_WINDOWS = np.array([6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 181, 256])
"""The counts of neighbours that a filter may have averaged. One is always within a fifth."""
_WIDER = 2
"""So many windows on, the count is twice as high."""
_NOISY_SHARE = 0.8
_FLAT_GROWTH = 1.2
"""A wider window whose spread grows by more than this has met an edge or a bend."""
_CHANCE_SHARE, _SURE_ERRORS = 0.25, 4.5
"""A share must exceed that of chance by so many standard errors, since many windows are tried."""
_CHANCE_ERRORS = stdtrit(np.arange(_WINDOWS[-1]).clip(1), (1 + _CHANCE_SHARE) / 2)
"""Student's t of that share, for each number of degrees of freedom."""


def are_averages(
    xyz_m: Floats,
    thin: CloudReference,
    dense: CloudReference,
    rounding_m: float,
    frames: Sequence[Floats],
) -> bool:
    """Whether the points ``xyz_m`` of ``thin`` are means of points of ``dense``.

    Rounding moves most points by less than ``rounding_m``. ``frames`` are the axes that a grid
    of voxels may have had, each as the columns of a matrix.
    """
    xyz_m = xyz_m[:_SAMPLE_POINTS]
    offsets_m = dense.index.nearest(xyz_m, PLANE_POINTS, np.inf)
    if len(xyz_m) < FEW_POINTS or np.isnan(offsets_m).any():
        return False
    normal = fit_planes(offsets_m).normals
    heights_m = dot(offsets_m, normal[:, None])
    # A mean lies among the points that it was made from.
    if np.mean((heights_m.min(1) <= 0) & (heights_m.max(1) >= 0)) < 0.5:
        return False
    if _are_midpoints(offsets_m, normal, rounding_m):
        return True
    few_m = xyz_m[:_FIRST_POINTS]
    for axes in frames:
        grid = VoxelGrid.find(thin, axes)
        if grid and are_centroids(few_m, normal[:_FIRST_POINTS], grid, axes, dense, rounding_m):
            return True
    # Most pairs do worse than chance, which a few points show sooner.
    if _smoothing(few_m, dense, rounding_m) < 0:
        return False
    return _smoothing(xyz_m, dense, rounding_m) > _SURE_ERRORS


def _are_midpoints(offsets_m: Floats, normal: Floats, rounding_m: float) -> bool:
    """Voxels that hold few points show no grid, but many of their centroids halve a pair."""
    first_m, second_m = offsets_m[:, _PAIRS[:, 0]], offsets_m[:, _PAIRS[:, 1]]
    # Two regular grids halve each other too, but not their noise.
    noisy = abs(dot(first_m - second_m, normal[:, None])) > 2 * rounding_m
    miss_m = np.where(noisy, length(first_m + second_m) / 2, np.inf).min(1)
    miss_m = miss_m[length(offsets_m[:, 0]) > rounding_m]
    hits = np.count_nonzero(miss_m <= rounding_m)
    # Chance gives at least as many near misses as hits.
    near_misses = np.count_nonzero(miss_m <= 2 * rounding_m) - hits
    enough = hits >= max(2 * FEW_POINTS, _MIDPOINT_SHARE * len(miss_m))
    return bool(enough and hits >= 2 * near_misses)


def _smoothing(xyz_m: Floats, dense: CloudReference, rounding_m: float) -> float:
    """By how many standard errors more points than chance allows lie on their neighbours' plane.

    It tries windows of a fixed count and of a fixed radius, as filters have one or the other.
    """
    offsets_m, best = dense.index.nearest(xyz_m, _WINDOWS[-1], np.inf), -np.inf
    if np.isnan(offsets_m).any():
        return best
    distances_m = length(offsets_m)
    radii_m = np.median(distances_m[:, _WINDOWS - 1], axis=0)
    by_count = [np.full(len(xyz_m), count) for count in _WINDOWS]
    by_radius = [(distances_m <= each).sum(1).clip(_WINDOWS[0]) for each in radii_m]
    for windows in (by_count, by_radius):
        fits = [_fit_nearest(offsets_m, counts) for counts in windows]
        for fit, wider in zip(fits, fits[_WIDER:], strict=False):
            # Errors that alternate cancel fast as well, but they do so in wider windows too.
            flat = wider.spread_m < _FLAT_GROWTH * fit.spread_m
            # To keep only the roughest few would be to keep those whose limit is widest by chance.
            noisy = fit.spread_m > rounding_m
            narrow = _over_chance(wider.near[flat]) < _over_chance(fit.near[flat]) / 2
            if narrow and noisy.mean() > _NOISY_SHARE:
                best = max(best, _over_chance(fit.near[noisy]))
    return best


class _Fit(NamedTuple):
    near: Mask
    """The point is as near to the plane as an exact one would be in the share of chance."""
    spread_m: Floats
    """The standard deviation of the neighbours about the plane."""


def _fit_nearest(offsets_m: Floats, counts: Integers) -> _Fit:
    """Fit a plane to the first so many of each point's neighbours. It takes three of them."""
    most = counts.max()
    planes = fit_planes(offsets_m[:, :most], (np.arange(most) < counts[:, None]).astype(float))
    spread_m = planes.scatter_m * np.sqrt(counts / (counts - 3))
    limit_m = _CHANCE_ERRORS[counts - 3] * spread_m / np.sqrt(counts)
    return _Fit(abs(dot(planes.centroid_m, planes.normals)) < limit_m, spread_m)


def _over_chance(near: Mask) -> float:
    if len(near) < FEW_POINTS:
        return -np.inf
    variance = _CHANCE_SHARE * (1 - _CHANCE_SHARE) / len(near)
    return float((near.mean() - _CHANCE_SHARE) / variance**0.5)
