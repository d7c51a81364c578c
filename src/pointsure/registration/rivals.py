"""Poses that could be mistaken for a given one: turned, upside down, or slid along."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats
from pointsure.core.jit import kernel
from pointsure.core.notices import check_cancelled
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.rigid import as_poses, poses_of, separation_m, slopes_along, turned
from pointsure.geometry.spacing import spread_m
from pointsure.registration.icp import Pairs
from pointsure.registration.surface import Probes

SQUARE_TURNS = Rotation.create_group("O").as_matrix()
"""The 24 turns that keep the main directions of a building."""

_VOTERS, _TARGETS = 400, 2500
_GRID_CELLS = 200_000
_PEAKS, _POSES = 6, 48


def turns_and_shifts(small: Probes, large: Probes, pose: Floats, cell_m: float) -> Floats:
    """Turn the pose in all 24 ways that keep a building's main directions, and in each find the
    shifts that bring most surfaces together. That covers the next bay and the next storey.
    """
    voters = small.drawn(_VOTERS)
    targets = large.drawn(int(_TARGETS * max(large.weights.sum() / small.weights.sum(), 1)))
    axes = main_axes(turned(pose, voters.normals))
    rotations = axes @ SQUARE_TURNS @ axes.T @ pose[:3, :3]
    found = [best_shifts(voters, targets, rotation, cell_m) for rotation in rotations]
    poses, votes = (np.concatenate(each) for each in zip(*found, strict=True))
    # Every turn is tried at least once, however few its votes.
    votes[np.cumsum([0] + [len(each) for _, each in found[:-1]])] = np.inf
    return poses[np.argsort(-votes, kind="stable")[:_POSES]]


def slides(pairs: Pairs, pose: Floats, lengths_m: Floats) -> Floats:
    """Push the pose both ways along the motions that its pairs resist least, and along the main
    directions, where the other face of a wall or a slab may fit.
    """
    centre_m, radius_m = pairs.centres_m, spread_m(pairs.xyz_m)
    rows = slopes_along(pairs.xyz_m - centre_m, pairs.normals, radius_m)
    weakest = np.linalg.eigh(rows.T @ (rows * pairs.weights[:, None]))[1].T[:2]
    steps = (lengths_m[:, None, None] * weakest).reshape(-1, 6)
    square = main_axes(pairs.own_normals[:_VOTERS]).T
    steps = np.r_[steps, np.c_[lengths_m[0] * square, np.zeros((3, 3))]]
    steps = np.r_[steps, -steps]
    return as_poses(steps, np.tile(centre_m, (len(steps), 1)), radius_m) @ pose


def best_distinct(
    poses: Floats, scores: Floats, xyz_m: Floats, apart_m: float, most: int
) -> list[int]:
    """Return the places of the best poses, leaving out any that is near a better one."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        left = left[separation_m(poses[left], poses[left[0]], xyz_m) > apart_m]
    return kept


def main_axes(normals: Floats) -> Floats:
    """Return, as columns, the commonest normal, the commonest square to it, and the third."""
    cosines = normals @ normals.T
    alike = np.sign(cosines) * (abs(cosines) > 0.98)
    means, counts = alike @ normals, abs(alike).sum(1)
    first = means[counts.argmax()] / np.linalg.norm(means[counts.argmax()])
    square = abs(normals @ first) < 0.2
    second = means[(counts * square).argmax()] if square.any() else np.eye(3)[abs(first).argmin()]
    third = np.cross(first, second)
    third /= np.linalg.norm(third)
    return np.column_stack([first, np.cross(third, first), third])


def best_shifts(
    voters: Probes, targets: Probes, rotation: Floats, cell_m: float
) -> tuple[Floats, Floats]:
    check_cancelled()
    xyz_m = voters.xyz_m @ rotation.T
    ours, theirs = (np.quantile(each, [0.01, 0.99], axis=0) for each in (xyz_m, targets.xyz_m))
    low_m, span_m = theirs[0] - ours[1], np.ptp(ours, axis=0) + np.ptp(theirs, axis=0)
    cell_m = max(cell_m, (np.prod(span_m + 3 * cell_m) / _GRID_CELLS) ** (1 / 3))
    votes = np.zeros((span_m / cell_m).astype(int) + 4, np.float32)
    low_m = low_m - cell_m
    others = np.ascontiguousarray(np.c_[(targets.xyz_m - low_m) / cell_m, targets.normals].T)
    _vote(xyz_m / cell_m, voters.normals @ rotation.T, others, votes)
    for axis in range(3):  # A peak may lie across a border of cells.
        votes = votes + np.roll(votes, -1, axis)
    cells, heights = [], []
    for _ in range(_PEAKS):
        peak = np.unravel_index(votes.argmax(), votes.shape)
        cells.append(peak)
        heights.append(float(votes[peak]))
        votes[tuple(slice(max(int(at) - 3, 0), at + 4) for at in peak)] = 0
    return poses_of(rotation, low_m + (np.array(cells) + 1) * cell_m), np.array(heights)


@kernel
def _vote(xyz: Floats, normals: Floats, others: Floats, votes: NDArray[np.float32]) -> None:
    """Each point votes for the shift to each of the others, (6, m), that faces the same way."""
    for row in range(len(xyz)):
        x, y, z = xyz[row]
        u, v, w = normals[row]
        for other in range(others.shape[1]):
            if abs(others[3, other] * u + others[4, other] * v + others[5, other] * w) > PARALLEL:
                i, j, k = others[0, other] - x, others[1, other] - y, others[2, other] - z
                if 0 <= i < votes.shape[0] and 0 <= j < votes.shape[1] and 0 <= k < votes.shape[2]:
                    votes[int(i), int(j), int(k)] += 1
