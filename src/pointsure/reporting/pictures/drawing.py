"""All that a page shows of the points themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.fields import OUTLIER
from pointsure.core.notices import stage
from pointsure.formats.source import Source
from pointsure.reporting.pictures.maps import Grid, lay_grids, off_map_share
from pointsure.reporting.pictures.owners import Owners, owners_of
from pointsure.reporting.pictures.sample import EVEN, JUDGED, WORST, ViewSample, draw_sample
from pointsure.reporting.pictures.scales import DETECTED, choose_scales
from pointsure.reporting.pictures.traces import pointers_of, traces_of
from pointsure.reporting.results import Results
from pointsure.verdict.sizes import deciding_mm
from pointsure.verdict.tally import ClassTally

ESTIMATES = ("error_p95_mm", "error_mm", "loa")
"""The fields that mean nothing where the error model does not apply."""

_CHUNK_POINTS = 100_000
_MOST_SUBJECTS = 3


class Pictures:
    def __init__(
        self, results: Results, sample: ViewSample, names: Sequence[str], owners: dict[str, Owners]
    ) -> None:
        self.sample, self.grids, self.owners = sample, lay_grids(sample), owners
        self.scales = choose_scales(results, {name: sample.even.fields[name] for name in names})
        if "applicable" in names:
            for name in self.scales.keys() & {*ESTIMATES, "within_tolerance"}:
                self.scales[name] = replace(self.scales[name], missing="model does not apply")
        elif "error_p95_mm" in names:
            floor = replace(self.scales["error_p95_mm"], title="95% bound, at least")
            self.scales["error_p95_mm"] = floor
        self.total, self.even, self.worst = sample.total, sample.count(EVEN), sample.count(WORST)
        self.traces, self.pointers = traces_of(results), pointers_of(results)
        self.subjects = _subjects(results, sample.view)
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

    owners = owners_of(results, source.template)

    def chunks() -> Iterator[Cloud]:
        needed = {*names, *owners, WITHHELD, *(tally.source.needed if tally else ())}
        for chunk in source.chunks(_CHUNK_POINTS, needed):
            advance(len(chunk))
            if np.any(withheld := chunk.fields.get(WITHHELD, 0)):
                chunk = chunk.select(withheld == 0)
            if not len(chunk):
                continue
            chunk = chunk.with_fields(dict.fromkeys(absent, np.zeros(len(chunk), np.uint8)))
            if tally:
                tally.add(chunk, chunk.fields)
            chunk = in_units_of_results(chunk, results)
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

    boxes = [np.array([each.min, each.max]) for each in results.regions.values()]
    boxes += _element_boxes(results, in_units_of_results(source.template, results))
    with stage("Sampling for the report", source.point_count) as advance:
        sample = draw_sample(chunks(), source.point_count, len(names), boxes)
    if results.changed and not results.changed.level.cannot_tell:
        names = [DETECTED, *names]
    return Pictures(results, sample, [JUDGED, *names] if results.errors else names, owners)


def in_units_of_results(cloud: Cloud, results: Results) -> Cloud:
    """In the units of the results. A CSV file does not keep them, and an E57 file is in metres."""
    if not (frame := results.frame):
        return cloud
    ours = replace(cloud, horizontal_unit=frame.horizontal_unit, vertical_unit=frame.vertical_unit)
    in_metres = cloud.horizontal_unit == cloud.vertical_unit == "metre"
    if in_metres and (ours.metres_per_unit != 1).any():
        return replace(ours, xyz=cloud.xyz / ours.metres_per_unit)
    return ours


def _element_boxes(results: Results, cloud: Cloud) -> list[Floats]:
    """Round the failing elements, as they were built."""
    return [
        np.array([each.min, each.max]) + np.outer([-1, 1], each.reach_m / cloud.metres_per_unit)
        for each in results.elements.values()
    ]


def _subjects(results: Results, cloud: Cloud) -> list[Floats]:
    """The boxes of what the first view must show, the most important first."""
    failed = results.verdict and results.verdict.result == "fail"
    worst = list(results.rescans.values())[: 1 if failed else 0]
    regions = [np.array([each.min, each.max]) for each in results.changes.values()]
    regions += [np.array([each.min, each.max]) for each in worst]
    return [*_element_boxes(results, cloud), *regions][:_MOST_SUBJECTS]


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
