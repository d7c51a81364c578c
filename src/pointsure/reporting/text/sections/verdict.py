"""The verdict, its result at each accuracy, and what no estimate can show."""

from collections.abc import Iterator

from pointsure.core.errors import printable
from pointsure.core.words import percent
from pointsure.evidence.design.elements import CAVEAT
from pointsure.reporting.text.layout import entry, paragraph, table
from pointsure.reporting.words import GROUP_TITLES
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary
from pointsure.verdict.record import Verdict


def lines(summary: AccuracySummary) -> Iterator[str]:
    if summary.verdict:
        yield from _verdict(summary.verdict)
    elif isinstance(summary, AssessSummary):
        decides = summary.design and summary.design.decides
        yield from ["", paragraph(CAVEAT if decides else summary.caveat)]


def _verdict(verdict: Verdict) -> Iterator[str]:
    within = (
        "Within tolerance" if verdict.class_tolerances_mm else f"Within {verdict.tolerance_mm:g} mm"
    )
    rows = [["", "Points", within]]
    for name, title in GROUP_TITLES.items():
        if (group := getattr(verdict, name)).points and verdict.basis != "design":
            rows.append([title, f"{group.points:,}", percent(group.within_share)])
    yield from ["", entry(verdict.result.upper(), printable(verdict.reason))]
    if len(rows) > 1:
        yield from table(rows, " " * 11)
    if verdict.results:
        results = (f"{accuracy}: {result}" for accuracy, result in verdict.results.items())
        yield entry("Accuracy", "; ".join(results))
