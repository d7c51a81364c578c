"""Writing LAS and LAZ, in chunks."""

import io
import struct
from functools import cached_property
from typing import Any, NamedTuple

import lazrs
import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import OutputError
from pointsure.core.notices import tell
from pointsure.core.outputs import is_copc
from pointsure.formats.clocks import ADJUSTED_S, TIME, WEEK_S
from pointsure.formats.las.layout import LASZIP, OWN_TIME_OFFSET, Layout, Record
from pointsure.formats.las.laz import in_parallel
from pointsure.formats.las.plan import encoded, plan_layout, scale_text, stored_fields
from pointsure.formats.las.reader import CACHE_POINTS, bit_fields
from pointsure.formats.reader import Bounds
from pointsure.formats.source import Source, joined_chunks
from pointsure.formats.writer import Target, Writer

_DEGREES_PER_SCAN_ANGLE_STEP = 0.006


class Encoded(NamedTuple):
    content: bytes
    table: list[tuple[int, int]]
    """The points and the bytes of each compressed chunk."""
    bounds: Bounds
    """The least and the greatest of the stored x, y and z, and of the time."""
    returns: NDArray[np.int64]
    """How many points have each return number."""


def compression(layout: Layout, varying_chunks: bool = False) -> Any:
    form = layout.header.point_format
    return lazrs.LazVlr.new_for_compression(form.id, form.num_extra_bytes, varying_chunks)


def chunks_in(content: bytes, settings: Any) -> tuple[bytes, list[tuple[int, int]]]:
    """The codec gives the place of its table, the chunks, and the table. Return the last two."""
    table = lazrs.read_chunk_table(io.BytesIO(content), settings)
    return content[8 : int.from_bytes(content[:8], "little")], table


def _offset_to_adjust(cloud: Cloud, layout: Layout) -> float | None:
    """The offset of its clock, unless that is undated, or the one that its LAS header states."""
    stated = cloud._origin and cloud._origin.time_offset_s
    is_stated = stated == layout.time_offset_s == cloud._time_offset_s
    return None if is_stated else cloud._time_offset_s


class Encoder:
    def __init__(self, layout: Layout, source: Source, compress: bool) -> None:
        self._layout, self._name, self._compress = layout, source.name, compress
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
        if not self._compress:
            return Encoded(stored.tobytes(), [], bounds, returns)
        settings = compression(self._layout)
        content = lazrs.compress_points(settings, stored.view(np.uint8), in_parallel())
        return Encoded(*chunks_in(content, settings), bounds, returns)

    def _standard_columns(self, fields: Fields, chunk: Cloud) -> Fields:
        if "scan_angle" in self._slots and "scan_angle_rank" in fields:
            fields["scan_angle"] = np.rint(fields["scan_angle_rank"] / _DEGREES_PER_SCAN_ANGLE_STEP)
        if self._intensity_range:
            fields["intensity"] = _stretched(chunk.fields["intensity"], *self._intensity_range)
        # The format has no return 0, and PDAL warns of it.
        fields.setdefault("return_number", np.ones(len(chunk), np.uint8))
        fields.setdefault("number_of_returns", fields["return_number"])
        if TIME in fields and (offset_s := _offset_to_adjust(chunk, self._layout)) is not None:
            fields[TIME] = fields[TIME] + (offset_s - ADJUSTED_S)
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


class LasWriter(Writer):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._layout = layout = plan_layout(target, self.notes)
        self._records, self._table = list(layout.records), list[tuple[int, int]]()
        self._low, self._high = np.full(4, np.inf), np.full(4, -np.inf)
        self._returns, self._waiting = np.zeros(16, np.int64), list[Cloud]()
        self._compression = compression(layout, varying_chunks=is_copc(target.path))
        self._chunk_points, self._table_at = compression(layout).chunk_size(), b""

    @cached_property
    def encoder(self) -> Encoder:
        compress = self._layout.header.are_points_compressed and not is_copc(self.target.path)
        return Encoder(self._layout, self.target.source, compress)

    def start(self) -> None:
        super().start()
        header = self._layout.header
        if not self.target.template._origin:
            tell(f"The coordinates are written with the LAS scale {scale_text(header.scales)}.")
        if header.are_points_compressed:
            self._records.append(Record(LASZIP, self._compression.record_data(), b"lazrs"))
        self.file.write(self._head() + bytes(8 * header.are_points_compressed))

    def write(self, chunk: Cloud) -> None:
        """Only the last compressed chunk may be short, so some points wait for the next call."""
        self._waiting.append(chunk)
        count = sum(map(len, self._waiting))
        if ready := count - count % self._chunk_points:
            points = joined_chunks(self._waiting)
            self._waiting = [points.select(slice(ready, None))] if ready < count else []
            self.append(self.encoder(points.select(slice(ready))))

    def append(self, encoded: Encoded) -> None:
        self._add(encoded)
        self._returns += encoded.returns
        self._low = np.minimum(self._low, encoded.bounds[0])
        self._high = np.maximum(self._high, encoded.bounds[1])

    def finish(self) -> None:
        if self._waiting:
            self.append(self.encoder(joined_chunks(self._waiting)))
        self._end_points()
        header = self._layout.header
        if extended := [record for record in self._records if record.extended]:
            header.start_of_first_evlr, header.number_of_evlrs = self.file.tell(), len(extended)
            self.file.writelines(map(bytes, extended))
        header.point_count = int(self._returns.sum())
        if header.point_count:
            header.mins, header.maxs = self._bounds
            header.min_gps_time, header.max_gps_time = self._low[3], self._high[3]
        template = self.target.template
        # Seconds of the week may run on into the next.
        looks_dated = not template._origin and self._high[3] > 2 * WEEK_S
        if looks_dated or _offset_to_adjust(template, self._layout) is not None:
            header.global_encoding.value &= ~OWN_TIME_OFFSET
            header.global_encoding.gps_time_type = 1
        header.number_of_points_by_return = self._returns[1:]
        self.file.seek(0)
        self.file.write(self._head() + self._table_at)

    def _add(self, encoded: Encoded) -> None:
        self.file.write(encoded.content)
        self._table += encoded.table

    def _end_points(self) -> None:
        if self._layout.header.are_points_compressed:
            self._table_at, table = self.file.tell().to_bytes(8, "little"), io.BytesIO()
            lazrs.write_chunk_table(table, self._table, self._compression)
            self.file.write(table.getvalue())

    @property
    def _bounds(self) -> Bounds:
        header = self._layout.header
        steps = (
            np.array([self._low[:3], self._high[:3]]) if self._returns.any() else np.zeros((2, 3))
        )
        return np.sort(steps * header.scales + header.offsets, axis=0)

    def _head(self) -> bytearray:
        header, stream = self._layout.header, io.BytesIO()
        records = [bytes(record) for record in self._records if not record.extended]
        header.extra_vlr_bytes = b"".join(records)
        header.write_to(stream, encoding_errors="replace")
        head = bytearray(stream.getvalue())
        struct.pack_into("<I", head, 100, len(records))
        if header.point_format.id < 6 and header.point_count < 2**32:
            # Older software reads only these counts, which laspy leaves at zero in LAS 1.4.
            struct.pack_into("<6I", head, 107, header.point_count, *self._returns[1:6])
        return head


def _stretched(intensity: NDArray[Any], low: float, high: float) -> NDArray[Any]:
    """For viewers: intensities that LAS cannot hold as they are, over its 16 bits."""
    with np.errstate(all="ignore"):
        share = (intensity - min(low, 0)) / (max(high, 1) - min(low, 0))
    return np.rint(np.nan_to_num(share).clip(0, 1) * 65535)
