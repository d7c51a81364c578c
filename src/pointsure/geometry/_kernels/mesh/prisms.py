"""Tighter bounds for the nodes of a hierarchy whose triangles are long and thin.

CAD exports are full of fans and strips. The boxes of their triangles overlap each other, so that a
search would have to try most of them. A prism lies along its node's triangles instead: it is a
slab, cut to a rectangle, or to a wedge that ends in the hub of a fan.
"""

import math

import numpy as np

from pointsure.core.arrays import Floats, Integers
from pointsure.core.jit import inline_part, int64, kernel, lean_part
from pointsure.core.lanes import greater, lane, lesser, load4, mask_bits
from pointsure.geometry._kernels.mesh.vectors import (
    NORMAL,
    Vector,
    add,
    at,
    cross,
    dot,
    minus,
    unit,
)

_SLENDER = 16
"""Triangles that are this many times longer than wide get prisms."""

# A prism is (8, 4). Rows 0-2 hold the axes u, v and w of its frame, with the middle and the half
# thickness of the slab at the ends of rows 0 and 1. The rest describe the outline's four sides.
_U, _V, _STEP_U, _STEP_V, _INVERSE = range(3, 8)


def build_prisms(faces: Floats, links: Integers) -> tuple[Floats, Integers]:
    """Return the prisms, and the number of each node's own, or -1."""
    edges = faces[:, [1, 2, 0]] - faces[:, :NORMAL]
    squares = np.einsum("ijk,ijk->ij", edges, edges)
    longest = edges[np.arange(len(faces)), squares.argmax(1)]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    runs = _runs(links)
    slender = np.r_[0, np.cumsum(squares.max(1) > _SLENDER * areas)]
    chosen = 2 * np.diff(slender[runs])[:, 0] > np.diff(runs)[:, 0]
    prisms = np.zeros((chosen.sum(), 8, 4))
    _enclose(faces, longest, runs[chosen], prisms)
    return prisms, np.where(chosen, chosen.cumsum() - 1, -1)


@inline_part
def prism_square(prisms: Floats, number: int, point: Vector) -> float:
    """The squared distance to a prism."""
    first = 32 * number
    u = dot(point, at(prisms, number, 0)) - load4(prisms, first + 4 * _U)
    v = dot(point, at(prisms, number, 1)) - load4(prisms, first + 4 * _V)
    w = abs(dot(point, at(prisms, number, 2)) - prisms[number, 0, 3]) - prisms[number, 1, 3]
    step_u, step_v = load4(prisms, first + 4 * _STEP_U), load4(prisms, first + 4 * _STEP_V)
    outside = mask_bits(step_u * v < step_v * u) != 0
    share = (u * step_u + v * step_v) * load4(prisms, first + 4 * _INVERSE)
    share = lesser(greater(share, 0.0), 1.0)
    u, v = u - share * step_u, v - share * step_v
    squares = u * u + v * v
    to_outline = min(
        min(lane(squares, 0), lane(squares, 1)), min(lane(squares, 2), lane(squares, 3))
    )
    return outside * to_outline + max(w, 0.0) ** 2


@kernel
def _runs(links: Integers) -> Integers:
    """The start and stop of the triangles under each node. Children follow their parent."""
    runs = np.empty_like(links)
    for node in range(len(links) - 1, -1, -1):
        first, count = links[node, 0], links[node, 1]
        runs[node, 0] = first if count else runs[first, 0]
        runs[node, 1] = first + count if count else runs[first + 1, 1]
    return runs


@lean_part
def _frame(faces: Floats, longest: Floats, start: int, stop: int) -> tuple[Vector, Vector, Vector]:
    """Axes along the long edges, across them, and along the normals."""
    u = w = (0.0, 0.0, 0.0)
    for face in range(start, stop):
        edge = longest[face, 0], longest[face, 1], longest[face, 2]
        normal = at(faces, face, int64(NORMAL))
        u = add(u, edge, math.copysign(1.0, dot(u, edge)))
        w = add(w, normal, math.copysign(1.0, dot(w, normal)))
    u = unit(u)
    v = cross(unit(w), u)
    if dot(v, v) < 0.01:
        v = cross((1.0, 0.0, 0.0) if abs(u[0]) < 0.5 else (0.0, 1.0, 0.0), u)
    return u, unit(v), cross(u, unit(v))


@lean_part
def _extent(faces: Floats, start: int, stop: int, axis: Vector) -> tuple[Vector, Vector]:
    """The lowest and the highest corner along an axis."""
    low = high = at(faces, start, int64(0))
    for face in range(start, stop):
        for corner in range(3):
            point = at(faces, face, corner)
            low = point if dot(point, axis) < dot(low, axis) else low
            high = point if dot(point, axis) > dot(high, axis) else high
    return low, high


@lean_part
def _slopes(
    faces: Floats, start: int, stop: int, hub: Vector, u: Vector, v: Vector
) -> tuple[float, float]:
    """The least and the most that v changes for each metre of u, from a hub to a corner."""
    least = most = 0.0
    for face in range(start, stop):
        for corner in range(3):
            offset = minus(at(faces, face, corner), hub)
            if dot(offset, offset) > 0:
                slope = dot(offset, v) / (abs(dot(offset, u)) + 1e-30)
                least, most = min(least, slope), max(most, slope)
    return least, most


@kernel
def _enclose(faces: Floats, longest: Floats, runs: Integers, prisms: Floats) -> None:
    for number in range(len(runs)):
        start, stop, prism = runs[number, 0], runs[number, 1], prisms[number]
        u, v, w = _frame(faces, longest, start, stop)
        for column in range(3):
            prism[0, column], prism[1, column], prism[2, column] = u[column], v[column], w[column]
        bottom, top = _extent(faces, start, stop, w)
        prism[0, 3], prism[1, 3] = (
            (dot(top, w) + dot(bottom, w)) / 2,
            dot(minus(top, bottom), w) / 2,
        )

        # The outline's v, anticlockwise from the low end of u: a rectangle, or a wedge if smaller.
        right, left = _extent(faces, start, stop, v)
        outline = dot(right, v), dot(right, v), dot(left, v), dot(left, v)
        first, last = _extent(faces, start, stop, u)
        length, widths = dot(minus(last, first), u), 2 * dot(minus(left, right), v)
        for end, hub in enumerate((first, last)):
            least, most = _slopes(faces, start, stop, hub, u, v)
            if (most - least) * length < widths:
                widths, tip = (most - least) * length, dot(hub, v)
                low, high = tip + least * length, tip + most * length
                outline = (low, tip, tip, high) if end else (tip, low, high, tip)

        ends = dot(first, u), dot(last, u), dot(last, u), dot(first, u)
        for side in range(4):
            step_u = ends[(side + 1) % 4] - ends[side]
            step_v = outline[(side + 1) % 4] - outline[side]
            prism[_U, side], prism[_V, side] = ends[side], outline[side]
            prism[_STEP_U, side], prism[_STEP_V, side] = step_u, step_v
            prism[_INVERSE, side] = 1 / (step_u**2 + step_v**2 + 1e-60)
