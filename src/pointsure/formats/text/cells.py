"""A small table of text, read whole: check points, picked pairs or a trajectory."""

from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.formats.text.layout import Layout, find_layout

_ADVICE = "Correct the line, or delete it."


@dataclass(frozen=True)
class Table:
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
