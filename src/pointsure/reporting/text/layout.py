"""Pieces of text that several commands' summaries share."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pointsure.formats.units import Frame
    from pointsure.summaries.inputs import CloudRecord, ReferenceRecord

_WIDTH, _INDENT = 100, 11
_METHODS = {"c2c": "its nearest point", "plane": "its local plane", "mesh": "its surface"}


def entry(label: str, text: str) -> str:
    """A labelled paragraph. Paths are never broken."""
    lines = textwrap.wrap(text, _WIDTH - _INDENT, break_long_words=False, break_on_hyphens=False)
    return label.ljust(_INDENT) + ("\n" + " " * _INDENT).join(lines)


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def class_label(names: Mapping[int, str], code: int) -> str:
    """The code of a class, with its name if it has one."""
    return f"{code} {names.get(code, '')}".strip()


def scan_entry(scan: "CloudRecord", frame: "Frame") -> str:
    dropped = f", after {sum(scan.dropped.values()):,} were dropped" * bool(scan.dropped)
    lines = (
        entry("Scan", f"{scan.name}: {scan.points:,} points{dropped}"),
        entry("Frame", frame.statement),
    )
    return "\n".join(lines)


def reference_entry(reference: "ReferenceRecord") -> str:
    size = (
        f"{reference.triangles:,} triangles"
        if reference.triangles
        else f"{reference.points:,} points"
    )
    how = _METHODS[reference.method or "c2c"]
    return entry("Reference", f"{reference.name}: {size}; distances are measured to {how}")


def wrote(paths: Sequence[Path]) -> Iterator[str]:
    """Many files of one kind in one folder, such as tiles or tables, are only counted."""
    counts = Counter((path.parent, path.suffix) for path in paths)
    many = {(at, end): f"{n:,} {end} files in {at}" for (at, end), n in counts.items() if n > 6}
    if names := dict.fromkeys(many.get((path.parent, path.suffix), str(path)) for path in paths):
        yield from ["", entry("Wrote", ", ".join(names))]


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    """Lay out rows in columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        (
            indent + "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        ).rstrip()
        for row in rows
    ]
