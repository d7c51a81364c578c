"""Triangle meshes: the exact signed distance to one, where segments cross it, and places on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.errors import InputError
from pointsure.core.threads import run_in_chunks
from pointsure.geometry._kernels.mesh.boxes import build_hierarchy
from pointsure.geometry._kernels.mesh.prisms import build_prisms
from pointsure.geometry._kernels.mesh.search import WELD_M, MeshTree, cross_segments, search
from pointsure.geometry._kernels.mesh.vectors import NORMAL
from pointsure.geometry.vectors import length, unit

_TASK_POINTS = 8192
_GOLDEN_SHARE = (5**0.5 - 1) / 2


def build_mesh_tree(vertices_m: ArrayLike, triangles: ArrayLike) -> MeshTree:
    """Arrange (n, 3) vertices and (m, 3) vertex numbers for ``closest_on_mesh``.

    A triangle faces the side from which its corners run anticlockwise. One that has collapsed
    to a line or a point faces nowhere, and is left out.
    """
    corners = _corners(vertices_m, triangles)
    origin_m = np.median(corners[:, 0], axis=0)
    corners -= origin_m
    heading = _heading(corners)
    x, y = corners[..., 0], corners[..., 1]
    x[:], y[:] = heading[0] * x + heading[1] * y, heading[0] * y - heading[1] * x

    a, b, c = corners.transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    twice_area = np.linalg.norm(normals, axis=1)
    boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
    span_m = np.linalg.norm(boxes[:, 3:] - boxes[:, :3], axis=1)
    kept = np.flatnonzero(twice_area > span_m * WELD_M / 10)
    if not len(kept):
        raise InputError("No triangle of the mesh has any area; export it again as a surface.")

    order, node_boxes, links, depth = build_hierarchy(boxes[kept])
    kept = kept[order]
    faces = np.empty((len(kept), 4, 3))
    faces[:, :NORMAL], faces[:, NORMAL] = corners[kept], normals[kept] / twice_area[kept, None]
    prisms = build_prisms(faces, links)
    return MeshTree(faces, kept, node_boxes, links, depth, *prisms, origin_m, heading)


class ClosestPoints(NamedTuple):
    signed_m: Floats
    """The distance to the nearest triangle, positive on the side that the mesh faces."""
    past_edge: NDArray[np.bool_]
    """The closest place is on an open border, and the point lies further beyond that border than
    above or below the surface. The model ends there, so the point is unseen rather than wrong."""
    offset_m: Floats
    """(n, 3): from the point to its closest place."""
    triangle: Integers
    """The number of the triangle that holds that place, or -1."""


def closest_on_mesh(tree: MeshTree, xyz_m: ArrayLike, reach_m: float) -> ClosestPoints:
    """Find each point's closest place. NaN beyond ``reach_m``, and for a point not finite."""
    points = np.ascontiguousarray(xyz_m, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 3:
        raise InputError(f"xyz_m has shape {points.shape}; pass (n, 3), one row per point.")
    if not reach_m > 0:
        raise InputError(f"The reach is {reach_m} m; give a distance above 0.")
    count = len(points)
    found = ClosestPoints(
        np.empty(count), np.empty(count, np.bool_), np.empty_like(points), np.empty(count, np.int64)
    )

    def task(start: int, stop: int) -> None:
        rows, stack = slice(start, stop), np.empty(tree.depth + 1, np.int64)
        part = ClosestPoints._make(each[rows] for each in found)
        search(tree, points[rows], float(reach_m), stack, *part)

    run_in_chunks(task, count, _TASK_POINTS)
    return found


class Crossings(NamedTuple):
    share: Floats
    """How far along the segment it first crosses a triangle, from 0 to 1. NaN if it never does."""
    triangle: Integers
    """That triangle's number, or -1."""
    exits: Integers
    """The triangles that it crosses from behind, less those that it crosses from the front."""


def cross_mesh(tree: MeshTree, starts_m: ArrayLike, ends_m: ArrayLike) -> Crossings:
    """Find where the segments between two (n, 3) arrays cross the mesh."""
    starts, ends = (np.ascontiguousarray(e, float) for e in np.broadcast_arrays(starts_m, ends_m))
    found = Crossings(np.empty(len(starts)), *np.empty((2, len(starts)), np.int64))

    def task(start: int, stop: int) -> None:
        rows, stack = slice(start, stop), np.empty(tree.depth + 1, np.int64)
        part = Crossings._make(each[rows] for each in found)
        cross_segments(tree, starts[rows], ends[rows], stack, *part)

    run_in_chunks(task, len(starts), _TASK_POINTS)
    return found


def triangle_areas(corners_m: Floats) -> Floats:
    """Of (n, 3, 3) triangles."""
    return length(_twice_areas(corners_m)) / 2


def triangle_normals(corners_m: Floats) -> Floats:
    return unit(_twice_areas(corners_m))


def spread_on_triangles(
    corners_m: Floats, counts: Floats, part: slice = slice(None)
) -> tuple[Floats, Integers]:
    """Spread places evenly over (n, 3, 3) triangles. Return (m, 3) places, and their triangles.

    Each triangle gets about its count, which need not be whole. The places come triangle by
    triangle, and ``part`` picks a run of them.
    """
    ends = np.cumsum(counts)
    marks = np.arange(*part.indices(int(ends[-1] + 0.25))) + 0.5
    triangles = np.searchsorted(ends, marks)
    starts = np.r_[0, ends][triangles]
    far = np.sqrt((marks - starts) / (ends[triangles] - starts))[:, None]
    across = (marks * _GOLDEN_SHARE % 1)[:, None]
    a, b, c = corners_m[triangles].transpose(1, 0, 2)
    return a + far * (b - a + across * (c - b)), triangles


def _twice_areas(corners_m: Floats) -> Floats:
    return np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])


def _corners(vertices_m: ArrayLike, triangles: ArrayLike) -> Floats:
    vertices, numbers = np.asarray(vertices_m, dtype=np.float64), np.asarray(triangles)
    if not numbers.size:
        raise InputError("The mesh has no triangles; export it again with its faces.")
    if vertices.ndim != 2 or vertices.shape[1] != 3:
        raise InputError(f"vertices_m has shape {vertices.shape}; pass (n, 3), one row per vertex.")
    if numbers.ndim != 2 or numbers.shape[1] != 3 or numbers.dtype.kind not in "iu":
        raise InputError(
            f"triangles holds {numbers.dtype} in shape {numbers.shape}; "
            "pass (m, 3) integers, one row of vertex numbers per triangle."
        )
    if numbers.min() < 0 or numbers.max() >= len(vertices):
        raise InputError(
            f"The mesh's triangles use vertices {numbers.min()} to {numbers.max()}, but it has "
            f"only 0 to {len(vertices) - 1}; export it again."
        )
    corners = vertices[numbers]
    if not np.isfinite(corners).all():
        raise InputError("The mesh has a vertex that is NaN or infinite; export it again.")
    return corners


def _heading(corners: Floats) -> Floats:
    """Return the cosine and sine of the bearing that the long edges follow, up to a right angle.

    A building is rarely square to the map, and a long beam or pipe that runs diagonally has a
    bounding box the size of a room. Turned to the building's axes, the boxes are tight.
    """
    edges = corners[:, 1:, :2] - corners[:, :1, :2]
    angle = np.angle(((edges[..., 0] + 1j * edges[..., 1]) ** 4).sum()) / 4
    return np.array([np.cos(angle), np.sin(angle)])
