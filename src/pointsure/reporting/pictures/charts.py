"""Axes and histograms, as places in per cent. The page draws them, so their text stays text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Tick = tuple[float, str]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 3)

    def ticks(self, most: int, suffix: str = "") -> list[Tick]:
        step = round_up((self.high - self.low) / most, (1, 2, 5, 10))
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [
            (self.at(n * step), f"{n * step:.{decimals}f}{suffix}".replace("-", "−"))
            for n in range(first, last + 1)
        ]


@dataclass(frozen=True)
class Bars:
    across: Axis
    up: Axis
    bars: list[tuple[float, float, float, float]]
    """The middle value of each, then its left edge, width and height."""


def histogram(edges: Sequence[float], counts: Sequence[int], total: int, reach: float = 0) -> Bars:
    """Heights are shares of ``total``. The axis goes on to ``reach``, if that is near."""
    shares = [100 * count / total for count in counts]
    across = Axis(edges[0], max(edges[-1], 1.04 * reach if reach < 3 * edges[-1] else 0))
    up = Axis(0, 1.12 * max(shares) or 1)
    bars = [
        ((low + high) / 2, across.at(low), across.at(high) - across.at(low), up.at(share))
        for low, high, share in zip(edges, edges[1:], shares, strict=False)
    ]
    return Bars(across, up, bars)


def round_up(value: float, steps: Sequence[float] = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)) -> float:
    """The next number that looks round."""
    power = 10.0 ** math.floor(math.log10(value))
    return round(next(s * power for s in steps if s * power >= value * (1 - 1e-9)), 12)
