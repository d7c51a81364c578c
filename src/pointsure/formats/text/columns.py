"""What the columns of a text file mean: by ``--columns``, by a header, or by their values."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.formats.base.fields import COLOURS, squeezed
from pointsure.formats.text.headings import axis_of, count_axes
from pointsure.formats.text.layout import Layout, has_decimals
from pointsure.formats.text.rows import MISSING, is_number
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
        f"{path} {cause}. Name its columns in order with --columns, as in --columns id,x,y,z "
        f"(write {SKIP} for a column to skip)."
    )


def is_text(column: list[str]) -> bool:
    """Names or codes. A column of numbers with a blemish is not text: its line is reported."""
    filled = [cell for cell in column if cell.lower() not in MISSING]
    worded = [c for c in filled if not is_number(c) and re.search(r"[^\W\d]|:|\d-\d|^#|^\W+$", c)]
    return 2 * len(worded) > len(filled)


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


def from_option(path: Path, option: str, width: int) -> Columns:
    headings = [name.strip() for name in option.split(",")]
    if len(headings) > width or count_axes(headings) < 3:
        raise InputError(
            f"--columns is {option!r}, but {path} has {width} columns, among which x, y and z "
            f"must be named. Name them in order, with {SKIP} for a column to skip."
        )
    headings = [SKIP if name.lower() in ("", "_", "skip") else name for name in headings]
    return from_headings(path, headings + [SKIP] * (width - len(headings)))


def from_values(layout: Layout, cells: list[list[str]]) -> Columns:
    """Name the columns of a file with no header. ``cells`` holds the first values of each."""
    path, pts = layout.format.path, layout.format.path.suffix.lower() == ".pts"
    _check_titles(layout)
    numeric = [n for n, each in enumerate(cells) if any(map(is_number, each)) and not is_text(each)]
    before = [column for column in cells[: min(numeric, default=0)] if any(column)]
    # A point's name may come first, but not a spoilt coordinate such as "12.5 m".
    spoilt = any(has_decimals(cell) for column in before for cell in column)
    if len(numeric) < 3 or numeric[2] - numeric[0] != 2 or len(before) > 1 or spoilt:
        raise ambiguous(path, "has no header, and does not start with three columns of numbers")
    written = [[cell.replace(",", ".") for cell in cells[n] if is_number(cell)] for n in numeric]
    values = [np.array(column, float) for column in written]
    decimals = [max(len(cell.partition(".")[2]) for cell in column) for column in written]
    if layout.format.delimiter == "," and len(numeric) >= 5 and not any(decimals):
        cause = "has only whole numbers between commas, which may be decimal commas"
        raise ambiguous(path, f"{cause}. If they are, save it with semicolons between the columns")

    names = ["x", "y", "z"]
    if len(numeric) > 3 and _starts_with_id(path, values, decimals):
        names.insert(0, "id")
    elif len(numeric) > 3 and not pts:
        _check_for_time(path, values, decimals)
    names += _other_names(values[len(names) :], pts)
    named = dict(zip(numeric, names, strict=False))
    return Columns([named.get(n, "") for n in range(len(cells))])


def _check_titles(layout: Layout) -> None:
    """Columns under names that are not understood may be in any order."""
    path, width = layout.format.path, layout.format.width
    for number, text in layout.titles[-2:]:
        line = f"line {number:,}, {text.strip()[:80]!r},"
        words, comment = re.findall(r"[^\W_]+", text), text.lstrip().startswith(("#", "/"))
        order = "".join(dict.fromkeys(axis_of(word)[0] or "" for word in words))
        if order not in ("", "x", "y", "z", "xyz", "zx", "zy") and not (comment and order in "xyz"):
            raise ambiguous(path, f"has a header on {line} whose x, y and z are not clear")
        if len(text.split(layout.format.delimiter)) == width and not comment:
            warn(f"In {path}, {line} is taken for a title. If it is a header, give --columns.")


def _whole(values: Values) -> bool:
    return bool((values == np.rint(values)).all())


def _starts_with_id(path: Path, values: list[Values], decimals: list[int]) -> bool:
    first, distinct = values[0], len(np.unique(values[0]))
    if not _whole(first):
        return False
    rising = len(first) > 1 and all(one < other for one, other in pairwise(first))
    if rising and not decimals[0] and all(decimals[1:4]):
        warn(
            f"{path} has no header, so its first columns are taken for id, x, y and z. "
            "If the northing comes first, give --columns id,y,x,z."
        )
        return True
    # As after a scanner's row and column numbers.
    measured_later = not (_whole(values[2]) or _whole(values[3]))
    if 1 < distinct == len(first) or (measured_later and (distinct > 1 or not decimals[0])):
        raise ambiguous(path, "has no header, and its first column may be x or a point number")
    return False


def _check_for_time(path: Path, values: list[Values], decimals: list[int]) -> None:
    """Refuse a first column that is unlike an x, if the three after it could be x, y and z."""
    first, sizes = values[0], [float(np.median(abs(column))) for column in values[:4]]
    # The returns of one pulse share a time, but not whole rows as in a grid.
    varied = len(np.unique(first)) >= max(10, len(first) / 4) and not _whole(first)
    signs = {
        "only rises": varied and not _whole(values[3]) and (np.diff(first) >= 0).all(),
        "has other decimals than the next two": decimals[0] != decimals[1] == decimals[2],
        "is far larger than the second": sizes[0] > 1000 + 20 * sizes[1],
        "comes before a northing in the third": sizes[2] > _HIGHEST_Z > sizes[3],
    }
    for sign, found in signs.items():
        if found and (decimals[3] or not decimals[2]):
            raise ambiguous(path, f"has no header, and its first column {sign}, as a time does")
    lengths = sum((column**2).mean() for column in values[3:6])
    normals = len(values) >= 6 and 0.8 < lengths < 1.01
    if not (_whole(values[3]) or normals):
        warn(
            f"{path} has no header, so its first columns are taken for x, y and z. "
            "If a time comes first, give --columns time,x,y,z."
        )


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
