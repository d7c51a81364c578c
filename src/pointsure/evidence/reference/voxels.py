"""Finding the voxels that a cloud was thinned by, and testing whose centroids its points are."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.reference.references import CloudReference
from pointsure.geometry.vectors import dot, length

FEW_POINTS = 20
"""Fewer points than this may agree by chance."""

_GRID_POINTS = 2000
"""They place the grid to within a hundredth of a voxel."""
_VOXEL_SPACINGS = 0.4, 1.5
"""A voxel is 0.7 of its centroids' spacing on a sheet, and more in a thick one."""
_BINS_PER_SPACING, _MOST_BINS = 10, 2**16
"""Four bins span the least voxel. The count limits the search to the middle of a large site."""
_LEAST_RHYTHM = 0.1
"""A rhythm of this strength comes with two points a voxel. Chance gives about half of it."""
_ROUND_SIZE_SHARE = 0.98
"""People choose round sizes. One that fits this nearly as well is truer than the peak itself."""
_NEIGHBOURS = 32, 256, 2048
"""More neighbours are fetched only while they do not fill the voxels."""
_SHIFTS = np.linspace(-0.5, 0.5, 16, endpoint=False), np.linspace(-0.04, 0.04, 9)
"""The grid is moved by these shares of a voxel: first anywhere, and then a little."""
_NEAR_ERRORS = 0.45
"""An independent point typically misses a mean by 0.67 standard errors or more."""


class VoxelGrid(NamedTuple):
    size_m: float
    centre_m: Floats
    """The centre of one voxel."""

    @classmethod
    def find(cls, cloud: CloudReference, axes: Floats) -> Self | None:
        """Centroids gather at the voxels' centres, so their coordinates have a rhythm."""
        sample_m, bin_m = cloud.sample_m[:_GRID_POINTS], cloud.spacing_m / _BINS_PER_SPACING
        if bin_m == 0:
            return None
        middle_m = np.median(sample_m @ axes, axis=0)
        xyz_m = sample_m @ axes - middle_m
        # A wall's points all have one coordinate, which fits any rhythm.
        along = abs(cloud.surface(sample_m).normal @ axes) < 0.5**0.5
        along &= abs(xyz_m) < bin_m * _MOST_BINS / 2
        places = [xyz_m[along[:, axis], axis] / bin_m for axis in range(3)]
        # Padding fourfold puts several frequencies on the peak.
        bins = 2 ** int(np.log2(16 * abs(xyz_m[along] / bin_m).max(initial=_BINS_PER_SPACING)))
        counts = [np.bincount(np.rint(each).astype(int) % bins, minlength=bins) for each in places]
        least, most = np.multiply(_VOXEL_SPACINGS, _BINS_PER_SPACING)
        first, last = round(bins / most), round(bins / least)
        strength = abs(np.fft.rfft(counts)[:, first:last]).sum(0)
        if strength.max() <= _LEAST_RHYTHM * along.sum():
            return None
        per_bin = (first + strength.argmax() + np.linspace(-1, 1, 65)) / bins
        peak_m = bin_m / per_bin[abs(_waves(places, per_bin)).sum(0).argmax()]
        sizes_m = np.array([peak_m, float(f"{peak_m:.2g}")])
        waves = _waves(places, bin_m / sizes_m)
        best = int(abs(waves[:, 1]).sum() > _ROUND_SIZE_SHARE * abs(waves[:, 0]).sum())
        size_m = float(sizes_m[best])
        return cls(size_m, middle_m + size_m * np.angle(waves[:, best]) / (2 * np.pi))


def _waves(places: list[Floats], per_bin: Floats) -> NDArray[np.complex128]:
    """Return the Fourier sums of each axis, at each of some frequencies."""
    return np.array([np.exp(2j * np.pi * np.outer(per_bin, each)).sum(1) for each in places])


def are_centroids(
    xyz_m: Floats,
    normal: Floats,
    grid: VoxelGrid,
    axes: Floats,
    dense: CloudReference,
    rounding_m: float,
) -> bool:
    """Whether the points lie at the means of ``dense`` in their voxels, in height and sideways."""
    for count in _NEIGHBOURS:
        # A centroid is seldom farther than this from any point of its voxel.
        offsets_m = dense.index.nearest(xyz_m, count, 1.1 * grid.size_m)
        filled = np.isnan(offsets_m[:, -1, 0])
        if filled.mean() > 0.5:
            break
    if filled.sum() < FEW_POINTS:
        return False
    voxels = _Voxels(grid.size_m, offsets_m[filled] @ axes, grid.centre_m - xyz_m[filled] @ axes)
    voxels.settle()
    inside, normal = voxels.inside(), normal[filled] @ axes
    rows = inside.sum(1) > 1
    if rows.sum() < FEW_POINTS:
        return False
    counts, normal = inside.sum(1)[rows], normal[rows]
    offsets_m = (voxels.offsets_m * inside[:, :, None])[rows]
    mean_m = offsets_m.sum(1) / counts[:, None]
    height_error_m = length(dot(offsets_m, normal[:, None])) / counts
    level = abs(dot(mean_m, normal)) < _NEAR_ERRORS * height_error_m + rounding_m / 2
    # The points of a regular grid all lie alike in their voxels, and have followed nothing.
    centres_m = voxels.centres_m[rows]
    off_centre_m = length(np.cross(centres_m - np.median(centres_m, axis=0), normal))
    error_m = min(np.median(length(length(offsets_m)) / counts), np.median(off_centre_m))
    return bool(level.mean() > 0.5 and np.median(length(mean_m)) < _NEAR_ERRORS * error_m)


class _Voxels:
    """The voxel of each of some points, and its neighbours. All are offsets from that point."""

    def __init__(self, size_m: float, offsets_m: Floats, centres_m: Floats) -> None:
        self._size_m, self.offsets_m = size_m, np.nan_to_num(offsets_m, nan=2 * size_m)
        self.centres_m = self._wrapped(centres_m)

    def inside(self) -> Mask:
        return self._between(0) & self._between(1) & self._between(2)

    def settle(self) -> None:
        """Move the grid to where it fits best. Across level ground it showed no rhythm."""
        for shifts_m in (self._size_m * each for each in _SHIFTS):
            for axis in (2, 1, 0):
                others = self._between(axis - 1) & self._between(axis - 2)
                misses_m = [self._miss_m(others & self._between(axis, each)) for each in shifts_m]
                moved_m = self.centres_m[:, axis] + shifts_m[np.argmin(misses_m)]
                self.centres_m[:, axis] = self._wrapped(moved_m)

    def _between(self, axis: int, shift_m: float = 0.0) -> Mask:
        centres_m = self._wrapped(self.centres_m[:, axis, None] + shift_m)
        return abs(self.offsets_m[:, :, axis] - centres_m) <= self._size_m / 2

    def _miss_m(self, inside: Mask) -> float:
        counts, sums_m = inside.sum(1), (inside[:, None] @ self.offsets_m)[:, 0]
        return float(np.where(counts > 0, length(sums_m) / counts.clip(1), self._size_m).mean())

    def _wrapped(self, centres_m: Floats) -> Floats:
        return (centres_m + self._size_m / 2) % self._size_m - self._size_m / 2
