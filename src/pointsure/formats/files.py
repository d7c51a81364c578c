"""Opening and writing clouds, in whichever format a file's suffix names."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.crs import unreadable_crs
from pointsure.core.errors import InputError, OutputError, option
from pointsure.core.notices import check_cancelled, warn
from pointsure.core.outputs import COPC, Outputs, is_copc, writing
from pointsure.formats.clocks import TIME
from pointsure.formats.las.reader import LasReader
from pointsure.formats.reader import Reader, SurveyedReader, long_stage, reading
from pointsure.formats.source import Source
from pointsure.formats.units import doubting_degrees, parse_units
from pointsure.formats.writer import Target, Writer

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

FOLDER_SUMMARY = "summary"
"""In a folder of outputs, the names of the summary and its tables start with this."""

KEEP_BYTES = 2**27
"""Files up to this size in all are parsed once and kept; larger ones are parsed at each pass."""

_TEXT = (".csv", ".tsv", ".txt", ".xyz", ".asc", ".pts", ".xyzn", ".xyzrgb")
_READERS = {
    ".las": "las",
    ".laz": "las",
    ".e57": "e57.reader",
    ".ply": "ply",
    ".pcd": "pcd",
    ".ptx": "ptx",
}
_READERS |= dict.fromkeys(_TEXT, "text.reader")
_WRITERS = {
    ".las": ("las.writer", "LasWriter"),
    ".laz": ("las.writer", "LasWriter"),
    COPC: ("las.copc.writer", "CopcWriter"),
    ".ply": ("ply", "PlyWriter"),
    ".pcd": ("pcd", "PcdWriter"),
    ".e57": ("e57.writer", "E57Writer"),
    ".csv": ("text.table", "CsvWriter"),
}
_GLANCE_POINTS = 20_000
_WRITE_POINTS = 1_000_000


def read(
    paths: Paths, *, units: str | None = None, columns: str | Sequence[str] | None = None
) -> Cloud:
    """Read a file, several files or a folder as one cloud, in the files' own units.

    ``units`` overrides what the files state: ``m``, ``mm``, ``ft`` or ``us-ft``, or a horizontal
    and a vertical unit, as in ``m,ft``. ``columns`` names a text file's columns, as in
    ``id,y,x,z``.
    """
    named = columns if columns is None or isinstance(columns, str) else ",".join(columns)
    return _source(list_clouds(paths), units, named, keep=True).read()


def write(cloud: Cloud, path: str | PathLike[str]) -> None:
    """Write .laz, .las, .ply, .pcd, .e57 or .csv, with a warning for what it cannot hold.

    A name that ends in .copc.laz gives COPC, whose points are ordered by place.
    """
    if not isinstance(cloud, Cloud):
        raise InputError(f"A {type(cloud).__name__} is no cloud. Call write(cloud, path).")
    source = source_of(cloud)
    classes = np.asarray(cloud.fields.get("classification", ()))
    largest_class = int(np.nan_to_num(classes).max(initial=0))
    with Outputs() as outputs:
        for note in CloudWriter(Path(path), source, {}, largest_class).notes:
            warn(note)
        writer = CloudWriter(outputs.add(Path(path)), source, {}, largest_class)
        with writer.opened(), long_stage(f"Writing {path}", len(cloud)) as advance:
            for chunk in source.chunks(_WRITE_POINTS):
                writer.write(chunk)
                advance(len(chunk))


def list_clouds(paths: Paths) -> list[Path]:
    """The files named, with each folder replaced by the clouds in it, in order of name."""
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        with reading(path):
            path.stat()
            for file in _clouds_in(path) if path.is_dir() else [path]:
                found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("No file was named. Give a cloud, several, or a folder of them.")
    return list(found.values())


def open_cloud(paths: Paths, *, units: str | None = None, columns: str | None = None) -> Source:
    """Check the files, and return them as one cloud to be read in chunks."""
    files = list_clouds(paths)
    return _source(files, units, columns, sum(file.stat().st_size for file in files) <= KEEP_BYTES)


def source_of(cloud: Cloud) -> Source:
    """A cloud in memory, as a source."""
    fields = {name: _storable(name, values, len(cloud)) for name, values in cloud.fields.items()}
    block = replace(cloud, fields=fields)
    reader = SurveyedReader(cloud.name, "memory", lambda _: iter([block]), True, expected_points=0)
    return Source([], [reader])


def require_points(source: Source) -> None:
    if not source.point_count:
        dropped = "".join(f" ({count:,} dropped: {why})" for why, count in source.dropped.items())
        raise InputError(f"{source.name} has no points{dropped}. Export it again, with its points.")


class CloudWriter:
    """Writes the source's points, or some of them, with the new fields.

    Making one writes nothing: it refuses a format that cannot hold the results, and its ``notes``
    say what is lost or replaced. A new ``classification`` is taken to reach 255 unless
    ``largest_class`` says less.
    """

    def __init__(
        self,
        path: Path,
        source: Source,
        new_fields: Mapping[str, DTypeLike],
        largest_class: int | None = None,
    ) -> None:
        self._writer = writer = _writer(path, source, new_fields, largest_class)
        self.append, self.notes = writer.append, writer.notes
        if replaced := [name for name in new_fields if name in source.template.fields]:
            self.notes.insert(
                0, f"{source.name} already has {', '.join(replaced)}: replaced in {path}."
            )

    @contextmanager
    def opened(self) -> Iterator[Self]:
        with writing(self._writer.target.path):
            self._writer.start()
            with closing(self._writer):
                yield self
                self._writer.finish()

    def write(self, chunk: Cloud) -> None:
        """Add points that have the source's fields and the new ones."""
        chunk = _typed(self._writer.target.template, chunk)
        for start in range(0, len(chunk), _WRITE_POINTS):
            check_cancelled()
            self._writer.write(chunk.select(slice(start, start + _WRITE_POINTS)))

    @property
    def encoder(self) -> Callable[[Cloud], Any] | None:
        """See ``Writer.encoder``."""
        encoder = self._writer.encoder
        return encoder and partial(_encode, encoder, self._writer.target.template)


def _typed(template: Cloud, chunk: Cloud) -> Cloud:
    fields = {
        # Classes are left as they come, for the writer to check their range.
        name: chunk.fields[name]
        if name == "classification"
        else chunk.fields[name].astype(empty.dtype, copy=False)
        for name, empty in template.fields.items()
    }
    return replace(template, xyz=chunk.xyz, fields=fields)


def _encode(encoder: Callable[[Cloud], Any], template: Cloud, chunk: Cloud) -> Any:
    return encoder(_typed(template, chunk))


def _clouds_in(folder: Path) -> list[Path]:
    is_output = (folder / f"{FOLDER_SUMMARY}.json").is_file()
    skipped = (".", f"{FOLDER_SUMMARY}.") if is_output else "."
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _READERS and not file.name.startswith(skipped) and file.is_file()
    ]
    # Beside real scans, these are notes, licences and tables of control points.
    notes = [file for file in files if file.suffix.lower() in (".txt", ".csv", ".tsv")]
    if 0 < len(notes) < len(files):
        warn(f"Left out of {folder}: {', '.join(f.name for f in notes)}. Name them to read them.")
        files = [file for file in files if file not in notes]
    if not files:
        raise InputError(f"{folder} holds no clouds. Give a folder of LAS, LAZ, E57 or the like.")
    return files


def _source(files: list[Path], units: str | None, columns: str | None, keep: bool) -> Source:
    if units is not None:
        parse_units(units)  # A slip is better told before a long read than after it.
    readers = [_open(file, columns, keep) for file in files]
    if not units:
        for reader in readers:
            if reader.template._origin and reader.template._origin.unreadable_crs:
                raise InputError(unreadable_crs(reader.template.name))
            reader.template = doubting_degrees(
                reader.template, reader.rough_bounds(), partial(_first_points, reader)
            )
    return Source(files, readers, units)


def _first_points(reader: Reader) -> NDArray[np.float64]:
    return next(iter(reader.chunks(_GLANCE_POINTS, ()))).xyz


def _open(path: Path, columns: str | None, keep: bool) -> Reader:
    check_cancelled()
    module = _READERS.get(path.suffix.lower())
    if module is None:
        raise InputError(
            f"{path} is in no format that pointsure reads. Export it as LAS, LAZ, E57, PLY, PCD, "
            "PTS, PTX, or text named .csv, .txt or .xyz."
        )
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Save the cloud, and give that file.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Copy it again, or export it again.")
    if module == "las":
        return LasReader(path)
    options = {"columns": columns} if module == "text.reader" else {}
    reader: Reader = import_module(f"pointsure.formats.{module}").open_file(path, keep, **options)
    return reader


def _writer(
    path: Path, source: Source, new_fields: Mapping[str, DTypeLike], largest_class: int | None
) -> Writer:
    suffix = COPC if is_copc(path) else path.suffix.lower()
    if suffix not in _WRITERS:
        raise OutputError(
            f"{path} is in no format that pointsure writes. End the name in {', '.join(_WRITERS)}. "
            "If it is to be a folder, make it first."
        )
    if path.name.lower().endswith(".copc.las"):
        raise OutputError(f"{path} is named as COPC, which is always compressed. End it in {COPC}.")
    if (conflict := source.template._time_conflict) and TIME in source.template.fields:
        raise OutputError(
            f"{conflict}. One file cannot hold both. Write to a folder, where each file keeps its "
            f"own time, or give {option('drop_fields', TIME)}."
        )
    new = {name: _storable(name, np.empty(0, kind), 0) for name, kind in new_fields.items()}
    if largest_class is None:
        layouts = [reader.template._origin for reader in source.readers]
        narrow = "classification" not in new and all(e and e.standard.id < 6 for e in layouts)
        largest_class = 31 if narrow else 255
    module, name = _WRITERS[suffix]
    target = Target(path, source, source.template.with_fields(new), tuple(new), largest_class)
    writer: Writer = getattr(import_module(f"pointsure.formats.{module}"), name)(target)
    return writer


def _storable(name: str, values: Any, count: int) -> NDArray[Any]:
    values = np.asarray(values)
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or len(values) != count:
        raise InputError(
            f"The field {name!r} is {values.dtype} of shape {values.shape}; "
            f"pass numbers, one row for each of the {count:,} points."
        )
    plain = {"b1": "u1", "f2": "f4", "f16": "f8"}.get(values.dtype.str[1:], values.dtype.str[1:])
    return values.astype(plain, copy=False)
