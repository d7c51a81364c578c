"""Sizes, shares, places and lists as text. A value beside a limit is never rounded across it."""

import math
from collections.abc import Callable, Collection, Sequence

from pointsure.core.fields import LOA_LIMITS_MM

_COMPASS = "east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"
_SLANTED = math.tan(math.pi / 8)
"""A part of a movement is named if it is at least this share of the other."""


def number(value: float | None, decimals: int = 2, limits: Collection[float] = ()) -> str:
    if value is None or math.isnan(value):
        return "-"
    for _ in range(3):
        decimals += round(value, decimals) in limits and round(value, 9) not in limits
    return f"{round(value, decimals) + 0:,.{decimals}f}"


def mm(size_mm: float | None, tolerance_mm: float | None = None) -> str:
    """To a tenth of a millimetre, or finer for small sizes."""
    size = abs(size_mm or 0)
    passed = [limit for limit in (*LOA_LIMITS_MM.values(), tolerance_mm) if limit and limit < size]
    return number(size_mm, _decimals(size), passed)


def plain_mm(size_mm: float | None) -> str:
    """The same, for a size that no limit grades."""
    return number(size_mm, _decimals(abs(size_mm or 0)))


def _decimals(size_mm: float) -> int:
    return 1 if size_mm >= 1 or not size_mm else 2 if size_mm >= 0.2 else 3


def percent(share: float | None) -> str:
    if share is None or math.isnan(share):
        return "-"
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{number(100 * share, 1, [95] if share < 0.95 else [])}%"


def percent_range(least: float, most: float) -> str:
    """One share if both ends read the same, and else both."""
    low, high = percent(least), percent(most)
    return low if low == high else f"{low} to {high}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 3 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def sentences(*parts: str) -> str:
    """Join those that are not empty."""
    return " ".join(filter(None, parts))


def place(xyz: Sequence[float]) -> str:
    """Plain enough to paste into other software."""
    return ", ".join(f"{round(value, 2) + 0:.2f}" for value in xyz)


def direction_of(vector: Sequence[float]) -> str:
    """East is along x, and north along y."""
    x, y, rise = vector
    level = math.hypot(x, y)
    words = ["up" if rise > 0 else "down"] if abs(rise) >= _SLANTED * level else []
    if level > _SLANTED * abs(rise):
        words.append(_COMPASS[round(4 * math.atan2(y, x) / math.pi) % 8])
    return " and ".join(words)


def corners(low: Sequence[float], high: Sequence[float]) -> tuple[str, str]:
    """From where to where a box runs. It is rounded outwards, so it still holds every point."""
    decimals = 2 if max(b - a for a, b in zip(low, high, strict=True)) >= 0.1 else 3
    steps = 10**decimals

    def corner(xyz: Sequence[float], outwards: Callable[[float], int]) -> str:
        return ", ".join(f"{outwards(round(each * steps, 4)) / steps:.{decimals}f}" for each in xyz)

    return corner(low, math.floor), corner(high, math.ceil)
