"""The layout of a LAS file to be written: the input's own, changed only as far as it must be."""

import math
import struct
from typing import Any

import numpy as np
from laspy import ExtraBytesParams, LasHeader, PointFormat
from laspy.extradims import get_id_for_extra_dim_type
from laspy.vlrs.known import ExtraBytesStruct
from numpy.typing import NDArray

from pointsure._version import __version__
from pointsure.core import crs
from pointsure.core.cloud import Fields
from pointsure.core.errors import OutputError
from pointsure.core.fields import find_field
from pointsure.core.lengths import METRES_PER_UNIT
from pointsure.core.outputs import is_copc
from pointsure.formats.fields import COLOURS, LARGEST, distinct, flattened
from pointsure.formats.las.layout import (
    EXTRA_BYTES,
    GEO_KEYS,
    HISTORY,
    LASZIP,
    MAX_VLR_BYTES,
    PROJECTION,
    STANDS_FOR,
    WAVEFORMS,
    WKT,
    Extra,
    Layout,
    Record,
    standard_format,
)
from pointsure.formats.reader import history_text
from pointsure.formats.source import Source
from pointsure.formats.writer import Target

MAX_EXTRAS = MAX_VLR_BYTES // ExtraBytesStruct.size()
_LARGEST_INTEGER = 2**31 - 1
_COPC_FORMATS = (6, 7, 8)
_OUTDATED_IN_COPC = ((b"LAStools", 30), (b"qgis", 0))
"""An index of the points by their order, and the statistics of the fields that QGIS had seen."""


def plan_layout(target: Target, notes: list[str]) -> Layout:
    origin: Layout | None = target.template._origin
    standard = _point_format(target, origin)
    extras = _extras(target, origin, standard, notes)
    minor = max(origin.header.version.minor, 2) if origin else 4
    copc = is_copc(target.path)
    if origin and copc and origin.standard.id not in _COPC_FORMATS:
        notes.append(
            f"COPC cannot have point format {origin.standard.id}, so {target.path} is LAS 1.4, "
            f"point format {standard.id}."
        )
    elif origin and standard.id >= 6 > origin.standard.id:
        notes.append(
            f"Point format {origin.standard.id} cannot hold some values, such as classes above 31, "
            f"so {target.path} is LAS 1.4, point format {standard.id}."
        )
    history = history_text(target.template._history).encode()
    long_history = len(history) > MAX_VLR_BYTES
    # PDAL, for one, looks for extra bytes only in LAS 1.4. A long record needs that version too.
    if extras != (origin.extras if origin else []) or standard.id >= 6 or long_history:
        minor = 4 if copc else max(minor, 4)
    header = LasHeader(version=f"1.{minor}", point_format=PointFormat(standard.id))
    if width := sum(extra.stored.itemsize for extra in extras):
        header.point_format.add_extra_dimension(ExtraBytesParams("bytes", f"{width}u1"))
    header.are_points_compressed = target.path.suffix.lower() == ".laz"
    header.generating_software = f"pointsure {__version__}"
    header.scales, header.offsets = _grid(target, origin, notes)
    if origin:
        for name in ("file_source_id", "uuid", "system_identifier", "creation_date"):
            setattr(header, name, getattr(origin.header, name))
        header.gps_time_offset = origin.header.gps_time_offset
        header.global_encoding.value = origin.header.global_encoding.value
        if header.global_encoding.waveform_data_packets_internal:
            header.global_encoding.waveform_data_packets_internal = False
            notes.append(f"The waveforms are not copied to {target.path}.")
        if copc:
            header.global_encoding.waveform_data_packets_external = False
    records = _records(target, origin, header, notes)
    if extras:
        content = b"".join(extra.descriptor for extra in extras)
        records.append(Record(EXTRA_BYTES, content, b"Extra Bytes Record"))
    if history:
        records.append(history_record(history, long_history))
    return Layout(header, records, extras, crs.Georeference.of(target.template))


def history_record(content: bytes, extended: bool) -> Record:
    return Record(HISTORY, content, b"History of the points, as JSON", extended)


def stored_fields(fields: Fields, whole: set[str]) -> Fields:
    """LAS has given up array fields, so only those that the input had stay ``whole``."""
    others = flattened({name: values for name, values in fields.items() if name not in whole})
    return others | {name: values for name, values in fields.items() if name in whole}


def _point_format(target: Target, origin: Layout | None) -> PointFormat:
    fields = target.template.fields
    wanted = {name for name in (*COLOURS, "gps_time", "nir") if name in fields}
    slots: set[str] = set()
    if origin:
        wanted -= {extra.name for extra in origin.extras}
        slots = set(origin.standard.dimension_names) & {*COLOURS, "nir", "wavepacket_index"}
        # Blank places for a colour that was left out would make the cloud black.
        wanted |= slots & fields.keys()
    modern = (
        origin is None or origin.standard.id >= 6 or "nir" in wanted or target.largest_class > 31
    )
    formats = [standard_format(number) for number in (range(6, 11) if modern else range(6))]
    if is_copc(target.path):  # A wave packet becomes extra bytes.
        modern, formats = True, list(map(standard_format, _COPC_FORMATS))
        wanted.discard("wavepacket_index")
    if origin and not modern and slots <= wanted:
        formats.insert(0, origin.standard)
    return next(each for each in formats if wanted <= set(each.dimension_names))


def _extras(
    target: Target, origin: Layout | None, standard: PointFormat, notes: list[str]
) -> list[Extra]:
    fields, slots = dict(target.template.fields), set(standard.dimension_names)
    if origin and "scan_angle_rank" in origin.standard.dimension_names and standard.id >= 6:
        fields.pop("scan_angle_rank", None)  # It becomes scan_angle.
    # Files that code one field differently share only its values.
    others = [reader.template._origin for reader in target.source.readers]
    extras = [
        extra
        for extra in (origin.extras if origin else [])
        if extra.name in fields
        and extra.name not in target.new
        and (extra.dtype, extra.stored.shape)
        == (fields[extra.name].dtype, fields[extra.name].shape[1:])
        and all(other and extra in other.extras for other in others)
        and _codes(extra, target)
    ]
    kept = {extra.name for extra in extras}
    # laspy and PDAL take these names for their own.
    reserved = slots | set(standard.dtype().names) | set("xyz")
    for name, empty in stored_fields(fields, kept).items():
        if name in kept or (name in slots - set("XYZ") and _fits(name, empty, standard, target)):
            continue
        known = find_field(name)
        stored_name, description = name, known.description.encode()[:32] if known else b""
        if name in reserved:
            stored_name = distinct([f"{name}_original"], fields)[0]
            description = STANDS_FOR + name.encode()
            notes.append(f"LAS cannot hold {name} as it is, so its values are in {stored_name}.")
        if not 0 < len(stored_name.encode()) <= 32 or "\0" in name:
            raise OutputError(
                f"A field name in LAS must have 1 to 32 bytes, and {name!r} does not. "
                "Rename the field, or write .ply."
            )
        kind = get_id_for_extra_dim_type(empty.dtype)
        descriptor = ExtraBytesStruct(stored_name.encode(), kind, description)
        descriptor.options = 0  # No minimum or maximum is recorded.
        extras.append(Extra(name, bytes(descriptor)))
    if len(extras) > MAX_EXTRAS:
        raise OutputError(f"LAS holds {MAX_EXTRAS} extra fields, not {len(extras)}. Write .ply.")
    return extras


def _codes(extra: Extra, target: Target) -> bool:
    """Whether the input's coding still holds the values, which a caller may have changed."""
    if target.source.paths or extra.coding is None:
        return True
    scale, offset, no_data = extra.coding
    for chunk in target.source.chunks(2**20, [extra.name]):
        values = chunk.fields[extra.name]
        coded = encoded(extra, values)
        decoded = np.where(coded == no_data, np.nan, coded * scale + offset)
        if not np.array_equal(values, decoded, equal_nan=True):
            return False
    return True


def encoded(extra: Extra, values: NDArray[Any]) -> NDArray[Any]:
    if (coding := extra.coding) is None:
        return values
    scale, offset, no_data = coding
    with np.errstate(all="ignore"):
        coded = (values - offset) / scale
        coded = (coded if extra.stored.base.kind == "f" else np.rint(coded)).astype(
            extra.stored.base
        )
    return coded if no_data is None else np.where(np.isnan(values), no_data, coded)


def _fits(name: str, empty: NDArray[Any], standard: PointFormat, target: Target) -> bool:
    if name == "classification":
        # Under another name the classes would seem lost, so they are checked as they are written.
        if name not in target.new and empty.dtype != np.uint8:
            raise OutputError(
                f"LAS holds classes from 0 to 255, and {target.source.name} has others. "
                "Renumber them, or write .ply."
            )
        return True
    slot = np.dtype(np.uint8) if LARGEST.get(name, 255) < 255 else standard.dtype()[name]
    return np.can_cast(empty.dtype, slot)


def _grid(
    target: Target, origin: Layout | None, notes: list[str]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The input's scale and offset if they hold every point exactly; or else finer ones."""
    source = target.source
    if origin and _lies_on(source, origin.header.scales, origin.header.offsets):
        return origin.header.scales, origin.header.offsets
    low, high = source.bounds
    horizontal = target.template.horizontal_unit or "metre"
    units = [horizontal, horizontal, target.template.vertical_unit or horizontal]
    unit_m = np.array([METRES_PER_UNIT.get(unit, 1.0) for unit in units])
    unit_m[:2] = 1e5 if horizontal == "degree" else unit_m[0]
    # An object on a bench deserves more than a site does.
    step_m = 1e-6 if ((high - low) * unit_m).max() < 10 else 1e-4
    scales = np.array([10.0 ** math.floor(math.log10(step_m / size) + 1e-9) for size in unit_m])
    offsets = np.rint((low + high) / 2)
    if (np.maximum(high - offsets, offsets - low) / scales >= _LARGEST_INTEGER).any():
        raise OutputError(
            f"{source.name} spans {((high - low) * unit_m).max() / 1000:,.0f} km, more than LAS "
            "holds at 0.1 mm. Remove the stray points, or write .ply."
        )
    if any(reader.template._origin for reader in source.readers):
        notes.append(
            f"The scale and offset of {source.name} do not hold all of its points, so "
            f"{target.path} gets the scale {scale_text(scales)}."
        )
    return scales, offsets


def scale_text(scales: NDArray[Any]) -> str:
    return ", ".join(dict.fromkeys(f"{scale:g}" for scale in scales))


def _lies_on(source: Source, scales: NDArray[Any], offsets: NDArray[Any]) -> bool:
    def holds(xyz: NDArray[Any]) -> bool:
        steps = np.rint((xyz - offsets) / scales)
        # At map coordinates, a float64 may be coarser than a hundredth of a fine step.
        slack = np.maximum(0.01 * abs(scales), 2 * np.spacing(abs(xyz).max(0)))
        return _fit(steps) and bool((abs(steps * scales + offsets - xyz) <= slack).all())

    if not source.paths:  # A caller may have moved the points.
        return all(holds(chunk.xyz) for chunk in source.chunks(2**18, ()))
    layouts = [reader.template._origin for reader in source.readers if reader.point_count]
    if not all(each and (each.header.scales == scales).all() for each in layouts):
        return False
    others = [each.header.offsets for each in layouts if (each.header.offsets != offsets).any()]
    # The headers' bounds spare a pass. If they are wrong, the writer notices the overflow.
    boxes = np.array([(each.header.mins, each.header.maxs) for each in layouts])
    return not others or (holds(np.array(others)) and _fit(np.rint((boxes - offsets) / scales)))


def _fit(steps: NDArray[Any]) -> bool:
    return bool(steps.min() >= -_LARGEST_INTEGER - 1 and steps.max() <= _LARGEST_INTEGER)


def _records(
    target: Target, origin: Layout | None, header: LasHeader, notes: list[str]
) -> list[Record]:
    copc = is_copc(target.path)
    outdated = [LASZIP, EXTRA_BYTES, WAVEFORMS, HISTORY, *(_OUTDATED_IN_COPC if copc else ())]
    records = [
        record
        for record in (origin.records if origin else [])
        if record.key not in outdated and record.key[0] != b"copc"
    ]
    if origin and not copc and origin.is_copc:
        notes.append(f"{target.path} is a plain {target.path.suffix[1:].upper()}, not COPC.")
    place, modern = crs.Georeference.of(target.template), header.point_format.id >= 6
    if origin:
        # --units says how to read a file that has a CRS; the CRS itself is handed back as it was.
        unchanged = place == origin.place or (place.crs and place.crs == origin.place.crs)
        # Readers of COPC look only for WKT.
        by_keys = origin.content(GEO_KEYS) and not (
            origin.content(WKT) and header.global_encoding.wkt
        )
        if unchanged and (origin.standard.id >= 6 or not modern) and not (copc and by_keys):
            # Once it is LAS 1.4, a file's WKT counts only if its header says so.
            needed = modern or (header.version.minor >= 4 and place.crs)
            if needed and not origin.content(GEO_KEYS):
                header.global_encoding.wkt = True
            return records
        if origin.unreadable_crs:
            notes.append(f"The CRS that cannot be read is left out of {target.path}.")
        elif place.crs is None and not modern and origin.place.crs is None:
            return _with_unit_keys(records, origin, place)
        elif origin.place.crs is None and origin.content(GEO_KEYS) and modern:
            notes.append(f"GeoTIFF keys without an EPSG code are left out of {target.path}.")
    records = [
        record for record in records if record.key[0] != PROJECTION and record.key[1] != WKT[1]
    ]
    header.global_encoding.wkt = modern
    if place.crs and not crs.crs_name(place.crs):
        notes.append(f"The CRS is neither WKT nor EPSG:<code>, so it is left out of {target.path}.")
    if wkt := crs.to_wkt(place):
        header.global_encoding.wkt = True
        header.version = max(header.version, type(header.version)(1, 4))
        content = wkt.encode() + b"\0"
        records.append(
            Record(WKT, content, b"OGC coordinate system WKT", len(content) > MAX_VLR_BYTES)
        )
    return records


def _with_unit_keys(records: list[Record], origin: Layout, place: crs.Georeference) -> list[Record]:
    directory = origin.content(GEO_KEYS) or b""
    entries = {e[0]: e for e in struct.iter_unpack("<4H", directory[8 : len(directory) // 8 * 8])}
    for key, unit in (
        (crs.UNIT_KEY, place.horizontal_unit),
        (crs.VERTICAL_UNIT_KEY, place.vertical_unit),
    ):
        if unit in crs.UNIT_CODES:
            entries[key] = key, 0, 1, crs.UNIT_CODES[unit]
    rows = [(1, 1, 0, len(entries)), *sorted(entries.values())]
    content = np.array(rows, "<u2").tobytes()
    others = [record for record in records if record.key != GEO_KEYS]
    return [*others, Record(GEO_KEYS, content, b"GeoTIFF GeoKeyDirectoryTag")]
