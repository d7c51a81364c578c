"""A trained network with its inputs and classes: the passes that each method draws from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import islice

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import Tree
from pointsure.labels.averages import add_rows, neighbourhood_means, sample_rows
from pointsure.labels.channels import CATEGORIES, Channels
from pointsure.labels.grid import Table
from pointsure.labels.nets.dense import Weights
from pointsure.labels.nets.passes import MeasureCells, Passes, Predictor, VisitLogits
from pointsure.labels.nets.voxel.predictor import VoxelPredictor
from pointsure.labels.nets.voxel.pyramid import ShapeFeatures, VoxelLayout
from pointsure.labels.scale import voxel_side_m
from pointsure.labels.settings import (
    MAX_SAMPLES,
    Device,
    Method,
    PredictSettings,
    SegmenterSettings,
)
from pointsure.labels.uncertainty.measures import MEASURES, LogitSamples, softmax, with_spreads
from pointsure.labels.uncertainty.novelty import PackedContext, TrainingMemory, measure_context

_VIEW_STEP = np.array([10.6, 5.3, 10.7])
"""Each view moves by this many voxels, which is far from a whole number of cells on any level."""


def require_torch(device: Device = "cpu") -> None:
    """Say what to install if PyTorch, or the device asked for, is not there."""
    import_module("pointsure.labels.nets.runtime").choose_device(device)


@dataclass(frozen=True, eq=False)
class _Shifted:
    """A tree's coordinates, without a second copy of them."""

    tree: Tree
    shift_m: Floats

    def __len__(self) -> int:
        return len(self.tree)

    def __getitem__(self, positions: slice) -> Floats:
        xyz_m = self.tree.xyz_at(positions)
        return xyz_m + self.shift_m if self.shift_m.any() else xyz_m


@dataclass(eq=False)
class LogitSampler:
    settings: SegmenterSettings
    channels: Channels
    classes: int
    parts: Mask | None
    """For objects of a given category: the classes that each category can have."""
    weights: Weights
    device: Device = "cpu"
    """Where a PointNet runs. The voxel network predicts on the CPU."""
    shape_features: ShapeFeatures = "surfaces"
    memory: TrainingMemory | None = None
    predictor: Predictor = field(init=False)

    def __post_init__(self) -> None:
        if self.parts is not None and self.parts.shape != (CATEGORIES, self.classes):
            raise ValueError("the table of parts has the wrong shape")
        if not all(np.isfinite(values).all() for values in self.weights.values()):
            raise ValueError("a weight is not a number")
        if self.settings.backbone != "voxel" or self.device not in ("auto", "cpu"):
            require_torch(self.device)
        if self.settings.backbone == "voxel":
            layout = VoxelLayout(self.channels.width, self.channels.lit_width, self.shape_features)
            self.predictor = VoxelPredictor(self.settings, layout, self.classes, self.weights)
        else:
            from pointsure.labels.nets.pointnets.backbone import BlockBackbone
            from pointsure.labels.nets.runtime import choose_device, seeded

            with seeded(self.settings.seed):
                backbone = BlockBackbone(self.settings, self.channels.width, self.classes)
            backbone.net.eval().to(choose_device(self.device))
            backbone.net.set_weights(self.weights)
            self.predictor = backbone
        described = getattr(self.predictor, "description_width", None)
        if self.memory and len(self.memory.centre) != described:
            raise ValueError("the memory of the training cells does not fit the network")

    @property
    def context(self) -> MeasureCells | None:
        return partial(measure_context, self.memory) if self.memory else None

    def means(
        self,
        patch: Patch,
        channels: Singles,
        asked: PredictSettings,
        samples: int,
        temperature: float,
    ) -> tuple[Singles, PackedContext | None]:
        """Return the means of ``with_spreads`` over the samples of each of the patch's own rows,
        and, if there is a memory, every point's logits and context in tree order.

        ``channels`` are in tree order. Each further view moves the cloud against the grid.
        """
        passes, tree = self._passes(asked.method, samples, asked.seed), patch.tree
        passes = replace(passes, measure_cells=self.context)
        wanted = np.ones(len(tree), bool) if asked.method == "nsa" else patch.own
        sums = np.zeros((len(tree), self.classes + len(MEASURES)), np.float32)
        measured = PackedContext(len(tree), self.classes) if self.memory else None

        def add(rows: Integers, each_pass: Iterator[Singles]) -> None:
            for logits in islice(each_pass, len(passes.draws)):
                values = with_spreads(softmax(logits, temperature))
                add_rows(sums, rows, values, 1 / len(passes.draws) / asked.views)
            if measured:
                measured.add(rows, next(each_pass), asked.views)

        for view in range(asked.views):
            shift_m = view * _VIEW_STEP * (voxel_side_m(self.settings) or 0.0)
            self._visit(_Shifted(tree, shift_m), channels, wanted, passes, add)
        return neighbourhood_means(patch, sums, samples if asked.method == "nsa" else 1), measured

    def measured(
        self, xyz_m: Floats, channels: Singles, wanted: Integers, measure: MeasureCells
    ) -> Singles:
        """Return a few points' logits without dropout, beside the measures of their cells."""
        parts: list[tuple[Integers, Singles]] = []
        needed, passes = (
            np.bincount(wanted, minlength=len(xyz_m)) > 0,
            Passes([None], 0, True, measure),
        )
        self._visit(xyz_m, channels, needed, passes, lambda r, each: parts.append((r, [*each][-1])))
        rows, values = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows)
        return values[order[np.searchsorted(rows, wanted, sorter=order)]]

    def samples(
        self, xyz_m: Floats, channels: Singles, wanted: Integers, method: Method
    ) -> LogitSamples:
        """Return the logits of a few points' samples, on which any temperature can be tried."""
        count = self.settings.samples
        passes = self._passes(method, count, self.settings.seed, share_encoder=True)
        rows = sample_rows(xyz_m, count)[wanted] if method == "nsa" else wanted[:, None]
        needed = np.bincount(rows.ravel(), minlength=len(xyz_m)) > 0
        place = np.cumsum(needed) - 1
        logits = np.empty((len(passes.draws), place[-1] + 1, self.classes), np.float32)

        def keep(rows: Integers, each_pass: Iterator[Singles]) -> None:
            logits[:, place[rows]] = list(each_pass)

        self._visit(xyz_m, channels, needed, passes, keep)
        rows = np.concatenate([place[rows] + n * logits.shape[1] for n in range(len(logits))], 1)
        return LogitSamples(logits.reshape(-1, self.classes), rows)

    def _passes(
        self, method: Method | None, samples: int, seed: int, share_encoder: bool = False
    ) -> Passes:
        draws = range(seed * MAX_SAMPLES, seed * MAX_SAMPLES + (samples if method == "mc" else 1))
        rate = self.settings.dropout_rate or 0.0
        return Passes([None] if method == "softmax" else draws, rate, share_encoder)

    def _visit(
        self, xyz_m: Table, channels: Singles, wanted: Mask, passes: Passes, visit: VisitLogits
    ) -> None:
        def within_category(rows: Integers, each_pass: Iterator[Singles]) -> None:
            assert self.parts is not None
            impossible = ~self.parts[self.channels.categories(channels[rows])]

            def masked(values: Singles) -> Singles:
                values[:, : self.classes][impossible] = -1e4
                return values

            visit(rows, map(masked, each_pass))

        chosen = visit if self.parts is None else within_category
        self.predictor.visit_logits(xyz_m, channels, wanted, passes, chosen)
