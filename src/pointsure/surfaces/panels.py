"""A piece of a plane: its axes, and rasters of where it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.planes import principal_axes
from pointsure.geometry.vectors import unit
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import Kind

GAP_M = 1.3
"""A surface goes on across a shadow or a doorway of this width."""
MARGIN_CELLS = 2

_LEVEL, _UPRIGHT = math.cos(math.radians(10)), math.sin(math.radians(10))
_SCANNED_CELLS = 3
"""A narrower gap between places is only their spacing."""
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Panel:
    rows: Integers
    """Of its places."""
    centre_m: Floats
    axes: Floats
    """Rows: a level way along it, a second way, and the normal. On a wall, the second is up."""
    local_m: Floats
    """(n, 3): its places along those axes."""
    cell_m: float
    rise: float
    """The part of its normal that points up."""
    kind: Kind = "other"

    @classmethod
    def of(cls, places: Places, rows: Integers, upright: Floats) -> Self:
        """``upright`` holds the axes of the building, as rows. The normal does not point down."""
        xyz_m = places.xyz_m[rows]
        centre_m = xyz_m.mean(0)
        normal = principal_axes(xyz_m - centre_m)[2]
        normal = normal * math.copysign(1, normal @ upright[2])
        rise = float(normal @ upright[2])
        along = unit(np.cross(upright[1 if rise > _LEVEL else 2], normal))
        axes = np.array([along, np.cross(normal, along), normal])
        local_m = (xyz_m - centre_m) @ axes.T
        cell_m = max(places.cell_m, math.sqrt(np.ptp(local_m[:, :2], axis=0).prod() / _MOST_CELLS))
        return cls(rows, centre_m, axes, local_m, cell_m, rise)

    def facing(self, way: Floats, kind: Kind) -> Self:
        """Return it as a surface of this kind, whose normal points that way."""
        signs = np.array([-1, 1, -1] if way @ self.normal < 0 else [1, 1, 1])
        return replace(
            self,
            axes=self.axes * signs[:, None],
            local_m=self.local_m * signs,
            rise=self.rise * signs[2],
            kind=kind,
        )

    @property
    def normal(self) -> Floats:
        return self.axes[2]

    @property
    def is_level(self) -> bool:
        return abs(self.rise) > _LEVEL

    @property
    def is_upright(self) -> bool:
        return abs(self.rise) < _UPRIGHT

    @cached_property
    def box_m(self) -> Floats:
        """(2, 2): the low and the high corner of the rectangle round it."""
        return np.array([self.local_m[:, :2].min(0), self.local_m[:, :2].max(0)])

    @property
    def size_m(self) -> Floats:
        return self.box_m[1] - self.box_m[0]

    @cached_property
    def corners_m(self) -> Floats:
        """(4, 3): those of the rectangle, in order round it."""
        return self.world_m(self.box_m.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]])

    @property
    def corner_m(self) -> Floats:
        """Where its rasters start."""
        return self.box_m[0] - MARGIN_CELLS * self.cell_m

    @cached_property
    def filled(self) -> Mask:
        filled = np.zeros((self.size_m // self.cell_m).astype(int) + 2 * MARGIN_CELLS + 1, bool)
        filled[self.cells(self.local_m)] = True
        return filled

    @cached_property
    def scanned(self) -> Mask:
        return closed(self.filled, _SCANNED_CELLS)

    @cached_property
    def extent(self) -> Mask:
        """With its shadows and holes."""
        return ndimage.binary_fill_holes(
            closed(self.filled, max(GAP_M / self.cell_m, _SCANNED_CELLS))
        )

    @cached_property
    def area_m2(self) -> float:
        return area_m2(self.scanned, self.cell_m)

    def samples_m(self, most: int = 64) -> Floats:
        """Some of its places, in the world."""
        return self.world_m(self.local_m[:: len(self.rows) // most + 1])

    def to_local_m(self, xyz_m: Floats) -> Floats:
        return (xyz_m - self.centre_m) @ self.axes.T

    def world_m(self, local_m: Floats) -> Floats:
        """Take two or three coordinates along its axes."""
        return self.centre_m + local_m @ self.axes[: local_m.shape[-1]]

    def cells(self, local_m: Floats) -> tuple[Integers, ...]:
        return tuple(((local_m[:, :2] - self.corner_m) // self.cell_m).astype(np.int64).T)

    def holds(self, local_m: Floats, raster: Mask | None = None) -> Mask:
        """Mark the places that are in line with its rectangle, and with one of its rasters."""
        inside = ((local_m[:, :2] >= self.box_m[0]) & (local_m[:, :2] <= self.box_m[1])).all(1)
        if raster is not None:
            inside[inside] = raster[self.cells(local_m[inside])]
        return inside

    def ranges_m(self, starts_m: Floats, way: Floats, raster: Mask | None = None) -> Floats:
        """How far parallel rays run until they meet it. Those that miss it get infinity."""
        local_m, step = self.to_local_m(starts_m), self.axes @ way
        if abs(step[2]) < _UPRIGHT:
            return np.full(len(starts_m), np.inf)
        ranges_m = -local_m[:, 2] / step[2]
        met = (ranges_m > 0) & self.holds(local_m + ranges_m[:, None] * step, raster)
        return np.where(met, ranges_m, np.inf)

    def near(self, places: Places, low_m: Sequence[float], high_m: Sequence[float]) -> Integers:
        """Return the rows of the places in a box along its axes."""
        corners_m = self.world_m(np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high_m, low_m))
        rows = places.in_box(corners_m.min(0), corners_m.max(0))
        local_m = self.to_local_m(places.xyz_m[rows])
        return rows[((local_m > low_m) & (local_m < high_m)).all(1)]


class Panels:
    """Some panels, among which those in line with another are found quickly."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.all = list(panels)
        self._corners_m = np.reshape([each.corners_m for each in panels], (-1, 3))

    def within(self, panel: Panel, low_m: Sequence[float], high_m: Sequence[float]) -> list[Panel]:
        """The others that may reach into a box along its axes."""
        local_m = panel.to_local_m(self._corners_m).reshape(-1, 4, 3)
        met = ((local_m.max(1) > low_m) & (local_m.min(1) < high_m)).all(1)
        return [self.all[n] for n in np.flatnonzero(met) if self.all[n] is not panel]

    def in_line(self, panel: Panel, least_m: float, most_m: float) -> list[Panel]:
        """The others that may lie between these distances along its normal."""
        return self.within(panel, [*panel.box_m[0], least_m], [*panel.box_m[1], most_m])


def closed(filled: Mask, cells: float) -> Mask:
    """Fill the gaps that are under so many cells wide."""
    reach = max(round(cells / 2), 1)
    wide = ndimage.maximum_filter(np.pad(filled, reach), 2 * reach + 1, mode="constant")
    return ndimage.minimum_filter(wide, 2 * reach + 1, mode="constant")[reach:-reach, reach:-reach]


def area_m2(filled: Mask, cell_m: float) -> float:
    """A cell on the rim is about half covered."""
    inner = np.count_nonzero(ndimage.binary_erosion(filled))
    return (np.count_nonzero(filled) + inner) / 2 * cell_m**2
