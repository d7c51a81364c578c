"""From the loose points of all the tiles to the strays. Wires are let off, and flocks are added."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.cleaning.loose import ALONE, SURE
from pointsure.cleaning.solids import BATCH, UPRIGHT, Solids
from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import Fields
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import cell_centres_m, cell_keys, find_keys, unpack
from pointsure.geometry.groups import group_moments
from pointsure.geometry.index import (
    PointIndex,
)
from pointsure.geometry.regions import grow_regions
from pointsure.geometry.samples import coordinate_hash, in_lot_order
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length, unit

_LINE_NEIGHBOURS, _LINE_STEPS, _IN_LINE, _LINE_ANGLE = 24, 8, 4, 0.015
"""Among so many loose points, those of a wire fill so many steps of a line, within this angle."""
_FLOCK_POINTS, _FLOCK_M, _SLENDER = 300, 30.0, 0.25**2
"""A flock has at most so many points, and is so far above the rest. Few stems are so tall."""
_ABROAD_M = 1000.0
"""So small an island is no part of the site if it lies this far from it, in any direction."""
_SIEVE = 2**20
"""A table of so many ranges of lots spares nearly all points the search for their own."""


@dataclass(frozen=True, eq=False)
class Strays:
    """It is small, and can be sent to a worker."""

    lots: Floats
    flock_cells: Integers
    cell_m: float = 1.0

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0), np.empty(0, np.int64))

    @classmethod
    def of(cls, found: Fields, solids: Solids) -> Self:
        """Take all that ``find_loose`` gave."""
        rows = in_lot_order(found["xyz_m"])
        xyz_m, states = found["xyz_m"][rows], found["state"][rows]
        stray, alone = states == SURE, np.flatnonzero(states == ALONE)
        stray[alone] = ~_in_line(xyz_m, alone, found["spacing_m"][rows][alone])
        flocks = _flocks(found["cells"], found["counts"], solids.island_cell_m)
        return cls(coordinate_hash(xyz_m[stray]), flocks, solids.island_cell_m)

    def mark(self, xyz_m: Floats) -> Mask:
        lots, sieve = coordinate_hash(xyz_m), np.zeros(_SIEVE + 1, bool)
        sieve[(self.lots * _SIEVE).astype(np.int32)] = True
        stray = sieve[(lots * _SIEVE).astype(np.int32)]
        stray[stray] = find_keys(self.lots, lots[stray]) >= 0
        if len(self.flock_cells):
            stray |= find_keys(self.flock_cells, cell_keys(xyz_m, self.cell_m)) >= 0
        return stray


def _in_line(loose_m: Floats, rows: Integers, spacings_m: Floats) -> Mask:
    """Mark those of the loose points that lie on a straight line with several others."""
    if len(loose_m) <= _IN_LINE:
        return np.zeros(len(rows), bool)
    index = PointIndex.of(build_tree(loose_m))

    def test(some: Integers) -> Mask:
        around_m = index.nearest(loose_m[rows[some]], _LINE_NEIGHBOURS + 1, np.inf)[:, 1:]
        along_m = unit(around_m) @ around_m.mT
        aside_m2 = dot(around_m, around_m)[:, None] - along_m**2
        limits_m = spacings_m[some, None, None] / 2 + _LINE_ANGLE * abs(along_m)
        # A line runs as far as the point that gave its direction. A clump fills one of its steps.
        steps = np.rint(
            np.nan_to_num(_LINE_STEPS * along_m / length(around_m)[:, :, None].clip(1e-9))
        )
        on_it = (aside_m2 < limits_m**2) & (steps != 0) & (abs(steps) <= _LINE_STEPS)
        filled = np.bitwise_or.reduce(on_it << (steps * on_it + _LINE_STEPS).astype(np.int64), 2)
        return (np.bitwise_count(filled) >= _IN_LINE).any(1)

    batches = np.array_split(np.arange(len(rows)), 8 * len(rows) // BATCH + 1)
    return np.concatenate(map_in_threads(test, batches))


def _flocks(keys: Integers, counts: Integers, side_m: float) -> Integers:
    """Return the sorted keys of the cells of small islands that lie high above the rest, or far."""
    keys, cells = np.unique(keys, return_inverse=True)
    regions = grow_regions(np.column_stack(unpack(keys)), corners=True)
    small = np.bincount(regions[cells], counts) <= _FLOCK_POINTS
    if small.all() or not small.any():
        return keys[:0]
    places_m = cell_centres_m(keys, side_m)
    islands = group_moments(regions, places_m - places_m[0], len(small))
    land = build_tree(places_m[~small[regions]])
    to_land_m = PointIndex.of(land).nearest(islands.centres_m[small] + places_m[0], 1, np.inf)[:, 0]
    _, wide_m2, long_m2 = np.linalg.eigvalsh(islands.covariances_m2[small]).T
    wire = (long_m2 > side_m**2) & (wide_m2 < _SLENDER * long_m2)
    aloft = -to_land_m[:, 2] > np.maximum(_FLOCK_M, UPRIGHT * length(to_land_m))
    abroad = length(to_land_m) > max(_ABROAD_M, float(length(np.ptp(land.box_m, axis=0))))
    small[small] = (aloft & ~wire) | abroad
    return keys[small[regions]]
