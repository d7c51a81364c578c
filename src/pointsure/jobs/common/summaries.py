"""Reading back the summary that a job left beside its output."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.notices import tell, warn
from pointsure.core.plain import from_plain
from pointsure.formats.files import list_clouds
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import describe_file, describe_files, summary_path
from pointsure.summaries.accuracy import AssessSummary, DistanceSummary
from pointsure.summaries.adjustment import AdjustSummary
from pointsure.summaries.change import ChangeSummary
from pointsure.summaries.files import FeaturesSummary, FilterSummary
from pointsure.summaries.labels import PredictSummary
from pointsure.summaries.registration import RegisterSummary
from pointsure.summaries.run import SUMMARY_VERSION, FileRecord, Summary
from pointsure.summaries.study import ValidateSummary

_MOST_BYTES, _LONGEST_CHAIN = 2**26, 20
_JOB_NAMES = "assess, distance, validate, adjust, register, change or segment predict"
_REPORTED: dict[str, type[Summary]] = {
    "assess": AssessSummary,
    "adjust": AdjustSummary,
    "validate": ValidateSummary,
    "distance": DistanceSummary,
    "register": RegisterSummary,
    "change": ChangeSummary,
    "segment predict": PredictSummary,
}
_TYPES = _REPORTED | {"features": FeaturesSummary, "filter": FilterSummary}


@dataclass
class _Version:
    summary_version: int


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
    if not _describes(
        summary, describe_folder(output, summary).sha256 if output.is_dir() else sha256
    ):
        raise InputError(
            f"{path} describes another file: {output} has been changed or replaced since. "
            "Run the job again."
        )
    if (job := summary.run.job) not in _REPORTED:
        raise InputError(
            f"{output} comes from {job}, which has no report. Give an output of {_JOB_NAMES}."
        )
    return summary


def with_other_half(summary: Summary, folder: Path) -> list[Summary]:
    """Put before a summary the latest of the other half, among the jobs that led to its input.

    ``folder`` is where the output lies now.
    """
    labelling, link = isinstance(summary, PredictSummary), summary
    for _ in range(_LONGEST_CHAIN):
        if not (found := _before(link, folder)):
            break
        link, folder = found
        if isinstance(link, PredictSummary) != labelling:
            return [link, summary]
    return [summary]


def summaries_behind(scan: object, inputs: Sequence[FileRecord]) -> Iterator[Summary]:
    """Those of the jobs that led to a scan, as far as they are still beside their outputs."""
    links = [(scan.summary, Path())] if isinstance(scan, Result) else []
    for file in (each for each in inputs if each.role == "scan"):
        with suppress(InputError):  # Other software leaves JSON beside clouds too.
            summary = read_summary(summary_path(Path(file.path)))
            links += [(summary, Path(file.path).parent)] * _describes(summary, file.sha256)
    scans = [Path(each.path) for each in inputs if each.role == "scan"]
    for folder in dict.fromkeys(path.parent for path in scans):
        with suppress(InputError):
            summary = read_summary(summary_path(folder))
            links += [(summary, folder)] * any(path.name in summary.run.files for path in scans)
    for summary, folder in links:
        for _ in range(_LONGEST_CHAIN):
            yield summary
            if not (found := _before(summary, folder, any_job=True)):
                break
            summary, folder = found


def _before(summary: Summary, folder: Path, any_job: bool = False) -> tuple[Summary, Path] | None:
    """The summary of the job that made this one's input, and its folder."""
    run = summary.run
    clouds = [each for each in run.inputs if each.role in ("scan", "cloud")]
    if len(clouds) != 1:
        return None
    given = Path(clouds[0].path)
    # The job may have run in another folder, and its files may have moved since.
    places = [given, folder / given.name]
    if run.output and given.anchor == (then := Path(run.output.path).parent).anchor:
        places.append(folder / os.path.relpath(given, then))
    for path in dict.fromkeys(summary_path(place).resolve() for place in places):
        try:
            earlier = read_summary(path) if path.is_file() else None
        except InputError as error:
            warn(f"The report leaves out the earlier job. {error}")
            continue
        if earlier and (any_job or earlier.run.job in _REPORTED):
            if _describes(earlier, clouds[0].sha256):
                return earlier, path.parent
            tell(f"The report leaves out {path}: {given.name} has changed since.")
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
            return from_plain(_TYPES.get(from_plain(Summary, entries).run.job, Summary), entries)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not from pointsure ({error}). "
            "Copy it again, or run the job again."
        ) from error
    raise InputError(f"{path} was written by a newer pointsure. Upgrade pointsure to read it.")
