"""The thinned scan in which holes are sought, with the normal and the spacing at each place."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pointsure.completeness.spacing import (
    Nearby,
    first_aside,
    gaps_between_lines_m,
    look_nearby,
)
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.groups import linked_groups
from pointsure.geometry.index import PointIndex, nearest_neighbours, nearest_points
from pointsure.geometry.planes import Planes, fit_planes
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import length, unit

NEIGHBOURS = 11
"""A place itself, and those about two cells round it."""
CHUNK = 2**13
UP = np.array([0.0, 0, 1])

_FAR_NEIGHBOURS = 48
"""They reach a line that is twenty cells away."""
_ROUND = 0.12
"""Points fix a plane if their second variance is over this share of the first."""
_FLAT_SHARE = 0.4
"""If fewer places are flat, the noise is nearly as wide as a cell."""
_STRAY = 3.0
"""A stray's spacing is so many times that of the places round it."""


@dataclass(frozen=True, eq=False)
class Places:
    side_m: float
    xyz_m: Floats
    keys: Integers
    counts: Floats
    """Of the tilted cell that each stands for, and of the distinct points in it."""
    distinct_share: float
    """Of the scan's points, about so many are no copies of others."""
    water: Mask
    scanner_m: Floats | None
    neighbours: Rows
    normals: Floats
    """Zero where it is not flat."""
    flat: Mask
    in_line: Mask
    stray: Mask
    spacing_m: Floats
    """The median round it. A stray has its own."""

    def __len__(self) -> int:
        return len(self.xyz_m)

    @classmethod
    def of(cls, thinned: Fields, side_m: float, index: PointIndex) -> Self:
        """Measure the whole scan, which ``index`` holds, at what ``thin`` kept of it."""
        measuring = _Measuring(thinned["xyz_m"], thinned["counts"], index)
        run_in_chunks(measuring.measure, len(thinned["xyz_m"]), CHUNK)
        own_m, neighbours = measuring.spacing_m, measuring.neighbours
        usual_m = medians_among(own_m, neighbours)
        stray = own_m > _STRAY * usual_m
        return cls(
            side_m=side_m,
            counts=thinned["counts"] * measuring.distinct,
            distinct_share=float(np.average(measuring.distinct, weights=thinned["counts"])),
            scanner_m=thinned.get("scanner_m"),
            neighbours=neighbours,
            normals=measuring.normals,
            flat=length(measuring.normals) > 0,
            in_line=measuring.in_line,
            stray=stray,
            spacing_m=np.where(stray, own_m, usual_m),
            **{name: thinned[name] for name in ("xyz_m", "keys", "water")},
        )

    def for_sheets(self) -> Self:
        """Take a haze of loose points for strays, and find the normals of a very noisy scan.

        Both would be wrong for trees that are seen from above.
        """
        places = self._smoothed() if self.flat[~self.stray].mean() < _FLAT_SHARE else self
        loose = np.flatnonzero(self.spacing_m > _STRAY * np.median(self.spacing_m))
        stray = self.stray.copy()
        stray[loose] |= (places.flat & ~self.stray)[self.neighbours[loose]].mean(1) < 0.5
        return replace(places, stray=stray)

    def _smoothed(self) -> Self:
        """Fit to the middles of the neighbourhoods, in which the noise has averaged out."""
        middles_m, normals = np.empty(self.xyz_m.shape), np.zeros(self.xyz_m.shape)

        def average(start: int, stop: int) -> None:
            beside = self.neighbours[start:stop]
            weights = self.counts[beside][:, :, None].astype(float)
            middles_m[start:stop] = (self.xyz_m[beside] * weights).sum(1) / weights.sum(1)

        def fit(start: int, stop: int) -> None:
            beside = self.neighbours[self.neighbours[start:stop], -3:].reshape(stop - start, -1)
            planes = fit_planes(middles_m[beside] - middles_m[start:stop, None])
            normals[start:stop] = np.where(_fix_a_plane(planes)[:, None], planes.normals, 0)

        for step in average, fit:
            run_in_chunks(step, len(self), CHUNK)
        return replace(self, normals=normals, flat=length(normals) > 0)

    @cached_property
    def tree(self) -> Tree:
        return build_tree(self.xyz_m)

    def groups(self, rows: Integers, linked: Mask | None = None) -> Rows:
        """Number those of some places that neighbours join. ``linked`` is (len(rows), k)."""
        numbers = np.zeros(len(self), np.int32)
        numbers[rows] = np.arange(1, len(rows) + 1)
        beside, groups = numbers[self.neighbours[rows]] - 1, np.arange(len(rows), dtype=np.int32)
        joined = (beside >= 0) if linked is None else (beside >= 0) & linked
        # After the nearest few, hardly any link is new. So this needs little memory.
        for columns in np.s_[1:4], np.s_[4:]:
            first, column = np.nonzero(
                joined[:, columns] & (groups[beside[:, columns]] != groups[:, None])
            )
            if len(first):
                second = beside[:, columns][first, column]
                groups = linked_groups(groups[first], groups[second], len(rows))[groups]
        return np.unique(groups, return_inverse=True)[1].astype(np.int32)


def medians_among(values: Floats, neighbours: Rows) -> Floats:
    medians = np.empty(len(values))

    def take(start: int, stop: int) -> None:
        medians[start:stop] = np.sort(values[neighbours[start:stop]])[:, neighbours.shape[1] // 2]

    run_in_chunks(take, len(values), CHUNK)
    return medians


class _Measuring:
    def __init__(self, xyz_m: Floats, counts: Floats, index: PointIndex) -> None:
        self._xyz_m, self._weights, self._index = xyz_m, np.sqrt(counts), index
        self._tree, self.neighbours = build_tree(xyz_m), nearest_neighbours(xyz_m, NEIGHBOURS)
        self.normals, self.spacing_m = np.zeros(xyz_m.shape), np.zeros(len(xyz_m))
        self.in_line, self.distinct = np.zeros(len(xyz_m), bool), np.ones(len(xyz_m))

    def measure(self, start: int, stop: int) -> None:
        """The places' own plane averages noise out. That of the points tells two faces apart."""
        rows = np.s_[start:stop]
        xyz_m, neighbours = self._xyz_m[rows], self.neighbours[rows]
        around_m = self._xyz_m.take(neighbours, axis=0) - xyz_m[:, None]
        nearby = look_nearby(self._index, xyz_m)
        for planes in nearby.planes, fit_planes(around_m, self._weights[neighbours]):
            flat = _fix_a_plane(planes)
            self.normals[rows][flat] = planes.normals[flat]
        piled, self.distinct[rows] = ~(nearby.spacing_m > 0), nearby.distinct
        self.spacing_m[rows] = np.where(piled, length(around_m[:, 2]), nearby.spacing_m)
        if (lined := np.flatnonzero(nearby.in_line)).size:
            self._cross_lines(start + lined, nearby, lined, around_m[lined])

    def _cross_lines(self, rows: Integers, nearby: Nearby, own: Integers, around_m: Floats) -> None:
        """Lines side by side are a surface too, so each gets a neighbour on the next one."""
        xyz_m, lines_m = self._xyz_m[rows], nearby.farthest_m[own]
        columns, across_m = first_aside(around_m, lines_m)
        if (lone := np.flatnonzero(columns < 0)).size:
            far = nearest_points(self._tree, xyz_m[lone], min(_FAR_NEIGHBOURS, len(self._xyz_m)))[1]
            far_m = self._xyz_m[far] - xyz_m[lone, None]
            columns[lone], across_m[lone] = first_aside(far_m, lines_m[lone])
            self.neighbours[rows[lone], -1] = far[np.arange(len(lone)), columns[lone]]
            self.spacing_m[rows[lone]] = length(far_m[:, -1])
        self.in_line[rows], met = True, columns >= 0
        rows, xyz_m, lines_m, across_m = rows[met], xyz_m[met], lines_m[met], across_m[met]
        self.spacing_m[rows] = gaps_between_lines_m(self._index, xyz_m, lines_m, across_m)
        bare = ~self.normals[rows].any(1)
        self.normals[rows[bare]] = unit(np.cross(lines_m[bare], across_m[bare]))


def _fix_a_plane(planes: Planes) -> Mask:
    return planes.flat & (planes.variances_m2[:, 1] > _ROUND * planes.variances_m2[:, 0])
