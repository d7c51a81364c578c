"""Reading E57: every scan, placed by its pose, without its invalid points."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pye57 import libe57
from pye57.utils import get_fields, get_node

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.crs import from_wkt
from pointsure.core.notices import warn
from pointsure.formats.base.fields import COLOURS, STATION, standard_names
from pointsure.formats.base.reader import (
    Reader,
    SurveyedReader,
    block_points,
    damaged,
    reading,
    require_few_fields,
    warn_if_rounded,
)

CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
FIELD_NAMES = {
    "colorRed": "red",
    "colorGreen": "green",
    "colorBlue": "blue",
    "timeStamp": "gps_time",
    "rowIndex": "row_index",
    "columnIndex": "column_index",
    "returnIndex": "return_index",
    "returnCount": "number_of_returns",
    "normalX": "nx",
    "normalY": "ny",
    "normalZ": "nz",
}
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_FLAGS = {"isIntensityInvalid": "intensity", "isTimeStampInvalid": "gps_time"}
_NUMBERS = (libe57.FloatNode, libe57.IntegerNode, libe57.ScaledIntegerNode)
# Not dropped: the format calls these points valid. The count only feeds a warning.
_AT_ORIGIN, _PILE = "at the origin", 10


@dataclass(frozen=True)
class _Scan:
    node: Any
    prototype: dict[str, Any]
    axes: tuple[str, str, str]
    fields: dict[str, str]
    """The stored name of each field."""


def open_file(path: Path, keep: bool) -> Reader:
    with reading(path), closing(libe57.ImageFile(str(path), "r")) as image:
        scans = _scans(path, image)
        numbered = not any(STATION in scan.fields for scan in scans)
        rounded = any(
            _dtype(scan.prototype[scan.axes[0]]) == np.float32
            and not _pose(path, scan.node)[1].any()
            for scan in scans
        )
    reader = SurveyedReader(path, "E57", partial(_blocks, path), keep)
    reader.stations = len(scans) if numbered else 0
    if (piled := reader.dropped.pop(_AT_ORIGIN, 0)) >= _PILE:
        warn(
            f"{path} has {piled:,} points exactly at a scanner's origin. They are probably misses "
            "that were not marked invalid: export it again without them."
        )
    if rounded:
        warn_if_rounded(path, reader.bounds())
    return reader


def _scans(path: Path, image: Any) -> list[_Scan]:
    root, scans = image.root(), []
    listed = get_node(root, "data3D") if root.isDefined("data3D") else None
    for number in range(listed.childCount() if listed is not None else 0):
        node = get_node(listed, number)
        points = get_node(node, "points")
        # A point takes at least a bit, or a file could claim points without end.
        if not 0 <= points.childCount() <= 8 * path.stat().st_size:
            raise damaged(path, f"scan {number + 1} claims {points.childCount():,} points")
        record = libe57.StructureNode(points.prototype())
        prototype = {name: get_node(record, name) for name in get_fields(record)}
        prototype = {name: kind for name, kind in prototype.items() if isinstance(kind, _NUMBERS)}
        require_few_fields(path, len(prototype))
        axes = next((a for a in (CARTESIAN, _SPHERICAL) if set(a) <= set(prototype)), None)
        if axes is None:
            raise damaged(path, f"scan {number + 1} has no coordinates")
        stored = [
            name
            for name in prototype
            if not name.startswith(("cartesian", "spherical")) and not name.endswith("Invalid")
        ]
        short = (name.rpartition(":")[2] for name in stored)
        names = standard_names(FIELD_NAMES.get(name, name) for name in short)
        scans.append(_Scan(node, prototype, axes, dict(zip(names, stored, strict=True))))
    return scans


def _blocks(path: Path, dropped: Counter[str]) -> Iterator[Cloud]:
    with reading(path), closing(libe57.ImageFile(str(path), "r")) as image:
        root = image.root()
        stated = (
            root.isDefined("coordinateMetadata") and get_node(root, "coordinateMetadata").value()
        )
        place = from_wkt(stated or "")
        # E57 is in metres, so a system in degrees can only say where the site is.
        crs = None if place.horizontal_unit == "degree" else place.crs
        cloud = partial(
            Cloud, crs=crs, horizontal_unit="metre", vertical_unit="metre", name=str(path)
        )
        yield cloud(np.empty((0, 3)))  # There may be no scan at all.
        for station, scan in enumerate(_scans(path, image), 1):
            rotation, translation = _pose(path, scan.node)
            for stored in _records(path, image, scan):
                state = stored.get(f"{scan.axes[0][:9]}InvalidState")
                if state is not None and state.any():
                    dropped["marked invalid"] += int(np.count_nonzero(state))
                    stored = {name: values[state == 0] for name, values in stored.items()}
                with np.errstate(all="ignore"):
                    local = _local(scan, stored)
                    xyz, fields = local @ rotation.T + translation, _fields(scan, stored)
                dropped[_AT_ORIGIN] += len(local) - int(local.any(1).sum())
                fields.setdefault(STATION, np.full(len(xyz), station))
                yield cloud(xyz, fields)


def _records(path: Path, image: Any, scan: _Scan) -> Iterator[Fields]:
    points = get_node(scan.node, "points")
    if not (left := points.childCount()):
        return
    # All as float64: pye57's own buffers would overflow on 16-bit colour.
    size = min(left, block_points(8 * len(scan.prototype)))
    arrays, buffers = (
        {name: np.empty(size) for name in scan.prototype},
        libe57.VectorSourceDestBuffer(),
    )
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(image, name, array, size, True, True))
    with closing(points.reader(buffers)) as reader:
        while left > 0:
            if not (count := reader.read()):
                raise damaged(path, f"a scan lacks {left:,} of the points that it claims")
            left -= count
            yield {name: array[:count] for name, array in arrays.items()}


def _local(scan: _Scan, stored: Fields) -> NDArray[np.float64]:
    first, second, third = (stored[name] for name in scan.axes)
    if scan.axes == CARTESIAN:
        return np.column_stack([first, second, third])
    level = first * np.cos(third)
    return np.column_stack([level * np.cos(second), level * np.sin(second), first * np.sin(third)])


def _fields(scan: _Scan, stored: Fields) -> Fields:
    fields = {}
    for name, stored_name in scan.fields.items():
        values, kind = stored[stored_name], scan.prototype[stored_name]
        if name in COLOURS and stored_name in FIELD_NAMES:
            declared = kind.maximum() if isinstance(kind, libe57.IntegerNode) else 1
            usual = declared if 0 < declared <= 65535 else 255
            low = _number(scan.node, f"colorLimits/{stored_name}Minimum", 0)
            high = _number(scan.node, f"colorLimits/{stored_name}Maximum", usual)
            share = np.nan_to_num((values - low) / ((high - low) or usual)).clip(0, 1)
            fields[name] = np.rint(share * 65535).astype(np.uint16)
        else:
            fields[name] = values.astype(_dtype(kind))
    if scan.fields.get("gps_time") == "timeStamp":
        start = _number(scan.node, "acquisitionStart/dateTimeValue", 0)
        fields["gps_time"] = stored["timeStamp"] + start
    for flag, name in _FLAGS.items():
        if flag in stored and name in fields:
            fields[name] = np.where(stored[flag] == 0, fields[name], np.nan)
    return fields


def _dtype(kind: Any) -> np.dtype[Any]:
    if isinstance(kind, libe57.IntegerNode) and kind.minimum() >= 0 and kind.maximum() < 2**32:
        return np.min_scalar_type(kind.maximum())
    single = isinstance(kind, libe57.FloatNode) and kind.precision() == libe57.E57_SINGLE
    return np.dtype(np.float32 if single else np.float64)


def _number(node: Any, name: str, default: float) -> float:
    if not node.isDefined(name):
        return default
    found = get_node(node, name)
    scaled = isinstance(found, libe57.ScaledIntegerNode)
    return float(found.scaledValue() if scaled else found.value())


def _pose(path: Path, node: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By name, not by position: writers store the four parts of a rotation in any order."""
    translation = np.array([_number(node, f"pose/translation/{axis}", 0) for axis in "xyz"])
    turn = np.array([_number(node, f"pose/rotation/{part}", part == "w") for part in "wxyz"])
    length = float(np.hypot.reduce(turn))
    if not abs(length - 1) < 0.01:
        raise damaged(path, f"a scan's rotation, {turn.tolist()}, is not a unit quaternion")
    w, x, y, z = turn / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross, translation
