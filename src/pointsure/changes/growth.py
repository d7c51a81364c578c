"""Following a change outwards from where it is sure, column by column, to its very edge.

The level of detection is high at edges and corners, and a bowl fades out under it. So the points
that exceed it show where a change is, but not how far it goes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from pointsure.changes.columns import Columns, Raster, Sounding
from pointsure.changes.level import Chance
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.notices import check_cancelled
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.index import PointIndex, nearest_points
from pointsure.geometry.planes import NEARER_PARALLEL, PARALLEL, Planes
from pointsure.geometry.radius import planes_in_radius
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import unit

Excluder = Callable[[Floats, Floats, Floats], Mask]
"""Given the middles of columns, their axis and their change, it marks those not to count."""

AROUND = np.array([step for step in product((-1, 0, 1), repeat=2) if any(step)])

_PROBES, _SPARSE_SHARE, _COLUMN_POINTS, _WIDTH = 200, 0.25, 14, 0.34
"""A column holds so many points in the sparser places. They are so many radii wide, as a standard
deviation, which one scan line is not."""
_RADII = 0.6 * 1.25 ** np.arange(9)
"""The radii that are tried, as multiples of the cylinder's."""
_FLAT_RADII, _FLAT_SCATTERS, _MOST_FLAT_RADII = 0.15, 2.5, 0.5
"""A flat surface scatters by so many radii, or by so many times the seeds' own scatter if that is
more, up to a limit."""
_THICK_RADII = 0.25
"""If both epochs scatter more at the seeds, as in a bush, there are no surfaces to follow."""
_STEP_RADII, _USUAL_COLUMNS, _MOST_COLUMNS = 0.6, 10_000, 40_000
_LEAST_SHARE = 0.02
"""Of the change at the seeds. A heap does not spread over a site that is a millimetre higher."""
_FACING, _ONE_FACE_SHARE = 0.5, 0.75
"""Of the surfaces that face the movement by this cosine, so many are parallel if one face moved."""
_OUTGROWN = 3
"""Seeds with so much less area than the change do not show what columns suit it."""
_SKIRT, _BLIND, _GAP = 1.5, 2, 3
"""How many radii past the change it looks: on ground that both epochs show clearly; where they are
cluttered or empty; and at least, in a gap of one."""


class Seeds(NamedTuple):
    """Places where the change is sure."""

    before_m: Floats
    after_m: Floats
    area_m2: float
    level_m: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Site:
    before: PointIndex
    after: PointIndex
    chance: Chance
    least_m: float
    """The least change that the user cares for."""


class Growth:
    """The columns of one change. Its *members* have changed; the others lie round them."""

    def __init__(self, site: Site, sounding: Sounding, seeds: Seeds, excluder: Excluder) -> None:
        self.site, self.sounding, self.raster = site, sounding, sounding.raster
        self.reach_m = max(sounding.radius_m, self.raster.step_m)
        """How wide a column is, or how far from the next if that is more."""
        self.level_m, self._excluder = seeds.level_m, excluder
        indices, heights_m = self.raster.locate(np.r_[seeds.before_m, seeds.after_m])
        heights_m = heights_m.reshape(2, -1)
        size_m = float(np.mean(heights_m[1] - heights_m[0]))
        self._least_m = max(seeds.level_m, site.least_m, _LEAST_SHARE * size_m)
        self._gap_m = max(_GAP * self.reach_m, min(size_m, seeds.area_m2**0.5))
        self._skirt_m = _SKIRT * self.reach_m

        low_m, high_m = (np.tile(each, 2) for each in np.sort(heights_m, axis=0))
        sown = self._measure(indices, low_m - self.reach_m, high_m + self.reach_m)[0]
        # The others may have looked at the wrong height, so they are left for a neighbour to find.
        changed = sown.change_m > np.maximum(sown.noise_m, max(seeds.level_m, site.least_m))
        self.columns = sown.pick(changed & ~self._excluded(sown))
        self.table = KeyTable(2)
        self.table.add(self.columns.indices)
        self.members = np.ones(len(self.table), bool)
        self.excluded, self.expanded = ~self.members, ~self.members

    def spread(self) -> bool:
        """Return False if that takes too many columns."""
        while len(self.table) <= _MOST_COLUMNS:
            check_cancelled()
            front = self.members & ~self.expanded
            if not front.any():
                apart_m, columns = self.nearest_members()[0], self.columns
                limits_m = np.select(
                    [columns.clear, columns.epochs == 1],
                    [self._skirt_m, self._gap_m],
                    _BLIND * self.reach_m,
                )
                waiting = ~self.expanded & ~self.foreign
                front = waiting & (apart_m < limits_m)
                if not front.any():
                    if not self._fades_on(waiting & columns.clear):
                        return True
                    self._skirt_m += self.reach_m
                    continue
            self._visit(front)
        return False

    @property
    def area_m2(self) -> float:
        return float(self.members.sum() * self.raster.step_m**2)

    @property
    def foreign(self) -> Mask:
        """The columns that belong to something else, such as the pit beside a heap."""
        columns = self.columns
        return self.excluded | (columns.change_m < -np.maximum(columns.noise_m, self._least_m))

    def nearest_members(self) -> tuple[Floats, Rows]:
        """Return each column's distance from the nearest member, and that one's row."""
        flat_m = np.c_[self.columns.indices * self.raster.step_m, np.zeros(len(self.table))]
        apart_m, rows = np.zeros(len(flat_m)), np.arange(len(flat_m), dtype=np.int32)
        found = nearest_points(build_tree(flat_m[self.members]), flat_m[~self.members])
        apart_m[~self.members] = found[0][:, 0]
        rows[~self.members] = np.flatnonzero(self.members)[found[1][:, 0]]
        return apart_m, rows

    def _fades_on(self, rim: Mask) -> bool:
        """A ring as a whole shows a change that is too small for any one column to show."""
        column_m2, chance = self.raster.step_m**2, self.site.chance
        if not rim.any() or self._skirt_m > self.area_m2**0.5 / 2:
            return False
        error_m = self.level_m / 2 * chance.left_in_mean(rim.sum() * column_m2 / chance.cylinder_m2)
        return bool(np.median(self.columns.change_m[rim]) > max(float(error_m), self._least_m / 10))

    def _visit(self, front: Mask) -> None:
        self.expanded |= front
        beside = (self.columns.indices[front, None] + AROUND).reshape(-1, 2)
        new = self.table.find(beside) < 0
        if not new.any():
            return
        parents = np.repeat(np.flatnonzero(front), len(AROUND))[new]
        low_m, high_m = self.columns.low_m[parents], self.columns.high_m[parents]
        found, rows = self._measure(beside[new], low_m, high_m)
        # Apart from a member, one column in forty would join by chance unless it must be surer.
        times = np.where(np.bincount(rows, self.members[parents]) > 0, 1, 2)
        excluded = self._excluded(found) | self._turn_back(found)
        joins = (found.change_m > times * np.maximum(found.noise_m, self._least_m)) & ~excluded
        # Or the columns would climb a fence or a bush, a little further with each step.
        low_m, high_m = (group_maxima(rows, each, len(joins)) for each in (-low_m, high_m))
        free = joins | found.clear
        found = found._replace(
            low_m=np.where(free, found.low_m, -low_m), high_m=np.where(free, found.high_m, high_m)
        )
        self.table.add(found.indices)
        self.columns = self.columns.joined(found)
        self.members, self.excluded = np.r_[self.members, joins], np.r_[self.excluded, excluded]
        self.expanded = np.r_[self.expanded, np.zeros(len(joins), bool)]

    def _measure(self, indices: Integers, low_m: Floats, high_m: Floats) -> tuple[Columns, Rows]:
        """Measure each column once, over all the heights that are given for it."""
        distinct = KeyTable(2)
        rows = distinct.add(indices)
        low_m, high_m = (group_maxima(rows, each, len(distinct)) for each in (-low_m, high_m))
        return self.sounding.measure(distinct.keys, -low_m, high_m), rows

    def _turn_back(self, columns: Columns) -> Mask:
        """Mark the gaps that are none, since the surface lies far on the other side there."""
        turned, gaps = np.zeros(len(columns.clear), bool), columns.epochs == 1
        if gaps.any():
            low_m, high_m = columns.low_m[gaps] - self._gap_m, columns.high_m[gaps] + self._gap_m
            wide = self.sounding.measure(columns.indices[gaps], low_m, high_m)
            turned[gaps] = wide.clear & (wide.change_m < -self.reach_m / 2)
        return turned

    def _excluded(self, columns: Columns) -> Mask:
        middle_m = (columns.before_m + columns.after_m) / 2
        middle_m = np.where(np.isnan(middle_m), (columns.low_m + columns.high_m) / 2, middle_m)
        places_m = self.raster.places_m(columns.indices, middle_m)
        return self._excluder(places_m, self.raster.axes[2], columns.change_m)


def grow(site: Site, seeds: Seeds, excluder: Excluder) -> Growth | None:
    """The columns' axis points the way of the change. Return None if no column shows any."""
    growth = _grow(site, seeds, excluder)
    if not growth or growth.area_m2 < _OUTGROWN * seeds.area_m2:
        return growth
    columns = growth.columns.pick(growth.members)
    before_m = growth.raster.places_m(columns.indices, columns.before_m)
    after_m = growth.raster.places_m(columns.indices, columns.after_m)
    return _grow(site, Seeds(before_m, after_m, growth.area_m2, seeds.level_m), excluder)


def _grow(site: Site, seeds: Seeds, excluder: Excluder) -> Growth | None:
    if not (suited := _column_radius_m(site, seeds)):
        return None
    radius_m, planes = suited
    way = _axis(unit((seeds.after_m - seeds.before_m).sum(0)), planes).round(6)
    least_m, scatter_m = sorted(map(_scatter_m, planes))
    if not way.any() or least_m > _THICK_RADII * radius_m:
        return None
    flat_m = np.clip(_FLAT_SCATTERS * scatter_m / radius_m, _FLAT_RADII, _MOST_FLAT_RADII)
    # Sums over tiles differ in their last digits, which must not move the columns.
    step_m = max(_STEP_RADII * radius_m, float(f"{(seeds.area_m2 / _USUAL_COLUMNS) ** 0.5:.2g}"))
    raster = Raster.along(unit(way), seeds.before_m[0].round(5), step_m)
    while True:
        sounding = Sounding(site.before, site.after, raster, radius_m, float(flat_m * radius_m))
        growth = Growth(site, sounding, seeds, excluder)
        if not growth.members.any():
            return None
        if growth.spread():
            return growth
        raster = replace(raster, step_m=2 * raster.step_m)


def _axis(way: Floats, planes: list[Planes]) -> Floats:
    """Given the mean way of the movement, which edges may have tilted."""
    # Ground is measured upright, so that the side of a trench in a slope does not overhang.
    if max(np.median(np.nan_to_num(abs(each.normals[:, 2]))) for each in planes) > NEARER_PARALLEL:
        return np.array([0, 0, np.copysign(1, way[2])])
    normals = np.concatenate([each.normals[each.flat] for each in planes])
    normals = (normals * np.sign(normals @ way)[:, None])[abs(normals @ way) > _FACING]
    if not len(normals):
        return way
    alike = normals @ normals.T > PARALLEL
    usual = alike[alike.sum(1).argmax()]
    return normals[usual].mean(0) if usual.mean() > _ONE_FACE_SHARE else way


def _column_radius_m(site: Site, seeds: Seeds) -> tuple[float, list[Planes]] | None:
    """The cylinder suits the whole site. Here the points may lie closer, or in lines."""
    rows, first = np.s_[:: len(seeds.before_m) // _PROBES + 1], None
    epochs = (site.before, seeds.before_m[rows]), (site.after, seeds.after_m[rows])
    for times in _RADII:
        radius_m = float(times * site.chance.radius_m)
        planes = [planes_in_radius(index, xyz_m, radius_m) for index, xyz_m in epochs]
        few = min(np.quantile(each.counts, _SPARSE_SHARE) for each in planes) < _COLUMN_POINTS
        if few or (times < 1 and min(map(_scatter_m, planes)) > _FLAT_RADII * radius_m):
            continue
        width_m2 = min(np.median(np.nan_to_num(each.variances_m2[:, 1])) for each in planes)
        if width_m2 >= (_WIDTH * radius_m) ** 2:
            return radius_m, planes
        first = first or (radius_m, planes)
    return first  # The surface itself is narrow.


def _scatter_m(planes: Planes) -> float:
    return float(np.median(np.nan_to_num(planes.variances_m2[:, 2])) ** 0.5)
