"""The cells of each size that the voxel network works on, each with a normal and its neighbours.

Lengths are in voxels.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.core.jit import inline_part, kernel, lean_kernel
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.index import nearest_neighbours
from pointsure.labels.averages import average
from pointsure.labels.grid import cell_means, cells

LEVEL_SIDES = (2, 4, 8, 16)
"""The side of a cell on each level."""
PILLAR_HEIGHT = 8
"""A pillar is as wide as the finest cells, and this many of them high."""
GRAPH_NEIGHBOURS = 12
GRAPH_REACH = 3.0
"""A neighbour that is more than this many cells away is left out, which bounds the halo."""
EDGE_INPUTS = 7
LINK_INPUTS = 4

_CHUNK = 16384


@dataclass
class PyramidLevel:
    """Cells of one size. Links and edges are large, and so are made for a few rows at a time."""

    side: float
    finer: Floats
    parent: Integers
    """The cell that holds each of the ``finer`` cells."""
    centres: Floats
    normals: Floats
    neighbours: NDArray[np.int32]

    def links(self, rows: slice | Integers) -> Singles:
        """Describe where some of the finer cells lie in their parents."""
        finer, parent = self.finer[rows], self.parent[rows]
        links = np.empty((len(parent), LINK_INPUTS), np.float32)
        offsets(finer, parent, self.centres, self.normals, self.side, links)
        return links

    def edges(self, rows: slice | Integers) -> Singles:
        """Describe the neighbours of some cells."""
        rows = np.arange(*rows.indices(len(self.centres))) if isinstance(rows, slice) else rows
        edges = np.empty((len(rows), GRAPH_NEIGHBOURS, EDGE_INPUTS), np.float32)
        _edges(self.centres, self.neighbours, self.normals, 1 / self.side, rows, edges)
        return edges

    def children(self, start: int, stop: int) -> tuple[Integers, Integers]:
        """Return the finer cells of a run of cells, and each one's place in that run."""
        order, ends = self._by_parent
        rows = order[ends[start] : ends[stop]]
        return rows, self.parent.take(rows) - start

    @cached_property
    def _by_parent(self) -> tuple[Integers, Integers]:
        return np.argsort(self.parent, kind="stable"), np.r_[0, np.bincount(self.parent).cumsum()]


def build_levels(voxels: Floats) -> list[PyramidLevel]:
    levels, finer = [], voxels
    for side in map(float, LEVEL_SIDES):
        parent, count = cells(finer, side)
        xyz = cell_means(finer, parent, count)
        levels.append(PyramidLevel(side, finer, parent, xyz, np.empty_like(xyz), _graph(xyz, side)))
        finer = xyz
    for depth, level in enumerate(levels):
        _find_normals(level, _inside(levels, depth))
    return levels


def voxel_level(levels: list[PyramidLevel]) -> PyramidLevel:
    """Return the voxels themselves as a level. Nothing is finer."""
    xyz, parent = levels[0].finer, levels[0].parent
    level = PyramidLevel(1.0, xyz[:0], parent[:0], xyz, np.empty_like(xyz), _graph(xyz, 1.0))
    _find_normals(level, _inside(levels, 0).take(parent, 0))
    return level


def pillar_level(levels: list[PyramidLevel]) -> PyramidLevel:
    """Return tall, narrow cells, squeezed to cubes. They show the ground plan in fine detail."""
    squeeze, side = np.array([1, 1, 1 / PILLAR_HEIGHT]), levels[0].side
    finer = levels[0].centres * squeeze
    parent, count = cells(finer, side)
    xyz = cell_means(finer, parent, count)
    # Those beside a pillar matter more than those over and under it.
    graph = _graph(xyz * [1, 1, 2], side)
    level = PyramidLevel(side, finer, parent, xyz, np.empty_like(xyz), graph)
    _find_normals(level, cell_means(_inside(levels, 0), parent, count) * squeeze)
    return level


def _inside(levels: list[PyramidLevel], depth: int) -> Floats:
    """Return the middle of the wide surroundings of each cell on a level."""
    inside = average(levels[-1].centres, levels[-1].neighbours)
    for level in levels[:depth:-1]:
        inside = inside.take(level.parent, 0)
    return inside


def _find_normals(level: PyramidLevel, inside: Floats) -> None:
    """Normals face the ``inside``, which tells a recess from a bulge."""
    task = partial(_normals, level.centres, level.neighbours, inside, level.normals)
    run_in_chunks(task, len(inside), _CHUNK)


@lean_kernel
def offsets(
    xyz: Floats, cell: Integers, centres: Floats, normals: Floats, side: float, out: Singles
) -> None:
    """Describe the offset from a cell's centre by its rise, its run and its part on the normal."""
    scale = 2 / side
    for i in range(len(xyz)):
        centre, normal = centres[cell[i]], normals[cell[i]]
        x, y, z = xyz[i, 0] - centre[0], xyz[i, 1] - centre[1], xyz[i, 2] - centre[2]
        along = 2 * scale * (x * normal[0] + y * normal[1] + z * normal[2])
        out[i, 0], out[i, 1] = scale * z, scale * np.sqrt(x * x + y * y)
        out[i, 2], out[i, 3] = along, abs(along)


def _graph(xyz: Floats, side: float) -> NDArray[np.int32]:
    """Return each cell's neighbours. The cell itself stands in for those that it lacks."""
    graph = nearest_neighbours(xyz, GRAPH_NEIGHBOURS)
    graph[:, len(xyz) :] = graph[:, :1]
    _drop_far(xyz, (GRAPH_REACH * side) ** 2, graph)
    return graph


@lean_kernel
def _drop_far(xyz: Floats, reach2: float, graph: NDArray[np.int32]) -> None:
    for i in range(len(graph)):
        for slot in range(graph.shape[1] - 1, 0, -1):
            j = graph[i, slot]
            x, y, z = xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2]
            if x * x + y * y + z * z <= reach2:
                break
            graph[i, slot] = i


@inline_part
def neighbour_sums(xyz: Floats, graph: NDArray[np.int32], i: int) -> tuple[float, ...]:
    """Sum the offsets from a cell to its neighbours, and their products."""
    sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
    for j in graph[i]:
        x, y, z = xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2]
        sx, sy, sz = sx + x, sy + y, sz + z
        xx, xy, xz = xx + x * x, xy + x * y, xz + x * z
        yy, yz, zz = yy + y * y, yz + y * z, zz + z * z
    return sx, sy, sz, xx, xy, xz, yy, yz, zz


@kernel
def _normals(
    xyz: Floats, graph: NDArray[np.int32], inside: Floats, out: Floats, start: int, stop: int
) -> None:
    k = graph.shape[1]
    for i in range(start, stop):
        sx, sy, sz, xx, xy, xz, yy, yz, zz = neighbour_sums(xyz, graph, i)
        xx, xy, xz = xx - sx * sx / k, xy - sx * sy / k, xz - sx * sz / k
        yy, yz, zz = yy - sy * sy / k, yz - sy * sz / k, zz - sz * sz / k
        # The small ridge makes a lone cell, or a level line of them, face up.
        ridge = 1e-6 * (xx + yy + zz) + 1e-9
        xx, yy, zz = xx + 2 * ridge, yy + 2 * ridge, zz + ridge
        # The normal is the leading eigenvector of the adjugate, which squaring brings out.
        a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
        for _ in range(6):
            s = 1 / (a + d + f)
            a, b, c, d, e, f = a * s, b * s, c * s, d * s, e * s, f * s
            a, b, c, d, e, f = (
                a * a + b * b + c * c,
                a * b + b * d + c * e,
                a * c + b * e + c * f,
                b * b + d * d + e * e,
                b * c + d * e + e * f,
                c * c + e * e + f * f,
            )
        x, y, z = (a, b, c) if a > max(d, f) else (b, d, e) if d > f else (c, e, f)
        facing = (
            x * (inside[i, 0] - xyz[i, 0])
            + y * (inside[i, 1] - xyz[i, 1])
            + z * (inside[i, 2] - xyz[i, 2])
        )
        scale = (1.0 if facing >= 0 else -1.0) / np.sqrt(x * x + y * y + z * z)
        out[i, 0], out[i, 1], out[i, 2] = x * scale, y * scale, z * scale


@lean_kernel
def _edges(
    xyz: Floats,
    graph: NDArray[np.int32],
    normals: Floats,
    scale: float,
    rows: Integers,
    out: Singles,
) -> None:
    for row in range(len(rows)):
        i = rows[row]
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        for slot in range(graph.shape[1]):
            j = graph[i, slot]
            x = (xyz[j, 0] - xyz[i, 0]) * scale
            y = (xyz[j, 1] - xyz[i, 1]) * scale
            z = (xyz[j, 2] - xyz[i, 2]) * scale
            along = x * nx + y * ny + z * nz
            edge = out[row, slot]
            edge[0], edge[1], edge[2] = z, abs(z), np.sqrt(x * x + y * y)
            edge[3], edge[4] = 2 * along, 2 * abs(along)
            edge[5] = 2 * abs(x * normals[j, 0] + y * normals[j, 1] + z * normals[j, 2])
            edge[6] = 2 - 2 * abs(nx * normals[j, 0] + ny * normals[j, 1] + nz * normals[j, 2])
