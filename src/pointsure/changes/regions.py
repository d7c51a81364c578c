"""Grouping changed points into regions, and keeping only those that error cannot explain.

One point in twenty is significant by chance, and shared error puts such points side by side. So a
region must pass a level of its own, which rises with the number of places where it could have
turned up, and falls with its size only as far as the error averages out.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.changes.points import APPEARED, UNSEEN, VANISHED
from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields
from pointsure.core.notices import check_cancelled
from pointsure.geometry.cells import POINTS, cell_indices
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.regions import Marked, Place, RegionGrid, grow_regions
from pointsure.geometry.vectors import length
from pointsure.stats.regions import PLACE_COLUMNS

Kind = Literal["moved", "appeared", "vanished"]

COLUMNS = (
    "region", "kind", "points", "area_m2", "mean_mm", "lod95_mm", "volume_m3", "volume_u95_m3",
    "partial", *PLACE_COLUMNS,
)  # fmt: skip
MOST_REGIONS, FALSE_REGION_CHANCE = 1000, 0.05

_SEEN, _UNSEEN = "seen", "unseen"
_KINDS: dict[str, Kind] = {
    "forward": "moved",
    "back": "moved",
    "appeared": "appeared",
    "vanished": "vanished",
}
"""The kind of region that each sort of changed point forms. A heap never joins the pit by it."""

_MOST_CELLS = 500_000
_LEAST_RATIOS = (0, 1.5, 2.5, 4, 8)
"""Of change to level. A strong region may lie inside a weak one that fails, so what is left is
grouped again above each."""
_FEWEST_CYLINDERS, _FEWEST_SPANNED = 3, 2
"""A region fills so many cylinders and cells, and the box round it spans so many cylinders."""
_CYLINDER_POINTS = 4
"""Fewer points in one spot are given more area than they cover, so they count as less."""
_RIM_SHARE = 0.7
"""What appeared or vanished is only the rim of a step if so many of its cells have also moved."""
_UNMEASURED_SHARE = 0.1
"""A region is partial if its cells hold this many unmeasured points for each of its own."""
_COUNT_ERROR = 0.05
"""The share by which an area may be off, since it comes from a count of points."""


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


class _Group(NamedTuple):
    """Touching cells of one sort of changed point."""

    sort: str
    cells: Marked

    @property
    def moved(self) -> bool:
        return _KINDS[self.sort] == "moved"

    def total(self, name: str) -> float:
        return float(self.cells.sums[name].sum())

    @property
    def span_m2(self) -> float:
        """About the largest flat area that fits in the box round it."""
        sides_m = self.cells.high_m.max(0) - self.cells.low_m.min(0)
        return float(length(sides_m * np.roll(sides_m, 1)))


@dataclass(frozen=True)
class _Chance:
    """What error alone could make of a site."""

    radius_m: float
    correlation: float
    """The share of the error that neighbouring cylinders have in common."""
    places: float
    """How many separate cylinders the site has."""

    @property
    def cylinder_m2(self) -> float:
        return np.pi * self.radius_m**2

    def left_in_mean(self, cylinders: Any) -> Floats:
        """The error of a mean over so many cylinders, as a share of one cylinder's."""
        return np.sqrt(self.correlation + (1 - self.correlation) / np.maximum(cylinders, 1))

    def ratio_needed(self, cylinders: Floats) -> Floats:
        """The ratio of change to level that error hardly reaches, in a group of this size."""
        # Real error has long tails, so its chance is taken to fall only exponentially.
        tries = np.maximum(self.places / cylinders, 1)
        return np.log(tries / FALSE_REGION_CHANCE) / np.log(20) * self.left_in_mean(cylinders)


class ChangeCells:
    """Gathers the points of each tile in cells, then finds the regions, then numbers the points."""

    def __init__(self, middle_m: Floats, cell_m: float) -> None:
        self._middle_m, self._grid = middle_m, RegionGrid(cell_m)
        self._numbered: dict[str, tuple[KeyTable, NDArray[np.uint16]]] = {}
        """For each sort, the cells that are in a region, and the number of each one's region."""

    def add(self, xyz_m: Floats, found: Fields) -> None:
        """Count the points of a tile, given what ``Comparison.measure_core`` found for them."""
        xyz_m, unseen = xyz_m - self._middle_m, found["change_status"] == UNSEEN
        self._grid.count(_SEEN, xyz_m[~unseen])
        self._grid.count(_UNSEEN, xyz_m[unseen])
        for sort, rows in _changed(found).items():
            self._mark(sort, xyz_m[rows], {name: each[rows] for name, each in found.items()})

    def add_vanished(self, xyz_m: Floats, area_m2: Floats) -> None:
        """Count what ``Comparison.find_vanished`` found in a tile of BEFORE."""
        xyz_m, zeros = xyz_m - self._middle_m, np.zeros(len(xyz_m))
        found = dict.fromkeys(("change_mm", "lod95_mm", "slant"), zeros)
        self._grid.count(_SEEN, xyz_m)
        self._mark("vanished", xyz_m, found | {"area_m2": area_m2, "firm": np.ones(len(xyz_m))})

    def regions(
        self, radius_m: float, correlation: float, metres_per_unit: Floats
    ) -> tuple[list[ChangedRegion], int]:
        """Return the regions, largest first, and how many groups error can explain."""
        # A surface crosses one and a half cells for each cell's worth of its area.
        cylinders_in_cell = max(self._grid.side_m**2 / (np.pi * radius_m**2) / 1.5, 1)
        chance = _Chance(radius_m, correlation, self._grid.cell_count(_SEEN) * cylinders_in_cell)
        groups, explained = list[_Group](), 0
        for sort in _KINDS:
            sure, doubted = _sure_groups(sort, self._candidates(sort), chance)
            groups += sure
            explained += doubted

        least_m2 = _FEWEST_SPANNED * chance.cylinder_m2
        groups = [each for each in _without_rims(groups) if each.span_m2 >= least_m2]
        # In 32 bits, the rounding of the sums cannot change the order.
        groups.sort(key=lambda each: -np.float32(each.total("area_m2")))
        groups = groups[:MOST_REGIONS]
        regions = [self._region(each, chance, metres_per_unit) for each in groups]
        self._keep_numbers(groups)
        return regions, explained

    def numbers(self, xyz_m: Floats, found: Fields) -> NDArray[np.uint16]:
        """Return each point's region, counted from 1, or 0. Call ``regions`` first."""
        numbers = np.zeros(len(xyz_m), np.uint16)
        for sort, rows in _changed(found).items():
            cells, of_cell = self._numbered[sort]
            indices = cell_indices(xyz_m[rows] - self._middle_m, self._grid.side_m)
            numbers[rows] = of_cell[cells.find(indices)]
        return numbers

    def _mark(self, sort: str, xyz_m: Floats, found: Fields) -> None:
        """Each sum is weighted by the area that a point stands for."""
        area_m2, slant = found["area_m2"].astype(float), found["slant"]
        change_m, lod_m = (np.nan_to_num(found[name]) / 1000 for name in ("change_mm", "lod95_mm"))
        sums = {
            "area_m2": area_m2,
            "firm_m2": area_m2 * found["firm"],
            "ratio_m2": area_m2 * (abs(change_m) / np.maximum(lod_m, 1e-9)),
            "swept_m3": area_m2 * change_m,
            "level_m3": area_m2 * lod_m,
            "swept_twice_m3": area_m2 * (change_m * slant.clip(0)),
            "slanted_m3": area_m2 * abs(change_m * slant),
            "place_m3": area_m2[:, None] * xyz_m,
        }
        self._grid.mark(sort, xyz_m, sums)
        self._grid.limit_cells(_MOST_CELLS)

    def _candidates(self, sort: str) -> Marked:
        """The cells that may be in a region. One has moved only if half of its points have."""
        cells = self._grid.marked(sort)
        if _KINDS[sort] != "moved":
            return cells
        return cells.pick(2 * cells.points >= self._grid.points_in(_SEEN, cells.indices))

    def _region(self, group: _Group, chance: _Chance, metres_per_unit: Floats) -> ChangedRegion:
        cells, points, area_m2 = group.cells, group.total(POINTS), group.total("area_m2")
        place = Place.of(
            self._middle_m + cells.sums["place_m3"].sum(0) / area_m2,
            self._middle_m + cells.low_m.min(0),
            self._middle_m + cells.high_m.max(0),
            metres_per_unit,
        )
        region = ChangedRegion(
            _KINDS[group.sort], int(points), **place._asdict(), area_m2=_rounded(area_m2)
        )
        if not group.moved:
            return region
        volume_m3 = group.total("swept_m3") - group.total("swept_twice_m3")
        unmeasured = sum(
            self._grid.points_in(sort, cells.indices).sum()
            for sort in (_UNSEEN, "appeared", "vanished")
        )
        return replace(
            region,
            mean_mm=_rounded(1000 * group.total("swept_m3") / area_m2),
            lod95_mm=_rounded(1000 * group.total("level_m3") / area_m2),
            volume_m3=_rounded(volume_m3),
            volume_u95_m3=_rounded(_volume_doubt_m3(group, volume_m3, chance)),
            partial=bool(unmeasured > _UNMEASURED_SHARE * points),
        )

    def _keep_numbers(self, groups: list[_Group]) -> None:
        """Keep only what numbers the points, since it goes to every worker."""
        for sort in _KINDS:
            cells, of_cell = KeyTable(3), []
            for number, group in enumerate(groups, 1):
                if group.sort == sort:
                    cells.add(group.cells.indices)
                    of_cell += [number] * len(group.cells)
            self._numbered[sort] = cells, np.array([*of_cell, 0], np.uint16)
        self._grid = RegionGrid(self._grid.side_m)


def _changed(found: Fields) -> dict[str, Mask]:
    """Mark the points of each sort in ``_KINDS``."""
    significant, status = found["significant"] > 0, found["change_status"]
    return {
        "forward": significant & (found["change_mm"] > 0),
        "back": significant & (found["change_mm"] < 0),
        "appeared": status == APPEARED,
        "vanished": status == VANISHED,
    }


def _sure_groups(sort: str, cells: Marked, chance: _Chance) -> tuple[list[_Group], int]:
    """Return the groups that error cannot explain, and count the large ones that it can."""
    groups, doubted = [], 0
    if not len(cells):
        return [], 0
    ratios = cells.sums["ratio_m2"] / np.maximum(cells.sums["area_m2"], 1e-30)
    waiting = np.ones(len(cells), bool)
    for least in _LEAST_RATIOS:
        check_cancelled()
        rows = np.flatnonzero(waiting & (ratios >= least))
        numbers = grow_regions(cells.indices[rows], corners=True)
        firm_m2 = cells.sums["firm_m2"][rows]
        group_m2, points = np.bincount(numbers, firm_m2), np.bincount(numbers, cells.points[rows])
        cylinders = np.minimum(group_m2 / chance.cylinder_m2, points / _CYLINDER_POINTS).clip(1e-9)
        large = np.minimum(cylinders, np.bincount(numbers)) >= _FEWEST_CYLINDERS
        if _KINDS[sort] == "moved":
            over = ratios[rows] > chance.ratio_needed(cylinders)[numbers]
            sure = large & (np.bincount(numbers, firm_m2 * over) > group_m2 / 2)
        else:  # What only one epoch has, has no level to pass.
            sure = large
        if least == 0:
            doubted = int((large & ~sure).sum())
        order, starts = group_rows(numbers, len(sure))
        for number in np.flatnonzero(sure):
            groups.append(
                _Group(sort, cells.pick(rows[order[starts[number] : starts[number + 1]]]))
            )
        waiting[rows[sure[numbers]]] = False
    return groups, doubted


def _without_rims(groups: list[_Group]) -> list[_Group]:
    """Along the rim of a high step, points have no counterpart. They belong to the step."""
    moved = KeyTable(3)
    for group in groups:
        if group.moved:
            moved.add(group.cells.indices)
    return [
        group
        for group in groups
        if group.moved or np.mean(moved.find(group.cells.indices) >= 0) < _RIM_SHARE
    ]


def _volume_doubt_m3(group: _Group, volume_m3: float, chance: _Chance) -> float:
    area_m2 = group.total("area_m2")
    cylinders = min(area_m2 / chance.cylinder_m2, group.total(POINTS))
    by_level_m3 = group.total("level_m3") * float(chance.left_in_mean(cylinders))
    # The rim is known only to a cylinder's radius.
    by_area_m3 = volume_m3 * np.hypot(chance.radius_m / np.sqrt(area_m2), _COUNT_ERROR)
    return float(np.linalg.norm([by_level_m3, by_area_m3, group.total("slanted_m3") / 2]))


def _rounded(figure: float) -> float:
    return float(f"{figure:.5g}")
