"""``pointsure features``, ``distance`` and ``filter``: a cloud in, a cloud out, no learning."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from pointsure.cli import accuracy_options as o
from pointsure.cli.options import (
    ClassField,
    Columns,
    Json,
    Output,
    Report,
    Scheduler,
    Threads,
    TilePoints,
    Units,
    WorkFolder,
)
from pointsure.cli.parsing import codes_from
from pointsure.cli.terminal import exit_by, run_job
from pointsure.compare.settings import REACH_M, MatchSettings
from pointsure.engine.settings import TILE_POINTS, Tiling
from pointsure.jobs.reading import Reading

if TYPE_CHECKING:
    from pointsure.summaries.accuracy import DistanceSummary
    from pointsure.summaries.files import FeaturesSummary, FilterSummary

Clouds = Annotated[list[Path], Argument(help="The cloud: a file, several, or a folder of them.")]


def features(
    context: Context,
    cloud: Clouds,
    output: Output,
    features: o.Features = o.USUAL.features,
    verticality: o.Verticality = o.USUAL.verticality,
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    tile_points: TilePoints = TILE_POINTS,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
    as_json: Json = False,
) -> None:
    """Write the geometric features of every point."""

    def job() -> "FeaturesSummary":
        from pointsure.jobs import features as workflow
        from pointsure.spatial.features import Recipe

        reading, tiling = o.settings_from(context, Reading), o.settings_from(context, Tiling)
        return workflow.features(cloud, output, Recipe(features, verticality), reading, tiling)

    run_job(job, as_json, threads)


def distance(
    context: Context,
    scan: o.Scan,
    reference: o.Reference,
    output: Output,
    tolerance_mm: o.ToleranceMm = None,
    report: Report = None,
    method: o.Method = None,
    reach_m: o.ReachM = REACH_M,
    keep_unmatched: o.KeepUnmatched = False,
    units: Units = None,
    reference_units: o.ReferenceUnits = None,
    columns: Columns = None,
    threads: Threads = None,
    tile_points: TilePoints = TILE_POINTS,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
    as_json: Json = False,
) -> None:
    """Measure every point's distance to a reference cloud or a mesh.

    With --tolerance-mm the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    """

    def job() -> "DistanceSummary":
        from pointsure.jobs.distance import distance

        reading, tiling = o.settings_from(context, Reading), o.settings_from(context, Tiling)
        matching = o.settings_from(context, MatchSettings)
        return distance(scan, reference, output, report, tolerance_mm, matching, reading, tiling)

    exit_by(run_job(job, as_json, threads).verdict)


def filter_points(
    context: Context,
    cloud: Clouds,
    output: Output,
    tolerance_mm: Annotated[
        float | None,
        Option(help="Keep points within this: by the measured distance, or else by the bound."),
    ] = None,
    min_confidence: Annotated[
        float | None, Option(help="Keep points whose label is at least this likely, from 0 to 1.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Keep the points of these classes, as in 2,6."),
    ] = None,
    class_field: ClassField = None,
    invert: Annotated[bool, Option("--invert", help="Keep the other points instead.")] = False,
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Keep the points that are within a tolerance, confidently labelled, or of given classes."""

    def job() -> "FilterSummary":
        from pointsure.jobs.filter import Rules, filter_points

        rules = Rules(
            tolerance_mm=tolerance_mm,
            min_confidence=min_confidence,
            classes=codes_from("--classes", classes),
            class_field=class_field,
            invert=invert,
        )
        return filter_points(cloud, output, rules, o.settings_from(context, Reading))

    run_job(job, as_json, threads)
