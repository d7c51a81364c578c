"""Writing E57: one scan, in float64 metres about a nearby origin that is its pose."""

import uuid
from contextlib import suppress
from typing import Any

import numpy as np
from pye57 import libe57

from pointsure.core.cloud import Cloud
from pointsure.core.errors import OutputError
from pointsure.formats.base.fields import COLOURS, STATION
from pointsure.formats.base.target import Target, Writer
from pointsure.formats.e57.reader import CARTESIAN, FIELD_NAMES

_BUFFER_POINTS = 2**16
_STORED = {name: stored for stored, name in FIELD_NAMES.items() if name in (*COLOURS, "gps_time")}
_STORED |= {"intensity": "intensity", STATION: "pointsure:pointSourceId"}


class E57Writer(Writer):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        template = target.template
        if target.new:
            raise OutputError(
                f"{target.path} cannot hold the results ({', '.join(target.new[:3])}): E57 has "
                "no fields for them that other software shows. Write .laz or .ply."
            )
        self._metres = template.metres_per_unit
        held = {
            name for name, empty in template.fields.items() if name in _STORED and empty.ndim == 1
        }
        if not all(name in held and template.fields[name].dtype == np.uint16 for name in COLOURS):
            held -= set(COLOURS)
        self._fields = [name for name in _STORED if name in held]
        lost = [name for name in template.fields if name not in held] + target.header_records
        self._crs = template.crs
        if (self._metres != 1).any():
            self.notes.append(f"E57 is always in metres, so {target.path} is converted to them.")
            lost, self._crs = lost + ["a CRS in other units"] * bool(template.crs), None
        self.note_lost("E57", lost)

    def start(self) -> None:
        self._image = image = libe57.ImageFile(str(self.target.path), "w")
        image.extensionsAdd("", libe57.E57_V1_0_URI)
        image.extensionsAdd("pointsure", "urn:pointsure:e57:1")
        bounds_m = self.target.source.bounds * self._metres
        self._origin_m = np.rint(bounds_m.mean(0))
        low, high = bounds_m - self._origin_m
        kinds = {name: libe57.FloatNode(image) for name in CARTESIAN}
        for name in self._fields:
            whole = self.target.template.fields[name].dtype == np.uint16
            kinds[_STORED[name]] = (
                libe57.IntegerNode(image, 0, 0, 65535) if whole else libe57.FloatNode(image)
            )
        points = libe57.CompressedVectorNode(
            image, self._node(kinds), libe57.VectorNode(image, True)
        )
        scan: dict[str, Any] = {
            "guid": _guid(),
            "pose": {
                "rotation": {"w": 1.0, "x": 0.0, "y": 0.0, "z": 0.0},
                "translation": dict(zip("xyz", self._origin_m, strict=True)),
            },
            "cartesianBounds": _limits(dict(zip("xyz", zip(low, high, strict=True), strict=True))),
            "points": points,
        }
        if "red" in self._fields:
            top = 255 if self.target.source.colour_depth == 0 else 65535
            scan["colorLimits"] = _limits({_STORED[name]: (0, top) for name in COLOURS})
        if "intensity" in self._fields:
            scan["intensityLimits"] = _limits({"intensity": self.target.source.intensity_range})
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
        for name, value in root.items():
            image.root().set(name, self._node(value))
        scans.append(self._node(scan))
        self._arrays, buffers = (
            [np.empty(_BUFFER_POINTS) for _ in kinds],
            libe57.VectorSourceDestBuffer(),
        )
        for name, array in zip(kinds, self._arrays, strict=True):
            buffers.append(libe57.SourceDestBuffer(image, name, array, len(array), True, True))
        self._writer = points.writer(buffers)

    def write(self, chunk: Cloud) -> None:
        local_m = chunk.xyz * self._metres - self._origin_m
        columns = [*local_m.T, *(chunk.fields[name] for name in self._fields)]
        for start in range(0, len(chunk), _BUFFER_POINTS):
            count = min(_BUFFER_POINTS, len(chunk) - start)
            for array, values in zip(self._arrays, columns, strict=True):
                array[:count] = values[start : start + count]
            _as_os_error(self._writer.write, count)

    def finish(self) -> None:
        _as_os_error(self._writer.close)
        _as_os_error(self._image.close)

    def close(self) -> None:
        if self._image.isOpen():
            with suppress(libe57.E57Exception):
                self._writer.close()
            self._image.cancel()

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


def _as_os_error(step: Any, *arguments: Any) -> None:
    try:
        step(*arguments)
    except libe57.E57Exception as error:  # Such as a full disk.
        raise OSError(str(error).partition("\n")[0]) from error
