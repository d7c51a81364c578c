"""The pictures of a document, laid out in per cent. ``pictures.html`` draws each by its name."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pointsure.core.words import listed
from pointsure.evidence.check_points.record import SurveyedPoint
from pointsure.evidence.passes.record import CrossSection, Timeline
from pointsure.reporting.document import Histogram, Picture
from pointsure.reporting.pictures.axes import Axis, Tick, round_up
from pointsure.reporting.pictures.lettering import Label, place_labels, shared_start
from pointsure.reporting.pictures.maps import Grid
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.traces import Pointer, Trace

_SHEETS = {"Upper": "#e69f00", "Lower": "#0072b2"}
"""Okabe and Ito's."""
_MOST_TICKS, _MOST_NAMED, _MOST_LABELS, _TICK_LETTERS = 6, 3, 80, 8
_FONT_SIZES = 1.9, 3.4
"""Of labels, on a desk and on a phone, in per cent of a picture's width."""
_END_ON = 0.3
"""A way that is shortened to less than this points at the reader, and gets no arrow."""
_PIN = 4.0
_USUAL_ARROW, _LONGEST_ARROW = 5.0, 12.0
"""In per cent of the plan's width."""
_GROUND = Scale("", "", codes={0: ("", "#e4e8ed")})
_INK, _VERTICAL, _HORIZONTAL, _BLUNDER, _UNUSED = (
    "#1b2430",
    "#1b4a8c",
    "#0b8a6b",
    "#d55e00",
    "#7b8591",
)


class Column(NamedTuple):
    left: float
    width: float
    height: float
    alarming: bool


class Columns(NamedTuple):
    across: list[Tick]
    up: list[Tick]
    columns: list[Column]
    limits: list[float]


def histogram_columns(histogram: Histogram) -> Columns:
    """The axis goes on to the tolerance, if that is near."""
    edges, limit_mm = histogram.edges_mm, histogram.tolerance_mm or 0
    shares = [100 * count / max(histogram.points, 1) for count in histogram.counts]
    across = Axis(edges[0], max(edges[-1], 1.04 * limit_mm if limit_mm < 3 * edges[-1] else 0))
    up = Axis(0, 1.12 * max(shares) or 1)
    columns = [
        Column(
            left=across.at(low),
            width=round(across.at(high) - across.at(low), 3),
            height=up.at(share),
            alarming=0 < limit_mm < abs(low + high) / 2,
        )
        for (low, high), share in zip(pairwise(edges), shares, strict=True)
    ]
    limits = [across.at(at) for at in (-limit_mm, limit_mm) if at and across.low < at < across.high]
    return Columns(across.ticks(7), up.ticks(5, "%"), columns, limits)


@dataclass(frozen=True)
class GapChart(Picture):
    """The gaps between scanner passes as scanned, and in front of those, once adjusted."""

    timeline: Timeline

    @property
    def _labelled(self) -> range:
        count = len(self.timeline.labels)
        return range(0, count, -(-count // _MOST_TICKS))

    @property
    def numbered(self) -> dict[int, str]:
        """Names that are too long for the axis stand below it, by number."""
        names = {row + 1: self.timeline.labels[row] for row in self._labelled}
        return names if max(map(len, names.values())) > _TICK_LETTERS else {}

    def columns(self) -> Columns:
        labels, width = self.timeline.labels, round(100 / len(self.timeline.labels), 3)
        sizes_mm = np.nan_to_num([self.timeline.before_mm, self.timeline.after_mm])
        up = Axis(0, 1.1 * float(sizes_mm.max()) or 1)
        columns = []
        for number, (before_mm, after_mm) in enumerate(sizes_mm.T.tolist()):
            columns.append(Column(number * width, width, up.at(before_mm), alarming=True))
            columns.append(
                Column((number + 0.25) * width, width / 2, up.at(after_mm), alarming=False)
            )
        across = [
            ((row + 0.5) * width, str(row + 1) if self.numbered else labels[row])
            for row in self._labelled
        ]
        return Columns(across, up.ticks(5), columns, [])


@dataclass(frozen=True)
class DoubledSurface(Picture):
    section: CrossSection
    names: Sequence[str]
    """Of all the scanner passes."""

    def axes(self) -> tuple[Axis, Axis]:
        section = self.section
        along_mm = 1.08 * max(map(abs, section.along_mm), default=1)
        across_mm = section.before_mm + section.after_mm
        margin_mm = 0.08 * (max(across_mm) - min(across_mm))
        return Axis(-along_mm, along_mm), Axis(
            min(across_mm) - margin_mm, max(across_mm) + margin_mm
        )

    def panels(self) -> dict[str, list[tuple[float, float, str]]]:
        """The place and the colour of each point, as scanned and once adjusted."""
        section, (across, up) = self.section, self.axes()
        return {
            title: [
                (across.at(section.along_mm[row]), round(100 - up.at(places_mm[row]), 2), colour)
                for rows, colour in zip(section.sheets, _SHEETS.values(), strict=True)
                for row in rows
            ]
            for title, places_mm in (
                ("As scanned", section.before_mm),
                ("Adjusted", section.after_mm),
            )
        }

    def levels(self) -> list[float]:
        return [round(100 - self.axes()[1].at(each), 2) for each in self.section.levels_mm]

    def keys(self) -> dict[str, str]:
        keys = {}
        for rows, (side, colour) in zip(self.section.sheets, _SHEETS.items(), strict=True):
            names = [self.names[n] for n in sorted({self.section.passes[row] for row in rows})]
            noun = "scanner passes" if names[1:] else "scanner pass"
            keys[f"{side} sheet: {noun} {listed(names, _MOST_NAMED)}"] = colour
        return keys


class Arrow(NamedTuple):
    length: float
    clockwise_deg: float
    colour: str


class Mark(NamedTuple):
    """A dot, from the top left of a picture that is 100 wide."""

    x: float
    y: float
    label: str
    colour: str
    arrows: list[Arrow]


def pointing(x: float, y: float, label: str, way: Sequence[float]) -> Mark:
    """``way`` is to the right and upwards, and shorter than 1 if it is partly towards the eye."""
    share, angle = math.hypot(*way), round(-math.degrees(math.atan2(way[1], way[0])), 1)
    arrows = [Arrow(round(_LONGEST_ARROW * share, 2), angle, _INK)] if share > _END_ON else []
    return Mark(round(x, 2), round(y, 2), label, _INK, arrows)


def labels_of(marks: Sequence[Mark], height: float) -> dict[float, list[Label]]:
    """By the size of the font."""
    spots, texts = [(each.x, each.y) for each in marks], [each.label for each in marks]
    return {size: place_labels(spots, texts, size, height) for size in _FONT_SIZES}


@dataclass(frozen=True, eq=False)
class Maps(Picture):
    """The plan and the elevation of one field."""

    scale: Scale
    grids: Sequence[tuple[Grid, str]]
    """Each with the data address of its picture."""
    regions: Mapping[str, Any]
    missing: str | None
    traces: Sequence[Trace] = ()
    """If there are any, they take the place of the regions' boxes."""
    pointers: Sequence[Pointer] = ()

    def keys(self) -> dict[str, str]:
        return {each.kind: each.colour for each in self.traces}

    def arrows(self, grid: Grid) -> list[Mark]:
        """An arrow that would leave the map comes towards its pin from behind instead."""
        marks = []
        for each in self.pointers:
            if each.way and grid.outline(self.regions[each.tag]):
                x, up = grid.nearest(each.place)
                y, (right, rise) = (100 - up) * grid.height / 100, (each.way[n] for n in grid.axes)
                tip = x + _LONGEST_ARROW * right, y - _LONGEST_ARROW * rise
                if not (0 <= tip[0] <= 100 and 0 <= tip[1] <= grid.height):
                    x, y = x - (_LONGEST_ARROW + _PIN) * right, y + (_LONGEST_ARROW + _PIN) * rise
                marks.append(pointing(x, y, "", (right, rise)))
        return [mark for mark in marks if mark.arrows]


@dataclass(frozen=True, eq=False)
class ResidualPlan(Picture):
    """An arrow for the residual of each surveyed point."""

    grid: Grid
    marks: list[Mark]
    shared_start: str
    """What the labels leave out, since every id starts with it."""
    off_plan: int
    wanted: list[tuple[float, float]]
    """Where more points would help most."""
    key_mm: float
    key = Arrow(_USUAL_ARROW, 0, _INK)

    @classmethod
    def of(
        cls, points: Sequence[SurveyedPoint], wanted: list[list[float]], grid: Grid
    ) -> "ResidualPlan":
        def on_plan(xyz: list[float]) -> tuple[float, float] | None:
            x, y = grid.across.at(xyz[0]), grid.up.at(xyz[1])
            inside = 0 <= x <= 100 and 0 <= y <= 100
            return (x, round((100 - y) * grid.height / 100, 3)) if inside else None

        usual_mm = [math.hypot(*p.vector_mm or ()) for p in points if p.used and not p.blunder]
        key_mm = round_up(max(float(np.quantile(usual_mm or [0], 0.8)), 0.1), (1, 2, 5, 10))
        marks, start = list[Mark](), shared_start([point.id for point in points])
        for point in sorted(points, key=lambda p: (not p.blunder, -abs(p.residual_mm or 0))):
            if place := on_plan(point.xyz):
                colour = _BLUNDER if point.blunder else None if point.used else _UNUSED
                label = point.id.removeprefix(start) if len(marks) < _MOST_LABELS else ""
                marks.append(Mark(*place, label, colour or _INK, _arrows(point, key_mm, colour)))
        rings = list(filter(None, map(on_plan, wanted)))
        return cls(grid, marks, start, len(points) - len(marks), rings, key_mm)

    def labels(self) -> dict[float, list[Label]]:
        return labels_of(self.marks, self.grid.height)

    def ground(self) -> str:
        return self.grid.picture(_GROUND, np.zeros(len(self.grid.cells)))

    def keys(self) -> dict[str, str]:
        return {
            "vertical: up the page if the scan is high": _VERTICAL,
            "horizontal, in its true direction": _HORIZONTAL,
            "blunder": _BLUNDER,
            "not used": _UNUSED,
        }


def _arrows(point: SurveyedPoint, key_mm: float, colour: str | None) -> list[Arrow]:
    dx, dy, dz = point.vector_mm or (0, 0, 0)
    parts = {_VERTICAL: (0, 0 if point.kind == "steep" else dz), _HORIZONTAL: (dx, dy)}
    return [
        Arrow(
            length=round(min(_USUAL_ARROW * size_mm / key_mm, _LONGEST_ARROW), 2),
            clockwise_deg=round(-np.degrees(np.arctan2(up, across)), 1),
            colour=colour or usual,
        )
        for usual, (across, up) in parts.items()
        if (size_mm := np.hypot(across, up))
    ]


@dataclass(frozen=True)
class Plot(Picture):
    """A Matplotlib figure, which is drawn only if a page shows it."""

    description: str
    draw: Callable[[], Any]
    narrow: bool = False

    def address(self) -> str:
        self.draw().savefig(file := io.BytesIO(), format="png", dpi=140)
        return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
