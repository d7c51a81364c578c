"""What every job on a cloud does round its own steps: reserve, load, write and deliver."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from pointsure._version import __version__
from pointsure.core.cloud import Cloud, warn_of_stale
from pointsure.core.errors import InputError
from pointsure.core.notices import stage, tell, warn
from pointsure.core.options import as_path
from pointsure.core.outputs import is_copc
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.engine.inputs import CloudRecord, describe_cloud, load_work
from pointsure.engine.runner import Engine, Work
from pointsure.engine.settings import Reading, Tiling
from pointsure.engine.steps import Attachment, FieldTypes, Finisher, Plan, joined_plans, merged
from pointsure.formats.files import FOLDER_SUMMARY, open_cloud
from pointsure.formats.source import Source
from pointsure.formats.units import Frame, describe_frame
from pointsure.jobs.common.deliverer import Deliverer
from pointsure.jobs.common.destination import Destination
from pointsure.jobs.common.result import Points, Result
from pointsure.jobs.common.run import (
    AnySummary,
    Run,
    command_line,
    describe_file,
    describe_files,
    summary_path,
    to_json,
)
from pointsure.jobs.common.styles import Shown
from pointsure.jobs.common.summaries import describe_folder, read_summary
from pointsure.jobs.delivery.settings import Delivery
from pointsure.jobs.options import JobOptions, Writing
from pointsure.summaries.run import RunRecord

Choose = Callable[[Cloud], Cloud]


class Header(TypedDict):
    """The entries that the summary of every job on a scan has."""

    run: RunRecord
    scan: CloudRecord
    frame: Frame
    written: list[Path]


class Pipeline:
    """Making one reserves every output, and checks that each can hold what the plans write."""

    def __init__(
        self,
        run: Run,
        scan: Source,
        options: JobOptions,
        plans: Sequence[Plan],
        *,
        tiling: Tiling | None = None,
        largest_class: int | None = None,
        drop_by: str | None = None,
    ) -> None:
        """Points that have the new field ``drop_by`` set are not written, and nor is that field."""
        self._drop_by = drop_by
        self._tiling = tiling or options.part(Tiling)
        plan, writing = joined_plans(plans), options.part(Writing)
        self._run, self._scan, self._options, self._plan = run, scan, options, plan
        self._output, self._largest_class = as_path(writing.output), largest_class
        self._destination = None
        with run.storing():
            if self._output:
                self._destination = Destination(run, self._output, scan, plan.tables, largest_class)
            self._drafts = {path: run.outputs.add(path) for path in plan.files}
            self._report_draft = run.report_output(as_path(writing.report))
            self._deliverer = Deliverer(run, options.part(Delivery), scan, plan.writes, drop_by)
            if self._destination:
                self._destination.check(scan, plan.writes, self._deliverer.narrowed)
        warn_of_stale(scan.template, plan.outdates, plan.writes)
        self._settings = {**plan.settings, "reading": options.part(Reading)}

    def finished_before(self) -> Result[Any] | None:
        """Return the earlier result, if a folder holds that of this very run."""
        if not self._destination:
            return None
        folder, asked = self._destination.output, (self._settings, self._options.part(Delivery))
        if (earlier := _earlier_summary(self._run, folder, asked)) is None:
            return None
        files = folder.glob(f"{FOLDER_SUMMARY}.*.*")
        tables = {file.name.partition(".")[2]: file.read_bytes() for file in files}
        return Result(earlier, _written_points(self._destination, earlier.run, self._scan), tables)

    @contextmanager
    def load(self) -> Iterator[Work]:
        """Decode the scan once, and cut it into tiles."""
        plan = self._plan
        with Engine(self._tiling, self._output, self._run.identity(**self._settings)) as engine:
            _require_room(engine, [self._scan, *plan.sources], self._output, plan.writes)
            yield replace(load_work(engine, self._scan, plan.reads), drafts=self._drafts)

    def write_points(self, work: Work, finishers: Sequence[Finisher]) -> Points:
        """Give each point its new fields, in input order, and write the cloud and the raster."""
        before, after = work.cloud.source, work.engine.finish(work.cloud, finishers)
        new = merged(each.writes for each in finishers)
        points = Points(before, after, new, self._largest_class, self._drop_by)
        if self._destination:
            points.write(self._destination, self._deliverer.narrowed, work.engine)
        self._deliverer.write_raster(after, points.kept_chunks)
        if not self._output_holds_all:
            work.engine.hand_over(after)
        return points

    def write_chosen(self, choose: Choose, choose_again: Choose) -> None:
        """Write some of the scan's points as they are read, with no tiles and no new fields."""
        scan = self._scan
        if self._destination:
            self._destination.write(scan, scan, {}, self._deliverer.narrowed, choose=choose)
        else:
            with stage("Choosing points", scan.point_count) as advance:
                for chunk in scan.chunks(CHUNK_POINTS):
                    choose(chunk)
                    advance(len(chunk))
        self._deliverer.write_raster(
            scan, lambda size, _: map(choose_again, scan.distinct_chunks(size))
        )

    def record(self) -> RunRecord:
        return self._run.record(**self._settings, **self._deliverer.settings)

    def header(self, work: Work) -> Header:
        return Header(
            run=self.record(),
            scan=describe_cloud(work.cloud),
            frame=describe_frame(self._scan.template),
            written=self._run.outputs.paths,
        )

    def deliver(
        self,
        summary: AnySummary,
        points: Points | Callable[[], Points],
        tables: Mapping[str, Attachment] | None = None,
    ) -> Result[AnySummary]:
        """Write the summary, its tables, the styles and the report."""
        source = points.after if isinstance(points, Points) else self._scan
        shown = Shown(summary, source, getattr(self._options, "cloud", None))
        if self._destination:
            self._destination.write_style(shown)
        self._deliverer.write_style(shown)
        summary = self._deliverer.write_tables(summary)
        if self._report_draft and isinstance(points, Points):
            from pointsure.jobs.common.page import write_report

            write_report(summary, points.after, self._report_draft)
        self._run.finish(summary, tables)
        if (
            self._destination
            and self._output_holds_all
            and self._tiling.on_disk(self._scan.point_count)
        ):
            points = _written_points(self._destination, summary.run, self._scan)
        return Result(summary, points if callable(points) else lambda: points, tables)

    @property
    def _output_holds_all(self) -> bool:
        """Then the output of a large cloud takes the place of the work folder."""
        in_order = self._destination is not None and self._destination.keeps_order
        return in_order and not self._deliverer.left_out


def _earlier_summary(run: Run, output: Path, settings: object) -> Any:
    """Return it if nothing has changed since. Then the run writes nothing."""
    if not (output.is_dir() and run.resumable):
        return None
    asked = run.identity(), __version__, command_line.get(), settings, run.inputs, run.outputs.paths
    run.fingerprint = hashlib.sha256(to_json(asked).encode()).hexdigest()
    with suppress(InputError):
        earlier: Any = read_summary(summary_path(output))
        then, written = earlier.run, getattr(earlier, "written", [])
        # The summary is written last, so a newer report or model comes from another run.
        ended = summary_path(output).stat().st_mtime_ns
        if (
            then.fingerprint == run.fingerprint
            and all(path.is_file() and path.stat().st_mtime_ns <= ended for path in written)
            and then.output == describe_folder(output, earlier)
        ):
            run.outputs.abandon()
            for message in then.warnings:
                warn(message)
            tell(f"Nothing has changed since {output} was written, so no work is repeated.")
            return earlier
    return None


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
    engine: Engine, sources: list[Source], output: Path | None, new: FieldTypes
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
        if is_copc(output):  # Its points wait beside it, uncompressed and numbered.
            output_bytes += scan.point_count * (max(12 + own_bytes, 30) + new_bytes + 8)
    engine.require_room(sources, own_bytes + new_bytes, output_bytes)
