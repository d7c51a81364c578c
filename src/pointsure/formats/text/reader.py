"""Clouds in delimited text and PTS."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np

from pointsure.core.cloud import STATION, Cloud, Station
from pointsure.core.notices import warn
from pointsure.formats.fields import standard_names
from pointsure.formats.reader import Reader, SurveyedReader, damaged
from pointsure.formats.text import columns as naming
from pointsure.formats.text.columns import SKIP, Columns
from pointsure.formats.text.layout import COUNT, SAMPLE_LINES, Layout, find_layout
from pointsure.formats.text.lines import MISSING, estimated_lines, is_number


def open_file(path: Path, keep: bool, columns: str | None = None) -> Reader:
    layout, named = _name_columns(find_layout(path), columns)
    label = "PTS" if path.suffix.lower() == ".pts" else "Text"
    blocks = partial(_blocks, layout, named)
    reader = SurveyedReader(path, label, blocks, keep, estimated_lines(path))
    if layout.counted and STATION not in named.names:
        if (count := reader.largest(STATION)) > 1:
            reader.template.stations = tuple(Station(number + 1) for number in range(count))
        else:
            reader.template.fields.pop(STATION, None)
    return reader


def _name_columns(layout: Layout, option: str | None) -> tuple[Layout, Columns]:
    """Give each column its name as a field, and have those that hold no numbers skipped."""
    path, width = layout.format.path, layout.format.width
    if option is None:
        layout.require_fitting_header()
    sample = [cells for _, cells in islice(layout.rows(), SAMPLE_LINES)]
    cells = [[row[n] for row in sample if row[n].lower() not in MISSING] for n in range(width)]
    if option is not None:
        columns = naming.from_option(path, option, width)
    elif layout.header:
        columns = naming.from_headings(path, (layout.header + [""] * width)[:width])
    else:
        columns = naming.from_values(layout, cells)

    names, texts = [name or f"column_{n}" for n, name in enumerate(columns.names, 1)], []
    for n, name in enumerate(columns.names):
        if name not in ("", "x", "y", "z", SKIP) and not cells[n]:  # It may be filled much later.
            later = (row[n] for _, row in layout.rows() if row[n].lower() not in MISSING)
            cells[n] = list(islice(later, SAMPLE_LINES))
        word = next(filterfalse(is_number, cells[n]), None)
        if word and name not in ("x", "y", "z", SKIP):
            texts.append(f"{names[n]} (which has {word[:20]!r})")
            names[n] = SKIP
        elif not (name or cells[n]):
            names[n] = SKIP
    if texts:
        warn(f"Only numbers are kept, so {', '.join(texts)} of {path} is left out.")
    kept = iter(standard_names(name for name in names if name != SKIP))
    names = [name if name == SKIP else next(kept) for name in names]
    axes = tuple(map(names.index, "xyz"))
    skipped = tuple(n for n in range(width) if names[n] == SKIP or not (cells[n] or n in axes))
    rows = replace(layout.format, skipped=skipped, coordinates=axes)
    return replace(layout, format=rows), replace(columns, names=names)


def _blocks(layout: Layout, columns: Columns, dropped: Counter[str]) -> Iterator[Cloud]:
    path, units = layout.format.path, (columns.horizontal_unit, columns.vertical_unit)
    places = {name: n for n, name in enumerate(columns.names) if name not in ("x", "y", "z", SKIP)}
    with layout.lines() as lines:
        for station, (number, text) in enumerate(lines if layout.counted else [(0, "")], 1):
            count = COUNT.fullmatch(text)
            if layout.counted and not count:
                raise damaged(path, f"line {number:,} comes after the last point that it claims")
            for rows in layout.format.blocks(lines, int(count[1]) if count else None):
                fields = {name: rows[:, n].copy() for name, n in places.items()}
                if count:
                    fields.setdefault(STATION, np.full(len(rows), station))
                yield Cloud(rows[:, layout.format.coordinates], fields, None, *units, str(path))
