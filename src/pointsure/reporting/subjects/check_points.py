"""Check points or control points: their figures, the statements of accuracy, and each residual."""

from collections.abc import Iterator
from math import hypot, isnan

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, mm, number, place
from pointsure.evidence.check_points.record import (
    Asprs,
    CheckPointRecord,
    ControlRecord,
    ResidualFigures,
    SurveyedPoint,
    SurveyRecord,
)
from pointsure.reporting.document import (
    Block,
    Card,
    Cautions,
    Group,
    Jump,
    Note,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.charts import ResidualPlan
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.words import Term

_DIRECTIONS = {"vertical": "Vertical", "horizontal": "Across walls", "3d": "3D, of picked pairs"}
_RMSES = {"vertical": "vertical RMSE", "horizontal": "RMSE across walls", "3d": "3D RMSE"}
_AXES = {"V": "vertical", "H": "horizontal", "3D": "3D"}
_KINDS = {"steep": "across a wall", "pair": "picked pair"}
_MOST_NAMED = 3
_ALIKE = 0.8
"""Residuals share one offset if their mean is this much of their RMSE."""


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if checks := results.checks:
        wanted = checks.more_points.places if checks.more_points else []
        groups = [_figures(checks, results), *_plan(checks, wanted, pictures), _statements(checks)]
        groups += [*_more_points(checks), _residuals(checks, results)]
        yield Section("check-points", "Check points", groups)
    elif results.adjusted and (control := results.adjusted.control_points):
        groups = [
            _fit(control, results),
            *_plan(control, [], pictures),
            _residuals(control, results),
        ]
        yield Section("check-points", "Control points", groups)


def source(checks: CheckPointRecord, results: Results) -> Text:
    used, total = sum(point.used for point in checks.points), len(checks.points)
    points = (
        counted(total, "check point") if used == total else f"{used:,} of {total:,} check points"
    )
    codes = {each.code for each in results.verdict.findings} if results.verdict else set()
    refused = ", which cannot check it" if codes & {"other_datum", "points_from_scan"} else ""
    return [Span(points, link="check-points"), f" in {results.files.name(checks.name)}{refused}."]


def card(checks: CheckPointRecord) -> Card:
    rmses = {_RMSES[each.direction]: f"{mm(each.figures.rmse_mm)} mm" for each in checks.directions}
    blunders = ", with the blunders counted" if checks.without_blunders else ""
    note = f"Each is the scan minus a surveyed point{blunders}. The survey is taken to be right."
    return Card("checked", "Check points", counted(checks.count, "point"), rmses, [note])


def asprs_outcome(checks: CheckPointRecord) -> str:
    """The classes that the user named, or else the best that can be claimed, or nothing."""
    outcomes = []
    for each in checks.asprs.classes:
        if each.named_cm is not None:
            met = "met" if each.met else "not met"
            outcomes.append(f"{_AXES[each.axis]} {each.named_cm:g} cm class: {met}")
        elif each.best_cm is not None:
            outcomes.append(f"best {_AXES[each.axis]} class: {each.best_cm:g} cm")
    return "; ".join(outcomes)


def worst(results: Results) -> Iterator[Text]:
    used = [point for point in results.checks.points if point.used] if results.checks else []
    if used:
        point = max(used, key=lambda each: abs(each.residual_mm or 0))
        size = f"{mm(point.residual_mm, results.tolerance_mm)} mm"
        if point.blunder:
            yield f"Check point {point.id} is a blunder, of {size}."
        elif "check_points" in results.deciding:
            yield f"Check point {point.id} has the largest residual: {size}."


def exclusions(results: Results) -> str:
    """What the user left out can turn a result, so it is said wherever the result is."""
    if not (results.checks and results.assessed):
        return ""
    ids = results.assessed.run.settings.get("check_points", {}).get("exclude_points") or ()
    points = sorted((p for p in results.checks.points if p.id in ids), key=_size_mm, reverse=True)
    if not points:
        return ""
    tolerance_mm, named = results.tolerance_mm, []
    for point in points:
        size = f"{mm(_size_mm(point), tolerance_mm)} mm off" if point.vector_mm else "not measured"
        over = ", over the tolerance" if tolerance_mm and _size_mm(point) > tolerance_mm else ""
        named.append(f"{point.id} ({size}{over})")
    count = counted(len(points), "check point")
    return f"At the user's request, this result leaves out {count}: {listed(named, _MOST_NAMED)}."


def after_fail(checks: CheckPointRecord, tolerance_mm: float) -> Iterator[Text]:
    """A move is advised only if the points agree on one. A blunder says nothing of the rest."""
    gross = [p.id for p in checks.points if p.used and p.blunder and _size_mm(p) > tolerance_mm]
    if gross:
        yield (
            f"Look at id {listed(gross, _MOST_NAMED)} on site. If the survey is at fault there, "
            f"say so with {option('exclude_points')}."
        )
    rest = {each.direction: each.without_blunders or each.figures for each in checks.directions}
    if gross and all(2 * each.rmse_mm <= tolerance_mm for each in rest.values()):
        return
    residuals, heights = Span("the residuals", link="check-points"), rest.get("vertical")
    if heights and abs(heights.mean_mm) > max(_ALIKE * heights.rmse_mm, tolerance_mm / 2):
        way = f"{mm(abs(heights.mean_mm))} mm too {'high' if heights.mean_mm > 0 else 'low'}"
        yield ["By ", residuals, f", the scan lies {way}. Correct that, and check it again."]
    else:
        yield ["Look in ", residuals, " for a shift, a tilt or a step, and correct its cause."]


def _size_mm(point: SurveyedPoint) -> float:
    return hypot(*point.vector_mm or ())


def _how_read(record: SurveyRecord, results: Results) -> str:
    used, (across, up) = sum(each.used for each in record.points), record.units
    units = across if across == up else f"{across}, heights: {up}"
    read = f", read as {record.columns} (unit: {units})" if record.columns else ""
    return (
        f"{results.files.name(record.name)}{read}. {used:,} of its {len(record.points):,} points "
        "are used. A residual is the scan minus the survey"
    )


def _fit(control: ControlRecord, results: Results) -> Group:
    shift, turn = ", ".join(map(mm, control.shift_mm)), ", ".join(map(number, control.turn_mrad))
    moved = (
        f"The whole scan was moved by {shift} mm in x, y and z, and turned by {turn} mrad about "
        f"them, onto {counted(control.count, 'control point')}."
    )
    how_read = Paragraph(f"{_how_read(control, results)}, after the adjustment.")
    return Group([how_read, Paragraph(moved)])


def _figures(checks: CheckPointRecord, results: Results) -> Group:
    blocks: list[Block] = [Paragraph(f"{_how_read(checks, results)}.")]
    rows = []
    for each in checks.directions:
        rows.append(_figure_cells(_DIRECTIONS[each.direction], each.figures))
        if clean := each.without_blunders:
            rows.append(_figure_cells(f"{_DIRECTIONS[each.direction]}, no blunders", clean))
    if rows:
        sizes = ["Mean, mm", "95% interval", "RMSE, mm", "95% interval"]
        note = (
            "The intervals are for the whole site. “Effective” is the number of well spread points "
            "that would tell as much: a cluster counts as about one."
        )
        if checks.without_blunders:
            note += " Blunders count in the verdict until they are excluded."
        blocks += [
            Table("check-figures", ["Direction", "Points", "Effective", *sizes], rows),
            Note(note),
        ]
    return Group(blocks, terms=[Term.RMS, Term.BLUNDER])


def _figure_cells(title: str, figures: ResidualFigures) -> list[str]:
    def between(low: float, high: float) -> str:
        return "-" if isnan(low) else f"{mm(low)} to {mm(high)}"

    return [
        title,
        f"{figures.count:,}",
        f"{figures.effective_count:,.0f}",
        mm(figures.mean_mm),
        between(*figures.mean_interval_mm),
        mm(figures.rmse_mm),
        between(*figures.rmse_interval_mm),
    ]


def _plan(
    record: SurveyRecord, wanted: list[list[float]], pictures: Pictures | None
) -> list[Group]:
    if pictures is None:
        return []
    plan = ResidualPlan.of(record.points, wanted, pictures.grids[0])
    return [Group([plan], "Residuals on the plan", terms=[Term.BLUNDER])]


def _statements(checks: CheckPointRecord) -> Group:
    blocks: list[Block] = [Paragraph(statement) for statement in checks.asprs.statements]
    if unmet := checks.asprs.unmet:
        blocks.append(Cautions("Conditions of the ASPRS standard that are not met", unmet))
    if checks.asprs.figures:
        blocks.append(_asprs_figures(checks.asprs))
    note = Note(
        "The RMSE in an ASPRS statement includes the survey’s own error, where that was given. "
        "That standard judges the surface at the check points, without the scan’s noise. Its "
        "limits within and between strips are not part of this statement."
    )
    blocks += [Paragraph(checks.usibd), note]
    return Group(blocks, "Statements of accuracy", "statements", [Term.LOA, Term.NOISE, Term.DRIFT])


def _asprs_figures(asprs: Asprs) -> Table:
    rows = []
    for each in asprs.figures:
        sizes_mm = each.min_mm, each.max_mm, each.mean_mm, each.median_mm
        spreads_mm = each.standard_deviation_mm, each.rmse_mm
        rows.append([f"In {each.axis}", f"{each.count:,}", *map(mm, (*sizes_mm, *spreads_mm))])
    sizes = ["Minimum", "Maximum", "Mean", "Median", "Std. dev.", "RMSE"]
    return Table("asprs-figures", ["Residuals, mm", "Points", *sizes], rows)


def _more_points(checks: CheckPointRecord) -> Iterator[Group]:
    if more := checks.more_points:
        rows = [[str(number), place(xyz)] for number, xyz in enumerate(more.places, 1)]
        table = Table("more-points", ["In order of use", "Near x, y, z"], rows)
        yield Group([table], f"Where to survey about {more.count} more")


def _residuals(record: SurveyRecord, results: Results) -> Group:
    # Only a very fine scan needs more than one decimal.
    decimals = 1 if any(abs(each.residual_mm or 0) >= 1 for each in record.points) else 2
    limits_mm = [results.tolerance_mm] if results.tolerance_mm else []
    rows: list[list[Text]] = [
        [
            Jump(point.id, point.xyz, point.xyz, reach_m=_size_mm(point) / 1000),
            place(point.xyz),
            Span(
                number(point.residual_mm, decimals, limits_mm), "alarm" if point.blunder else None
            ),
            _remark(point),
        ]
        for point in record.points
    ]
    headings = ["Id", "Surveyed x, y, z", "Residual, mm", "Remark"]
    return Group([Table("residuals", headings, rows, wordy=[3])], "Every point")


def _remark(point: SurveyedPoint) -> str:
    kind = _KINDS.get(point.kind or "")
    if point.kind == "pair" and point.vector_mm:
        kind = f"{kind}: x {mm(point.vector_mm[0])}, y {mm(point.vector_mm[1])}"
    return "; ".join(filter(None, ["BLUNDER" if point.blunder else "", kind, point.note]))
