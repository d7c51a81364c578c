"""The options of ``pointsure segment``, and the settings that they make."""

from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from pointsure.cli.parsing import codes_from, words_of
from pointsure.labels import settings as s

_USUAL = s.SegmenterSettings()
_VOXEL, _PAPER = _USUAL.completed(), s.SegmenterSettings(backbone="pointnet").completed()


def _help(text: str, setting: str) -> Any:
    voxel, paper = getattr(_VOXEL, setting), getattr(_PAPER, setting)
    default = voxel if voxel == paper else f"{voxel}; {paper} for the PointNets"
    return Option(help=f"{text}  [default: {default}]")


# Typer takes a list of an enumeration, but not of a Literal.
MethodChoice = StrEnum("MethodChoice", get_args(s.Method))  # type: ignore[misc]
StudyChoice = StrEnum("StudyChoice", get_args(s.Study))  # type: ignore[misc]

Paths = Annotated[
    list[Path], Argument(help="Classified clouds, folders of them, or a data set's folder.")
]
Model = Annotated[Path, Option(help="A model from `segment train`.")]
Device = Annotated[s.Device, Option(help="Where the network runs.")]
Views = Annotated[
    int,
    Option(
        min=1,
        max=s.MAX_VIEWS,
        help="Average over this many placings of the grid: slower, and better.",
    ),
]
Split = Annotated[
    s.Split | None,
    Option(help="The side of the paper's split to use.  [default: all, except with a recipe]"),
]
Preset = Annotated[
    s.Preset | None,
    Option("--recipe", "--preset", help="The paper's recipe and split for this data set."),
]
Backbone = Annotated[
    s.BackboneName | None, Option(help="The network.  [default: voxel; pointnet with a recipe]")
]
LabelField = Annotated[str | None, _help("The field that holds the class codes.", "label_field")]
Ignore = Annotated[
    list[str] | None, Option(metavar="CODES", help="Codes that mean no label, as in 0,1,7.")
]
Inputs = Annotated[
    str | None,
    Option(
        "--network-inputs",
        "--inputs",
        help=f"What to use beside positions: none, or any of {','.join(s.INPUT_FIELDS)}.  "
        "[default: the first three, where the clouds have them]",
    ),
]
Minutes = Annotated[float | None, Option(help="Train for this long, in place of --steps.")]
Steps = Annotated[int | None, _help("Train for this many steps.", "steps")]
Epochs = Annotated[float | None, Option(help="Train for this many passes, in place of --steps.")]
Holdout = Annotated[float | None, _help("The share of the labels kept for calibration.", "holdout")]
VoxelM = Annotated[float | None, Option(help="The side of a voxel.  [default: from the spacing]")]
Width = Annotated[int | None, _help("The size of the voxel network, in channels.", "width")]
BlockM = Annotated[
    float | None,
    Option(
        "--network-block-m",
        "--block-m",
        help="The side of a PointNet's block.  [default: from the spacing]",
    ),
]
BlockPoints = Annotated[int | None, _help("The points in a PointNet's block.", "block_points")]
BatchSize = Annotated[int | None, _help("Crops or blocks in each step.", "batch_size")]
LearningRate = Annotated[float | None, _help("The highest learning rate.", "learning_rate")]
Dropout = Annotated[s.Dropout | None, _help("Which decoder layers drop units.", "dropout")]
DropoutRate = Annotated[float | None, _help("The share of units dropped.", "dropout_rate")]
Loss = Annotated[s.Loss | None, _help("Plain or uncertainty-guided cross-entropy.", "loss")]
Alpha = Annotated[float | None, _help("The weight of uncertainty in the guided loss.", "alpha")]
IouWeight = Annotated[float | None, _help("The weight of soft IoU in the loss.", "iou_weight")]
GuideMeasure = Annotated[s.Measure | None, _help("What guides the loss.", "guide_measure")]
Samples = Annotated[int | None, _help("T: neighbours for NSA, and passes for MC.", "samples")]


def settings_from(options: dict[str, Any]) -> s.SegmenterSettings:
    """Return the settings among a command's options."""
    given = {entry.name: options.get(entry.name) for entry in fields(s.SegmenterSettings)}
    given["ignore"] = codes_from("--ignore", given["ignore"]) or None
    if given["inputs"] is not None:
        names = words_of(given["inputs"].lower().replace("color", "colour"))
        given["inputs"] = () if names == ["none"] else tuple(names)
    return s.with_preset(**given)
