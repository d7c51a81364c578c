"""Reading back the summary that a job left beside its output."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.migrations.summaries import SUMMARY_VERSION, migrate_summary
from pointsure.core.notices import tell, warn
from pointsure.core.plain import from_plain
from pointsure.formats.files import list_clouds
from pointsure.jobs.common.run import describe_file, describe_files, summary_path
from pointsure.summaries.accuracy import AssessSummary, DistanceSummary, ValidateSummary
from pointsure.summaries.alignment import AdjustSummary, RegisterSummary
from pointsure.summaries.change import ChangeSummary
from pointsure.summaries.clean import CleanSummary
from pointsure.summaries.coverage import CoverageSummary
from pointsure.summaries.files import FeaturesSummary, FilterSummary
from pointsure.summaries.labels import PredictSummary
from pointsure.summaries.measure import MeasureSummary
from pointsure.summaries.run import FileRecord, RunRecord, Summary

CLOUD_ROLES = ("scan", "cloud")
"""The inputs whose points a job hands on."""

_MOST_BYTES = 2**26
"""A JSON file that is larger is no summary, and is not worth the memory to find that out."""
_JOB_NAMES = (
    "assess, distance, validate, adjust, clean, coverage, measure, register, change or segment "
    "predict"
)
_REPORTED: dict[str, type[Summary]] = {
    "assess": AssessSummary,
    "adjust": AdjustSummary,
    "clean": CleanSummary,
    "validate": ValidateSummary,
    "distance": DistanceSummary,
    "register": RegisterSummary,
    "change": ChangeSummary,
    "coverage": CoverageSummary,
    "measure": MeasureSummary,
    "segment predict": PredictSummary,
}
_TYPES = _REPORTED | {"features": FeaturesSummary, "filter": FilterSummary}


@dataclass
class _Version:
    summary_version: int


@dataclass
class _Job:
    job: str


@dataclass
class _Header:
    run: _Job


def output_files(output: Path) -> list[Path]:
    """Return an output's clouds: itself or, if it is a folder, those that its summary lists."""
    saved = summary_path(output)
    listed = read_summary(saved).run.files if output.is_dir() and saved.is_file() else []
    return [output / Path(name).name for name in listed] or list_clouds(output)


def load_summary(output: Path, sha256: str) -> Summary:
    """The summary of this very output, which has that checksum unless it is a folder."""
    path = summary_path(output)
    if output.suffix.lower() == ".json":
        raise InputError(f"{output} is a summary. Give the cloud beside it, {output.stem}.")
    if not path.is_file():
        raise InputError(
            f"{output} has no summary, {path.name}, beside it. Give an output of {_JOB_NAMES}, "
            "and keep its summary with it."
        )
    summary = read_summary(path)
    if not is_summary_of(output, summary, sha256):
        raise InputError(
            f"{path} describes another file: {output} has been changed or replaced since. "
            "Run the job again."
        )
    if (job := summary.run.job) not in _REPORTED:
        raise InputError(
            f"{output} comes from {job}, which has no report. Give an output of {_JOB_NAMES}."
        )
    return summary


def is_summary_of(output: Path, summary: Summary, sha256: str) -> bool:
    """Whether the output, which has that checksum unless it is a folder, is still the job's."""
    return _describes(
        summary, describe_folder(output, summary).sha256 if output.is_dir() else sha256
    )


def with_other_half(summary: Summary, folder: Path) -> list[Summary]:
    """Put before a summary the latest of the other half, among the jobs that led to its input.

    One half is labels, and the other is all the rest. ``folder`` is where the output lies now.
    """
    for earlier in _earlier(summary, folder):
        if earlier.run.job not in _REPORTED:
            break
        if isinstance(earlier, PredictSummary) != isinstance(summary, PredictSummary):
            return [earlier, summary]
    return [summary]


def summaries_behind(scan: object, inputs: Sequence[FileRecord]) -> Iterator[Summary]:
    """Those of the jobs that led to a scan, as far as they are still beside their outputs.

    Each comes before the one that fed it.
    """
    latest = list(_beside([each for each in inputs if each.role == "scan"]))
    if isinstance(own := getattr(scan, "summary", None), Summary):  # It is an earlier ``Result``.
        latest.insert(0, (own, Path()))
    for summary, folder in latest:
        yield summary
        yield from _earlier(summary, folder)


def _beside(files: Sequence[FileRecord]) -> Iterator[tuple[Summary, Path]]:
    """The summary of each file, and of each folder that lists one of them, with its folder."""
    paths = [Path(file.path) for file in files]
    for file, path in zip(files, paths, strict=True):
        with suppress(InputError):  # Other software leaves JSON beside clouds too.
            if _describes(summary := read_summary(summary_path(path)), file.sha256):
                yield summary, path.parent
    for folder in dict.fromkeys(path.parent for path in paths):
        with suppress(InputError):
            summary = read_summary(summary_path(folder))
            if {path.name for path in paths}.intersection(summary.run.files):
                yield summary, folder


def _earlier(summary: Summary, folder: Path) -> Iterator[Summary]:
    """The summaries of the jobs that led to this one's input, the latest first."""
    seen: set[Path] = set()
    while (found := _summary_of_input(summary.run, folder)) and found[0] not in seen:
        path, summary = found
        seen.add(path)
        folder = path.parent
        yield summary


def _summary_of_input(run: RunRecord, folder: Path) -> tuple[Path, Summary] | None:
    """Only its checksum makes a summary that of the input, wherever it is found."""
    clouds = [each for each in run.inputs if each.role in CLOUD_ROLES]
    if len(clouds) != 1:
        return None
    given = Path(clouds[0].path)
    # The files may have been gathered in one folder since, or moved with all their folders.
    places = [given, folder / given.name]
    if run.output and given.anchor == (then := Path(run.output.path).parent).anchor:
        places.append(folder / os.path.relpath(given, then))
    for path in filter(Path.is_file, dict.fromkeys(summary_path(p).resolve() for p in places)):
        try:
            summary = read_summary(path)
        except InputError as error:
            warn(f"The job that made {given.name} is left out. {error}")
            continue
        if _describes(summary, clouds[0].sha256):
            return path, summary
        tell(f"{path} is left out: {given.name} has changed since.")
    return None


def describe_folder(folder: Path, summary: Summary) -> FileRecord:
    """Describe the clouds that a folder's summary lists, as they are now."""
    files = {name: describe_file("output", folder / name) for name in summary.run.files}
    return describe_files(folder, files)


def _describes(summary: Summary, sha256: str) -> bool:
    return summary.run.output is not None and summary.run.output.sha256 == sha256


def read_summary(path: Path) -> Summary:
    """The summary of a job that writes no cloud is read only as far as its run."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError("it is far too large")
        entries = json.loads(path.read_bytes())
        if from_plain(_Version, entries).summary_version <= SUMMARY_VERSION:
            job = from_plain(_Header, entries).run.job
            return from_plain(_TYPES.get(job, Summary), migrate_summary(entries, job))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not from pointsure ({error}). "
            "Copy it again, or run the job again."
        ) from error
    raise InputError(f"{path} was written by a newer pointsure. Upgrade pointsure to read it.")
