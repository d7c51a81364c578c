"""The points wanted, among the points given: what every per-point step works on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.cloud import Fields
from pointsure.spatial.index import PointIndex
from pointsure.spatial.tree import STEPS_PER_M, Floats, Rows, Tree, build_tree


@dataclass(frozen=True, eq=False)
class Patch:
    """One tile and its halo. A whole cloud is one tile, with no halo.

    Rows below ``size`` are the tile's own points, in input order. The halo follows them.
    """

    tree: Tree
    size: int
    whole: PointIndex
    """The cloud that the patch was cut from."""
    fields: Fields = field(default_factory=dict)
    """Input fields, for every row."""
    known: Fields = field(default_factory=dict)
    """What an earlier step found, for the tile's own rows."""

    @classmethod
    def of(cls, xyz_m: ArrayLike, fields: Fields | None = None) -> "Patch":
        tree = build_tree(xyz_m)
        return cls(tree, len(tree.points), PointIndex.of(tree), fields or {})

    @cached_property
    def order(self) -> Rows:
        """The row of each point of the tree."""
        return self.tree.order

    @property
    def own(self) -> NDArray[np.bool_]:
        """Which points of the tree are the tile's own."""
        return self.order < self.size

    @property
    def xyz_m(self) -> Floats:
        """The coordinates of every row."""
        xyz_m = np.empty((len(self.order), 3))
        xyz_m[self.order] = self.tree.points[:, :3]
        xyz_m /= STEPS_PER_M
        return xyz_m

    def by_row(self, values: NDArray) -> NDArray:
        """Turn values in tree order into values for the tile's own rows."""
        rows = np.empty_like(values)
        rows[self.order] = values
        return rows[: self.size]
