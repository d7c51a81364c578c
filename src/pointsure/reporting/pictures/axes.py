"""Axes, as places in per cent. The page draws them, so their text stays text."""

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


def round_up(value: float, steps: Sequence[float] = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)) -> float:
    """The next number that looks round."""
    power = 10.0 ** math.floor(math.log10(value))
    return round(next(s * power for s in steps if s * power >= value * (1 - 1e-9)), 12)
