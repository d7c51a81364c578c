"""The areas in which the points lie further apart than a limit."""

import math

import numpy as np

from pointsure.completeness.places import Places
from pointsure.completeness.shapes import Found, shape_round
from pointsure.completeness.thinning import CELLS_IN_HOLE
from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.geometry.facets import Facets
from pointsure.geometry.groups import group_medians, group_rows

_ALLOWANCE = 1.02
"""A grid of just the limit's spacing is measured up to this much too wide."""
_CHANCE = 4.0
"""An area is sparse if it lacks so many standard deviations of the points that it should hold."""
_LEAST_PLACES = 8


def too_sparse(spacing_m: Floats, limit_m: float) -> Mask:
    return spacing_m > _ALLOWANCE * limit_m


def find_sparse(
    places: Places, sheets: Rows, areas_m2: Floats, spacing_m: Floats, limit_m: float
) -> list[Found]:
    """Each lies on one of the ``sheets``, or on none."""
    rows = np.flatnonzero(too_sparse(spacing_m, limit_m) & ~places.stray & ~places.water)
    if not len(rows):
        return []
    groups = places.groups(rows, sheets[places.neighbours[rows]] == sheets[rows, None])
    sizes_m2 = np.bincount(groups, areas_m2[rows])
    due, held = sizes_m2 / limit_m**2, np.bincount(groups, areas_m2[rows] / spacing_m[rows] ** 2)
    listed = (sizes_m2 >= (CELLS_IN_HOLE * places.side_m) ** 2) & (due - held > _CHANCE * due**0.5)
    listed &= np.bincount(groups) >= _LEAST_PLACES
    rows, groups = rows[listed[groups]], groups[listed[groups]]
    if not len(rows):
        return []
    facets = Facets.of(places.xyz_m[rows], groups)
    usual_m = group_medians(facets.of_places, spacing_m[rows], len(facets))
    order, starts = group_rows(facets.of_places, len(facets))
    found = []
    for own, axes, each_m in zip(
        np.split(rows[order], starts[1:-1]), facets.axes, usual_m, strict=True
    ):
        size_m2 = float(areas_m2[own].sum())
        pitch_m = max(math.sqrt(size_m2 / len(own)), each_m / 2)
        shape = shape_round(places.xyz_m[own], axes, pitch_m, size_m2)
        found.append(Found(shape, "sparse", spacing_m=float(each_m)))
    return found
