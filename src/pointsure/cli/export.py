"""``pointsure export``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from pointsure.cli import options as o
from pointsure.cli.groups import RASTER, READING, TABLES, with_options
from pointsure.cli.terminal import call_job


@with_options(RASTER, TABLES, READING, {"threads": (o.Threads, None), "as_json": (o.Json, False)})
def export(
    context: Context,
    cloud: Annotated[
        list[Path],
        Argument(
            help="The output of an earlier job. For a raster, you can give any clouds or a folder."
        ),
    ],
    **options: Any,
) -> None:
    """Write a GeoTIFF, a GeoPackage or CSV tables from an earlier output.

    You can also give these options to the job itself, which then writes the files as it runs.
    """
    call_job(context, "export")
