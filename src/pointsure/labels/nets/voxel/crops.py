"""Training crops for the voxel network, each changed so that no room can be learned by heart.

A network that was trained on single clean rooms fails on a whole building, and is sure of itself
as it does. So crops also get rooms next door, other storeys and strays, as points with no label.
"""

from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.labels.channels import TrainingCloud, count_targets
from pointsure.labels.grid import cells, turned

CROP_VOXELS = 64
POINTS_IN_VOXEL = 6
"""Training keeps this many at most, since the network sees only their mean."""
RARITY = 0.4
"""A class is drawn in proportion to its size to the power of one minus this."""
STRETCH = 0.2
CLASS_DROP = 0.05
"""The chance that a class is missing from a crop."""
TINT = 0.1
"""How far each class's colour strays, and the light across a crop, in standard deviations."""
WAVE_VOXELS, BEND_VOXELS = 12, 0.25
"""More bending would hide how little a board stands out from its wall."""
NOISY, NOISE_VOXELS = 0.15, 0.2
"""The share of crops that get noise, and its largest standard deviation."""

NEXT_DOOR, STOREY, STRAYS = 0.25, 0.2, 0.4
"""The chance of a room behind each wall, of a storey above and of one below, and of strays."""
MOST_STRAYS = 0.004
_LEAST_HEIGHT, _SKIN = 20, 4  # Voxels.


class Crops:
    """Draws crops around labelled points, favouring rare classes.

    The first ``lit`` channels are those that change with the light.
    """

    def __init__(
        self, scenes: list[TrainingCloud], classes: int, lit: int, voxel_m: float, seed: int
    ) -> None:
        self.scenes = scenes = [_thinned(scene, voxel_m, seed) for scene in scenes]
        self.outlines = [Outline.of(scene.xyz_m / voxel_m) for scene in scenes]
        self.lit, self.voxel_m = lit, voxel_m
        counts = count_targets(scenes, classes)
        # The last weight, 0, is that of target -1.
        self.weights = np.r_[(counts + 0.002 * np.sum(counts)) ** -RARITY, 0]
        # However few the user's own labels are, they get half of the effort or more.
        given, guessed = (
            sum(self.weights[scene.target[scene.guessed == side]].sum() for scene in scenes)
            for side in (False, True)
        )
        self.trust = min(1.0, given / guessed) if given and guessed else 1.0
        self.within = [self._cumulative(scene) for scene in scenes]
        self.among = np.cumsum([cumulative[-1] for cumulative in self.within])

    def draw(self, rng: np.random.Generator, count: int) -> TrainingCloud:
        """Return several crops as one scene, too far apart to see each other."""
        crops = [self._one(rng) for _ in range(count)]
        for i, crop in enumerate(crops):
            crop.xyz_m[:, 0] += i * 8 * CROP_VOXELS * self.voxel_m
        return TrainingCloud(
            np.concatenate([crop.xyz_m for crop in crops]),
            np.concatenate([crop.channels for crop in crops]),
            np.concatenate([crop.target for crop in crops]),
            np.concatenate([crop.guessed for crop in crops]),
        )

    def labelled_rows(self, rng: np.random.Generator, scene: TrainingCloud, count: int) -> Integers:
        return _draw(rng, self._cumulative(scene), count)

    def _cumulative(self, scene: TrainingCloud) -> Floats:
        return np.cumsum(self.weights[scene.target] * np.where(scene.guessed, self.trust, 1))

    def _one(self, rng: np.random.Generator) -> TrainingCloud:
        number = _draw(rng, self.among, 1)[0]
        scene, anchor = self.scenes[number], _draw(rng, self.within[number], 1)[0]
        half_m = CROP_VOXELS * self.voxel_m / 2
        centre = scene.xyz_m[anchor] + rng.uniform(-0.5, 0.5, 3) * half_m
        start, stop = np.searchsorted(scene.xyz_m[:, 0], [centre[0] - half_m, centre[0] + half_m])
        offset_m = abs(scene.xyz_m[start:stop, 1:] - centre[1:])
        rows = start + np.flatnonzero((offset_m[:, 0] < half_m) & (offset_m[:, 1] < 4 * half_m))

        there = rng.random(len(self.weights)) >= CLASS_DROP
        there[[-1, scene.target[anchor]]] = True
        kept = there[scene.target[rows]] & (rng.random(len(rows)) < rng.uniform(0.6, 1.2))
        rows = rows[kept | (rows == anchor)]

        xyz, centre = scene.xyz_m[rows] / self.voxel_m, centre / self.voxel_m
        xyz, copied = self.outlines[number].surround(rng, xyz, centre, CROP_VOXELS / 2)
        channels, target = scene.channels[rows[copied]], scene.target[rows[copied]]
        if rng.random() < NOISY:
            xyz += rng.normal(0, NOISE_VOXELS * rng.random(), xyz.shape)
        xyz = (xyz - centre) * (1 + STRETCH * rng.uniform(-1, 1, 3) * [1, 1, 0.5])
        xyz = turned(xyz, rng.uniform(0, 2 * np.pi)) + rng.uniform(0, 16, 3)
        xyz[:, :2] += _waves(rng, xyz[:, :2]) @ rng.normal(0, BEND_VOXELS, (3, 2))
        channels[:, : self.lit] += self._tints(rng, xyz, target)
        target[len(rows) :] = -1
        return TrainingCloud(xyz * self.voxel_m, channels, target, scene.guessed[rows[copied]])

    def _tints(self, rng: np.random.Generator, xyz: Floats, target: Integers) -> Floats:
        def colours(count: int) -> Floats:
            return rng.normal(size=(count, 1)) + 0.4 * rng.normal(size=(count, self.lit))

        return TINT * (colours(len(self.weights))[target] + 0.8 * _waves(rng, xyz) @ colours(3))


def _waves(rng: np.random.Generator, places: Floats) -> Singles:
    """Return three smooth random waves, sampled at places that are given in voxels."""
    phases = places @ rng.normal(size=(places.shape[1], 3)) / WAVE_VOXELS
    return np.sin(phases + rng.uniform(0, 2 * np.pi, 3), dtype=np.float32)


def _draw(rng: np.random.Generator, cumulative: Floats, count: int) -> Integers:
    return np.searchsorted(cumulative, np.sort(rng.random(count)) * cumulative[-1], side="right")


def _thinned(scene: TrainingCloud, voxel_m: float, seed: int) -> TrainingCloud:
    """Keep a few points of each voxel, the labelled first, and sort them by x."""
    voxel, _ = cells(scene.xyz_m, voxel_m)
    luck = np.random.default_rng(seed).random(len(voxel))
    order = np.argsort(voxel + 0.49 * luck + 0.5 * (scene.target < 0))
    keep = np.ones(len(order), bool)
    keep[POINTS_IN_VOXEL:] = voxel[order[POINTS_IN_VOXEL:]] != voxel[order[:-POINTS_IN_VOXEL]]
    rows = order[keep]
    xyz_m = squared_up(scene.xyz_m[rows])
    by_x = np.argsort(xyz_m[:, 0], kind="stable")
    rows = rows[by_x]
    xyz_m = np.asfortranarray(xyz_m[by_x])
    return TrainingCloud(xyz_m, scene.channels[rows], scene.target[rows], scene.guessed[rows])


def squared_up(xyz: Floats) -> Floats:
    """Turn a cloud about the vertical, so that its outer walls run along the axes."""
    xyz = xyz - xyz[0]
    some, angles = xyz[:: 1 + len(xyz) // 2000], np.radians(np.arange(90))
    spans = [np.ptp(np.percentile(turned(some, a)[:, :2], [1, 99], axis=0), axis=0) for a in angles]
    return turned(xyz, angles[np.argmin(np.prod(spans, axis=1))])


@dataclass(frozen=True)
class Outline:
    """A cloud's box, in voxels, and whether it has a ceiling that a storey could stand on."""

    low: Floats
    high: Floats
    roofed: bool

    @classmethod
    def of(cls, xyz: Floats) -> "Outline":
        low, high = np.percentile(xyz, [0.2, 99.8], axis=0)
        column, count = cells(xyz * [1, 1, 0], _SKIN)
        covered = len(np.unique(column[xyz[:, 2] > high[2] - _SKIN])) / count
        return cls(low, high, bool(covered > 0.5 and high[2] - low[2] > _LEAST_HEIGHT))

    def surround(
        self, rng: np.random.Generator, xyz: Floats, centre: Floats, half: float
    ) -> tuple[Floats, Integers]:
        """Return a crop's points followed by new ones, and the row that each was copied from."""
        rows = np.arange(len(xyz))

        def add(copy: Floats, kept: Integers) -> tuple[Floats, Integers]:
            return np.concatenate([xyz, copy]), np.concatenate([rows, rows[kept]])

        for axis in (0, 1):
            for side, wall in ((-1, self.low[axis]), (1, self.high[axis])):
                if rng.random() < NEXT_DOOR:
                    mirrored = 2 * wall + side * rng.uniform(0.5, 5) - xyz[:, axis]
                    kept = np.flatnonzero(abs(mirrored - centre[axis]) < half)
                    copy = xyz[kept]
                    copy[:, axis] = mirrored[kept]
                    xyz, rows = add(copy, kept)
        own = xyz
        for side, slab in ((-1, self.low[2]), (1, self.high[2])):
            if self.roofed and rng.random() < STOREY:
                height = self.high[2] - self.low[2]
                shift = [*rng.normal(0, 6, 2), side * (height + rng.uniform(2, 12))]
                depth = side * (own[:, 2] + shift[2] - slab)
                kept = np.flatnonzero(depth < rng.uniform(16, 56))
                xyz, rows = add(own[kept] + shift, kept)
        if rng.random() < STRAYS:
            kept = rng.integers(0, len(xyz), int(len(xyz) * MOST_STRAYS * rng.random()))
            reach = np.exp(rng.uniform(np.log(3), np.log(40)))
            xyz, rows = add(xyz[kept] + rng.normal(0, reach, (len(kept), 3)) * [0.5, 0.5, 1], kept)
        return xyz, rows
