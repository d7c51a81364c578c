"""What a section of the page must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures

Entries = dict[str, Any]


@dataclass(frozen=True)
class Section:
    template: str
    entries: Callable[[Findings, Pictures | None], Entries | None]
    """The template's own variables, or None if the page has no use for this section."""
    fields: Callable[[Findings], list[str]] = lambda _: []
    """The fields that its job wrote, for the pictures. A cloud may hold others, from older runs."""
