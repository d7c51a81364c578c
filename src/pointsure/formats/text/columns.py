"""What the columns of a text file mean: by ``--columns``, by a header, or by their values."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.formats.fields import COLOURS, squeezed
from pointsure.formats.text.layout import Layout, axis_of, count_axes, has_decimals
from pointsure.formats.text.lines import is_number
from pointsure.formats.text.table import unguarded

SKIP = "-"
_HIGHEST_Z = 1e5
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Columns:
    names: list[str]
    """x, y and z once each; ``SKIP`` for a column that is not read."""
    horizontal_unit: str | None = None
    vertical_unit: str | None = None


def ambiguous(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}. Name its columns in order with {option('columns')}, as in "
        f"{option('columns', 'id,x,y,z')} (write {SKIP} for a column to skip)."
    )


def from_headings(path: Path, headings: list[str]) -> Columns:
    names, units = list(map(unguarded, headings)), []
    for axis in "xyz":
        # Our own CSV may have a height beside z, and a GNSS export a longitude beside the easting.
        ranks = {
            column: (squeezed(headings[column]) != axis, word != axis, unit == "degree")
            for column, (named, word, unit) in enumerate(map(axis_of, headings))
            if named == axis
        }
        best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) != 1:
            count, found = "more than one" if best else "no", ", ".join(headings)[:200]
            raise ambiguous(path, f"has {count} column for {axis} among {found}")
        names[best[0]] = axis
        units.append(axis_of(headings[best[0]])[2])
    if None not in units[:2] and units[0] != units[1]:
        raise ambiguous(path, f"has x in the unit {units[0]} but y in {units[1]}")
    return Columns(names, units[0] or units[1], units[2])


def from_option(path: Path, given: str, width: int) -> Columns:
    headings = [name.strip() for name in given.split(",")]
    if len(headings) > width or count_axes(headings) < 3:
        raise InputError(
            f"{option('columns')} is {given!r}, but {path} has {width} columns, among which x, y "
            f"and z must be named. Name them in order, with {SKIP} for a column to skip."
        )
    headings = [SKIP if name.lower() in ("", "_", "skip") else name for name in headings]
    return from_headings(path, headings + [SKIP] * (width - len(headings)))


def from_values(layout: Layout, cells: list[list[str]]) -> Columns:
    """Name the columns of a file with no header. ``cells`` holds the first values of each."""
    path, pts = layout.format.path, layout.format.path.suffix.lower() == ".pts"
    _check_titles(layout)
    written = [[cell.replace(",", ".") for cell in filter(is_number, column)] for column in cells]
    numeric = [n for n, column in enumerate(cells) if 2 * len(written[n]) > len(column)]
    before = [column for column in cells[: min(numeric, default=0)] if any(column)]
    # A point's name may come first, but not a spoilt coordinate such as "12.5 m".
    spoilt = any(has_decimals(cell) for column in before for cell in column)
    if len(numeric) < 3 or numeric[2] - numeric[0] != 2 or len(before) > 1 or spoilt:
        raise ambiguous(path, "has no header, and does not start with three columns of numbers")
    values = [np.array(written[n], float) for n in numeric]
    decimals = [max(len(cell.partition(".")[2]) for cell in written[n]) for n in numeric]
    if layout.format.delimiter == "," and len(numeric) >= 5 and not any(decimals):
        cause = "has only whole numbers between commas, which may be decimal commas"
        raise ambiguous(path, f"{cause}. If they are, save it with semicolons between the columns")

    names = _first_names(path, values, decimals, pts) if len(numeric) > 3 else ["x", "y", "z"]
    names += _other_names(values[len(names) :], pts)
    named = dict(zip(numeric, names, strict=False))
    return Columns([named.get(n, "") for n in range(len(cells))])


def _check_titles(layout: Layout) -> None:
    """Columns under names that are not understood may be in any order."""
    path, width = layout.format.path, layout.format.width
    for number, text in layout.above[-2:]:
        line, comment = f"line {number:,}, {text.strip()[:80]!r},", text.lstrip()[:1] in "#/"
        axes = "".join(dict.fromkeys(axis_of(word)[0] or "" for word in re.split(r"[\W_]+", text)))
        if "x" in axes and "y" in axes and not (axes == "xyz" or (comment and axes == "xy")):
            raise ambiguous(path, f"has a header on {line} whose x, y and z are not clear")
        if len(text.split(layout.format.delimiter)) == width and not comment:
            warn(
                f"In {path}, {line} is taken for a title. If it is a header, give "
                f"{option('columns')}."
            )


def _whole(values: Values) -> bool:
    return bool((values == np.rint(values)).all())


def _first_names(path: Path, values: list[Values], decimals: list[int], pts: bool) -> list[str]:
    """Of four numbers or more, the first may be x, a point number or a time."""
    first, steps, distinct = values[0], np.diff(values[0]), len(np.unique(values[0]))
    whole = [_whole(column) for column in values[:4]]
    taken = f"{path} has no header, so its first columns are taken for"
    if distinct > 1 and (steps > 0).all() and not decimals[0] and all(decimals[1:4]):
        warn(
            f"{taken} id, x, y and z. If the northing comes first, give "
            f"{option('columns', 'id,y,x,z')}."
        )
        return ["id", "x", "y", "z"]
    # A scanner's row and column numbers repeat, but they come before measured values.
    measured_later = not (whole[2] or whole[3]) and (distinct > 1 or not decimals[0])
    if whole[0] and (1 < distinct == len(first) or measured_later):
        raise ambiguous(path, "has no header, and its first column may be x or a point number")

    size = [np.median(abs(column)) for column in values[:4]]
    # The returns of one pulse share a time, but not whole rows as in a grid.
    ticks = distinct >= max(10, len(first) / 4) and not (whole[0] or whole[3])
    signs_of_time = {
        "only rises": ticks and (steps >= 0).all(),
        "has other decimals than the next two": decimals[0] != decimals[1] == decimals[2],
        "is far larger than the second": size[0] > 1000 + 20 * size[1],
        "is followed by what look like map coordinates": size[2] > _HIGHEST_Z > size[3],
    }
    may_be_z = not pts and (decimals[3] or not decimals[2])
    if may_be_z and (sign := next(filter(signs_of_time.get, signs_of_time), "")):
        raise ambiguous(path, f"has no header, and its first column {sign}, as a time does")
    normals = len(values) >= 6 and 0.8 < sum((each**2).mean() for each in values[3:6]) < 1.01
    if not (pts or whole[3] or normals):
        warn(f"{taken} x, y and z. If a time comes first, give {option('columns', 'time,x,y,z')}.")
    return ["x", "y", "z"]


def _other_names(values: list[Values], pts: bool) -> list[str]:
    """Name what follows z where the order is certain. The rest go by their column's number."""
    byte = [_whole(column) and 0 <= column.min() <= column.max() <= 255 for column in values]
    if len(values) == 1:
        return ["intensity"]
    if len(values) >= 4 and all(byte[1:4]) and (pts or not byte[0]):
        return ["intensity", *COLOURS]
    if len(values) < 3 or not all(byte[:3]) or max(map(max, values[:3])) == 1:
        return []  # Whole numbers up to 1 are normals along the axes.
    # A fourth byte could as well be the blue after an intensity, unless it is an opaque alpha.
    return [] if byte[3:4] == [True] and set(values[3]) != {255} else list(COLOURS)
