"""The graph convolution's one costly step, fused so that no tensor has a row for each edge."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import kernel
from pointsure.labels.grid import Singles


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
