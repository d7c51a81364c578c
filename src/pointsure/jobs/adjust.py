"""Mending a scan: moving its passes until they agree."""

from dataclasses import replace
from pathlib import Path

from pointsure.core.errors import InputError, option
from pointsure.core.history import History
from pointsure.core.options import as_path
from pointsure.engine.inputs import Input
from pointsure.engine.runner import Engine
from pointsure.engine.settings import Reading, Tiling
from pointsure.engine.steps import Attachment, Plan, Table
from pointsure.evidence.check_points.holding import (
    Control,
    hold_to_control,
    open_control,
    plan_control,
)
from pointsure.evidence.check_points.settings import ControlPointSettings
from pointsure.evidence.check_points.surveyed import SurveyInput
from pointsure.evidence.passes.analysis import Analysis
from pointsure.evidence.passes.describing import CORRECTION_COLUMNS
from pointsure.evidence.passes.evidence import OWN_FIELDS
from pointsure.evidence.passes.step import find_passes, offer_of
from pointsure.formats.source import Source
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import Run, start_run
from pointsure.jobs.correction.correction import Correction
from pointsure.jobs.correction.reader import corrected
from pointsure.jobs.correction.trajectory import corrected_trajectory
from pointsure.jobs.options import AdjustOptions
from pointsure.summaries.alignment import AdjustSummary
from pointsure.verdict.tally import RESULT_FIELDS


@job(AdjustOptions)
def adjust(options: AdjustOptions) -> Result[AdjustSummary]:
    """Move the scanner's passes until they agree, and say how certain each point then is.

    Every field is kept, and ``moved_mm`` and ``position_sigma_mm`` are added. Nothing is moved
    unless that narrows the gaps on tie planes that the solver never saw. If passes still contradict
    each other, ``summary.passes.contradicts`` is true, and the command exits with 3.
    """
    _require_one_frame(options)
    given = Input.of(options.scan, "The scan")
    with start_run(options, scan=given) as run:
        source = recorded(given.open(options.part(Reading)), history_beside(options.scan, run))
        survey = open_control(source, options)
        offer = offer_of(source, options.passes, options.trajectory)
        offer = replace(offer, mends=True, fixed=options.fixed_passes)
        analysis = find_passes(source, offer, needs_noise=options.level)
        correction = Correction.of(analysis, source, options.level)
        control = _fit_control(run, options, source, correction, survey) if survey else None
        correction = correction.held_to(control) if control else correction
        moved = _with_history(corrected(source, correction), analysis, control)

        pipeline = Pipeline(run, moved, options, _plans(options, correction))
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            points = pipeline.write_points(work, [])
            summary = AdjustSummary(
                **pipeline.header(work),
                passes=correction.record,
                moved=analysis.record.moves,
                levelled=options.level,
                control_points=control.record if control else None,
            )
            rows = correction.drift.corrections() if correction.drift else []
            tables: dict[str, Attachment] = {"corrections": Table(CORRECTION_COLUMNS, rows)}
            if offer.trajectory:
                tables["trajectory"] = corrected_trajectory(offer.trajectory, correction)
            return pipeline.deliver(summary, points, tables | (control.tables if control else {}))


def _require_one_frame(options: AdjustOptions) -> None:
    given = {
        "control_points": options.control_points is not None,
        "fixed_passes": options.fixed_passes,
        "level": options.level,
    }
    if len(names := [name for name, value in given.items() if value]) > 1:
        raise InputError(
            f"{option(names[0])} and {option(names[1])} both say where the scan belongs. Give one."
        )


def _plans(options: AdjustOptions, correction: Correction) -> list[Plan]:
    stale = (*RESULT_FIELDS, *OWN_FIELDS) if correction.moves else ()
    tables = ["corrections", "trajectory"] if options.trajectory else ["corrections"]
    settings = {name: getattr(options, name) for name in ("passes", "fixed_passes", "level")}
    plans = [Plan(outdates=stale, tables=tables, settings=settings)]
    if options.control_points is not None:
        plans.append(plan_control(options.part(ControlPointSettings)))
    return plans


def _fit_control(
    run: Run, options: AdjustOptions, scan: Source, correction: Correction, survey: SurveyInput
) -> Control:
    """It needs tiles of its own, since the job's are of the scan as it is moved."""
    run.resumable &= isinstance(options.control_points, Path)
    identity = run.identity(passes=options.passes, reading=options.part(Reading))
    with Engine(options.part(Tiling), as_path(options.output), identity) as engine:
        return hold_to_control(engine, corrected(scan, correction), survey, correction.errors_m)


def _with_history(scan: Source, analysis: Analysis, control: Control | None) -> Source:
    done = History(adjusted=analysis.record.moves, control_m=control.used_m if control else ())
    return recorded(scan, done).described(
        lambda cloud: replace(
            cloud, _history=replace(cloud._history, contradicted=analysis.record.contradicts)
        )
    )
