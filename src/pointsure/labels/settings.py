"""The settings of a segmenter, and the paper's recipes. This module loads no NumPy or torch."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal, get_args

from pointsure.core.errors import InputError, SettingError, check_choice

BackboneName = Literal["voxel", "pointnet", "pointnet2"]
Dropout = Literal["none", "con1", "con2", "con3"]
Loss = Literal["ce", "guided"]
Measure = Literal["pe", "std"]
Method = Literal["combined", "nsa", "mc", "softmax"]
Preset = Literal["s3dis", "npm3d", "shapenet"]
Device = Literal["auto", "cpu", "cuda"]

METHODS: tuple[Method, ...] = get_args(Method)
"""A model's default is the first of these that it has."""
PAPER_METHODS = METHODS[1:]
DEFAULT_MEASURE: Measure = "pe"
GUIDE_MEASURE: Measure = "std"
SAMPLES = 10
MAX_SAMPLES = 100
MAX_VIEWS = 16
ALPHA = 0.5
SET_COVERAGE = 0.95
MAX_CLASSES = 255
DOUBTFUL_BELOW = 0.7
"""A label with less confidence than this counts as doubtful, unless the user chooses."""
SUSPECT_ABOVE = 0.7
"""A given label with more doubt than this is suspect."""
FOLDS, MAX_FOLDS = 3, 20
AUDIT_STEPS = 300
"""Longer training also learns the wrong labels."""
FURTHER_STEPS = 600
"""The default budget to go on from an earlier model."""
AUDIT_VIEWS = 3
Study = Literal["loss", "alpha", "samples", "dropout"]
Split = Literal["train", "test", "all"]

INPUT_FIELDS = {
    "colour": ("red", "green", "blue"),
    "intensity": ("intensity",),
    "returns": ("return_number", "number_of_returns"),
    "normals": ("nx", "ny", "nz"),
    "category": ("category",),
}
"""All that a network can be given beside positions. No other field is ever an input."""
AUTOMATIC_INPUTS = ("colour", "intensity", "returns")


@dataclass(frozen=True, kw_only=True)
class SegmenterSettings:
    """How to train. A setting of None is chosen to suit the backbone and the clouds."""

    preset: Preset | None = None
    backbone: BackboneName = "voxel"
    label_field: str = "classification"
    ignore: tuple[int, ...] = ()
    inputs: tuple[str, ...] | None = None
    steps: int | None = None
    minutes: float | None = None
    epochs: float | None = None
    seed: int = 0
    holdout: float = 0.15
    dropout: Dropout = "con1"
    dropout_rate: float | None = None
    loss: Loss | None = None
    alpha: float = ALPHA
    iou_weight: float | None = None
    guide_measure: Measure = GUIDE_MEASURE
    samples: int = SAMPLES
    learning_rate: float | None = None
    batch_size: int | None = None
    voxel_m: float | None = None
    width: int = 64
    """The channels in the voxel network's decoder. Its other layers grow with them."""
    block_m: float | None = None
    block_points: int = 4096
    whole_shapes: bool = False
    """Take each cloud as one object, and scale it to the unit sphere."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "ignore", whole_numbers("ignore", self.ignore))
        for name in ("steps", "seed", "samples", "batch_size", "width", "block_points"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _whole(name, getattr(self, name)))
        for name, kind in [
            ("backbone", BackboneName),
            ("dropout", Dropout),
            ("guide_measure", Measure),
        ]:
            check_choice(name, getattr(self, name), get_args(kind))
        if self.loss is not None:
            check_choice("loss", self.loss, get_args(Loss))
        if self.inputs is not None:
            inputs: Iterable[str] = self.inputs
            if isinstance(inputs, str):
                words = re.findall(r"[^,;\s]+", inputs.lower().replace("color", "colour"))
                inputs = () if words == ["none"] else words
            object.__setattr__(self, "inputs", tuple(dict.fromkeys(inputs)))
            for name in self.inputs or ():
                check_choice("An input", name, tuple(INPUT_FIELDS))
        _check_ranges(self)
        if sum(budget is not None for budget in (self.steps, self.minutes, self.epochs)) > 1:
            raise InputError("Give only one of steps, minutes and epochs as the budget.")
        if self.whole_shapes and self.backbone == "voxel":
            raise InputError("Whole shapes need the backbone pointnet or pointnet2.")

    def completed(self) -> "SegmenterSettings":
        """Fill in what the backbone decides."""
        defaults = dict(_VOXEL if self.backbone == "voxel" else _PAPER)
        if self.minutes is not None or self.epochs is not None:
            del defaults["steps"]
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})


@dataclass(frozen=True, kw_only=True)
class PredictSettings:
    """How to label a cloud."""

    method: Method | None = None
    measure: Measure = DEFAULT_MEASURE
    probabilities: bool = False
    classify: bool = False
    keep_classes: tuple[int, ...] = ()
    """With ``classify``, points that have one of these codes in ``classification`` keep it."""
    doubtful_class: int | None = None
    """With ``classify``, the code that doubtful points get in place of their label."""
    doubtful_below: float = DOUBTFUL_BELOW
    seed: int = 0
    views: int = 1

    def __post_init__(self) -> None:
        if self.method is not None:
            check_choice("method", self.method, METHODS)
        check_choice("measure", self.measure, get_args(Measure))
        _whole("views", self.views)
        kept = whole_numbers("keep_classes", self.keep_classes)
        object.__setattr__(self, "keep_classes", kept)
        if self.doubtful_class is not None:
            object.__setattr__(
                self, "doubtful_class", _whole("doubtful_class", self.doubtful_class)
            )
        _check_ranges(self)
        if outside := [code for code in kept if not 0 <= code <= 255]:
            raise SettingError(f"keep_classes holds {outside[0]}; give codes from 0 to 255.")
        if not self.classify and (kept or self.doubtful_class is not None):
            name = "keep_classes" if kept else "doubtful_class"
            raise SettingError(f"{name} says how to fill classification. Give --classify too.")


def _check_ranges(settings: object) -> None:
    for name, (low, high) in _RANGES.items():
        value = getattr(settings, name, None)
        if value is not None and not low <= value <= high:
            raise SettingError(f"{name} is {value}; give a value from {low:g} to {high:g}.")


def whole_numbers(name: str, given: object) -> tuple[int, ...]:
    codes = given if isinstance(given, Iterable) else [] if given is None else [given]
    return tuple(_whole(name, code) for code in codes)


def _whole(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{name} holds {value!r}; give a whole number.")
    return int(value)


_RANGES = {
    "steps": (1, 10**9),
    "minutes": (0.01, 10**6),
    "epochs": (0.001, 10**6),
    "seed": (0, 2**31 - 1),
    "views": (1, MAX_VIEWS),
    "doubtful_class": (0, 255),
    "doubtful_below": (0, 1),
    "holdout": (0.01, 0.5),
    "dropout_rate": (0, 0.9),
    "alpha": (0, 100),
    "iou_weight": (0, 100),
    "samples": (1, MAX_SAMPLES),
    "learning_rate": (1e-8, 1),
    "batch_size": (1, 1024),
    "voxel_m": (1e-5, 1000),
    "width": (8, 256),
    "block_m": (1e-3, 10**4),
    "block_points": (64, 2**16),
}
_VOXEL: dict[str, Any] = {
    "steps": 3000,
    "iou_weight": 1.0,
    "dropout_rate": 0.1,
    "loss": "ce",
    "learning_rate": 0.012,
    "batch_size": 2,
}
_PAPER: dict[str, Any] = {
    "steps": 2000,
    "iou_weight": 0.0,
    "dropout_rate": 0.5,
    "loss": "guided",
    "learning_rate": 0.001,
    "batch_size": 16,
}

# The paper states no number of epochs: these are ours.
PRESETS: dict[Preset, dict[str, Any]] = {
    "s3dis": {"inputs": ("colour",), "block_m": 1.0, "block_points": 4096, "epochs": 32},
    "npm3d": {
        "inputs": ("intensity",),
        "ignore": (0,),
        "block_m": 8.0,
        "block_points": 8192,
        "dropout": "con3",
        "epochs": 32,
    },
    "shapenet": {
        "inputs": ("normals", "category"),
        "whole_shapes": True,
        "block_points": 2048,
        "epochs": 200,
    },
}


def with_preset(preset: Preset | None = None, **given: Any) -> SegmenterSettings:
    """Return a recipe of the paper, or the defaults, changed by the settings that are not None."""
    for name in given:
        check_choice("A setting", name, tuple(each.name for each in fields(SegmenterSettings)))
    given = {name: value for name, value in given.items() if value is not None}
    recipe: dict[str, Any] = {}
    if preset is not None:
        check_choice("preset", preset, get_args(Preset))
        recipe = {"preset": preset, "backbone": "pointnet", **PRESETS[preset]}
    if given.keys() & {"steps", "minutes"}:
        recipe.pop("epochs", None)
    return SegmenterSettings(**recipe | given)


_STRUCTURE = ("backbone", "inputs", "voxel_m", "width", "block_m", "block_points", "whole_shapes")
_INHERITED = (
    *("label_field", "dropout", "dropout_rate", "loss", "alpha", "iou_weight"),
    *("guide_measure", "samples", "batch_size"),
)


def continued(earlier: SegmenterSettings, **given: Any) -> SegmenterSettings:
    """Return the settings to go on from a model: its own, with a short schedule."""
    given = {name: value for name, value in given.items() if value is not None}
    if "preset" in given:
        raise InputError("A model to go on from has its own recipe. Leave out --recipe.")
    kept = {name: getattr(earlier, name) for name in (*_STRUCTURE, *_INHERITED)}
    if not given.keys() & {"steps", "minutes", "epochs"}:
        kept["steps"] = FURTHER_STEPS
    settings = with_preset(**kept | given)
    for name in _STRUCTURE:
        own, wanted = getattr(earlier, name), getattr(settings, name)
        if {*own} != {*wanted} if name == "inputs" else own != wanted:
            if name == "inputs":
                own, wanted = (", ".join(each) or "none" for each in (own, wanted))
            raise SettingError(
                f"{name} is {wanted}, but the model to go on from has {own}. "
                "Leave the option out, or train a new model without --from."
            )
    return settings
