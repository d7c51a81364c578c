"""The points inside a cylinder round each centre. A ball is a cylinder whose axis is zero.

Each term of a sum is first rounded to a grid. The sums of up to four million terms are then
exact, so they do not depend on the order of the points or on their tiles.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel, uint64
from pointsure.core.lanes import (
    WIDTH,
    greater,
    lane,
    load,
    load4,
    magnitude,
    mask_bits,
    spread,
    store,
    where,
)
from pointsure.geometry._kernels.features.eigen import eigenvalue_shares, eigenvector
from pointsure.geometry._kernels.kdtree import CHILD, START, STOP, KdTree, length2

_GRID = 2.0**-31


class Cylinders(NamedTuple):
    """Lengths are in lattice steps. A centre's last column is its row in axes and results."""

    centres: Floats
    axes: Floats
    """(n, 4): unit vectors, then a zero. Where they are NaN, nothing is found."""
    radius: float
    depth: float
    """How far the cylinder runs each way from its centre."""


@inline_part
def _dot(a: Any, b: Any) -> float:
    product = a * b
    return lane(product, 0) + lane(product, 1) + lane(product, 2)


@inline_part
def _rounder(largest: float) -> float:
    """Adding this and taking it away rounds a number up to ``largest`` to about 31 bits."""
    return 1.5 * 2.0**52 * 2.0 ** np.ceil(np.log2(_GRID * largest))


@inline_part
def _may_meet(low: Any, high: Any, axis: Any, c: Cylinders) -> bool:
    """False only if a box, given by its offsets from the centre, is clear of the cylinder."""
    gap = greater(greater(low, 0 - high), 0.0)
    if not c.depth:
        return length2(gap) <= c.radius**2
    if not length2(greater(gap - magnitude(axis) * c.depth, 0.0)) <= (c.radius + 1) ** 2:
        return False
    middle, half = (low + high) * 0.5, (high - low) * 0.5
    off_axis2 = length2(middle - axis * _dot(middle, axis))
    return off_axis2 <= (c.radius + 1 + np.sqrt(length2(half))) ** 2


@inline_part
def _next_leaf(
    tree: KdTree, centre: Any, axis: Any, c: Cylinders, stack: Rows, top: int
) -> tuple[int, int, int]:
    """Return the run of the next leaf that may meet the cylinder, and the stack's new height."""
    _, nodes, boxes = tree
    while top:
        top -= 1
        node = uint64(stack[top])
        if _may_meet(load4(boxes, 8 * node) - centre, load4(boxes, 8 * node + 4) - centre, axis, c):
            if not nodes[node, CHILD]:
                return int64(nodes[node, START]), int64(nodes[node, STOP]), top
            stack[top], stack[top + 1] = nodes[node, CHILD] + 1, nodes[node, CHILD]
            top += 2
    return 0, 0, 0


@inline_part
def _inside(offset: Any, axis: Any, c: Cylinders) -> tuple[bool, float]:
    """Whether an offset from the centre is in the cylinder, and its height along the axis."""
    height = _dot(offset, axis)
    return (abs(height) <= c.depth) & (length2(offset) - height * height <= c.radius**2), height


@inline_part
def _along_and_across2(point: Any, centre: Any, axis: Any) -> Any:
    x, y, z = lane(point, 0) - centre[0], lane(point, 1) - centre[1], lane(point, 2) - centre[2]
    along = x * axis[0] + y * axis[1] + z * axis[2]
    return along, x * x + y * y + z * z - along * along


@inline_part
def _any_may_meet(box: Any, centre: Any, axis: Any, radius: float, depth: float) -> bool:
    """Like ``_may_meet``, for ``WIDTH`` cylinders. The box is its lowest and highest corner."""
    middle, half = (box[0] + box[1]) * 0.5, (box[1] - box[0]) * 0.5
    x, y, z = lane(middle, 0) - centre[0], lane(middle, 1) - centre[1], lane(middle, 2) - centre[2]
    gap_x = greater(magnitude(x) - lane(half, 0) - magnitude(axis[0]) * depth, 0.0)
    gap_y = greater(magnitude(y) - lane(half, 1) - magnitude(axis[1]) * depth, 0.0)
    gap_z = greater(magnitude(z) - lane(half, 2) - magnitude(axis[2]) * depth, 0.0)
    near = mask_bits(gap_x * gap_x + gap_y * gap_y + gap_z * gap_z <= (radius + 1) ** 2)
    _, across2 = _along_and_across2(middle, centre, axis)
    reach = radius + 1 + np.sqrt(length2(half))
    return bool(near & mask_bits(across2 <= reach * reach))


@lean_kernel
def add_heights(tree: KdTree, groups: Floats, radius: float, depth: float, stack: Rows) -> None:
    """Neighbouring cylinders meet much the same points, so ``WIDTH`` of them share one search.

    ``groups`` is (n, 10, WIDTH): the centres, the axes, and the sums that are added to. Those are
    the count, the heights, and their squares in a coarse and a fine part.
    """
    points, nodes, boxes = tree
    whole, coarse, fine = _rounder(1 / _GRID), _rounder(depth**2), _rounder(2 * _GRID * depth**2)
    for at in range(0, groups.size, 10 * WIDTH):
        centre = load(groups, at), load(groups, at + WIDTH), load(groups, at + 2 * WIDTH)
        at += 3 * WIDTH
        axis = load(groups, at), load(groups, at + WIDTH), load(groups, at + 2 * WIDTH)
        count = total = squares = rest = spread(0.0)
        stack[0], top = 0, int64(1)
        while top:
            top -= 1
            node = uint64(stack[top])
            box = load4(boxes, 8 * node), load4(boxes, 8 * node + 4)
            if not _any_may_meet(box, centre, axis, radius, depth):
                continue
            if nodes[node, CHILD]:
                stack[top], stack[top + 1] = nodes[node, CHILD] + 1, nodes[node, CHILD]
                top += 2
                continue
            for row in range(int64(nodes[node, START]), int64(nodes[node, STOP])):
                height, across2 = _along_and_across2(load4(points, 4 * row), centre, axis)
                inside = where(magnitude(height) <= depth, across2, np.inf) <= radius * radius
                height = where(inside, height + whole - whole, 0.0)
                square = height * height + coarse - coarse
                count, total = count + where(inside, 1.0, 0.0), total + height
                squares, rest = squares + square, rest + (height * height - square + fine - fine)
        for value in (count, total, squares, rest):
            at += WIDTH
            store(groups, at + 2 * WIDTH, load(groups, at + 2 * WIDTH) + value)


@lean_kernel
def add_by_group(
    tree: KdTree, c: Cylinders, stack: Rows, tags: NDArray[np.int32], sums: Floats
) -> None:
    """Add to (n, groups, 3) sums: the count, the heights and the values.

    ``tags`` has a group and a value for each row of the tree.
    """
    for i in range(len(c.centres)):
        centre, row = load4(c.centres, 4 * i), int64(c.centres[i, 3])
        axis, stack[0], top = load4(c.axes, 4 * row), 0, int64(1)
        while top:
            start, stop, top = _next_leaf(tree, centre, axis, c, stack, top)
            for at in range(start, stop):
                inside, height = _inside(load4(tree.points, 4 * at) - centre, axis, c)
                if inside:
                    point = int64(tree.points[at, 3])
                    group = tags[point, 0]
                    sums[row, group, 0] += 1
                    sums[row, group, 1] += np.rint(height)
                    sums[row, group, 2] += tags[point, 1]


@lean_kernel
def add_moments(tree: KdTree, c: Cylinders, stack: Rows, sums: Floats) -> None:
    """Add to (n, 16) sums over balls: the offsets and the count, then offsets times x, y and z."""
    rounder = _rounder(c.radius**2)
    for i in range(len(c.centres)):
        centre, row = load4(c.centres, 4 * i), int64(c.centres[i, 3])
        zero, stack[0], top, count = centre * 0.0, 0, int64(1), sums[row, 3]
        total, by_x = load4(sums, 16 * row), load4(sums, 16 * row + 4)
        by_y, by_z = load4(sums, 16 * row + 8), load4(sums, 16 * row + 12)
        while top:
            start, stop, top = _next_leaf(tree, centre, zero, c, stack, top)
            for at in range(start, stop):
                offset = load4(tree.points, 4 * at) - centre
                inside = length2(offset) <= c.radius**2
                kept = offset * np.float64(inside)
                count, total = count + inside, total + kept
                by_x = by_x + (kept * lane(offset, 0) + rounder - rounder)
                by_y = by_y + (kept * lane(offset, 1) + rounder - rounder)
                by_z = by_z + (kept * lane(offset, 2) + rounder - rounder)
        for part, lanes in enumerate((total, by_x, by_y, by_z)):
            store(sums, 16 * row + 4 * part, lanes)
        sums[row, 3] = count


@lean_kernel
def list_points(
    tree: KdTree, c: Cylinders, stack: Rows, ends: NDArray[np.int64], positions: Rows
) -> None:
    """Append each centre's points at ``ends[row]``, and advance it. With no room, only count."""
    for i in range(len(c.centres)):
        centre, row = load4(c.centres, 4 * i), int64(c.centres[i, 3])
        axis, stack[0], top = load4(c.axes, 4 * row), 0, int64(1)
        while top:
            start, stop, top = _next_leaf(tree, centre, axis, c, stack, top)
            for at in range(start, stop):
                if _inside(load4(tree.points, 4 * at) - centre, axis, c)[0]:
                    if len(positions):
                        positions[ends[row]] = at
                    ends[row] += 1


@lean_kernel
def decompose(scatter: Floats, found: Floats) -> None:
    """Turn (6, n) matrices into (6, n) normals and shares of variance. ``WIDTH`` divides n."""
    size = scatter.shape[1]
    for at in range(0, size, WIDTH):
        xx, yy, zz = load(scatter, at), load(scatter, size + at), load(scatter, 2 * size + at)
        xy, xz = load(scatter, 3 * size + at), load(scatter, 4 * size + at)
        matrix = xx, yy, zz, xy, xz, load(scatter, 5 * size + at)
        shares = eigenvalue_shares(matrix, True)
        for part, lanes in enumerate(eigenvector(matrix, shares[2]) + shares):
            store(found, part * size + at, lanes)
