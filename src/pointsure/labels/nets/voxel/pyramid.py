"""What the voxel network sees: features of voxels, and a graph on each coarser level.

Lengths are in cells, and no input changes when the cloud is turned about the vertical.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import kernel, lean_kernel
from pointsure.core.threads import map_in_threads, run_in_chunks
from pointsure.labels.grid import (
    Flags,
    Floats,
    Rows,
    Singles,
    cell_means,
    cells,
    slab_limits,
    window_limits,
)
from pointsure.labels.uncertainty.measures import average
from pointsure.spatial.features import Recipe, visit_features
from pointsure.spatial.nearest import nearest_neighbours
from pointsure.spatial.patch import Patch

LEVEL_SIDES = (2, 4, 8, 16)
"""The side of a cell on each level, in voxels."""
GRAPH_NEIGHBOURS = 12
GRAPH_REACH = 3.0
"""A neighbour that is more than this many cells away is left out, which bounds the halo."""
WINDOW_WIDTHS = (1, 4, 16)
HALO_VOXELS = 64
STRAY_GAP = 2.5
"""A voxel whose fourth neighbour is more than this many voxels away sets no ground or ceiling."""

EDGE_INPUTS = 7
LINK_INPUTS = 4
POINT_INPUTS = LINK_INPUTS + 2
SHAPE_NAMES = (
    "linearity",
    "planarity",
    "scattering",
    "verticality",
    *(
        f"k{k}_{name}"
        for k in (10, 30, 100)
        for name in ("plane_distance_m", "roughness_m", "roundness", "off_centre", "level")
    ),
)
_HEIGHT_INPUTS = 2 * len(WINDOW_WIDTHS) + 2
GEOMETRY_INPUTS = _HEIGHT_INPUTS + LINK_INPUTS + 2 * len(LEVEL_SIDES) + len(SHAPE_NAMES)

_CHUNK = 16384


@dataclass
class PyramidLevel:
    """Cells of one size. Links and edges are large, and so are made for a few rows at a time."""

    side: float
    finer: Floats
    parent: Rows
    """The cell that holds each of the ``finer`` cells."""
    centres: Floats
    normals: Floats
    neighbours: NDArray[np.int32]

    def links(self, rows: slice | Rows) -> Singles:
        """Describe where some of the finer cells lie in their parents."""
        finer, parent = self.finer[rows], self.parent[rows]
        links = np.empty((len(parent), LINK_INPUTS), np.float32)
        _offsets(finer, parent, self.centres, self.normals, self.side, links)
        return links

    def edges(self, rows: slice) -> Singles:
        """Describe the neighbours of a run of cells."""
        start, stop, _ = rows.indices(len(self.centres))
        edges = np.empty((stop - start, GRAPH_NEIGHBOURS, EDGE_INPUTS), np.float32)
        _edges(self.centres, self.neighbours, self.normals, 1 / self.side, start, edges)
        return edges


@dataclass
class Pyramid:
    levels: list[PyramidLevel]
    ground: Floats
    """The lowest z near each voxel, in a narrow and a wider window."""

    def point_inputs(self, voxel: Rows, xyz: Floats, channels: Singles) -> Singles:
        """Describe points by their place in their voxel, their height and their channels."""
        points = np.empty((len(xyz), POINT_INPUTS + channels.shape[1]), np.float32)
        level = self.levels[0]
        # ``take`` copies rows several times faster than indexing does.
        centres = level.finer.take(voxel, 0)
        normals = level.normals.take(level.parent.take(voxel), 0)
        _offsets(xyz, np.arange(len(xyz)), centres, normals, 1.0, points)
        heights = 4 * (xyz[:, 2] - self.ground.take(voxel, 0).T)
        points[:, LINK_INPUTS:POINT_INPUTS] = np.arcsinh(heights, dtype=np.float32, order="C").T
        points[:, POINT_INPUTS:] = channels
        return points


def build_pyramid(voxels: Floats, channels: Floats, cell_m: float) -> tuple[Pyramid, Singles]:
    """Describe voxels, given their centroids in units of ``cell_m`` and their mean channels.

    A voxel's features are its geometry, its channels, and how those differ from two surroundings.
    """
    features = np.empty((len(voxels), GEOMETRY_INPUTS + 3 * channels.shape[1]), np.float32)
    shape, heights, rest = np.split(features, np.cumsum([len(SHAPE_NAMES), _HEIGHT_INPUTS]), 1)
    ground = _heights(voxels, _shape(voxels, cell_m, shape), heights)
    levels = _levels(voxels)
    smooth = [average(level.centres, level.neighbours) for level in levels]
    ancestor, around = np.arange(len(voxels)), {}
    for depth, level in enumerate(levels[:3]):
        ancestor = level.parent[ancestor]
        if depth != 1:
            means = cell_means(channels, ancestor, len(level.centres))
            around[depth] = average(means, level.neighbours)

    def fill(start: int, stop: int) -> None:
        own, cell = slice(start, stop), np.arange(start, stop)
        columns, contrasts = [*levels[0].links(own).T], []
        for depth, level in enumerate(levels):
            cell = level.parent.take(cell)
            normals = level.normals.take(cell, 0)
            relief = np.einsum("ij,ij->i", voxels[own] - smooth[depth].take(cell, 0), normals)
            columns += [np.arcsinh(4 * relief, dtype=np.float32), np.abs(normals[:, 2])]
            if depth in around:
                contrasts += [*(channels[own] - around[depth].take(cell, 0)).T]
        rest[own] = np.array([*columns, *channels[own].T, *contrasts], np.float32).T

    run_in_chunks(fill, len(voxels), _CHUNK // 4)
    return Pyramid(levels, ground), features


def _levels(voxels: Floats) -> list[PyramidLevel]:
    levels, finer = [], voxels
    for side in map(float, LEVEL_SIDES):
        parent, count = cells(finer, side)
        xyz = cell_means(finer, parent, count)
        levels.append(PyramidLevel(side, finer, parent, xyz, np.empty_like(xyz), _graph(xyz, side)))
        finer = xyz
    # Normals face the middle of their wide surroundings, which tells a recess from a bulge.
    inside = average(levels[-1].centres, levels[-1].neighbours)
    for level in reversed(levels):
        task = partial(_normals, level.centres, level.neighbours, inside, level.normals)
        run_in_chunks(task, len(inside), _CHUNK)
        if level is not levels[0]:
            inside = inside.take(level.parent, 0)
    return levels


@lean_kernel
def _offsets(
    xyz: Floats, cell: Rows, centres: Floats, normals: Floats, side: float, out: Singles
) -> None:
    """Describe the offset from a cell's centre by its rise, its run and its part on the normal."""
    scale = 2 / side
    for i in range(len(xyz)):
        centre, normal = centres[cell[i]], normals[cell[i]]
        x, y, z = xyz[i, 0] - centre[0], xyz[i, 1] - centre[1], xyz[i, 2] - centre[2]
        along = 2 * scale * (x * normal[0] + y * normal[1] + z * normal[2])
        out[i, 0], out[i, 1] = scale * z, scale * np.sqrt(x * x + y * y)
        out[i, 2], out[i, 3] = along, abs(along)


def _heights(voxels: Floats, stray: Flags, out: Singles) -> Floats:
    """Write each voxel's heights over the ground and under the ceiling. Return the ground."""
    tasks = [partial(slab_limits, voxels, WINDOW_WIDTHS[-1])]
    tasks += [partial(window_limits, voxels, width, ~stray) for width in WINDOW_WIDTHS]
    (floor, ceiling), *windows = map_in_threads(lambda task: task(), tasks)
    ground = np.empty((len(voxels), 2))

    def fill(start: int, stop: int) -> None:
        own = slice(start, stop)
        z = voxels[own, 2]
        lows = [np.maximum(low[own], floor[own]) for low, _ in windows]
        highs = [np.minimum(high[own], ceiling[own]) for _, high in windows]
        pairs = zip(lows, highs, strict=True)
        gaps = np.array([gap for low, high in pairs for gap in (z - low, high - z)], np.float32)
        out[own] = np.r_[np.arcsinh(gaps), gaps[-2:].clip(-16, HALO_VOXELS) / 16].T
        ground[own, 0], ground[own, 1] = lows[:2]

    run_in_chunks(fill, len(voxels), _CHUNK // 4)
    return ground


def _shape(voxels: Floats, cell_m: float, out: Singles) -> Flags:
    """Write the features of shape, and return which voxels are strays."""
    recipe, stray = Recipe("full", grid=False), np.empty(len(voxels), bool)
    columns = [recipe.names.index(name) for name in SHAPE_NAMES]
    lengths = [name.endswith("_m") for name in SHAPE_NAMES]

    def keep(rows: NDArray[np.int32], features: Singles) -> None:
        values = features.T[columns]
        values[np.isnan(values)] = 0
        values[lengths] = np.arcsinh(values[lengths] * np.float32(8 / cell_m)) / 2
        out[rows] = values.T.copy()
        stray[rows] = features[:, recipe.names.index("k4_radius_m")] > STRAY_GAP * cell_m

    visit_features(Patch.of(voxels * cell_m), recipe, keep)
    return stray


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


@kernel
def _normals(
    xyz: Floats, graph: NDArray[np.int32], inside: Floats, out: Floats, start: int, stop: int
) -> None:
    k = graph.shape[1]
    for i in range(start, stop):
        sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
        for j in graph[i]:
            x, y, z = xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2]
            sx, sy, sz = sx + x, sy + y, sz + z
            xx, xy, xz = xx + x * x, xy + x * y, xz + x * z
            yy, yz, zz = yy + y * y, yz + y * z, zz + z * z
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
    xyz: Floats, graph: NDArray[np.int32], normals: Floats, scale: float, start: int, out: Singles
) -> None:
    for i in range(start, start + len(out)):
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        for slot in range(graph.shape[1]):
            j = graph[i, slot]
            x = (xyz[j, 0] - xyz[i, 0]) * scale
            y = (xyz[j, 1] - xyz[i, 1]) * scale
            z = (xyz[j, 2] - xyz[i, 2]) * scale
            along = x * nx + y * ny + z * nz
            edge = out[i - start, slot]
            edge[0], edge[1], edge[2] = z, abs(z), np.sqrt(x * x + y * y)
            edge[3], edge[4] = 2 * along, 2 * abs(along)
            edge[5] = 2 * abs(x * normals[j, 0] + y * normals[j, 1] + z * normals[j, 2])
            edge[6] = 2 - 2 * abs(nx * normals[j, 0] + ny * normals[j, 1] + nz * normals[j, 2])
