"""The COPC file. Its points wait beside it until all are in, since any may belong to the root."""

import io
import struct
import tempfile
from collections.abc import Iterable
from typing import Any

import lazrs
import numpy as np

from pointsure.core.errors import OutputError
from pointsure.core.notices import Advance, tell
from pointsure.formats.las.copc.cube import Cube, Key
from pointsure.formats.las.copc.hierarchy import Entry, paged
from pointsure.formats.las.copc.octree import HELD_BYTES, Octree
from pointsure.formats.las.copc.spill import NUMBER_BYTES, Points, Spill
from pointsure.formats.las.layout import COPC_HIERARCHY, COPC_INFO, Record
from pointsure.formats.las.laz import in_parallel
from pointsure.formats.las.writer import Encoded, LasWriter, chunks_in
from pointsure.formats.reader import long_stage

_INFO = struct.Struct("<5d2Q2d88x")
_BATCH_BYTES = HELD_BYTES // 2
"""Enough nodes to keep the codec's threads busy."""


class CopcWriter(LasWriter):
    def start(self) -> None:
        self._records.insert(0, _info(bytes(_INFO.size)))
        # The system's own folder for such files may be in memory.
        self._spill_file = tempfile.TemporaryFile(dir=self.target.path.parent)  # noqa: SIM115
        self._spill = Spill(self._spill_file, self._layout.dtype.itemsize)
        super().start()
        tell("COPC orders the points by place, so they are not in the order of the input.")

    def close(self) -> None:
        with self._spill_file:
            super().close()

    def _add(self, encoded: Encoded) -> None:
        self._spill.add(encoded.content)

    def _end_points(self) -> None:
        header, count = self._layout.header, int(self._returns.sum())
        cube = Cube.around(self._bounds, header.scales, header.offsets)
        with long_stage("Ordering the points by place", count) as advance:
            nodes = _Nodes(self.file, self._compression, advance)
            octree = Octree(cube, self._spill, nodes.store)
            octree.build()
            nodes.flush()
        if any(each.byte_count >= 2**31 for each in nodes.entries):
            raise OutputError(
                f"Too many points lie in one place for {self.target.path} to be COPC. Remove them "
                "with `pointsure filter --where`, or write .laz."
            )
        self._table = [(each.point_count, each.byte_count) for each in nodes.entries]
        super()._end_points()
        pages_at = self.file.tell() + len(bytes(_hierarchy(b"")))
        pages, root = paged(nodes.entries or [Entry(Key(), 0, 0, 0)], pages_at)
        half, times = cube.side / 2, (self._low[3], self._high[3])
        times = times if times[0] <= times[1] else (0, 0)
        place = *(cube.corner + half), half, octree.spacing
        info = _INFO.pack(*place, root.offset, root.byte_count, *times)
        self._records[:1] = _info(info), _hierarchy(pages)


class _Nodes:
    """Compresses each node as one chunk, and writes it."""

    def __init__(self, file: Any, settings: Any, advance: Advance) -> None:
        self._file, self._settings, self._advance = file, settings, advance
        self._waiting: dict[Key, Any] = {}
        self.entries: list[Entry] = []

    def store(self, key: Key, count: int, blocks: Iterable[Points]) -> None:
        records = (np.ascontiguousarray(each[:, :-NUMBER_BYTES]).ravel() for each in blocks)
        if in_parallel() and count * self._settings.item_size() <= _BATCH_BYTES:
            self._waiting[key] = np.concatenate(list(records))
            if sum(map(len, self._waiting.values())) >= _BATCH_BYTES:
                self.flush()
            return
        self.flush()
        codec = lazrs.LasZipCompressor(stream := io.BytesIO(), self._settings)
        for each in records:
            codec.compress_many(each)
            self._advance(len(each) // self._settings.item_size())
        codec.done()
        self._write([key], stream)

    def flush(self) -> None:
        if waiting := self._waiting:
            codec = lazrs.ParLasZipCompressor(stream := io.BytesIO(), self._settings)
            codec.compress_chunks(list(waiting.values()))
            codec.done()
            self._write(waiting, stream)
            self._advance(sum(map(len, waiting.values())) // self._settings.item_size())
            waiting.clear()

    def _write(self, keys: Iterable[Key], stream: io.BytesIO) -> None:
        content, table = chunks_in(stream.getvalue(), self._settings)
        offset = self._file.tell()
        for key, (point_count, byte_count) in zip(keys, table, strict=True):
            self.entries.append(Entry(key, offset, byte_count, point_count))
            offset += byte_count
        self._file.write(content)


def _info(content: bytes) -> Record:
    return Record(COPC_INFO, content, b"COPC info")


def _hierarchy(content: bytes) -> Record:
    return Record(COPC_HIERARCHY, content, b"EPT hierarchy", extended=True)
