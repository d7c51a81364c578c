"""``pointsure features`` and ``pointsure filter``."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from pointsure.cli.groups import FEATURES, FIELDS, RASTER, READING, RUNNING, with_options
from pointsure.cli.options import ClassField, Clouds, Json, Output, Threads
from pointsure.cli.parsing import codes_from
from pointsure.cli.terminal import call_job, run_job

if TYPE_CHECKING:
    from pointsure.summaries.files import FilterSummary


@with_options(FEATURES, FIELDS, RASTER, READING, RUNNING)
def features(context: Context, cloud: Clouds, output: Output, **options: Any) -> None:
    """Write the geometric features of every point."""
    call_job(context, "features")


@with_options(FIELDS, RASTER, READING, {"threads": (Threads, None), "as_json": (Json, False)})
def filter_points(
    cloud: Clouds,
    output: Output,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="CONDITION",
            help='Keep the points that meet this condition, as in "c2c_mm <= 15" or "2 < z < 3". '
            "You can repeat this option.",
        ),
    ] = None,
    tolerance_mm: Annotated[
        float | None,
        Option(
            help="Keep the points whose measured distance is within this tolerance. A point that "
            "was not measured is judged by its 95% bound."
        ),
    ] = None,
    min_confidence: Annotated[
        float | None,
        Option(help="Keep the points whose label has at least this confidence, from 0 to 1."),
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Keep the points of these classes, as in 2,6."),
    ] = None,
    class_field: ClassField = None,
    invert: Annotated[bool, Option("--invert", help="Keep the other points instead.")] = False,
    **options: Any,
) -> None:
    """Keep the points that meet your rules, or convert a cloud.

    A point must meet every rule. With no rule, the cloud is only converted, or its files joined.
    """
    as_json, threads = options.pop("as_json"), options.pop("threads")

    def job() -> "FilterSummary":
        from pointsure.jobs.common.options import Options
        from pointsure.jobs.filter import Rules, filter_points

        rules = Rules(
            tolerance_mm=tolerance_mm,
            min_confidence=min_confidence,
            classes=codes_from("--classes", classes),
            class_field=class_field,
            where=tuple(where or ()),
            invert=invert,
        )
        return filter_points(cloud, output, rules, Options.of(options))

    run_job(job, as_json, threads)
