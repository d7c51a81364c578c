"""A trained network with its classes and calibration: labelling with it, and storing it."""

import re
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, ModelError, check_choice
from pointsure.core.modelfile import ModelArchive, open_archive, save_archive
from pointsure.core.notices import warn
from pointsure.labels.channels import Channels, Input, Peaks
from pointsure.labels.codes import code_type
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.scale import checked_xyz_m, typical_spacing_m, voxel_side_m
from pointsure.labels.settings import (
    MAX_CLASSES,
    MAX_VIEWS,
    METHODS,
    Device,
    Measure,
    Method,
    SegmenterSettings,
)
from pointsure.labels.training.record import TrainingRecord
from pointsure.labels.uncertainty.estimates import LabelCalibration, combine
from pointsure.labels.uncertainty.measures import split

if TYPE_CHECKING:
    from pointsure.labels.nets.sampler import LogitSampler

_NETWORK_VERSION = 1
"""Raise this when a network or its inputs change, and keep loading the old."""


def require_torch(device: Device = "cpu") -> None:
    """Say what to install if PyTorch, or the device asked for, is not there."""
    import_module("pointsure.labels.nets.runtime").choose_device(device)


def probability_fields(cloud: Cloud) -> list[str]:
    return [name for name in cloud.fields if re.fullmatch(r"p_-?\d+", name)]


@dataclass(frozen=True)
class LabelModel:
    sampler: "LogitSampler"
    classes: Rows
    calibrations: dict[Method, LabelCalibration]
    training: TrainingRecord

    @property
    def settings(self) -> SegmenterSettings:
        return self.sampler.settings

    def means(
        self,
        cloud: Cloud,
        method: Method,
        *,
        wanted: Rows | None = None,
        peaks: Peaks | None = None,
        samples: int | None = None,
        views: int = 1,
        seed: int = 0,
    ) -> Singles:
        """Return ``combine``'s rows for the points wanted (sorted rows), among the points given."""
        check_choice("method", method, METHODS)
        if views not in range(1, MAX_VIEWS + 1):
            raise InputError(f"views is {views}; give a whole number from 1 to {MAX_VIEWS}.")
        if not 0 <= seed < 2**31:
            raise InputError(f"seed is {seed}; give a value from 0 to {2**31 - 1}.")
        sampler = self.sampler
        xyz_m, channels = checked_xyz_m(cloud), sampler.channels.encode(cloud, peaks)
        wanted = np.arange(len(cloud)) if wanted is None else wanted
        samples = samples or sampler.settings.samples
        draws = sampler.draws(
            xyz_m, channels, wanted, method, samples=samples, seed=seed, views=views
        )
        temperature = self.calibrations[method].temperature
        return combine(draws, len(wanted), len(self.classes), temperature)

    def fields(self, means: Singles, method: Method, measure: Measure, every: bool) -> Fields:
        classes, uncertainty = self.classes, split(means, measure)
        p = uncertainty.probabilities
        best = p.argmax(1)
        passing = (p >= self.calibrations[method].least_probability).sum(1, dtype=np.uint8)
        made = {
            "label": classes.astype(code_type(classes))[best],
            "confidence": np.minimum(p[np.arange(len(p)), best], 1),
            "u_total": uncertainty.total,
            "u_aleatoric": uncertainty.aleatoric,
            "u_epistemic": uncertainty.epistemic,
            "set_size": np.maximum(passing, 1),
        }
        if every:
            made |= {f"p_{code}": np.minimum(p[:, i], 1) for i, code in enumerate(classes)}
        return made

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

    def save(self, path: Path, class_names: dict[int, str]) -> None:
        sampler = self.sampler
        manifest = {
            "network_version": _NETWORK_VERSION,
            "settings": asdict(sampler.settings),
            "classes": self.classes.tolist(),
            "class_names": class_names,
            "inputs": [asdict(each) for each in sampler.channels.inputs],
            "parts": None if sampler.parts is None else sampler.parts.tolist(),
            "calibration": {name: asdict(each) for name, each in self.calibrations.items()},
            "training": asdict(self.training),
        }
        save_archive(ModelArchive("segmenter", manifest, sampler.weights()), path)

    @classmethod
    def load(cls, path: Path, device: Device) -> tuple["LabelModel", dict[int, str]]:
        """Return the model, and the names of its classes."""
        require_torch(device)
        from pointsure.labels.nets.sampler import LogitSampler

        with open_archive(path, "segmenter") as archive:
            stored = archive.manifest
            if "unfinished" in stored:
                raise ModelError(
                    f"{path} is the checkpoint of an unfinished run. "
                    "Repeat the training command to finish it."
                )
            if stored["network_version"] > _NETWORK_VERSION:
                raise ModelError(f"{path} holds a newer network. Upgrade pointsure to use it.")
            classes = np.array(stored["classes"], np.int64)
            if not 2 <= len(classes) <= MAX_CLASSES or (np.diff(classes) <= 0).any():
                raise ValueError("its class codes are out of order")
            settings = SegmenterSettings(**stored["settings"])
            class_names = {int(code): str(n) for code, n in stored["class_names"].items()}
            channels = Channels(tuple(Input(**each) for each in stored["inputs"]))
            parts = stored["parts"] and np.array(stored["parts"], bool)
            sampler = LogitSampler(settings, channels, len(classes), parts)
            sampler.set_weights(archive.arrays)
            calibrations = {
                name: LabelCalibration(**stored["calibration"][name]) for name in METHODS
            }
            training = TrainingRecord.from_json(stored["training"])
        sampler.move_to(device)
        return cls(sampler, classes, calibrations, training), class_names
