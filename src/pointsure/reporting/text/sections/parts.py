"""The figures and the verdict of each file, pass and class."""

from collections.abc import Iterator

from pointsure.core.words import mm
from pointsure.reporting.text.layout import class_label, paragraph, table
from pointsure.summaries.accuracy import AccuracySummary
from pointsure.verdict.parts import Part
from pointsure.verdict.settings import PART_KINDS

_ROWS = 12
WIDE_RANGES = (
    "A model is calibrated for a whole scan. So a part that is rougher than the rest cannot pass "
    "on estimates, and its range is wide."
)
HEADINGS = (
    *("Points", "95th percentile (mm)", "Median bound (mm)"),
    *("Tolerance (mm)", "Within tolerance", "Verdict"),
)


def worst_first(parts: list[Part], kind: str) -> list[Part]:
    """Parts that fail come first, and then those that are undecided."""
    ranks = {"fail": 0, "undecided": 1}
    own = [part for part in parts if part.kind == kind]
    return sorted(
        own,
        key=lambda part: (
            ranks.get(part.result or "", 2),
            part.result == "fail" and part.most_share,
        ),
    )


def columns(parts: list[Part], summary: AccuracySummary) -> dict[str, list[str]]:
    """Return each column that has something to show, by its heading."""
    own_mm = summary.verdict.class_tolerances_mm if summary.verdict else {}
    rest_mm = summary.run.settings.get("tolerances", {}).get("general_mm")
    rows = [
        [
            f"{part.points:,}",
            mm(part.p95_mm),
            mm(part.bound_mm),
            mm(own_mm.get(int(part.name), rest_mm) if part.kind == "class" else None),
            part.within if part.result else "-",
            part.result or "-",
        ]
        for part in parts
    ]
    found = zip(HEADINGS, zip(*rows, strict=True), strict=True)
    return {
        heading: list(cells) for heading, cells in found if set(cells) - {"-", mm(float("nan"))}
    }


def is_listed(parts: list[Part], summary: AccuracySummary) -> bool:
    """Passes and classes have tables of figures already, so theirs must have more to say."""
    kinds = ["file", *["class"] * bool(summary.verdict and summary.verdict.class_tolerances_mm)]
    return any(part.kind in kinds or part.result in ("pass", "fail") for part in parts)


def lines(summary: AccuracySummary) -> Iterator[str]:
    for kind in PART_KINDS:
        parts = worst_first(summary.parts, kind)
        if is_listed(parts, summary):
            names = [
                class_label(summary.class_names, int(part.name)) if kind == "class" else part.name
                for part in parts
            ]
            shown = {f"Each {kind}": names} | columns(parts, summary)
            rows = [list(shown), *map(list, zip(*shown.values(), strict=True))]
            yield from ["", *table(rows[: _ROWS + 1], "")]
            if len(parts) > _ROWS:
                yield f"The summary lists {len(parts) - _ROWS:,} more."
            if summary.figures.error and any(part.result == "undecided" for part in parts):
                yield paragraph(WIDE_RANGES)
