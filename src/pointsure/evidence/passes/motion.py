"""Small rigid motions, as twists: a shift and a turn that move a point p by shift + turn x p."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.jit import kernel
from pointsure.evidence.passes.cells import Floats, Numbers


@dataclass(frozen=True, eq=False)
class Bodies:
    """Where the points of each window lie."""

    points: Floats
    centre_m: Floats
    covariance_m2: Floats

    @classmethod
    def of(cls, xyz_m: Floats, windows: Numbers, count: int, least_radius_m: float) -> "Bodies":
        sums = _moments(xyz_m, windows, count)
        points = sums[:, 3, 3]
        means = sums / points.clip(1)[:, None, None]
        centre_m = means[:, 3, :3]
        covariance_m2 = means[:, :3, :3] - centre_m[:, :, None] * centre_m[:, None, :]
        return cls(points, centre_m, covariance_m2 + least_radius_m**2 * np.eye(3))

    @property
    def metric(self) -> Floats:
        """(n, 6, 6): the quadratic form that gives a twist's mean square move of the points."""
        spread = np.trace(self.covariance_m2, axis1=1, axis2=2)
        shift = shift_at(self.centre_m)
        metric = shift.mT @ shift
        metric[:, 3:, 3:] += spread[:, None, None] * np.eye(3) - self.covariance_m2
        return metric

    def rms_m(self, twists: Floats) -> Floats:
        """How far each window's twist moves its points."""
        return np.sqrt(np.einsum("ni,nij,nj->n", twists, self.metric, twists).clip(0))


def shift_at(xyz_m: Floats) -> Floats:
    """Return (n, 3, 6) matrices that turn a twist into the move of each point."""
    matrices = np.zeros((len(xyz_m), 3, 6))
    matrices[:, :, :3] = np.eye(3)
    matrices[:, :, 3:] = np.cross(xyz_m[:, None, :], np.eye(3))
    return matrices


def as_matrices(twists: Floats, centre_m: Floats) -> Floats:
    """Return (n, 3, 4) maps from a point to its move. Each is a true rotation about a centre."""
    turn = Rotation.from_rotvec(twists[:, 3:]).as_matrix() - np.eye(3)
    shift_m = shift_at(centre_m) @ twists[:, :, None] - turn @ centre_m[:, :, None]
    return np.concatenate([turn, shift_m], axis=2)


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


@kernel
def _moments(xyz_m: Floats, windows: Numbers, count: int) -> Floats:
    sums = np.zeros((count, 4, 4))
    for row in range(len(xyz_m)):
        point = (xyz_m[row, 0], xyz_m[row, 1], xyz_m[row, 2], 1.0)
        for i in range(4):
            for j in range(4):
                sums[windows[row], i, j] += point[i] * point[j]
    return sums
