"""The headings that name x, y and z, and the units in them."""

import re

from pointsure.core.lengths import unit_named
from pointsure.formats.text.lines import LOST_LETTER

words_of = re.compile(rf"(?:[^\W_]|{LOST_LETTER})+").findall

_AXES = {
    "x": "x e east easting eastings rechtswert rechts rw ost ostwert lon long longitude",
    "y": "y n north northing northings hochwert hoch hw nord nordwert lat latitude",
    "z": f"z h height heights elevation elev el rl level alt altitude höhe hoehe h{LOST_LETTER}he",
}
_AXIS_OF = {word: axis for axis, words in _AXES.items() for word in words.split()}
_FILLER = {"coordinate", "coordinates", "coord", "coords", "pos", "position", "point"}
_FILLER |= {"grid", "local", "ortho", "orthometric"}
_DEGREES = {"lon", "long", "longitude", "lat", "latitude", "deg", "degree", "degrees"}
_UNKNOWN_UNITS = {"cm", "km", "in", "inch", "inches", "yd", "dm"}


def axis_of(heading: str) -> tuple[str | None, str, str | None]:
    """The axis that a heading such as ``Easting (ft)`` names, its word for it, and its unit."""
    words = words_of(heading.casefold())
    word, *others = [word for word in words if word not in _FILLER] or [""]
    rest = "".join(others)
    unit = "degree" if rest in _DEGREES else rest if rest in _UNKNOWN_UNITS else unit_named(rest)
    axis = _AXIS_OF.get(word) if unit or not rest else None
    return axis, word, "degree" if word in _DEGREES else unit


def count_axes(headings: list[str]) -> int:
    return len({axis_of(heading)[0] for heading in headings} - {None})
