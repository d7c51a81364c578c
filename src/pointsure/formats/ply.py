"""PLY, in text and in either byte order. Points are streamed, which no PLY library does."""

import mmap
import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pointsure.core.cloud import NORMALS, Cloud, Fields
from pointsure.core.crs import Georeference
from pointsure.core.errors import InputError, OutputError
from pointsure.core.history import History
from pointsure.core.notices import warn
from pointsure.formats import records
from pointsure.formats.fields import COLOURS, flattened, standard_names
from pointsure.formats.reader import (
    Reader,
    SurveyedReader,
    block_points,
    damaged,
    reading,
    require_few_fields,
    warn_if_rounded,
)
from pointsure.formats.text.lines import Line
from pointsure.formats.writer import Target

_PREFIX = "scalar_"
_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPE_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: code for code, name in _TYPE_NAMES.items()} | {"bool": "u1"}
_TYPES |= {np.dtype(code).name: code for code in (*_TYPE_NAMES, "i8", "u8")}


@dataclass(frozen=True)
class Property:
    name: str
    kind: np.dtype[Any]
    count_kind: np.dtype[Any] | None = None
    """For a list, the type of its length."""


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def lists(self) -> list[str]:
        return [each.name for each in self.properties if each.count_kind]


@dataclass(frozen=True)
class Header:
    binary: bool
    elements: list[Element]
    place: Georeference
    lines: int
    history: History
    time_offset_s: float | None

    def element(self, name: str) -> Element:
        return next((each for each in self.elements if each.name == name), Element(name, 0))


def read_header(file: BinaryIO, path: Path) -> Header:
    if b"ply" not in file.read(6).lower():
        raise InputError(f"{path} is not a PLY file. Give it the suffix of its real format.")
    file.seek(0)
    lines = records.header_lines(file, path, "end_header")
    order, elements = None, list[Element]()
    for number, line in enumerate(lines[1:-1], 2):
        match line.split():
            case [] | ["comment" | "obj_info", *_]:
                pass
            case ["format", encoding, _] if encoding in _ORDERS:
                order = _ORDERS[encoding]
            case ["element", name, count] if count.isdecimal() and order is not None:
                elements.append(Element(name.lower(), int(count)))
            case ["property", "list", length, kind, name] if elements and {length, kind} <= set(
                _TYPES
            ):
                kinds = (np.dtype(f"{order}{_TYPES[each]}") for each in (kind, length))
                elements[-1].properties.append(Property(name, *kinds))
            case ["property", kind, *words] if elements and words and kind in _TYPES:
                stored = np.dtype(f"{order}{_TYPES[kind]}")
                elements[-1].properties.append(Property(" ".join(words), stored))
            case _:
                raise damaged(path, f"line {number} of its header is {line[:60]!r}")
    place, history = records.noted_place(path, lines), records.noted_history(path, lines)
    return Header(
        bool(order), elements, place, len(lines), history, records.noted_time_offset_s(lines)
    )


def open_file(path: Path, keep: bool) -> Reader:
    with reading(path), path.open("rb") as file:
        header = read_header(file, path)
        dtype = _vertex_type(path, header)
    if lists := header.element("vertex").lists:
        warn(f"{', '.join(lists)} of {path} is left out, because a field cannot be a list.")
    encoding = "binary" if header.binary else "text"
    count = header.element("vertex").count
    reader = SurveyedReader(path, f"PLY, {encoding}", partial(_blocks, path), keep, count)
    reader.template._history = header.history
    reader.template._time_offset_s = header.time_offset_s
    if header.binary and dtype["x"].itemsize == 4:
        warn_if_rounded(path, reader.bounds())
    return reader


def _vertex_type(path: Path, header: Header) -> np.dtype[Any]:
    vertex = header.element("vertex")
    require_few_fields(path, len(vertex.properties))
    plain = [each for each in vertex.properties if not each.count_kind]
    stored = [each.name for each in plain]
    short = [name[len(_PREFIX) :] if name.lower().startswith(_PREFIX) else name for name in stored]
    names = standard_names(
        name if not brief or brief in stored else brief
        for name, brief in zip(stored, short, strict=True)
    )
    records.require_axes(path, names)
    return np.dtype([(name, each.kind) for name, each in zip(names, plain, strict=True)])


def _blocks(path: Path, dropped: Counter[str]) -> Iterator[Cloud]:
    with reading(path), path.open("rb") as file:
        header = read_header(file, path)
        vertex = header.element("vertex")
        points = records.Records(path, _vertex_type(path, header), vertex.count)
        place = header.elements.index(vertex)
        before, last = (
            header.elements[:place],
            not any(e.count for e in header.elements[place + 1 :]),
        )
        if header.binary:
            for element in before:
                for _ in _without_lists(file, element):
                    pass
            parts = _without_lists(file, vertex)
            blocks = map(points.unpack, parts) if vertex.lists else points.binary(file)
        else:
            lines = records.lines_after(file, path, header.lines)
            lines = islice(lines, sum(each.count for each in before), None)
            rows = (_plain_words(line, vertex) for line in lines) if vertex.lists else lines
            blocks = points.text(rows, ("x", "y", "z"))
        yield from (records.as_cloud(path, fields, header.place, dropped) for fields in blocks)
        size = points.dtype.itemsize
        if last and (len(file.read(size)) == size if header.binary else next(lines, None)):
            raise damaged(path, f"it holds more than the {vertex.count:,} points that it claims")


def _without_lists(file: BinaryIO, element: Element) -> Iterator[bytes]:
    """Yield an element's records in blocks, less their lists, and leave the file after them."""
    if not element.lists:
        file.seek(element.count * sum(each.kind.itemsize for each in element.properties), 1)
        return
    steps, plain = [], 0
    for each in element.properties:
        if each.count_kind is None:
            plain += each.kind.itemsize
        else:
            head = struct.Struct(
                each.count_kind.str[0].replace("|", "<") + each.count_kind.char.upper()
            )
            steps.append((plain, head.unpack_from, head.size, each.kind.itemsize))
            plain = 0
    at, size = file.tell(), block_points(1024)
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for start in range(0, max(element.count, 1), size):
            pieces = []
            for _ in range(min(size, element.count - start)):
                for before, length, head_size, item_size in steps:
                    pieces.append(content[at : (at := at + before)])
                    at += head_size + item_size * length(content, at)[0]
                pieces.append(content[at : (at := at + plain)])
            if at > len(content):
                raise damaged(file.name, f"it ends inside its {element.name} records")
            yield b"".join(pieces)
    file.seek(at)


def _plain_words(line: Line, element: Element) -> Line:
    words, kept = iter(line[1].split()), []
    for each in element.properties:
        word = next(words, "")
        if each.count_kind:
            list(islice(words, int(word)))
        else:
            kept.append(word)
    return line[0], " ".join([*kept, *words])


class PlyWriter(records.RecordWriter):
    label, comment = "PLY", "comment"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        names = self.dtype.names or ()
        # CloudCompare takes the first name that merely contains one of these for that channel.
        lures = [word for word in (*COLOURS, *NORMALS) if word not in names]
        for name in names if lures else ():
            if lure := re.search("|".join(lures), name, re.IGNORECASE):
                self.notes.append(
                    f"CloudCompare will take {name} in {target.path} for {lure[0].lower()}. "
                    "Pick it as a scalar field when opening the file, or write .laz."
                )

    def columns(self, chunk: Cloud) -> Fields:
        fields, columns = flattened(chunk.fields), Fields()
        if self.coloured:
            columns |= zip(COLOURS, self.colour_bytes(chunk), strict=True)
        if set(NORMALS) <= set(fields):
            columns |= {name: fields[name] for name in NORMALS}
        columns |= {
            _PREFIX + name: values for name, values in fields.items() if name not in columns
        }
        for name, values in columns.items():
            if values.dtype.str[1:] not in _TYPE_NAMES:
                if len(values) and max(int(values.max()), -int(values.min())) > 2**53:
                    raise OutputError(f"PLY has no 64-bit integers to hold {name}. Write .laz.")
                columns[name] = values.astype(np.float64)
        return columns

    def header(self, count: int, notes: list[str]) -> list[str]:
        kinds = {name: self.dtype[name].str[1:] for name in self.dtype.names or ()}
        properties = [f"property {_TYPE_NAMES[kind]} {name}" for name, kind in kinds.items()]
        start = ["ply", "format binary_little_endian 1.0", *notes, f"element vertex {count}"]
        return [*start, *properties, "end_header"]
