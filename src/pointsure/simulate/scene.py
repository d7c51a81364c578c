"""What stands in one bay of the hall: boxes and cylinders, each aligned with an axis."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

CLASS_NAMES = dict(enumerate(["floor", "wall", "column", "beam", "pipe", "rack", "machine"], 1))
FLOOR, WALL, COLUMN, BEAM, PIPE, RACK, MACHINE = CLASS_NAMES

LENGTH_M, WIDTH_M, HEIGHT_M, WALL_M = 14.0, 10.0, 4.5, 0.25

# A solid is a row: the low and high corners of its bounding box, then these columns.
AXIS, CLASS, REFLECTANCE = 6, 7, 8
BOX = -1
"""In the AXIS column: not a cylinder."""

Solid = tuple[float, ...]
Span = tuple[float, float]
Random = np.random.Generator


def build_bay(random: Random) -> NDArray[np.float64]:
    """Return the solids of a bay, shape (n, 9), with its inner south-west corner at the origin.

    An aisle that runs round the machines is always clear, for the platform and the tripods.
    """
    parts = (_shell(), _frames(), _pipes(random), _racks(random), _machines(random))
    return np.array([solid for part in parts for solid in part], dtype=np.float64)


def _box(x: Span, y: Span, z: Span, code: int, reflectance: float, axis: int = BOX) -> Solid:
    return (x[0], y[0], z[0], x[1], y[1], z[1], axis, code, reflectance)


def _around(middle: float, half: float) -> Span:
    return middle - half, middle + half


def _tube(axis: int, along: Span, at: Span, radius: float, code: int, reflectance: float) -> Solid:
    spans = [_around(at[0], radius), _around(at[1], radius)]
    spans.insert(axis, along)
    return _box(spans[0], spans[1], spans[2], code, reflectance, axis)


def _shell() -> Iterator[Solid]:
    length, height = (-WALL_M, LENGTH_M + WALL_M), (0, HEIGHT_M)
    yield _box(length, (-WALL_M, WIDTH_M + WALL_M), (-WALL_M, 0), FLOOR, 0.4)
    for y in (-WALL_M, WIDTH_M):
        yield _box(length, (y, y + WALL_M), height, WALL, 0.75)
    for x in (-WALL_M, LENGTH_M):
        yield _box((x, x + WALL_M), (0, WIDTH_M), height, WALL, 0.75)
    for x, drum in ((0.0, 0.24), (LENGTH_M - 0.08, LENGTH_M - 0.24)):  # Dark roller doors.
        yield _box((x, x + 0.08), (3.5, 6.5), (0, 3.0), WALL, 0.15)
        yield _tube(1, (3.4, 6.6), (drum, 3.2), 0.22, WALL, 0.3)


def _frames() -> Iterator[Solid]:
    for x in (0.2, 4.7, 9.3, LENGTH_M - 0.2):
        for y in (0.2, WIDTH_M - 0.2):
            yield _box(_around(x, 0.2), _around(y, 0.2), (0, 4.1), COLUMN, 0.55)
        yield _box(_around(x, 0.03), (0, WIDTH_M), (4.14, 4.41), BEAM, 0.35)
        for z in (4.1, 4.41):
            yield _box(_around(x, 0.14), (0, WIDTH_M), (z, z + 0.04), BEAM, 0.35)
    for x in (4.7, 9.3):
        yield _tube(2, (0, 4.1), (x, WIDTH_M / 2), 0.17, COLUMN, 0.55)


def _pipes(random: Random) -> Iterator[Solid]:
    whole = (0, LENGTH_M)
    for z in (2.5, 3.0, 3.5):
        yield _tube(0, whole, (0.62, z), random.uniform(0.06, 0.16), PIPE, random.uniform(0.2, 0.7))
    yield _tube(0, whole, (random.uniform(6.6, 7.2), 3.8), 0.25, PIPE, 0.5)
    for middle in (1.6, 6.0, 10.6):  # A riser, and a tank that hangs on the top pipe.
        x, radius = middle + random.uniform(-0.4, 0.2), random.uniform(0.4, 0.6)
        yield _tube(2, (0, 2.5), (x, 0.62), 0.06, PIPE, 0.3)
        top, x = random.uniform(1.5, 2.1), x + random.uniform(1.3, 1.8)
        yield _tube(2, (0, top), (x, 0.95), radius, MACHINE, random.uniform(0.2, 0.7))
        yield _tube(2, (top, 3.5), (x, 0.9), 0.06, PIPE, 0.3)
        yield _tube(1, (0.62, 0.96), (x, 3.5), 0.06, PIPE, 0.3)


def _racks(random: Random) -> Iterator[Solid]:
    front, back = 8.9, 9.85
    for start in (0.75, 5.25, 9.75):
        for x in (start, start + 1.75, start + 3.5):
            for y in (front, back):
                yield _box(_around(x, 0.045), _around(y, 0.045), (0, 3.4), RACK, 0.3)
        for z in (0.2, 1.35, 2.5):
            yield _box((start, start + 3.5), (front, back), (z - 0.09, z), RACK, 0.45)
            for x in start + np.array([0.48, 1.27, 2.23, 3.02]):
                if random.random() < 0.65:
                    width, y = random.uniform(0.24, 0.36), front + random.uniform(0.03, 0.2)
                    height = (z, z + random.uniform(0.35, 0.85))
                    yield _box(_around(x, width), (y, y + 0.7), height, RACK, 0.6)


def _machines(random: Random) -> Iterator[Solid]:
    for middle in (3.5, 5.9, 8.1, 10.5):
        x, y = middle + random.uniform(-0.1, 0.1), WIDTH_M / 2 + random.uniform(-0.2, 0.2)
        half_x, half_y = random.uniform(0.45, 0.6), random.uniform(0.9, 1.2)
        bed, paint = random.uniform(0.7, 1.0), random.uniform(0.12, 0.7)
        yield _box(_around(x, half_x), _around(y, half_y), (0, bed), MACHINE, paint)
        top = bed + random.uniform(0.7, 1.3)
        if random.random() < 0.5:  # A press.
            for side in (y - half_y + 0.2, y + half_y - 0.2):
                yield _box(_around(x, 0.25), _around(side, 0.15), (bed, top), MACHINE, paint)
            yield _box(_around(x, 0.35), _around(y, half_y), (top, top + 0.4), MACHINE, paint)
            yield _tube(2, (bed + 0.3, top), (x, y), 0.14, MACHINE, 0.15)
        else:  # A motor and its cabinet, with an exhaust.
            end = y + half_y - 0.05
            yield _box(_around(x, 0.4), (end - 0.6, end), (bed, top), MACHINE, paint)
            yield _tube(1, (y - half_y + 0.2, end - 0.6), (x, bed + 0.3), 0.32, MACHINE, 0.25)
            yield _tube(2, (top, HEIGHT_M), (x, end - 0.3), 0.09, PIPE, 0.4)
