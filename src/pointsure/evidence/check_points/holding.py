"""Holding a scan to control points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats
from pointsure.core.cloud import WITHHELD
from pointsure.core.errors import InputError
from pointsure.core.history import as_places
from pointsure.core.notices import stage, warn
from pointsure.engine.cutting import Selection
from pointsure.engine.runner import Engine, Work
from pointsure.engine.steps import Attachment, Plan
from pointsure.evidence.check_points.control import fit_control
from pointsure.evidence.check_points.record import ControlRecord, list_points
from pointsure.evidence.check_points.residuals import Residuals
from pointsure.evidence.check_points.settings import ControlPointSettings
from pointsure.evidence.check_points.surveyed import SurveyInput, points_table
from pointsure.formats.source import Source
from pointsure.formats.survey import SurveyFormat
from pointsure.verdict.tally import RESULT_FIELDS

_NOTABLE_MM, _MOST_LEFT_MM, _MOST_TURN = 5.0, 500.0, np.radians(5)


@dataclass(frozen=True, eq=False)
class Control:
    """The rigid motion that brings a scan onto its control points."""

    matrix_m: Floats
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


def hold_to_control(engine: Engine, scan: Source, given: SurveyInput) -> Control:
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
    if left_mm > max(3000 * site.noise_m, _NOTABLE_MM):
        warn(
            f"The control points still miss by {left_mm:,.0f} mm RMS. The scan may be bent or "
            "out of scale, which no rigid motion can mend."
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
        points=list_points(fit.after, fit.blunders, unused, scan.template.metres_per_unit),
        count=int(used.sum()),
        rmse_before_mm=_rmse_mm(fit.before, used),
        rmse_after_mm=left_mm,
        matrix_m=fit.matrix_m.tolist(),
        shift_mm=(1000 * shift_m).tolist(),
        turn_mrad=(1000 * turn.as_rotvec()).tolist(),
        free=fit.free,
    )
    return Control(fit.matrix_m, as_places(survey.xyz_m[used]), record)


def _rmse_mm(found: Residuals, rows: np.ndarray) -> float:
    return float(1000 * np.sqrt(np.nanmean((found.vectors_m[rows] ** 2).sum(1))))
