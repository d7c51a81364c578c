"""Holding a scan to control points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import WITHHELD
from pointsure.core.errors import InputError
from pointsure.core.history import as_places
from pointsure.core.notices import stage, warn
from pointsure.engine.cutting import Selection
from pointsure.engine.runner import Engine, Work
from pointsure.engine.steps import Attachment, Plan
from pointsure.evidence.check_points.bending import Basis, Bend, Observed, fit_bend
from pointsure.evidence.check_points.control import ControlFit, fit_control, observations
from pointsure.evidence.check_points.record import ControlRecord, list_points
from pointsure.evidence.check_points.residuals import Residuals
from pointsure.evidence.check_points.settings import ControlPointSettings
from pointsure.evidence.check_points.surveyed import SurveyInput, points_table
from pointsure.formats.source import Source
from pointsure.formats.survey import SurveyFormat
from pointsure.geometry.rigid import inverse, moved
from pointsure.geometry.vectors import dot, length
from pointsure.verdict.tally import RESULT_FIELDS

Errors = Callable[[Floats], Floats]
"""Gives (trials, n, 3) draws of the error that the passes' own adjustment has at n places."""

_NOTABLE_MM, _MOST_LEFT_MM, _MOST_TURN = 5.0, 500.0, np.radians(5)
_TRIALS = 128


@dataclass(frozen=True, eq=False)
class Control:
    """What brings a scan onto its control points: a bend, and then a rigid motion."""

    bend: Bend
    matrix_m: Floats
    site_m: Floats
    used_m: Any
    record: ControlRecord

    @property
    def tables(self) -> dict[str, Attachment]:
        return {"control_points": points_table(self.record.points)}


def open_control(scan: Source, asked: ControlPointSettings) -> SurveyInput | None:
    if asked.control_points is None:
        return None
    stated = SurveyFormat(asked.control_point_columns, asked.control_point_units, "control_point")
    return SurveyInput(asked.control_points, stated, scan.template)


def plan_control(asked: ControlPointSettings) -> Plan:
    used = {name: value for name, value in vars(asked).items() if name != "control_points"}
    return Plan(outdates=RESULT_FIELDS, tables=["control_points"], settings=used)


def hold_to_control(engine: Engine, scan: Source, given: SurveyInput, errors_m: Errors) -> Control:
    cloud = engine.load(scan, Selection(skip=WITHHELD))
    site, placement = given.place(Work(engine, cloud))
    survey = placement.survey
    with stage("Measuring the control points"):
        fit = fit_control(cloud.index, site, placement)
    used = fit.after.measured & ~fit.blunders
    if not used.any():
        raise InputError(
            f"No point of {survey.name} could be measured on the scan (the first: "
            f"{fit.after.reasons[0]}). Give points on flat, open surfaces, or picked pairs."
        )
    turn = Rotation.from_matrix(fit.matrix_m[:3, :3])
    if (left_mm := _rmse_mm(fit.after, used)) > _MOST_LEFT_MM or turn.magnitude() > _MOST_TURN:
        raise InputError(
            f"No shift and small turn brings the scan onto the points of {survey.name}. Check "
            "their order of axes, units and ids. The scan must already be in their frame, to "
            "within 5 degrees."
        )
    rigid_mm, (bend, after) = left_mm, _bend(fit, used, errors_m)
    if (left_mm := _rmse_mm(after, used)) > max(3000 * site.noise_m, _NOTABLE_MM):
        warn(
            f"The control points still miss by {left_mm:,.0f} mm RMS. They show no smooth bend or "
            "scale that explains this. Check them, or give more."
        )
    unused = dict.fromkeys(np.flatnonzero(fit.blunders).tolist(), "left out of the fit")
    for row in unused:
        warn(f"The control point {survey.ids[row]} is a blunder, and is left out of the fit.")
    centre_m = site.weights @ site.xyz_m
    shift_m = fit.matrix_m[:3] @ np.r_[centre_m, 1] - centre_m
    if (size_m := np.linalg.norm(shift_m)) >= 1:
        warn(f"The scan is moved by {size_m:,.2f} m. Check the datum and the geoid of both.")
    record = ControlRecord(
        name=survey.name,
        columns=survey.columns,
        units=survey.units,
        points=list_points(after, fit.blunders, unused, scan.template.metres_per_unit),
        count=int(used.sum()),
        rmse_before_mm=_rmse_mm(fit.before, used),
        rmse_after_mm=left_mm,
        matrix_m=fit.matrix_m.tolist(),
        shift_mm=(1000 * shift_m).tolist(),
        turn_mrad=(1000 * turn.as_rotvec()).tolist(),
        free=fit.free,
        rmse_rigid_mm=rigid_mm,
        scale_ppm=1e6 * bend.scale,
        bend_mm=1000 * float(length(bend.bent_m(site.xyz_m)).max()),
    )
    return Control(bend, fit.matrix_m, site.xyz_m, as_places(survey.xyz_m[used]), record)


def _bend(fit: ControlFit, used: Mask, errors_m: Errors) -> tuple[Bend, Residuals]:
    """Fit it in the scan's own frame. Also return the residuals that it leaves."""
    found, (rows, directions) = fit.after, observations(fit.after)
    rows, directions = rows[used[rows]], directions[used[rows]]
    places_m = moved(inverse(fit.matrix_m), found.survey.xyz_m) + np.nan_to_num(found.vectors_m)
    gaps_m, draws_m = dot(directions, found.vectors_m[rows]), errors_m(places_m)
    observed = Observed(places_m[rows], directions, gaps_m, float(np.median(found.errors_m[rows])))
    basis = Basis.of(places_m[used], fit.centre_m, fit.fixed)
    bend = fit_bend(observed, basis, draws_m[:, rows], _TRIALS)
    moves_m = bend.moves_m(places_m) + np.tensordot(bend.shares, draws_m, 1)
    across_m = found.axes * dot(found.axes, moves_m)[:, None]
    vectors_m = found.vectors_m + np.where(found.survey.paired[:, None], moves_m, across_m)
    return bend, replace(found, vectors_m=vectors_m)


def _rmse_mm(found: Residuals, rows: np.ndarray) -> float:
    return float(1000 * np.sqrt(np.nanmean((found.vectors_m[rows] ** 2).sum(1))))
