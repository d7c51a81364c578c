"""Reading back the summary that a job left beside its output."""

import json
import os
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.notices import tell, warn
from pointsure.jobs.run import summary_path
from pointsure.report.findings import ACCURACY_JOBS, LABEL_JOB, Json
from pointsure.summaries.run import SUMMARY_VERSION

_MOST_BYTES, _LONGEST_CHAIN = 2**26, 20


def load_summary(output: Path, sha256: str) -> Json:
    """The summary of this very output, which has that checksum."""
    path = summary_path(output)
    if output.suffix.lower() == ".json":
        raise InputError(f"{output} is a summary. Give the cloud beside it, {output.stem}.")
    if not path.is_file():
        raise InputError(
            f"{output} has no summary, {path.name}, beside it. Give an output of assess, validate, "
            "distance or segment predict, and keep its summary with it."
        )
    summary = _read(path)
    if summary["run"]["output"]["sha256"] != sha256:
        raise InputError(
            f"{path} describes another file: {output} has been changed or replaced since. "
            "Run the job again."
        )
    if (job := summary["run"]["job"]) not in (*ACCURACY_JOBS, LABEL_JOB):
        raise InputError(
            f"{output} comes from {job}, which has no report. Give an output of assess, validate, "
            "distance or segment predict."
        )
    return summary


def with_other_half(summary: Json, folder: Path) -> list[Json]:
    """Put before a summary the latest of the other half, among the jobs that led to its input.

    ``folder`` is where the output lies now.
    """
    labelling, link = summary["run"]["job"] == LABEL_JOB, summary
    for _ in range(_LONGEST_CHAIN):
        if not (found := _before(link, folder)):
            break
        link, folder = found
        if (link["run"]["job"] == LABEL_JOB) != labelling:
            return [link, summary]
    return [summary]


def _before(summary: Json, folder: Path) -> tuple[Json, Path] | None:
    """The summary of the job that made this one's input, and its folder."""
    run = summary["run"]
    clouds = [each for each in run["inputs"] if each["role"] in ("scan", "cloud")]
    if len(clouds) != 1 or not run["output"]:
        return None
    given, then = Path(clouds[0]["path"]), Path(run["output"]["path"]).parent
    # The job may have run in another folder, and its files may have moved since.
    places = [given, folder / given.name]
    if given.anchor == then.anchor:
        places.append(folder / os.path.relpath(given, then))
    for path in dict.fromkeys(summary_path(place).resolve() for place in places):
        try:
            earlier = _read(path) if path.is_file() else None
        except InputError as error:
            warn(f"The report leaves out the earlier job. {error}")
            continue
        if earlier and earlier["run"]["job"] in (*ACCURACY_JOBS, LABEL_JOB):
            if earlier["run"]["output"]["sha256"] == clouds[0]["sha256"]:
                return earlier, path.parent
            tell(f"The report leaves out {path}: {given.name} has changed since.")
    return None


def _read(path: Path) -> Json:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError("far too large")
        summary: Json = json.loads(path.read_bytes())
        newer = summary["summary_version"] > SUMMARY_VERSION
        if not newer:
            _ = summary["run"]["job"], summary["run"]["output"]["sha256"]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not from pointsure. Copy it again, or run the job again."
        ) from error
    if newer:
        raise InputError(f"{path} was written by a newer pointsure. Upgrade pointsure to read it.")
    return summary
