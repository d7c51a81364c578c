"""PointNet for segmentation (Qi, Su, Mo and Guibas, 2017), with the NSA paper's decoder."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from pointsure.core.arrays import Integers, Singles
from pointsure.labels.nets.backbone import Network
from pointsure.labels.nets.layers import Dense, dense_stack, drop
from pointsure.labels.nets.passes import DropoutMasks
from pointsure.labels.nets.runtime import half_precision

LOCAL, GLOBAL = 64, 1024
DECODER = (512, 256, 256, 128)
ORTHOGONALITY = 0.001


@dataclass
class BlockInputs:
    points: Singles
    """(blocks, points, inputs). The first three inputs are the position in the block."""
    kept: Integers | None = None
    """The points to label, counted through all blocks. None means all."""


class PooledDense(Dense):
    """A dense layer, then the maximum over each block's points.

    Only the winning points carry gradient, and the batch statistics follow from the narrow
    input's covariance. So the wide output is needed just once, to find the winners. The result
    is that of the plain form, in a fraction of the time.
    """

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self._with_batch_statistics(x) if self.training else self.folded()
        with torch.no_grad():
            narrow = weight.to(x.dtype)
            if not self.training:
                top = torch.stack([(block @ narrow.T).amax(0) for block in x])
                return (top + bias).relu_()
            winners = torch.stack([_argmax(narrow @ block.T) for block in x])
        rows = winners + x.shape[1] * torch.arange(len(x), device=x.device)[:, None]
        won = x.flatten(0, 1).index_select(0, rows.flatten()).view(len(x), len(weight), -1)
        return ((won * weight).sum(2) + bias).relu_()

    def _with_batch_statistics(self, x: Tensor) -> tuple[Tensor, Tensor]:
        norm, weight = self.norm, self.linear.weight
        assert norm.running_mean is not None and norm.running_var is not None and norm.momentum
        with torch.autocast(x.device.type, enabled=False):
            rows = x.flatten(0, 1).to(weight.dtype)
            centre = rows.mean(0)
            rows = rows - centre
            variance = ((weight @ (rows.T @ rows)) * weight).sum(1).clamp(min=0) / len(rows)
            mean = weight @ centre
        with torch.no_grad():
            norm.running_mean.lerp_(mean, norm.momentum)
            norm.running_var.lerp_(variance * len(rows) / (len(rows) - 1), norm.momentum)
        scale = norm.weight * torch.rsqrt(variance + norm.eps)
        return weight * scale[:, None], norm.bias - mean * scale


def _argmax(values: Tensor) -> Tensor:
    if values.is_cpu:  # NumPy's runs in SIMD lanes, and torch's does not.
        return torch.from_numpy(values.float().numpy().argmax(1))
    return values.argmax(1)


def _each_point(layers: nn.Module, x: Tensor) -> Tensor:
    return layers(x.flatten(0, 1)).unflatten(0, x.shape[:2])


class _Transform(nn.Module):
    """The T-Net, which proposes a matrix for each block. It starts as the identity."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.points = dense_stack(inputs, 64, 128)
        self.pool = PooledDense(128, GLOBAL)
        self.block = dense_stack(GLOBAL, 512, 256)
        self.change = nn.Linear(256, size * size)
        nn.init.zeros_(self.change.weight)
        nn.init.zeros_(self.change.bias)

    def forward(self, x: Tensor) -> Tensor:
        change = self.change(self.block(self.pool(_each_point(self.points, x))))
        return change.float().view(-1, self.size, self.size) + torch.eye(self.size, device=x.device)


@dataclass
class _Code:
    local: Tensor
    whole: Tensor
    block: Tensor
    turn: Tensor = field(repr=False)


class PointNet(Network):
    def __init__(self, inputs: int, classes: int, dropout: str) -> None:
        super().__init__()
        self.dropout = dropout
        self.turn_points = _Transform(inputs, 3)
        self.local = dense_stack(inputs, LOCAL, LOCAL)
        self.turn_features = _Transform(LOCAL, LOCAL)
        self.wider = dense_stack(LOCAL, 64, 128)
        self.pool = PooledDense(128, GLOBAL)
        self.join = Dense(LOCAL + GLOBAL, DECODER[0])
        self.decoder = dense_stack(*DECODER)
        self.out = nn.Linear(DECODER[-1], classes)

    def encode(self, inputs: BlockInputs) -> _Code:
        x = self.put(inputs.points)
        with half_precision(x):
            turn = self.turn_points(x)
        x = torch.cat([x[..., :3] @ turn, x[..., 3:]], 2)
        with half_precision(x):
            x = _each_point(self.local, x)
            turn = self.turn_features(x)
            x = x @ turn
            whole = self.pool(_each_point(self.wider, x))
        local = x.flatten(0, 1)
        if inputs.kept is None:
            return _Code(local, whole, torch.arange(len(local)).to(x.device) // x.shape[1], turn)
        kept = self.put(inputs.kept)
        return _Code(local[kept], whole, kept // x.shape[1], turn)

    def decode(self, code: _Code, masks: DropoutMasks | None) -> Tensor:
        with half_precision(code.local):
            x = drop(self._joined(code), masks, self.dropout, 0)
            for layer, dense in enumerate(self.decoder, 1):
                x = drop(dense(x), masks, self.dropout, layer)
        return self.out(x.float())

    def _joined(self, code: _Code) -> Tensor:
        """Apply the first decoder layer, with the global feature's share once for each block."""
        linear = nn.functional.linear
        weight, bias = (self.join.linear.weight, None) if self.training else self.join.folded()
        x, shared = (
            linear(code.local, weight[:, :LOCAL]),
            linear(code.whole, weight[:, LOCAL:], bias),
        )
        if not self.training:
            return x.add_(shared[code.block]).relu_()
        x = x.view(len(shared), -1, x.shape[1]) + shared[:, None]
        return self.join.norm(x.flatten(0, 1)).relu_()

    def penalty(self, code: Any) -> Tensor:
        gap = code.turn @ code.turn.mT - torch.eye(LOCAL, device=code.turn.device)
        return ORTHOGONALITY * gap.square().sum((1, 2)).mean()
