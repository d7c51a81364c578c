"""A summary as text, for the terminal and for ``print``."""

from typing import TYPE_CHECKING

from pointsure.reporting import text

if TYPE_CHECKING:
    from pointsure.summaries.run import Summary


def describe(summary: "Summary", details: bool = False) -> str:
    """Return what the command prints for this summary. ``details`` adds every table."""
    return text.describe(summary)
