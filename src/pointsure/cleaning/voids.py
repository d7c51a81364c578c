"""Which of a tile's places were seen to be empty at another time.

Each place gets a small square in its own plane. It is *void* if, during some spell, rays crossed
all quarters of that square while none ended near it. A wire may be void too, since most rays miss
it. So a sighting is a *seed* of a transient only if it was wide and opaque when it was there.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pointsure.cleaning.mirrors import Mirrors
from pointsure.cleaning.places import Places
from pointsure.cleaning.sights import Rays, Sights, stored_rays
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.core.threads import map_in_threads
from pointsure.engine.tiles import StoredSets
from pointsure.geometry.cells import find_keys
from pointsure.geometry.crossings import Squares
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import fit_planes, plane_axes

REACH_CELLS = 7.0
"""Neighbours lie within so many cells."""

_GRIDS, _WIDEST_CELLS, _RING_WIDTHS = {1.0: REACH_CELLS, 2.0: 4.2}, 2.8, 1.75
"""Places are laid in cells of two sizes, each with its reach, since the rays of other times may be
far sparser than the points.
 A square is a cell wide, or wider where places are sparse, but well within its ring."""
_QUARTERS = np.array([0x0033, 0x00CC, 0x3300, 0xCC00], np.uint16)
_LEAST_PARTS = 5
"""Parts are counted, and not rays, since a scanner that stands still repeats its rays."""
_SEED_PLACES, _SEED_WIDTH_CELLS, _VOID_SHARE = 4, 0.3, 0.4
"""A seed has so many places, spread so widely across their line, and this share of its
neighbours is void."""
_PASSES_FOR_A_HIT = 3.0
"""Rays also pass beside a person. Many more pass through a fence or a railing."""
_BATCH = 2**16
_LOOK_BITS = 32


class _Table(NamedTuple):
    """A row for each pair of a place and a look, in that order."""

    keys: Integers
    counts: Floats
    parts: np.ndarray
    """For crossings: a bit for each part of the square."""

    @classmethod
    def of(cls, keys: Integers, counts: Floats, parts: np.ndarray) -> "_Table":
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sums = np.add.reduceat(counts[order], firsts), np.bitwise_or.reduceat(parts[order], firsts)
        return cls(keys[order][firsts], *sums)

    @classmethod
    def joined(cls, tables: list["_Table"]) -> "_Table":
        return cls.of(*map(np.concatenate, zip(*tables, strict=True)))

    def counts_at(self, keys: Integers) -> Floats:
        return np.append(self.counts, 0)[find_keys(self.keys, keys.ravel())].reshape(keys.shape)


def halo_m(sights: Sights) -> float:
    """A seed rests on its neighbours, and each of those on its own."""
    return 2 * (REACH_CELLS * sights.cell_m + max(_GRIDS) * sights.cell_halo_m + sights.move_m)


def find_voids(sights: Sights, mirrors: Mirrors, all_rays: StoredSets, patch: Patch) -> Fields:
    """List the sightings of a tile's void places. One on the tile's rim may be listed twice."""
    seen = sights.rays(patch.xyz_m, patch.fields)
    rows = np.flatnonzero((seen.looks >= 0) & ~mirrors.reflections(seen))
    found = [_listed(np.empty((0, 3)), np.empty(0), np.empty(0, np.int64), np.empty(0, bool))]
    for size, reach in _GRIDS.items() if (rows < patch.size).any() else ():
        side_m = size * sights.cell_m
        places = Places.of(seen.ends_m[rows], side_m, reach * sights.cell_m)
        keys = _keys(places.cells, seen.looks[rows])
        hits = _Table.of(keys, np.ones(len(keys)), np.zeros(len(keys), np.uint16))
        squares = _squares(places, side_m, _WIDEST_CELLS * sights.cell_m)
        passes = _passes(squares, _rays_near(all_rays, places, squares.side_m, mirrors))
        void = _void(places, hits, passes, sights.slack)
        own = np.unique(keys[(rows < patch.size) & void[places.cells]])
        test = partial(_seeds, places, void, hits, passes, side_m)
        seeds = map_in_threads(test, np.array_split(own, 4 * len(own) // _BATCH + 1))
        cells = own >> _LOOK_BITS
        found.append(
            _listed(places.xyz_m[cells], places.rings_m[cells], own, np.concatenate(seeds))
        )
    return {name: np.concatenate([each[name] for each in found]) for name in found[0]}


def _listed(xyz_m: Floats, rings_m: Floats, keys: Integers, seeds: Mask) -> Fields:
    return {"xyz_m": xyz_m, "ring_m": rings_m, "look": keys % 2**_LOOK_BITS, "seed": seeds}


def _keys(places: Rows | Integers, looks: Rows | Integers) -> Integers:
    return places.astype(np.int64) << _LOOK_BITS | looks


def _squares(places: Places, side_m: float, widest_m: float) -> Squares:
    widths_m = (places.rings_m / _RING_WIDTHS).clip(side_m, widest_m)
    normals = np.nan_to_num(places.planes.normals)
    normals[~normals.any(1), 2] = 1
    return Squares.of(places.xyz_m, plane_axes(normals), widths_m)


def _rays_near(
    all_rays: StoredSets, places: Places, reach_m: float, mirrors: Mirrors
) -> Iterator[Rays]:
    """Yield the rays of each tile that may reach these places, unless a mirror bent them."""
    low_m, high_m = places.tree.box_m
    for stored in all_rays:
        if (stored["box_m"][0] < high_m + reach_m).all() and (
            stored["box_m"][1] > low_m - reach_m
        ).all():
            rays = stored_rays(stored)
            yield rays.select(~mirrors.meet(rays)) if mirrors else rays


def _passes(squares: Squares, tiles: Iterator[Rays]) -> _Table:
    def cross(rays: Rays) -> _Table:
        found = squares.crossed(rays.starts_m, rays.ends_m, rays.margins_m)
        keys = _keys(found.squares, rays.looks[found.segments])
        # Whole weights add up to the same in any order.
        weights = np.rint(rays.weights[found.segments])
        return _Table.of(keys, weights, (1 << found.parts).astype(np.uint16))

    table = _Table(np.empty(0, np.int64), np.empty(0), np.empty(0, np.uint16))
    for rays in tiles:
        starts = range(0, len(rays.looks), _BATCH)
        batches = [Rays._make(each[at : at + _BATCH] for each in rays) for at in starts]
        table = _Table.joined([table, *map_in_threads(cross, batches)])
    return table


def _crossed_all_over(groups: Integers, parts: np.ndarray) -> tuple[Integers, Mask]:
    """Return the first row of each run of equal groups, and whether rays show it to be empty."""
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    parts = np.bitwise_or.reduceat(parts, firsts)
    return firsts, (parts[:, None] & _QUARTERS).all(1) & (np.bitwise_count(parts) >= _LEAST_PARTS)


def _void(places: Places, hits: _Table, passes: _Table, slack: int) -> Mask:
    void, cells = np.zeros(len(places), bool), passes.keys >> _LOOK_BITS
    firsts, crossed = _crossed_all_over(cells, passes.parts)
    rows = np.flatnonzero(np.repeat(crossed, np.diff(firsts, append=len(cells))))
    cells, looks = cells[rows], passes.keys[rows] % 2**_LOOK_BITS

    def latest_hit(others: Rows) -> Integers:
        keys = np.r_[-1, hits.keys][
            np.searchsorted(hits.keys, _keys(others, looks + slack), "right")
        ]
        return np.where(keys >> _LOOK_BITS == others, keys % 2**_LOOK_BITS, -slack - 1)

    latest = np.full(len(rows), -slack - 1)
    for some in np.array_split(places.neighbours.T, 4):
        latest = np.max([latest, *map_in_threads(lambda each: latest_hit(each[cells]), some)], 0)
    quiet = latest < looks - slack
    spells = _keys(cells[quiet], latest[quiet] + slack + 1)
    firsts, crossed = _crossed_all_over(spells, passes.parts[rows[quiet]])
    void[cells[quiet][firsts[crossed]]] = True
    return void


def _seeds(
    places: Places, void: Mask, hits: _Table, passes: _Table, side_m: float, keys: Integers
) -> Mask:
    cells, looks = keys >> _LOOK_BITS, keys[:, None] % 2**_LOOK_BITS
    others = places.neighbours[cells]
    real = (others != cells[:, None]) | (np.arange(others.shape[1]) == 0)
    ended = hits.counts_at(_keys(others, looks)) * (real & void[others])
    passed = passes.counts_at(_keys(others, looks)) * real
    spread = fit_planes(places.xyz_m[others] - places.xyz_m[cells, None], ended > 0)
    return (
        (spread.counts >= _SEED_PLACES)
        & (spread.variances_m2[:, 1] > (_SEED_WIDTH_CELLS * side_m) ** 2)
        & (_PASSES_FOR_A_HIT * ended.sum(1) >= passed.sum(1))
        & ((real & void[others]).sum(1) >= _VOID_SHARE * real.sum(1))
    )
