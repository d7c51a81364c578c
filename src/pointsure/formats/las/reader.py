"""Reading LAS, LAZ and COPC, in chunks."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import lazrs
import numpy as np
from laspy.point.dims import get_sub_fields_dict
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.history import joined_history
from pointsure.core.notices import warn
from pointsure.formats.las.layout import HISTORY, Layout, read_layout
from pointsure.formats.las.laz import Codec
from pointsure.formats.reader import (
    MAX_COORDINATE,
    Bounds,
    Reader,
    damaged,
    filled_records,
    miscounted,
    read_history,
    reading,
    warn_of_zeros,
    widened,
)

CACHE_POINTS = 8192
"""Fields are moved in and out of this many stored points at a time, which stay in the cache."""


def bit_fields(layout: Layout) -> dict[str, tuple[str, int, int]]:
    """For each field that shares a byte: that byte's name, the shift and the largest value."""
    found = {}
    for name, (byte, field) in get_sub_fields_dict(layout.standard.id).items():
        shift = (field.mask & -field.mask).bit_length() - 1
        found[name] = byte, shift, field.mask >> shift
    return found


class LasReader(Reader):
    def __init__(self, path: Path) -> None:
        with reading(path):
            self.layout = layout = read_layout(path)
            header = layout.header
            self._codec = Codec(path, layout) if header.are_points_compressed else None
            self._dtype, self._bits = layout.dtype, bit_fields(layout)
            self._extras = {e.name: (str(n), e.coding) for n, e in enumerate(layout.extras)}
            self._path, self.point_count, self.dropped = path, header.point_count, {}
            self._whole_path = path.resolve()  # A worker has its own current folder.
            self._check_count()
            self._has_bounds = self._bounds_hold_first_point()
        kind = "COPC" if layout.is_copc else "LAZ" if self._codec else "LAS"
        self.format = f"{kind} {header.version}, point format {layout.standard.id}"
        fields = {
            name: np.empty(0, np.uint8 if name in self._bits else self._dtype[name])
            for name in list(layout.standard.dimension_names)[3:]
        } | {extra.name: np.empty((0, *extra.stored.shape), extra.dtype) for extra in layout.extras}
        self.template = Cloud(
            np.empty((0, 3)), fields, **vars(layout.place), name=str(path), _origin=layout
        )
        self.template._time_offset_s = layout.time_offset_s
        # Software that merges files may keep the record of each.
        self.template._history = joined_history(
            read_history(path, record.content) for record in layout.records if record.key == HISTORY
        )

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        # Whatever is asked for, a chunk of very wide points stays within reason.
        size = min(size, 2**28 // self._dtype.itemsize)
        buffer = np.zeros(min(size, self.point_count), self._dtype)
        with reading(self._path), self._path.open("rb") as file:
            file.seek(self.layout.header.offset_to_point_data)
            decoder = self._codec.decoder(file, fields) if self._codec and len(buffer) else None
            for start in range(0, self.point_count, size):
                stored = buffer[: self.point_count - start]
                if decoder is not None:
                    try:
                        decoder.decompress_many(stored.view(np.uint8))
                    except lazrs.LazrsError as error:
                        raise (self._codec and self._codec.miscounted()) or error from None
                elif file.readinto(stored.view(np.uint8).data) < stored.nbytes:
                    raise damaged(self._path, "it ends before its last point")
                yield self._unpack(stored, fields)

    @property
    def seekable(self) -> bool:
        return self._codec is None or self._codec.seekable

    def between(self, start: int, stop: int, fields: Collection[str]) -> Cloud:
        with reading(self._path), self._whole_path.open("rb") as file:
            file.seek(self.layout.header.offset_to_point_data + start * self._dtype.itemsize)
            if self._codec:
                content = self._codec.between(file, start, stop, fields)
            else:
                content = memoryview(file.read((stop - start) * self._dtype.itemsize))
            return self._unpack(np.frombuffer(content, self._dtype, stop - start), fields)

    def rough_bounds(self) -> Bounds:
        bounds = np.array([self.layout.header.mins, self.layout.header.maxs])
        return np.nan_to_num(bounds).clip(-MAX_COORDINATE, MAX_COORDINATE)

    def _check_count(self) -> None:
        """A writer that was stopped leaves a count that is too low, or zeros in place of points."""
        path, header, claimed = self._path, self.layout.header, self.point_count
        start, size = header.offset_to_point_data, path.stat().st_size
        ends = [header.start_of_first_evlr] if header.number_of_evlrs else []
        ends += [at for at in [header.start_of_waveform_data_packet_record] if at > start]
        end = min([size, *ends])
        width = self._dtype.itemsize
        room = max(0, end - start) // width
        if claimed and end == start:
            # Tools that filter out every point leave such a header behind.
            warn(f"{path} claims {claimed:,} points, but ends with its header.")
            self.point_count, self.dropped = 0, {"claimed but absent": claimed}
        elif self._codec is not None:
            if room > 1 and not claimed:
                raise damaged(path, "its header claims 0 points, but it holds some")
        elif room < claimed or (held := filled_records(path, start, width, room)) > claimed:
            raise miscounted(path, claimed, room if room < claimed else held)
        elif held < claimed and self._excludes_zeros():
            cause = (
                f"its header claims {claimed:,} points, but only zeros follow the first {held:,}"
            )
            raise damaged(path, cause)
        elif room - held > 1:
            warn_of_zeros(path, claimed, room, held)

    def _excludes_zeros(self) -> bool:
        """A record of zeros is a point at the offset, with no return number."""
        header = self.layout.header
        gaps = np.maximum(header.mins - header.offsets, header.offsets - header.maxs)
        returns = header.number_of_points_by_return.sum()
        return bool((gaps > abs(header.scales)).any() or returns == self.point_count)

    def _stated_bounds(self) -> Bounds:
        header = self.layout.header
        return np.array([header.mins, header.maxs]) + np.outer([-2, 2], abs(header.scales))

    def _bounds_hold_first_point(self) -> bool:
        """If they do not, a LAZ file's bounds were never filled in."""
        if not (self._codec and self.point_count):
            return False
        with self._path.open("rb") as file:
            steps = np.frombuffer(self._codec.first_point(file), "<i4", 3)
        xyz = steps * self.layout.header.scales + self.layout.header.offsets
        low, high = self._stated_bounds()
        return bool(((low <= xyz) & (xyz <= high) & (high - low < 1e12)).all())

    def _check_decoded(self, box: Bounds) -> None:
        """LAZ has no checksum, but points decoded from a corrupt chunk stray from the bounds."""
        header, (low, high) = self.layout.header, self._stated_bounds()
        beyond = np.maximum(low - box[0], box[1] - high).max()
        if beyond > max((header.maxs - header.mins).max(), 0) > 0:
            raise InputError(
                f"{self._path} is probably damaged: it has points far outside the bounds in "
                "its header. Copy it again; if only the header is wrong, `pdal translate` "
                "rewrites it."
            )
        if beyond > 0:
            warn(f"{self._path} has points outside its header's bounds, so it may be damaged.")

    def _unpack(self, stored: NDArray[Any], names: Collection[str]) -> Cloud:
        header, xyz = self.layout.header, np.empty((len(stored), 3))
        empties = {name: self.template.fields[name] for name in names}
        fields = {n: np.empty((len(stored), *e.shape[1:]), e.dtype) for n, e in empties.items()}
        for start in range(0, len(stored), CACHE_POINTS):
            rows = slice(start, start + CACHE_POINTS)
            part = stored[rows]
            for axis, letter in enumerate("XYZ"):
                xyz[rows, axis] = part[letter] * header.scales[axis] + header.offsets[axis]
            for name, values in fields.items():
                values[rows] = self._field(part, name)
        if self._has_bounds and (box := widened(None, xyz)) is not None:
            self._check_decoded(box)
        return replace(self.template, xyz=xyz, fields=fields)

    def _field(self, stored: NDArray[Any], name: str) -> NDArray[Any]:
        if name in self._extras:
            number, coding = self._extras[name]
            if coding is None:
                return stored[number]
            scale, offset, no_data = coding
            with np.errstate(all="ignore"):
                return np.where(stored[number] == no_data, np.nan, stored[number] * scale + offset)
        if name in self._bits:
            byte, shift, largest = self._bits[name]
            return (stored[byte] >> shift) & largest
        return stored[name]
