"""Where to rescan."""

from collections.abc import Iterator

from pointsure.acceptance.rounding import mm
from pointsure.report.text.layout import table
from pointsure.report.words import REGION_BASES, place
from pointsure.summaries.accuracy import AccuracySummary

_REGIONS = 5


def lines(summary: AccuracySummary) -> Iterator[str]:
    if summary.regions:
        yield from ["", f"Where to rescan, worst first ({len(summary.regions)} regions)"]
        rows = [["", "Centre", "Size (m)", "Points", "Mean (mm)"]]
        for region in summary.regions[:_REGIONS]:
            size = " × ".join(f"{side:.2f}" for side in region.size_m)
            rows.append(
                [
                    REGION_BASES[region.basis],
                    place(region.centre),
                    size,
                    f"{region.points:,}",
                    mm(region.mean_value),
                ]
            )
        yield from table(rows)
