"""The holes of each sheet: those of its gaps in which the surface must go on.

The walls round a floor close its gaps, so a hole in a corner is found. But they also close the air
round a table, and the floor ends at a column. What the rim of a gap is made of tells these apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from pointsure.completeness.covers import TALLEST_CELLS, covered_cells, within_hull
from pointsure.completeness.gaps import Gap, find_gaps
from pointsure.completeness.places import Places
from pointsure.completeness.shapes import Cutout, Found, Shape
from pointsure.completeness.sheets import THICKNESS_CELLS, Sheets
from pointsure.completeness.sight import SEEN_THROUGH, Views
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import Groups, group_rows
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import PointIndex, nearest_points
from pointsure.geometry.planes import NEARER_PARALLEL
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length

LEAST_PLACES = 80
"""A smaller sheet has no room for a hole and a rim."""
_MOUTH_SHARE, _MOUTHED_SHARE = 0.2, 0.2
"""A gap that opens onto the outer rim is a hole only if it is a channel: if its mouth is under the
first share of its rim, and it has under the second of the surface's area."""
_SPLIT_SHARE = 0.6
"""One that splits its sheet, as a column's shadow does a wall, may have this share of mouth."""
FREE_SHARE = 0.2
"""The surface ends in the air along this share of a hole's rim. Elsewhere it may turn a corner."""

_BLOCK_CELLS = 8
_MARGIN_SHARE, _MARGIN_CELLS = 0.6, (8, 64)
"""The walls that close a sheet are sought this share of its size beyond it, within this range."""
_DEPTH_CELLS = TALLEST_CELLS + 5
_FENCE_CELLS, _FENCE_PLACES = 12, 4
"""A sheet that meets another at so many places, and stands so far out from it, closes it along all
their common line. A shadow often hides the foot of a wall."""
_BENT_SLOPES = 0.1, 0.3
"""A sheet that bends by more than the first is followed by its own normals, and the second is the
most that it is taken to bend across a gap."""
_LONG_FREE = 0.08, 12
"""In a corridor less of the rim is free: this share, and so many cells."""
_LEAST_WIDTH_CELLS = 2.5
"""A narrower ring of surface is a frame."""
_HULL_SHARE = 0.35
"""Half of a square hole in a corner is within the hull of its floor. Air round a table is not."""
_PASSING_CELLS, _PASSING_SHARES, _SMALL_SHARE = 3.2, (0.05, 0.2), 1 / 3
"""A wall ends at a floor, but passes a row of desks by at least so far. Hardly any of the rim may
pass beyond the hull, and little within it, unless the gap is this small beside its surface."""
_BACKING_CELLS, _BACKED_SHARE = 12, 0.3
"""A surface lies behind a gap if it is so near, and fills this share of it."""
_FILLING_POINTS, _SURELY_EMPTY_CELLS = 6, 4
"""So many points in its middle fill a hole, unless its radius is over the second."""


class Searched(NamedTuple):
    """What the search of one surface gave."""

    holes: list[Found]
    rows: Integers
    areas_m2: Floats
    spacing_m: Floats
    """Both for those of the places that are on it."""


class Site:
    """What the searches of all sheets share."""

    def __init__(
        self, places: Places, sheets: Sheets, index: PointIndex, views: Views | None
    ) -> None:
        self.places, self.sheets, self.index, self.views = places, sheets, index, views
        self.piece_sizes = np.bincount(sheets.pieces + 1)[1:]
        self._block_m = _BLOCK_CELLS * places.side_m
        blocks, keys = number_keys(cell_indices(places.xyz_m, self._block_m))
        self._middles_m = (keys + 0.5) * self._block_m
        self._rows, self._starts = group_rows(blocks, len(keys))

    def search(self, number: int) -> Searched:
        return _Sheet(self, number).search()

    def rows_near(self, origin_m: Floats, axes: Floats, low_m: Floats, high_m: Floats) -> Integers:
        """Those of the blocks that may reach into a box along some axes."""
        local_m = (self._middles_m - origin_m) @ axes.T
        spare_m = self._block_m * abs(axes).sum(1) / 2
        blocks = np.flatnonzero(((local_m > low_m - spare_m) & (local_m < high_m + spare_m)).all(1))
        sizes = np.diff(self._starts)[blocks]
        firsts = np.repeat(self._starts[blocks] - (sizes.cumsum() - sizes), sizes)
        return self._rows[firsts + np.arange(len(firsts))].astype(np.int64)


@dataclass(frozen=True, eq=False)
class _Corners:
    """What is triangulated. A fence's corners have the row of the place that cast them."""

    rows: Integers
    local_m: Floats
    own: Mask


class _Sheet:
    def __init__(self, site: Site, number: int) -> None:
        self._site, self._number, self._places = site, number, site.places
        facets, self._side_m = site.sheets.facets, site.places.side_m
        self._origin_m, self._axes = facets.centres_m[number], facets.axes[number]
        self._bend_m = site.sheets.bends_m[number]
        self._size_m = facets.high_m[number] - facets.low_m[number]
        self._corners = self._find_corners()

    def search(self) -> Searched:
        corners, places = self._corners, self._places
        spacing_m = np.where(corners.own, places.spacing_m[corners.rows], self._side_m)
        found = find_gaps(corners.local_m[:, :2], corners.own, spacing_m, self._side_m)
        # A place at an edge is a corner of two sheets, but its area counts once.
        counted = corners.own & np.isin(self._sheet_of(corners.rows), [-1, self._number])
        rows = corners.rows[counted]
        facing = abs(places.normals[rows] @ self._axes[2])
        areas_m2 = found.areas_m2[counted] / np.where(facing > NEARER_PARALLEL, facing, 1)
        holes = [hole for gap in found.gaps for hole in self._holes_of(gap, areas_m2.sum())]
        return Searched(holes, rows, areas_m2, found.spacing_m[counted])

    def _sheet_of(self, rows: Groups) -> Rows:
        return self._site.sheets.facets.of_places[rows]

    def _find_corners(self) -> _Corners:
        places, facets, side_m = self._places, self._site.sheets.facets, self._side_m
        margin_m = np.clip(_MARGIN_SHARE * length(self._size_m), *side_m * np.array(_MARGIN_CELLS))
        depth_m = _DEPTH_CELLS * side_m + 4 * self._bend_m
        low_m = np.r_[facets.low_m[self._number] - margin_m, -depth_m]
        high_m = np.r_[facets.high_m[self._number] + margin_m, depth_m]
        rows = self._site.rows_near(self._origin_m, self._axes, low_m, high_m)
        rows = rows[~places.stray[rows]]
        local_m = (places.xyz_m.take(rows, axis=0) - self._origin_m) @ self._axes.T
        members = self._sheet_of(rows) == self._number
        heights_m, facing, spare_m = self._against(rows, local_m, members)
        parallel = facing > NEARER_PARALLEL
        on = abs(heights_m) < THICKNESS_CELLS * side_m + spare_m
        near = ~parallel & (abs(heights_m) < side_m + spare_m)
        own = members | (on & parallel)
        # A rough or noisy surface has places without its normal, among those that have it.
        loose = np.flatnonzero(near & ~own & ~self._crosses(rows))
        own[loose] = np.isin(places.neighbours[rows[loose]], rows[own], kind="table").any(1)
        closing = near & ~own
        posts, posts_m = self._fences(rows, local_m, heights_m, closing)
        kept = own | closing
        return _Corners(
            np.r_[rows[kept], posts],
            np.r_[local_m[kept], posts_m],
            np.r_[own[kept], np.zeros(len(posts), bool)],
        )

    def _against(
        self, rows: Integers, local_m: Floats, members: Mask
    ) -> tuple[Floats, Floats, Floats]:
        """Each place's height over the sheet, how well it faces that, and the height's doubt."""
        normals, heights_m = self._places.normals.take(rows, axis=0), local_m[:, 2].copy()
        facing, spare_m = abs(normals @ self._axes[2]), np.zeros(len(rows))
        if self._bend_m < THICKNESS_CELLS * self._side_m:
            return heights_m, facing, spare_m
        slope = min(10 * self._bend_m / self._size_m.min(), _BENT_SLOPES[1])
        known, others = np.flatnonzero(members & self._places.flat[rows]), np.flatnonzero(~members)
        plan_m = local_m * [1, 1, 0]
        apart_m, nearest = nearest_points(build_tree(plan_m[known]), plan_m[others])
        beside = known[nearest[:, 0]]
        offsets_m = local_m[others] - local_m[beside]
        heights_m[others], spare_m[others] = offsets_m[:, 2], slope * apart_m[:, 0]
        if slope > _BENT_SLOPES[0]:
            heights_m[others] = dot(offsets_m @ self._axes, normals[beside])
            facing[others] = abs(dot(normals[others], normals[beside]))
        return heights_m, facing, spare_m.clip(None, _BLOCK_CELLS * self._side_m)

    def _fences(
        self, rows: Integers, local_m: Floats, heights_m: Floats, closing: Mask
    ) -> tuple[Integers, Floats]:
        """Cast the places of the flat sheets that meet this one onto their common lines."""
        sheets, numbers = self._site.sheets, self._sheet_of(rows) + 1
        count = len(sheets.facets) + 1
        far = abs(heights_m) > _FENCE_CELLS * self._side_m
        meets = np.bincount(numbers[closing], minlength=count) >= _FENCE_PLACES
        meets &= np.bincount(numbers[far], minlength=count) >= _FENCE_PLACES
        normals = sheets.facets.axes[:, 2] @ self._axes.T
        flat = sheets.bends_m < 2 * THICKNESS_CELLS * self._side_m
        meets &= np.r_[False, flat & (abs(normals[:, 2]) < NEARER_PARALLEL)]
        cast = np.flatnonzero(meets[numbers])
        numbers, posts_m = numbers[cast] - 1, local_m[cast]
        posts_m[:, 2] -= heights_m[cast]
        centres_m = (sheets.facets.centres_m - self._origin_m) @ self._axes.T
        normals = normals[numbers]
        off_m = dot(posts_m - centres_m[numbers], normals) / (1 - normals[:, 2] ** 2)
        posts_m[:, :2] -= off_m[:, None] * normals[:, :2]
        cells = number_keys(cell_indices(posts_m[:, :2], self._side_m))[0]
        firsts = np.unique(cells, return_index=True)[1]
        return rows[cast[firsts]], posts_m[firsts]

    def _holes_of(self, gap: Gap, surface_m2: float) -> Iterator[Found]:
        corners, views = self._corners, self._site.views
        rim_m, enclosed = gap.lengths_m.sum(), not gap.mouth.any()
        channel = gap.mouth_share <= _MOUTH_SHARE and gap.area_m2 <= _MOUTHED_SHARE * surface_m2
        across = gap.mouth_share <= _SPLIT_SHARE and gap.area_m2 <= surface_m2 and gap.splits
        if not (enclosed or channel or across):
            return
        if self._is_anothers(gap):
            return
        own = corners.own[gap.edges].all(1) & ~gap.mouth
        free_m = gap.lengths_m[own & ~self._turns(gap.edges).any(1)].sum()
        least_share, least_cells = _LONG_FREE
        framed = free_m < min(
            FREE_SHARE * rim_m, max(least_share * rim_m, least_cells * self._side_m)
        )
        if (framed and not views) or surface_m2 < _LEAST_WIDTH_CELLS * self._side_m * free_m:
            return
        cutout = Cutout.of(
            gap, corners.local_m, corners.own, self._origin_m, self._axes, self._side_m
        )
        if not cutout.shape.cells.any() or not self._goes_on(gap, cutout.shape, own, surface_m2):
            return
        banks = None if enclosed or channel else corners.rows[gap.edges[own, 0]]
        if banks is not None and self._is_backed(cutout.shape):
            return
        through = views.seen_through(cutout.shape) if views else 0.0
        if through >= (SEEN_THROUGH / 2 if framed else SEEN_THROUGH):
            # Its frame shows that the part which no ray crossed is open too.
            share = 1.0 if framed else through
            yield from (Found(each, "opening", enclosed, False, share) for each in cutout.holes())
        elif not framed and cutout.is_wide:
            shapes = filter(self._is_empty, cutout.holes(self._covered(cutout.shape)))
            yield from (Found(each, enclosed=enclosed, banks=banks) for each in shapes)

    def _is_anothers(self, gap: Gap) -> bool:
        """Sheets in one plane share their corners. A gap is left to those with most of its rim."""
        rim = gap.edges[self._corners.own[gap.edges]]
        counts = np.bincount(
            self._sheet_of(self._corners.rows[rim]) + 1, minlength=self._number + 2
        )[1:]
        searched = self._site.sheets.facets.counts[: len(counts)] >= LEAST_PLACES
        return bool(2 * counts[self._number] < counts[searched].max())

    def _turns(self, corners: Rows) -> Mask:
        """Mark the corners at which a face stands out from the sheet."""
        places, rows = self._places, self._corners.rows[corners]
        beside = places.neighbours[rows]
        offsets_m = places.xyz_m[beside] - places.xyz_m[rows][..., None, :]
        standing = abs(offsets_m @ self._axes[2]) > THICKNESS_CELLS * self._side_m
        return (standing & self._crosses(beside)).any(-1)

    def _crosses(self, rows: Groups) -> Mask:
        """Mark the places of the sheets that stand at an angle to this one."""
        across = abs(self._site.sheets.facets.axes[:, 2] @ self._axes[2]) < NEARER_PARALLEL
        return np.append(across, False)[self._sheet_of(rows)]

    def _goes_on(self, gap: Gap, shape: Shape, own: Mask, surface_m2: float) -> bool:
        """Whether the sheet can be expected in a gap that other surfaces help to close."""
        rim_m = gap.lengths_m.sum()
        if gap.lengths_m[~own].sum() <= _MOUTH_SHARE * rim_m:
            return True
        probes_m = (shape.probes_m(100) - self._origin_m) @ self._axes[:2].T
        within = within_hull(self._hull, probes_m).mean() >= _HULL_SHARE
        if within and gap.area_m2 <= _SMALL_SHARE * surface_m2:
            return True
        if not within and (gap.mouth.any() or gap.area_m2 > 2 * surface_m2):
            return False
        passing_m = gap.lengths_m[~own][self._passes(gap.edges[~own])].sum()
        return bool(passing_m <= _PASSING_SHARES[int(within)] * rim_m)

    @cached_property
    def _hull(self) -> ConvexHull:
        members = self._corners.own & (self._sheet_of(self._corners.rows) == self._number)
        return ConvexHull(self._corners.local_m[members, :2], qhull_options="QJ")

    def _passes(self, edges: Rows) -> Mask:
        """Mark the edges through which another surface runs on to both sides of the sheet."""
        middles_m = self._origin_m + self._corners.local_m[edges].mean(1) @ self._axes
        step_m = _PASSING_CELLS * self._side_m * self._axes[2]
        probes_m = np.r_[middles_m + step_m, middles_m - step_m]
        met = nearest_points(self._places.tree, probes_m, 1, float(length(step_m)) / 2)[1][:, 0]
        standing = (met >= 0) & (abs(self._places.normals[met] @ self._axes[2]) < NEARER_PARALLEL)
        return standing.reshape(2, -1).all(0)

    def _is_backed(self, shape: Shape) -> bool:
        """Whether a like surface lies behind it, as between two desks or two cabinets."""
        places, rows = self._places, self._rows_over(shape)
        rows = rows[abs(places.normals[rows] @ shape.normal) > NEARER_PARALLEL]
        spots, heights_m = shape.locate(places.xyz_m[rows])
        behind = shape.holds(spots) & (abs(heights_m) < _BACKING_CELLS * self._side_m)
        return bool(behind.sum() * self._side_m**2 > _BACKED_SHARE * shape.area_m2)

    def _covered(self, shape: Shape) -> Mask:
        site, rows = self._site, self._rows_over(shape)
        return covered_cells(shape, self._places, rows, site.sheets.pieces, site.piece_sizes)

    def _rows_over(self, shape: Shape) -> Integers:
        """The places of other surfaces that may lie over it or under it."""
        depth_m = _DEPTH_CELLS * self._side_m
        high_m = np.r_[length(shape.steps_m) * shape.cells.shape, depth_m]
        rows = self._site.rows_near(shape.corner_m, self._axes, np.array([0, 0, -depth_m]), high_m)
        return rows[self._sheet_of(rows) != self._number]

    def _is_empty(self, shape: Shape) -> bool:
        """Ask the whole scan. The two faces of a thin wall share cells, so each loses places."""
        middle_m, radius_m = shape.deepest()
        near_m = self._site.index.nearest(middle_m[None], 2 * _FILLING_POINTS, 0.6 * radius_m)[0]
        filling = abs(near_m @ shape.normal) < THICKNESS_CELLS * self._side_m
        return filling.sum() < _FILLING_POINTS or radius_m > _SURELY_EMPTY_CELLS * self._side_m
