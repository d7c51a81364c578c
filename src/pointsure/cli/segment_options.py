"""The groups of options that the commands of ``pointsure segment`` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from pointsure.cli import options as o
from pointsure.cli.groups import READING, option
from pointsure.labels import settings as s

_VOXEL = s.SegmenterSettings().completed()
_PAPER = s.SegmenterSettings(backbone="pointnet").completed()


def _setting(name: str, kind: Any, text: str, *spellings: str, default: str = "") -> dict[str, Any]:
    """Return the option for a setting. Its help shows each backbone's default, or the words."""
    voxel, paper = getattr(_VOXEL, name), getattr(_PAPER, name)
    shown = default or (voxel if voxel == paper else f"{voxel}; {paper} for the PointNets")
    text += "" if shown is None else f"  [default: {shown}]"
    return {name: option(kind | None, None, text, *spellings)}


# Typer takes a list of an enumeration, but not of a Literal.
MethodChoice = StrEnum("MethodChoice", get_args(s.Method))  # type: ignore[misc]
StudyChoice = StrEnum("StudyChoice", get_args(s.Study))  # type: ignore[misc]

Paths = Annotated[
    list[Path], Argument(help="Classified clouds, folders of them, or a data set's folder.")
]
Model = Annotated[Path, Option(help="A model from `segment train`.")]
_CODES = Option(metavar="CODES", help="Codes that mean no label, as in 0,1,7.")
_KEPT = Option(metavar="CODES", help="With --classify: the classes that stay, as in 2,9.")
_VIEWS = Option(min=1, max=s.MAX_VIEWS, help="Average over this many placings of the grid.")
_SPLIT = "The side of the paper's split to use.  [default: all, except with a recipe]"
METHOD_SPELLINGS = ("--uncertainty-method", "--method")

IGNORE = {"ignore": (Annotated[list[str] | None, _CODES], None)}
VIEWS = {"views": (Annotated[int, _VIEWS], 1)}
SPLIT = {"split": option(s.Split | None, None, _SPLIT)}
TRAINING = {
    **IGNORE,
    **_setting("label_field", str, "The field that holds the class codes."),
    **_setting(
        "inputs",
        str,
        f"What to use beside positions: none, or any of {','.join(s.INPUT_FIELDS)}.",
        *("--network-inputs", "--inputs"),
        default="the first three, where the clouds have them",
    ),
    **_setting("voxel_m", float, "The side of a voxel.", default="from the spacing"),
    **_setting("width", int, "The size of the voxel network, in channels."),
}
RECIPE = {
    **_setting("steps", int, "Train for this many steps."),
    **_setting("epochs", float, "Train for this many passes, in place of --steps."),
    **_setting("backbone", s.BackboneName, "The network.", default="voxel; pointnet with a recipe"),
    **_setting("preset", s.Preset, "The paper's recipe for this data set.", "--recipe", "--preset"),
    **SPLIT,
    **_setting("holdout", float, "The share of the labels kept for calibration."),
    **_setting(
        "block_m",
        float,
        "The side of a PointNet's block.",
        *("--network-block-m", "--block-m"),
        default="from the spacing",
    ),
    **_setting("block_points", int, "The points in a PointNet's block."),
    **_setting("batch_size", int, "Crops or blocks in each step."),
    **_setting("learning_rate", float, "The highest learning rate."),
    **_setting("dropout_rate", float, "The share of units dropped."),
    **_setting("guide_measure", s.Measure, "What guides the loss."),
}
LOSS = {
    **_setting("dropout", s.Dropout, "Which decoder layers drop units."),
    **_setting("loss", s.Loss, "Plain or uncertainty-guided cross-entropy."),
    **_setting("alpha", float, "The weight of uncertainty in the guided loss."),
    **_setting("iou_weight", float, "The weight of soft IoU in the loss."),
    **_setting("samples", int, "T: neighbours for NSA, and passes for MC."),
}
PREDICTING = {
    "method": option(
        s.Method,
        s.DEFAULT_METHOD,
        "One pass with neighbours, T passes, or one pass without dropout.",
        *METHOD_SPELLINGS,
    ),
    "measure": option(s.Measure, s.DEFAULT_MEASURE, "Uncertainty as entropy, or as variance."),
    "probabilities": option(bool, False, "Also write p_<code> for each class.", "--probabilities"),
    "classify": option(bool, False, "Also put the label in classification.", "--classify"),
    "keep_classes": (Annotated[list[str] | None, _KEPT], None),
    "doubtful_class": option(
        int | None, None, "With --classify: give doubtful points this code, in place of the label."
    ),
    "doubtful_below": option(float, s.DOUBTFUL_BELOW, "A label with less confidence is doubtful."),
    **VIEWS,
}
COMMON = {
    "seed": (o.Seed, 0),
    "device": option(s.Device, "auto", "Where the network runs."),
    **READING,
    "threads": (o.Threads, None),
    "as_json": (o.Json, False),
}
