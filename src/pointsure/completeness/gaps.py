"""The gaps among places in a plane, from their Delaunay triangles.

Each place has its own *pitch*: how far apart the places lie round it. So one rule serves a floor
whose density falls a hundredfold. Triangles that share an edge which is long for its pitch form a
gap. It is worth a look if it holds an empty circle that chance would not leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from pointsure.completeness.thinning import CELL_SHARE
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.delaunay import triangulate
from pointsure.geometry.groups import group_maxima, group_rows, group_sums, linked_groups
from pointsure.geometry.hashing import KeyTable

_LONG = 2.6
"""In pitches. About one edge in a hundred is longer by chance, which is too few to link up."""
_RADIUS_PITCHES, _RADIUS_SPACINGS = 2.0, 3.0
"""The least empty circle. Among random points, one in ten billion triangles has such a circle."""
_BACKED_SHARE, _AMONG_LINES = 0.4, 2.0
"""So much of a hole's rim has solid surface behind it. Among mere lines, a hole must be so many
times as wide, and what is narrower than that is no part of it."""
_WINDOW_CELLS, _LINED_SHARE, _LINED_PITCH = 6, 0.4, 0.6
"""Scan lines may cross, or be thick with noise, and then no point shows how far apart they lie.
So take the length of edge that this share of the places reach, in three by three squares of this
width. The pitch is at least this share of that length."""
_EDGE_CELLS = 1.8 * 1.2 ** np.arange(11)
"""The lengths that are tried. Among solid places, fewer reach the first."""
_BANK_SHARE = 0.3
"""The shorter bank of a gap that splits a surface has this share of the longer."""
_JITTER = 1e-3
"""In cells. Places on a grid or in a line have no one triangulation."""
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


class Gap(NamedTuple):
    edges: Rows
    """(m, 2): the places at the ends of each edge of its rim, in no order."""
    lengths_m: Floats
    mouth: Mask
    """The edges through which it opens onto what lies beyond all the places."""
    area_m2: float
    least_radius_m: float
    """That of an empty circle which counts here."""
    spacing_m: float
    """The median on its rim."""
    backed: bool
    """Solid surface lies round it, and not mere lines."""

    @property
    def mouth_share(self) -> float:
        return float(self.lengths_m[self.mouth].sum() / self.lengths_m.sum())

    @property
    def splits(self) -> bool:
        """Whether it runs right across, between two solid parts of its surface."""
        if not (self.backed and self.mouth.any()):
            return False
        ends = np.unique(self.edges[~self.mouth].ravel(), return_inverse=True)[1].reshape(-1, 2)
        banks = linked_groups(ends[:, 0], ends[:, 1], ends.max() + 1)[ends[:, 0]]
        banks_m = np.bincount(banks, self.lengths_m[~self.mouth])
        return bool(np.sum(banks_m >= _BANK_SHARE * banks_m.max()) > 1)


class Gaps(NamedTuple):
    gaps: list[Gap]
    areas_m2: Floats
    """The scanned surface that each place stands for."""
    spacing_m: Floats
    """As it was given, but wider on scan lines."""


def find_gaps(uv_m: Floats, own: Mask, spacing_m: Floats, side_m: float) -> Gaps:
    """Take (n, 2) places. Those that are not the surface's ``own`` only close its gaps."""
    jitter_m = _JITTER * side_m * np.random.default_rng(0).random(uv_m.shape)
    if len(uv_m) < 3:
        return Gaps([], np.zeros(len(uv_m)), spacing_m)
    mesh = _Mesh.of(uv_m + jitter_m)
    pitch_m, edges_m = np.sqrt(spacing_m**2 + CELL_SHARE * side_m**2), np.zeros(len(uv_m))
    edges_m[own] = _usual_edges_m(uv_m[own], mesh.longest_m(own)[own], side_m)
    lined = edges_m > _LONG * pitch_m
    spacing_m = np.where(lined, edges_m / 2, spacing_m)
    pitch_m = np.maximum(pitch_m, _LINED_PITCH * edges_m)
    least_m = np.where(own, np.maximum(_RADIUS_PITCHES * pitch_m, _RADIUS_SPACINGS * spacing_m), 0)
    found = _Open(mesh, own, pitch_m, least_m)
    return Gaps(list(found.gaps(spacing_m)), found.areas_m2(spacing_m), spacing_m)


def _usual_edges_m(uv_m: Floats, longest_m: Floats, side_m: float) -> Floats:
    table, lengths_m = KeyTable(2), side_m * np.r_[0, _EDGE_CELLS]
    squares = table.add(cell_indices(uv_m, _WINDOW_CELLS * side_m))
    slots = squares * len(lengths_m) + np.searchsorted(lengths_m, longest_m, "right") - 1
    counts = np.bincount(slots, minlength=(len(table) + 1) * len(lengths_m))
    reaching = counts.reshape(-1, len(lengths_m))[:, ::-1].cumsum(1)[:, ::-1]
    steps = product((-1, 0, 1), repeat=2)
    around = np.sum([reaching[table.find(table.keys + step)] for step in steps], axis=0)
    return lengths_m[np.sum(around >= _LINED_SHARE * around[:, :1], axis=1) - 1][squares]


@dataclass(frozen=True, eq=False)
class _Mesh:
    """Each array is (triangles, 3). An edge has the column of the corner that it faces."""

    corners: Rows
    beside: Rows
    """The triangle beyond each edge, or -1."""
    lengths_m: Floats
    areas_m2: Floats

    @classmethod
    def of(cls, uv_m: Floats) -> "_Mesh":
        corners, beside = triangulate(uv_m)
        east, north = (
            each[:, _NEXT] - each[:, _LAST] for each in (axis.take(corners) for axis in uv_m.T)
        )
        areas_m2 = abs(east[:, 0] * north[:, 1] - north[:, 0] * east[:, 1]) / 2
        return cls(corners, beside, np.sqrt(east**2 + north**2), areas_m2)

    def longest_m(self, own: Mask) -> Floats:
        """The longest edge from each place to one of the surface's own, inside the outer rim."""
        lengths_m = self.lengths_m * (self.beside >= 0)
        ends, others = self.corners[:, _NEXT].ravel(), self.corners[:, _LAST].ravel()
        return group_maxima(ends, lengths_m.ravel() * own[others], len(own)).clip(0)


class _Open:
    """The triangles that have a long edge, in groups."""

    def __init__(self, mesh: _Mesh, own: Mask, pitch_m: Floats, least_m: Floats) -> None:
        self._mesh, self._own, self._least_m = mesh, own, least_m
        maybe = np.flatnonzero((mesh.lengths_m > _LONG * pitch_m.min()).any(1))
        # A dense wall beside a sparse floor must not open all the floor's last row.
        own_m, any_m = (
            np.minimum(each[:, _NEXT], each[:, _LAST])
            for each in np.stack([np.where(own, pitch_m, np.inf), pitch_m])[:, mesh.corners[maybe]]
        )
        long = mesh.lengths_m[maybe] > _LONG * np.where(np.isfinite(own_m), own_m, any_m)
        self._rows, self._long = maybe[long.any(1)], long[long.any(1)]
        count, lengths_m = len(self._rows), mesh.lengths_m[self._rows]
        numbers = np.full(len(mesh.corners) + 1, count)
        numbers[self._rows] = np.arange(count)
        self._beside = numbers[mesh.beside[self._rows]]
        obtuse = 2 * lengths_m.max(1, initial=0) ** 2 > (lengths_m**2).sum(1)
        self._outside = self._drain_outwards(obtuse, lengths_m.argmax(1))

        self._inner = self._long & ~self._outside[self._beside] & ~self._outside[:-1, None]
        self._groups = linked_groups(np.nonzero(self._inner)[0], self._beside[self._inner], count)
        # The circle of an obtuse triangle has its centre in another.
        radii_m = lengths_m.prod(1) / (4 * mesh.areas_m2[self._rows]).clip(1e-30)
        needed_m = least_m[mesh.corners[self._rows]].max(1, initial=0)
        self._radii_m = group_maxima(
            self._groups, radii_m * (~obtuse & (radii_m >= needed_m)), count
        )
        self._wide = self._radii_m > 0

    def _drain_outwards(self, obtuse: Mask, longest: Integers) -> Mask:
        """Mark the shallow bays of the outer rim, with one more entry for all beyond it."""
        rows = np.arange(len(obtuse))
        drains = obtuse & self._long[rows, longest]
        ends = np.append(np.where(drains, self._beside[rows, longest], rows), len(rows))
        for _ in range(len(ends).bit_length()):
            ends = ends[ends]
        return ends == len(rows)

    def gaps(self, spacing_m: Floats) -> Iterator[Gap]:
        """Yield the groups that are wide enough."""
        corners, backed = self._mesh.corners[self._rows], self._backed()
        rows, columns = np.nonzero(~self._inner & self._wide[self._groups, None])
        edges = np.c_[corners[:, _NEXT][rows, columns], corners[:, _LAST][rows, columns]]
        lengths_m = self._mesh.lengths_m[self._rows][rows, columns]
        mouth = self._long[rows, columns]
        areas_m2 = np.bincount(self._groups, self._mesh.areas_m2[self._rows])
        order, starts = group_rows(self._groups[rows], len(self._wide))
        for group in np.flatnonzero(self._wide):
            mine = order[starts[group] : starts[group + 1]]
            rim = edges[mine][~mouth[mine]].ravel()
            if not len(rim := rim[self._own[rim]]):
                continue
            least_m, usual_m = np.median([self._least_m[rim], spacing_m[rim]], axis=1).tolist()
            if not (solid := bool(backed[rim].mean() >= _BACKED_SHARE)):
                if self._radii_m[group] < _AMONG_LINES * least_m:
                    continue
                least_m = self._radii_m[group] / _AMONG_LINES
            area_m2 = areas_m2[group]
            yield Gap(edges[mine], lengths_m[mine], mouth[mine], area_m2, least_m, usual_m, solid)

    def _backed(self) -> Mask:
        """Mark the places that share a triangle with one that no gap touches."""
        corners, solid = self._mesh.corners, self._own.copy()
        solid[corners[self._rows]] = False
        backed = np.zeros(len(solid), bool)
        backed[corners[solid[corners].any(1)]] = True
        return backed

    def areas_m2(self, spacing_m: Floats) -> Floats:
        """Share out the triangles of the surface. A narrow gap goes to its sparsest corners."""
        mesh, count = self._mesh, len(self._own)
        closed_m2 = mesh.areas_m2.copy()
        closed_m2[self._rows] = 0
        areas_m2 = group_sums(mesh.corners.ravel(), closed_m2.repeat(3) / 3, count)
        leaks = (self._long & ~self._inner).any(1).astype(float)
        enclosed = group_maxima(self._groups, leaks, len(self._wide)) == 0
        narrow = self._rows[(enclosed & ~self._wide)[self._groups]]
        corners = mesh.corners[narrow]
        sparsest = corners[np.arange(len(narrow)), (self._own * spacing_m)[corners].argmax(1)]
        return self._own * (areas_m2 + group_sums(sparsest, mesh.areas_m2[narrow], count))
