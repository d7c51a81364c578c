"""Figures for groups of rows: the points of a cell, a facet, a pass or a region.

``groups`` is (n,), and gives each row's number, from 0 to under ``count``. Each result has a row
for every number, whether or not it occurs.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.jit import kernel, lean_kernel

Groups = NDArray[np.integer]


class Moments(NamedTuple):
    """They are zeros for a group that is empty."""

    counts: Floats
    centres_m: Floats
    """(count, 3)"""
    covariances_m2: Floats
    """(count, 3, 3)"""


def add_to_groups(totals: NDArray[Any], groups: Groups, values: NDArray[Any]) -> None:
    """Add each row of ``values`` to its group's row of ``totals``, which is C-ordered."""
    _add_rows(*_as_tables(totals, groups, values))


def raise_in_groups(highs: NDArray[Any], groups: Groups, values: NDArray[Any]) -> None:
    """Raise each group's row of ``highs``, which is C-ordered, to its rows of ``values``."""
    _raise_rows(*_as_tables(highs, groups, values))


def group_sums(groups: Groups, values: NDArray[Any], count: int) -> NDArray[Any]:
    """Add up (n, ...) values in float64, or in complex128 if they are complex."""
    totals = np.zeros((count, *values.shape[1:]), np.result_type(values, np.float64))
    add_to_groups(totals, groups, values)
    return totals


def group_means(groups: Groups, values: NDArray[Any], count: int) -> Floats:
    """Average (n, ...) values. An empty group gets zeros."""
    sizes = np.bincount(groups, minlength=count).clip(1)
    return (group_sums(groups, values, count).T / sizes).T


def group_maxima(groups: Groups, values: NDArray[Any], count: int) -> Floats:
    """The largest of (n, ...) values. An empty group gets minus infinity."""
    highs = np.full((count, *values.shape[1:]), -np.inf)
    raise_in_groups(highs, groups, values)
    return highs


def group_boxes(groups: Groups, xyz: NDArray[Any], count: int) -> tuple[Floats, Floats]:
    """The low and the high corner, each (count, 3), of the box round each group's points."""
    return -group_maxima(groups, -xyz, count), group_maxima(groups, xyz, count)


def group_medians(groups: Groups, values: Floats, count: int, least: int = 1) -> Floats:
    """The median of (n,) values. A group of fewer than ``least`` gets NaN."""
    ordered = np.r_[values[np.lexsort((values, groups))], np.nan]
    sizes = np.bincount(groups, minlength=count)
    starts = sizes.cumsum() - sizes
    medians = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
    return np.where(sizes >= least, medians, np.nan)


def group_moments(groups: Groups, xyz_m: Floats, count: int) -> Moments:
    """Where each group's (n, 3) points lie. Give them about an origin that is near them."""
    sums = np.zeros((count, 4, 4))
    _, numbers, points_m = _as_tables(sums, groups, xyz_m)
    _add_products(sums, numbers, points_m)
    counts = sums[:, 3, 3]
    means = sums / counts.clip(1)[:, None, None]
    centres_m = means[:, 3, :3]
    return Moments(counts, centres_m, means[:, :3, :3] - centres_m[:, :, None] * centres_m[:, None])


@kernel
def group_rows(groups: Rows, count: int) -> tuple[Rows, Integers]:
    """Return the rows in the order of their groups, and where each group starts among them."""
    starts = np.zeros(count + 2, np.int64)
    for group in groups:
        starts[group + 2] += 1
    for group in range(count):
        starts[group + 2] += starts[group + 1]
    rows = np.empty(len(groups), np.int32)
    for row in range(len(groups)):
        rows[starts[groups[row] + 1]] = row
        starts[groups[row] + 1] += 1
    return rows, starts[:-1]


def first_rows(groups: Rows, count: int, most: int) -> Rows:
    """Return the first ``most`` rows of each group, by group."""
    rows, starts = group_rows(groups, count)
    return rows[np.arange(len(rows)) - starts[groups[rows]] < most]


def linked_groups(first: Groups, second: Groups, size: int) -> Rows:
    """Give one number to all those of ``size`` things that the links ``first``-``second`` join."""
    links = coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def k_means(points: NDArray[np.floating], start: NDArray[np.floating], rounds: int) -> Floats:
    """Move (k, d) means to the middles of the (n, d) points nearest them. Unused ones drop out."""
    points, means = points.astype(np.float64), start.astype(np.float64)
    for _ in range(rounds):
        halves = np.square(means).sum(1) / 2
        blocks = np.array_split(points, len(points) // 512 + 1)  # The scores stay in the cache.
        nearest = np.concatenate([(block @ means.T - halves).argmax(1) for block in blocks])
        used, groups = np.unique(nearest, return_inverse=True)
        means = group_means(groups, points, len(used))
    return means


def _as_tables(
    totals: NDArray[Any], groups: Groups, values: NDArray[Any]
) -> tuple[NDArray[Any], Rows, NDArray[Any]]:
    """Kernels check no bounds, and are compiled anew for each type and layout that they meet."""
    in_range = not len(groups) or 0 <= groups.min() <= groups.max() < len(totals)
    if not in_range or len(groups) != len(values):
        raise ValueError(f"Give each of {len(values)} rows one of {len(totals)} groups.")
    kind = np.float32 if values.dtype == np.float32 else totals.dtype
    return (
        totals.reshape(len(totals), math.prod(totals.shape[1:])),
        np.require(groups, np.int32, ["C", "W"]),
        np.require(values, kind, ["C", "W"]).reshape(len(values), math.prod(values.shape[1:])),
    )


@lean_kernel
def _add_rows(totals: NDArray[Any], groups: Rows, values: NDArray[Any]) -> None:
    for row in range(len(values)):
        own, total = values[row], totals[groups[row]]
        for column in range(len(own)):
            total[column] += own[column]


@lean_kernel
def _raise_rows(highs: NDArray[Any], groups: Rows, values: NDArray[Any]) -> None:
    for row in range(len(values)):
        own, high = values[row], highs[groups[row]]
        for column in range(len(own)):
            high[column] = max(high[column], own[column])


@lean_kernel
def _add_products(sums: Floats, groups: Rows, xyz_m: Floats) -> None:
    for row in range(len(xyz_m)):
        point = (xyz_m[row, 0], xyz_m[row, 1], xyz_m[row, 2], 1.0)
        for i in range(4):
            for j in range(4):
                sums[groups[row], i, j] += point[i] * point[j]
