"""A hole as a flat raster in space: cutting it from a gap, measuring it and drawing round it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from pointsure.completeness.gaps import Gap
from pointsure.completeness.record import Hole, Kind
from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.formats.gis.polygons import polygon_text
from pointsure.geometry.outlines import outline_m
from pointsure.geometry.regions import Place
from pointsure.geometry.vectors import length, unit

UPRIGHT_NZ = 0.5
"""A surface is upright if it is steeper than 60 degrees."""

_CELLS_ACROSS, _MOST_CELLS, _BORDER = 40, 300, 3
_OUTLINE_CELLS = 24
_BACK_SPACINGS, _BACK_CELLS, _CUT_CELLS = 0.27, 0.06, 1.2
"""The places of a rim lie back from the true edge by so many spacings and so many cells. But its
edges cut so many square cells off the corners. All were fitted to holes in simulated planes."""
_NECK, _CORNER = 0.7, 1.45
"""What a circle of this share of the least radius cannot reach is no part of a hole. That circle
is then grown by the second, so that square corners stay."""
_DEEP = 0.85
"""A circle within a rim's straight edges is smaller than one through its places."""
_PLANAR = 0.1
"""A rim has a slope of its own if it lies within this share of its width of a plane."""


@dataclass(frozen=True, eq=False)
class Shape:
    corner_m: Floats
    steps_m: Floats
    """(2, 3): from one cell to the next, along each axis."""
    cells: Mask
    area_m2: float
    rough_m: float = 0.0
    """How far the surface round it lies from its plane."""

    @cached_property
    def normal(self) -> Floats:
        return unit(np.cross(*self.steps_m))

    @property
    def upright(self) -> bool:
        return bool(abs(self.normal[2]) < UPRIGHT_NZ)

    @property
    def cell_m(self) -> float:
        return float(length(self.steps_m).min())

    def points_m(self) -> Floats:
        """(n, 3): the middle of each cell."""
        return self.corner_m + (np.argwhere(self.cells) + 0.5) @ self.steps_m

    def probes_m(self, count: int) -> Floats:
        """Return about so many of them, evenly spread. Each stands for as much of the area."""
        stride = max(round(math.sqrt(self.cells.sum() / count)), 1)
        chosen = np.argwhere(self.cells[stride // 2 :: stride, stride // 2 :: stride])
        if 2 * len(chosen) < count:  # It is narrow, and lies between the rows.
            return (points_m := self.points_m())[:: len(points_m) // count + 1]
        return self.corner_m + (stride * chosen + stride // 2 + 0.5) @ self.steps_m

    def deepest(self) -> tuple[Floats, float]:
        """The centre and the radius of the largest circle in it."""
        depths = ndimage.distance_transform_edt(np.pad(self.cells, 1))[1:-1, 1:-1]
        cell = np.array(np.unravel_index(depths.argmax(), depths.shape))
        return self.corner_m + (cell + 0.5) @ self.steps_m, float(depths.max()) * self.cell_m

    def grown(self, margin_m: float) -> "Shape":
        """With a margin all round it. The area stays that of the hole."""
        count = math.ceil(margin_m / self.cell_m)
        cells = ndimage.distance_transform_edt(~np.pad(self.cells, count)) <= count
        return replace(self, corner_m=self.corner_m - count * self.steps_m.sum(0), cells=cells)

    def locate(self, xyz_m: Floats) -> tuple[Floats, Floats]:
        """Return where (n, 3) places lie over it, in cells, and how high."""
        local = (xyz_m - self.corner_m) @ np.linalg.inv(np.r_[self.steps_m, self.normal[None]])
        return local[:, :2], local[:, 2]

    def holds(self, places: Floats, cells: Mask | None = None) -> Mask:
        """Mark those of the (n, 2) places from ``locate`` that are in its cells, or in others."""
        inside = np.all((places >= 0) & (places < self.cells.shape), axis=1)
        inside[inside] = (self.cells if cells is None else cells)[*places[inside].astype(int).T]
        return inside


@dataclass(frozen=True, eq=False)
class Found:
    """A hole, before it is put in the scan's units."""

    shape: Shape
    kind: Kind = "void"
    enclosed: bool = True
    water: bool = False
    seen_through: float | None = None
    spacing_m: float | None = None
    may_reflect: bool = False
    """Rays went down through it, but no scanner stood below. A puddle looks the same."""
    banks: Integers | None = None
    """The places on its rim, if it is a hole only because it splits their surface."""

    @property
    def is_missing(self) -> bool:
        return self.kind != "opening" and not self.water

    def record(self, metres_per_unit: Floats) -> Hole:
        shape, points_m = self.shape, self.shape.points_m()
        cells = np.argwhere(shape.cells).astype(float) + 0.5
        side = max(math.sqrt(len(cells)) / _OUTLINE_CELLS, 1.0)
        rings_m = [shape.corner_m + ring @ shape.steps_m for ring in outline_m(cells, side)]
        if shape.upright:
            plan_m = outline_m(points_m[:, :2], 2 * side * shape.cell_m)
        else:
            way = 1 if shape.normal[2] > 0 else -1
            plan_m = [ring[::way, :2] for ring in rings_m]
        rim_m = rings_m[0]
        corners = ", ".join(f"{x:.3f} {y:.3f} {z:.3f}" for x, y, z in rim_m / metres_per_unit)
        return Hole(
            kind=self.kind,
            area_m2=float(f"{shape.area_m2:.4g}"),
            **Place.of(points_m.mean(0), rim_m.min(0), rim_m.max(0), metres_per_unit)._asdict(),
            upright=shape.upright,
            enclosed=self.enclosed,
            water=self.water,
            seen_through=None if self.seen_through is None else round(self.seen_through, 2),
            spacing_mm=self.spacing_m and float(f"{1000 * self.spacing_m:.4g}"),
            outline=polygon_text([ring / metres_per_unit[:2] for ring in plan_m]),
            rim=f"LINESTRING Z ({corners})",
        )


@dataclass(frozen=True, eq=False)
class Cutout:
    """A whole gap as a shape, from which holes are cut once it is known what covers it."""

    shape: Shape
    least_radius_m: float
    rim_cells: Integers
    rim_m: Floats
    """The cell and the length of each edge that runs between the surface's own places."""
    back_m: float
    cut_m2: float

    @classmethod
    def of(
        cls, gap: Gap, local_m: Floats, own: Mask, origin_m: Floats, axes: Floats, side_m: float
    ) -> Self:
        """``local_m`` are all the places, along the ``axes`` from the origin."""
        ends_m = local_m[gap.edges, :2]
        low_m, size_m = ends_m.min((0, 1)), np.ptp(ends_m, axis=(0, 1))
        cell_m = max(math.sqrt(gap.area_m2) / _CELLS_ACROSS, size_m.max() / _MOST_CELLS)
        low_m = low_m - _BORDER * cell_m
        ends = (ends_m - low_m) / cell_m
        cells = _filled(ends, (size_m / cell_m).astype(int) + 2 * _BORDER + 1)
        rim = np.unique(gap.edges[own[gap.edges]])
        slopes, level_m, rough_m = _plane_of(local_m[rim] - [*low_m, 0], math.sqrt(gap.area_m2))
        steps_m = cell_m * np.c_[np.eye(2), slopes] @ axes
        area_m2 = float(cells.sum() * length(np.cross(*steps_m)))
        shape = Shape(origin_m + np.r_[low_m, level_m] @ axes, steps_m, cells, area_m2, rough_m)
        between = own[gap.edges].all(1) & ~gap.mouth
        middles = ends[between].mean(1).astype(int)
        back_m = _BACK_SPACINGS * gap.spacing_m + _BACK_CELLS * side_m
        rim_m, cut_m2 = gap.lengths_m[between], _CUT_CELLS * side_m**2
        return cls(shape, gap.least_radius_m, middles, rim_m, back_m, cut_m2)

    @cached_property
    def _depths(self) -> Floats:
        return ndimage.distance_transform_edt(self.shape.cells)

    @property
    def is_wide(self) -> bool:
        return bool(self._depths.max() * self.shape.cell_m >= _DEEP * self.least_radius_m)

    def holes(self, covered: Mask | None = None) -> Iterator[Shape]:
        """Yield each part that is left and is wide enough."""
        shape, least = self.shape, self.least_radius_m / self.shape.cell_m
        depths = whole = self._depths
        if covered is not None and covered.any():
            depths = ndimage.distance_transform_edt(shape.cells & ~covered)
        if depths.max() < _DEEP * least:
            return
        reach = ndimage.distance_transform_edt(depths < _NECK * least)
        parts = ndimage.label((depths > 0) & (reach <= _CORNER * _NECK * least))[0]
        rim_parts = ndimage.maximum_filter(parts, 2 * _BORDER - 1)[*self.rim_cells.T]
        cell_m2 = shape.area_m2 / shape.cells.sum()
        for part in np.unique(parts[depths >= _DEEP * least]):
            cells = parts == part
            area_m2 = cells.sum() * cell_m2 + self.cut_m2
            area_m2 -= self.back_m * self.rim_m[rim_parts == part].sum()
            cells &= whole > self.back_m / shape.cell_m + 0.5
            if area_m2 > 0 and cells.any():
                yield replace(shape, cells=cells, area_m2=float(area_m2))


def shape_round(xyz_m: Floats, axes: Floats, pitch_m: float, area_m2: float) -> Shape:
    """The shape that (n, 3) places fill, seen along the last of the axes."""
    centre_m = xyz_m.mean(0)
    local_m = (xyz_m - centre_m) @ axes.T
    size_m = np.ptp(local_m[:, :2], axis=0)
    cell_m = max(pitch_m, size_m.max() / _MOST_CELLS)
    low_m = local_m[:, :2].min(0) - (_BORDER + 0.5) * cell_m
    cells = np.zeros((size_m / cell_m).astype(int) + 2 * _BORDER + 2, bool)
    cells[*((local_m[:, :2] - low_m) / cell_m).astype(int).T] = True
    cells = ndimage.binary_closing(cells, np.ones((3, 3)), iterations=2)
    rough_m = float(local_m[:, 2].std())
    return Shape(centre_m + low_m @ axes[:2], cell_m * axes[:2], cells, area_m2, rough_m)


def distinct(found: list[Found], reach_m: float) -> list[Found]:
    """Drop each hole whose middle lies in an earlier one. Sheets overlap, and may share a hole."""
    middles_m = np.reshape([each.shape.deepest()[0] for each in found], (-1, 3))
    kept = np.ones(len(found), bool)
    for number, each in enumerate(found):
        if kept[number]:
            places, heights_m = each.shape.locate(middles_m[number + 1 :])
            same = each.shape.holds(places) & (abs(heights_m) < reach_m + 2 * each.shape.rough_m)
            kept[number + 1 :] &= ~same
    return [each for each, wanted in zip(found, kept, strict=True) if wanted]


def _filled(ends: Floats, shape: Integers) -> Mask:
    """Mark the cells within some (m, 2, 2) edges, by how many of those lie before each."""
    (x, y), (next_x, next_y), middles = ends[:, 0].T, ends[:, 1].T, np.arange(shape[1]) + 0.5
    edge, row = np.nonzero((y[:, None] <= middles) != (next_y[:, None] <= middles))
    crossings = x[edge] + (middles[row] - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
    counts = np.bincount(np.rint(crossings).astype(int) * shape[1] + row, minlength=shape.prod())
    return counts.reshape(shape).cumsum(0) % 2 == 1


def _plane_of(rim_m: Floats, width_m: float) -> tuple[Floats, float, float]:
    """The slopes, the level and the roughness. A rim among trees is level with its lowest part."""
    middle_m = rim_m.mean(0)
    offsets_m = rim_m - middle_m
    slopes = np.linalg.lstsq(offsets_m[:, :2], offsets_m[:, 2], rcond=0.1)[0]
    rough_m = float(np.std(offsets_m[:, 2] - offsets_m[:, :2] @ slopes))
    if rough_m > _PLANAR * width_m:
        return np.zeros(2), float(np.quantile(rim_m[:, 2], 0.25)), rough_m
    return slopes, float(middle_m[2] - middle_m[:2] @ slopes), rough_m
