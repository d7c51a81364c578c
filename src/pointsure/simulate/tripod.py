"""The static reference: what the tripod stations see, at an even spacing.

Surveyors thin a registered static scan to one spacing. Here the points are laid evenly on the
surfaces to begin with, and a ray from a station decides whether each is seen.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.jit import inline_part, kernel, part
from pointsure.core.threads import run_in_chunks
from pointsure.simulate.draws import bell, bits, uniform
from pointsure.simulate.rays import Scene, Vector, along, cast, dot
from pointsure.simulate.scene import AXIS, BOX, CLASS, LENGTH_M

STATIONS_M = np.array(
    [
        (1.2, 2.2, 1.6),
        (1.2, 7.8, 1.6),
        (4.1, 2.4, 0.7),
        (3.4, 7.6, 2.4),
        (7.0, 2.3, 2.2),
        (6.2, 7.9, 0.8),
        (7.0, 5.0, 1.7),
        (1.6, 5.0, 2.4),
        (9.0, 7.6, 1.7),
        (9.4, 2.2, 1.5),
    ]
)
EAST_LIMIT_M = LENGTH_M / 2
RANGE_SIGMA_M = 0.0003
PATCH_M = 0.4
GOLDEN = (math.sqrt(5) - 1) / 2

# A patch is a row: one piece of a face that is cut into COUNT_U by COUNT_V pieces.
BAY, SOLID, FACE, U, V, COUNT_U, COUNT_V, STATION = range(8)
CURVED = 6
"""The face round a cylinder. Flat faces are 0 to 5, like the columns of a solid's corners."""


class Patches(NamedTuple):
    """The pieces of surface that a station sees some of, and their running area from 0."""

    rows: NDArray[np.int64]
    area_m2: Floats


def find_patches(scene: Scene, bay_of_solid: NDArray[np.int64]) -> Patches:
    solids = scene.solids
    solid, face = np.indices((len(solids), CURVED + 1)).reshape(2, -1)
    axis, curved = solids[solid, AXIS].astype(int), face == CURVED
    exists = np.where(axis == BOX, ~curved, curved | (face % 3 == axis))
    wanted = exists & (solids[solid, 0] < EAST_LIMIT_M)
    solid, face, axis, curved = solid[wanted], face[wanted], axis[wanted], curved[wanted]

    size_m = solids[:, 3:6] - solids[:, :3]
    u_m = size_m[solid, np.where(curved, axis, (face + 1) % 3)]
    v_m = np.where(curved, np.pi * size_m[solid, (axis + 1) % 3], size_m[solid, (face + 2) % 3])
    count_u, count_v = np.ceil(u_m / PATCH_M).astype(int), np.ceil(v_m / PATCH_M).astype(int)
    count = count_u * count_v
    owner = np.repeat(np.arange(len(count)), count)
    u, v = np.divmod(np.arange(len(owner)) - (count.cumsum() - count)[owner], count_v[owner])
    solid = solid[owner]
    columns = (bay_of_solid[solid], solid, face[owner], u, v, count_u[owner], count_v[owner], 0 * u)
    rows = np.stack(columns, axis=1, dtype=np.int64)

    run_in_chunks(lambda start, stop: _probe(scene, rows[start:stop]), len(rows), 1024)
    seen = rows[:, STATION] >= 0
    return Patches(rows[seen], np.append(0.0, (u_m * v_m / count)[owner[seen]].cumsum()))


@inline_part
def _between(solids: Floats, row: int, axis: int, share: float) -> float:
    return solids[row, axis] + share * (solids[row, axis + 3] - solids[row, axis])


@inline_part
def _spot(solids: Floats, rows: NDArray[np.int64], patch: int, u: float, v: float) -> Vector:
    """Return a point of a patch. A cylinder's cap counts as a square: no ray ends in a corner."""
    row, face = rows[patch, SOLID], rows[patch, FACE]
    u, v = (rows[patch, U] + u) / rows[patch, COUNT_U], (rows[patch, V] + v) / rows[patch, COUNT_V]
    if face == CURVED:
        axis, angle = int(solids[row, AXIS]), 2 * math.pi * v
        shares = (u, 0.5 + 0.5 * math.cos(angle), 0.5 + 0.5 * math.sin(angle))
    else:
        axis, shares = face % 3, (float(face // 3), u, v)
    return (
        _between(solids, row, 0, shares[(3 - axis) % 3]),
        _between(solids, row, 1, shares[(4 - axis) % 3]),
        _between(solids, row, 2, shares[(5 - axis) % 3]),
    )


@part
def _sight(scene: Scene, bay: int, spot: Vector, likeliest: int) -> tuple[int, Vector]:
    """Return a station that sees the spot, or -1, and the direction of its beam."""
    for turn in range(len(STATIONS_M) if spot[0] < EAST_LIMIT_M else 0):
        station = (likeliest + turn) % len(STATIONS_M)
        start = (STATIONS_M[station, 0], STATIONS_M[station, 1], STATIONS_M[station, 2])
        offset = along(spot, start, -1.0)
        range_m = math.sqrt(dot(offset, offset))
        beam = along((0.0, 0.0, 0.0), offset, 1 / range_m)
        if abs(cast(scene, bay, start, beam)[0] - range_m) < 1e-7:
            return station, beam
    return -1, (0.0, 0.0, 0.0)


@kernel
def _probe(scene: Scene, rows: NDArray[np.int64]) -> None:
    """Set each patch's station to one that sees its middle or its rim, or to -1."""
    shares = (0.5, 0.02, 0.98)
    for patch in range(len(rows)):
        for probe in range(9):
            spot = _spot(scene.solids, rows, patch, shares[probe // 3], shares[probe % 3])
            rows[patch, STATION] = _sight(scene, rows[patch, BAY], spot, _nearest_station(spot))[0]
            if rows[patch, STATION] >= 0:
                break


@inline_part
def _nearest_station(spot: Vector) -> int:
    nearest, least = 0, math.inf
    for station in range(len(STATIONS_M)):
        square = (STATIONS_M[station, 0] - spot[0]) ** 2 + (STATIONS_M[station, 1] - spot[1]) ** 2
        if square < least:
            nearest, least = station, square
    return nearest


@kernel
def reference_points(
    scene: Scene,
    patches: Patches,
    corners_m: Floats,
    key: np.uint64,
    first: int,
    total: int,
    xyz: Floats,
    stations: NDArray[np.uint16],
    classes: NDArray[np.uint8],
) -> None:
    """Fill the last three arrays with the points from number ``first`` on, of ``total``."""
    rows, area_m2 = patches
    for i in range(len(xyz)):
        stream = bits(key, first + i)
        # A golden-ratio lattice is even on a patch of any shape.
        share, v, draw = (first + i + 0.5) / total, (first + i) * GOLDEN % 1.0, 2
        while True:
            place_m2 = share * area_m2[-1]
            patch, above = 0, len(rows)
            while above - patch > 1:
                middle = (patch + above) >> 1
                patch, above = (middle, above) if area_m2[middle] <= place_m2 else (patch, middle)
            u = (place_m2 - area_m2[patch]) / (area_m2[patch + 1] - area_m2[patch])
            spot, bay = _spot(scene.solids, rows, patch, u, v), rows[patch, BAY]
            station, beam = _sight(scene, bay, spot, rows[patch, STATION])
            if station >= 0:
                break
            # A hidden point moves to a random spot, so that the count stays exact.
            share, v, draw = uniform(stream, draw), uniform(stream, draw + 1), draw + 2
        point = along(spot, beam, RANGE_SIGMA_M * bell(stream, 1))
        for axis in range(3):
            xyz[i, axis] = point[axis] + corners_m[bay, axis]
        stations[i] = station + 1
        classes[i] = int(scene.solids[rows[patch, SOLID], CLASS])
