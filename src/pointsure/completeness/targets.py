"""What another scan should see: spots in the holes, and just past where surfaces break off."""

from typing import NamedTuple

import numpy as np

from pointsure.completeness.places import Places
from pointsure.completeness.shapes import Found
from pointsure.completeness.sight import Sight, Views
from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.geometry.index import nearest_points
from pointsure.geometry.samples import in_lot_order
from pointsure.geometry.vectors import dot, length, unit

_IN_HOLES, _PAST_RIMS, _MOST_HOLES, _TRIED = 400, 200, 80, 60_000
_ONE_SIDED = 0.45
"""At a rim, the middle of a place's neighbours lies this share of their distance to one side."""
_PAST_CELLS, _EMPTY_SHARE = 5, 0.7
"""A spot lies so far past the rim, and no place is within this share of that."""
_DEPTH_SHARE, _DEEPEST_M = 0.3, 2.5
"""A surface is taken to go on for this share of its width, at most so far."""
_LEAST_SHEET_M2 = 5.0
"""A smaller surface, such as a table, is likely to end where it seems to."""


class Targets(NamedTuple):
    xyz_m: Floats
    normals: Floats
    rough_m: Floats
    """Of the surface that each is expected on."""
    areas_m2: Floats
    listed: Mask
    """It is in a hole, so its area is measured, and not guessed."""
    sparse: Mask

    @classmethod
    def joined(cls, parts: list["Targets"]) -> "Targets":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def in_holes(holes: list[Found]) -> list[Targets]:
    """``holes`` come largest first."""
    holes, parts = [each for each in holes if each.is_missing][:_MOST_HOLES], []
    total_m2 = sum(each.shape.area_m2 for each in holes)
    for hole in holes:
        shape = hole.shape
        count = len(xyz_m := shape.probes_m(int(_IN_HOLES * shape.area_m2 / total_m2) + 1))
        same = shape.rough_m, shape.area_m2 / count, True, hole.kind == "sparse"
        normals = np.tile(shape.normal, (count, 1))
        parts.append(Targets(xyz_m, normals, *(np.full(count, each) for each in same)))
    return parts


def past_rims(
    places: Places, sheets: Rows, areas_m2: Floats, sight: Sight, views: Views | None
) -> Targets:
    """A room that was seen only through its door has no hole, but its floor ends in the air."""
    sizes_m2 = np.bincount(sheets + 1, areas_m2)
    sizes_m2[0] = 0
    rows = np.flatnonzero(places.flat & (sizes_m2[sheets + 1] >= _LEAST_SHEET_M2))
    share = min(_TRIED / max(len(rows), 1), 1)
    rows = rows[in_lot_order(places.xyz_m[rows])[:_TRIED]]
    rows = rows[(sheets[places.neighbours[rows]] == sheets[rows, None]).all(1)]
    around_m = places.xyz_m[places.neighbours[rows, 1:]] - places.xyz_m[rows, None]
    normals, inward_m, apart_m = places.normals[rows], around_m.mean(1), length(around_m).mean(1)
    inward_m -= normals * dot(inward_m, normals)[:, None]
    past_m = np.maximum(_PAST_CELLS * places.side_m, 2 * places.spacing_m[rows])
    xyz_m = places.xyz_m[rows] - past_m[:, None] * unit(inward_m)
    kept = np.flatnonzero(length(inward_m) > _ONE_SIDED * apart_m)
    if len(kept):
        kept = kept[nearest_points(places.tree, xyz_m[kept])[0][:, 0] > _EMPTY_SHARE * past_m[kept]]
    share *= min(_PAST_RIMS / max(len(kept), 1), 1)
    kept = kept[:_PAST_RIMS]
    if views and len(kept):  # What the scanner could see there is air.
        kept = kept[views.hidden(xyz_m[kept], normals[kept], np.zeros(len(kept)), sight)]
    depths_m = np.minimum(_DEPTH_SHARE * np.sqrt(sizes_m2[sheets[rows[kept]] + 1]), _DEEPEST_M)
    guessed_m2, no = depths_m * apart_m[kept] / 2 / share, np.zeros(len(kept), bool)
    return Targets(xyz_m[kept], normals[kept], np.zeros(len(kept)), guessed_m2, no, no)
