"""CSV, in which a user's text stays text in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.history import History
from pointsure.core.outputs import writing
from pointsure.formats.base.fields import distinct, flattened
from pointsure.formats.base.history import HISTORY_WORDS
from pointsure.formats.base.target import Target, Writer

_NUMBER = re.compile(r"[+-]?\d+\.?\d*(e[+-]?\d+)?")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_AT_ONCE = 20_000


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
        lost = ["the CRS"] * bool(template.crs) + ["the units"] * bool(units)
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
        columns = [*chunk.xyz.round(decimals).T, *flattened(chunk.fields).values()]
        for start in range(0, len(chunk), _ROWS_AT_ONCE):
            parts = [column[start : start + _ROWS_AT_ONCE] for column in columns]
            # As a Python float, a float32 would print seventeen digits.
            cells = [
                map(str, part if part.dtype == np.float32 else part.tolist()) for part in parts
            ]
            self.file.write(("\n".join(map(",".join, zip(*cells, strict=True))) + "\n").encode())
