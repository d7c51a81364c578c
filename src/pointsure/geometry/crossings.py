"""Where many segments cross many small squares: every crossing, and not only the first.

``mesh.cross_mesh`` suits a few large triangles. Here each square is listed in the cells of a grid,
and a segment looks only at those in the cells that it runs through.
"""

import math
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import group_rows

PARTS = 4
"""A square is cut into so many parts along each side."""
GRAZING = 0.3
"""A segment that meets a square at a smaller sine may only skim the surface, and does not count."""

_MOST_CELLS = 256, 256, 64
"""The grid wraps round after so many cells, so that a far stray costs no memory."""
_CENTRE, _FIRST, _SECOND, _NORMAL = 0, 3, 6, 9


class Crossed(NamedTuple):
    """A row for each crossing, in the order of the segments."""

    segments: Rows
    squares: Rows
    parts: Rows
    """Its part along the square's first axis, times ``PARTS``, and that along the second."""


class Squares(NamedTuple):
    table: Floats
    """For each: its centre, its two axes divided by its width, and its unit normal."""
    box_m: Floats
    side_m: float
    shape: Integers
    starts: Integers
    members: Rows

    @classmethod
    def of(cls, centres_m: Floats, axes: Floats, widths_m: Floats) -> Self:
        """Take (n, 3) centres, and (n, 3, 3) unit axes as rows, of which the last is the normal."""
        reach_m = abs(axes[:, :2]).sum(1) * widths_m[:, None] / 2
        side_m = 2.001 * float(reach_m.max())
        low, high = (cell_indices(centres_m + way * reach_m, side_m) for way in (-1, 1))
        shape = np.minimum(2 ** np.ceil(np.log2(high.max(0) - low.min(0) + 2)), _MOST_CELLS)
        shape, rows, slots = shape.astype(np.int64), [], []
        for step in product((0, 1), repeat=3):
            rows.append(np.flatnonzero((low + step <= high).all(1)))
            slots.append(np.ravel_multi_index(tuple((low[rows[-1]] + step).T), shape, "wrap"))
        order, starts = group_rows(np.concatenate(slots).astype(np.int32), int(shape.prod()))
        table = np.c_[centres_m, axes[:, :2].reshape(-1, 6) / widths_m[:, None], axes[:, 2]]
        box_m = np.array([low.min(0), high.max(0) + 1]) * side_m
        return cls(
            table, box_m, side_m, shape, starts, np.concatenate(rows).astype(np.int32)[order]
        )

    def crossed(self, starts_m: Floats, ends_m: Floats, margins_m: Floats) -> Crossed:
        """List the crossings of (n, 3) segments that end over their margin behind the square."""
        starts_m, ends_m, margins_m = (
            np.require(each, np.float64, ["C", "W"]) for each in (starts_m, ends_m, margins_m)
        )
        found = np.empty((len(starts_m), 3), np.int32)
        while (count := _cross(self, starts_m, ends_m, margins_m, found)) > len(found):
            found = np.empty((count, 3), np.int32)
        return Crossed(*found[:count].T)


@inline_part
def _along(table: Floats, row: int, column: int, x: float, y: float, z: float) -> float:
    return table[row, column] * x + table[row, column + 1] * y + table[row, column + 2] * z


@inline_part
def _first_step(start_m: float, way_m: float, share: float, side_m: float) -> tuple[int, float]:
    """The cell of a place on a segment, along one axis, and the share at which that is left."""
    cell = int64(math.floor((start_m + share * way_m) / side_m))
    return cell, ((cell + (way_m > 0)) * side_m - start_m) / way_m if way_m else math.inf


@lean_kernel
def _cross(
    squares: Squares, starts_m: Floats, ends_m: Floats, margins_m: Floats, found: Rows
) -> int:
    """Return the number of crossings, of which as many are written as there is room for."""
    table, box_m, side_m, shape, firsts, members = squares
    count = 0
    for row in range(len(starts_m)):
        x, y, z = starts_m[row, 0], starts_m[row, 1], starts_m[row, 2]
        dx, dy, dz = ends_m[row, 0] - x, ends_m[row, 1] - y, ends_m[row, 2] - z
        length_m = math.sqrt(dx * dx + dy * dy + dz * dz)
        enter, last = 0.0, 1 - margins_m[row] / length_m
        for axis in range(3):
            way_m = ends_m[row, axis] - starts_m[row, axis]
            low = (box_m[0, axis] - starts_m[row, axis]) / way_m
            high = (box_m[1, axis] - starts_m[row, axis]) / way_m
            enter, last = max(enter, min(low, high)), min(last, max(low, high))
        if not enter < last:
            continue
        i, next_x = _first_step(x, dx, enter, side_m)
        j, next_y = _first_step(y, dy, enter, side_m)
        k, next_z = _first_step(z, dz, enter, side_m)
        while enter < last:
            leave = min(next_x, min(next_y, next_z))
            slot = ((i & shape[0] - 1) * shape[1] + (j & shape[1] - 1)) * shape[2]
            slot += k & shape[2] - 1
            for place in range(firsts[slot], firsts[slot + 1]):
                own = members[place]
                a, b = x - table[own, _CENTRE], y - table[own, _CENTRE + 1]
                c, speed_m = z - table[own, _CENTRE + 2], _along(table, own, _NORMAL, dx, dy, dz)
                share = -_along(table, own, _NORMAL, a, b, c) / speed_m
                # A square may be in several cells, but it is crossed in only one of them.
                if not enter <= share < leave or abs(speed_m) < GRAZING * length_m:
                    continue
                a, b, c = a + share * dx, b + share * dy, c + share * dz
                u, v = _along(table, own, _FIRST, a, b, c), _along(table, own, _SECOND, a, b, c)
                if max(abs(u), abs(v)) < 0.5 and (1 - share) * abs(speed_m) > margins_m[row]:
                    if count < len(found):
                        found[count, 0], found[count, 1] = row, own
                        found[count, 2] = PARTS * int(PARTS * (u + 0.5)) + int(PARTS * (v + 0.5))
                    count += 1
            enter = leave
            if leave == next_x:
                i, next_x = i + (1 if dx > 0 else -1), next_x + side_m / abs(dx)
            elif leave == next_y:
                j, next_y = j + (1 if dy > 0 else -1), next_y + side_m / abs(dy)
            else:
                k, next_z = k + (1 if dz > 0 else -1), next_z + side_m / abs(dz)
    return count
