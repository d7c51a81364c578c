"""Evidence from check points: absolute error, at a few places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.core.cloud import STATION, WITHHELD, Cloud, station_places_m
from pointsure.core.errors import InputError, option
from pointsure.core.history import History
from pointsure.core.notices import stage, warn
from pointsure.core.words import counted
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Work
from pointsure.engine.steps import Attachment, Plan
from pointsure.evidence.case import UNSETTLED, Case, Claim, Dossier, Evidence, EvidencePlan, Needs
from pointsure.evidence.check_points import standards
from pointsure.evidence.check_points.analysis import Analysis, objection_words
from pointsure.evidence.check_points.outlook import Outlook
from pointsure.evidence.check_points.record import (
    CheckPointRecord,
    MorePoints,
    SurveyedPoint,
    list_points,
)
from pointsure.evidence.check_points.residuals import find_repeats, measure
from pointsure.evidence.check_points.settings import CheckPointSettings, SurveySettings
from pointsure.evidence.check_points.surveyed import SurveyInput, points_table
from pointsure.evidence.check_points.witness import SOURCE, CheckPointWitness, Sightings
from pointsure.evidence.passes.evidence import PassesEvidence
from pointsure.formats.survey import Survey, SurveyFormat
from pointsure.geometry.rays import Scanner
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding

_SAME_POINT_M = 0.02
"""A check point that is this near to a control point is that point."""
_CAVEAT = "Check points cannot show a fault that lies wholly between them."


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckPointEvidence(Evidence):
    analysis: Analysis
    objection: Finding | None
    """Why the points as a whole show nothing of the scan."""
    tolerance_mm: float | None
    record: CheckPointRecord
    excluded: list[str]
    """The ids that the user left out."""

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        return [Claim(SOURCE, UNSETTLED)] if self._other_datum or self._gross(accuracy) else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        if self.witness is None:
            return [self.objection or Finding("no_check_points")]
        record = self.record
        sizes = {f"{each.direction}_rmse_mm": each.figures.rmse_mm for each in record.directions}
        counts = {"count": record.count, "effective_count": record.effective_count}
        found = [Finding("check_points", counts | sizes)]
        if record.common_offset_m:
            found.append(Finding("common_offset", {"offset_m": record.common_offset_m}))
        if gross := self._gross(accuracy):
            found.append(Finding("gross_check_points", names=gross))
        if self.excluded:
            found.append(Finding("excluded_points", names=self.excluded))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self._other_datum:
            return Finding("use_one_datum")
        if gross := self._gross(accuracy):
            return Finding("look_at_check_points", names=gross)
        if more := self.record.more_points:
            places = [list(each) for each in dict.fromkeys(map(tuple, more.places))][:4]
            return Finding("survey_more", {"count": more.count}, [more.direction], places)
        return None

    def entries(self) -> dict[str, Any]:
        return {"check_points": self.record, "caveat": _CAVEAT}

    def tables(self) -> dict[str, Attachment]:
        return {"check_points": points_table(self.record.points)}

    @property
    def _other_datum(self) -> bool:
        return self.objection is not None and self.objection.code == "other_datum"

    def _gross(self, accuracy: Accuracy) -> list[str]:
        """The ids of the blunders that are over the tolerance."""
        analysis, found = self.analysis, self.analysis.found
        vectors_m = found.vectors_m[:, 2:] if accuracy == "vertical" else found.vectors_m
        over = 1000 * np.linalg.norm(vectors_m, axis=1) > (self.tolerance_mm or np.inf)
        return list(compress(found.survey.ids, over & analysis.blunders & analysis.used))


def plan_check_points(case: Case, earlier: Sequence[EvidencePlan]) -> EvidencePlan | None:
    asked, template = case.options.part(CheckPointSettings), case.scan.template
    if (survey := open_survey(asked, template)) is None:
        return None
    return EvidencePlan(
        **vars(plan_survey(asked, survey, template)),
        # The scan's noise and drift come on top of what the points show.
        needs=Needs.NOISE,
        confirms_noise=case.tolerance_mm is not None,
        gather=partial(_gather, case, asked, survey),
    )


def open_survey(asked: SurveySettings, template: Cloud) -> SurveyInput | None:
    if asked.check_points is None:
        return None
    stated = SurveyFormat(asked.check_point_columns, asked.check_point_units)
    return SurveyInput(asked.check_points, stated, template)


def plan_survey(asked: SurveySettings, survey: SurveyInput, template: Cloud) -> Plan:
    used = vars(asked) | {"survey_error_mm": asked.survey_errors_mm}
    del used["check_points"]
    settings = {"check_points_sha256": survey.checksum, "check_points": used}
    return Plan(reads=_reads(template), tables=["check_points"], settings=settings)


def _reads(template: Cloud) -> list[str]:
    return [STATION] if any(each.pose is not None for each in template.stations) else []


def _gather(
    case: Case, asked: CheckPointSettings, survey: SurveyInput, work: Work, dossier: Dossier
) -> CheckPointEvidence:
    cloud, own, template = work.cloud, dossier.of(PassesEvidence), case.scan.template
    if case.judged.field:
        chosen = Selection(_reads(template), WITHHELD, only=(case.judged.field, case.judged.codes))
        cloud = work.engine.load(cloud.source, chosen)
    analysis, unused = analyse_points(Work(work.engine, cloud), survey, asked, case.history)

    objection, witness, outlook, more = analysis.objection(cloud.index), None, None, None
    if objection:
        warn(objection_words(objection))
    elif not analysis.used.any():
        name = analysis.found.survey.name
        warn(f"No point of {name} could be used. The list of points says why.")
    else:
        errors_mm = asked.survey_errors_mm or (0.0, 0.0)
        points = Sightings.of(analysis.found, analysis.used, analysis.blunders, errors_mm)
        witness = CheckPointWitness.of(own.probes, points)
        outlook = Outlook(analysis, points, witness, own.witness, own.probes)
        if case.tolerance_mm and case.alone:
            more = outlook.more_points(case.accuracy, case.tolerance_mm, template.metres_per_unit)
    listed = list_points(analysis.found, analysis.blunders, unused, template.metres_per_unit)
    return CheckPointEvidence(
        witness=witness,
        analysis=analysis,
        objection=objection,
        tolerance_mm=case.tolerance_mm,
        record=_record(analysis, listed, asked, objection, outlook, more),
        excluded=list(asked.exclude_points),
    )


def analyse_points(
    work: Work, given: SurveyInput, asked: SurveySettings, history: History
) -> tuple[Analysis, dict[int, str]]:
    """Measure the points. Also return why some are not used, by row."""
    site, placement = given.place(work)
    unused = _find_unused(placement.survey, asked.exclude_points, history)
    with stage("Measuring the check points"):
        found = measure(work.cloud.index, site, placement, partial(_scanners_m, work.cloud))
    wanted = ~np.isin(np.arange(len(found.reasons)), list(unused))
    for row, original in find_repeats(found.survey, wanted & found.measured, site).items():
        unused[row], wanted[row] = f"it repeats {found.survey.ids[original]}", False
    return Analysis(found, site, wanted, asked.survey_errors_mm), unused


def _find_unused(survey: Survey, excluded: Sequence[str], history: History) -> dict[int, str]:
    if unknown := [name for name in excluded if name not in survey.ids]:
        raise InputError(
            f"{option('exclude_points')} names {unknown[0]!r}, but {survey.name} has no such id. "
            f"Its ids start with {', '.join(survey.ids[:5])}."
        )
    unused = {row: "excluded" for row, name in enumerate(survey.ids) if name in excluded}
    if len(control_m := np.reshape(history.control_m, (-1, 3))):
        held = np.flatnonzero(KDTree(control_m).query(survey.xyz_m)[0] < _SAME_POINT_M)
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


def _record(
    analysis: Analysis,
    points: list[SurveyedPoint],
    asked: CheckPointSettings,
    objection: Finding | None,
    outlook: Outlook | None,
    more_points: MorePoints | None,
) -> CheckPointRecord:
    survey = analysis.found.survey
    figures, without_blunders = analysis.figures()
    directions = analysis.directions(outlook.level if outlook else None)
    clustered = 2 * figures.effective_count < figures.count
    asprs = standards.asprs(points, asked.survey_errors_mm, clustered, asked.asprs_classes_cm)
    if objection:
        asprs = replace(asprs, statements=[], classes=[], unmet=[objection_words(objection)])
    return CheckPointRecord(
        **vars(figures),
        name=survey.name,
        columns=survey.columns,
        units=survey.units,
        points=points,
        without_blunders=without_blunders,
        directions=directions,
        survey_error_mm=asked.survey_errors_mm,
        common_offset_m=analysis.common_offset_m,
        asprs=asprs,
        usibd=standards.usibd([] if objection else directions),
        more_points=more_points,
    )


def _scanners_m(cloud: TiledCloud, xyz_m: Floats) -> Floats:
    """From where the point nearest to each place was seen, or NaN."""
    scanner = Scanner(station_places_m(cloud.source.template))
    return scanner.of_nearest(cloud.index, lambda tile: cloud.tiles.fields[tile], xyz_m)
