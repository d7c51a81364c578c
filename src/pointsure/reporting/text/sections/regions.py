"""Where to rescan."""

from collections.abc import Iterator

from pointsure.core.words import mm
from pointsure.reporting.text.layout import table
from pointsure.reporting.words import REGION_BASES, corners
from pointsure.summaries.accuracy import AccuracySummary

_REGIONS = 5


def lines(summary: AccuracySummary) -> Iterator[str]:
    if summary.regions:
        yield from ["", f"Where to rescan ({len(summary.regions):,} found)"]
        yield "Worst first: the number of points over the tolerance, multiplied by their mean error"
        rows = [["", "From x, y, z", "To x, y, z", "Points", "Mean (mm)"]]
        shown = summary.regions[:_REGIONS]
        for region in shown:
            box = corners(region.min, region.max)
            rows.append(
                [REGION_BASES[region.basis], *box, f"{region.points:,}", mm(region.mean_value)]
            )
        # A file's name has a line of its own, since the table is as wide as a terminal.
        for line, file in zip(table(rows), [None, *(each.file for each in shown)], strict=True):
            yield from [line, *[f"    in {file}"] * bool(file)]
