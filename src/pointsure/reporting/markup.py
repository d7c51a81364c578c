"""What the page adds to every section's HTML: links for the contents, and labels for phones.

Users' text has been escaped by then, so each tag that these patterns find is a template's own.
"""

import re
from collections.abc import Iterable
from itertools import zip_longest

from markupsafe import Markup

_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)
_PHONE_LETTERS, _LEAST_LETTERS = 30, 7
"""What a phone has room for beside the first column, and what the narrowest column takes."""


def link_headings(sections: Iterable[str]) -> tuple[list[Markup], dict[str, str]]:
    """Give each heading an id and a link to the contents. Return also the headings by id."""
    contents: dict[str, str] = {}

    def linked(heading: re.Match[str]) -> str:
        name = f"part-{len(contents) + 1}"
        contents[name] = _text(heading[1])
        return f'<h2 id="{name}">{heading[1]} <a class="screen" href="#contents">Contents</a></h2>'

    return [Markup(re.sub(r"<h2>(.*?)</h2>", linked, each)) for each in sections], contents


def is_wide(table: str) -> bool:
    """Whether some of its columns would be off a phone's screen."""
    rows = [_CELL.findall(row)[1:] for row in _ROW.findall(str(table).rpartition("</thead>")[2])]
    columns = zip_longest(*([len(_text(cell[2])) + 1 for cell in row] for row in rows), fillvalue=0)
    return sum(max(*letters, _LEAST_LETTERS) for letters in columns) > _PHONE_LETTERS


def label_cells(table: str) -> Markup:
    """Give each cell the title of its column, so that a row can be shown as a card."""
    head, end, body = str(table).rpartition("</thead>")
    levels = [
        [_text(text) for _, options, text in _CELL.findall(row) for _ in range(_span(options))]
        for row in _ROW.findall(head)
    ]
    titles = [": ".join(filter(None, parts)) for parts in zip_longest(*levels)]

    def labelled_row(row: re.Match[str]) -> str:
        column = 0

        def labelled(cell: re.Match[str]) -> str:
            nonlocal column
            title = Markup.escape("".join(titles[column : column + 1]))
            column += _span(cell[2])
            long = " data-long" * (len(_text(cell[3])) > 16)
            return f'<{cell[1]}{cell[2]} data-title="{title}"{long}>{cell[3]}</{cell[1]}>'

        return _CELL.sub(labelled, row[0])

    return Markup(head + end + _ROW.sub(labelled_row, body))


def _span(options: str) -> int:
    return int(found[1]) if (found := re.search(r'colspan="(\d+)"', options)) else 1


def _text(html: str) -> str:
    return Markup(html.replace("<br>", " ")).striptags()
