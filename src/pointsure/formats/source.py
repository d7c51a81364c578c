"""One or several files, seen as one cloud that can be read in chunks."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.cloud import FILE, REPEATED, ROW, STATION, WITHHELD, Cloud, Station
from pointsure.core.errors import InputError, option
from pointsure.core.history import joined_history
from pointsure.core.notices import check_cancelled, warn
from pointsure.formats.clocks import TIME, shared_clock
from pointsure.formats.fields import COLOURS, shared_fields
from pointsure.formats.reader import BLOCK_POINTS, Bounds, Reader, long_stage, widened
from pointsure.formats.repeats import SAME_PLACE, Repeats, find_repeats
from pointsure.formats.units import parse_units, require_same_frame


class Source:
    """The points of the files, in order. ``template`` is an empty cloud that describes them."""

    def __init__(self, paths: list[Path], readers: list[Reader], units: str | None = None) -> None:
        self.paths, self.readers, self._units = paths, readers, units
        self.name = readers[0].template.name
        if len(readers) > 1:
            self.name += f" (and {len(readers) - 1} more)"
        self.point_count = sum(reader.point_count for reader in readers)
        self.file_ends = np.cumsum([reader.point_count for reader in readers])
        self.dropped = dict(sum((Counter(reader.dropped) for reader in readers), Counter[str]()))
        templates = [reader.template for reader in readers]
        if units is not None:
            horizontal, vertical = parse_units(units)
            templates = [
                replace(each, horizontal_unit=horizontal, vertical_unit=vertical)
                for each in templates
            ]
        filled = [
            each for each, reader in zip(templates, readers, strict=True) if reader.point_count
        ]
        self._ids_before, stations = _numbered(readers)
        self.clock = shared_clock(readers)
        self.template = replace(
            _joined(filled or templates),
            name=self.name,
            stations=stations,
            _time_offset_s=self.clock.offset_s,
            _time_conflict=self.clock.conflict or templates[0]._time_conflict,
        )

    def file_of(self, rows: ArrayLike) -> NDArray[np.intp]:
        """The place in ``paths`` of the file that holds each of these points of the whole."""
        return np.searchsorted(self.file_ends, np.asarray(rows), side="right")

    def of_file(self, number: int) -> "Source":
        """Return one of the files, with all its own fields."""
        return Source(self.paths[number : number + 1], [self.readers[number]], self._units)

    def with_template(self, template: Cloud) -> "Source":
        """Return the same points under another description."""
        # Not ``copy``, which leaves out what a source does not send to workers.
        other = object.__new__(type(self))
        vars(other).update(vars(self), template=template)
        return other

    def described(self, change: Callable[[Cloud], Cloud]) -> "Source":
        """Change the description of the whole, and of each file, which a folder keeps apart."""
        other = self.with_template(change(self.template))
        other.readers = list(map(copy, self.readers))
        for reader in other.readers:
            reader.template = change(reader.template)
        return other

    def holds(self, file: "Source") -> bool:
        """Whether joining the files has left every field of one of them as it was."""
        own, number = file.template.fields, self.readers.index(file.readers[0])
        if (STATION in own and self._ids_before[number]) or self.clock.shifts_s[number]:
            return False
        return own.keys() <= self.template.fields.keys()

    def chunks(self, size: int, fields: Collection[str] | None = None) -> Iterator[Cloud]:
        """Yield the points, at most ``size`` at a time, with those of ``fields`` that exist.

        Each chunk comes from one file.
        """
        for number, reader in enumerate(self.readers):
            for chunk in reader.chunks(size, self._present(reader, fields)):
                check_cancelled()
                yield self._as_part(chunk, number, fields)

    @property
    def seekable(self) -> bool:
        """Whether ``between`` works. A subclass gives other points than its files hold."""
        return type(self) is Source and all(reader.seekable for reader in self.readers)

    def between(self, start: int, stop: int, fields: Collection[str] | None = None) -> Cloud:
        """Return some of the points, without reading those before them."""
        parts = []
        for number in self.files_between(start, stop):
            reader = self.readers[number]
            first = int(self.file_ends[number]) - reader.point_count
            rows = max(start - first, 0), min(stop - first, reader.point_count)
            chunk = reader.between(*rows, self._present(reader, fields))
            parts.append(self._as_part(chunk, number, fields))
        return joined_chunks(parts)

    def files_between(self, start: int, stop: int) -> list[int]:
        first, last = self.file_of([start, stop - 1])
        return [number for number in range(first, last + 1) if self.readers[number].point_count]

    def _present(self, reader: Reader, fields: Collection[str] | None) -> list[str]:
        wanted = [name for name in self.template.fields if fields is None or name in fields]
        return [name for name in wanted if name in reader.template.fields]

    def _as_part(self, chunk: Cloud, number: int, fields: Collection[str] | None) -> Cloud:
        """Give a chunk of one file the types, the station numbers and the clock of the whole."""
        types = {
            name: empty.dtype
            for name, empty in self.template.fields.items()
            if fields is None or name in fields
        }
        found, before = chunk.fields, self._ids_before[number]
        if STATION in types and STATION not in found:
            found[STATION] = np.full(len(chunk), before + 1)
        elif STATION in types and before:
            found[STATION] = found[STATION].astype(np.int64) + before
        if TIME in types and (shift_s := self.clock.shifts_s[number]):
            found = found | {TIME: found[TIME] + np.float64(shift_s)}
        typed = {name: found[name].astype(kind, copy=False) for name, kind in types.items()}
        return replace(self.template, xyz=chunk.xyz, fields=typed)

    def read(self, fields: Collection[str] | None = None) -> Cloud:
        """Return all the points at once."""
        xyz = np.empty((self.point_count, 3))
        whole = {
            name: np.empty((self.point_count, *empty.shape[1:]), empty.dtype)
            for name, empty in self.template.fields.items()
            if fields is None or name in fields
        }
        start = 0
        with long_stage(f"Reading {self.name}", self.point_count) as advance:
            for chunk in self.chunks(4 * BLOCK_POINTS, whole):
                rows = slice(start, start := start + len(chunk))
                xyz[rows] = chunk.xyz
                for name, values in chunk.fields.items():
                    whole[name][rows] = values
                advance(len(chunk))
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
    def repeats(self) -> Repeats | None:
        """The points that an earlier file also holds, as in a tile's buffer. It costs a pass."""
        marked = REPEATED in self.template.fields
        if len(self.file_ends) == 1 and not marked:
            return None
        chunks = partial(self.chunks, 4 * BLOCK_POINTS, [WITHHELD, REPEATED])
        return find_repeats(chunks, self.file_ends, self._rounding(), marked)

    def _rounding(self) -> float:
        """How far apart two of the files may store one point, along each axis, in their unit."""
        headers = [each.template._origin.header for each in self.readers if each.template._origin]
        steps = np.reshape([abs(each.scales) for each in headers], (-1, 3))
        offsets = np.reshape([each.offsets for each in headers], (-1, 3))
        apart = (offsets - offsets[:1]) / steps
        one_grid = (steps == steps[:1]).all() and np.allclose(apart, apart.round(), 0, 1e-3)
        if not headers or (one_grid and len(headers) == len(self.readers)):
            return SAME_PLACE
        return float(steps.max()) + SAME_PLACE

    def distinct_chunks(self, size: int, fields: Collection[str] | None = None) -> Iterator[Cloud]:
        """Like ``chunks``, but with each point once. It gives ``FILE`` and ``ROW`` if asked."""
        start, repeats = 0, self.repeats
        for chunk in self.chunks(size, fields):
            if FILE in (fields or ()):
                chunk = chunk.with_fields(
                    {FILE: np.full(len(chunk), self.file_of(start), np.int32)}
                )
            first, start = start, start + len(chunk)
            if ROW in (fields or ()):
                chunk = chunk.with_fields({ROW: np.arange(first, start)})
            if len(chunk := chunk.select(~repeats.mask(first, len(chunk))) if repeats else chunk):
                yield chunk

    @cached_property
    def colour_depth(self) -> int:
        """8 or 16 bits; or 0 where, as in many LAS files, 8-bit values were not scaled up."""
        depth = 0
        for chunk in self.chunks(BLOCK_POINTS, COLOURS):
            for values in chunk.fields.values():
                if values.max() > 255:
                    high, low = np.divmod(values, 256)
                    if not ((low == 0) | (low == high)).all():
                        return 16
                    depth = 8
        return depth

    @cached_property
    def intensity_range(self) -> tuple[float, float]:
        low, high = np.inf, -np.inf
        for chunk in self.chunks(BLOCK_POINTS, ["intensity"]):
            values = chunk.fields["intensity"]
            finite = values[np.isfinite(values)].astype(np.float64)
            low, high = finite.min(initial=low), finite.max(initial=high)
        return (float(low), float(high)) if low <= high else (0.0, 1.0)


def joined_chunks(parts: list[Cloud]) -> Cloud:
    """Return chunks of one source, end to end."""
    if len(parts) == 1:
        return parts[0]
    fields = {n: np.concatenate([part.fields[n] for part in parts]) for n in parts[0].fields}
    return replace(parts[0], xyz=np.concatenate([part.xyz for part in parts]), fields=fields)


def _numbered(readers: list[Reader]) -> tuple[list[int], tuple[Station, ...]]:
    """What to add to each file's station numbers so that they count on, and all the stations."""
    shifts, stations, unexplained, last = [], list[Station](), [], 0
    for reader in readers:
        cloud = reader.template
        own = list(cloud.stations)
        if STATION not in cloud.fields and len(readers) > 1:
            made_up = Station(1, Path(cloud.name).stem, made_up=True)
            own = [replace(own[0], number=1) if cloud.stations else made_up]
        if not own and reader.point_count:
            unexplained.append(cloud.name)
        shifts.append(last + 1 - _ends(own)[0] if own and stations else 0)
        last = shifts[-1] + _ends(own)[1] if own else last
        stations += [replace(each, number=each.number + shifts[-1]) for each in own]
    if unexplained and any(each.pose is not None for each in stations):
        warn(
            f"The {STATION} of {unexplained[0]} may repeat the numbers of the other files' "
            "stations, so the scanner's positions are not used."
        )
    return shifts, () if unexplained else tuple(stations)


def _ends(stations: Collection[Station]) -> tuple[int, int]:
    return min(each.number for each in stations), max(each.number for each in stations)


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
                f"Convert one of them; if both are in the same unit, give {option('units')}."
            )
    # A file that has no stations of its own is one station.
    stations = {STATION: np.empty(0, np.uint16)}
    every = [
        each.fields if STATION in each.fields else each.fields | stations for each in templates
    ]
    return replace(
        lead,
        fields=shared_fields(every, "the files"),
        _unit_doubt=next(filter(None, (each._unit_doubt for each in templates)), None),
        _history=joined_history(each._history for each in templates),
    )


def _units(cloud: Cloud) -> list[str]:
    horizontal = cloud.horizontal_unit or "metre"
    return list(dict.fromkeys([horizontal, cloud.vertical_unit or horizontal]))
