"""The graph convolution's one costly step, fused so that no tensor has a row for each edge."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pointsure.core.jit import kernel
from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import Rows, Singles


def graph_max(values: Tensor, neighbours: Tensor, edges: Tensor, weight: Tensor) -> Tensor:
    """Return, for each cell, the maximum over its neighbours of ``value + edge @ weight``.

    ``values`` is (n, c), ``neighbours`` (n, k), ``edges`` (n, k, 7) and ``weight`` (7, c).
    """
    if values.device.type == "cpu":
        return _Fused.apply(values.float(), neighbours, edges, weight).to(values.dtype)
    return plain_graph_max(values, neighbours, edges, weight)


def plain_graph_max(values: Tensor, neighbours: Tensor, edges: Tensor, weight: Tensor) -> Tensor:
    return (values[neighbours] + edges @ weight).amax(1)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        values, neighbours, edges, weight = (t.detach().contiguous().numpy() for t in tensors)
        best, winner = np.empty_like(values), np.empty(values.shape, np.uint8)
        run_in_chunks(
            lambda a, b: _forward(values, neighbours, edges, weight, a, b, best, winner),
            len(values),
            16384,
        )
        ctx.kept = neighbours, edges, winner
        return torch.from_numpy(best)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        to_values, to_weight = _backward(gradients[0].contiguous().numpy(), *ctx.kept)
        return torch.from_numpy(to_values), None, None, torch.from_numpy(to_weight).T


@kernel
def _forward(
    values: Singles,
    neighbours: Rows,
    edges: Singles,
    weight: Singles,
    start: int,
    stop: int,
    best: Singles,
    winner: NDArray[np.uint8],
) -> None:
    width = values.shape[1]
    # Buffers of its own tell the compiler that nothing overlaps, so channels run in SIMD lanes.
    w, top, slots = weight.copy(), np.empty(width, np.float32), np.zeros(width, np.int32)
    for i in range(start, stop):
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
def _backward(
    gradient: Singles, neighbours: Rows, edges: Singles, winner: NDArray[np.uint8]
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
