"""Sharp edges on a surface. They belong to things on it or in it, or to a break in it."""

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Mask
from pointsure.surfaces.grids import BEFORE, COUNT, NEAR_COUNT, NEAR_SUM, SUM
from pointsure.surfaces.panels import GAP_M, closed

_STRIP, _BRIDGE = 3, 2
"""Heights are averaged over so many cells along an edge, and carried so far into a shadow."""
_THINNEST_M, _SURE = 0.004, 4.0
"""A board is at least so thick, and its edge stands out by so many standard errors."""
_GOES_ON = 0.35
"""Beside a sharp edge, the surface rises by under this share of it. A bump's flank goes on."""
_LEAST_POINTS, _OFF = 4, 0.3
"""A cell is off a floor with so many points just off it, and this share of those on it."""
_SHADOW_CELLS = 4
"""A narrower gap in a floor is the spacing of its points, or the shadow of a lump."""
_BREAK_M = 0.03, 0.1
"""Beside a floor, a ramp has risen by less than the first, and a stair by more than the second."""


def sharp_steps_m(sums: Floats, in_view: Mask, noise_m: float) -> Floats:
    """For each cell, the height of the level or upright edge that runs through it, or zero."""
    counts, sums_m = sums[..., COUNT] * in_view, sums[..., SUM] * in_view
    return np.maximum(_steps_m(counts, sums_m, noise_m), _steps_m(counts.T, sums_m.T, noise_m).T)


def _steps_m(counts: Floats, sums_m: Floats, noise_m: float) -> Floats:
    """Those from row to row."""
    counts, sums_m = (
        np.pad(ndimage.correlate1d(each, np.ones(_STRIP), 1, mode="constant"), ((2, 2), (0, 0)))
        for each in (counts, sums_m)
    )
    away, nearest = ndimage.distance_transform_edt(counts == 0, (1, 2 * _BRIDGE), True, True)
    counts = np.where(away <= _BRIDGE, counts[*nearest], 0)
    counts[counts == 0] = np.nan
    heights_m = sums_m[*nearest] / counts
    jumps_m, wider_m = heights_m[3:-1] - heights_m[1:-3], heights_m[4:] - heights_m[:-4]
    least_m = np.maximum(
        _SURE * noise_m * np.sqrt(1 / counts[3:-1] + 1 / counts[1:-3]), _THINNEST_M
    )
    sharp = (abs(jumps_m) > least_m) & (wider_m * jumps_m < (1 + _GOES_ON) * jumps_m**2)
    # One odd cell shows all along its strip, so an edge must be longer than that.
    long = ndimage.binary_opening(sharp, np.ones((1, _STRIP + 1)))
    return np.where(long, abs(jumps_m), 0)


def open_floor(sums: Floats, inner: Mask) -> Mask:
    """The cells with floor all round them, in or beside which nothing stands.

    The foot of a chair and the side of a stairwell are just off the floor, like a fault.
    """
    whole = inner & closed(sums[..., COUNT] + sums[..., NEAR_COUNT] > 0, _SHADOW_CELLS)
    return ndimage.binary_erosion(whole, iterations=2) & _is_free(sums)


def floor_break_m(sums: Floats, inner: Mask, cell_m: float, haze: float) -> float:
    """The height of a lump, a groove or a hole in a floor, or of a low step that ends it.

    ``haze`` is the share of the points that strays put just off the floor.
    """
    counts, near = sums[..., COUNT], sums[..., NEAR_COUNT]
    offsets_m = sums[..., NEAR_SUM] / near.clip(1)
    off = _is_free(sums) & (near > (_OFF + haze) * counts)
    # A thinly scanned one shows in several cells together.
    off &= ndimage.correlate(near * off, np.ones((3, 3)), mode="constant") >= _LEAST_POINTS
    beside = off & ndimage.maximum_filter(inner & (counts > near), 3)
    beside &= (offsets_m > _BREAK_M[0]) & (offsets_m < _BREAK_M[1])
    passes_a_doorway = beside.sum() > GAP_M / cell_m
    found = (off & open_floor(sums, inner)) | (beside & passes_a_doorway)
    return float(np.quantile(offsets_m[found], 0.9)) if found.any() else 0.0


def _is_free(sums: Floats) -> Mask:
    return ~ndimage.maximum_filter(sums[..., BEFORE] > 0, 3)
