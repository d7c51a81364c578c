"""Cutting surfaces at the walls that stand on them, since a straightedge cannot cross those."""

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import PARALLEL
from pointsure.surfaces.kinds import LEAST_M2, LEAST_WIDTH_M
from pointsure.surfaces.panels import Panel, Panels
from pointsure.surfaces.places import Places

_REACH_M = 0.35
"""A wall whose places end so near to a surface meets it."""
_LEAST_DEPTH_M = 0.5
"""A wall that stands out less far parts no rooms."""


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
