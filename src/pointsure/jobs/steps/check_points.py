"""Evidence from check points: absolute error, at a few places."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.core.cloud import STATION, WITHHELD, station_places_m
from pointsure.core.errors import InputError
from pointsure.core.history import History
from pointsure.core.notices import stage, warn
from pointsure.core.words import counted
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.evidence.check_points import standards
from pointsure.evidence.check_points.analysis import Analysis
from pointsure.evidence.check_points.outlook import Outlook
from pointsure.evidence.check_points.record import CheckPointRecord, MorePoints, list_points
from pointsure.evidence.check_points.residuals import find_repeats, measure
from pointsure.evidence.check_points.settings import CheckPointSettings
from pointsure.evidence.check_points.witness import SOURCE, CheckPointWitness, Sightings
from pointsure.formats.source import Source
from pointsure.formats.survey import Survey, SurveyFormat
from pointsure.geometry.rays import Scanner
from pointsure.jobs.steps.evidence import UNSETTLED, Claim, EvidenceStep
from pointsure.jobs.steps.passes import MeasurePasses
from pointsure.jobs.steps.surveyed import SurveyInput, SurveyLike, points_table
from pointsure.reporting.reasons import sentence_for
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding

_SAME_POINT_M = 0.02
_CAVEAT = "Check points cannot show a fault that lies wholly between them."


def refuse_unused(settings: CheckPointSettings) -> None:
    for name, value in vars(settings).items():
        if value is not None:
            option = name.replace("_", "-")
            raise InputError(f"Without --check-points, --{option} has no use. Leave it out.")


class CheckPoints(EvidenceStep):
    """``own`` gives the scan's noise and drift, which come on top of what the points show."""

    def __init__(
        self,
        scan: Source,
        given: SurveyLike,
        settings: CheckPointSettings,
        own: MeasurePasses,
        history: History,
        tolerance_mm: float | None,
        accuracy: Accuracy,
    ) -> None:
        stated = SurveyFormat(settings.check_point_columns, settings.check_point_units)
        self._input, self._own = SurveyInput(given, stated, scan.template), own
        self._excluded, self._survey_error_mm = settings.excluded_ids(), settings.survey_errors_mm()
        self._tolerance_mm, self._metres_per_unit = tolerance_mm, scan.template.metres_per_unit
        self._control_m, self._accuracy = np.reshape(history.control_m, (-1, 3)), accuracy
        self.reads = [STATION] * any(each.pose is not None for each in scan.template.stations)
        self.settings = {
            "check_points_sha256": self._input.checksum,
            "check_points": replace(
                settings, exclude_points=self._excluded, survey_error_mm=self._survey_error_mm
            ),
        }
        self.tables = {"check_points": lambda: points_table(self._record.points)}

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        if (judged := self._own.judged).field:
            chosen = Selection(self.reads, WITHHELD, only=(judged.field, judged.codes))
            cloud = engine.load(cloud.source, chosen)
        site, placement = self._input.place(engine, cloud)
        self._unused = self._find_unused(placement.survey)
        with stage("Measuring the check points"):
            found = measure(cloud.index, site, placement, partial(_scanners_m, cloud))
        wanted = ~np.isin(np.arange(len(found.reasons)), list(self._unused))
        for row, first in find_repeats(found.survey, wanted & found.measured, site).items():
            self._unused[row], wanted[row] = f"it repeats {found.survey.ids[first]}", False
        self._analysis = analysis = Analysis(found, site, wanted, self._survey_error_mm)
        self._objection = analysis.objection(cloud.index)
        if self._objection:
            warn(sentence_for(self._objection))
        elif not analysis.used.any():
            warn(f"No point of {found.survey.name} could be used. The list of points says why.")
        self._outlook = None
        if analysis.used.any() and not self._objection:
            errors_mm = self._survey_error_mm or (0.0, 0.0)
            points = Sightings.of(found, analysis.used, analysis.blunders, errors_mm)
            self.witness = witness = CheckPointWitness.of(self._own.probes, points)
            assert self._own.witness
            self._outlook = Outlook(analysis, points, witness, self._own.witness, self._own.probes)

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        in_another_datum = self._objection and self._objection.code == "other_datum"
        return [Claim(SOURCE, UNSETTLED)] if in_another_datum or self._gross(accuracy) else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        if self._objection or not self._outlook:
            return [self._objection or Finding("no_check_points")]
        record = self._record
        sizes = {f"{each.direction}_rmse_mm": each.figures.rmse_mm for each in record.directions}
        counts = {"count": record.count, "effective_count": record.effective_count}
        found = [Finding("check_points", counts | sizes)]
        if record.common_offset_m:
            found.append(Finding("common_offset", {"offset_m": record.common_offset_m}))
        if gross := self._gross(accuracy):
            found.append(Finding("gross_check_points", names=gross))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self._objection and self._objection.code == "other_datum":
            return Finding("use_one_datum")
        if gross := self._gross(accuracy):
            return Finding("look_at_check_points", names=gross)
        if more := self._more_points:
            return Finding("survey_more", {"count": more.count}, [more.direction], more.places[:4])
        return None

    def summary(self) -> dict[str, Any]:
        return {"check_points": self._record, "caveat": _CAVEAT}

    def _gross(self, accuracy: Accuracy) -> list[str]:
        """The ids of the blunders that are over the tolerance."""
        analysis = self._analysis
        vectors_m = (
            analysis.found.vectors_m[:, 2:] if accuracy == "vertical" else analysis.found.vectors_m
        )
        over = 1000 * np.linalg.norm(vectors_m, axis=1) > (self._tolerance_mm or np.inf)
        return list(compress(analysis.found.survey.ids, over & analysis.blunders & analysis.used))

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
    def _more_points(self) -> MorePoints | None:
        if not (self._outlook and self._tolerance_mm and self._own.alone):
            return None
        return self._outlook.more_points(self._accuracy, self._tolerance_mm, self._metres_per_unit)

    @cached_property
    def _record(self) -> CheckPointRecord:
        analysis, survey = self._analysis, self._analysis.found.survey
        points = list_points(analysis.found, analysis.blunders, self._unused, self._metres_per_unit)
        figures, without_blunders = analysis.figures()
        directions = analysis.directions(self._outlook.level if self._outlook else None)
        clustered = 2 * figures.effective_count < figures.count
        classes_cm = self.settings["check_points"].asprs_classes_cm()
        asprs = standards.asprs(points, self._survey_error_mm, clustered, classes_cm)
        if self._objection:
            asprs = replace(asprs, statements=[], classes=[], unmet=[sentence_for(self._objection)])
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
            usibd=standards.usibd([] if self._objection else directions),
            more_points=self._more_points,
        )


def _scanners_m(cloud: TiledCloud, xyz_m: Floats) -> Floats:
    """From where the point nearest to each place was seen, or NaN."""
    scanner = Scanner(station_places_m(cloud.source.template))
    return scanner.of_nearest(cloud.index, lambda tile: cloud.tiles.fields[tile], xyz_m)
