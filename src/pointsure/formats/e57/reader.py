"""Reading E57: every scan, placed by its pose, without its invalid points."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pye57 import libe57
from pye57.utils import get_fields, get_node

from pointsure.core.cloud import STATION, Cloud, Fields, Station
from pointsure.core.crs import from_wkt
from pointsure.core.notices import warn
from pointsure.core.transforms import Matrix, pose_matrix, transformed
from pointsure.formats.fields import COLOURS, standard_names
from pointsure.formats.reader import (
    Reader,
    SurveyedReader,
    block_points,
    damaged,
    read_history,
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
    "returnIndex": "return_number",
    "returnCount": "number_of_returns",
    "normalX": "nx",
    "normalY": "ny",
    "normalZ": "nz",
}
STORED_STATION = "pointsure:pointSourceId"
HISTORY = "pointsure:history"
AT_SCANNER = "pointsure:poseIsScanner"
"""Without this mark, the pose of a scan that pointsure wrote is only a nearby origin."""
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_FLAGS = {"isIntensityInvalid": "intensity", "isTimeStampInvalid": "gps_time"}
_ENDS = ("Minimum", "Maximum")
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
    pose: Matrix
    intensity_limits: tuple[float, float] | None
    start_s: float
    """Seconds from the GPS epoch to the scan's first time stamp, or 0."""


def open_file(path: Path, keep: bool) -> Reader:
    with reading(path), closing(libe57.ImageFile(str(path), "r")) as image:
        scans = _scans(path, image)
        rounded = any(
            _dtype(scan.prototype[scan.axes[0]]) == np.float32 and not scan.pose[:3, 3].any()
            for scan in scans
        )
        count = sum(scan.node["points"].childCount() for scan in scans)
        reader = SurveyedReader(path, "E57", partial(_blocks, path, image, scans), keep, count)
        if HISTORY in get_fields(image.root()):
            reader.template._history = read_history(path, _text(image.root(), HISTORY))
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
        low, high = (_number(node, f"intensityLimits/intensity{end}", 0) for end in _ENDS)
        limits = (low, high) if "intensity" in names and 0 < high - low < 1e30 else None
        start_s = _number(node, "acquisitionStart/dateTimeValue", 0)
        fields = dict(zip(names, stored, strict=True))
        scans.append(_Scan(node, prototype, axes, fields, _pose(path, node), limits, start_s))
    return scans


def _blocks(path: Path, image: Any, scans: list[_Scan], dropped: Counter[str]) -> Iterator[Cloud]:
    place = from_wkt(_text(image.root(), "coordinateMetadata"))
    # E57 is in metres, so a system in degrees can only say where the site is.
    crs = None if place.horizontal_unit == "degree" else place.crs
    stations, limits = _stations(image, scans), _common_limits(path, scans)
    blank = Cloud(np.empty((0, 3)), {}, crs, "metre", "metre", str(path))
    if scans and all(scan.start_s > 0 for scan in scans):
        blank._time_offset_s = 0.0
    yield replace(blank, stations=stations)  # There may be no points at all.
    for number, scan in enumerate(scans):
        for stored in _records(path, image, scan):
            state = stored.get(f"{scan.axes[0][:9]}InvalidState")
            if state is not None and state.any():
                dropped["marked invalid"] += int(np.count_nonzero(state))
                stored = {name: values[state == 0] for name, values in stored.items()}
            with np.errstate(all="ignore"):
                local = replace(
                    blank, xyz=_local(scan, stored), fields=_fields(scan, stored, limits)
                )
                block = transformed(local, scan.pose)
            dropped[_AT_ORIGIN] += len(local) - int(local.xyz.any(1).sum())
            if STATION not in block.fields:
                block.fields[STATION] = np.full(len(block), _station_number(scan, number))
            yield block


def _stations(image: Any, scans: list[_Scan]) -> tuple[Station, ...]:
    """A pose tells where the scanner stood, unless it is empty or all the scans share it."""
    if any(STATION in scan.fields for scan in scans):
        return ()
    ours = "pointsure" in map(image.extensionsPrefix, range(image.extensionsCount()))
    poses = [scan.pose for scan in scans]
    if len(scans) == 1:
        poses.append(np.eye(4))
    varied = any((pose != poses[0]).any() for pose in poses)
    stations = []
    for place, scan in enumerate(scans):
        placed = AT_SCANNER in get_fields(scan.node) if ours else varied or scan.axes == _SPHERICAL
        name = _text(scan.node, "name")
        stations.append(Station(_station_number(scan, place), name, scan.pose if placed else None))
    return tuple(stations)


def _station_number(scan: _Scan, place: int) -> int:
    stated = STORED_STATION in get_fields(scan.node)
    return int(get_node(scan.node, STORED_STATION).value()) if stated else place + 1


def _common_limits(path: Path, scans: list[_Scan]) -> tuple[float, float] | None:
    """The widest limits of intensity, if the scans do not all have the same."""
    stated = sorted({scan.intensity_limits for scan in scans if scan.intensity_limits})
    if len(stated) < 2:
        return None
    low, high = max(stated, key=lambda limits: limits[1] - limits[0])
    warn(
        f"The scans in {path} state different limits of intensity. "
        f"All are scaled to {low:g} to {high:g}."
    )
    return low, high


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


def _fields(scan: _Scan, stored: Fields, limits: tuple[float, float] | None) -> Fields:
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
        elif stored_name == "timeStamp":
            fields[name] = values + scan.start_s
        elif stored_name == "returnIndex":
            # E57 counts returns from 0, and LAS from 1. Some writers store return 1 of 1.
            most = stored.get("returnCount", 0)
            fields[name] = np.where(values == most, np.maximum(most, 1), values + 1)
        elif name == "intensity" and limits and (own := scan.intensity_limits):
            fields[name] = limits[0] + (values - own[0]) * (np.ptp(limits) / np.ptp(own))
        else:
            fields[name] = values.astype(_dtype(kind))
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


def _text(node: Any, name: str) -> str:
    return str(get_node(node, name).value()) if node.isDefined(name) else ""


def _pose(path: Path, node: Any) -> Matrix:
    """By name, not by position: writers store the four parts of a rotation in any order."""
    translation = [_number(node, f"pose/translation/{axis}", 0) for axis in "xyz"]
    turn = [_number(node, f"pose/rotation/{part}", part == "w") for part in "wxyz"]
    if not any(turn):  # Some writers leave the rotation unfilled where there is none.
        return pose_matrix(translation)
    if not abs(np.hypot.reduce(turn) - 1) < 0.01:
        raise damaged(path, f"a scan's rotation, {turn}, is not a unit quaternion")
    return pose_matrix(translation, turn)
