"""A voxel takes its context from its neighbours' cells, weighted by how like it they are.

A cell often holds two objects. Without this, its voxels would all get one answer.
"""

from dataclasses import dataclass

import numpy as np

from pointsure.core.jit import lean_kernel
from pointsure.core.lanes import greater, lane, load16, store
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.nets.voxel.dense import Weights, stored

HIDDEN = 16


@dataclass(frozen=True, eq=False)
class Blend:
    """The trained form of ``network._Blend``."""

    weight: Singles
    """A row for each input, then the bias, then the output's weights."""

    @classmethod
    def of(cls, weights: Weights, inputs: int) -> "Blend":
        first = stored(weights, "blend.position.0.weight", HIDDEN, inputs).T
        bias = stored(weights, "blend.position.0.bias", HIDDEN)
        last = stored(weights, "blend.position.2.weight", 1, HIDDEN)
        return cls(np.ascontiguousarray(np.vstack([first, bias, last])))

    def __call__(self, table: Singles, cells: Rows, differences: Singles) -> Singles:
        """Mix rows of the table, whose width is a whole number of vectors."""
        shares = np.empty(cells.shape, np.float32)
        _likeness(np.ascontiguousarray(differences), self.weight, shares)
        out = np.empty((len(cells), table.shape[1]), np.float32)
        _mix(table, cells, np.exp(shares, out=shares), out)
        return out


@lean_kernel
def _likeness(differences: Singles, weight: Singles, out: Singles) -> None:
    inputs = differences.shape[2]
    for i in range(len(out)):
        top = np.float32(-np.inf)
        for slot in range(out.shape[1]):
            own, sums = differences[i, slot], load16(weight, HIDDEN * inputs)
            for k in range(inputs):
                sums = sums + load16(weight, HIDDEN * k) * own[k]
            sums = greater(sums, np.float32(0)) * load16(weight, HIDDEN * (inputs + 1))
            score = np.float32(0)
            for k in range(0, HIDDEN, 4):
                score += (lane(sums, k) + lane(sums, k + 1)) + (
                    lane(sums, k + 2) + lane(sums, k + 3)
                )
            out[i, slot], top = score, max(top, score)
        for slot in range(out.shape[1]):
            out[i, slot] = max(out[i, slot] - top, np.float32(-30))


@lean_kernel
def _mix(table: Singles, cells: Rows, shares: Singles, out: Singles) -> None:
    width = table.shape[1]
    for i in range(len(cells)):
        total = np.float32(0)
        for slot in range(cells.shape[1]):
            total += shares[i, slot]
        for at in range(0, width, 16):
            sums = load16(table, cells[i, 0] * width + at) * shares[i, 0]
            for slot in range(1, cells.shape[1]):
                sums = sums + load16(table, cells[i, slot] * width + at) * shares[i, slot]
            store(out, i * width + at, sums * (np.float32(1) / total))
