"""A cut through the surface that is doubled worst.

A tie only proposes a place, since it may rest on two points. The gap is measured again on the
points of the cut, so that it is the one that a reader sees.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Rows
from pointsure.evidence.passes.fitting import Solution
from pointsure.evidence.passes.motion import moves_at
from pointsure.evidence.passes.record import CrossSection
from pointsure.evidence.passes.windows import nearest_window
from pointsure.stats.metrics import robust_sigma

_LEAST_POINTS, _MOST_POINTS = 8, 150
"""Of each sheet: fewer draw no line, and more only blot it."""
_TIES_PER_PAIR, _MOST_TRIED, _MOST_COMPARED = 6, 80, 12
"""One window that is placed badly must not use up the tries."""
_WALL_WEIGHT = 2
"""A doubled wall tells more than a floor, so a floor must be this much worse to be shown."""
_CLEAR = 3
"""A gap must be so many times the scatter of its sheets, and what the adjustment leaves of it."""
_NOISES = 5
"""A point that is further from the mended surface lies on another."""


def worst_section(
    solution: Solution, pass_of: Rows, origin_m: Floats, metres_per_unit: Floats, mended: bool
) -> CrossSection | None:
    """Its centre is a place in the ``mended`` scan, or else in the scan as it was given."""
    if not (ties := list(islice(_proposed(solution), _MOST_TRIED))):
        return None
    cutter = _Cutter(solution, pass_of, mended)
    cuts = ((cutter.cut(tie), _weights(solution, tie)) for tie in ties)
    found = list(islice(((cut, weight) for cut, weight in cuts if cut), _MOST_COMPARED))
    if not found:
        return None
    worst = max(found, key=lambda each: each[0].gap_mm * float(each[1]))[0]
    return replace(worst, centre=((worst.centre + origin_m) / metres_per_unit).tolist())


def _weights(solution: Solution, ties: NDArray[np.intp] | int) -> Floats:
    planes, gaps = solution.comparison.ties
    return np.where(abs(planes.normal[gaps.plane[ties], 2]) < 0.5, _WALL_WEIGHT, 1.0)


def _proposed(solution: Solution) -> Iterator[int]:
    """The ties whose gaps the adjustment closed, the widest first, and each at another place."""
    found, gaps = solution.comparison, solution.comparison.ties.gaps
    closed_m = abs(found.before_m) - _CLEAR * (abs(found.after_m) + found.sigma_m)
    ties = np.flatnonzero(closed_m > 0)
    ties = ties[np.argsort(-closed_m[ties] * _weights(solution, ties), kind="stable")]
    ties = ties[np.sort(np.unique(gaps.plane[ties], return_index=True)[1])]
    tries = Counter[tuple[int, int]]()
    for tie in ties.tolist():
        tries[pair := (gaps.first[tie], gaps.second[tie])] += 1
        if tries[pair] <= _TIES_PER_PAIR:
            yield tie


class _Cutter:
    def __init__(self, solution: Solution, pass_of: Rows, mended: bool) -> None:
        self._ties, self._points = solution.comparison.ties, solution.points
        self._pass_of, self._mended = pass_of, mended
        given_m, positions = self._points.xyz_m, self._points.positions
        self._moved_m = given_m + moves_at(solution.matrices, given_m, positions)
        self._x_m = self._moved_m[:, 0].copy()

    def cut(self, tie: int) -> CrossSection | None:
        """The two sheets of a tie, if they show. The centre is in metres from the origin."""
        planes, gaps = self._ties
        plane = gaps.plane[tie]
        normal, centre_m, size_m = (
            planes.normal[plane],
            planes.centre_m[plane],
            planes.size_m[plane],
        )
        along = np.cross(normal, [0, 0, 1] if abs(normal[2]) < 0.9 else [0, 1, 0])
        along /= np.linalg.norm(along)
        axes = np.array([along, np.cross(normal, along), normal])

        # The points are chosen where they meet, however far apart they were scanned.
        rows = np.flatnonzero(abs(self._x_m - centre_m[0]) < 2 * size_m)
        places_m = (self._moved_m[rows] - centre_m) @ axes.T
        depth_m = _NOISES * max(planes.noise_m[plane], self._points.noise_m) + abs(gaps.gap_m[tie])
        near = (abs(places_m) < [size_m, size_m, depth_m]).all(1)
        rows, places_m = rows[near], places_m[near]
        before_m, after_m = (self._points.xyz_m[rows] - centre_m) @ normal, places_m[:, 2]
        windows = nearest_window(self._points.positions[rows])

        sheets = _sheets(after_m - before_m, windows, (gaps.first[tie], gaps.second[tie]))
        if not sheets or not _are_doubled(sheets, before_m, places_m, size_m):
            return None
        drawn = np.concatenate(sheets)
        shown_m = self._moved_m if self._mended else self._points.xyz_m
        section = CrossSection(
            centre=shown_m[rows[sheets[0]]].mean(0).tolist(),
            gap_mm=0,
            along_mm=_rounded_mm(places_m[drawn, 0]),
            before_mm=_rounded_mm(before_m[drawn]),
            after_mm=_rounded_mm(after_m[drawn]),
            passes=self._pass_of[windows[drawn]].tolist(),
        )
        return replace(section, gap_mm=section.drawn_gap_mm)


def _sheets(moves_m: Floats, windows: Rows, tied: tuple[int, int]) -> list[Rows]:
    """The rows that move as each of two windows does. One frame alone would have too few."""
    if not all((windows == each).any() for each in tied):
        return []
    first_m, second_m = (np.median(moves_m[windows == each]) for each in tied)
    reach_m, random = abs(first_m - second_m) / 6, np.random.default_rng(0)
    return [
        random.permutation(np.flatnonzero(abs(moves_m - move_m) < reach_m))[:_MOST_POINTS]
        for move_m in (first_m, second_m)
    ]


def _are_doubled(sheets: list[Rows], before_m: Floats, places_m: Floats, size_m: float) -> bool:
    """Whether they lie over each other, clearly apart as scanned and together once mended."""
    if min(map(len, sheets)) < _LEAST_POINTS:
        return False
    levels_m = [np.median(before_m[rows]) for rows in sheets]
    misses_m = np.concatenate([before_m[r] - z for r, z in zip(sheets, levels_m, strict=True)])
    *beside_m, left_m = abs(np.subtract(*(np.median(places_m[rows], axis=0) for rows in sheets)))
    clear_m = _CLEAR * max(float(robust_sigma(misses_m)), left_m)
    return bool(max(beside_m) < size_m and abs(levels_m[0] - levels_m[1]) > clear_m)


def _rounded_mm(values_m: Floats) -> list[float]:
    return ((1000 * values_m).round(3) + 0).tolist()
