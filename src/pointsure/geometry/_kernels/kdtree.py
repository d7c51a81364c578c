"""A k-d tree on an integer lattice, and the plain search for the points nearest to one spot.

Coordinates are snapped to 0.1 µm and held as whole float64 numbers. Offsets between points
are then exact, so that no result depends on the origin.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.arrays import Floats, Rows
from pointsure.core.errors import InputError
from pointsure.core.jit import int64, lean_kernel, lean_part, uint64
from pointsure.core.lanes import greater, lane, lesser, load4, store
from pointsure.core.threads import map_in_threads, run_in_chunks

STEPS_PER_M = 1e7
MAX_COORDINATE_M = 4e8
LEAF_POINTS = 32
STACK_SIZE = 256
"""Above any tree's depth: each split halves one of three 53-bit extents, or a pile."""
NUDGE = np.array([333_773, 148_291, 285_037, 0]) / 2**20
"""Neighbours are ranked by their distance from a spot this many lattice steps off the query.

Points on a grid tie in distance. The nudge, some 40 nm, settles each tie by direction, in the
same way whatever the order of the points, the tile or the origin.
"""

START, STOP, CHILD = 0, 1, 2
_BRANCH_POINTS = 2**16


class KdTree(NamedTuple):
    points: Floats
    """(n, 4): x, y and z in lattice steps, and the point's row in the input; in tree order."""
    nodes: Rows
    """(m, 3): each node's run of points, and its first child (the other follows) or 0."""
    boxes: Floats
    """(m, 8): the low corner in columns 0-2, and the high one in 4-6."""

    @property
    def order(self) -> Rows:
        """The input row of each point."""
        return self.points[:, 3].astype(np.int32)

    def leaves(self) -> Rows:
        """The leaf nodes, in the order of their points."""
        leaves = np.flatnonzero(self.nodes[:, CHILD] == 0)
        return leaves[np.argsort(self.nodes[leaves, START])].astype(np.int32)


def as_coordinates(xyz_m: ArrayLike) -> Floats:
    """Return the coordinates as a C-ordered (n, 3) float64 array."""
    try:
        array = np.asarray(xyz_m, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError("xyz_m is not an array of numbers; pass (n, 3), in metres.") from error
    if array.ndim != 2 or array.shape[1] != 3:
        raise InputError(f"xyz_m has shape {array.shape}; pass (n, 3), one row per point.")
    return array


def to_lattice(xyz_m: ArrayLike) -> Floats:
    """Return (n, 4) points: lattice coordinates and row numbers."""
    xyz_m = as_coordinates(xyz_m)
    points = np.empty((len(xyz_m), 4))
    faults: list[int] = []
    run_in_chunks(
        lambda start, stop: faults.append(_snap(xyz_m, points, start, stop)), len(xyz_m), 2**18
    )
    if sum(faults):
        raise InputError(
            f"{sum(faults):,} coordinates are NaN, infinite or beyond {MAX_COORDINATE_M:.0e} m. "
            "Remove those points, or check the units."
        )
    return points


def grow_tree(points: Floats) -> KdTree:
    """Index (n, 4) lattice points, which are reordered in place."""
    nodes, boxes = _grow(points, 0, len(points), _BRANCH_POINTS)
    tips = np.flatnonzero(nodes[:, CHILD] == 0)
    spans = nodes[tips, :2].tolist()
    branches = map_in_threads(lambda span: _grow(points, span[0], span[1], LEAF_POINTS), spans)
    size = len(nodes)
    for tip, (branch, _) in zip(tips, branches, strict=True):
        branch[branch[:, CHILD] > 0, CHILD] += size - 1
        nodes[tip] = branch[0]
        size += len(branch) - 1
    return KdTree(
        points,
        np.concatenate([nodes, *(branch[1:] for branch, _ in branches)]),
        np.concatenate([boxes, *(branch[1:] for _, branch in branches)]),
    )


def _grow(points: Floats, start: int, stop: int, leaf_points: int) -> tuple[Rows, Floats]:
    capacity, stack = 64 + 6 * (stop - start) // leaf_points, np.empty(STACK_SIZE, np.int32)
    while True:
        nodes, boxes = np.empty((capacity, 3), np.int32), np.zeros((capacity, 8))
        nodes[0] = start, stop, 0
        if size := _split_nodes(points, leaf_points, nodes, boxes, stack):
            return nodes[:size].copy(), boxes[:size].copy()
        capacity *= 4


@lean_kernel
def _snap(xyz_m: Floats, points: Floats, start: int, stop: int) -> int:
    faults = 0
    for row in range(start, stop):
        for axis in range(3):
            faults += not abs(xyz_m[row, axis]) <= MAX_COORDINATE_M
            points[row, axis] = np.rint(xyz_m[row, axis] * STEPS_PER_M)
        points[row, 3] = row
    return faults


@lean_kernel
def _split_nodes(points: Floats, leaf_points: int, nodes: Rows, boxes: Floats, stack: Rows) -> int:
    """Split at the middle of the widest side, which leaves strays in leaves of their own.

    Returns the number of nodes, or 0 if they do not fit.
    """
    size, top = 1, 1
    stack[0] = 0
    while top:
        top -= 1
        node = stack[top]
        start, stop = int64(nodes[node, START]), int64(nodes[node, STOP])
        if start == stop:
            continue
        low = high = load4(points, 4 * start)
        for row in range(start + 1, stop):
            point = load4(points, 4 * row)
            low, high = lesser(low, point), greater(high, point)
        store(boxes, 8 * node, low)
        store(boxes, 8 * node + 4, high)
        if stop - start <= leaf_points:
            continue
        if size + 2 > len(nodes):
            return 0
        axis, widest = 0, 0.0
        for other in range(3):
            if boxes[node, 4 + other] - boxes[node, other] > widest:
                axis, widest = other, boxes[node, 4 + other] - boxes[node, other]
        middle = (start + stop) // 2
        if widest > 0:
            middle = _partition(points, start, stop, axis, boxes[node, axis] + widest / 2)
        nodes[node, CHILD] = size
        nodes[size, START], nodes[size, STOP], nodes[size, CHILD] = start, middle, 0
        nodes[size + 1, START], nodes[size + 1, STOP], nodes[size + 1, CHILD] = middle, stop, 0
        stack[top], stack[top + 1] = size + 1, size
        size, top = size + 2, top + 2
    return size


@lean_part
def _partition(points: Floats, start: int, stop: int, axis: int, cut: float) -> int:
    """Move the points below the cut to the front. It always swaps, so that it never branches."""
    middle = start
    for row in range(start, stop):
        below = points[np.uint64(row), np.uint64(axis)] < cut
        point = load4(points, 4 * row)
        store(points, 4 * row, load4(points, 4 * middle))
        store(points, 4 * middle, point)
        middle += below
    return middle


@lean_part
def length2(vector: Any) -> float:
    """The squared length of the first three lanes."""
    squares = vector * vector
    return lane(squares, 0) + lane(squares, 1) + lane(squares, 2)


@lean_part
def gap2(boxes: Floats, node: int, low: Any, high: Any) -> float:
    """The squared distance between a node's box and another box."""
    return length2(
        greater(greater(load4(boxes, 8 * node) - high, low - load4(boxes, 8 * node + 4)), 0.0)
    )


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
