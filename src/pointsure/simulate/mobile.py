"""The moving scanner: its route, its drift and the errors of each return."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.jit import inline_part, kernel
from pointsure.simulate import rays
from pointsure.simulate.draws import bell, bits, uniform
from pointsure.simulate.rays import Scene, Vector, along
from pointsure.simulate.scene import CLASS, LENGTH_M, REFLECTANCE, WIDTH_M

PASSES = 2
SECONDS_PER_BAY = 60.0
LOWEST_SINE, HIGHEST_SINE = math.sin(math.radians(-45)), math.sin(math.radians(45))
RANGE_SIGMA_M, RANGE_SIGMA_PER_M = 0.002, 0.0013
POINTING_SIGMA_RAD = 0.0017
BEAM_SIGMA_RAD = 0.005
MIXING_DEPTH_M = 0.5
DRIFT_M, DRIFT_RAD = 0.002, 0.0002


class Returns(NamedTuple):
    """The arrays that a scan fills. All but the first are the cloud's fields."""

    xyz: Floats
    intensity: NDArray[np.uint16]
    gps_time: Floats
    point_source_id: NDArray[np.uint16]
    classification: NDArray[np.uint8]
    true_error_mm: NDArray[np.float32]

    @classmethod
    def empty(cls, size: int) -> "Returns":
        return cls(
            np.empty((size, 3)),
            np.empty(size, np.uint16),
            np.empty(size),
            np.empty(size, np.uint16),
            np.empty(size, np.uint8),
            np.empty(size, np.float32),
        )


def plan_route(random: np.random.Generator) -> Floats:
    """Return poses at even times in one bay: the true position, then drift as shift and turn."""
    progress = np.linspace(0, 1, 257)
    angle = 2 * np.pi * PASSES * progress
    cosine, sine = np.cos(angle), np.sin(angle)
    # A rounded rectangle, which widens so that no pass repeats another.
    radius = (cosine**6 + sine**6) ** (-1 / 6) * (0.97 + 0.06 * progress)
    position = (
        LENGTH_M / 2 + 5.3 * radius * cosine,
        WIDTH_M / 2 + 2.6 * radius * sine,
        1.7 + 0.03 * np.sin(9 * angle),
    )
    cycles, phases = random.uniform(0.5, 4, (6, 4, 1)), random.random((6, 4, 1))
    waves = np.sin(2 * np.pi * (cycles * progress + phases)).sum(axis=1) / math.sqrt(2)
    return np.column_stack([*position, *(DRIFT_M * waves[:3]), *(DRIFT_RAD * waves[3:])])


@inline_part
def _pose(routes: Floats, bay: int, progress: float, column: int) -> Vector:
    place = progress * (routes.shape[1] - 1)
    row = int(place)
    after = place - row
    before = 1 - after
    return (
        before * routes[bay, row, column] + after * routes[bay, row + 1, column],
        before * routes[bay, row, column + 1] + after * routes[bay, row + 1, column + 1],
        before * routes[bay, row, column + 2] + after * routes[bay, row + 1, column + 2],
    )


@inline_part
def _turned(direction: Vector, small_turn: Vector) -> Vector:
    (x, y, z), (a, b, c) = direction, small_turn
    return x + b * z - c * y, y + c * x - a * z, z + a * y - b * x


@inline_part
def _wobble(stream: np.uint64, number: int, sigma: float) -> Vector:
    return (
        sigma * bell(stream, number),
        sigma * bell(stream, number + 1),
        sigma * bell(stream, number + 2),
    )


@kernel
def scan_points(
    scene: Scene,
    routes: Floats,
    corners_m: Floats,
    key: np.uint64,
    noise_scale: float,
    drift_scale: float,
    first: int,
    total: int,
    out: Returns,
) -> None:
    """Fill ``out`` with the points from number ``first`` on, of a scan of ``total`` points."""
    solids = scene.solids
    for i in range(len(out.xyz)):
        stream = bits(key, first + i)
        bay, remainder = divmod((first + i) * len(routes), total)
        progress = remainder / total
        start = _pose(routes, bay, progress, 0)

        draw, row, range_m, beam = 10, -1, 0.0, (0.0, 0.0, 0.0)
        while row < 0:  # A pulse into the sky gives no point, so fire another.
            up = LOWEST_SINE + (HIGHEST_SINE - LOWEST_SINE) * uniform(stream, draw)
            level, heading = math.sqrt(1 - up * up), 2 * math.pi * uniform(stream, draw + 1)
            beam = (level * math.cos(heading), level * math.sin(heading), up)
            range_m, row = rays.cast(scene, bay, start, beam)
            draw += 2

        cosine = rays.incidence_cosine(solids, row, along(start, beam, range_m), beam)
        echo = solids[row, REFLECTANCE] * max(cosine, 0.05)
        sigma_m = (RANGE_SIGMA_M + RANGE_SIGMA_PER_M * range_m) / math.sqrt(echo)
        measured_m = range_m + noise_scale * sigma_m * bell(stream, 1)

        # Where the beam's rim slips past an edge onto something close, the two echoes merge.
        rim = _turned(beam, _wobble(stream, 2, noise_scale * BEAM_SIGMA_RAD))
        if rays.hit_range(solids, row, start, rim, rays.inverse_of(rim)) == math.inf:
            gap_m = rays.cast(scene, bay, start, rim)[0] - range_m
            if abs(gap_m) < MIXING_DEPTH_M:
                measured_m += gap_m * uniform(stream, 5)
                echo *= 0.5

        turn = _wobble(stream, 6, noise_scale * POINTING_SIGMA_RAD)
        turn = along(turn, _pose(routes, bay, progress, 6), drift_scale)
        believed_start = along(start, _pose(routes, bay, progress, 3), drift_scale)
        point = along(believed_start, _turned(beam, turn), measured_m)

        for axis in range(3):
            out.xyz[i, axis] = point[axis] + corners_m[bay, axis]
        out.intensity[i] = int(65535 * echo * (1 + 0.05 * bell(stream, 9)) / (1 + 0.1 * range_m))
        out.gps_time[i] = SECONDS_PER_BAY * (bay + progress)
        out.point_source_id[i] = 1 + int(PASSES * progress)
        out.classification[i] = int(solids[row, CLASS])
        out.true_error_mm[i] = 1000 * rays.surface_distance(scene, bay, point, row)
