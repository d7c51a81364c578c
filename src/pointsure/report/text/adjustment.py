"""The summary of ``adjust``, for a surveyor to read."""

from collections.abc import Iterator

from pointsure.report.text.layout import entry, scan_entry, wrote
from pointsure.report.text.sections import passes
from pointsure.summaries.adjustment import AdjustSummary


def _adjusted(summary: AdjustSummary) -> Iterator[str]:
    yield scan_entry(summary.scan, summary.frame)
    yield from passes.describe(summary.passes)
    yield from [
        "",
        entry("ADJUSTED" if summary.moved else "UNCHANGED", " ".join(passes.outcome(summary))),
    ]
    yield from wrote(summary.written)


TEXTS = {AdjustSummary: _adjusted}
