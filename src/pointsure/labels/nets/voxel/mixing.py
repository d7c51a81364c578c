"""How cells and voxels take from their neighbours, fused so that no array has a row per edge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers, Singles
from pointsure.core.jit import kernel, lean_kernel
from pointsure.core.lanes import greater, lane, load16, store
from pointsure.labels.nets.dense import Weights, stored

HIDDEN = 16


def graph_max(
    values: Singles, neighbours: NDArray[np.int32], edges: Singles, weight: Singles
) -> tuple[Singles, NDArray[np.uint8]]:
    """Return each cell's maximum of ``value + edge @ weight``, and which neighbour has it.

    ``values`` is (m, c), ``neighbours`` (n, k), ``edges`` (n, k, 7) and ``weight`` (7, c).
    """
    best = np.empty((len(neighbours), values.shape[1]), np.float32)
    winner = np.empty(best.shape, np.uint8)
    _forward(values, neighbours, edges, weight, best, winner)
    return best, winner


@kernel
def _forward(
    values: Singles,
    neighbours: NDArray[np.int32],
    edges: Singles,
    weight: Singles,
    best: Singles,
    winner: NDArray[np.uint8],
) -> None:
    width = values.shape[1]
    # Buffers of its own tell the compiler that nothing overlaps, so channels run in SIMD lanes.
    w, top, slots = weight.copy(), np.empty(width, np.float32), np.zeros(width, np.int32)
    for i in range(len(neighbours)):
        top[:] = -np.inf
        for slot in range(neighbours.shape[1]):
            row, e = values[neighbours[i, slot]], edges[i, slot]
            e0, e1, e2, e3, e4, e5, e6 = e[0], e[1], e[2], e[3], e[4], e[5], e[6]
            for c in range(width):
                value = (row[c] + e0 * w[0, c] + e1 * w[1, c] + e2 * w[2, c]) + (
                    e3 * w[3, c] + e4 * w[4, c] + e5 * w[5, c] + e6 * w[6, c]
                )
                wins = np.int32(value > top[c])
                slots[c] = max(slots[c] * np.int32(slot > 0), wins * np.int32(slot))
                top[c] = max(top[c], value)
        for c in range(width):
            best[i, c] = top[c]
            winner[i, c] = slots[c]


@kernel
def graph_max_gradients(
    gradient: Singles, neighbours: NDArray[np.int32], edges: Singles, winner: NDArray[np.uint8]
) -> tuple[Singles, Singles]:
    to_values = np.zeros_like(gradient)
    to_weight = np.zeros((gradient.shape[1], 7), np.float32)
    for i in range(len(gradient)):
        for c in range(gradient.shape[1]):
            slot, amount = winner[i, c], gradient[i, c]
            to_values[np.uint64(neighbours[i, slot]), c] += amount
            for d in range(7):
                to_weight[c, d] += amount * edges[i, slot, d]
    return to_values, to_weight


@dataclass(frozen=True, eq=False)
class Blend:
    """Gives a voxel its neighbours' cells, weighted by how like it those neighbours are.

    A cell often holds two objects. Without this, its voxels would all get one answer.
    It is the trained form of ``network._Blend``.
    """

    weight: Singles
    """A row for each input, then the bias, then the output's weights."""

    @classmethod
    def of(cls, weights: Weights, inputs: int) -> "Blend":
        first = stored(weights, "blend.position.0.weight", HIDDEN, inputs).T
        bias = stored(weights, "blend.position.0.bias", HIDDEN)
        last = stored(weights, "blend.position.2.weight", 1, HIDDEN)
        return cls(np.ascontiguousarray(np.vstack([first, bias, last])))

    def __call__(self, table: Singles, cells: Integers, differences: Singles) -> Singles:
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
def _mix(table: Singles, cells: Integers, shares: Singles, out: Singles) -> None:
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
