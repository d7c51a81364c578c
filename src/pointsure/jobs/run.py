"""What every job shares: safe outputs, and a summary that says how the result was made."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pointsure.core.errors import InputError, OutputError
from pointsure.core.notices import recording_warnings, warn
from pointsure.core.outputs import Outputs
from pointsure.core.plain import plain
from pointsure.summaries.run import FileRecord, RunRecord, Summary

command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


AnySummary = TypeVar("AnySummary", bound=Summary)


class Run:
    """One job in progress."""

    def __init__(self, job: str, inputs: dict[str, list[Path]], warnings: list[str]) -> None:
        self._job, self._warnings = job, warnings
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        self._summary_draft: Path | None = None
        self._main: tuple[Path, Path] | None = None
        self.inputs = [
            describe_file(role, path) for role, paths in inputs.items() for path in paths
        ]
        self.outputs = Outputs(path for paths in inputs.values() for path in paths)

    def main_output(self, path: Path) -> Path:
        """Reserve the output and the summary beside it. Return the draft to write."""
        draft = self.outputs.add(path)
        self._main, self._summary_draft = (path, draft), self.outputs.add(summary_path(path))
        return draft

    def report_output(self, path: Path | None) -> Path | None:
        """Reserve the report, if one is asked for. Return the draft to write."""
        # A slip of the name must not put a page in the place of a cloud.
        if path and path.suffix.lower() not in (".html", ".htm"):
            raise OutputError(f"{path} is no name for a report. End it in .html.")
        return path and self.outputs.add(path)

    def regions_output(self, output: Path, wanted: bool = True) -> Path | None:
        """Reserve the table of regions beside the output. Return the draft to write."""
        path = output.with_name(f"{output.name}.regions.csv")
        if not wanted and path.exists():
            warn(f"{path} is from an earlier run, and does not describe the new {output.name}.")
        return self.outputs.add(path) if wanted else None

    def identity(self, **settings: Any) -> object:
        """All that the results depend on, by which a stopped run is recognised."""
        return [self._job, [(each.role, each.sha256) for each in self.inputs], plain(settings)]

    def record(self, **settings: Any) -> RunRecord:
        """Describe the run so far. Call it last, when every warning is in."""
        output = None
        if self._main is not None:
            output = replace(describe_file("output", self._main[1]), path=str(self._main[0]))
        return RunRecord(
            job=self._job,
            command=command_line.get(),
            started=self._started.isoformat(timespec="seconds"),
            seconds=round(time.perf_counter() - self._clock, 2),
            inputs=self.inputs,
            output=output,
            settings=plain(settings),
            warnings=list(self._warnings),
        )

    def finish(self, summary: AnySummary) -> AnySummary:
        """Save the summary beside the main output, if there is one."""
        if self._summary_draft is not None:
            self._summary_draft.write_text(to_json(summary) + "\n", encoding="utf-8")
        return summary


@contextmanager
def start_run(job: str, **inputs: Iterable[Path]) -> Iterator[Run]:
    """Run a job on input files, given by role. Its outputs appear only if it ends well."""
    with recording_warnings() as warnings:
        run = Run(job, {role: list(paths) for role, paths in inputs.items()}, warnings)
        with run.outputs:
            yield run


def summary_path(output: Path) -> Path:
    return output.with_name(output.name + ".json")


def to_json(summary: object) -> str:
    return json.dumps(plain(summary), indent=1, allow_nan=False)


def describe_file(role: str, path: Path) -> FileRecord:
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        return FileRecord(role, str(path), path.stat().st_size, checksum)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
