"""``pointsure demo``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pointsure.cli.options import Json, Seed, Threads
from pointsure.cli.terminal import run_job

if TYPE_CHECKING:
    from pointsure.summaries.accuracy import DemoSummary


def demo(
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the simulated files and the reports.")
    ] = Path("pointsure-demo"),
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Simulate a scanned hall, assess it and write its report."""

    def job() -> "DemoSummary":
        from pointsure.jobs.demo import demo

        return demo(output, seed)

    run_job(job, as_json, threads)
