"""The outline of some places, seen from above."""

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from pointsure.core.arrays import Floats, Mask

_MOST_CELLS, _BORDER = 256, 2
"""Across the outline, and empty ones round it."""
_SPECK_SHARE = 0.01
"""A part or a hole with less of the area is left out."""


def outline_m(plan_m: Floats, side_m: float) -> list[Floats]:
    """Return one valid polygon round (n, 2) places, to within a cell of about ``side_m``.

    Its rings are closed. The outer one comes first and runs anticlockwise, and the rest are holes.
    Parts that lie apart are joined by a strip.
    """
    side_m = max(side_m, float(np.ptp(plan_m, axis=0).max()) / _MOST_CELLS)
    # The places lie in the middle of the cells that they fill, so that a line stays where it is.
    spare_m = side_m - np.ptp(plan_m, axis=0) % side_m
    corner_m = plan_m.min(0) - spare_m / 2 - _BORDER * side_m
    cells = ((plan_m - corner_m) // side_m).astype(int)
    filled = np.zeros(cells.max(0) + _BORDER + 1, bool)
    filled[tuple(cells.T)] = True
    filled = _in_one_piece(ndimage.binary_closing(filled, np.ones((3, 3))))
    polygons = contour_generator(z=filled.T, fill_type="OuterOffset").filled(0.5, 2)
    (corners,), (starts,) = polygons[0], polygons[1]
    rings = np.split(np.asarray(corners), np.asarray(starts)[1:-1])
    return [corner_m + (_without_straights(ring) + 0.5) * side_m for ring in rings]


def _in_one_piece(filled: Mask) -> Mask:
    least = _SPECK_SHARE * filled.sum()
    gaps = ndimage.label(~filled)[0]
    filled = filled | ((np.bincount(gaps.ravel()) < least)[gaps] & (gaps != gaps[0, 0]))
    parts = ndimage.label(filled)[0]
    sizes = np.bincount(parts[filled])
    joined = parts == sizes.argmax()
    for part in np.argsort(-sizes, kind="stable")[1 : np.count_nonzero(sizes >= least)]:
        apart, nearest = ndimage.distance_transform_edt(~joined, return_indices=True)
        start = np.unravel_index(np.where(parts == part, apart, np.inf).argmin(), filled.shape)
        line = np.linspace(start, nearest[:, *start], 2 * int(apart[start]) + 2)
        x, y = np.rint(line).astype(int).T
        joined |= parts == part
        joined[x, y] = joined[x[1:], y[:-1]] = True
    return joined


def _without_straights(ring: Floats) -> Floats:
    ring = ring[:-1]
    (east, north), (next_east, next_north) = (
        (ring - np.roll(ring, shift, axis=0)).T for shift in (1, -1)
    )
    ring = ring[east * next_north != north * next_east]
    return np.r_[ring, ring[:1]]
