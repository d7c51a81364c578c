"""``pointsure segment``: train, predict, evaluate, audit and ablate."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from pointsure.cli import segment_options as o
from pointsure.cli.options import (
    ClassNames,
    Columns,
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
from pointsure.cli.parsing import TakesSeveral, class_names_from, codes_from
from pointsure.cli.terminal import run_job
from pointsure.engine.settings import TILE_POINTS
from pointsure.labels.settings import (
    AUDIT_STEPS,
    DEFAULT_MEASURE,
    DEFAULT_METHOD,
    FOLDS,
    Measure,
    Method,
    PredictSettings,
)

if TYPE_CHECKING:
    from pointsure.summaries.labels import (
        AblateSummary,
        AuditSummary,
        EvaluateSummary,
        PredictSummary,
        SegmentTrainSummary,
    )

_PREDICT_OPTIONS = [
    *(each.name for each in fields(PredictSettings)),
    *("device", "units", "columns", "tile_points", "scheduler"),
]

app = Typer(
    name="segment",
    help="Label every point, and say how doubtful each label is.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def train(
    context: Context,
    paths: o.Paths,
    output: Annotated[Path, Option("--output", "-o", help="The model to write.")],
    minutes: o.Minutes = None,
    steps: o.Steps = None,
    ignore: o.Ignore = None,
    label_field: o.LabelField = None,
    class_names: ClassNames = None,
    inputs: o.Inputs = None,
    backbone: o.Backbone = None,
    voxel_m: o.VoxelM = None,
    width: o.Width = None,
    holdout: o.Holdout = None,
    preset: o.Preset = None,
    split: o.Split = None,
    epochs: o.Epochs = None,
    block_m: o.BlockM = None,
    block_points: o.BlockPoints = None,
    batch_size: o.BatchSize = None,
    learning_rate: o.LearningRate = None,
    dropout: o.Dropout = None,
    dropout_rate: o.DropoutRate = None,
    loss: o.Loss = None,
    alpha: o.Alpha = None,
    iou_weight: o.IouWeight = None,
    guide_measure: o.GuideMeasure = None,
    samples: o.Samples = None,
    seed: Seed = 0,
    device: o.Device = "auto",
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Learn your classes from classified clouds.

    If a run is interrupted, repeat the command: it resumes from its checkpoint.
    """

    def job() -> "SegmentTrainSummary":
        from pointsure.jobs.segment.train import train

        settings = o.settings_from(context.params)
        return train(
            paths,
            output,
            settings,
            class_names=class_names_from(class_names),
            split=split,
            device=device,
            units=units,
            columns=columns,
        )

    run_job(job, as_json, threads)


@app.command()
def predict(
    context: Context,
    cloud: Annotated[Path, Argument(help="The cloud to label, or a folder of its tiles.")],
    model: o.Model,
    output: Output,
    method: Annotated[
        Method,
        Option(
            "--uncertainty-method",
            "--method",
            help="One pass with neighbours, T passes, or one pass without dropout.",
        ),
    ] = DEFAULT_METHOD,
    measure: Annotated[
        Measure, Option(help="Uncertainty as entropy in nats, or as variance.")
    ] = DEFAULT_MEASURE,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Also write p_<code> for each class.")
    ] = False,
    classify: Annotated[
        bool, Option("--classify", help="Also put the label in the classification field.")
    ] = False,
    views: o.Views = 1,
    report: Report = None,
    seed: Seed = 0,
    device: o.Device = "auto",
    units: Units = None,
    columns: Columns = None,
    tile_points: TilePoints = TILE_POINTS,
    scheduler: Scheduler = None,
    work_folder: WorkFolder = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Give every point a label, a confidence and its uncertainties."""

    def job() -> "PredictSummary":
        from pointsure.jobs.segment.predict import predict

        options = {name: context.params[name] for name in _PREDICT_OPTIONS}
        return predict(
            cloud, model, output=output, report=report, work_folder=work_folder, **options
        ).summary

    run_job(job, as_json, threads)


@app.command()
def evaluate(
    paths: o.Paths,
    model: o.Model,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the JSON, tables and plots.")
    ] = None,
    method: Annotated[
        list[o.MethodChoice] | None,
        Option("--uncertainty-method", "--method", help="A method to score.  [default: all three]"),
    ] = None,
    ignore: o.Ignore = None,
    label_field: Annotated[
        str | None, Option(help="The field that holds the true codes.  [default: as in training]")
    ] = None,
    split: o.Split = None,
    views: o.Views = 1,
    report: Report = None,
    seed: Seed = 0,
    device: o.Device = "auto",
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Score a model on classified clouds: NSA, MC dropout and softmax side by side."""

    def job() -> "EvaluateSummary":
        from pointsure.jobs.segment.evaluate import evaluate

        return evaluate(
            paths,
            model,
            output,
            methods=[each.value for each in method or ()],  # type: ignore[misc]
            label_field=label_field,
            ignore=codes_from("--ignore", ignore),
            split=split,
            views=views,
            report=report,
            seed=seed,
            device=device,
            units=units,
            columns=columns,
        )

    run_job(job, as_json, threads)


@app.command()
def audit(
    context: Context,
    paths: o.Paths,
    output: Annotated[
        Path, Option("--output", "-o", help="A folder for the marked clouds and the regions.")
    ],
    folds: Annotated[int, Option(min=2, max=20, help="How many models to train.")] = FOLDS,
    minutes: Annotated[float | None, Option(help="Train for this long, over all folds.")] = None,
    steps: Annotated[
        int | None, Option(help=f"Training steps for each fold.  [default: {AUDIT_STEPS}]")
    ] = None,
    ignore: o.Ignore = None,
    label_field: o.LabelField = None,
    inputs: o.Inputs = None,
    voxel_m: o.VoxelM = None,
    width: o.Width = None,
    seed: Seed = 0,
    device: o.Device = "auto",
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Find wrong labels: rank the points and regions that a person should look at again."""

    def job() -> "AuditSummary":
        from pointsure.jobs.segment.audit import audit

        settings = o.settings_from(context.params)
        return audit(
            paths, output, settings, folds=folds, device=device, units=units, columns=columns
        )

    run_job(job, as_json, threads)


@app.command(cls=TakesSeveral)
def ablate(
    context: Context,
    paths: o.Paths,
    test: Annotated[
        list[Path] | None,
        Option(help="Clouds to score on.  [default: a recipe's test split, or a held-out quarter]"),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A CSV table to write.")] = None,
    study: Annotated[
        list[o.StudyChoice] | None, Option(help="A study to run.  [default: all four]")
    ] = None,
    seeds: Annotated[int, Option(min=1, max=100, help="Runs of each arm.")] = 1,
    corrupt: Annotated[
        float,
        Option(min=0, max=0.9, help="The share of training labels to make wrong, in patches."),
    ] = 0.0,
    preset: o.Preset = None,
    split: o.Split = None,
    backbone: o.Backbone = None,
    steps: o.Steps = None,
    epochs: o.Epochs = None,
    ignore: o.Ignore = None,
    label_field: o.LabelField = None,
    inputs: o.Inputs = None,
    voxel_m: o.VoxelM = None,
    width: o.Width = None,
    holdout: o.Holdout = None,
    block_m: o.BlockM = None,
    block_points: o.BlockPoints = None,
    batch_size: o.BatchSize = None,
    learning_rate: o.LearningRate = None,
    dropout_rate: o.DropoutRate = None,
    guide_measure: o.GuideMeasure = None,
    seed: Seed = 0,
    device: o.Device = "auto",
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Run the paper's ablations (loss, alpha, samples, dropout) on labelled data."""

    def job() -> "AblateSummary":
        from pointsure.jobs.segment.ablate import ablate

        return ablate(
            paths,
            o.settings_from(context.params),
            output,
            test_paths=test,
            studies=[each.value for each in study or ()],  # type: ignore[misc]
            seeds=seeds,
            corrupt=corrupt,
            split=split,
            device=device,
            units=units,
            columns=columns,
        )

    run_job(job, as_json, threads)
