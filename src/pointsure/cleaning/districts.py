"""Samples of the rays, one for each district of a site, so that a large site's are as dense."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pointsure.cleaning.sights import Rays, stored_rays
from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import Fields
from pointsure.engine.splits import plan_splits, route
from pointsure.engine.tiles import StoredSets
from pointsure.geometry.cells import cell_keys, find_keys

SAMPLE_RAYS = 1_000_000

_LEAST_SHARE = 0.5
"""A site is cut into districts, so that each sample holds at least this share of its rays."""
_SHARED_CELL_M = 0.5


def district_count(rays: StoredSets) -> int:
    return max(math.ceil(_LEAST_SHARE * _total(rays) / SAMPLE_RAYS), 1)


def district_samples(rays: StoredSets) -> Iterator[Rays]:
    """Each has the rays that start in a district, and others that end where those do.

    The rays are in random order.
    """
    count, total = district_count(rays), max(_total(rays), 1)
    sample = _sample(rays, SAMPLE_RAYS / total, lambda tile: np.ones(len(tile["lots"]), bool))
    if count == 1:
        yield sample
        return
    splits = plan_splits(np.c_[sample.starts_m, np.zeros(len(sample.looks))], count)
    share = count * SAMPLE_RAYS / total
    for number in range(count):
        own = _sample(rays, share, partial(_start_in, splits, number))
        cells = np.unique(cell_keys(own.ends_m, _SHARED_CELL_M))
        yield _sample(rays, share, partial(_end_in, cells), 2 * SAMPLE_RAYS)


def _total(rays: StoredSets) -> int:
    return sum(len(tile["lots"]) for tile in rays)


def _start_in(splits: Floats, number: int, tile: Fields) -> Mask:
    return route(splits, tile["starts_m"], 0) == number


def _end_in(cells: Integers, tile: Fields) -> Mask:
    return find_keys(cells, cell_keys(tile["ends_m"], _SHARED_CELL_M)) >= 0


def _sample(
    rays: StoredSets, share: float, wanted: Callable[[Fields], Mask], most: int = SAMPLE_RAYS
) -> Rays:
    parts = []
    for tile in rays:
        rows = np.flatnonzero((tile["lots"] < share) & wanted(tile))
        parts.append({name: tile[name][rows] for name in (*Rays._fields, "lots")})
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return stored_rays(joined).select(np.unique(joined["lots"], return_index=True)[1][:most])
