"""What every job shares: safe outputs, and a summary that says how the result was made."""

import glob
import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pointsure.core.errors import InputError, OutputError
from pointsure.core.notices import check_cancelled, recording_warnings, warn
from pointsure.core.options import declared
from pointsure.core.outputs import Outputs, writing
from pointsure.core.plain import plain
from pointsure.core.values import File
from pointsure.engine.steps import Attachment, Table
from pointsure.formats.files import FOLDER_SUMMARY
from pointsure.formats.text.table import write_table
from pointsure.jobs.options import JobOptions
from pointsure.summaries.run import FileRecord, RunRecord, Summary

AnySummary = TypeVar("AnySummary", bound=Summary)

_HASHED_BYTES = 2**20

command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


class Run:
    """One job in progress. It never overwrites the ``protected`` files."""

    def __init__(self, job: str, inputs: list[FileRecord], protected: Iterable[Path]) -> None:
        self.inputs, self.outputs, self.warnings = inputs, Outputs(protected), list[str]()
        self._storage_notes: list[str] = []
        self.resumable = True
        """False if an input is no file, and so has no checksum to be recognised by."""
        self.job, self._started, self._clock = job, datetime.now(UTC), time.perf_counter()
        self.fingerprint: str | None = None
        self._main: Path | None = None
        self._cloud_drafts: dict[Path, Path] = {}
        self._summary_draft: Path | None = None
        self._table_drafts: dict[str, Path] = {}

    def main_output(self, path: Path, tables: Iterable[str] = ()) -> Path:
        """Reserve the output, and the summary and tables beside it. Return the draft to write."""
        self._main, self._cloud_drafts = path, {path: self.outputs.add(path)}
        self._add_beside(path, tables)
        return self._cloud_drafts[path]

    def folder_output(self, folder: Path, paths: list[Path], tables: Iterable[str]) -> list[Path]:
        """Reserve clouds in a folder, with one summary and its tables. Return their drafts."""
        self._main = self.outputs.add_folder(folder)
        self._add_beside(folder / FOLDER_SUMMARY, tables)
        self._cloud_drafts = {path: self.outputs.add(path, among_many=True) for path in paths}
        return list(self._cloud_drafts.values())

    def _add_beside(self, path: Path, tables: Iterable[str]) -> None:
        self._summary_draft = self.outputs.add(path.with_name(f"{path.name}.json"))
        endings = {name: name if "." in name else f"{name}.csv" for name in tables}
        paths = {name: path.with_name(f"{path.name}.{end}") for name, end in endings.items()}
        self._table_drafts = {name: self.outputs.add(table) for name, table in paths.items()}
        found = path.parent.glob(f"{glob.escape(path.name)}.*.*")
        beside = [each for each in found if each.suffix in (".csv", ".bcf")]
        for old in sorted(set(beside) - set(paths.values())):
            warn(f"{old} is from an earlier run, and does not describe the new {path.name}.")

    def report_output(self, path: Path | None) -> Path | None:
        """Reserve the report, if one is asked for. Return the draft to write."""
        # A slip of the name must not put a page in the place of a cloud.
        if path and path.suffix.lower() not in (".html", ".htm"):
            raise OutputError(f"{path} is no name for a report. End it in .html.")
        return path and self.outputs.add(path)

    @contextmanager
    def storing(self) -> Iterator[None]:
        """The block's warnings are about the outputs, and do not bear on the result.

        Planning an output may read the inputs, so one that names only an input still does.
        """
        first = len(self.warnings)
        yield
        for warning in self.warnings[first:]:
            rest = warning
            for each in self.inputs:
                rest = rest.replace(each.path, "")
            if rest == warning or (self._main and str(self._main) in rest):
                self._storage_notes.append(warning)

    def identity(self, **settings: Any) -> object:
        """Return all that the results depend on, by which a stopped run is recognised, or None."""
        checksums = [(each.role, each.sha256) for each in self.inputs]
        return [self.job, checksums, plain(settings)] if self.resumable else None

    def record(self, **settings: Any) -> RunRecord:
        """Describe the run so far. Call it last, when every warning is in."""
        clouds = {path.name: describe_file("output", d) for path, d in self._cloud_drafts.items()}
        listed = dict.fromkeys(path.name for path in self._cloud_drafts if path != self._main)
        return RunRecord(
            job=self.job,
            command=command_line.get(),
            started=self._started.isoformat(timespec="seconds"),
            seconds=round(time.perf_counter() - self._clock, 2),
            inputs=self.inputs,
            output=describe_files(self._main, clouds) if self._main else None,
            settings=plain(settings),
            warnings=list(self.warnings),
            storage_notes=list(self._storage_notes),
            files=list(listed),
            fingerprint=self.fingerprint,
            checksums={n: each.sha256 for n, each in clouds.items() if n in listed},
        )

    def brought_up_to_date(self, summary: AnySummary) -> AnySummary:
        """Return the summary with every warning and every file, as they stand now."""
        notes = list(self._storage_notes)
        record = replace(summary.run, warnings=list(self.warnings), storage_notes=notes)
        changes: dict[str, Any] = {"run": record, "written": self.outputs.paths}
        return replace(summary, **changes)

    def finish(
        self, summary: AnySummary, tables: Mapping[str, Attachment] | None = None
    ) -> AnySummary:
        """Save the summary and the tables beside the main output, if there is one."""
        for name, draft in self._table_drafts.items():
            if isinstance(content := (tables or {})[name], Table):
                write_table(draft, *content)
            else:
                with writing(draft):
                    draft.write_bytes(content)
        if self._summary_draft:
            with writing(self._summary_draft):
                self._summary_draft.write_text(to_json(summary) + "\n", encoding="utf-8")
        return summary


@contextmanager
def start_run(options: JobOptions, /, **inputs: Iterable[Path]) -> Iterator[Run]:
    """Run a job on its clouds, given by role. Its outputs appear only if it ends well.

    The other input files are known from the options.
    """
    files = [(role, path) for role, paths in inputs.items() for path in paths]
    for name, each in declared(type(options)).items():
        kind, value = each.option.kind, getattr(options, name)
        if isinstance(kind, File) and kind.is_input and isinstance(value, Path):
            files.append((name, value))
    run = Run(options.job, [describe_file(*each) for each in files], [path for _, path in files])
    run.resumable = all(any(paths) for paths in inputs.values() if paths)
    with recording_warnings() as run.warnings, run.outputs:
        yield run


def is_folder(output: Path) -> bool:
    """An output is a folder if it is one already, or if its name has no suffix."""
    return not output.suffix or output.is_dir()


def summary_path(output: Path) -> Path:
    named = output / FOLDER_SUMMARY if output.is_dir() else output
    return named.with_name(named.name + ".json")


def to_json(summary: object) -> str:
    return json.dumps(plain(summary), indent=1, allow_nan=False)


def describe_files(output: Path, files: Mapping[str, FileRecord]) -> FileRecord:
    """Describe an output from its clouds, by name. A folder's checksum is that of their list."""
    if not output.is_dir():
        return replace(files[output.name], path=str(output))
    listed = json.dumps(sorted((name, each.sha256) for name, each in files.items()))
    size = sum(each.bytes for each in files.values())
    return FileRecord("output", str(output), size, hashlib.sha256(listed.encode()).hexdigest())


def describe_file(role: str, path: Path) -> FileRecord:
    try:
        with path.open("rb") as file:
            checksum = hashlib.sha256()
            while block := file.read(_HASHED_BYTES):
                checksum.update(block)
                check_cancelled()
        return FileRecord(role, str(path), path.stat().st_size, checksum.hexdigest())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
