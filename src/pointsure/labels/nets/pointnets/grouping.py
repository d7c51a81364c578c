"""Which points PointNet++ groups. The searches run on the CPU, wherever the network runs."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from pointsure.core.jit import kernel
from pointsure.core.threads import map_in_threads
from pointsure.labels.grid import Rows, Singles


def farthest_points(xyz: Tensor, count: int) -> Tensor:
    """Return (blocks, count) rows: the first point, then always the farthest from those taken."""
    return _each_block(lambda points: _farthest(points, count), xyz)


def within_radius(xyz: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    """Return the first ``count`` rows within reach of each centre, filled up with the first."""
    return _each_block(lambda points, own: _within(points, own, radius**2, count), xyz, centres)


def nearest_three(xyz: Tensor, centres: Tensor) -> Tensor:
    """Return the rows of the three centres nearest each point."""
    return _each_block(lambda points, own: KDTree(own.T).query(points.T, 3)[1], xyz, centres)


def run_maxima(x: Tensor, sizes: Tensor) -> Tensor:
    """Return each column's maximum over each run of rows. The runs have these ``sizes``."""
    if not x.is_cpu:
        return torch.segment_reduce(x, "max", lengths=sizes)
    return x.gather(0, torch.from_numpy(_winners(x.detach().float().numpy(), sizes.numpy())))


def _each_block(search: Callable[..., Rows], *batches: Tensor) -> Tensor:
    """Run a search on each block. It is given the points with one row for each axis."""
    blocks = zip(*(batch.mT.contiguous().cpu().numpy() for batch in batches), strict=True)
    found = map_in_threads(lambda block: search(*block), blocks)
    return torch.from_numpy(np.stack(found)).to(batches[0].device)


@kernel
def _squared_distances(xyz: Singles, to: Singles, row: int, out: Singles) -> None:
    x, y, z = to[0, row], to[1, row], to[2, row]
    for i in range(len(out)):
        dx, dy, dz = xyz[0, i] - x, xyz[1, i] - y, xyz[2, i] - z
        out[i] = dx * dx + dy * dy + dz * dz


@kernel
def _farthest(xyz: Singles, count: int) -> Rows:
    size = xyz.shape[1]
    taken, new = np.zeros(count, np.int64), np.empty(size, np.float32)
    # Floats that are not negative sort as their bits do, and integer maxima run in SIMD lanes.
    gap, bits = np.full(size, 2**31 - 1, np.int32), new.view(np.int32)
    for step in range(1, count):
        _squared_distances(xyz, xyz, taken[step - 1], new)
        widest = np.int32(0)
        for i in range(size):
            gap[i] = min(gap[i], bits[i])
            widest = max(widest, gap[i])
        first = 0
        while gap[first] != widest:
            first += 1
        taken[step] = first
    return taken


@kernel
def _winners(x: Singles, sizes: Rows) -> Rows:
    width, start = x.shape[1], 0
    winners = np.empty((len(sizes), width), np.int64)
    top, ranks = np.empty(width, np.float32), np.empty(width, np.int32)
    for run in range(len(sizes)):
        top[:], ranks[:] = -np.inf, 0
        for rank in range(sizes[run]):
            row = x[start + rank]
            for c in range(width):
                ranks[c] = max(ranks[c], np.int32(row[c] > top[c]) * np.int32(rank))
                top[c] = max(top[c], row[c])
        for c in range(width):
            winners[run, c] = start + ranks[c]
        start += sizes[run]
    return winners


@kernel
def _within(xyz: Singles, centres: Singles, reach2: float, count: int) -> Rows:
    rows = np.zeros((centres.shape[1], count), np.int64)
    distance2 = np.empty(xyz.shape[1], np.float32)
    for centre in range(len(rows)):
        _squared_distances(xyz, centres, centre, distance2)
        found = 0
        for i in range(len(distance2)):
            if distance2[i] <= reach2:
                rows[centre, found] = i
                found += 1
                if found == count:
                    break
        for slot in range(found, count):
            rows[centre, slot] = rows[centre, 0]
    return rows
