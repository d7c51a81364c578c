"""The LAZ decoder, behind checks: lazrs allocates whatever sizes a damaged file claims."""

import io
import os
import struct
from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO

import lazrs
import numpy as np
from laspy import DecompressionSelection

from pointsure.core.errors import InputError
from pointsure.core.threads import thread_count
from pointsure.formats.las.layout import LASZIP, Layout
from pointsure.formats.reader import damaged, miscounted

_UNCHUNKED, _LAYERED = 1, 3
_CHUNK_SIZE_AT, _ITEMS_AT = 12, 34
# The parallel decoder holds whole chunks.
_MAX_PARALLEL_CHUNK_BYTES = 2**27
# Identical points, the best case, cost about a hundredth of a byte each.
_MAX_POINTS_PER_BYTE = 1000
# For each type of item in a layered chunk, its layers. Extra bytes have one each.
_LAYERS = {10: 9, 11: 1, 12: 2, 13: 1}
_ALL_LAYERS = DecompressionSelection.all()
_SELECTIONS = {
    "classification": DecompressionSelection.CLASSIFICATION,
    "intensity": DecompressionSelection.INTENSITY,
    "point_source_id": DecompressionSelection.POINT_SOURCE_ID,
    "gps_time": DecompressionSelection.GPS_TIME,
    "red": DecompressionSelection.RGB,
    "green": DecompressionSelection.RGB,
    "blue": DecompressionSelection.RGB,
}


_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def in_parallel() -> bool:
    """The codec's threads do not survive a fork: a child that used them would wait for ever."""
    return thread_count() > 1 and not _forked


class Codec:
    """How to decode one file."""

    def __init__(self, path: Path, layout: Layout) -> None:
        header, size = layout.header, path.stat().st_size
        self._start, self._extras = header.offset_to_point_data, {e.name for e in layout.extras}
        self._settings = layout.content(LASZIP) or b""
        self._path, self._claimed, self._parallel = path, header.point_count, False
        self._point_size = point_size = header.point_format.size
        self._table: list[tuple[int, int]] = []
        usual = lazrs.LazVlr.new_for_compression(
            header.point_format.id, header.point_format.num_extra_bytes
        )
        items = _items(self._settings)
        if items != _items(usual.record_data()):
            raise damaged(path, "its compression record is missing or does not match its points")
        if self._settings[0] == _UNCHUNKED:
            if header.point_count > size * _MAX_POINTS_PER_BYTE:
                raise damaged(path, f"its header claims {header.point_count:,} points")
            # Early LASzip wrote one stream, with a chunk size that lazrs takes for "variable".
            self._settings = _as_one_stream(self._settings)
        elif header.point_count:
            with path.open("rb") as file:
                table = self._chunk_table(path, file, size, point_size)
                if self._settings[0] == _LAYERED:
                    layers = sum(_LAYERS.get(kind, length) for kind, length in items)
                    table = self._check_layers(path, file, table, point_size, layers)
            self._table = [chunk for chunk in table if chunk[1]]
            self._check_count(size)
            self._parallel = self._largest_chunk * point_size <= _MAX_PARALLEL_CHUNK_BYTES

    def decoder(self, file: BinaryIO, fields: Collection[str]) -> Any:
        file.seek(self._start)
        parallel = self._parallel and in_parallel()
        kind = lazrs.ParLasZipDecompressor if parallel else lazrs.LasZipDecompressor
        return kind(file, self._settings, self._layers(fields))

    @property
    def seekable(self) -> bool:
        return (self._parallel or not self._claimed) and not _forked

    def first_point(self, file: BinaryIO) -> bytes:
        """It is stored plainly, after the place of the chunk table."""
        file.seek(self._start + 8 * (self._settings[0] != _UNCHUNKED))
        return file.read(self._point_size)

    def between(self, file: BinaryIO, start: int, stop: int, fields: Collection[str]) -> memoryview:
        """Decode only the compressed chunks that hold these points."""
        point_ends, byte_ends = np.cumsum([(0, 0), *self._table], axis=0).T
        point_ends = point_ends.clip(max=self._claimed)
        first = np.searchsorted(point_ends, start, "right") - 1
        last = np.searchsorted(point_ends, stop)
        table = np.diff(np.c_[point_ends, byte_ends][first : last + 1], axis=0).tolist()
        file.seek(self._start + 8 + byte_ends[first])
        content, size = file.read(byte_ends[last] - byte_ends[first]), self._point_size
        points = bytearray((point_ends[last] - point_ends[first]) * size)
        lazrs.decompress_points_with_chunk_table(
            content, self._settings, points, list(map(tuple, table)), self._layers(fields)
        )
        return memoryview(points)[(start - point_ends[first]) * size :][: (stop - start) * size]

    def _layers(self, fields: Collection[str]) -> Any:
        """Formats 6 to 10 store each field apart, so the others need not be decoded."""
        layers = DecompressionSelection.XY_RETURNS_CHANNEL | DecompressionSelection.Z
        for name in fields:
            if name in self._extras:
                layers |= DecompressionSelection.ALL_EXTRA_BYTES
            else:
                layers |= _SELECTIONS.get(name, _ALL_LAYERS)
        return layers.to_lazrs()

    def miscounted(self) -> InputError | None:
        """The refusal, if the chunks hold another number of points than the header claims."""
        if self._settings[0] == _UNCHUNKED:
            return None
        held = sum(points for points, _ in self._table)
        if self._is_uncounted():
            most = self._table[-1][0]
            held += bisect_left(range(1, most + 1), True, key=lambda n: not self._decodes(n)) - most
        return None if held == self._claimed else miscounted(self._path, self._claimed, held)

    def _check_count(self, size: int) -> None:
        spare = sum(points for points, _ in self._table) - self._claimed
        if self._claimed > size * _MAX_POINTS_PER_BYTE:
            raise self.miscounted() or damaged(self._path, f"it claims {self._claimed:,} points")
        if self._settings[0] != _LAYERED and self._table and 0 <= spare < self._table[-1][0]:
            # The last point needs the chunk's last bytes. If it does not, more points follow it.
            count = self._table[-1][0] - spare
            if not (self._is_uncounted() and self._decodes(count, short_by=4)):
                return
        if refusal := self.miscounted():
            raise refusal

    def _is_uncounted(self) -> bool:
        """Before format 6, nothing but the header tells how full the last chunk is."""
        if self._settings[0] == _LAYERED or not self._table:
            return False
        return self._table[-1][0] * self._point_size <= _MAX_PARALLEL_CHUNK_BYTES

    def _decodes(self, count: int, short_by: int = 0) -> bool:
        *before, last = (length for _, length in self._table)
        with self._path.open("rb") as file:
            file.seek(self._start + 8 + sum(before))
            content = file.read(max(last - short_by, 0))
        points = bytearray(count * self._point_size)
        try:
            # The codec's plain reader, since its threads do not survive a fork.
            lazrs.LasZipDecompressor(
                io.BytesIO(content), _as_one_stream(self._settings)
            ).decompress_many(points)
        except lazrs.LazrsError:
            return False
        return True

    def _chunk_table(
        self, path: Path, file: BinaryIO, size: int, point_size: int
    ) -> list[tuple[int, int]]:
        file.seek(self._start)
        table_at = int.from_bytes(file.read(8), "little", signed=True)
        if table_at == -1:  # A writer that could not seek puts it last.
            file.seek(size - 8)
            table_at = int.from_bytes(file.read(8), "little", signed=True)
        if not self._start < table_at <= size - 8:
            raise damaged(path, "the table at the end of its compressed points is missing")
        file.seek(table_at + 4)
        room = table_at - self._start - 8
        if int.from_bytes(file.read(4), "little") > room // point_size + 1:
            raise damaged(path, "it claims more compressed chunks than it has room for")
        file.seek(self._start)
        table: list[tuple[int, int]] = lazrs.read_chunk_table(file, lazrs.LazVlr(self._settings))
        if sum(length for _, length in table) > room:
            raise damaged(path, "its compressed chunks are longer than the file")
        self._largest_chunk = max((points for points, _ in table), default=0)
        return table

    def _check_layers(
        self, path: Path, file: BinaryIO, table: list[tuple[int, int]], point_size: int, layers: int
    ) -> list[tuple[int, int]]:
        """A layered chunk holds one plain point, its count, and the length of each layer."""
        start, counted = self._start + 8, []
        for most, length in table:
            if length:
                file.seek(start + point_size)
                points, *lengths = struct.unpack(f"<{layers + 1}I", file.read(4 * layers + 4))
                # A byte either way, and the decoder would take noise for the next chunk's lengths.
                if file.tell() + sum(lengths) != start + length or points > most:
                    raise damaged(path, "a compressed chunk is not as long as it claims")
                counted.append((points, length))
            start += length
        return counted


def _as_one_stream(settings: bytes) -> bytes:
    changed = bytearray(settings)
    changed[0] = _UNCHUNKED
    struct.pack_into("<I", changed, _CHUNK_SIZE_AT, 2**32 - 2)
    return bytes(changed)


def _items(settings: bytes) -> list[tuple[int, int]]:
    """The type and size of each part of a point."""
    count = int.from_bytes(settings[_ITEMS_AT - 2 : _ITEMS_AT], "little")
    listed = settings[_ITEMS_AT : _ITEMS_AT + 6 * count]
    return [(kind, size) for kind, size, _ in struct.iter_unpack("<3H", listed)]
