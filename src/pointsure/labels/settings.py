"""The settings of a segmenter, and the paper's recipes. This module loads no NumPy or torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Protocol, get_args, runtime_checkable

from pointsure.core.errors import InputError, option
from pointsure.core.options import FLAG, TEXT, Option, Options, Seed
from pointsure.core.values import CODE, AnyPath, Choice, Listed, Number, Whole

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

_BY_SPACING = "chosen from the point spacing"


def _by_backbone(name: str) -> str:
    return f"{_VOXEL[name]}; {_PAPER[name]} for the PointNets"


@runtime_checkable
class FittedSegmenter(Protocol):
    """A ``Segmenter``."""

    def _named(self) -> Any: ...


SegmenterLike = AnyPath | FittedSegmenter

METHOD_FLAGS = ("--uncertainty-method", "--method")
IgnoredCodes = Annotated[
    Sequence[int],
    Option(Listed(CODE, "0,1,7"), "The codes that mean a point has no label, as in 0,1,7."),
]
Views = Annotated[
    int,
    Option(
        Whole(1, MAX_VIEWS),
        "Run the network with this many positions of the voxel grid, and average the results.",
    ),
]
NetworkDevice = Annotated[
    Device,
    Option(Choice(get_args(Device)), "Run the network on the cpu, or on an NVIDIA GPU (cuda)."),
]


@dataclass(frozen=True, kw_only=True)
class Recipe(Options):
    """A setting of None is chosen to suit the backbone and the clouds."""

    heading = "Training in detail"

    preset: Annotated[
        Preset | None,
        Option(
            Choice(get_args(Preset)),
            "Use the paper's settings for this data set: s3dis, npm3d or shapenet.",
            flags=("--recipe", "--preset"),
        ),
    ] = None
    backbone: Annotated[
        BackboneName,
        Option(
            Choice(get_args(BackboneName)),
            "The kind of network: voxel, pointnet or pointnet2.",
            "voxel; pointnet with a recipe",
        ),
    ] = "voxel"
    epochs: Annotated[
        float | None,
        Option(Number(0.001, 10**6), "Go through the data this many times, in place of steps."),
    ] = None
    holdout: Annotated[
        float,
        Option(Number(0.01, 0.5), "The share of the labels that is held out for calibration."),
    ] = 0.15
    dropout: Annotated[
        Dropout,
        Option(
            Choice(get_args(Dropout)),
            "The decoder layers that have dropout. con1 means all four, con2 the first and third, "
            "and con3 the second.",
        ),
    ] = "con1"
    dropout_rate: Annotated[
        float | None,
        Option(
            Number(0, 0.9),
            "The share of the network's units that dropout turns off.",
            _by_backbone("dropout_rate"),
        ),
    ] = None
    loss: Annotated[
        Loss | None,
        Option(
            Choice(get_args(Loss)),
            "Train with the plain cross-entropy (ce), or with one that is guided by uncertainty.",
            _by_backbone("loss"),
        ),
    ] = None
    alpha: Annotated[
        float, Option(Number(0, 100), "The weight of uncertainty in the guided loss.")
    ] = ALPHA
    iou_weight: Annotated[
        float | None,
        Option(Number(0, 100), "The weight of soft IoU in the loss.", _by_backbone("iou_weight")),
    ] = None
    guide_measure: Annotated[
        Measure,
        Option(
            Choice(get_args(Measure)),
            "The uncertainty that guides the loss: entropy (pe) or variance (std).",
        ),
    ] = GUIDE_MEASURE
    samples: Annotated[
        int,
        Option(
            Whole(1, MAX_SAMPLES),
            "The number of samples for each point. These are neighbours for nsa, and runs of the "
            "network for mc.",
        ),
    ] = SAMPLES
    learning_rate: Annotated[
        float | None,
        Option(Number(1e-8, 1), "The highest learning rate.", _by_backbone("learning_rate")),
    ] = None
    batch_size: Annotated[
        int | None,
        Option(
            Whole(1, 1024),
            "The number of crops or blocks in each step.",
            _by_backbone("batch_size"),
        ),
    ] = None
    width: Annotated[
        int,
        Option(
            Whole(8, 256),
            "The channels in the voxel network's decoder. Its other layers grow with them.",
        ),
    ] = 64
    block_m: Annotated[
        float | None,
        Option(
            Number(1e-3, 10**4),
            "The width of a PointNet's block.",
            _BY_SPACING,
            ("--network-block-m", "--block-m"),
        ),
    ] = None
    block_points: Annotated[
        int, Option(Whole(64, 2**16), "The number of points in a PointNet's block.")
    ] = 4096
    whole_shapes: Annotated[
        bool, Option(FLAG, "Take each cloud as one object, and scale it to the unit sphere.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class SegmenterSettings(Recipe):
    """How to train."""

    label_field: Annotated[str, Option(TEXT, "The field that holds the class codes.")] = (
        "classification"
    )
    ignore: IgnoredCodes = ()
    inputs: Annotated[
        Sequence[str] | None,
        Option(
            Listed(
                Choice(tuple(INPUT_FIELDS), {"color": "colour"}), "colour,intensity", nothing="none"
            ),
            "What the network uses besides the positions, as in colour,intensity. The choices are "
            f"{', '.join(INPUT_FIELDS)} and none.",
            "colour, intensity and returns, if the clouds have them",
            ("--network-inputs", "--inputs"),
        ),
    ] = None
    steps: Annotated[
        int | None,
        Option(
            Whole(1, 10**9),
            "Train for this many steps.",
            f"{_by_backbone('steps')}; {FURTHER_STEPS} to go on from a model; {AUDIT_STEPS} for "
            "each fold of an audit",
        ),
    ] = None
    minutes: Annotated[
        float | None,
        Option(Number(0.01, 10**6), "Train for this many minutes in all, in place of steps."),
    ] = None
    voxel_m: Annotated[
        float | None, Option(Number(1e-5, 1000), "The width of a voxel.", _BY_SPACING)
    ] = None
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.inputs is not None:
            vars(self)["inputs"] = tuple(dict.fromkeys(self.inputs))
        if sum(budget is not None for budget in (self.steps, self.minutes, self.epochs)) > 1:
            raise InputError(
                f"Give only one of {option('steps')}, {option('minutes')} and {option('epochs')} "
                "as the budget."
            )

    def completed(self) -> "SegmenterSettings":
        """Fill in what the backbone decides."""
        defaults = dict(_VOXEL if self.backbone == "voxel" else _PAPER)
        if self.minutes is not None or self.epochs is not None:
            del defaults["steps"]
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})


@dataclass(frozen=True, kw_only=True)
class PredictSettings(Options):
    """How to label a cloud."""

    heading = "Labels"

    method: Annotated[
        Method | None,
        Option(
            Choice(METHODS),
            "How the uncertainty is found. nsa compares neighbours in one run with dropout, mc "
            "makes several such runs, and softmax makes one run without dropout. combined takes "
            "the softmax's label, and adds nsa and the distance from the training data to its "
            "doubt.",
            "combined; nsa for PointNets and older models",
            METHOD_FLAGS,
        ),
    ] = None
    measure: Annotated[
        Measure,
        Option(
            Choice(get_args(Measure)), "Give the uncertainty as entropy (pe) or as variance (std)."
        ),
    ] = DEFAULT_MEASURE
    probabilities: Annotated[
        bool,
        Option(
            FLAG,
            "Also write each class's probability, and whether it is in the 95% set. For class 2, "
            "these are the fields p_2 and in_set_2.",
        ),
    ] = False
    classify: Annotated[bool, Option(FLAG, "Also write the label to the field classification.")] = (
        False
    )
    keep_classes: Annotated[
        Sequence[int],
        Option(
            Listed(Whole(0, 255), "2,9"),
            "Points keep their classification if it is one of these, as in 2,9.",
            needs="classify",
        ),
    ] = ()
    doubtful_class: Annotated[
        int | None,
        Option(
            Whole(0, 255),
            "Doubtful points get this classification in place of their label.",
            needs="classify",
        ),
    ] = None
    doubtful_below: Annotated[
        float, Option(Number(0, 1), "A label is doubtful if its confidence is under this value.")
    ] = DOUBTFUL_BELOW
    seed: Seed = 0
    views: Views = 1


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
    given = {name: value for name, value in given.items() if value is not None}
    recipe: dict[str, Any] = {}
    if (preset := Recipe(preset=preset).preset) is not None:
        recipe = {"preset": preset, "backbone": "pointnet", **PRESETS[preset]}
    if given.keys() & {"steps", "minutes"}:
        recipe.pop("epochs", None)
    settings = SegmenterSettings.of(recipe | given).part(SegmenterSettings)
    if settings.whole_shapes and settings.backbone == "voxel":
        raise InputError("Whole shapes need the backbone pointnet or pointnet2.")
    return settings


_STRUCTURE = ("backbone", "inputs", "voxel_m", "width", "block_m", "block_points", "whole_shapes")
_INHERITED = (
    *("label_field", "dropout", "dropout_rate", "loss", "alpha", "iou_weight"),
    *("guide_measure", "samples", "batch_size"),
)


def continued(earlier: SegmenterSettings, **given: Any) -> SegmenterSettings:
    """Return the settings to go on from a model: its own, with a short schedule."""
    given = {name: value for name, value in given.items() if value is not None}
    if "preset" in given:
        raise InputError(f"A model to go on from has its own recipe. Leave out {option('preset')}.")
    kept = {name: getattr(earlier, name) for name in (*_STRUCTURE, *_INHERITED)}
    if not given.keys() & {"steps", "minutes", "epochs"}:
        kept["steps"] = FURTHER_STEPS
    settings = with_preset(**kept | given)
    for name in _STRUCTURE:
        own, wanted = getattr(earlier, name), getattr(settings, name)
        if {*(own or ())} != {*(wanted or ())} if name == "inputs" else own != wanted:
            if name == "inputs":
                own, wanted = (", ".join(each) or "none" for each in (own, wanted))
            raise InputError(
                f"{option(name)} is {wanted}, but the model to go on from has {own}. "
                f"Leave it out, or train a new model without {option('start')}."
            )
    return settings
