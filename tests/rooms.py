"""Simulated scans of plain rooms, whose passes and errors are known exactly."""

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.cloud import Cloud


def sheet(random, count, corner, u, v):
    """Return random points on a parallelogram, and their normals."""
    normal = np.cross(u, v) / np.linalg.norm(np.cross(u, v))
    return corner + random.random((count, 2)) @ np.array([u, v], float), np.tile(normal, (count, 1))


def box(random, count, size_m=(6, 4, 3), axes=(0, 1, 2)):
    """Return points on the faces of a room that stand across ``axes``, and their normals."""
    edges = np.diag(size_m).astype(float)
    areas = {axis: np.prod(size_m) / size_m[axis] for axis in axes}
    parts = [
        sheet(
            random,
            round(count * area / 2 / sum(areas.values())),
            end * edges[axis],
            *np.delete(edges, axis, 0),
        )
        for axis, area in areas.items()
        for end in (0, 1)
    ]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def scanned(random, passes, noise_m=0.003, moves_m=None):
    """Join passes of (points, normals) into a cloud. Each gets noise, and its own move."""
    noise_m = np.broadcast_to(noise_m, len(passes))
    moves_m = np.zeros((len(passes), 3)) if moves_m is None else np.asarray(moves_m, float)
    ids = np.repeat(np.arange(len(passes)), [len(xyz) for xyz, _ in passes])
    truth, normals = map(np.concatenate, zip(*passes, strict=True))
    errors = random.normal(size=truth.shape) * noise_m[ids, None] + moves_m[ids]
    true_mm = 1000 * abs((errors * normals).sum(1))
    fields = {"point_source_id": (ids + 1).astype(np.uint16), "true_mm": true_mm.astype("f4")}
    return Cloud(truth + errors, fields, None, "metre", "metre")


TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / 3**0.5
"""Four unit moves that hold no common motion."""


def room(points=80_000, drift_m=0.0, noise_m=0.003, size_m=(6, 4, 3), seed=0):
    """A room in four passes, each moved by ``drift_m``."""
    random = np.random.default_rng(seed)
    passes = [box(random, points // 4, size_m) for _ in range(4)]
    return scanned(random, passes, noise_m, drift_m * TETRAHEDRON)


def two_rooms(points=120_000, seed=0):
    """Four passes that all see one hall. Two see each side of a 40 mm door and a 100 mm partition.

    Return the cloud, and which of its points are on those two.
    """
    random, passes, thin = np.random.default_rng(seed), [], []
    for side in (0, 0, 1, 1):
        parts = [
            box(random, points // 5),
            sheet(random, points // 25, [3 + 0.1 * side, 0.2, 0], [0, 2.4, 0], [0, 0, 3]),
            sheet(random, points // 100, [3 + 0.04 * side, 2.8, 0], [0, 1, 0], [0, 0, 2.1]),
        ]
        passes.append(tuple(map(np.concatenate, zip(*parts, strict=True))))
        thin.append(np.arange(len(passes[-1][0])) >= len(parts[0][0]))
    return scanned(random, passes), np.concatenate(thin)


def floors(points=20_000, gap_m=0.02, seed=0):
    """Two passes of a bare floor."""
    random = np.random.default_rng(seed)
    passes = [sheet(random, points // 2, [0, 0, 0], [6, 0, 0], [0, 4, 0]) for _ in range(2)]
    return scanned(random, passes, moves_m=[[0, 0, 0], [0, 0, gap_m]])


def without_common_motion(fixed, moved):
    turn = Rotation.align_vectors(fixed - fixed.mean(0), moved - moved.mean(0))[0]
    return turn.apply(moved - moved.mean(0)) + fixed.mean(0)


def apart_mm(fixed, moved):
    """The root mean square distance between two clouds, with their common motion removed."""
    return 1000 * np.sqrt(((without_common_motion(fixed, moved) - fixed) ** 2).sum(1).mean())


def spoiled(xyz, ids, shift_m, turn_rad, seed=0):
    """Move each pass rigidly, by random errors of these root mean square sizes."""
    random, moved = np.random.default_rng(seed), xyz.copy()
    for number in np.unique(ids):
        rows = ids == number
        shift, turn = random.normal(size=(2, 3)) / 3**0.5
        centre = xyz[rows].mean(0)
        turned = Rotation.from_rotvec(turn_rad * turn).apply(xyz[rows] - centre)
        moved[rows] = turned + centre + shift_m * shift
    return moved


def smooth_drift_m(times, rms_m, seed=0, cycles=(1, 4)):
    """A shift that wanders with time."""
    random, progress = np.random.default_rng(seed), (times - times.min()) / np.ptp(times)
    rates, phases = random.uniform(*cycles, (3, 3)), random.random((3, 3))
    drift = np.sin(2 * np.pi * (rates * progress[:, None, None] + phases)).sum(2)
    drift -= drift.mean(0)
    return drift * rms_m / np.sqrt((drift**2).sum(1).mean())
