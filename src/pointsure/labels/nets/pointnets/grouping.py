"""Which points PointNet++ groups. Plain PyTorch on any device, and faster kernels on a CPU."""

import numpy as np
import torch
from torch import Tensor

from pointsure.core.jit import kernel
from pointsure.core.threads import map_in_threads
from pointsure.labels.grid import Rows, Singles


def farthest_points(xyz: Tensor, count: int) -> Tensor:
    """Return (blocks, count) rows: the first point, then always the farthest from those taken."""
    if not xyz.is_cpu:
        return plain_farthest_points(xyz, count)
    return _stacked(map_in_threads(lambda block: _farthest(block, count), _columns(xyz)))


def within_radius(xyz: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    """Return the first ``count`` rows within reach of each centre, filled up with the first."""
    if not xyz.is_cpu:
        return plain_within_radius(xyz, centres, radius, count)
    pairs = zip(_columns(xyz), _columns(centres), strict=True)
    return _stacked(map_in_threads(lambda pair: _within(*pair, radius**2, count), pairs))


def nearest_three(xyz: Tensor, centres: Tensor) -> Tensor:
    """Return the rows of the three centres nearest each point."""
    if not xyz.is_cpu:
        return plain_nearest_three(xyz, centres)
    pairs = zip(_columns(centres), _columns(xyz), strict=True)
    return _stacked(map_in_threads(lambda pair: _nearest_three(*pair), pairs))


def plain_farthest_points(xyz: Tensor, count: int) -> Tensor:
    taken = xyz.new_zeros(len(xyz), count, dtype=torch.long)
    gap = torch.full_like(xyz[..., 0], torch.inf)
    for i in range(1, count):
        last = xyz.take_along_dim(taken[:, i - 1, None, None], 1)
        gap = torch.minimum(gap, (xyz - last).square().sum(2))
        taken[:, i] = gap.argmax(1)
    return taken


def plain_within_radius(xyz: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    size = xyz.shape[1]
    rows = torch.arange(size, device=xyz.device).where(torch.cdist(centres, xyz) <= radius, size)
    rows = torch.nn.functional.pad(rows, (0, count), value=size).topk(count, largest=False).values
    return rows.where(rows < size, rows[..., :1])


def plain_nearest_three(xyz: Tensor, centres: Tensor) -> Tensor:
    return torch.cdist(xyz, centres).topk(3, largest=False).indices


def _columns(xyz: Tensor) -> Singles:
    return xyz.mT.contiguous().numpy()


def _stacked(blocks: list[Rows]) -> Tensor:
    return torch.from_numpy(np.stack(blocks))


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


@kernel
def _nearest_three(centres: Singles, xyz: Singles) -> Rows:
    rows = np.empty((xyz.shape[1], 3), np.int64)
    distance2 = np.empty(centres.shape[1], np.float32)
    for point in range(len(rows)):
        _squared_distances(centres, xyz, point, distance2)
        a = b = c = np.float32(np.inf)
        first = second = third = 0
        for i, d in enumerate(distance2):
            if d < c:
                if d < a:
                    a, b, c, first, second, third = d, a, b, i, first, second
                elif d < b:
                    b, c, second, third = d, b, i, second
                else:
                    c, third = d, i
        rows[point, 0], rows[point, 1], rows[point, 2] = first, second, third
    return rows
