"""A cloud's decoded points, kept in input order so that no file is decoded twice."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pointsure.core.cloud import Cloud, Fields
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source

XYZ = ""
"""The coordinates' name in a stored chunk. No field has an empty name."""


class StoredSource(Source):
    """A source whose points come from a store. Later layers add fields, or replace them."""

    def __init__(self, source: Source, *layers: StoredSets, new: Fields | None = None) -> None:
        vars(self).update(vars(source))
        self.template, self.layers = source.template.with_fields(new or {}), layers

    def chunk(self, number: int) -> Cloud:
        arrays = {name: values for layer in self.layers for name, values in layer[number].items()}
        fields = {name: arrays[name] for name in self.template.fields if name in arrays}
        return replace(self.template, xyz=arrays[XYZ], fields=fields)

    def chunks(self, size: int, fields: Collection[str] | None = None) -> Iterator[Cloud]:
        for chunk in map(self.chunk, range(self.layers[0].count)):
            if fields is not None:
                chunk.fields = {name: each for name, each in chunk.fields.items() if name in fields}
            for start in range(0, len(chunk), size):
                yield chunk.select(slice(start, start + size))
