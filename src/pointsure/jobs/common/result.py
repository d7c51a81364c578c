"""What a job returns: its summary, and its cloud with the new fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Generic

from pointsure.core.cloud import Cloud
from pointsure.formats.source import Source
from pointsure.jobs.common.destination import Destination
from pointsure.jobs.common.run import AnySummary, Attachment, Run
from pointsure.jobs.delivery.fields import left_out, without
from pointsure.jobs.delivery.settings import Delivery, Names
from pointsure.reporting.terminal import describe


@dataclass(frozen=True, eq=False)
class Points:
    """A job's cloud, before and after it was given the ``new`` fields."""

    before: Source
    after: Source
    new: Mapping[str, Any]
    largest_class: int | None = None


class Result(Generic[AnySummary]):
    """The result of a job. Printing it shows what the command prints.

    ``summary`` holds the figures and the verdict. A cloud too large for memory waits on disk
    until ``cloud`` is asked for; ``write`` and ``report`` never load it whole.
    """

    def __init__(
        self, _summary: AnySummary, _points: Callable[[], Points], _tables: Mapping[str, Attachment]
    ) -> None:
        self._summary, self._points, self._tables = _summary, _points, _tables
        self._inputs = [Path(each.path).resolve() for each in _summary.run.inputs]

    @property
    def summary(self) -> AnySummary:
        """The figures, as typed entries. ``summary.to_dict()`` is what ``--json`` prints."""
        return self._summary

    @cached_property
    def cloud(self) -> Cloud:
        """The input, point for point, with the new fields."""
        return self._open().read()

    def write(
        self, path: str | PathLike[str], *, fields: Names = None, drop_fields: Names = None
    ) -> None:
        """Write the cloud, with its summary and its tables beside it, as the command does.

        ``fields`` and ``drop_fields`` choose what is written, in place of the job's own choice.
        """
        path, points, record = Path(path), self._points(), self.summary.run
        if fields is not None or drop_fields is not None:
            names = sorted(left_out(Delivery(fields, drop_fields), points.before, points.new))
            record = replace(record, settings=record.settings | {"left_out": names})
        narrow = partial(without, record.settings.get("left_out", ()))
        run = Run(record.job, record.inputs, self._inputs)
        with run.outputs:
            destination = Destination(run, path, points.before, self._tables, points.largest_class)
            destination.check(points.before, points.new, narrow)
            destination.write(points.before, points.after, points.new, narrow)
            changes: dict[str, Any] = {"written": run.outputs.paths}
            record = replace(record, output=run.describe_output())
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
        from pointsure.jobs.report import Heading, write_report

        run = Run("report", [], self._inputs)
        with run.outputs:
            draft = run.report_output(Path(path))
            assert draft
            write_report(
                self.summary, self._open(), draft, Heading(title, note, project, client, author)
            )

    def __repr__(self) -> str:
        return describe(self.summary)

    def _repr_html_(self) -> str:
        from pointsure.reporting.page import html_fragment

        return html_fragment(self.summary)

    def _open(self) -> Source:
        return self._points().after
