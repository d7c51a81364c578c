"""``pointsure validate`` and ``pointsure explain``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from pointsure.cli import accuracy_options as o
from pointsure.cli.accuracy_options import USUAL
from pointsure.cli.options import (
    Columns,
    Device,
    Json,
    Report,
    Scheduler,
    Seed,
    Threads,
    TilePoints,
    Units,
    WorkFolder,
)
from pointsure.cli.terminal import run_job
from pointsure.compare.settings import REACH_M
from pointsure.core.errors import check_positive
from pointsure.engine.settings import TILE_POINTS, Tiling
from pointsure.errormodel.settings import SHAP_POINTS
from pointsure.jobs.reading import Reading
from pointsure.stats.settings import BLOCK_M, FOLDS

if TYPE_CHECKING:
    from pointsure.summaries.study import ExplainSummary, ValidateSummary


def validate(
    context: Context,
    scan: o.Scan,
    reference: o.Reference,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write the scan with its out-of-fold predictions, and maps."),
    ] = None,
    maps: Annotated[
        Path | None, Option(help="Draw the maps here.  [default: beside the output, as .png]")
    ] = None,
    report: Report = None,
    learner: o.Learner = USUAL.learner,
    preset: o.Preset = "paper",
    features: o.Features = USUAL.features,
    folds: Annotated[int, Option(min=2, max=20, help="The number of folds.")] = FOLDS,
    block_m: Annotated[
        float | None,
        Option(
            help=f"The side of a block.  [default: {BLOCK_M:g}, shrunk until there are about 50]"
        ),
    ] = None,
    method: o.Method = None,
    reach_m: o.ReachM = REACH_M,
    keep_unmatched: o.KeepUnmatched = False,
    verticality: o.Verticality = USUAL.verticality,
    site_features: o.SiteFeatures = False,
    inputs: o.Inputs = None,
    cut_mm: o.CutMm = USUAL.cut_mm,
    sample_points: o.SamplePoints = None,
    seed: Seed = USUAL.seed,
    device: Device = USUAL.device,
    units: Units = None,
    reference_units: o.ReferenceUnits = None,
    columns: Columns = None,
    threads: Threads = None,
    tile_points: TilePoints = TILE_POINTS,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
    as_json: Json = False,
) -> None:
    """Score the error model on blocks that it never saw, beside a constant guess."""

    def job() -> "ValidateSummary":
        from pointsure.jobs.validate import Asked, validate

        if block_m is not None:
            check_positive("block_m", block_m)
        asked = Asked(output=output, maps=maps, report=report, folds=folds, block_m=block_m)
        return validate(scan, reference, asked, *o.job_settings(context))

    run_job(job, as_json, threads)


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
    sample_points: o.SamplePoints = None,
    seed: Seed = USUAL.seed,
    device: Device = USUAL.device,
    units: Units = None,
    reference_units: o.ReferenceUnits = None,
    columns: Columns = None,
    threads: Threads = None,
    tile_points: TilePoints = TILE_POINTS,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
    as_json: Json = False,
) -> None:
    """Show which features a model's predictions rest on.

    SHAP values need only the scan. With --reference, both learners are also trained fold by fold,
    for permutation importance on held-out blocks.
    """

    def job() -> "ExplainSummary":
        from pointsure.jobs.explain import Asked, explain

        asked = Asked(
            reference=reference or (),
            points=points,
            sample_points=sample_points,
            seed=seed,
            device=device,
        )
        reading, tiling = o.settings_from(context, Reading), o.settings_from(context, Tiling)
        return explain(scan, model, output, asked, reading, tiling)

    run_job(job, as_json, threads)
