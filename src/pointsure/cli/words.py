"""Pieces of text that several commands' summaries share."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pointsure.formats.units import Frame
    from pointsure.jobs.pairs import ReferenceRecord
    from pointsure.jobs.scans import CloudRecord

_WIDTH, _INDENT = 100, 11
_METHODS = {"c2c": "its nearest point", "plane": "its local plane", "mesh": "its surface"}


def entry(label: str, text: str) -> str:
    """A labelled paragraph. Paths are never broken."""
    lines = textwrap.wrap(text, _WIDTH - _INDENT, break_long_words=False, break_on_hyphens=False)
    return label.ljust(_INDENT) + ("\n" + " " * _INDENT).join(lines)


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
    return entry("Reference", f"{reference.name}: {size}; distances are to {how}")


def wrote(paths: Sequence[Path]) -> Iterator[str]:
    if paths:
        yield from ["", entry("Wrote", ", ".join(map(str, paths)))]
