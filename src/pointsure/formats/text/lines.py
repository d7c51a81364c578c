"""The numbered lines of a text file, and the cells of a line."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, compress, repeat
from pathlib import Path
from typing import TextIO

from pointsure.core.errors import InputError
from pointsure.core.notices import warn

MAX_LINE = 2**16
LOST_LETTER = "\N{REPLACEMENT CHARACTER}"
"""Stands for a letter of another code page, such as the ö in a CSV file from a German Excel."""
BLANKS = " \t,;|\x1a"
_REMARK = re.compile(r'\s(#|//)\s[^"]*$')

Line = tuple[int, str]
"""A line's number in the file, and its text."""


@contextmanager
def text_lines(path: Path) -> Iterator[Iterator[Line]]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # UTF-8, unless a byte-order mark says more.
    # Numbers are ASCII in every code page, so a title in another one does no harm.
    with path.open(encoding=encoding, errors="replace") as text:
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
