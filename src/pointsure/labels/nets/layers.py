"""Parts that the three networks share: dense layers, and dropout with a mask for each point."""

import torch
from torch import Tensor, nn

from pointsure.labels.nets.batch_norm import normalised
from pointsure.labels.nets.dropout import DropoutMasks, drops_after, mask_factors


class Dense(nn.Module):
    """A linear layer, batch norm and ReLU, on rows of points."""

    def __init__(self, inputs: int, outputs: int, relu: bool = True) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)
        self.relu = relu

    def folded(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias with the frozen batch norm folded in."""
        norm = self.norm
        assert norm.running_var is not None and norm.running_mean is not None
        scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        return self.linear.weight * scale[:, None], norm.bias - norm.running_mean * scale

    def forward(self, x: Tensor) -> Tensor:
        if self.training and len(x) > 1:
            return normalised(self.linear(x), self.norm, self.relu)
        x = nn.functional.linear(x, *self.folded())
        return x.relu_() if self.relu else x


def dense_stack(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(Dense(widths[i], widths[i + 1]) for i in range(len(widths) - 1)))


def drop(x: Tensor, masks: DropoutMasks | None, config: str, layer: int) -> Tensor:
    """Apply dropout, if the paper's configuration has it after this decoder layer, from 0."""
    if masks is None or not drops_after(config, layer):
        return x
    windows = torch.from_numpy(mask_factors(masks.rate)).to(x).unfold(0, x.shape[1], 1)
    return x * windows.index_select(0, torch.from_numpy(masks.starts(layer)).to(x.device))
