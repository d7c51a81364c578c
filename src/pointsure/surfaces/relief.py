"""The heights of one surface: its cells without what stands on it, and their means in patches."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Mask
from pointsure.surfaces.edges import floor_break_m, open_floor, sharp_steps_m
from pointsure.surfaces.grids import (
    BEFORE,
    COUNT,
    HALF_COUNT,
    HALF_SUM,
    NEAR_COUNT,
    NEAR_SUM,
    SQUARES,
    SUM,
)
from pointsure.surfaces.panels import Panel, area_m2, closed

LEAST_POINTS = 3
"""In a patch."""
LEVELS = 3
"""Patches are 2, 4 or 8 cells wide."""

_CLEAR = 0.2
"""With more than this share of its points just before it, something stands in a cell."""
_HAZE = 0.04
"""The same for points that are just off it, beyond the share that is usual on the surface."""
_FEW_POINTS = 12
"""With fewer in a cell, the foot of a thing may show in it while the rest of the thing does not."""
_LEDGE_M, _TWO_SHEETS = 0.3, 0.2
"""The least width of a ledge, and the share of the cells that shows a surface to be doubled."""
_PRIOR_FREEDOM = 20
"""The noise of the whole surface counts as so many points in that of each patch."""
_SLIVER = 0.2
"""A patch with under this share of the points of one beside it holds only an edge."""
_MIXED = 4.0
"""One that scatters by so many standard errors more than those round it keeps its own noise."""
_LEAST_NOISE_M = 1e-5
_LOUDEST = 2.0
"""Points that scatter more than this lie on a fault, or on something else."""


@dataclass(frozen=True, eq=False)
class Patches:
    """Squares that overlap by half. Patch (i, j) is centred on the corner (i, j) of its grid."""

    step_m: float
    sums: Floats
    heights_m: Floats
    noise_m2: Floats
    """The variance of each height, if the points' errors were independent. Both are NaN if it has
    too few."""
    loudness: Floats
    """Its points' variance over the surface's usual one, if that is more. Shared noise follows."""
    off_centre_m2: Floats
    """The variance that a slope adds, where the points lie to one side of the patch."""

    @property
    def width_m(self) -> float:
        return 2 * self.step_m


@dataclass(frozen=True, eq=False)
class Relief:
    panel: Panel
    cell_m: float
    sums: Floats
    """As ``grids`` names them, and zero in each cell that is left out."""
    scanned: Mask
    area_m2: float
    ledge_m: float
    sheet_m: float
    """How far off a second sheet lies, if much of the surface has one."""
    steps_m: Floats
    """Each cell's sharp edge, which may be a board's or a door's. On a floor, that is a fault."""

    @classmethod
    def of(cls, panel: Panel, cell_m: float, sums: Floats, inner: Mask) -> Self:
        """It takes the sums over."""
        counts, near, before = (sums[..., each] for each in (COUNT, NEAR_COUNT, BEFORE))
        filled, density = counts > 0, max(counts.sum(), 1) / panel.area_m2
        spacing = min(3 / math.sqrt(density), 3 * panel.cell_m) / cell_m
        width = 2 * max(round(spacing / 2), 1) + 1
        counts_by, near_by, before_by = (_around(each, width) for each in (counts, near, before))
        few = counts < _FEW_POINTS
        stands = (before > _CLEAR * counts) | (few & (before_by > _CLEAR * counts_by))
        clear, offsets_m = inner & ~stands, sums[..., NEAR_SUM] / near.clip(1)
        # Along the edge of a ledge, both layers show too, but only in a narrow band.
        mixed = (near_by > _CLEAR * counts_by) & (counts_by > 0)
        doubled = clear & filled & ndimage.grey_opening(mixed, 2 * width + 1)
        is_doubled = doubled.sum() > _TWO_SHEETS * np.sum(clear & filled)
        # The side of a doorway or of a board runs through the surface's own layer too.
        haze = (
            _HAZE + 3 * float(np.median((near_by / counts_by.clip(1))[filled]))
            if filled.any()
            else 0
        )
        clear &= (near <= haze * counts) & (near_by <= haze * counts_by)
        mostly_near = inner & (near_by > counts_by + before_by)
        ledges = ndimage.minimum_filter(mostly_near, max(round(_LEDGE_M / cell_m), 1)) & (near > 0)
        sheet_m = np.average(offsets_m[doubled], weights=near[doubled] + 1e-9) if is_doubled else 0
        ledge_m = float(np.quantile(offsets_m[ledges], 0.9)) if ledges.any() else 0.0
        if panel.kind == "floor":
            ledge_m = ledge_m or floor_break_m(sums, inner, cell_m, haze)
            if not (ledge_m or is_doubled):  # The top of a small lump must not hide the rest of it.
                clear |= open_floor(sums, inner)
            steps_m = np.zeros(counts.shape)
        else:
            noise_m = _noise_m(sums[..., : SQUARES + 1] * clear[..., None])
            steps_m = sharp_steps_m(sums, inner & ~stands, noise_m)
        used = clear & filled
        sums[~used] = 0
        return cls(
            panel=panel,
            cell_m=cell_m,
            sums=sums,
            scanned=closed(used, spacing) & clear,
            area_m2=area_m2(closed(filled, spacing), cell_m),
            ledge_m=ledge_m,
            sheet_m=float(sheet_m),
            steps_m=steps_m,
        )

    @cached_property
    def noise_m(self) -> float:
        return _noise_m(self.sums)

    def patches(self) -> list[Patches]:
        """The finest come first. They are not kept, since they take more memory than the cells."""
        places = np.moveaxis(np.indices(self.sums.shape[:2]) + 0.5, 0, -1) * self.cell_m
        own = self.sums[..., [COUNT, SUM, SQUARES, HALF_COUNT, HALF_SUM]]
        sums, found = np.concatenate([own, places * self.sums[..., :1]], axis=2), []
        for level in range(LEVELS):
            found.append(self._patches(sums, 2**level * self.cell_m))
            sums = blocks(sums, 2)
        return found

    def _patches(self, cells: Floats, step_m: float) -> Patches:
        padded = np.pad(cells, ((1, 1), (1, 1), (0, 0)))
        padded = padded[1:] + padded[:-1]
        sums = padded[:, 1:] + padded[:, :-1]
        least = np.maximum(_SLIVER * ndimage.maximum_filter(sums[..., COUNT], 3), LEAST_POINTS)
        counts = np.where(sums[..., COUNT] >= least, sums[..., COUNT], np.nan)
        own_m2, own_freedom = _scatter(sums)
        squares_m2, freedom = _around(own_m2) / 2, _around(own_freedom) / 2
        noise_m2 = (squares_m2 + _PRIOR_FREEDOM * self.noise_m**2) / (freedom + _PRIOR_FREEDOM)
        heights_m, off_centre_m2 = sums[..., SUM] / counts, np.zeros(counts.shape)
        for axis, places in enumerate(np.indices(counts.shape)):
            slopes = np.abs(np.gradient(heights_m, step_m, axis=axis))
            slopes = np.nan_to_num(
                slopes, nan=math.sqrt(np.nansum(slopes**2) / max(np.isfinite(slopes).sum(), 1))
            )
            off_centre_m2 += (slopes * (sums[..., axis - 2] / counts - places * step_m) / 2) ** 2
        usual_m2 = squares_m2[freedom > 0].clip(1e-12) / freedom[freedom > 0]
        loudness = (noise_m2 / (np.median(usual_m2) if len(usual_m2) else np.inf)).clip(1, _LOUDEST)
        mixed = own_m2 > noise_m2 * (own_freedom + _MIXED * (np.sqrt(2 * own_freedom) + 1))
        noise_m2 = np.where(mixed, own_m2 / own_freedom.clip(1), noise_m2)
        return Patches(
            step_m, sums[..., :-2], heights_m, noise_m2 / counts, loudness, off_centre_m2
        )


def blocks(sums: Floats, cells: int) -> Floats:
    """Add up a raster in squares of so many cells."""
    for axis in (0, 1) if cells > 1 else ():
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], cells), axis)
    return sums


def _noise_m(sums: Floats) -> float:
    """The scatter of the points, within the smallest patches that hold enough to show it."""
    for level in range(LEVELS + 1):
        squares_m2, freedom = _scatter(blocks(sums[..., : SQUARES + 1], 2**level))
        if freedom.sum() > max(np.count_nonzero(freedom), _PRIOR_FREEDOM):
            break
    return max(math.sqrt(squares_m2.sum() / max(freedom.sum(), 1)), _LEAST_NOISE_M)


def _around(values: Floats, width: int = 3) -> Floats:
    """The sum over the square of so many cells round each."""
    for axis in 0, 1:
        values = ndimage.correlate1d(values, np.ones(width), axis, mode="constant")
    return values


def _scatter(sums: Floats) -> tuple[Floats, Floats]:
    """The squares about each cell's own mean, and their degrees of freedom."""
    counts = sums[..., COUNT]
    return (sums[..., SQUARES] - sums[..., SUM] ** 2 / counts.clip(1)).clip(0), (counts - 1).clip(0)
