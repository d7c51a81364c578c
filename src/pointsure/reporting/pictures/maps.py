"""Plans and elevations: a field's mean, or its commonest code, in each cell of a grid."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pointsure.core.arrays import Floats
from pointsure.reporting.pictures.axes import Axis, Tick
from pointsure.reporting.pictures.sample import ViewSample
from pointsure.reporting.pictures.scales import Scale
from pointsure.stats.regions import Region

_MOST_CELLS, _FEWEST_CELLS = 360, 24
_POINTS_PER_CELL = 5
_FLATTEST, _TALLEST = 0.2, 1.25
_BESIDE = 15
"""Per cent of a map. A box that is so close, as a wall behind its scanned face is, is on it."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The cloud seen along one axis, true to scale."""

    title: str
    axes: tuple[int, int]
    across: Axis
    up: Axis
    shape: tuple[int, int]
    cells: NDArray[np.intp]
    """Of each point of the even sample; -1 is off the map."""

    @property
    def far(self) -> bool:
        """Whether its coordinates have so many digits that they need more room."""
        return (
            max(abs(end) for axis in (self.across, self.up) for end in (axis.low, axis.high))
            >= 1000
        )

    @property
    def ticks(self) -> tuple[list[Tick], list[Tick]]:
        """Across, and up."""
        rows, columns = self.shape
        return self.across.ticks(4 if self.far else 8), self.up.ticks(max(7 * rows // columns, 3))

    @property
    def height(self) -> float:
        """If its width is 100."""
        return round(100 * self.shape[0] / self.shape[1], 3)

    def pins(self, regions: Mapping[str, Region]) -> dict[tuple[float, float] | None, list[str]]:
        """The regions' tags by place; None is off the map. Close ones share a pin."""
        pins: dict[tuple[float, float] | None, list[str]] = {}
        tall = self.height / 100
        for tag, region in regions.items():
            x, y = self.nearest(region.centre)
            close = (p for p in pins if p and abs(p[0] - x) < 8 and abs(p[1] - y) * tall < 4)
            place = next(close, (x, y)) if self.outline(region) else None
            pins.setdefault(place, []).append(tag)
        return pins

    def nearest(self, xyz: list[float]) -> tuple[float, float]:
        """The closest place on the map, in per cent from the bottom left."""
        x, y = np.clip([self.across.at(xyz[self.axes[0]]), self.up.at(xyz[self.axes[1]])], 0, 100)
        return float(x), float(y)

    def outline(self, region: Region) -> list[float] | None:
        """The left, bottom, width and height of its box, as far as that is on the map."""
        for axis, n in zip((self.across, self.up), self.axes, strict=True):
            if axis.at(region.min[n]) > 100 + _BESIDE or axis.at(region.max[n]) < -_BESIDE:
                return None
        (left, bottom), (right, top) = self.nearest(region.min), self.nearest(region.max)
        return [left, bottom, round(right - left, 3), round(top - bottom, 3)]

    def line(self, corners: list[list[float]]) -> str:
        """The corners of an SVG line, in per cent from the top left."""
        x, y = self.axes
        return " ".join(f"{self.across.at(c[x]):.2f},{100 - self.up.at(c[y]):.2f}" for c in corners)

    def picture(self, scale: Scale, values: NDArray[np.number]) -> str:
        size, on = self.shape[0] * self.shape[1], self.cells >= 0
        known = on & np.isfinite(values)
        cells, values = self.cells[known], values[known]
        shown = np.full(size, np.nan)
        if scale.codes:
            most = np.zeros(size, np.intp)
            for code in scale.codes:
                counts = np.bincount(cells[values == code], minlength=size)
                shown[counts > most], most = code, np.maximum(most, counts)
        else:
            counts = np.bincount(cells, minlength=size)
            np.divide(np.bincount(cells, values, size), counts, shown, where=counts > 0)
        opacity = 255 * (np.bincount(self.cells[on], minlength=size) > 0)
        pixels = np.c_[scale.colours(shown), opacity.astype(np.uint8)].reshape(*self.shape, 4)
        # Doubled, since PDF readers blur a coarse picture.
        return data_address(pixels[::-1].repeat(2, 0).repeat(2, 1), "png")


def lay_grids(sample: ViewSample) -> list[Grid]:
    """The plan, and the elevation of the site's longer side."""
    spans_m = np.ptp(sample.box, axis=0) * sample.even.metres_per_unit
    along = int(spans_m[1] > 1.5 * spans_m[0])
    return [_grid(sample, "Plan", (0, 1)), _grid(sample, "Elevation", (along, 2))]


def off_map_share(sample: ViewSample, grids: list[Grid]) -> float:
    return float(np.mean(np.any([grid.cells < 0 for grid in grids], axis=0)))


def data_address(pixels: NDArray[np.uint8], kind: str) -> str:
    file, options = io.BytesIO(), {"quality": 88, "subsampling": 0} if kind == "jpeg" else {}
    Image.fromarray(pixels).save(file, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _grid(sample: ViewSample, title: str, axes: tuple[int, int]) -> Grid:
    factors = sample.even.metres_per_unit[list(axes)]
    box_m, points_m = sample.box[:, axes] * factors, sample.even.xyz[:, axes] * factors
    return grid_over(points_m, box_m, factors, title, axes)


def grid_over(
    points_m: Floats, box_m: Floats, factors: Floats, title: str, axes: tuple[int, int]
) -> Grid:
    """Lay cells over (n, 2) points in a box. ``factors`` are the metres in each axis's unit."""
    width_m, height_m = 1.04 * np.maximum(np.ptp(box_m, axis=0), 0.01)
    spans_m = np.array([max(width_m, height_m / _TALLEST), max(height_m, _FLATTEST * width_m)])
    low_m = box_m.mean(0) - spans_m / 2
    columns = _MOST_CELLS
    while True:
        counts = np.array([columns, round(columns * spans_m[1] / spans_m[0])])
        cells = _cells((points_m - low_m) / spans_m, counts)
        filled = np.bincount(cells[cells >= 0])
        if columns <= _FEWEST_CELLS or np.median(filled[filled > 0]) >= _POINTS_PER_CELL:
            break
        columns = int(0.8 * columns)
    across, up = map(Axis, (low_m / factors).tolist(), ((low_m + spans_m) / factors).tolist())
    return Grid(title, axes, across, up, (int(counts[1]), columns), cells)


def _cells(places: Floats, counts: NDArray[np.intp]) -> NDArray[np.intp]:
    column, row = np.floor(places * counts).T
    on = (column >= 0) & (column < counts[0]) & (row >= 0) & (row < counts[1])
    return np.where(on, row * counts[0] + column, -1).astype(np.intp)
