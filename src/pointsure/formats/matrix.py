"""4 x 4 matrices as text, in the form that CloudCompare and PDAL read and write."""

import json
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.errors import InputError
from pointsure.core.transforms import Matrix
from pointsure.formats.reader import MAX_COORDINATE, reading
from pointsure.formats.text.lines import read_text, text_lines

_MOST_BYTES = 2**24
_LAST_ROW = (0, 0, 0, 1)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_CLOCK = re.compile(r"^\s*\[\d\d:\d\d:\d\d\]")


def matrix_text(rows: list[list[float]]) -> str:
    """Every digit counts: at map coordinates, the ninth decimal of a rotation is millimetres."""
    return "".join(" ".join(f"{value + 0.0:.15f}" for value in row) + "\n" for row in rows)


def read_matrix(path: Path) -> Matrix:
    """Read 16 numbers, row by row, or the summary of an earlier registration.

    Titles are passed over, and so are the times in a copy of CloudCompare's console.
    """
    with reading(path):
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is far too large for a matrix. Give a file of 16 numbers.")
        with text_lines(path) as numbered:
            lines = [_CLOCK.sub("", text).partition("#")[0] for _, text in numbered]
        if path.suffix.lower() == ".json" and '"registration"' in (text := read_text(path)):
            return as_matrix((json.loads(text)["registration"] or {}).get("matrix", ()), str(path))
    lines = [re.sub(r"[\[\]\"]", " ", line).replace("−", "-") for line in lines]
    numbers = _numbers(lines, r"[^\s;,]+")
    if len(numbers) not in (12, 16) and not any("." in line for line in lines):
        numbers = _numbers([line.replace(",", ".") for line in lines], r"[^\s;]+")
    if len(numbers) not in (12, 16):
        raise InputError(
            f"{path} has {len(numbers):,} numbers, but a matrix has 16. Give four rows of four, "
            "as CloudCompare saves them."
        )
    return as_matrix(np.reshape([*numbers, *_LAST_ROW][:16], (4, 4)), str(path))


def as_matrix(values: ArrayLike, name: str) -> Matrix:
    """Check a matrix. One that has its shift in the last row is turned to have it in the column."""
    try:
        matrix = np.array(values, np.float64).reshape(4, 4)
    except (TypeError, ValueError):
        raise InputError(f"{name} holds no 4 x 4 matrix. Give four rows of four numbers.") from None
    for each in (matrix, matrix.T):
        if np.allclose(each[3], _LAST_ROW) and (abs(each) < MAX_COORDINATE).all():
            return each
    raise InputError(
        f"{name} is no turn and shift: its numbers must be finite, and its last row 0 0 0 1. "
        "Save the matrix again."
    )


def _numbers(lines: list[str], word: str) -> list[float]:
    rows = (re.findall(word, line) for line in lines)
    return [float(each) for row in rows if all(map(_NUMBER.fullmatch, row)) for each in row]
