"""The one way that a list of steps becomes a ``Result``, with its files if any are asked for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pointsure.core.cloud import WITHHELD, Fields, warn_of_stale
from pointsure.core.errors import InputError
from pointsure.core.outputs import Outputs
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.settings import MAX_TILE_POINTS, Tiling
from pointsure.engine.steps import Step
from pointsure.engine.tiles import StoredSets
from pointsure.formats.files import open_cloud
from pointsure.formats.source import Source
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.destination import Destination
from pointsure.jobs.common.inputs import describe_cloud, load_cloud
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.repeats import attachments_in, finished_before
from pointsure.jobs.common.result import Points, Result
from pointsure.jobs.common.run import (
    AnySummary,
    Attachment,
    MaybePath,
    Run,
    as_path,
    describe_file,
    describe_files,
)
from pointsure.jobs.delivery.deliverer import Deliverer
from pointsure.summaries.run import RunRecord


class JobStep(Step):
    """A step that also has a part in the job's files and in its summary."""

    outdates: Collection[str] = ()
    """Fields of an earlier run that may disagree with this step's, if they are not replaced."""
    tables: Mapping[str, Callable[[], Attachment]] = {}
    settings: Mapping[str, Any] = {}
    """All that its results depend on, but for the input files. The summary records it."""

    def reserve(self, outputs: Outputs) -> None:
        """Reserve any files of its own, before the work starts."""

    def summary(self) -> dict[str, Any]:
        """Return its entries of the summary. Every chunk has been finished by then."""
        return {}


def run_steps(
    run: Run,
    scan: Source,
    steps: Sequence[JobStep],
    summarise: Callable[..., AnySummary],
    options: Options,
    *,
    output: MaybePath = None,
    report: MaybePath = None,
    skip: str | None = WITHHELD,
    largest_class: int | None = None,
) -> Result[AnySummary]:
    """Run the steps over the scan, and write what is asked for.

    ``summarise`` is given ``run``, ``scan``, ``frame``, ``written`` and the steps' entries.
    """
    output, table_makers = as_path(output), _merged(step.tables for step in steps)
    destination = Destination(run, output, scan, table_makers, largest_class) if output else None
    for step in steps:
        step.reserve(run.outputs)
    report_draft = run.report_output(as_path(report))
    new = _merged(step.writes for step in steps)
    deliverer = Deliverer(run, options.delivery, scan, new)
    if destination:
        destination.check(scan, new, deliverer.narrowed)
    warn_of_stale(scan.template, [name for step in steps for name in step.outdates], new)
    settings = _merged(step.settings for step in steps) | {"reading": options.reading}
    if destination and (
        earlier := finished_before(run, destination.output, settings, options.delivery)
    ):
        files = _written_points(destination, earlier.run, scan)
        return Result(earlier, files, attachments_in(destination.output))

    with Engine(options.tiling, output, run.identity(**settings)) as engine:
        _require_room(engine, [scan, *(s for step in steps for s in step.sources)], output, new)
        cloud, results = examine(engine, scan, steps, skip, keep=True)
        new = _merged(step.writes for step in steps)
        after = engine.finish(cloud, results)
        if destination:
            destination.write(cloud.source, after, new, deliverer.narrowed, engine=engine)
        deliverer.write_raster(after)

        entries = _merged(step.summary() for step in steps)
        tables = {name: make() for name, make in table_makers.items()}
        summary = summarise(
            run=run.record(**settings, **deliverer.settings),
            scan=describe_cloud(cloud),
            frame=describe_frame(scan.template),
            written=run.outputs.paths,
            **entries,
        )
        summary = deliverer.write_tables(summary)
        if report_draft:
            from pointsure.jobs.report import write_report

            write_report(summary, after, report_draft)
        run.finish(summary, tables)
        # Once a large cloud is written, the output takes the place of the work folder.
        if destination and engine.on_disk(scan) and not deliverer.left_out:
            return Result(summary, _written_points(destination, summary.run, scan), tables)
        if engine.on_disk(scan):
            engine.hand_over(after)
        return Result(summary, partial(Points, cloud.source, after, new, largest_class), tables)


def examine(
    engine: Engine,
    scan: Source,
    steps: Sequence[Step],
    skip: str | None = WITHHELD,
    keep: bool = False,
) -> tuple[TiledCloud, dict[Step, StoredSets | None]]:
    """Load the scan, and run each step on its tiles. A job that writes no cloud needs no more."""
    reads = dict.fromkeys(name for step in steps for name in step.reads)
    cloud = load_cloud(engine, scan, Selection(tuple(reads), skip, keep))
    return cloud, {step: step.run(engine, cloud) for step in steps}


def compute_fields(scan: Source, steps: Sequence[Step], skip: str | None = WITHHELD) -> Fields:
    """Return only the steps' new fields, for a cloud that is in memory and stays there."""
    with Engine(Tiling(MAX_TILE_POINTS), None, None) as engine:
        cloud, results = examine(engine, scan, steps, skip, keep=True)
        after = engine.finish(cloud, results)
        return after.read(_merged(step.writes for step in steps)).fields


def _merged(parts: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: value for part in parts for name, value in part.items()}


def _written_points(
    destination: Destination, record: RunRecord, scan: Source
) -> Callable[[], Points]:
    """Return a function that opens the output, unless a later run has replaced it."""
    output, paths = destination.output.resolve(), destination.paths
    # PLY, PCD and CSV files do not keep their units.
    units = [unit for unit in (scan.template.horizontal_unit, scan.template.vertical_unit) if unit]

    def reopen() -> Points:
        now = describe_files(output, {path.name: describe_file("output", path) for path in paths})
        if record.output and now.sha256 != record.output.sha256:
            raise InputError(
                f"{output} has changed, and it held the points of this result. "
                "Run the job again, with an output of its own."
            )
        source = open_cloud(paths, units=",".join(units) or None)
        return Points(source, source, {})

    return reopen


def _require_room(
    engine: Engine, sources: list[Source], output: Path | None, new: Mapping[str, DTypeLike]
) -> None:
    scan, output_bytes = sources[0], 0
    new_bytes = sum(np.dtype(kind).itemsize for kind in new.values())
    own_bytes = sum(empty.dtype.itemsize for empty in scan.template.fields.values())
    if output:
        suffix = output.suffix.lower()
        output_bytes = int(
            scan.point_count * (24 + own_bytes) * {".laz": 0.2, ".csv": 3}.get(suffix, 1)
        )
        if scan.paths and all(path.suffix.lower() == suffix or not suffix for path in scan.paths):
            output_bytes = sum(path.stat().st_size for path in scan.paths)
        output_bytes += scan.point_count * new_bytes
    engine.require_room(sources, own_bytes + new_bytes, output_bytes)
