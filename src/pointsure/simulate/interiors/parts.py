"""The triangles of an interior, each with its class, and the means to draw them at random."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self, TypeVar

import numpy as np
from scipy.spatial import ConvexHull

from pointsure.core.arrays import Floats, Integers
from pointsure.core.building import OTHER
from pointsure.geometry.planes import plane_axes
from pointsure.geometry.rigid import as_poses, moved
from pointsure.geometry.vectors import length, unit

Choice = TypeVar("Choice")
Vector = Sequence[float] | Floats


@dataclass(frozen=True, eq=False)
class Parts:
    """Solids are given in metres in a local frame. Every frame adds to the same list."""

    random: np.random.Generator
    pose: Floats = field(default_factory=lambda: np.eye(4))
    solids: list[tuple[Floats, int]] = field(default_factory=list)

    def at(
        self,
        x: float,
        y: float,
        z: float = 0,
        heading: float = 0,
        pitch: float = 0,
        roll: float = 0,
    ) -> Self:
        """Return a frame within this one. Angles are in radians."""
        turns = as_poses(np.c_[np.zeros((3, 3)), np.diag([roll, pitch, heading])], np.zeros((3, 3)))
        pose = turns[2] @ turns[1] @ turns[0]
        pose[:3, 3] = x, y, z
        return replace(self, pose=self.pose @ pose)

    def box(self, low_m: Vector, high_m: Vector, code: int = OTHER) -> None:
        if (size_m := np.subtract(high_m, low_m)).min() > 1e-4:
            self._add(_unit_box() * size_m + low_m, code)

    def rod(self, start_m: Vector, end_m: Vector, radius_m: float, code: int = OTHER) -> None:
        if length(way_m := np.subtract(end_m, start_m, dtype=float)) > 1e-3:
            across = plane_axes(unit(way_m)[None])[0, :2]
            shape = _unit_rod(6 if radius_m < 0.04 else 16)
            self._add(shape @ np.r_[radius_m * across, [way_m]] + start_m, code)

    def lump(self, centre_m: Vector, radii_m: Vector, code: int = OTHER) -> None:
        """Add something rounded, such as a bag or a cushion."""
        self._add(_unit_lump(int(self.random.integers(8))) * radii_m + centre_m, code)

    def _add(self, corners_m: Floats, code: int) -> None:
        self.solids.append((moved(self.pose, corners_m.reshape(-1, 3)), code))

    def triangles(self) -> tuple[Floats, Integers]:
        """Return (3 n, 3) corners, and the class of each of the n triangles."""
        corners_m, codes = zip(*self.solids, strict=True)
        return np.concatenate(corners_m), np.repeat(codes, [len(each) // 3 for each in corners_m])

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random.random()

    def around(self, low: float, high: float) -> float:
        """Draw a size, so that small ones are likelier."""
        return low * (high / low) ** self.random.random()

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def count(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def pick(self, weights: Mapping[Choice, float]) -> Choice:
        shares = np.array([*weights.values()])
        return [*weights][self.random.choice(len(shares), p=shares / shares.sum())]


def _hull(corners: Floats) -> Floats:
    return corners[ConvexHull(corners).simplices]


@cache
def _unit_box() -> Floats:
    return _hull(np.indices((2, 2, 2), float).reshape(3, -1).T)


@cache
def _unit_rod(sides: int) -> Floats:
    angles = np.arange(2 * sides) * 2 * np.pi / sides
    return _hull(np.c_[np.cos(angles), np.sin(angles), np.repeat([0, 1], sides)])


@cache
def _unit_lump(number: int) -> Floats:
    """Low numbers give balls, and high ones rounded boxes."""
    ways = unit(np.random.default_rng(number).normal(size=(40, 3)))
    return _hull(np.sign(ways) * abs(ways) ** (1 - number / 10))
