"""Many poses at once, as (h, 4, 4) arrays, and small motions of them."""

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.geometry.tree import Floats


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


def motions(steps: Floats, centres_m: Floats, radius_m: float) -> Floats:
    """Turn (..., 6) steps into poses. A step is a turn, as metres at the radius, and a shift."""
    rotations = Rotation.from_rotvec(steps[..., :3] / radius_m).as_matrix()
    return poses_of(rotations, centres_m + steps[..., 3:]) @ shift(-centres_m)


def slopes(arms_m: Floats, normals: Floats, radius_m: float) -> Floats:
    """(..., 6): how far each part of a step moves points along their normals."""
    return np.concatenate([np.cross(arms_m, normals) / radius_m, normals], axis=-1)


def nearest_rotations(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def halfway(poses: Floats, pose: Floats) -> Floats:
    means = (poses + pose) / 2
    return poses_of(nearest_rotations(means[..., :3, :3]), means[..., :3, 3])


def fit_poses(from_m: Floats, to_m: Floats, weights: Floats) -> Floats:
    """Fit a rigid pose to pairs of points, by least squares, for each row of (h, n) weights."""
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


def best_distinct(
    poses: Floats, scores: Floats, xyz_m: Floats, apart_m: float, most: int
) -> list[int]:
    """Return the places of the best poses, leaving out any that is near a better one."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        left = left[separation_m(poses[left], poses[left[0]], xyz_m) > apart_m]
    return kept


def turn_deg(pose: Floats) -> float:
    return float(np.degrees(Rotation.from_matrix(pose[:3, :3]).magnitude()))


def heading_deg(pose: Floats) -> float:
    """The turn about z, anticlockwise, that is left when the tilt is taken away."""
    return float(np.degrees(np.arctan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])))


def tilt_deg(pose: Floats) -> float:
    """The angle between the scan's z axis and the reference's."""
    return float(np.degrees(np.arctan2(np.hypot(*pose[:2, 2]), pose[2, 2])))
