"""``pointsure demo``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pointsure.cli.assess_text import assessed
from pointsure.cli.options import Json, Seed, Threads
from pointsure.cli.terminal import run_job
from pointsure.cli.words import entry

if TYPE_CHECKING:
    from pointsure.jobs.demo import DemoSummary


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The folder to fill.")] = Path(
        "pointsure-demo"
    ),
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Simulate a scanned hall, assess it and write its report."""

    def job() -> "DemoSummary":
        from pointsure.jobs.demo import demo

        return demo(output, seed)

    run_job(job, _describe, as_json, threads)


def _describe(summary: "DemoSummary") -> Iterator[str]:
    from pointsure.jobs.demo import NOTE

    yield from [NOTE, "", *assessed(summary), ""]
    yield entry(
        "Truth",
        "A simulation knows each point's true error. Where the reference did not reach, "
        f"{summary.true_coverage:.1%} of the points are under their bound.",
    )
    if summary.label_accuracy is None:
        yield entry(
            "Labels", 'Install the extra `segment` to see those too: pip install ".[segment]"'
        )
    else:
        share = f"{summary.label_accuracy:.1%}"
        yield entry("Labels", f"{share} are right, after brief training on another simulated hall.")
    yield entry("Report", f"Open {summary.report} in a browser.")
