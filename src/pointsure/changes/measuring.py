"""M3C2 at some core points: each epoch's mean height in a cylinder along the normal."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pointsure.changes.scales import FIRM_POINTS, Scales
from pointsure.core.arrays import Floats, Mask
from pointsure.engine.tiles import StoredSets
from pointsure.geometry.index import PointIndex, nearest_neighbours
from pointsure.geometry.planes import NEARER_PARALLEL
from pointsure.geometry.radius import Heights, heights_in_cylinder, planes_in_radius, sums_by_group
from pointsure.geometry.vectors import dot, length

PASS_GROUPS = 16
"""More passes than this share groups."""
MICROMETRES = 1e6
_FEWEST_FAR, _SHARED_SHARE = 3, 0.5
_RIM_POINTS, _RIM_DEPTH = 10, 0.7


@dataclass(frozen=True, eq=False)
class Epoch:
    index: PointIndex
    tags: StoredSets | None = None
    """For each tile, ``tags``: each point's group of passes, and its predicted error in µm."""


class EpochSurface(NamedTuple):
    """One epoch in the cylinders. What it cannot show is NaN."""

    counts: Floats
    height_m: Floats
    """From the core point, along its normal."""
    variance_m2: Floats
    between_m2: Floats
    """The variance of that height, going by how much the epoch's passes disagree there."""
    concentration: Floats
    """1 where one pass has all the points, and 1/k where k passes have as many each."""
    predicted_m: Floats


class Measured(NamedTuple):
    before: EpochSurface
    after: EpochSurface
    roughness_m2: Floats
    """The variance about the plane that gave the normal."""

    @property
    def change_m(self) -> Floats:
        return self.after.height_m - self.before.height_m


class Facing(NamedTuple):
    normals: Floats
    """Of either sign."""
    roughness_m2: Floats
    borrowed: Mask
    """Where they are AFTER's."""


@dataclass(frozen=True, eq=False)
class Epochs:
    before: Epoch
    after: Epoch
    scales: Scales

    def planes(self, xyz_m: Floats, published: bool = False) -> Facing:
        """Normals are BEFORE's, which the movement has not bent, if its surface is round the point.

        The ``published`` method takes them from any three points of it.
        """
        radius_m = self.scales.normal_radius_m
        counts, middle_m, normals, spread_m2 = planes_in_radius(self.before.index, xyz_m, radius_m)
        fitting = (counts >= 2 * FIRM_POINTS) & (length(middle_m) < radius_m / 2)
        borrowed = ~(fitting | published) | np.isnan(normals[:, 0])
        rows = np.flatnonzero(borrowed)
        later = planes_in_radius(self.after.index, xyz_m[rows], radius_m)
        has = np.isfinite(later.normals[:, 0])
        normals[rows[has]], spread_m2[rows[has]] = later.normals[has], later.variances_m2[has]
        return Facing(normals, spread_m2[:, 2], borrowed)

    def measure(self, xyz_m: Floats, normals: Floats, roughness_m2: Floats) -> Measured:
        near = [self.heights(epoch, xyz_m, normals) for epoch in (self.before, self.after)]
        before = self._surface(self.before, self.after, xyz_m, normals, *near)
        after = self._surface(self.after, self.before, xyz_m, normals, *near[::-1])
        return Measured(before, after, roughness_m2)

    def deepened(self, sample_m: Floats) -> Scales:
        """Double the search while a movement runs on past it, as on the flank of a high heap."""
        bare = Epochs(Epoch(self.before.index), Epoch(self.after.index), self.scales)
        normals, roughness_m2, _ = bare.planes(sample_m)
        change_m = bare.measure(sample_m, normals, roughness_m2).change_m
        near = nearest_neighbours(sample_m, FIRM_POINTS + 1)
        while True:
            scales, lost = bare.scales, np.isnan(change_m)
            rim = lost & (abs(change_m[near]) > _RIM_DEPTH * scales.max_depth_m).any(1)
            if rim.sum() < _RIM_POINTS:
                return scales
            bare = replace(bare, scales=replace(scales, max_depth_m=2 * scales.max_depth_m))
            found = bare.measure(sample_m[lost], normals[lost], roughness_m2[lost])
            change_m[lost] = found.change_m
            if np.isfinite(change_m[rim]).mean() < 0.5:
                return scales

    def replacement_m(
        self, own: Epoch, other: Epoch, xyz_m: Floats, normals: Floats, reach_m: float
    ) -> Floats:
        """From a surface that only ``own`` has, along its normals to one that only ``other`` has.

        That is NaN where the nearest within reach is one that they both have, or there is none.
        Only ground looks as far as ``reach_m``. A wall would find the one across the street.
        """
        height_m, level = np.empty(len(xyz_m)), abs(normals[:, 2]) > NEARER_PARALLEL
        for part, limit_m in (level, reach_m), (~level, self.scales.max_depth_m):
            height_m[part] = self._search(other, xyz_m[part], normals[part], limit_m)
        rows = np.flatnonzero(np.isfinite(height_m))
        there = xyz_m[rows] + height_m[rows, None] * normals[rows], normals[rows]
        theirs, ours = (self.heights(e, *there, self.scales.normal_radius_m) for e in (other, own))
        here = self.heights(own, xyz_m[rows], normals[rows], self.scales.normal_radius_m).counts
        alone = (theirs.counts >= _FEWEST_FAR) & (ours.counts <= _SHARED_SHARE * here)
        height_m[rows] += np.where(alone, theirs.mean_m, np.nan)
        return height_m

    def heights(
        self, epoch: Epoch, xyz_m: Floats, normals: Floats, depth_m: float | None = None
    ) -> Heights:
        radius_m, depth_m = self.scales.cylinder_radius_m, depth_m or self.scales.depth_m
        return heights_in_cylinder(epoch.index, xyz_m, normals, radius_m, depth_m)

    def _surface(
        self, epoch: Epoch, other: Epoch, xyz_m: Floats, normals: Floats, near: Heights, by: Heights
    ) -> EpochSurface:
        """``near`` and ``by`` are what the epoch and the other one have round the core points."""
        counts, mean_m, variance_m2 = (each.astype(float) for each in near)
        shift_m = np.zeros(len(xyz_m))
        if self.scales.max_depth_m > self.scales.depth_m:
            # A surface near the end of the cylinder is cut off, and would seem nearer than it is.
            cut = abs(mean_m) > self.scales.depth_m / 2
            far = (counts == 0) & np.isfinite(normals[:, 0])
            shift_m[cut] = mean_m[cut]
            shift_m[far] = self._search(epoch, xyz_m[far], normals[far], self.scales.max_depth_m)
            rows = np.flatnonzero(cut | (far & np.isfinite(shift_m)))
            centres_m = xyz_m[rows] + shift_m[rows, None] * normals[rows]
            found = self.heights(epoch, centres_m, normals[rows])
            # A surface that both epochs have, as the floor under a new table, did not move here.
            there, here = self.heights(other, centres_m, normals[rows]).counts, by.counts[rows]
            shared = (there > _SHARED_SHARE * here) & (here > 0)
            planes = planes_in_radius(epoch.index, centres_m, self.scales.normal_radius_m)
            cosine = abs(dot(planes.normals, normals[rows]))
            slope_m2 = (
                self.scales.cylinder_radius_m**2 / 4 * (cosine.clip(NEARER_PARALLEL) ** -2 - 1)
            )
            # Leaves fill the cylinder's whole depth, and any two layers of them look alike.
            thickness_m2 = np.fmax(found.variance_m2 - slope_m2, by.variance_m2[rows])
            alike = (cosine > NEARER_PARALLEL) & (thickness_m2 < (self.scales.depth_m / 3) ** 2)
            kept = cut[rows] | (alike & ~shared & (found.counts >= _FEWEST_FAR))
            counts[rows[kept]], mean_m[rows[kept]], variance_m2[rows[kept]] = (
                each[kept] for each in found
            )
            shift_m[counts == 0] = 0
        if self.scales.max_radius_m > self.scales.cylinder_radius_m:
            # Between scan lines, the points on either side give a height, which counts as one.
            rows, sizes_m = (
                np.flatnonzero(counts == 0),
                (self.scales.max_radius_m, self.scales.depth_m),
            )
            wide = heights_in_cylinder(epoch.index, xyz_m[rows], normals[rows], *sizes_m)
            counts[rows], mean_m[rows] = wide.counts > 0, wide.mean_m
        centres_m = xyz_m + shift_m[:, None] * normals
        between_m2, concentration, predicted_m = self._passes(epoch, centres_m, normals)
        return EpochSurface(
            counts, shift_m + mean_m, variance_m2, between_m2, concentration, predicted_m
        )

    def _search(self, epoch: Epoch, xyz_m: Floats, normals: Floats, limit_m: float) -> Floats:
        """Return the height of the epoch's nearest surface along each normal, or NaN."""
        height_m, depth_m = np.full(len(xyz_m), np.nan), self.scales.depth_m
        rows = np.flatnonzero(self.heights(epoch, xyz_m, normals, limit_m).counts >= _FEWEST_FAR)
        while len(rows):
            depth_m = min(2 * depth_m, limit_m)
            found = self.heights(epoch, xyz_m[rows], normals[rows], depth_m)
            met = found.counts >= _FEWEST_FAR
            height_m[rows[met]], rows = found.mean_m[met], rows[~met]
        return height_m

    def _passes(self, epoch: Epoch, centres_m: Floats, normals: Floats) -> list[Floats]:
        if (tags := epoch.tags) is None:
            return [np.full(len(centres_m), np.nan)] * 3
        cylinders = np.nan_to_num(centres_m), normals, self.scales.cylinder_radius_m
        counts, sums_m, values = sums_by_group(
            epoch.index, *cylinders, self.scales.depth_m, lambda n: tags[n]["tags"], PASS_GROUPS
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            total = counts.sum(1, keepdims=True)
            concentration = np.square(counts / total).sum(1)
            pulls_m = (sums_m - counts / total * sums_m.sum(1, keepdims=True)) / total
            between_m2 = np.square(pulls_m).sum(1) / np.where(
                concentration < 1, 1 - concentration, np.nan
            )
            return [between_m2, concentration, values.sum(1) / total[:, 0] / MICROMETRES]
