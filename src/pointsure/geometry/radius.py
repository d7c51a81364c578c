"""Exact queries within a radius, or within a cylinder, over a cloud in any number of tiles.

A point on the boundary is inside. A cylinder runs ``depth_m`` each way from its centre, along an
axis of any length; an axis that is zero or NaN finds nothing. Tiles change no bit of a result,
apart from the tile and row that name a point.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.errors import InputError, check_positive
from pointsure.core.lanes import WIDTH
from pointsure.core.threads import run_in_chunks
from pointsure.geometry._kernels import cylinders as kernels
from pointsure.geometry._kernels.cylinders import Cylinders
from pointsure.geometry._kernels.kdtree import (
    STACK_SIZE,
    STEPS_PER_M,
    KdTree,
    grow_tree,
    to_lattice,
)
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import Planes
from pointsure.geometry.tree import as_coordinates

_CHUNK = 4096


class Neighbours(NamedTuple):
    """Those of query ``i`` are ``starts[i]:starts[i + 1]`` of each other array, nearest first."""

    starts: Integers
    offsets_m: Floats
    """(m, 3): from the query to the point."""
    tiles: Integers
    rows: Integers
    """The point's row in its tile."""


class Heights(NamedTuple):
    """The heights of each cylinder's points, along its axis from its centre."""

    counts: Integers
    mean_m: Floats
    variance_m2: Floats
    """The sample variance: NaN for under two points."""


class GroupSums(NamedTuple):
    """Each is (n, groups): a sum over those of a cylinder's points that are in the group."""

    counts: Floats
    heights_m: Floats
    values: Floats


def points_in_radius(index: PointIndex, xyz_m: ArrayLike, radius_m: float) -> Neighbours:
    return _list(index, _balls(xyz_m, radius_m))


def points_in_cylinder(
    index: PointIndex, xyz_m: ArrayLike, axes: ArrayLike, radius_m: float, depth_m: float
) -> Neighbours:
    return _list(index, _cylinders(xyz_m, axes, radius_m, depth_m))


def planes_in_radius(index: PointIndex, xyz_m: ArrayLike, radius_m: float) -> Planes:
    """Fit a plane round each query, without listing its points. A line's normal is NaN."""
    balls = _balls(xyz_m, radius_m)
    size = len(balls.centres)
    sums = np.zeros((size + -size % WIDTH, 16))
    for _, tree in _trees(index, balls):
        _run(kernels.add_moments, tree, balls, sums)
    count, found = sums[:, 3], np.empty((6, len(sums)))
    scatter = np.empty_like(found)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums[:, :3] / count[:, None]
        for entry, (a, b) in enumerate([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]):
            scatter[entry] = sums[:, 4 + 4 * a + b] - sums[:, a] * mean[:, b]
        kernels.decompose(scatter, found)
        variances = found[3:] * np.where(count > 1, scatter[:3].sum(0) / (count - 1), np.nan)
    # What is left across a line is the rounding of the sums, and must not pass for a normal.
    found[:3, ~(variances[1] > 1e-8 * balls.radius**2)] = np.nan
    return Planes(
        counts=count[:size].astype(np.int64),
        centroid_m=mean[:size] / STEPS_PER_M,
        normals=np.ascontiguousarray(found[:3, :size].T),
        variances_m2=np.ascontiguousarray(variances[:, :size].T) / STEPS_PER_M**2,
    )


def heights_in_cylinder(
    index: PointIndex, xyz_m: ArrayLike, axes: ArrayLike, radius_m: float, depth_m: float
) -> Heights:
    """Summarise each cylinder as M3C2 does, without listing its points."""
    cylinders = _cylinders(xyz_m, axes, radius_m, depth_m)
    rows = cylinders.centres[:, 3].astype(np.intp)
    table = np.zeros((len(rows) + -len(rows) % WIDTH, 10))
    table[: len(rows), :3] = cylinders.centres[:, :3]
    table[: len(rows), 3:6], table[len(rows) :, 3:6] = cylinders.axes[rows, :3], np.nan
    groups = table.reshape(-1, WIDTH, 10).transpose(0, 2, 1).copy()

    def task(tree: KdTree, start: int, stop: int) -> None:
        stack = np.empty(STACK_SIZE, np.int32)
        kernels.add_heights(tree, groups[start:stop], cylinders.radius, cylinders.depth, stack)

    for _, tree in _trees(index, cylinders):
        run_in_chunks(partial(task, tree), len(groups), _CHUNK // WIDTH)
    count, total, squares, rest = sums = np.empty((4, len(rows)))
    sums[:, rows] = groups[:, 6:].transpose(1, 0, 2).reshape(4, -1)[:, : len(rows)]
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        variance = np.where(count > 1, (squares - total * mean + rest) / (count - 1), np.nan)
    return Heights(count.astype(np.int64), mean / STEPS_PER_M, variance.clip(0) / STEPS_PER_M**2)


def sums_by_group(
    index: PointIndex,
    xyz_m: ArrayLike,
    axes: ArrayLike,
    radius_m: float,
    depth_m: float,
    tags_of: Callable[[int], NDArray[np.int32]],
    groups: int,
) -> GroupSums:
    """``tags_of`` gives (rows, 2) for a tile: each point's group, under ``groups``, and a value."""
    cylinders = _cylinders(xyz_m, axes, radius_m, depth_m)
    sums = np.zeros((len(cylinders.centres), groups, 3))
    for number, tree in _trees(index, cylinders):
        _run(kernels.add_by_group, tree, cylinders, tags_of(number), sums)
    return GroupSums(sums[..., 0], sums[..., 1] / STEPS_PER_M, sums[..., 2])


def _steps(name: str, length_m: float) -> float:
    check_positive(name, length_m)
    return max(float(np.rint(length_m * STEPS_PER_M)), 1.0)


def _balls(xyz_m: ArrayLike, radius_m: float) -> Cylinders:
    centres = grow_tree(to_lattice(xyz_m)).points  # In tree order, queries share the cache.
    return Cylinders(centres, np.zeros(centres.shape), _steps("radius_m", radius_m), 0.0)


def _cylinders(xyz_m: ArrayLike, axes: ArrayLike, radius_m: float, depth_m: float) -> Cylinders:
    balls, axes = _balls(xyz_m, radius_m), as_coordinates(axes)
    if len(axes) != len(balls.centres):
        raise InputError(
            f"There are {len(axes)} axes for {len(balls.centres)} points; pass one each."
        )
    with np.errstate(invalid="ignore"):
        balls.axes[:, :3] = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return balls._replace(depth=_steps("depth_m", depth_m))


def _trees(index: PointIndex, cylinders: Cylinders) -> Iterator[tuple[int, KdTree]]:
    forest, reach2 = index.forest, np.array([(cylinders.radius + cylinders.depth) ** 2])
    return ((n, forest.open_tree(n)) for n in forest.trees_near(cylinders.centres, reach2))


def _run(kernel: Callable[..., None], tree: KdTree, cylinders: Cylinders, *out: Any) -> None:
    def task(start: int, stop: int) -> None:
        chunk = cylinders._replace(centres=cylinders.centres[start:stop])
        kernel(tree, chunk, np.empty(STACK_SIZE, np.int32), *out)

    run_in_chunks(task, len(cylinders.centres), _CHUNK)


def _list(index: PointIndex, cylinders: Cylinders) -> Neighbours:
    size = len(cylinders.centres)
    parts = [(np.empty(0, np.int64), np.empty((0, 4)), np.empty(0, np.int64))]
    for number, tree in _trees(index, cylinders):
        counts = np.zeros(size, np.int64)
        _run(kernels.list_points, tree, cylinders, counts, np.empty(0, np.int32))
        positions = np.empty(counts.sum(), np.int32)
        _run(kernels.list_points, tree, cylinders, counts.cumsum() - counts, positions)
        queries = np.repeat(np.arange(size), counts)
        parts.append((queries, tree.points[positions], np.full(len(positions), number)))
    queries, points, tiles = map(np.concatenate, zip(*parts, strict=True))
    offsets = points[:, :3] - cylinders.centres[np.argsort(cylinders.centres[:, 3])[queries], :3]
    order = np.lexsort((*offsets.T, (offsets**2).sum(1), queries))
    starts = np.searchsorted(queries[order], np.arange(size + 1))
    rows = points[order, 3].astype(np.int64)
    return Neighbours(starts, offsets[order] / STEPS_PER_M, tiles[order], rows)
