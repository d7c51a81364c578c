"""How people lay a table out in text: its separator, decimal mark, title, header and comments."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode

from pointsure.core.errors import InputError, option
from pointsure.core.lengths import unit_named
from pointsure.core.notices import warn
from pointsure.formats.reader import reading, require_few_fields
from pointsure.formats.text.lines import (
    BLANKS,
    MAX_LINE,
    Line,
    RowFormat,
    is_number,
    split,
    text_lines,
)

SAMPLE_LINES = 1000
COUNT = re.compile(r"\s*(\d{1,15})[\s,;]*", re.ASCII)
has_decimals = re.compile(r"\W*\d[\d\s,.']*[.,]\d|[+-]?[.,]\d").match
# A spreadsheet's #DIV/0! or #N/A is a spoilt value, not a comment.
_COMMENT = re.compile(r'[ \t"]*(#(?![A-Z/0]+[!?]|N/?A\b|NV\b|#+[,;\t])#*|//)')
_POINT_NAME = re.compile(r'[ "]*#[^\s#,;|]*\d')
_SPACED_THOUSANDS = re.compile(r"(?<![\w.,])\d{1,3}([ \xa0\u202f])\d{3}(?!\d)")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?:([,.])\d{3}(?:(?:\1\d{3})*(?!\1)[.,]\d+|(?:\1\d{3})+)"
    r"|(?:['’]\d{3})+(?:[.,]\d+)?)"
)
"""As in 500,000.25 or 5.400.000 or 5'400'000, which no decimal mark can explain."""
_RASTER = re.compile(r"\s*((ncols|nrows|cols:)[\s,;]*\d|DSAA\b)", re.I)
_TOTAL = re.compile(r"\W*(total|sum|average|mean)\b", re.I)


words_of = re.compile(r"[^\W_]+").findall

_AXES = {
    "x": "x e east easting eastings rechtswert rechts rw ost ostwert lon long longitude",
    "y": "y n north northing northings hochwert hoch hw nord nordwert lat latitude",
    "z": "z h height heights elevation elev el rl level alt altitude höhe hoehe",
}
_AXIS_OF = {word: axis for axis, words in _AXES.items() for word in words.split()}
_FILLER = {"coordinate", "coordinates", "coord", "coords", "pos", "position", "point"}
_FILLER |= {"grid", "local", "ortho", "orthometric"}
_DEGREES = {"lon", "long", "longitude", "lat", "latitude", "deg", "degree", "degrees"}
_UNKNOWN_UNITS = {"cm", "km", "in", "inch", "inches", "yd", "dm"}


@dataclass(frozen=True)
class Layout:
    format: RowFormat
    header: list[str]
    above: list[Line]
    """The titles, comments and header."""
    first_line: int
    counted: bool
    """Whether each scan starts with its number of points, as in PTS."""

    @contextmanager
    def lines(self) -> Iterator[Iterator[Line]]:
        """One line for each row or count."""
        path, notes = self.format.path, Counter[str]()
        with reading(path), text_lines(path) as every:
            below = dropwhile(lambda line: line[0] < self.first_line, every)
            yield _records(below, self.format, notes)
        for note, count in notes.items():
            warn(f"In {path}, {count:,} row(s) of numbers start with {note}.")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        with self.lines() as lines:
            for number, text in lines:
                if not (self.counted and COUNT.fullmatch(text)):
                    yield number, self.format.cells(number, text)

    def require_fitting_header(self, advice: str = "") -> None:
        """Names that do not pair off with the values would each label the wrong column."""
        usual = f"Put semicolons between the columns, or name them with {option('columns')}."
        names, values = len(self.header), self.format.description or 0
        # Between spaces, "Point ID" looks like two names, and leaves the last column empty.
        spaced = self.format.delimiter is None and names == self.format.width
        if 0 < names < values or (spaced and not any(cells[-1] for _, cells in self.rows())):
            raise InputError(
                f"{self.format.path} has {names} names in its header but {values} values in a row. "
                f"{advice or usual}"
            )


def find_layout(path: Path) -> Layout:
    """Settle the layout from the first lines. Its rows are those with at least three numbers."""
    with reading(path), text_lines(path) as lines:
        head = list(islice(lines, SAMPLE_LINES))
        delimiter = _delimiter(path, [text for _, text in head])
        sample = _records(chain(head, lines), RowFormat(path, 0, delimiter), Counter())
        table = {number: split(text, delimiter) for number, text in islice(sample, SAMPLE_LINES)}
    rows = {number: cells for number, cells in table.items() if _is_row(cells)}
    if not rows and count_axes(header := split(head[-1][1] if head else "", ",")) == 3:
        return Layout(RowFormat(path, len(header), ","), header, head, head[-1][0] + 1, False)
    shape = _row_format(path, list(rows.values()), delimiter)

    # A title may have numbers too, but not in the rows' pattern.
    first_row = min(
        n for n, row in rows.items() if len(row) == shape.width or _end(row) == shape.description
    )
    above = [line for line in head if line[0] < first_row]
    last_title, header = _header(above, delimiter, shape.width)
    for number, cells in [item for item in table.items() if item[0] > last_title]:
        counted = bool(COUNT.fullmatch(",".join(cells)))
        if number == first_row or not _is_title(cells, bool(header)):
            break
        last_title = number
        for column, unit in enumerate(cells if len(cells) == len(header) else ()):
            if all(axis_of(f"{header[column]} {unit}")):  # A row of units.
                header[column] += f" {unit}"
    require_few_fields(path, width := max(shape.width, len(header)))
    return Layout(replace(shape, width=width), header, above, last_title + 1, counted)


def _records(lines: Iterator[Line], shape: RowFormat, notes: Counter[str]) -> Iterator[Line]:
    """Leave out comments, and join the lines of a quoted cell."""
    last = (0, "")
    for line in lines:
        text = line[1]
        if ("#" in text or "/" in text) and (mark := _COMMENT.match(text)):
            cells = split(text[mark.end() :], shape.delimiter)
            if not _is_row(cells) or shape.description == 3 < _end(cells):
                continue  # Among bare x, y and z, "# origin 1 2 3" is no point.
            if not (_POINT_NAME.match(text) and _is_row(cells[1:])) or has_decimals(cells[0]):
                notes["# or //, and are left out as comments"] += 1
                continue
            notes["a name such as #P1, and are read. Delete any that are comments"] += 1
        if '"' in text:
            if text.count('"') % 2:
                line = _joined(line, lines, shape)
            elif text[1] == '"' and not text.strip(BLANKS + '"'):
                continue
        yield (last := line)
    if _TOTAL.match(last[1]):
        raise shape.refusal(last[0], "is a total, not a point")


def _joined(line: Line, lines: Iterator[Line], shape: RowFormat) -> Line:
    number, text = line
    mark = shape.delimiter or " "
    while "\n" in next(csv.reader([text + "\n"], delimiter=mark, skipinitialspace=True))[-1]:
        _, more = next(lines, (0, ""))
        # A stray quote, such as a ditto mark, would swallow the points below it.
        if not more or len(text) > MAX_LINE or _is_row(more.split('"')[0].split(shape.delimiter)):
            raise shape.refusal(number, "has a quote that is not closed")
        text += " " + more
    return number, text


def _delimiter(path: Path, texts: list[str]) -> str | None:
    """The separator that gives the most rows of one width."""
    if any(map(_RASTER.match, texts[:10])):
        raise InputError(
            f"{path} is an ASCII raster (an ESRI, GRASS or Surfer grid), not a list of points. "
            "Export its cells as x, y and z, without those that have no data."
        )
    for text in texts:  # Before any time is spent on them.
        require_few_fields(path, len(re.findall(r"\d+", text)) // 3)
    texts = [text for text in texts if _POINT_NAME.match(text) or not _COMMENT.match(text)][-200:]

    if 2 * len(grouped := list(filter(None, map(_grouped_number, texts)))) >= max(len(texts), 1):
        raise InputError(f"{path} has {grouped[0]!r}. Save it with no thousands separators.")

    def regular_rows(mark: str | None) -> int:
        rows = filter(_is_row, (split(text, mark) for text in texts))
        return max(Counter(map(len, rows)).values(), default=0)

    # Tabs that always come in runs only line the columns up.
    tabbed = any(re.search(r"[^\t]\t[^\t]", text) for text in texts)
    delimiter = max([*(",;|\t" if tabbed else ",;|"), None], key=regular_rows)
    if delimiter is None:
        for text in texts:
            group = _SPACED_THOUSANDS.search(text)
            if group and (group[1] != " " or text.count("\t") >= 2):
                raise InputError(f"{path} has {group[0]!r}. Save it with no thousands separators.")
    return delimiter


def _grouped_number(text: str) -> str | None:
    """The first coordinate of a line that has thousands separators. An id may look like one."""
    cells = re.findall(r'[^\s;|"]*\d', text.replace('",', '" ').replace(',"', ' "'))
    named = len(cells) > 3 and len(set(re.findall(r"\D", cells[0]))) == 1
    return next(filter(_GROUPED.fullmatch, cells[named : named + 3]), None) if cells[2:] else None


def _is_row(cells: list[str]) -> bool:
    return sum(1 for cell in cells if is_number(cell.strip())) >= 3


def _end(row: list[str]) -> int:
    """The first column after the coordinates that holds no number."""
    third = [column for column, cell in enumerate(row) if is_number(cell)][2]
    return next((n for n in range(third, len(row)) if not is_number(row[n])), len(row))


def _row_format(path: Path, rows: list[list[str]], delimiter: str | None) -> RowFormat:
    if not rows:
        raise InputError(
            f"{path} has no points: none of its first lines holds three plain numbers. "
            "Save x, y and z for one point on each line, with no thousands separators or units."
        )
    description, width = mode(map(_end, rows)), mode(map(len, rows))
    if len({len(row) for row in rows if _end(row) == description}) > 1:
        # Some rows have a description, and between spaces all its words are one column.
        width = max(description + 1, width if delimiter else 0)
    numbers = list(filter(is_number, chain.from_iterable(rows)))
    commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
    decimal_comma = len(commas) > len(points)
    if decimal_comma and delimiter == "," and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"{path} has {commas[0]!r}, whose comma may mark decimals or thousands. "
            "Save it with decimal points and no thousands separators."
        )
    advice = (
        f"Correct the line; or, if the columns are misread, name them with {option('columns')}."
    )
    return RowFormat(path, width, delimiter, decimal_comma, description, advice=advice)


def _header(above: list[Line], delimiter: str | None, width: int) -> tuple[int, list[str]]:
    """The last line that names the axes, even a comment; or else a line of words in each column."""
    for number, text in reversed(above):
        names = re.sub(r"^\s*(#+|//)\s*(columns?\s*:|fields\s*:?)?", "", text, flags=re.I)
        for mark in (delimiter, "\t", ",", ";", None):
            # Keep a unit with its heading: X (m)
            cells = split(names if mark else re.sub(r"(?<=\S) (?=[(\[])", "", names), mark)
            fits = len(cells) == width or not _COMMENT.match(text)
            if fits and count_axes(cells) == 3 and not any(map(is_number, cells[:3])):
                return number, cells
    for number, text in above[-3:] if delimiter else ():
        cells = split(text, delimiter)
        full = sum(map(bool, cells)) >= max(3, width - 1)
        if full and _is_title(cells, False) and not _COMMENT.match(text):
            return number, cells
    return 0, []


def _is_title(cells: list[str], under_header: bool) -> bool:
    """A spoilt first row is no title: it must be reported."""
    worded = not under_header and any(cell and not re.search(r"\d", cell) for cell in cells)
    measured = sum(1 for cell in cells if has_decimals(cell))
    return measured < 2 and (worded or not any(map(is_number, cells)))


def axis_of(heading: str) -> tuple[str | None, str, str | None]:
    """The axis that a heading such as ``Easting (ft)`` names, its word for it, and its unit."""
    words = words_of(heading.casefold())
    word, *others = [word for word in words if word not in _FILLER] or [""]
    rest = "".join(others)
    unit = "degree" if rest in _DEGREES else rest if rest in _UNKNOWN_UNITS else unit_named(rest)
    axis = _AXIS_OF.get(word) if unit or not rest else None
    return axis, word, "degree" if word in _DEGREES else unit


def count_axes(headings: list[str]) -> int:
    return len({axis_of(heading)[0] for heading in headings} - {None})
