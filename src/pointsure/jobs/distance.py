"""Measuring a scan against a reference cloud or a mesh, with no learning."""

from collections.abc import Mapping
from typing import Any

from pointsure.jobs.common.history import history_of
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, start_run
from pointsure.jobs.common.summaries import summaries_behind
from pointsure.jobs.steps.class_names import NameClasses
from pointsure.jobs.steps.design import CheckElements
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MeasureDistances
from pointsure.jobs.steps.tolerances import ChooseTolerances
from pointsure.jobs.steps.verdict import DecideVerdict
from pointsure.summaries.accuracy import DistanceSummary
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.tolerances import Tolerances


def distance(
    scan: CloudLike,
    reference: CloudLike,
    *,
    tolerance_mm: float | None = None,
    output: MaybePath = None,
    report: MaybePath = None,
    class_field: str | None = None,
    class_names: Mapping[int, str] | None = None,
    threads: int | None = None,
    **options: Any,
) -> Result[DistanceSummary]:
    """Measure every point's distance to a reference cloud, or to a mesh or an IFC model.

    It takes clouds as ``assess`` does. The other ``options`` are those of ``pointsure distance``,
    as in ``method="plane"``.
    """
    given, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    settings = Options.of(options, "judging", "matching")
    tolerances = Tolerances.of(tolerance_mm, settings.judging)
    matching = settings.matching.for_tolerance(tolerances.most_mm)
    with start_run("distance", threads, scan=given, reference=reference) as run:
        source = given.open(settings.reading)
        earlier = list(summaries_behind(scan, run.inputs))
        chosen = ChooseTolerances(source, tolerances, class_field)
        measured = MeasureDistances(
            source,
            reference,
            matching,
            settings.reading,
            judged=chosen.judged,
            history=history_of(source, earlier),
            tolerance_mm=tolerances.least_mm,
            own_error_mm=settings.judging.reference_error_mm or 0.0,
            always_signed=True,
        )
        steps: list[JobStep] = [measured]
        if measured.mesh and measured.mesh.has_elements:
            own = FindPasses(source)
            steps += [own, CheckElements(measured, own, tolerances.least_mm)]
        steps.append(NameClasses(class_names, earlier))
        accuracy: Accuracy = settings.judging.accuracy or "absolute"
        verdict = DecideVerdict(source, steps, tolerances, class_field, settings.judging, accuracy)
        steps = [chosen, *steps, verdict]
        return run_steps(
            run, source, steps, DistanceSummary, settings, output=output, report=report
        )
