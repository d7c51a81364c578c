"""PCD, the Point Cloud Library's format: text, binary and compressed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import lzf
import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields, Station
from pointsure.core.crs import Georeference
from pointsure.core.errors import InputError
from pointsure.core.history import History
from pointsure.core.transforms import pose_matrix, quaternion_wxyz
from pointsure.formats import records
from pointsure.formats.fields import COLOURS, standard_names
from pointsure.formats.reader import (
    Reader,
    SurveyedReader,
    damaged,
    filled_records,
    miscounted,
    reading,
    require_few_fields,
    warn_if_rounded,
)

MAX_UNPACKED_BYTES = 2**30
# LZF's longest match turns 3 bytes into 264.
_MAX_EXPANSION = 88
_NO_VIEWPOINT = [0, 0, 0, 1, 0, 0, 0]
_PACKED = ("rgb", "rgba")
_NORMALS = {"normal_x": "nx", "normal_y": "ny", "normal_z": "nz"}


@dataclass(frozen=True)
class _Header:
    points: records.Records
    padding: list[str]
    encoding: str
    place: Georeference
    lines: int
    viewpoint: list[float]
    history: History
    time_offset_s: float | None


def open_file(path: Path, keep: bool) -> Reader:
    with reading(path), path.open("rb") as file:
        header = _read_header(file, path)
    label = f"PCD, {header.encoding}"
    reader = SurveyedReader(path, label, partial(_blocks, path), keep, header.points.count)
    reader.template._history = header.history
    reader.template._time_offset_s = header.time_offset_s
    if header.encoding != "ascii" and header.points.dtype["x"].itemsize == 4:
        warn_if_rounded(path, reader.bounds())
    position, turn = header.viewpoint[:3], header.viewpoint[3:]
    # Writers that know no viewpoint give the default, and it cannot be that of several stations.
    if header.viewpoint != _NO_VIEWPOINT and (number := reader.only_station()) is not None:
        station = Station(
            number, path.stem, pose_matrix(position, turn if any(turn) else _NO_VIEWPOINT[3:])
        )
        reader.template = replace(reader.template, stations=(station,))
    return reader


def _read_header(file: BinaryIO, path: Path) -> _Header:
    lines = records.header_lines(file, path, "data")
    entries = {words[0].upper(): words[1:] for words in map(str.split, lines) if words}
    for key in ("FIELDS", "SIZE", "TYPE", "DATA", "POINTS" if "POINTS" in entries else "WIDTH"):
        if not entries.get(key):
            raise damaged(path, f"its header has no {key}")
    for key in ("COUNT", "WIDTH", "HEIGHT", "POINTS"):
        if not all(map(str.isdecimal, entries.get(key, "0") or [""])):
            raise damaged(path, f"its {key} is not a whole number")
    stored = entries["FIELDS"]
    counts = [int(count) for count in entries.get("COUNT", ["1"] * len(stored))]
    require_few_fields(path, sum(counts))
    codes = [
        kind.lower() + size for kind, size in zip(entries["TYPE"], entries["SIZE"], strict=False)
    ]
    known = {"f4", "f8"} | {kind + size for kind in "iu" for size in "1248"}
    if not len(stored) == len(codes) == len(counts) or min(counts) < 1 or set(codes) - known:
        raise damaged(path, "its FIELDS, SIZE, TYPE and COUNT do not agree")
    names = standard_names(_NORMALS.get(name, name) for name in stored)
    records.require_axes(path, [name for name, n in zip(names, counts, strict=True) if n == 1])
    kinds = [(f"<{code}", (n,) if n > 1 else ()) for code, n in zip(codes, counts, strict=True)]
    cells = int(entries.get("WIDTH", ["0"])[0]) * int(entries.get("HEIGHT", ["1"])[0])
    count = int(entries["POINTS"][0]) if "POINTS" in entries else cells
    if "WIDTH" in entries and count != cells:
        raise damaged(path, f"its header claims both {count:,} and {cells:,} points")
    encoding = entries["DATA"][0].lower()
    if encoding not in ("ascii", "binary", "binary_compressed"):
        raise damaged(path, f"its DATA is {encoding[:40]!r}")
    dtype = np.dtype([(name, *kind) for name, kind in zip(names, kinds, strict=True)])
    padding = [name for name, original in zip(names, stored, strict=True) if original == "_"]
    points = records.Records(path, dtype, count)
    viewpoint = [float(word) for word in entries.get("VIEWPOINT") or _NO_VIEWPOINT]
    if len(viewpoint) != 7 or not np.isfinite(viewpoint).all():
        raise damaged(path, "its VIEWPOINT is not seven numbers")
    place, history = records.noted_place(path, lines), records.noted_history(path, lines)
    return _Header(
        points,
        padding,
        encoding,
        place,
        len(lines),
        viewpoint,
        history,
        records.noted_time_offset_s(lines),
    )


def _blocks(path: Path, dropped: Counter[str]) -> Iterator[Cloud]:
    with reading(path), path.open("rb") as file:
        header = _read_header(file, path)
        points, lines = header.points, None
        if header.encoding == "binary":  # PCL pads the file with zeros.
            start, size = file.tell(), points.dtype.itemsize
            held = filled_records(path, start, size, (path.stat().st_size - start) // size)
            if held > points.count:
                raise miscounted(path, points.count, held)
        if header.encoding == "ascii":
            lines = records.lines_after(file, path, header.lines)
            blocks = points.text(lines, ("x", "y", "z", *_PACKED))
        elif header.encoding == "binary" or not points.count:
            blocks = points.binary(file)
        else:
            blocks = iter([_decompress(file, points)])
        for fields in blocks:
            fields = {name: values for name, values in fields.items() if name not in header.padding}
            for name in _PACKED:
                if name in fields and points.dtype[name].itemsize == 4 and "red" not in fields:
                    fields |= _colours(fields.pop(name))
            yield records.as_cloud(path, fields, header.place, dropped)
        if lines is not None and next(lines, None):
            raise damaged(path, f"it holds more than the {points.count:,} points that it claims")


def _decompress(file: BinaryIO, points: records.Records) -> Fields:
    packed, unpacked = (int.from_bytes(file.read(4), "little") for _ in range(2))
    room = points.path.stat().st_size - file.tell()
    if (
        unpacked != points.count * points.dtype.itemsize
        or not unpacked / _MAX_EXPANSION <= packed <= room
    ):
        raise damaged(points.path, f"it does not hold the {points.count:,} points that it claims")
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{points.path} unpacks to over 1 GiB, the limit for a compressed PCD. "
            "Save it as binary PCD, which has no limit."
        )
    content = lzf.decompress(file.read(packed), unpacked)
    if len(content or b"") != unpacked:
        raise damaged(points.path, "its points do not unpack to the size that it claims")
    fields, start = {}, 0
    for name in points.dtype.names or ():
        fields[name] = np.frombuffer(content, points.dtype[name], points.count, start)
        start += fields[name].nbytes
    return fields


def _colours(packed: NDArray[Any]) -> Fields:
    if packed.dtype == np.float64:
        # Text gives either the number or, from older PCL, the float that has the same bits.
        with np.errstate(all="ignore"):
            whole = (packed == np.rint(packed)) & (abs(packed) < 2**32)
            as_float = packed.astype(np.float32).view(np.uint32)
            packed = np.where(whole, packed.astype(np.int64).astype(np.uint32), as_float)
    bits = packed.view(np.uint32)
    return {
        name: (bits >> shift).astype(np.uint8)
        for name, shift in zip(COLOURS, (16, 8, 0), strict=True)
    }


class PcdWriter(records.RecordWriter):
    label, comment = "PCD", "#"

    def columns(self, chunk: Cloud) -> Fields:
        spelled = {ours: theirs for theirs, ours in _NORMALS.items() if theirs not in chunk.fields}
        columns = {spelled.get(name, name): values for name, values in chunk.fields.items()}
        if self.coloured and "rgb" not in columns:
            red, green, blue = (part.astype(np.uint32) for part in self.colour_bytes(chunk))
            columns = {name: values for name, values in columns.items() if name not in COLOURS}
            columns["rgb"] = (red << 16 | green << 8 | blue).view(np.float32)
        return columns

    def header(self, count: int, notes: list[str]) -> list[str]:
        kinds = [self.dtype[name] for name in self.dtype.names or ()]
        viewpoint: list[Any] = _NO_VIEWPOINT
        stations = self.target.template.stations
        if len(stations) == 1 and (pose := stations[0].pose) is not None:
            viewpoint = [*pose[:3, 3], *quaternion_wxyz(pose)]
        entries: dict[str, Any] = {
            "VERSION": ["0.7"],
            "FIELDS": self.dtype.names,
            "SIZE": [kind.base.itemsize for kind in kinds],
            "TYPE": [kind.base.kind.upper() for kind in kinds],
            "COUNT": [kind.itemsize // kind.base.itemsize for kind in kinds],
            "WIDTH": [count],
            "HEIGHT": [1],
            "VIEWPOINT": viewpoint,
            "POINTS": [count],
            "DATA": ["binary"],
        }
        lines = [" ".join([key, *map(str, words)]) for key, words in entries.items()]
        return ["# .PCD v0.7 - Point Cloud Data file format", *notes, *lines]
