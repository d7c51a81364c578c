"""Check points or control points: arrows on the plan, figures, statements and every residual."""

from typing import NamedTuple

import numpy as np

from pointsure.evidence.check_points.record import CheckPointRecord, SurveyedPoint
from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.charts import round_up
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text.sections import check_points as words

_USUAL_LENGTH, _LONGEST = 5.0, 12.0
"""Of an arrow, in per cent of the plan's width."""
_MOST_LABELS = 80
_GROUND = Scale("", "", codes={0: ("", "#e4e8ed")})
_COLOURS = {
    "vertical: up the page if the scan is high": "#1b4a8c",
    "horizontal, in its true direction": "#0b8a6b",
    "blunder": "#d55e00",
    "not used": "#7b8591",
}


class _Mark(NamedTuple):
    x: float
    y: float
    label: str
    colour: str
    arrows: list[tuple[float, float, str]]
    """The length, the angle in degrees clockwise from the right, and the colour of each."""


def _plan(points: list[SurveyedPoint], wanted: list[list[float]], pictures: Pictures) -> Entries:
    grid = pictures.grids[0]
    tall = grid.shape[0] / grid.shape[1]
    usual = [float(np.linalg.norm(p.vector_mm or 0)) for p in points if p.used and not p.blunder]
    key_mm = round_up(max(float(np.quantile(usual or [0], 0.8)), 0.1), (1, 2, 5, 10))
    vertical, horizontal, blunder, unused = _COLOURS.values()

    def at(xyz: list[float]) -> tuple[float, float] | None:
        x, y = grid.across.at(xyz[0]), grid.up.at(xyz[1])
        return (x, round((100 - y) * tall, 3)) if 0 <= x <= 100 and 0 <= y <= 100 else None

    marks = []
    for point in points:
        if not (place := at(point.xyz)):
            continue
        own = blunder if point.blunder else None if point.used else unused
        dx, dy, dz = point.vector_mm or (0, 0, 0)
        parts = [(0, dz, vertical)] * (point.kind != "steep") + [(dx, dy, horizontal)]
        arrows = [
            (
                round(min(_USUAL_LENGTH * size / key_mm, _LONGEST), 2),
                round(-np.degrees(np.arctan2(up, across)), 1),
                own or colour,
            )
            for across, up, colour in parts
            if (size := np.hypot(across, up))
        ]
        label = point.id[:12] if point.blunder or len(points) <= _MOST_LABELS else ""
        marks.append(_Mark(*place, label, own or "#1b2430", arrows))
    return {
        "grid": grid,
        "address": grid.picture(_GROUND, np.zeros(len(grid.cells))),
        "height": round(100 * tall, 3),
        "marks": marks,
        "off": len(points) - len(marks),
        "wanted": list(filter(None, map(at, wanted))),
        "key": (_USUAL_LENGTH, key_mm),
        "colours": _COLOURS,
    }


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    checked = findings.assessed.check_points if findings.assessed else None
    record = checked or (findings.adjusted.control_points if findings.adjusted else None)
    if not record:
        return None
    more = record.more_points if isinstance(record, CheckPointRecord) else None
    return {
        "record": record,
        "checked": checked,
        "words": words,
        "plan": pictures and _plan(record.points, more.places if more else [], pictures),
    }


SECTION = Section("check_points.html", _entries)
