"""The verdict, and what no estimate can show."""

from collections.abc import Iterator

from pointsure.acceptance.elements import CAVEAT
from pointsure.acceptance.rounding import percent
from pointsure.acceptance.tolerances import within_words
from pointsure.acceptance.verdict import Verdict
from pointsure.report.text.layout import entry, paragraph, table
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary


def lines(summary: AccuracySummary) -> Iterator[str]:
    if summary.verdict:
        yield from _verdict(summary.verdict)
    if isinstance(summary, AssessSummary):
        decides = summary.design and summary.design.decides
        yield from ["", paragraph(CAVEAT if decides else summary.caveat)]


def _verdict(verdict: Verdict) -> Iterator[str]:
    within = within_words(verdict.tolerance_mm, bool(verdict.class_tolerances_mm))
    rows = [["", "Points", within.capitalize()]]
    for title, group in (
        ("Measured", verdict.measured),
        ("Estimated", verdict.estimated),
        ("Unseen, estimated", verdict.unseen),
        ("Neither measured nor estimated", verdict.not_applicable),
    ):
        if group.points and verdict.basis != "design":
            rows.append([title, f"{group.points:,}", percent(group.within_share)])
    yield from [
        "",
        entry(verdict.result.upper(), verdict.reason),
        *table(rows, " " * 11) * (len(rows) > 1),
    ]
