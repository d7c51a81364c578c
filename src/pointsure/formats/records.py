"""What PLY and PCD share: a header in text, then one record for each point."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.crs import Georeference
from pointsure.core.errors import InputError, OutputError
from pointsure.core.history import History
from pointsure.formats.fields import COLOURS, distinct, time_fields
from pointsure.formats.reader import (
    HISTORY_WORDS,
    block_points,
    damaged,
    filled_records,
    history_text,
    miscounted,
    read_history,
    warn_of_zeros,
)
from pointsure.formats.text.lines import Line, RowFormat, as_text, numbered_lines
from pointsure.formats.writer import Target, Writer

MAX_HEADER_BYTES = 2**20
# Some PLY readers stop at a line of 1,024 characters, and WKT is longer.
_PIECE = 200
_NOTE = re.compile(r"(?:comment|#) pointsure <(.*)>\s*")
_TIME_NOTE = re.compile(r"(?:comment|#) pointsure gps_time offset (-?\d{1,12})")
# It takes a line whatever its end, so that one which was cut short is refused, and not overlooked.
_HISTORY_NOTE = re.compile(r"(?:comment|#) pointsure history <?(.*?)>?")


def header_lines(file: BinaryIO, path: Path, last: str) -> list[str]:
    """Read up to and including the line whose first word is ``last``."""
    header = io.BytesIO()
    while file.tell() < MAX_HEADER_BYTES and (line := file.readline(MAX_HEADER_BYTES)):
        header.write(line)
        if line.lower().split()[:1] == [last.encode()]:
            header.seek(0)
            return [text.strip() for text in as_text(header)]
    raise damaged(path, "its header has no end")


def noted_place(path: Path, lines: list[str]) -> Georeference:
    """The CRS and units, which neither format has a place for, from our own comments."""
    text = "".join(note[1] for note in map(_NOTE.fullmatch, lines) if note)
    try:
        stated = json.loads(text) if text else {}
        return Georeference(**{key: str(value) for key, value in stated.items() if value})
    except (AttributeError, TypeError, ValueError):
        raise damaged(path, "the comment that holds its CRS and units cannot be read") from None


def noted_time_offset_s(lines: list[str]) -> float | None:
    return next((float(note[1]) for note in map(_TIME_NOTE.fullmatch, lines) if note), None)


def noted_history(path: Path, lines: list[str]) -> History:
    pieces = [note[1] for note in map(_HISTORY_NOTE.fullmatch, lines) if note]
    return read_history(path, "".join(pieces)) if pieces else History()


def require_axes(path: Path, names: list[str]) -> None:
    if not {"x", "y", "z"} <= set(names):
        raise InputError(
            f"{path} has no x, y and z (found: {', '.join(names)[:200] or 'nothing'}). "
            "Export it again with coordinates."
        )


def lines_after(file: BinaryIO, path: Path, header_length: int) -> Iterator[Line]:
    return numbered_lines(as_text(file), path, header_length + 1)


@dataclass(frozen=True)
class Records:
    path: Path
    dtype: np.dtype[Any]
    count: int

    def binary(self, file: BinaryIO) -> Iterator[Fields]:
        room = (self.path.stat().st_size - file.tell()) // self.dtype.itemsize
        if room < self.count:
            raise miscounted(self.path, self.count, max(room, 0))
        size, first_byte = block_points(self.dtype.itemsize), file.tell()
        for start in range(0, max(self.count, 1), size):
            yield self.unpack(file.read(min(size, self.count - start) * self.dtype.itemsize))
        held = filled_records(self.path, first_byte, self.dtype.itemsize, self.count)
        if self.count - held > 1:
            warn_of_zeros(self.path, self.count, self.count, held)

    def unpack(self, content: bytes) -> Fields:
        stored = np.frombuffer(content, self.dtype)
        names = self.dtype.names or ()
        return {name: stored[name].astype(stored[name].dtype.newbyteorder("=")) for name in names}

    def text(self, lines: Iterator[Line], wide: tuple[str, ...]) -> Iterator[Fields]:
        """Times and the fields in ``wide`` stay float64: text may hold more than its type does."""
        wide = (*wide, *time_fields(self.dtype.names or ()))
        kinds = {name: self.dtype[name] for name in self.dtype.names or ()}
        widths = [int(np.prod(kind.shape)) for kind in kinds.values()]
        for rows in RowFormat(self.path, sum(widths)).blocks(lines, self.count):
            fields, parts = {}, np.split(rows, np.cumsum(widths)[:-1], axis=1)
            for (name, kind), part in zip(kinds.items(), parts, strict=True):
                values = part.reshape(len(rows), *kind.shape)
                fields[name] = (
                    values.copy() if name in wide else self._typed(name, values, kind.base)
                )
            yield fields

    def _typed(self, name: str, values: NDArray[Any], kind: np.dtype[Any]) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            if kind.kind == "f":
                return values.astype(kind)
            # Writers mix up char and uchar, so the bits are what counts.
            typed = (
                values.astype(np.int64).astype(kind) if kind.itemsize < 8 else values.astype(kind)
            )
            if not ((typed == values) | (abs(typed - values) == 256) & (kind == np.int8)).all():
                raise damaged(self.path, f"{name} has values that its type, {kind}, cannot hold")
        return typed


def as_cloud(path: Path, fields: Fields, place: Georeference, dropped: Counter[str]) -> Cloud:
    """Cameras and scanners write NaN or infinity where they saw nothing."""
    with np.errstate(invalid="ignore"):
        xyz = np.stack([fields.pop(axis) for axis in "xyz"], axis=1, dtype=np.float64)
    for name in COLOURS:
        if name in fields and fields[name].dtype == np.int8:
            fields[name] = fields[name].view(np.uint8)
    block = Cloud(xyz, fields, **vars(place), name=str(path))
    if (finite := np.isfinite(xyz)).all():
        return block
    hits = finite.all(1)
    dropped["no return"] += int((~hits).sum())
    return block.select(hits)


class RecordWriter(Writer):
    """Coordinates are float64. The header is written again at the end, with the count."""

    label: str
    comment: str

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        fields = target.template.fields
        self.coloured = all(
            name in fields and fields[name].dtype == np.uint16 and fields[name].ndim == 1
            for name in COLOURS
        )
        self._count = 0
        self.note_lost(self.label, target.header_records)
        if self.coloured and target.source.colour_depth == 16:
            self.notes.append(
                f"{self.label} colours have 8 bits, so those of {target.path} are rounded."
            )
        empties = self.columns(target.template)
        words = (re.sub(r"\s", "_", name) or "unnamed" for name in empties)
        names = ["x", "y", "z", *distinct(words, "xyz")]
        kinds = [("<f8", ())] * 3 + [
            (e.dtype.newbyteorder("<"), e.shape[1:]) for e in empties.values()
        ]
        self.dtype = np.dtype([(name, *kind) for name, kind in zip(names, kinds, strict=True)])
        if len(self._header_bytes()) > MAX_HEADER_BYTES:
            raise OutputError(
                f"The header of {target.path} has no room for {HISTORY_WORDS}. Write .laz."
            )

    def columns(self, chunk: Cloud) -> Fields:
        """The chunk's fields as they are stored."""
        raise NotImplementedError

    def header(self, count: int, notes: list[str]) -> list[str]:
        raise NotImplementedError

    def colour_bytes(self, chunk: Cloud) -> list[NDArray[np.uint8]]:
        shift = 0 if self.target.source.colour_depth == 0 else 8
        return [(chunk.fields[name] >> shift).astype(np.uint8) for name in COLOURS]

    def start(self) -> None:
        super().start()
        self.file.write(self._header_bytes())

    def write(self, chunk: Cloud) -> None:
        stored = np.empty(len(chunk), self.dtype)
        columns = [*chunk.xyz.T, *self.columns(chunk).values()]
        for name, values in zip(self.dtype.names or (), columns, strict=True):
            stored[name] = values
        self.file.write(stored.view(np.uint8).data)
        self._count += len(chunk)

    def finish(self) -> None:
        self.file.seek(0)
        self.file.write(self._header_bytes())

    def _header_bytes(self) -> bytes:
        place = Georeference.of(self.target.template)
        text = "" if place == Georeference() else json.dumps(vars(place))
        notes = _in_pieces("pointsure", text)
        notes += _in_pieces("pointsure history", history_text(self.target.template._history))
        if (offset_s := self.target.template._time_offset_s) is not None:
            notes.append(f"pointsure gps_time offset {offset_s:.0f}")
        # The header keeps its length, however many digits the count turns out to have.
        spare = len("".join(self.header(10**15, []))) - len("".join(self.header(self._count, [])))
        notes.insert(0, "Written by pointsure" + " " * spare)
        lines = self.header(self._count, [f"{self.comment} {note}" for note in notes])
        return "".join(f"{line}\n" for line in lines).encode()


def _in_pieces(title: str, text: str) -> list[str]:
    return [f"{title} <{text[at : at + _PIECE]}>" for at in range(0, len(text), _PIECE)]
