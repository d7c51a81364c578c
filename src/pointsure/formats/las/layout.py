"""What a LAS file holds besides its points: header, records and the layout of a point.

The records are kept as bytes. laspy would respell some, and reads only one of extra bytes.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from laspy import LasHeader, PointFormat
from laspy.vlrs.known import ExtraBytesStruct

from pointsure.core.crs import Georeference, from_keys, from_wkt, is_unreadable, keys_unreadable
from pointsure.core.errors import InputError
from pointsure.formats.clocks import ADJUSTED_S
from pointsure.formats.fields import distinct
from pointsure.formats.reader import MAX_COORDINATE, damaged

MAX_RECORD_BYTES = 2**28
MAX_RECORDS = 100_000
MAX_VLR_BYTES = 65535


PROJECTION = b"LASF_Projection"
WKT, GEO_KEYS = (PROJECTION, 2112), (PROJECTION, 34735)
EXTRA_BYTES, WAVEFORMS = (b"LASF_Spec", 4), (b"LASF_Spec", 65535)
LASZIP = (b"laszip encoded", 22204)
HISTORY = (b"pointsure", 1)
COPC_INFO, COPC_HIERARCHY = (b"copc", 1), (b"copc", 1000)
STANDS_FOR = b"Stands for "
"""Describes extra bytes that hold a standard field whose values LAS cannot, such as 0.37."""

_HEADS = {False: struct.Struct("<2x16sHH32s"), True: struct.Struct("<2x16sHQ32s")}
OWN_TIME_OFFSET = 64
"""The bit of the global encoding by which LAS 1.5 says that its header holds the offset."""


@dataclass(frozen=True)
class Record:
    """A VLR or, if extended, an EVLR."""

    key: tuple[bytes, int]
    content: bytes
    description: bytes = b""
    extended: bool = False

    def __bytes__(self) -> bytes:
        head = _HEADS[self.extended].pack(*self.key, len(self.content), self.description)
        return head + self.content


@dataclass(frozen=True)
class Extra:
    """One extra-bytes field. Scaled values, and those with a no-data value, are read as floats."""

    name: str
    descriptor: bytes

    @property
    def parsed(self) -> ExtraBytesStruct:
        return ExtraBytesStruct.from_buffer_copy(self.descriptor)

    @property
    def stored(self) -> np.dtype[Any]:
        return self.parsed.dtype()

    @property
    def coding(self) -> tuple[Any, Any, Any] | None:
        """Scale, offset and no-data value, if the stored numbers are not the values."""
        parsed = self.parsed
        if parsed.data_type == 0:  # Its options are a count of bytes.
            return None
        # A float cannot hold every 64-bit integer, so those keep their no-data value.
        wide = self.stored.base.kind in "iu" and self.stored.base.itemsize == 8
        if parsed.scale is None and parsed.offset is None and (wide or parsed.no_data is None):
            return None
        return np.array(parsed.scale or 1.0), np.array(parsed.offset or 0.0), parsed.no_data

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.base if self.coding is None else np.dtype(np.float64)


standard_format = cache(PointFormat)
"""laspy takes long to describe a format, so these are shared. They must not be changed."""


@cache
def _standard_types(number: int) -> list[Any]:
    return standard_format(number).dtype().descr


@dataclass(frozen=True)
class Layout:
    header: LasHeader
    records: list[Record]
    extras: list[Extra]
    place: Georeference
    unreadable_crs: bool = False

    @property
    def standard(self) -> PointFormat:
        return standard_format(self.header.point_format.id)

    @property
    def dtype(self) -> np.dtype[Any]:
        """A stored point. Extra fields go by number, since their names may be anything."""
        extras = [(str(number), extra.stored) for number, extra in enumerate(self.extras)]
        return np.dtype(_standard_types(self.standard.id) + extras)

    @property
    def time_offset_s(self) -> float | None:
        flags = self.header.global_encoding.value
        if self.header.version.minor >= 5 and flags & OWN_TIME_OFFSET:
            return 1e6 * float(self.header.gps_time_offset)
        return ADJUSTED_S if flags & 1 else None

    @property
    def is_copc(self) -> bool:
        return any(record.key[0] == COPC_INFO[0] for record in self.records)

    def content(self, key: tuple[bytes, int]) -> bytes | None:
        return next((record.content for record in self.records if record.key == key), None)


def read_layout(path: Path) -> Layout:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = bytearray(file.read(227))
        if start[:4] != b"LASF":
            raise InputError(
                f"{path} is not a LAS or LAZ file. Give it the suffix of its real format."
            )
        if len(start) < 227:
            raise damaged(path, "it ends inside its header")
        header_size, points_at, count = struct.unpack_from("<HII", start, 94)
        if not 227 <= header_size <= points_at <= size:
            raise damaged(path, "it ends before its points begin")
        if start[104] & 63 > 10:
            raise damaged(path, f"it claims point format {start[104] & 63}")
        if not 1900 < struct.unpack_from("<H", start, 92)[0] < 3000:
            struct.pack_into("<I", start, 90, 0)  # A junk date harms no point, but stops laspy.
        # laspy gets the header alone, so that it parses no records.
        struct.pack_into("<II", start, 96, header_size, 0)
        header = LasHeader.read_from(io.BytesIO(start + file.read(header_size - 227)))
        header.offset_to_point_data = points_at
        records = list(_records(path, file, count, points_at, extended=False))
        if header.number_of_evlrs:
            file.seek(min(header.start_of_first_evlr, size))
            records += _records(path, file, header.number_of_evlrs, size, extended=True)
    if header.version.major != 1 or header.version.minor > 5:
        raise damaged(path, f"it claims to be LAS {header.version}")
    grid = np.array([header.scales, header.offsets])
    if not (header.scales.all() and (abs(grid) < MAX_COORDINATE).all()):
        raise damaged(path, "its scale or offset is zero, NaN or far too large")
    if header.point_count == 0:  # Some writers of LAS 1.4 fill in only the older count.
        header.point_count = struct.unpack_from("<I", start, 107)[0]
    layout = Layout(header, records, _extras(path, header, records), Georeference())
    return _with_place(layout)


def _records(path: Path, file: BinaryIO, count: int, end: int, extended: bool) -> Iterator[Record]:
    head, total = _HEADS[extended], 0
    if count > MAX_RECORDS:
        raise damaged(path, f"its header claims {count:,} records")
    for _ in range(count):
        if file.tell() + head.size > end:
            raise damaged(path, "it has fewer records than its header claims")
        user, number, length, description = head.unpack(file.read(head.size))
        key = user.partition(b"\0")[0], number
        if file.tell() + length > end:
            raise damaged(path, "one of its records is longer than the room for it")
        if key == WAVEFORMS or key[0] == b"copc":
            file.seek(length, io.SEEK_CUR)
            yield Record(key, b"")
        elif (total := total + length) > MAX_RECORD_BYTES:
            raise InputError(f"{path} has over 256 MiB of header records. Export it without them.")
        else:
            yield Record(key, file.read(length), description, extended)


def _extras(path: Path, header: LasHeader, records: list[Record]) -> list[Extra]:
    room, size = header.point_format.num_extra_bytes, ExtraBytesStruct.size()
    descriptors = [
        record.content[start : start + size]
        for record in records
        if record.key == EXTRA_BYTES and room
        for start in range(0, len(record.content), size)
    ]
    extras = []
    for descriptor in dict.fromkeys(descriptors):
        parsed = ExtraBytesStruct.from_buffer_copy(descriptor)
        if parsed.data_type > 30:
            raise damaged(path, "one of its extra fields is of no known type")
        room -= parsed.dtype().itemsize
        if room < 0 or not parsed.dtype().itemsize:
            raise damaged(path, "its extra fields do not fit in its points")
        extras.append(Extra(parsed.name.decode(errors="replace") or "unnamed", descriptor))
    for start in range(0, room, 255):  # Bytes that no record describes.
        parsed = ExtraBytesStruct(b"ExtraBytes", (0, min(255, room - start)))
        extras.append(Extra("ExtraBytes", bytes(parsed)))
    taken = list(standard_format(header.point_format.id).dimension_names)
    names = distinct([extra.name for extra in extras], [*taken, "x", "y", "z"])
    for number, extra in enumerate(extras):
        meant = extra.parsed.description.partition(STANDS_FOR)[2].decode(errors="replace")
        if meant and meant not in names and extra.name.startswith(meant):
            names[number] = meant
    return [Extra(name, extra.descriptor) for name, extra in zip(names, extras, strict=True)]


def _with_place(layout: Layout) -> Layout:
    text = (layout.content(WKT) or b"").partition(b"\0")[0].decode(errors="replace")
    directory = layout.content(GEO_KEYS) or b""
    entries = np.frombuffer(directory, "<u2", len(directory) // 8 * 4).reshape(-1, 4)[1:].tolist()
    keys = {key: value for key, elsewhere, _, value in entries if not elsewhere}
    broken = is_unreadable(text)
    first = from_wkt(text) if text and not broken else Georeference()
    second = from_keys(keys) if keys else Georeference()
    if first.crs is None or (second.crs and not layout.header.global_encoding.wkt):
        first, second = second, first
    place = Georeference(
        first.crs or second.crs,
        first.horizontal_unit or second.horizontal_unit,
        first.vertical_unit or second.vertical_unit,
    )
    unreadable = not place.horizontal_unit and (broken or keys_unreadable(keys))
    return replace(layout, place=place, unreadable_crs=unreadable)
