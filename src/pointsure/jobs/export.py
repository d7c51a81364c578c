"""A raster, GIS layers and tables from an earlier output. A raster can be of any cloud."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pointsure.core.errors import InputError
from pointsure.formats.files import list_clouds, open_cloud, require_points
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.run import start_run, summary_path
from pointsure.jobs.common.summaries import load_summary, output_files
from pointsure.jobs.delivery.deliverer import Deliverer
from pointsure.summaries.files import ExportSummary
from pointsure.summaries.inputs import CloudRecord


def export(cloud: Sequence[Path], *, threads: int | None = None, **options: Any) -> ExportSummary:
    settings, output = Options.of(options), Path(cloud[0])
    delivery, reading = settings.delivery, settings.reading
    needs_summary = bool(delivery.geopackage or delivery.tables)
    if not (delivery.raster or needs_summary):
        raise InputError("Say what to write: --raster, --geopackage or --tables.")
    if needs_summary and len(cloud) > 1:
        raise InputError("--geopackage and --tables describe one run. Give its output alone.")
    saved = [summary_path(output)] * (len(cloud) == 1 and summary_path(output).is_file())
    files = output_files(output) if saved else list_clouds(cloud)
    with start_run("export", threads, cloud=files, summary=saved) as run:
        earlier = None
        if needs_summary or saved:
            with suppress(*() if needs_summary else [InputError]):
                earlier = load_summary(output, run.inputs[0].sha256)
        # PLY, PCD and CSV files do not keep their units, but the summary does.
        frame = getattr(earlier, "frame", None)
        units = reading.units or (frame and f"{frame.horizontal_unit},{frame.vertical_unit}")
        source = open_cloud(files, units=units, columns=reading.columns)
        require_points(source)
        deliverer = Deliverer(run, delivery, source, {})
        deliverer.write_raster(source)
        summary = ExportSummary(
            run=run.record(**deliverer.settings, reading=reading),
            cloud=CloudRecord.of(source),
            written=run.outputs.paths,
        )
        return deliverer.write_tables(summary, earlier)
