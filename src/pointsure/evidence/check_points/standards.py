"""Statements of accuracy in the terms of ASPRS and of USIBD. The manual says what they rest on."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import option
from pointsure.core.fields import LOA_LIMITS_MM
from pointsure.core.words import counted, mm
from pointsure.evidence.check_points.record import (
    DIRECTION_WORDS,
    Asprs,
    AsprsAxis,
    AsprsClass,
    AsprsFigures,
    DirectionFigures,
    SurveyedPoint,
)

_STANDARD = (
    "ASPRS Positional Accuracy Standards for Digital Geospatial Data, Edition 2, Version 2 (2024)"
)
_FEWEST_POINTS = 30
_MOST_SURVEY_SHARE, _MOST_MEAN_SHARE, _MOST_RESIDUAL_TIMES = 0.5, 0.25, 3
"""The standard's limits, each against the class."""
_CLASS_STEPS_MM = (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)
"""The standard allows any class. The best one is a round one: a step times a power of ten."""
_NAMES = {"V": "vertical", "H": "horizontal", "3D": "3D"}
_TITLES = {
    "V": ("Vertical Accuracy", "Non-Vegetated Vertical Accuracy (NVA)"),
    "H": ("Horizontal Positional Accuracy", "tested horizontal positional accuracy"),
    "3D": ("Three-Dimensional Positional Accuracy", "tested three-dimensional accuracy"),
}


@dataclass(frozen=True, eq=False)
class _Test:
    """The vertical, horizontal or 3D test. Its sizes are lengths, so none has a sign."""

    axis: AsprsAxis
    points: int
    rmse_mm: float
    """With the survey's own error."""
    survey_mm: float
    mean_mm: float
    residuals_mm: Floats
    """Of every point that shows an error in this direction."""

    def unmet_at(self, class_mm: float) -> Iterator[str]:
        """The conditions that depend on the class, and do not hold for this one."""
        name, of_class = _NAMES[self.axis], f"a {class_mm / 10:g} cm class"
        if self.rmse_mm > class_mm:
            yield f"The {name} RMSE, {mm(self.rmse_mm)} mm, is over that of {of_class}."
        if self.mean_mm >= _MOST_MEAN_SHARE * class_mm:
            yield (
                f"The mean {name} error, {mm(self.mean_mm)} mm, is not under 25% of {of_class}. "
                "Find its cause."
            )
        if self.survey_mm > _MOST_SURVEY_SHARE * class_mm:
            yield (
                f"The survey's own {name} error, {mm(self.survey_mm)} mm, is over half of "
                f"{of_class}."
            )
        if over := int((self.residuals_mm > _MOST_RESIDUAL_TIMES * class_mm).sum()):
            yield (
                f"The {name} test has {counted(over, 'residual')} over three times {of_class}. "
                "Correct each, or exclude it and report why."
            )

    def best_class_mm(self) -> float:
        classes_mm = (step * 10.0**power for power in count() for step in _CLASS_STEPS_MM)
        return next(each for each in classes_mm if not any(self.unmet_at(each)))


def asprs(
    points: list[SurveyedPoint],
    survey_error_mm: tuple[float, float] | None,
    clustered: bool,
    classes_cm: Mapping[str, float],
) -> Asprs:
    """``classes_cm`` holds the classes that the user named, by "H", "V" and "3D"."""
    level_mm, pairs_mm, steep_mm = (_vectors_mm(points, k) for k in ("level", "pair", "steep"))
    tests = list(_tests(level_mm, pairs_mm, steep_mm, survey_error_mm or (0.0, 0.0)))
    common = list(_unmet_by_all(points, survey_error_mm is not None, clustered))
    statements, classes, unmet = [], [], list[str]()
    for test in tests:
        named_cm, enough = classes_cm.get(test.axis), test.points >= _FEWEST_POINTS
        if not enough:
            has = counted(test.points, "point")
            unmet.append(f"The {_NAMES[test.axis]} test has {has}, and needs {_FEWEST_POINTS}.")
        missed = [] if named_cm is None else list(test.unmet_at(10 * named_cm))
        best_cm = test.best_class_mm() / 10 if enough and not common else None
        met = None if named_cm is None else best_cm is not None and not missed
        classes.append(AsprsClass(test.axis, named_cm=named_cm, met=met, best_cm=best_cm))
        statements.append(_statement(test, classes[-1]))
        unmet += missed
    rmse_mm = {test.axis: test.rmse_mm for test in tests}
    columns_mm = {"x": pairs_mm[:, 0], "y": pairs_mm[:, 1], "z": np.r_[level_mm, pairs_mm][:, 2]}
    return Asprs(
        rmse_v_mm=rmse_mm.get("V"),
        rmse_h_mm=rmse_mm.get("H"),
        rmse_3d_mm=rmse_mm.get("3D"),
        statements=statements,
        unmet=[*unmet, *common, *_untested(points, tests)],
        figures=[_figures(axis, each) for axis, each in columns_mm.items() if len(each)],
        classes=classes,
    )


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


def _vectors_mm(points: list[SurveyedPoint], kind: str) -> Floats:
    vectors_mm = [each.vector_mm for each in points if each.used and each.kind == kind]
    return np.array(vectors_mm, float).reshape(-1, 3)


def _tests(
    level_mm: Floats, pairs_mm: Floats, steep_mm: Floats, survey_error_mm: tuple[float, float]
) -> Iterator[_Test]:
    """A point on a wall is in no test, but the error across the wall is at least its residual."""
    every_mm, upright_mm = np.r_[level_mm, pairs_mm, steep_mm], np.r_[level_mm, pairs_mm]

    def test(axis: AsprsAxis, errors_mm: Floats, survey_mm: float, shown_mm: Floats) -> _Test:
        rmse_mm = math.sqrt((errors_mm**2).sum(1).mean() + survey_mm**2)
        mean_mm, residuals_mm = math.hypot(*errors_mm.mean(0)), np.linalg.norm(shown_mm, axis=1)
        return _Test(axis, len(errors_mm), rmse_mm, survey_mm, mean_mm, residuals_mm)

    if len(upright_mm):
        yield (up := test("V", upright_mm[:, 2:], survey_error_mm[1], upright_mm[:, 2:]))
    if len(pairs_mm):
        yield (across := test("H", pairs_mm[:, :2], survey_error_mm[0], every_mm[:, :2]))
        yield _Test(
            axis="3D",
            points=len(pairs_mm),
            rmse_mm=math.hypot(across.rmse_mm, up.rmse_mm),
            survey_mm=math.hypot(*survey_error_mm),
            mean_mm=math.hypot(across.mean_mm, up.mean_mm),
            residuals_mm=np.linalg.norm(every_mm, axis=1),
        )


def _unmet_by_all(
    points: list[SurveyedPoint], survey_error_known: bool, clustered: bool
) -> Iterator[str]:
    """The conditions that no class and no test can do without."""
    if not survey_error_known:
        yield f"The survey's own error must be included. Give it with {option('survey_error_mm')}."
    if clustered:
        yield "The points are not well distributed over the site."
    if far := sum(each.why_unused == "far_off" for each in points):
        yield (
            f"The scan has no surface near {counted(far, 'point')}, which is an unexplained "
            "residual. Correct each, or exclude it and report why."
        )


def _untested(points: list[SurveyedPoint], tests: list[_Test]) -> Iterator[str]:
    axes = {test.axis for test in tests}
    if "H" not in axes:
        yield "Horizontal and 3D accuracy were not tested: they need picked pairs."
    if "V" not in axes:
        yield "Vertical accuracy was not tested: no point on level ground counts."
    if any(each.why_unused == "rough" for each in points):
        yield "Points in vegetation are not measured, so no vegetated accuracy (VVA) is given."


def _figures(axis: str, residuals_mm: Floats) -> AsprsFigures:
    return AsprsFigures(
        axis=axis,
        count=len(residuals_mm),
        min_mm=float(residuals_mm.min()),
        max_mm=float(residuals_mm.max()),
        mean_mm=float(residuals_mm.mean()),
        median_mm=float(np.median(residuals_mm)),
        standard_deviation_mm=float(residuals_mm.std(ddof=1)) if len(residuals_mm) > 1 else None,
        rmse_mm=float(np.sqrt(np.mean(residuals_mm**2))),
    )


def _statement(test: _Test, outcome: AsprsClass) -> str:
    (title, accuracy), named_cm = _TITLES[test.axis], outcome.named_cm

    def a_class(size_cm: float) -> str:
        return f"a {size_cm:g} (cm) RMSE_{test.axis} {title} Class"

    found = f"The {accuracy} was found to be RMSE_{test.axis} = {test.rmse_mm / 10:.2f} (cm)"
    if test.axis == "3D":
        found += " within the NVA tested area"
    if test.points < _FEWEST_POINTS:
        reduced = (
            f"This data set was tested as required by {_STANDARD}. Although the Standards call for "
            f"a minimum of thirty (30) checkpoints, this test was performed using ONLY "
            f"{test.points} checkpoints. {found} using the reduced number of checkpoints."
        )
        if named_cm is None:
            return reduced
        missed = " That RMSE does not meet the class." if test.rmse_mm > 10 * named_cm else ""
        return f"This data set was produced to meet {a_class(named_cm)}. {reduced}{missed}"
    if named_cm is not None and outcome.met:
        return f"This data set was tested to meet {_STANDARD} for {a_class(named_cm)}. {found}."
    # The standard's words are for a class that is met, so these are our own.
    opening = f"This data set was tested against {_STANDARD}"
    if named_cm is not None:
        opening += f" for {a_class(named_cm)}, and does not meet its conditions"
    if outcome.best_cm is None:
        return f"{opening}. {found}. There is no class whose conditions all hold."
    return f"{opening}. {found}. The best whose conditions all hold is {a_class(outcome.best_cm)}."
