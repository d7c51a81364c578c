"""What the voxel network sees: features of voxels, and a graph on each coarser level.

Lengths are in cells, and no input changes when the cloud is turned about the vertical.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import kernel
from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import (
    Floats,
    Rows,
    Singles,
    cell_means,
    cells,
    slab_limits,
    window_limits,
)
from pointsure.spatial.features import compute_features
from pointsure.spatial.nearest import nearest_neighbours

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
GEOMETRY_INPUTS = 2 * len(WINDOW_WIDTHS) + 2 + LINK_INPUTS + 2 * len(LEVEL_SIDES) + len(SHAPE_NAMES)


@dataclass
class PyramidLevel:
    """Cells of one size. ``parent`` and ``link`` have a row for each cell of the finer level."""

    parent: Rows
    link: Singles
    neighbours: Rows
    edges: Singles


@dataclass
class Pyramid:
    geometry: Singles
    channels: Singles
    """Each voxel's mean colour and the like, then how that differs from its surroundings."""
    levels: list[PyramidLevel]
    voxels: Floats
    normals: Floats
    ground: Floats
    """The lowest z near each voxel, in a narrow and a wider window."""


def build_pyramid(voxels: Floats, channels: Floats, cell_m: float) -> Pyramid:
    """Describe voxels, given their centroids in units of ``cell_m`` and their mean channels."""
    centres, parents = [voxels], []
    for side in LEVEL_SIDES:
        parent, count = cells(centres[-1], side)
        parents.append(parent)
        centres.append(cell_means(centres[-1], parent, count))
    graphs = [_graph(xyz, side) for xyz, side in zip(centres[1:], LEVEL_SIDES, strict=True)]

    # Normals face the middle of their wide surroundings, which tells a recess from a bulge.
    inside = centres[-1][graphs[-1]].mean(1)
    levels: list[PyramidLevel] = []
    normals: list[Floats] = []
    for depth in reversed(range(len(LEVEL_SIDES))):
        xyz, graph, side = centres[depth + 1], graphs[depth], LEVEL_SIDES[depth]
        normal, edges = _describe_graph(xyz, graph, inside, side)
        parent = parents[depth]
        link = offsets(centres[depth] - xyz[parent], normal[parent], side)
        levels.insert(0, PyramidLevel(parent, link, graph, edges))
        normals.insert(0, normal)
        inside = inside[parent]

    shape, stray = _shape(voxels * cell_m, cell_m)
    heights, ground = _heights(voxels, stray)
    columns: list[Floats | Singles] = [shape, heights, levels[0].link]
    ancestor, contrasts = np.arange(len(voxels)), []
    for depth, parent in enumerate(parents):
        ancestor = parent[ancestor]
        smooth = centres[depth + 1][graphs[depth]].mean(1)
        relief = np.einsum("ij,ij->i", voxels - smooth[ancestor], normals[depth][ancestor])
        columns.append(np.c_[np.arcsinh(4 * relief), np.abs(normals[depth][ancestor, 2])])
        if depth in (0, 2):
            means = cell_means(channels, ancestor, len(smooth))[graphs[depth]].mean(1)
            contrasts.append(channels - means[ancestor])
    return Pyramid(
        np.concatenate(columns, axis=1, dtype=np.float32),
        np.concatenate([channels, *contrasts], axis=1, dtype=np.float32),
        levels,
        voxels,
        normals[0][parents[0]],
        ground,
    )


def offsets(offset: Floats, normal: Floats, side: float) -> Singles:
    """Describe offsets by their rise, their run and their part along a normal."""
    along = np.einsum("ij,ij->i", offset, normal)
    run = np.sqrt(offset[:, 0] ** 2 + offset[:, 1] ** 2)
    parts = [offset[:, 2], run, 2 * along, 2 * np.abs(along)]
    return np.stack(parts, axis=1, dtype=np.float32) * np.float32(2 / side)


def _heights(voxels: Floats, stray: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    z = voxels[:, 2]
    floor, ceiling = slab_limits(voxels, WINDOW_WIDTHS[-1])
    columns, lows = [], []
    for width in WINDOW_WIDTHS:
        low, high = window_limits(voxels, width, ~stray)
        low, high = np.maximum(low, floor), np.minimum(high, ceiling)
        columns += [np.arcsinh(z - low), np.arcsinh(high - z)]
        lows.append(low)
    wide = np.clip([z - low, high - z], -16, HALO_VOXELS) / 16
    return np.stack([*columns, *wide], axis=1), np.stack(lows[:2], axis=1)


def _shape(xyz_m: Floats, cell_m: float) -> tuple[Singles, NDArray[np.bool_]]:
    """Return the features of shape, and which voxels are strays."""
    features = compute_features(xyz_m, "full")
    values = np.nan_to_num(features.values[:, [features.names.index(n) for n in SHAPE_NAMES]])
    lengths = [name.endswith("_m") for name in SHAPE_NAMES]
    values[:, lengths] = np.arcsinh(values[:, lengths] * np.float32(8 / cell_m)) / 2
    return values, features.values[:, features.names.index("k4_radius_m")] > STRAY_GAP * cell_m


def _graph(xyz: Floats, side: float) -> Rows:
    """Return each cell's neighbours. The cell itself stands in for those that it lacks."""
    own = np.arange(len(xyz))[:, None]
    found = nearest_neighbours(xyz, GRAPH_NEIGHBOURS)
    offset = xyz.take(found, 0) - xyz[:, None]
    near = np.einsum("ijk,ijk->ij", offset, offset) <= (GRAPH_REACH * side) ** 2
    near[:, len(xyz) :] = False
    return np.where(near, found, own)


def _describe_graph(
    xyz: Floats, graph: Rows, inside: Floats, side: float
) -> tuple[Floats, Singles]:
    normals = np.empty_like(xyz)
    edges = np.empty((*graph.shape, EDGE_INPUTS), np.float32)
    run_in_chunks(lambda a, b: _normals(xyz, graph, inside, a, b, normals), len(xyz), 16384)
    run_in_chunks(lambda a, b: _edges(xyz, graph, normals, 1 / side, a, b, edges), len(xyz), 16384)
    return normals, edges


@kernel
def _normals(xyz: Floats, graph: Rows, inside: Floats, start: int, stop: int, out: Floats) -> None:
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


@kernel
def _edges(
    xyz: Floats, graph: Rows, normals: Floats, scale: float, start: int, stop: int, out: Singles
) -> None:
    for i in range(start, stop):
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        for slot in range(graph.shape[1]):
            j = graph[i, slot]
            x = (xyz[j, 0] - xyz[i, 0]) * scale
            y = (xyz[j, 1] - xyz[i, 1]) * scale
            z = (xyz[j, 2] - xyz[i, 2]) * scale
            along = x * nx + y * ny + z * nz
            out[i, slot, 0] = z
            out[i, slot, 1] = abs(z)
            out[i, slot, 2] = np.sqrt(x * x + y * y)
            out[i, slot, 3] = 2 * along
            out[i, slot, 4] = 2 * abs(along)
            out[i, slot, 5] = 2 * abs(x * normals[j, 0] + y * normals[j, 1] + z * normals[j, 2])
            out[i, slot, 6] = 2 - 2 * abs(
                nx * normals[j, 0] + ny * normals[j, 1] + nz * normals[j, 2]
            )
