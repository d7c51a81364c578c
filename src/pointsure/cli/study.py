"""``pointsure validate`` and ``pointsure explain``."""

from collections.abc import Iterator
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
from pointsure.cli.terminal import run_job, table
from pointsure.cli.words import entry, reference_entry, scan_entry, wrote
from pointsure.compare.settings import REACH_M
from pointsure.core.errors import check_positive
from pointsure.engine.settings import TILE_POINTS, Tiling
from pointsure.errormodel.settings import SHAP_POINTS
from pointsure.jobs.reading import Reading
from pointsure.stats.settings import BLOCK_M, FOLDS

if TYPE_CHECKING:
    from pointsure.jobs.explain import ExplainSummary
    from pointsure.jobs.validate import ValidateSummary
    from pointsure.stats.metrics import Interval

_METRICS = {
    "rmse_mm": "RMSE (mm)",
    "mae_mm": "MAE (mm)",
    "medae_mm": "MedAE (mm)",
    "r2": "R²",
    **{f"p_at_{m}": f"P@{m} mm" for m in (10, 20, 30, 40, 50)},
    "coverage_95": "Bound: coverage",
    "pinball_ratio": "Bound: pinball ratio",
    "median_bound_mm": "Bound: median (mm)",
    "fold_seconds": "Training, per fold (s)",
}
_LISTED = 10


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

    run_job(job, _validated, as_json, threads)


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

    run_job(job, _explained, as_json, threads)


def _spread(score: "Interval | None", size: float) -> str:
    """With as many decimals as suit a figure of this size."""
    decimals = 1 if size >= 10 else 2 if size >= 1.5 else 3
    return f"{score.mean:.{decimals}f} ± {score.ci95:.{decimals}f}" if score else ""


def _validated(summary: "ValidateSummary") -> Iterator[str]:
    model = summary.run.settings["model"]
    learner = model["learner"] + f" ({model['preset']} settings)" * (model["learner"] != "forest")
    yield scan_entry(summary.scan, summary.frame)
    yield reference_entry(summary.reference)
    yield entry("Model", f"{learner}, on the features `{model['features']}`")
    yield entry(
        "Folds",
        f"{summary.folds}, of {summary.blocks:,} blocks {summary.block_m:.3g} m wide, with "
        f"{summary.sampled:,} of the {summary.matched:,} matched points",
    )
    rows = [["Mean ± 95% interval", "Model", "Constant guess", "Model, no cut"]]
    for name, title in _METRICS.items():
        sets = (summary.metrics, summary.constant, summary.without_cut)
        rows.append([title, *(_spread(s.get(name), summary.metrics[name].mean) for s in sets)])
    yield from ["", *table(rows, ""), ""]
    yield (
        f"The error is scored under the cut of {model['cut_mm']:g} mm, which leaves out "
        f"{summary.over_cut_share:.1%} of the points; the bound, on all."
    )
    if not summary.metrics["rmse_mm"].mean < summary.constant["rmse_mm"].mean:
        yield "The model did no better than a constant guess."
    yield from wrote(summary.written)


def _explained(summary: "ExplainSummary") -> Iterator[str]:
    rises = summary.permutation_mm
    rows = [["Feature", "Mean |SHAP| (mm)", *(f"RMSE rise, {name} (mm)" for name in rises)]]
    for name, size_mm in list(summary.shap_mm.items())[:_LISTED]:
        rows.append([name, f"{size_mm:.3f}", *(_spread(r[name], 0) for r in rises.values())])
    yield f"The leading features, at {summary.points:,} points of {summary.scan.name}:"
    yield from table(rows)
    if not rises:
        yield "Give --reference for permutation importance as well."
    yield from wrote(summary.written)
