"""All that a page shows of the points themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pointsure.core.cloud import WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.fields import OUTLIER
from pointsure.core.notices import stage
from pointsure.formats.source import Source
from pointsure.reporting.pictures.maps import Grid, lay_grids, off_map_share
from pointsure.reporting.pictures.sample import EVEN, JUDGED, WORST, ViewSample, draw_sample
from pointsure.reporting.pictures.scales import DETECTED, choose_scales
from pointsure.reporting.pictures.traces import traces_of
from pointsure.reporting.results import Results
from pointsure.verdict.sizes import deciding_mm
from pointsure.verdict.tally import ClassTally

ESTIMATES = ("error_p95_mm", "error_mm", "loa")
"""The fields that mean nothing where the error model does not apply."""

_CHUNK_POINTS = 100_000


class Pictures:
    def __init__(self, results: Results, sample: ViewSample, names: Sequence[str]) -> None:
        self.sample, self.grids = sample, lay_grids(sample)
        self.scales = choose_scales(results, {name: sample.even.fields[name] for name in names})
        if "applicable" in names:
            for name in self.scales.keys() & {*ESTIMATES, "within_tolerance"}:
                self.scales[name] = replace(self.scales[name], missing="model does not apply")
        elif "error_p95_mm" in names:
            floor = replace(self.scales["error_p95_mm"], title="95% bound, at least")
            self.scales["error_p95_mm"] = floor
        self.total, self.even, self.worst = sample.total, sample.count(EVEN), sample.count(WORST)
        self.traces = traces_of(results)
        self.off_map = off_map_share(sample, self.grids)

    def maps(self, name: str) -> list[tuple[Grid, str]]:
        """The plan and the elevation of a field, each with the data address of its picture."""
        fields = self.sample.even.fields
        values = fields[name]
        if name == DETECTED:
            values = np.where(fields["change_region"] * fields["significant"], values, np.nan)
        if name in ("change_status", OUTLIER):
            # A new chair has fewer points than the floor and the ceiling in line with it.
            listed = (values > 0) & (name == OUTLIER or fields["change_region"] > 0)
            hidden = [np.isin(grid.cells, grid.cells[listed]) & ~listed for grid in self.grids]
            shown = zip(
                self.grids, (np.where(each, np.nan, values) for each in hidden), strict=True
            )
            return [(grid, grid.picture(self.scales[name], each)) for grid, each in shown]
        return [(grid, grid.picture(self.scales[name], values)) for grid in self.grids]


def draw_pictures(
    results: Results, source: Source, names: Sequence[str], tally: ClassTally | None
) -> Pictures:
    """Read the fields ``names`` in one pass, which also fills ``tally``."""
    # The output of clean has no outliers left, and so no such field.
    absent = [name for name in names if name not in source.template.fields]
    if missing := [name for name in absent if name != OUTLIER or not results.cleaned]:
        raise InputError(
            f"{source.name} lacks {', '.join(missing)}. Run its job again: with "
            f"{option('report')}, or without {option('fields')} and {option('drop_fields')}."
        )

    def chunks() -> Iterator[Cloud]:
        needed = {*names, WITHHELD, *(tally.source.needed if tally else ())}
        for chunk in source.chunks(_CHUNK_POINTS, needed):
            advance(len(chunk))
            if np.any(withheld := chunk.fields.get(WITHHELD, 0)):
                chunk = chunk.select(withheld == 0)
            if not len(chunk):
                continue
            chunk = chunk.with_fields(dict.fromkeys(absent, np.zeros(len(chunk), np.uint8)))
            if tally:
                tally.add(chunk, chunk.fields)
            if frame := results.frame:  # PLY, PCD and CSV files do not keep their units.
                chunk = replace(
                    chunk, horizontal_unit=frame.horizontal_unit, vertical_unit=frame.vertical_unit
                )
            if results.errors:
                judged_mm = np.full(len(chunk), deciding_mm(chunk.fields), np.float32)
                chunk = chunk.with_fields({JUDGED: judged_mm})
            if results.changed:
                # Zero is drawn grey. Multiplying keeps the NaN of what was not measured.
                detected_mm = chunk.fields["change_mm"] * chunk.fields["significant"] + 0
                chunk = chunk.with_fields({DETECTED: detected_mm})
            if "applicable" in names:
                chunk = chunk.with_fields(_where_applicable(chunk.fields))
            yield chunk

    with stage("Sampling for the report", source.point_count) as advance:
        sample = draw_sample(chunks(), source.point_count, len(names), results.regions.values())
    if results.changed and not results.changed.level.cannot_tell:
        names = [DETECTED, *names]
    return Pictures(results, sample, [JUDGED, *names] if results.errors else names)


def _where_applicable(fields: Fields) -> Fields:
    """The estimates, with NaN where the model does not apply, so that they are drawn grey."""
    applies = fields["applicable"] != 0
    known = dict.fromkeys(ESTIMATES, applies)
    known["within_tolerance"] = applies | np.isfinite(fields.get("c2c_mm", np.nan))
    return {
        name: np.where(rows, fields[name], np.float32("nan"))
        for name, rows in known.items()
        if name in fields
    }
