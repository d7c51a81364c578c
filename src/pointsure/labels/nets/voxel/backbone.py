"""The ``voxel`` backbone: its network in torch, its training batches and its optimiser."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pointsure.core.arrays import Integers, Singles
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.grid import cell_means, cells
from pointsure.labels.nets.backbone import Batch, Network
from pointsure.labels.nets.runtime import has_bfloat16
from pointsure.labels.nets.voxel.crops import Crops
from pointsure.labels.nets.voxel.network import VoxelInputs, VoxelNet
from pointsure.labels.nets.voxel.pyramid import CHANNEL_GROUPS, Pyramid, VoxelLayout, build_pyramid
from pointsure.labels.settings import SegmenterSettings

LABELS_IN_CROP = 2048
REUSE, POOL = 2, 16
"""Describing a crop costs nearly as much as a step on it, so each is used twice, well apart."""
WEIGHT_DECAY = 0.2
GAIN, SHIFT = 0.35, 0.4
FROZEN_FROM = 0.8
"""Two crops give batch norm noisy statistics. So the last steps use those of prediction."""


class VoxelBackbone:
    def __init__(self, settings: SegmenterSettings, layout: VoxelLayout, classes: int) -> None:
        assert settings.voxel_m is not None
        self.layout = layout
        self.settings, self.voxel_m, self.classes = settings, settings.voxel_m, classes
        self.net: Network = VoxelNet(layout, classes, settings.dropout, settings.width)

    def torch_threads(self) -> int:
        """The matrices are too small to share out, and one thread always sums in one order."""
        return 1

    def before_step(self, step: int, share_done: float) -> None:
        self.net.train(share_done < FROZEN_FROM)
        for module in self.net.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.momentum = max(0.05, 4 / (step + 4))

    def steps_in_epoch(self, scenes: list[TrainingCloud]) -> float:
        labelled = sum(int((scene.target >= 0).sum()) for scene in scenes)
        return labelled / LABELS_IN_CROP / (self.settings.batch_size or 1)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        matrices: list[torch.Tensor] = []
        others: list[torch.Tensor] = []
        for name, weight in self.net.named_parameters():
            hidden = weight.ndim == 2 and not name.startswith("out") and "position" not in name
            (matrices if hidden else others).append(weight)
        return [Muon(matrices, WEIGHT_DECAY), torch.optim.Adam(others, fused=True)]

    def batches(self, scenes: list[TrainingCloud]) -> Callable[[int], Batch]:
        seed = self.settings.seed
        crops = Crops(scenes, self.classes, self.layout.lit, self.voxel_m, seed)
        favour = np.log(crops.weights[:-1] / crops.weights.max()).astype(np.float32)

        @lru_cache(maxsize=POOL)
        def described(number: int) -> tuple[TrainingCloud, Pyramid, Singles, Integers]:
            rng = np.random.default_rng([seed, 1, number])
            scene = crops.draw(rng, self.settings.batch_size or 1)
            voxel, count = cells(scene.xyz_m, self.voxel_m)
            voxels = cell_means(scene.xyz_m, voxel, count) / self.voxel_m
            channels = cell_means(scene.channels, voxel, count)
            return scene, *build_pyramid(voxels, channels, self.voxel_m, self.layout), voxel

        def batch(step: int) -> Batch:
            number = step // (POOL * REUSE) * POOL + step % POOL
            scene, pyramid, features, voxel = described(number)
            rng = np.random.default_rng([seed, 2, step])
            count = LABELS_IN_CROP * (self.settings.batch_size or 1)
            rows = crops.labelled_rows(rng, scene, count)
            xyz = scene.xyz_m[rows] / self.voxel_m
            points = pyramid.point_inputs(voxel[rows], xyz, scene.channels[rows])
            inputs = VoxelInputs(features.copy(), pyramid, voxel[rows], points)
            _relight(rng, inputs, self.layout)
            return Batch(inputs, scene.target[rows], xyz, favour)

        return batch


def _relight(rng: np.random.Generator, inputs: VoxelInputs, layout: VoxelLayout) -> None:
    """Change the first ``lit`` channels' contrast and brightness, as another day would."""
    channels, lit, groups = layout.channels, layout.lit, CHANNEL_GROUPS
    if lit:
        gain, shift = np.ones(channels, np.float32), np.zeros(channels, np.float32)
        gain[:lit] = np.exp(GAIN * (rng.normal() + 0.3 * rng.normal(size=lit)))
        shift[:lit] = SHIFT * (rng.normal() + 0.3 * rng.normal(size=lit))
        inputs.features[:, -groups * channels :] *= np.tile(gain, groups)
        inputs.features[:, -groups * channels : (1 - groups) * channels] += shift
        inputs.points[:, -channels:] = inputs.points[:, -channels:] * gain + shift


class Muon(torch.optim.Optimizer):
    """Momentum, with each update replaced by the nearest matrix of equal singular values.

    In the few hundred steps that a CPU affords, Muon (Jordan et al., 2024) gets further than Adam
    alone. This takes the same steps as ``torch.optim.Muon``. That one always multiplies in
    bfloat16, which is many times slower on a CPU that has to emulate it.
    """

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
