"""Rows of numbers in text, as delimited files, PTS, PTX and the text forms of PLY and PCD have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.formats.base.reader import block_points, damaged
from pointsure.formats.text.lines import Line, split

# Few lines at a time stay in the cache, and an odd line slows only its own batch.
_BATCH_ROWS = 2000
MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
is_number = re.compile(
    r"[+-]?(?:(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I | re.ASCII
).fullmatch


@dataclass(frozen=True)
class RowFormat:
    path: Path
    width: int
    delimiter: str | None = None
    decimal_comma: bool = False
    description: int | None = None
    """The column after the numbers. From there on, a row may have fewer cells, or more words."""
    skipped: tuple[int, ...] = ()
    """The columns that are given as NaN, whatever they hold."""
    coordinates: tuple[int, ...] = ()
    """The columns in which a missing value is an error rather than NaN."""
    advice: str = "Correct the line, or export the file again."

    def cells(self, number: int, text: str) -> list[str]:
        """Split a line into ``width`` cells."""
        cells, start, last = split(text, self.delimiter), self.description, self.width - 1
        if len(cells) == self.width:
            return cells
        if start is None or len(cells) < start or is_number("".join(cells[start : start + 1])):
            raise self.refusal(number, f"should have {self.width} values, but has {len(cells)}")
        if start <= last < len(cells):
            cells[last] = " ".join(cells[last:]).strip()
        return (cells + [""] * self.width)[: self.width]

    def value(self, number: int, column: int, cell: str) -> float:
        if column in self.skipped or (cell.lower() in MISSING and column not in self.coordinates):
            return np.nan
        if not is_number(cell):
            cause = f"has {cell[:40]!r} in column {column + 1}, not a plain number"
            raise self.refusal(number, cause)
        if ("." if self.decimal_comma else ",") in cell:
            mark = "comma" if self.decimal_comma else "point"
            cause = f"has {cell[:40]!r}, but the decimal mark is a {mark}, so it may mark thousands"
            raise self.refusal(number, cause)
        return float(cell.replace(",", "."))

    def refusal(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {number:,}, {cause}. {self.advice}")

    def blocks(self, lines: Iterator[Line], count: int | None) -> Iterator[NDArray[np.float64]]:
        """Parse ``count`` rows, or all that are left. Yields at least one block."""
        size, found = block_points(32 * self.width), 0
        lines = islice(lines, count if count is None else min(count, 2**62))
        while True:
            wanted, parts = islice(lines, size), [np.empty((0, self.width))]
            while batch := list(islice(wanted, _BATCH_ROWS)):
                parts.append(self._parse(batch))
            block = np.concatenate(parts)
            found += len(block)
            if len(block) < size and count not in (None, found):
                raise damaged(self.path, f"it claims {count:,} points, but holds {found:,}")
            yield block
            if len(block) < size:
                return

    def _parse(self, batch: list[Line]) -> NDArray[np.float64]:
        try:
            return self._parse_at_once([text for _, text in batch])
        except ValueError:  # Cell by cell, odd rows are read too, and a bad one is named.
            rows = ((number, enumerate(self.cells(number, text))) for number, text in batch)
            return np.array([[self.value(number, *cell) for cell in row] for number, row in rows])

    def _parse_at_once(self, texts: list[str]) -> NDArray[np.float64]:
        if self.decimal_comma:
            joined = "\n".join(texts)
            if "." in joined or self.delimiter == ",":
                raise ValueError
            texts = joined.replace(",", ".").split("\n")
        # Skipped columns are read too, or NumPy would pass a row that has a cell too many.
        kinds = [(str(n), "U2" if n in self.skipped else "f8") for n in range(self.width)]
        cells = np.loadtxt(
            texts, kinds, comments=None, delimiter=self.delimiter, quotechar='"', ndmin=1
        )
        rows = cells.view(np.float64).reshape(len(texts), self.width)
        rows[:, self.skipped] = np.nan
        return rows
