"""A small table of text, read whole: check points, picked pairs or a trajectory."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.formats.text.layout import Layout, find_layout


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


def read_table(path: Path) -> Table:
    """Read a table that has at least three numbers in a row, in any spelling that a cloud may."""
    layout = find_layout(path)
    layout.require_fitting_header()
    rows, width = dict(layout.rows()), layout.format.width
    header = layout.header and (layout.header + [""] * width)[:width]
    return Table(header, list(rows.values()), list(rows), layout)
