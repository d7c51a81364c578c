"""``pointsure validate`` and ``pointsure explain``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from pointsure.cli import options as o
from pointsure.cli.adjust import PASSES
from pointsure.cli.groups import (
    DELIVERY,
    LEARNING,
    MATCHING,
    READING_A_PAIR,
    RUNNING,
    SAMPLING,
    with_options,
)
from pointsure.cli.terminal import call_job
from pointsure.evidence.model.settings import SHAP_POINTS
from pointsure.stats.settings import BLOCK_M, FOLDS, MAX_FOLDS

_PAPER_PRESET = {"preset": (LEARNING["preset"][0], "paper")}


@with_options(LEARNING, _PAPER_PRESET, MATCHING, PASSES, DELIVERY, READING_A_PAIR, RUNNING)
def validate(
    context: Context,
    scan: o.Scan,
    reference: o.Reference,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Write the scan with the prediction that each point got while it was held out.",
        ),
    ] = None,
    maps: Annotated[
        Path | None,
        Option(help="The .png file for the maps of the errors.  [default: beside the output]"),
    ] = None,
    report: o.Report = None,
    folds: Annotated[
        int, Option(min=2, max=MAX_FOLDS, help="The number of folds of the cross-validation.")
    ] = FOLDS,
    block_m: Annotated[
        float | None,
        Option(
            "--fold-block-m",
            "--block-m",
            help=f"The width of the blocks that are held out.  [default: {BLOCK_M:g}, or less on a "
            "small site, to give about 50 blocks]",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Test the error model by cross-validation.

    The model is scored on held-out blocks of the site, and compared with a constant guess.
    """
    call_job(context, "validate")


@with_options(SAMPLING, {"trajectory": PASSES["trajectory"]}, READING_A_PAIR, RUNNING)
def explain(
    context: Context,
    scan: o.Scan,
    model: Annotated[Path, Option(help="A model from `assess --save-model` or `train`.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for pictures and tables.")],
    reference: o.MaybeReference = None,
    points: Annotated[
        int | None,
        Option(
            min=10,
            max=100_000,
            help=f"How many points to explain.  [default: {SHAP_POINTS['xgboost']}; "
            f"{SHAP_POINTS['forest']} for a forest]",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Show which features a model's predictions depend on.

    SHAP values need only the scan. With --reference, both learners are also trained for each fold,
    to measure the permutation importance of the features on held-out blocks.
    """
    call_job(context, "explain")
