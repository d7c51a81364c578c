"""What the columns of a text file mean: by ``--columns``, by a header, or by their values."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.lengths import unit_named
from pointsure.core.notices import warn
from pointsure.formats.base.fields import COLOURS, squeezed, standard_names
from pointsure.formats.text.rows import MISSING, NUMBER
from pointsure.formats.text.table import unguarded

_AXES = {
    "x": "e east easting eastings rechtswert ost lon long longitude",
    "y": "n north northing northings hochwert nord lat latitude",
    "z": "h height heights elevation elev el rl level alt altitude höhe hoehe",
}
_DEGREES = {"lon", "long", "longitude", "lat", "latitude"}
_FILLER = {"coordinate", "coordinates", "coord", "coords", "pos", "position", "point"}
_FILLER |= {"grid", "local", "ortho", "orthometric"}
_UNKNOWN_UNITS = {"cm", "km", "in", "inch", "inches", "yd", "dm"}
_FEWEST_TICKS = 10
SKIP = "-"


@dataclass(frozen=True)
class Columns:
    names: list[str]
    """x, y and z once each; ``SKIP`` for a column that is not read."""
    horizontal_unit: str | None = None
    vertical_unit: str | None = None


def ambiguous(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}. Name its columns in order with --columns, as in --columns id,x,y,z "
        f"(write {SKIP} for a column to skip)."
    )


def axis_of(heading: str) -> tuple[str | None, str, str | None]:
    """The axis that a heading such as ``Easting (ft)`` names, its word for it, and its unit."""
    words = [word for word in re.split(r"[\W_]+", heading.casefold()) if word]
    words = [word for word in words if word not in _FILLER] if len(words) > 1 else words
    word, rest = (words[0], "".join(words[1:])) if words else ("", "")
    axis = next((a for a, spellings in _AXES.items() if word in (a, *spellings.split())), None)
    if rest in ("deg", "degree", "degrees"):
        return axis, word, "degree"
    unit = rest if rest in _UNKNOWN_UNITS else unit_named(rest)
    return (axis if unit or not rest else None), word, unit


def names_axes(cells: list[str]) -> int:
    return len({axis_of(cell)[0] for cell in cells} - {None})


def from_headings(path: Path, headings: list[str]) -> Columns:
    names, units = [unguarded(heading) for heading in headings], []
    parsed = [axis_of(heading) for heading in headings]
    for axis in "xyz":
        places = [n for n, (named, _, _) in enumerate(parsed) if named == axis]
        # Our own CSV may have a height beside z, and a GNSS export a longitude beside the easting.
        ranks = [
            (squeezed(headings[n]) != axis, parsed[n][1] != axis, parsed[n][1] in _DEGREES)
            for n in places
        ]
        places = [n for n, rank in zip(places, ranks, strict=True) if rank == min(ranks)]
        if len(places) != 1:
            count = "more than one" if places else "no"
            raise ambiguous(
                path, f"has {count} column for {axis} among {', '.join(headings)[:200]}"
            )
        _, word, unit = parsed[places[0]]
        names[places[0]] = axis
        units.append("degree" if word in _DEGREES else unit)
    if None not in units[:2] and units[0] != units[1]:
        raise ambiguous(path, f"has x in the unit {units[0]} but y in {units[1]}")
    return Columns(names, units[0] or units[1], units[2])


def from_option(path: Path, option: str, width: int) -> Columns:
    headings = [name.strip() for name in option.split(",")]
    if len(headings) > width or names_axes(headings) < 3:
        raise InputError(
            f"--columns is {option!r}, but {path} has {width} columns, among which x, y and z "
            f"must be named. Name them in order, with {SKIP} for a column to skip."
        )
    headings = [SKIP if name.lower() in ("", "_", "skip") else name for name in headings]
    return from_headings(path, headings + [SKIP] * (width - len(headings)))


def from_values(path: Path, cells: list[list[str]], delimiter: str | None) -> Columns:
    """Name the columns of a file with no header. ``cells`` holds the first values of each."""
    numeric = [n for n, column in enumerate(cells) if not is_text(column) and any(column)]
    values = [_numbers(cells[n]) for n in numeric]
    if not _starts_with_coordinates(cells, numeric[:3], delimiter):
        raise ambiguous(path, "has no header, and does not start with three columns of numbers")
    plain = [all(re.fullmatch(r"[+-]?\d*", cell) for cell in cells[n]) for n in numeric]
    if delimiter == "," and len(plain) >= 5 and all(plain):
        raise ambiguous(
            path,
            "has only whole numbers between commas, which may be decimal commas. "
            "If they are, save it with semicolons between the columns",
        )
    if len(numeric) > 3 and _ticks(values[0]) and not all(map(float.is_integer, values[3])):
        raise ambiguous(path, "has no header, and its first column only rises, as a time does")
    names = ["x", "y", "z"]
    if len(numeric) > 3 and _numbers_points(path, values, plain):
        names.insert(0, "id")
        warn(
            f"{path} has no header, so its first columns are taken for id, x, y and z. "
            "If the northing comes first, give --columns id,y,x,z."
        )
    names += _other_names(values[len(names) :], path.suffix.lower() == ".pts")
    named = dict(zip(numeric, names, strict=False))
    return Columns([named.get(n, "") for n in range(len(cells))])


def is_text(column: list[str]) -> bool:
    """Names or codes. A column of numbers with a blemish is not text: its line is reported."""
    filled = [cell for cell in column if cell.lower() not in MISSING]
    worded = [c for c in filled if not NUMBER.fullmatch(c) and re.search(r"[^\W\d]|:|\d-\d", c)]
    return 2 * len(worded) > len(filled)


def finished(columns: Columns, cells: list[list[str]]) -> tuple[list[str], list[str]]:
    """The name of each column as a field, and the names of those left out for being text."""
    names, texts = [], []
    for number, (name, column) in enumerate(zip(columns.names, cells, strict=True), 1):
        label = name or f"column_{number}"
        if name not in ("x", "y", "z", SKIP):
            named_points = squeezed(name) in ("id", "point", "pointid", "name", "code")
            words = any(cell and not NUMBER.fullmatch(cell) for cell in column)
            if is_text(column) or (named_points and words):
                texts.append(label)
                label = SKIP
            elif not name and not any(column):
                label = SKIP
        names.append(label)
    kept = iter(standard_names(name for name in names if name != SKIP))
    return [name if name == SKIP else next(kept) for name in names], texts


def _numbers(column: list[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in column if NUMBER.fullmatch(cell)]


def _starts_with_coordinates(
    cells: list[list[str]], first: list[int], delimiter: str | None
) -> bool:
    """A point's name may come before them; but not a gap between them, or a spoilt coordinate."""
    if len(first) < 3:
        return False
    before = [column for column in cells[: first[0]] if any(column)]
    steps = {other - one for one, other in pairwise(first)}
    between = [cells[n] for n in range(first[0], first[2]) if n not in first]
    lined_up = delimiter == "\t" and len(steps) == 1 and not any(map(any, between))
    measured = any(re.match(r"\W*\d[\d\s,.']*[.,]\d", cell) for names in before for cell in names)
    return len(before) <= 1 and not measured and (steps == {1} or lined_up)


def _ticks(column: list[float]) -> bool:
    """Whether it could be a clock: the returns of one pulse share a time, but not whole rows."""
    varied = len(set(column)) >= max(_FEWEST_TICKS, len(column) / 4)
    return varied and column == sorted(column) and not all(map(float.is_integer, column))


def _numbers_points(path: Path, values: list[list[float]], plain: list[bool]) -> bool:
    """Whether the first column is a point number rather than x."""
    first, whole = values[0], [all(map(float.is_integer, column)) for column in values[:4]]
    if not whole[0]:
        return False
    rising = all(one < other for one, other in pairwise(first))
    if plain[0] and rising and len(first) > 1 and not any(plain[1:4]):
        return True
    unique = len(set(first)) == len(first)
    # As after a scanner's row and column numbers.
    measured_later = not (whole[2] or whole[3]) and (plain[0] or len(set(first)) > 1)
    unlike_y = plain[0] and not plain[1] and (unique or not plain[3])
    if (rising and len(first) > 1) or measured_later or unlike_y:
        raise ambiguous(path, "has no header, and its first column may be x or a point number")
    return False


def _other_names(values: list[list[float]], pts: bool) -> list[str]:
    """Name what follows z where the order is certain. The rest go by their column's number."""
    byte = [all(value.is_integer() and 0 <= value <= 255 for value in column) for column in values]
    if len(values) == 1:
        return ["intensity"]
    if len(values) >= 4 and all(byte[1:4]) and (pts or not byte[0]):
        return ["intensity", *COLOURS]
    if max((value for column in values[:3] for value in column), default=0) == 1:
        return []  # Normals along the axes.
    if len(values) >= 3 and all(byte[:3]) and not (byte[3:4] == [True] and set(values[3]) != {255}):
        return list(COLOURS)
    return []
