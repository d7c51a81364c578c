"""What puts points into a scan that do not belong: people, vehicles, mirrors and glass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.vectors import dot, length

Part = tuple[float, float, float, float, float]
"""An upright cylinder: how far ahead and to the left its axis is, its radius, bottom and top."""

PERSON: tuple[Part, ...] = (
    (0.12, 0.1, 0.08, 0.0, 0.85),
    (-0.12, -0.1, 0.08, 0.0, 0.85),
    (0.0, 0.0, 0.19, 0.85, 1.5),
    (-0.08, 0.25, 0.045, 0.8, 1.45),
    (0.08, -0.25, 0.045, 0.8, 1.45),
    (0.0, 0.0, 0.1, 1.5, 1.75),
)
VAN: tuple[Part, ...] = tuple((ahead, 0.0, 0.9, 0.2, 1.9) for ahead in np.linspace(-1.4, 1.4, 8))


@dataclass(frozen=True, eq=False)
class Visitor:
    """A person or a vehicle, which is absent before its first time and after its last."""

    times_s: Floats
    feet_m: Floats
    """(n, 3): where it stands at each of those times."""
    parts: Sequence[Part] = PERSON

    def shares(self, starts_m: Floats, ends_m: Floats, times_s: Floats) -> Floats:
        """How far along each of (n, 3) segments it is met, from 0 to 1, or infinity."""
        found = np.full(len(ends_m), np.inf)
        rows = np.flatnonzero((times_s >= self.times_s[0]) & (times_s <= self.times_s[-1]))
        feet_m = np.column_stack([np.interp(times_s[rows], self.times_s, e) for e in self.feet_m.T])
        legs = np.searchsorted(self.times_s[1:-1], times_s[rows])
        headings = np.exp(1j * np.angle(np.diff(self.feet_m[:, :2] @ [1, 1j])))[legs]
        from_m = np.broadcast_to(starts_m, ends_m.shape)[rows] - feet_m
        ways_m = ends_m[rows] - feet_m - from_m
        start_m, way_m = (each[:, :2] @ [1, 1j] / headings for each in (from_m, ways_m))
        with np.errstate(invalid="ignore", divide="ignore"):
            for ahead_m, left_m, radius_m, *heights_m in self.parts:
                centre = (complex(ahead_m, left_m) - start_m) / way_m
                half = np.sqrt((radius_m / abs(way_m)) ** 2 - centre.imag**2)
                levels = (np.array(heights_m)[:, None] - from_m[:, 2]) / ways_m[:, 2]
                enter = np.maximum(centre.real - half, levels.min(0))
                met = (enter > 0) & (
                    enter < np.minimum(centre.real + half, levels.max(0)).clip(max=1)
                )
                found[rows[met]] = np.minimum(found[rows[met]], enter[met])
        return found


def walking(corners_m: Floats, start_s: float, speed: float = 1.3, wait_s: float = 0.0) -> Visitor:
    """A person who follows (n, 3) corners, and stands for a while at the second."""
    times_s = start_s + np.r_[0, length(np.diff(corners_m, axis=0)).cumsum()] / speed
    rows = np.r_[0, 1, np.arange(1, len(corners_m))]
    return Visitor(times_s[rows] + (wait_s + 1e-6) * (np.arange(len(rows)) > 1), corners_m[rows])


def shadowed(
    visitors: Sequence[Visitor], starts_m: Floats, ends_m: Floats, times_s: Floats
) -> tuple[Floats, Mask]:
    """Stop each ray at the first visitor in its way. Return the ends, and which changed."""
    shares = np.min([each.shares(starts_m, ends_m, times_s) for each in visitors], 0)
    stopped = shares < 1
    stops_m = starts_m + np.minimum(shares, 1)[..., None] * (ends_m - starts_m)
    return np.where(stopped[:, None], stops_m, ends_m), stopped


@dataclass(frozen=True, eq=False)
class Glass:
    """A mirror, a window or a puddle: a rectangle, from a corner along two sides."""

    corner_m: Floats
    sides_m: Floats
    reflects: float = 1.0
    """The share of the rays that it reflects. The others go on, as if it were not there."""

    @property
    def normal(self) -> Floats:
        across_m2 = np.cross(*self.sides_m)
        return across_m2 / length(across_m2)

    def ranges_m(self, start_m: Floats, beams: Floats) -> Floats:
        """How far along each of (n, 3) unit beams it lies, or infinity."""
        ranges_m = (self.corner_m - start_m) @ self.normal / (beams @ self.normal)
        arms_m = start_m + ranges_m[:, None] * beams - self.corner_m
        shares = arms_m @ np.transpose(self.sides_m) / dot(self.sides_m, self.sides_m)
        return np.where((ranges_m > 0) & ((shares > 0) & (shares < 1)).all(1), ranges_m, np.inf)
