"""``pointsure segment``: train, predict, evaluate, audit and ablate."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from pointsure.cli import segment_options as o
from pointsure.cli.groups import DELIVERY, RUNNING, with_options
from pointsure.cli.options import ClassNames, Clouds, Output, Report
from pointsure.cli.parsing import TakesSeveral, class_names_from, codes_from
from pointsure.cli.terminal import run_job
from pointsure.labels.settings import AUDIT_STEPS, FOLDS, FURTHER_STEPS, MAX_FOLDS

app = Typer(
    name="segment",
    help="Label every point, and say how doubtful each label is.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _call(name: str, *arguments: Any, as_json: bool, threads: int | None, **options: Any) -> None:
    """Call the job of this name. The options that hold lists as text are parsed first."""

    def job() -> Any:
        for key in ("ignore", "keep_classes"):
            if options.get(key):
                options[key] = codes_from(f"--{key.replace('_', '-')}", options[key])
        if options.get("class_names"):
            options["class_names"] = class_names_from(options["class_names"])
        function = getattr(import_module(f"pointsure.jobs.segment.{name}"), name)
        result = function(*arguments, **options)
        return getattr(result, "summary", result)

    run_job(job, as_json, threads)


@app.command(cls=TakesSeveral)
@with_options(o.TRAINING, o.RECIPE, o.LOSS, o.COMMON)
def train(
    paths: o.Paths,
    output: Annotated[Path, Option("--output", "-o", help="The model to write, as a .zip file.")],
    class_names: ClassNames = None,
    minutes: Annotated[
        float | None, Option(help="Train for this many minutes, instead of --steps.")
    ] = None,
    start: Annotated[
        Path | None,
        Option(
            "--from",
            help="Go on from this model, with new labels or new classes. The default is then "
            f"{FURTHER_STEPS} steps.",
        ),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(
            "--unlabelled",
            "--unlabeled",
            help="With --from, also learn from these clouds, where that model is sure of them.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Learn your classes from classified clouds.

    If a run is interrupted, repeat the command. It resumes from its checkpoint.
    """
    options |= {"start": start, "unlabelled": unlabelled}
    _call("train", paths, output, class_names=class_names, minutes=minutes, **options)


@app.command()
@with_options(o.PREDICTING, DELIVERY, o.COMMON, RUNNING)
def predict(
    cloud: Clouds,
    model: o.Model,
    output: Output,
    report: Report = None,
    **options: Any,
) -> None:
    """Give every point a label, a confidence and its uncertainties."""
    _call("predict", cloud, model, output=output, report=report, **options)


@app.command()
@with_options(o.IGNORE, o.SPLIT, o.VIEWS, o.COMMON)
def evaluate(
    paths: o.Paths,
    model: o.Model,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the JSON, tables and plots.")
    ] = None,
    methods: Annotated[
        list[o.MethodChoice] | None,
        Option(
            *o.METHOD_SPELLINGS,
            help="An uncertainty method to score. You can repeat this option.  [default: all "
            "that the model has]",
        ),
    ] = None,
    label_field: Annotated[
        str | None, Option(help="The field that holds the true codes.  [default: as in training]")
    ] = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Score a model on classified clouds.

    The uncertainty methods are compared: combined, neighbourhood spatial aggregation (nsa), Monte
    Carlo dropout (mc) and the plain softmax.
    """
    options |= {"methods": methods, "label_field": label_field, "report": report}
    _call("evaluate", paths, model, output=output, **options)


@app.command()
@with_options(o.TRAINING, o.COMMON)
def audit(
    paths: o.Paths,
    output: Annotated[
        Path, Option("--output", "-o", help="A folder for the marked clouds and the regions.")
    ],
    folds: Annotated[
        int,
        Option(min=2, max=MAX_FOLDS, help="The number of folds. One model is trained for each."),
    ] = FOLDS,
    minutes: Annotated[
        float | None, Option(help="Train for this many minutes in total, for all the folds.")
    ] = None,
    steps: Annotated[
        int | None,
        Option(help=f"The number of training steps for each fold.  [default: {AUDIT_STEPS}]"),
    ] = None,
    **options: Any,
) -> None:
    """Find wrong labels in classified clouds.

    The points and regions that you should check are ranked, most doubtful first.
    """
    _call("audit", paths, output=output, folds=folds, minutes=minutes, steps=steps, **options)


@app.command(cls=TakesSeveral)
@with_options(o.TRAINING, o.RECIPE, o.COMMON)
def ablate(
    paths: o.Paths,
    test: Annotated[
        list[Path] | None,
        Option(
            help="The clouds to score on.  [default: the recipe's test split, or a held-out "
            "quarter of the data]"
        ),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A CSV table to write.")] = None,
    study: Annotated[
        list[o.StudyChoice] | None,
        Option(help="A study to run. You can repeat this option.  [default: all four]"),
    ] = None,
    seeds: Annotated[
        int,
        Option(
            min=1,
            max=100,
            help="How many times to train each variant, each time with another seed.",
        ),
    ] = 1,
    corrupt: Annotated[
        float,
        Option(min=0, max=0.9, help="The share of training labels to make wrong, in patches."),
    ] = 0.0,
    **options: Any,
) -> None:
    """Repeat the paper's ablation studies on classified clouds.

    Each study varies one setting: the loss, alpha, the number of samples, or the dropout.
    """
    options |= {"test_paths": test, "studies": study, "seeds": seeds, "corrupt": corrupt}
    _call("ablate", paths, output, **options)
