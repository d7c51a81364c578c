"""The summaries of ``assess``, ``train`` and ``distance``, for a surveyor to read."""

from collections.abc import Iterator

from pointsure.acceptance.loa import LEVELS
from pointsure.acceptance.rounding import mm, number, percent
from pointsure.acceptance.tally import Classes, Figures, Level
from pointsure.acceptance.verdict import Verdict
from pointsure.compare.overlap import Overlap
from pointsure.errormodel.scoring import HeldOut
from pointsure.errormodel.training import Training
from pointsure.report.text.layout import entry, reference_entry, scan_entry, table, wrote
from pointsure.stats.distribution import Histogram
from pointsure.stats.regions import Region
from pointsure.summaries.accuracy import (
    DEMO_NOTE,
    AssessSummary,
    DemoSummary,
    DistanceSummary,
    TrainSummary,
)

_REGIONS = 5
_BARS, _BAR_WIDTH = 16, 50


def assessed(summary: AssessSummary) -> Iterator[str]:
    yield scan_entry(summary.scan, summary.frame)
    if summary.reference and summary.overlap:
        yield reference_entry(summary.reference)
        yield from _overlap(summary.overlap, summary.figures)
    applicability = summary.applicability
    trust = "" if applicability.trusted else " THE MODEL DOES NOT APPLY: do not rely on it here."
    yield entry(
        "Applicable", f"{applicability.share:.1%} of the points are like the model's.{trust}"
    )
    yield from _sizes(summary.figures)
    yield from _levels(summary.figures)
    yield from _classes(summary.classes)
    yield from _training(summary.training, summary.run.settings["model"]["cut_mm"])
    yield from _outcome(summary)
    yield from ["", summary.caveat]
    yield from wrote(summary.written)


def trained(summary: TrainSummary) -> Iterator[str]:
    for pair in summary.pairs:
        yield scan_entry(pair.scan, pair.frame)
        yield reference_entry(pair.reference)
        yield entry("Overlap", f"{pair.matched:,} points are matched, and {pair.sampled:,} drawn")
    yield from _training(summary.training, summary.run.settings["model"]["cut_mm"])
    rows = [["Left out", "Points", "RMSE (mm)", "Constant's", "Bound covers", "Applicable"]]
    for part in summary.training.held_out.parts:
        errors = mm(part.model["rmse_mm"]), mm(part.constant["rmse_mm"])
        shares = percent(part.model["coverage_95"]), percent(part.model["applicable_share"])
        rows.append([part.name, f"{part.points:,}", *errors, *shares])
    yield from ["", *table(rows, "")]
    yield from wrote(summary.written)


def measured(summary: DistanceSummary) -> Iterator[str]:
    yield scan_entry(summary.scan, summary.frame)
    yield reference_entry(summary.reference)
    yield from _overlap(summary.overlap, summary.figures)
    yield from _sizes(summary.figures)
    if statistics := summary.figures.measured:
        if summary.reference.method != "c2c":
            mean, deviation = mm(statistics.signed_mean_mm), mm(statistics.signed_std_mm)
            yield f"With their signs, the mean is {mean} mm and the deviation {deviation} mm."
        yield from _histogram(statistics.histogram)
    yield from _levels(summary.figures)
    yield from _classes(summary.classes)
    yield from _outcome(summary)
    yield from wrote(summary.written)


def _outcome(summary: AssessSummary | DistanceSummary) -> Iterator[str]:
    if summary.regions:
        yield from ["", f"Where to rescan, worst first ({len(summary.regions)} regions)"]
        rows = [["", "Centre", "Size (m)", "Points", "Mean (mm)"]]
        for region in summary.regions[:_REGIONS]:
            basis = "estimated bound" if region.basis == "estimated" else "measured"
            size = " × ".join(f"{side:.2f}" for side in region.size_m)
            rows.append([basis, _place(region), size, f"{region.points:,}", mm(region.mean_value)])
        yield from table(rows)
    if summary.verdict:
        yield from _verdict(summary.verdict)


def _place(region: Region) -> str:
    return ", ".join(f"{value:.2f}" for value in region.centre)


def _overlap(overlap: Overlap, figures: Figures) -> Iterator[str]:
    text = f"{overlap.share:.1%}: {overlap.matched:,} points are matched"
    yield entry("Overlap", f"{text}; {overlap.out_of_reach:,} are out of the reference's reach")
    if overlap.unseen and figures.measured:
        where = "".join(f", most round {_place(region)}" for region in overlap.unseen_regions[:1])
        yield entry(
            "Unseen",
            f"{overlap.unseen:,} points lie near the reference, on surfaces that it did not see"
            f"{where}. Counted as errors, they would take the 95th percentile from "
            f"{mm(figures.measured.p95_mm)} to {mm(overlap.p95_with_unseen_mm)} mm.",
        )


def _sizes(figures: Figures) -> Iterator[str]:
    rows = [["In mm", "Points", "Mean", "Median", "RMSE", "95th pct", "Largest"]]
    titles = ("Measured distance", "Estimated error", "Estimated 95% bound")
    for title, s in zip(titles, (figures.measured, figures.error, figures.bound), strict=True):
        if s:
            sizes = s.mean_mm, s.median_mm, s.rmse_mm, s.p95_mm, s.max_mm
            rows.append([title, f"{s.points:,}", *map(mm, sizes)])
    yield from ["", *table(rows, "")]


def _histogram(histogram: Histogram) -> Iterator[str]:
    edges, counts = histogram.edges_mm, histogram.counts
    step = -(-len(counts) // _BARS)
    bars = [(f"under {edges[0]:g}", histogram.below)] * bool(histogram.below)
    for start in range(0, len(counts), step):
        stop = min(start + step, len(counts))
        bars.append((f"{edges[start]:g} to {edges[stop]:g}", sum(counts[start:stop])))
    bars += [(f"over {edges[-1]:g}", histogram.above)] * bool(histogram.above)
    lines = table(
        [["Distance (mm)", "Points"], *([name, f"{count:,}"] for name, count in bars)], ""
    )
    yield from ["", lines[0]]
    most = max(count for _, count in bars)
    for line, (_, count) in zip(lines[1:], bars, strict=True):
        yield f"{line}  {'#' * round(_BAR_WIDTH * count / most)}".rstrip()


def _reached(level: Level | None) -> list[str]:
    return [f"{level.points:,}", mm(level.p95_mm), f"LOA{level.loa}"] if level else ["-"] * 3


def _levels(figures: Figures) -> Iterator[str]:
    bands = [f"LOA{level}" for level in LEVELS]
    rows = [["Level of Accuracy", "Points", "95th pct", "Meets", *bands]]
    rest = "The rest, estimated" if figures.measured else "Estimated"
    for title, level in (("Measured", figures.measured_level), (rest, figures.estimated_level)):
        if level:
            rows.append([title, *_reached(level), *map(percent, level.shares.values())])
    if len(rows) > 1:
        yield from ["", *table(rows, "")]


def _classes(classes: Classes | None) -> Iterator[str]:
    if classes:
        columns = {
            "Measured": [figures.measured_level for figures in classes.figures.values()],
            "Estimated": [figures.estimated_level for figures in classes.figures.values()],
        }
        rows = [[f"By {classes.field}"], *([str(code)] for code in classes.figures)]
        for title, levels in columns.items():
            cells = [[title, "95th pct", "Meets"], *map(_reached, levels)]
            for row, more in zip(rows, cells, strict=True):
                row += more * any(levels)
        if len(rows[0]) > 1:
            yield from ["", *table(rows, "")]


def _training(training: Training, cut_mm: float) -> Iterator[str]:
    held = training.held_out
    rows = [[f"On {held.left_out} that it never saw", "Model", "Constant guess"]]
    for title, name, show in (
        (f"Error: RMSE (mm), under the cut of {cut_mm:g} mm", "rmse_mm", mm),
        ("Error: R²", "r2", number),
        ("Bound: share covered, of 95% wanted", "coverage_95", percent),
        ("Bound: median (mm)", "median_bound_mm", mm),
        ("Bound: pinball loss, as a ratio", "pinball_ratio", number),
    ):
        rows.append([title, show(held.model[name]), show(held.constant[name])])
    yield from ["", *table(rows, ""), *_doubts(held)]


def _doubts(held: HeldOut) -> Iterator[str]:
    if not held.error_beats_constant:
        yield "The model did no better than a constant guess: error_mm tells little of a point."
    if not held.bound_beats_constant:
        yield "Its bound did no better than a constant one."


def _verdict(verdict: Verdict) -> Iterator[str]:
    rows = [["", "Points", f"Within {verdict.tolerance_mm:g} mm"]]
    for title, group in (
        ("Measured", verdict.measured),
        ("Estimated", verdict.estimated),
        ("Unseen, estimated", verdict.unseen),
        ("Left out: no estimate applies", verdict.not_applicable),
    ):
        if group.points:
            rows.append([title, f"{group.points:,}", percent(group.within_share)])
    yield from ["", entry(verdict.result.upper(), verdict.reason), *table(rows, " " * 11)]


def _demonstrated(summary: DemoSummary) -> Iterator[str]:
    yield from [DEMO_NOTE, "", *assessed(summary), ""]
    yield entry(
        "Truth",
        "A simulation knows each point's true error. Where the reference did not reach, "
        f"{summary.true_coverage:.1%} of the points are under their bound.",
    )
    if summary.label_accuracy is None:
        yield entry(
            "Labels", 'Install the extra `segment` to see those too: pip install ".[segment]"'
        )
    else:
        share = f"{summary.label_accuracy:.1%}"
        yield entry("Labels", f"{share} are right, after brief training on another simulated hall.")
    yield entry("Report", f"Open {summary.report} in a browser.")


TEXTS = {
    AssessSummary: assessed,
    DemoSummary: _demonstrated,
    DistanceSummary: measured,
    TrainSummary: trained,
}
