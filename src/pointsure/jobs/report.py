"""Writing the HTML report, for a job in progress or for an earlier output."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from pointsure.core.cloud import Cloud
from pointsure.core.notices import Listener, listening
from pointsure.core.outputs import writing
from pointsure.formats.files import open_cloud, source_of
from pointsure.formats.source import Source
from pointsure.jobs.common.run import start_run, summary_path
from pointsure.jobs.common.summaries import load_summary, output_files, with_other_half
from pointsure.reporting.page import Heading, write_page
from pointsure.reporting.results import Results
from pointsure.summaries.files import ReportSummary
from pointsure.summaries.run import Summary


def report(
    output: Path,
    page: Path,
    *,
    title: str | None = None,
    note: str | None = None,
    project: str | None = None,
    client: str | None = None,
    author: str | None = None,
    class_names: Mapping[int, str] | None = None,
    class_field: str | None = None,
) -> ReportSummary:
    """Report on the output of an earlier job, from the summary beside it."""
    saved, files = summary_path(output), output_files(output)
    with start_run("report", cloud=files, summary=[saved] * saved.is_file()) as run:
        draft = cast(Path, run.report_output(page))
        summary = load_summary(output, run.inputs[0].sha256)
        heading = Heading(title, note, project, client, author)
        results = write_report(summary, files, draft, heading, class_names, class_field)
        return ReportSummary(
            run=run.record(**vars(heading), class_names=dict(class_names or {})),
            jobs=[each.run.job for each in results.summaries],
            classes=results.classes,
            written=run.outputs.paths,
        )


def write_report(
    summary: Summary,
    points: Source | Cloud | list[Path] | None,
    draft: Path,
    heading: Heading | None = None,
    class_names: Mapping[int, str] | None = None,
    class_field: str | None = None,
) -> Results:
    """Write the page of a summary. ``points`` are the job's output, or a sample of it."""
    with listening(_WithoutWarnings()):
        if isinstance(points, Cloud):
            points = source_of(points)
        elif isinstance(points, list):
            points = open_cloud(points)
    folder = points.paths[0].parent if points and points.paths else Path()
    results = Results(with_other_half(summary, folder), class_names, class_field)
    with writing(draft):
        write_page(results, points, draft, heading or Heading())
    return results


class _WithoutWarnings(Listener):
    """The job itself has warned of its points, and under their file's real name."""

    def warn(self, message: str) -> None:
        pass
