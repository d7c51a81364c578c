"""A network with its inputs and classes: the passes that each method draws from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pointsure.labels.channels import CATEGORIES, Channels
from pointsure.labels.grid import Floats, Rows, Singles
from pointsure.labels.nets import runtime
from pointsure.labels.nets.backbone import Backbone
from pointsure.labels.nets.layers import DropoutMasks, point_keys
from pointsure.labels.nets.pointnets.backbone import BlockBackbone
from pointsure.labels.nets.voxel.backbone import VoxelBackbone
from pointsure.labels.scale import voxel_side_m
from pointsure.labels.settings import MAX_SAMPLES, Device, Method, SegmenterSettings
from pointsure.labels.uncertainty.estimates import LogitSamples
from pointsure.labels.uncertainty.measures import sample_rows

torch = runtime.torch

_VIEW_STEP = np.array([10.6, 5.3, 10.7])
"""Each view moves by this many voxels, which is far from a whole number of cells on any level."""


@dataclass
class LogitSampler:
    settings: SegmenterSettings
    channels: Channels
    classes: int
    parts: NDArray[np.bool_] | None
    """For objects of a given category: the classes that each category can have."""
    backbone: Backbone = field(init=False)

    def __post_init__(self) -> None:
        settings, width = self.settings, self.channels.width
        if self.parts is not None and self.parts.shape != (CATEGORIES, self.classes):
            raise ValueError("the table of parts has the wrong shape")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            if settings.backbone == "voxel":
                self.backbone = VoxelBackbone(
                    settings, width, self.channels.lit_width, self.classes
                )
            else:
                self.backbone = BlockBackbone(settings, width, self.classes)
        self.backbone.net.eval()

    def move_to(self, device: Device) -> None:
        self.backbone.net.to(runtime.choose_device(device))

    def weights(self) -> dict[str, NDArray[np.generic]]:
        return {name: v.cpu().numpy() for name, v in self.backbone.net.state_dict().items()}

    def set_weights(self, weights: dict[str, NDArray[np.generic]]) -> None:
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise ValueError("a weight is not a number")
        self.backbone.net.load_state_dict({k: torch.from_numpy(v) for k, v in weights.items()})

    def draws(
        self,
        xyz_m: Floats,
        channels: Singles,
        wanted: Rows,
        method: Method,
        *,
        samples: int,
        seed: int,
        views: int = 1,
        share_encoder: bool = False,
    ) -> Iterator[LogitSamples]:
        """Yield the passes for the points wanted (sorted rows), among the points given.

        MC dropout repeats the whole network, as the paper's baseline does. The encoder has no
        dropout, so ``share_encoder`` gives the same logits sooner. Each further view moves the
        cloud against the grid of voxels or blocks.
        """
        place = np.empty(len(xyz_m), np.int64)
        first = seed * MAX_SAMPLES
        moved = (xyz_m + self._shift_m(view) if view else xyz_m for view in range(views))
        if method == "nsa":
            neighbours = sample_rows(xyz_m, samples)
            if len(wanted) < len(xyz_m):
                neighbours = neighbours[wanted]
                wanted = np.flatnonzero(np.bincount(neighbours.ravel()))
                place[wanted] = np.arange(len(wanted))
                neighbours = place[neighbours]
            place[wanted] = np.arange(len(wanted))
            for view_m in moved:
                logits = np.empty((len(wanted), self.classes), np.float32)
                for rows, part in self._passes(view_m, channels, wanted, [first], True):
                    logits[place[rows]] = part
                yield LogitSamples(slice(None), logits, neighbours, 1 / views)
            return
        place[wanted] = np.arange(len(wanted))
        draws = [None] if method == "softmax" else [*range(first, first + samples)]
        for view_m in moved:
            for rows, part in self._passes(view_m, channels, wanted, draws, share_encoder):
                yield LogitSamples(place[rows], part, weight=1 / len(draws) / views)

    def _shift_m(self, view: int) -> Floats:
        return view * _VIEW_STEP * (voxel_side_m(self.settings) or 0.0)

    def _passes(
        self,
        xyz_m: Floats,
        channels: Singles,
        wanted: Rows,
        draws: list[int] | list[None],
        share_encoder: bool,
    ) -> Iterator[tuple[Rows, Singles]]:
        net, rate = self.backbone.net, self.settings.dropout_rate or 0.0
        for piece in self.backbone.pieces(xyz_m, channels, wanted):
            keys, code = point_keys(xyz_m.take(piece.rows, 0)), None
            for draw in draws:
                # The network stays in eval mode: masks alone turn dropout on, never batch norm.
                masks = None if draw is None else DropoutMasks(keys, draw, rate)
                with torch.no_grad(), runtime.torch_threads(self.backbone.torch_threads()):
                    if code is None or not share_encoder:
                        code = net.encode(piece.inputs)
                    logits = net.decode(code, masks).cpu().numpy()
                if self.parts is not None:
                    logits[~self.parts[self.channels.categories(channels[piece.rows])]] = -1e4
                yield piece.rows, logits
