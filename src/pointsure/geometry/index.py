"""Exact nearest neighbours: in one tree, or in a cloud that has a tree for each tile.

A cloud in memory is the case of one tree. Trees are opened only when a query comes near them.
Queries are fastest when those that are close in space come together, as they do in tree order.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.threads import run_in_chunks
from pointsure.geometry._kernels.forest import Forest, query_rows, report_by_row, squared_steps
from pointsure.geometry._kernels.kdtree import STEPS_PER_M, to_lattice
from pointsure.geometry._kernels.neighbourhoods import mark_crowded, search_own
from pointsure.geometry.tree import Tree, build_tree


@dataclass(frozen=True, eq=False)
class PointIndex:
    boxes_m: Floats
    """(trees, 2, 3): the ``box_m`` of each tree."""
    open_tree: Callable[[int], Tree]

    @classmethod
    def of(cls, *trees: Tree) -> "PointIndex":
        return cls(np.array([tree.box_m for tree in trees]), trees.__getitem__)

    def trees(self) -> Iterator[Tree]:
        return map(self.open_tree, range(len(self.boxes_m)))

    @property
    def box_m(self) -> Floats:
        """(2, 3): the lowest and the highest coordinates of the whole cloud."""
        return np.array([self.boxes_m[:, 0].min(0), self.boxes_m[:, 1].max(0)])

    @property
    def forest(self) -> Forest:
        """For the kernels of this package only."""
        boxes = to_lattice(self.boxes_m.reshape(-1, 3)).reshape(-1, 8)
        return Forest(boxes, lambda number: self.open_tree(number).kd)

    def nearest(self, xyz_m: ArrayLike, k: int, reach_m: float | Floats) -> Floats:
        """Return (n, k, 3) offsets in metres from (n, 3) queries to their nearest points.

        They come nearest first, and are NaN where fewer than k lie within reach.
        """
        offsets = self.forest.nearest(to_lattice(xyz_m), k, reach_m)
        offsets /= STEPS_PER_M
        return offsets


def visit_neighbourhoods(
    tree: Tree,
    count: int,
    visit: Callable[[Rows, Rows], object],
    wanted: NDArray[np.bool_] | None = None,
) -> None:
    """Call ``visit(centres, neighbours)`` on the pool, for chunks of the wanted points.

    ``neighbours`` is (len(centres), count), nearest first, and is valid during the call only.
    Both hold positions, and ``wanted`` is in tree order.
    """
    search_own(tree.kd, count, visit, wanted)


def surely_crowded(tree: Tree, count: int, radii_m: Floats) -> Mask:
    """Mark, in tree order, most of the points that have ``count`` points within their radius.

    It looks only at the positions beside each, which takes a small part of the time of a search.
    A point that has a duplicate there is not marked.
    """
    crowded, reach2 = np.empty(len(tree), bool), (radii_m * STEPS_PER_M - 1).clip(0) ** 2
    run_in_chunks(
        lambda a, b: mark_crowded(tree.kd.points, a, count, reach2[a:b], crowded[a:b]),
        len(tree),
        2**16,
    )
    return crowded


def nearest_neighbours(xyz_m: ArrayLike, k: int) -> Rows:
    """Return (n, k) rows: each point itself, then its nearest others in order.

    A cloud of under k points repeats its farthest neighbour.
    """
    tree = build_tree(xyz_m)
    order = tree.order
    result, count = np.empty((len(order), k), np.int32), min(k, len(order))

    def keep(centres: Rows, neighbours: Rows) -> None:
        result[order[centres], :count] = order[neighbours]

    if count:
        visit_neighbourhoods(tree, count, keep)
        result[:, count:] = result[:, count - 1 : count]
    return result


def nearest_points(
    tree: Tree, query_m: ArrayLike, k: int = 1, reach_m: float = np.inf
) -> tuple[Floats, Rows]:
    """Return the distances and input rows, both (n, k), of the tree's points nearest each query.

    Where fewer than k lie within reach, the distance is infinite and the row is -1.
    """
    # In tree order, one query leaves the cache warm for the next.
    queries = build_tree(query_m).kd.points
    found = query_rows(tree.kd, queries, k, squared_steps(reach_m, len(queries)))[1]
    distance_m, rows = np.empty(found.shape), np.empty_like(found)
    run_in_chunks(
        lambda a, b: report_by_row(tree.kd.points, queries[a:b], found[a:b], distance_m, rows),
        len(queries),
        2**16,
    )
    return distance_m, rows
