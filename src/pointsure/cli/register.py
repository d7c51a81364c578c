"""``pointsure register``, and the options that it shares with ``assess --register``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from pointsure.cli import options as o
from pointsure.cli.groups import DELIVERY, READING_A_PAIR, RUNNING, option, with_options
from pointsure.cli.terminal import call_job

_STARTING = {
    "initial_matrix": option(
        Path | None, None, "Start from this rough 4 x 4 matrix, from the scan to the reference."
    ),
    "picked_pairs": option(
        Path | None,
        None,
        "Start from three or more places picked in both: the scan's x, y, z, then the reference's.",
    ),
    "scale_factor": option(float, 1.0, "Multiply the scan's lengths by this before registering."),
}
REGISTER = {
    "register": option(
        bool, False, "First register to the reference, and so judge shape alone.", "--register"
    ),
    **_STARTING,
}


@with_options(_STARTING, DELIVERY, READING_A_PAIR, RUNNING)
def register(
    context: Context,
    scan: o.Scan,
    reference: Annotated[
        list[Path], Option(help="The cloud or mesh whose frame is wanted. May be repeated.")
    ],
    output: o.Output,
    report: o.Report = None,
    seed: o.Seed = 0,
    **options: Any,
) -> None:
    """Move a scan onto a reference, from any heading and distance.

    The scan is written in the reference's CRS and units, with the matrix in OUTPUT.matrix.txt.
    If the pose is weak or has a rival, nothing is written and the exit code is 3.
    """
    call_job(context, "register")
