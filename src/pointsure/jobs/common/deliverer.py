"""The deliveries of one run: checked and reserved before the work, and written after it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pointsure.core.errors import OutputError, option
from pointsure.core.notices import warn
from pointsure.engine.steps import FieldTypes
from pointsure.formats.gis.geopackage import has_places, write_geopackage
from pointsure.formats.gis.system import system_of, with_crs
from pointsure.formats.source import Source
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.run import AnySummary, Run
from pointsure.jobs.common.styles import Shown, reserve_style, write_raster_style
from pointsure.jobs.delivery.fields import left_out, without
from pointsure.jobs.delivery.settings import Delivery
from pointsure.summaries.run import Summary
from pointsure.summaries.tables import OVERVIEW

if TYPE_CHECKING:  # Few runs need tifffile.
    from pointsure.jobs.delivery.raster import Chunks


class Deliverer:
    """``new`` are the fields that the job adds to the ``scan``. One may be ``hidden``."""

    def __init__(
        self, run: Run, delivery: Delivery, scan: Source, new: FieldTypes, hidden: str | None = None
    ) -> None:
        self._run, self._outputs, self._delivery = run, run.outputs, delivery
        self.left_out = left_out(delivery, scan, new) | ({hidden} if hidden else set())
        self.narrowed = partial(without, self.left_out)
        self.settings: dict[str, Any] = {"left_out": sorted(self.left_out)} if self.left_out else {}
        """For the summary. Of these, only ``left_out`` bears on the points that are written."""
        if delivery.raster or delivery.geopackage:
            template = with_crs(scan.template, delivery.crs) if delivery.crs else scan.template
            self._system = system_of(template)
            if self._system is None:
                warn(
                    f"{scan.name} states no CRS, so a GIS cannot place it on a map. Give "
                    f"{option('crs')}."
                )
        if delivery.raster:
            from pointsure.jobs.delivery import raster

            _ = scan.template.metres_per_unit  # Degrees are refused.
            fields = scan.template.fields | {name: np.empty(0, new[name]) for name in new}
            fields.pop(hidden or "", None)
            leading = fields.keys() & (new or fields)
            self._bands = raster.choose_bands(delivery.raster_fields, fields, leading)
            if delivery.cell_m:
                raster.check_size(scan, delivery.cell_m)
        _check_side_files(delivery)
        if delivery.tables:
            self._outputs.add_folder(Path(delivery.tables))
        paths = delivery.raster, delivery.geopackage, delivery.tables and self._table_path(OVERVIEW)
        self._raster, self._layers, self._overview = (
            self._outputs.add(Path(path)) if path else None for path in paths
        )
        self._style = reserve_style(run.outputs, Path(delivery.raster)) if delivery.raster else None

    def write_raster(self, points: Source, chunks: "Chunks | None" = None) -> None:
        """Draw all the ``points``, with their new fields; or only those that ``chunks`` gives."""
        if self._raster:
            from pointsure.jobs.delivery.raster import write_raster

            given = (
                chunks or points.distinct_chunks,
                self._bands,
                self._delivery.cell_m,
                self._system,
            )
            cell_m, self._cells = write_raster(self._raster, points.template, *given)
            self.settings |= {"raster_fields": list(map(str, self._bands)), "cell_m": cell_m}

    def write_style(self, shown: Shown) -> None:
        """Call it after ``write_raster``."""
        if self._style:
            write_raster_style(self._style, shown, *self._bands[0], self._cells)

    def write_tables(self, summary: AnySummary, of: Summary | None = None) -> AnySummary:
        """Write the tables of the summary, or ``of`` another. Return it with all files listed."""
        if not (self._layers or self._overview):
            return self._run.brought_up_to_date(summary)
        tables = (of or summary).tables()
        if self._layers:
            layers = {name: table for name, table in tables.items() if has_places(table)}
            if not layers:
                warn(f"This job has no regions or points, so {self._delivery.geopackage} is empty.")
            write_geopackage(self._layers, layers, self._system)
        if self._overview:
            paths = {name: self._table_path(name) for name in tables}
            for name, table in tables.items():
                draft = self._overview if name == OVERVIEW else self._outputs.add(paths[name])
                write_table(draft, list(table), zip(*table.values(), strict=True))
            self._warn_of_old_tables()
        return self._run.brought_up_to_date(summary)

    def _table_path(self, name: str) -> Path:
        return Path(self._delivery.tables or "", f"{name}.csv")

    def _warn_of_old_tables(self) -> None:
        overview = self._table_path(OVERVIEW)
        ours = {path.resolve() for path in self._outputs.paths}
        others = [p.name for p in overview.parent.glob("[!.]*.csv") if p.resolve() not in ours]
        if others and overview.exists():
            warn(f"In {overview.parent}, these are not from this run: {', '.join(sorted(others))}.")


def _check_side_files(delivery: Delivery) -> None:
    """A GIS keeps files beside those that it opens, and would apply them to the new ones."""
    if delivery.geopackage and (log := Path(f"{delivery.geopackage}-wal")).exists():
        raise OutputError(
            f"{delivery.geopackage} seems to be open in a GIS, since {log.name} is beside it. "
            "Close it there, or choose another name."
        )
    for ending in (".ovr", ".aux.xml") if delivery.raster else ():
        if (old := Path(f"{delivery.raster}{ending}")).exists():
            warn(f"{old} describes an earlier raster. Delete it, or a GIS may show old values.")
