"""Scoring a segmenter on labelled files, as JSON, tables and plots."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pointsure.core.options import as_path
from pointsure.formats.datasets import SHAPENET_PARTS
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run, to_json
from pointsure.jobs.options import EvaluateOptions
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.jobs.segment.predict import load_segmenter
from pointsure.labels.evaluation import scoring as evaluation
from pointsure.labels.scores import RANKING_PERCENT, MainScores
from pointsure.labels.settings import METHODS
from pointsure.summaries.labels import EvaluateSummary

_TABLES = ("scores", "classes", "confusion", "precision-recall")
_PLOTS = ("confusion", "precision-recall", "classes", "ranking", "reliability")

Row = list[object]


@job(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Result[EvaluateSummary]:
    """Score a segmenter on labelled clouds, with its uncertainty methods side by side.

    ``clouds`` are paths, folders or clouds, and ``model`` is a ``Segmenter``, its file or
    "built-in". Nothing is written unless ``output`` names a folder or ``report`` a page.
    """
    model = load_segmenter(options.model, options.device)
    trained, folder = model.settings, as_path(options.output)
    # A model that went on from another may have ignored one of its own classes.
    inherited = [code for code in trained.ignore if code not in model.classes]
    label_field = options.label_field or trained.label_field
    labels = replace(trained, label_field=label_field, ignore=(*inherited, *options.ignore))
    data = LabelledFiles.find(options.clouds, options).part(options.split, "test", trained.preset)
    with start_run(options, labelled=data.files) as run:
        drafts: dict[str, Path] = {}
        if folder is not None:
            run.outputs.add_folder(folder)
            names = ["scores.json", *(f"{n}.csv" for n in _TABLES), *(f"{n}.png" for n in _PLOTS)]
            drafts = {name: run.outputs.add(folder / name) for name in names}
        report_draft = run.report_output(as_path(options.report))
        result = evaluation.evaluate(
            model,
            data.clouds(labels.label_field, "Scoring"),
            labels,
            methods=[method for method in METHODS if method in options.methods],
            views=options.views,
            seed=options.seed,
            parts=SHAPENET_PARTS if data.is_benchmark("shapenet") else None,
        )
        known = data.class_names | model.class_names
        summary = EvaluateSummary(
            run=run.record(
                label_field=labels.label_field,
                ignore=labels.ignore,
                views=options.views,
                seed=options.seed,
                units=options.units,
                model=trained,
            ),
            output=folder,
            clouds=len(data.items),
            class_names={code: known[code] for code in result.classes if code in known},
            **vars(result),
        )
        if drafts:
            _write(summary, drafts)
        if report_draft:
            from pointsure.jobs.common.page import write_report

            write_report(summary, None, report_draft)
        return Result(summary)


def _write(summary: EvaluateSummary, drafts: dict[str, Path]) -> None:
    from pointsure.reporting import segment_plots

    drafts["scores.json"].write_text(to_json(summary) + "\n", encoding="utf-8")
    for name, rows in zip(_TABLES, (_scores, _classes, _confusion, _curves), strict=True):
        header, *body = rows(summary)
        write_table(drafts[f"{name}.csv"], [str(cell) for cell in header], body)
    for name in _PLOTS:
        segment_plots.PLOTS[name](summary).savefig(drafts[f"{name}.png"], dpi=120)


def _scores(summary: EvaluateSummary) -> Iterator[Row]:
    methods = list(summary.methods.values())
    yield ["score", *summary.methods]
    for name in (
        *MainScores.__dataclass_fields__,
        "instance_miou",
        "class_miou",
        "applicable_share",
        "seconds",
    ):
        if getattr(methods[0], name) is not None:
            yield [name, *(getattr(scores, name) for scores in methods)]
    for measure in methods[0].uncertainty:
        each = [scores.uncertainty[measure] for scores in methods]
        yield [f"error_auroc_{measure}", *(scores.error_auroc for scores in each)]
        for name in ("ranking_iou", "ranking_overlap"):
            for percent in RANKING_PERCENT:
                yield [f"{name}_{percent}_{measure}", *(getattr(s, name)[percent] for s in each)]


def _classes(summary: EvaluateSummary) -> Iterator[Row]:
    yield [
        "method",
        "code",
        "name",
        "points",
        "iou",
        "accuracy",
        "mean_pe",
        "mean_std",
        "set_coverage",
    ]
    for method, scores in summary.methods.items():
        for code, iou in scores.iou.items():
            about = [method, code, summary.class_names.get(code), summary.class_points[code]]
            means = [each.class_uncertainty[code] for each in scores.uncertainty.values()]
            yield [*about, iou, scores.accuracy[code], *means, scores.class_coverage[code]]


def _confusion(summary: EvaluateSummary) -> Iterator[Row]:
    yield ["method", "true_code", *(f"labelled_{code}" for code in summary.classes)]
    for method, scores in summary.methods.items():
        for code, shares in zip(summary.classes, scores.confusion.tolist(), strict=True):
            if summary.class_points[code]:
                yield [method, code, *shares]


def _curves(summary: EvaluateSummary) -> Iterator[Row]:
    yield ["method", "measure", "kept", "oacc", "macc", "miou"]
    for method, scores in summary.methods.items():
        for measure, each in scores.uncertainty.items():
            for values in zip(*each.precision_recall.values(), strict=True):
                yield [method, measure, *(round(float(value), 6) for value in values)]
