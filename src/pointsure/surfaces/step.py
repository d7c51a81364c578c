"""The steps of ``measure``: from a loaded scan to its surfaces, its spans and a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import get_args

import numpy as np

from pointsure.core.notices import stage
from pointsure.core.threads import map_in_threads
from pointsure.engine.steps import Plan, Table
from pointsure.surfaces.control import Control
from pointsure.surfaces.curls import Rims
from pointsure.surfaces.drift import MendedScan
from pointsure.surfaces.grids import Grids, sum_points
from pointsure.surfaces.judging import verdict_on
from pointsure.surfaces.kinds import find_built, upright_axes
from pointsure.surfaces.measuring import Measured, in_mm
from pointsure.surfaces.missing import find_missing
from pointsure.surfaces.noise import find_shared_noise
from pointsure.surfaces.panels import Panel
from pointsure.surfaces.pieces import find_pieces
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import FlatnessVerdict, Kind, Missing, Omission, Span, Surface
from pointsure.surfaces.relief import Relief
from pointsure.surfaces.rooms import cut_into_rooms, mostly_hidden
from pointsure.surfaces.settings import FlatnessSettings
from pointsure.surfaces.spans import find_spans
from pointsure.surfaces.tilts import find_tilt
from pointsure.surfaces.writing import SURFACE_TYPES, WriteSurfaces

_FOR_MAPS = ("normal", "along", "min", "max", "outline")
_PLACES = {"centre": "{}", "gap_at": "gap_{}"}
_STEP_MM = 1 / 16
"""The field's heights are rounded to this, so that they compress well."""


@dataclass(frozen=True, eq=False)
class Measurements:
    grids: Grids
    surfaces: list[Measured]
    """In the order of their ids, which start at 1: by kind, and then the largest first."""

    def finisher(self, scan: MendedScan) -> WriteSurfaces:
        grids, count = self.grids, len(self.grids.inner)
        ids, heights_mm = np.zeros(count + 1, np.uint32), np.full(count + 1, np.nan, np.float32)
        for id_, each in enumerate(self.surfaces, 1):
            grids.part(ids, each.number)[:] = id_
            grids.part(heights_mm, each.number)[:] = (
                np.rint(1000 * each.unevenness_m / _STEP_MM) * _STEP_MM + 0
            )
        return WriteSurfaces(
            writes=SURFACE_TYPES, mender=scan.mender, grids=grids, ids=ids, unevenness_mm=heights_mm
        )


def plan_measuring(settings: FlatnessSettings, passes: str) -> Plan:
    return Plan(
        writes=SURFACE_TYPES,
        tables=["surfaces", "spans"],
        settings={"flatness": vars(settings), "passes": passes},
    )


def find_surfaces(scan: MendedScan) -> tuple[Places, list[Panel]]:
    with stage("Finding floors, ceilings and walls"):
        places = Places.of(scan.chunks())
        upright = upright_axes(places)
        built = find_built(places, find_pieces(places), upright)
        return places, cut_into_rooms(places, built, upright)


def measure_surfaces(
    scan: MendedScan, places: Places, panels: list[Panel], straightedge_m: float
) -> Measurements:
    with stage("Measuring the surfaces"):
        grids = Grids.of(panels, places, straightedge_m)
        rims = Rims.of(panels, grids)
        sums, rim_sums = sum_points(
            [grids, rims.grids], scan.chunks() if panels else (), scan.in_second_half
        )

        def relief(number: int) -> Relief:
            return Relief.of(
                panels[number],
                grids.cell_m,
                grids.part(sums, number),
                grids.part(grids.inner, number),
            )

        reliefs = map_in_threads(relief, range(len(panels)))
        shared = find_shared_noise(reliefs, straightedge_m)
        found = map_in_threads(
            lambda n: Measured.of(
                n, reliefs[n], rims.edges_of(n, rim_sums), shared[n], scan, places, straightedge_m
            ),
            range(len(panels)),
        )
    kinds = get_args(Kind)
    return Measurements(
        grids,
        sorted(filter(None, found), key=lambda e: (kinds.index(e.plane.panel.kind), -e.area_m2)),
    )


def describe_surfaces(
    found: Measurements, scan: MendedScan, control: Control | None, settings: FlatnessSettings
) -> list[Surface]:
    level_error, panels = scan.level_error(), [each.plane.panel for each in found.surfaces]
    hidden = mostly_hidden(panels)
    return [
        each.record(
            id_, find_tilt(each.plane, level_error, control), hidden[id_ - 1], scan, settings
        )
        for id_, each in enumerate(found.surfaces, 1)
    ]


def judge_building(
    found: Measurements,
    surfaces: list[Surface],
    scan: MendedScan,
    places: Places,
    tolerance_mm: float,
) -> FlatnessVerdict:
    panels = [each.plane.panel for each in found.surfaces]
    holes = find_missing(places, panels, upright_axes(places))
    missing = [Missing(cause=each.cause, near=scan.place(each.centre_m)) for each in holes]
    return verdict_on(surfaces, missing, tolerance_mm)


def describe_spans(found: Measurements, scan: MendedScan, control: Control | None) -> list[Span]:
    planes, spans = [each.plane for each in found.surfaces], []
    for each in sorted(find_spans(planes, control), key=lambda each: each[:2]):
        pair = planes[each.first], planes[each.second]
        omitted: dict[Omission, bool] = {
            "drift": not all(e.drift.bounded for e in pair),
            "scale": not each.scaled,
        }
        span = Span(
            between=[each.first + 1, each.second + 1],
            kind="width" if pair[0].panel.kind == "wall" else "height",
            distance_m=round(each.distance_m, 7),
            u95_mm=in_mm(each.u95_m),
            least_m=round(each.range_m[0], 5),
            most_m=round(each.range_m[1], 5),
            centre=scan.place(each.centre_m),
            leaves_out=[name for name, holds in omitted.items() if holds],
        )
        spans.append(span)
    return spans


def table_of(kind: type[Surface] | type[Span], records: Sequence[Surface | Span]) -> Table:
    """A place has three columns, and a list of names has one."""
    names = [each.name for each in fields(kind) if each.name not in _FOR_MAPS]
    columns = {"between": ["first", "second"]} | {
        n: [form.format(a) for a in "xyz"] for n, form in _PLACES.items()
    }

    def cells(name: str, value: object) -> list[object]:
        if name in columns:
            return list(value) if isinstance(value, list) else [None] * len(columns[name])
        return ["; ".join(value) if isinstance(value, list) else value]

    rows = [
        [cell for name in names for cell in cells(name, getattr(each, name))] for each in records
    ]
    return Table([column for name in names for column in columns.get(name, [name])], rows)
