"""Passes, cut into windows of time. Each window has one pose, and poses are blended in between.

A pass with no time is one window, and so is rigid. Windows hold equal numbers of points, so that
neither the unit of time nor a pause matters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows

MAX_WINDOWS = 2000
WEEK_S = 604_800.0

_FRAMES_IN_WINDOW = 3
_STRETCHES = 8
"""An unbroken walk is listed as this many passes."""


def window_count(points: int) -> int:
    return min(math.ceil(math.sqrt(points) / 6), MAX_WINDOWS)


@dataclass(frozen=True)
class Clock:
    start: float
    span: float
    rolls_over: bool
    """Whether these are seconds of the GPS week, and a new week began during the scan."""

    @classmethod
    def of(cls, times: Floats) -> "Clock":
        day = WEEK_S / 7
        early, late = (times >= 0) & (times < day), (times > WEEK_S - day) & (times <= WEEK_S)
        rolls_over = bool(early.any() and late.any() and (early | late).all())
        times = times + WEEK_S * early if rolls_over else times
        return cls(float(times.min()), float(np.ptp(times)), rolls_over)

    def elapsed(self, times: NDArray[np.number]) -> Floats:
        elapsed = np.asarray(times, np.float64) - self.start
        return (
            np.where(times < WEEK_S / 2, elapsed + WEEK_S, elapsed) if self.rolls_over else elapsed
        )

    def time_at(self, elapsed: Floats) -> Floats:
        return (self.start + elapsed) % WEEK_S if self.rolls_over else self.start + elapsed


@dataclass(frozen=True, eq=False)
class Windows:
    """Ids and times are laid on one axis: id number ``i`` has the part from i to i + 0.5."""

    ids: Floats | None
    clock: Clock | None
    knots: Floats
    """The middle of each window, on that axis."""
    run_starts: Floats
    """Where each unbroken run of windows starts on it."""
    run_of: Rows
    track_of: Rows
    """For each window, the id or else the run that it belongs to. A track moves smoothly."""

    @classmethod
    def plan(
        cls,
        distinct_ids: Floats | None,
        ids: Floats | None,
        times: Floats | None,
        count: int,
        jumps: Sequence[float] = (),
    ) -> "Windows":
        """Lay about ``count`` windows over an even sample of the points. None spans a jump."""
        clock = None if times is None else Clock.of(times[np.isfinite(times)])
        places = np.sort(_places(distinct_ids, clock, ids, times))
        places = places[np.isfinite(places)]
        share = count / max(len(places), 1)
        starts, knots, tracks = [], [], list[int]()
        for number in range(1 if distinct_ids is None else len(distinct_ids)):
            own = places[slice(*np.searchsorted(places, [number, number + 1]))]
            runs = _runs(own, share) if clock and len(own) else [np.array([float(number)])]
            parts = [_frames(run, share, jumps) for run in runs]
            tracks += [
                number + (distinct_ids is None) * n for n, part in enumerate(parts) for _ in part
            ]
            runs = [run for part in parts for run in part]
            starts += [number, *((a[-1] + b[0]) / 2 for a, b in pairwise(runs))]
            knots += [_knots(run, max(round(share * len(run)), 1)) for run in runs]
        run_of = np.repeat(np.arange(len(knots), dtype=np.int32), [len(each) for each in knots])
        track_of = np.array(tracks, np.int32)[run_of]
        return cls(
            distinct_ids, clock, np.concatenate(knots), np.array(starts, float), run_of, track_of
        )

    def __len__(self) -> int:
        return len(self.knots)

    @property
    def elapsed(self) -> Floats:
        """The time from the start of the scan to the middle of each window, or NaN."""
        return 2 * (self.knots % 1) * (self.clock.span if self.clock else np.nan)

    @property
    def pass_of(self) -> Rows:
        """For each window, the pass under which it is listed."""
        if self.ids is None and not self.track_of.any():
            return (np.arange(len(self)) * min(_STRETCHES, len(self)) // len(self)).astype(np.int32)
        return self.track_of

    def places(self, ids: NDArray[np.number] | None, times: NDArray[np.number] | None) -> Floats:
        """Return where some points lie on the axis."""
        return _places(self.ids, self.clock, ids, times)

    def locate(self, ids: NDArray[np.number] | None, times: NDArray[np.number] | None) -> Floats:
        """Return each point's window, with a fraction where it lies between two; NaN if none."""
        places = self.places(ids, times)
        if self.clock is None:
            return places
        runs = np.searchsorted(self.run_starts, places, "right") - 1
        edges = np.searchsorted(self.run_of, np.arange(len(self.run_starts) + 1))
        positions = np.interp(places, self.knots, np.arange(len(self)))
        return np.where(np.isnan(places), np.nan, positions.clip(edges[runs], edges[runs + 1] - 1))


def nearest_window(positions: Floats) -> Rows:
    """Round what ``locate`` gave. A point in no window gets -1."""
    return np.rint(np.nan_to_num(positions, nan=-1)).astype(np.int32)


def _places(
    distinct_ids: Floats | None,
    clock: Clock | None,
    ids: NDArray[np.number] | None,
    times: NDArray[np.number] | None,
) -> Floats:
    places: Floats = np.zeros(1)
    if distinct_ids is not None and ids is not None:
        numbers = np.searchsorted(distinct_ids, ids).clip(max=len(distinct_ids) - 1)
        places = np.where(distinct_ids[numbers] == ids, numbers, np.nan)
    if clock is not None and times is not None:
        progress = (clock.elapsed(times) / clock.span).clip(0, 1)
        places = places + np.where(np.isfinite(times), progress / 2, np.nan)
    return places


def _runs(places: Floats, windows_per_point: float) -> list[Floats]:
    """Split sorted places at each pause that is longer than two windows."""
    count, gaps = max(round(windows_per_point * len(places)), 8), np.diff(places)
    limit = 0.0  # With so few distinct times, each is the time of one station.
    if np.count_nonzero(gaps) >= count:
        lengths = np.diff(places[np.linspace(0, len(places) - 1, count + 1).astype(int)])
        limit = max(2 * np.median(lengths), np.partition(gaps, -count)[-count])
    return np.split(places, np.flatnonzero(gaps > limit) + 1)


def _frames(places: Floats, windows_per_point: float, jumps: Sequence[float]) -> list[Floats]:
    """Where each frame has one time, it has one pose, so no window may mix two frames."""
    starts = np.flatnonzero(np.diff(places)) + 1
    few = len(starts) <= min(_FRAMES_IN_WINDOW * windows_per_point * len(places), MAX_WINDOWS)
    parts = np.split(places, starts if few else np.unique(np.searchsorted(places, jumps)))
    return [each for each in parts if len(each)]


def _knots(places: Floats, count: int) -> Floats:
    return np.unique(places[((np.arange(count) + 0.5) / count * len(places)).astype(int)])
