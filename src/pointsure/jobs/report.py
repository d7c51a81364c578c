"""Writing the HTML report, for a job in progress or for an earlier output."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

from jinja2 import UndefinedError

from pointsure.acceptance.tally import ClassTally
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, PointsureError
from pointsure.core.notices import Listener, listening, stage
from pointsure.core.plain import plain
from pointsure.formats.files import open_cloud, source_of
from pointsure.formats.source import Source
from pointsure.jobs.run import start_run, summary_path
from pointsure.jobs.summaries import load_summary, with_other_half
from pointsure.report.findings import Findings, Json
from pointsure.report.page import Heading, render
from pointsure.report.sample import Sample, draw_sample
from pointsure.summaries.files import ReportSummary
from pointsure.summaries.run import Summary

_CHUNK_POINTS = 100_000
_SIMULATORS_FIELD = "true_error_mm"


def report(
    output: Path,
    page: Path,
    *,
    title: str | None = None,
    note: str | None = None,
    class_names: Mapping[int, str] | None = None,
    class_field: str | None = None,
) -> ReportSummary:
    """Report on the output of an earlier job, from the summary beside it."""
    saved = summary_path(output)
    with start_run("report", cloud=[output], summary=[saved] * saved.is_file()) as run:
        draft = cast(Path, run.report_output(page))
        summary = load_summary(output, run.inputs[0].sha256)
        with _blaming(saved):
            findings = Findings(with_other_half(summary, output.parent), class_names or {})
            classes = _write(findings, output, draft, Heading(title, note), class_field)
        return ReportSummary(
            run=run.record(title=title, note=note, class_names=dict(findings.class_names)),
            jobs=[each["run"]["job"] for each in findings.summaries],
            classes=classes,
            written=run.outputs.paths,
        )


def write_report(
    summary: Summary,
    cloud: Path | Cloud | None,
    draft: Path,
    *,
    title: str | None = None,
    note: str | None = None,
    class_names: Mapping[int, str] | None = None,
) -> None:
    """Report on a job in progress. ``cloud`` is the draft of its output, or a sample of it."""
    folder = cloud.parent if isinstance(cloud, Path) else Path()
    findings = Findings(with_other_half(plain(summary), folder), class_names or {})
    _write(findings, cloud, draft, Heading(title, note))


def _write(
    findings: Findings,
    cloud: Path | Cloud | None,
    draft: Path,
    heading: Heading,
    class_field: str | None = None,
) -> Json | None:
    sample, classes = None, (findings.accuracy or {}).get("classes")
    if cloud is not None:
        with listening(_Deaf()):
            source = source_of(cloud) if isinstance(cloud, Cloud) else open_cloud(cloud)
        heading = replace(heading, simulated=_SIMULATORS_FIELD in source.template.fields)
        # Labels given after the error was assessed are not in its summary.
        labelled_last = findings.of("assess", "distance") and findings.labels
        if labelled_last and findings.summaries[-1] is findings.labels:
            class_field = class_field or "label"
        wanted = class_field and findings.of("assess", "distance")
        tally = ClassTally(source.template, class_field) if wanted else None
        sample = _survey(findings, source, tally)
        classes = plain(tally.classes()) if tally else classes
    with (
        stage("Drawing the report"),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(render(findings, sample, classes, heading))
    return classes


def _survey(findings: Findings, source: Source, tally: ClassTally | None) -> Sample:
    names, frame = findings.field_names, findings.frame or {}
    if missing := [name for name in names if name not in source.template.fields]:
        raise InputError(f"{source.name} lacks {', '.join(missing)}. Run its job again.")
    # PLY, PCD and CSV files do not keep their units.
    units = {name: frame[name] for name in ("horizontal_unit", "vertical_unit")}

    def chunks() -> Iterator[Cloud]:
        for chunk in source.chunks(
            _CHUNK_POINTS, [*{*names, *(tally.source.needed if tally else ())}]
        ):
            if tally:
                tally.add(chunk, chunk.fields)
            yield findings.with_judged(replace(chunk, **units))
            advance(len(chunk))

    with stage("Sampling for the report", source.point_count) as advance:
        return draw_sample(chunks(), source.point_count, len(names), findings.regions)


class _Deaf(Listener):
    """The job itself has warned of its points, and under their file's real name."""

    def warn(self, message: str) -> None:
        pass


@contextmanager
def _blaming(summary: Path) -> Iterator[None]:
    try:
        yield
    except PointsureError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, UndefinedError) as error:
        raise InputError(
            f"{summary} is damaged: an entry is missing or wrong ({error}). Run the job again. "
            "If nobody has edited the file, please report this."
        ) from error
