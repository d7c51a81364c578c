"""The paper's backbones: how a cloud becomes the blocks that PointNet and PointNet++ take."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.threads import thread_count
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.grid import Table, cells, turned, window_limits
from pointsure.labels.nets.backbone import Batch, Network
from pointsure.labels.nets.passes import Passes, VisitLogits, point_keys
from pointsure.labels.nets.pointnets.pointnet import BlockInputs, PointNet
from pointsure.labels.nets.pointnets.pointnet2 import PointNet2
from pointsure.labels.nets.runtime import torch_threads
from pointsure.labels.settings import SegmenterSettings

POSITION_INPUTS = 4
PIECE_POINTS = 16384


class BlockBackbone:
    def __init__(self, settings: SegmenterSettings, channels: int, classes: int) -> None:
        self.settings, self.size = settings, settings.block_points
        self.block_m = settings.block_m or 1.0
        kind = PointNet if settings.backbone == "pointnet" else PointNet2
        self.net: Network = kind(POSITION_INPUTS + channels, classes, settings.dropout)
        # A neighbour may lie in the next block, whose floor is found from the blocks around it.
        self.halo_m = np.inf if settings.whole_shapes else 3 * self.block_m

    def torch_threads(self) -> int:
        return thread_count()

    def before_step(self, step: int, share_done: float) -> None:
        self.net.train()

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.net.parameters(), fused=True)]

    def steps_in_epoch(self, scenes: list[TrainingCloud]) -> float:
        labelled = sum(int((scene.target >= 0).sum()) for scene in scenes)
        blocks = len(scenes) if self.settings.whole_shapes else labelled / self.size
        return blocks / (self.settings.batch_size or 1)

    def batches(self, scenes: list[TrainingCloud]) -> Callable[[int], Batch]:
        sources = [_Source(scene, *self._in_blocks(scene.xyz_m)) for scene in scenes]
        shares = np.array([len(source.labelled) for source in sources], float)
        whole = self.settings.whole_shapes

        def one(rng: np.random.Generator) -> tuple[Singles, Integers]:
            source = sources[rng.choice(len(sources), p=None if whole else shares / shares.sum())]
            anchor = rng.choice(source.labelled)
            centre = np.zeros(2) if whole else source.xyz[anchor, :2] + rng.uniform(-0.5, 0.5, 2)
            rows = np.arange(len(source.xyz)) if whole else source.around(centre)
            # The anchor leads, so that even sparse labels put one in every block.
            rows = np.resize(np.r_[anchor, rng.permutation(rows[rows != anchor])], self.size)
            own = source.order[rows]
            points = _points(
                source.xyz[rows], centre, source.limits[anchor], source.scene.channels[own]
            )
            if not whole:
                points[:, :3] = turned(points[:, :3], rng.uniform(0, 2 * np.pi))
            return points, source.scene.target[own]

        def batch(step: int) -> Batch:
            rng = np.random.default_rng([self.settings.seed, step])
            blocks = [one(rng) for _ in range(self.settings.batch_size or 1)]
            points, target = (np.stack(parts) for parts in zip(*blocks, strict=True))
            xyz = points[..., :3] + np.arange(len(points))[:, None, None] * [10.0, 0, 0]
            return Batch(BlockInputs(points), target.ravel(), xyz.reshape(-1, 3))

        return batch

    def visit_logits(
        self, xyz_m: Table, channels: Singles, wanted: Mask, passes: Passes, visit: VisitLogits
    ) -> None:
        def logits(inputs: BlockInputs, keys: Integers) -> Iterator[Singles]:
            code = None
            # The network stays in eval mode: masks alone turn dropout on, never batch norm.
            for masks in passes.masks(keys):
                if code is None or not passes.share_encoder:
                    code = self.net.encode(inputs)
                yield self.net.decode(code, masks).cpu().numpy()

        xyz_m = xyz_m[:]
        with torch.no_grad(), torch_threads(self.torch_threads()):
            for inputs, rows in self._pieces(xyz_m, channels, wanted):
                visit(rows, logits(inputs, point_keys(xyz_m.take(rows, 0))))

    def _pieces(
        self, xyz_m: Floats, channels: Singles, is_wanted: Mask
    ) -> Iterator[tuple[BlockInputs, Integers]]:
        blocks = self._blocks(xyz_m, channels, is_wanted)
        while group := list(islice(blocks, max(1, PIECE_POINTS // self.size))):
            kept = [np.flatnonzero(is_wanted[rows]) for _, rows in group]
            inputs = BlockInputs(
                np.stack([points for points, _ in group]),
                np.concatenate([own + i * self.size for i, own in enumerate(kept)]),
            )
            yield inputs, np.concatenate([rows[is_wanted[rows]] for _, rows in group])

    def _blocks(
        self, xyz_m: Floats, channels: Singles, is_wanted: Mask
    ) -> Iterator[tuple[Singles, Integers]]:
        """Deal each column's points into blocks, in an order that their positions decide."""
        xyz, limits = self._in_blocks(xyz_m)
        whole = self.settings.whole_shapes
        column, _ = cells(xyz * ([0, 0, 0] if whole else [1, 1, 0]), 1)
        order = np.lexsort((point_keys(xyz_m), column))
        for members in np.split(order, np.cumsum(np.bincount(column))[:-1]):
            centre = np.zeros(2) if whole else np.floor(xyz[members[0], :2]) + 0.5
            for rows in np.array_split(members, -(-len(members) // self.size)):
                if is_wanted[rows].any():
                    full = np.resize(rows, self.size)
                    yield _points(xyz[full], centre, limits[rows[0]], channels[full]), rows

    def _in_blocks(self, xyz_m: Floats) -> tuple[Floats, Floats]:
        """Return positions in sides of a block, and the lowest and highest z around each."""
        if self.settings.whole_shapes:
            xyz = xyz_m - xyz_m.mean(0)
            return xyz / (np.linalg.norm(xyz, axis=1).max() or 1), np.zeros((len(xyz), 2))
        xyz = xyz_m / self.block_m
        return xyz, np.stack(window_limits(xyz, 1), axis=1)


def _points(xyz: Floats, centre: Floats, limits: Floats, channels: Singles) -> Singles:
    columns = [xyz[:, :2] - centre, xyz[:, 2:] - limits[0], limits[1] - xyz[:, 2:], channels]
    return np.concatenate(columns, axis=1, dtype=np.float32)


class _Source:
    """A scene sorted by x, so that cutting a block reads only a strip of it."""

    def __init__(self, scene: TrainingCloud, xyz: Floats, limits: Floats) -> None:
        self.scene, self.order = scene, np.argsort(xyz[:, 0], kind="stable")
        self.xyz, self.limits = np.asfortranarray(xyz[self.order]), limits[self.order]
        self.labelled = np.flatnonzero(scene.target[self.order] >= 0)

    def around(self, centre: Floats) -> Integers:
        start, stop = np.searchsorted(self.xyz[:, 0], [centre[0] - 0.5, centre[0] + 0.5])
        return start + np.flatnonzero(abs(self.xyz[start:stop, 1] - centre[1]) <= 0.5)
