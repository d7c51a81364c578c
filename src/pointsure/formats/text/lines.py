"""The lines of a text file, and their rows of numbers: for tables, PTS, PTX, PLY and PCD."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.core.notices import check_cancelled, warn
from pointsure.formats.reader import block_points, damaged, reading

MAX_LINE = 2**16
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
"""Rows of numbers hold too few letters to tell other code pages from Excel's western one."""
_SAMPLE_BYTES = 2**20
BLANKS = " \t,;|\x1a"
_REMARK = re.compile(r'\s(#|//)\s[^"]*$')

Line = tuple[int, str]
"""A line's number in the file, and its text."""

# Few lines at a time stay in the cache, and an odd line slows only its own batch.
_BATCH_ROWS = 2000
MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
is_number = re.compile(
    r"[+-]?(?:(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I | re.ASCII
).fullmatch


def as_text(file: BinaryIO) -> TextIO:
    """Return the rest of a file as text. This is the one place where a user's bytes are decoded."""
    import chardet  # Jobs that read no text are spared its import.

    start, sample = file.tell(), file.read(_SAMPLE_BYTES)
    file.seek(start)
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    # What is no text at all is refused by whoever reads its lines.
    return io.TextIOWrapper(file, found["encoding"] or "utf-8", errors="replace")


def read_text(path: Path) -> str:
    with path.open("rb") as file, as_text(file) as text:
        return text.read()


def estimated_lines(path: Path) -> int:
    """Return about how many lines a file has, from its start. It serves to show progress."""
    with reading(path), path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        return path.stat().st_size * sample.count(b"\n") // max(len(sample), 1)


@contextmanager
def text_lines(path: Path) -> Iterator[Iterator[Line]]:
    with path.open("rb") as file, as_text(file) as text:
        yield numbered_lines(text, path)


def numbered_lines(file: TextIO, path: Path, first: int = 1) -> Iterator[Line]:
    """The lines that hold more than spaces and separators."""
    return chain.from_iterable(_batches(file, path, first))


def split(text: str, delimiter: str | None) -> list[str]:
    """The cells of a line, without a remark at its end. None is any run of spaces."""
    if "#" in text or "/" in text:
        text = _REMARK.sub("", text)
    if '"' not in text:
        return list(map(str.strip, text.split(delimiter)))
    text = text if delimiter else " ".join(text.split())
    cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))
    return list(map(str.strip, cells))


def _batches(file: TextIO, path: Path, first: int) -> Iterator[Iterable[Line]]:
    """Built from itertools, so that no Python code runs for each line."""
    rest, latest = "", list[str]()
    while text := file.read(2**20):
        check_cancelled()
        *lines, rest = (rest + text).replace("\N{MINUS SIGN}", "-").split("\n")
        if "\0" in text or max(map(len, [*lines, rest])) > MAX_LINE:
            raise InputError(
                f"{path} is not text, is damaged, or has a line of over {MAX_LINE:,} characters. "
                "Save it again as UTF-8 text, with one point on each line."
            )
        yield compress(enumerate(lines, first), map(str.strip, lines, repeat(BLANKS)))
        first, latest = first + len(lines), (latest + lines[-200:])[-200:]
    if rest.strip(BLANKS):
        _warn_if_cut(path, latest[1:], rest)
        yield [(first, rest)]


def _warn_if_cut(path: Path, before: list[str], last: str) -> None:
    """A file cut inside its last number still has every value, but lacks that one's decimals."""
    ends = (re.search(r"\d+(\.\d*)?$", text.rstrip()[-40:]) for text in (*before, last))
    *usual, found = (len(end[1] or "") if end else -1 for end in ends)
    if len(usual) >= 10 and len(set(usual)) == 1 and 0 <= found < usual[0]:
        warn(f"{path} may be cut short: its last number has fewer decimals than those above it.")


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
