"""The groups of options that the commands of ``pointsure segment`` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from pointsure.cli import options as o
from pointsure.cli.groups import READING, option
from pointsure.labels import settings as s

_BY_SPACING = "chosen from the point spacing"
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
_CODES = Option(metavar="CODES", help="The codes that mean a point has no label, as in 0,1,7.")
_KEPT = Option(
    metavar="CODES",
    help="With --classify, points keep their class if it is one of these, as in 2,9.",
)
_VIEWS = Option(
    min=1,
    max=s.MAX_VIEWS,
    help="Run the network with this many positions of the voxel grid, and average the results.",
)
_SPLIT = (
    "Use only the training part or the test part of one of the paper's data sets.  [default: all, "
    "except with a recipe]"
)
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
        "What the network uses besides the positions, as in colour,intensity. The choices are "
        f"{', '.join(s.INPUT_FIELDS)} and none.",
        *("--network-inputs", "--inputs"),
        default="colour, intensity and returns, if the clouds have them",
    ),
    **_setting("voxel_m", float, "The width of a voxel.", default=_BY_SPACING),
    **_setting("width", int, "The size of the voxel network, in channels."),
}
RECIPE = {
    **_setting("steps", int, "Train for this many steps."),
    **_setting("epochs", float, "Train for this many passes over the data, instead of --steps."),
    **_setting(
        "backbone", s.BackboneName, "The kind of network.", default="voxel; pointnet with a recipe"
    ),
    **_setting(
        "preset", s.Preset, "Use the paper's settings for this data set.", "--recipe", "--preset"
    ),
    **SPLIT,
    **_setting("holdout", float, "The share of the labels that is held out for calibration."),
    **_setting(
        "block_m",
        float,
        "The width of a PointNet's block.",
        *("--network-block-m", "--block-m"),
        default=_BY_SPACING,
    ),
    **_setting("block_points", int, "The number of points in a PointNet's block."),
    **_setting("batch_size", int, "The number of crops or blocks in each step."),
    **_setting("learning_rate", float, "The highest learning rate."),
    **_setting("dropout_rate", float, "The share of the network's units that dropout turns off."),
    **_setting(
        "guide_measure",
        s.Measure,
        "The uncertainty that guides the loss: entropy (pe) or variance (std).",
    ),
}
LOSS = {
    **_setting(
        "dropout",
        s.Dropout,
        "The decoder layers that have dropout. con1 means all four, con2 the first and third, and "
        "con3 the second.",
    ),
    **_setting(
        "loss",
        s.Loss,
        "Train with the plain cross-entropy, or with one that is guided by uncertainty.",
    ),
    **_setting("alpha", float, "The weight of uncertainty in the guided loss."),
    **_setting("iou_weight", float, "The weight of soft IoU in the loss."),
    **_setting(
        "samples",
        int,
        "The number of samples for each point. These are neighbours for nsa, and passes for mc.",
    ),
}
PREDICTING = {
    "method": option(
        s.Method | None,
        None,
        "How the uncertainty is found. nsa compares neighbours in one pass with dropout, mc makes "
        "several such passes, and softmax makes one pass without dropout. combined takes the "
        "softmax's label, and adds nsa and the distance from the training data to its doubt.  "
        "[default: combined; nsa for PointNets and older models]",
        *METHOD_SPELLINGS,
    ),
    "measure": option(
        s.Measure, s.DEFAULT_MEASURE, "Give the uncertainty as entropy (pe) or as variance (std)."
    ),
    "probabilities": option(
        bool,
        False,
        "Also write each class's probability (p_<code>), and whether it is in the 95% set "
        "(in_set_<code>).",
        "--probabilities",
    ),
    "classify": option(
        bool, False, "Also write the label to the field classification.", "--classify"
    ),
    "keep_classes": (Annotated[list[str] | None, _KEPT], None),
    "doubtful_class": option(
        int | None, None, "With --classify, doubtful points get this code instead of their label."
    ),
    "doubtful_below": option(
        float, s.DOUBTFUL_BELOW, "A label is doubtful if its confidence is under this value."
    ),
    **VIEWS,
}
COMMON = {
    "seed": (o.Seed, 0),
    "device": option(
        s.Device, "auto", "Whether the network runs on the CPU or on an NVIDIA GPU (cuda)."
    ),
    **READING,
    "threads": (o.Threads, None),
    "as_json": (o.Json, False),
}
