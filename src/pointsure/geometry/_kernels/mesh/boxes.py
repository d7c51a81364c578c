"""A hierarchy of bounding boxes, split where the surface-area heuristic says.

A median split would bury a wall's two huge triangles among a pipe's thousand small ones, and
swell every box above them. Weighing each side by its area sets such triangles apart early.
"""

import math

import numpy as np

from pointsure.core.arrays import Floats, Integers
from pointsure.core.jit import inline_part, kernel, part

Box = tuple[float, float, float, float, float, float]

LEAF_SIZE = 4
_BINS = 16
_EMPTY = (math.inf, math.inf, math.inf, -math.inf, -math.inf, -math.inf)


def build_hierarchy(boxes: Floats) -> tuple[Integers, Floats, Integers, int]:
    """Return ``(order, node_boxes, links, depth)`` for (n, 6) boxes: low corner, then high.

    A leaf's link is (start, count) in ``order``. Any other node's is (left child, 0), and its
    right child follows the left.
    """
    order, most = np.arange(len(boxes)), 2 * len(boxes)
    node_boxes, links = np.empty((most, 6)), np.empty((most, 2), np.int64)
    pending = np.empty((len(boxes) + 1, 4), np.int64)
    scratch = np.empty((_BINS, 8))
    nodes, depth = _build(boxes.copy(), order, node_boxes, links, pending, scratch)
    return order, node_boxes[:nodes].copy(), links[:nodes].copy(), depth


@inline_part
def _grown(box: Box, boxes: Floats, row: int) -> Box:
    return (
        min(box[0], boxes[row, 0]),
        min(box[1], boxes[row, 1]),
        min(box[2], boxes[row, 2]),
        max(box[3], boxes[row, 3]),
        max(box[4], boxes[row, 4]),
        max(box[5], boxes[row, 5]),
    )


@inline_part
def _cost(box: Box, count: float) -> float:
    x, y, z = box[3] - box[0], box[4] - box[1], box[5] - box[2]
    return count * (x * y + y * z + z * x) if count else math.inf


@inline_part
def _key(boxes: Floats, row: int, axis: int) -> float:
    return boxes[row, axis] + boxes[row, axis + 3]


@part
def _split(boxes: Floats, order: Integers, start: int, stop: int, bins: Floats) -> int:
    """Rearrange the rows into two runs, neither empty, and return where the second starts.

    A row of ``bins`` holds a box, its count, and the cost of all the bins from there up.
    """
    axis, low, width = 0, 0.0, 0.0
    for candidate in range(3):
        least, most = math.inf, -math.inf
        for row in range(start, stop):
            key = _key(boxes, row, candidate)
            least, most = min(least, key), max(most, key)
        if most - least > width:
            axis, low, width = candidate, least, most - least
    if width < 1e-12:
        return (start + stop) // 2
    scale = (_BINS - 0.001) / width

    for slot in range(_BINS):
        for column in range(7):
            bins[slot, column] = _EMPTY[column] if column < 6 else 0.0
    for row in range(start, stop):
        slot = int((_key(boxes, row, axis) - low) * scale)
        for column in range(3):
            bins[slot, column] = min(bins[slot, column], boxes[row, column])
            bins[slot, column + 3] = max(bins[slot, column + 3], boxes[row, column + 3])
        bins[slot, 6] += 1
    box, count = _EMPTY, 0.0
    for slot in range(_BINS - 1, 0, -1):
        box, count = _grown(box, bins, slot), count + bins[slot, 6]
        bins[slot, 7] = _cost(box, count)
    box, count, least_cost, last_left = _EMPTY, 0.0, math.inf, 0
    for slot in range(_BINS - 1):
        box, count = _grown(box, bins, slot), count + bins[slot, 6]
        cost = _cost(box, count) + bins[slot + 1, 7]
        if cost < least_cost:
            least_cost, last_left = cost, slot

    middle = start
    for row in range(start, stop):
        if int((_key(boxes, row, axis) - low) * scale) <= last_left:
            order[row], order[middle] = order[middle], order[row]
            for column in range(6):
                boxes[row, column], boxes[middle, column] = (
                    boxes[middle, column],
                    boxes[row, column],
                )
            middle += 1
    return middle


@inline_part
def _put(pending: Integers, row: int, node: int, start: int, stop: int, depth: int) -> None:
    pending[row, 0], pending[row, 1], pending[row, 2], pending[row, 3] = node, start, stop, depth


@kernel
def _build(
    boxes: Floats,
    order: Integers,
    node_boxes: Floats,
    links: Integers,
    pending: Integers,
    bins: Floats,
) -> tuple[int, int]:
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, len(boxes), 1
    top, nodes, deepest = 0, 1, 1
    while top >= 0:
        node, start = pending[top, 0], pending[top, 1]
        stop, depth = pending[top, 2], pending[top, 3]
        box, deepest = _EMPTY, max(deepest, depth)
        for row in range(start, stop):
            box = _grown(box, boxes, row)
        for column in range(6):
            node_boxes[node, column] = box[column]
        if stop - start <= LEAF_SIZE:
            links[node, 0], links[node, 1] = start, stop - start
            top -= 1
        else:
            middle = _split(boxes, order, start, stop, bins)
            links[node, 0], links[node, 1] = nodes, 0
            _put(pending, top, nodes + 1, middle, stop, depth + 1)
            _put(pending, top + 1, nodes, start, middle, depth + 1)
            top, nodes = top + 1, nodes + 2
    return nodes, deepest
