"""How certain each point's corrected place is, and what would make the scan more so."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.passes.motion import Bodies, moves_at
from pointsure.evidence.passes.windows import nearest_window
from pointsure.geometry.vectors import dot, length

_CANDIDATES = 60
_SURVEY_M = 0.003
"""A control point, or a loop, is taken to be this good."""


@dataclass(frozen=True, eq=False)
class Doubt:
    """The standard error of a place, in 3D, is the length of a root times the place."""

    roots: Floats
    """(windows, 4, 4), for places about the origin, with a 1 appended."""
    known: Mask
    """False for a window that nothing ties to the rest of the scan."""

    @classmethod
    def of(cls, errors: Floats, more_m: Floats, known: Mask) -> Self:
        """``errors`` are (trials, windows, 3, 4) maps from a place to a draw of its error.

        ``more_m`` is what each window may be off by beyond that.
        """
        squares = (errors.mT @ errors).mean(0)
        squares[:, 3, 3] += more_m**2
        sizes, axes = np.linalg.eigh(squares)
        return cls((axes * np.sqrt(sizes.clip(0))[:, None]) @ axes.mT, known)

    def sigma_m(self, xyz_m: Floats, positions: Floats) -> Floats:
        """For (n, 3) places, each between two windows. It is NaN where nothing shows it."""
        first, rest = (
            moves_at(np.ascontiguousarray(part), xyz_m, positions)
            for part in (self.roots[:, :3], self.roots[:, 1:])
        )
        known = np.append(self.known, False)[nearest_window(positions)]
        return np.where(~known, np.nan, np.sqrt(dot(first, first) + rest[:, 2] ** 2))

    def rms_m(self, bodies: Bodies) -> Floats:
        """Over the points of each window."""
        centres = np.c_[bodies.centre_m, np.ones(len(self.roots))]
        moments = centres[:, :, None] * centres[:, None]
        moments[:, :3, :3] += bodies.covariance_m2
        return np.sqrt(np.einsum("nij,njk,nik->n", self.roots, moments, self.roots).clip(0))


def best_additions(errors: Floats, bodies: Bodies) -> tuple[int, tuple[int, int]]:
    """The window where a control point would help most, and the two that a new loop should join.

    Both are judged by how much of the draws' variance their measurement would explain. A loop's
    gain is set against its length, since it has to be walked.
    """
    filled = np.flatnonzero(bodies.points)
    some = filled[np.unique(np.linspace(0, len(filled) - 1, _CANDIDATES).astype(int))]
    places_m = bodies.centre_m[some]
    moves_m = (errors[:, some] @ np.c_[places_m, np.ones(len(some))][:, :, None])[..., 0]
    whole_m = (moves_m * np.sqrt(bodies.points[some])[:, None]).reshape(len(errors), -1)
    products_m2 = whole_m @ whole_m.T

    def explained(measured_m: Floats) -> Floats:
        """For (trials, k, 3) draws of what k measurements would show."""
        each_m = measured_m.transpose(1, 0, 2)
        spread_m2 = each_m.mT @ each_m + len(errors) * _SURVEY_M**2 * np.eye(3)
        return np.linalg.solve(spread_m2, each_m.mT @ products_m2 @ each_m).trace(axis1=1, axis2=2)

    first, second = np.triu_indices(len(some), int(len(some) > 1))
    middles = np.c_[(places_m[first] + places_m[second]) / 2, np.ones(len(first))][:, :, None]
    apart_m = ((errors[:, some[first]] - errors[:, some[second]]) @ middles)[..., 0]
    walks_m = length(places_m[first] - places_m[second]) + np.ptp(places_m, axis=0).max() + 1e-9
    worth_it = length(places_m[first] - places_m[second]) >= np.ptp(places_m, axis=0).max() / 10
    loop = (worth_it * explained(apart_m) / walks_m).argmax()
    return int(some[explained(moves_m).argmax()]), (int(some[first[loop]]), int(some[second[loop]]))
