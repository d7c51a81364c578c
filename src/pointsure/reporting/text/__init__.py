"""A summary as text, for the terminal and for ``print``.

Each module of ``summaries`` has one of the same name here, whose ``TEXTS`` gives the lines for
each type.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pointsure.core.errors import printable

if TYPE_CHECKING:
    from pointsure.summaries.run import Summary


def describe(summary: "Summary") -> str:
    """Return what the command prints for this summary."""
    kind = type(summary)
    # Loaded late, so that ``info`` does not wait for the learners to load.
    texts = import_module(f"{__name__}.{kind.__module__.rpartition('.')[2]}").TEXTS
    return printable("\n".join(texts[kind](summary)))
