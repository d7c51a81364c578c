"""Floors that curl up or down at an edge.

Square cells lose the rim beside a wall, and patches smooth away the rest of a curl. So each edge
has a grid of its own, whose cells are narrow across it and long along it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import CLOSELY_PARALLEL
from pointsure.geometry.vectors import unit
from pointsure.stats.metrics import ONE_SIDED
from pointsure.surfaces.grids import BEFORE, COUNT, NEAR_COUNT, SUM, Grids
from pointsure.surfaces.panels import Panel, Panels

_ACROSS_M, _ALONG_M = 0.025, 0.25
_START_M, _COLUMNS = -0.05, 50
_AWAY_M = _START_M + (np.arange(_COLUMNS) + 0.5) * _ACROSS_M
"""How far each column lies from the edge. Most are there to show how the floor would run on."""
_SKIRTING_M = 0.05
"""A skirting board and its moulding are at most so thick, unless they show to be thicker."""
_RIM_M, _FOOT_M = 0.3, 1.0
"""A floor's own cells may end so far from its wall, and the wall's so high over the floor."""
_STANDS, _POOLED = 0.1, 5
"""Something stands where this share of the points is off the floor, in a cell or along so many."""
_SHAPES = [(width_m, power) for width_m in (0.15, 0.3, 0.5) for power in (1, 2)]
"""The curls that are tried: how far from the edge each starts, and if it is straight or bent."""
_WINDOWS = 4, 12
"""Each is sought along so many cells."""
_LEAST_POINTS = 6
"""So many must lie on the outer half of a curl, and as many on the floor well past it."""
_SURE = 4.0
"""A curl shows by so many standard errors, since a floor gives noise about a hundred chances."""
_SHARED = 1.5
"""The error of a curl's height from shared noise, in that of a patch."""


class Curl(NamedTuple):
    height_m: float
    """At the very edge, over or under where the floor would run on."""
    most_gap_m: float


class Edge(NamedTuple):
    sums: Floats
    own: Mask
    """The cells that belong to its floor."""


@dataclass(frozen=True, eq=False)
class Rims:
    grids: Grids
    """One for each edge. Its first axis is shortened, which makes its cells long."""
    floors: list[int]
    """The number of each edge's floor."""

    @classmethod
    def of(cls, panels: Sequence[Panel], grids: Grids) -> Self:
        walls = Panels([each for each in panels if each.kind == "wall"])
        floors, frames, shapes = list[int](), list[Floats](), list[tuple[int, int]]()
        expected_m, own = [np.zeros(0, np.float32)], [np.zeros(0, bool)]
        for number, floor in enumerate(panels):
            for ends_m, inwards, is_wall in _edges(floor, walls) if floor.kind == "floor" else ():
                along, count = unit(ends_m[1] - ends_m[0]), math.ceil(math.dist(*ends_m) / _ALONG_M)
                rows_m = ends_m[0] + np.outer((np.arange(count) + 0.5) * _ALONG_M, along)
                centres_m = rows_m[:, None] + np.outer(_AWAY_M, inwards) - floor.corner_m
                cells = (centres_m // grids.cell_m).astype(int).clip(0, grids.shapes[number] - 1)
                at = cells[..., 0], cells[..., 1]
                inner = grids.part(grids.inner, number)[at]
                inner |= is_wall & (_AWAY_M < _RIM_M) & inner[:, _AWAY_M > _RIM_M].any(1)[:, None]
                axes = np.array([along * _ACROSS_M / _ALONG_M, inwards]) @ floor.axes[:2]
                corner_m = floor.world_m(ends_m[0] + _START_M * inwards)
                floors.append(number)
                frames.append(np.array([*axes, floor.normal, corner_m]))
                shapes.append(inner.shape)
                expected_m.append(grids.part(grids.expected_m, number)[at].ravel())
                own.append(inner.ravel())
        sizes = np.array(shapes, np.int64).reshape(-1, 2)
        strips = Grids(
            cell_m=_ACROSS_M,
            frames=np.reshape(frames, (-1, 4, 3)),
            shapes=sizes,
            starts=np.r_[0, sizes.prod(1).cumsum()],
            thickness_m=grids.thickness_m[floors],
            behind_m=grids.behind_m[floors],
            expected_m=np.concatenate(expected_m),
            inner=np.concatenate(own),
        )
        return cls(strips, floors)

    def edges_of(self, floor: int, sums: Floats) -> list[Edge]:
        return [
            Edge(self.grids.part(sums, number), self.grids.part(self.grids.inner, number))
            for number, each in enumerate(self.floors)
            if each == floor
        ]


def find_curl(
    edges: Sequence[Edge], noise_m: float, shared_m: float, straightedge_m: float
) -> Curl | None:
    """Return the one that may leave the largest gap, if any stands out from the noise."""
    found = []
    for sums, own in edges:
        counts = sums[..., COUNT] * (own & ~_stands(sums) & (_AWAY_M > _SKIRTING_M))
        heights_m = sums[..., SUM] / counts.clip(1)
        fits = np.array([_fit(counts, heights_m, *each, noise_m) for each in _SHAPES])
        sizes_m, errors_m = fits[:, 0], np.hypot(fits[:, 1], _SHARED * shared_m)
        best = (sizes_m / fits[:, 1]).argmax(0)
        for at in zip(best, range(len(best)), strict=True):
            if sizes_m[at] > _SURE * errors_m[at]:
                spanned = min(straightedge_m / _SHAPES[at[0]][0], 1)
                most_m = (sizes_m[at] + ONE_SIDED * errors_m[at]) * spanned**2
                found.append(Curl(float(sizes_m[at]), float(most_m)))
    return max(found, key=lambda each: each.most_gap_m, default=None)


def _stands(sums: Floats) -> Mask:
    """The foot of a wall, a skirting board or a cabinet lies in the floor's own layer."""
    excess = sums[..., NEAR_COUNT] + sums[..., BEFORE] - _STANDS * sums[..., COUNT]
    pooled = ndimage.correlate1d(excess, np.ones(_POOLED), 0, mode="constant")
    return ndimage.maximum_filter((excess > 0) | (pooled > 0), (1, 3))


def _fit(counts: Floats, heights_m: Floats, width_m: float, power: int, noise_m: float) -> Floats:
    """Fit a slope and a curl of this shape. Each row has its own level.

    Return (2, windows): the curl's size at the edge, and the standard error of that.
    """
    shape = (1 - _AWAY_M / width_m).clip(0) ** power
    terms = np.stack(np.broadcast_arrays(_AWAY_M, shape, heights_m))
    terms -= (terms * counts).sum(2, keepdims=True) / counts.sum(1, keepdims=True).clip(1)

    def windows(rows: Floats) -> Floats:
        return np.concatenate(
            [ndimage.correlate1d(rows, np.ones(n), mode="constant") for n in _WINDOWS], axis=-1
        )

    products = windows(np.einsum("arc,brc,rc->abr", terms, terms, counts))
    products -= products[0] * products[0, :, None] / products[0, 0].clip(1e-12)  # The slope.
    weight = products[1, 1].clip(1e-12)
    sizes_m = products[1, 2] / weight
    freedom = windows((np.count_nonzero(counts, axis=1) - 1.0).clip(0)) - 2
    misfit_m2 = (products[2, 2] - sizes_m * products[1, 2]) / freedom.clip(1)
    parts = width_m / 2 > _AWAY_M, 1.5 * width_m < _AWAY_M
    seen = np.min([windows(counts[:, each].sum(1)) for each in parts], axis=0) >= _LEAST_POINTS
    return np.array([abs(sizes_m) * seen, np.sqrt(misfit_m2.clip(noise_m**2) / weight)])


def _edges(floor: Panel, walls: Panels) -> Iterator[tuple[Floats, Floats, bool]]:
    """Yield each edge's two ends and its way inwards, on the floor's axes, and if it has a wall."""
    low_m, high_m, feet = floor.box_m[0] - _FOOT_M, floor.box_m[1] + _FOOT_M, []
    for wall in walls.within(floor, [*low_m, _RIM_M], [*high_m, _FOOT_M]):
        ends_m = floor.to_local_m(wall.corners_m[:2])[:, :2]
        inwards = unit(ends_m[1] - ends_m[0])[::-1] * [1, -1]
        feet.append((ends_m, inwards * np.sign(inwards @ floor.axes[:2] @ wall.normal)))
        yield *feet[-1], True
    for ends_m, inwards in _sides(floor.local_m[:, :2]):
        if not any(
            way @ inwards > CLOSELY_PARALLEL and abs((ends_m.mean(0) - foot_m[0]) @ way) < _RIM_M
            for foot_m, way in feet
        ):
            yield ends_m, inwards, False


def _sides(plan_m: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Those of the smallest rectangle round some places, each with its way inwards."""
    hull = ConvexHull(plan_m, qhull_options="QJ")
    hull_m, normals = plan_m[hull.vertices], hull.equations[:, :2]
    turned = normals[:, ::-1] * [1, -1]
    best = np.argmin(np.ptp(hull_m @ normals.T, axis=0) * np.ptp(hull_m @ turned.T, axis=0))
    for inwards in normals[best], turned[best], -normals[best], -turned[best]:
        along = inwards[::-1] * [1, -1]
        ends_m = np.outer([min(hull_m @ along), max(hull_m @ along)], along)
        yield ends_m + min(hull_m @ inwards) * inwards, inwards
