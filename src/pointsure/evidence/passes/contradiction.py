"""Which windows of a scan contradict the others, once their drift is taken out."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.evidence.passes.looks import Detail, Looks
from pointsure.geometry.groups import group_medians, group_sums

LEAST_RAYS = 900
"""Windows with fewer points of the sample are joined into one look."""

_RAYS, _FEWEST_RAYS, _TESTS, _DISCS = 80_000, 1200, 40_000, (80, 1000)
"""All the looks together keep about so many rays, and make about so many tests."""
_CELLS = 12
"""Wide cells give wide discs, which the few rays of a distant look can still hit."""
_SPELLS, _NEXT_SPELLS = 60, 3
"""A scan is cut into so many spells. Those this near each other are one visit to a place."""
_PARTNERS = 3, 7
"""A look is compared with so many of its own visit, and so many of other visits."""
_IN_SIGHT = 6.0
"""Two looks may see the same surfaces if they are under so many of their ranges apart."""
_LEAST_TESTED = 20
_FEW_CLASHES, _MOST_OF_FEW = 3, 0.5
"""A look is at fault if it clashes with so many, or with over this share of those that it meets."""


@dataclass(frozen=True, eq=False)
class Contradictions:
    """Each array has a row for every look."""

    found: Mask
    depths_m: Floats
    """How far the rays of the looks that it clashes with ran past the surfaces, or 0."""
    count: int
    """The number of pairs that clash."""
    support: float
    """That of all the tests together."""

    @classmethod
    def of(cls, looks: Looks) -> Self:
        first, second = _pairs(looks)
        if not (len(first) and len(looks.axis_of)):
            return cls(np.zeros(len(looks), bool), np.zeros(len(looks)), 0, 0)
        tests, count = looks.compare(first, second, detail_for(len(looks)).discs), len(looks)
        clash, met = tests.clash, (tests.confirmed + tests.refuted).sum(1) >= _LEAST_TESTED
        ends = np.r_[first, second]
        clashes, meetings = (np.bincount(ends, np.tile(each, 2), count) for each in (clash, met))
        found = (clashes >= _FEW_CLASHES) | (clashes > _MOST_OF_FEW * meetings)
        # Two groups may miss each other while each look agrees with most of its partners.
        unexplained = clash & ~found[first] & ~found[second]
        if unexplained.sum() > max(met.sum() / 10, 1):
            found[ends[np.tile(unexplained, 2)]] = True
        both = np.tile(clash, 2)
        depths_m = group_medians(ends[both], np.tile(tests.depth_m, 2)[both], count)
        return cls(
            found,
            np.nan_to_num(depths_m) * found,
            int(clash.sum()),
            tests.summed(0 * first, 1).support[0],
        )

    def select(self, rows: Rows) -> "Contradictions":
        return replace(self, found=self.found[rows], depths_m=self.depths_m[rows])

    def with_loose(self, loose_m: Floats) -> "Contradictions":
        """Add the looks that may be so far off, since nothing placed them."""
        return replace(
            self, found=self.found | (loose_m > 0), depths_m=np.maximum(self.depths_m, loose_m)
        )


def detail_for(looks: int) -> Detail:
    discs = np.clip(_TESTS // (looks * sum(_PARTNERS)), *_DISCS)
    return Detail(max(_RAYS // looks, _FEWEST_RAYS), int(discs), _CELLS)


def looks_of_windows(points: Integers, scanner_m: Floats) -> tuple[Rows, Floats]:
    """Return each window's look, and each look's scanner. ``points`` counts those of the sample."""
    size = math.ceil(LEAST_RAYS / max(np.median(points), 1)) if len(points) > _SPELLS else 1
    looks = (np.arange(len(points)) // size).astype(np.int32)
    return looks, group_sums(looks, scanner_m, looks[-1] + 1) / np.bincount(looks)[:, None]


def _pairs(looks: Looks) -> tuple[Rows, Rows]:
    """Pair each look with the nearest one of some spells, so that a return is never crowded out."""
    count, places_m = len(looks), looks.middles_m
    apart = cdist(places_m, places_m)
    apart /= (looks.ranges_m[:, None] + looks.ranges_m).clip(1e-9)
    np.fill_diagonal(apart, np.inf)
    spells = np.array_split(np.arange(count), min(count, _SPELLS))
    nearest = np.stack([own[apart[:, own].argmin(1)] for own in spells], axis=1)
    spell_of = np.repeat(np.arange(len(spells)), [len(own) for own in spells])
    same_visit = abs(spell_of[:, None] - np.arange(len(spells))) <= _NEXT_SPELLS
    rows, pairs = np.arange(count)[:, None], []
    for wanted, most in zip((same_visit, ~same_visit), _PARTNERS, strict=True):
        sizes = np.where(wanted, apart[rows, nearest], np.inf)
        best = np.argsort(sizes, axis=1, kind="stable")[:, : most if count > 12 else count]
        both = np.stack(np.broadcast_arrays(rows, nearest[rows, best]), axis=2)
        pairs.append(both[sizes[rows, best] < _IN_SIGHT])
    first, second = np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0).T.astype(np.int32)
    return first, second
