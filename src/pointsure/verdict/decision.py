"""The one place where a result is decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import betaincinv

from pointsure.stats.metrics import LEVEL

Result = Literal["pass", "fail", "undecided"]

CLEARLY_BAD = 0.8
"""A part with a smaller share within the tolerance fails the whole delivery."""

_ROUNDING = 1e-7
"""Sums of 32-bit chances miss an exact 95% by up to this."""


@dataclass(frozen=True)
class Share:
    """The range in which the share of something within the tolerance lies.

    That is the whole scan, a part of it, or anything else that evidence judges by itself.
    """

    least: float
    most: float
    required: bool = True
    """It must reach 95%. Otherwise it counts only if it is clearly bad."""
    points: float = float("inf")
    """How many points the range rests on. A few may all be bad by chance."""


def decide(shares: Sequence[Share]) -> Result:
    """Any share that is surely too low fails. A pass needs every required one, beyond doubt."""
    if any(fails(shares)):
        return "fail"
    required = [each for each in shares if each.required]
    earned = required and all(each.least >= LEVEL - _ROUNDING for each in required)
    return "pass" if earned else "undecided"


def fails(shares: Sequence[Share]) -> list[bool]:
    """Mark the shares that fail. The confidence of 95% holds across all the optional ones."""
    risk = (1 - LEVEL) / max(sum(not each.required for each in shares), 1)
    return [
        each.most < LEVEL - _ROUNDING if each.required else _upper_limit(each, risk) < CLEARLY_BAD
        for each in shares
    ]


def _upper_limit(share: Share, risk: float) -> float:
    """Clopper and Pearson's."""
    if share.most >= CLEARLY_BAD or share.points == float("inf"):
        return share.most
    within = share.most * share.points
    return float(betaincinv(within + 1, share.points - within, 1 - risk))
