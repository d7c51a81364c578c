"""The shape of the surface round each voxel, and how far that surface goes on.

A column and a wall look alike close up, but the column's face ends sooner. A network needs many
rooms to learn that from its layers, and few if it is told.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Singles
from pointsure.core.jit import inline_part, lean_kernel
from pointsure.core.lanes import aligned_zeros, greater, load16, store
from pointsure.core.threads import run_in_chunks
from pointsure.labels.nets.voxel.levels import PyramidLevel, neighbour_sums

SHAPE_INPUTS, EXTENT_INPUTS = 7, 6
INPUTS = 1 + 3 * SHAPE_INPUTS + 2 * EXTENT_INPUTS
HOPS = 12
"""A surface is followed through this many neighbours, which is about 20 voxels."""
LEAST_COSINE, MOST_STEP = 0.94, 0.3
"""Neighbours lie on one surface if their normals agree and the step between them is low."""
MOST_CONTRAST = 0.15
"""They have one colour if they differ by less than this many standard deviations."""

_AXES = 7
_ANGLES = np.arange(2 * _AXES) * np.pi / _AXES
DIRECTIONS = np.c_[[np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], [0, 0, 1], [0, 0, -1]].copy()
"""Both ways along seven level axes, then up and down: one vector of 16 lanes."""
_CHUNK = 16384

Graph = NDArray[np.int32]


def describe(
    voxels: PyramidLevel, levels: list[PyramidLevel], light: Singles, out: Singles
) -> None:
    """Write the first ``INPUTS`` columns: three scales of shape, and two kinds of extent."""
    plain = 1 + 3 * SHAPE_INPUTS
    extents(voxels, light[:, :0], out[:, plain : plain + EXTENT_INPUTS])
    extents(voxels, light, out[:, plain + EXTENT_INPUTS : INPUTS])
    wider = np.c_[shapes(levels[0]), shapes(levels[1]).take(levels[1].parent, 0)]

    def fill(start: int, stop: int) -> None:
        own, rows = np.empty((stop - start, SHAPE_INPUTS), np.float32), slice(start, stop)
        _shapes(voxels.centres, voxels.neighbours, voxels.normals, 1.0, start, own)
        out[rows, :SHAPE_INPUTS], out[rows, SHAPE_INPUTS] = own, abs(voxels.normals[rows, 2])
        out[rows, SHAPE_INPUTS + 1 : plain] = wider.take(levels[0].parent[rows], 0)

    run_in_chunks(fill, len(out), _CHUNK // 4)


def shapes(level: PyramidLevel) -> Singles:
    """Describe each cell's neighbours: their roughness and roundness, its height over their plane,
    how far it is from their middle across and upwards, their uprightness and their spread.
    """
    out = np.empty((len(level.centres), SHAPE_INPUTS), np.float32)
    task = partial(_shapes, level.centres, level.neighbours, level.normals, 1 / level.side)
    run_in_chunks(lambda start, stop: task(start, out[start:stop]), len(out), _CHUNK)
    return out


def extents(voxels: PyramidLevel, light: Singles, out: Singles) -> None:
    """Write each surface's greatest and least width, and how far it goes on from the voxel: to the
    nearest side, to the nearer end, upwards and downwards. It also ends where ``light`` changes.
    """
    xyz, size = voxels.centres, len(out)
    origin, light = np.median(xyz[:: 1 + size // 99], axis=0), np.ascontiguousarray(light)
    graph = np.empty_like(voxels.neighbours)
    now, then = (aligned_zeros(size, len(DIRECTIONS.T), dtype=np.float32) for _ in range(2))
    run_in_chunks(
        partial(_link, xyz, voxels.normals, light, voxels.neighbours, graph), size, _CHUNK
    )
    run_in_chunks(partial(_project, xyz, origin, DIRECTIONS, now), size, _CHUNK)
    for _ in range(HOPS):
        run_in_chunks(partial(_hop, graph, now, then), size, _CHUNK)
        now, then = then, now
    run_in_chunks(partial(_project, xyz, origin, DIRECTIONS, then), size, _CHUNK)
    run_in_chunks(partial(_measure, now, then, out), size, _CHUNK)


@lean_kernel
def _shapes(
    xyz: Floats, graph: Graph, normals: Floats, scale: float, start: int, out: Singles
) -> None:
    share = 1 / graph.shape[1]
    for i in range(start, start + len(out)):
        sx, sy, sz, xx, xy, xz, yy, yz, zz = neighbour_sums(xyz, graph, i)
        once, twice = share * scale, share * scale * scale
        sx, sy, sz = sx * once, sy * once, sz * once
        xx, xy, xz = xx * twice - sx * sx, xy * twice - sx * sy, xz * twice - sx * sz
        yy, yz, zz = yy * twice - sy * sy, yz * twice - sy * sz, zz * twice - sz * sz
        x, y, z, trace = normals[i, 0], normals[i, 1], normals[i, 2], xx + yy + zz + 1e-9
        across = x * x * xx + y * y * yy + z * z * zz + 2 * (x * y * xy + x * z * xz + y * z * yz)
        height, row = -8 * (sx * x + sy * y + sz * z), out[i - start]
        row[0] = 3 * np.sqrt(np.sqrt(max(across, 0.0)))
        row[1] = 4 * (xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz) / (trace * trace)
        row[2], row[3] = height / np.sqrt(1 + abs(height)), 2 * np.sqrt(sx * sx + sy * sy)
        row[4], row[5], row[6] = 2 * sz, 2 * zz / trace, np.sqrt(trace)


@lean_kernel
def _link(
    xyz: Floats, normals: Floats, light: Singles, graph: Graph, out: Graph, start: int, stop: int
) -> None:
    """Keep the neighbours on the same surface. The voxel itself stands in for the others."""
    most = MOST_CONTRAST**2 * light.shape[1]
    for i in range(start, stop):
        x, y, z = normals[i, 0], normals[i, 1], normals[i, 2]
        for slot in range(graph.shape[1]):
            j, contrast = np.uint32(graph[i, slot]), 0.0
            for c in range(light.shape[1]):
                contrast += (light[i, c] - light[j, c]) ** 2
            cosine = x * normals[j, 0] + y * normals[j, 1] + z * normals[j, 2]
            step = x * (xyz[j, 0] - xyz[i, 0]) + y * (xyz[j, 1] - xyz[i, 1])
            step += z * (xyz[j, 2] - xyz[i, 2])
            like = (abs(cosine) >= LEAST_COSINE) & (abs(step) <= MOST_STEP) & (contrast <= most)
            out[i, slot] = j if like else i


@lean_kernel
def _project(
    xyz: Floats, origin: Floats, directions: Floats, out: Singles, start: int, stop: int
) -> None:
    for i in range(start, stop):
        x, y, z = xyz[i, 0] - origin[0], xyz[i, 1] - origin[1], xyz[i, 2] - origin[2]
        level = load16(directions, 0) * x + load16(directions, 16) * y
        store(out, 16 * i, level + load16(directions, 32) * z)


@lean_kernel
def _hop(graph: Graph, farthest: Singles, out: Singles, start: int, stop: int) -> None:
    for i in range(start, stop):
        best = load16(farthest, 16 * i)
        for slot in range(1, graph.shape[1]):
            best = greater(best, load16(farthest, 16 * graph[i, slot]))
        store(out, 16 * i, best)


@inline_part
def _shortened(length: float) -> float:
    return np.sqrt(np.float32(length)) / 2


@lean_kernel
def _measure(farthest: Singles, own: Singles, out: Singles, start: int, stop: int) -> None:
    for i in range(start, stop):
        far, here, row = farthest[i], own[i], out[i]
        widest, narrowest, side, end = -1.0, np.inf, np.inf, 0.0
        for axis in range(_AXES):
            one, other = far[axis] - here[axis], far[axis + _AXES] - here[axis + _AXES]
            end = min(one, other) if one + other > widest else end
            widest, narrowest = max(widest, one + other), min(narrowest, one + other)
            side = min(side, one, other)
        row[0], row[1] = _shortened(widest / 2), _shortened(narrowest / 2)
        row[2], row[3] = _shortened(side), _shortened(end)
        row[4], row[5] = _shortened(far[14] - here[14]), _shortened(far[15] - here[15])
