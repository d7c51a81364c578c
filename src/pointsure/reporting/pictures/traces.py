"""Lines that are drawn over the maps and the 3D view: the rims of holes, and places to stand."""

from typing import NamedTuple

from pointsure.reporting.results import Results

TRACE_COLOURS = {
    "shadow": "#1b2430",
    "void": "#c2185b",
    "sparse": "#8a4b00",
    "opening": "#0b8a6b",
    "water": "#1f5aa6",
    "place to stand": "#6a1b9a",
}
_MOST_HOLES = 100


class Trace(NamedTuple):
    corners: list[list[float]]
    """In the scan's own coordinates."""
    kind: str
    label: str = ""

    @property
    def colour(self) -> str:
        return TRACE_COLOURS[self.kind]


def traces_of(results: Results) -> list[Trace]:
    holes = results.covered.holes[:_MOST_HOLES] if results.covered else []
    rims = [Trace(hole.rim_corners, "water" if hole.water else hole.kind) for hole in holes]
    stands = results.stands.items()
    return rims + [Trace([each.max, each.min], "place to stand", tag) for tag, each in stands]
