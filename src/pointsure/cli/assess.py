"""``pointsure assess`` and ``pointsure train``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from pointsure.cli import accuracy_options as o
from pointsure.cli.accuracy_options import USUAL
from pointsure.cli.options import (
    Columns,
    Device,
    Json,
    Output,
    Report,
    Scheduler,
    Seed,
    Threads,
    TilePoints,
    Units,
    WorkFolder,
)
from pointsure.cli.terminal import exit_by, run_job
from pointsure.compare.settings import REACH_M
from pointsure.core.errors import InputError
from pointsure.engine.settings import TILE_POINTS

if TYPE_CHECKING:
    from pointsure.summaries.accuracy import AssessSummary, TrainSummary


def assess(
    context: Context,
    scan: o.Scan,
    output: Output,
    reference: o.MaybeReference = None,
    model: Annotated[Path | None, Option(help="A saved model, in place of a reference.")] = None,
    save_model: Annotated[Path | None, Option(help="Save what is learned, as a .zip.")] = None,
    tolerance_mm: o.ToleranceMm = None,
    report: Report = None,
    method: o.Method = None,
    reach_m: o.ReachM = REACH_M,
    keep_unmatched: o.KeepUnmatched = False,
    learner: o.Learner = USUAL.learner,
    preset: o.Preset = USUAL.preset,
    features: o.Features = USUAL.features,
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
    """Give every point its error in mm and a 95% bound, and the scan a verdict.

    With --reference, the error is measured where the reference reaches, learned there and predicted
    everywhere. With --model it is only predicted.

    With --tolerance-mm the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    """

    def job() -> "AssessSummary":
        from pointsure.jobs.assess import Asked, assess

        asked = Asked(
            reference=reference or (),
            model=model,
            save_model=save_model,
            tolerance_mm=tolerance_mm,
            report=report,
        )
        if model and (given := o.learning_options_given(context)):
            raise InputError(
                f"{model} has its own settings, so {given[0]} has no use. Leave it out."
            )
        return assess(scan, output, asked, *o.job_settings(context))

    exit_by(run_job(job, as_json, threads).verdict)


def train(
    context: Context,
    pair: Annotated[
        list[Path],
        Option(metavar="SCAN REFERENCE", help="A scan and its reference. Repeat it for each pair."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The model to write, as a .zip.")],
    method: o.Method = None,
    reach_m: o.ReachM = REACH_M,
    keep_unmatched: o.KeepUnmatched = False,
    learner: o.Learner = USUAL.learner,
    preset: o.Preset = USUAL.preset,
    features: o.Features = USUAL.features,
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
    """Learn one error model from several pairs, scored by leaving out each in turn."""

    def job() -> "TrainSummary":
        from pointsure.jobs.train import train

        pairs = list(zip(pair[::2], pair[1::2], strict=True))
        return train(pairs, output, *o.job_settings(context))

    run_job(job, as_json, threads)
