"""How each window moves. A *twist* is a motion of ``geometry.rigid`` about the origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import kernel
from pointsure.geometry.groups import group_moments, group_sums
from pointsure.geometry.rigid import SHIFT, TURN, as_poses, moves_of, slopes_in_space


@dataclass(frozen=True, eq=False)
class Bodies:
    """Where the points of each window lie."""

    points: Floats
    centre_m: Floats
    covariance_m2: Floats

    @classmethod
    def of(cls, xyz_m: Floats, windows: Rows, count: int, least_radius_m: float) -> "Bodies":
        points, centre_m, covariance_m2 = group_moments(windows, xyz_m, count)
        return cls(points, centre_m, covariance_m2 + least_radius_m**2 * np.eye(3))

    @cached_property
    def metric(self) -> Floats:
        """(n, 6, 6): the quadratic form that gives a twist's mean square move of the points."""
        spread = np.trace(self.covariance_m2, axis1=1, axis2=2)
        shift = slopes_in_space(self.centre_m)
        metric = shift.mT @ shift
        metric[:, 3:, 3:] += spread[:, None, None] * np.eye(3) - self.covariance_m2
        return metric

    @property
    def weighted(self) -> Floats:
        return self.metric * self.points.clip(1e-3)[:, None, None]

    def common_in(self, twists: Floats, groups: Rows) -> Floats:
        """For each group of windows, the one twist that is nearest to their own."""
        weighted, count = self.weighted, groups.max() + 1
        pulls = group_sums(groups, weighted @ twists[:, :, None], count)
        return np.linalg.solve(group_sums(groups, weighted, count), pulls)[:, :, 0]

    def common(self, twists: Floats) -> Floats:
        """The same for all the windows together, of (..., n, 6) twists."""
        weighted = self.weighted
        return np.einsum("nij,...nj->...i", weighted, twists) @ np.linalg.inv(weighted.sum(0))

    def rms_m(self, twists: Floats) -> Floats:
        """How far each window's twist moves its points."""
        return np.sqrt(np.einsum("ni,nij,nj->n", twists, self.metric, twists).clip(0))


def as_matrices(twists: Floats, centre_m: Floats) -> Floats:
    """Return (n, 3, 4) maps from a point to its move. Each is a true rotation about a centre."""
    motions = np.c_[moves_of(twists, centre_m), twists[:, TURN]]
    return as_moves(as_poses(motions, centre_m))


def as_twists(matrices: Floats, centre_m: Floats) -> Floats:
    """Undo ``as_matrices``."""
    turns = Rotation.from_matrix(matrices[:, :, :3] + np.eye(3)).as_rotvec()
    moves_m = (matrices[:, :, :3] @ centre_m[:, :, None])[:, :, 0] + matrices[:, :, 3]
    return np.c_[moves_m - np.cross(turns, centre_m), turns]


def as_small_matrices(twists: Floats) -> Floats:
    """Return (..., 3, 4) maps that are linear in the twists, and so can be added."""
    turns = np.cross(twists[..., None, TURN], np.eye(3)).mT
    return np.concatenate([turns, twists[..., SHIFT, None]], axis=-1)


def as_moves(poses: Floats) -> Floats:
    return poses[..., :3, :] - np.eye(4)[:3]


def composed(later: Floats, earlier: Floats) -> Floats:
    """The (n, 3, 4) maps of two moves, one after the other."""
    return later + earlier + later[:, :, :3] @ earlier


@kernel
def moves_at(matrices: Floats, xyz_m: Floats, positions: Floats) -> Floats:
    """Return each point's move, blended between two windows. A point in no window stays."""
    moves_m = np.zeros((len(xyz_m), 3))
    for row in range(len(xyz_m)):
        if positions[row] >= 0:
            before = int(positions[row])
            after, share = min(before + 1, len(matrices) - 1), positions[row] - before
            for i in range(3):
                for j in range(4):
                    entry = (1 - share) * matrices[before, i, j] + share * matrices[after, i, j]
                    moves_m[row, i] += entry * (xyz_m[row, j] if j < 3 else 1.0)
    return moves_m
