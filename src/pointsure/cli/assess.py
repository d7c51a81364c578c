"""``pointsure assess``, ``distance`` and ``train``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from pointsure.cli import options as o
from pointsure.cli.adjust import PASSES
from pointsure.cli.check_points import CHECKING
from pointsure.cli.groups import (
    DELIVERY,
    JUDGING,
    LEARNING,
    MATCHING,
    READING_A_PAIR,
    RUNNING,
    with_options,
)
from pointsure.cli.register import REGISTER
from pointsure.cli.terminal import call_job


@with_options(
    JUDGING, CHECKING, PASSES, REGISTER, MATCHING, LEARNING, DELIVERY, READING_A_PAIR, RUNNING
)
def assess(
    context: Context,
    scan: o.Scan,
    output: o.Output,
    reference: o.MaybeReference = None,
    model: Annotated[
        Path | None, Option(help="Estimate the error with this saved model, without a reference.")
    ] = None,
    save_model: Annotated[
        Path | None,
        Option(help="Save the error model that is learned from the reference, as a .zip file."),
    ] = None,
    tolerance_mm: o.ToleranceMm = None,
    report: o.Report = None,
    class_field: o.ClassField = None,
    class_names: o.ClassNames = None,
    **options: Any,
) -> None:
    """Find the error of every point, and check the scan against a tolerance.

    A scan alone shows its noise, and the drift between its passes. This evidence can fail the scan,
    but it can never pass it.

    With --check-points, surveyed points show the scan's absolute error, so the scan can also pass.

    With --reference, the error is measured where the reference covers the scan. A model learns from
    those points, and estimates the error of the rest. If the reference is an IFC design, each built
    element is checked instead.

    With --model, a saved model estimates the local error of every point.

    With --tolerance-mm the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    What the evidence did not see counts against a pass. So a model alone can pass only
    --accuracy local, and check points on the ground only --accuracy vertical.
    """
    call_job(context, "assess")


@with_options(JUDGING, MATCHING, DELIVERY, READING_A_PAIR, RUNNING)
def distance(
    context: Context,
    scan: o.Scan,
    reference: o.Reference,
    output: o.Output,
    tolerance_mm: o.ToleranceMm = None,
    report: o.Report = None,
    class_field: o.ClassField = None,
    class_names: o.ClassNames = None,
    **options: Any,
) -> None:
    """Measure every point's distance to a reference cloud or a mesh.

    With --tolerance-mm the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    """
    call_job(context, "distance")


@with_options({"passes": PASSES["passes"]}, MATCHING, LEARNING, READING_A_PAIR, RUNNING)
def train(
    context: Context,
    pair: Annotated[
        list[Path],
        Option(metavar="SCAN REFERENCE", help="A scan and its reference. Repeat it for each pair."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The model to write, as a .zip file.")],
    **options: Any,
) -> None:
    """Learn one error model from several scans and their references.

    The model is scored by holding out each pair in turn.
    """
    call_job(context, "train", pair=list(zip(pair[::2], pair[1::2], strict=True)))
