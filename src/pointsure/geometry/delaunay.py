"""Delaunay triangles in a plane, by inserting each place and flipping the edges round it.

SciPy's takes about eight times as long. This one needs places in general position: no two alike,
and no three in a line.
"""

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel
from pointsure.geometry.tree import build_tree

_FRAME = 100 * np.array([[-2.0, -1], [2, -1], [0, 2]])
"""The first triangle, in widths of the places. Only slivers along their hull are lost to it."""
_ROUNDS = 4096, 256, 16
"""Even samples go first, so that no place has many edges to flip."""


def triangulate(uv_m: Floats) -> tuple[Rows, Rows]:
    """Return the (m, 3) corners of the triangles, anticlockwise, and the triangle that lies
    opposite each corner, or -1.
    """
    count, uv_m = len(uv_m), uv_m - uv_m.mean(0)
    rounds = sum(np.arange(count) % step > 0 for step in _ROUNDS)
    order = build_tree(np.c_[uv_m, np.zeros(count)]).order[np.argsort(rounds, kind="stable")]
    corners, beside = (np.full((2 * count + 1, 3), -1, np.int32) for _ in range(2))
    corners[0] = count + np.arange(3)
    framed_m = np.ascontiguousarray(np.r_[uv_m, _FRAME * abs(uv_m).max()])
    _insert(framed_m, order, corners, beside, np.empty(len(corners) + 3, np.int32))
    kept = np.maximum(np.maximum(corners[:, 0], corners[:, 1]), corners[:, 2]) < count
    numbers = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
    return corners.compress(kept, 0), numbers.take(beside.compress(kept, 0))


@lean_kernel
def _insert(uv: Floats, order: Rows, corners: Rows, beside: Rows, stack: Rows) -> None:
    at = int64(0)
    for turn in range(len(order)):
        new, second, third = int64(order[turn]), 2 * turn + 1, 2 * turn + 2
        for _ in range(third):  # Walk across each edge that the place lies beyond.
            a, b, c = int64(corners[at, 0]), int64(corners[at, 1]), int64(corners[at, 2])
            edge = 0 if _area(uv, new, b, c) < 0 else 1 if _area(uv, new, c, a) < 0 else 2
            if edge == 2 and _area(uv, new, a, b) >= 0:
                break
            at = int64(beside[at, edge])
        a, b, c = int64(corners[at, 0]), int64(corners[at, 1]), int64(corners[at, 2])
        past_a, past_b, past_c = int64(beside[at, 0]), int64(beside[at, 1]), int64(beside[at, 2])
        _put(corners, beside, at, (new, b, c), (past_a, second, third), at)
        _put(corners, beside, second, (new, c, a), (past_b, third, at), at)
        _put(corners, beside, third, (new, a, b), (past_c, at, second), at)
        stack[0], stack[1], stack[2], height = at, second, third, 3
        while height:  # The new place is the first corner of each triangle on the stack.
            height -= 1
            near = int64(stack[height])
            far = int64(beside[near, 0])
            if far < 0:
                continue
            edge = 0 if beside[far, 0] == near else 1 if beside[far, 1] == near else 2
            b, c, d = int64(corners[near, 1]), int64(corners[near, 2]), int64(corners[far, edge])
            if _in_circle(uv, new, b, c, d) and min(_area(uv, new, b, d), _area(uv, new, d, c)) > 0:
                left, right = int64(beside[near, 1]), int64(beside[near, 2])
                past_c = int64(beside[far, (edge + 1) % 3])
                past_b = int64(beside[far, (edge + 2) % 3])
                _put(corners, beside, near, (new, b, d), (past_c, far, right), far)
                _put(corners, beside, far, (new, d, c), (past_b, left, near), far)
                _relink(beside, left, near, far)
                stack[height], stack[height + 1] = near, far
                height += 2


@inline_part
def _put(
    corners: Rows, beside: Rows, row: int, own: tuple[int, ...], round_it: tuple[int, ...], was: int
) -> None:
    """Write a triangle. The first of those round it knew it as ``was``."""
    for column in range(3):
        corners[row, column], beside[row, column] = own[column], round_it[column]
    _relink(beside, round_it[0], was, row)


@inline_part
def _relink(beside: Rows, row: int, old: int, new: int) -> None:
    for column in range(3 if row >= 0 else 0):
        if beside[row, column] == old:
            beside[row, column] = new


@inline_part
def _area(uv: Floats, a: int, b: int, c: int) -> float:
    """Twice that of a triangle, and negative if it runs clockwise."""
    x, y = uv[a, 0], uv[a, 1]
    return (uv[b, 0] - x) * (uv[c, 1] - y) - (uv[b, 1] - y) * (uv[c, 0] - x)


@inline_part
def _in_circle(uv: Floats, a: int, b: int, c: int, d: int) -> bool:
    """Whether the last place is in the circle through the others."""
    x, y = uv[a, 0], uv[a, 1]
    bx, by, cx, cy = uv[b, 0] - x, uv[b, 1] - y, uv[c, 0] - x, uv[c, 1] - y
    dx, dy = uv[d, 0] - x, uv[d, 1] - y
    lifted = (bx * bx + by * by) * (cx * dy - cy * dx) + (cx * cx + cy * cy) * (dx * by - dy * bx)
    return lifted + (dx * dx + dy * dy) * (bx * cy - by * cx) < 0
