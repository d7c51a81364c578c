"""Evidence from check points: absolute error, at a few places."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pointsure.acceptance.check_points import standards
from pointsure.acceptance.check_points.analysis import Analysis
from pointsure.acceptance.check_points.evidence import Judgement, datum_mismatch, far_off_points
from pointsure.acceptance.check_points.record import CheckPointRecord, MorePoints, list_points
from pointsure.acceptance.check_points.shares import OwnErrors
from pointsure.acceptance.rounding import counted
from pointsure.acceptance.verdict import Evidence
from pointsure.compare.check_points.residuals import measure
from pointsure.compare.check_points.settings import CheckPointSettings
from pointsure.core.cloud import STATION, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import stage, warn
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.formats.source import Source
from pointsure.formats.survey import Survey, SurveyFormat
from pointsure.jobs.steps.surveyed import SurveyInput, SurveyLike, points_table
from pointsure.jobs.steps.verdict import EvidenceStep
from pointsure.spatial.radius import points_in_radius
from pointsure.spatial.tree import Floats
from pointsure.summaries.run import Summary

_SAME_POINT_M = 0.02
_CAVEAT = (
    "Check points cannot see a fault between them. Their error counts in the verdict, but not in "
    "the bound of each point, which holds only noise and drift."
)


def refuse_unused(settings: CheckPointSettings) -> None:
    for name, value in vars(settings).items():
        if value is not None:
            option = name.replace("_", "-")
            raise InputError(f"Without --check-points, --{option} has no use. Leave it out.")


class CheckPoints(EvidenceStep):
    """It follows the step that gives ``noise_mm``. ``earlier`` jobs may have used the points.

    ``registered`` says that the distances from the reference show the scan's shape alone.
    """

    def __init__(
        self,
        scan: Source,
        given: SurveyLike,
        settings: CheckPointSettings,
        tolerance_mm: float | None,
        earlier: Iterable[Summary],
        registered: bool = False,
    ) -> None:
        self._registered = registered
        stated = SurveyFormat(settings.check_point_columns, settings.check_point_units)
        self._input = SurveyInput(given, stated, scan.template)
        self._excluded, self._survey_error_mm = settings.excluded_ids(), settings.survey_errors_mm()
        self._tolerance_mm, self._metres_per_unit = tolerance_mm, scan.template.metres_per_unit
        held = [getattr(summary, "control_points", None) for summary in earlier]
        control = [each.xyz for record in held if record for each in record.points if each.used]
        self._control_m = np.reshape(control, (-1, 3)) * self._metres_per_unit
        self.reads = [STATION] * any(each.pose is not None for each in scan.template.stations)
        self.settings = {
            "check_points_sha256": self._input.checksum,
            "check_points": replace(
                settings, exclude_points=self._excluded, survey_error_mm=self._survey_error_mm
            ),
        }
        self.tables = {"check_points": lambda: points_table(self._record.points)}

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        site, placement = self._input.place(engine, cloud)
        self._unused = self._find_unused(placement.survey)
        with stage("Measuring the check points"):
            found = measure(cloud.index, site, placement, partial(_scanners_m, cloud))
        wanted = ~np.isin(np.arange(len(found.reasons)), list(self._unused))
        self._own = OwnErrors(cloud.point_count)
        self._analysis = analysis = Analysis(found, site, wanted, self._survey_error_mm, self._own)
        if analysis.common_offset_m:
            warn(datum_mismatch(analysis.common_offset_m))
        if analysis.far_off.any():
            warn(far_off_points(analysis))
        if not analysis.used.any():
            warn(f"No point of {found.survey.name} could be used. The list of points says why.")

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._estimated = "applicable" in fields
        if "noise_mm" in fields:
            self._own.add(fields, self._registered or "c2c_mm" not in fields)
        return {}

    def evidence(self) -> list[Evidence]:
        return [self._judgement.evidence(self._more_points)] if self._judgement else []

    def summary(self) -> dict[str, Any]:
        return {"check_points": self._record} | ({} if self._estimated else {"caveat": _CAVEAT})

    def _find_unused(self, survey: Survey) -> dict[int, str]:
        if unknown := [name for name in self._excluded if name not in survey.ids]:
            raise InputError(
                f"--exclude-points names {unknown[0]!r}, but {survey.name} has no such id. "
                f"Its ids start with {', '.join(survey.ids[:5])}."
            )
        unused = {row: "excluded" for row, name in enumerate(survey.ids) if name in self._excluded}
        if len(self._control_m):
            held = np.flatnonzero(KDTree(self._control_m).query(survey.xyz_m)[0] < _SAME_POINT_M)
            if len(held) == len(survey.ids):
                raise InputError(
                    f"The scan was adjusted to every point of {survey.name}, so they cannot check "
                    "it. Give points that were kept out of the adjustment."
                )
            if len(held):
                points = counted(len(held), "point")
                warn(f"{points} of {survey.name} adjusted the scan, so cannot check it.")
            unused |= dict.fromkeys(held.tolist(), "a control point of the adjustment")
        return unused

    @cached_property
    def _judgement(self) -> Judgement | None:
        return None if self._tolerance_mm is None else Judgement(self._analysis, self._tolerance_mm)

    @cached_property
    def _more_points(self) -> MorePoints | None:
        return self._judgement.more_points(self._metres_per_unit) if self._judgement else None

    @cached_property
    def _record(self) -> CheckPointRecord:
        analysis, survey = self._analysis, self._analysis.found.survey
        points = list_points(analysis.found, analysis.blunders, self._unused, self._metres_per_unit)
        (figures, without_blunders), directions = analysis.figures(), analysis.directions()
        clustered = 2 * figures.effective_count < figures.count
        classes_cm = self.settings["check_points"].asprs_classes_cm()
        asprs = standards.asprs(points, self._survey_error_mm, clustered, classes_cm)
        if analysis.common_offset_m:
            unmet = ["The scan and the survey need one datum."]
            asprs = replace(asprs, statements=[], classes=[], unmet=unmet)
        return CheckPointRecord(
            **vars(figures),
            name=survey.name,
            columns=survey.columns,
            units=survey.units,
            points=points,
            without_blunders=without_blunders,
            directions=directions,
            survey_error_mm=self._survey_error_mm,
            common_offset_m=analysis.common_offset_m,
            asprs=asprs,
            usibd=standards.usibd([] if analysis.common_offset_m else directions),
            more_points=self._more_points,
        )


def _scanners_m(cloud: TiledCloud, xyz_m: Floats) -> Floats:
    """From where the point nearest to each place was seen, or NaN."""
    template, positions_m = cloud.source.template, np.full(xyz_m.shape, np.nan)
    if any(each.pose is not None for each in template.stations):
        nearest_m = xyz_m + cloud.index.nearest(xyz_m, 1, np.inf)[:, 0]
        near = points_in_radius(cloud.index, nearest_m, 1e-4)
        for row, at in enumerate(near.starts[:-1]):
            fields = cloud.tiles.fields[near.tiles[at]]
            own = {n: values[near.rows[at], None] for n, values in fields.items() if n == STATION}
            positions_m[row] = replace(template, xyz=np.zeros((1, 3)), fields=own).scanner_xyz_m[0]
    return positions_m
