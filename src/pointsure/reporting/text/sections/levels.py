"""The Level of Accuracy, for the whole scan and for each class."""

from collections.abc import Iterator, Mapping

from pointsure.core.words import mm, percent
from pointsure.reporting.text.layout import class_label, table
from pointsure.summaries.accuracy import AccuracySummary
from pointsure.verdict.loa import LEVELS
from pointsure.verdict.tally import Classes, Figures, Level


def lines(summary: AccuracySummary) -> Iterator[str]:
    yield from _levels(summary.figures)
    yield from _classes(summary.classes, summary.class_names)


def _reached(level: Level | None) -> list[str]:
    if level is None:
        return ["-"] * 3
    return [f"{level.points:,}", mm(level.p95_mm), f"LOA{level.loa}" if level.loa else "-"]


def _levels(figures: Figures) -> Iterator[str]:
    bands = [f"LOA{level}" for level in LEVELS]
    rows = [["Level of Accuracy", "Points", "95% within (mm)", "Level", *bands]]
    rest = "The rest, estimated" if figures.measured else "Estimated"
    for title, level in (("Measured", figures.measured_level), (rest, figures.estimated_level)):
        if level:
            rows.append([title, *_reached(level), *map(percent, level.shares.values())])
    if len(rows) > 1:
        yield from ["", *table(rows, "")]


def _classes(classes: Classes | None, names: Mapping[int, str]) -> Iterator[str]:
    if classes:
        columns = {
            "Measured": [figures.measured_level for figures in classes.figures.values()],
            "Estimated": [figures.estimated_level for figures in classes.figures.values()],
        }
        rows = [[f"By {classes.field}"], *([class_label(names, code)] for code in classes.figures)]
        for title, levels in columns.items():
            cells = [[title, "95% within (mm)", "Level"], *map(_reached, levels)]
            for row, more in zip(rows, cells, strict=True):
                row += more * any(levels)
        if len(rows[0]) > 1:
            yield from ["", *table(rows, "")]
            if not names:
                yield "To see names beside the codes, give --class-names, as in 1=floor,2=wall."
