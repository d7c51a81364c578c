"""PointNet++ for segmentation (Qi, Yi, Su and Guibas, 2017), with single-scale grouping.

The searches for its groups run on the CPU, wherever the network runs.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn

from pointsure.core.arrays import Integers, Singles
from pointsure.core.jit import kernel
from pointsure.core.threads import map_in_threads
from pointsure.labels.nets.backbone import Network
from pointsure.labels.nets.layers import dense_stack, drop
from pointsure.labels.nets.passes import DropoutMasks
from pointsure.labels.nets.pointnets.pointnet import BlockInputs
from pointsure.labels.nets.runtime import half_precision

RADII = (0.1, 0.2, 0.4, 0.8)
"""The radii are in sides of a block. Each level keeps a quarter of the points before it."""
GROUP = 32
DOWN = ((32, 32, 64), (64, 64, 128), (128, 128, 256), (256, 256, 512))
UP = ((256, 256), (256, 256), (256, 128))
DECODER = (128, 128, 128, 128)
"""The last propagation's three layers and the head: the layers that take each point alone."""


class PointNet2(Network):
    def __init__(self, inputs: int, classes: int, dropout: str) -> None:
        super().__init__()
        self.dropout = dropout
        widths = [inputs, *(layers[-1] for layers in DOWN)]
        self.down = nn.ModuleList(
            dense_stack(width + 3, *layers) for width, layers in zip(widths, DOWN, strict=False)
        )
        coarse = [widths[-1], *(layers[-1] for layers in UP)]
        self.up = nn.ModuleList(
            dense_stack(coarse[i] + widths[-2 - i], *layers) for i, layers in enumerate(UP)
        )
        self.decoder = dense_stack(coarse[-1] + inputs, *DECODER)
        self.out = nn.Linear(DECODER[-1], classes)

    def encode(self, inputs: BlockInputs) -> Tensor:
        x = self.put(inputs.points)
        places, features = [x[..., :3]], [x]
        # Farthest points in the order taken are their own farthest points, at every count.
        spread = _gather(places[0], farthest_points(places[0], x.shape[1] // 4))
        for level, (radius, layers) in enumerate(zip(RADII, self.down, strict=True)):
            centres = spread[:, : max(spread.shape[1] // 4**level, 3)]
            group = within_radius(places[-1], centres, radius, GROUP)
            # Most groups are far from full, and their fillers cannot change a maximum.
            real = group != group[..., :1]
            real[..., 0] = True
            block, centre, _ = real.nonzero().T
            rows = block * x.shape[1] + group[real]
            offsets = (places[-1].flatten(0, 1)[rows] - centres[block, centre]) / radius
            x = torch.cat([_rows(x, rows), offsets.to(x.dtype)], 1)
            with half_precision(x):
                x = run_maxima(layers(x), real.sum(2).flatten()).unflatten(0, group.shape[:2])
            places.append(centres)
            features.append(x)
        for level, layers in zip((3, 2, 1), self.up, strict=True):
            x = torch.cat([features[level], _carry(x, places[level + 1], places[level])], 2)
            with half_precision(x):
                x = layers(x.flatten(0, 1)).unflatten(0, x.shape[:2])
        x = torch.cat([features[0].to(x.dtype), _carry(x, places[1], places[0])], 2).flatten(0, 1)
        return x if inputs.kept is None else x[self.put(inputs.kept)]

    def decode(self, code: Tensor, masks: DropoutMasks | None) -> Tensor:
        with half_precision(code):
            for layer, dense in enumerate(self.decoder):
                code = drop(dense(code), masks, self.dropout, layer)
        return self.out(code.float())


def _gather(x: Tensor, rows: Tensor) -> Tensor:
    """Return ``x[block, rows[block]]`` for each block."""
    first = x.shape[1] * torch.arange(len(x), device=x.device)
    return _rows(x, (rows.flatten(1) + first[:, None]).flatten()).unflatten(0, rows.shape)


def _rows(x: Tensor, rows: Tensor) -> Tensor:
    """Return some of the rows, which are counted through all blocks."""
    # Gradients are summed over these rows, which bfloat16 does slowly and badly.
    source = x.float() if x.requires_grad else x
    return source.flatten(0, 1).index_select(0, rows).to(x.dtype)


def _carry(x: Tensor, coarse: Tensor, fine: Tensor) -> Tensor:
    """Interpolate features from the three nearest coarse points, by inverse squared distance."""
    rows = nearest_three(fine, coarse)
    weights = 1 / ((_gather(coarse, rows) - fine[:, :, None]).square().sum(3) + 1e-8)
    weights = weights / weights.sum(2, keepdim=True)
    rows = rows + x.shape[1] * torch.arange(len(x), device=x.device)[:, None, None]
    sums = nn.functional.embedding_bag(
        rows.flatten(0, 1),
        x.flatten(0, 1).float(),
        mode="sum",
        per_sample_weights=weights.flatten(0, 1),
    )
    return sums.unflatten(0, rows.shape[:2]).to(x.dtype)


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


def _each_block(search: Callable[..., Integers], *batches: Tensor) -> Tensor:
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
def _farthest(xyz: Singles, count: int) -> Integers:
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
def _winners(x: Singles, sizes: Integers) -> Integers:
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
def _within(xyz: Singles, centres: Singles, reach2: float, count: int) -> Integers:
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
