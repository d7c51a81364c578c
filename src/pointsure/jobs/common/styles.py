"""The QGIS style beside a COPC file or a raster. Its colours are those of the report."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import WITHHELD, Cloud, Fields
from pointsure.core.fields import find_field
from pointsure.core.notices import stage, warn
from pointsure.core.outputs import Outputs, writing
from pointsure.formats.fields import COLOURS
from pointsure.formats.gis import qml
from pointsure.formats.source import Source
from pointsure.jobs.common.summaries import CLOUD_ROLES, summaries_behind
from pointsure.reporting.contents import pictured_fields
from pointsure.reporting.pictures.sample import JUDGED, draw_sample
from pointsure.reporting.pictures.scales import NO_VALUE, Scale, choose_scales
from pointsure.reporting.results import Results
from pointsure.summaries.run import Summary
from pointsure.verdict.sizes import deciding_mm

_CHUNK_POINTS = 500_000
_MOST_CODES = 1000
"""More would be no legend."""
_PLAIN_SHARES = (0.01, 0.99)
"""A plain ramp spans these quantiles, so that a few strays do not take all its colours."""
_OF_ERRORS = ("error_p95_mm", "applicable", "measured_error_mm", "c2c_mm")
_OF_CHANGES = ("change_region", "significant")
"""With no tolerance, a scale ends where these fields suggest."""


class Shown(NamedTuple):
    """A job's points, with their new fields."""

    summary: Summary
    points: Source
    given: object = None
    """The job's input, which may be an earlier ``Result``."""


class _Sample(NamedTuple):
    fields: Fields
    heights: Floats
    codes: Floats
    """The field's distinct values among all the points, as far as they may be codes."""


def reserve_style(outputs: Outputs, layer: Path) -> Path | None:
    """Return the draft to write, unless the style's name is taken."""
    path = qml.style_path(layer)
    if path.resolve() in {each.resolve() for each in outputs.paths}:
        warn(f"{layer} gets no QGIS style, since another output of this run has {path.name}.")
    elif not qml.is_replaceable(path):
        warn(
            f"{path} is left as it is, since it is no style of pointsure's, or was changed. QGIS "
            f"applies it to {layer.name}. Delete it to get the report's colours."
        )
    else:
        return outputs.add(path)
    return None


def write_cloud_style(draft: Path, shown: Shown, field: str | None, kept: Collection[str]) -> None:
    """Colour by the ``field``. If it has no values, show the cloud's own colours or its heights."""
    results = _results(shown, field)
    if field in ("error_p95_mm", "error_mm") and not results.trusted and "applicable" in kept:
        field = "applicable"  # QGIS cannot grey one field by another, as the report does.
    own = [name for name in COLOURS if name in kept]
    sample = _sample(shown.points, results, field, own)
    brightest = max((np.nan_to_num(sample.fields[name]).max(initial=0) for name in own), default=0)
    if field and np.isfinite(values := sample.fields[field]).any():
        style = qml.cloud_style(field, _legend(results, field, sample) or _plain(values))
    elif brightest:
        style = qml.true_colour_style(255 if brightest <= 255 else 65535)
    else:
        style = qml.cloud_style("Z", _plain(sample.heights))
    with writing(draft):
        draft.write_bytes(style)


def write_raster_style(
    draft: Path, shown: Shown, field: str, statistic: str, cells: Floats
) -> None:
    """``cells`` is a sample of the first band, which holds that statistic of that field."""
    known, legend = find_field(field), None
    # A count has not the field's unit, and a mean of codes is no code.
    fitting = ["mode", *(("min", "max") if known else ())]
    fitting += ["mean", "rms"] if known and known.scale != "codes" else []
    if statistic in fitting and field in shown.points.template.fields:
        results = _results(shown, field)
        if not known:
            results.class_field = field
        legend = _legend(results, field, _sample(shown.points, results, field))
    with writing(draft):
        draft.write_bytes(qml.raster_style(legend or _plain(cells)))


def _results(shown: Shown, field: str | None) -> Results:
    """Those of the job that made the field. ``filter``, for one, only hands it on."""
    clouds = (each for each in shown.summary.run.inputs if each.role in CLOUD_ROLES)
    earlier = summaries_behind(shown.given, [replace(each, role="scan") for each in clouds])
    for summary in chain([shown.summary], earlier) if field and find_field(field) else ():
        pictured = pictured_fields(results := Results([summary]))
        if field in pictured or (results.errors and field in _OF_ERRORS):
            return results
    return Results([shown.summary])


def _sample(
    points: Source, results: Results, field: str | None, others: Collection[str] = ()
) -> _Sample:
    """Draw the report's own sample, so that a scale ends where it does there."""
    wanted = {field, *others, WITHHELD, *((*_OF_ERRORS, *_OF_CHANGES) if field else ())}
    names = [name for name in points.template.fields if name in wanted]
    row, codes = find_field(field or ""), np.empty(0)
    is_coded = field and (row is None or row.scale == "codes")
    blank = {name: np.empty(0) for name in (*others, field) if name}

    def chunks() -> Iterator[Cloud]:
        nonlocal codes
        for chunk in points.chunks(_CHUNK_POINTS, names):
            advance(len(chunk))
            if is_coded and field in chunk.fields:
                codes = np.union1d(codes, chunk.fields[field])[: _MOST_CODES + 1]
            if np.any(withheld := chunk.fields.get(WITHHELD, 0)):
                chunk = chunk.select(withheld == 0)
            if results.errors:
                judged_mm = np.full(len(chunk), deciding_mm(chunk.fields), np.float32)
                chunk = chunk.with_fields({JUDGED: judged_mm})
            if len(chunk):  # No length is measured, so even degrees will do.
                yield replace(chunk, horizontal_unit="metre", vertical_unit="metre")

    with stage("Choosing colours for QGIS", points.point_count) as advance:
        if (first := next(rest := chunks(), None)) is None:
            return _Sample(blank, np.empty(0), codes)
        count = len(pictured_fields(results))
        even = draw_sample(chain([first], rest), points.point_count, count, ()).even
    return _Sample(blank | even.fields, even.xyz[:, 2], codes[np.isfinite(codes)])


def _legend(results: Results, field: str, sample: _Sample) -> qml.Legend | None:
    if len(sample.codes) > _MOST_CODES or not np.isfinite(sample.fields[field]).any():
        return None
    if results.changed and not {*_OF_CHANGES} <= sample.fields.keys():
        results.changed = None  # They were left out, so the scale ends as that of any other size.
    names = {field, JUDGED, *(_OF_CHANGES if results.changed else ())}
    fields = {name: values for name, values in sample.fields.items() if name in names}
    scale = choose_scales(results, fields)[field]
    if not scale.codes:
        return _ramp(scale)
    # QGIS would hide a code that is too rare for the sample, where the report draws it grey.
    codes = {int(code): (f"{code:.0f}", NO_VALUE) for code in sample.codes} | scale.codes
    swatches = (qml.Swatch(code, colour, name) for code, (name, colour) in sorted(codes.items()))
    return qml.Legend(list(swatches), blended=False)


def _plain(values: Floats) -> qml.Legend:
    known = values[np.isfinite(values)].astype(float)
    low, high = np.quantile(known, _PLAIN_SHARES).tolist() if len(known) else (0.0, 1.0)
    if high - low <= 1e-6 * max(abs(low), 1):
        high = low + max(1e-3 * abs(low), 1)
    return _ramp(Scale("", "", low=low, high=high))


def _ramp(scale: Scale) -> qml.Legend:
    swatches, decimals = [], 2 - math.floor(math.log10(abs(scale.high - scale.low) or 1))
    for value, colour in scale.ramp:
        label = f"{round(value, decimals) + 0:.10g} {scale.unit}".rstrip()
        if value != scale.past and not scale.low <= value <= scale.high:
            label = f"{'over' if value > scale.high else 'under'} {label}"
        swatches.append(qml.Swatch(value, colour, label))
    return qml.Legend(swatches, blended=True)
