"""Grouping changed points into regions, and keeping only those that error cannot explain.

One point in twenty is significant by chance, and shared error puts such points side by side. So a
region must pass a level of its own, which rises with the number of places where it could have
turned up, and falls with its size only as far as the error averages out.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pointsure.changes.points import APPEARED, UNSEEN, VANISHED
from pointsure.core.cloud import Fields
from pointsure.geometry.tree import Floats
from pointsure.stats.regions import PLACE_COLUMNS

Integers = NDArray[np.int64]
Kind = Literal["moved", "appeared", "vanished"]

COLUMNS = (
    "region", "kind", "points", "area_m2", "mean_mm", "lod95_mm", "volume_m3", "volume_u95_m3",
    "partial", *PLACE_COLUMNS,
)  # fmt: skip
MOST_REGIONS, FALSE_REGION_CHANCE = 1000, 0.05
_STILL, _UNSEEN, _FORWARD, _BACK, _NEW, _GONE = range(6)
_SHAPE, _MOST_CELLS = (6, 2**20, 2**20, 2**20), 500_000
_CYLINDER_POINTS, _FEWEST_CYLINDERS, _COUNT_ERROR = 4, 3, 0.05
_FEWEST_SPANNED, _UNMEASURED_SHARE = 2, 0.1
_RATIOS = (0, 1.5, 2.5, 4, 8)
"""A strong region may lie inside a weak one that fails, so cells are grouped above each one."""

_POINTS, _AREA, _FIRM, _RATIO, _SWEPT, _LEVEL, _TWICE, _SLANTED = range(8)
_PLACE, _HIGH, _LOW = slice(8, 11), slice(11, 14), slice(14, 17)
"""The columns of the table. From ``_HIGH`` on they are maxima of x, y, z and their negatives."""


@dataclass(frozen=True)
class ChangedRegion:
    """Places are in the core points' own units. What only one epoch has, has no movement."""

    kind: Kind
    points: int
    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]
    area_m2: float
    mean_mm: float | None = None
    lod95_mm: float | None = None
    volume_m3: float | None = None
    volume_u95_m3: float | None = None
    partial: bool = False
    """It borders on much that was not measured, so its volume may be only a part of the whole."""

    def row(self, number: int) -> list[object]:
        """As ``COLUMNS`` names it."""
        figures = self.area_m2, self.mean_mm, self.lod95_mm, self.volume_m3, self.volume_u95_m3
        place = int(self.partial), *self.centre, *self.size_m, *self.min, *self.max
        return [number, self.kind, self.points, *("" if f is None else f for f in figures), *place]


class ChangeCells:
    """Sums over cubes, for each kind of point. The cubes double in size if there are too many."""

    def __init__(self, middle_m: Floats, cell_m: float) -> None:
        self._middle_m, self._cell_m = middle_m, cell_m
        self._keys, self._table = np.empty(0, np.int64), np.empty((0, _LOW.stop))
        self._numbers = np.empty(0, np.uint16)

    def add(self, xyz_m: Floats, found: Fields) -> None:
        """Count the points of a tile, given what ``Comparison.measure_core`` found for them."""
        kinds, area_m2 = _kinds(found), found["area_m2"].astype(float)
        plain = kinds <= _UNSEEN
        keys, counts = np.unique(self._keys_of(xyz_m[plain], kinds[plain]), return_counts=True)
        self._merge(keys, np.c_[counts, np.zeros((len(keys), _LOW.stop - 1))])

        rows = np.flatnonzero(~plain)
        change_m, lod_m = (np.nan_to_num(found[n][rows]) / 1000 for n in ("change_mm", "lod95_mm"))
        ratio, slant = abs(change_m) / np.maximum(lod_m, 1e-9), found["slant"][rows]
        values = [ratio, change_m, lod_m, change_m * slant.clip(0), abs(change_m * slant)]
        self._add(
            xyz_m[rows], kinds[rows], area_m2[rows], np.transpose([found["firm"][rows], *values])
        )

    def add_vanished(self, xyz_m: Floats, area_m2: Floats) -> None:
        self._add(xyz_m, _GONE, area_m2, np.tile(np.eye(1, _PLACE.start - _FIRM), (len(xyz_m), 1)))

    def regions(
        self, radius_m: float, correlation: float, metres_per_unit: Floats
    ) -> tuple[list[ChangedRegion], int]:
        """Return the regions, largest first, and how many groups error can explain."""
        table, (kinds, *_) = self._table, np.unravel_index(self._keys, _SHAPE)
        cells = np.unique(self._keys % np.prod(_SHAPE[1:]), return_inverse=True)[1]
        cylinder_m2 = np.pi * radius_m**2
        seen = np.bincount(cells, table[:, _POINTS] * (kinds != _UNSEEN))
        places = np.count_nonzero(seen) * max(self._cell_m**2 / cylinder_m2 / 1.5, 1)
        waiting = (kinds >= _NEW) | ((kinds > _UNSEEN) & (2 * table[:, _POINTS] >= seen[cells]))
        ratios = table[:, _RATIO] / np.maximum(table[:, _AREA], 1e-30)
        members: list[Integers] = []
        explained = 0
        for least in _RATIOS:
            rows = np.flatnonzero(waiting & (ratios >= least))
            groups = _groups(self._keys[rows])
            points, area_m2 = (np.bincount(groups, table[rows, c]) for c in (_POINTS, _FIRM))
            # A few points in one spot are given more area than they cover.
            cylinders = np.min([area_m2 / cylinder_m2, points / _CYLINDER_POINTS], 0).clip(1e-9)
            # Real error has long tails, so its chance is taken to fall only exponentially.
            rarity = np.log(np.maximum(places / cylinders, 1) / FALSE_REGION_CHANCE) / np.log(20)
            needed = rarity * _averaged(correlation, cylinders)
            passes = (kinds[rows] >= _NEW) | (ratios[rows] > needed[groups])
            large = np.minimum(cylinders, np.bincount(groups)) >= _FEWEST_CYLINDERS
            sure = large & (np.bincount(groups, passes * table[rows, _FIRM]) > area_m2 / 2)
            explained += int((large & ~sure).sum()) * (not least)
            order = np.argsort(groups, kind="stable")
            parts = np.split(rows[order], np.bincount(groups).cumsum())
            members += [parts[group] for group in np.flatnonzero(sure)]
            waiting[rows[sure[groups]]] = False

        # Along the rim of a high step, points have no counterpart. They belong to the step.
        moved = np.zeros(len(table), bool)
        for rows in members:
            moved[cells[rows]] |= kinds[rows[0]] < _NEW
        members = [r for r in members if kinds[r[0]] < _NEW or moved[cells[r]].mean() < 0.7]
        members = [r for r in members if _span_m2(table[r]) >= _FEWEST_SPANNED * cylinder_m2]
        members.sort(key=lambda rows: -np.float32(table[rows, _AREA].sum()))
        self._numbers = np.zeros(len(table), np.uint16)
        unmeasured = np.bincount(cells, table[:, _POINTS] * np.isin(kinds, [_UNSEEN, _NEW, _GONE]))
        regions = []
        for number, rows in enumerate(members[:MOST_REGIONS], 1):
            self._numbers[rows] = number
            region = self._region(rows, radius_m, correlation, metres_per_unit)
            partial = unmeasured[cells[rows]].sum() > _UNMEASURED_SHARE * region.points
            regions.append(replace(region, partial=region.kind == "moved" and bool(partial)))
        self._table = table[:0].copy()  # What is left goes to workers, to number the points.
        return regions, explained

    def numbers(self, xyz_m: Floats, found: Fields) -> NDArray[np.uint16]:
        """Return each point's region, counted from 1, or 0. Call ``regions`` first."""
        kinds, numbers = _kinds(found), np.zeros(len(xyz_m), np.uint16)
        rows = np.flatnonzero(kinds > _UNSEEN)
        slots = np.searchsorted(self._keys, self._keys_of(xyz_m[rows], kinds[rows]))
        numbers[rows] = self._numbers[slots]
        return numbers

    def _region(
        self, rows: Integers, radius_m: float, correlation: float, metres_per_unit: Floats
    ) -> ChangedRegion:
        sums, highs = self._table[rows].sum(0), self._table[rows].max(0)
        area_m2, low_m, high_m = sums[_AREA], -highs[_LOW], highs[_HIGH]
        places = np.array([self._middle_m + sums[_PLACE] / area_m2, low_m, high_m])
        boxes = np.r_[places / metres_per_unit, [high_m - low_m]].round(4).tolist()
        figures, kind = [area_m2], np.unravel_index(self._keys[rows[0]], _SHAPE)[0]
        if kind < _NEW:
            volume_m3 = sums[_SWEPT] - sums[_TWICE]
            cylinders = np.minimum(area_m2 / (np.pi * radius_m**2), sums[_POINTS])
            by_level_m3 = sums[_LEVEL] * _averaged(correlation, cylinders)
            # The rim is known only to a cylinder's radius, and the area only from a count.
            by_area_m3 = volume_m3 * np.hypot(radius_m / np.sqrt(area_m2), _COUNT_ERROR)
            doubt_m3 = np.linalg.norm([by_level_m3, by_area_m3, sums[_SLANTED] / 2])
            figures += [*(1000 * sums[[_SWEPT, _LEVEL]] / area_m2), volume_m3, doubt_m3]
        name: Kind = "moved" if kind < _NEW else "appeared" if kind == _NEW else "vanished"
        rounded = (float(f"{each:.5g}") for each in figures)
        return ChangedRegion(name, int(sums[_POINTS]), *boxes, *rounded)

    def _add(self, xyz_m: Floats, kinds: Integers | int, area_m2: Floats, values: Floats) -> None:
        weighted = area_m2[:, None] * np.c_[np.ones(len(xyz_m)), values, xyz_m - self._middle_m]
        self._merge(
            self._keys_of(xyz_m, kinds), np.c_[np.ones(len(xyz_m)), weighted, xyz_m, -xyz_m]
        )

    def _keys_of(self, xyz_m: Floats, kinds: Integers | int) -> Integers:
        cells = np.floor((xyz_m - self._middle_m) / self._cell_m).astype(np.int64) + _SHAPE[1] // 2
        return np.ravel_multi_index((np.broadcast_to(kinds, len(cells)), *cells.T), _SHAPE, "clip")

    def _merge(self, keys: Integers, table: Floats) -> None:
        keys, table = np.r_[self._keys, keys], np.r_[self._table, table]
        while len(keys):
            order = np.argsort(keys, kind="stable")
            self._keys, starts = np.unique(keys[order], return_index=True)
            sums, highs = np.split(table[order], [_HIGH.start], axis=1)
            self._table = np.c_[np.add.reduceat(sums, starts), np.maximum.reduceat(highs, starts)]
            if len(self._keys) <= _MOST_CELLS:
                break
            kinds, *cells = np.unravel_index(self._keys, _SHAPE)
            halved = (each // 2 + _SHAPE[1] // 4 for each in cells)
            keys, table = np.ravel_multi_index((kinds, *halved), _SHAPE), self._table
            self._cell_m *= 2


def _kinds(found: Fields) -> Integers:
    status, significant = found["change_status"], found["significant"] > 0
    cases = [significant & (found["change_mm"] > 0), significant, status == APPEARED]
    cases += [status == VANISHED, status == UNSEEN]
    return np.select(cases, [_FORWARD, _BACK, _NEW, _GONE, _UNSEEN], _STILL)


def _span_m2(cells: Floats) -> float:
    """About the largest flat area that fits in the box round these rows of the table."""
    sides_m = cells[:, _HIGH].max(0) + cells[:, _LOW].max(0)
    return float(np.linalg.norm(sides_m * np.roll(sides_m, 1)))


def _averaged(correlation: float, cylinders: Floats) -> Floats:
    """The error of a mean over so many cylinders, as a share of one cylinder's."""
    return np.sqrt(correlation + (1 - correlation) / np.maximum(cylinders, 1))


def _groups(keys: Integers) -> Integers:
    """Number the groups of cells that touch, even at a corner. ``keys`` are sorted."""
    links = [np.empty((2, 0), np.intp)]
    for x, y, z in list(product((-1, 0, 1), repeat=3))[:13] if len(keys) else ():
        beside = keys + (x * _SHAPE[2] + y) * _SHAPE[3] + z
        found = np.searchsorted(keys, beside) % len(keys)
        links.append(np.array([np.arange(len(keys)), found])[:, keys[found] == beside])
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(keys), len(keys)))
    return connected_components(graph, directed=False)[1]
