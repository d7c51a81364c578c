"""Whether a floor is flat, a wall plumb, and how wide a room is."""

from dataclasses import replace

from pointsure.engine.inputs import Input
from pointsure.engine.runner import Work
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Plan
from pointsure.evidence.check_points.evidence import open_survey, plan_survey
from pointsure.evidence.check_points.settings import SurveySettings
from pointsure.evidence.check_points.surveyed import points_table
from pointsure.evidence.passes.step import offer_of
from pointsure.formats.source import Source
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.correction.correction import Correction
from pointsure.jobs.correction.reader import corrected
from pointsure.jobs.options import MeasureOptions
from pointsure.summaries.measure import MeasureSummary
from pointsure.surfaces.control import check
from pointsure.surfaces.drift import MendedScan
from pointsure.surfaces.record import Span, Surface
from pointsure.surfaces.settings import FlatnessSettings
from pointsure.surfaces.step import (
    describe_spans,
    describe_surfaces,
    find_surfaces,
    judge_building,
    measure_surfaces,
    plan_measuring,
    table_of,
)


@job(MeasureOptions)
def measure(options: MeasureOptions) -> Result[MeasureSummary]:
    """Find a scan's floors, ceilings and walls, and give their tilts, their gaps and their spans.

    It takes clouds and check points as ``assess`` does. The result's cloud is the scan, with
    ``surface`` and ``unevenness_mm``. No point is moved.
    """
    given, settings = Input.of(options.scan, "The scan"), options.part(FlatnessSettings)
    with start_run(options, scan=given) as run:
        source = recorded(given.open(options.part(Reading)), history_beside(options.scan, run))
        offer, asked = (
            offer_of(source, options.passes, options.trajectory),
            options.part(SurveySettings),
        )
        survey = open_survey(asked, source.template)
        plans = [
            plan_measuring(settings, offer.asked),
            plan_survey(asked, survey, source.template) if survey else Plan(),
        ]
        pipeline = Pipeline(run, source, options, plans)
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            scan = MendedScan.of(work.cloud, offer)
            places, panels = find_surfaces(scan)
            checked = survey and check(
                _mended(work, source, scan), survey, asked, places, scan.mender.origin_m
            )
            control = checked.control if checked else None
            found = measure_surfaces(scan, places, panels, settings.straightedge_m)
            surfaces, spans = (
                describe_surfaces(found, scan, control, settings),
                describe_spans(found, scan, control),
            )
            points = pipeline.write_points(work, [found.finisher(scan)])
            summary = MeasureSummary(
                **pipeline.header(work),
                straightedge_m=settings.straightedge_m,
                surfaces=surfaces,
                spans=spans,
                passes=scan.record,
                scale_and_level=checked.record if checked else None,
                verdict=judge_building(found, surfaces, scan, places, settings.tolerance_mm)
                if settings.tolerance_mm
                else None,
            )
            tables = {"surfaces": table_of(Surface, surfaces), "spans": table_of(Span, spans)}
            if checked:
                tables["check_points"] = points_table(checked.points)
            return pipeline.deliver(summary, points, tables)


def _mended(work: Work, source: Source, scan: MendedScan) -> Work:
    """Check points must meet the scan as it is measured, which is without its drift."""
    if not scan.record.moves:
        return work
    moved = corrected(source, Correction.of(scan.analysis, source, False))
    return Work(work.engine, work.engine.load(moved, replace(work.cloud.selection, keep=False)))
