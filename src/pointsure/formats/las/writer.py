"""Writing LAS and LAZ, in chunks."""

import io
import struct
from functools import cached_property

import lazrs
import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.notices import tell
from pointsure.formats.base.target import Target, Writer
from pointsure.formats.las.encoder import Encoded, Encoder, compression
from pointsure.formats.las.layout import LASZIP, Record
from pointsure.formats.las.plan import plan_layout, scale_text
from pointsure.formats.source import joined_chunks

_WEEK_S = 7 * 86400


class LasWriter(Writer):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._layout = layout = plan_layout(target, self.notes)
        self._records, self._table = list(layout.records), list[tuple[int, int]]()
        self._low, self._high = np.full(4, np.inf), np.full(4, -np.inf)
        self._returns, self._waiting = np.zeros(16, np.int64), list[Cloud]()
        self._compression = compression(layout)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._layout, self.target.source)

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
        if ready := count - count % self._compression.chunk_size():
            points = joined_chunks(self._waiting)
            self._waiting = [points.select(slice(ready, None))] * (ready < count)
            self.append(self.encoder(points.select(slice(ready))))

    def append(self, encoded: Encoded) -> None:
        self.file.write(encoded.content)
        self._table += encoded.table
        self._returns += encoded.returns
        self._low = np.minimum(self._low, encoded.bounds[0])
        self._high = np.maximum(self._high, encoded.bounds[1])

    def finish(self) -> None:
        if self._waiting:
            self.append(self.encoder(joined_chunks(self._waiting)))
        header, table_at = self._layout.header, b""
        if header.are_points_compressed:
            table_at, table = self.file.tell().to_bytes(8, "little"), io.BytesIO()
            lazrs.write_chunk_table(table, self._table, self._compression)
            self.file.write(table.getvalue())
        if extended := [record for record in self._records if record.extended]:
            header.start_of_first_evlr, header.number_of_evlrs = self.file.tell(), len(extended)
            self.file.writelines(map(bytes, extended))
        header.point_count = int(self._returns.sum())
        if header.point_count:
            ends = np.array([self._low[:3], self._high[:3]]) * header.scales + header.offsets
            header.mins, header.maxs = ends.min(0), ends.max(0)
            header.min_gps_time, header.max_gps_time = self._low[3], self._high[3]
        template = self.target.template
        if not template._origin and (
            template._time_offset_s is not None or self._high[3] > _WEEK_S
        ):
            header.global_encoding.gps_time_type = 1
        header.number_of_points_by_return = self._returns[1:]
        self.file.seek(0)
        self.file.write(self._head() + table_at)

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
