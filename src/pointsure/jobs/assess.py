"""The main job: every point's error from the evidence at hand, and a verdict on the scan."""

from collections.abc import Callable, Sequence
from functools import partial

from pointsure.cleaning.evidence import plan_outliers
from pointsure.engine.inputs import Input
from pointsure.engine.settings import Reading
from pointsure.evidence.case import Case, EvidenceKind, gather_evidence, plan_evidence
from pointsure.evidence.check_points.evidence import plan_check_points
from pointsure.evidence.design.evidence import plan_design
from pointsure.evidence.model.evidence import plan_model
from pointsure.evidence.model.settings import ModelFiles
from pointsure.evidence.passes.evidence import plan_passes
from pointsure.evidence.reference.evidence import plan_reference
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_of
from pointsure.jobs.common.judging import (
    choose_tolerances,
    decide_verdict,
    find_judged_classes,
    open_budget,
    plan_verdict,
    regions_table,
)
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import AnySummary, Run, start_run
from pointsure.jobs.common.summaries import summaries_behind
from pointsure.jobs.options import AssessOptions, DistanceOptions
from pointsure.registration.settings import RegisterFirst
from pointsure.summaries.accuracy import AssessSummary, DistanceSummary
from pointsure.verdict.tolerances import Tolerances

EVIDENCE: list[EvidenceKind] = [
    plan_reference,
    plan_passes,
    plan_outliers,
    plan_design,
    plan_model,
    plan_check_points,
]
"""Each kind may use what those before it have found."""


@job(AssessOptions)
def assess(options: AssessOptions) -> Result[AssessSummary]:
    """Give every point its error in mm and a 95% bound, and the scan a verdict.

    A cloud is a path, several paths, a ``Cloud``, a ``Result``, or an (n, 3) array in metres. Check
    points may be such an array too, and a model may be an ``ErrorModel``. Nothing is written unless
    an argument names a file to write.
    """
    return _judge(options, EVIDENCE, AssessSummary)


@job(DistanceOptions)
def distance(options: DistanceOptions) -> Result[DistanceSummary]:
    """Measure every point's distance to a reference cloud, a mesh or an IFC design.

    It takes clouds as ``assess`` does, but it learns nothing.
    """
    kinds: list[EvidenceKind] = [partial(plan_reference, always_signed=True), plan_design]
    return _judge(options, kinds, DistanceSummary)


def _judge(
    options: AssessOptions | DistanceOptions,
    kinds: Sequence[EvidenceKind],
    summarise: Callable[..., AnySummary],
) -> Result[AnySummary]:
    scan, reference = (
        Input.of(options.scan, "The scan"),
        Input.of(options.reference, "The reference"),
    )
    with start_run(options, scan=scan, reference=reference) as run:
        case = _open_case(run, scan, reference, options)
        plans = plan_evidence(case, kinds)
        pipeline = Pipeline(run, case.scan, options, [*plans, plan_verdict(case, plans)])
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            tolerances = choose_tolerances(work, case)
            dossier = gather_evidence(work, plans)
            budget = open_budget(work, case, dossier)
            points = pipeline.write_points(work, [tolerances, *dossier.finishers, budget])
            judgement = decide_verdict(case, dossier, budget.tally)
            summary = summarise(
                **dossier.entries(),
                **judgement._asdict(),
                **pipeline.header(work),
                class_names=case.class_names,
            )
            tables = dossier.tables()
            if judgement.verdict:
                tables["regions"] = regions_table(case.scan, judgement.regions)
            return pipeline.deliver(summary, points, tables)


def _open_case(
    run: Run, scan: Input, reference: Input, options: AssessOptions | DistanceOptions
) -> Case:
    """Read the scan's header, and what the jobs that made it have recorded."""
    tolerances, source = Tolerances.of(options), scan.open(options.part(Reading))
    earlier = list(summaries_behind(options.scan, run.inputs))
    # A cloud's own file cannot hold the names of its classes.
    inherited = getattr(earlier[0], "class_names", {}) if earlier else {}
    registers = options.part(RegisterFirst).register
    return Case(
        scan=source,
        reference=reference,
        options=options,
        history=history_of(source, earlier),
        tolerances=tolerances,
        judged=find_judged_classes(source, tolerances, options.class_field),
        accuracy=options.accuracy or ("relative" if registers else "absolute"),
        alone=not reference and options.part(ModelFiles).model is None,
        class_names={**inherited, **(options.class_names or {})},
    )
