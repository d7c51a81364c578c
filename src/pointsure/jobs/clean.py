"""Taking out of a scan what does not belong in it."""

from pointsure.cleaning.step import OUTLIER_TYPES, find_outliers
from pointsure.core.fields import OUTLIER
from pointsure.engine.inputs import Input
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Plan
from pointsure.evidence.case import Needs
from pointsure.evidence.passes.step import measure_passes, offer_of, plan_reading
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import CleanOptions
from pointsure.summaries.clean import CleanSummary


@job(CleanOptions)
def clean(options: CleanOptions) -> Result[CleanSummary]:
    """Leave out strays, people and vehicles that passed, and the images in mirrors and glass.

    The points that stay are not moved, and keep their order and their fields. With ``mark``, all
    stay, and ``outlier`` is added: 1 for a stray, 2 for a transient and 3 for a reflection.
    """
    given = Input.of(options.scan, "The scan")
    with start_run(options, scan=given) as run:
        source = recorded(given.open(options.part(Reading)), history_beside(options.scan, run))
        offer = offer_of(source, options.passes, options.trajectory)
        plans = [plan_reading(offer), Plan(writes=OUTLIER_TYPES, settings={"mark": options.mark})]
        pipeline = Pipeline(run, source, options, plans, drop_by=None if options.mark else OUTLIER)
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            has_places = bool(offer.stations_m or offer.trajectory)
            passes = measure_passes(work, offer, Needs.SCANNER_IF_KNOWN) if has_places else None
            outliers = find_outliers(work, passes)
            points = pipeline.write_points(work, [outliers])
            summary = CleanSummary(
                **pipeline.header(work),
                outliers=outliers.record(source.template),
                marked=options.mark,
            )
            return pipeline.deliver(summary, points)
