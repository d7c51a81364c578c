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
        Argument(help="An output of assess, validate, distance or segment predict."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The page to write: .html.")],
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
    """Write one self-contained HTML page for a client, with a 3D view.

    It reads the cloud and the summary, CLOUD.json, beside it.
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
