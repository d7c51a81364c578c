"""``Segmenter``: a label for every point, and how doubtful it is. Torch loads on first use."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pointsure.cloud import Cloud, Fields
from pointsure.errors import InputError, ModelError, check_choice
from pointsure.modelfile import ModelArchive, open_archive, save_archive
from pointsure.notices import warn
from pointsure.semantics.channels import Channels, Input, Peaks
from pointsure.semantics.estimates import Calibration, combine
from pointsure.semantics.grid import Rows, Singles
from pointsure.semantics.labels import code_type
from pointsure.semantics.record import TrainingRecord
from pointsure.semantics.scale import checked_xyz_m, typical_spacing_m, voxel_side_m
from pointsure.semantics.settings import (
    DEFAULT_MEASURE,
    DEFAULT_METHOD,
    MAX_CLASSES,
    MAX_VIEWS,
    METHODS,
    Device,
    Measure,
    Method,
    Preset,
    SegmenterSettings,
    with_preset,
)
from pointsure.semantics.uncertainty import MEASURES, split

if TYPE_CHECKING:
    from pointsure.semantics.predictor import Predictor

_NETWORK_VERSION = 1
"""Raise this when a network or its inputs change, and keep loading the old."""


def require_torch(device: Device = "cpu") -> None:
    """Say what to install if PyTorch, or the device asked for, is not there."""
    import_module("pointsure.semantics.runtime").choose_device(device)


@dataclass(frozen=True)
class _Fitted:
    predictor: "Predictor"
    classes: Rows
    calibrations: dict[Method, Calibration]
    training: TrainingRecord


class Segmenter:
    """Learns your classes from labelled clouds, and labels others with a calibrated confidence.

    The settings are those of ``pointsure segment train``, with underscores: ``backbone``,
    ``minutes``, ``steps``, ``ignore``, ``label_field``, ``inputs``, ``seed`` and so on.
    """

    def __init__(
        self, *, preset: Preset | None = None, device: Device = "auto", **settings: Any
    ) -> None:
        known = [entry.name for entry in fields(SegmenterSettings)]
        for name in settings:
            check_choice("A setting", name, tuple(known))
        self.settings, self.device = with_preset(preset, **settings), device
        self.class_names: Mapping[int, str] = {}
        self._state: _Fitted | None = None

    @property
    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise ModelError("This segmenter is not trained. Call fit, or use Segmenter.load.")
        return self._state

    @property
    def classes_(self) -> Rows:
        """The class codes, in rising order."""
        return self._fitted.classes

    @property
    def settings_(self) -> SegmenterSettings:
        """The settings as trained, with those that were chosen from the clouds filled in."""
        return self._fitted.predictor.settings

    @property
    def training_(self) -> TrainingRecord:
        """The steps taken, the points seen and the scores on held-out files or blocks."""
        return self._fitted.training

    def fit(
        self, clouds: Cloud | Iterable[Cloud], *, checkpoint: str | PathLike[str] | None = None
    ) -> Self:
        """Learn from clouds that hold class codes. NaN and ignored codes mark unlabelled points.

        With a ``checkpoint`` path, the same call resumes after an interruption.
        """
        require_torch(self.device)
        from pointsure.semantics.fitting import fit

        clouds = [clouds] if isinstance(clouds, Cloud) else list(clouds)
        if not clouds:
            raise InputError("There are no clouds to learn from. Pass one or more.")
        path = None if checkpoint is None else Path(checkpoint)
        self._state = _Fitted(*fit(clouds, self.settings, self.device, path))
        if path is not None:
            path.unlink(missing_ok=True)
        return self

    def predict(
        self,
        cloud: Cloud,
        *,
        method: Method = DEFAULT_METHOD,
        measure: Measure = DEFAULT_MEASURE,
        probabilities: bool = False,
        views: int = 1,
        seed: int = 0,
    ) -> Cloud:
        """Return the cloud with ``label``, ``confidence``, ``u_total``, ``u_aleatoric``,
        ``u_epistemic`` and ``set_size``, and with ``p_<code>`` if ``probabilities`` is set.

        More ``views`` average over that many placings of the voxel grid: slower, and better.
        """
        check_choice("measure", measure, MEASURES)
        means = self._means(cloud, method, views=views, seed=seed)
        self._check_likeness(cloud)
        return cloud.with_fields(self._fields(means, method, measure, probabilities))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one zip file, which holds no code."""
        fitted, predictor = self._fitted, self._fitted.predictor
        manifest = {
            "network_version": _NETWORK_VERSION,
            "settings": asdict(predictor.settings),
            "classes": fitted.classes.tolist(),
            "class_names": dict(self.class_names),
            "inputs": [asdict(each) for each in predictor.channels.inputs],
            "parts": None if predictor.parts is None else predictor.parts.tolist(),
            "calibration": {name: asdict(each) for name, each in fitted.calibrations.items()},
            "training": asdict(fitted.training),
        }
        save_archive(ModelArchive("segmenter", manifest, predictor.weights()), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: Device = "auto") -> Self:
        """Read a model that ``save`` or ``pointsure segment train`` wrote."""
        require_torch(device)
        from pointsure.semantics.predictor import Predictor

        with open_archive(Path(path), "segmenter") as archive:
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
            self = cls(device=device, **stored["settings"])
            self.class_names = {int(code): str(n) for code, n in stored["class_names"].items()}
            channels = Channels(tuple(Input(**each) for each in stored["inputs"]))
            parts = stored["parts"] and np.array(stored["parts"], bool)
            predictor = Predictor(self.settings, channels, len(classes), parts)
            predictor.set_weights(archive.arrays)
            calibrations = {name: Calibration(**stored["calibration"][name]) for name in METHODS}
            training = TrainingRecord.from_json(stored["training"])
        predictor.move_to(device)
        self._state = _Fitted(predictor, classes, calibrations, training)
        return self

    def _means(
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
        fitted, predictor = self._fitted, self._fitted.predictor
        xyz_m, channels = checked_xyz_m(cloud), predictor.channels.encode(cloud, peaks)
        wanted = np.arange(len(cloud)) if wanted is None else wanted
        samples = samples or predictor.settings.samples
        draws = predictor.draws(
            xyz_m, channels, wanted, method, samples=samples, seed=seed, views=views
        )
        temperature = fitted.calibrations[method].temperature
        return combine(draws, len(wanted), len(fitted.classes), temperature)

    def _fields(self, means: Singles, method: Method, measure: Measure, every: bool) -> Fields:
        classes, uncertainty = self.classes_, split(means, measure)
        p = uncertainty.probabilities
        best = p.argmax(1)
        passing = (p >= self._fitted.calibrations[method].least_probability).sum(1, dtype=np.uint8)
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

    def _check_likeness(self, cloud: Cloud) -> None:
        """Warn if the cloud's intensity or spacing is plainly unlike that of training."""
        self._fitted.predictor.channels.check_intensity(cloud)
        self._check_spacing(cloud.name, typical_spacing_m([cloud.xyz_m]))

    def _check_spacing(self, name: str, here_m: float) -> None:
        side_m, learned_m = voxel_side_m(self.settings_), self.training_.spacing_m
        if side_m and here_m > 3 * max(side_m, learned_m):
            warn(
                f"The points of {name} are far sparser than those the model learned from "
                f"(10 within {here_m:.3g} m, against {learned_m:.3g} m), so labels and "
                "confidence may be wrong. Check its units, or train on scans like it."
            )
