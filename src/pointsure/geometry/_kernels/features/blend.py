"""The kernels of the cell features: sums for each cell, their blend at a point, and its plane.

Lengths are in cells, along the axes of the tilted grid. A row of moments holds the count, the sums
of x, y and z, and then those of xx, yy, zz, xy, xz and yz.
"""

import math

import numpy as np

from pointsure.core.arrays import Floats, Rows, Singles
from pointsure.core.jit import inline_part, int64, lean_kernel, lean_part, uint64
from pointsure.core.lanes import WIDTH, greater, lane, lesser, load, magnitude, root, spread, where
from pointsure.geometry._kernels.features import shape
from pointsure.geometry._kernels.features.eigen import eigenvalue_shares, eigenvector
from pointsure.geometry._kernels.kdtree import STEPS_PER_M
from pointsure.geometry.cells import TILT, tilted_place

MOMENTS, BLOCK_COLUMNS = 10, 13
AROUND = np.array([(x, y, z) for x in (-1, 0, 1) for y in (-1, 0, 1) for z in (-1, 0, 1)])

_STEPS = 2.0**16
"""Places in a cell are rounded to so many steps. Their sums are then exact, in any order."""
_NEAR_COLUMNS, _PLANE_COLUMNS = 10, 9
_NEAREST = 3


@inline_part
def _in_cell(points: Floats, row: int, axis: int, side_m: float) -> float:
    """From -0.5 to 0.5."""
    place = tilted_place(points, row, int64(axis), side_m * STEPS_PER_M)
    return place - math.floor(place) - 0.5


@lean_kernel
def add_moments(points: Floats, side_m: float, cells: Rows, moments: Floats) -> None:
    """Add each lattice point to the moments of its cell, about the cell's middle."""
    for row in range(len(points)):
        x = np.rint(_in_cell(points, row, 0, side_m) * _STEPS) / _STEPS
        y = np.rint(_in_cell(points, row, 1, side_m) * _STEPS) / _STEPS
        z = np.rint(_in_cell(points, row, 2, side_m) * _STEPS) / _STEPS
        cell, terms = uint64(cells[row]), (1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z)
        for term in range(MOMENTS):
            moments[cell, term] += terms[term]


@lean_kernel
def shift_blocks(around: Rows, moments: Floats, blocks: Floats, ends: Rows) -> None:
    """List the cells that hold points in each block of 27, with moments about the block's middle.

    A row of ``blocks`` has the moments, and then the cell's place in its block.
    """
    size = 0
    for block in range(len(around)):
        for place in range(len(AROUND)):
            if around[block, place] < 0:
                continue
            m, row = moments[uint64(around[block, place])], blocks[uint64(size)]
            dx, dy, dz = AROUND[place, 0], AROUND[place, 1], AROUND[place, 2]
            x, y, z = m[1] + m[0] * dx, m[2] + m[0] * dy, m[3] + m[0] * dz
            row[0], row[1], row[2], row[3] = m[0], x, y, z
            row[4], row[5] = m[4] + dx * (m[1] + x), m[5] + dy * (m[2] + y)
            row[6], row[7] = m[6] + dz * (m[3] + z), m[7] + dx * m[2] + dy * x
            row[8], row[9] = m[8] + dx * m[3] + dz * x, m[9] + dy * m[3] + dz * y
            row[10], row[11], row[12] = dx, dy, dz
            size += 1
        ends[block + 1] = size


@lean_kernel
def blend_blocks(
    points: Floats, side_m: float, numbers: Rows, blocks: Floats, ends: Rows, blends: Floats
) -> None:
    """Give each point a column of ``blends``: a count, its centroid's offset and a covariance.

    Along each axis, the point's own layer of cells counts in full. The two beside it share one more
    weight, by how near the point is to each. So nothing jumps where a point crosses a face.
    """
    for row in range(len(points)):
        px, py = _in_cell(points, row, 0, side_m), _in_cell(points, row, 1, side_m)
        pz = _in_cell(points, row, 2, side_m)
        first, xz, yz = spread(0), 0.0, 0.0
        for at in range(uint64(ends[numbers[row]]), uint64(ends[numbers[row] + 1])):
            w = _weight(blocks[at, 10], px) * _weight(blocks[at, 11], py)
            w *= _weight(blocks[at, 12], pz)
            first = first + load(blocks, int64(at) * BLOCK_COLUMNS) * w
            xz, yz = xz + w * blocks[at, 8], yz + w * blocks[at, 9]
        n, xx, yy, zz, xy = (
            lane(first, 0),
            lane(first, 4),
            lane(first, 5),
            lane(first, 6),
            lane(first, 7),
        )
        w = 1 / n
        x, y, z = lane(first, 1) * w, lane(first, 2) * w, lane(first, 3) * w
        blends[0, row], blends[1, row], blends[2, row], blends[3, row] = n, x - px, y - py, z - pz
        blends[4, row], blends[5, row] = xx * w - x * x, yy * w - y * y
        blends[6, row], blends[7, row] = zz * w - z * z, xy * w - x * y
        blends[8, row], blends[9, row] = xz * w - x * z, yz * w - y * z


@inline_part
def _weight(layer: float, place: float) -> float:
    return 1 + layer * (place - 0.5 * layer)


@lean_part
def _plane_columns(blends: Floats, start: int, side_m: float, first: int, s: shape.Scratch) -> None:
    step = blends.shape[1]
    count, mx = load(blends, start), load(blends, start + step)
    my, mz = load(blends, start + 2 * step), load(blends, start + 3 * step)
    matrix = (
        load(blends, start + 4 * step),
        load(blends, start + 5 * step),
        load(blends, start + 6 * step),
        load(blends, start + 7 * step),
        load(blends, start + 8 * step),
        load(blends, start + 9 * step),
    )
    trace = matrix[0] + matrix[1] + matrix[2]
    # Points that all coincide leave only rounding.
    defined = where(trace > 1 / _STEPS**2, 1.0, np.nan)
    l1, l2, l3 = eigenvalue_shares(matrix, True)
    tx, ty, tz = eigenvector(matrix, l3)
    # The normal is turned to the point's side of the plane.
    height = 0 - (tx * mx + ty * my + tz * mz)
    side = where(height < 0, -1.0, 1.0) * defined
    nx = (tx * TILT[0, 0] + ty * TILT[1, 0] + tz * TILT[2, 0]) * side
    ny = (tx * TILT[0, 1] + ty * TILT[1, 1] + tz * TILT[2, 1]) * side
    nz = (tx * TILT[0, 2] + ty * TILT[1, 2] + tz * TILT[2, 2]) * side
    height_m, roughness_m = height * side * side_m, root(l3 * greater(trace, 0.0)) * side_m
    rise = mx * TILT[0, 2] + my * TILT[1, 2] + mz * TILT[2, 2]
    shape.put(s.columns, first, (height_m, roughness_m, l3 * defined, l2 / l1 * defined))
    shape.put(s.columns, first + 4, (root(mx * mx + my * my + mz * mz), side_m / root(count)))
    shape.put(s.columns, first + 6, (magnitude(nz), rise, height_m * nz))
    shape.put(s.chosen, 0, (nx, ny, nz, height_m, roughness_m))


@lean_part
def _layering_columns(first: int, s: shape.Scratch) -> None:
    """The neighbours' heights over the plane that ``_plane_columns`` fitted last."""
    nx, ny, nz = load(s.chosen, 0), load(s.chosen, WIDTH), load(s.chosen, 2 * WIDTH)
    total = squares = low = high = above_m = spread(0)
    for rank in range(1, shape.K_MIN + 1):
        x, y, z = shape.offset_at(s.offsets, rank)
        height_m = (nx * x + ny * y + nz * z) * (1 / STEPS_PER_M)
        total, squares = total + height_m, squares + height_m * height_m
        low, high = lesser(low, height_m), greater(high, height_m)
        if rank == _NEAREST:
            above_m = total * (-1 / _NEAREST)
    mean_m = total * (1 / (shape.K_MIN + 1))
    spread_m = root(greater(0.0, squares * (1 / (shape.K_MIN + 1)) - mean_m * mean_m))
    blank = 0 * mean_m  # NaN where there is no plane.
    own_m, roughness_m = load(s.chosen, 3 * WIDTH), load(s.chosen, 4 * WIDTH)
    shape.put(s.columns, first, (own_m + mean_m, spread_m + blank, high + blank, blank - low))
    # One lattice step in the divisor keeps the ratio of an exact plane at 0.
    shape.put(s.columns, first + 4, (above_m, own_m / (roughness_m + 1 / STEPS_PER_M)))


@lean_kernel
def describe(
    points: Floats,
    neighbours: Rows,
    blends: Floats,
    sides_m: Floats,
    s: shape.Scratch,
    values: Singles,
) -> None:
    """Write each point's features, from its ten neighbours and its blend for each size of cell."""
    for start in range(0, len(neighbours), WIDTH):
        filled = shape.fill_lanes(points, neighbours, start, s)
        shape.running_moments(int64(shape.K_MIN), int64(shape.K_MIN), s)
        shape.scale_columns(int64(shape.K_MIN), int64(0), s)
        gaps_m = shape.distance_at_m(s.offsets, 1), shape.distance_at_m(s.offsets, 4)
        shape.put(s.columns, _NEAR_COLUMNS - 2, gaps_m)
        for level in range(len(sides_m) - 1, -1, -1):
            first = _NEAR_COLUMNS + level * _PLANE_COLUMNS
            _plane_columns(blends[level], start, sides_m[level], first, s)
        _layering_columns(_NEAR_COLUMNS + len(sides_m) * _PLANE_COLUMNS, s)
        for place in range(filled):
            shape.copy_row(s.columns, place, values[start + place])
