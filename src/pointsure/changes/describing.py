"""What users are told of each change: its place, its movement and its volume, and its rank."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from pointsure.changes.bodies import Volume
from pointsure.changes.finding import Change
from pointsure.changes.level import Chance
from pointsure.changes.record import ChangedRegion, Volumes
from pointsure.changes.regions import MOST_REGIONS, Group
from pointsure.changes.relief import Reshaped
from pointsure.core.arrays import Floats
from pointsure.core.words import direction_of
from pointsure.formats.gis.polygons import polygon_text
from pointsure.geometry.cells import POINTS
from pointsure.geometry.outlines import outline_m
from pointsure.geometry.regions import Place
from pointsure.geometry.vectors import length

_THING_M = 0.25
"""What only one epoch has ranks as if it had moved by a quarter of its width, up to this."""
_COUNT_ERROR, _RIM_RADII = 0.05, 4
"""The share by which an area may be off, since it comes from a count of points; and the strip
along one side of it that is lost where the level is high at all its edges."""
_OUTLINE_STEPS = 1.5
"""A cell of an outline is so many columns wide, so that each holds one however they are turned."""


def ranked_regions(
    changes: Sequence[Change], chance: Chance, cell_m: float, metres_per_unit: Floats
) -> list[tuple[Change, ChangedRegion]]:
    """The first has the largest area times the square of its movement.

    By area or by volume, a hair's breadth over a whole floor would come before a fallen block.
    """
    # In 32 bits, the rounding of the sums cannot change the order.
    first = sorted(changes, key=lambda each: -np.float32(_weight_m4(each)))[:MOST_REGIONS]
    return [(each, _region(each, chance, cell_m, metres_per_unit)) for each in first]


def total_volumes(regions: Sequence[ChangedRegion], reshaped: Reshaped) -> Volumes | None:
    """The ranges are added whole, since the regions share much of their error."""
    sided = [each for each in regions if each.cut_m3 is not None]
    if not (sided or reshaped.area_m2):
        return None
    figures_m3 = [[each.cut_m3, each.fill_m3, each.volume_u95_m3] for each in sided]
    cut_m3, fill_m3, doubts_m3 = np.array(figures_m3, float).reshape(-1, 3).T
    return Volumes(
        cut_m3=_rounded(cut_m3.sum()),
        cut_u95_m3=_rounded(doubts_m3[cut_m3 > 0].sum() + reshaped.cut_m3),
        fill_m3=_rounded(fill_m3.sum()),
        fill_u95_m3=_rounded(doubts_m3[fill_m3 > 0].sum() + reshaped.fill_m3),
        net_m3=_rounded(fill_m3.sum() - cut_m3.sum()),
        net_u95_m3=_rounded(doubts_m3.sum() + max(reshaped.cut_m3, reshaped.fill_m3)),
        partial=any(each.partial for each in sided),
    )


def _weight_m4(change: Change) -> float:
    if change.body:
        return change.body.area_m2 * float(np.mean(change.body.movements_m**2))
    group = change.groups[0]
    area_m2 = group.total("area_m2")
    as_if_m = min(area_m2**0.5 / 4, _THING_M)
    return group.total("square_m4") if group.kind == "moved" else area_m2 * as_if_m**2


def _region(
    change: Change, chance: Chance, cell_m: float, metres_per_unit: Floats
) -> ChangedRegion:
    body, group, kind = change.body, change.groups[0], change.kind
    if body:
        places_m, side_m = np.concatenate(body.surfaces_m), _OUTLINE_STEPS * body.raster.step_m
        centre_m, area_m2 = body.centre_m(int(kind != "vanished")), body.area_m2
    else:
        places_m, side_m = _all_over(group), cell_m / 2
        centre_m = np.average(group.places_m, 0, group.cells.sums["area_m2"])
        area_m2 = group.total("area_m2")
    rings_m = outline_m(places_m[:, :2].round(6), side_m)
    region = ChangedRegion(
        kind,
        int(sum(each.total(POINTS) for each in change.groups)),
        **Place.of(centre_m, places_m.min(0), places_m.max(0), metres_per_unit)._asdict(),
        area_m2=_rounded(area_m2),
        outline=polygon_text([ring / metres_per_unit[:2] for ring in rings_m]),
    )
    if not body and kind != "moved":
        return region
    size_m3, doubt_m3, partial = body.volume if body else _swept_volume(group, chance)
    doubt_m3 = float(np.hypot(doubt_m3, area_m2 * chance.doubt_of_pose_m(centre_m)))
    size_m3, doubt_m3 = size_m3 + change.rest_m3, doubt_m3 + change.rest_m3
    doubt_m3 += size_m3 if change.leaves else 0
    signed_m3 = _rounded({"appeared": 1, "vanished": -1}.get(kind, change.sign) * size_m3)
    region = replace(
        region,
        volume_m3=signed_m3,
        volume_u95_m3=_rounded(doubt_m3),
        partial=partial,
        leaves=change.leaves,
        cut_m3=max(0.0, -signed_m3) if change.sided else None,
        fill_m3=max(0.0, signed_m3) if change.sided else None,
    )
    mean_m = body.mean_m if body else size_m3 / area_m2
    return _with_movement(region, change, mean_m) if kind == "moved" else region


def _with_movement(region: ChangedRegion, change: Change, mean_m: float) -> ChangedRegion:
    body, group = change.body, change.groups[0]
    vectors_m = np.subtract(*group.ends_m[::-1])
    p99_m = float(np.quantile(body.movements_m if body else length(vectors_m), 0.99))
    mean_m = min(mean_m, p99_m) if body else mean_m
    vector_m = mean_m * body.way if body else np.average(vectors_m, 0, group.cells.sums["area_m2"])
    return replace(
        region,
        mean_mm=_rounded(1000 * change.sign * mean_m),
        p99_mm=_rounded(1000 * max(p99_m, mean_m)),
        lod95_mm=_rounded(1000 * (body.level_m if body else group.mean("level_m3"))),
        vector_mm=((1000 * vector_m).round(3) + 0).tolist(),
        direction=direction_of(vector_m.tolist()) if body or group.goes_one_way else "several ways",
    )


def _swept_volume(group: Group, chance: Chance) -> Volume:
    """For a curved or broken surface, which no columns can follow: area times movement."""
    area_m2, size_m3 = group.total("area_m2"), abs(group.total("swept_m3"))
    by_level_m3 = area_m2 * chance.doubt_of_mean_m(group.mean("level_m3"), area_m2)
    # On a curved surface, cylinders cross or part the more, the further it moved.
    lengths_m = _RIM_RADII * chance.radius_m, 2 * group.size_m
    share = np.hypot(np.hypot(*lengths_m) / np.sqrt(area_m2), _COUNT_ERROR)
    return Volume(size_m3, float(np.hypot(by_level_m3, share * size_m3)), group.borders_unmeasured)


def _all_over(group: Group) -> Floats:
    """Places that span the box round each cell's points."""
    low_m, high_m = group.cells.low_m, group.cells.high_m
    shares = np.array([(x, y, x) for x, y in product((0, 0.5, 1), repeat=2)])
    return group.middle_m + (low_m + shares[:, None] * (high_m - low_m)).reshape(-1, 3)


def _rounded(figure: float) -> float:
    return float(f"{figure:.5g}")
