"""Rooms: surfaces end at their walls, which no straightedge crosses, and each has a whole floor."""

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import PARALLEL
from pointsure.surfaces.kinds import HEADROOM_M, LEAST_M2, LEAST_WIDTH_M
from pointsure.surfaces.panels import Panel, Panels, area_m2
from pointsure.surfaces.places import Places

_REACH_M = 0.35
"""A wall whose places end so near to a surface meets it."""
_LEAST_DEPTH_M = 0.5
"""A wall that stands out less far parts no rooms."""
_FURNITURE_M = 2.0
"""Furniture and its shadow may hide the floor so far from a wall."""
_LEAST_SEEN = 0.5
"""Furniture hides some of every room. Less than this share cannot speak for the whole."""


def cut_into_rooms(places: Places, built: list[Panel], upright: Floats) -> list[Panel]:
    every, found = Panels(built), list[Panel]()
    for panel in built:
        cuts = np.zeros(panel.filled.shape, bool)
        for other in every.in_line(panel, 0, _REACH_M):
            if "wall" in (panel.kind, other.kind):
                _draw_cut(panel, other, cuts)
        rooms = ndimage.label(panel.extent & ~cuts)[0][panel.cells(panel.local_m)]
        least = LEAST_M2 / 4 / panel.cell_m**2
        for room in np.flatnonzero(np.bincount(rooms)[1:] >= max(least, 3)) + 1:
            part = Panel.of(places, panel.rows[rooms == room], upright).facing(
                panel.normal, panel.kind
            )
            is_wide = part.size_m[0] >= LEAST_WIDTH_M and part.size_m[1] >= LEAST_WIDTH_M / 2
            if is_wide and part.area_m2 >= LEAST_M2:
                found.append(part)
    return found


def mostly_hidden(panels: list[Panel]) -> list[bool]:
    """Mark the floors and walls of which little was scanned, by their outline or their room's."""
    floors = Panels([each for each in panels if each.kind == "floor"])
    hidden = {e for e in floors.all if e.area_m2 < _LEAST_SEEN * area_m2(e.extent, e.cell_m)}
    for ceiling in (each for each in panels if each.kind == "ceiling"):
        starts_m, below = ceiling.samples_m(), floors.in_line(ceiling, 0, np.inf)
        drops_m = np.array([e.ranges_m(starts_m, ceiling.normal, e.scanned) for e in below])
        if np.isfinite(drops_m).any():
            own = drops_m < drops_m.min() + HEADROOM_M  # The rest are lower storeys.
            if own.any(0).mean() < _LEAST_SEEN:
                hidden |= {e for e, met in zip(below, own, strict=True) if met.any()}
    slabs = Panels([each for each in panels if each.kind in ("floor", "ceiling")])
    for wall in (each for each in panels if each.kind == "wall"):
        if wall.area_m2 < _LEAST_SEEN * _whole_m2(wall, slabs):
            hidden.add(wall)
    return [each in hidden for each in panels]


def _whole_m2(wall: Panel, slabs: Panels) -> float:
    """Its outline, or its width from the floor to the ceiling, as far as those were found."""
    (left_m, bottom_m), (right_m, top_m) = wall.box_m
    before = slabs.within(wall, [left_m, -np.inf, _REACH_M], [right_m, np.inf, _FURNITURE_M])
    levels_m = [(wall.to_local_m(each.corners_m)[:, 1], each.kind) for each in before]
    floors_m = [at.max() for at, kind in levels_m if kind == "floor" and at.mean() < 0]
    ceilings_m = [at.min() for at, kind in levels_m if kind == "ceiling" and at.mean() > 0]
    extent_m2 = area_m2(wall.extent, wall.cell_m)
    if not (floors_m or ceilings_m):
        return extent_m2
    height_m = min(ceilings_m, default=top_m) - max(floors_m, default=bottom_m)
    return max(extent_m2, float((right_m - left_m) * height_m))


def _draw_cut(panel: Panel, other: Panel, cuts: Mask) -> None:
    """Mark the line along which the other meets it. That runs on across a doorway."""
    corners_m, normal = panel.to_local_m(other.corners_m), panel.axes @ other.normal
    if abs(normal[2]) > PARALLEL or corners_m[:, 2].max() < _LEAST_DEPTH_M:
        return
    across = normal[:2] / np.hypot(*normal[:2])
    way, level_m = np.array([-across[1], across[0]]), corners_m[0] @ normal / np.hypot(*normal[:2])
    ends_m = corners_m[:, :2] @ way
    steps_m = np.arange(ends_m.min() - _REACH_M, ends_m.max() + _REACH_M, panel.cell_m / 2)
    cells = np.array(panel.cells(level_m * across + steps_m[:, None] * way)).T
    cuts[tuple(cells[((cells >= 0) & (cells < cuts.shape)).all(1)].T)] = True
