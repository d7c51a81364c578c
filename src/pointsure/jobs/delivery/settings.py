"""The options that say what is delivered. This module loads no NumPy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from pointsure.core.errors import SettingError, check_positive

Names = str | Sequence[str] | None
"""A list of names, or one text with commas between them."""


@dataclass(frozen=True)
class Delivery:
    fields: Names = None
    drop_fields: Names = None
    raster: str | PathLike[str] | None = None
    raster_fields: Names = None
    cell_m: float | None = None
    geopackage: str | PathLike[str] | None = None
    tables: str | PathLike[str] | None = None
    crs: str | None = None

    def __post_init__(self) -> None:
        # A slip of the name must not put a raster in the place of a cloud.
        for name, suffixes in ("raster", (".tif", ".tiff")), ("geopackage", (".gpkg",)):
            if (path := getattr(self, name)) and Path(path).suffix.lower() not in suffixes:
                raise SettingError(f"{name} is {path}. End the name in {suffixes[0]}.")
        for name in "raster_fields", "cell_m":
            if getattr(self, name) is not None and not self.raster:
                raise SettingError(f"{name} has no use without a raster. Add --raster FILE.tif.")
        if self.crs and not (self.raster or self.geopackage):
            raise SettingError("crs is only for --raster and --geopackage. Add one, or drop it.")
        if self.cell_m is not None:
            check_positive("cell_m", self.cell_m)


def listed(names: Names) -> list[str]:
    """A field's name may hold spaces, so only commas and semicolons part them."""
    texts = [names] if isinstance(names, str) else names or ()
    return [name for text in texts for name in map(str.strip, re.split("[,;]", text)) if name]
