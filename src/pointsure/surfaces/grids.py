"""A grid of cells on each surface, into which every point of the scan is summed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pointsure.core.arrays import Floats, Integers, Mask, Rows, Singles
from pointsure.core.jit import int64, kernel
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.planes import NEARER_PARALLEL, PARALLEL, Planes
from pointsure.stats.metrics import robust_sigma
from pointsure.surfaces.drift import Points
from pointsure.surfaces.panels import MARGIN_CELLS, Panel, Panels
from pointsure.surfaces.places import Places

COUNT, SUM, SQUARES, CUBES, FOURTHS, HALF_COUNT, HALF_SUM, NEAR_COUNT, NEAR_SUM, BEFORE = range(10)
"""A cell's sums: of the powers of its points' heights; of those in the second half of the passes;
of how far off it the points lie that are just off it; and the count of those further before it."""
NEAR_M, BEFORE_M = 0.045, 0.25
"""How far those two layers reach past the surface's own."""

_CELLS_ALONG, _CELL_M = 20, (0.01, 0.1)
"""So many cells make up the straightedge, if their width is within these limits."""
_MOST_CELLS = 4_000_000
"""It bounds the memory to about 0.5 GB."""
_NOISES, _THICKEST_M = 4.0, 0.1
_BLOCK_M = 0.5
"""The points in a cube of this width share one search for the surfaces near them."""


@dataclass(frozen=True, eq=False)
class Grids:
    """Each array has a row for each surface, or else for each cell of them all."""

    cell_m: float
    frames: Floats
    """(m, 4, 3): the three axes, and the corner at which the grid starts."""
    shapes: Integers
    starts: Integers
    thickness_m: Floats
    """A point is on the surface if it is so near to where that is expected."""
    behind_m: Floats
    """How far behind that a point is still just off it. A pit in a floor may be deep."""
    expected_m: Singles
    """The rough height of the surface over its plane. NaN where it does not reach."""
    inner: Mask
    """The cells that are measured. The rest only give the points at its edges their number."""

    @classmethod
    def of(cls, panels: Sequence[Panel], places: Places, straightedge_m: float) -> Self:
        thickness_m = places.thickness_m
        sizes_m = np.reshape([np.multiply(e.filled.shape, e.cell_m) for e in panels], (-1, 2))
        cell_m = float(np.clip(straightedge_m / _CELLS_ALONG, *_CELL_M))
        cell_m = max(cell_m, math.sqrt(sizes_m.prod(1).sum() / _MOST_CELLS))
        shapes = np.ceil(sizes_m / cell_m).astype(np.int64)
        frames = np.reshape([[*e.axes, e.world_m(e.corner_m)] for e in panels], (-1, 4, 3))
        starts = np.r_[0, shapes.prod(1).cumsum()]
        expected_m, inner = np.empty(starts[-1], np.float32), np.empty(starts[-1], bool)
        layers_m, every = np.empty(len(panels)), Panels(panels)
        for number, (panel, shape) in enumerate(zip(panels, shapes, strict=True)):
            warp_m, own = _warp_m(panel, places), np.s_[starts[number] : starts[number + 1]]
            scatter_m = robust_sigma(panel.local_m[:, 2] - warp_m[panel.cells(panel.local_m)])
            layers_m[number] = np.clip(_NOISES * scatter_m, thickness_m, _THICKEST_M)
            warp_m[~ndimage.maximum_filter(panel.extent, 2 * MARGIN_CELLS + 1)] = np.nan
            along = (((np.arange(n) + 0.5) * cell_m / panel.cell_m).astype(int) for n in shape)
            cells = np.ix_(
                *(each.clip(0, n - 1) for each, n in zip(along, warp_m.shape, strict=True))
            )
            expected_m[own], inner[own] = (
                warp_m[cells].ravel(),
                _own_cells(panel, every, thickness_m)[cells].ravel(),
            )
        behind_m = np.array([BEFORE_M if each.kind == "floor" else NEAR_M for each in panels])
        return cls(cell_m, frames, shapes, starts, layers_m, behind_m, expected_m, inner)

    def part(self, values: NDArray[Any], number: int) -> NDArray[Any]:
        """One surface's raster of the values that every cell has."""
        own = values[self.starts[number] : self.starts[number + 1]]
        return own.reshape(*self.shapes[number], *values.shape[1:])

    def cells_of(self, xyz_m: Floats) -> Rows:
        """Return the cell that each point lies on, or -1."""
        return self._place(xyz_m, _in_blocks(xyz_m), np.zeros(0, bool), np.zeros((0, BEFORE + 1)))

    def _place(
        self, xyz_m: Floats, blocks: tuple[Rows, Integers], halves: Mask, sums: Floats
    ) -> Rows:
        rows, indices = blocks
        layout = self.frames, self.shapes, self.starts, self.thickness_m, self.behind_m
        return _place_points(
            xyz_m, rows, indices, *layout, self.cell_m, self.expected_m, self.inner, halves, sums
        )


def sum_points(
    grids: Sequence[Grids], chunks: Iterable[Points], in_second_half: Mask
) -> list[Floats]:
    """Return (cells, 10) for each. Points are added in input order, so no tiling changes them."""
    found = [np.zeros((len(each.inner), BEFORE + 1)) for each in grids]
    for xyz_m, windows in chunks:
        blocks, halves = _in_blocks(xyz_m), in_second_half[windows]
        for each, sums in zip(grids, found, strict=True):
            each._place(xyz_m, blocks, halves, sums)
    return found


def _in_blocks(xyz_m: Floats) -> tuple[Rows, Integers]:
    blocks, keys = number_keys(tilted_keys(xyz_m, _BLOCK_M))
    return group_rows(blocks, len(keys))


def _own_cells(panel: Panel, every: Panels, thickness_m: float) -> Mask:
    """Its extent, less the rim that may hold the first points of a ramp or of a bent wall."""
    rim = panel.extent & ~ndimage.minimum_filter(panel.extent, 2 * MARGIN_CELLS + 1)
    xyz_m, shared = (
        panel.world_m(panel.corner_m + (np.argwhere(rim) + 0.5) * panel.cell_m),
        rim & False,
    )
    margin_m = MARGIN_CELLS * panel.cell_m
    for other in every.within(
        panel, [*panel.box_m[0] - margin_m, -BEFORE_M], [*panel.box_m[1] + margin_m, BEFORE_M]
    ):
        if other.normal @ panel.normal > NEARER_PARALLEL:
            local_m = other.to_local_m(xyz_m)
            outside_m = np.maximum(other.box_m[0] - local_m[:, :2], local_m[:, :2] - other.box_m[1])
            shared[rim] |= (outside_m.max(1) < panel.cell_m) & (
                abs(local_m[:, 2]) < 2 * thickness_m
            )
    return panel.extent & ~shared


def _warp_m(panel: Panel, places: Places) -> Floats:
    """Smooth its places' own planes, more widely where it has few. Its edges must not bend it."""
    planes, shape = Planes._make(each[panel.rows] for each in places.planes), panel.filled.shape
    sure = planes.flat & (abs(planes.normals @ panel.normal) > PARALLEL)
    cells = np.ravel_multi_index(panel.cells(panel.local_m[sure]), shape)
    heights_m = panel.local_m[sure, 2] + planes.centroid_m[sure] @ panel.normal
    sums_m, counts = (
        np.bincount(cells, each, math.prod(shape)).reshape(shape).astype(float)
        for each in (heights_m, None)
    )
    warp_m = np.zeros(shape)
    for width in 13, 3:
        near_m, near = (
            ndimage.uniform_filter(e, width, mode="constant") * width**2 for e in (sums_m, counts)
        )
        warp_m = (near_m + warp_m) / (near + 1)
    return warp_m


@kernel
def _place_points(
    xyz_m: Floats,
    rows: Rows,
    blocks: Integers,
    frames: Floats,
    shapes: Integers,
    starts: Integers,
    thickness_m: Floats,
    behind_m: Floats,
    cell_m: float,
    expected_m: Singles,
    inner: Mask,
    halves: Mask,
    sums: Floats,
) -> Rows:
    """A point counts for every surface that it is on, and gets the cell of the one it fits best.

    Giving it to the nearest alone would split the noise between two floors that meet.
    """
    found, count = np.empty(len(xyz_m), np.int32), len(frames)
    near, cells, places = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(3)
    heights_m, reach_m = np.empty(count), math.sqrt(3) * _BLOCK_M
    for block in range(len(blocks) - 1):
        point, listed = xyz_m[rows[blocks[block]]], 0
        for surface in range(count):
            frame, close = frames[surface], True
            for axis in range(2, -1, -1):
                place_m = 0.0
                for i in range(3):
                    place_m += frame[axis, i] * (point[i] - frame[3, i])
                low_m = -2 * BEFORE_M if axis == 2 else 0.0
                high_m = 2 * BEFORE_M if axis == 2 else shapes[surface, axis] * cell_m
                if not low_m - reach_m < place_m < high_m + reach_m:
                    close = False
                    break
            if close:
                near[listed] = surface
                listed += 1
        for at in range(blocks[block], blocks[block + 1]):
            row, best, least = rows[at], -1, 2.0
            found[row] = -1
            for n in range(listed):
                surface, cells[n] = near[n], -1
                x = xyz_m[row, 0] - frames[surface, 3, 0]
                y = xyz_m[row, 1] - frames[surface, 3, 1]
                z = xyz_m[row, 2] - frames[surface, 3, 2]
                for axis in range(3):
                    places[axis] = (
                        frames[surface, axis, 0] * x
                        + frames[surface, axis, 1] * y
                        + frames[surface, axis, 2] * z
                    )
                u, v = places[0] / cell_m, places[1] / cell_m
                if 0 <= u < shapes[surface, 0] and 0 <= v < shapes[surface, 1]:
                    cell = starts[surface] + int64(u) * shapes[surface, 1] + int64(v)
                    cells[n], heights_m[n] = cell, places[2]
                    misfit = abs(places[2] - expected_m[cell]) / thickness_m[surface]
                    rank = misfit + (0.0 if inner[cell] else 1.0)
                    if misfit < 1 and rank < least:
                        found[row], best, least = cell, surface, rank
            for n in range(listed if len(sums) else 0):
                surface, cell, height_m = near[n], cells[n], heights_m[n]
                if cell < 0:
                    continue
                off_m = height_m - expected_m[cell]
                if abs(off_m) < thickness_m[surface]:
                    power = 1.0
                    for column in range(FOURTHS + 1):
                        sums[cell, column] += power
                        power *= height_m
                    if halves[row]:
                        sums[cell, HALF_COUNT] += 1
                        sums[cell, HALF_SUM] += height_m
                elif (
                    -behind_m[surface] < off_m - math.copysign(thickness_m[surface], off_m) < NEAR_M
                ):
                    cosine = 0.0
                    for i in range(3 if best >= 0 else 0):
                        cosine += frames[surface, 2, i] * frames[best, 2, i]
                    if cosine > -0.5:  # It is not on the other face of a thin wall.
                        sums[cell, NEAR_COUNT] += 1
                        sums[cell, NEAR_SUM] += abs(off_m)
                elif 0 < off_m < thickness_m[surface] + BEFORE_M:
                    sums[cell, BEFORE] += 1
    return found
