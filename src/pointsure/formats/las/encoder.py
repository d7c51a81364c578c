"""Turning points into the bytes of a LAS or LAZ file. Any machine can do that for any range."""

import io
from typing import Any, NamedTuple

import lazrs
import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import OutputError
from pointsure.formats.base.reader import Bounds
from pointsure.formats.las.layout import ADJUSTED_TIME_S, Layout
from pointsure.formats.las.laz import in_parallel
from pointsure.formats.las.plan import encoded, stored_fields
from pointsure.formats.las.reader import CACHE_POINTS, bit_fields
from pointsure.formats.source import Source

_DEGREES_PER_SCAN_ANGLE_STEP = 0.006


class Encoded(NamedTuple):
    content: bytes
    table: list[tuple[int, int]]
    """The points and the bytes of each compressed chunk."""
    bounds: Bounds
    """The least and the greatest of the stored x, y and z, and of the time."""
    returns: NDArray[np.int64]
    """How many points have each return number."""


def compression(layout: Layout) -> Any:
    form = layout.header.point_format
    return lazrs.LazVlr.new_for_compression(form.id, form.num_extra_bytes)


class Encoder:
    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._name = layout, source.name
        self._dtype, self._bits = layout.dtype, bit_fields(layout)
        self._slots = list(layout.standard.dimension_names)[3:]
        stretched = any(e.name == "intensity" and not e.stored.shape for e in layout.extras)
        self._intensity_range = source.intensity_range if stretched else None

    def __call__(self, chunk: Cloud) -> Encoded:
        extras = self._layout.extras
        fields = stored_fields(chunk.fields, {extra.name for extra in extras if extra.stored.shape})
        columns = {str(n): encoded(extra, fields.pop(extra.name)) for n, extra in enumerate(extras)}
        columns |= self._standard_columns(fields, chunk)
        bounds = np.repeat([[np.inf], [-np.inf]], 4, axis=1)
        stored = np.zeros(len(chunk), self._dtype)
        for start in range(0, len(chunk), CACHE_POINTS):
            rows = slice(start, start + CACHE_POINTS)
            part = stored[rows]
            self._put_coordinates(part, chunk.xyz[rows], bounds)
            for name, values in columns.items():
                part[name] = values[rows]
        times = np.asarray(fields.get("gps_time", ()), np.float64)
        bounds[:, 3] = np.fmin.reduce(times, initial=np.inf), np.fmax.reduce(times, initial=-np.inf)
        returns = np.bincount(fields["return_number"], minlength=16)
        if not self._layout.header.are_points_compressed:
            return Encoded(stored.tobytes(), [], bounds, returns)
        # The codec gives the place of its chunk table, the chunks, and the table.
        settings = compression(self._layout)
        content = lazrs.compress_points(settings, stored.view(np.uint8), in_parallel())
        table = lazrs.read_chunk_table(io.BytesIO(content), settings)
        return Encoded(content[8 : int.from_bytes(content[:8], "little")], table, bounds, returns)

    def _standard_columns(self, fields: Fields, chunk: Cloud) -> Fields:
        if "scan_angle" in self._slots and "scan_angle_rank" in fields:
            fields["scan_angle"] = np.rint(fields["scan_angle_rank"] / _DEGREES_PER_SCAN_ANGLE_STEP)
        if self._intensity_range:
            fields["intensity"] = _stretched(chunk.fields["intensity"], *self._intensity_range)
        # The format has no return 0, and PDAL warns of it.
        fields.setdefault("return_number", np.ones(len(chunk), np.uint8))
        fields.setdefault("number_of_returns", fields["return_number"])
        if "gps_time" in fields and not chunk._origin and chunk._time_offset_s is not None:
            fields["gps_time"] = fields["gps_time"] + (chunk._time_offset_s - ADJUSTED_TIME_S)
        columns: Fields = {}
        for name in filter(fields.__contains__, self._slots):
            values = fields[name]
            if name in self._bits or name == "classification":
                byte, shift, largest = self._bits.get(name, (name, 0, 255))
                if not 0 <= values.min() <= values.max() <= largest:
                    raise OutputError(
                        f"{name} runs from {values.min()} to {values.max()}, but this LAS point "
                        f"format holds 0 to {largest}. Renumber it, or write .ply."
                    )
                shifted = values.astype(np.uint8, copy=False) * np.uint8(1 << shift)
                columns[byte] = columns[byte] | shifted if byte in columns else shifted
            else:
                columns[name] = values
        return columns

    def _put_coordinates(
        self, stored: NDArray[Any], xyz: NDArray[np.float64], bounds: Bounds
    ) -> None:
        header = self._layout.header
        for axis, letter in enumerate("XYZ"):
            steps = np.rint((xyz[:, axis] - header.offsets[axis]) / header.scales[axis])
            low, high = steps.min(), steps.max()
            if not -(2**31) <= low <= high < 2**31:
                raise OutputError(
                    f"Some {letter} coordinates of {self._name} overflow the LAS "
                    "file's integers. Write .ply instead."
                )
            bounds[:, axis] = min(bounds[0, axis], low), max(bounds[1, axis], high)
            stored[letter] = steps


def _stretched(intensity: NDArray[Any], low: float, high: float) -> NDArray[Any]:
    """For viewers: intensities that LAS cannot hold as they are, over its 16 bits."""
    with np.errstate(all="ignore"):
        share = (intensity - min(low, 0)) / (max(high, 1) - min(low, 0))
    return np.rint(np.nan_to_num(share).clip(0, 1) * 65535)
