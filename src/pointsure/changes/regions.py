"""Grouping changed points into regions, and keeping only those that error cannot explain.

One point in twenty is significant by chance, and shared error puts such points side by side. So a
region must pass a level of its own, which rises with the number of places where it could have
turned up, and falls with its size only as far as the error averages out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.changes.level import Chance
from pointsure.changes.points import APPEARED, UNSEEN, VANISHED
from pointsure.changes.record import Kind
from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields
from pointsure.core.notices import check_cancelled
from pointsure.geometry.cells import POINTS, cell_indices
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.regions import Marked, RegionGrid, grow_regions
from pointsure.geometry.vectors import length

MOST_REGIONS = 1000
FEWEST_CYLINDERS, _FEWEST_SPANNED = 3, 2
"""A region fills so many cylinders and cells, and the box round it spans so many cylinders."""

_SEEN, _UNSEEN = "seen", "unseen"
_KINDS: dict[str, Kind] = {
    "appeared": "appeared",
    "vanished": "vanished",
    "forward": "moved",
    "back": "moved",
    "far forward": "moved",
    "far back": "moved",
}
"""The kind of region that each sort of changed point forms. A heap never joins the pit by it."""
_TESTED = "forward", "back"
"""The sorts that have a level of detection to pass."""

_MOST_CELLS = 500_000
_LEAST_RATIOS = (0, 1.5, 2.5, 4, 8)
"""Of change to level. A strong region may lie inside a weak one that fails, so what is left is
grouped again above each."""
_CYLINDER_POINTS = 4
"""Fewer points in one spot are given more area than they cover, so they count as less."""
_CELL_RADII, _SPARSE_CELL_RADII = 0.6, 0.33
"""Of the disc that gives a core point's area. A cell holds about six, or under two sparse ones."""
_NO_CHANGE = MOST_REGIONS + 1
"""The number of the points whose counterpart is another surface."""
_RIM_SHARE = 0.7
"""What appeared or vanished is only the rim of a step if so many of its cells have also moved."""
_UNMEASURED_SHARE = 0.1
"""A group borders on much that was not measured if its cells hold so many such points for each
of its own."""
_ONE_WAY = 0.5
"""A group goes one way if its mean vector is this share of its mean movement. A tunnel's is not."""


class Group(NamedTuple):
    """Touching cells of one sort of changed point."""

    sort: str
    cells: Marked
    middle_m: Floats
    """The origin of the cells."""
    borders_unmeasured: bool
    lone: bool = False
    """It is only a sparse core point or two, so the scans round it must bear it out."""

    @property
    def kind(self) -> Kind:
        return _KINDS[self.sort]

    @property
    def far(self) -> bool:
        """Its points have no counterpart but a distant one, which may be another thing."""
        return self.kind == "moved" and self.sort not in _TESTED

    def total(self, name: str) -> float:
        return float(self.cells.sums[name].sum())

    def mean(self, name: str) -> float:
        return self.total(name) / self.total("area_m2")

    @property
    def size_m(self) -> float:
        return abs(self.mean("swept_m3"))

    @property
    def goes_one_way(self) -> bool:
        vector_m3 = self.cells.sums["vector_m3"].sum(0)
        return bool(length(vector_m3) >= _ONE_WAY * abs(self.total("swept_m3")))

    @property
    def places_m(self) -> Floats:
        """The middle of each cell's points."""
        return self.middle_m + self._means("place_m3")

    @property
    def ends_m(self) -> tuple[Floats, Floats]:
        """For each cell, where its surface lay before and after it moved."""
        before_m = self.middle_m + self._means("start_m3")
        return before_m, before_m + self._means("vector_m3")

    @property
    def span_m2(self) -> float:
        """About the largest flat area that fits in the box round it."""
        sides_m = self.cells.high_m.max(0) - self.cells.low_m.min(0)
        return float(length(sides_m * np.roll(sides_m, 1)))

    def _means(self, name: str) -> Floats:
        return self.cells.sums[name] / self.cells.sums["area_m2"][:, None]


class ChangeCells:
    """Gathers the points of each tile in cells, then finds the groups, then numbers the points."""

    def __init__(
        self, middle_m: Floats, radius_m: float, disc_m: float, least_mm: float, sparse: bool
    ) -> None:
        """``sparse`` core points lie so far apart that each has a cylinder to itself."""
        cell_m = max(2 * radius_m, (_SPARSE_CELL_RADII if sparse else _CELL_RADII) * disc_m)
        self._middle_m, self._grid, self._least_mm = middle_m, RegionGrid(cell_m), least_mm
        self._sparse = sparse
        self._numbered: dict[str, tuple[KeyTable, NDArray[np.uint16]]] = {}
        """For each sort, the cells that are in a region, and the number of each one's region."""

    @property
    def side_m(self) -> float:
        return self._grid.side_m

    def add(self, xyz_m: Floats, found: Fields) -> None:
        """Count the points of a tile, given what ``Comparison`` found for them."""
        xyz_m, unseen = xyz_m - self._middle_m, found["change_status"] == UNSEEN
        self._grid.count(_SEEN, xyz_m[~unseen])
        self._grid.count(_UNSEEN, xyz_m[unseen])
        for sort, rows in self._changed(found).items():
            self._mark(sort, xyz_m[rows], {name: each[rows] for name, each in found.items()})

    def groups(self, chance: Chance) -> tuple[list[Group], int]:
        """Return the groups that error cannot explain, and how many it can."""
        # A surface crosses one and a half cells for each cell's worth of its area.
        places = self._grid.cell_count(_SEEN) * max(self.side_m**2 / chance.cylinder_m2 / 1.5, 1)
        groups, explained = list[Group](), 0
        lone, points = list[Group](), 1 if self._sparse else _CYLINDER_POINTS
        least_m2 = _FEWEST_SPANNED * chance.cylinder_m2
        for sort, kind in _KINDS.items():
            cells = self._candidates(sort)
            sure, doubted = _sure_groups(cells, sort in _TESTED, chance, places, points)
            found = [Group(sort, each, self._middle_m, self._borders(each)) for each in sure]
            found = [each for each in found if each.span_m2 >= least_m2]
            groups, explained = groups + found, explained + doubted
            if self._sparse and kind == "moved":
                lone += self._lone(sort, found, float(chance.ratio_needed(np.ones(1), places)[0]))
        return groups + lone, explained

    def keep_numbers(self, regions: Sequence[Sequence[Group]], mistaken: Sequence[Group]) -> None:
        """Take each region's groups. Keep only what numbers points, since it goes to workers."""
        for sort in _KINDS:
            cells, of_cell = KeyTable(3), []
            for number, groups in *enumerate(regions, 1), (_NO_CHANGE, mistaken):
                for group in (each for each in groups if each.sort == sort):
                    cells.add(group.cells.indices)
                    of_cell += [number] * len(group.cells)
            self._numbered[sort] = cells, np.array([*of_cell, 0], np.uint16)
        self._grid = RegionGrid(self.side_m)

    def numbers(self, xyz_m: Floats, found: Fields) -> tuple[NDArray[np.uint16], Mask]:
        """Return each point's region, counted from 1, or 0; and mark those of mistaken groups.

        Call ``keep_numbers`` first.
        """
        numbers = np.zeros(len(xyz_m), np.uint16)
        for sort, rows in self._changed(found).items():
            cells, of_cell = self._numbered[sort]
            own = of_cell[cells.find(cell_indices(xyz_m[rows] - self._middle_m, self.side_m))]
            numbers[rows] = np.where(own > 0, own, numbers[rows])
        mistaken = numbers == _NO_CHANGE
        numbers[mistaken] = 0
        return numbers, mistaken

    def _changed(self, found: Fields) -> dict[str, Mask]:
        """Mark the points of each sort in ``_KINDS``."""
        significant, status = found["significant"] > 0, found["change_status"]
        return {
            "appeared": status == APPEARED,
            "vanished": status == VANISHED,
            "forward": significant & (found["change_mm"] > self._least_mm),
            "back": significant & (found["change_mm"] < -self._least_mm),
            "far forward": found["far_mm"] > self._least_mm,
            "far back": found["far_mm"] < -self._least_mm,
        }

    def _mark(self, sort: str, xyz_m: Floats, found: Fields) -> None:
        """Each sum is weighted by the area that a point stands for."""
        area_m2, normals = found["area_m2"].astype(float), found["normal"].astype(float)
        change_m, lod_m, start_m = (
            np.nan_to_num(found[name]).astype(float) / 1000
            for name in ("change_mm" if sort in _TESTED else "far_mm", "lod95_mm", "start_mm")
        )
        sums = {
            "area_m2": area_m2,
            "firm_m2": area_m2 * found["firm"],
            "ratio_m2": area_m2 * (abs(change_m) / np.maximum(lod_m, 1e-9)),
            "swept_m3": area_m2 * change_m,
            "square_m4": area_m2 * change_m**2,
            "level_m3": area_m2 * lod_m,
            "relief_m3": area_m2 * np.where(found["reshaped"], found["relief_mm"], 0) / 1000,
            "facing_m2": area_m2[:, None] * normals,
            "vector_m3": (area_m2 * change_m)[:, None] * normals,
            "place_m3": area_m2[:, None] * xyz_m,
            "start_m3": area_m2[:, None] * (xyz_m + start_m[:, None] * normals),
        }
        self._grid.mark(sort, xyz_m, sums)
        self._grid.limit_cells(_MOST_CELLS)

    def _candidates(self, sort: str) -> Marked:
        """The cells that may be in a region. One has moved only if half of its points have."""
        cells = self._grid.marked(sort)
        if sort not in _TESTED:
            return cells
        return cells.pick(2 * cells.points >= self._grid.points_in(_SEEN, cells.indices))

    def _lone(self, sort: str, groups: Sequence[Group], least_ratio: float) -> list[Group]:
        """The cells that are in none of these groups, but are far beyond chance by themselves."""
        cells, taken = self._grid.marked(sort), KeyTable(3)
        if not len(cells):
            return []
        for group in groups:
            taken.add(group.cells.indices)
        ratios = cells.sums["ratio_m2"] / np.maximum(cells.sums["area_m2"], 1e-30)
        strong = (ratios > least_ratio) & (cells.sums["firm_m2"] > 0)
        rows = np.flatnonzero(strong & (taken.find(cells.indices) < 0))
        rows = rows[np.argsort(-ratios[rows].astype(np.float32), kind="stable")[:MOST_REGIONS]]
        return [Group(sort, cells.pick([row]), self._middle_m, False, lone=True) for row in rows]

    def _borders(self, cells: Marked) -> bool:
        sorts = _UNSEEN, "appeared", "vanished"
        unmeasured = sum(self._grid.points_in(sort, cells.indices).sum() for sort in sorts)
        return bool(unmeasured > _UNMEASURED_SHARE * cells.sums[POINTS].sum())


def without_rims(groups: Sequence[Group], moved: Sequence[Group]) -> list[Group]:
    """Along the rim of a high step, points have no counterpart. They belong to the step."""
    cells = KeyTable(3)
    for group in moved:
        if not group.far:
            cells.add(group.cells.indices)
    return [
        group
        for group in groups
        if group.kind == "moved" or np.mean(cells.find(group.cells.indices) >= 0) < _RIM_SHARE
    ]


def _sure_groups(
    cells: Marked, tested: bool, chance: Chance, places: float, cylinder_points: int
) -> tuple[list[Marked], int]:
    """Return the groups that error cannot explain, and count the large ones that it can."""
    groups, doubted = [], 0
    if not len(cells):
        return [], 0
    ratios = cells.sums["ratio_m2"] / np.maximum(cells.sums["area_m2"], 1e-30)
    waiting = np.ones(len(cells), bool)
    for least in _LEAST_RATIOS if tested else [0]:
        check_cancelled()
        rows = np.flatnonzero(waiting & (ratios >= least))
        numbers = grow_regions(cells.indices[rows], corners=True)
        firm_m2 = cells.sums["firm_m2"][rows]
        group_m2, points = np.bincount(numbers, firm_m2), np.bincount(numbers, cells.points[rows])
        cylinders = np.minimum(group_m2 / chance.cylinder_m2, points / cylinder_points).clip(1e-9)
        sure = large = np.minimum(cylinders, np.bincount(numbers)) >= FEWEST_CYLINDERS
        if tested:
            over = ratios[rows] > chance.ratio_needed(cylinders, places)[numbers]
            sure = large & (np.bincount(numbers, firm_m2 * over) > group_m2 / 2)
        if least == 0:
            doubted = int((large & ~sure).sum())
        order, starts = group_rows(numbers, len(sure))
        for number in np.flatnonzero(sure):
            groups.append(cells.pick(rows[order[starts[number] : starts[number + 1]]]))
        waiting[rows[sure[numbers]]] = False
    return groups, doubted
