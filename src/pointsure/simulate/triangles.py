"""The solids as closed triangle meshes that face outwards."""

import math

import numpy as np
from numpy.typing import NDArray

from pointsure.simulate.scene import AXIS, BOX

Mesh = tuple[NDArray[np.float64], NDArray[np.int64]]

SAG_M = 0.0002
"""The furthest that a cylinder's facets lie inside its true surface."""


def triangulate(solids: NDArray[np.float64], corners_m: NDArray[np.float64]) -> Mesh:
    """Return the vertices and triangles of all the solids, each moved by its row of corners."""
    vertices, triangles, first = [], [], 0
    for solid, corner_m in zip(solids, corners_m, strict=True):
        own_vertices, own_triangles = _prism(solid)
        vertices.append(own_vertices + corner_m)
        triangles.append(own_triangles + first)
        first += len(own_vertices)
    return np.concatenate(vertices), np.concatenate(triangles)


def _prism(solid: NDArray[np.float64]) -> Mesh:
    low, size, axis = solid[:3], solid[3:6] - solid[:3], int(solid[AXIS])
    if axis == BOX:
        axis, outline = 0, np.array([(0.0, 0.0), (1, 0), (1, 1), (0, 1)])
    else:
        sides = math.ceil(math.pi / math.acos(1 - 2 * SAG_M / size[axis - 1]))
        angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        outline = 0.5 + 0.5 * np.column_stack([np.cos(angle), np.sin(angle)])
    count = len(outline)
    shares = np.column_stack([np.repeat([0, 1], count), np.tile(outline, (2, 1))])
    this, fan = np.arange(count), np.arange(1, count - 1)
    following = (this + 1) % count
    faces = (
        (this, following, following + count),
        (this, following + count, this + count),
        (0 * fan, fan + 1, fan),
        (0 * fan + count, fan + count, fan + count + 1),
    )
    return low + size * np.roll(shares, axis, axis=1), np.concatenate(faces, axis=1).T
