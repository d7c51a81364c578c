"""A simulated tree trunk, with rough bark and branches, as a poor scanner and a good one see it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Trunk:
    radius_m: float = 0.2
    height_m: float = 1.2
    bark_m: float = 0.006
    branches: int = 4

    def surface(self, points, random):
        """Return points on the bark, and the directions straight out of their limbs."""
        limbs = [(np.zeros(3), np.array([0, 0, 1.0]), self.radius_m, self.height_m)]
        for number in range(self.branches):
            bearing, height_m = 2.4 * number, self.height_m * (0.2 + 0.6 * number / self.branches)
            out = np.array([np.cos(bearing), np.sin(bearing), 0])
            foot_m = 0.9 * self.radius_m * out + [0, 0, height_m]
            radius_m = self.radius_m / (4 + 3 * number)
            limbs.append((foot_m, 0.8 * out + [0, 0, 0.6], radius_m, 2 * self.radius_m))
        areas = np.array([radius_m * length_m for *_, radius_m, length_m in limbs])
        counts = np.round(points * areas / areas.sum()).astype(int)
        parts = [self._limb(*limb, n, random) for limb, n in zip(limbs, counts, strict=True)]
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def reference(self, points, seed=1):
        random = np.random.default_rng(seed)
        xyz_m = self.surface(points, random)[0]
        return xyz_m + random.normal(0, 0.001, xyz_m.shape)

    def scan(self, points, noise_m=0.012, drift_m=0.0, mixed_share=0.0, seed=0):
        """The noise has heavy tails, and is worse in places. A third of the points has drifted."""
        random = np.random.default_rng(seed)
        xyz_m, out = self.surface(points, random)
        beam = out + random.normal(0, 0.4, out.shape)
        beam /= np.linalg.norm(beam, axis=1)[:, None]
        scale_m = noise_m * np.exp(0.4 * waves(xyz_m, 2 * self.radius_m, seed=2))
        range_m = scale_m * random.standard_t(4, len(xyz_m))
        # A beam that grazes the trunk leaves a point in the air beside it.
        mixed = (random.random(len(xyz_m)) < 4 * mixed_share) & (out[:, 0] ** 2 > 0.85)
        range_m[mixed] = random.exponential(4 * noise_m, mixed.sum())
        drifted = random.random(len(xyz_m)) < 1 / 3
        drift = np.stack([waves(xyz_m, 4 * self.radius_m, seed=3 + n) for n in range(3)], 1)
        return xyz_m + beam * range_m[:, None] + drift_m * drift * drifted[:, None]

    def _limb(self, foot_m, axis, radius_m, length_m, points, random):
        along_m, angle = length_m * random.random(points), 2 * np.pi * random.random(points)
        across = np.cross(axis, [0.6, 0.8, 0])
        across /= np.linalg.norm(across)
        out = np.outer(np.cos(angle), across) + np.outer(np.sin(angle), np.cross(axis, across))
        xyz_m = foot_m + np.outer(along_m, axis) + radius_m * out
        relief_m = self.bark_m * waves(xyz_m * [1, 1, 0.3], 0.05, seed=0)
        relief_m += 0.08 * radius_m * waves(xyz_m, 3 * self.radius_m, seed=1)
        return xyz_m + out * (relief_m * (radius_m / self.radius_m) ** 0.5)[:, None], out


def waves(xyz_m, length_m, seed):
    """A smooth random field of unit variance, which depends on the place alone."""
    random = np.random.default_rng(seed)
    numbers = random.normal(0, 2 * np.pi / length_m / 3**0.5, (3, 12))
    return np.cos(xyz_m @ numbers + random.uniform(0, 2 * np.pi, 12)).sum(1) / 6**0.5
