"""What moved between two epochs, and whether that can be told from their error."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from pointsure.changes.epochs import EpochInput, load_epoch, open_epoch
from pointsure.changes.record import EARLIER_CLOUD
from pointsure.changes.settings import ChangeSettings
from pointsure.changes.step import (
    find_level,
    find_regions,
    measure_change,
    pair_epochs,
    regions_table,
    register_epochs,
)
from pointsure.changes.writing import CHANGE_TYPES, WriteChange
from pointsure.core.cloud import NORMALS, STATION
from pointsure.engine.inputs import Input, load_work, require_measurable
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Plan
from pointsure.evidence.model.step import load_model
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.formats.source import Source
from pointsure.formats.units import in_frame_of, require_same_frame
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import ChangeOptions
from pointsure.registration.settings import first_registration
from pointsure.registration.step import Registering, prepare_registration
from pointsure.summaries.change import ChangeSummary


@job(ChangeOptions)
def change(options: ChangeOptions) -> Result[ChangeSummary]:
    """Measure the movement from ``before`` to ``after`` along the normal, at each core point.

    It takes clouds as ``assess`` does. The result's cloud is the ``core_points``, or else
    ``after``, with ``change_mm``, ``lod95_mm`` and ``significant``. With ``register``, ``before``
    is first brought into the frame of ``after``.
    """
    clouds = {role: Input.of(getattr(options, role), name) for role, name in _ROLES.items()}
    with start_run(options, **clouds) as run:
        given, chosen = _open(clouds, options), options.part(ChangeSettings)
        pipeline = Pipeline(run, given.core or given.after.source, options, _plans(given, chosen))
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            engine, unmoved, pose = work.engine, given.before, None
            after = load_epoch(engine, given.after, None if given.core else work.cloud)
            marks = load_work(engine, given.stable, (), keep=False).cloud if given.stable else None
            if given.registering:
                pose = register_epochs(
                    work, given.registering, unmoved.source, after, chosen, marks
                )
                unmoved = replace(unmoved, source=pose.to_scan_frame(unmoved.source))
            pair = pair_epochs(load_epoch(engine, unmoved), after, work.cloud, chosen, pose)
            level, level_record = find_level(pair, chosen, marks, modelled=bool(given.model))
            results = measure_change(work, pair, level)
            found = find_regions(work, pair, level, results, chosen.least_change_mm or 0)
            finisher = WriteChange.of(results, found.cells, found.regions)
            points = pipeline.write_points(work, [finisher])
            regions = finisher.tally.counted(found.regions)
            summary = ChangeSummary(
                **pipeline.header(work),
                before=pair.before.record,
                after=after.record,
                scales=pair.scales,
                level=level_record,
                counts=finisher.tally.counts(),
                change=finisher.tally.change.statistics(),
                lod95=finisher.tally.lod.statistics(),
                regions=regions,
                volumes=found.volumes,
                unresolved=found.unresolved,
                least_change_mm=chosen.least_change_mm,
                explained_groups=found.explained_groups,
                registration=pose.record if pose else None,
            )
            tables = {"regions": regions_table(regions)} | (pose.tables if pose else {})
            return pipeline.deliver(summary, points, tables)


_ROLES = {
    "before": EARLIER_CLOUD,
    "after": "The later cloud",
    "core_points": "The core points",
    "stable": "The stable ground",
}


@dataclass(frozen=True, kw_only=True)
class _Inputs:
    before: EpochInput
    after: EpochInput
    core: Source | None
    stable: Source | None
    model: TrainedErrorModel | None
    registering: Registering | None


def _open(clouds: Mapping[str, Input], options: ChangeOptions) -> _Inputs:
    model = None if options.model is None else load_model(options.model)
    reading, asked = options.part(Reading), first_registration(options)
    before, after = clouds["before"].open(reading), clouds["after"].open(reading)
    # A list of places, as in a CSV file, is in the scans' coordinates.
    adopt = partial(
        in_frame_of, other=after.template if after.template.crs or asked else before.template
    )
    core, stable = (
        clouds[role].open_any(reading).described(adopt) if clouds[role] else None
        for role in ("core_points", "stable")
    )
    for each in filter(None, (core, stable)):
        require_measurable(each)
    for other in filter(None, (None if asked else before, core, stable)):
        require_same_frame(after.template, other.template)
    learns, estimator = options.lod == "calibrated", model.estimator if model else None
    return _Inputs(
        before=open_epoch(before, learns, estimator),
        after=open_epoch(after, learns, estimator),
        core=core,
        stable=stable,
        model=model,
        registering=prepare_registration(after, before, asked) if asked else None,
    )


def _plans(given: _Inputs, chosen: ChangeSettings) -> list[Plan]:
    others = given.before.source, given.after.source if given.core else None, given.stable
    own = Plan(
        reads=[*NORMALS, *([STATION] if given.core else given.after.reads)],
        writes=CHANGE_TYPES,
        sources=list(filter(None, others)),
        tables=["regions"],
        settings={"change": chosen, "model": given.model.fingerprint() if given.model else None},
    )
    return [own, given.registering.plan] if given.registering else [own]
