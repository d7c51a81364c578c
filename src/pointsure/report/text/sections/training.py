"""The error model's scores on points that it never saw."""

from collections.abc import Iterator

from pointsure.acceptance.rounding import mm, number, percent
from pointsure.errormodel.learning.training import Training
from pointsure.report.text.layout import entry, table
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary, TrainSummary


def lines(summary: AccuracySummary) -> Iterator[str]:
    if isinstance(summary, AssessSummary) and summary.training:
        yield from scores(summary.training, summary.run.settings["model"]["cut_mm"])


def caution(summary: AccuracySummary | TrainSummary) -> Iterator[str]:
    if isinstance(summary, AssessSummary | TrainSummary) and summary.training:
        yield from no_gain(summary.training.caution)


def no_gain(sentences: str) -> list[str]:
    return [entry("NO GAIN", sentences), ""] if sentences else []


def scores(training: Training, cut_mm: float) -> Iterator[str]:
    held = training.held_out
    rows = [[f"On {held.left_out} that it never saw", "Model", "Constant guess"]]
    for title, name, show in (
        (f"Error: RMSE (mm), under the cut of {cut_mm:g} mm", "rmse_mm", mm),
        ("Error: R²", "r2", number),
        ("Bound: share covered, of 95% wanted", "coverage_95", percent),
        ("Bound: median (mm)", "median_bound_mm", mm),
        ("Bound: pinball loss, as a ratio", "pinball_ratio", number),
    ):
        rows.append([title, show(held.model[name]), show(held.constant[name])])
    yield from ["", *table(rows, "")]
