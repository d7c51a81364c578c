"""The kernels that find the closest point of a mesh, with its side, and where segments cross it.

At an edge or a vertex the side comes from the angle-weighted pseudonormal (Bærentzen and Aanæs,
2005). The triangles that meet there are found by position, not by shared vertex numbers. That
welds STL's repeated vertices, and also the T-junctions that BIM exports are full of.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.jit import inline_part, lean_kernel, lean_part
from pointsure.geometry._kernels.mesh.prisms import prism_square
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

WELD_M = 1e-6
"""Parts of a mesh that are closer than this touch."""

_WELD_SQUARE = WELD_M**2
_HUB_TRIANGLES = 64
_PAST_TIES = 1 + 1e-11
"""All of a fan is equally near to a point beyond its hub. One triangle of it is enough."""


class MeshTree(NamedTuple):
    """A mesh arranged for searching, in a frame of its own."""

    faces: Floats
    """(n, 4, 3): each triangle's corners, then its unit normal."""
    numbers: Integers
    """The place of each among the triangles that were given."""
    boxes: Floats
    links: Integers
    depth: int
    prisms: Floats
    prism_of_node: Integers
    origin_m: Floats
    heading: Floats
    """The cosine and sine of the frame's turn about z."""


class _Rim(NamedTuple):
    """The triangles that meet at a place on an edge or a vertex."""

    place: Vector
    pseudonormal: Vector
    on_border: bool
    is_hub: bool
    """So many meet that the search keeps this for the next point with the same place."""
    highest: float
    """The point's greatest height over any of them."""


@inline_part
def in_frame(tree: MeshTree, xyz_m: Floats, row: int) -> Vector:
    cosine, sine, origin_m = tree.heading[0], tree.heading[1], tree.origin_m
    x, y = xyz_m[row, 0] - origin_m[0], xyz_m[row, 1] - origin_m[1]
    return cosine * x + sine * y, cosine * y - sine * x, xyz_m[row, 2] - origin_m[2]


@inline_part
def _node_square(tree: MeshTree, node: int, point: Vector) -> float:
    """The least squared distance that a triangle under the node can have."""
    boxes, total = tree.boxes, 0.0
    for axis in range(3):
        gap = max(max(boxes[node, axis] - point[axis], point[axis] - boxes[node, axis + 3]), 0.0)
        total += gap * gap
    if tree.prism_of_node[node] < 0:
        return total
    return max(total, _PAST_TIES * prism_square(tree.prisms, tree.prism_of_node[node], point))


@inline_part
def _side(faces: Floats, face: int, corner: int, point: Vector) -> tuple[Vector, Vector]:
    """Return the edge that leaves a corner, and the point's offset from that corner."""
    start = at(faces, face, corner)
    return minus(at(faces, face, (corner + 1) % 3), start), minus(point, start)


@inline_part
def _from_edge(edge: Vector, offset: Vector) -> Vector:
    return add(offset, edge, -min(max(dot(offset, edge) / dot(edge, edge), 0.0), 1.0))


@lean_part
def _from_face(faces: Floats, face: int, point: Vector) -> tuple[Vector, bool]:
    """Return the vector from a triangle's closest point, and whether that is on its rim."""
    normal = at(faces, face, NORMAL)
    height = dot(minus(point, at(faces, face, 0)), normal)
    gap, least = (height * normal[0], height * normal[1], height * normal[2]), math.inf
    for corner in range(3):
        edge, offset = _side(faces, face, corner, point)
        if dot(cross(edge, offset), normal) <= 0:
            candidate = _from_edge(edge, offset)
            if dot(candidate, candidate) < least:
                gap, least = candidate, dot(candidate, candidate)
    return gap, least < math.inf


@lean_part
def _nearest_face(tree: MeshTree, point: Vector, best: float, stack: Integers) -> int:
    """Return the nearest triangle whose squared distance is at most ``best``, or -1."""
    faces, links = tree.faces, tree.links
    found, top, stack[0] = -1, 0, 0
    while top >= 0:
        node, top = stack[top], top - 1
        square = _node_square(tree, node, point)
        while square <= best and links[node, 1] == 0:
            near, far = links[node, 0], links[node, 0] + 1
            square, far_square = _node_square(tree, near, point), _node_square(tree, far, point)
            if far_square < square:
                near, far, square, far_square = far, near, far_square, square
            if far_square <= best:
                top += 1
                stack[top] = far
            node = near
        if square > best:
            continue
        for face in range(links[node, 0], links[node, 0] + links[node, 1]):
            height = dot(minus(point, at(faces, face, 0)), at(faces, face, NORMAL))
            if height * height <= best:
                gap = _from_face(faces, face, point)[0]
                if dot(gap, gap) <= best:
                    found, best = face, dot(gap, gap)
    return found


@lean_part
def _wedge(faces: Floats, face: int, place: Vector) -> tuple[float, Vector]:
    """Return the angle that a triangle fills round a place on it, and its edges through the place.

    The edges are summed as unit vectors, once for each way that they run from the place. Over
    all the triangles there the sums cancel, unless the place is on an open border.
    """
    corner_angle, edges, flow = 0.0, 0, (0.0, 0.0, 0.0)
    for corner in range(3):
        edge, offset = _side(faces, face, corner, place)
        gap, beyond = _from_edge(edge, offset), minus(offset, edge)
        if dot(gap, gap) > _WELD_SQUARE:
            continue
        at_start, at_end = (
            dot(offset, offset) <= _WELD_SQUARE,
            dot(beyond, beyond) <= _WELD_SQUARE,
        )
        edges += 1
        flow = add(flow, edge, (2 - at_start - at_end) / math.sqrt(dot(edge, edge)))
        if at_start:
            other = minus(at(faces, face, (corner + 2) % 3), at(faces, face, corner))
            across = cross(edge, other)
            corner_angle = math.atan2(math.sqrt(dot(across, across)), dot(edge, other))
    return (corner_angle if edges > 1 else math.pi * (2 - edges)), flow


@lean_part
def _rim_at(tree: MeshTree, place: Vector, gap: Vector, stack: Integers) -> _Rim:
    faces, links = tree.faces, tree.links
    triangles, highest, pseudonormal, flow = 0, 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    top, stack[0] = 0, 0
    while top >= 0:
        node, top = stack[top], top - 1
        if _node_square(tree, node, place) > _WELD_SQUARE:
            continue
        if links[node, 1] == 0:
            stack[top + 1], stack[top + 2], top = links[node, 0], links[node, 0] + 1, top + 2
        for face in range(links[node, 0], links[node, 0] + links[node, 1]):
            apart = _from_face(faces, face, place)[0]
            if dot(apart, apart) <= _WELD_SQUARE:
                angle, own_flow = _wedge(faces, face, place)
                normal = at(faces, face, NORMAL)
                triangles, highest = triangles + 1, max(highest, abs(dot(gap, normal)))
                pseudonormal, flow = add(pseudonormal, normal, angle), add(flow, own_flow, 1.0)
    return _Rim(place, pseudonormal, dot(flow, flow) > 1e-8, triangles > _HUB_TRIANGLES, highest)


@inline_part
def _is_past(rim: _Rim, gap: Vector) -> bool:
    """Whether a point is further beyond an open border than above or below the surface."""
    height = dot(gap, unit(rim.pseudonormal)) if rim.is_hub else rim.highest
    return rim.on_border and dot(gap, gap) > max(2 * height * height, _WELD_SQUARE)


@lean_kernel
def search(
    tree: MeshTree,
    xyz_m: Floats,
    reach_m: float,
    stack: Integers,
    signed_m: Floats,
    past_edge: NDArray[np.bool_],
    offset_m: Floats,
    triangles: Integers,
) -> None:
    cosine, sine = tree.heading[0], tree.heading[1]
    nowhere = (math.nan, math.nan, math.nan)
    hub = _Rim(nowhere, nowhere, False, True, 0.0)
    for i in range(len(xyz_m)):
        point = in_frame(tree, xyz_m, i)
        signed_m[i], past_edge[i], offset_m[i], triangles[i] = math.nan, False, math.nan, -1
        if not math.isfinite(dot(point, point)):
            continue
        face = _nearest_face(tree, point, reach_m * reach_m, stack)
        if face < 0:
            continue
        gap, on_rim = _from_face(tree.faces, face, point)
        side = dot(gap, at(tree.faces, face, NORMAL))
        if on_rim:
            place = minus(point, gap)
            apart = minus(place, hub.place)
            rim = hub if dot(apart, apart) < 1e-24 else _rim_at(tree, place, gap, stack)
            hub = rim if rim.is_hub else hub
            side, past_edge[i] = dot(gap, rim.pseudonormal), _is_past(rim, gap)
        distance_m = math.sqrt(dot(gap, gap))
        signed_m[i], triangles[i] = -distance_m if side < 0 else distance_m, tree.numbers[face]
        offset_m[i, 0] = sine * gap[1] - cosine * gap[0]
        offset_m[i, 1], offset_m[i, 2] = -sine * gap[0] - cosine * gap[1], -gap[2]


@inline_part
def _meets_box(boxes: Floats, node: int, start: Vector, inverse: Vector) -> bool:
    first, last = 0.0, 1.0
    for axis in range(3):
        low = (boxes[node, axis] - WELD_M - start[axis]) * inverse[axis]
        high = (boxes[node, axis + 3] + WELD_M - start[axis]) * inverse[axis]
        first, last = max(first, min(low, high)), min(last, max(low, high))
    return first <= last


@lean_kernel
def cross_segments(
    tree: MeshTree,
    starts_m: Floats,
    ends_m: Floats,
    stack: Integers,
    shares: Floats,
    triangles: Integers,
    exits: Integers,
) -> None:
    """By the test of Möller and Trumbore (1997)."""
    faces, links = tree.faces, tree.links
    for i in range(len(starts_m)):
        start = in_frame(tree, starts_m, i)
        step = minus(in_frame(tree, ends_m, i), start)
        inverse = (1 / step[0], 1 / step[1], 1 / step[2])
        shares[i], triangles[i], exits[i] = math.nan, -1, 0
        top, stack[0] = (0 if math.isfinite(dot(step, step)) else -1), 0
        while top >= 0:
            node, top = stack[top], top - 1
            if not _meets_box(tree.boxes, node, start, inverse):
                continue
            if links[node, 1] == 0:
                stack[top + 1], stack[top + 2], top = links[node, 0], links[node, 0] + 1, top + 2
            for face in range(links[node, 0], links[node, 0] + links[node, 1]):
                corner = at(faces, face, 0)
                one, other = minus(at(faces, face, 1), corner), minus(at(faces, face, 2), corner)
                offset, across = minus(start, corner), cross(step, other)
                volume, turned = dot(one, across), cross(offset, one)
                u, v = dot(offset, across) / volume, dot(step, turned) / volume
                share = dot(other, turned) / volume
                if u >= 0 and v >= 0 and u + v <= 1 and 0 <= share <= 1:
                    exits[i] += 1 if volume < 0 else -1
                    if not share >= shares[i]:
                        shares[i], triangles[i] = share, tree.numbers[face]
