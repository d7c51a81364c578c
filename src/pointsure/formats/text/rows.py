"""Rows of numbers in text, as delimited files, PTS, PTX and the text forms of PLY and PCD have."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.formats.base.reader import block_points, damaged

MAX_LINE = 2**16
# Few lines at a time stay in the cache, and an odd line slows only its own batch.
_BATCH_ROWS = 10_000
# A spreadsheet's #DIV/0! or #N/A is a spoilt value, not a comment.
COMMENT = re.compile(r'[ \t"]*(#(?![A-Z/0]+[!?]|N/?A\b|NV\b|#+[,;\t])#*|//)')
NUMBER = re.compile(
    r"[+-]?(?:(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I | re.ASCII
)
MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
_TOTAL = re.compile(r"\W*(total|sum|average|mean)\b", re.I)
_EMPTY = ' \t,;|"\x1a'
_LAST_DECIMALS = re.compile(r"\d+(\.\d*)?$")
_REMARK = re.compile(r"\s(#|//)\s.*")

Line = tuple[int, str]
"""A line's number in the file, and its text."""


def numbered_lines(file: TextIO, path: Path, first: int = 1) -> Iterator[Line]:
    """The lines that hold more than spaces and separators."""
    return chain.from_iterable(_batches(file, path, first))


def _batches(file: TextIO, path: Path, first: int) -> Iterator[Iterable[Line]]:
    """Built from itertools, so that no Python code runs for each line."""
    rest, latest = "", list[str]()
    while text := file.read(2**20):
        *lines, rest = (rest + text).replace("\N{MINUS SIGN}", "-").split("\n")
        if "\0" in text or max(map(len, [*lines, rest])) > MAX_LINE:
            raise InputError(
                f"{path} is not text, is damaged, or has a line of over {MAX_LINE:,} characters. "
                "Save it again as UTF-8 text, with one point on each line."
            )
        yield compress(enumerate(lines, first), map(str.strip, lines, repeat(_EMPTY)))
        first, latest = first + len(lines), (latest + lines[-200:])[-200:]
    if rest.strip(_EMPTY):
        _warn_if_cut(path, latest[1:], rest)
        yield [(first, rest)]


def _warn_if_cut(path: Path, before: list[str], last: str) -> None:
    """A file cut inside its last number still has every value, but lacks that one's decimals."""
    *usual, found = (
        len(match[1] or "") if (match := _LAST_DECIMALS.search(text.rstrip()[-40:])) else -1
        for text in (*before, last)
    )
    if len(usual) >= 10 and len(set(usual)) == 1 and 0 <= found < usual[0]:
        warn(f"{path} may be cut short: its last number has fewer decimals than those above it.")


def without_comments(lines: Iterator[Line]) -> Iterator[Line]:
    return (
        line
        for line in lines
        if not (("#" in line[1] or "/" in line[1]) and COMMENT.match(line[1]))
    )


def split(text: str, delimiter: str | None) -> list[str]:
    """The cells of a line. A delimiter of None is any run of spaces."""
    text = _REMARK.sub("", text)
    if '"' not in text:
        return [cell.strip() for cell in text.split(delimiter)]
    text = text if delimiter else " ".join(text.split())
    cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class RowFormat:
    path: Path
    width: int
    delimiter: str | None = None
    decimal_comma: bool = False
    skipped: frozenset[int] = frozenset()
    coordinates: tuple[int, ...] = ()
    """The columns in which a missing value is an error rather than NaN."""
    advice: str = "Correct the line, or export the file again."

    def blocks(self, lines: Iterator[Line], count: int | None) -> Iterator[NDArray[np.float64]]:
        """Parse ``count`` rows, or all that are left. Yields at least one block."""
        most = block_points(32 * self.width)
        batches = self._parsed(lines, count, min(most, _BATCH_ROWS))
        while parts := list(islice(batches, max(1, most // _BATCH_ROWS))):
            yield np.concatenate(parts)

    def _parsed(
        self, lines: Iterator[Line], count: int | None, size: int
    ) -> Iterator[NDArray[np.float64]]:
        left = count
        while True:
            wanted = size if left is None else min(size, left)
            batch = list(islice(lines, wanted))
            if count is not None and left is not None:
                left -= len(batch)
                if len(batch) < wanted:
                    cause = f"it claims {count:,} points, but holds {count - left:,}"
                    raise damaged(self.path, cause)
            yield self._parse(batch)
            if left == 0 or len(batch) < wanted:
                return

    def _parse(self, batch: list[Line]) -> NDArray[np.float64]:
        if not batch:
            return np.empty((0, self.width))
        if _TOTAL.match(batch[-1][1]):
            raise self._bad(batch[-1][0], "is a total, not a point")
        try:
            return self._parse_at_once([text for _, text in batch])
        except ValueError:
            return np.array([self._parse_line(*line) for line in batch])

    def _parse_at_once(self, texts: list[str]) -> NDArray[np.float64]:
        if self.decimal_comma:
            joined = "\n".join(texts)
            if "." in joined or self.delimiter == ",":
                raise ValueError
            texts = joined.replace(",", ".").split("\n")
        # Skipped columns are read too, or NumPy would pass a row that has a cell too many.
        kinds = [(str(n), "U2" if n in self.skipped else "f8") for n in range(self.width)]
        rows = np.loadtxt(
            texts, kinds, comments=None, delimiter=self.delimiter, quotechar='"', ndmin=1
        )
        if len(rows) != len(texts):  # A stray quote swallowed some lines.
            raise ValueError
        return rows.view(np.float64).reshape(len(rows), self.width)

    def _parse_line(self, number: int, text: str) -> list[float]:
        cells = split(text, self.delimiter)
        while len(cells) > self.width and not cells[-1]:
            cells.pop()
        # A description at the end of a row may be absent, or have spaces in it.
        if self.width - 1 in self.skipped and (
            len(cells) == self.width - 1
            or (
                self.delimiter is None
                and not any(map(NUMBER.fullmatch, cells[self.width - 1 :][:1]))
            )
        ):
            cells = [*cells[: self.width - 1], ""]
        if len(cells) != self.width:
            raise self._bad(number, f"should have {self.width} values, but has {len(cells)}")
        return [self._value(number, column, cell) for column, cell in enumerate(cells)]

    def _value(self, number: int, column: int, cell: str) -> float:
        if column in self.skipped or (cell.lower() in MISSING and column not in self.coordinates):
            return np.nan
        if not NUMBER.fullmatch(cell):
            raise self._bad(number, f"has {cell[:40]!r} in column {column + 1}, not a plain number")
        if ("." if self.decimal_comma else ",") in cell:
            raise self._bad(
                number,
                f"has {cell[:40]!r}, but the file's decimal mark is a "
                f"{'comma' if self.decimal_comma else 'point'}, so it may mark thousands",
            )
        return float(cell.replace(",", "."))

    def _bad(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {number:,}, {cause}. {self.advice}")
