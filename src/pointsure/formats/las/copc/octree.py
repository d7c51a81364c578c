"""Deals the points of a cloud of any size among the nodes of an octree.

A cube is halved until it has few enough points. Then, from the leaves up, each node hands its
parent one point for each cell of the parent's grid: the one with the least lot. So the levels down
to any one hold a point of each of its cells, wherever the scan is dense or sparse. The tree follows
from the points alone, and not from how many of them are in memory at once.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers
from pointsure.formats.las.copc.cube import Cube, Key
from pointsure.formats.las.copc.spill import (
    Points,
    Runs,
    Spill,
    length_of,
    numbers_of,
    part_of,
    steps_of,
)
from pointsure.geometry.hashing import hash_points

LEAF_POINTS = 100_000
"""A viewer draws so many at once, and smaller chunks would compress less well."""
HELD_BYTES = 2**26
"""A part of the cloud is read whole once it is this small."""

_GRID_LEVELS = 7
"""A node's grid has 2^7 cells along each side, which is what viewers are tuned to."""
_FULL_GRID_BYTES = 2**28
"""Very wide points get a coarser grid, so that a node with a point in every cell still fits."""
_LEVELS_PER_PASS = 4
"""One pass over the disk sorts this many levels. More would leave runs too short to read fast."""

Store = Callable[[Key, int, Iterable[Points]], None]
"""Takes a node, how many points it has, and those points in blocks."""


def held_points(spill: Spill) -> int:
    return max(HELD_BYTES // spill.width, LEAF_POINTS)


class Octree:
    """Each of its steps stores a node and all below it, and returns the points for the parent."""

    def __init__(self, cube: Cube, spill: Spill, store: Store) -> None:
        self._cube, self._spill, self._store = cube, spill, store
        self._held = held_points(spill)
        self._grid_levels = min(_GRID_LEVELS, int(math.log2(_FULL_GRID_BYTES / spill.width) / 3))
        self.spacing = cube.side / 2**self._grid_levels
        """Of the points of the root."""

    def build(self) -> None:
        """Store every node, each after those below it."""
        self._on_disk(Key(), self._spill.whole, np.zeros(1, np.int64), 0)

    def _on_disk(self, key: Key, runs: Runs, cells: Integers, levels: int) -> Points:
        """Each run lies in one of the ``cells``, which are so many ``levels`` below the node."""
        read, count = self._spill.read, length_of(runs)
        if count <= self._held:
            return self._in_memory(key, read(runs))
        if key.level == self._cube.finest:
            return self._heap(key, count, lambda start, stop: read(part_of(runs, start, stop)))
        if not levels:
            levels = min(_LEVELS_PER_PASS, self._cube.finest - key.level)
            runs, cells = self._spill.sort(runs, partial(self._cells, key, levels), self._held)
        octants, pool = cells >> 3 * (levels - 1) & 7, []
        for octant in np.unique(octants).tolist():
            inside = octants == octant
            pool.append(self._on_disk(key.child(octant), runs[inside], cells[inside], levels - 1))
        return self._settle(key, np.concatenate(pool))

    def _in_memory(self, key: Key, points: Points) -> Points:
        if len(points) <= LEAF_POINTS:
            return self._settle(key, points)
        if key.level == self._cube.finest:
            return self._heap(key, len(points), lambda start, stop: points[start:stop])
        pool = [self._in_memory(key.child(n), part) for n, part in self._octants(key, points)]
        return self._settle(key, np.concatenate(pool))

    def _octants(self, key: Key, points: Points) -> list[tuple[int, Points]]:
        """Sort the points in place, since a far stray makes the tree deep."""
        octants = self._cells(key, 1, points)
        counts = np.bincount(octants, minlength=8)
        if counts.max() < len(points):
            points[:] = points.take(octants.argsort(kind="stable"), axis=0)
        parts = np.split(points, counts.cumsum()[:-1])
        return [(octant, part) for octant, part in enumerate(parts) if len(part)]

    def _cells(self, key: Key, levels: int, points: Points) -> NDArray[np.uint16]:
        return self._cube.cells(steps_of(points), key.level, levels).astype(np.uint16)

    def _settle(self, key: Key, pool: Points) -> Points:
        kept, handed_up = self._divide(key, pool)
        if len(kept):
            self._store(key, len(kept), [kept])
        return handed_up

    def _divide(self, key: Key, pool: Points) -> tuple[Points, Points]:
        """Return the points that a node keeps, and those that go to its parent, in input order."""
        pool = pool.take(numbers_of(pool).argsort(kind="stable"), axis=0)
        if not key.level:
            return pool, pool[:0]
        steps, lots = steps_of(pool), np.empty(len(pool))
        hash_points(steps.astype(np.float64), 0, lots)
        # Equal points have one lot, and the first of them wins.
        ranks = (lots * 2**30).astype(np.int64) << 32 | np.arange(len(pool))
        cells = self._cube.cells(steps, key.level, self._grid_levels - 1)
        least = np.full(8 ** (self._grid_levels - 1), np.iinfo(np.int64).max)
        np.minimum.at(least, cells, ranks)
        rising = least[cells] == ranks
        # Some readers stop at an empty node, so a spare point goes up for each level above.
        others = ranks[~rising]
        if len(others) > key.level:
            others = np.partition(others, key.level)[: key.level]
        rising[others & 2**32 - 1] = True
        return pool.compress(~rising, axis=0), pool.compress(rising, axis=0)

    def _heap(self, key: Key, count: int, between: Callable[[int, int], Points]) -> Points:
        """Points in one place cannot be parted, so they fill the nodes that lie one in another."""

        def blocks(start: int, stop: int) -> Iterable[Points]:
            starts = range(start, stop, LEAF_POINTS)
            return (between(at, min(at + LEAF_POINTS, stop)) for at in starts)

        first = between(0, LEAF_POINTS)
        share = max(LEAF_POINTS, math.ceil(count / (self._cube.deepest - key.level + 1)))
        for start in reversed(range(share, count, share)):
            level, stop = key.level + start // share, min(start + share, count)
            place = (int(each[0]) for each in self._cube.indices(steps_of(first[:1]), level))
            self._store(Key(level, *place), stop - start, blocks(start, stop))
        kept, handed_up = self._divide(key, first)
        self._store(key, share - len(handed_up), chain([kept], blocks(LEAF_POINTS, share)))
        return handed_up
