"""Groups of options that several commands take whole. Their names are the jobs' arguments."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from pointsure.cli import options as o
from pointsure.compare import settings as matching
from pointsure.engine.settings import TILE_POINTS
from pointsure.errormodel import settings as learning
from pointsure.spatial import feature_names as features

Group = Mapping[str, tuple[Any, Any]]
"""For each option, its annotation and the default that the help shows."""

_USUAL = learning.ModelSettings()
_FOREST = learning.ModelSettings(learner="forest")


def option(kind: Any, default: Any, text: str, *spellings: str) -> tuple[Any, Any]:
    return Annotated[kind, Option(*spellings, help=text)], default


JUDGING = {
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
        "Pass the scan only if each of its parts passes. Give any of file,pass,class.",
    ),
}
MATCHING = {
    "method": option(
        matching.Method | None,
        None,
        "Measure to the nearest reference point, to the reference's local plane, or to a mesh."
        "  [default: c2c; mesh for a mesh]",
        "--distance-method",
        "--method",
    ),
    "reach_m": option(
        float, matching.REACH_M, "A point farther than this from the reference is unmatched."
    ),
    "keep_unmatched": option(
        bool, False, "Measure every point, seen by the reference or not.", "--keep-unmatched"
    ),
}
FEATURES = {
    "features": option(
        features.FeatureSet, _USUAL.features, "The paper's 27 features, or those and 32 more."
    ),
    "verticality": option(
        features.Verticality,
        _USUAL.verticality,
        "Take verticality from the normal, or as the paper does.",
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
    "learner": option(learning.Learner, _USUAL.learner, "What learns error_mm."),
    "preset": option(
        learning.Preset,
        _USUAL.preset,
        "XGBoost's settings: 150 quick rounds, or the paper's 1,000 at most.",
        "--learner-preset",
        "--preset",
    ),
    **FEATURES,
    "site_features": option(
        bool, False, "Also learn from absolute height and the grid features.", "--site-features"
    ),
    "inputs": option(
        str | None,
        None,
        f"Also learn from any of {','.join(features.INPUT_FIELDS)}.  [default: none]",
        "--learner-inputs",
        "--inputs",
    ),
    "cut_mm": option(float, _USUAL.cut_mm, "error_mm learns only from distances under this."),
    **SAMPLING,
}
READING = {"units": (o.Units, None), "columns": (o.Columns, None)}
READING_A_PAIR = READING | {
    "reference_units": option(str | None, None, "The reference's unit, if not that of --units."),
    "design_frame": option(
        Literal["map", "model"],
        "map",
        "Apply an IFC model's map conversion, or take the model in its own coordinates.",
    ),
}
FIELDS = {
    "fields": option(
        str | None,
        None,
        "Write only these fields, as in standard,c2c_mm,u_*. The word input means all that the "
        "input has.  [default: all]",
    ),
    "drop_fields": option(str | None, None, "Write all fields but these."),
}
RASTER = {
    "raster": option(Path | None, None, "Write a GeoTIFF of the points, seen from above: .tif."),
    "raster_fields": option(
        str | None,
        None,
        "Its bands, as in c2c_mm,c2c_mm:max,z,density. A statistic is mean, min, max, rms, count "
        "or mode.  [default: the main field]",
    ),
    "cell_m": option(float | None, None, "The side of its cells.  [default: for about 16 points]"),
    "crs": option(str | None, None, "The CRS for a GIS, if the cloud has none, as in EPSG:2154."),
}
TABLES = {
    "geopackage": option(Path | None, None, "Write regions and check points for a GIS: .gpkg."),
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
