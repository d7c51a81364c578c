"""What a real scan has and a tidy training file lacks: rooms next door, other storeys, strays.

A network that was trained on single clean rooms fails on a whole building, and is sure of itself
as it does. So crops are given such surroundings, as points with no label.
"""

from dataclasses import dataclass

import numpy as np

from pointsure.labels.grid import Floats, Rows, cells, turned

NEXT_DOOR, STOREY, STRAYS = 0.25, 0.2, 0.4
"""The chance of a room behind each wall, of a storey above and of one below, and of strays."""
MOST_STRAYS = 0.004
_LEAST_HEIGHT, _SKIN = 20, 4  # Voxels.


def squared_up(xyz: Floats) -> Floats:
    """Turn a cloud about the vertical, so that its outer walls run along the axes."""
    xyz = xyz - xyz[0]
    some, angles = xyz[:: 1 + len(xyz) // 2000], np.radians(np.arange(90))
    spans = [np.ptp(np.percentile(turned(some, a)[:, :2], [1, 99], axis=0), axis=0) for a in angles]
    return turned(xyz, angles[np.argmin(np.prod(spans, axis=1))])


@dataclass(frozen=True)
class Outline:
    """A cloud's box, in voxels, and whether it has a ceiling that a storey could stand on."""

    low: Floats
    high: Floats
    roofed: bool

    @classmethod
    def of(cls, xyz: Floats) -> "Outline":
        low, high = np.percentile(xyz, [0.2, 99.8], axis=0)
        column, count = cells(xyz * [1, 1, 0], _SKIN)
        covered = len(np.unique(column[xyz[:, 2] > high[2] - _SKIN])) / count
        return cls(low, high, bool(covered > 0.5 and high[2] - low[2] > _LEAST_HEIGHT))

    def surround(
        self, rng: np.random.Generator, xyz: Floats, centre: Floats, half: float
    ) -> tuple[Floats, Rows]:
        """Return a crop's points followed by new ones, and the row that each was copied from."""
        rows = np.arange(len(xyz))

        def add(copy: Floats, kept: Rows) -> tuple[Floats, Rows]:
            return np.concatenate([xyz, copy]), np.concatenate([rows, rows[kept]])

        for axis in (0, 1):
            for side, wall in ((-1, self.low[axis]), (1, self.high[axis])):
                if rng.random() < NEXT_DOOR:
                    mirrored = 2 * wall + side * rng.uniform(0.5, 5) - xyz[:, axis]
                    kept = np.flatnonzero(abs(mirrored - centre[axis]) < half)
                    copy = xyz[kept]
                    copy[:, axis] = mirrored[kept]
                    xyz, rows = add(copy, kept)
        own = xyz
        for side, slab in ((-1, self.low[2]), (1, self.high[2])):
            if self.roofed and rng.random() < STOREY:
                height = self.high[2] - self.low[2]
                shift = [*rng.normal(0, 6, 2), side * (height + rng.uniform(2, 12))]
                depth = side * (own[:, 2] + shift[2] - slab)
                kept = np.flatnonzero(depth < rng.uniform(16, 56))
                xyz, rows = add(own[kept] + shift, kept)
        if rng.random() < STRAYS:
            kept = rng.integers(0, len(xyz), int(len(xyz) * MOST_STRAYS * rng.random()))
            reach = np.exp(rng.uniform(np.log(3), np.log(40)))
            xyz, rows = add(xyz[kept] + rng.normal(0, reach, (len(kept), 3)) * [0.5, 0.5, 1], kept)
        return xyz, rows
