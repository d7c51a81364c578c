"""Features that need no wide search: ten neighbours, and the moments of cells of two sizes.

The search for 100 neighbours takes longer than reading and writing the scan. Cells give the same
wider view from one pass over the points, and their moments add up across tiles, with no halo.
"""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Rows, Singles
from pointsure.core.lanes import WIDTH
from pointsure.core.notices import check_cancelled, done_share
from pointsure.core.threads import map_in_threads
from pointsure.geometry._kernels.features import blend, shape
from pointsure.geometry._kernels.kdtree import STEPS_PER_M
from pointsure.geometry.cells import pack, tilted_keys, unpack
from pointsure.geometry.feature_names import CELLS
from pointsure.geometry.hashing import KeyTable, number_keys
from pointsure.geometry.index import PointIndex, visit_neighbourhoods
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import even_sample
from pointsure.geometry.spacing import radius_holding_m, rounded_side_m
from pointsure.geometry.tree import build_tree

NEAR_NEIGHBOURS = shape.K_MIN + 1
"""A patch must hold this many points round each of its own, counting the point."""

_SIDE_RADII = 2.2
"""The side of a small cell, in radii of ten neighbours. Its blend then holds some 100 points."""
_SIZES = (1.0, 3.0)
_LEAST_SIDE_M = 1e-5
_REACH_SIDES = 2 * 3**0.5
"""No point of the 27 cells round a place is farther from it."""
_BLOCK_POINTS = 2**16


def suitable_side_m(index: PointIndex) -> float:
    """The side of the small cells that suits a cloud's spacing."""
    sample_m = even_sample(index)
    radius_m = radius_holding_m(index, sample_m, NEAR_NEIGHBOURS)
    if not radius_m:  # Most points lie in piles, but those of the sample are distinct.
        radius_m = radius_holding_m(PointIndex.of(build_tree(sample_m)), sample_m, NEAR_NEIGHBOURS)
    return rounded_side_m(max(_SIDE_RADII * radius_m, _LEAST_SIDE_M))


class _Moments:
    """Those of all the cells round a patch, with the whole cloud counted into them."""

    def __init__(self, patch: Patch, side_m: float) -> None:
        self._side_m, self._table = side_m, KeyTable()
        self._moments = np.zeros((0, blend.MOMENTS))
        reach_m = _REACH_SIDES * side_m
        box_m = patch.tree.box_m + np.array([[-reach_m], [reach_m]])
        for points in patch.whole.forest.points_near(box_m):
            self._add(points)

    def _add(self, points: Floats) -> None:
        cells = np.empty(len(points), np.int32)
        for start in range(0, len(points), _BLOCK_POINTS):
            check_cancelled()
            block = slice(start, start + _BLOCK_POINTS)
            cells[block] = self._table.add(self._keys(points[block]))
        self._moments = np.pad(self._moments, ((0, len(self._table) - len(self._moments)), (0, 0)))
        blend.add_moments(points, self._side_m, cells, self._moments)

    def blend_at(self, points: Floats, blends: Floats) -> None:
        numbers, keys = number_keys(self._keys(points))
        indices = (
            own[:, None] + steps for own, steps in zip(unpack(keys), blend.AROUND.T, strict=True)
        )
        around = self._table.find(pack(*indices).ravel()).reshape(len(keys), -1)
        blocks = np.empty((np.count_nonzero(around >= 0), blend.BLOCK_COLUMNS))
        ends = np.zeros(len(keys) + 1, np.int32)
        blend.shift_blocks(around, self._moments, blocks, ends)
        blend.blend_blocks(points, self._side_m, numbers, blocks, ends, blends)

    def _keys(self, points: Floats) -> Integers:
        return tilted_keys(points, self._side_m * STEPS_PER_M)


def visit_cell_features(
    patch: Patch,
    side_m: float,
    visit: Callable[[Rows, Singles], object],
    wanted: Mask | None = None,
) -> None:
    """As ``features.visit_features``, for the columns ``CELLS``."""
    points, order, local = patch.tree.kd.points, patch.order, threading.local()
    wanted = patch.own if wanted is None else wanted
    if not (count := np.count_nonzero(wanted)):
        return
    if len(points) < NEAR_NEIGHBOURS:
        visit(order[wanted], np.full((count, len(CELLS)), np.nan, np.float32))
        return
    sides_m = side_m * np.array(_SIZES)
    levels = map_in_threads(partial(_Moments, patch), sides_m.tolist(), share=0.1)

    def describe(centres: Rows, neighbours: Rows) -> None:
        if not hasattr(local, "scratch"):
            local.scratch = shape.new_scratch()
        own, values = points.take(centres, axis=0), np.empty((len(centres), len(CELLS)), np.float32)
        blends = np.zeros((len(levels), blend.MOMENTS, len(centres) + WIDTH))
        for level, level_blends in zip(levels, blends, strict=True):
            level.blend_at(own, level_blends)
        blend.describe(points, neighbours, blends, sides_m, local.scratch, values)
        visit(order[centres], values)
        done_share(0.9 * len(centres) / count)

    visit_neighbourhoods(patch.tree, NEAR_NEIGHBOURS, describe, wanted)
