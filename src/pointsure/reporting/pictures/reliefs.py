"""Maps of single surfaces, each seen from its room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.reporting.document import Picture
from pointsure.reporting.pictures.axes import round_up
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.pictures.maps import Grid, grid_over
from pointsure.reporting.pictures.scales import Scale
from pointsure.surfaces.record import Surface

_LEAST_POINTS, _LEAST_TOP_MM = 30, 1.0


@dataclass(frozen=True, eq=False)
class SurfaceMap(Picture):
    surface: Surface
    title: str
    caption: str
    grid: Grid
    address: str
    scale: Scale
    gap: tuple[float, float] | None
    """Where its largest gap is, in per cent."""


def surface_maps(
    pictures: Pictures, shown: Sequence[tuple[Surface, str, str]], tolerance_mm: float | None
) -> Iterator[SurfaceMap]:
    """Take each surface with its title and caption. One with too few sampled points has no map."""
    even = pictures.sample.even
    for surface, title, caption in shown:
        rows = np.flatnonzero(even.fields["surface"] == surface.id)
        heights_mm = even.fields["unevenness_mm"][rows]
        if np.isfinite(heights_mm).sum() < _LEAST_POINTS:
            continue
        # A ceiling is drawn as a plan is, from above.
        axes = np.array([surface.along, np.cross(surface.normal, surface.along)])
        axes[0] *= -1 if surface.kind == "ceiling" else 1
        along_m = ((even.xyz[rows] - surface.centre) * even.metres_per_unit) @ axes.T
        corner_m = along_m.min(0)
        along_m -= corner_m
        grid = grid_over(along_m, np.array([[0, 0], along_m.max(0)]), np.ones(2), title, (0, 1))
        own_mm = max(float(np.nanquantile(abs(heights_mm), 0.99)), _LEAST_TOP_MM)
        top = tolerance_mm or round_up(own_mm)
        scale, gap = replace(pictures.scales["unevenness_mm"], low=-top, high=top), None
        if surface.gap_at:
            x, y = (
                np.subtract(surface.gap_at, surface.centre) * even.metres_per_unit
            ) @ axes.T - corner_m
            gap = grid.across.at(float(x)), grid.up.at(float(y))
        yield SurfaceMap(surface, title, caption, grid, grid.picture(scale, heights_mm), scale, gap)
