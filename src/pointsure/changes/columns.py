"""Both epochs' heights in thin columns that all run one way, as a volume needs them.

Cylinders along normals cross each other under a heap, and miss the steep side of a pit. Parallel
columns do neither. Each looks only between two heights, so a ceiling does not disturb a floor.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.groups import group_boxes, group_moments
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import points_in_cylinder
from pointsure.geometry.vectors import dot, length, unit

_TURN = np.array([[0.8507, 0.5257], [-0.5257, 0.8507]]) / np.hypot(0.8507, 0.5257)
"""By 32 degrees. A built edge that ran along a row would be off by the same amount all the way."""
_BATCH_COLUMNS, _FEWEST_POINTS = 2048, 3
_EDGE_OFFSET = 4 / (3 * np.pi)
"""In radii: how far the centroid of half a disc lies from the disc's centre."""
_LEAST_WIDTH = 0.05
"""In radii. Points in a line fix no slope across it, so they count as at least this wide."""
_STEEPEST = 4
"""76 degrees. A steeper surface runs along the columns, and has no one height."""
_FLAT_ERRORS, _ROUGH_SPREADS = 2, 1.5
"""Two flat surfaces differ by more than so many standard errors, and others by their spreads."""
_MOST_MARGIN = 3
"""In radii: how far the next column looks past this one's points, even on a steep slope."""


@dataclass(frozen=True, eq=False)
class Raster:
    """Where the columns stand. Heights run along the last of the ``axes``, from the origin."""

    origin_m: Floats
    axes: Floats
    step_m: float

    @classmethod
    def along(cls, axis: Floats, origin_m: Floats, step_m: float) -> Self:
        across = unit(np.cross([0, 0, 1] if abs(axis[2]) < 0.9 else [0, 1, 0], axis))
        return cls(origin_m, np.array([*_TURN @ [across, np.cross(axis, across)], axis]), step_m)

    def places_m(self, indices: Integers, heights_m: Floats) -> Floats:
        return self.origin_m + np.c_[indices * self.step_m, heights_m] @ self.axes

    def locate(self, xyz_m: Floats) -> tuple[Integers, Floats]:
        """Return the (n, 2) indices of the nearest columns, and the heights."""
        local_m = (xyz_m - self.origin_m) @ self.axes.T
        return np.rint(local_m[:, :2] / self.step_m).astype(np.int64), local_m[:, 2]


class Columns(NamedTuple):
    indices: Integers
    before_m: Floats
    after_m: Floats
    """Each epoch's height in the very middle, or NaN if its surface does not reach there."""
    change_m: Floats
    """Between the heights of all their points, which is steadier, but blurs an edge."""
    noise_m: Floats
    """The change that the spread of those points explains."""
    clear: Mask
    """Each epoch has one flat surface."""
    slopes: Floats
    """(n, 2): of the more level of the two."""
    low_m: Floats
    high_m: Floats
    """Between these, the columns beside it look."""

    def pick(self, rows: Mask) -> "Columns":
        return Columns._make(each[rows] for each in self)

    def joined(self, other: "Columns") -> "Columns":
        return Columns._make(map(np.concatenate, zip(self, other, strict=True)))

    @property
    def epochs(self) -> Integers:
        """How many of the two have a surface."""
        return np.isfinite([self.before_m, self.after_m]).sum(0)


class _Layer(NamedTuple):
    """One epoch in the columns."""

    middle_m: Floats
    mean_m: Floats
    variance_m2: Floats
    """About its plane if it is flat, and else about its mean."""
    counts: Floats
    flat: Mask
    slopes: Floats
    low_m: Floats
    high_m: Floats


@dataclass(frozen=True, eq=False)
class Sounding:
    """It measures columns."""

    before: PointIndex
    after: PointIndex
    raster: Raster
    radius_m: float
    flat_m: float
    """The most that a flat surface scatters about its plane."""

    def measure(self, indices: Integers, low_m: Floats, high_m: Floats) -> Columns:
        runs = [np.s_[at : at + _BATCH_COLUMNS] for at in range(0, len(indices), _BATCH_COLUMNS)]
        parts = [self._batch(indices[run], low_m[run], high_m[run]) for run in runs]
        return Columns._make(map(np.concatenate, zip(*parts, strict=True)))

    def _batch(self, indices: Integers, low_m: Floats, high_m: Floats) -> Columns:
        before, after = both = [
            self._layer(index, indices, low_m, high_m) for index in (self.before, self.after)
        ]
        change_m = after.mean_m - before.mean_m
        whole = np.isfinite(change_m)
        clear = whole & before.flat & after.flat
        error_m = np.sqrt(sum(each.variance_m2 / each.counts.clip(1) for each in both))
        spread_m = np.sqrt(before.variance_m2 + after.variance_m2)
        lows_m = np.fmin(before.low_m, after.low_m)
        highs_m = np.fmax(before.high_m, after.high_m)
        level = (length(before.slopes) < length(after.slopes))[:, None]
        return Columns(
            indices=indices,
            before_m=before.middle_m,
            after_m=after.middle_m,
            change_m=change_m,
            noise_m=np.where(
                clear, _FLAT_ERRORS * error_m, _ROUGH_SPREADS * spread_m + self.flat_m
            ),
            clear=clear,
            slopes=np.where(level, before.slopes, after.slopes),
            # Beyond a gap in one epoch, its surface may go on where it was last seen.
            low_m=np.where(whole, lows_m, np.fmin(lows_m, low_m)),
            high_m=np.where(whole, highs_m, np.fmax(highs_m, high_m)),
        )

    def _layer(self, index: PointIndex, indices: Integers, low_m: Floats, high_m: Floats) -> _Layer:
        size, radius_m, axes = len(indices), self.radius_m, self.raster.axes
        middle_m, half_m = (low_m + high_m) / 2, (high_m - low_m) / 2
        centres_m, ways = self.raster.places_m(indices, middle_m), np.tile(axes[2], (size, 1))
        found = points_in_cylinder(index, centres_m, ways, radius_m, float(half_m.max()))
        groups = np.repeat(np.arange(size), np.diff(found.starts))
        local_m = found.offsets_m @ axes.T
        within = abs(local_m[:, 2]) <= half_m[groups]
        groups, local_m = groups[within], local_m[within]

        counts, centroid_m, scatter_m2 = group_moments(groups, local_m, size)
        across_m2, mixed_m2 = scatter_m2[:, :2, :2], scatter_m2[:, :2, 2]
        widened_m2 = across_m2 + (_LEAST_WIDTH * radius_m) ** 2 * np.eye(2)
        slopes = np.linalg.solve(widened_m2, mixed_m2[..., None])[..., 0].astype(float)
        explained_m2 = dot(slopes, 2 * mixed_m2 - dot(across_m2, slopes[:, None]))
        left_m2 = (scatter_m2[:, 2, 2] - explained_m2).clip(0) * counts / (counts - 3).clip(1)
        flat = left_m2 <= self.flat_m**2 * np.minimum(1 + dot(slopes, slopes), 4)
        flat &= length(slopes) < _STEEPEST
        ended = flat & (length(centroid_m[:, :2]) > _EDGE_OFFSET * radius_m)
        base_m = np.where(ended | (counts < _FEWEST_POINTS), np.nan, middle_m)

        # At a step, the point nearest to the axis says on which side of it the column stands.
        order = np.lexsort((length(local_m[:, :2]), groups))
        nearest_m = np.append(local_m[order, 2], 0)[np.searchsorted(groups, np.arange(size))]
        plane_m = centroid_m[:, 2] - dot(slopes, centroid_m[:, :2])
        lowest_m, highest_m = group_boxes(groups, local_m[:, 2], size)
        span_m = np.where(counts > 0, highest_m - lowest_m, 0)
        margin_m = max(radius_m, self.raster.step_m) * np.minimum(
            1 + span_m / (2 * radius_m), _MOST_MARGIN
        )
        return _Layer(
            middle_m=base_m + np.where(flat, plane_m, nearest_m),
            mean_m=base_m + np.where(flat, plane_m, centroid_m[:, 2]),
            variance_m2=np.where(flat, left_m2, scatter_m2[:, 2, 2].clip(0)),
            counts=counts,
            flat=flat,
            slopes=slopes,
            low_m=base_m + lowest_m - margin_m,
            high_m=base_m + highest_m + margin_m,
        )
