"""The error model's scores on points that it never saw."""

from collections.abc import Iterator

from pointsure.core.words import mm, number, percent
from pointsure.evidence.model.learning.training import Training
from pointsure.reporting.text.layout import entry, paragraph, table
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary, TrainSummary

_WEAK_R2, _WEAK_COVERAGE = 0.25, 0.9
CONSTANT_GUESS = (
    "The constant guess gives every point the mean of the training distances as its error, and "
    "their 95th percentile as its bound."
)


def lines(summary: AccuracySummary) -> Iterator[str]:
    if isinstance(summary, AssessSummary) and summary.training:
        yield from scores(summary.training, summary.run.settings["model"]["cut_mm"])


def caution(summary: AccuracySummary | TrainSummary) -> Iterator[str]:
    if isinstance(summary, AssessSummary | TrainSummary) and summary.training:
        yield from no_gain(summary.training.caution)


def weakness(training: Training) -> str:
    """Sentences on a model that did badly on held-out data, or nothing."""
    scores, faults = training.held_out.model, [training.caution]
    if not training.caution and scores["r2"] < _WEAK_R2:
        faults.append(
            f"It explains only {max(scores['r2'], 0):.0%} of how the error varies from point to "
            "point, so it tells little of a single point."
        )
    if scores["coverage_95"] < _WEAK_COVERAGE:
        faults.append(f"Its bound held for only {percent(scores['coverage_95'])} of the points.")
    return " ".join(["The model is weak.", *filter(None, faults)]) if any(faults) else ""


def no_gain(sentences: str) -> list[str]:
    return [entry("NO GAIN", sentences), ""] if sentences else []


def scores(training: Training, cut_mm: float) -> Iterator[str]:
    held = training.held_out
    rows = [[f"On held-out {held.left_out}", "Model", "Constant guess"]]
    for title, name, show in (
        (f"Error: RMSE (mm), for distances under {cut_mm:g} mm", "rmse_mm", mm),
        ("Error: R², where 1 is perfect", "r2", number),
        ("Bound: share of points under it (95% is wanted)", "coverage_95", percent),
        ("Bound: median (mm)", "median_bound_mm", mm),
        ("Bound: relative pinball loss (lower is better)", "pinball_ratio", number),
    ):
        rows.append([title, show(held.model[name]), show(held.constant[name])])
    yield from ["", *table(rows, ""), paragraph(CONSTANT_GUESS)]
    if not training.caution and (weak := weakness(training)):  # A caution is printed first.
        yield paragraph(weak)
