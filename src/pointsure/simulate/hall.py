"""A simulated industrial hall, with a mobile scan, a static reference and the true surfaces."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.threads import run_in_chunks
from pointsure.simulate import mobile, tripod
from pointsure.simulate.rays import index_scene
from pointsure.simulate.scene import CLASS_NAMES, LENGTH_M, WALL_M, WIDTH_M, build_bay
from pointsure.simulate.triangles import Mesh, triangulate

__all__ = ["CLASS_NAMES", "Hall"]

MAX_BAYS = 10_000
MAX_NOISE_SCALE, MAX_DRIFT_MM = 20.0, 500.0
_TASK_POINTS = 32_768


class Hall:
    """A hall of walled bays, each 14 x 10 x 4.5 m, furnished differently and open to the top.

    A point depends only on the seed, the bays, its number and the total. So chunks and
    threads change nothing.
    """

    def __init__(self, seed: int = 0, bays: int = 1) -> None:
        _check_whole("seed", seed, 0)
        _check_whole("number of bays", bays, 1)
        if bays > MAX_BAYS:
            raise InputError(f"The number of bays is {bays:,}; ask for {MAX_BAYS:,} or fewer.")
        self.seed, self.bays = seed, bays
        root = np.random.SeedSequence(seed)
        self._scan_key, self._reference_key = root.generate_state(2, np.uint64)
        randoms = [np.random.default_rng(child) for child in root.spawn(bays)]
        solids = [build_bay(random) for random in randoms]
        self._scene = index_scene(solids)
        self._bay_of_solid = np.repeat(np.arange(bays), [len(each) for each in solids])
        self._routes = np.stack([mobile.plan_route(random) for random in randoms])
        row, column = np.divmod(np.arange(bays), math.ceil(math.sqrt(bays)))
        pitch_m = np.array([LENGTH_M, WIDTH_M, 0]) + 2 * WALL_M
        self._corners_m = np.column_stack([column, row, 0 * row]) * pitch_m

    def scan(self, points: int, noise_scale: float = 1.0, drift_mm: float | None = None) -> Cloud:
        """Return a mobile scan of the whole hall, in the order of time.

        Its fields are ``intensity``, ``gps_time``, ``point_source_id`` (the pass),
        ``classification`` (see ``CLASS_NAMES``) and ``true_error_mm``: the distance from the
        point to the nearest face of any solid in its bay, which a perfect reference would
        measure. ``noise_scale`` multiplies the noise, the drift and the width of the beam.
        ``drift_mm`` sets the drift apart from that, as the root mean square error of the scanner's
        position. Its heading drifts in proportion.
        """
        return next(self.scan_chunks(points, points, noise_scale, drift_mm))

    def scan_chunks(
        self,
        points: int,
        chunk_points: int,
        noise_scale: float = 1.0,
        drift_mm: float | None = None,
    ) -> Iterator[Cloud]:
        """Yield the points of ``scan``, ``chunk_points`` at a time."""
        if not 0 <= noise_scale <= MAX_NOISE_SCALE:
            raise InputError(f"The noise scale is {noise_scale}; ask for 0 to {MAX_NOISE_SCALE:g}.")
        drift_scale = noise_scale
        if drift_mm is not None:
            if not 0 <= drift_mm <= MAX_DRIFT_MM:
                raise InputError(f"The drift is {drift_mm} mm; ask for 0 to {MAX_DRIFT_MM:g}.")
            drift_scale = drift_mm / 1000 / math.sqrt(3 * np.mean(self._routes[..., 3:6] ** 2))
        scales = float(noise_scale), float(drift_scale)
        setup = (self._scene, self._routes, self._corners_m, self._scan_key, *scales)

        def make(first: int, size: int) -> Cloud:
            returns = mobile.Returns.empty(size)

            def fill(start: int, stop: int) -> None:
                out = mobile.Returns._make(values[start:stop] for values in returns)
                mobile.scan_points(*setup, first + start, int(points), out)

            run_in_chunks(fill, size, _TASK_POINTS)
            fields = returns._asdict()
            return Cloud(fields.pop("xyz"), fields, None, "metre", "metre", "The simulated scan")

        return _chunks(make, points, chunk_points)

    def trajectory(self) -> np.ndarray:
        """Return the true route of the scanner, as rows of time, x, y and z."""
        positions_m = (self._routes[:, :-1, :3] + self._corners_m[:, None]).reshape(-1, 3)
        times = np.linspace(0, mobile.SECONDS_PER_BAY * self.bays, len(positions_m), endpoint=False)
        return np.c_[times, positions_m]

    def reference(self, points: int) -> Cloud:
        """Return an evenly spaced static scan of the west half of each bay.

        Its fields are ``point_source_id`` (the station) and ``classification``.
        """
        return next(self.reference_chunks(points, points))

    def reference_chunks(self, points: int, chunk_points: int) -> Iterator[Cloud]:
        """Yield the points of ``reference``, ``chunk_points`` at a time."""

        def make(first: int, size: int) -> Cloud:
            setup = (self._scene, self._patches, self._corners_m, self._reference_key)
            xyz = np.empty((size, 3))
            stations, classes = np.empty(size, np.uint16), np.empty(size, np.uint8)

            def fill(start: int, stop: int) -> None:
                out = xyz[start:stop], stations[start:stop], classes[start:stop]
                tripod.reference_points(*setup, first + start, int(points), *out)

            run_in_chunks(fill, size, _TASK_POINTS)
            cloud = Cloud(xyz, {}, None, "metre", "metre", "The simulated reference")
            return cloud.with_fields({"point_source_id": stations, "classification": classes})

        return _chunks(make, points, chunk_points)

    def mesh(self) -> Mesh:
        """Return the true surfaces as ``(vertices_m, triangles)``, right to 0.2 mm.

        As in a BIM model, each solid is closed and faces outwards, and solids may overlap.
        """
        return triangulate(self._scene.solids, self._corners_m[self._bay_of_solid])

    @cached_property
    def _patches(self) -> tripod.Patches:
        return tripod.find_patches(self._scene, self._bay_of_solid)


def _chunks(make: Callable[[int, int], Cloud], points: int, chunk_points: int) -> Iterator[Cloud]:
    _check_whole("number of points", points, 1)
    _check_whole("chunk size", chunk_points, 1)
    firsts = range(0, points, chunk_points)
    return (make(first, min(chunk_points, points - first)) for first in firsts)


def _check_whole(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"The {name} is {value}; ask for a whole number, {least} or more.")
