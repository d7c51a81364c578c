"""The sizes of the errors."""

from collections.abc import Iterator

from pointsure.core.words import mm
from pointsure.reporting.text.layout import paragraph, table
from pointsure.stats.distribution import Histogram
from pointsure.summaries.accuracy import AccuracySummary, DistanceSummary
from pointsure.verdict.tally import Figures

_BARS, _BAR_WIDTH = 16, 50
_BOUND = (
    "A bound is a cautious limit for the error of one point. A scan can meet a tolerance although "
    "many of its bounds are over it."
)


def lines(summary: AccuracySummary) -> Iterator[str]:
    yield from _sizes(summary.figures)
    if isinstance(summary, DistanceSummary) and (statistics := summary.figures.measured):
        if summary.reference.method != "c2c":
            mean, deviation = mm(statistics.signed_mean_mm), mm(statistics.signed_std_mm)
            yield f"With signs, the mean is {mean} mm and the standard deviation {deviation} mm."
        yield from _histogram(statistics.histogram)


def _sizes(figures: Figures) -> Iterator[str]:
    rows = [["In mm", "Points", "Mean", "Median", "RMSE", "95th percentile", "Largest"]]
    titles = (
        "Measured distance",
        "Estimated error",
        "Estimated 95% bound" if figures.error else "95% bound, at least",
    )
    for title, s in zip(titles, (figures.measured, figures.error, figures.bound), strict=True):
        if s:
            sizes = s.mean_mm, s.median_mm, s.rmse_mm, s.p95_mm, s.max_mm
            rows.append([title, f"{s.points:,}", *map(mm, sizes)])
            # Estimates are averages, so their extremes are not those of the errors.
            if s is figures.error:
                rows[-1][-2:] = "-", "-"
    if len(rows) > 1:
        yield from ["", *table(rows, "")]
    if figures.bound:
        yield paragraph(_BOUND)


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
