"""Dropout with a mask for each point. This module needs no torch."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pointsure.core.jit import lean_kernel
from pointsure.labels.grid import Floats, Rows, Singles, mix

_WINDOWS = 1 << 16
_WIDEST = 1024


@dataclass(frozen=True)
class DropoutMasks:
    """One draw of dropout masks, a mask for each point and layer.

    Drawing a random number for each unit would cost more than the layers do. A mask is instead
    a window on one long string of random factors, at a place set by the point's key and the draw.
    So a point gets the same mask in any tile, batch or order.
    """

    keys: Rows
    draw: int
    rate: float

    def starts(self, layer: int) -> Rows:
        """Return where each point's mask starts in ``mask_factors``."""
        salt = _mixed(np.array([self.draw * 64 + layer + 1]))[0]
        return _mixed(self.keys + salt) & (_WINDOWS - 1)


@lru_cache(maxsize=8)
def mask_factors(rate: float) -> Singles:
    keep = _mixed(np.arange(1, _WINDOWS + _WIDEST)).view(np.uint64) / 2.0**64 >= rate
    return (keep / (1 - rate)).astype(np.float32)


def drops_after(config: str, layer: int) -> bool:
    """Say whether the paper's configuration has dropout after this decoder layer, from 0."""
    return config == "con1" or layer in {"con2": (0, 2), "con3": (1,)}.get(config, ())


def point_keys(xyz_m: Floats) -> Rows:
    """Return a number for each point that depends on its position alone."""
    return _mixed(np.rint(xyz_m * 1e6).astype(np.int64, order="C"))


def _mixed(numbers: Rows) -> Rows:
    """Scramble each number, or each row of numbers, into one."""
    keys = np.empty(len(numbers), np.int64)
    _mix_rows(numbers if numbers.ndim == 2 else numbers[:, None], keys)
    return keys


@lean_kernel
def _mix_rows(numbers: Rows, keys: Rows) -> None:
    for row in range(len(numbers)):
        key = np.uint64(0)
        for column in range(numbers.shape[1]):
            key = mix(key + np.uint64(numbers[row, column]))
        keys[row] = key
