"""How a text file is laid out, from its first lines: separator, decimal mark, header and title."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.formats.base.reader import require_few_fields
from pointsure.formats.text import columns as text_columns
from pointsure.formats.text.columns import SKIP, Columns, ambiguous, axis_of, names_axes
from pointsure.formats.text.rows import COMMENT, NUMBER, Line, RowFormat, split, without_comments

SAMPLE_LINES = 1000
COUNT = re.compile(r"\s*(\d{1,15})[\s,;]*", re.ASCII)
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d]{3}")
_ADVICE = "Correct the line; or, if the columns are misread, name them with --columns."


@dataclass(frozen=True)
class TextLayout:
    first_line: int
    counted: bool
    """Whether each scan starts with its number of points, as in PTS."""
    rows: RowFormat
    columns: Columns


def find_layout(path: Path, sample: list[Line], option: str | None) -> TextLayout:
    lines = list(without_comments(iter(sample)))
    for _, text in lines:  # Before any time is spent on them.
        require_few_fields(path, len(_DIGITS.findall(text)) // 3)
    likely = [text for _, text in lines if len(_DIGITS.findall(text)) >= 3]
    # Lines without words are the surest not to be a title.
    surest = [text for text in likely if not _WORD.search(text)] or likely[len(likely) // 2 :]
    delimiter = _delimiter(surest[-200:] or [text for _, text in lines[-1:]])
    table = {number: split(text, delimiter) for number, text in lines}
    counts = {number: sum(map(_is_number, cells)) for number, cells in table.items()}
    widths = Counter(len(table[number]) for number in table if counts[number] >= 3)
    if not widths and lines and names_axes(headings := split(lines[-1][1], ",")) == 3:
        return _without_points(path, lines[-1][0], headings)
    if not widths:
        example = f" (such as {likely[-1].strip()[:60]!r})" if likely else ""
        raise InputError(
            f"{path} has no points: none of its first lines{example} holds three plain numbers. "
            "Save x, y and z for one point on each line, with no thousands separators or units."
        )
    width = widths.most_common(1)[0][0]
    require_few_fields(path, width)

    # No header comes after a point, though a title may have numbers too.
    points = (
        number
        for number, cells in table.items()
        if counts[number] >= 3 and (len(cells) == width or counts[number] == sum(map(bool, cells)))
    )
    latest = next(points)
    header_line, headings = _header([line for line in sample if line[0] < latest], delimiter, width)
    below = (number for number in table if number > header_line)
    start = next((n for n in below if _may_be_a_point(table[n], width)), latest)
    above = [line for line in lines if header_line < line[0] < start]
    counted = bool(above and COUNT.fullmatch(above[-1][1]))
    rows = [cells for number, cells in table.items() if number >= start and counts[number] >= 2]
    width = _without_remark(rows, width) if delimiter is None else width
    rows = [[*cells, ""][:width] for cells in rows if len(cells) >= width - 1]
    cells = [list(column) for column in zip(*rows, strict=True)] or [[]] * width

    if option is not None:
        columns = text_columns.from_option(path, option, width)
    elif header_line:
        columns = _from_header(path, headings, cells, above[: len(above) - counted], delimiter)
    else:
        before = [line for line in sample if line[0] < start]
        _check_unknown_header(path, before[-2 - counted :], delimiter, width)
        columns = text_columns.from_values(path, cells, delimiter)
    names, texts = text_columns.finished(columns, cells)
    if texts:
        warn(f"Only numbers are kept, so {', '.join(texts)} of {path} is left out.")
    row_format = RowFormat(
        path,
        width,
        delimiter,
        _decimal_comma(path, [cells[names.index(axis)] for axis in "xyz"], delimiter),
        frozenset(number for number, name in enumerate(names) if name == SKIP),
        tuple(map(names.index, "xyz")),
        _ADVICE,
    )
    columns = Columns(names, columns.horizontal_unit, columns.vertical_unit)
    return TextLayout(above[-1][0] if counted else start, counted, row_format, columns)


def _without_points(path: Path, header_line: int, headings: list[str]) -> TextLayout:
    columns = text_columns.from_headings(path, headings)
    rows = RowFormat(path, len(headings), ",", coordinates=tuple(map(columns.names.index, "xyz")))
    return TextLayout(header_line + 1, False, rows, columns)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _may_be_a_point(cells: list[str], width: int) -> bool:
    """A spoilt first row must be reported, not passed over as a title."""
    numbers = list(filter(_is_number, cells))
    measured = sum(not number.isdigit() for number in numbers)
    if len(cells) == width and all(_DIGITS.search(cell) for cell in cells if cell):
        return len(numbers) >= 1
    return len(numbers) >= 2 and (len(cells) == width or _is_number(cells[0]) or measured >= 3)


def _delimiter(texts: list[str]) -> str | None:
    def most(answers: list[bool]) -> bool:
        return 2 * sum(answers) > len(answers)

    for mark in ";|":
        if most([text.count(mark) >= 2 for text in texts]):
            return mark
    if most([text.strip().count("\t") >= 2 for text in texts]):
        # Tabs that only line the columns up come in varying numbers.
        ragged = len({text.count("\t") for text in texts}) > 1
        if ragged and len({len(text.split()) for text in texts}) == 1:
            return None
        if not most([",\t" in text for text in texts]):
            return "\t"
    by_comma, by_space = (
        sum(sum(map(_is_number, split(text, mark))) >= 3 for text in texts) for mark in (",", None)
    )
    return "," if by_comma >= by_space else None


def _without_remark(rows: list[list[str]], width: int) -> int:
    """Between spaces, a description of several words at the end of a row is one column."""
    words = [
        next((n for n, cell in enumerate(cells[3:], 3) if not _is_number(cell)), len(cells))
        for cells in rows
    ]
    ragged = len({len(cells) for cells in rows}) > 1
    described = any(n < len(cells) for n, cells in zip(words, rows, strict=True))
    return words[0] + 1 if ragged and described and len(set(words)) == 1 else width


def _header(above: list[Line], delimiter: str | None, width: int) -> tuple[int, list[str]]:
    """The last line that names the axes, though a comment or under another separator."""
    for number, text in reversed(above):
        comment = COMMENT.match(text)
        text = re.sub(r"^\s*(#+|//)\s*(columns?\s*:|fields\s*:?)?", "", text, flags=re.I)
        for mark in (delimiter, ",", ";", "\t", None):
            # Keep a unit with its heading: X (m)
            cells = split(text if mark else re.sub(r"(?<=\S) (?=[(\[])", "", text), mark)
            fits = len(cells) == width or not comment
            if fits and names_axes(cells) == 3 and not any(map(_is_number, cells[:3])):
                return number, cells
    return 0, []


def _from_header(
    path: Path,
    headings: list[str],
    cells: list[list[str]],
    below: list[Line],
    delimiter: str | None,
) -> Columns:
    while len(headings) > len(cells) and not headings[-1]:
        headings = headings[:-1]
    if len(headings) > len(cells) or any(map(any, cells[len(headings) :])):
        hint = ". If a comma also marks decimals or thousands, save it with semicolons instead"
        raise ambiguous(
            path,
            f"has {len(headings)} names in its header but {len(cells)} values in a row"
            + hint * (delimiter == "," and len(cells) > len(headings)),
        )
    headings = headings + [""] * (len(cells) - len(headings))
    for number, text in below:
        row = split(text, delimiter)
        if any(map(_is_number, row)):
            raise InputError(f"{path}, line {number:,}, is not a whole point. {_ADVICE}")
        for column, unit in enumerate(row if len(row) == len(headings) else ()):  # A row of units.
            axis, _, stated = axis_of(f"{headings[column]} {unit}")
            if axis and stated:
                headings[column] += f" {unit}"
    return text_columns.from_headings(path, headings)


def _check_unknown_header(path: Path, above: list[Line], delimiter: str | None, width: int) -> None:
    """Columns under names that are not understood may be in any order."""
    for number, text in above:
        quoted = f"line {number:,}, {text.strip()[:80]!r},"
        cells = [] if COMMENT.match(text) else split(text, delimiter)
        full = delimiter is not None and sum(map(bool, cells)) >= max(3, width - 1)
        places = {axis_of(word)[0]: n for n, word in enumerate(re.split(r"[\W_]+", text))}
        north_first = places.get("y", len(text)) < places.get("x", 0)
        if full or north_first or names_axes(cells) >= 2:
            raise ambiguous(path, f"has a header on {quoted} whose x, y and z are not clear")
        if len(cells) == width:
            warn(f"In {path}, {quoted} is taken for a title. If it is a header, give --columns.")


def _decimal_comma(path: Path, coordinates: list[list[str]], delimiter: str | None) -> bool:
    cells = [cell for column in coordinates for cell in column if _is_number(cell)]
    commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
    if delimiter != ",":
        return len(commas) > len(points)
    if commas and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise InputError(
            f"{path} has {commas[0]!r}, whose comma may mark decimals or thousands. "
            "Save it with decimal points and no thousands separators."
        )
    return len(commas) > len(points)
