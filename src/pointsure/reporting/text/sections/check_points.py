"""Check points and control points: each residual, their figures and the statements of accuracy."""

from collections.abc import Iterator
from math import isnan

from pointsure.core.words import counted, mm, number
from pointsure.evidence.check_points.record import (
    Asprs,
    CheckPointRecord,
    ControlRecord,
    ResidualFigures,
    SurveyedPoint,
    SurveyRecord,
)
from pointsure.reporting.text.layout import entry, table
from pointsure.reporting.words import file_name, place
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary

FIGURE_TITLES = ("Points", "Effective", "Mean, mm", "95% interval", "RMSE, mm", "95% interval")
ASPRS_TITLES = (
    "Residuals, mm",
    "Points",
    "Minimum",
    "Maximum",
    "Mean",
    "Median",
    "Std. dev.",
    "RMSE",
)

_TITLES = {"vertical": "Vertical", "horizontal": "Across walls", "3d": "3D, of picked pairs"}
_MOST_LISTED, _MOST_PLACES = 60, 8


def lines(summary: AccuracySummary) -> Iterator[str]:
    if not (isinstance(summary, AssessSummary) and (record := summary.check_points)):
        return
    yield from ["", entry("Checks", how_read(record)), *_points(record.points)]
    if rows := figure_rows(record):
        yield from ["", *table([["", *FIGURE_TITLES], *rows])]
    yield from ["", entry("ASPRS", " ".join(record.asprs.statements) or "No statement.")]
    yield from (entry("", f"Not met: {each}") for each in record.asprs.unmet)
    if rows := asprs_rows(record.asprs):
        yield from ["", *table([list(ASPRS_TITLES), *rows]), ""]
    yield entry("USIBD", record.usibd)
    if more := record.more_points:
        places = "; ".join(map(place, more.places[:_MOST_PLACES]))
        yield entry("Survey", f"About {counted(more.count, 'more point')}, first near: {places}")


def control_lines(record: ControlRecord) -> Iterator[str]:
    yield from ["", entry("Control", how_read(record)), *_points(record.points)]
    yield entry("", control_outcome(record))


def how_read(record: SurveyRecord) -> str:
    used, (across, up) = sum(each.used for each in record.points), record.units
    units = across if across == up else f"{across}, heights: {up}"
    read = f", read as {record.columns} (unit: {units})" * bool(record.columns)
    return (
        f"{file_name(record.name)}{read}. {used:,} of its {len(record.points):,} points are used."
    )


def control_outcome(record: ControlRecord) -> str:
    shift, turn = ", ".join(map(mm, record.shift_mm)), ", ".join(map(number, record.turn_mrad))
    free = f" The points do not fix, and so did not change: {', '.join(record.free)}." * bool(
        record.free
    )
    return (
        f"The whole scan was moved by {shift} mm in x, y and z, and turned by {turn} mrad about "
        f"them, onto {counted(record.count, 'control point')}.{free} Their RMSE went from "
        f"{mm(record.rmse_before_mm)} to {mm(record.rmse_after_mm)} mm. That shows the fit, and "
        "not the accuracy."
    )


def figure_rows(record: CheckPointRecord) -> list[list[str]]:
    rows = []
    for each in record.directions:
        rows.append([_TITLES[each.direction], *_cells(each.figures)])
        if each.without_blunders:
            rows.append([f"{_TITLES[each.direction]}, no blunders", *_cells(each.without_blunders)])
    return rows


def asprs_rows(asprs: Asprs) -> list[list[str]]:
    rows = []
    for each in asprs.figures:
        sizes = map(mm, (each.min_mm, each.max_mm, each.mean_mm, each.median_mm))
        deviation = "-" if each.standard_deviation_mm is None else mm(each.standard_deviation_mm)
        rows.append([f"In {each.axis}", f"{each.count:,}", *sizes, deviation, mm(each.rmse_mm)])
    return rows


def remark(point: SurveyedPoint) -> str:
    kind = {"steep": "across a wall", "pair": "picked pair"}.get(point.kind or "")
    if point.kind == "pair" and point.vector_mm:
        kind = f"{kind}: x {mm(point.vector_mm[0])}, y {mm(point.vector_mm[1])}"
    return "; ".join(filter(None, ["BLUNDER" * point.blunder, kind, point.note]))


def decimals(points: list[SurveyedPoint]) -> int:
    """For the whole column of residuals. Only a very fine scan needs more than one."""
    return 1 if any(abs(each.residual_mm or 0) >= 1 for each in points) else 2


def _cells(figures: ResidualFigures) -> list[str]:
    def between(low: float, high: float) -> str:
        return "-" if isnan(low) else f"{mm(low)} to {mm(high)}"

    return [
        f"{figures.count:,}",
        f"{figures.effective_count:,.0f}",
        mm(figures.mean_mm),
        between(*figures.mean_interval_mm),
        mm(figures.rmse_mm),
        between(*figures.rmse_interval_mm),
    ]


def _points(points: list[SurveyedPoint]) -> Iterator[str]:
    listed = points
    if len(points) > _MOST_LISTED:
        listed = sorted(points, key=lambda p: (p.used, -abs(p.residual_mm or 0)))[:_MOST_LISTED]
        yield entry("", f"These are the {_MOST_LISTED} worst. The table and the report list all.")
    rows, places = [["Id", "Scan - survey, mm"]], decimals(points)
    rows += [[each.id, number(each.residual_mm, places)] for each in listed]
    for line, note in zip(table(rows), ["", *map(remark, listed)], strict=True):
        yield f"{line}  {note}".rstrip()
