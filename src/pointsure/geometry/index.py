"""Exact queries over a cloud that is held as several trees, one for each tile.

A cloud in memory is the case of one tree. Trees are opened only when a query comes near them.
Queries are fastest when those that are close in space come together, as they do in tree order.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pointsure.geometry._kernels.forest import Forest
from pointsure.geometry._kernels.kdtree import STEPS_PER_M, to_lattice
from pointsure.geometry.tree import Floats, Tree


@dataclass(frozen=True, eq=False)
class PointIndex:
    boxes_m: Floats
    """(trees, 2, 3): the ``box_m`` of each tree."""
    open_tree: Callable[[int], Tree]

    @classmethod
    def of(cls, *trees: Tree) -> "PointIndex":
        return cls(np.array([tree.box_m for tree in trees]), trees.__getitem__)

    @property
    def box_m(self) -> Floats:
        """(2, 3): the lowest and the highest coordinates of the whole cloud."""
        return np.array([self.boxes_m[:, 0].min(0), self.boxes_m[:, 1].max(0)])

    @property
    def forest(self) -> Forest:
        """For the kernels of this package only."""
        boxes = to_lattice(self.boxes_m.reshape(-1, 3)).reshape(-1, 8)
        return Forest(boxes, lambda number: self.open_tree(number).kd)

    def nearest(self, xyz_m: ArrayLike, k: int, reach_m: float | Floats) -> Floats:
        """Return (n, k, 3) offsets in metres from (n, 3) queries to their nearest points.

        They come nearest first, and are NaN where fewer than k lie within reach.
        """
        offsets = self.forest.nearest(to_lattice(xyz_m), k, reach_m)
        offsets /= STEPS_PER_M
        return offsets
