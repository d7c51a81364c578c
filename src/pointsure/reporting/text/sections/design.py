"""The elements of a design that need a look."""

from collections.abc import Iterator

from pointsure.core.errors import printable
from pointsure.core.words import mm, number, percent
from pointsure.reporting.text.layout import entry, table
from pointsure.summaries.accuracy import AccuracySummary

_ELEMENTS = 10


def lines(summary: AccuracySummary) -> Iterator[str]:
    if not (design := summary.design):
        return
    yield from ["", entry("Design", printable(f"{design.statement} {design.placement}"))]
    tolerance_mm = summary.verdict.tolerance_mm if summary.verdict else None
    rows = [["", "Number", "State", "Scanned", "Offset (mm)", "Tilt (°)", "95th pct (mm)"]]
    shown = [each for each in design.worst_first() if each.state not in ("within", "not scanned")]
    for each in shown[:_ELEMENTS]:
        name = printable(" ".join(each.title.split())[:32])
        sizes = mm(each.offset_mm), number(each.tilt_deg), mm(each.p95_mm, tolerance_mm)
        rows.append([name, str(each.element), each.state, percent(each.share_scanned), *sizes])
    if shown:
        yield from table(rows, " " * 11)
    if len(shown) > _ELEMENTS:
        yield " " * 11 + f"and {len(shown) - _ELEMENTS:,} more"
