"""The summary of ``adjust``, for a surveyor to read."""

from collections.abc import Iterator

from pointsure.reporting.text.layout import entry, scan_entry, wrote
from pointsure.reporting.text.sections import check_points, passes
from pointsure.summaries.alignment import AdjustSummary


def _adjusted(summary: AdjustSummary) -> Iterator[str]:
    yield scan_entry(summary.scan, summary.frame)
    yield from passes.describe(summary.passes)
    if summary.control_points:
        yield from check_points.control_lines(summary.control_points)
    title = "ADJUSTED" if summary.moved or summary.control_points else "UNCHANGED"
    yield from ["", entry(title, " ".join(passes.outcome(summary)))]
    yield from wrote(summary.written)


TEXTS = {AdjustSummary: _adjusted}
