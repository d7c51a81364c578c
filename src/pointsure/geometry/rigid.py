"""Rigid moves, and the one fit of a small move to the gaps that it would make.

A *pose* is a 4 x 4 matrix that acts on column vectors. A *motion* is six numbers: a shift in
metres along x, y and z, and then a small turn in radians about those axes, through a centre. An
*arm* leads from that centre to a point. Any leading axes hold many poses or motions at once.

Given a ``radius_m``, the turn is instead in metres at that radius, and so comparable to the shift.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats

SHIFT, TURN = slice(0, 3), slice(3, 6)

_ROUNDING = 1e-7
"""A gain under this share of the largest is lost in the rounding of its square."""


@dataclass(frozen=True, eq=False)
class RigidFit:
    """The motion that explains some gaps best. Along a free direction, it stays at or near 0."""

    motion: Floats
    """(..., p)"""
    covariance: Floats
    """(..., p, p), if the weights were inverse variances. It is the prior's, or else 0, along a
    free direction: look at ``free`` before trusting it."""
    _information: Floats
    _least_information: Any
    _units: Floats

    @property
    def free(self) -> Floats:
        """(k, p): orthonormal rows that span what the gaps do not fix. For a single fit only."""
        return self._directions[0]

    @property
    def fixed(self) -> Floats:
        """(p - k, p): orthonormal rows that span the rest."""
        return self._directions[1]

    @cached_property
    def _directions(self) -> tuple[Floats, Floats]:
        used = self._units > 0  # A prior of 0 fixes its part.
        values, ways = np.linalg.eigh(self._information[np.ix_(used, used)])
        free = ways.T[values <= self._least_information] @ np.diag(self._units)[used]
        basis = np.linalg.svd(free)[2]
        return basis[: len(free)], basis[len(free) :]


def fit_motion(
    slopes: Floats,
    gaps_m: Floats,
    weights: Any = 1.0,
    *,
    prior: Any = None,
    least_gain: float = 0.0,
    least_share: float = _ROUNDING,
) -> RigidFit:
    """Find the motion for which ``slopes @ motion`` is nearest to the gaps, by least squares.

    ``slopes`` is (..., n, p), as ``slopes_along`` gives it. A caller may leave columns out, or add
    one for a scale. ``gaps_m`` and ``weights`` are (..., n).

    Surfaces seldom fix all of a motion: a floor lets a scan slide. The *gain* of a direction is
    the weighted norm of the gaps that one unit of it makes. There are two ways to hold it still:

    - ``prior``, (..., p), is the standard deviation of each part before any gap is seen. A
      direction is free if that tells more of it than the gaps do.
    - With no prior, it is free, and left out, if its gain is under ``least_gain``, or under
      ``least_share`` of the largest.
    """
    weighted = (slopes * np.asarray(weights)[..., None]).mT
    information, size = weighted @ slopes, slopes.shape[-1]
    if prior is None:
        units, (values, ways) = np.ones(size), np.linalg.eigh(information)
        least = np.maximum(least_gain**2, least_share**2 * values[..., -1:])
        variances = np.divide(1, values, out=np.zeros_like(values), where=values > least)
        covariance = (ways * variances[..., None, :]) @ ways.mT
    else:
        units, least = prior * np.ones(size), 1.0
        scales = units[..., :, None] * units[..., None, :]
        information = information * scales
        covariance = np.linalg.inv(information + np.eye(size)) * scales
    motion = (covariance @ (weighted @ gaps_m[..., None]))[..., 0]
    return RigidFit(motion, covariance, information, least, units)


def slopes_along(arms_m: Floats, directions: Floats, radius_m: float = 1.0) -> Floats:
    """(..., 6): how far each part of a motion moves (..., 3) points along their directions."""
    turns = np.cross(arms_m, directions) / radius_m
    return np.concatenate([np.broadcast_to(directions, turns.shape), turns], axis=-1)


def slopes_in_space(arms_m: Floats, radius_m: float = 1.0) -> Floats:
    """(..., 3, 6): how far each part of a motion moves (..., 3) points along x, y and z."""
    return slopes_along(arms_m[..., None, :], np.eye(3), radius_m)


def moves_of(motions: Floats, arms_m: Floats) -> Floats:
    """(..., 3): how far (..., 6) motions move points, as long as their turns are small."""
    return motions[..., SHIFT] + np.cross(motions[..., TURN], arms_m)


def as_poses(motions: Floats, centres_m: Floats, radius_m: float = 1.0) -> Floats:
    """Turn (..., 6) motions about (..., 3) centres into poses, each with a true rotation."""
    rotations = Rotation.from_rotvec(motions[..., TURN] / radius_m).as_matrix()
    return poses_of(rotations, centres_m + motions[..., SHIFT]) @ shift(-centres_m)


def poses_of(rotations: Floats, translations_m: Floats) -> Floats:
    poses = np.zeros((*translations_m.shape[:-1], 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotations, translations_m, 1
    return poses


def shift(by_m: Floats) -> Floats:
    return poses_of(np.eye(3), by_m)


def inverse(poses: Floats) -> Floats:
    return np.linalg.inv(poses).astype(float)


def turned(poses: Floats, vectors: Floats) -> Floats:
    """Turn (n, 3) vectors by one pose, or by each of several."""
    return vectors @ poses[..., :3, :3].swapaxes(-1, -2)


def moved(poses: Floats, xyz_m: Floats) -> Floats:
    return turned(poses, xyz_m) + poses[..., None, :3, 3]


def nearest_rotations(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def halfway(poses: Floats, pose: Floats) -> Floats:
    means = (poses + pose) / 2
    return poses_of(nearest_rotations(means[..., :3, :3]), means[..., :3, 3])


def fit_poses(from_m: Floats, to_m: Floats, weights: Floats) -> Floats:
    """Fit a pose to pairs of points, for each row of (h, n) weights. Its turn may be large."""
    shares = weights / np.maximum(weights.sum(1, keepdims=True), 1e-300)
    before, after = shares @ from_m, shares @ to_m
    products = (shares @ (to_m[:, :, None] * from_m[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    rotations = nearest_rotations(products - after[:, :, None] * before[:, None])
    return poses_of(rotations, after) @ shift(-before)


def separation_m(poses: Floats, pose: Floats, xyz_m: Floats) -> Floats:
    """The RMS distance between where each of the poses and the one pose put the points."""
    whole = np.c_[xyz_m, np.ones(len(xyz_m))]
    difference = (poses - pose)[..., :3, :]
    squares = (difference @ (whole.T @ whole / len(whole)) * difference).sum((-1, -2))
    return np.sqrt(squares.clip(0))


def turn_deg(pose: Floats) -> float:
    return float(np.degrees(Rotation.from_matrix(pose[:3, :3]).magnitude()))


def heading_deg(pose: Floats) -> float:
    """The turn about z, anticlockwise, that is left when the tilt is taken away."""
    return float(np.degrees(np.arctan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])))


def tilt_deg(pose: Floats) -> float:
    """The angle by which it tips the z axis."""
    return float(np.degrees(np.arctan2(np.hypot(*pose[:2, 2]), pose[2, 2])))
