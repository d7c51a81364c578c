"""Parts that the three networks share: dense layers, and dropout with a mask for each point."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pointsure.core.arrays import Floats, Singles
from pointsure.core.jit import kernel
from pointsure.core.notices import check_cancelled
from pointsure.labels.nets.passes import DropoutMasks, drops_after, mask_factors

_RUN = 64
"""Sums run in float32 over this many rows, and are then added in float64."""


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
        check_cancelled()  # One step of a PointNet can take many seconds.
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


def normalised(x: Tensor, norm: nn.BatchNorm1d, relu: bool) -> Tensor:
    """Return ``norm(x)``, or its ReLU. On a CPU, the gradient is written over ``x``.

    There it takes two passes over memory each way. PyTorch takes three, and they cost nearly as
    much as the small matrices between them.
    """
    if x.is_cpu and x.dtype == torch.float32:
        return _Fused.apply(x, norm.weight, norm.bias, norm, relu)
    return norm(x).relu_() if relu else norm(x)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *given: Any) -> Tensor:
        x, gain, bias = (each.detach().contiguous().numpy() for each in given[:3])
        norm, least = given[3], np.float32(0 if given[4] else -np.inf)
        first, second = _moments(x) / len(x)
        mean, variance = x[0] + first, np.maximum(second - first**2, 0)
        unbiased = variance * len(x) / (len(x) - 1)
        for running, value in ((norm.running_mean, mean), (norm.running_var, unbiased)):
            running.lerp_(torch.from_numpy(value).float(), norm.momentum)
        inverse = 1 / np.sqrt(variance + norm.eps)
        terms, out = np.array([mean, gain * inverse, bias], np.float32), np.empty_like(x)
        _apply(x, terms, least, out)
        ctx.kept = x, terms, least, inverse
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        check_cancelled()
        (x, terms, least, inverse), gradient = ctx.kept, gradients[0].contiguous().numpy()
        del ctx.kept
        to_bias, moment = _gradient_sums(x, terms, least, gradient)
        pulls = np.array([to_bias, moment * inverse**2], np.float32) / np.float32(len(x))
        _to_input(x, terms, least, gradient, pulls)
        to_gain, to_bias = (torch.from_numpy(each).float() for each in (moment * inverse, to_bias))
        return torch.from_numpy(x), to_gain, to_bias, None, None


@kernel
def _moments(x: Singles) -> Floats:
    """Sum the rows' offsets from the first row, and their squares."""
    width, origin = x.shape[1], x[0].copy()
    sums, one, two = np.zeros((2, width)), np.zeros(width, np.float32), np.zeros(width, np.float32)
    for start in range(0, len(x), _RUN):
        for i in range(start, min(start + _RUN, len(x))):
            row = x[i]
            for c in range(width):
                offset = row[c] - origin[c]
                one[c] += offset
                two[c] += offset * offset
        for c in range(width):
            sums[0, c], sums[1, c] = sums[0, c] + one[c], sums[1, c] + two[c]
            one[c] = two[c] = 0
    return sums


@kernel
def _apply(x: Singles, terms: Singles, least: np.float32, out: Singles) -> None:
    mean, scale, bias = terms[0].copy(), terms[1].copy(), terms[2].copy()
    for i in range(len(x)):
        row, result = x[i], out[i]
        for c in range(len(row)):
            value = (row[c] - mean[c]) * scale[c] + bias[c]
            result[c] = least if value < least else value


@kernel
def _gradient_sums(x: Singles, terms: Singles, least: np.float32, gradient: Singles) -> Floats:
    width, mean, scale, bias = x.shape[1], terms[0].copy(), terms[1].copy(), terms[2].copy()
    sums, one, two = np.zeros((2, width)), np.zeros(width, np.float32), np.zeros(width, np.float32)
    for start in range(0, len(x), _RUN):
        for i in range(start, min(start + _RUN, len(x))):
            row, given = x[i], gradient[i]
            for c in range(width):
                offset = row[c] - mean[c]
                passed = given[c] * np.float32(offset * scale[c] + bias[c] > least)
                one[c] += passed
                two[c] += passed * offset
        for c in range(width):
            sums[0, c], sums[1, c] = sums[0, c] + one[c], sums[1, c] + two[c]
            one[c] = two[c] = 0
    return sums


@kernel
def _to_input(
    x: Singles, terms: Singles, least: np.float32, gradient: Singles, pulls: Singles
) -> None:
    mean, scale, bias = terms[0].copy(), terms[1].copy(), terms[2].copy()
    level, slope = pulls[0].copy(), pulls[1].copy()
    for i in range(len(x)):
        row, given = x[i], gradient[i]
        for c in range(len(row)):
            offset = row[c] - mean[c]
            passed = given[c] * np.float32(offset * scale[c] + bias[c] > least)
            row[c] = scale[c] * (passed - level[c] - offset * slope[c])
