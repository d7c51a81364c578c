"""``pointsure features`` and ``pointsure filter``."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from pointsure.cli.groups import FEATURES, READING, RUNNING, with_options
from pointsure.cli.options import ClassField, Clouds, Columns, Json, Output, Threads, Units
from pointsure.cli.parsing import codes_from
from pointsure.cli.terminal import call_job, run_job

if TYPE_CHECKING:
    from pointsure.summaries.files import FilterSummary


@with_options(FEATURES, READING, RUNNING)
def features(context: Context, cloud: Clouds, output: Output, **options: Any) -> None:
    """Write the geometric features of every point."""
    call_job(context, "features")


def filter_points(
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
        from pointsure.jobs.common.options import Reading
        from pointsure.jobs.filter import Rules, filter_points

        rules = Rules(
            tolerance_mm=tolerance_mm,
            min_confidence=min_confidence,
            classes=codes_from("--classes", classes),
            class_field=class_field,
            invert=invert,
        )
        return filter_points(cloud, output, rules, Reading(units, columns))

    run_job(job, as_json, threads)
