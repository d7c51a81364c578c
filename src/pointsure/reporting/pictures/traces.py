"""What is drawn over the maps and the 3D view: rims, what is not there, and arrows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pointsure.core.words import direction_of
from pointsure.reporting.results import Results

TRACE_COLOURS = {
    "shadow": "#1b2430",
    "void": "#c2185b",
    "sparse": "#8a4b00",
    "opening": "#0b8a6b",
    "water": "#1f5aa6",
    "place to stand": "#6a1b9a",
    "not there": "#c2185b",
}
_MOST_HOLES, _MOST_POINTERS = 100, 5
_ALL_EDGES = (0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4)
"""A walk over the corners of a box. Each bit says which end of an axis."""


class Trace(NamedTuple):
    corners: list[list[float]]
    """In the scan's own coordinates."""
    kind: str
    label: str = ""

    @property
    def colour(self) -> str:
        return TRACE_COLOURS[self.kind]


class Pointer(NamedTuple):
    """A label on a place, with an arrow if that moved one way."""

    tag: str
    place: list[float]
    label: str
    way: list[float] | None = None
    """Of length 1."""


def traces_of(results: Results) -> list[Trace]:
    holes = results.covered.holes[:_MOST_HOLES] if results.covered else []
    rims = [Trace(hole.rim_corners, "water" if hole.water else hole.kind) for hole in holes]
    stands = results.stands.items()
    rims += [Trace([each.max, each.min], "place to stand", tag) for tag, each in stands]
    absent = [(each.min, each.max) for each in results.changes.values() if each.kind == "vanished"]
    absent += [
        (each.min, each.max) for each in results.elements.values() if each.state == "missing"
    ]
    return rims + [
        Trace([[box[n >> axis & 1][axis] for axis in range(3)] for n in _ALL_EDGES], "not there")
        for box in absent
    ]


def pointers_of(results: Results) -> list[Pointer]:
    """For the largest changes, or the worst elements."""
    found = []
    for tag, region in results.changes.items():
        one_way = region.vector_mm and region.direction == direction_of(region.vector_mm)
        found.append(
            _pointer(tag, region.centre, region.kind, region.vector_mm if one_way else None)
        )
    for tag, element in results.elements.items():
        found.append(_pointer(tag, element.centre, element.state, element.move_mm))
    return found[:_MOST_POINTERS]


def _pointer(tag: str, place: list[float], state: str, move_mm: Sequence[float] | None) -> Pointer:
    if not (move_mm and (size_mm := math.hypot(*move_mm))):
        return Pointer(tag, place, f"{tag}: {state}")
    way = [round(each / size_mm, 3) for each in move_mm]
    return Pointer(tag, place, f"{tag}: moved {direction_of(move_mm)}", way)
