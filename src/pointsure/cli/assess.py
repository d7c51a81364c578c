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
    model: Annotated[Path | None, Option(help="A saved model, in place of a reference.")] = None,
    save_model: Annotated[Path | None, Option(help="Save what is learned, as a .zip.")] = None,
    tolerance_mm: o.ToleranceMm = None,
    report: o.Report = None,
    class_field: o.ClassField = None,
    **options: Any,
) -> None:
    """Give every point its error in mm and a 95% bound, and the scan a verdict.

    A scan alone shows its noise, and the drift between its passes. That can only fail it.

    With --check-points, surveyed points add its absolute error, and can pass it.

    With --reference, the error is measured where the reference reaches, learned there and predicted
    everywhere. With --model it is only predicted.

    With --tolerance-mm the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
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
    output: Annotated[Path, Option("--output", "-o", help="The model to write, as a .zip.")],
    **options: Any,
) -> None:
    """Learn one error model from several pairs, scored by leaving out each in turn."""
    call_job(context, "train", pair=list(zip(pair[::2], pair[1::2], strict=True)))
