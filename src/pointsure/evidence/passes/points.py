"""Each point's pass, noise and drift, from what the analysis of the sample found."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.core.cloud import STATION, Fields, scanner_places_m
from pointsure.core.threads import map_in_threads, run_in_chunks
from pointsure.evidence.passes.calibration import UsualNoise
from pointsure.evidence.passes.confirming import confirmed
from pointsure.evidence.passes.doubt import Doubt
from pointsure.evidence.passes.motion import moves_at
from pointsure.evidence.passes.noise import PointNoise, Search, find_noise
from pointsure.evidence.passes.sample import PassSample
from pointsure.evidence.passes.sources import Offer, Passes
from pointsure.evidence.passes.windows import Windows, nearest_window
from pointsure.formats.clocks import TIME
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_boxes, group_rows, linked_groups
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.rays import Scanner
from pointsure.geometry.vectors import dot, length

_WINDOWS_IN_GROUP = 8
_NORMAL_POINTS = 5
_PIECE_POINTS = 65_536
_CONFIRMING_PARTS = 3
"""A second pass confirms the points within a cell that is this part of the largest."""
_VISITS, _APART_VISITS = 12, 3
"""A walk is cut into so many visits, and those this far apart are independent."""


def find_scanner(offer: Offer, sample: PassSample, time_field: str | None) -> Scanner:
    path, stations_m = None, offer.stations_m
    if offer.trajectory and time_field:
        times = sample.fields[time_field].astype(float)
        timed = np.isfinite(times)
        xyz_m = sample.xyz_m[timed] + sample.origin_m
        offset_s = offer.time_offset_s if time_field == TIME else None
        path = offer.trajectory.path_for(times[timed], xyz_m, offer.scan_name, offset_s)
    if len(stations_m) == 1 and time_field:
        stations_m = {}  # A walk may be stored as one scan, with the pose of its start.
    return Scanner(stations_m, path, time_field)


def window_places_m(scanner: Scanner, passes: Passes) -> Floats:
    """Where each window was seen from, or NaN."""
    windows = passes.windows
    if scanner.path and windows.clock:
        return scanner.path.at(windows.clock.time_at(windows.elapsed))
    if passes.source == "stations" and windows.ids is not None and not windows.clock:
        return scanner_places_m(scanner.stations_m, {STATION: windows.ids}, len(windows))
    return np.full((len(windows), 3), np.nan)


def noise_groups(windows: Windows, positions: Floats) -> tuple[Rows, Rows]:
    """Return each point's track, and the short part of it within which it has no drift.

    Points in no window are a track of their own, the last.
    """
    nearest = nearest_window(positions)
    tracks = np.append(windows.track_of, windows.track_of.max() + 1).astype(np.int32)
    parts = np.append(np.arange(len(windows)) // _WINDOWS_IN_GROUP + windows.run_of, 0)
    return tracks[nearest], parts.astype(np.int32)[nearest]


def _visits(passes: Passes, windows: Rows) -> tuple[Rows, int]:
    """Number each point's visit. Also return how far apart two must be to be independent.

    Along a walk, the scanner must have moved on and come back: neighbours in time err alike.
    """
    planned = passes.windows
    outings = planned.track_of if passes.source == "stations" else _outings(planned)
    if outings.any() and not passes.are_frames:
        return np.append(outings, -1).astype(np.int32)[windows], 1
    ranks = np.argsort(np.argsort(planned.elapsed, kind="stable"))
    return np.append(ranks * _VISITS // len(ranks), -1).astype(np.int32)[windows], _APART_VISITS


def _outings(windows: Windows) -> Rows:
    """Tracks that ran at the same time, such as two channels of one scanner, share their errors."""
    if windows.clock is None:
        return windows.track_of
    count = windows.track_of.max() + 1
    starts, ends = (
        each[:, 0] for each in group_boxes(windows.track_of, windows.elapsed[:, None], count)
    )
    together = np.nonzero((starts[:, None] <= ends) & (starts <= ends[:, None]))
    return linked_groups(together[0], together[1], count)[windows.track_of]


@dataclass(frozen=True, eq=False)
class PassModel:
    """It is small, and can be sent to a worker."""

    origin_m: Floats
    noise: UsualNoise
    scanner: Scanner
    passes: Passes | None = None
    matrices: Floats = field(default_factory=lambda: np.zeros((1, 3, 4)))
    """For each window, the map from a point, about the origin, to its move."""
    shown: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool))
    """Whether overlap shows the window's drift."""
    unexplained_m: Floats = field(default_factory=lambda: np.zeros(1))
    clash_m: Floats = field(default_factory=lambda: np.zeros(1))
    """For a window that others contradict, how far their rays ran past its surfaces; else 0."""
    doubt: Doubt | None = None
    height_doubt: Doubt | None = None
    confirms: bool = False
    """Whether to find the points that two passes saw."""

    @property
    def halo_m(self) -> float:
        return 1.001 * math.sqrt(3) * self.noise.search.largest_m

    @property
    def fields(self) -> list[str]:
        """The fields that say which pass a point is in."""
        names = (self.passes.id_field, self.passes.timing.reads) if self.passes else ()
        return [name for name in names if name]

    def pass_numbers(self, fields: Fields) -> Rows:
        """Return each point's row among the passes, or -1. There must be passes."""
        assert self.passes
        windows = nearest_window(self.passes.locate(fields))
        return np.append(self.passes.windows.pass_of, -1).astype(np.int32)[windows]

    def windows(self, fields: Fields, count: int) -> Rows:
        """Return each point's window, or -1."""
        return nearest_window(self._positions(fields, count))

    def moves_m(self, xyz_m: Floats, fields: Fields) -> Floats:
        """Return the (n, 3) moves that mend some points, given their fields of id and time."""
        return moves_at(self.matrices, xyz_m - self.origin_m, self._positions(fields, len(xyz_m)))

    def sigmas_m(self, xyz_m: Floats, fields: Fields) -> list[Floats]:
        """Return the standard errors of some mended points' places, in 3D and in height, or NaN."""
        positions, local_m = self._positions(fields, len(xyz_m)), xyz_m - self.origin_m
        doubts = self.doubt, self.height_doubt
        return [each.sigma_m(local_m, positions) if each else np.nan * positions for each in doubts]

    def sigma_m(self, xyz_m: Floats, fields: Fields) -> Floats:
        """The first of those alone."""
        positions = self._positions(fields, len(xyz_m))
        return (
            self.doubt.sigma_m(xyz_m - self.origin_m, positions)
            if self.doubt
            else np.nan * positions
        )

    def measure(
        self, xyz_m: Floats, fields: Fields, count: int, used: NDArray[np.bool_] | None = None
    ) -> Fields:
        """Measure the first ``count`` points, among all that are given.

        Beside ``noise_mm`` and ``drift_mm``, return ``flat``, ``near_flat``, ``normal``,
        ``drift_across_mm`` (the size of the drift along the normal, or all of it where there is no
        normal) and ``unexplained_mm`` (the standard deviation of the pass's remaining error).
        Where the scanner's positions are known, add ``range_m`` and ``incidence_deg``.
        If it ``confirms``, add ``confirmed``: an independent pass saw the same surface there.
        Only the ``used`` points take part in a surface, and only they have a noise.
        """
        keys, side_m = np.empty(len(xyz_m), np.int64), self.noise.search.largest_m

        def locate(start: int, stop: int) -> None:
            keys[start:stop] = tilted_keys(xyz_m[start:stop] - self.origin_m, side_m)

        run_in_chunks(locate, len(keys), _PIECE_POINTS)
        # No result depends on another cell, so pieces of whole cells are measured side by side.
        cells, made = number_keys(keys)[0], Fields()
        pieces = (np.bincount(cells).cumsum() // _PIECE_POINTS).astype(np.int32)
        order, starts = group_rows(pieces[cells], pieces[-1] + 1)

        def measure_piece(piece: int) -> None:
            rows = order[starts[piece] : starts[piece + 1]]
            own = rows[: np.searchsorted(rows, count)]
            given = {name: values[rows] for name, values in fields.items()}
            part = xyz_m.take(rows, axis=0), cells[rows], given, len(own)
            found = self._measure_cells(*part, None if used is None else used[rows])
            for name, values in found.items():
                empty = np.empty((count, *values.shape[1:]), values.dtype)
                made.setdefault(name, empty)[own] = values

        map_in_threads(measure_piece, np.unique(pieces[: cells[:count].max() + 1]), share=1)
        return made

    def _measure_cells(
        self, xyz_m: Floats, cells: Rows, fields: Fields, count: int, used: NDArray[np.bool_] | None
    ) -> Fields:
        positions, local_m = self._positions(fields, len(xyz_m)), xyz_m - self.origin_m
        moves_m = moves_at(self.matrices, local_m, positions)
        tracks = groups = np.zeros(len(xyz_m), np.int32)
        if self.passes:
            tracks, groups = noise_groups(self.passes.windows, positions)
        found = PointNoise.unknown(len(xyz_m))
        kept = slice(None) if used is None or used.all() else np.flatnonzero(used)
        usual_m, points = self.noise.tracks_m, (local_m[kept], moves_m[kept])
        if len(points[0]):
            found.noise_m[kept], found.normal[kept] = find_noise(
                *points, tracks[kept], groups[kept], usual_m, self.noise.search
            )
        mended_m, flat_normal = local_m + moves_m, found.normal.copy()
        flat, near_flat = ~np.isnan(found.normal[:count, 0]), ~np.isnan(found.noise_m[:count])
        noise_m = np.where(np.isnan(found.noise_m), usual_m[tracks], found.noise_m)[:count]
        if used is not None:
            noise_m[~used[:count]] = np.nan
        if len(points[0]) and (self.matrices.any() or self.scanner.is_known):
            own = found.normal[kept]
            found.normal[kept] = np.where(np.isnan(own), self._normals(*points).normal, own)
        normal = found.normal[:count]

        windows, moves_m = nearest_window(positions[:count]), moves_m[:count]
        drift_m = length(moves_m)
        shown = np.append(self.shown, False)[windows]
        across_m = np.fmin(abs(dot(moves_m, normal)), drift_m)
        sizes = {
            "noise_mm": 1000 * noise_m,
            "drift_mm": np.where(shown, 1000 * drift_m, np.nan),
            "drift_across_mm": np.where(shown, 1000 * across_m, np.nan),
            "unexplained_mm": 1000 * np.append(self.unexplained_m, 0)[windows],
        }
        if self.scanner.is_known:
            beams_m = xyz_m[:count] - self.scanner.of_points(fields, count)
            sizes["range_m"] = length(beams_m)
            cosine = abs(dot(beams_m, normal)) / sizes["range_m"].clip(1e-9)
            sizes["incidence_deg"] = np.degrees(np.arccos(cosine.clip(max=1)))
        singles = {name: values.astype(np.float32) for name, values in sizes.items()}
        marks = {"flat": flat, "near_flat": near_flat, "normal": normal}
        if self.passes and self.confirms:
            visits, apart = _visits(self.passes, nearest_window(positions))
            limits_m = np.fmax(found.noise_m, usual_m[tracks])
            parts = tilted_keys(local_m, self.noise.search.largest_m / _CONFIRMING_PARTS)
            small = number_keys(np.c_[cells, parts])[0]
            seen = confirmed(mended_m, small, visits, flat_normal, limits_m, apart)
            marks["confirmed"] = seen[:count]
        return singles | marks

    def _positions(self, fields: Fields, count: int) -> Floats:
        return self.passes.locate(fields) if self.passes else np.full(count, np.nan)

    def _normals(self, xyz_m: Floats, moves_m: Floats) -> PointNoise:
        """Near edges, fewer points of all the mended passes together still give a normal."""
        search: Search = self.noise.search
        search = search._replace(smallest_m=search.smallest_m / 2, spare_points=_NORMAL_POINTS)
        none = np.zeros(len(xyz_m), np.int32)
        return find_noise(xyz_m, moves_m, none, none, np.full(1, np.inf), search)
