"""The ``voxel`` backbone: its training batches, and its pieces for prediction."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
import torch

from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import Floats, Rows, Singles, cell_means, cells
from pointsure.labels.nets.backbone import Batch, Network, Piece
from pointsure.labels.nets.voxel.crops import Crops
from pointsure.labels.nets.voxel.network import POINT_INPUTS, VoxelInputs, VoxelNet
from pointsure.labels.nets.voxel.pyramid import HALO_VOXELS, Pyramid, build_pyramid, offsets
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.training.data import TrainingCloud
from pointsure.labels.training.optimiser import Muon

LABELS_IN_CROP = 2048
REUSE, POOL = 2, 16
"""Describing a crop costs nearly as much as a step on it, so each is used twice, well apart."""
WEIGHT_DECAY = 0.2
GAIN, SHIFT = 0.35, 0.4
PIECE_VOXELS = 400_000


class VoxelBackbone:
    def __init__(self, settings: SegmenterSettings, channels: int, lit: int, classes: int) -> None:
        assert settings.voxel_m is not None
        self.lit = lit
        self.settings, self.voxel_m, self.classes = settings, settings.voxel_m, classes
        self.net: Network = VoxelNet(channels, classes, settings.dropout, settings.width)
        self.halo_m = HALO_VOXELS * self.voxel_m

    def torch_threads(self) -> int:
        """The matrices are too small to share out, and one thread always sums in one order."""
        return 1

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
        crops = Crops(scenes, self.classes, self.lit, self.voxel_m, seed)
        favour = np.log(crops.weights[:-1] / crops.weights.max()).astype(np.float32)

        @lru_cache(maxsize=POOL)
        def described(number: int) -> tuple[TrainingCloud, Pyramid, Rows]:
            rng = np.random.default_rng([seed, 1, number])
            scene = crops.draw(rng, self.settings.batch_size or 1)
            voxel, count = cells(scene.xyz_m, self.voxel_m)
            voxels = cell_means(scene.xyz_m, voxel, count) / self.voxel_m
            channels = cell_means(scene.channels, voxel, count)
            return scene, build_pyramid(voxels, channels, self.voxel_m), voxel

        def batch(step: int) -> Batch:
            scene, pyramid, voxel = described(step // (POOL * REUSE) * POOL + step % POOL)
            rng = np.random.default_rng([seed, 2, step])
            count = LABELS_IN_CROP * (self.settings.batch_size or 1)
            rows = crops.labelled_rows(rng, scene, count)
            xyz = scene.xyz_m[rows] / self.voxel_m
            inputs = _inputs(pyramid, voxel[rows], xyz, scene.channels[rows])
            _relight(rng, inputs, scene.channels.shape[1], self.lit)
            return Batch(inputs, scene.target[rows], xyz, favour)

        return batch

    def pieces(self, xyz_m: Floats, channels: Singles, wanted: Rows) -> Iterator[Piece]:
        voxel, count = cells(xyz_m, self.voxel_m)
        voxels = cell_means(xyz_m, voxel, count) / self.voxel_m
        means = cell_means(channels, voxel, count)
        needed = np.flatnonzero(np.bincount(voxel[wanted], minlength=count))
        for own, given in _windows(voxels, needed, np.arange(count)):
            pyramid = build_pyramid(voxels[given], means[given], self.voxel_m)
            local = np.full(count, -1)
            local[own] = np.searchsorted(given, own)
            rows = wanted[local[voxel[wanted]] >= 0]
            points = xyz_m.take(rows, 0) / self.voxel_m
            inputs = _inputs(pyramid, local[voxel[rows]], points, channels.take(rows, 0))
            del pyramid
            yield Piece(inputs, rows)


def _windows(voxels: Floats, own: Rows, given: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Halve the voxels until each part fits in memory with its halo, or is no wider than that."""
    low, high = voxels[own].min(0), voxels[own].max(0)
    near = voxels[given]
    given = given[((near >= low - HALO_VOXELS) & (near <= high + HALO_VOXELS)).all(1)]
    if len(given) > PIECE_VOXELS:
        # Quartiles, so that strays do not decide the cut.
        first, middle, third = np.percentile(voxels[own], [25, 50, 75], axis=0)
        axis = np.argmax(third - first)
        if third[axis] - first[axis] > HALO_VOXELS / 2:
            left = voxels[own, axis] <= (first[axis] + 2 * middle[axis] + third[axis]) / 4
            yield from _windows(voxels, own[left], given)
            yield from _windows(voxels, own[~left], given)
            return
    yield own, given


def _inputs(pyramid: Pyramid, voxel: Rows, xyz: Floats, channels: Singles) -> VoxelInputs:
    points = np.empty((len(xyz), POINT_INPUTS + channels.shape[1]), np.float32)

    def fill(start: int, stop: int) -> None:
        own, part = voxel[start:stop], xyz[start:stop]
        # ``take`` copies rows several times faster than indexing does.
        centres, normals, ground = (
            each.take(own, 0) for each in (pyramid.voxels, pyramid.normals, pyramid.ground)
        )
        heights = np.arcsinh(4 * (part[:, 2:] - ground), dtype=np.float32)
        columns = [offsets(part - centres, normals, 1), heights, channels[start:stop]]
        np.concatenate(columns, axis=1, out=points[start:stop])

    run_in_chunks(fill, len(xyz), 8192)
    features = np.concatenate([pyramid.geometry, pyramid.channels], axis=1)
    return VoxelInputs(features, pyramid.levels, voxel, points)


def _relight(rng: np.random.Generator, inputs: VoxelInputs, channels: int, lit: int) -> None:
    """Change the first ``lit`` channels' contrast and brightness, as another day would."""
    if lit:
        gain, shift = np.ones(channels, np.float32), np.zeros(channels, np.float32)
        gain[:lit] = np.exp(GAIN * (rng.normal() + 0.3 * rng.normal(size=lit)))
        shift[:lit] = SHIFT * (rng.normal() + 0.3 * rng.normal(size=lit))
        inputs.features[:, -3 * channels :] *= np.tile(gain, 3)
        inputs.features[:, -3 * channels : -2 * channels] += shift
        inputs.points[:, -channels:] = inputs.points[:, -channels:] * gain + shift
