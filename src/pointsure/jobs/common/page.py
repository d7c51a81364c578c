"""Writing the HTML report of a summary and its points."""

from collections.abc import Mapping
from pathlib import Path

from pointsure.core.cloud import Cloud
from pointsure.core.notices import Listener, listening
from pointsure.core.outputs import writing
from pointsure.formats.files import open_cloud, source_of
from pointsure.formats.source import Source
from pointsure.jobs.common.summaries import with_other_half
from pointsure.reporting.page import Heading, write_page
from pointsure.reporting.results import Results
from pointsure.summaries.run import Summary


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
