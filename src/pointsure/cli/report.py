"""``pointsure report``: the page for a client, from an earlier output."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pointsure.cli.options import ClassField, ClassNames, Json, Threads
from pointsure.cli.parsing import class_names_from
from pointsure.cli.terminal import run_job

if TYPE_CHECKING:
    from pointsure.summaries.files import ReportSummary


def report(
    cloud: Annotated[
        Path,
        Argument(
            help="The output of assess, adjust, distance, register, change, validate or segment "
            "predict."
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The .html file to write.")],
    title: Annotated[str | None, Option(help="The heading.  [default: the scan's name]")] = None,
    note: Annotated[str | None, Option(help="A line below the heading.")] = None,
    project: Annotated[str | None, Option(help="The project's name or number.")] = None,
    client: Annotated[str | None, Option(help="Who the report is for.")] = None,
    author: Annotated[str | None, Option(help="Who prepared the report.")] = None,
    class_names: ClassNames = None,
    class_field: ClassField = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Write an HTML report for a client, from an earlier output.

    The report is one file with a 3D view, and it works offline. The job's summary, CLOUD.json, must
    lie beside the cloud.
    """

    def job() -> "ReportSummary":
        from pointsure.jobs.report import report

        names = class_names_from(class_names)
        return report(
            cloud,
            output,
            title=title,
            note=note,
            project=project,
            client=client,
            author=author,
            class_names=names,
            class_field=class_field,
        )

    run_job(job, as_json, threads)
