"""Cells, notes and pictures that several subjects have in common."""

from collections.abc import Mapping
from typing import Any

from pointsure.core.errors import option
from pointsure.core.words import corners, percent, sentences
from pointsure.reporting.document import Block, Histogram, Jump, Note, Pair, Span, Text
from pointsure.reporting.pictures.charts import Maps
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.stats.distribution import Statistics
from pointsure.summaries.run import Summary

BOX_HEADINGS = ("From: x, y, z", "To: x, y, z")
CLICK = Span(" Click a region to see it in 3D.", "turning")


def check_the_moved_scan() -> Text:
    """The next step after a job that moves a scan."""
    command = Span("pointsure assess", "code")
    return ["Check it at points that took no part: give ", command, f" {option('check_points')}."]


def amount(value: float) -> str:
    """An area or a volume, to three figures."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def box_cells(tag: str, region: Any, field: str = "") -> list[Text]:
    """A region's tag, and its corners under ``BOX_HEADINGS``."""
    return [Jump(tag, region.min, region.max, field, pinned=True), *corners(region.min, region.max)]


def first_regions(
    shown: int, total: int, summary: Summary, results: Results, table: str = "regions"
) -> str:
    """Say where the other regions are, if there are any."""
    if shown == total:
        return ""
    output = summary.run.output
    where = f" in {results.files.name(output.path)}.{table}.csv" if output else ""
    return f"These are the first {shown} of {total}{where}."


def histogram(
    title: str, sizes: Statistics, estimated: bool, tolerance_mm: float | None = None
) -> Histogram:
    bins = sizes.histogram
    return Histogram(
        title, bins.edges_mm, bins.counts, bins.below, bins.above, estimated, tolerance_mm
    )


def maps(
    pictures: Pictures | None,
    pins: Mapping[str, Mapping[str, Any]],
    missing: Mapping[str, str] | None = None,
) -> list[Block]:
    """The maps of some fields, side by side. ``pins`` holds the regions to mark, by field.

    ``missing`` says what it means on a field's map that a cell has no value.
    """
    if pictures is None:
        return []
    figures = [
        Maps(
            pictures.scales[name],
            pictures.maps(name),
            regions,
            (missing or {}).get(name),
            pointers=[each for each in pictures.pointers if each.tag in regions],
        )
        for name, regions in pins.items()
        if name in pictures.scales
    ]
    return [Pair(figures)] if figures else []


def maps_note(pictures: Pictures | None, results: Results) -> list[Block]:
    if pictures is None or (frame := results.frame) is None:
        return []
    sampled = off_map = ""
    if pictures.even < pictures.total:
        sampled = f"The maps are drawn from an even sample of {pictures.even:,} points."
    if pictures.off_map:
        off_map = (
            f"Outlying points, {percent(pictures.off_map)} of all, lie off the maps; they count in "
            "every figure."
        )
    units = frame.horizontal_unit
    if frame.vertical_unit != units:
        units += f"; z: {frame.vertical_unit}"
    cells = (
        "Each cell of a map sums up all the points in line with it, by their mean or their "
        "commonest class, so single bad points may not show."
    )
    return [Note(sentences(cells, sampled, off_map, f"Coordinates are the scan’s own ({units})."))]
