"""What a job returns: its summary, and its cloud with the new fields."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Generic

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.engine.inputs import without_flagged
from pointsure.engine.runner import Engine
from pointsure.engine.steps import Attachment, FieldTypes
from pointsure.formats.source import Source
from pointsure.jobs.common.destination import Destination, Narrow
from pointsure.jobs.common.run import AnySummary, Run
from pointsure.jobs.common.styles import Shown
from pointsure.jobs.delivery.fields import left_out, without
from pointsure.jobs.delivery.settings import FieldChoice
from pointsure.reporting.terminal import describe

_WITHOUT_REPORT = ("info", "filter", "features", "export", "report")


@dataclass(frozen=True, eq=False)
class Points:
    """A job's cloud, before and after it was given the ``new`` fields."""

    before: Source
    after: Source
    new: FieldTypes
    largest_class: int | None = None
    drop_by: str | None = None
    """A new field. The points that have it set show in the report, but are not handed on."""

    def write(self, destination: Destination, narrow: Narrow, engine: Engine | None = None) -> None:
        if self.drop_by:
            narrow = partial(_without_field, self.drop_by, narrow)
            destination.write(self.before, self.after, self.new, narrow, choose=self._kept)
        else:
            destination.write(self.before, self.after, self.new, narrow, engine=engine)

    def kept_chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        """Yield each point that is handed on, once."""
        if not self.drop_by:
            return self.after.distinct_chunks(size, fields)
        return map(self._kept, self.after.distinct_chunks(size, [*fields, self.drop_by]))

    def kept(self) -> Source:
        return without_flagged(self.after, self.drop_by) if self.drop_by else self.after

    def _kept(self, chunk: Cloud) -> Cloud:
        return chunk.select(chunk.fields[self.drop_by or ""] == 0)


def _without_field(
    name: str, narrow: Narrow, source: Source, new: FieldTypes
) -> tuple[Source, FieldTypes]:
    return without([name], *narrow(source, new))


class Result(Generic[AnySummary]):
    """The result of a job. Printing it shows what the command prints.

    ``summary`` holds the figures and the verdict. A cloud too large for memory waits on disk
    until ``cloud`` is asked for; ``write`` and ``report`` never load it whole.
    """

    def __init__(
        self,
        _summary: AnySummary,
        _points: Callable[[], Points] | None = None,
        _tables: Mapping[str, Attachment] | None = None,
    ) -> None:
        self._summary, self._find_points, self._tables = _summary, _points, _tables or {}
        self._inputs = [Path(each.path).resolve() for each in _summary.run.inputs]

    @property
    def summary(self) -> AnySummary:
        """The figures, as typed entries. ``summary.to_dict()`` is what ``--json`` prints."""
        return self._summary

    @cached_property
    def cloud(self) -> Cloud:
        """The input, point for point, with the new fields. ``clean`` and ``filter`` drop some."""
        return self._open().read()

    def details(self) -> str:
        """Return the answer with every table, as ``--details`` prints it."""
        return describe(self.summary, details=True)

    def write(
        self,
        path: str | PathLike[str],
        *,
        fields: Sequence[str] | None = None,
        drop_fields: Sequence[str] | None = None,
    ) -> None:
        """Write the cloud, with its summary and its tables beside it, as the command does.

        ``fields`` and ``drop_fields`` choose what is written, in place of the job's own choice.
        A name that ends in .copc.laz gives COPC, ordered by place, with a QGIS style beside it.
        """
        path, points, record = Path(path), self._points(), self.summary.run
        if fields is not None or drop_fields is not None:
            choice = FieldChoice.of({"fields": fields, "drop_fields": drop_fields})
            names = sorted(left_out(choice, points.before, points.new))
            record = replace(record, settings=record.settings | {"left_out": names})
        narrow = partial(without, record.settings.get("left_out", ()))
        run = Run(record.job, record.inputs, self._inputs)
        with run.outputs:
            destination = Destination(run, path, points.before, self._tables, points.largest_class)
            destination.check(points.before, points.new, narrow)
            points.write(destination, narrow)
            destination.write_style(Shown(self.summary, points.after))
            changes: dict[str, Any] = {"written": run.outputs.paths}
            now = run.record()
            record = replace(record, output=now.output, files=now.files, checksums=now.checksums)
            run.finish(replace(self.summary, run=record, **changes), self._tables)

    def report(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        note: str | None = None,
        project: str | None = None,
        client: str | None = None,
        author: str | None = None,
    ) -> None:
        """Write one self-contained HTML page for a client."""
        from pointsure.jobs.common.page import write_report
        from pointsure.reporting.page import Heading

        if self.summary.run.job in _WITHOUT_REPORT:
            raise InputError(f"{self.summary.run.job} has no report. Print its result instead.")
        run = Run("report", [], self._inputs)
        with run.outputs:
            draft = run.report_output(Path(path))
            assert draft
            points = self._points().after if self._find_points else None
            write_report(self.summary, points, draft, Heading(title, note, project, client, author))

    def __repr__(self) -> str:
        return describe(self.summary)

    def _repr_html_(self) -> str:
        from pointsure.reporting.page import html_fragment

        return html_fragment(self.summary)

    def _open(self) -> Source:
        return self._points().kept()

    def _points(self) -> Points:
        if self._find_points is None:
            raise InputError(f"{self.summary.run.job} gives no cloud. Read the result's summary.")
        return self._find_points()
