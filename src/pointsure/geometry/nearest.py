"""Nearest-point queries, with rows and distances in the caller's own terms."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.threads import run_in_chunks
from pointsure.geometry._kernels.forest import query_rows, report_by_row, squared_steps
from pointsure.geometry._kernels.neighbourhoods import search_own
from pointsure.geometry.tree import Floats, Rows, Tree, build_tree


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
