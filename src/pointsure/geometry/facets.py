"""The large flat pieces of a site, such as walls and floors, among places spread over it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.geometry.groups import (
    group_boxes,
    group_medians,
    group_moments,
    group_sums,
    linked_groups,
)
from pointsure.geometry.planes import CLOSELY_PARALLEL, Planes, plane_axes
from pointsure.geometry.vectors import dot, length

_ROUNDS = 4
"""Linked places may run round a corner. Each round takes one more plane from them."""


@dataclass(frozen=True, eq=False)
class Facets:
    """Each array but the first has a row for each facet, and the largest comes first."""

    of_places: Rows
    """The facet of each place, or -1."""
    counts: Floats
    centres_m: Floats
    axes: Floats
    """(m, 3, 3), as ``plane_axes`` gives them. The normal is of either sign."""
    low_m: Floats
    high_m: Floats
    """(m, 2): the corners of the rectangle round its places, along the first two axes."""

    def __len__(self) -> int:
        return len(self.counts)

    @classmethod
    def of(cls, xyz_m: Floats, numbers: Rows) -> Self:
        """Fit a plane to each group of (n, 3) places. A number of -1 is in none."""
        rows = np.flatnonzero(numbers >= 0)
        _, ranks, counts = np.unique(numbers[rows], return_inverse=True, return_counts=True)
        groups = np.argsort(np.argsort(-counts, kind="stable")).astype(np.int32)[ranks]
        centres_m, normals = _planes_of(xyz_m[rows], groups, len(counts))
        axes = plane_axes(normals)
        along_m = dot(axes[groups, :2], (xyz_m[rows] - centres_m[groups])[:, None])
        of_places = np.full(len(xyz_m), -1, np.int32)
        of_places[rows] = groups
        box_m = group_boxes(groups, along_m, len(counts))
        return cls(of_places, np.sort(counts)[::-1].astype(float), centres_m, axes, *box_m)

    @property
    def corners_m(self) -> Floats:
        """(m, 4, 3): those of each rectangle, in order round it."""
        along_m = np.c_[self.low_m, self.high_m][:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        return self.centres_m[:, None] + along_m @ self.axes[:, :2]

    def joined(self, xyz_m: Floats, tolerance_m: float, gap_m: float, most: int) -> "Facets":
        """Keep the ``most`` largest, and join those in one plane that are under a gap apart."""
        kept = np.arange(len(self)) < most
        numbers = np.where(kept, self.largest_in_plane(kept, tolerance_m, gap_m), -1)
        return Facets.of(xyz_m, np.append(numbers, -1)[self.of_places])

    def largest_in_plane(self, among: Mask, tolerance_m: float, gap_m: float) -> Rows:
        """The facet that each of those marked would join. Any other has its own number."""
        numbers, normals = np.arange(len(self), dtype=np.int32), self.axes[:, 2]
        radii_m, free = length(self.high_m - self.low_m) / 2, among.copy()
        # The larger facet comes first, and has the better plane.
        for number in np.flatnonzero(among):
            if free[number]:
                rows = np.flatnonzero(free & (abs(normals @ normals[number]) > CLOSELY_PARALLEL))
                offsets_m = self.centres_m[rows] - self.centres_m[number]
                near = length(offsets_m) < radii_m[rows] + radii_m[number] + gap_m
                rows = rows[near & (abs(offsets_m @ normals[number]) < tolerance_m)]
                numbers[rows], free[rows] = number, False
        return numbers


def find_facets(
    xyz_m: Floats, neighbours: Rows, planes: Planes, tolerance_m: float, least_places: int
) -> Facets:
    """Group (n, 3) places, given the (n, k) rows of their neighbours and the planes of those.

    A facet's places are linked to each other, and all lie within the tolerance of one plane.
    """
    normals, numbers = planes.normals, np.full(len(xyz_m), -1, np.int32)
    free = planes.flat & (planes.scatter_m < tolerance_m)
    first, second = np.repeat(np.arange(len(xyz_m)), neighbours.shape[1]), neighbours.ravel()
    kept = free[first] & free[second] & (first != second)
    first, second = first[kept], second[kept]
    linked = abs(dot(normals[first], normals[second])) > CLOSELY_PARALLEL
    linked &= abs(dot(normals[first], xyz_m[second] - xyz_m[first])) < tolerance_m
    for _ in range(_ROUNDS):
        linked &= free[first] & free[second]
        groups = linked_groups(first[linked], second[linked], len(xyz_m))
        rows = np.flatnonzero(free & (np.bincount(groups)[groups] >= least_places))
        if not len(rows):
            break
        groups = np.unique(groups[rows], return_inverse=True)[1].astype(np.int32)
        on = _on_main_plane(xyz_m[rows], normals[rows], groups, tolerance_m)
        on &= np.bincount(groups, on)[groups] >= least_places
        numbers[rows[on]], free[rows[on]] = numbers.max() + 1 + groups[on], False
    return Facets.of(xyz_m, numbers)


def _on_main_plane(xyz_m: Floats, normals: Floats, groups: Rows, tolerance_m: float) -> Mask:
    count = groups.max() + 1
    products = group_sums(groups, normals[:, :, None] * normals[:, None], count)
    main = np.linalg.eigh(products)[1][groups, :, 2]
    facing = abs(dot(normals, main)) > CLOSELY_PARALLEL
    heights_m = dot(xyz_m - xyz_m[0], main)
    middles_m = group_medians(groups[facing], heights_m[facing], count)[groups]
    on = facing & (abs(heights_m - middles_m) < 2 * tolerance_m)
    for _ in range(2):
        centres_m, fitted = _planes_of(xyz_m[on], groups[on], count)
        on = facing & (abs(dot(xyz_m - centres_m[groups], fitted[groups])) < tolerance_m)
    return on


def _planes_of(xyz_m: Floats, groups: Rows, count: int) -> tuple[Floats, Floats]:
    origin_m = xyz_m[0] if len(xyz_m) else np.zeros(3)
    found = group_moments(groups, xyz_m - origin_m, count)
    return origin_m + found.centres_m, np.linalg.eigh(found.covariances_m2)[1][:, :, 0]
