"""The cloud: coordinates in the file's own units, fields, CRS, units and stations."""

from collections.abc import Container, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.errors import FieldError, InputError, option
from pointsure.core.history import History
from pointsure.core.lengths import METRES_PER_UNIT, unit_named
from pointsure.core.notices import warn

Fields = dict[str, NDArray[Any]]

STATION = "point_source_id"
NO_STATION = -1
FILE = " file"
"""Where a step asks for it, the place of each point's file among the inputs. It is not written."""
ROW = " row"
"""In the same way, each point's place among all those of the input."""
REPEATED = "repeated"
"""In a file that was joined from tiles: 1 where an earlier tile also held the point."""
REPEAT = " repeat"
"""In the engine's chunks, true for a point that an earlier file also holds. It is not written."""
_AXES = ("x", "y", "z")
NORMALS = ("nx", "ny", "nz")
WITHHELD = "withheld"
"""LAS's flag for points that are not to be used. They stay in the output, and take no part."""


@dataclass(frozen=True, eq=False)
class Station:
    """One scan in a cloud: the points whose ``point_source_id`` is ``number``.

    ``pose`` is a 4 x 4 matrix from the scanner's frame to the cloud's, in the cloud's own units.
    It is None if the file does not say where the scanner stood. A station is ``made_up`` if it
    only stands for one of several files that were joined, which may be tiles of one survey.
    """

    number: int
    name: str = ""
    pose: NDArray[np.float64] | None = None
    made_up: bool = False


@dataclass(eq=False)
class Cloud:
    """Points and their fields.

    ``xyz`` is (n, 3) float64, in the cloud's own units. Each field has one row for each point.
    ``crs`` is WKT, or a code such as ``EPSG:2263``. A unit is ``m``, ``mm``, ``ft`` or ``us-ft``,
    and is held by its full name. With none given they are the CRS's, or else taken for metres.
    ``stations`` are its scans. If there is only one, it needs no ``point_source_id``.
    """

    xyz: NDArray[np.float64]
    fields: Fields = field(default_factory=dict)
    crs: str | None = None
    horizontal_unit: str | None = None
    vertical_unit: str | None = None
    name: str = "The cloud"
    _origin: Any = field(default=None, repr=False)
    """What its reader kept, so that a writer can hand the file back whole."""
    _: KW_ONLY
    stations: tuple[Station, ...] = field(default=(), repr=False)
    _time_offset_s: float | None = field(default=None, repr=False)
    """What to add to ``gps_time`` to get seconds since the GPS epoch, if the file tells."""
    _time_conflict: str | None = field(default=None, repr=False)
    """Why the times of the files that were joined are on no one clock."""
    _unit_doubt: str | None = field(default=None, repr=False)
    """Why the coordinates must not be taken for metres, unless a unit is given."""
    _history: History = field(default=History(), repr=False)
    """What ``adjust``, ``register`` and ``filter`` did to it. Writers store it in the file."""

    def __post_init__(self) -> None:
        self.xyz = np.asarray(self.xyz, dtype=np.float64, order="C")
        if self.xyz.ndim != 2 or self.xyz.shape[1] != 3:
            raise InputError(f"xyz has shape {self.xyz.shape}; pass (n, 3), one row per point.")
        units = self.horizontal_unit, self.vertical_unit
        if self.crs and not any(units):
            from pointsure.core.crs import from_wkt, is_unreadable, unreadable_crs

            if is_unreadable(self.crs):
                self._unit_doubt = unreadable_crs(self.name)
            stated = from_wkt(self.crs)
            units = stated.horizontal_unit, stated.vertical_unit
        self.horizontal_unit, self.vertical_unit = (u and (unit_named(u) or u) for u in units)

    def __len__(self) -> int:
        return len(self.xyz)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self.fields or name in _AXES)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Return a field; or ``x``, ``y`` or ``z``, in the cloud's own units."""
        if not isinstance(name, str):
            raise FieldError("A cloud takes a field's name. To pick points, call select(rows).")
        if name not in self:
            known = ", ".join([*_AXES, *self.fields])
            raise FieldError(f"{self.name} has no field {name!r}. Choose from {known}.")
        return self.fields[name] if name in self.fields else self.xyz[:, _AXES.index(name)]

    @property
    def metres_per_unit(self) -> NDArray[np.float64]:
        """The factors, shape (3,), that turn x, y and z into metres."""
        if self._unit_doubt and not self.horizontal_unit:
            raise InputError(self._unit_doubt)
        horizontal = self.horizontal_unit or "metre"
        vertical = self.vertical_unit or horizontal
        for unit in (horizontal, vertical):
            if unit not in METRES_PER_UNIT:
                raise InputError(
                    f"{self.name} has coordinates in the unit {unit!r}, from which no distance "
                    "can be measured here. Reproject it to a map grid in metres or feet, such as "
                    f"UTM; if the file is wrong about its unit, give {option('units')}."
                )
        return np.array([METRES_PER_UNIT[unit] for unit in (horizontal, horizontal, vertical)])

    @property
    def xyz_m(self) -> NDArray[np.float64]:
        """The coordinates in metres."""
        factors = self.metres_per_unit
        return self.xyz if (factors == 1).all() else self.xyz * factors

    @property
    def scanner_xyz_m(self) -> NDArray[np.float64]:
        """For each point, where the scanner stood, in metres; NaN where that is not known."""
        return scanner_places_m(station_places_m(self), self.fields, len(self))

    def with_fields(self, fields: Fields) -> "Cloud":
        """Return the same points with these fields added, or replaced."""
        return replace(self, fields=self.fields | fields)

    def select(self, rows: Any) -> "Cloud":
        """Return the points picked by a mask, a slice or an array of row numbers."""
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, xyz=self.xyz[rows], fields=fields)


def station_numbers(cloud: Cloud) -> NDArray[Any]:
    """The number of each point's station, or NO_STATION where the cloud does not tell."""
    if STATION in cloud.fields:
        return cloud.fields[STATION]
    return np.full(len(cloud), cloud.stations[0].number if len(cloud.stations) == 1 else NO_STATION)


def station_places_m(cloud: Cloud) -> dict[int, Floats]:
    """Where the scanner stood, for the number of each station that says so."""
    poses = {each.number: each.pose for each in cloud.stations if each.pose is not None}
    return {number: pose[:3, 3] * cloud.metres_per_unit for number, pose in poses.items()}


def scanner_places_m(stations_m: dict[int, Floats], fields: Fields, count: int) -> Floats:
    """Return (count, 3): where it stood for the first rows of these fields, or NaN."""
    unknown_m = np.full(3, np.nan)
    if STATION not in fields:
        return np.tile(
            stations_m[min(stations_m)] if len(stations_m) == 1 else unknown_m, (count, 1)
        )
    numbers, rows = np.unique(fields[STATION][:count], return_inverse=True)
    return np.reshape([stations_m.get(each, unknown_m) for each in numbers.tolist()], (-1, 3))[rows]


def warn_of_stale(cloud: Cloud, related: Iterable[str], new: Container[str]) -> None:
    """Warn of an earlier run's fields that this one does not replace."""
    if stale := [name for name in related if name in cloud.fields and name not in new]:
        warn(
            f"{cloud.name} has {', '.join(stale)} from an earlier run: kept as is, though they "
            "may disagree with the new results. `filter` cannot tell them from new ones."
        )
