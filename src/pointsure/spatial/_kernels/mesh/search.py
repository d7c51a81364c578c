"""The kernel that finds the closest point of a mesh, and which side of it a point is on.

At an edge or a vertex the side comes from the angle-weighted pseudonormal (Bærentzen and Aanæs,
2005). The triangles that meet there are found by position, not by shared vertex numbers. That
welds STL's repeated vertices, and also the T-junctions that BIM exports are full of.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import inline_part, kernel, part
from pointsure.spatial._kernels.mesh.boxes import Floats, Integers

Vector = tuple[float, float, float]

WELD_M = 1e-6
"""Parts of a mesh that are closer than this touch."""

NORMAL = 3
_WELD_SQUARE = WELD_M**2


class MeshTree(NamedTuple):
    """A mesh arranged for searching, in a frame of its own."""

    faces: Floats
    """(n, 4, 3): each triangle's corners, then its unit normal."""
    boxes: Floats
    links: Integers
    depth: int
    origin_m: Floats
    heading: Floats
    """The cosine and sine of the frame's turn about z."""


@inline_part
def _at(faces: Floats, face: int, corner: int) -> Vector:
    return faces[face, corner, 0], faces[face, corner, 1], faces[face, corner, 2]


@inline_part
def _add(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inline_part
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline_part
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_part
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline_part
def _box_square(boxes: Floats, node: int, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        gap = max(max(boxes[node, axis] - point[axis], point[axis] - boxes[node, axis + 3]), 0.0)
        total += gap * gap
    return total


@inline_part
def _side(faces: Floats, face: int, corner: int, point: Vector) -> tuple[Vector, Vector]:
    """Return the edge that leaves a corner, and the point's offset from that corner."""
    start = _at(faces, face, corner)
    return _minus(_at(faces, face, (corner + 1) % 3), start), _minus(point, start)


@inline_part
def _from_edge(edge: Vector, offset: Vector) -> Vector:
    return _add(offset, edge, -min(max(_dot(offset, edge) / _dot(edge, edge), 0.0), 1.0))


@part
def _from_face(faces: Floats, face: int, point: Vector) -> tuple[Vector, bool]:
    """Return the vector from a triangle's closest point, and whether that is on its rim."""
    normal = _at(faces, face, NORMAL)
    height = _dot(_minus(point, _at(faces, face, 0)), normal)
    gap, least = (height * normal[0], height * normal[1], height * normal[2]), math.inf
    for corner in range(3):
        edge, offset = _side(faces, face, corner, point)
        if _dot(_cross(edge, offset), normal) <= 0:
            candidate = _from_edge(edge, offset)
            if _dot(candidate, candidate) < least:
                gap, least = candidate, _dot(candidate, candidate)
    return gap, least < math.inf


@part
def _nearest_face(tree: MeshTree, point: Vector, best: float, stack: Integers) -> int:
    """Return the nearest triangle whose squared distance is at most ``best``, or -1."""
    faces, boxes, links = tree.faces, tree.boxes, tree.links
    found, top, stack[0] = -1, 0, 0
    while top >= 0:
        node, top = stack[top], top - 1
        square = _box_square(boxes, node, point)
        while square <= best and links[node, 1] == 0:
            near, far = links[node, 0], links[node, 0] + 1
            square, far_square = _box_square(boxes, near, point), _box_square(boxes, far, point)
            if far_square < square:
                near, far, square, far_square = far, near, far_square, square
            if far_square <= best:
                top += 1
                stack[top] = far
            node = near
        if square > best:
            continue
        for face in range(links[node, 0], links[node, 0] + links[node, 1]):
            height = _dot(_minus(point, _at(faces, face, 0)), _at(faces, face, NORMAL))
            if height * height <= best:
                gap = _from_face(faces, face, point)[0]
                if _dot(gap, gap) <= best:
                    found, best = face, _dot(gap, gap)
    return found


@part
def _wedge(faces: Floats, face: int, spot: Vector) -> tuple[float, Vector]:
    """Return the angle that a triangle fills round a spot on it, and its edges through the spot.

    The edges are summed as unit vectors, once for each way that they run from the spot. Over
    all the triangles there the sums cancel, unless the spot is on an open border.
    """
    corner_angle, edges, flow = 0.0, 0, (0.0, 0.0, 0.0)
    for corner in range(3):
        edge, offset = _side(faces, face, corner, spot)
        gap, beyond = _from_edge(edge, offset), _minus(offset, edge)
        if _dot(gap, gap) > _WELD_SQUARE:
            continue
        at_start, at_end = (
            _dot(offset, offset) <= _WELD_SQUARE,
            _dot(beyond, beyond) <= _WELD_SQUARE,
        )
        edges += 1
        flow = _add(flow, edge, (2 - at_start - at_end) / math.sqrt(_dot(edge, edge)))
        if at_start:
            other = _minus(_at(faces, face, (corner + 2) % 3), _at(faces, face, corner))
            across = _cross(edge, other)
            corner_angle = math.atan2(math.sqrt(_dot(across, across)), _dot(edge, other))
    return (corner_angle if edges > 1 else math.pi * (2 - edges)), flow


@part
def _judge_rim(tree: MeshTree, spot: Vector, gap: Vector, stack: Integers) -> tuple[float, bool]:
    """Return the gap's part along the pseudonormal at a spot, and whether it is past an edge."""
    faces, boxes, links = tree.faces, tree.boxes, tree.links
    side, highest, flow = 0.0, 0.0, (0.0, 0.0, 0.0)
    top, stack[0] = 0, 0
    while top >= 0:
        node, top = stack[top], top - 1
        if _box_square(boxes, node, spot) > _WELD_SQUARE:
            continue
        if links[node, 1] == 0:
            stack[top + 1], stack[top + 2], top = links[node, 0], links[node, 0] + 1, top + 2
        for face in range(links[node, 0], links[node, 0] + links[node, 1]):
            apart = _from_face(faces, face, spot)[0]
            if _dot(apart, apart) <= _WELD_SQUARE:
                angle, own_flow = _wedge(faces, face, spot)
                height = _dot(gap, _at(faces, face, NORMAL))
                side, highest = side + angle * height, max(highest, abs(height))
                flow = _add(flow, own_flow, 1.0)
    on_border = _dot(flow, flow) > 1e-8
    return side, on_border and _dot(gap, gap) > max(2 * highest * highest, _WELD_SQUARE)


@kernel
def search(
    tree: MeshTree,
    xyz_m: Floats,
    reach_m: float,
    stack: Integers,
    signed_m: Floats,
    past_edge: NDArray[np.bool_],
    offset_m: Floats,
) -> None:
    cosine, sine, origin_m = tree.heading[0], tree.heading[1], tree.origin_m
    for i in range(len(xyz_m)):
        x, y, z = xyz_m[i, 0] - origin_m[0], xyz_m[i, 1] - origin_m[1], xyz_m[i, 2] - origin_m[2]
        point = (cosine * x + sine * y, cosine * y - sine * x, z)
        signed_m[i], past_edge[i], offset_m[i] = math.nan, False, math.nan
        if not math.isfinite(_dot(point, point)):
            continue
        face = _nearest_face(tree, point, reach_m * reach_m, stack)
        if face < 0:
            continue
        gap, on_rim = _from_face(tree.faces, face, point)
        side = _dot(gap, _at(tree.faces, face, NORMAL))
        if on_rim:
            side, past_edge[i] = _judge_rim(tree, _minus(point, gap), gap, stack)
        distance_m = math.sqrt(_dot(gap, gap))
        signed_m[i] = -distance_m if side < 0 else distance_m
        offset_m[i, 0] = sine * gap[1] - cosine * gap[0]
        offset_m[i, 1], offset_m[i, 2] = -sine * gap[0] - cosine * gap[1], -gap[2]
