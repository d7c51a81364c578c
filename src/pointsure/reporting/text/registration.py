"""The summary of ``register``."""

from collections.abc import Iterator

from pointsure.reporting.text.layout import entry, scan_entry, wrote
from pointsure.reporting.text.sections.registration import describe
from pointsure.summaries.alignment import RegisterSummary


def _registered(summary: RegisterSummary) -> Iterator[str]:
    reference = summary.reference
    yield scan_entry(summary.scan, summary.scan_frame)
    size = (
        f"{count:,} triangles" if (count := summary.triangles) else f"{reference.points:,} points"
    )
    yield entry("Reference", f"{reference.name}: {size}")
    yield entry("New frame", summary.frame.statement)
    yield from describe(summary.registration)
    yield from wrote(summary.written)


TEXTS = {RegisterSummary: _registered}
