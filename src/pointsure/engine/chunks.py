"""A cloud's decoded points, kept in input order so that no file is decoded twice.

The chunks are equally long whatever files they come from. So many small files cost no more than
one large file, and give the same results.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from pointsure.core.cloud import FILE, REPEAT, ROW, Cloud, Fields
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source, joined_chunks

CHUNK_POINTS = 500_000
XYZ = ""
"""The coordinates' name in a stored chunk. No field has an empty name."""


class StoredSource(Source):
    """A source whose points come from a store. Later layers add fields, or replace them."""

    def __init__(self, source: Source, *layers: StoredSets, new: Fields | None = None) -> None:
        vars(self).update(vars(source))
        self.template, self.layers = source.template.with_fields(new or {}), layers

    def chunk(self, number: int, fields: Collection[str] | None = None) -> Cloud:
        arrays = {name: values for layer in self.layers for name, values in layer[number].items()}
        names = [n for n in self.template.fields if n in arrays and (fields is None or n in fields)]
        return replace(self.template, xyz=arrays[XYZ], fields={n: arrays[n] for n in names})

    def with_files(self, number: int) -> Cloud:
        """Return a chunk with ``ROW``, and with ``FILE`` and ``REPEAT`` if they tell anything."""
        chunk, first = self.chunk(number), number * CHUNK_POINTS
        chunk = chunk.with_fields({ROW: np.arange(first, first + len(chunk))})
        if len(self.file_ends) == 1:
            marks = {REPEAT: self.repeats.mask(first, len(chunk))} if self.repeats else {}
            return chunk.with_fields(marks)
        sizes = np.diff(np.r_[first, self.file_ends].clip(first, first + len(chunk)))
        fields: Fields = {FILE: np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)}
        if self.repeats:
            fields[FILE] = self.repeats.owners(fields[FILE], chunk.xyz)
            fields[REPEAT] = self.repeats.mask(first, len(chunk))
        return chunk.with_fields(fields)

    def chunks(self, size: int, fields: Collection[str] | None = None) -> Iterator[Cloud]:
        for number in range(self.layers[0].count):
            chunk, first = self.chunk(number, fields), number * CHUNK_POINTS
            ends = np.unique(np.r_[first, self.file_ends].clip(first, first + len(chunk))) - first
            for start, stop in pairwise(ends.tolist()):
                for at in range(start, stop, size):
                    yield chunk.select(slice(at, min(at + size, stop)))

    def between(self, start: int, stop: int, fields: Collection[str] | None = None) -> Cloud:
        parts = [
            self.chunk(first // CHUNK_POINTS, fields).select(
                slice(max(start - first, 0), stop - first)
            )
            for first in range(start - start % CHUNK_POINTS, stop, CHUNK_POINTS)
        ]
        return joined_chunks(parts)

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs only the store, and a reader may hold a whole file's points."""
        names = "template", "layers", "name", "point_count", "paths", "file_ends", "repeats"
        return {name: getattr(self, name) for name in names}


def even_chunks(chunks: Iterable[Cloud]) -> Iterator[Cloud]:
    """Join and cut chunks, so that all but the last have ``CHUNK_POINTS`` points."""
    parts, room = list[Cloud](), CHUNK_POINTS
    for chunk in chunks:
        while len(chunk) >= room:
            yield joined_chunks([*parts, chunk.select(slice(room))])
            chunk, parts, room = chunk.select(slice(room, None)), [], CHUNK_POINTS
        if len(chunk):
            parts.append(chunk)
            room -= len(chunk)
    if parts:
        yield joined_chunks(parts)
