"""A raster of a cloud's fields: which bands it has, and writing it."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import STATION, WITHHELD, Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.fields import FIELDS, find_field
from pointsure.core.notices import stage, tell, warn
from pointsure.core.outputs import writing
from pointsure.core.threads import prefetch
from pointsure.formats.gis.geotiff import Layout, write_geotiff
from pointsure.formats.gis.system import System
from pointsure.formats.reader import widened
from pointsure.formats.source import Source
from pointsure.jobs.delivery.fields import field_named
from pointsure.stats import raster as grid

Chunks = Callable[[int, Collection[str]], Iterable[Cloud]]
"""As ``Source.chunks``. It may be called twice."""

_DENSITY, _HEIGHT = "density", "z"
_CHUNK_POINTS, _MOST_BANDS, _FINEST_M = 500_000, 64, 1e-4
_SAMPLE_CELLS = 20_000


class Band(NamedTuple):
    field: str
    statistic: str
    """Empty for the density of the points, which is no field."""

    def __str__(self) -> str:
        return f"{self.field}:{self.statistic}".removesuffix(":")


def choose_bands(
    names: Sequence[str], fields: Mapping[str, NDArray[Any]], new: Collection[str]
) -> list[Band]:
    """With no ``names``, take the leading one of the ``new`` fields, or else the density."""
    known = dict.fromkeys([*(n for n in fields if fields[n].ndim == 1), _HEIGHT, _DENSITY])
    bands = []
    for word in names or [next((name for name in FIELDS if name in new), _DENSITY)]:
        name, _, statistic = word.rpartition(":")
        if word in known or not name:
            name, statistic = word, ""
        name = field_named("raster_fields", name.strip(), known)
        statistic = statistic.strip().lower()
        if name == _DENSITY and name not in fields:
            if statistic:
                raise InputError(
                    f"{option('raster_fields')} has {word}, but density takes no statistic."
                )
        elif not statistic:
            declared = find_field(name)
            coded = name in ("classification", STATION) or (declared and declared.scale == "codes")
            statistic = "mode" if coded else "mean"
        elif statistic not in grid.STATISTICS:
            choices = ", ".join(grid.STATISTICS)
            raise InputError(
                f"{option('raster_fields')} has {word}. After the colon, put one of {choices}."
            )
        bands.append(Band(name, statistic))
    if len(bands) > _MOST_BANDS:
        raise InputError(
            f"{option('raster_fields')} has {len(bands)} names; give at most {_MOST_BANDS}."
        )
    return bands


def check_size(scan: Source, cell_m: float) -> None:
    """Refuse before the work. The headers' bounds are free, but only the points are believed."""
    if cell_m < _FINEST_M:
        raise InputError(f"{option('cell_m')} is {cell_m:g}; give at least {_FINEST_M:g}.")
    boxes = [reader.rough_bounds() for reader in scan.readers if reader.point_count]
    rough = widened(None, np.reshape([box for box in boxes if box is not None], (-1, 3)))
    unit_m = scan.template.metres_per_unit[0]
    if rough is not None and not grid.fits(np.ptp(rough, axis=0)[:2] * unit_m, cell_m):
        _require_fit(scan.name, np.ptp(scan.bounds, axis=0)[:2] * unit_m, cell_m)


def write_raster(
    draft: Path,
    template: Cloud,
    chunks: Chunks,
    bands: list[Band],
    cell_m: float | None,
    system: System | None,
) -> tuple[float, NDArray[Any]]:
    """Write the points that are not withheld.

    Return the side of a cell, in metres, and a sample of the values of the first band.
    """
    unit_m = float(template.metres_per_unit[0])

    def points(names: Collection[str]) -> Iterator[Cloud]:
        for chunk in prefetch(iter(chunks(_CHUNK_POINTS, [*names, WITHHELD]))):
            withheld = chunk.fields.get(WITHHELD, np.zeros(0))
            yield chunk.select(withheld == 0) if withheld.any() else chunk

    types = [template.fields[b.field].dtype for b in bands if b.field in template.fields]
    dtype = np.result_type(np.float32, *types, *[float for b in bands if b.field == _HEIGHT])
    with (
        stage("Drawing the raster"),
        writing(draft),
        tempfile.TemporaryFile(dir=draft.parent) as file,
    ):
        side = cell_m / unit_m if cell_m else grid.usual_side(c.xyz[:, :2] for c in points(()))
        cell_m = cell_m or side * unit_m
        raster = grid.Raster(side, [band.statistic or "count" for band in bands], dtype, file)
        filled = np.zeros(len(bands), bool)
        for chunk in points([band.field for band in bands]):
            raster.add(chunk.xyz[:, :2], values := [_values(chunk, band) for band in bands])
            filled |= [not np.isnan(each).all() for each in values]
            _require_fit(template.name, (np.array(raster.shape[::-1]) - 2) * cell_m, cell_m)
        if not raster.shape[0]:
            raise InputError(
                f"No point is left for the raster. Keep some, or leave out {option('raster')}."
            )
        factors = np.array([1 if band.statistic else cell_m**-2 for band in bands], dtype)
        sample = _CellSample()
        names = [(str(band), _unit(band, template)) for band in bands]
        layout = Layout(raster.shape, raster.corner, side, grid.BLOCK, dtype, names)
        tiles = (each if each is None else each * factors for each in raster.tiles())
        write_geotiff(draft, map(sample.add, tiles), layout, system)
    if empty := [
        band.field for band, any_value in zip(bands, filled, strict=True) if not any_value
    ]:
        warn(f"No point has a value of {', '.join(empty)}, so the raster shows none.")
    size = " × ".join(f"{count:,}" for count in raster.shape[::-1])
    tell(f"The raster has {size} cells of {cell_m:.6g} m, with {', '.join(map(str, bands))}.")
    return cell_m, sample.values


class _CellSample:
    """Every so-many-th value of the first band, from which its style takes its range."""

    def __init__(self) -> None:
        self.values, self._step = np.empty(0), 1

    def add(self, tile: NDArray[Any] | None) -> NDArray[Any] | None:
        if tile is not None:
            first = tile[..., 0]
            self.values = np.r_[self.values, first[np.isfinite(first)][:: self._step]]
            while len(self.values) > _SAMPLE_CELLS:
                self.values, self._step = self.values[::3], 3 * self._step
        return tile


def _values(chunk: Cloud, band: Band) -> NDArray[Any]:
    if not band.statistic:
        return np.ones(len(chunk), np.float32)
    # A step may withdraw a field that it had promised.
    blank = chunk.xyz[:, 2] if band.field == _HEIGHT else np.full(len(chunk), np.nan)
    values = chunk.fields.get(band.field, blank)
    if band.statistic == "mode":
        codes = values[~np.isnan(values)].astype(float)
        if not ((abs(codes) < grid.LARGEST_CODE) & (codes == np.rint(codes))).all():
            raise InputError(
                f"{option('raster_fields')} has {band}, but a mode is for whole numbers, such as "
                f"classes. Ask for {band.field}:mean instead."
            )
    return values


def _unit(band: Band, template: Cloud) -> str:
    if band.statistic in ("", "count"):
        return "points" if band.statistic else "points/m2"
    if band.field == _HEIGHT:
        return template.vertical_unit or template.horizontal_unit or ""
    return declared.unit if (declared := find_field(band.field)) else ""


def _require_fit(name: str, span_m: NDArray[Any], cell_m: float) -> None:
    if not grid.fits(span_m, cell_m):
        raise InputError(
            f"{name} spans {span_m[0]:,.0f} × {span_m[1]:,.0f} m, which is too many cells of "
            f"{cell_m:g} m: a raster may have {grid.MOST_CELLS:,}. Give a larger "
            f"{option('cell_m')}, or remove stray points with `pointsure filter --where`."
        )
