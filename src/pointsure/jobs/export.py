"""A raster, GIS layers and tables from an earlier output. A raster can be of any cloud."""

from contextlib import suppress
from dataclasses import replace

from pointsure.core.errors import InputError, option
from pointsure.engine.inputs import CloudRecord, Input, paths_of
from pointsure.engine.settings import Reading
from pointsure.formats.files import require_points
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.deliverer import Deliverer
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run, summary_path
from pointsure.jobs.common.styles import Shown
from pointsure.jobs.common.summaries import load_summary, output_files
from pointsure.jobs.delivery.settings import Delivery
from pointsure.jobs.options import ExportOptions
from pointsure.summaries.files import ExportSummary


@job(ExportOptions)
def export(options: ExportOptions) -> Result[ExportSummary]:
    """Write a GeoTIFF, a GeoPackage or CSV tables from an earlier output, or from a ``Result``."""
    given, reading = options.cloud, options.part(Reading)
    paths, needs_summary = paths_of(given), bool(options.geopackage or options.tables)
    if needs_summary and not (len(paths) == 1 or isinstance(given, Result)):
        raise InputError(
            f"{option('geopackage')} and {option('tables')} describe one run. Give its output "
            "alone."
        )
    saved = [
        summary_path(path) for path in paths if len(paths) == 1 and summary_path(path).is_file()
    ]
    cloud = Input(tuple(output_files(paths[0]))) if saved else Input.of(given, "The cloud")
    with start_run(options, cloud=cloud, summary=saved) as run:
        earlier = given.summary if isinstance(given, Result) else None
        if needs_summary and paths:
            earlier = load_summary(paths[0], run.inputs[0].sha256)
        elif saved:
            with suppress(InputError):
                earlier = load_summary(paths[0], run.inputs[0].sha256)
        # PLY, PCD and CSV files do not keep their units, but the summary does.
        frame = getattr(earlier, "frame", None)
        units = reading.units or (frame and f"{frame.horizontal_unit},{frame.vertical_unit}")
        source = cloud.open_any(replace(reading, units=units) if cloud.files else reading)
        require_points(source)
        deliverer = Deliverer(run, options.part(Delivery), source, {})
        deliverer.write_raster(source)
        summary = ExportSummary(
            run=run.record(**deliverer.settings, reading=reading),
            cloud=CloudRecord.of(source),
            written=run.outputs.paths,
        )
        deliverer.write_style(Shown(summary, source, given))
        return Result(deliverer.write_tables(summary, earlier))
