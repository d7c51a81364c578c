"""What a building has, or must have, that is not among the measured surfaces. It stops a pass."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.vectors import unit
from pointsure.surfaces.kinds import HEADROOM_M, LEAST_M2, LEAST_WIDTH_M, find_built
from pointsure.surfaces.panels import GAP_M, MARGIN_CELLS, Panel, Panels
from pointsure.surfaces.pieces import find_pieces
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import Lack

_ROUGH_CELL_M, _ROUGH_M = 0.3, 0.15
"""A second search has cells of this width, and takes what is so near to a plane to lie in it."""
_ACROSS = 0.5
"""A place whose normal has a smaller cosine to that of a rough surface is on one that meets it."""
_LANE_M, _BACK_M = 0.25, 0.2
"""A room is crossed in lanes of this width. Its ceiling may seem to end so far behind its wall."""
_OPENING_M = 2.0
"""A narrower break in a room's walls is a doorway, a niche or a column, if most is wall."""
_BOUNDED_SIDES = 2
"""A floor or a ceiling with walls on so many sides is that of a room."""


class Hole(NamedTuple):
    cause: Lack
    centre_m: Floats


def find_missing(places: Places, panels: Sequence[Panel], upright: Floats) -> list[Hole]:
    floors, ceilings, walls = (
        Panels([each for each in panels if each.kind == kind])
        for kind in ("floor", "ceiling", "wall")
    )
    bounds = _Bounds([each for each in panels if each.kind in ("wall", "other")], upright)
    holes = [Hole("unmeasured", each) for each in _rough(places, panels, upright)]
    for slab in *ceilings.all, *floors.all:
        is_floor = slab.kind == "floor"
        is_paired = _faces(slab, *((ceilings, floors) if is_floor else (floors, ceilings)))
        if is_floor and is_paired.mean() > 0.5:
            continue  # Its ceiling shows the room better, since no furniture hides that.
        more_m = np.zeros((0, 3)) if is_floor else _going_on_m(slab, ceilings, places)
        open_m, bounded = bounds.sides_of(slab, more_m)
        if is_paired.any() or bounded >= _BOUNDED_SIDES:
            holes += [Hole("no_wall", each) for each in open_m]
            if not (is_floor or is_paired.any()):
                holes.append(Hole("no_floor", slab.centre_m + HEADROOM_M * slab.normal))
    if all(each.cause != "no_floor" for each in holes):
        holes += [Hole("no_floor", each) for each in _between_bare_walls(walls, floors)[:1]]
    return holes


def _rough(places: Places, panels: Sequence[Panel], upright: Floats) -> Iterator[Floats]:
    """The middle of each part that would be a floor, a ceiling or a wall if it were flatter."""
    coarse, taken = places.coarser(_ROUGH_CELL_M, _ROUGH_M), np.zeros(len(places), bool)
    for panel in panels:
        taken[_beside(panel, places)] = True
    pieces, planes = [], places.planes
    # Coarse places end well short of a ceiling, so the fine ones tell walls from furniture.
    for piece in (Panel.of(coarse, each, upright) for each in find_pieces(coarse)):
        rows = _within(piece, places, _ROUGH_M, 1)
        pieces.append(
            rows[~planes.flat[rows] | (abs(planes.normals[rows] @ piece.normal) > _ACROSS)]
        )
    for built in find_built(places, pieces, upright):
        rows = built.rows[~taken[built.rows]]
        if len(rows) > 3 and (rest := Panel.of(places, rows, upright)).area_m2 >= LEAST_M2:
            yield rest.centre_m


def _beside(panel: Panel, places: Places) -> Integers:
    """The rows of the places that lie on it or on its rim, or as near to it as a board."""
    return _within(panel, places, _ROUGH_M + abs(panel.local_m[:, 2]).max(), MARGIN_CELLS)


def _within(panel: Panel, places: Places, depth_m: float, rim_cells: int) -> Integers:
    rim_m = rim_cells * panel.cell_m
    rows = panel.near(
        places, [*panel.box_m[0] - rim_m, -depth_m], [*panel.box_m[1] + rim_m, depth_m]
    )
    extent = ndimage.maximum_filter(panel.extent, 2 * rim_cells + 1)
    cells = np.transpose(panel.cells(panel.to_local_m(places.xyz_m[rows])))
    return rows[extent[*cells.clip(0, np.subtract(extent.shape, 1)).T]]


def _going_on_m(ceiling: Panel, ceilings: Panels, places: Places) -> Floats:
    """The places in its plane that no other ceiling has. It goes on over a tall cabinet."""
    low_m, high_m = ceiling.box_m[0] - GAP_M, ceiling.box_m[1] + GAP_M
    box_m = [*low_m, -_ROUGH_M / 2], [*high_m, _ROUGH_M / 2]
    rows = ceiling.near(places, *box_m)
    level = abs(places.planes.normals[rows] @ ceiling.normal) > PARALLEL
    rows = rows[level & places.planes.flat[rows]]
    for other in ceilings.within(ceiling, *box_m):
        rows = np.setdiff1d(rows, _beside(other, places))
    return places.xyz_m[rows]


def _faces(slab: Panel, opposite: Panels, alike: Panels) -> Mask:
    """Mark the samples of a floor that have a ceiling in the same storey, or the reverse."""
    starts_m = slab.samples_m()

    def nearest_m(others: Panels) -> Floats:
        found = others.in_line(slab, HEADROOM_M, np.inf)
        ranges_m = [each.ranges_m(starts_m, slab.normal, each.extent) for each in found]
        return np.reshape(ranges_m, (-1, len(starts_m))).min(0, initial=np.inf)

    return nearest_m(opposite) < nearest_m(alike)


def _between_bare_walls(walls: Panels, floors: Panels) -> list[Floats]:
    """The places between walls that face each other and have no floor, ceiling or not."""
    found = []
    for wall in walls.all:
        (left_m, bottom_m), (right_m, top_m) = wall.box_m
        others = walls.in_line(wall, LEAST_WIDTH_M, np.inf)
        facing = [each for each in others if each.normal @ wall.normal < -PARALLEL]
        if facing:
            width_m = min(float((each.centre_m - wall.centre_m) @ wall.normal) for each in facing)
            low_m = [left_m - GAP_M, -np.inf, 0]
            if not floors.within(wall, low_m, [right_m + GAP_M, top_m, width_m]):
                found.append(wall.world_m(np.array([0, bottom_m, width_m / 2])))
    return found


class _Bounds:
    """The walls and the roofs, each as the line of its foot on the building's axes."""

    def __init__(self, panels: Sequence[Panel], upright: Floats) -> None:
        self._upright = upright
        corners_m = np.reshape([each.corners_m for each in panels], (-1, 4, 3)) @ upright.T
        self._lows_m, self._highs_m = corners_m[..., 2].min(1), corners_m[..., 2].max(1)
        self._normals = np.reshape([each.normal for each in panels], (-1, 3)) @ upright.T
        is_first_lower = (corners_m[:, 0, 2] < corners_m[:, 3, 2])[:, None, None]
        self._feet_m = np.where(is_first_lower, corners_m[:, :2, :2], corners_m[:, 2:, :2])

    def sides_of(self, slab: Panel, more_m: Floats) -> tuple[list[Floats], int]:
        """Return a place on each side of it that lacks a wall, and how many sides have one.

        ``more_m`` are places that may carry its lanes further.
        """
        xyz_m = np.r_[slab.world_m(slab.local_m), more_m] @ self._upright.T
        inside_m = np.sign(slab.rise) * np.array([_BACK_M, HEADROOM_M])
        low_m, high_m = xyz_m[:, 2].min() + inside_m.min(), xyz_m[:, 2].max() + inside_m.max()
        storey = (self._highs_m > low_m) & (self._lows_m < high_m)
        lane_m, open_m, bounded = max(_LANE_M, slab.cell_m), [], 0
        for axis, sign in (0, -1), (0, 1), (1, -1), (1, 1):
            keys, lanes = np.unique(xyz_m[:, 1 - axis] // lane_m, return_inverse=True)
            ahead_m = sign * xyz_m[:, axis]
            is_last = ahead_m == group_maxima(lanes, ahead_m, len(keys))[lanes]
            ends_m = xyz_m[is_last][np.unique(lanes[is_last], return_index=True)[1]]
            ends_m = ends_m[np.unique(lanes[: len(slab.rows)])]
            missed = ~self._meet_a_face(ends_m, axis, sign, storey)
            bounded += bool(missed.mean() < 0.5)
            if missed.mean() > 0.5 or missed.sum() * lane_m > _OPENING_M:
                place_m = ends_m[missed][missed.sum() // 2] @ self._upright
                open_m.append(place_m + HEADROOM_M / 2 * slab.normal)
        return open_m, bounded

    def _meet_a_face(self, ends_m: Floats, axis: int, sign: int, among: Mask) -> Mask:
        """Mark the lanes that run on to the front of a wall, and not to its back or to none."""
        among = among & (abs(self._normals[:, axis]) > 0.01)
        if not among.any():
            return np.zeros(len(ends_m), bool)
        first_m, last_m = self._feet_m[among, 0], self._feet_m[among, 1]
        slack_m = _BACK_M * unit(last_m - first_m)
        first_m, runs_m = first_m - slack_m, last_m - first_m + 2 * slack_m
        shares = (ends_m[:, 1 - axis, None] - first_m[:, 1 - axis]) / runs_m[:, 1 - axis]
        ranges_m = sign * (first_m[:, axis] + shares * runs_m[:, axis] - ends_m[:, axis, None])
        ranges_m[(shares < 0) | (shares > 1) | (ranges_m < -_BACK_M)] = np.inf
        is_front = sign * self._normals[among, axis] < 0
        return np.isfinite(ranges_m.min(1)) & is_front[ranges_m.argmin(1)]
