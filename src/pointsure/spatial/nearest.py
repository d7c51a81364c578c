"""Nearest-point queries, with rows and distances in the caller's own terms."""

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.jit import lean_kernel
from pointsure.core.threads import run_in_chunks
from pointsure.spatial.index import query_rows, squared_steps
from pointsure.spatial.lanes import load4
from pointsure.spatial.neighbourhoods import visit_neighbourhoods
from pointsure.spatial.tree import STEPS_PER_M, Floats, Rows, Tree, build_tree, length2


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
    spots = build_tree(query_m).points
    found = query_rows(tree, spots, k, squared_steps(reach_m, len(spots)))[1]
    distance_m, rows = np.empty(found.shape), np.empty_like(found)
    run_in_chunks(
        lambda a, b: _report(tree.points, spots[a:b], found[a:b], distance_m, rows),
        len(spots),
        2**16,
    )
    return distance_m, rows


@lean_kernel
def _report(points: Floats, spots: Floats, found: Rows, distance_m: Floats, rows: Rows) -> None:
    for i in range(len(spots)):
        row = np.int64(spots[i, 3])
        for rank in range(found.shape[1]):
            distance_m[row, rank], rows[row, rank] = np.inf, -1
            if found[i, rank] >= 0:
                offset = load4(points, 4 * np.int64(found[i, rank])) - load4(spots, 4 * i)
                distance_m[row, rank] = np.sqrt(length2(offset)) / STEPS_PER_M
                rows[row, rank] = points[found[i, rank], 3]
