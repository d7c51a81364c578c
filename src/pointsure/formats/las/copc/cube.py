"""The cube round a cloud, and the cells of its octree."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers

_DEEPEST_KEY = 30
"""A key is a signed 32-bit number."""
_LEAST_STEPS = 2**7
"""Even one point needs a cube that has a size."""
_LEAST_ROUNDINGS = 32
"""A reader works out each node's box in float64, so no node is narrower than so many last bits."""


class Key(NamedTuple):
    """A node of the octree: one of the 2^level cubes along each axis."""

    level: int = 0
    x: int = 0
    y: int = 0
    z: int = 0

    def child(self, octant: int) -> "Key":
        x, y, z = (2 * place + (octant >> axis & 1) for axis, place in enumerate(self[1:]))
        return Key(self.level + 1, x, y, z)

    @property
    def parent(self) -> "Key":
        return Key(self.level - 1, self.x >> 1, self.y >> 1, self.z >> 1)


@dataclass(frozen=True)
class Cube:
    """Lengths are in the file's unit. *Steps* are the whole numbers that LAS stores."""

    corner: Floats
    side: float
    scales: Floats
    offsets: Floats
    finest: int
    """The level at which the points of a node can no longer be told apart."""
    deepest: int
    """The last level that a reader can still address."""

    @classmethod
    def around(cls, bounds: Floats, scales: Floats, offsets: Floats) -> Self:
        """The side is a power of two of steps, and the corner a third of a step from the points.

        So no point lies in a face between two nodes, where readers might round it either way.
        """
        step, corner = float(abs(scales).min()), bounds[0] - abs(scales) / 3
        halvings = math.ceil(math.log2(max((bounds[1] - corner).max() / step + 0.5, _LEAST_STEPS)))
        side = step * 2.0**halvings
        narrowest = _LEAST_ROUNDINGS * np.spacing(abs(corner).max() + side)
        deepest = int(np.clip(math.log2(side / narrowest), 0, _DEEPEST_KEY))
        return cls(corner, side, scales, offsets, min(halvings, deepest), deepest)

    def indices(self, steps: NDArray[np.int32], level: int) -> list[Integers]:
        """For each axis, the place of each point's cell among those of a level."""
        cells_per_unit, last = 2.0**level / self.side, 2**level - 1
        found = []
        for axis in range(3):
            place = steps[:, axis] * (self.scales[axis] * cells_per_unit)
            place += (self.offsets[axis] - self.corner[axis]) * cells_per_unit
            found.append(place.clip(0, last, out=place).astype(np.int64))
        return found

    def cells(self, steps: NDArray[np.int32], level: int, levels: int) -> Integers:
        """Number the cells that lie some ``levels`` below a node, in Morton's order.

        The first three bits are the node's octant, the next three the octant of that, and so on.
        """
        places = np.arange(2**levels)
        spread = np.sum([(places >> bit & 1) << 3 * bit for bit in range(levels)], axis=0)
        x, y, z = (each & 2**levels - 1 for each in self.indices(steps, level + levels))
        return spread[x] | (spread << 1)[y] | (spread << 2)[z]
