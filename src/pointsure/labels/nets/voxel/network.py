"""The default network: graph convolutions on a voxel pyramid, and a small decoder for points."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from pointsure.core.threads import map_in_threads
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.nets.backbone import Network
from pointsure.labels.nets.layers import Dense, DropoutMasks, dense_stack, drop
from pointsure.labels.nets.runtime import torch_threads
from pointsure.labels.nets.voxel.graph_max import graph_max
from pointsure.labels.nets.voxel.pyramid import (
    EDGE_INPUTS,
    GEOMETRY_INPUTS,
    LINK_INPUTS,
    PyramidLevel,
)

WIDTHS = (3, 4, 6, 8)
"""Each level has this many quarters of the decoder's channels."""
DEPTHS = (1, 2, 2, 2)
POINT_INPUTS = LINK_INPUTS + 2
_CHUNK = 4096  # Rows at a time when predicting: that stays in the cache, and bounds memory.


@dataclass
class VoxelInputs:
    features: Singles
    levels: list[PyramidLevel]
    voxel: Rows
    """The voxel of each point to label."""
    points: Singles


class _GraphBlock(nn.Module):
    """Each cell takes the maximum over its neighbours of their features plus their position's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.value = nn.Linear(width, width, bias=False)
        self.position = nn.Linear(EDGE_INPUTS, width, bias=False)
        last = Dense(width, width, relu=False)
        nn.init.constant_(last.norm.weight, 0.3)
        self.mix = nn.Sequential(Dense(2 * width, width), last)

    def forward(self, x: Tensor, neighbours: Tensor, edges: Tensor) -> Tensor:
        values = self.value(x)
        pooled = graph_max(values, neighbours, edges, self.position.weight.T) - values
        return x + _dense(self.mix, x, pooled)


def _by_rows(step: Callable[[slice], Tensor], size: int) -> Tensor:
    """Run a step that takes each row alone. Prediction runs it in chunks, on the thread pool."""
    if torch.is_grad_enabled() or size <= _CHUNK:
        return step(slice(None))

    def chunk(start: int) -> Tensor:
        with torch.no_grad(), torch_threads(1):  # Each thread has its own modes.
            return step(slice(start, start + _CHUNK))

    return torch.cat(map_in_threads(chunk, range(0, size, _CHUNK)))


class VoxelNet(Network):
    def __init__(self, channels: int, classes: int, dropout: str, head: int) -> None:
        super().__init__()
        self.dropout = dropout
        stem, widths = head // 2, [quarters * head // 4 for quarters in WIDTHS]
        self.stem = dense_stack(GEOMETRY_INPUTS + 3 * channels, stem)
        self.down = nn.ModuleList(
            Dense(fine + LINK_INPUTS, coarse) for fine, coarse in pairwise((stem, *widths))
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(_GraphBlock(width) for _ in range(depth))
            for width, depth in zip(widths, DEPTHS, strict=True)
        )
        self.up = nn.ModuleList(Dense(fine + coarse, fine) for fine, coarse in pairwise(widths))
        self.smooth = nn.ModuleList(_GraphBlock(width) for width in widths[1:-1])
        self.decoder = dense_stack(stem + widths[0] + POINT_INPUTS + channels, head, head)
        self.out = nn.Linear(head, classes)

    def encode(self, inputs: VoxelInputs) -> tuple[Tensor, ...]:
        put = self.put
        levels = [
            (put(level.parent), put(level.link), put(level.neighbours), put(level.edges))
            for level in inputs.levels
        ]
        x = voxels = _dense(self.stem, put(inputs.features))
        skips = []
        for depth, (parent, link, neighbours, edges) in enumerate(levels):
            x = _pool(_dense(self.down[depth], x, link), parent, len(neighbours))
            for block in self.blocks[depth].children():
                x = block(x, neighbours, edges)
            skips.append(x)
        for depth in reversed(range(len(levels) - 1)):
            x = _dense(self.up[depth], skips[depth], x.index_select(0, levels[depth + 1][0]))
            if depth:
                x = self.smooth[depth - 1](x, *levels[depth][2:])
        voxel = put(inputs.voxel)
        return voxels, voxel, x, levels[0][0][voxel], put(inputs.points)

    def decode(self, code: tuple[Tensor, ...], masks: DropoutMasks | None) -> Tensor:
        voxels, voxel, cells, cell, points = code

        def logits(rows: slice) -> Tensor:
            own = [voxels.index_select(0, voxel[rows]), cells.index_select(0, cell[rows])]
            x = torch.cat([*own, points[rows]], 1)
            for layer, dense in enumerate(self.decoder):
                x = drop(dense(x), masks and masks.select(rows), self.dropout, layer)
            return self.out(x)

        return _by_rows(logits, len(points))


def _dense(layer: nn.Module, *parts: Tensor) -> Tensor:
    return _by_rows(lambda rows: layer(torch.cat([part[rows] for part in parts], 1)), len(parts[0]))


def _pool(x: Tensor, parent: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(parent, minlength=count)[:, None]
    return x.new_zeros(count, x.shape[1]).index_add_(0, parent, x) / sizes.to(x.dtype)
