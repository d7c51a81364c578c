"""``pointsure info``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from pointsure.cli.options import Columns, Json, Threads, Units
from pointsure.cli.terminal import run_job

if TYPE_CHECKING:
    from pointsure.summaries.files import CloudInfo, ModelInfo


def info(
    cloud: Annotated[list[Path], Argument(help="Clouds, a folder of them, a mesh or a model.")],
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Describe a cloud, a mesh or a model.

    For a cloud, this prints its points, bounds, spacing, units, CRS, fields and classes.
    """

    def job() -> "CloudInfo | ModelInfo":
        from pointsure.jobs.info import info

        return info(cloud, units=units, columns=columns)

    run_job(job, as_json, threads)
