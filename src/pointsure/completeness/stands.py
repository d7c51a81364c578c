"""Where to stand next: the places on a scanned floor that see the most of what is missing."""

import numpy as np

from pointsure.completeness.places import UP, Places
from pointsure.completeness.record import Stand
from pointsure.completeness.shapes import UPRIGHT_NZ
from pointsure.completeness.sight import Sight, Views
from pointsure.completeness.targets import Targets
from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import group_boxes, group_means
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.samples import in_lot_order, one_in_each_cell
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length, unit

_MOST_STANDS = 5
_LEAST_GAIN, _LEAST_GAIN_M2 = 0.02, 0.2
"""A place must fill this share of what is missing to be listed, and about the least hole."""
_EYE_M, _BODY_M, _ROOM_M = 1.5, (0.55, 1.0, 1.5), 0.4
"""The scanner's height, and the heights at which whoever sets it up needs this much room."""
_LEVEL_NZ, _STEP_M, _HEAD_M = 0.9, 0.2, 2.1
_LEAST_FLOOR_M2, _FLOOR_SHARE = 2.0, 0.2
"""With no rays, a floor on a level of its own has this share of the area of the largest."""
_FURNITURE_M = 0.3, 2.3
"""What is level, and so far above a larger floor, is a table or the top of a cabinet."""
_LID_SHARE, _WALLED_SHARE = 0.3, 0.2
"""A roof has the sky above and a room below for the first share of it. If the second share of a
scan is walls, what lies above all but that share of them has a room below."""
_WALKED_M, _STOREY_M = 2.5, 15.0
_RANGE_M, _SPARSE_RANGE_M = 15.0, 6.0
_NEARER = 0.2
"""What is seen at the full range counts this much less, as its points are poorer."""
_GRAZING, _BLIND = 0.15, 0.87
"""The sines of the flattest angle that gives good points, and of the steepest that a scanner on a
tripod looks down."""
_SPOT_M, _MOST_SPOTS, _CANDIDATES = 0.5, 4000, 250


def find_stands(
    places: Places, sight: Sight, views: Views | None, targets: Targets, metres_per_unit: Floats
) -> list[Stand]:
    """Choose each in turn, for what the earlier ones leave."""
    if not len(targets.xyz_m):
        return []
    floors_m = _standing_room_m(places, sight, views, targets.xyz_m)
    eyes_m, left_m2, stands = floors_m + _EYE_M * UP, targets.areas_m2, list[Stand]()
    lines_m = eyes_m[:, None] - targets.xyz_m
    ways, ranges_m = unit(lines_m), length(lines_m)
    seen = ranges_m < np.where(targets.sparse, _SPARSE_RANGE_M, _RANGE_M)
    seen &= (abs(dot(ways, targets.normals)) > _GRAZING) & (ways[:, :, 2] < _BLIND)
    eye, spot = np.nonzero(seen)
    surface = targets.normals[spot], targets.rough_m[spot]
    seen[eye, spot] = sight.clear(targets.xyz_m[spot], *surface, eyes_m[eye])
    worth = seen * (1 - _NEARER * ranges_m / _RANGE_M)
    while len(eyes_m) and len(stands) < _MOST_STANDS:
        best = int((worth @ left_m2).argmax())
        gains_m2 = seen[best] * left_m2
        if gains_m2.sum() < max(_LEAST_GAIN * targets.areas_m2.sum(), _LEAST_GAIN_M2):
            break
        centre, foot = (np.array([eyes_m[best], floors_m[best]]) / metres_per_unit).round(2) + 0.0
        sums_m2 = (float(f"{gains_m2 @ each:.3g}") for each in (targets.listed, ~targets.listed))
        stands.append(Stand(centre.tolist(), float(foot[2]), *sums_m2))
        left_m2 = left_m2 - gains_m2
    return stands


def _standing_room_m(
    places: Places, sight: Sight, views: Views | None, targets_m: Floats
) -> Floats:
    """Return spots on the floors, in range of a target, that have room for a person."""
    rows = np.flatnonzero((abs(places.normals[:, 2]) > _LEVEL_NZ) & ~places.stray & ~places.water)
    if not len(rows):
        return np.empty((0, 3))
    heights_m = places.xyz_m[:, 2]
    floors = places.groups(
        rows, abs(heights_m[places.neighbours[rows]] - heights_m[rows, None]) < _STEP_M
    )
    cells = number_keys(np.c_[floors, cell_indices(places.xyz_m[rows, :2], _SPOT_M)])[0]
    firsts = np.unique(cells, return_index=True)[1]
    spots_m, floors = places.xyz_m[rows[firsts]], floors[firsts]
    clear = np.bincount(floors)[floors] * _SPOT_M**2 >= _LEAST_FLOOR_M2
    clear[clear] = _clear_for(sight, spots_m[clear], _HEAD_M)
    if not clear.any():
        return np.empty((0, 3))
    spots_m, floors = spots_m[clear], floors[clear]
    spots_m = spots_m[_can_be_walked(spots_m, floors, places, sight, views)[floors]]
    for height_m in _BODY_M:
        if len(spots_m):
            near = nearest_points(places.tree, spots_m + height_m * UP, 1, _ROOM_M)[1]
            spots_m = spots_m[near[:, 0] < 0]
    if len(spots_m):
        spots_m = spots_m[nearest_points(build_tree(targets_m), spots_m, 1, _RANGE_M)[1][:, 0] >= 0]
    if not len(spots_m):
        return spots_m
    spots_m = spots_m[in_lot_order(spots_m)]
    return spots_m[one_in_each_cell(spots_m, _SPOT_M, _CANDIDATES)[0]]


def _can_be_walked(
    spots_m: Floats, floors: Rows, places: Places, sight: Sight, views: Views | None
) -> Mask:
    """Mark the floors. A ceiling, a roof or a table has room above it too."""
    count, sizes = floors.max() + 1, np.bincount(floors)
    stood_on = np.zeros(count, bool)
    if views:
        apart_m, nearest = nearest_points(build_tree(views.viewpoints_m), spots_m + _EYE_M * UP)
        under = views.viewpoints_m[nearest[:, 0], 2] > spots_m[:, 2]
        stood_on[floors[under & (apart_m[:, 0] < _WALKED_M)]] = True
    some = np.s_[:: len(spots_m) // _MOST_SPOTS + 1]
    sky, below = (_clear_for(sight, spots_m[some], way * _STOREY_M) for way in (1, -1))
    walls_m = places.xyz_m[places.flat & (abs(places.normals[:, 2]) < UPRIGHT_NZ), 2]
    if len(walls_m) > _WALLED_SHARE * len(places):  # A room may have lost its floor.
        below &= spots_m[some, 2] < np.quantile(walls_m, 1 - _WALLED_SHARE)
    lids = group_means(floors[some], (sky & ~below).astype(float), count) > _LID_SHARE
    possible = stood_on if stood_on.any() else (sizes > 0) & ~lids
    low_m, high_m = group_boxes(floors, spots_m, count)
    levels_m, walked = group_means(floors, spots_m[:, 2], count), np.zeros(count, bool)
    for floor in sorted(np.flatnonzero(possible), key=lambda each: -sizes[each]):
        over_m = levels_m[floor] - levels_m[walked]
        near = (low_m[floor] < high_m[walked] + 1) & (high_m[floor] > low_m[walked] - 1)
        furniture = near[:, :2].all(1) & (over_m > _FURNITURE_M[0]) & (over_m < _FURNITURE_M[1])
        large = sizes[floor] >= _FLOOR_SHARE * sizes[possible].max()
        known = stood_on[floor] or large or (abs(over_m) < _FURNITURE_M[0]).any()
        walked[floor] = known and not furniture.any()
    return walked


def _clear_for(sight: Sight, spots_m: Floats, height_m: float) -> Mask:
    floor = np.tile(UP, (len(spots_m), 1)), np.full(len(spots_m), _STEP_M / 4)
    return sight.clear(spots_m, *floor, spots_m + height_m * UP)
