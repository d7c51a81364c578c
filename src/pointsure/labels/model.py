"""A trained network with its classes and calibration: labelling with it, and storing it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from pointsure.core.arrays import Integers, Mask, Singles
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import ModelError, option
from pointsure.core.modelfile import ModelArchive, open_archive, save_archive
from pointsure.core.notices import warn
from pointsure.core.plain import from_plain, plain
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.patch import Patch
from pointsure.labels.built_in import model_path
from pointsure.labels.channels import Channels, NetworkInput, Peaks
from pointsure.labels.codes import code_type
from pointsure.labels.nets.voxel.pyramid import ShapeFeatures
from pointsure.labels.record import TrainingRecord
from pointsure.labels.sampler import LogitSampler
from pointsure.labels.scale import (
    checked_xyz_m,
    isolation_gap_m,
    tree_spacing_m,
    typical_spacing_m,
    voxel_side_m,
)
from pointsure.labels.settings import (
    MAX_CLASSES,
    METHODS,
    PAPER_METHODS,
    Device,
    Method,
    PredictSettings,
    SegmenterSettings,
)
from pointsure.labels.uncertainty.combined import Combiner, cues_of
from pointsure.labels.uncertainty.isolation import CLUMP_POINTS, find_isolated
from pointsure.labels.uncertainty.measures import (
    MEASURES,
    Estimates,
    LabelCalibration,
    evened,
    softmax,
    split,
)
from pointsure.labels.uncertainty.novelty import (
    PREFIX,
    Applicability,
    PackedContext,
    TrainingMemory,
)

_CHUNK = 16384


def optional_fields(cloud: Cloud) -> list[str]:
    """Return the cloud's fields that only some runs write, and that new labels would outdate."""
    pattern = r"(p|in_set)_-?\d+|label_(applicable|novelty)"
    return [name for name in cloud.fields if re.fullmatch(pattern, name)]


@dataclass(frozen=True)
class _Manifest:
    """What a stored model holds beside its weights."""

    settings: SegmenterSettings
    shape_features: ShapeFeatures
    classes: list[int]
    class_names: dict[int, str]
    inputs: tuple[NetworkInput, ...]
    parts: list[list[bool]] | None
    calibration: dict[Method, LabelCalibration]
    training: TrainingRecord
    combiner: Combiner | None
    applicability: Applicability | None


@dataclass(frozen=True)
class LabelModel:
    sampler: LogitSampler
    classes: Integers
    calibrations: dict[Method, LabelCalibration]
    training: TrainingRecord
    class_names: dict[int, str] = field(default_factory=dict)
    combiner: Combiner | None = None
    applicability: Applicability | None = None
    """These two come with the sampler's memory, and with the method ``combined``."""

    @property
    def settings(self) -> SegmenterSettings:
        return self.sampler.settings

    @property
    def halo_m(self) -> float:
        """Points that are farther off than this have next to no bearing on a label."""
        gap_m = isolation_gap_m(self.settings, self.training.spacing_m)
        return max(self.sampler.predictor.halo_m, CLUMP_POINTS * gap_m)

    @property
    def methods(self) -> list[Method]:
        """The first is the default."""
        return [method for method in METHODS if method in self.calibrations]

    def method(self, wanted: Method | None) -> Method:
        if wanted and wanted not in self.calibrations:
            raise ModelError(
                f"This model lacks the method {wanted}, as PointNets and older models do. "
                f"Choose one of {', '.join(self.methods)}, or train a voxel model with "
                f"{option('start')}."
            )
        return wanted or self.methods[0]

    def estimates(
        self, cloud: Cloud, asked: PredictSettings, wanted: Integers, *, samples: int | None = None
    ) -> Estimates:
        """Judge the points wanted, among the points given."""
        patch, channels = Patch.of(checked_xyz_m(cloud)), self.sampler.channels.encode(cloud)
        return self.run(patch, channels[patch.order], asked, samples)(wanted)

    def label(self, asked: PredictSettings, peaks: Peaks, name: str, patch: Patch) -> Fields:
        """Return the fields of a tile's own points. The ``peaks`` are those of the whole cloud."""
        order, encoder = patch.order, self.sampler.channels
        channels = np.empty((len(order), encoder.width), np.float32)

        def encode(start: int, stop: int) -> None:
            given = {key: each.take(order[start:stop], 0) for key, each in patch.fields.items()}
            part = Cloud(np.empty((stop - start, 3)), given, name=name)
            channels[start:stop] = encoder.encode(part, peaks)

        run_in_chunks(encode, len(order), 4 * _CHUNK)
        estimates_of = self.run(patch, channels, asked)
        made = {each: np.empty(patch.size, t) for each, t in self.field_types(asked).items()}

        def fill(start: int, stop: int) -> None:
            for each, values in self._fields(estimates_of(slice(start, stop)), asked).items():
                made[each][start:stop] = values

        run_in_chunks(fill, patch.size, _CHUNK, share=0.3)
        return made

    def run(
        self, patch: Patch, channels: Singles, asked: PredictSettings, samples: int | None = None
    ) -> Callable[[Integers | slice], Estimates]:
        """Run the network on channels in tree order. The result judges any of the own rows."""
        method = self.method(asked.method)
        sampling: Method = "nsa" if method == "combined" else method
        means, measured = self.sampler.means(
            patch,
            channels,
            replace(asked, method=sampling),
            samples or self.settings.samples,
            self.calibrations[sampling].temperature,
        )
        # A whole shape may come in any size, so only its own spacing gives it a scale.
        whole = self.settings.whole_shapes
        spacing_m = tree_spacing_m(patch.tree) if whole else self.training.spacing_m
        gap_m, isolated = isolation_gap_m(self.settings, spacing_m), np.zeros(len(channels), bool)
        isolated[patch.order[find_isolated(patch.tree, gap_m)]] = True
        position = patch.by_row(np.arange(len(channels), dtype=np.int32))
        return lambda rows: self._estimates(
            method, means[rows], measured[position[rows]] if measured else None, isolated[rows]
        )

    def _estimates(
        self,
        method: Method,
        means: Singles,
        measured: tuple[Singles, Singles] | None,
        isolated: Mask,
    ) -> Estimates:
        # Column by column, NumPy's loops are long.
        found = Estimates.of(np.array(means, order="F"))
        # The probabilities are a view of the means, so the uncertainties rise too.
        found.probabilities[isolated] = evened(found.probabilities[isolated])
        if not (measured and self.combiner and self.applicability):
            return found
        logits, context = measured
        p, novelty = found.probabilities, self.applicability.novelty(logits, context)
        if method == "combined":
            tempered = self.combiner.tempered(logits, cues_of(logits, found.means, context))
            p = softmax(tempered, self.calibrations[method].temperature)
            p[isolated] = evened(p[isolated])
        p = self.applicability.faded(p, novelty)
        applicable = (novelty <= self.applicability.limit) & ~isolated
        return Estimates(found.means, p, novelty, applicable)

    def _fields(self, found: Estimates, asked: PredictSettings) -> Fields:
        uncertainty, p = split(found.means, asked.measure), np.minimum(found.probabilities, 1)
        sets = self.calibrations[self.method(asked.method)].sets(p).view(np.uint8)
        made = {
            "label": self.classes.astype(code_type(self.classes))[p.argmax(1)],
            "confidence": p.max(1),
            "u_total": uncertainty.total,
            "u_aleatoric": uncertainty.aleatoric,
            "u_epistemic": uncertainty.epistemic,
            "set_size": sets.sum(1, dtype=np.uint8),
        }
        if found.applicable is not None:
            made["label_applicable"] = found.applicable.view(np.uint8)
            made["label_novelty"] = found.novelty
        if asked.probabilities:
            for family, table in (("p", p), ("in_set", sets)):
                made |= {f"{family}_{code}": table[:, n] for n, code in enumerate(self.classes)}
        return made

    def field_types(self, asked: PredictSettings) -> dict[str, np.dtype]:
        """Return the fields that ``label`` will make."""
        means = np.empty((0, len(self.classes) + len(MEASURES)), np.float32)
        measured = PackedContext(0, len(self.classes))[np.arange(0)]
        found = self._estimates(self.method(asked.method), means, measured, np.empty(0, bool))
        return {name: values.dtype for name, values in self._fields(found, asked).items()}

    def check_likeness(self, cloud: Cloud) -> None:
        """Warn if the cloud's colour, intensity or spacing is plainly unlike that of training."""
        self.sampler.channels.check_light(cloud)
        self.check_spacing(cloud.name, typical_spacing_m([cloud.xyz_m]))

    def check_spacing(self, name: str, here_m: float) -> None:
        side_m, learned_m = voxel_side_m(self.settings), self.training.spacing_m
        if side_m and here_m > max(2 * side_m, 2.5 * learned_m):
            warn(
                f"The points of {name} are far sparser than those the model learned from "
                f"(10 within {here_m:.3g} m, against {learned_m:.3g} m), so labels and "
                "confidence may be wrong. Check its units, or train on scans like it."
            )

    def save(self, path: Path) -> None:
        sampler = self.sampler
        manifest = _Manifest(
            settings=self.settings,
            shape_features=sampler.shape_features,
            classes=self.classes.tolist(),
            class_names=self.class_names,
            inputs=sampler.channels.inputs,
            parts=plain(sampler.parts),
            calibration=self.calibrations,
            training=self.training,
            combiner=self.combiner,
            applicability=self.applicability,
        )
        arrays = {**sampler.weights, **(sampler.memory.arrays() if sampler.memory else {})}
        save_archive(ModelArchive("segmenter", plain(manifest), arrays), path)

    @classmethod
    def load(cls, given: str | PathLike[str], device: Device) -> "LabelModel":
        with open_archive(path := model_path(given), "segmenter") as archive:
            if "unfinished" in archive.manifest:
                raise ModelError(
                    f"{path} is the checkpoint of an unfinished run. "
                    "Repeat the training command to finish it."
                )
            stored = from_plain(_Manifest, archive.manifest)
            classes = np.array(stored.classes, np.int64)
            if not 2 <= len(classes) <= MAX_CLASSES or (np.diff(classes) <= 0).any():
                raise ValueError("its class codes are out of order")
            if (stored.combiner is None) != (stored.applicability is None):
                raise ValueError("a part of its calibration is missing")
            methods = METHODS if stored.combiner else PAPER_METHODS
            calibrations = {method: stored.calibration[method] for method in methods}
            if any(len(c.least_by_class) != len(classes) for c in calibrations.values()):
                raise ValueError("its sets do not fit its classes")
            if stored.combiner and len(stored.combiner.by_label) not in (0, len(classes)):
                raise ValueError("its calibration does not fit its classes")
            parts = None if stored.parts is None else np.array(stored.parts)
            sampler = LogitSampler(
                stored.settings,
                Channels(stored.inputs),
                len(classes),
                parts,
                {
                    name: each
                    for name, each in archive.arrays.items()
                    if not name.startswith(PREFIX)
                },
                device,
                stored.shape_features,
                TrainingMemory.stored(archive.arrays) if stored.combiner else None,
            )
        return cls(
            sampler,
            classes,
            calibrations,
            stored.training,
            stored.class_names,
            stored.combiner,
            stored.applicability,
        )
