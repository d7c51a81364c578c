"""Groups of options that several commands take whole. Their names are the jobs' arguments."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from pointsure.cli import options as o
from pointsure.engine.settings import TILE_POINTS
from pointsure.evidence.model import settings as learning
from pointsure.evidence.reference import settings as matching
from pointsure.geometry import feature_names as features
from pointsure.verdict.accuracies import Accuracy

Group = Mapping[str, tuple[Any, Any]]
"""For each option, its annotation and the default that the help shows."""

_USUAL = learning.ModelSettings()
_FOREST = learning.ModelSettings(learner="forest")


def option(kind: Any, default: Any, text: str, *spellings: str) -> tuple[Any, Any]:
    return Annotated[kind, Option(*spellings, help=text)], default


JUDGING = {
    "accuracy": option(
        Accuracy | None,
        None,
        "What the tolerance is for: every error in the site's grid (absolute), its height "
        "(vertical), the errors in the scan's own frame (relative), or noise and drift (local)."
        "  [default: absolute; relative with --register]",
    ),
    "reference_error_mm": option(
        float | None, None, "The reference's own standard error, such as that of its registration."
    ),
    "classes": option(
        str | None, None, "Judge only the points of these classes, as in 2,6.  [default: all]"
    ),
    "class_tolerances_mm": option(
        str | None,
        None,
        "Give classes their own tolerances, as in 2=30,6=50. Other classes are judged only if "
        "--tolerance-mm is given too.",
    ),
    "require_each": option(
        str | None,
        None,
        "Pass the scan only if each of its parts passes too. Give file, pass or class, or several "
        "of them, as in file,pass.",
    ),
}
MATCHING = {
    "method": option(
        matching.Method | None,
        None,
        "Measure to the nearest reference point (c2c), to the local plane of the reference "
        "(plane), or to a mesh."
        "  [default: c2c for a cloud, and mesh for a mesh]",
        "--distance-method",
        "--method",
    ),
    "reach_m": option(
        float,
        matching.REACH_M,
        "A point is not measured if it is farther than this from the reference.",
    ),
    "keep_unmatched": option(
        bool,
        False,
        "Measure every point, even if the reference did not see it.",
        "--keep-unmatched",
    ),
}
FEATURES = {
    "features": option(
        features.FeatureSet,
        _USUAL.features,
        "The set of features. The set paper has the paper's 27 features, and full adds 32 at fixed "
        "scales.",
    ),
    "verticality": option(
        features.Verticality,
        _USUAL.verticality,
        "Compute the verticality from the normal, or from the major axis as the paper does.",
    ),
}
SAMPLING = {
    "sample_points": option(
        int | None,
        None,
        f"How many matched points to learn from.  [default: {_USUAL.sample_size}; "
        f"{_FOREST.sample_size} for a forest]",
    ),
    "seed": (o.Seed, _USUAL.seed),
    "device": (o.Device, _USUAL.device),
}
LEARNING = {
    "learner": option(
        learning.Learner,
        _USUAL.learner,
        "The method that learns the error: boosted trees or a random forest.",
    ),
    "preset": option(
        learning.Preset,
        _USUAL.preset,
        "The settings of XGBoost. The paper's settings take much longer.",
        "--learner-preset",
        "--preset",
    ),
    **FEATURES,
    "site_features": option(
        bool,
        False,
        "Also learn from the absolute height and the grid features. These tie the model to its "
        "site.",
        "--site-features",
    ),
    "inputs": option(
        str | None,
        None,
        "Also learn from these inputs, as in intensity,time. The choices are "
        f"{', '.join(features.INPUT_FIELDS)}.  [default: none]",
        "--learner-inputs",
        "--inputs",
    ),
    "cut_mm": option(
        float,
        _USUAL.cut_mm,
        "Larger distances count as outliers, and error_mm is not learned from them.",
    ),
    **SAMPLING,
}
READING = {"units": (o.Units, None), "columns": (o.Columns, None)}
READING_A_PAIR = READING | {
    "reference_units": option(
        str | None, None, "The unit of the reference, if it differs from --units."
    ),
    "design_frame": option(
        Literal["map", "model"],
        "map",
        "With map, the map conversion of an IFC design is applied. With model, the design keeps "
        "its own coordinates.",
    ),
}
FIELDS = {
    "fields": option(
        str | None,
        None,
        "Write only these fields, as in standard,c2c_mm,u_*. The word standard means the fields "
        "that LAS defines, and input means all the fields of the input.  [default: all]",
    ),
    "drop_fields": option(str | None, None, "Write all the fields except these."),
}
RASTER = {
    "raster": option(Path | None, None, "Write the points, seen from above, as a GeoTIFF (.tif)."),
    "raster_fields": option(
        str | None,
        None,
        "The fields that become the raster's bands, as in c2c_mm:max,z,density. After a colon, you "
        "can give mean, min, max, rms, count or mode.  [default: the job's main field]",
    ),
    "cell_m": option(
        float | None, None, "The width of a raster cell.  [default: a cell holds about 16 points]"
    ),
    "crs": option(
        str | None,
        None,
        "The CRS of the GeoTIFF and the GeoPackage, as in EPSG:2154. Give it if the cloud has "
        "none.",
    ),
}
TABLES = {
    "geopackage": option(
        Path | None, None, "Write the regions and the check points as a GeoPackage (.gpkg)."
    ),
    "tables": option(Path | None, None, "Write every table of the summary to this folder, as CSV."),
}
DELIVERY = FIELDS | RASTER | TABLES
RUNNING = {
    "threads": (o.Threads, None),
    "tile_points": (o.TilePoints, TILE_POINTS),
    "scheduler": (o.Scheduler, None),
    "work_folder": (o.WorkFolder, None),
    "as_json": (o.Json, False),
}


def with_options(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Put the groups' options in the place of a command's ``**options``, for Typer to see."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = signature(command).parameters.values()
        shared = {name: each for group in groups for name, each in group.items()}
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            for name, (kind, default) in shared.items()
        ]
        vars(command)["__signature__"] = Signature([*own, *added])
        return command

    return decorate
