"""Telling floors, ceilings and walls from furniture, and finding the side that each is seen from.

It uses only how the pieces stand to each other, so it needs neither labels nor the scanner's path.
"""

import numpy as np

from pointsure.core.arrays import Floats, Integers
from pointsure.evidence.motion import wall_axes
from pointsure.evidence.passes.level import LEVEL_POINTS, find_upright
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.planes import CLOSELY_PARALLEL
from pointsure.geometry.samples import in_lot_order
from pointsure.geometry.vectors import unit
from pointsure.surfaces.panels import Panel, Panels
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import Kind

LEAST_M2, LEAST_WIDTH_M = 1.5, 0.8
"""Anything smaller is a column, a step or a beam, if it is not furniture."""

_LARGE_M2 = 4.0
"""A ceiling, a slope or a raised floor must have so much, since a cabinet or a bed has less."""
_STEP_M, _STAGE_M2, _STAGE_WIDTH_M = 0.3, 25.0, 3.0
"""A floor that is raised by more than a step is a table, unless it is as large as a stage."""
HEADROOM_M, _SLAB_M, _PARTITION_M = 1.9, 1.5, 0.6
"""The least height of a room, and the most between the two faces of a slab and of a wall."""
_MEETS_M = 0.2
"""A wall ends this near to the ceiling."""
_STRIP_M, _LOW_M, _TALL_M, _LONG_M = 0.4, 1.0, 2.2, 3.0
"""Of an outer wall, a strip under the ceiling is enough, or a low part. Others must be tall."""
_SHELF_M, _CABINET_M = 1.5, 1.2
"""A shelf is at most so deep. What has a higher wall so near behind it is a cabinet or a door."""
_INSET_M = 0.12
"""A board or a door is at most so far from its wall. On a floor, over half of it is a step."""
_FEW_PLACES, _ROOM_M = 10, 8.0
"""Fewer places beside a wall do not tell its side, so those this far from it do."""
_CLEAR_M, _EMPTY = 0.1, 0.05
"""Past the first distance, a side is empty if it has this share of the places of the other."""


def upright_axes(places: Places) -> Floats:
    """Rows: two level axes that the walls follow, and the way up. The scan may be tilted."""
    found = find_upright(places.xyz_m[in_lot_order(places.xyz_m)[:LEVEL_POINTS]])
    up = found.up if found else np.array([0.0, 0, 1])
    along = unit(np.cross(wall_axes(places.planes.normals[places.planes.flat])[1], up))
    return np.array([along, np.cross(up, along), up])


def find_built(places: Places, pieces: list[Integers], upright: Floats) -> list[Panel]:
    """Return the pieces that belong to the building, each facing into its room."""
    least = LEAST_M2 / 4 / places.cell_m**2
    panels = (Panel.of(places, rows, upright) for rows in pieces if len(rows) >= least)
    large = [each for each in panels if _may_be_built(each)]
    site, up = _Site(places, Panels(large), upright[2]), upright[2]
    slabs: list[Panel] = []
    for panel in sorted((e for e in large if e.is_level), key=lambda each: each.centre_m @ up):
        if kind := site.level_kind(panel, Panels(slabs)):
            slabs.append(panel.facing(up if kind == "floor" else -up, kind))
    slopes = [e for e in large if not (e.is_level or e.is_upright) and e.area_m2 >= _LARGE_M2]
    floors = Panels([each for each in slabs if each.kind == "floor"])
    overhead = Panels([*(each for each in slabs if each.kind == "ceiling"), *slopes])
    walls = [
        e
        for e in large
        if e.is_upright and site.is_wall(e, overhead) and not site.is_beam(e, floors)
    ]
    faces = Panels([*walls, *slopes])
    built = [
        *slabs,
        *(each.facing(site.open_way(each, faces), "wall") for each in walls),
        *(each.facing(site.open_way(each, faces), "other") for each in slopes),
    ]
    every = Panels(built)
    return [each for each in built if not _is_inset(each, every)]


def _is_inset(panel: Panel, built: Panels) -> bool:
    """A board, a door or a light lies just before or behind a far larger surface."""
    depth_m = _INSET_M / 2 if panel.kind == "floor" else _INSET_M
    starts_m = panel.samples_m() + depth_m * panel.normal
    return any(
        other.normal @ panel.normal > CLOSELY_PARALLEL
        and other.size_m.prod() > 3 * panel.size_m.prod()
        and np.mean(other.ranges_m(starts_m, -panel.normal) < 2 * depth_m) > 0.75
        for other in built.in_line(panel, -depth_m, depth_m)
    )


def _may_be_built(panel: Panel) -> bool:
    least_m = LEAST_WIDTH_M, _STRIP_M if panel.is_upright else LEAST_WIDTH_M
    return bool((panel.size_m >= least_m).all() and panel.area_m2 >= LEAST_M2)


def _top_m(panel: Panel) -> float:
    """The height that a wall's width of it reaches. A cabinet may stand in line with a column."""
    columns = panel.cells(panel.local_m)[0]
    tops_m = np.sort(group_maxima(columns, panel.local_m[:, 1], len(panel.filled)))[::-1]
    known = np.isfinite(tops_m).sum()
    return float(tops_m[min(round(0.9 * LEAST_WIDTH_M / panel.cell_m), known - 1)])


class _Site:
    def __init__(self, places: Places, large: Panels, up: Floats) -> None:
        self._places, self._large, self._up = places, large, up
        self._middle_m = np.median(places.xyz_m, axis=0)
        self._steep = places.planes.flat & (abs(places.planes.normals @ up) < 0.5)

    def level_kind(self, panel: Panel, lower: Panels) -> Kind | None:
        """``lower`` are the floors and ceilings that lie below it."""
        starts_m, below = panel.samples_m(), lower.in_line(panel, -np.inf, 0)
        drops_m = [
            each.ranges_m(starts_m, -self._up, each.scanned if each.kind == "ceiling" else None)
            for each in below
        ]
        drops = np.reshape(drops_m, (len(below), len(starts_m)))
        are_floors = np.array([each.kind == "floor" for each in below], bool)
        to_floor_m, to_ceiling_m = (
            drops[r].min(0, initial=np.inf) for r in (are_floors, ~are_floors)
        )
        over, under = (self._standing(panel, *each) for each in ((_CLEAR_M, 1), (-1, -_CLEAR_M)))
        is_large = panel.area_m2 >= _LARGE_M2
        if (hidden := np.mean(to_ceiling_m < np.minimum(to_floor_m, _SLAB_M))) > 0.5:
            # Over a ceiling lies the next floor or the roof, unless that was a hanging panel.
            if over > under / 4 and np.median(to_ceiling_m) > _CLEAR_M / 2:
                return "floor"
            return "ceiling" if is_large and hidden < 0.8 else None
        if np.isfinite(to_floor_m).mean() < 0.25:
            if under > 2 * over:
                return "ceiling" if is_large else None
            return "floor" if is_large or not self._is_raised(panel, lower) else None
        height_m = to_floor_m.min()
        if height_m < HEADROOM_M:
            is_stage = panel.area_m2 >= _STAGE_M2 and panel.size_m.min() >= _STAGE_WIDTH_M
            floors = (each for each in below if each.kind == "floor")
            seen_m = np.min([e.ranges_m(starts_m, -self._up, e.scanned) for e in floors], axis=0)
            is_solid = np.mean(seen_m < HEADROOM_M) < 0.25
            return "floor" if is_solid and (is_stage or (is_large and height_m < _STEP_M)) else None
        if is_large and over > 2 * under:
            return "floor"
        floor_m2 = min(e.area_m2 for e, d in zip(below, drops, strict=True) if np.isfinite(d).any())
        covers = is_large or panel.area_m2 > floor_m2 / 2
        return (
            "ceiling"
            if covers and not (self._hangs(panel, starts_m) or self._is_shelf(panel))
            else None
        )

    def is_wall(self, panel: Panel, overhead: Panels) -> bool:
        (left_m, bottom_m), right_m, top_m = panel.box_m[0], panel.box_m[1, 0], _top_m(panel)
        width_m, height_m = right_m - left_m, top_m - bottom_m
        under_m = top_m - panel.local_m[:, 1]
        tops_m = panel.world_m(panel.local_m[(under_m >= 0) & (under_m < 2 * panel.cell_m)])
        starts_m = np.concatenate([tops_m + way * panel.normal for way in (-0.3, 0.3)])
        starts_m -= _MEETS_M * self._up
        above = overhead.within(panel, [left_m, bottom_m, -1], [right_m, np.inf, 1])
        rises_m = [each.ranges_m(starts_m, self._up, each.extent) for each in above]
        headroom_m = np.min(rises_m, initial=np.inf) - _MEETS_M
        if headroom_m < _MEETS_M:
            return bool(height_m >= HEADROOM_M - _MEETS_M or self._is_outermost(panel))
        if height_m < _LOW_M or self._is_backed(panel):
            return False
        is_long, is_open = max(width_m, height_m) >= _LONG_M, np.isinf(headroom_m)
        if height_m >= (HEADROOM_M if is_long and is_open else _TALL_M) and (is_long or is_open):
            return True
        return panel.area_m2 >= _LARGE_M2 and self._is_outermost(panel)

    def is_beam(self, panel: Panel, floors: Panels) -> bool:
        """One can walk under it, from one side to the other."""
        (left_m, bottom_m), (right_m, _) = panel.box_m
        starts_m = panel.world_m(
            np.array([[0, bottom_m + _MEETS_M, s * _CABINET_M] for s in (-1, 1)])
        )
        below = floors.within(
            panel, [left_m, -np.inf, -_CABINET_M], [right_m, bottom_m + _MEETS_M, _CABINET_M]
        )
        drops_m = np.reshape([e.ranges_m(starts_m, -self._up, e.extent) for e in below], (-1, 2))
        lowest_m = drops_m.min(0, initial=np.inf) - _MEETS_M
        return bool(((lowest_m > HEADROOM_M) & np.isfinite(lowest_m)).all())

    def open_way(self, panel: Panel, faces: Panels) -> Floats:
        """The room lies away from the outside or the wall's other face, or where a floor joins."""
        counts, afar = self._beside(panel, _PARTITION_M, _MEETS_M), self._around(panel)
        if min(afar) < _EMPTY * max(afar):
            return panel.normal * (afar[1] - afar[0])
        if min(counts) > _EMPTY * max(counts):
            starts_m, others = panel.samples_m(), faces.in_line(panel, -_PARTITION_M, _PARTITION_M)
            for way in panel.normal, -panel.normal:
                ranges_m = [each.ranges_m(starts_m, way) for each in others]
                if others and np.mean(np.min(ranges_m, axis=0) < _PARTITION_M) > 0.5:
                    return -way
        if max(counts) < 2 * min(counts) + _FEW_PLACES:
            counts = afar
        if counts[0] == counts[1]:
            return self._middle_m - panel.centre_m
        return panel.normal * (counts[1] - counts[0])

    def _standing(self, panel: Panel, least_m: float, most_m: float) -> int:
        """Count the places of steep things between these heights over it, or on its rim."""
        low_m, high_m = panel.box_m[0] - 2 * _MEETS_M, panel.box_m[1] + 2 * _MEETS_M
        return int(
            self._steep[panel.near(self._places, [*low_m, least_m], [*high_m, most_m])].sum()
        )

    def _is_raised(self, panel: Panel, lower: Panels) -> bool:
        """A table may stand just past the rim of what was scanned of the floor."""
        low_m, high_m = panel.box_m[0] - _LONG_M, panel.box_m[1] + _LONG_M
        near = lower.within(panel, [*low_m, -np.inf], [*high_m, -_STEP_M])
        return any(each.kind == "floor" for each in near)

    def _hangs(self, panel: Panel, starts_m: Floats) -> bool:
        """A duct or the top of a rack has a far larger ceiling in view above it."""
        for other in self._large.in_line(panel, _MEETS_M, np.inf):
            if other.is_level and other.area_m2 > 4 * panel.area_m2:
                covers = np.isfinite(other.ranges_m(starts_m, self._up, other.scanned)).mean() > 0.5
                if covers and self._standing(other, -1, -_CLEAR_M) > 2 * self._standing(
                    other, _CLEAR_M, 1
                ):
                    return True
        return False

    def _is_shelf(self, panel: Panel) -> bool:
        """It is narrow, and the walls go on past it, as they do not past a corridor's ceiling."""
        if panel.size_m.min() > _SHELF_M:
            return False
        near_m, far_m = _CLEAR_M / 2, _MEETS_M
        return 3 * self._standing(panel, near_m, far_m) > self._standing(panel, -far_m, -near_m)

    def _beside(self, panel: Panel, reach_m: float, over_m: float) -> tuple[int, int]:
        """Count the places behind it and before it, and a little way over and under it."""
        (left_m, bottom_m), (right_m, top_m) = panel.box_m
        inset_m = 0.1 * (right_m - left_m)
        low_m = left_m + inset_m, bottom_m - _MEETS_M, -reach_m
        rows = panel.near(self._places, low_m, (right_m - inset_m, top_m + over_m, reach_m))
        planes = self._places.planes
        rows = rows[
            planes.flat[rows] & (abs(planes.normals[rows] @ panel.normal) < CLOSELY_PARALLEL)
        ]
        off_m = panel.to_local_m(self._places.xyz_m[rows])[:, 2]
        return int(np.sum(off_m < -_CLEAR_M)), int(np.sum(off_m > _CLEAR_M))

    def _around(self, panel: Panel) -> tuple[int, int]:
        """Count all the places in the rooms behind it and before it."""
        low_m, high_m = panel.box_m[0] - HEADROOM_M, panel.box_m[1] + HEADROOM_M
        rows = panel.near(self._places, [*low_m, -_ROOM_M], [*high_m, _ROOM_M])
        off_m = panel.to_local_m(self._places.xyz_m[rows])[:, 2]
        return int(np.sum(off_m < -_PARTITION_M)), int(np.sum(off_m > _PARTITION_M))

    def _is_outermost(self, panel: Panel) -> bool:
        """Nothing lies on one side of it, while a room lies on the other."""
        counts = self._beside(panel, _CABINET_M, _TALL_M)
        return min(counts) <= _EMPTY * max(counts) and (any(counts) or panel.area_m2 >= _LARGE_M2)

    def _is_backed(self, panel: Panel) -> bool:
        for other in self._large.within(panel, [0, -np.inf, -_CABINET_M], [0, np.inf, _CABINET_M]):
            heights_m = panel.to_local_m(other.corners_m)[:, 1]
            # The other face of a partition may have been scanned a little higher.
            higher_m = _CLEAR_M if other.area_m2 > 2 * panel.area_m2 else _STRIP_M
            rises_past = (
                heights_m.min() - _CABINET_M < panel.box_m[1, 1] < heights_m.max() - higher_m
            )
            if rises_past and abs(other.normal @ panel.normal) > CLOSELY_PARALLEL:
                return True
        return False
