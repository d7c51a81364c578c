"""Delimited text and PTS, as people save them."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.formats.base.fields import STATION
from pointsure.formats.base.reader import Reader, SurveyedReader, damaged, reading
from pointsure.formats.text.columns import SKIP
from pointsure.formats.text.layout import COUNT, SAMPLE_LINES, TextLayout, find_layout
from pointsure.formats.text.rows import Line, numbered_lines, without_comments


def open_file(path: Path, keep: bool, columns: str | None = None) -> Reader:
    with reading(path), text_lines(path) as lines:
        layout = find_layout(path, list(islice(lines, SAMPLE_LINES)), columns)
    label = "PTS" if path.suffix.lower() == ".pts" else "Text"
    reader = SurveyedReader(path, label, partial(_blocks, path, layout), keep)
    if layout.counted and STATION not in layout.columns.names:
        reader.stations = reader.largest(STATION)
        if reader.stations <= 1:
            reader.template.fields.pop(STATION, None)
    return reader


@contextmanager
def text_lines(path: Path) -> Iterator[Iterator[Line]]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # It reads any byte-order mark.
    # Numbers are ASCII in every code page, so a title in another one does no harm.
    with path.open(encoding=encoding, errors="replace") as text:
        yield numbered_lines(text, path)


def _blocks(path: Path, layout: TextLayout, dropped: Counter[str]) -> Iterator[Cloud]:
    with reading(path), text_lines(path) as every:
        lines = without_comments(dropwhile(lambda line: line[0] < layout.first_line, every))
        if not layout.counted:
            yield from (_cloud(path, layout, rows) for rows in layout.rows.blocks(lines, None))
        for station, (number, text) in enumerate(lines, 1):
            if not (count := COUNT.fullmatch(text)):
                raise damaged(path, f"line {number:,} is past the number of points that it claims")
            for rows in layout.rows.blocks(lines, int(count[1])):
                block = _cloud(path, layout, rows)
                block.fields.setdefault(STATION, np.full(len(block), station))
                yield block


def _cloud(path: Path, layout: TextLayout, rows: NDArray[np.float64]) -> Cloud:
    columns = layout.columns
    fields = {
        name: rows[:, number].copy()
        for number, name in enumerate(columns.names)
        if name not in ("x", "y", "z", SKIP)
    }
    xyz = rows[:, layout.rows.coordinates]
    return Cloud(xyz, fields, None, columns.horizontal_unit, columns.vertical_unit, str(path))
