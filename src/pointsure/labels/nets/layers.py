"""Parts that the three networks share: dense layers, and dropout with a mask for each point."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from pointsure.labels.grid import Floats, Rows

_WINDOWS = 1 << 16
_WIDEST = 1024


def point_keys(xyz_m: Floats) -> Rows:
    """Return a number for each point that depends on its position alone."""
    lattice = np.round(xyz_m * 1e6).astype(np.int64).view(np.uint64)
    key = np.zeros(len(xyz_m), np.uint64)
    for axis in range(3):
        key = _mix(key + lattice[:, axis])
    return key.view(np.int64)


def _mix(value: np.ndarray) -> np.ndarray:
    """Scramble 64-bit numbers, with the constants of SplitMix64."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@lru_cache(maxsize=8)
def _bits(rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    keep = _mix(np.arange(1, _WINDOWS + _WIDEST, dtype=np.uint64)) / 2.0**64 >= rate
    with torch.inference_mode(False):
        return torch.from_numpy(keep / (1 - rate)).to(device, dtype)


@dataclass(frozen=True)
class DropoutMasks:
    """One draw of dropout masks, a mask for each point and layer.

    Drawing a random number for each unit would cost more than the layers do. A mask is instead
    a window on one long string of random bits, at a place set by the point's key and the draw.
    So a point gets the same mask in any tile, batch or order.
    """

    keys: Rows
    draw: int
    rate: float

    def select(self, rows: slice | Rows) -> "DropoutMasks":
        return DropoutMasks(self.keys[rows], self.draw, self.rate)

    def apply(self, x: Tensor, layer: int) -> Tensor:
        salt = _mix(np.array([self.draw * 64 + layer + 1], np.uint64))
        start = (_mix(self.keys.view(np.uint64) + salt) % np.uint64(_WINDOWS)).view(np.int64)
        windows = _bits(self.rate, x.dtype, x.device).unfold(0, x.shape[1], 1)
        return x * windows.index_select(0, torch.from_numpy(start).to(x.device))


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
            x = self.norm(self.linear(x))
        else:
            x = nn.functional.linear(x, *self.folded())
        return x.relu_() if self.relu else x


def dense_stack(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(Dense(widths[i], widths[i + 1]) for i in range(len(widths) - 1)))


def drop(x: Tensor, masks: DropoutMasks | None, config: str, layer: int) -> Tensor:
    """Apply dropout, if the paper's configuration has it after this decoder layer, from 0."""
    drops = config == "con1" or layer in {"con2": (0, 2), "con3": (1,)}.get(config, ())
    return masks.apply(x, layer) if drops and masks is not None else x
