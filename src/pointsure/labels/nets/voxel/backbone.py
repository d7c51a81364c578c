"""The ``voxel`` backbone: its network in torch, and its training batches."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from pointsure.labels.grid import Rows, Singles, cell_means, cells
from pointsure.labels.nets.backbone import Batch, Network
from pointsure.labels.nets.voxel.crops import Crops
from pointsure.labels.nets.voxel.network import VoxelInputs, VoxelNet
from pointsure.labels.nets.voxel.pyramid import Pyramid, VoxelLayout, build_pyramid
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.training.data import TrainingCloud
from pointsure.labels.training.optimiser import Muon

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
        def described(number: int) -> tuple[TrainingCloud, Pyramid, Singles, Rows]:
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
            return Batch(inputs, scene.target[rows], xyz, favour, scene.guessed[rows])

        return batch


def _relight(rng: np.random.Generator, inputs: VoxelInputs, layout: VoxelLayout) -> None:
    """Change the first ``lit`` channels' contrast and brightness, as another day would."""
    channels, lit, groups = layout.channels, layout.lit, layout.channel_groups
    if lit:
        gain, shift = np.ones(channels, np.float32), np.zeros(channels, np.float32)
        gain[:lit] = np.exp(GAIN * (rng.normal() + 0.3 * rng.normal(size=lit)))
        shift[:lit] = SHIFT * (rng.normal() + 0.3 * rng.normal(size=lit))
        inputs.features[:, -groups * channels :] *= np.tile(gain, groups)
        inputs.features[:, -groups * channels : (1 - groups) * channels] += shift
        inputs.points[:, -channels:] = inputs.points[:, -channels:] * gain + shift
