"""The clouds that a job is given: paths, a ``Cloud``, an earlier ``Result`` or an array."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.cloud import WITHHELD, Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import stage, warn
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine, Work
from pointsure.engine.settings import Reading
from pointsure.formats.files import Paths, list_clouds, open_cloud, require_points, source_of
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.mesh.reader import read_mesh
from pointsure.formats.reader import BLOCK_POINTS, Reader
from pointsure.formats.source import Source
from pointsure.formats.units import require_metric, warn_if_millimetres
from pointsure.geometry.spacing import spacing_m
from pointsure.geometry.tree import as_coordinates


@runtime_checkable
class HasPoints(Protocol):
    """The ``Result`` of an earlier job."""

    def _open(self) -> Source: ...


CloudLike = Paths | Cloud | HasPoints | ArrayLike
OneCloud = str | PathLike[str] | Cloud | HasPoints
LabelledClouds = OneCloud | Iterable[OneCloud]

CLASSES, NOISE_CLASSES = "classification", (7, 18)

_NOISE_SHARE = 0.02
_PROBES = 500


@dataclass(frozen=True)
class CloudRecord:
    name: str
    points: int
    dropped: dict[str, int]
    """The points of its files that are no points, such as misses, by cause."""
    withheld: int = field(default=0, kw_only=True)
    """Those of its points that are flagged as withheld, and so took no part."""
    repeated: int = field(default=0, kw_only=True)
    """Those that repeat a point of another file. They got its results, and were not counted."""

    @classmethod
    def of(cls, source: Source | Mesh) -> "CloudRecord":
        if isinstance(source, Mesh):
            return cls(source.vertices.name, len(source.vertices), {})
        return cls(source.name, source.point_count, source.dropped)


@dataclass(frozen=True, eq=False)
class Input:
    """It is either files, which it lists when iterated, or points that are already decoded."""

    files: tuple[Path, ...] = ()
    points: Source | None = None
    _meshes: dict[Reading, Mesh] = field(default_factory=dict)

    @classmethod
    def of(cls, given: "CloudLike | Input | None", name: str) -> "Input":
        """``name``, such as "The scan", is what messages call an array."""
        if given is None or isinstance(given, Input):
            return given or cls()
        if isinstance(given, HasPoints):
            return cls(points=given._open())
        if paths := paths_of(given):
            return cls(tuple(list_clouds(paths)))
        if isinstance(given, list | tuple) and not given:
            raise InputError(f"{name} is an empty list. Give a file, a folder or some points.")
        return cls(points=source_of(as_cloud(given, name)))

    def __iter__(self) -> Iterator[Path]:
        return iter(self.files)

    def __bool__(self) -> bool:
        return bool(self.files or self.points)

    def open(self, reading: Reading) -> Source:
        """Check the points, which must be in a unit that distances can be measured in."""
        require_measurable(source := self.open_any(reading))
        return source

    def open_any(self, reading: Reading) -> Source:
        """Open the points, even if there are none, or they are in degrees."""
        if self.points and reading.units:
            raise InputError(
                f"{self.points.name} is no file, so {option('units')} has no use. "
                "Give Cloud its horizontal_unit instead."
            )
        return self.points or open_cloud(self.files, units=reading.units, columns=reading.columns)

    def mesh(self, reading: Reading) -> Mesh:
        """Read files that are all meshes, as one. They are read only once."""
        if reading not in self._meshes:
            on_map = reading.design_frame != "model"
            with stage(f"Reading {self.files[0]}"):
                parts = [read_mesh(file, reading.units, on_map) for file in self.files]
            self._meshes[reading] = Mesh.join(parts)
        return self._meshes[reading]


def require_measurable(source: Source) -> None:
    require_points(source)
    require_metric(source.template)
    if source.dropped:
        causes = "; ".join(f"{count:,}: {cause}" for cause, count in source.dropped.items())
        warn(f"Points of {source.name} are left out ({causes}).")


def paths_of(given: Any) -> list[Path]:
    """The files and folders that were given. There are none if it was points."""
    listed = given if isinstance(given, list | tuple) else [given]
    are_paths = all(isinstance(each, str | PathLike) for each in listed)
    return list(map(Path, listed)) if are_paths else []


def as_cloud(given: Any, name: str) -> Cloud:
    """Return a cloud that has points, from a ``Cloud`` or an (n, 3) array in metres."""
    if isinstance(given, str | PathLike):
        raise InputError(f"{name} is a path. Pass pointsure.read({str(given)!r}).")
    cloud = given if isinstance(given, Cloud) else Cloud(as_coordinates(given), name=name)
    if not len(cloud):
        raise InputError(f"{cloud.name} has no points. Pass a cloud that has some.")
    return cloud


def unchanged_source(cloud: Cloud) -> Source:
    """Unlike ``source_of``, it leaves the fields as they are: 8-bit colour is not scaled up."""
    return Source([], [_CloudReader(cloud)])


class _CloudReader(Reader):
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud.with_fields({n: np.asarray(each) for n, each in cloud.fields.items()})
        self.format, self.point_count, self.dropped = "memory", len(cloud), {}
        self.template = self._cloud.select(slice(0))

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        return (self._cloud.select(slice(at, at + size)) for at in range(0, len(self._cloud), size))


def without_flagged(source: Source, flag: str) -> Source:
    """The points whose field ``flag`` is 0, without that field. They are still read in chunks."""
    return Source([], [_UnflaggedReader(source, flag)])


class _UnflaggedReader(Reader):
    def __init__(self, source: Source, flag: str) -> None:
        self._source, self._flag, self.format, self.dropped = source, flag, "memory", {}
        fields = {name: each for name, each in source.template.fields.items() if name != flag}
        self.template = replace(source.template, fields=fields)
        self.point_count = sum(map(len, self.chunks(BLOCK_POINTS, ())))

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        for chunk in self._source.chunks(size, [*fields, self._flag]):
            if len(chunk := chunk.select(chunk.fields[self._flag] == 0)):
                yield chunk


def load_cloud(engine: Engine, source: Source, selection: Selection) -> TiledCloud:
    """Index a cloud. Warn of the points that take no part, and of a unit that looks wrong."""
    cloud = engine.load(source, selection)
    if cloud.repeated:
        warn(
            f"{cloud.repeated:,} points of {source.name} repeat those of another file, as the "
            "buffers of tiles do. Each counts once."
        )
    if withheld := describe_cloud(cloud).withheld:
        warn(f"{withheld:,} points of {source.name} are flagged as withheld, and take no part.")
    if source.template.horizontal_unit is None:
        tree = cloud.tiles.tree(0)
        probes = tree.xyz_at(np.s_[:: len(tree) // _PROBES + 1])
        if gap_m := spacing_m(cloud.index, probes):
            extent_m = np.ptp(cloud.index.box_m, axis=0).max()
            warn_if_millimetres(source.name, gap_m, float(extent_m))
    return cloud


def load_work(engine: Engine, scan: Source, reads: Collection[str], keep: bool = True) -> Work:
    """Load a job's own cloud. Only a job that writes no points can do without ``keep``."""
    return Work(engine, load_cloud(engine, scan, Selection(tuple(reads), WITHHELD, keep)))


def warn_of_noise_classes(cloud: TiledCloud) -> None:
    """Warn if a cloud that was loaded with its ``CLASSES`` has a few points of a noise class.

    They take part, since other class lists give these codes to real surfaces, such as tables.
    """
    for code in NOISE_CLASSES:
        count = sum(np.count_nonzero(tile.get(CLASSES) == code) for tile in cloud.tiles.fields)
        if 0 < count < _NOISE_SHARE * cloud.point_count:
            warn(
                f"{count:,} points of {cloud.source.name} have the class {code}, which LAS keeps "
                "for noise. They take part like any others. To leave them out, first run "
                f"`pointsure filter --class-field classification --classes {code} --invert`."
            )


def describe_cloud(cloud: TiledCloud) -> CloudRecord:
    source = cloud.source
    withheld = source.point_count - cloud.point_count - cloud.repeated
    return CloudRecord(
        source.name, source.point_count, source.dropped, withheld=withheld, repeated=cloud.repeated
    )
