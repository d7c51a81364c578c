"""Small tables, read whole; and CSV, in which a user's text stays text in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.history import History
from pointsure.core.notices import check_cancelled
from pointsure.core.outputs import writing
from pointsure.formats.clocks import ADJUSTED_S, TIME
from pointsure.formats.fields import distinct, flattened
from pointsure.formats.reader import HISTORY_WORDS
from pointsure.formats.text.layout import Layout, find_layout
from pointsure.formats.writer import Target, Writer

_ADVICE = "Correct the line, or delete it."
_NUMBER = re.compile(r"[+-]?\d+\.?\d*(e[+-]?\d+)?")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Table:
    """Check points, picked pairs or a trajectory."""

    header: list[str]
    """A name for each column, or none at all. A row of units is joined to the axes' names."""
    rows: list[list[str]]
    """The cells as they are written, without quotes and padding. All rows have one length."""
    line_numbers: list[int]
    layout: Layout

    def numbers(self, *columns: int) -> NDArray[np.float64]:
        """These columns, shape (rows, columns). A cell with no number is refused by its line."""
        value = replace(self.layout.format, coordinates=columns).value
        rows = zip(self.line_numbers, self.rows, strict=True)
        values = [[value(number, n, cells[n]) for n in columns] for number, cells in rows]
        return np.reshape(values, (len(self.rows), len(columns)))

    def select(self, wanted: list[bool]) -> "Table":
        rows, numbers = compress(self.rows, wanted), compress(self.line_numbers, wanted)
        return replace(self, rows=list(rows), line_numbers=list(numbers))


def read_table(path: Path, most_rows: int | None = None, header_fits: bool = True) -> Table:
    """Read a table that has at least three numbers in a row, in any spelling that a cloud may.

    Without ``header_fits``, the header's names need not pair off with the values.
    """
    layout = find_layout(path)
    layout = replace(layout, format=replace(layout.format, advice=_ADVICE))
    if header_fits:
        layout.require_fitting_header("Save it with commas or semicolons between the columns.")
    rows, width = dict(islice(layout.rows(), most_rows and most_rows + 1)), layout.format.width
    if most_rows and len(rows) > most_rows:
        raise InputError(f"{path} has over {most_rows:,} rows. Check that it is the right file.")
    header = layout.header and (layout.header + [""] * width)[:width]
    return Table(header, list(rows.values()), list(rows), layout)


def write_table(draft: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a small table. None and NaN are empty cells."""
    csv.writer(lines := io.StringIO()).writerows(map(_cell, row) for row in (header, *rows))
    text = lines.getvalue()
    # Without a byte order mark, Excel takes UTF-8 for the local code page and garbles names.
    with writing(draft):
        draft.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace"))


def unguarded(text: str) -> str:
    """Take off the apostrophe that kept a spreadsheet from running the text."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating) and math.isnan(value):
        return None
    if isinstance(value, str | Path) and _FORMULA.match(text := str(value)):
        return text if _NUMBER.fullmatch(text) else f"'{text}"
    return value


class CsvWriter(Writer):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        template = target.template
        units = {template.horizontal_unit, template.vertical_unit} - {None, "metre"}
        lost = []
        if template.crs:
            lost.append("the CRS")
        if units:
            lost.append("the units")
        if template._history != History():
            lost.append(HISTORY_WORDS)
        self.note_lost("CSV", lost + target.header_records)

    def start(self) -> None:
        super().start()
        names = distinct(["x", "y", "z", *flattened(self.target.template.fields)])
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(
            _cell(re.sub(r"[\0\r\n]", " ", name)) for name in names
        )
        self.file.write(line.getvalue().encode())

    def write(self, chunk: Cloud) -> None:
        # Rounding takes off the float's own dust: 0.30000000000000004.
        decimals = 12 if chunk.horizontal_unit == "degree" else 7
        if TIME in chunk.fields and (offset_s := chunk._time_offset_s) not in (None, ADJUSTED_S):
            # CSV cannot state a clock, and a reader takes a date for adjusted time, as in LAS.
            chunk = chunk.with_fields({TIME: chunk.fields[TIME] + ((offset_s or 0) - ADJUSTED_S)})
        columns = [*chunk.xyz.round(decimals).T, *flattened(chunk.fields).values()]
        for start in range(0, len(chunk), _ROWS_AT_ONCE):
            check_cancelled()
            parts = [column[start : start + _ROWS_AT_ONCE] for column in columns]
            # As a Python float, a float32 would print seventeen digits.
            cells = [
                map(str, part if part.dtype == np.float32 else part.tolist()) for part in parts
            ]
            self.file.write(("\n".join(map(",".join, zip(*cells, strict=True))) + "\n").encode())
