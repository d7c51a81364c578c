"""Where a scan is missing or too thin, and where to stand to fill it."""

from pointsure.completeness.settings import CoverageSettings
from pointsure.completeness.step import (
    describe_coverage,
    holes_table,
    locate_scanner,
    plan_coverage,
)
from pointsure.completeness.survey import survey_surfaces
from pointsure.completeness.writing import WriteSpacing
from pointsure.engine.inputs import Input
from pointsure.engine.settings import Reading
from pointsure.evidence.passes.step import offer_of
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import CoverageOptions
from pointsure.summaries.coverage import CoverageSummary


@job(CoverageOptions)
def coverage(options: CoverageOptions) -> Result[CoverageSummary]:
    """Find the holes in a scan's surfaces, its sparse areas, and the places to scan from next.

    It takes clouds as ``assess`` does. The result's cloud is the scan, with ``spacing_mm``.
    """
    given, settings = Input.of(options.scan, "The scan"), options.part(CoverageSettings)
    with start_run(options, scan=given) as run:
        scan = given.open(options.part(Reading))
        offer = offer_of(scan, trajectory=settings.trajectory)
        pipeline = Pipeline(run, scan, options, [plan_coverage(offer, settings)])
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            scanner = locate_scanner(work, offer)
            survey = survey_surfaces(work, scanner, flown=settings.quality_level is not None)
            found = describe_coverage(work, survey, offer, settings)
            points = pipeline.write_points(work, [WriteSpacing.of(survey.places, survey.spacing_m)])
            summary = CoverageSummary(**pipeline.header(work), **vars(found))
            return pipeline.deliver(summary, points, {"holes": holes_table(found.holes)})
