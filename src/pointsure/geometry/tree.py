"""The search tree over one set of points.

A tree keeps points that are close in space close in memory. A point's place in that *tree order*
is its *position*; its place in the input is its *row*. Work in tree order is several times faster.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.geometry._kernels.kdtree import (
    STEPS_PER_M,
    KdTree,
    as_coordinates,
    grow_tree,
    to_lattice,
)

__all__ = ["Tree", "as_coordinates", "build_tree", "snapped"]


@dataclass(frozen=True, eq=False)
class Tree:
    kd: KdTree
    """For the kernels of this package only."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Tree":
        """Reopen what ``arrays`` gave. Nothing is copied, so they may be mapped from disk."""
        return cls(KdTree(**arrays))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.kd._asdict()

    def __len__(self) -> int:
        return len(self.kd.points)

    @property
    def order(self) -> Rows:
        """The row of each position."""
        return self.kd.order

    @property
    def box_m(self) -> Floats:
        """(2, 3): the lowest and the highest coordinates."""
        return self.kd.boxes[0].reshape(2, 4)[:, :3] / STEPS_PER_M

    @property
    def xyz_m(self) -> Floats:
        """(n, 3): the coordinates of every row."""
        xyz_m = np.empty((len(self), 3))
        xyz_m[self.order] = self.kd.points[:, :3]
        xyz_m /= STEPS_PER_M
        return xyz_m

    def xyz_at(self, positions: slice | NDArray[Any]) -> Floats:
        """The coordinates in metres at some positions: a slice, a mask or an array of any shape."""
        return self.kd.points[positions, :3] / STEPS_PER_M


def build_tree(xyz_m: ArrayLike) -> Tree:
    """Index (n, 3) points in metres."""
    return Tree(grow_tree(to_lattice(xyz_m)))


def snapped(xyz_m: ArrayLike) -> Floats:
    """Round (n, 3) coordinates or offsets to 0.1 µm, as trees and queries do."""
    return to_lattice(xyz_m)[:, :3] / STEPS_PER_M
