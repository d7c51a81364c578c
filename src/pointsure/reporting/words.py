"""Words and ways of writing that several sections share."""

import math
import re
from collections.abc import Callable, Sequence

from pointsure.verdict.loa import LEVELS
from pointsure.verdict.tally import Level

METHOD_NAMES = {
    "combined": "Combined",
    "nsa": "NSA-MC dropout",
    "mc": "MC dropout",
    "softmax": "Softmax",
}
GROUP_TITLES = {
    "measured": "Measured",
    "estimated": "Estimated, away from any reference",
    "unseen": "Estimated, near the reference but unseen by it",
    "not_applicable": "Neither measured nor estimated",
}
"""The groups of points in a verdict."""
REGION_BASES = {
    "measured": "measured",
    "estimated": "estimated bound",
    "internal": "noise and drift",
}
ERROR_SCORES = (
    ("rmse_mm", "Error: RMSE, mm", "mm"),
    ("mae_mm", "Error: mean absolute miss, mm", "mm"),
    ("medae_mm", "Error: median miss, mm", "mm"),
    ("r2", "Error: R², where 1 is perfect", "number"),
    ("p_at_10", "Error: right to 10 mm", "percent"),
    ("coverage_95", "Bound: held for (95% is wanted)", "percent"),
    ("median_bound_mm", "Bound: median, mm", "mm"),
    ("pinball_ratio", "Bound: relative pinball loss", "number"),
)
"""The name and the title of each, and the filter that writes it."""


def count(points: int) -> str:
    return f"{points:,d}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 3 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def place(xyz: Sequence[float]) -> str:
    """Plain enough to paste into other software."""
    return ", ".join(f"{value:.2f}" for value in xyz)


def corners(low: Sequence[float], high: Sequence[float]) -> tuple[str, str]:
    """From where to where a box runs. It is rounded outwards, so it still holds every point."""
    decimals = 2 if max(b - a for a, b in zip(low, high, strict=True)) >= 0.1 else 3
    steps = 10**decimals

    def corner(xyz: Sequence[float], outwards: Callable[[float], int]) -> str:
        return ", ".join(f"{outwards(round(each * steps, 4)) / steps:.{decimals}f}" for each in xyz)

    return corner(low, math.floor), corner(high, math.ceil)


def file_name(path: str) -> str:
    """The summary may come from either kind of system."""
    return re.split(r"[/\\]", path)[-1]


def level_reached(level: Level) -> int:
    """Without the model there is no percentile, and the bounds give a cautious level."""
    shares = [level.shares[each] for each in LEVELS]
    cautious = (each for n, each in enumerate(LEVELS, 1) if sum(shares[:n]) >= 0.95 - 1e-9)
    return int(level.loa or next(cautious))
