"""The HTML report of an earlier output."""

from pathlib import Path

from pointsure.jobs.common.calling import job
from pointsure.jobs.common.page import write_report
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run, summary_path
from pointsure.jobs.common.summaries import load_summary, output_files
from pointsure.jobs.options import ReportOptions
from pointsure.reporting.page import Heading
from pointsure.summaries.files import ReportSummary


@job(ReportOptions)
def report(options: ReportOptions) -> Result[ReportSummary]:
    """Write the page of an earlier job's output, from the summary beside it."""
    output, names = Path(options.cloud), options.class_names
    saved, files = summary_path(output), output_files(output)
    with start_run(options, cloud=files, summary=[saved] if saved.is_file() else []) as run:
        draft = run.outputs.add(Path(options.output))
        summary = load_summary(output, run.inputs[0].sha256)
        heading = Heading(
            options.title, options.note, options.project, options.client, options.author
        )
        results = write_report(summary, files, draft, heading, names, options.class_field)
        written = ReportSummary(
            run=run.record(**vars(heading), class_names=dict(names or {})),
            jobs=[each.run.job for each in results.summaries],
            classes=results.classes,
            written=run.outputs.paths,
        )
        return Result(written)
