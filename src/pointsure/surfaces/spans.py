"""The distances between surfaces that face each other."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.vectors import dot, unit
from pointsure.surfaces.budget import Term, u95
from pointsure.surfaces.control import Control
from pointsure.surfaces.fitting import Plane
from pointsure.surfaces.panels import Panel, Panels

_FACING = {"wall": math.cos(math.radians(5)), "ceiling": math.cos(math.radians(2))}
"""Between walls that are further from parallel, or under a pitched roof, no one distance holds."""
_WANDERS = 0.1
"""The middle of a surface that was barely seen is uncertain by this share of its size."""
_LEAST_M, _LEAST_M2, _LEAST_SHARE = 0.3, 1.5, 0.25
"""So much must face, and this share of the smaller. Less is a look through a doorway."""
_RAYS = 24
"""Each way."""


class Facing(NamedTuple):
    first: int
    second: int
    distance_m: float
    u95_m: float
    range_m: tuple[float, float]
    centre_m: Floats
    scaled: bool
    """Check points bound the scan's scale there."""


def find_spans(planes: Sequence[Plane], control: Control | None) -> list[Facing]:
    panels = Panels([each.panel for each in planes])
    numbers = {id(panel): number for number, panel in enumerate(panels.all)}
    return [
        _measure(number, numbers[id(other)], planes, xyz_m, control)
        for number, panel in enumerate(panels.all)
        if panel.kind in _FACING
        for other, xyz_m in _faced(panel, panels)
    ]


def _faced(panel: Panel, panels: Panels) -> Iterator[tuple[Panel, Floats]]:
    """Yield each surface that it sees straight ahead, with its own places that see it.

    A wall counts with its doorways, and a floor with what furniture hides. Of two walls, the
    smaller one looks.
    """
    steps = (np.indices((_RAYS, _RAYS)).reshape(2, -1).T + 0.5) / _RAYS
    local_m, is_wall = panel.box_m[0] + steps * panel.size_m, panel.kind == "wall"
    starts_m = panel.world_m(local_m if is_wall else local_m[panel.holds(local_m, panel.extent)])
    ahead = panels.in_line(panel, _LEAST_M, np.inf)
    blocks_m = [
        e.ranges_m(starts_m, panel.normal, None if e.kind == "wall" else e.scanned) for e in ahead
    ]
    clear_m, ray_m2 = np.min(blocks_m, axis=0) if ahead else np.inf, panel.size_m.prod() / _RAYS**2
    for other in ahead:
        faces = -other.normal @ panel.normal > _FACING[panel.kind]
        if not faces or other.kind != ("wall" if is_wall else "floor"):
            continue
        sizes = [(each.size_m.prod(), *each.centre_m) for each in (panel, other)]
        if is_wall and sizes[0] > sizes[1]:
            continue
        ranges_m = other.ranges_m(starts_m, panel.normal)
        seen = np.isfinite(ranges_m) & (ranges_m <= clear_m + _LEAST_M / 3) & (ranges_m > _LEAST_M)
        scanned = seen & np.isfinite(other.ranges_m(starts_m, panel.normal, other.extent))
        least_m2 = max(_LEAST_M2, _LEAST_SHARE * min(panel.area_m2, other.area_m2))
        if scanned.sum() * ray_m2 >= least_m2:
            yield other, starts_m[seen]


def _measure(
    first: int, second: int, planes: Sequence[Plane], xyz_m: Floats, control: Control | None
) -> Facing:
    pair = planes[first], planes[second]
    way = unit(pair[0].normal - pair[1].normal)

    def ends_m(starts_m: Floats) -> Floats:
        runs_m = [(each.centre_m - starts_m) @ each.normal / (way @ each.normal) for each in pair]
        return starts_m + np.array(runs_m)[..., None] * way

    def distances_m(starts_m: Floats) -> Floats:
        near_m, far_m = ends_m(starts_m)
        return dot(far_m - near_m, way)

    middle_m = xyz_m.mean(0)
    distance_m, (own_m, all_m) = (
        float(distances_m(middle_m)),
        (ends_m(middle_m), distances_m(xyz_m)),
    )
    weights = [
        np.r_[1, each.panel.to_local_m(end_m)[:2]] for each, end_m in zip(pair, own_m, strict=True)
    ]
    terms = [term for each, own in zip(pair, weights, strict=True) for term in each.terms(own)]
    draws_m = pair[0].drift.draws_m @ weights[0] + pair[1].drift.draws_m @ weights[1]
    # Another scan would find other rims, and so measure at another place.
    slopes = distances_m(middle_m + pair[0].panel.axes[:2]) - distance_m
    panel = pair[0].panel
    unseen = max(1 - panel.area_m2 / panel.size_m.prod(), 0)
    shifts_m = panel.cell_m / 6 + _WANDERS * unseen**2 * panel.size_m
    terms += [Term(float(np.mean(draws_m**2))), Term(float(np.sum((slopes * shifts_m) ** 2)))]
    scale = control.of_span(own_m) if control else None
    return Facing(
        first=min(first, second),
        second=max(first, second),
        distance_m=distance_m,
        u95_m=u95([*terms, *scale.terms], scale.error) if scale else u95(terms),
        range_m=(float(all_m.min()), float(all_m.max())),
        centre_m=own_m.mean(0),
        scaled=scale is not None,
    )
