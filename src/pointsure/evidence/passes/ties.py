"""Tie planes: flat cells that several windows saw, and the gaps between those windows there.

A cell's normal comes from the scatter of each window about its own mean, so a doubled wall is
still flat. A tie is the gap between two windows in one plane.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.jit import inline_part, kernel, lean_kernel, lean_part
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import number_keys, number_pairs, scramble
from pointsure.geometry.planes import FLAT_FOR_TIES, along, diagonalise, fill_symmetric

LEAST_WIDTH = 1 / 8
"""The least standard deviation along a plane, in cells. One line of points is no plane."""
LEAST_SPARE_POINTS = 6
INDEPENDENT_POINTS = 50
"""Errors of neighbouring points are alike, so more points than this tell little more."""

_OVERLAP = 1.2
"""Windows overlap in a cell if their means are this many standard deviations apart, or less.
Two that lie side by side are at least 1.7 apart."""
ONE_SIDED = 0.25
"""Where the scanner's position is not known, a window whose points lie this many standard
deviations to one side of a surface is taken to have seen it from that side."""
_COUNT, _MEAN, _MOVE, _SQUARES, _RANK = 0, 1, 4, 7, 8


class TiePlanes(NamedTuple):
    centre_m: Floats
    normal: Floats
    tilt: Floats
    """(n, 2, 3): one standard deviation of the normal, towards each of the plane's two axes."""
    size_m: Floats
    noise_m: Floats


class Gaps(NamedTuple):
    plane: Rows
    first: Rows
    second: Rows
    """The two windows. The first has the lower number."""
    gap_m: Floats
    """The first minus the second, along the normal, after the moves."""
    moved_m: Floats
    """How much of that gap the moves made."""
    variance_m2: Floats
    """What noise alone would give."""
    share: Floats
    """Its weight among the ties of its plane, which are not independent."""
    overlapping: NDArray[np.bool_]
    """Whether the two lie over each other in the cell, and not side by side."""


class Ties(NamedTuple):
    planes: TiePlanes
    gaps: Gaps

    @classmethod
    def join(cls, parts: Sequence["Ties"]) -> "Ties":
        starts = np.cumsum([0, *(len(each.planes.size_m) for each in parts)], dtype=np.int32)
        gaps = [
            each.gaps._replace(plane=each.gaps.plane + start)
            for each, start in zip(parts, starts, strict=False)
        ]
        return cls(
            TiePlanes._make(
                map(np.concatenate, zip(*(each.planes for each in parts), strict=True))
            ),
            Gaps._make(map(np.concatenate, zip(*gaps, strict=True))),
        )

    def select(self, rows: NDArray[np.bool_]) -> "Ties":
        return Ties(self.planes, Gaps._make(values[rows] for values in self.gaps))

    def of_overlapping_pairs(self) -> "Ties":
        """Leave out the pairs of windows that only meet side by side, as at a hinge."""
        pairs = number_pairs(self.gaps.first, self.gaps.second)[0]
        return self.select(
            (4 * np.bincount(pairs, self.gaps.overlapping) >= np.bincount(pairs))[pairs]
        )


class Views(NamedTuple):
    """What is known of each window."""

    run_of: Rows
    scanner_m: Floats
    """Where it was seen from, or NaN."""
    centre_m: Floats
    covariance_m2: Floats
    """Of its points."""


def find_ties(
    xyz_m: Floats,
    moves_m: Floats,
    windows: Rows,
    keys: Integers,
    size_m: float,
    views: Views,
    noise_m: float,
    partners: int = 2,
) -> Ties:
    """Tie the moved points that share a key. A window gets about twice ``partners`` ties there."""
    cells, distinct = number_keys(keys)
    rows, starts = group_rows(cells, len(distinct))
    count, room = len(distinct), partners * len(keys) // 2
    planes = TiePlanes(
        centre_m=np.empty((count, 3)),
        normal=np.empty((count, 3)),
        tilt=np.empty((count, 2, 3)),
        size_m=np.empty(count),
        noise_m=np.empty(count),
    )
    kinds = (np.int32,) * 3 + (np.float64,) * 4 + (np.bool_,)
    gaps = Gaps._make(np.empty(room, kind) for kind in kinds)
    count, room = _tie_cells(
        xyz_m, moves_m, windows, keys, rows, starts, size_m, views, noise_m, partners, planes, gaps
    )
    return Ties(
        TiePlanes._make(values[:count].copy() for values in planes),
        Gaps._make(values[:room].copy() for values in gaps),
    )


@kernel
def _tie_cells(
    xyz_m: Floats,
    moves_m: Floats,
    windows: Rows,
    keys: Integers,
    rows: Rows,
    starts: Integers,
    size_m: float,
    views: Views,
    noise_m: float,
    partners: int,
    planes: TiePlanes,
    gaps: Gaps,
) -> tuple[int, int]:
    sums, seen = np.zeros((len(views.run_of), 9)), np.empty(len(views.run_of), np.int32)
    scatter, axes = np.empty((3, 3)), np.empty((3, 3))
    plane = tie = 0
    for cell in range(len(starts) - 1):
        own = rows[starts[cell] : starts[cell + 1]]
        if len(own) < LEAST_SPARE_POINTS + 2:
            continue
        count = _window_means(xyz_m, moves_m, windows, own, sums, seen)
        spare = len(own) - count
        if count > 1 and spare >= LEAST_SPARE_POINTS:
            _scatter(xyz_m, moves_m, windows, own, sums, scatter)
            low, middle, high = diagonalise(scatter, axes)
            thin, narrow, wide = scatter[low, low], scatter[middle, middle], scatter[high, high]
            if thin < FLAT_FOR_TIES * narrow and narrow > spare * (LEAST_WIDTH * size_m) ** 2:
                # A few points may look flatter than the scan is.
                variance = (thin + 4 * noise_m**2) / (spare + 2)
                scale = variance * (1 + spare / INDEPENDENT_POINTS)
                planes.size_m[plane], planes.noise_m[plane] = size_m, math.sqrt(variance)
                for i in range(3):
                    planes.normal[plane, i] = axes[low, i]
                    planes.tilt[plane, 0, i] = axes[middle, i] * math.sqrt(scale / narrow)
                    planes.tilt[plane, 1, i] = axes[high, i] * math.sqrt(scale / wide)
                _describe(xyz_m, moves_m, windows, own, sums, planes, plane)
                ranked = seen[: _rank(sums, seen, count, keys[own[0]])]
                reach = _OVERLAP * math.sqrt(scale / spare)
                first = tie
                tie = _pair(
                    sums, ranked, variance, reach, views, partners, planes, plane, gaps, tie
                )
                plane += tie > first
        for window in seen[:count]:
            for column in range(sums.shape[1]):
                sums[window, column] = 0.0
    return plane, tie


@lean_part
def _window_means(
    xyz_m: Floats, moves_m: Floats, windows: Rows, rows: Rows, sums: Floats, seen: Rows
) -> int:
    count = 0
    for row in rows:
        window = windows[row]
        if sums[window, _COUNT] == 0:
            seen[count] = window
            count += 1
        sums[window, _COUNT] += 1
        for i in range(3):
            sums[window, _MEAN + i] += xyz_m[row, i] + moves_m[row, i]
            sums[window, _MOVE + i] += moves_m[row, i]
    for window in seen[:count]:
        inverse = 1 / sums[window, _COUNT]
        for column in range(_MEAN, _SQUARES):
            sums[window, column] *= inverse
    return count


@inline_part
def _centred(
    xyz_m: Floats, moves_m: Floats, row: int, sums: Floats, window: int
) -> tuple[float, float, float]:
    return (
        xyz_m[row, 0] + moves_m[row, 0] - sums[window, _MEAN],
        xyz_m[row, 1] + moves_m[row, 1] - sums[window, _MEAN + 1],
        xyz_m[row, 2] + moves_m[row, 2] - sums[window, _MEAN + 2],
    )


@lean_part
def _scatter(
    xyz_m: Floats, moves_m: Floats, windows: Rows, rows: Rows, sums: Floats, scatter: Floats
) -> None:
    xx = yy = zz = xy = xz = yz = 0.0
    for row in rows:
        x, y, z = _centred(xyz_m, moves_m, row, sums, windows[row])
        xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
        xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
    fill_symmetric(scatter, xx, yy, zz, xy, xz, yz)


@lean_part
def _describe(
    xyz_m: Floats,
    moves_m: Floats,
    windows: Rows,
    rows: Rows,
    sums: Floats,
    planes: TiePlanes,
    plane: int,
) -> None:
    """Find the plane's centre, and each window's own scatter across it."""
    east = north = up = 0.0
    for row in rows:
        window = windows[row]
        x, y, z = _centred(xyz_m, moves_m, row, sums, window)
        sums[window, _SQUARES] += along(planes.normal, plane, x, y, z) ** 2
        east, north = east + sums[window, _MEAN], north + sums[window, _MEAN + 1]
        up += sums[window, _MEAN + 2]
    centre = planes.centre_m[plane]
    centre[0], centre[1], centre[2] = east / len(rows), north / len(rows), up / len(rows)


@lean_part
def _rank(sums: Floats, seen: Rows, count: int, key: int) -> int:
    """Sort the windows, fullest first, so that like is tied to like. Count those to be tied."""
    tied = 0
    for place in range(count):
        window = seen[place]
        if sums[window, _COUNT] < 2:
            continue
        rank = sums[window, _COUNT] * (1 + scramble(scramble(key) + window) * 2.0**-63)
        sums[window, _RANK], seen[place], hole = rank, seen[tied], tied
        while hole and sums[seen[hole - 1], _RANK] < rank:
            seen[hole] = seen[hole - 1]
            hole -= 1
        seen[hole] = window
        tied += 1
    return tied


@lean_part
def _pair(
    sums: Floats,
    ranked: Rows,
    variance: float,
    reach: float,
    views: Views,
    partners: int,
    planes: TiePlanes,
    plane: int,
    gaps: Gaps,
    tie: int,
) -> int:
    count, normal, tilt = len(ranked), planes.normal, planes.tilt[plane]
    steps = min(partners, count // 2)
    share = 2 * (count - 1) / (count * min(2 * steps, count - 1))
    for place in range(count):
        for step in range(1, steps + 1):
            if 2 * step == count and place >= step:
                continue  # The pair across the ring is met from both ends.
            a, b = ranked[place], ranked[(place + step) % count]
            a, b = min(a, b), max(a, b)
            if b == a + 1 and views.run_of[a] == views.run_of[b]:
                continue  # One look at a surface is often cut into two windows.
            sides = _side(views, a, planes, plane) * _side(views, b, planes, plane)
            if sides < 0:
                continue
            x, y, z = _apart(sums, a, b, _MEAN)
            tilted = along(tilt, 0, x, y, z) ** 2 + along(tilt, 1, x, y, z) ** 2
            gaps.plane[tie], gaps.first[tie], gaps.second[tie] = plane, a, b
            gaps.gap_m[tie], gaps.share[tie] = along(normal, plane, x, y, z), share
            x, y, z = _apart(sums, a, b, _MOVE)
            gaps.moved_m[tie] = along(normal, plane, x, y, z)
            noise = _mean_variance(sums, a, variance) + _mean_variance(sums, b, variance)
            gaps.variance_m2[tie] = noise + tilted
            if math.isnan(sides) and gaps.gap_m[tie] ** 2 > 9 * noise:
                facing = math.copysign(1.0, gaps.gap_m[tie])
                before_a = facing * _bulk(views, sums, a, normal, plane)
                if min(before_a, -facing * _bulk(views, sums, b, normal, plane)) > ONE_SIDED:
                    continue  # Each saw its own side of a wall, and the gap is the wall.
            gaps.overlapping[tie] = tilted < reach**2
            if views.run_of[a] == views.run_of[b] and tilted > 2 * reach**2:
                gaps.share[tie] = 0.0  # Along one sweep, a bend of the surface is no drift.
            tie += 1
    return tie


@inline_part
def _apart(sums: Floats, a: int, b: int, column: int) -> tuple[float, float, float]:
    return (
        sums[a, column] - sums[b, column],
        sums[a, column + 1] - sums[b, column + 1],
        sums[a, column + 2] - sums[b, column + 2],
    )


@inline_part
def _side(views: Views, window: int, planes: TiePlanes, plane: int) -> float:
    x = views.scanner_m[window, 0] - planes.centre_m[plane, 0]
    y = views.scanner_m[window, 1] - planes.centre_m[plane, 1]
    z = views.scanner_m[window, 2] - planes.centre_m[plane, 2]
    return along(planes.normal, plane, x, y, z)


@inline_part
def _bulk(views: Views, sums: Floats, window: int, normal: Floats, plane: int) -> float:
    """How far a window's points lie in front of its sheet, in their standard deviations."""
    ahead = spread = 0.0
    for i in range(3):
        sheet = sums[window, _MEAN + i] - sums[window, _MOVE + i]
        ahead += normal[plane, i] * (views.centre_m[window, i] - sheet)
        for j in range(3):
            spread += normal[plane, i] * views.covariance_m2[window, i, j] * normal[plane, j]
    return ahead / math.sqrt(spread)


@inline_part
def _mean_variance(sums: Floats, window: int, variance: float) -> float:
    count = sums[window, _COUNT]
    own = (sums[window, _SQUARES] + 8 * variance) / (count + 7)
    return own * (1 / count + 1 / INDEPENDENT_POINTS)


@lean_kernel
def closing(planes: TiePlanes, gaps: Gaps, twists: Floats, change_m: Floats) -> None:
    """Fill ``change_m`` with what small motions of the windows add to each gap."""
    for tie in range(len(change_m)):
        plane, a, b = gaps.plane[tie], gaps.first[tie], gaps.second[tie]
        x, y, z = planes.centre_m[plane, 0], planes.centre_m[plane, 1], planes.centre_m[plane, 2]
        tx, ty, tz = _apart(twists, a, b, 0)
        rx, ry, rz = _apart(twists, a, b, 3)
        change_m[tie] = along(
            planes.normal, plane, tx + ry * z - rz * y, ty + rz * x - rx * z, tz + rx * y - ry * x
        )
