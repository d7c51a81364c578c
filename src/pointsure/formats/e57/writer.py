"""Writing E57: one scan for each station, in float64 metres about its pose."""

import uuid
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from pye57 import libe57

from pointsure.core.cloud import (
    NO_STATION,
    NORMALS,
    STATION,
    WITHHELD,
    Cloud,
    Station,
    station_numbers,
)
from pointsure.core.errors import OutputError
from pointsure.core.notices import warn
from pointsure.core.transforms import pose_matrix, quaternion_wxyz, transformed
from pointsure.formats.e57.reader import AT_SCANNER, CARTESIAN, FIELD_NAMES, HISTORY, STORED_STATION
from pointsure.formats.fields import COLOURS, time_fields
from pointsure.formats.reader import Spill, history_text, widened
from pointsure.formats.writer import Target, Writer

_BUFFER_POINTS = 2**16
_STORED = {
    name: f"nor:{stored}" if name in NORMALS else stored for stored, name in FIELD_NAMES.items()
}
_STORED |= {"intensity": "intensity", STATION: STORED_STATION}
# Without the cells that had no return, the grid is no grid.
del _STORED["row_index"], _STORED["column_index"]
# These hold whole numbers only.
_COUNTS = ("return_number", "number_of_returns")
_EXTENSIONS = {
    "": libe57.E57_V1_0_URI,
    "nor": "http://www.libe57.org/E57_NOR_surface_normals.txt",
    "pointsure": "urn:pointsure:e57:1",
}


class E57Writer(Writer):
    """The library writes one scan at a time, so the points wait on disk until all are in."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        template = target.template
        if target.new:
            raise OutputError(
                f"{target.path} cannot hold the results ({', '.join(target.new[:3])}): E57 has "
                "no fields for them that other software shows. Write .laz or .ply."
            )
        self._metres = template.metres_per_unit
        kinds = {name: empty.dtype for name, empty in template.fields.items() if empty.ndim == 1}
        self._stored = {
            name: stored
            for name, stored in _STORED.items()
            if name in kinds
            and (name not in _COUNTS or kinds[name].kind in "iu")
            and (name not in COLOURS or all(kinds.get(each) == np.uint16 for each in COLOURS))
        }
        self._time = next(iter(time_fields(kinds)), None)
        if self._time and "gps_time" not in self._stored:
            self._stored[self._time] = "timeStamp"
        lost = [name for name in template.fields if name not in (*self._stored, WITHHELD)]
        lost += target.header_records
        self._crs = template.crs
        if (self._metres != 1).any():
            self.notes.append(f"E57 is always in metres, so {target.path} is converted to them.")
            if template.crs:
                lost.append("a CRS in other units")
            self._crs = None
        self.note_lost("E57", lost)

    def start(self) -> None:
        self._spill, self._groups, self._withheld = Spill(), set[int](), 0
        self._image = libe57.ImageFile(str(self.target.path), "w")

    def write(self, chunk: Cloud) -> None:
        # Without their flag, withheld points would take part in the next job.
        if count := np.count_nonzero(chunk.fields.get(WITHHELD, 0)):
            chunk = chunk.select(chunk.fields[WITHHELD] == 0)
            self._withheld += int(count)
        fields = {name: chunk.fields[name] for name in self._stored}
        chunk = replace(chunk, xyz=chunk.xyz * self._metres, fields=fields)
        numbers = [station.number for station in chunk.stations]
        ids = station_numbers(chunk)
        groups = np.where(np.isin(ids, numbers), ids, np.int64(NO_STATION)).astype(np.int64)
        for group in np.unique(groups).tolist():
            self._spill.add(chunk.select(groups == group), group)
            self._groups.add(group)

    def finish(self) -> None:
        if self._withheld:
            warn(f"E57 cannot flag points as withheld, so {self._withheld:,} are left out.")
        image = self._image
        for prefix, address in _EXTENSIONS.items():
            image.extensionsAdd(prefix, address)
        scans = libe57.VectorNode(image, True)
        # Not pye57's own header, whose CRS is empty and cannot be set again.
        root = {
            "formatName": "ASTM E57 3D Imaging Data File",
            "guid": _guid(),
            "versionMajor": 1,
            "versionMinor": 0,
            "coordinateMetadata": self._crs or "",
            "data3D": scans,
            "images2D": libe57.VectorNode(image, True),
        }
        if history := history_text(self.target.template._history):
            root[HISTORY] = history
        stations = {each.number: each for each in self.target.template.stations}
        try:
            for name, value in root.items():
                image.root().set(name, self._node(value))
            for group in sorted(self._groups) or [NO_STATION]:
                self._write_scan(scans, stations.get(group, Station(NO_STATION)))
            image.close()
        except libe57.E57Exception as error:  # Such as a full disk.
            raise OSError(str(error).partition("\n")[0]) from error

    def close(self) -> None:
        if self._image.isOpen():
            with suppress(libe57.E57Exception):
                self._image.cancel()

    def _write_scan(self, scans: Any, station: Station) -> None:
        stored = dict(self._stored)
        if station.number != NO_STATION:
            stored.pop(STATION, None)
        scan, pose, time_shift_s = self._describe(station)
        kinds = {name: libe57.FloatNode(self._image) for name in CARTESIAN}
        kinds |= {stored_name: self._kind(name) for name, stored_name in stored.items()}
        codecs = libe57.VectorNode(self._image, True)
        points = libe57.CompressedVectorNode(self._image, self._node(kinds), codecs)
        scans.append(self._node(scan | {"points": points}))
        arrays, buffers = np.empty((len(kinds), _BUFFER_POINTS)), libe57.VectorSourceDestBuffer()
        for name, array in zip(kinds, arrays, strict=True):
            buffers.append(
                libe57.SourceDestBuffer(self._image, name, array, len(array), True, True)
            )
        to_scanner = np.eye(4)
        to_scanner[:3, :3] = pose[:3, :3].T
        with closing(points.writer(buffers)) as writer:
            for block in self._spill.blocks(stored, station.number):
                local = transformed(replace(block, xyz=block.xyz - pose[:3, 3]), to_scanner)
                if "return_number" in stored:
                    local.fields["return_number"] = local.fields["return_number"].clip(1) - 1
                if self._time and time_shift_s:
                    local.fields[self._time] = local.fields[self._time] - time_shift_s
                columns = [*local.xyz.T, *local.fields.values()]
                for start in range(0, len(local), _BUFFER_POINTS):
                    count = min(_BUFFER_POINTS, len(local) - start)
                    arrays[:, :count] = [values[start : start + count] for values in columns]
                    writer.write(count)

    def _describe(self, station: Station) -> tuple[dict[str, Any], Any, float]:
        """A scan's header, its pose in metres, and what to take off its times."""
        bounds, first_s = None, np.inf
        offset_s = self.target.template._time_offset_s if self._time == "gps_time" else None
        for block in self._spill.blocks([] if offset_s is None else ["gps_time"], station.number):
            bounds = widened(bounds, block.xyz)
            first_s = np.fmin.reduce(block.fields.get("gps_time", ()), initial=first_s)
        bounds = np.zeros((2, 3)) if bounds is None else bounds
        position, turn = np.rint(bounds.mean(0)), np.array([1.0, 0, 0, 0])
        if station.pose is not None:
            position, turn = station.pose[:3, 3] * self._metres, quaternion_wxyz(station.pose)
        scan: dict[str, Any] = {
            "guid": _guid(),
            "name": station.name,
            "pose": {
                "rotation": dict(zip("wxyz", turn, strict=True)),
                "translation": dict(zip("xyz", position, strict=True)),
            },
        }
        if station.number != NO_STATION:
            scan[STORED_STATION] = int(station.number)
        if station.pose is not None:
            scan[AT_SCANNER] = 1
        else:
            scan["cartesianBounds"] = _limits(dict(zip("xyz", (bounds - position).T, strict=True)))
        if "red" in self._stored:
            top = 255 if self.target.source.colour_depth == 0 else 65535
            scan["colorLimits"] = _limits({_STORED[name]: (0, top) for name in COLOURS})
        if "intensity" in self._stored:
            scan["intensityLimits"] = _limits({"intensity": self.target.source.intensity_range})
        if "return_number" in self._stored:
            scan["indexBounds"] = _limits({"return": (0, 14)})
        shift_s = 0.0
        if offset_s is not None and np.isfinite(first_s):
            shift_s = float(np.floor(first_s))
            start = {"dateTimeValue": shift_s + offset_s, "isAtomicClockReferenced": 0}
            scan["acquisitionStart"] = start
        return scan, pose_matrix(position, turn), shift_s

    def _kind(self, name: str) -> Any:
        kind = self.target.template.fields[name].dtype
        if name in _COUNTS or (kind == np.uint16 and name not in (*NORMALS, self._time)):
            return libe57.IntegerNode(self._image, 0, 0, min(np.iinfo(kind).max, 2**31 - 1))
        return libe57.FloatNode(self._image)

    def _node(self, value: Any) -> Any:
        image = self._image
        if isinstance(value, dict):
            node = libe57.StructureNode(image)
            for name, child in value.items():
                node.set(name, self._node(child))
            return node
        if isinstance(value, str):
            return libe57.StringNode(image, value)
        if isinstance(value, int):
            return libe57.IntegerNode(image, value)
        return libe57.FloatNode(image, value) if isinstance(value, float) else value


def _guid() -> str:
    return f"{{{uuid.uuid4()}}}"


def _limits(ranges: dict[str, Any]) -> dict[str, Any]:
    return {
        name + end: limit
        for name, limits in ranges.items()
        for end, limit in zip(("Minimum", "Maximum"), limits, strict=True)
    }
