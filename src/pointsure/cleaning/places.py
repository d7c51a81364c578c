"""A cloud thinned to one place in each cell, with the neighbours and the plane of each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_means
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.planes import PLANE_POINTS, Planes, fit_planes
from pointsure.geometry.tree import Tree, build_tree

_STEPS_PER_M = 2.0**16
"""Coordinates on these steps add up exactly, and so in any order."""
_BATCH = 2**15


@dataclass(frozen=True, eq=False)
class Places:
    cells: Rows
    """The place of each point."""
    xyz_m: Floats
    tree: Tree
    neighbours: Rows
    """(n, k): the place itself, and the nearest others. It stands in for those out of reach."""
    rings_m: Floats
    """The distance to the last neighbour, or the reach."""
    planes: Planes

    def __len__(self) -> int:
        return len(self.xyz_m)

    @classmethod
    def of(cls, points_m: Floats, side_m: float, reach_m: float) -> Self:
        """Take (n, 3) points that lie near the origin."""
        cells, keys = number_keys(tilted_keys(points_m, side_m))
        cells = np.argsort(np.argsort(keys)).astype(np.int32)[cells]
        xyz_m = group_means(cells, np.rint(points_m * _STEPS_PER_M), len(keys)) / _STEPS_PER_M
        tree = build_tree(xyz_m)
        gaps_m, neighbours = nearest_points(tree, xyz_m, PLANE_POINTS, reach_m)
        own = np.arange(len(keys), dtype=np.int32)
        neighbours = np.where(neighbours >= 0, neighbours, own[:, None])
        parts = map_in_threads(
            lambda rows: fit_planes(xyz_m[neighbours[rows]] - xyz_m[rows, None]),
            np.array_split(own, len(own) // _BATCH + 1),
        )
        planes = Planes._make(map(np.concatenate, zip(*parts, strict=True)))
        return cls(cells, xyz_m, tree, neighbours, gaps_m[:, -1].clip(max=reach_m), planes)
