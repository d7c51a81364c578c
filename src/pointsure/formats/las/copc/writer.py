"""The COPC file. Its points wait beside it until all are in, since any may belong to the root."""

import io
import struct
import tempfile
from collections.abc import Iterable
from functools import partial
from typing import Any

import lazrs
import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import OutputError
from pointsure.core.fields import leading_field
from pointsure.core.history import History
from pointsure.core.notices import Advance, tell, warn
from pointsure.formats.fields import time_fields
from pointsure.formats.las.copc.cube import Cube, Key
from pointsure.formats.las.copc.hierarchy import Entry, paged
from pointsure.formats.las.copc.octree import HELD_BYTES, Octree, held_points
from pointsure.formats.las.copc.spill import NUMBER_BYTES, Points, Spill, steps_of
from pointsure.formats.las.layout import COPC_HIERARCHY, COPC_INFO, Record
from pointsure.formats.las.laz import in_parallel
from pointsure.formats.las.plan import history_record
from pointsure.formats.las.writer import Encoded, LasWriter, chunks_in
from pointsure.formats.reader import history_text, long_stage
from pointsure.formats.restarts import restarting_times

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
        self._record_the_order()
        cube = Cube.around(self._bounds, header.scales, header.offsets)
        with long_stage("Ordering the points by place", count) as advance:
            nodes = _Nodes(self.file, self._compression, advance)
            octree = Octree(cube, self._spill, partial(self._store, nodes))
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

    def _record_the_order(self) -> None:
        """Keep what only the input's order tells, so that no later job is misled by the new one."""
        names = time_fields(self._scalars)
        if not names or self.target.template._history.reordered:
            return
        scales, size = self._layout.header.scales, held_points(self._spill) // 4
        chunks = (
            (steps_of(points) * scales, {name: self._column(points, name) for name in names})
            for points in self._spill.blocks(size)
        )
        restarting = restarting_times(chunks, names, whole_scan=False)
        history = History(reordered=True, frame_times=tuple(restarting))
        self._records.append(history_record(history_text(history).encode(), extended=True))
        for name in history.frame_times:
            warn(
                f"The {name} of {self.target.source.name} starts again with each frame, and COPC "
                "mixes the frames. To check or mend drift later, use the input, or write .laz."
            )

    def _store(self, nodes: "_Nodes", key: Key, count: int, blocks: Iterable[Points]) -> None:
        nodes.store(key, count, map(self._blanks_first, blocks))

    def _blanks_first(self, points: Points) -> Points:
        """QGIS gives a NaN the colour of the point before it. At a node's start it has none."""
        name = leading_field(self.target.new, self._scalars)
        if name and (blank := np.isnan(self._column(points, name))).any():
            return points.take((~blank).argsort(kind="stable"), axis=0)
        return points

    @property
    def _scalars(self) -> list[str]:
        return [name for name, empty in self.target.template.fields.items() if empty.ndim == 1]

    def _column(self, points: Points, name: str) -> NDArray[Any]:
        """A field as it is stored."""
        extras = {extra.name: str(number) for number, extra in enumerate(self._layout.extras)}
        kind, at = self._layout.dtype.fields[extras.get(name, name)][:2]  # type: ignore[index]
        return points[:, at : at + kind.itemsize].view(kind)[:, 0]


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
