"""Nearest-point queries, with rows and distances in the caller's own terms."""

import numpy as np
from numpy.typing import ArrayLike

from pointsure.geometry.descent import descend
from pointsure.geometry.lanes import load4
from pointsure.geometry.neighbourhoods import visit_neighbourhoods
from pointsure.geometry.tree import (
    STACK_SIZE,
    STEPS_PER_M,
    Floats,
    Rows,
    Tree,
    build_tree,
    length2,
)
from pointsure.jit import lean_kernel
from pointsure.threads import run_in_chunks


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
    queries = build_tree(query_m)
    sorted_m, found = query_tree(tree, queries.points, k, reach_m)
    distance_m, rows, order = np.empty_like(sorted_m), np.empty_like(found), queries.order
    distance_m[order], rows[order] = sorted_m, np.append(tree.order, -1)[found]
    return distance_m, rows


def query_tree(tree: Tree, points: Floats, k: int, reach_m: float) -> tuple[Floats, Rows]:
    """As ``nearest_points``, for (n, 4) lattice points, and with rows in tree order."""
    distance_m, rows = np.empty((len(points), k)), np.empty((len(points), k), np.int32)
    reach2 = min(reach_m * STEPS_PER_M + 1, 1e100) ** 2

    def query(start: int, stop: int) -> None:
        chunk, stack = slice(start, stop), np.empty(STACK_SIZE, np.int32)
        _query(tree, points[chunk], reach2, distance_m[chunk], rows[chunk], stack)

    run_in_chunks(query, len(points), 8192)
    return distance_m, rows


@lean_kernel
def _query(
    tree: Tree, points: Floats, reach2: float, distance_m: Floats, rows: Rows, stack: Rows
) -> None:
    count = rows.shape[1]
    for i in range(len(points)):
        spot = load4(points, 4 * i)
        descend(tree, spot, count, reach2, distance_m[i], rows[i], stack)
        for rank in range(count):
            distance_m[i, rank] = np.inf
            if rows[i, rank] >= 0:
                offset = load4(tree.points, 4 * np.int64(rows[i, rank])) - spot
                distance_m[i, rank] = np.sqrt(length2(offset)) / STEPS_PER_M
