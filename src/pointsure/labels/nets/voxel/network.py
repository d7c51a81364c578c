"""The default network: graph convolutions on a voxel pyramid, and a small decoder for points.

This is the form that learns. ``predictor`` runs its weights, and must change with it.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from pointsure.core.arrays import Integers, Singles
from pointsure.labels.nets.backbone import Network
from pointsure.labels.nets.layers import Dense, dense_stack, drop
from pointsure.labels.nets.passes import DropoutMasks
from pointsure.labels.nets.voxel import mixing
from pointsure.labels.nets.voxel.levels import EDGE_INPUTS, LINK_INPUTS
from pointsure.labels.nets.voxel.mixing import HIDDEN
from pointsure.labels.nets.voxel.predictor import DEPTHS, layer_widths
from pointsure.labels.nets.voxel.pyramid import POINT_INPUTS, Pyramid, VoxelLayout


@dataclass
class VoxelInputs:
    features: Singles
    pyramid: Pyramid
    voxel: Integers
    """The voxel of each point to label."""
    points: Singles


def graph_max(values: Tensor, neighbours: Tensor, edges: Tensor, weight: Tensor) -> Tensor:
    if values.device.type == "cpu":
        return _Fused.apply(values.float(), neighbours, edges, weight).to(values.dtype)
    return plain_graph_max(values, neighbours, edges, weight)


def plain_graph_max(values: Tensor, neighbours: Tensor, edges: Tensor, weight: Tensor) -> Tensor:
    return (values[neighbours] + edges @ weight).amax(1)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        values, neighbours, edges, weight = (t.detach().contiguous().numpy() for t in tensors)
        best, winner = mixing.graph_max(values, neighbours, edges, weight)
        ctx.kept = neighbours, edges, winner
        return torch.from_numpy(best)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        gradient = gradients[0].contiguous().numpy()
        to_values, to_weight = mixing.graph_max_gradients(gradient, *ctx.kept)
        return torch.from_numpy(to_values), None, None, torch.from_numpy(to_weight).T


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


class _Blend(nn.Module):
    """Mixes the cells of a voxel's neighbours, with weights from how each differs from it."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        last = nn.Linear(HIDDEN, 1, bias=False)
        self.position = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), last)

    def forward(self, x: Tensor, cells: Tensor, differences: Tensor) -> Tensor:
        shares = self.position(differences)[..., 0].softmax(1)
        return nn.functional.embedding_bag(cells, x, mode="sum", per_sample_weights=shares)


@dataclass
class _Code:
    points: Tensor
    coarse: Tensor
    """The features of each point's cell on the second level."""


class VoxelNet(Network):
    def __init__(self, layout: VoxelLayout, classes: int, dropout: str, head: int) -> None:
        super().__init__()
        self.dropout = dropout
        stem, widths = layer_widths(head)
        self.stem = dense_stack(layout.inputs, stem)
        self.down = nn.ModuleList(
            Dense(fine + LINK_INPUTS, coarse) for fine, coarse in pairwise((stem, *widths))
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(_GraphBlock(width) for _ in range(depth))
            for width, depth in zip(widths, DEPTHS, strict=True)
        )
        self.up = nn.ModuleList(Dense(fine + coarse, fine) for fine, coarse in pairwise(widths))
        self.smooth = nn.ModuleList(_GraphBlock(width) for width in widths[1:-1])
        self.decoder = dense_stack(stem + widths[0] + POINT_INPUTS + layout.channels, head, head)
        self.out = nn.Linear(head, classes)
        self.out_coarse = nn.Linear(widths[1], classes)
        self.to_pillars, self.pillars = Dense(widths[0], widths[0]), _GraphBlock(widths[0])
        self.blend = _Blend(EDGE_INPUTS + layout.channels)

    def encode(self, inputs: VoxelInputs) -> _Code:
        put, whole, pyramid = self.put, slice(None), inputs.pyramid
        levels = [
            (put(n.parent), put(n.links(whole)), put(n.neighbours), put(n.edges(whole)))
            for n in pyramid.levels
        ]
        x = voxels = _dense(self.stem, put(inputs.features))
        skips = []
        for depth, (parent, link, neighbours, edges) in enumerate(levels):
            x = _pool(_dense(self.down[depth], x, link), parent, len(neighbours))
            for block in self.blocks[depth].children():
                x = block(x, neighbours, edges)
            if not depth:
                tall = pyramid.pillars
                pillars = self.to_pillars(_pool(x, put(tall.parent), len(tall.centres)))
                pillars = self.pillars(pillars, put(tall.neighbours), put(tall.edges(whole)))
                x = x + pillars.index_select(0, put(tall.parent))
            skips.append(x)
        for depth in reversed(range(len(levels) - 1)):
            x = _dense(self.up[depth], skips[depth], x.index_select(0, levels[depth + 1][0]))
            if depth:
                x = coarse = self.smooth[depth - 1](x, *levels[depth][2:])
        voxel = put(inputs.voxel)
        cell = levels[0][0][voxel]
        near, differences = pyramid.surroundings(inputs.voxel)
        x = self.blend(x, put(near), put(differences))
        points = torch.cat([voxels.index_select(0, voxel), x, put(inputs.points)], 1)
        return _Code(points, coarse.index_select(0, levels[1][0][cell]))

    def coarse_logits(self, code: _Code) -> Tensor:
        return self.out_coarse(code.coarse)

    def decode(self, code: _Code, masks: DropoutMasks | None) -> Tensor:
        x = code.points
        for layer, dense in enumerate(self.decoder):
            x = drop(dense(x), masks, self.dropout, layer)
        return self.out(x)


def _dense(layer: nn.Module, *parts: Tensor) -> Tensor:
    return layer(torch.cat(parts, 1))


def _pool(x: Tensor, parent: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(parent, minlength=count)[:, None]
    return x.new_zeros(count, x.shape[1]).index_add_(0, parent, x) / sizes.to(x.dtype)
