"""The thinned scan in which surfaces are sought, with the plane that each place lies in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Rows
from pointsure.core.jit import lean_kernel
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.planes import Planes, fit_planes
from pointsure.geometry.samples import coordinate_hash
from pointsure.geometry.vectors import dot, length
from pointsure.surfaces.drift import Points

NEIGHBOURS = 18
"""A place itself, and enough others that either face of a thin wall has a plane among them."""

_SIDES_M, _FEW_PLACES, _MOST_PLACES = (0.1, 0.2), 60_000, 1_000_000
"""Cells have the first side if few are filled. Only the bound on memory takes them past both."""
_THICKNESS_M, _NOISES = (0.02, 0.07), 3.5
"""A place is on a plane within so many noises of it, and between these distances."""
_LEAST_ON_PLANE, _LINKS = 7, 6
_ROUND = 0.05
"""Places fix a plane if their second variance is over this share of the first."""
_LEAST_SINE = 0.3
_PAIRS = np.array([(a, b) for a in range(2, NEIGHBOURS) for b in (a + 3, a + 7) if b < NEIGHBOURS])
"""Each pair of neighbours spans a plane to try."""
_CHUNK, _PROBES = 2**12, 1500


@dataclass(frozen=True, eq=False)
class Places:
    xyz_m: Floats
    windows: Rows
    cell_m: float
    """About the distance between them."""
    thickness_m: float
    neighbours: Rows
    links: Rows
    """Some of each one's neighbours that lie in its plane."""
    planes: Planes

    def __len__(self) -> int:
        return len(self.xyz_m)

    @classmethod
    def of(cls, chunks: Iterable[Points]) -> Self:
        return cls._among(*thin(chunks))

    def coarser(self, side_m: float, thickness_m: float) -> Self:
        """Fewer of them, in thicker planes."""
        xyz_m, windows, _ = _one_in_each(
            self.xyz_m, self.windows, coordinate_hash(self.xyz_m), side_m
        )
        return self._among(Points(xyz_m, windows), side_m, thickness_m)

    @classmethod
    def _among(cls, points: Points, side_m: float, least_thickness_m: float = 0.0) -> Self:
        xyz_m, windows = points
        neighbours = nearest_neighbours(xyz_m, NEIGHBOURS)
        probes = np.s_[:: len(xyz_m) // _PROBES + 1]
        around_m = xyz_m[neighbours[probes]] - xyz_m[probes, None]
        cell_m = max(side_m, float(np.median(length(around_m[:, 3]))))
        thickness_m = max(_thickness_m(around_m), least_thickness_m)

        def fit(start: int) -> tuple[np.ndarray, ...]:
            beside = neighbours[start : start + _CHUNK]
            offsets_m = xyz_m.take(beside, axis=0) - xyz_m[start : start + _CHUNK, None]
            planes, on = _own_planes(offsets_m, thickness_m)
            # The nearest hold a dense surface together, and the farthest cross between scan lines.
            ranked = np.argsort(~on[:, 1:], axis=1, kind="stable") + 1
            ranked[:, _LINKS - 1] = NEIGHBOURS - 1 - on[:, ::-1].argmax(1)
            return np.take_along_axis(beside, ranked[:, :_LINKS], 1), *planes

        parts = map_in_threads(fit, range(0, len(xyz_m), _CHUNK))
        links, *planes = map(np.concatenate, zip(*parts, strict=True))
        return cls(xyz_m, windows, cell_m, thickness_m, neighbours, links, Planes(*planes))

    def in_box(self, low_m: Floats, high_m: Floats) -> Integers:
        """Return the rows of those between two corners."""
        order, sorted_m = self._by_x
        start, stop = np.searchsorted(sorted_m[0], [low_m[0], high_m[0]])
        y, z = sorted_m[1:, start:stop]
        return order[start:stop][
            (y > low_m[1]) & (y < high_m[1]) & (z > low_m[2]) & (z < high_m[2])
        ]

    @cached_property
    def _by_x(self) -> tuple[Integers, Floats]:
        order = np.argsort(self.xyz_m[:, 0], kind="stable")
        return order, np.ascontiguousarray(self.xyz_m[order].T)


def thin(chunks: Iterable[Points]) -> tuple[Points, float]:
    """Keep the point with the least lot in each cell. Also return the side of the cells."""
    side_m, parts = _SIDES_M[0], list[tuple[Floats, Rows, Floats]]()

    def join() -> None:
        nonlocal side_m
        xyz_m, windows, lots = map(np.concatenate, zip(*parts, strict=True))
        parts[:] = [_one_in_each(xyz_m, windows, lots, side_m)]
        while len(parts[0][0]) > (_FEW_PLACES if side_m < _SIDES_M[1] else _MOST_PLACES):
            side_m = max(_SIDES_M[1], side_m * math.sqrt(2))
            parts[:] = [_one_in_each(*parts[0], side_m)]

    for xyz_m, windows in chunks:
        parts.append(_one_in_each(xyz_m, windows, coordinate_hash(xyz_m), side_m))
        if sum(len(each[0]) for each in parts[1:]) > len(parts[0][0]) / 2:
            join()
    join()
    xyz_m, windows, _ = parts[0]
    order = np.argsort(tilted_keys(xyz_m, side_m))  # Near places are then near in memory.
    return Points(xyz_m[order], windows[order]), side_m


def _one_in_each(
    xyz_m: Floats, windows: Rows, lots: Floats, side_m: float
) -> tuple[Floats, Rows, Floats]:
    cells, keys = number_keys(tilted_keys(xyz_m, side_m))
    firsts = np.flatnonzero(-lots == group_maxima(cells, -lots, len(keys))[cells])
    rows = np.empty(len(keys), np.intp)
    rows[cells[firsts]] = firsts
    return xyz_m.take(rows, axis=0), windows[rows], lots[rows]


def _thickness_m(around_m: Floats) -> float:
    """Too thin a plane cuts the noise short, so it is widened until that no longer grows."""
    thickness_m = _THICKNESS_M[0]
    for _ in range(4):
        planes = _own_planes(around_m, thickness_m)[0]
        scatter_m = np.sqrt(planes.variances_m2[planes.flat, 2])
        wanted_m = _NOISES * float(np.median(scatter_m)) if len(scatter_m) else 0.0
        if wanted_m <= thickness_m:
            break
        thickness_m = min(wanted_m, _THICKNESS_M[1])
    return thickness_m


def _own_planes(around_m: Floats, thickness_m: float) -> tuple[Planes, np.ndarray]:
    """Fit the plane through each place that holds most neighbours. Also mark those.

    A fit to all of them would run between the faces of a partition, and round each corner.
    """
    weights = np.empty(around_m.shape[:2])
    mark_best_planes(around_m, _PAIRS, thickness_m, weights)
    planes = fit_planes(around_m, weights)
    off_m = (around_m @ planes.normals[:, :, None])[:, :, 0]
    on = abs(off_m - dot(planes.centroid_m, planes.normals)[:, None]) < thickness_m
    most, middle, _ = planes.variances_m2.T
    planes.variances_m2[(on.sum(1) < _LEAST_ON_PLANE) | ~(middle > _ROUND * most)] = np.nan
    return planes, on


@lean_kernel
def mark_best_planes(around_m: Floats, pairs: Integers, thickness_m: float, marks: Floats) -> None:
    """Mark those of (n, k, 3) offsets that lie on the best plane through 0 and one of the pairs."""
    for row in range(len(around_m)):
        own = around_m[row]
        best, east, north, up = -1.0, 0.0, 0.0, 0.0
        for pair in range(len(pairs)):
            ax, ay, az = own[pairs[pair, 0], 0], own[pairs[pair, 0], 1], own[pairs[pair, 0], 2]
            bx, by, bz = own[pairs[pair, 1], 0], own[pairs[pair, 1], 1], own[pairs[pair, 1], 2]
            x, y, z = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
            square = x * x + y * y + z * z
            if square > _LEAST_SINE**2 * (ax * ax + ay * ay + az * az) * (
                bx * bx + by * by + bz * bz
            ):
                scale = 1 / (math.sqrt(square) * thickness_m)
                x, y, z, score = x * scale, y * scale, z * scale, 0.0
                for i in range(len(own)):
                    score += max(1 - (x * own[i, 0] + y * own[i, 1] + z * own[i, 2]) ** 2, 0.0)
                if score > best:
                    best, east, north, up = score, x, y, z
        for i in range(len(own)):
            marks[row, i] = abs(east * own[i, 0] + north * own[i, 1] + up * own[i, 2]) < 1
