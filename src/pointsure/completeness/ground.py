"""The voids of a site that was seen from above. There, whatever is in line with a place covers it.

So the ground under a roof or a tree is not missing, and neither is a wall.
"""

from dataclasses import replace

import numpy as np

from pointsure.completeness.gaps import find_gaps
from pointsure.completeness.places import CHUNK, Places, medians_among
from pointsure.completeness.shapes import UPRIGHT_NZ, Cutout, Found, Shape, distinct
from pointsure.completeness.sheet_holes import FREE_SHARE, Searched
from pointsure.completeness.sight import Views
from pointsure.completeness.spacing import area_m2
from pointsure.core.arrays import Floats, Mask
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import group_boxes
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_neighbours, nearest_points
from pointsure.geometry.planes import fit_planes
from pointsure.geometry.tree import build_tree

_WALL_SHARE, _ROOFED_SHARE = 0.2, 0.35
"""From above, few flat places are upright, and few level ones lie over others."""
_SQUARE_CELLS, _STOREY_CELLS = 2, 4
_NEIGHBOURS = 15
_SHADED = 0.6
"""Ground lies under something if the spacing in plan is under this share of its own."""
_WATER_SHARE, _PROBES = 0.5, 64
"""A void is water if the nearest point is water for this share of it."""
_WALKED_M, _OPEN_SHARE = 4.0, 0.4
"""A scanner on the ground is so near to a surface. So much of an open hole is empty in plan."""
_MOUTH_SHARE = 0.3
"""A missing tile at the edge has a quarter of its rim open. The inner corner of an L has 0.4."""
_PLAN = np.array([1.0, 1, 0])


def is_from_above(places: Places) -> bool:
    flat, upright = places.flat & ~places.stray, _upright(places)
    level_m = places.xyz_m[flat & ~upright]
    if not len(level_m) or np.sum(flat & upright) > _WALL_SHARE * flat.sum():
        return False
    squares, keys = number_keys(cell_indices(level_m[:, :2], _SQUARE_CELLS * places.side_m))
    low_m, high_m = group_boxes(squares, level_m[:, 2], len(keys))
    return bool(np.mean(high_m - low_m > _STOREY_CELLS * places.side_m) < _ROOFED_SHARE)


class Ground:
    """The places in plan."""

    def __init__(self, places: Places) -> None:
        self._places, self._tree = places, build_tree(places.xyz_m * _PLAN)

    def search(self) -> Searched:
        places = self._places
        rows = np.flatnonzero(~places.stray)
        spacing_m = self._spacing_m(rows)
        # The places of a tree or a wall lie over each other, and few of them are needed.
        cells = number_keys(cell_indices(places.xyz_m[rows, :2], places.side_m / 2))[0]
        kept = np.sort(np.unique(cells, return_index=True)[1])
        corners, origin_m = rows[kept], places.xyz_m[rows[0]]
        local_m, own = places.xyz_m[corners] - origin_m, np.ones(len(kept), bool)
        found = find_gaps(local_m[:, :2], own, spacing_m[kept], places.side_m)
        areas_m2, facing = np.zeros(len(rows)), abs(places.normals[corners, 2])
        areas_m2[kept] = found.areas_m2 / np.where(facing > UPRIGHT_NZ, facing, 1)
        areas_m2[places.water[rows]], spacing_m[kept] = 0, found.spacing_m
        holes, upright = [], _upright(places)
        for gap in found.gaps:
            walled = upright[places.neighbours[corners[gap.edges]]].any((1, 2))
            free = gap.lengths_m[~walled].sum() >= FREE_SHARE * gap.lengths_m.sum()
            if free and (gap.mouth_share <= _MOUTH_SHARE or gap.splits):
                shapes = Cutout.of(gap, local_m, own, origin_m, np.eye(3), places.side_m).holes()
                enclosed = not gap.mouth.any()
                holes += [
                    Found(each, enclosed=enclosed, water=self.is_water(each)) for each in shapes
                ]
        return Searched(holes, rows, areas_m2, spacing_m)

    def with_overhung(
        self, voids: list[Found], on_sheets: list[Found], views: Views | None
    ) -> list[Found]:
        """Add the holes of level sheets, which a beam or a branch may cross in plan.

        Unless the scanner was on the ground, one that is mostly under something is covered.
        """
        places, walked = self._places, False
        if views:
            walked = (
                float(np.median(nearest_points(places.tree, views.viewpoints_m)[0])) < _WALKED_M
            )
        holes = list(voids)
        for hole in on_sheets:
            apart_m = nearest_points(self._tree, hole.shape.probes_m(_PROBES) * _PLAN)[0]
            if walked or np.mean(apart_m > places.side_m) >= _OPEN_SHARE:
                holes.append(replace(hole, water=self.is_water(hole.shape)))
        return distinct(sorted(holes, key=lambda each: -each.shape.area_m2), np.inf)

    def is_water(self, shape: Shape) -> bool:
        nearest = nearest_points(self._tree, shape.probes_m(_PROBES) * _PLAN)[1]
        return bool(self._places.water[nearest].mean() >= _WATER_SHARE)

    def heights_round_m(self, shape: Shape) -> Floats:
        nearest = nearest_points(self._tree, shape.probes_m(_PROBES) * _PLAN, 4)[1]
        return self._places.xyz_m[np.unique(nearest), 2]

    def lay(self, shape: Shape) -> Found:
        """Bring a void that is known only in plan down to the ground round it."""
        level_m = np.quantile(self.heights_round_m(shape), 0.25)
        laid = replace(shape, corner_m=np.r_[shape.corner_m[:2], level_m])
        return Found(laid, water=self.is_water(shape))

    def _spacing_m(self, rows: np.ndarray) -> Floats:
        """Open surfaces keep their own. In and under trees, all the points in plan count."""
        places = self._places
        plan_m, counts = places.xyz_m[rows] * _PLAN, places.counts[rows]
        neighbours, spacing_m = nearest_neighbours(plan_m, _NEIGHBOURS), np.empty(len(rows))

        def measure(start: int, stop: int) -> None:
            beside = neighbours[start:stop]
            planes = fit_planes(plan_m.take(beside, axis=0) - plan_m[start:stop, None])
            spacing_m[start:stop] = np.sqrt(area_m2(planes) / counts[beside].sum(1))

        run_in_chunks(measure, len(rows), CHUNK)
        in_plan_m, own_m = medians_among(spacing_m, neighbours), places.spacing_m[rows]
        in_the_open = (in_plan_m > _SHADED * own_m) | _upright(places)[rows]
        return np.where(places.in_line[rows] | (places.flat[rows] & in_the_open), own_m, in_plan_m)


def _upright(places: Places) -> Mask:
    return places.flat & (abs(places.normals[:, 2]) < UPRIGHT_NZ)
