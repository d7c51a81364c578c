"""Which points of other tiles a tile needs, for its own points' neighbours to be exact."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import int64, lean_kernel
from pointsure.core.lanes import greater, lesser, load4
from pointsure.geometry._kernels.forest import Forest, query_rows, squared_steps
from pointsure.geometry._kernels.kdtree import (
    CHILD,
    STACK_SIZE,
    START,
    STEPS_PER_M,
    STOP,
    KdTree,
    gap2,
    length2,
)
from pointsure.geometry._kernels.neighbourhoods import radius2_at_most

Halo = dict[int, NDArray[np.intp]]
"""For each other tile, positions in its tree."""

_MAX_LEAVES = 192
_BATCH_POINTS = 8192


def halo_within(index: Forest, number: int, reach_m: float) -> Halo:
    """All the points within a distance of the tile's box, along each axis."""
    box, reach = index.boxes[number], reach_m * STEPS_PER_M
    low, high, halo = box[:3] - reach, box[4:7] + reach, {}
    for other in np.flatnonzero(index.gaps(low, high) == 0).tolist():
        if other != number:
            xyz = index.open_tree(other).points[:, :3]
            halo[other] = np.flatnonzero(((xyz >= low) & (xyz <= high)).all(1))
    return halo


def halo_of_neighbours(index: Forest, number: int, count: int) -> Halo:
    """Every point that is among the ``count`` nearest to one of the tile's own, and a few more.

    A leaf's neighbours in its own tile limit how far its true ones can be. Where that limit takes
    in too much, as round a stray, the leaf's points are searched for one by one instead.
    """
    own = index.open_tree(number)
    leaves = own.leaves()
    reach2, loose = np.full(len(leaves), np.inf), np.zeros(len(leaves), bool)
    if len(own.points) >= count:
        _reaches(own, leaves, count, reach2)
    loose[np.isinf(reach2)] = True
    found: dict[int, list[NDArray[np.intp]]] = defaultdict(list)
    box = own.boxes[0]
    gaps = index.gaps(box[:4], box[4:])
    for other in np.argsort(gaps):
        if other != number and gaps[other] ** 2 <= reach2[~loose].max(initial=-1):
            tree = index.open_tree(other)
            marks, scratch = np.zeros(len(tree.points), bool), np.empty((2, STACK_SIZE), np.int32)
            _mark_near(own, leaves, reach2, loose, tree, marks, scratch[0], scratch[1])
            found[int(other)].append(np.flatnonzero(marks))

    starts, stops = own.nodes[leaves, START], own.nodes[leaves, STOP]
    queries = own.points[np.repeat(loose, stops - starts)]
    for batch in np.array_split(queries, len(queries) // _BATCH_POINTS + 1):
        farthest = np.linalg.norm(index.nearest(batch, count, np.inf)[:, -1], axis=1)
        limit2 = squared_steps(np.nan_to_num(farthest + 1, nan=np.inf) / STEPS_PER_M, len(batch))
        for other in index.trees_near(batch, limit2):
            if other != number:
                rows = query_rows(index.open_tree(other), batch, count, limit2)[1]
                found[other].append(np.unique(rows[rows >= 0]).astype(np.intp))
    return {other: np.unique(np.concatenate(rows)) for other, rows in sorted(found.items())}


@lean_kernel
def _reaches(tree: KdTree, leaves: Rows, count: int, reach2: Floats) -> None:
    for i in range(len(leaves)):
        radius2 = radius2_at_most(tree, int64(tree.nodes[leaves[i], START]), count)
        # Inside a pile of duplicates, nothing elsewhere can be nearer.
        reach2[i] = (np.sqrt(radius2) + 1) ** 2 if radius2 else -1.0


@lean_kernel
def _mark_near(
    own: KdTree,
    leaves: Rows,
    reach2: Floats,
    loose: NDArray[np.bool_],
    other: KdTree,
    marks: NDArray[np.bool_],
    stack: Rows,
    near: Rows,
) -> None:
    points, nodes, boxes = other
    for i in range(len(leaves)):
        low, high = load4(own.boxes, 8 * leaves[i]), load4(own.boxes, 8 * leaves[i] + 4)
        stack[0], top, size = 0, int64(not loose[i]), 0
        while top and size <= _MAX_LEAVES:
            top -= 1
            node = stack[top]
            if gap2(boxes, node, low, high) > reach2[i]:
                continue
            if nodes[node, CHILD]:
                stack[top], stack[top + 1] = nodes[node, CHILD], nodes[node, CHILD] + 1
                top += 2
            else:
                near[size], size = node, size + 1
        if size > _MAX_LEAVES:
            loose[i] = True
            continue
        for slot in range(size):
            for row in range(nodes[near[slot], START], nodes[near[slot], STOP]):
                point = load4(points, 4 * row)
                marks[row] |= length2(point - lesser(greater(point, low), high)) <= reach2[i]
