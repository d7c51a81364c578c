"""PointNet++ for segmentation (Qi, Yi, Su and Guibas, 2017), with single-scale grouping."""

import torch
from torch import Tensor, nn

from pointsure.labels.nets.backbone import Network
from pointsure.labels.nets.dropout import DropoutMasks
from pointsure.labels.nets.layers import dense_stack, drop
from pointsure.labels.nets.pointnets.grouping import (
    farthest_points,
    nearest_three,
    run_maxima,
    within_radius,
)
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
