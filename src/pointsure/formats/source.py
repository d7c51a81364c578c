"""One or several files, seen as one cloud that can be read in chunks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pointsure.cloud import Cloud, Fields
from pointsure.errors import InputError
from pointsure.formats.fields import COLOURS, STATION
from pointsure.formats.reader import BLOCK_POINTS, Bounds, Reader, widened
from pointsure.formats.units import parse_units, require_same_frame
from pointsure.notices import warn


class Source:
    """The points of the files, in order. ``template`` is an empty cloud that describes them."""

    def __init__(self, paths: list[Path], readers: list[Reader], units: str | None = None) -> None:
        self.paths, self.readers = paths, readers
        self.name = readers[0].template.name
        if len(readers) > 1:
            self.name += f" (and {len(readers) - 1} more)"
        self.point_count = sum(reader.point_count for reader in readers)
        self.dropped = dict(sum((Counter(reader.dropped) for reader in readers), Counter[str]()))
        self.streams = all(reader.streams for reader in readers)
        templates = [reader.template for reader in readers]
        if units is not None:
            horizontal, vertical = parse_units(units)
            templates = [
                replace(each, horizontal_unit=horizontal, vertical_unit=vertical)
                for each in templates
            ]
        self.template = replace(_joined(templates), name=self.name)

    def chunks(self, size: int, fields: Collection[str] | None = None) -> Iterator[Cloud]:
        """Yield the points, at most ``size`` at a time, with those of ``fields`` that exist."""
        types = {
            name: empty.dtype
            for name, empty in self.template.fields.items()
            if fields is None or name in fields
        }
        stations_before = 0
        for reader in self.readers:
            present = [name for name in types if name in reader.template.fields]
            for chunk in reader.chunks(size, present):
                found = chunk.fields
                if STATION in types and STATION not in found:
                    found[STATION] = np.full(len(chunk), stations_before + 1)
                elif STATION in types and reader.stations:
                    found[STATION] = found[STATION] + stations_before
                typed = {name: found[name].astype(kind, copy=False) for name, kind in types.items()}
                yield replace(self.template, xyz=chunk.xyz, fields=typed)
            stations_before += reader.stations or 1

    def read(self, fields: Collection[str] | None = None) -> Cloud:
        """Return all the points at once."""
        xyz = np.empty((self.point_count, 3))
        whole = {
            name: np.empty((self.point_count, *empty.shape[1:]), empty.dtype)
            for name, empty in self.template.fields.items()
            if fields is None or name in fields
        }
        start = 0
        for chunk in self.chunks(4 * BLOCK_POINTS, whole):
            rows = slice(start, start := start + len(chunk))
            xyz[rows] = chunk.xyz
            for name, values in chunk.fields.items():
                whole[name][rows] = values
        return replace(self.template, xyz=xyz, fields=whole)

    @cached_property
    def bounds(self) -> Bounds:
        """Taken from the points, since headers are often wrong. For LAS that costs a pass."""
        bounds = None
        for reader in self.readers:
            if (box := reader.bounds()) is not None:
                bounds = widened(bounds, box)
        return np.zeros((2, 3)) if bounds is None else bounds

    @cached_property
    def colour_fits_a_byte(self) -> bool:
        """Many LAS files hold 8-bit values in their 16-bit colours."""
        return not any(
            values.max() > 255
            for chunk in self.chunks(BLOCK_POINTS, COLOURS)
            for values in chunk.fields.values()
        )


def _joined(templates: list[Cloud]) -> Cloud:
    if len(templates) == 1:
        return templates[0]
    lead = max(templates, key=lambda each: (each.crs is not None, each.horizontal_unit is not None))
    for other in templates:
        require_same_frame(lead, other)
        if _units(lead) != _units(other):
            raise InputError(
                f"{lead.name} is in {' and '.join(_units(lead))}, but {other.name} is taken to "
                f"be in {' and '.join(_units(other))}, so they are not one cloud. "
                "Convert one of them; if both are in the same unit, give --units."
            )
    return replace(lead, fields=_shared_fields(templates))


def _units(cloud: Cloud) -> list[str]:
    horizontal = cloud.horizontal_unit or "metre"
    return list(dict.fromkeys([horizontal, cloud.vertical_unit or horizontal]))


def _shared_fields(templates: Iterable[Cloud]) -> Fields:
    """Filling a missing field with zeros would pass for data, so it is left out instead."""
    every = [
        each.fields | {STATION: each.fields.get(STATION, np.empty(0, "u2"))} for each in templates
    ]
    shared, partial = {}, []
    for name in dict.fromkeys(name for fields in every for name in fields):
        empties = [fields[name] for fields in every if name in fields]
        if len(empties) == len(every) and len({empty.shape for empty in empties}) == 1:
            shared[name] = np.concatenate(empties)
        else:
            partial.append(name)
    if partial:
        warn(f"Only some of the files have {', '.join(partial)}; these fields are left out.")
    return shared
