"""The plain depth-first search for the points nearest to one spot, and the rule for ties."""

from typing import Any

import numpy as np

from pointsure.core.jit import lean_part, uint64
from pointsure.core.lanes import greater, load4
from pointsure.geometry._kernels.kdtree import CHILD, START, STOP, Floats, KdTree, Rows, length2

NUDGE = np.array([333_773, 148_291, 285_037, 0]) / 2**20
"""Neighbours are ranked by their distance from a spot this many lattice steps off the query.

Points on a grid tie in distance. The nudge, some 40 nm, settles each tie by direction, in the
same way whatever the order of the points, the tile or the origin.
"""


@lean_part
def _box_key(boxes: Floats, node: int, spot: Any, nudge: Any) -> float:
    below = load4(boxes, 8 * node) - spot - nudge
    above = nudge - (load4(boxes, 8 * node + 4) - spot)
    return length2(greater(greater(below, above), 0.0))


@lean_part
def descend(
    tree: KdTree, spot: Any, count: int, reach2: float, keys: Floats, rows: Rows, stack: Rows
) -> None:
    """Fill ``keys`` (squared distances) and ``rows`` in order. Rows past the reach are -1."""
    points, nodes, boxes = tree
    nudge, last = load4(NUDGE, 0), count - 1
    for slot in range(count):
        keys[slot], rows[slot] = reach2, -1
    stack[0], top, filled = 0, 1, 0
    while top:
        top -= 1
        node = uint64(stack[top])
        key = _box_key(boxes, node, spot, nudge)
        # An equal key is passed over, or a pile of duplicates would be read to its end.
        while key < keys[last] and nodes[node, CHILD]:
            child = uint64(nodes[node, CHILD])
            left = _box_key(boxes, child, spot, nudge)
            right = _box_key(boxes, child + uint64(1), spot, nudge)
            node, key = child + uint64(right < left), min(left, right)
            stack[top] = child + uint64(right >= left)
            top += max(left, right) < keys[last]
        if key >= keys[last]:
            continue
        for row in range(nodes[node, START], nodes[node, STOP]):
            key = length2(load4(points, 4 * row) - spot - nudge)
            if key < keys[last]:
                slot, filled = min(filled, last), filled + 1
                while slot > 0 and keys[slot - 1] > key:
                    keys[slot], rows[slot] = keys[slot - 1], rows[slot - 1]
                    slot -= 1
                keys[slot], rows[slot] = key, row
