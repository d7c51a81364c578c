"""Tiled, compressed GeoTIFF, written one tile at a time."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import tifffile
from numpy.typing import NDArray

from pointsure._version import __version__
from pointsure.core.crs import MODEL_KEY, PROJECTED_KEY
from pointsure.core.outputs import writing
from pointsure.formats.gis.system import System

_PIXEL_SCALE, _TIE_POINT, _KEYS, _KEY_TEXT = 33550, 33922, 34735, 34737
_GDAL_METADATA, _GDAL_NO_DATA = 42112, 42113
_RASTER_TYPE_KEY, _CITATION_KEY = 1025, 3073
_PROJECTED, _PIXEL_IS_AREA, _USER_DEFINED = 1, 1, 32767


class Layout(NamedTuple):
    shape: tuple[int, int]
    corner: tuple[float, float]
    side: float
    tile_cells: int
    dtype: Any
    bands: Sequence[tuple[str, str]]
    """The name and the unit of each."""


def write_geotiff(
    path: Path, tiles: Iterable[NDArray[Any] | None], layout: Layout, system: System | None
) -> None:
    """Write square tiles of (rows, columns, bands), row by row. NaN is no data, as is None."""
    tile, count = (layout.tile_cells,) * 2, len(layout.bands)
    blank = zlib.compress(np.full((*tile, count), np.nan, layout.dtype).tobytes())
    tags: list[Any] = [
        (_PIXEL_SCALE, "d", 3, (layout.side, layout.side, 0)),
        (_TIE_POINT, "d", 6, (0, 0, 0, *layout.corner, 0)),
        *_system_tags(system),
        (_GDAL_METADATA, "s", 0, _describe(layout.bands)),
        (_GDAL_NO_DATA, "s", 0, "nan"),
    ]
    with writing(path):
        tifffile.imwrite(
            path,
            (blank if each is None else zlib.compress(each.tobytes(), 1) for each in tiles),
            shape=(*layout.shape, count) if count > 1 else layout.shape,
            dtype=layout.dtype,
            tile=tile,
            compression="adobe_deflate",
            photometric="minisblack",
            planarconfig="contig" if count > 1 else None,
            bigtiff=layout.shape[0] * layout.shape[1] * count > 2**28,
            software=f"pointsure {__version__}",
            metadata=None,
            extratags=tags,
        )


def _system_tags(system: System | None) -> list[tuple[Any, ...]]:
    if system is None:
        return []
    keys, text = {_RASTER_TYPE_KEY: (0, 1, _PIXEL_IS_AREA)}, b""
    if system.epsg and system.epsg < _USER_DEFINED:
        keys |= {MODEL_KEY: (0, 1, _PROJECTED), PROJECTED_KEY: (0, 1, system.epsg)}
    else:
        # GeoTIFF has no key for WKT. ArcGIS puts it in this citation, and GDAL reads it there.
        text = f"ESRI PE String = {system.wkt.replace('|', ' ')}|".encode()
        keys |= {MODEL_KEY: (0, 1, _USER_DEFINED), _CITATION_KEY: (_KEY_TEXT, len(text), 0)}
    directory = [1, 1, 0, len(keys), *(n for key in sorted(keys) for n in (key, *keys[key]))]
    tag = (_KEYS, "H", len(directory), directory)
    return [tag, (_KEY_TEXT, "s", 0, text)] if text else [tag]


def _describe(bands: Sequence[tuple[str, str]]) -> bytes:
    # GDAL takes the escapes off twice.
    items = [
        f'<Item name="{role.upper()}" sample="{n}" role="{role}">{escape(escape(text))}</Item>'
        for n, band in enumerate(bands)
        for role, text in zip(("description", "unittype"), band, strict=True)
        if text
    ]
    return f"<GDALMetadata>{''.join(items)}</GDALMetadata>".encode(errors="replace")
