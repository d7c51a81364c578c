"""Writing LAS and LAZ, in chunks."""

import io
import struct
from typing import Any

import lazrs
import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import OutputError
from pointsure.core.notices import tell
from pointsure.formats.base.target import Target, Writer
from pointsure.formats.las.layout import ADJUSTED_TIME_S, LASZIP, Record
from pointsure.formats.las.laz import in_parallel
from pointsure.formats.las.plan import encoded, plan_layout, scale_text, stored_fields
from pointsure.formats.las.reader import CACHE_POINTS, bit_fields

_DEGREES_PER_SCAN_ANGLE_STEP = 0.006
_WEEK_S = 7 * 86400


class LasWriter(Writer):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._layout = layout = plan_layout(target, self.notes)
        self._dtype, self._bits = layout.dtype, bit_fields(layout)
        self._slots = list(layout.standard.dimension_names)[3:]
        self._records, self._encoder = list(layout.records), None
        self._low, self._high = np.full(3, np.inf), np.full(3, -np.inf)
        self._times = [np.inf, -np.inf]
        self._returns = np.zeros(16, np.int64)

    def start(self) -> None:
        super().start()
        header = self._layout.header
        if not self.target.template._origin:
            tell(f"The coordinates are written with the LAS scale {scale_text(header.scales)}.")
        if header.are_points_compressed:
            form = header.point_format
            settings = lazrs.LazVlr.new_for_compression(form.id, form.num_extra_bytes)
            self._records.append(Record(LASZIP, settings.record_data(), b"lazrs"))
        self.file.write(self._head())
        if header.are_points_compressed:
            kind = lazrs.ParLasZipCompressor if in_parallel() else lazrs.LasZipCompressor
            # A buffered file would raise Ctrl-C inside the codec, which takes it for a fault.
            self.file.flush()
            self._encoder = kind(self.file.raw, settings)

    def write(self, chunk: Cloud) -> None:
        extras = self._layout.extras
        fields = stored_fields(chunk.fields, {extra.name for extra in extras if extra.stored.shape})
        columns = {str(n): encoded(extra, fields.pop(extra.name)) for n, extra in enumerate(extras)}
        columns |= self._standard_columns(fields, chunk)
        stored = np.zeros(len(chunk), self._dtype)
        for start in range(0, len(chunk), CACHE_POINTS):
            rows = slice(start, start + CACHE_POINTS)
            part = stored[rows]
            self._put_coordinates(part, chunk.xyz[rows])
            for name, values in columns.items():
                part[name] = values[rows]
        self._layout.header.point_count += len(chunk)
        if self._encoder is None:
            self.file.write(stored.view(np.uint8).data)
        else:
            self._compress(self._encoder.compress_many, stored.view(np.uint8))

    def finish(self) -> None:
        header = self._layout.header
        if self._encoder is not None:
            self._compress(self._encoder.done)
        if extended := [record for record in self._records if record.extended]:
            header.start_of_first_evlr = self.file.seek(0, io.SEEK_END)
            header.number_of_evlrs = len(extended)
            self.file.writelines(map(bytes, extended))
        if header.point_count:
            ends = np.array([self._low, self._high]) * header.scales + header.offsets
            header.mins, header.maxs = ends.min(0), ends.max(0)
            header.min_gps_time, header.max_gps_time = self._times
        template = self.target.template
        if not template._origin and (
            template._time_offset_s is not None or self._times[1] > _WEEK_S
        ):
            header.global_encoding.gps_time_type = 1
        header.number_of_points_by_return = self._returns[1:]
        self.file.seek(0)
        self.file.write(self._head())

    def _compress(self, step: Any, *arguments: Any) -> None:
        try:
            step(*arguments)
        except lazrs.LazrsError as error:  # It wraps the file's own error, such as a full disk.
            raise OSError(str(error)) from error

    def _standard_columns(self, fields: Fields, chunk: Cloud) -> Fields:
        if "scan_angle" in self._slots and "scan_angle_rank" in fields:
            fields["scan_angle"] = np.rint(fields["scan_angle_rank"] / _DEGREES_PER_SCAN_ANGLE_STEP)
        if "intensity" not in fields and np.ndim(chunk.fields.get("intensity", 0)) == 1:
            fields["intensity"] = self._stretched(chunk.fields["intensity"])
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
        self._returns += np.bincount(fields["return_number"], minlength=16)
        if "gps_time" in fields:
            times = fields["gps_time"].astype(np.float64, copy=False)
            self._times = [
                np.fmin.reduce(times, initial=self._times[0]),
                np.fmax.reduce(times, initial=self._times[1]),
            ]
        return columns

    def _stretched(self, intensity: NDArray[Any]) -> NDArray[Any]:
        """For viewers: intensities that LAS cannot hold as they are, over its 16 bits."""
        low, high = self.target.source.intensity_range
        with np.errstate(all="ignore"):
            share = (intensity - min(low, 0)) / (max(high, 1) - min(low, 0))
        return np.rint(np.nan_to_num(share).clip(0, 1) * 65535)

    def _put_coordinates(self, stored: NDArray[Any], xyz: NDArray[np.float64]) -> None:
        header = self._layout.header
        for axis, letter in enumerate("XYZ"):
            steps = np.rint((xyz[:, axis] - header.offsets[axis]) / header.scales[axis])
            low, high = steps.min(), steps.max()
            if not -(2**31) <= low <= high < 2**31:
                raise OutputError(
                    f"Some {letter} coordinates of {self.target.source.name} overflow the LAS "
                    "file's integers. Write .ply instead."
                )
            self._low[axis], self._high[axis] = (
                min(self._low[axis], low),
                max(self._high[axis], high),
            )
            stored[letter] = steps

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
