"""The pictures of a document, laid out in per cent. ``pictures.html`` draws each by its name."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import Any, NamedTuple

import numpy as np

from pointsure.evidence.check_points.record import SurveyedPoint
from pointsure.evidence.passes.record import CrossSection, Timeline
from pointsure.reporting.document import Histogram, Picture
from pointsure.reporting.pictures.axes import Axis, Tick, round_up
from pointsure.reporting.pictures.maps import Grid
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.traces import Trace

_PASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
"""Okabe and Ito's."""
_MOST_TICKS, _MOST_KEYS, _MOST_LABELS, _LABEL_LETTERS = 6, 14, 80, 12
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
        labelled = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
        across = [((number + 0.5) * width, labels[number][:_LABEL_LETTERS]) for number in labelled]
        return Columns(across, up.ticks(5), columns, [])


@dataclass(frozen=True)
class DoubledSurface(Picture):
    section: CrossSection
    names: Sequence[str]
    """Of all the scanner passes."""

    def axes(self) -> tuple[Axis, Axis]:
        section = self.section
        along_mm = 1.08 * max(map(abs, section.along_mm), default=1)
        across_mm = 1.08 * max(map(abs, section.before_mm + section.after_mm), default=1)
        return Axis(-along_mm, along_mm), Axis(-across_mm, across_mm)

    def panels(self) -> dict[str, list[tuple[float, float, str]]]:
        """The place and the colour of each point, as scanned and once adjusted."""
        section, (across, up), colours = self.section, self.axes(), self._colours()
        return {
            title: [
                (across.at(x), round(100 - up.at(y), 2), colours[number])
                for x, y, number in zip(section.along_mm, places_mm, section.passes, strict=True)
            ]
            for title, places_mm in (
                ("As scanned", section.before_mm),
                ("Adjusted", section.after_mm),
            )
        }

    def keys(self) -> dict[str, str]:
        colours = self._colours()
        return {self.names[number]: colours[number] for number in sorted(colours)[:_MOST_KEYS]}

    def _colours(self) -> dict[int, str]:
        numbers, counts = np.unique(self.section.passes, return_counts=True)
        commonest_first = numbers[np.argsort(-counts, kind="stable")].tolist()
        return dict(zip(commonest_first, cycle(_PASS_COLOURS)))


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

    def keys(self) -> dict[str, str]:
        return {each.kind: each.colour for each in self.traces}


class Arrow(NamedTuple):
    length: float
    clockwise_deg: float
    colour: str


class Mark(NamedTuple):
    x: float
    y: float
    label: str
    colour: str
    arrows: list[Arrow]


@dataclass(frozen=True, eq=False)
class ResidualPlan(Picture):
    """An arrow for the residual of each surveyed point."""

    grid: Grid
    marks: list[Mark]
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
            return (x, round((100 - y) * grid.shape[0] / grid.shape[1], 3)) if inside else None

        usual_mm = [math.hypot(*p.vector_mm or ()) for p in points if p.used and not p.blunder]
        key_mm = round_up(max(float(np.quantile(usual_mm or [0], 0.8)), 0.1), (1, 2, 5, 10))
        marks = []
        for point in points:
            if place := on_plan(point.xyz):
                colour = _BLUNDER if point.blunder else None if point.used else _UNUSED
                label = (
                    point.id[:_LABEL_LETTERS]
                    if point.blunder or len(points) <= _MOST_LABELS
                    else ""
                )
                marks.append(
                    Mark(place[0], place[1], label, colour or _INK, _arrows(point, key_mm, colour))
                )
        return cls(
            grid, marks, len(points) - len(marks), list(filter(None, map(on_plan, wanted))), key_mm
        )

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
