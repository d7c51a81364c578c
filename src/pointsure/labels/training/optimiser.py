"""Muon for weight matrices (Jordan et al., 2024), with Adam for the rest.

In the few hundred steps that a CPU affords, it gets further than Adam alone. It takes the same
steps as ``torch.optim.Muon``. That one always multiplies in bfloat16, which is many times slower
on a CPU that has to emulate it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from pointsure.labels.nets.runtime import has_bfloat16


class Muon(torch.optim.Optimizer):
    """Momentum, with each update replaced by the nearest matrix of equal singular values."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                update = _orthogonal(weight.grad.lerp(momentum, 0.9))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # This scale gives steps the size of Adam's, so one learning rate serves both.
                weight.add_(update, alpha=-0.2 * group["lr"] * max(weight.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    if x.is_cpu and has_bfloat16():
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).float()
