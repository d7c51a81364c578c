"""The options that say what is delivered beside the points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pointsure.core.errors import InputError, option
from pointsure.core.options import TEXT, Option, Options
from pointsure.core.values import POSITIVE, AnyPath, File, Listed

_HEADING = "Other outputs, and their fields"
_NAMES = Listed(TEXT, "c2c_mm,intensity", "[,;]")
"""A field's name may hold spaces, so only commas and semicolons part them."""


@dataclass(frozen=True, kw_only=True)
class FieldChoice(Options):
    heading = _HEADING

    fields: Annotated[
        Sequence[str] | None,
        Option(
            _NAMES,
            "Write only these fields, as in standard,c2c_mm,u_*. The word standard means the "
            "fields that LAS defines, and input means all the fields of the input.",
            "all",
        ),
    ] = None
    drop_fields: Annotated[Sequence[str], Option(_NAMES, "Write all the fields except these.")] = ()


@dataclass(frozen=True, kw_only=True)
class RasterChoice(Options):
    heading = _HEADING

    raster: Annotated[
        AnyPath | None,
        Option(File(suffixes=(".tif", ".tiff")), "Write the points, from above, as a GeoTIFF."),
    ] = None
    raster_fields: Annotated[
        Sequence[str],
        Option(
            _NAMES,
            "The fields that become the raster's bands, as in c2c_mm:max,z,density. After a colon, "
            "you can give mean, min, max, rms, count or mode.",
            "the job's main field",
            needs="raster",
        ),
    ] = ()
    cell_m: Annotated[
        float | None,
        Option(
            POSITIVE, "The width of a raster cell.", "a cell holds about 16 points", needs="raster"
        ),
    ] = None
    crs: Annotated[
        str | None,
        Option(
            TEXT,
            "The CRS of the GeoTIFF and the GeoPackage, as in EPSG:2154. Give it if the cloud has "
            "none.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class TableChoice(Options):
    heading = _HEADING

    geopackage: Annotated[
        AnyPath | None,
        Option(
            File(suffixes=(".gpkg",)), "Write the regions and the check points as a GeoPackage."
        ),
    ] = None
    tables: Annotated[
        AnyPath | None, Option(File(), "Write every table of the summary to this folder, as CSV.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Delivery(FieldChoice, RasterChoice, TableChoice):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.crs and not (self.raster or self.geopackage):
            raise InputError(
                f"{option('crs')} is only for {option('raster')} and {option('geopackage')}. "
                "Add one, or leave it out."
            )
