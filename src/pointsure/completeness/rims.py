"""Where large surfaces end in the air.

No hole shows where a corner of a room is gone, or where a room was seen only through its door. But
there the surfaces break off, and something must lie past their rims.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from pointsure.completeness.covers import within_hull
from pointsure.completeness.places import Places
from pointsure.completeness.record import Break
from pointsure.completeness.shapes import UPRIGHT_NZ, Found
from pointsure.completeness.sight import Sight, Views
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.groups import group_means
from pointsure.geometry.index import nearest_points
from pointsure.geometry.samples import in_lot_order
from pointsure.geometry.vectors import dot, length, unit

_TRIED, _MOST_SPOTS, _HULL_PLACES = 60_000, 200, 20_000
_LEAST_SHEET_M2 = 5.0
"""A smaller surface, such as a table, is likely to end where it seems to."""
_ONE_SIDED = 0.45
"""At a rim, the middle of a place's neighbours lies this share of their distance to one side."""
_PAST_CELLS, _EMPTY_SHARE = 5, 0.7
"""A spot lies so far past the rim, and no place is within this share of that."""
_BESIDE_CELLS = 2
"""A rim so near to a hole is that hole's own."""
_ACROSS_M = 15.0
"""A room's opposite surface is sought so far away."""
_LEAST_BREAK_M = 2.0
"""A shorter rim may be a ragged edge."""


class Rims(NamedTuple):
    """A sample of the places at a rim."""

    rows: Integers
    spots_m: Floats
    """(n, 3): just past each, where its surface would go on."""
    lengths_m: Floats
    """Of the rim that each stands for."""
    sheet_areas_m2: Floats

    def select(self, kept: Mask) -> "Rims":
        return Rims._make(each[kept] for each in self)


def find_rims(places: Places, sheets: Rows, areas_m2: Floats) -> Rims:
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
    steps_m = -past_m[:, None] * unit(inward_m)
    kept = np.flatnonzero(length(inward_m) > _ONE_SIDED * apart_m)
    for part in 1, 0.5:  # It is empty behind a wall too, but not on the way there.
        if len(kept):
            room_m = nearest_points(places.tree, places.xyz_m[rows[kept]] + part * steps_m[kept])[0]
            kept = kept[room_m[:, 0] > _EMPTY_SHARE * part * past_m[kept]]
    share *= min(_MOST_SPOTS / max(len(kept), 1), 1)
    kept = kept[:_MOST_SPOTS]
    rows, spots_m = rows[kept], places.xyz_m[rows[kept]] + steps_m[kept]
    return Rims(rows, spots_m, apart_m[kept] / share, sizes_m2[sheets[rows] + 1])


def unexplained(
    rims: Rims, places: Places, holes: list[Found], sight: Sight, views: Views | None
) -> Rims:
    """Leave out the rims of holes, those beside air, and those that lie outside a window."""
    normals = places.normals[rims.rows]
    kept = np.ones(len(rims.rows), bool)
    if views and kept.any():
        kept = views.hidden(rims.spots_m, normals, np.zeros(len(kept)), sight)
        kept &= ~views.through_windows(holes, rims.rows)
    # The foot of a wall is also the rim of a hole in the floor.
    xyz_m, steps_m = places.xyz_m[rims.rows], _BESIDE_CELLS * places.side_m * normals
    beside_m = np.r_[rims.spots_m, xyz_m + steps_m, xyz_m - steps_m]
    for hole in holes if kept.any() else ():
        spots, heights_m = hole.shape.locate(beside_m)
        held = hole.shape.holds(spots) & (abs(heights_m) < _BESIDE_CELLS * places.side_m)
        kept &= ~held.reshape(3, -1).any(0)
    return rims.select(kept)


def find_break(
    rims: Rims, places: Places, sheets: Rows, sight: Sight, metres_per_unit: Floats
) -> Break | None:
    """Measure the rims that lie within the scan, and those that leave a room open.

    The outline of a facade is neither, and nor are the tops of the walls of a room with no roof.
    """
    if rims.lengths_m.sum() < _LEAST_BREAK_M:
        return None
    xyz_m, normals = places.xyz_m[rims.rows], places.normals[rims.rows]
    outward = unit(rims.spots_m - xyz_m)
    inside_m, smooth_m = xyz_m - 2 * places.side_m * outward, np.zeros(len(xyz_m))
    front, back = (
        ~sight.clear(inside_m, normals, smooth_m, inside_m + way * _ACROSS_M * normals)
        for way in (1, -1)
    )
    breaks = ((front | back) & (outward[:, 2] < UPRIGHT_NZ)) | _within_scan(rims, places, sheets)
    if places.scanner_m is None:
        # With no rays to show the air, a partition or a long table is taken to end there.
        numbers = sheets[rims.rows]
        breaks &= group_means(numbers, (front & back) * 1.0, numbers.max() + 1)[numbers] <= 0.5
    xyz_m, length_m = xyz_m[breaks], rims.lengths_m[breaks].sum()
    if length_m < _LEAST_BREAK_M:
        return None
    middle_m = xyz_m[(length(xyz_m[:, None] - xyz_m) < _LEAST_BREAK_M).sum(1).argmax()]
    return Break(float(f"{length_m:.2g}"), (middle_m / metres_per_unit).round(2).tolist())


def _within_scan(rims: Rims, places: Places, sheets: Rows) -> Mask:
    rows = np.flatnonzero((sheets >= 0) & places.flat)
    rows = rows[:: len(rows) // _HULL_PLACES + 1]
    origin_m = rims.spots_m[0]
    # The hull of a lone wall needs some depth.
    xyz_m, depths_m = places.xyz_m[rows] - origin_m, places.side_m * places.normals[rows]
    hull = ConvexHull(np.r_[xyz_m + depths_m, xyz_m - depths_m], qhull_options="QJ")
    return within_hull(hull, rims.spots_m - origin_m)
