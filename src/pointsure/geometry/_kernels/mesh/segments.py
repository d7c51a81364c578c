"""The kernel that finds where line segments cross a mesh (Möller and Trumbore, 1997)."""

import math

from pointsure.core.jit import inline_part, lean_kernel
from pointsure.geometry._kernels.mesh.boxes import Floats, Integers
from pointsure.geometry._kernels.mesh.search import WELD_M, MeshTree, in_frame
from pointsure.geometry._kernels.mesh.vectors import Vector, at, cross, dot, minus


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
