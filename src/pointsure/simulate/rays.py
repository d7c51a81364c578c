"""Rays and distances among the solids of a bay, found through a grid of 1 m cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.jit import inline_part, part
from pointsure.simulate.scene import AXIS, BOX, HEIGHT_M, LENGTH_M, WIDTH_M

Vector = tuple[float, float, float]

MARGIN_M = 0.5
NX, NY, NZ = (math.ceil(size + MARGIN_M) for size in (LENGTH_M, WIDTH_M, HEIGHT_M))


class Scene(NamedTuple):
    """The solids of all bays, each in its bay's own frame, and the solids in each cell."""

    solids: Floats
    cell_starts: NDArray[np.int64]
    members: NDArray[np.int32]


def index_scene(bays: list[Floats]) -> Scene:
    corners = np.indices((NX, NY, NZ)).reshape(3, -1, 1) - MARGIN_M
    counts, members, first = [np.zeros(1, np.int64)], [], 0
    for solids in bays:
        low, high = solids.T[:3, None], solids.T[3:6, None]
        touches = ((low <= corners + 1) & (high >= corners)).all(axis=0)
        counts.append(touches.sum(axis=1))
        members.append(first + np.nonzero(touches)[1])
        first += len(solids)
    starts = np.concatenate(counts).cumsum()
    return Scene(np.concatenate(bays), starts, np.concatenate(members).astype(np.int32))


@inline_part
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    return (
        start[0] + distance * direction[0],
        start[1] + distance * direction[1],
        start[2] + distance * direction[2],
    )


@inline_part
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_part
def inverse_of(direction: Vector) -> Vector:
    return 1.0 / direction[0], 1.0 / direction[1], 1.0 / direction[2]


@inline_part
def _across(solids: Floats, row: int, point: Vector) -> tuple[int, int, float, float, float]:
    """Return a cylinder's two cross axes, the point's offset along each, and the radius."""
    u, v = (1 if solids[row, AXIS] == 0 else 0), (1 if solids[row, AXIS] == 2 else 2)
    radius = 0.5 * (solids[row, u + 3] - solids[row, u])
    return u, v, point[u] - solids[row, u] - radius, point[v] - solids[row, v] - radius, radius


@inline_part
def hit_range(solids: Floats, row: int, start: Vector, direction: Vector, inverse: Vector) -> float:
    """Return how far a ray goes before it enters one solid, or infinity."""
    enter, leave = 0.0, math.inf
    for axis in range(3):
        low = (solids[row, axis] - start[axis]) * inverse[axis]
        high = (solids[row, axis + 3] - start[axis]) * inverse[axis]
        enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
    if enter <= leave and solids[row, AXIS] != BOX:
        u, v, offset_u, offset_v, radius = _across(solids, row, start)
        a = direction[u] * direction[u] + direction[v] * direction[v]
        b = offset_u * direction[u] + offset_v * direction[v]
        square = b * b - a * (offset_u * offset_u + offset_v * offset_v - radius * radius)
        if square < 0:
            return math.inf
        root = math.sqrt(square)
        enter, leave = max(enter, (-b - root) / a), min(leave, (root - b) / a)
    return enter if enter <= leave else math.inf


@inline_part
def _first_step(start: float, inverse: float) -> tuple[int, int, float]:
    cell = int(start + MARGIN_M)
    if inverse > 0:
        return cell, 1, (cell + 1 - MARGIN_M - start) * inverse
    return cell, -1, (cell - MARGIN_M - start) * inverse


@part
def cast(scene: Scene, bay: int, start: Vector, direction: Vector) -> tuple[float, int]:
    """Return the range and row of the first solid on a ray; infinity and -1 for the sky."""
    solids, cell_starts, members = scene
    inverse = inverse_of(direction)
    x, step_x, next_x = _first_step(start[0], inverse[0])
    y, step_y, next_y = _first_step(start[1], inverse[1])
    z, step_z, next_z = _first_step(start[2], inverse[2])
    best, best_row = math.inf, -1
    while 0 <= x < NX and 0 <= y < NY and 0 <= z < NZ:
        cell = ((bay * NX + x) * NY + y) * NZ + z
        for slot in range(cell_starts[cell], cell_starts[cell + 1]):
            distance = hit_range(solids, members[slot], start, direction, inverse)
            if distance < best:
                best, best_row = distance, members[slot]
        leave = min(next_x, min(next_y, next_z))
        if best <= leave:
            break
        if leave == next_x:
            x, next_x = x + step_x, next_x + abs(inverse[0])
        elif leave == next_y:
            y, next_y = y + step_y, next_y + abs(inverse[1])
        else:
            z, next_z = z + step_z, next_z + abs(inverse[2])
    return best, best_row


@inline_part
def _outside(solids: Floats, row: int, point: Vector, axis: int) -> float:
    """Return how far a point lies outside a solid's span on one axis; negative within it."""
    return max(solids[row, axis] - point[axis], point[axis] - solids[row, axis + 3])


@inline_part
def incidence_cosine(solids: Floats, row: int, point: Vector, direction: Vector) -> float:
    """Return the cosine between a ray and the normal at a point on a solid."""
    for axis in range(3):
        flat = solids[row, AXIS] == BOX or solids[row, AXIS] == axis
        if flat and _outside(solids, row, point, axis) > -1e-9:
            return abs(direction[axis])
    u, v, offset_u, offset_v, radius = _across(solids, row, point)
    return abs(offset_u * direction[u] + offset_v * direction[v]) / radius


@inline_part
def _face_distance(solids: Floats, row: int, point: Vector) -> float:
    if solids[row, AXIS] == BOX:
        a = _outside(solids, row, point, 0)
        b = _outside(solids, row, point, 1)
        c = _outside(solids, row, point, 2)
    else:
        u, v, offset_u, offset_v, radius = _across(solids, row, point)
        a = math.sqrt(offset_u * offset_u + offset_v * offset_v) - radius
        b, c = _outside(solids, row, point, 3 - u - v), -math.inf
    gap = (max(a, 0.0), max(b, 0.0), max(c, 0.0))
    return math.sqrt(dot(gap, gap)) - min(max(a, max(b, c)), 0.0)


@inline_part
def _cells_near(coordinate: float, reach: float, count: int) -> tuple[int, int]:
    low, high = coordinate + MARGIN_M - reach, coordinate + MARGIN_M + reach
    return max(int(low), 0), min(int(high) + 1, count)


@part
def surface_distance(scene: Scene, bay: int, point: Vector, near_row: int) -> float:
    """Return the distance to the nearest face in the bay. ``near_row`` bounds the search."""
    solids, cell_starts, members = scene
    best = _face_distance(solids, near_row, point)
    x_start, x_stop = _cells_near(point[0], best, NX)
    y_start, y_stop = _cells_near(point[1], best, NY)
    z_start, z_stop = _cells_near(point[2], best, NZ)
    for x in range(x_start, x_stop):
        for y in range(y_start, y_stop):
            column = ((bay * NX + x) * NY + y) * NZ
            for slot in range(cell_starts[column + z_start], cell_starts[column + z_stop]):
                best = min(best, _face_distance(solids, members[slot], point))
    return best
