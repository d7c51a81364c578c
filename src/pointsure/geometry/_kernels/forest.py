"""Several k-d trees that are searched as one. A *spot* is a query, as a lattice point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import lean_kernel
from pointsure.core.lanes import load4
from pointsure.core.threads import run_in_chunks
from pointsure.geometry._kernels.kdtree import (
    NUDGE,
    STACK_SIZE,
    STEPS_PER_M,
    KdTree,
    descend,
    length2,
)


@dataclass(frozen=True)
class Forest:
    boxes: Floats
    """(trees, 8): the root box of each tree."""
    open_tree: Callable[[int], KdTree]

    def gaps(self, low: Floats, high: Floats) -> Floats:
        """The distance from a box to each tree, in lattice steps."""
        outside = np.maximum(self.boxes[:, :3] - high[:3], low[:3] - self.boxes[:, 4:7])
        return np.linalg.norm(outside.clip(0), axis=1)

    def trees_over(self, points: Floats, margin: float) -> Iterator[KdTree]:
        """Yield the trees whose ground plan comes within ``margin`` steps of the points'."""
        near = np.ones(len(self.boxes), bool)
        for axis in range(2 if len(self.boxes) > 1 else 0):
            near &= self.boxes[:, axis] <= points[:, axis].max() + margin
            near &= self.boxes[:, 4 + axis] >= points[:, axis].min() - margin
        return map(self.open_tree, np.flatnonzero(near).tolist())

    def points_near(self, box_m: Floats) -> Iterator[Floats]:
        """Yield, tree by tree, the points of all the leaves that touch a (2, 3) box."""
        low, high = box_m * STEPS_PER_M
        for number in np.flatnonzero(self.gaps(low, high) == 0).tolist():
            tree = self.open_tree(number)
            leaves = tree.leaves()
            boxes, sizes = tree.boxes[leaves], np.diff(tree.nodes[leaves, :2])[:, 0]
            near = ((boxes[:, :3] <= high) & (boxes[:, 4:7] >= low)).all(1)
            yield tree.points if near.all() else tree.points[np.repeat(near, sizes)]

    def nearest(self, queries: Floats, k: int, reach_m: float | Floats) -> Floats:
        """Return (n, k, 3) offsets in steps from (n, 4) queries to their nearest points.

        They come nearest first, and are NaN where fewer than k lie within reach.
        """
        offsets = np.full((len(queries), k, 3), np.nan)
        reach2 = squared_steps(reach_m, len(queries))
        for turn, number in enumerate(self.trees_near(queries, reach2)):
            tree = self.open_tree(number)
            keys, rows = query_rows(tree, queries, k, reach2)
            if not turn:
                _offsets(tree.points, queries, rows, offsets)
            else:
                hit = np.flatnonzero(rows[:, 0] >= 0)
                found = np.empty((len(hit), k, 3))
                _offsets(tree.points, queries[hit], rows[hit], found)
                both = np.concatenate([offsets[hit], found], axis=1)
                ranks = np.argsort(((both - NUDGE[:3]) ** 2).sum(2), axis=1)[:, :k]
                offsets[hit] = np.take_along_axis(both, ranks[:, :, None], axis=1)
            reach2[:] = keys[:, -1]
        return offsets

    def trees_near(self, queries: Floats, reach2: Floats) -> Iterator[int]:
        """Number the trees in reach, nearest first. The caller narrows ``reach2`` as it goes."""
        if len(queries) and len(self.boxes) == 1:
            yield 0
        elif len(queries):
            gaps = self.gaps(queries.min(0), queries.max(0))
            middle = queries[len(queries) // 2]
            for number in np.lexsort((self.gaps(middle, middle), gaps)):
                if gaps[number] ** 2 <= reach2.max():
                    yield int(number)


def squared_steps(reach_m: float | Floats, size: int) -> Floats:
    """Return ``size`` reaches as ``query_rows`` takes them. One step more covers the nudge."""
    return np.minimum(np.broadcast_to(reach_m, size) * STEPS_PER_M + 1, 1e100) ** 2


def query_rows(tree: KdTree, queries: Floats, k: int, reach2: Floats) -> tuple[Floats, Rows]:
    """Return the ranking keys and tree rows, both (n, k), of the points nearest each spot."""
    keys, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int32)

    def query(start: int, stop: int) -> None:
        chunk, stack = slice(start, stop), np.empty(STACK_SIZE, np.int32)
        _query(tree, queries[chunk], reach2[chunk], keys[chunk], rows[chunk], stack)

    run_in_chunks(query, len(queries), 8192)
    return keys, rows


@lean_kernel
def _query(
    tree: KdTree, queries: Floats, reach2: Floats, keys: Floats, rows: Rows, stack: Rows
) -> None:
    for i in range(len(queries)):
        descend(tree, load4(queries, 4 * i), rows.shape[1], reach2[i], keys[i], rows[i], stack)


@lean_kernel
def _offsets(points: Floats, queries: Floats, rows: Rows, offsets: NDArray[np.float64]) -> None:
    for i in range(len(queries)):
        for rank in range(rows.shape[1]):
            row = np.int64(rows[i, rank])
            for axis in range(3):
                offsets[i, rank, axis] = (
                    points[row, axis] - queries[i, axis] if row >= 0 else np.nan
                )


@lean_kernel
def report_by_row(
    points: Floats, queries: Floats, found: Rows, distance_m: Floats, rows: Rows
) -> None:
    """Write the distances and rows of what ``query_rows`` found, at each spot's own row."""
    for i in range(len(queries)):
        row = np.int64(queries[i, 3])
        for rank in range(found.shape[1]):
            distance_m[row, rank], rows[row, rank] = np.inf, -1
            if found[i, rank] >= 0:
                offset = load4(points, 4 * np.int64(found[i, rank])) - load4(queries, 4 * i)
                distance_m[row, rank] = np.sqrt(length2(offset)) / STEPS_PER_M
                rows[row, rank] = points[found[i, rank], 3]
