"""What was compared, and how much of the scan the reference and the model reach."""

from collections.abc import Iterator

from pointsure.core.words import mm
from pointsure.evidence.reference.overlap import Overlap
from pointsure.reporting.text.layout import entry, reference_entry, scan_entry
from pointsure.reporting.words import place
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary
from pointsure.verdict.tally import Figures


def lines(summary: AccuracySummary) -> Iterator[str]:
    yield scan_entry(summary.scan, summary.frame)
    if summary.reference and summary.overlap:
        yield reference_entry(summary.reference)
        yield from _overlap(summary.overlap, summary.figures)
    if isinstance(summary, AssessSummary) and (found := summary.applicability):
        trust = "" if found.trusted else " THE MODEL DOES NOT APPLY: do not rely on it here."
        yield entry(
            "Applicable", f"{found.share:.1%} of the points resemble the training points.{trust}"
        )


def _overlap(overlap: Overlap, figures: Figures) -> Iterator[str]:
    text = f"{overlap.share:.1%}: {overlap.matched:,} points are matched"
    yield entry("Overlap", f"{text}; {overlap.out_of_reach:,} lie beyond the reference")
    if overlap.unseen and figures.measured:
        where = "".join(
            f", mostly around {place(region.centre)}" for region in overlap.unseen_regions[:1]
        )
        yield entry(
            "Unseen",
            f"{overlap.unseen:,} points lie near the reference, on surfaces that it did not see"
            f"{where}. If they counted as errors, the 95th percentile would change from "
            f"{mm(figures.measured.p95_mm)} to {mm(overlap.p95_with_unseen_mm)} mm.",
        )
