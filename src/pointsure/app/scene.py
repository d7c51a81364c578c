"""What the viewer must know of a COPC file: where its fields lie, and how to colour them."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pointsure.app.ruler import Assurance
from pointsure.core.cloud import STATION, Cloud
from pointsure.core.fields import find_field
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.formats.fields import COLOURS, time_fields
from pointsure.formats.las.layout import Layout, read_layout
from pointsure.formats.las.reader import bit_fields
from pointsure.formats.source import Source
from pointsure.formats.units import describe_frame
from pointsure.reporting.pictures.drawing import Pictures, in_units_of_results
from pointsure.reporting.pictures.scales import CODE_COLOURS, NO_VALUE, Scale, unit_scale
from pointsure.reporting.pictures.view import View
from pointsure.reporting.results import Results

FILE_FIELD = "input_file"
"""Only the viewer's copy has it."""
_GROUPS = _RESULTS, _PASSES, _OTHERS = "Results", "Passes", "The scan's fields"
_TIME_SPANS, _TIME_SAMPLE = 12, 1_000_000
_EDGE_DOUBT = 0.01
"""Of the points. The shares of the passes come from a sample, and may be this far off."""
_GREYS = ("#20262e", "#e4e7ea")
_HEIGHTS = ("#332288", "#3f8fcf", "#44aa99", "#ddcc77")
_TITLES = {"gps_time": "GPS time", STATION: "Point source id"}


@dataclass(frozen=True)
class Column:
    """A field in a stored point. Its value is ``(stored >> shift & mask) * scale + offset``."""

    at: int
    type: str
    shift: int = 0
    mask: int | None = None
    scale: float = 1
    offset: float = 0
    no_data: float | None = None


@dataclass(frozen=True)
class Colouring:
    name: str
    group: str
    reads: str
    """A column, x, y or z, or one of the report's own fields."""
    scale: dict[str, Any]
    fit: Literal["", "size", "range", "time", "codes", "rgb"] = ""
    """How the viewer fits it to the values that it meets. The report's scales are fixed."""
    code_word: str = ""
    """What a code is called that has no name."""
    edges: list[float] | None = None
    """If it has any, the code is the number of the span between them in which the value lies."""


@dataclass(frozen=True)
class Scene:
    metres_per_unit: list[float]
    metres_per_reported_unit: list[float]
    """For the places that the report gives: its boxes, traces, pointers and cut."""
    frame: str
    columns: dict[str, Column]
    colourings: list[Colouring]
    """The viewer opens with the first."""
    assurance: Assurance
    traces: list[dict[str, Any]] = field(default_factory=list)
    pointers: list[dict[str, Any]] = field(default_factory=list)
    owners: dict[str, Mapping[int, str]] = field(default_factory=dict)
    """For some fields, the name of what each value stands for, such as an element."""
    opening: dict[str, float | None] | None = None
    """How the report's first view is cut and turned."""
    no_value: str = NO_VALUE
    code_colours: tuple[str, ...] = CODE_COLOURS


def describe_scene(
    path: Path, source: Source, results: Results | None, pictures: Pictures | None
) -> Scene:
    """``path`` holds the points of the ``source``, perhaps with more fields."""
    template = source.template
    columns = dict(_columns(read_layout(path), template.fields))
    # A file's own unit comes first: an E57 file is in metres, whatever its job worked in.
    reported = in_units_of_results(template, results) if results else template
    is_stated = template.horizontal_unit and template.vertical_unit
    if not is_stated and results and results.frame and not results.frame.assumed:
        template = reported
    elif (template.metres_per_unit != 1).any():  # Only a file in metres may have been converted.
        reported = template
    scales = pictures.scales if pictures else {}
    own = [Colouring(name, _RESULTS, name, _plain(scale)) for name, scale in scales.items()]
    others = (_colouring(name, each, results) for name, each in columns.items())
    colourings = [
        *own,
        *_basic(columns),
        *_by_pass(columns, source, results),
        *(each for each in others if each.name not in (*scales, FILE_FIELD)),
    ]
    scene = Scene(
        metres_per_unit=template.metres_per_unit.tolist(),
        metres_per_reported_unit=reported.metres_per_unit.tolist(),
        frame=describe_frame(template).statement,
        columns=columns,
        colourings=sorted(colourings, key=lambda each: _GROUPS.index(each.group)),
        assurance=_assurance(results, template),
    )
    return _with_overlay(scene, pictures) if pictures else scene


def _with_overlay(scene: Scene, pictures: Pictures) -> Scene:
    view = View.of(pictures.sample, pictures.subjects)
    return replace(
        scene,
        traces=[each._asdict() | {"colour": each.colour} for each in pictures.traces],
        pointers=[each._asdict() for each in pictures.pointers],
        owners={name: each.names for name, each in pictures.owners.items()},
        opening={"cut_z": view.cut_z, "yaw": view.yaw},
    )


def _columns(layout: Layout, known: Container[str]) -> Iterator[tuple[str, Column]]:
    """Each part of a field that has several is a column of its own.

    A field that is not ``known``, and is there only because LAS has it, is left out.
    """
    stored: Any = layout.dtype.fields
    bits = bit_fields(layout)
    for name in list(layout.standard.dimension_names)[3:]:
        byte, shift, mask = bits.get(name, (name, 0, None))
        if name in known:
            yield name, Column(stored[byte][1], stored[byte][0].name, shift, mask)
    for number, extra in enumerate(layout.extras):
        kind, at = stored[str(number)]
        parts = int(np.prod(kind.shape))
        stated: Any = extra.coding or (1, 0, None)
        coding = (np.broadcast_to(each, parts).tolist() for each in stated)
        for part, (scale, offset, no_data) in enumerate(zip(*coding, strict=True)):
            name = f"{extra.name}[{part}]" if kind.shape else extra.name
            place = at + part * kind.base.itemsize
            yield name, Column(place, kind.base.name, scale=scale, offset=offset, no_data=no_data)


def _plain(scale: Scale) -> dict[str, Any]:
    return vars(scale) | {"ramp": scale.ramp}


def _basic(columns: dict[str, Column]) -> Iterator[Colouring]:
    if columns.keys() >= set(COLOURS):
        yield Colouring("colour", _OTHERS, COLOURS[0], _plain(Scale("colour", "Colour")), "rgb")
    yield Colouring("z", _OTHERS, "z", _plain(Scale("z", "Height", stops=_HEIGHTS)), "range")


def _by_pass(
    columns: dict[str, Column], source: Source, results: Results | None
) -> Iterator[Colouring]:
    """By what the job told the passes apart, and else by whatever the scan offers."""
    records = (getattr(each, "passes", None) for each in (results.summaries if results else ()))
    record = next(filter(None, records), None)
    told_by = record.source if record else STATION
    has_files = FILE_FIELD in columns and len(source.paths) > 1
    reads = FILE_FIELD if has_files and told_by == "file" else told_by
    reads = reads if reads in columns else STATION
    names = {
        STATION: {each.number: each.name for each in source.template.stations if each.name},
        FILE_FIELD: {number: path.name for number, path in enumerate(source.paths)},
    }

    def coded(name: str, title: str, column: str) -> Colouring:
        scale = Scale(name, title, codes=_coloured(names.get(column, {})))
        return Colouring(name, _PASSES, column, _plain(scale), "codes", name)

    if record and told_by == "time" and record.time_field in columns:
        edges = _pass_edges(source, record.time_field, [row.share for row in record.passes])
        yield replace(coded("pass", "Scanner pass", record.time_field), edges=edges)
    else:
        yield coded("pass", "Scanner pass", reads)
    if has_files and reads != FILE_FIELD:
        yield coded("file", "File", FILE_FIELD)
    times = [record.time_field] if record and record.time_field in columns else []
    for name in [*times, *time_fields(list(columns))][:1]:
        ends = np.linspace(0, 1, _TIME_SPANS + 1)
        ramp = [(e, c) for n, c in enumerate(CODE_COLOURS[:_TIME_SPANS]) for e in ends[n : n + 2]]
        scale = Scale("time", "Time of scanning", "s")
        yield Colouring("time", _PASSES, name, _plain(scale) | {"ramp": ramp}, "time")


def _pass_edges(source: Source, time_field: str, shares: list[float]) -> list[float]:
    """The times at which each pass but the first starts.

    A summary has only each pass's share of the points. A pause that lies near is the true edge.
    """
    stride = source.point_count // _TIME_SAMPLE + 1
    chunks = source.chunks(CHUNK_POINTS, [time_field])
    times = np.sort(np.concatenate([chunk.fields[time_field][::stride].copy() for chunk in chunks]))
    times = times[np.isfinite(times)]
    edges, reach = [], int(_EDGE_DOUBT * len(times)) + 1
    for row in (np.cumsum(shares)[:-1] / sum(shares) * (len(times) - 1)).astype(int):
        near = times[max(row - reach, 0) : row + reach + 1]
        widest = int(np.argmax(gaps := np.diff(near)))
        is_pause = gaps[widest] > (near[-1] - near[0]) / 2
        edges.append(float(near[widest : widest + 2].mean() if is_pause else times[row]))
    return edges


def _coloured(names: Mapping[int, str]) -> dict[int, tuple[str, str]]:
    """The viewer gives a code that has no name its colour in the same way."""
    return {code: (name, CODE_COLOURS[code % len(CODE_COLOURS)]) for code, name in names.items()}


def _colouring(name: str, column: Column, results: Results | None) -> Colouring:
    """For a field of which the report has no picture."""
    fit: Any
    if row := find_field(name):
        scale = unit_scale(row)
        fits: dict[str, Any] = {"codes": "codes", "chance": "", "share": ""}
        fit = fits.get(row.scale, "size")
    else:
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        is_code = name == STATION or (column.type in ("uint8", "int8") and column.scale == 1)
        scale, fit = Scale(name, title), "codes" if is_code else "range"
        if name == "intensity":
            scale = replace(scale, stops=_GREYS)
    is_class = name in ("classification", "label", "suggested_label")
    if is_class and results and name == (results.class_field or name):
        scale = replace(scale, codes=_coloured(results.class_names))
    group = _RESULTS if row and not results else _OTHERS
    return Colouring(name, group, name, _plain(scale), fit, "class" if is_class else "")


def _assurance(results: Results | None, template: Cloud) -> Assurance:
    units = Assurance(
        unit_assumed=template.horizontal_unit is None,
        height_unit_assumed=template.vertical_unit is None,
    )
    if not (results and results.accuracy):
        return units
    verdict, settings = results.verdict, results.accuracy.run.settings
    return replace(
        units,
        accuracy=verdict.accuracy if verdict else settings.get("accuracy"),
        against_design=bool(results.accuracy.design),
    )
