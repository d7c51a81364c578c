"""A document as text, for the terminal and for ``print``."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from pointsure.core.errors import option, printable
from pointsure.core.words import listed, sentences
from pointsure.reporting.document import (
    Block,
    Cautions,
    Document,
    Facts,
    Folded,
    Histogram,
    Jump,
    Note,
    Pair,
    Paragraph,
    Section,
    Span,
    Style,
    Table,
    Text,
    Verbatim,
    pieces,
)
from pointsure.reporting.subjects import files
from pointsure.summaries.run import Summary

MOST_LINES, WIDTH = 20, 100
"""With five lines of warnings, a short answer fills one screen."""

_INDENT = 11
_WORST = 3
_LIMITS = "Limits"
_MANY_FILES = 6
_BARS, _BAR_WIDTH = 16, 50
_UNPRINTED: tuple[Style, ...] = ("aside", "page", "turning")

Rows = dict[str, list[str]]
"""Lines of text, by the label that stands before the first."""


def describe(summary: Summary, details: bool = False) -> str:
    """Return what the command prints for this summary. ``details`` adds every table."""
    document = files.document_of(summary)
    if document is None:
        # Loaded late, so that ``info`` does not wait for every subject to load.
        from pointsure.reporting.contents import document_of
        from pointsure.reporting.results import Results

        document = document_of(Results([summary]))
    return "\n".join(_in_full(document) if details else _in_short(document))


def _in_short(document: Document) -> list[str]:
    """Run sentences together, and then give up findings, until the answer fits."""
    pointer = [f"{_details()} gives the rest, with every table."] if document.sections else []
    room = MOST_LINES - len(pointer)
    for run_in, findings in ((False, _WORST), (True, _WORST), (True, 2), (True, 1)):
        rows = _answer(document, short=True, run_in=run_in, most_findings=findings)
        if _height(rows) <= room:
            break
    while _height(rows) > room:
        _cut_one_line(rows)
    return [*_labelled(rows), *pointer]


def _height(rows: Rows) -> int:
    return sum(map(len, rows.values()))


def _cut_one_line(rows: Rows) -> None:
    """Very long names can bring it to this. What limits the result is cut last, and says so."""
    others = [label for label, lines in rows.items() if len(lines) > 1 and label != _LIMITS]
    label = max(others, key=lambda each: len(rows[each]), default=_LIMITS)
    mark = f" ... THERE ARE MORE LIMITS: see {_details()}." if label == _LIMITS else " ..."
    rows[label].pop()
    rows[label][-1] = rows[label][-1][: WIDTH - _INDENT - len(mark)] + mark


def _in_full(document: Document) -> Iterator[str]:
    yield from _labelled(_answer(document, short=False, run_in=False, most_findings=None))
    for remark in document.answer.remarks:
        yield from _wrapped(_plain(remark), WIDTH)
    for section in document.sections:
        yield from _section(section)


def _answer(document: Document, short: bool, run_in: bool, most_findings: int | None) -> Rows:
    def lines(items: Sequence[Text], together: bool = False) -> list[str]:
        texts = [_plain(item, (*_UNPRINTED, "more") if short else _UNPRINTED) for item in items]
        texts = [sentences(*texts)] if together else texts
        return [line for text in texts for line in _wrapped(text, WIDTH - _INDENT, elide=short)]

    answer = document.answer
    title = (answer.result or "Result").upper()
    rows = {title: lines([answer.sentence, answer.detail], run_in)}
    rows |= {label: lines(items) for label, items in answer.facts.items()}
    rows["Rests on"] = lines(answer.rests_on, short)
    for card in answer.cards:
        figures = "; ".join(f"{name} {value}" for name, value in card.figures.items())
        label = "Checked" if card.id == "checked" else card.title
        rows[label] = lines([f"{card.extent}: {figures}"])
    rows["Found"] = lines(answer.findings[:most_findings])
    rows[_LIMITS] = lines(answer.limits, run_in)
    rows["Next"] = lines(answer.next_steps, run_in)
    rows["Wrote"] = lines([_files(document.written, short)])
    return rows


def _files(paths: Sequence[Path], short: bool) -> str:
    """Many files of one kind in one folder, such as tiles or tables, are only counted."""
    counts = Counter((path.parent, path.suffix) for path in paths)
    names: dict[str, list[str]] = {}
    for path in paths:
        if (count := counts[path.parent, path.suffix]) > _MANY_FILES:
            names[f"{count:,} {path.suffix} files in {path.parent}"] = []
        elif short and (main := next((n for n in names if str(path).startswith(f"{n}.")), None)):
            names[main].append(str(path).removeprefix(main))
        else:
            names[str(path)] = []
    return ", ".join(
        f"{name} (with its {listed(beside)})" if beside else name for name, beside in names.items()
    )


def _labelled(rows: Rows, indent: int = _INDENT) -> Iterator[str]:
    for label, lines in rows.items():
        for number, line in enumerate(lines):
            yield ("" if number else label).ljust(indent) + line


def _section(section: Section) -> Iterator[str]:
    lines = []
    for group in section.groups:
        if body := [line for block in group.blocks for line in _block(block)]:
            lines += ["", _plain(group.title), *body[1:]] if group.title else body
    if lines:
        yield from ["", _plain(section.title).upper(), *lines[1:]]


def _block(block: Block) -> Iterator[str]:
    """Each block starts with an empty line. Pictures have no lines at all."""
    match block:
        case Paragraph(text) | Note(text):
            if lines := _wrapped(_plain(text), WIDTH):
                yield from ["", *lines]
        case Facts(facts):
            indent = max(_INDENT, *(len(label) + 2 for label in facts))
            rows = {label: _wrapped(_plain(text), WIDTH - indent) for label, text in facts.items()}
            yield from ["", *_labelled(rows, indent)]
        case Cautions(title, items):
            yield from ["", f"{title}:"]
            for item in items:
                yield from _labelled({"-": _wrapped(_plain(item), WIDTH - 2)}, 2)
        case Verbatim(text):
            yield from ["", *printable(text).splitlines()]
        case Table():
            yield from _table(block)
        case Histogram():
            yield from _histogram(block)
        case Pair(blocks) | Folded(_, blocks):
            for each in blocks:
                yield from _block(each)


def _table(table: Table) -> Iterator[str]:
    """Columns for which there is no room follow below, beside the first column again."""
    body = [*table.rows, *filter(None, [table.total])]
    head = [list(map(_plain, table.headings)), list(map(_aside, table.headings))]
    if table.spanning:
        starts = dict(
            zip(accumulate(table.spanning.values(), initial=1), table.spanning, strict=False)
        )
        head.insert(0, [starts.get(number, "") for number in range(len(table.headings))])
    head = [row for row in head if any(row)]
    cells = [*head, *([_plain(cell) for cell in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for columns in _batches(widths):
        yield ""
        for row, given in zip(cells, [*([] for _ in head), *body], strict=True):
            justified = (
                (str.ljust if n in (0, *table.wordy) else str.rjust)(row[n], widths[n])
                for n in (0, *columns)
            )
            yield "  ".join(justified).rstrip()
            if columns[-1:] == [len(widths) - 1]:
                asides = "; ".join(filter(None, map(_aside, given)))
                yield from _labelled({"": _wrapped(asides, WIDTH - 4)}, 4)


def _batches(widths: Sequence[int]) -> list[list[int]]:
    """The columns after the first, as many at a time as fit beside it."""
    batches: list[list[int]] = [[]]
    for number in range(1, len(widths)):
        needed = widths[0] + sum(widths[each] + 2 for each in (*batches[-1], number))
        if batches[-1] and needed > WIDTH:
            batches.append([])
        if widths[number]:
            batches[-1].append(number)
    return batches


def _histogram(histogram: Histogram) -> Iterator[str]:
    edges, counts = histogram.edges_mm, histogram.counts
    step = -(-len(counts) // _BARS)
    bars = {f"under {edges[0]:g}": histogram.below} if histogram.below else {}
    for start in range(0, len(counts), step):
        stop = min(start + step, len(counts))
        bars[f"{edges[start]:g} to {edges[stop]:g}"] = sum(counts[start:stop])
    if histogram.above:
        bars[f"over {edges[-1]:g}"] = histogram.above
    most = max(*bars.values(), 1)
    rows = [[name, f"{n:,}", "#" * round(_BAR_WIDTH * n / most)] for name, n in bars.items()]
    yield from _table(Table("", [f"{histogram.title}, mm", "Points", ""], rows, wordy=[2]))


def _plain(text: Text, without: Collection[Style] = _UNPRINTED) -> str:
    """One line, in which a user's text cannot steer the terminal."""
    words = []
    for each in pieces(text):
        if isinstance(each, str):
            words.append(each)
        elif isinstance(each, Jump):
            words.append(each.text)
        elif isinstance(each, Span) and each.style not in without:
            words.append(f"`{each.text}`" if each.style == "code" else each.text)
    return printable("".join(words)).replace("\n", "\\n").strip()


def _aside(text: Text) -> str:
    spans = [each for each in pieces(text) if isinstance(each, Span) and each.style == "aside"]
    return _plain(list(spans), without=())


def _wrapped(text: str, width: int, elide: bool = False) -> list[str]:
    """A path is never broken. If it is wider than a line, it may lose its middle."""
    if elide:
        half = (width - 3) // 2
        words = text.split(" ")
        text = " ".join(w if len(w) <= width else f"{w[:half]}...{w[-half:]}" for w in words)
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _details() -> str:
    """The command has an option for them, and a ``Result`` has a method."""
    return flag if (flag := option("details")).startswith("-") else "details()"
