"""The distributions that a point's own error may have, each with an offset added to it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtr

SIGMAS_95 = 1.96
"""95% of normal errors are smaller than this many standard deviations."""

_TINY_MM = 1e-6


class Load(NamedTuple):
    """What comes on top of a point's own error. Each is a number, or one for each point."""

    across_mm: Any
    along_mm: Any
    """The offset across the surface, and along it."""
    spread_mm: Any
    """The standard deviation of a further, normal error."""


class Tail(Protocol):
    @property
    def rank(self) -> int:
        """Of several tails for one point, the lowest rank gives the best estimate."""

    def chance(self, size_mm: Any, load: Load, tolerance_mm: Any) -> Any:
        """The chance that the whole error is within the tolerance."""

    def bound_mm(self, size_mm: Any, load: Load) -> Any:
        """The 95th percentile of the whole error."""


@dataclass(frozen=True)
class Exact:
    """The size is the point's own error."""

    rank: int = 0

    def chance(self, size_mm: Any, load: Load, tolerance_mm: Any) -> Any:
        across_mm, along_mm, spread_mm = load
        if not np.any(across_mm):
            return _normal_chance(spread_mm, along_mm, room_mm(tolerance_mm, size_mm))
        limit_mm = room_mm(tolerance_mm, along_mm)
        sides = (_normal_chance(spread_mm, across_mm + s * size_mm, limit_mm) for s in (1, -1))
        return sum(sides) / 2

    def bound_mm(self, size_mm: Any, load: Load) -> Any:
        along_mm = bound_with_offset(SIGMAS_95 * load.spread_mm, load.along_mm)
        return np.hypot(size_mm + load.across_mm, along_mm)


@dataclass(frozen=True)
class Normal:
    """The size is the 95% bound of a normal error."""

    rank: int = 2

    def chance(self, size_mm: Any, load: Load, tolerance_mm: Any) -> Any:
        size_mm, across_mm, along_mm = folded(size_mm, load)
        return _normal_chance(size_mm / SIGMAS_95, across_mm, room_mm(tolerance_mm, along_mm))

    def bound_mm(self, size_mm: Any, load: Load) -> Any:
        size_mm, across_mm, along_mm = folded(size_mm, load)
        return np.hypot(bound_with_offset(size_mm, across_mm), along_mm)


def folded(bound_mm: Any, load: Load) -> tuple[Any, Any, Any]:
    """Take the spread into a random error's bound. Return that, and the offset across and along.

    The spread may run along the offset, so as far as it rules, the offset counts as across.
    """
    across_mm, along_mm, spread_mm = load
    if not np.any(spread_mm):
        return bound_mm, across_mm, along_mm
    wider_mm = np.hypot(bound_mm, SIGMAS_95 * spread_mm)
    own = (bound_mm / np.maximum(wider_mm, _TINY_MM)) ** 2
    return wider_mm, np.sqrt(across_mm**2 + (1 - own) * along_mm**2), along_mm * np.sqrt(own)


def room_mm(tolerance_mm: Any, taken_mm: Any) -> Any:
    """What the tolerance leaves at right angles to an error. It is negative if that is over it."""
    if not np.any(taken_mm):
        return tolerance_mm
    left_mm2 = (tolerance_mm - taken_mm) * (tolerance_mm + taken_mm)
    return np.copysign(np.sqrt(abs(left_mm2)), left_mm2)


def bound_with_offset(bound_mm: Any, offset_mm: Any) -> Any:
    """Widen the 95% bound of a normal error that is centred on ``offset_mm``, and not on zero.

    The tail on the far side fades as the offset grows. This fit is right to 0.5%.
    """
    if not np.any(offset_mm):
        return bound_mm
    ratio = SIGMAS_95 * offset_mm / np.maximum(bound_mm, _TINY_MM)
    far_tail = np.exp(-ratio * (3.17 + 3.0 * ratio))
    return offset_mm + bound_mm * (0.8392 + 0.1608 * far_tail)


def _normal_chance(sigma_mm: Any, offset_mm: Any, limit_mm: Any) -> Any:
    if not np.any(sigma_mm):
        return np.asarray(abs(offset_mm) <= limit_mm, np.float32)
    sigma_mm = np.maximum(sigma_mm, _TINY_MM)
    if not np.any(offset_mm):
        return (2 * ndtr(limit_mm / sigma_mm) - 1).clip(0)
    upper, lower = ((limit - offset_mm) / sigma_mm for limit in (limit_mm, -limit_mm))
    return (ndtr(upper) - ndtr(lower)).clip(0)
