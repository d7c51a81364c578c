"""A pass of a trained network, with a dropout mask for each point. This module needs no torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.jit import lean_kernel
from pointsure.geometry.hashing import splitmix
from pointsure.labels.grid import Table

_WINDOWS = 1 << 16
_WIDEST = 1024

VisitLogits = Callable[[Integers, Iterator[Singles]], object]
"""It is given some rows, and their logits in each pass. Calls may come from several threads."""


@dataclass(frozen=True)
class DropoutMasks:
    """One draw of dropout masks, a mask for each point and layer.

    Drawing a random number for each unit would cost more than the layers do. A mask is instead
    a window on one long string of random factors, at a place set by the point's key and the draw.
    So a point gets the same mask in any tile, batch or order.
    """

    keys: Integers
    draw: int
    rate: float

    def starts(self, layer: int) -> Integers:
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


def point_keys(xyz_m: Floats) -> Integers:
    """Return a number for each point that depends on its position alone."""
    return _mixed(np.rint(xyz_m * 1e6).astype(np.int64, order="C"))


def _mixed(numbers: Integers) -> Integers:
    """Scramble each number, or each row of numbers, into one."""
    keys = np.empty(len(numbers), np.int64)
    _mix_rows(numbers if numbers.ndim == 2 else numbers[:, None], keys)
    return keys


@lean_kernel
def _mix_rows(numbers: Integers, keys: Integers) -> None:
    for row in range(len(numbers)):
        key = np.uint64(0)
        for column in range(numbers.shape[1]):
            key = splitmix(key + np.uint64(numbers[row, column]))
        keys[row] = key


@dataclass(frozen=True)
class CellView:
    """What the voxel network makes of the finest cells."""

    features: tuple[Singles, Singles]
    """The mean inputs of each cell's voxels, and what the network makes of them."""
    logits: Singles
    """Those of one voxel in each cell."""
    roughness: Singles
    neighbours: NDArray[np.int32]
    parent: Integers
    """The cell of the next size that holds each one."""
    parent_neighbours: NDArray[np.int32]

    def describe(self, start: int, stop: int) -> Singles:
        return np.concatenate([each[start:stop] for each in self.features], axis=1)


PointRows = Callable[[Integers, Singles], Singles]
"""It is given some points' cells and logits, and returns a row for each point."""
MeasureCells = Callable[[CellView], PointRows]


@dataclass(frozen=True)
class Passes:
    draws: Sequence[int | None]
    """Each pass's draw of dropout masks. None turns dropout off."""
    rate: float
    share_encoder: bool = False
    """The PointNets repeat the whole network, as the paper's baseline does. The encoder has no
    dropout, so sharing it gives the same logits sooner. The voxel network always shares it."""
    measure_cells: MeasureCells | None = None
    """For the voxel network. After the passes comes one more array: each point's logits without
    dropout, beside the row that this gives it."""

    def masks(self, keys: Integers) -> list[DropoutMasks | None]:
        return [None if n is None else DropoutMasks(keys, n, self.rate) for n in self.draws]


class Predictor(Protocol):
    halo_m: float
    """Points farther off than this have next to no bearing on a label."""

    def visit_logits(
        self, xyz_m: Table, channels: Singles, wanted: Mask, passes: Passes, visit: VisitLogits
    ) -> None:
        """Visit each of the points wanted once, among the points given."""
