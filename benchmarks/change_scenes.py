"""Simulated heaps, pits, trenches, boxes and moved walls whose true volume is known."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

SITE_M = 12.0
_TRUTH_CELLS = 1200


class Scene(NamedTuple):
    before_m: np.ndarray
    after_m: np.ndarray
    volume_m3: float
    """Its size, without a sign."""


def heap(random):
    """A cone with a slope of 15 to 55 degrees."""
    radius_m, slope = random.uniform(1.2, 3), random.uniform(0.27, 1.4)
    return _earthwork(random, lambda x, y: slope * (radius_m - np.hypot(x, y)).clip(0))


def pit(random):
    """An oval with a flat floor, whose sides slope by 30 to 70 degrees."""
    radius_m, slope, depth_m, oval = random.uniform([1.5, 0.6, 0.3, 1], [3, 2.7, 1.5, 1.5])
    return _earthwork(
        random, lambda x, y: -(slope * (radius_m - np.hypot(x, oval * y))).clip(0, depth_m)
    )


def bowl(random):
    """A settlement of 30 to 150 mm, which fades out with no edge."""
    depth_m, width_m = random.uniform([0.03, 0.7], [0.15, 1.3])
    return _earthwork(random, lambda x, y: -depth_m * np.exp(-(x**2 + y**2) / 2 / width_m**2))


def trench(random):
    """Its upright sides are scanned or not, and half the time a strip of its floor is hidden."""
    size_m = random.uniform([0.8, 3, -2.5], [2.5, 7, -0.4])
    return _block(random, size_m, hidden_share=random.choice([0, 0.2]))


def box(random):
    """It came or went, and hides the ground beneath it."""
    *epochs, volume_m3 = _block(random, random.uniform([1, 1, 0.4], [2.5, 2.5, 1.5]))
    return Scene(*epochs[:: random.choice([-1, 1])], volume_m3)


def wall(random):
    """One end wall of a room moves in or out by 15 to 120 mm."""
    size_m, move_m = random.uniform([4, 3, 2.4], [7, 6, 3.2]), random.uniform(0.015, 0.12)
    longer_m, turn = size_m + np.array([random.choice([-1, 1]) * move_m, 0, 0]), _turn(random)
    density, noise_m = random.uniform(60, 250), random.uniform(0.001, 0.004)
    epochs = (faces(random, each, density, range(3)) for each in (size_m, longer_m))
    before_m, after_m = (random.normal(each, noise_m) @ turn for each in epochs)
    return Scene(before_m, after_m, move_m * size_m[1] * size_m[2])


KINDS = heap, pit, bowl, trench, box, wall


def faces(random, size_m, density, axes):
    """Points on the two faces across each of these axes, of a box with a corner at the origin."""
    parts = []
    for axis in axes:
        part = random.random((round(2 * density * abs(np.prod(size_m) / size_m[axis])), 3))
        part[:, axis] = part[:, axis].round()
        parts.append(part * size_m)
    return np.concatenate(parts)


def _turn(random):
    angle = random.uniform(0, 2 * np.pi)
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


class _Ground:
    """Rolling ground. Each epoch has its own density, its own noise and an error that is smooth."""

    def __init__(self, random):
        self.random, self.turn = random, _turn(random)
        self.slope, self.wave_m, self.noise_m = random.uniform([0, 0, 0.002], [0.25, 0.2, 0.008])
        self.densities = random.uniform(70, 200, 2)

    def plan_m(self, epoch):
        count = round(self.densities[epoch] * SITE_M**2)
        return self.random.uniform(-SITE_M / 2, SITE_M / 2, (count, 2))

    def scanned(self, plan_m, height_m):
        x, y = plan_m.T
        field = gaussian_filter(self.random.normal(size=(60, 60)), 2, mode="wrap")
        error = map_coordinates(field / field.std(), 59 * (plan_m.T / SITE_M + 0.5), order=1)
        z = self.slope * x + self.wave_m * np.sin(x / 2) * np.cos(y / 3) + self.noise_m / 2 * error
        return self.random.normal(np.c_[plan_m, z + height_m], self.noise_m) @ self.turn


def _earthwork(random, height_m):
    ground = _Ground(random)
    before_m, after_m = ground.plan_m(0), ground.plan_m(1)
    cells_m = SITE_M * ((np.indices((_TRUTH_CELLS,) * 2) + 0.5) / _TRUTH_CELLS - 0.5)
    volume_m3 = abs(height_m(*cells_m).mean()) * SITE_M**2
    epochs = ground.scanned(before_m, 0), ground.scanned(after_m, height_m(*after_m.T))
    return Scene(*epochs, volume_m3)


def _block(random, size_m, hidden_share=0):
    ground = _Ground(random)
    before_m, plan_m = ground.scanned(ground.plan_m(0), 0), ground.plan_m(1)
    inside = (abs(plan_m) < size_m[:2] / 2).all(1)
    seen = ~inside | (plan_m[:, 0] < (0.5 - hidden_share) * size_m[0])
    points_m = np.c_[plan_m, inside * size_m[2]][seen]
    if random.random() < 0.5:
        sides_m = faces(random, size_m, ground.densities[1], (0, 1)) - [*size_m[:2] / 2, 0]
        points_m = np.r_[points_m, sides_m[(sides_m[:, 0] < size_m[0] / 2) | (not hidden_share)]]
    return Scene(before_m, ground.scanned(points_m[:, :2], points_m[:, 2]), abs(size_m.prod()))
