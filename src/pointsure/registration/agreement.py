"""How well a pose is borne out: surfaces that meet, against surfaces that contradict each other.

The size of the overlap cannot judge a pose. Two halves of a room overlap most when one is laid
wrongly on the other. What gives that away is the surface that then hovers in front of the other
cloud's surface, where that cloud has nothing.

Two other tests ask whether clouds agree, but of one given pose and for each direction apart: that
of a reference's frame, and that of passes which should meet. This one ranks many poses as wholes.
"""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import ROUGHLY_PARALLEL
from pointsure.geometry.rigid import moved, turned
from pointsure.geometry.vectors import dot
from pointsure.registration.surface import CellSurface, Probes

_REACH_CELLS = 12
_OVER = 0.35
"""A probe is over a surface, not past its edge, if it is at most this far aside for its height."""


class Gaps(NamedTuple):
    """One cloud's probes on the other's surface, for each of h poses."""

    gaps_m: Floats
    """(h, n): infinite where the other surface is there but faces another way."""
    heights_m: Floats
    """The distance from the other surface, whichever way it faces."""
    covered: Mask
    weights: Floats

    def meeting(self, tolerance_m: float) -> Floats:
        return (self.covered & (self.gaps_m <= tolerance_m)) @ self.weights

    def conflicting(self, tolerance_m: float) -> Floats:
        return (self.covered & (self.gaps_m > tolerance_m)) @ self.weights


class Agreement(NamedTuple):
    ways: tuple[Gaps, ...]
    """The smaller cloud on the larger, and the larger on the smaller."""

    def meeting(self, tolerance_m: float) -> Floats:
        return np.mean([way.meeting(tolerance_m) for way in self.ways], axis=0)

    def conflicting(self, tolerance_m: float) -> Floats:
        """One cloud may hold things that the other could not see. A wrong pose shows both ways."""
        return np.min([way.conflicting(tolerance_m) for way in self.ways], axis=0)

    def share(self, tolerance_m: float) -> Floats:
        meeting = self.meeting(tolerance_m)
        return meeting / np.maximum(meeting + self.conflicting(tolerance_m), 1e-300)

    def rough_share(self, within_m: float) -> Floats:
        """The share that is in place to a cell or more. Noise and drift do not lower it."""
        ways = (way._replace(gaps_m=way.heights_m) for way in self.ways)
        return Agreement(tuple(ways)).share(within_m)

    def score(self, tolerance_m: float) -> Floats:
        """What meets, discounted by what does not. A small clean overlap beats a large poor one."""
        return self.meeting(tolerance_m) * self.share(tolerance_m) ** 3

    def rank(self, cell_m: float) -> Floats:
        """A score for use before the clouds' noise is known. It favours the closer fit."""
        return np.mean([self.score(cell_m / 2**n) for n in range(4)], axis=0)


def find_gaps(probes: Probes, surface: CellSurface, poses: Floats) -> Gaps:
    near = surface.closest(moved(poses, probes.xyz_m), _REACH_CELLS * surface.cell_m)
    own = turned(poses, probes.normals)
    cosines = dot(own, near.normals)
    height_m = near.heights_m
    covered = near.found & (near.aside_m < np.maximum(surface.cell_m, _OVER * height_m))
    gaps_m = abs(dot(near.offsets_m, own * np.sign(cosines)[..., None] + near.normals)) / 2
    return Gaps(
        np.where(abs(cosines) > ROUGHLY_PARALLEL, gaps_m, np.inf), height_m, covered, probes.weights
    )
