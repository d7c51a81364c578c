"""The part of a gap that a thing stands on, as a cabinet does on a floor. No scan can see that."""

import math

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from pointsure.completeness.places import Places
from pointsure.completeness.shapes import Shape
from pointsure.completeness.sheets import THICKNESS_CELLS
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.hashing import number_keys

TALLEST_CELLS = 19
"""At most 2.4 m in a dense scan. What is taller is a wall or a ceiling."""

_FOOT_CELLS = 2.4
"""A thing touches the surface if it comes this near. Its lowest part is often hidden."""
_RIM_CELLS = 1.5
_WITHIN_SHARE = 0.7
"""A surface is part of a thing if so much of it is over the gap. A wall's other face is not."""
_LEAST_PLACES = 6


def covered_cells(
    shape: Shape, places: Places, rows: Integers, pieces: Rows, sizes: Integers
) -> Mask:
    """``rows`` are the places near it. ``sizes`` counts those of each of the sheets' ``pieces``."""
    side_m, covered = places.side_m, np.zeros(shape.cells.shape, bool)
    spots, heights_m = shape.locate(places.xyz_m.take(rows, axis=0))
    beyond = ndimage.distance_transform_edt(~shape.cells) * shape.cell_m
    over = shape.holds(spots, beyond <= _RIM_CELLS * side_m) & ~places.stray[rows]
    rows, spots, heights_m = rows[over], spots[over], abs(heights_m[over])
    low = heights_m < TALLEST_CELLS * side_m
    numbers = pieces[rows]
    within = np.bincount(numbers[low] + 1, minlength=len(sizes) + 1)[1:] > _WITHIN_SHARE * sizes
    within[numbers[~low & (numbers >= 0)]] = False
    part = low & (heights_m > THICKNESS_CELLS * side_m) & np.append(within, True)[numbers]
    if part.sum() < _LEAST_PLACES:
        return covered
    things, spots, heights_m = places.groups(rows[part]), spots[part], heights_m[part]
    for thing in np.flatnonzero(np.bincount(things) >= _LEAST_PLACES):
        own = spots[things == thing]
        foot = own[heights_m[things == thing] < _FOOT_CELLS * side_m + 2 * shape.rough_m]
        foot_m = (
            side_m * len(number_keys(cell_indices(foot * shape.cell_m, side_m))[1])
            if len(foot)
            else 0
        )
        hull = ConvexHull(own, qhull_options="QJ")
        # The legs of a table leave the floor under it to be scanned.
        if foot_m > math.sqrt(hull.volume) * shape.cell_m:
            # In a wall, faces that stand round nothing are the frame of an opening.
            covered[*own.astype(int).T] = True
            covered |= False if shape.upright else _within(hull, covered.shape)
    if not covered.any():
        return covered
    grown = ndimage.distance_transform_edt(~covered) * shape.cell_m <= side_m
    return ndimage.distance_transform_edt(grown) * shape.cell_m > side_m / 2


def within_hull(hull: ConvexHull, spots: Floats) -> Mask:
    return (spots @ hull.equations[:, :-1].T + hull.equations[:, -1] <= 0).all(1)


def _within(hull: ConvexHull, shape: tuple[int, ...]) -> Mask:
    return within_hull(hull, np.indices(shape, float).reshape(2, -1).T + 0.5).reshape(shape)
