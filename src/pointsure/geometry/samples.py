"""Even samples, which depend neither on the order of the points nor on their tiles.

Each point has a *lot* from 0 to 1, which looks random but follows from its coordinates. The points
whose lot is under a share are a sample. In the order of their lots, any first few are one too.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.notices import check_cancelled
from pointsure.geometry._kernels.kdtree import to_lattice
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.hashing import hash_points, number_keys
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import Tree
from pointsure.geometry.vectors import length

SAMPLE_POINTS = 20_000
"""Enough that each large surface of a building has many, and few enough to query at once."""

_BLOCK_POINTS = 2**17
_CELL_GROWTH = 1.25


def coordinate_hash(xyz_m: ArrayLike, seed: int = 0) -> Floats:
    """Return the lot of each of (n, 3) points."""
    return _lots(to_lattice(xyz_m), seed)


def share_for(size: int, points: int) -> float:
    """The share to draw, for a sample that is all but sure to reach ``size``."""
    return (size + 5 * size**0.5) / points


def drawn(tree: Tree, share: float, seed: int = 0) -> Mask:
    """Mark, in tree order, the points whose lot is under the share."""
    marks = np.empty(len(tree), bool)
    for block in _blocks(tree):
        marks[block] = _lots(tree.kd.points[block], seed) < share
    return marks


def in_lot_order(xyz_m: Floats, seed: int = 0) -> Integers:
    """Return the rows of the distinct points, in the order of their lots."""
    return np.unique(coordinate_hash(xyz_m, seed), return_index=True)[1]


def even_sample(index: PointIndex, count: int = SAMPLE_POINTS) -> Floats:
    """Return a cloud's first ``count`` distinct points, in the order of their lots."""
    parts, held, limit = [np.empty((0, 3))], 0, 1.0
    for tree in index.trees():
        for block in _blocks(tree):
            wanted = _lots(tree.kd.points[block], 0) <= limit
            parts.append(tree.xyz_at(block.start + np.flatnonzero(wanted)))
            if (held := held + len(parts[-1])) > 2 * count:
                first_m = _first(np.concatenate(parts), count)
                parts, held = [first_m], len(first_m)
                limit = coordinate_hash(first_m[-1:])[0] if held == count else limit
    return _first(np.concatenate(parts), count)


def first_in_groups(groups: Integers, lots: Floats, count: int) -> Integers:
    """Return the rows of each group's first ``count`` distinct points, by group and then by lot."""
    order = np.lexsort((lots, groups))
    order = order[np.diff(lots[order], prepend=-1) != 0]
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < count]


def one_in_each_cell(xyz_m: Floats, side_m: float, most: int) -> tuple[Integers, Integers]:
    """Thin points that are in the order of their lots, so that dense parts count no more.

    Cells start ``side_m`` wide, and grow until at most ``most`` hold points. Return the row of
    each cell's first point, and how many points the cell holds.
    """
    while True:
        check_cancelled()
        cells, distinct = number_keys(cell_indices(xyz_m - xyz_m[0], side_m))
        if len(distinct) <= most:
            _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
            return firsts, counts
        side_m *= _CELL_GROWTH


def far_apart(xyz_m: Floats, count: int) -> Floats:
    """Choose some of the places, each as far as can be from those before it."""
    gaps_m, chosen = length(xyz_m - np.median(xyz_m, axis=0)), list[int]()
    while len(chosen) < min(count, len(xyz_m)):
        chosen.append(int(gaps_m.argmax()))
        gaps_m = length(xyz_m[:, None] - xyz_m[chosen]).min(1)
    return xyz_m[chosen]


def _first(xyz_m: Floats, count: int) -> Floats:
    return xyz_m[in_lot_order(xyz_m)[:count]]


def _blocks(tree: Tree) -> Iterator[slice]:
    for start in range(0, len(tree), _BLOCK_POINTS):
        check_cancelled()
        yield slice(start, start + _BLOCK_POINTS)


def _lots(points: Floats, seed: int) -> Floats:
    lots = np.empty(len(points))
    hash_points(points, seed, lots)
    return lots
