"""Tables that have places, as the layers of an OGC GeoPackage 1.2: an SQLite file."""

import sqlite3
import struct
from collections.abc import Mapping
from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS

from pointsure.core.arrays import Floats
from pointsure.formats.fields import distinct
from pointsure.formats.gis.polygons import polygon_rings
from pointsure.formats.gis.system import System

Columns = Mapping[str, list[Any]]

_BOX, _POINT = ("min_x", "min_y", "max_x", "max_y"), ("x", "y", "z")
_OUTLINE = "outline"
_NO_SYSTEM, _OWN_SYSTEM = -1, 100_000
_WKB_POLYGON, _WKB_POINT_Z = 3, 1001
_LEAST_SIDE = 1e-4
"""A box without area, as on an upright wall, would be an invalid polygon."""

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA application_id = 0x47504B47;
PRAGMA user_version = 10200;
CREATE TABLE gpkg_spatial_ref_sys (
  srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,
  organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
CREATE TABLE gpkg_contents (
  table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE,
  description TEXT DEFAULT '',
  last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),
  min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE,
  srs_id INTEGER REFERENCES gpkg_spatial_ref_sys);
CREATE TABLE gpkg_geometry_columns (
  table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents, column_name TEXT NOT NULL,
  geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys,
  z TINYINT NOT NULL, m TINYINT NOT NULL, PRIMARY KEY (table_name, column_name));
"""


def has_places(table: Columns) -> bool:
    return table.keys() >= set(_BOX) or table.keys() >= set(_POINT)


def write_geopackage(path: Path, layers: Mapping[str, Columns], system: System | None) -> None:
    """A table with a box becomes polygons, and one with only x, y and z becomes points.

    A row that has an outline, as well-known text, is drawn by that and not by its box.
    """
    systems = {
        _NO_SYSTEM: ("Undefined Cartesian SRS", "NONE", "undefined"),
        0: ("Undefined geographic SRS", "NONE", "undefined"),
        4326: ("WGS 84 geodetic", "EPSG", CRS.from_epsg(4326).to_wkt("WKT1_GDAL")),
    }
    number = (system.epsg or _OWN_SYSTEM) if system else _NO_SYSTEM
    if system:
        systems[number] = system.name, "EPSG" if system.epsg else "NONE", system.wkt
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_SCHEMA)
            for code, (name, owner, wkt) in systems.items():
                _insert(database, "gpkg_spatial_ref_sys", name, code, owner, code, wkt, None)
            # GIS software finds no layer in a file that has none, and takes it for damaged.
            for name, table in (layers or {"regions": {name: [] for name in _BOX}}).items():
                _add_layer(database, name.replace(".", "_"), table, number)
    except sqlite3.OperationalError as error:  # Such as a full disk.
        raise OSError(None, str(error), str(path)) from error


def _add_layer(database: sqlite3.Connection, name: str, table: Columns, system: int) -> None:
    boxed = table.keys() >= set(_BOX)
    shapes = _polygons(table) if boxed else [[row[None]] for row in _places(table, _POINT)]
    known = [bool(np.isfinite(rings[0]).all()) for rings in shapes]
    corners = np.concatenate([np.empty((0, 2)), *(r[0][:, :2] for r in compress(shapes, known))])
    extent = [*corners.min(0), *corners.max(0)] if len(corners) else [None] * 4
    table = {column: values for column, values in table.items() if column != _OUTLINE or not boxed}
    kind, names = "POLYGON" if boxed else "POINT", distinct(map(str.lower, table), ["fid", "geom"])
    columns = "".join(
        f", {_quoted(column)} {_column_type(values)}"
        for column, values in zip(names, table.values(), strict=True)
    )
    key = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
    database.execute(f"CREATE TABLE {_quoted(name)} ({key}, geom {kind}{columns})")
    database.execute(
        "INSERT INTO gpkg_contents (table_name, identifier, data_type, min_x, min_y, max_x, max_y,"
        " srs_id) VALUES (?, ?, 'features', ?, ?, ?, ?, ?)",
        [name, name, *extent, system],
    )
    _insert(database, "gpkg_geometry_columns", name, "geom", kind, system, int(not boxed), 0)
    for rings, placed, *cells in zip(shapes, known, *table.values(), strict=True):
        _insert(database, name, None, _geometry(rings, system) if placed else None, *cells)


def _places(table: Columns, names: tuple[str, ...]) -> Floats:
    return np.array([table[name] for name in names], float).T


def _polygons(table: Columns) -> list[list[Floats]]:
    boxes = _places(table, _BOX)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + _LEAST_SIDE)
    rings = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]]
    texts = table.get(_OUTLINE, [None] * len(boxes))
    return [polygon_rings(t) if t else [ring] for t, ring in zip(texts, rings, strict=True)]


def _geometry(rings: list[Floats], system: int) -> bytes:
    """GeoPackage's header, little-endian and with no envelope, and then well-known binary."""
    header = struct.pack("<2sBBi", b"GP", 0, 1, system)
    if rings[0].shape == (1, len(_POINT)):
        return header + struct.pack("<BI3d", 1, _WKB_POINT_Z, *rings[0][0])
    parts = (struct.pack("<I", len(ring)) + ring.astype("<f8").tobytes() for ring in rings)
    return header + struct.pack("<B2I", 1, _WKB_POLYGON, len(rings)) + b"".join(parts)


def _column_type(values: list[Any]) -> str:
    kinds = {type(value) for value in values if value is not None}
    if str in kinds:
        return "TEXT"
    return "BOOLEAN" if kinds == {bool} else "INTEGER" if kinds == {int} else "REAL"


def _insert(database: sqlite3.Connection, table: str, *cells: Any) -> None:
    # A file's name need not be valid Unicode.
    row = [c.encode(errors="replace").decode() if isinstance(c, str) else c for c in cells]
    database.execute(f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * len(row))})", row)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
