"""Counting the first returns of an airborne delivery in plan, one panel of the site at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pointsure.completeness.places import Places
from pointsure.completeness.record import FirstReturns
from pointsure.completeness.settings import Level
from pointsure.completeness.shapes import Shape
from pointsure.completeness.thinning import WATER_CLASS
from pointsure.core.arrays import Integers, Mask
from pointsure.core.cloud import Fields
from pointsure.core.notices import stage
from pointsure.engine.inputs import CLASSES, NOISE_CLASSES
from pointsure.engine.tiles import Tiles
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.hashing import number_keys

RETURN = "return_number"

_FINE = 4
"""A cell is cut into so many each way, so that a void is found wherever it lies on the grid."""
_VOID = 2 * _FINE
_BLOCK_SPACINGS, _BLOCK_CELLS = 4, (2, 64)
"""A block is so wide that it is empty only beyond the site or in a void."""
_PART_CELLS, _CHANCE = 10, 2.5
"""A square about so wide is thin if it lacks so many standard deviations of its returns."""
_PANEL, _MARGIN = 2048, 256
"""In fine cells. A void that runs on beyond the margin is wide enough to be found as a hole."""
_MOST_VOIDS = 100
"""For each panel."""


class Counted(NamedTuple):
    first_returns: FirstReturns
    numbered: bool
    """If the returns have no numbers, every point was taken for a first one."""
    voids: list[Shape]
    """At the height of zero."""


def count_returns(tiles: Tiles, places: Places, spacing_m: float, level: Level) -> Counted:
    """``spacing_m`` is that of the site's sparser parts."""
    numbered = any(np.any(fields.get(RETURN, 0)) for fields in tiles.fields)
    cells = int(np.clip(math.ceil(_BLOCK_SPACINGS * spacing_m / level.cell_m), *_BLOCK_CELLS))
    block, fine_m = cells * _FINE, level.cell_m / _FINE
    panel, margin = (block * math.ceil(each / block) for each in (_PANEL, _MARGIN))
    keys = number_keys(cell_indices(places.xyz_m[~places.stray, :2], fine_m) // panel)[1]
    distinct = round(places.distinct_share, 2)
    due = level.density_per_m2 * level.cell_m**2 / max(distinct, 0.01)
    totals, voids = np.zeros(4, np.int64), list[Shape]()
    with stage("Counting first returns", len(keys)) as advance:
        for key in np.unique(keys, axis=0):
            low, high = key * panel, (key + 1) * panel
            if found := _Panel.of(tiles, low - margin, high + margin, block, fine_m, numbered):
                totals += found.totals(low, high, block, due)
                voids += found.voids(low, high, fine_m)
            advance(1)
    count, all_cells, filled, thin = totals.tolist()
    area_m2, block_m = round(all_cells * level.cell_m**2, 4), round(cells * level.cell_m, 4)
    record = FirstReturns(count, area_m2, block_m, level.cell_m, all_cells, filled, thin, distinct)
    return Counted(record, numbered, voids)


class _Panel(NamedTuple):
    corner: Integers
    counts: Integers
    """Of the first returns in each fine cell."""
    wet: Mask
    """For each block."""

    @classmethod
    def of(
        cls, tiles: Tiles, low: Integers, high: Integers, block: int, fine_m: float, numbered: bool
    ) -> "_Panel | None":
        boxes = cell_indices(tiles.boxes_m[:, :, :2], fine_m)
        near = np.flatnonzero(((boxes[:, 0] < high) & (boxes[:, 1] >= low)).all(1))
        if not len(near):
            return None
        low = np.maximum(low, (boxes[near, 0].min(0) // block - 1) * block)
        shape = np.minimum(high, (boxes[near, 1].max(0) // block + 2) * block) - low
        counts, wet = np.zeros(shape, np.int64), np.zeros(shape // block, bool)
        for number in near.tolist():
            cells = cell_indices(tiles.tree(number).xyz_m[:, :2], fine_m) - low
            fields = tiles.fields[number]
            inside = ((cells >= 0) & (cells < shape)).all(1)
            wet[*(cells[inside & (fields.get(CLASSES, 0) == WATER_CLASS)] // block).T] = True
            x, y = cells[inside & _are_first(fields, numbered)].T
            counts += np.bincount(x * shape[1] + y, minlength=counts.size).reshape(shape)
        return cls(low, counts, wet)

    def totals(self, low: Integers, high: Integers, block: int, due: float) -> Integers:
        """The first returns, cells, filled cells and thin cells of the inner blocks between two
        corners. ``due`` are the returns that a cell should hold.
        """
        cells, width = _pooled(self.counts, _FINE), block // _FINE
        blocks, filled = (_pooled(each, width) for each in (cells, cells > 0))
        inner = ndimage.binary_erosion(blocks > 0, np.ones((3, 3))) & ~self.wet
        sizes, part = inner * width**2, np.ones(2 * [_PART_CELLS // width | 1], int)
        held = ndimage.correlate(blocks * inner, part, mode="constant")
        wanted = due * ndimage.correlate(sizes, part, mode="constant")
        thin = wanted - held > _CHANCE * np.sqrt(wanted)
        own = tuple(
            map(slice, (low - self.corner).clip(0) // block, (high - self.corner).clip(0) // block)
        )
        counts = blocks, sizes, filled, sizes * thin
        return np.array([(each * inner)[own].sum() for each in counts])

    def voids(self, low: Integers, high: Integers, fine_m: float) -> Iterator[Shape]:
        """Yield the largest unions of empty squares that are enclosed, and start in the panel."""
        empty = ~ndimage.maximum_filter(self.counts > 0, _VOID, mode="constant")
        parts = ndimage.label(ndimage.maximum_filter(empty, _VOID, origin=-1, mode="constant"))[0]
        sizes, boxes = np.bincount(parts.ravel()), ndimage.find_objects(parts)
        sizes[np.r_[0, parts[0], parts[-1], parts[:, 0], parts[:, -1]]] = 0
        corners = self.corner + np.reshape([[x.start, y.start] for x, y in boxes], (-1, 2))
        sizes[1:] *= ((corners >= low) & (corners < high)).all(1)
        for part in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_VOIDS)]:
            corner_m, cells = np.r_[corners[part - 1] * fine_m, 0], parts[boxes[part - 1]] == part
            yield Shape(corner_m, fine_m * np.eye(3)[:2], cells, float(sizes[part] * fine_m**2))


def _are_first(fields: Fields, numbered: bool) -> Mask:
    """LAS's noise classes are no returns from the site."""
    real = ~np.isin(fields.get(CLASSES, 0), NOISE_CLASSES)
    return real & (fields[RETURN] == 1) if numbered else real


def _pooled(counts: np.ndarray, width: int) -> Integers:
    rows = counts.reshape(-1, width, counts.shape[1]).sum(1)
    return rows.reshape(len(rows), -1, width).sum(2)
