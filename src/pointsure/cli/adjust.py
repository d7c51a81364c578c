"""``pointsure adjust``, and the options that say how to find a scan's passes."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from pointsure.cli import options as o
from pointsure.cli.check_points import CONTROL
from pointsure.cli.groups import DELIVERY, READING, RUNNING, option, with_options
from pointsure.cli.terminal import call_job

_SOURCES = "How to tell the passes apart. Give auto, none, file, time or the name of a field."
PASSES = {
    "passes": (Annotated[str, Option(metavar="SOURCE", help=_SOURCES)], "auto"),
    "trajectory": option(
        Path | None, None, "A table of the scanner's time, x, y and z, in the scan's coordinates."
    ),
}


@with_options(PASSES, CONTROL, DELIVERY, READING, RUNNING)
def adjust(
    context: Context, scan: o.Scan, output: o.Output, report: o.Report = None, **options: Any
) -> None:
    """Correct drift, by moving the scan's passes until they agree.

    Every field is kept, and the corrections are listed in OUTPUT.corrections.csv. If the passes
    cannot be improved, or there are none, the command says so and moves nothing.

    With --control-points, the whole scan is then moved onto those points, without bending it.
    """
    call_job(context, "adjust")
