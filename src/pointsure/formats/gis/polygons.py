"""A polygon as well-known text, which fits in one cell of a table."""

import re
from collections.abc import Sequence

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError

_SPARE_DIGITS = 2
"""Past the length of the shortest side, so that rounding makes no sides cross."""


def polygon_text(rings: Sequence[Floats]) -> str:
    """Take closed (n, 2) rings, the outer one first."""
    shortest = min(np.hypot(*np.diff(ring, axis=0).T).min() for ring in rings)
    digits = max(_SPARE_DIGITS - int(np.floor(np.log10(shortest))), 0)
    texts = (", ".join(f"{x:.{digits}f} {y:.{digits}f}" for x, y in ring) for ring in rings)
    return f"POLYGON ({', '.join(f'({text})' for text in texts)})"


def polygon_rings(text: str) -> list[Floats]:
    """Undo ``polygon_text``."""
    try:
        rings = [
            np.array([pair.split() for pair in ring.split(",")], float).reshape(-1, 2)
            for ring in re.findall(r"\(([^()]+)\)", text)
        ]
    except ValueError:
        rings = []
    if not rings:
        raise InputError("An outline in the summary is damaged. Run its job again.")
    return rings
