"""``pointsure report``: the page for a client, from an earlier output."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pointsure.cli.options import Json, Threads
from pointsure.cli.terminal import run_job
from pointsure.cli.words import entry, wrote
from pointsure.errors import InputError

if TYPE_CHECKING:
    from pointsure.workflows.report import ReportSummary


def report(
    cloud: Annotated[
        Path,
        Argument(help="An output of assess, validate, distance or segment predict."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The page to write: .html.")],
    title: Annotated[str | None, Option(help="The heading.  [default: the scan's name]")] = None,
    note: Annotated[str | None, Option(help="A line below it, such as the client's name.")] = None,
    class_names: Annotated[
        str | None, Option(help="Names for the class codes, as in 1=floor,2=wall.")
    ] = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Write one self-contained HTML page for a client, with a 3D view.

    It reads the cloud and the summary, CLOUD.json, beside it.
    """

    def job() -> "ReportSummary":
        from pointsure.workflows.report import report

        names = _class_names(class_names) if class_names else None
        return report(cloud, output, title=title, note=note, class_names=names)

    def describe(summary: "ReportSummary") -> list[str]:
        return [entry("Tells of", ", then ".join(summary.jobs)), *wrote(summary.written)]

    run_job(job, describe, as_json, threads)


def _class_names(text: str) -> dict[int, str]:
    try:
        pairs = (pair.split("=", 1) for pair in text.split(",") if pair.strip())
        return {int(code): name.strip() for code, name in pairs}
    except ValueError:
        raise InputError(
            f"--class-names is {text!r}. Give codes and names, as in 1=floor,2=wall."
        ) from None
