"""A trained network with its classes and calibration: labelling with it, and storing it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import ModelError
from pointsure.core.modelfile import ModelArchive, open_archive, save_archive
from pointsure.core.notices import warn
from pointsure.core.plain import from_plain, plain
from pointsure.core.threads import run_in_chunks
from pointsure.labels.channels import Channels, NetworkInput, Peaks
from pointsure.labels.codes import code_type
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.nets.sampler import LogitSampler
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
    Device,
    Method,
    PredictSettings,
    SegmenterSettings,
)
from pointsure.labels.training.record import TrainingRecord
from pointsure.labels.uncertainty.estimates import LabelCalibration, evened
from pointsure.labels.uncertainty.isolation import CLUMP_POINTS, find_isolated
from pointsure.labels.uncertainty.measures import MEASURES, split
from pointsure.spatial.patch import Patch

_NETWORK_VERSION = 1
"""Raise this when a network or its inputs change, and keep loading the old."""
_CHUNK = 16384


def probability_fields(cloud: Cloud) -> list[str]:
    return [name for name in cloud.fields if re.fullmatch(r"p_-?\d+", name)]


@dataclass(frozen=True)
class _Manifest:
    """What a stored model holds beside its weights."""

    network_version: int
    settings: SegmenterSettings
    classes: list[int]
    class_names: dict[int, str]
    inputs: tuple[NetworkInput, ...]
    parts: list[list[bool]] | None
    calibration: dict[Method, LabelCalibration]
    training: TrainingRecord


@dataclass(frozen=True)
class LabelModel:
    sampler: LogitSampler
    classes: Rows
    calibrations: dict[Method, LabelCalibration]
    training: TrainingRecord
    class_names: dict[int, str] = field(default_factory=dict)

    @property
    def settings(self) -> SegmenterSettings:
        return self.sampler.settings

    @property
    def halo_m(self) -> float:
        """Points that are farther off than this have next to no bearing on a label."""
        gap_m = isolation_gap_m(self.settings, self.training.spacing_m)
        return max(self.sampler.predictor.halo_m, CLUMP_POINTS * gap_m)

    def means(
        self, cloud: Cloud, asked: PredictSettings, wanted: Rows, *, samples: int | None = None
    ) -> Singles:
        """Return ``combine``'s rows for the points wanted, among the points given."""
        patch, channels = Patch.of(checked_xyz_m(cloud)), self.sampler.channels.encode(cloud)
        return self._means(patch, channels[patch.order], asked, samples)[wanted]

    def label(self, asked: PredictSettings, peaks: Peaks, name: str, patch: Patch) -> Fields:
        """Return the fields of a tile's own points. The ``peaks`` are those of the whole cloud."""
        order, encoder = patch.order, self.sampler.channels
        channels = np.empty((len(order), encoder.width), np.float32)

        def encode(start: int, stop: int) -> None:
            given = {key: each.take(order[start:stop], 0) for key, each in patch.fields.items()}
            part = Cloud(np.empty((stop - start, 3)), given, name=name)
            channels[start:stop] = encoder.encode(part, peaks)

        run_in_chunks(encode, len(order), 4 * _CHUNK)
        means = self._means(patch, channels, asked, None)
        made = {each: np.empty(len(means), t) for each, t in self.field_types(asked).items()}

        def fill(start: int, stop: int) -> None:
            for each, values in self._fields(np.asfortranarray(means[start:stop]), asked).items():
                made[each][start:stop] = values

        run_in_chunks(fill, len(means), _CHUNK)
        return made

    def _means(
        self, patch: Patch, channels: Singles, asked: PredictSettings, samples: int | None
    ) -> Singles:
        temperature, count = self.calibrations[asked.method].temperature, len(self.classes)
        samples = samples or self.settings.samples
        means = self.sampler.means(patch, channels, asked, samples, temperature)
        # A whole shape may come in any size, so only its own spacing gives it a scale.
        whole = self.settings.whole_shapes
        spacing_m = tree_spacing_m(patch.tree) if whole else self.training.spacing_m
        rows = patch.order[find_isolated(patch.tree, isolation_gap_m(self.settings, spacing_m))]
        rows = rows[rows < patch.size]
        means[rows, :count] = evened(means[rows, :count])
        return means

    def _fields(self, means: Singles, asked: PredictSettings) -> Fields:
        uncertainty = split(means, asked.measure)
        p = np.minimum(uncertainty.probabilities, 1)
        made = {
            "label": self.classes.astype(code_type(self.classes))[p.argmax(1)],
            "confidence": p.max(1),
            "u_total": uncertainty.total,
            "u_aleatoric": uncertainty.aleatoric,
            "u_epistemic": uncertainty.epistemic,
            "set_size": self.calibrations[asked.method].sets(p).sum(1, dtype=np.uint8),
        }
        if asked.probabilities:
            made |= {f"p_{code}": p[:, number] for number, code in enumerate(self.classes)}
        return made

    def field_types(self, asked: PredictSettings) -> dict[str, np.dtype]:
        """Return the fields that ``label`` will make."""
        made = self._fields(np.empty((0, len(self.classes) + len(MEASURES)), np.float32), asked)
        return {name: values.dtype for name, values in made.items()}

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
            network_version=_NETWORK_VERSION,
            settings=self.settings,
            classes=self.classes.tolist(),
            class_names=self.class_names,
            inputs=sampler.channels.inputs,
            parts=plain(sampler.parts),
            calibration=self.calibrations,
            training=self.training,
        )
        save_archive(ModelArchive("segmenter", plain(manifest), dict(sampler.weights)), path)

    @classmethod
    def load(cls, path: Path, device: Device) -> "LabelModel":
        with open_archive(path, "segmenter") as archive:
            if "unfinished" in archive.manifest:
                raise ModelError(
                    f"{path} is the checkpoint of an unfinished run. "
                    "Repeat the training command to finish it."
                )
            if archive.manifest["network_version"] > _NETWORK_VERSION:
                raise ModelError(f"{path} holds a newer network. Upgrade pointsure to use it.")
            stored = from_plain(_Manifest, archive.manifest)
            classes = np.array(stored.classes, np.int64)
            if not 2 <= len(classes) <= MAX_CLASSES or (np.diff(classes) <= 0).any():
                raise ValueError("its class codes are out of order")
            calibrations = {method: stored.calibration[method] for method in METHODS}
            parts = None if stored.parts is None else np.array(stored.parts)
            sampler = LogitSampler(
                stored.settings,
                Channels(stored.inputs),
                len(classes),
                parts,
                archive.arrays,
                device,
            )
        return cls(sampler, classes, calibrations, stored.training, stored.class_names)
