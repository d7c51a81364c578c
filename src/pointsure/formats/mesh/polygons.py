"""Polygons into triangles. A fan would cover the notch of an L-shaped floor."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

MAX_CORNERS = 2000

Corners = NDArray[np.int64]


def by_size(polygons: Iterable[Sequence[int]]) -> list[Corners]:
    """One (n, corners) array for each number of corners."""
    groups = defaultdict(list)
    for polygon in polygons:
        groups[len(polygon)].append(polygon)
    return [np.array(group, np.int64) for group in groups.values()]


def triangulate(vertices: NDArray[np.float64], polygons: Corners) -> Corners:
    """Cut (n, corners) polygons into triangles that cover just what they do."""
    size = polygons.shape[1]
    if size == 3:
        return polygons
    corners = vertices[polygons] - vertices[polygons[:, :1]]
    normals = np.cross(corners, np.roll(corners, -1, axis=1)).sum(1)
    edges = np.roll(corners, -1, axis=1) - corners
    turns = np.einsum("nij,nj->ni", np.cross(np.roll(edges, 1, axis=1), edges), normals)
    convex = (turns >= 0).all(1)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, size - 1)])
    parts = [polygons[convex][:, fan].reshape(-1, 3)]
    for row in np.flatnonzero(~convex):
        parts.append(polygons[row][_clip_ears(corners[row], normals[row])])
    return np.concatenate(parts)


def _clip_ears(corners: NDArray[np.float64], normal: NDArray[np.float64]) -> Corners:
    # Seen along the normal's largest part, as complex numbers, the outline runs anticlockwise.
    axis = int(np.argmax(abs(normal)))
    flat = corners[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * corners[:, (axis + 2) % 3]
    left, triangles, place, misses = list(range(len(flat))), [], 0, 0
    while len(left) > 3:
        place %= len(left)
        ear = [left[place - 1], left[place], left[(place + 1) % len(left)]]
        # An outline that crosses itself has no ear left; cut it anyway, so that this ends.
        if misses >= len(left) or _is_ear(flat[ear], flat[left]):
            triangles.append(ear)
            del left[place]
            # Only its neighbours can have become ears.
            place -= 1
            misses = misses if misses >= len(left) else 0
        else:
            place, misses = place + 1, misses + 1
    return np.array([*triangles, left])


def _is_ear(ear: NDArray[np.complex128], outline: NDArray[np.complex128]) -> bool:
    edges = ear[[1, 2, 0]] - ear
    if (edges[0].conjugate() * edges[1]).imag < 0:
        return False
    offsets = outline - ear[:, None]
    inside = ((edges[:, None].conjugate() * offsets).imag >= 0).all(0) & offsets.all(0)
    return not inside.any() or (edges[0].conjugate() * edges[1]).imag == 0
