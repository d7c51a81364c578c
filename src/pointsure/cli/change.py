"""``pointsure change``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from pointsure.changes.settings import ChangeSettings, Lod
from pointsure.cli import options as o
from pointsure.cli.groups import DELIVERY, READING, RUNNING, option, with_options
from pointsure.cli.register import REGISTER
from pointsure.cli.terminal import call_job

_CHOSEN = "  [default: chosen from the data]"
_REGISTER = REGISTER | {
    "register": option(bool, False, "First align the scans on what did not move.", "--register")
}


@with_options(_REGISTER, DELIVERY, READING, RUNNING)
def change(
    context: Context,
    before: Annotated[Path, Argument(help="The earlier scan: a file, or a folder of them.")],
    after: Annotated[Path, Argument(help="The later scan: a file, or a folder of them.")],
    output: o.Output,
    core_points: Annotated[
        Path | None,
        Option(help="Where to measure. Their nx, ny, nz are used.  [default: AFTER's points]"),
    ] = None,
    lod: Annotated[
        Lod, Option(help="Learn the level of detection, or take it from the published formula.")
    ] = ChangeSettings.lod,
    stable: Annotated[
        Path | None, Option(help="A cloud of ground that did not move.  [default: the majority]")
    ] = None,
    model: Annotated[Path | None, Option(help="A saved error model, for the level.")] = None,
    normal_radius_m: Annotated[
        float | None, Option(help="The radius in which a normal is fitted." + _CHOSEN)
    ] = None,
    cylinder_radius_m: Annotated[
        float | None, Option(help="The radius in which points are averaged." + _CHOSEN)
    ] = None,
    max_depth_m: Annotated[
        float | None, Option(help="How far the cylinder runs each way." + _CHOSEN)
    ] = None,
    registration_error_mm: Annotated[
        float | None, Option(help="The standard error of the epochs' registration, if known.")
    ] = None,
    report: o.Report = None,
    **options: Any,
) -> None:
    """Measure what moved between two scans, and whether that can be told from their error.

    The exit code is 0 whether or not anything moved.
    """
    call_job(context, "change")
