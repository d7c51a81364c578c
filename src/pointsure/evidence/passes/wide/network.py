"""A network of measured moves between windows, and the poses that fit them all best."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import bsr_array, eye_array
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats, Mask
from pointsure.core.notices import check_cancelled
from pointsure.geometry.rigid import as_poses, inverse, moved, slopes_in_space

_STEPS, _PLAIN_STEPS = 10, 3
"""The first steps trust every link, since a new closure is far from fitting."""
_OUTLIER = 5.0
"""A link that misses by so many of its standard errors has half its weight."""
_STAY, _HOLD = 1e-6, 1e10
"""The information that keeps a window where it is: one that nothing holds, and a fixed one."""


class Link(NamedTuple):
    """It is given in the first window's own coordinates, so it holds wherever that is put."""

    first: int
    second: int
    pose: Floats
    """It brings the second window to the first."""
    centre_m: Floats
    root: Floats
    """(6, 6): its square is the information on a motion about the centre."""

    @classmethod
    def of(cls, first: int, second: int, poses: Floats, centre_m: Floats, root: Floats) -> Self:
        """Take two windows' (2, 4, 4) poses, with a centre and a root in their common frame."""
        back = inverse(poses[0])
        turns = np.kron(np.eye(2), poses[0, :3, :3])
        return cls(first, second, back @ poses[1], moved(back, centre_m)[0], root @ turns)


def solve_network(links: Sequence[Link], poses: Floats, centres_m: Floats, fixed: Mask) -> Floats:
    """Improve the (n, 4, 4) poses of windows with these centres. The ``fixed`` ones do not move."""
    first, second, wanted, at_m, roots = map(np.array, zip(*links, strict=True))
    count, ends = len(poses), np.c_[first, second].ravel()
    stay = eye_array(6 * count) * np.repeat(np.where(fixed, _HOLD, _STAY), 6)
    for step in range(_STEPS):
        check_cancelled()
        errors = inverse(poses[first]) @ poses[second] @ inverse(wanted)
        shifts_m = moved(errors, at_m[:, None])[:, 0] - at_m
        misses = (
            roots @ np.c_[shifts_m, Rotation.from_matrix(errors[:, :3, :3]).as_rotvec()][..., None]
        )
        sizes = np.linalg.norm(misses, axis=1, keepdims=True) * (step >= _PLAIN_STEPS)
        weights = (1 + (sizes / _OUTLIER) ** 2) ** -0.5
        placed_m = moved(poses, centres_m[:, None])[:, 0]
        slopes = _slopes(poses[first], moved(poses[first], at_m[:, None])[:, 0], placed_m[ends])
        blocks = ((weights * roots)[:, None] @ slopes).reshape(-1, 6, 6)
        design = bsr_array(
            (blocks, ends, 2 * np.arange(len(links) + 1)), (6 * len(links), 6 * count)
        )
        pull = -design.T @ (weights * misses).ravel()
        motions = spsolve((design.T @ design + stay).tocsc(), pull).reshape(-1, 6)
        poses = as_poses(motions * ~fixed[:, None], placed_m) @ poses
    return poses


def _slopes(frames: Floats, at_m: Floats, centres_m: Floats) -> Floats:
    """(links, 2, 6, 6): what motions of a link's two windows add to its miss."""
    arms_m = at_m[:, None] - centres_m.reshape(-1, 2, 3)
    slopes = np.zeros((len(frames), 2, 2, 3, 6))
    slopes[:, :, 0], slopes[:, :, 1, :, 3:] = slopes_in_space(arms_m), np.eye(3)
    slopes[:, 0] *= -1
    return (frames[:, None, None, :3, :3].mT @ slopes).reshape(-1, 2, 6, 6)
