"""Statements of accuracy in the terms of ASPRS and of USIBD. The manual says what they rest on."""

import math
from collections.abc import Iterator

import numpy as np

from pointsure.acceptance.check_points.record import Asprs, DirectionFigures, SurveyedPoint
from pointsure.acceptance.rounding import counted, mm
from pointsure.acceptance.settings import LOA_LIMITS_MM
from pointsure.compare.check_points.surface import ROUGH
from pointsure.spatial.tree import Floats

DIRECTION_WORDS = {"vertical": "vertically", "horizontal": "across walls", "3d": "in 3D"}

_STANDARD = (
    "ASPRS Positional Accuracy Standards for Digital Geospatial Data, Edition 2, Version 2 (2024)"
)
_FEWEST_POINTS = 30
_CLASS_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10)
_TITLES = {
    "V": ("Vertical Accuracy", "Non-Vegetated Vertical Accuracy (NVA)"),
    "H": ("Horizontal Positional Accuracy", "tested horizontal positional accuracy"),
    "3D": ("Three-Dimensional Positional Accuracy", "tested three-dimensional accuracy"),
}


def asprs(
    points: list[SurveyedPoint], survey_error_mm: tuple[float, float] | None, clustered: bool
) -> Asprs:
    """The client chooses the class, so the finest round one that is met is named here."""
    rmse_mm, statements, unmet = dict[str, float](), [], list[str]()
    upright = [each for each in points if each.used and each.kind != "steep"]
    pairs = [each for each in upright if each.kind == "pair"]
    own_h_mm, own_v_mm = survey_error_mm or (0.0, 0.0)
    for axis, tested, columns, own_mm in (
        ("V", upright, [2], own_v_mm),
        ("H", pairs, [0, 1], own_h_mm),
    ):
        if tested:
            errors_mm = np.array([each.vector_mm for each in tested])[:, columns]
            rmse_mm[axis] = math.hypot(np.sqrt((errors_mm**2).sum(1).mean()), own_mm)
            statements.append(_statement(axis, rmse_mm[axis], len(tested)))
            unmet += _conditions(axis, tested, errors_mm, _class_mm(rmse_mm[axis]), own_mm)
    if pairs:
        rmse_mm["3D"] = math.hypot(rmse_mm["H"], rmse_mm["V"])
        statements.append(_statement("3D", rmse_mm["3D"], len(pairs)))
    else:
        unmet.append("Horizontal and 3D accuracy were not tested: they need picked pairs.")
    if not upright:
        unmet.append("Vertical accuracy was not tested: no point on level ground counts.")
    if survey_error_mm is None:
        unmet.append("The survey's own error must be included. Give it with --survey-error-mm.")
    if clustered:
        unmet.append("The points are not well distributed over the site.")
    if left_out := sum(not each.used and each.kind is not None for each in points):
        unmet.append(f"The test leaves out {counted(left_out, 'measured point')}. Report why.")
    if any(ROUGH in each.note for each in points):
        unmet.append(
            "Points in vegetation are not measured, so no vegetated accuracy (VVA) is given."
        )
    return Asprs(rmse_mm.get("V"), rmse_mm.get("H"), rmse_mm.get("3D"), statements, unmet)


def usibd(directions: list[DirectionFigures]) -> str:
    claims = []
    for each in directions:
        level = "too few well spread points for a level"
        if each.loa in LOA_LIMITS_MM:
            level = f"LOA{each.loa} (95% of points within {LOA_LIMITS_MM[each.loa]:g} mm)"
        elif each.loa:
            level = f"LOA{each.loa} (95% of points are not shown to be within 50 mm)"
        claims.append(f"{DIRECTION_WORDS[each.direction]}, {level}")
    if not claims:
        return "No USIBD Level of Accuracy can be stated."
    return (
        f"The USIBD Level of Accuracy of the measured data: {'; '.join(claims)}. "
        "It includes the scan's own noise and drift. No model made from the scan is rated."
    )


def _class_mm(rmse_mm: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(rmse_mm, 1)))
    return next(step * power for step in _CLASS_STEPS if step * power >= rmse_mm)


def _statement(axis: str, rmse_mm: float, count: int) -> str:
    title, accuracy = _TITLES[axis]
    found = f"The {accuracy} was found to be RMSE_{axis} = {rmse_mm / 10:.2f} (cm)"
    if count < _FEWEST_POINTS:
        return (
            f"This data set was tested as required by {_STANDARD}. Although the Standards call for "
            f"a minimum of thirty (30) checkpoints, this test was performed using ONLY {count} "
            f"checkpoints. {found} using the reduced number of checkpoints."
        )
    return (
        f"This data set was tested to meet {_STANDARD} for a {_class_mm(rmse_mm) / 10:g} (cm) "
        f"RMSE_{axis} {title} Class. {found}."
    )


def _conditions(
    axis: str, points: list[SurveyedPoint], errors_mm: Floats, class_mm: float, own_mm: float
) -> Iterator[str]:
    name = "vertical" if axis == "V" else "horizontal"
    of_class = f"of a {class_mm / 10:g} cm class"
    if len(points) < _FEWEST_POINTS:
        yield f"The {name} test has {counted(len(points), 'point')}, and needs {_FEWEST_POINTS}."
    if (mean_mm := abs(errors_mm.mean(0)).max()) > class_mm / 4:
        yield f"The mean {name} error, {mm(mean_mm)} mm, is over 25% {of_class}. Find its cause."
    if own_mm > class_mm / 2:
        yield f"The survey's own {name} error, {own_mm:g} mm, is over half {of_class}."
    beyond = abs(errors_mm).max(1) > 3 * class_mm
    if count := sum(over or each.blunder for each, over in zip(points, beyond, strict=True)):
        yield f"The {name} test has {counted(count, 'blunder')}, to be explained or corrected."
