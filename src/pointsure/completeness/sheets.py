"""Grouping places into sheets: smooth surfaces that can be seen whole from one side.

Unlike a facet, a sheet may bend, as ground, a vault or a warped floor does.
"""

import math
from dataclasses import dataclass

import numpy as np

from pointsure.completeness.places import CHUNK, Places
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.facets import Facets
from pointsure.geometry.groups import group_boxes, group_means, group_medians, group_sums
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.planes import CLOSELY_PARALLEL
from pointsure.geometry.vectors import dot, length

THICKNESS_CELLS = 0.4
"""A place this near to a surface is on it. The faces of a thin wall are further apart."""

_LEAST_PLACES = 20
_ROUNDS = 6
"""Each takes one more side from linked places that run round a corner, or round a tank."""
_FACING = math.cos(math.radians(35))
_FOLD_CELLS, _FOLDED_SHARE = (4, 12), 0.05
"""A sheet lies over itself, as the decks of a car park do, if this share of the squares of the
first width hold heights that differ by the second."""
_JOINED_CELLS = 40
"""Flat pieces in one plane are one sheet across a gap of this width."""


@dataclass(frozen=True, eq=False)
class Sheets:
    facets: Facets
    """The sheet of each place, and the plane that each sheet is seen against."""
    pieces: Rows
    """The same for the connected pieces, before those in one plane were joined."""
    bends_m: Floats
    """How far each sheet's places lie from its plane, as a root mean square."""


def find_sheets(places: Places) -> Sheets:
    linked, pieces = _links(places), np.full(len(places), -1, np.int32)
    free = places.flat & ~places.stray
    for _ in range(_ROUNDS):
        rows, groups = _large_groups(places, np.flatnonzero(free), linked)
        if not len(rows):
            break
        free[:] = False
        free[rows], normals = True, places.normals[rows]
        products = np.stack(
            [group_sums(groups, normals * n[:, None], groups.max() + 1) for n in normals.T], 1
        )
        rows = rows[abs(dot(normals, np.linalg.eigh(products)[1][groups, :, 2])) > _FACING]
        free[rows] = False
        rows, groups = _large_groups(places, rows, linked)
        if len(rows):
            above = _above_folds(places.xyz_m[rows], groups, places.side_m)
            free[rows[above]] = True
            pieces[rows[~above]] = pieces.max() + 1 + groups[~above]
    _take_in_edges(places, pieces)
    apart = Facets.of(places.xyz_m, pieces)
    # A shadow may cut a floor in two. So each flat piece joins the largest in its plane.
    thickness_m = THICKNESS_CELLS * places.side_m
    flat = _bends_m(places, apart) < thickness_m
    numbers = apart.largest_in_plane(flat, thickness_m, _JOINED_CELLS * places.side_m)
    facets = Facets.of(places.xyz_m, np.append(numbers, -1)[apart.of_places])
    return Sheets(facets, apart.of_places, _bends_m(places, facets))


def _links(places: Places) -> Mask:
    linked = np.empty(places.neighbours.shape, bool)

    def link(start: int, stop: int) -> None:
        beside, normals = places.neighbours[start:stop], places.normals[start:stop, None]
        offsets_m = places.xyz_m.take(beside, axis=0) - places.xyz_m[start:stop, None]
        # Far neighbours stray further from the plane, as its normal is a little off.
        near_m = THICKNESS_CELLS * np.maximum(places.side_m, length(offsets_m) / 3)
        parallel = abs(dot(places.normals.take(beside, axis=0), normals)) > CLOSELY_PARALLEL
        linked[start:stop] = parallel & (abs(dot(offsets_m, normals)) < near_m)

    run_in_chunks(link, len(places), CHUNK)
    return linked


def _large_groups(places: Places, rows: Integers, linked: Mask) -> tuple[Integers, Rows]:
    groups = places.groups(rows, linked[rows])
    large = np.bincount(groups) >= _LEAST_PLACES
    kept = large[groups]
    return rows[kept], (large.cumsum() - 1).astype(np.int32)[groups[kept]]


def _above_folds(xyz_m: Floats, groups: Rows, side_m: float) -> Mask:
    """Mark the upper part of each group that lies over itself."""
    facets = Facets.of(xyz_m, groups)
    groups, (wide, high) = facets.of_places, side_m * np.array(_FOLD_CELLS)
    offsets_m = xyz_m - facets.centres_m[groups]
    local_m = np.column_stack([dot(offsets_m, facets.axes[groups, axis]) for axis in range(3)])
    squares, keys = number_keys(np.c_[groups, cell_indices(local_m[:, :2], wide)])
    low_m, high_m = group_boxes(squares, local_m[:, 2], len(keys))
    folded, owners = high_m - low_m > high, keys[:, 0]
    levels_m = group_medians(owners[folded], (low_m + high_m)[folded] / 2, len(facets))
    levels_m[group_means(owners, folded.astype(float), len(facets)) < _FOLDED_SHARE] = np.inf
    return local_m[:, 2] > levels_m[groups]


def _take_in_edges(places: Places, pieces: Rows) -> None:
    """A place at an edge has no normal of its own, but lies in the plane of a neighbour."""
    loose = np.flatnonzero((pieces < 0) & ~places.stray)
    found = np.full(len(loose), -1, np.int32)

    def take(start: int, stop: int) -> None:
        beside = places.neighbours[loose[start:stop]]
        offsets_m = places.xyz_m[beside] - places.xyz_m[loose[start:stop], None]
        off_m = np.where(pieces[beside] >= 0, abs(dot(offsets_m, places.normals[beside])), np.inf)
        nearest = beside[np.arange(len(beside)), off_m.argmin(1)]
        on = off_m.min(1) < THICKNESS_CELLS * places.side_m
        found[start:stop] = np.where(on, pieces[nearest], -1)

    run_in_chunks(take, len(loose), CHUNK)
    pieces[loose] = found


def _bends_m(places: Places, facets: Facets) -> Floats:
    rows = np.flatnonzero(facets.of_places >= 0)
    numbers = facets.of_places[rows]
    off_m = dot(places.xyz_m[rows] - facets.centres_m[numbers], facets.axes[numbers, 2])
    return np.sqrt(group_means(numbers, off_m**2, len(facets)))
