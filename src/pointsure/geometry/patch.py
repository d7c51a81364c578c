"""The points wanted, among the points given: what every per-point step works on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.cloud import Fields
from pointsure.geometry._kernels.halo import halo_of_neighbours, halo_within
from pointsure.geometry._kernels.kdtree import grow_tree
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import Tree, build_tree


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
        return cls(tree, len(tree), PointIndex.of(tree), fields or {})

    @classmethod
    def around(
        cls,
        whole: PointIndex,
        number: int,
        fields_of: Callable[[int], Fields],
        *,
        neighbours: int = 0,
        distance_m: float = 0.0,
        known: Fields | None = None,
    ) -> "Patch":
        """Join one tile of a cloud with its halo. ``fields_of`` gives a tile's fields, by row.

        The halo holds each own point's nearest ``neighbours``, or else all within ``distance_m``.
        """
        forest, halo = whole.forest, {}
        if len(whole.boxes_m) > 1 and neighbours:
            halo = halo_of_neighbours(forest, number, neighbours)
        elif len(whole.boxes_m) > 1 and distance_m:
            halo = halo_within(forest, number, distance_m)
        tree, fields = whole.open_tree(number), fields_of(number)
        size, parts = len(tree), [(tree.kd.points, fields)]
        for other, positions in halo.items():
            points = forest.open_tree(other).points[positions]
            rows = points[:, 3].astype(np.intp)
            parts.append((points, {name: each[rows] for name, each in fields_of(other).items()}))
        if halo:
            points = np.concatenate([points for points, _ in parts])
            points[size:, 3] = np.arange(size, len(points))
            fields = {name: np.concatenate([each[name] for _, each in parts]) for name in fields}
            del parts, tree  # Unmaps the tile before the new tree takes more memory.
            tree = Tree(grow_tree(points))
        return cls(tree, size, whole, fields, known or {})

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
        return self.tree.xyz_m

    def by_row(self, values: NDArray) -> NDArray:
        """Turn values in tree order into values for the tile's own rows."""
        rows = np.empty_like(values)
        rows[self.order] = values
        return rows[: self.size]
