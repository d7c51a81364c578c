"""The summaries of ``assess``, ``train`` and ``distance``, for a surveyor to read."""

from collections.abc import Iterator

from pointsure.core.words import mm, percent
from pointsure.reporting.text import study
from pointsure.reporting.text.layout import entry, reference_entry, scan_entry, table, wrote
from pointsure.reporting.text.sections import SECTIONS, training
from pointsure.summaries.accuracy import (
    DEMO_NOTE,
    AccuracySummary,
    AssessSummary,
    DemoSummary,
    DistanceSummary,
    TrainSummary,
)


def assessed(summary: AccuracySummary) -> Iterator[str]:
    for lines in SECTIONS:
        yield from lines(summary)
    yield from wrote(summary.written)


def trained(summary: TrainSummary) -> Iterator[str]:
    yield from training.caution(summary)
    for pair in summary.pairs:
        yield scan_entry(pair.scan, pair.frame)
        yield reference_entry(pair.reference)
        yield entry("Overlap", f"{pair.matched:,} points are matched; {pair.sampled:,} are sampled")
    yield from training.scores(summary.training, summary.run.settings["model"]["cut_mm"])
    rows = [["Held out", "Points", "RMSE (mm)", "Constant guess", "Under the bound", "Applicable"]]
    for part in summary.training.held_out.parts:
        errors = mm(part.model["rmse_mm"]), mm(part.constant["rmse_mm"])
        shares = percent(part.model["coverage_95"]), percent(part.model["applicable_share"])
        rows.append([part.name, f"{part.points:,}", *errors, *shares])
    yield from ["", *table(rows, "")]
    yield from wrote(summary.written)


def _demonstrated(summary: DemoSummary) -> Iterator[str]:
    yield from [DEMO_NOTE, "", *assessed(summary), ""]
    yield entry(
        "Truth",
        "A simulation knows each point's true error. Where the reference did not reach, "
        f"{summary.true_coverage:.1%} of the points are under their bound.",
    )
    if summary.label_accuracy is None:
        yield entry(
            "Labels", 'To see labels too, install the extra `segment`: pip install ".[segment]"'
        )
    else:
        share = f"{summary.label_accuracy:.1%}"
        yield entry(
            "Labels", f"{share} are right, after a short training on another simulated hall."
        )
    if drift := summary.drift:
        yield entry(
            "Drift",
            f"A second scan of the hall drifts by {mm(drift.true_before_mm)} mm. Its own overlap "
            f"shows {mm(drift.drift_rms_mm)} mm, and the verdict is {drift.result}: see "
            f"{drift.report}. After `adjust`, {mm(drift.true_after_mm)} mm is left.",
        )
    yield entry("Report", f"Open {summary.report} in a browser.")


TEXTS = study.TEXTS | {
    AssessSummary: assessed,
    DemoSummary: _demonstrated,
    DistanceSummary: assessed,
    TrainSummary: trained,
}
