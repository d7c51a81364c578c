"""The checks of a scan's coverage. As for its error, a pass must be earned."""

import math
from collections.abc import Iterator

import numpy as np

from pointsure.completeness.ground import Ground
from pointsure.completeness.record import Check, CheckName, Doubt, Surface
from pointsure.completeness.returns import Counted
from pointsure.completeness.settings import FILLED_SHARE, Level
from pointsure.completeness.shapes import Found
from pointsure.completeness.sight import SEEN_THROUGH
from pointsure.evidence.passes.record import PassesRecord
from pointsure.geometry.groups import linked_groups
from pointsure.verdict.decision import Result

DENSE_SHARE = 0.95
"""Of the scanned surface, this share must have the spacing."""
LARGE_M2 = 1.0
"""One hole of this size fails a scan, however large the rest is."""

_SEARCHED_SHARE = 0.5
"""If less of a scan is on surfaces, as in a wood or a pipe rack, a hole in it would not show."""
_SHADOW_SLOPE = 0.5
"""A void that is narrower than this share of the height beside it may be that thing's shadow."""
_CHECKED_SHARE = 0.99
"""Strips with this share of the points must be checked. The rest are slivers at the rim."""
_RANKS: list[Result] = ["pass", "undecided", "fail"]


def worst(checks: list[Check]) -> Result:
    return max((each.result for each in checks), key=_RANKS.index)


def check_spacing(surface: Surface, dense_m2: float) -> Check:
    if not surface.area_m2:
        return Check("spacing", "undecided", None, DENSE_SHARE, "few_surfaces")
    share = round(min(dense_m2 / surface.area_m2, 1.0), 4)
    return Check("spacing", "pass" if share >= DENSE_SHARE else "fail", share, DENSE_SHARE)


def check_holes(surface: Surface, holes: list[Found], coarsened: bool) -> Check:
    """Any hole stops a pass. Those that may be real openings cannot fail a scan."""
    holes = [each for each in holes if not (_is_surely_open(each) or each.water)]
    sure_m2 = [each.shape.area_m2 for each in holes if _is_surely_missing(each)]
    if sure_m2 and (max(sure_m2) >= LARGE_M2 or sum(sure_m2) > (1 - DENSE_SHARE) * surface.area_m2):
        return Check("holes", "fail", len(holes), 0)
    doubts: dict[Doubt, bool] = {
        "may_reflect": any(each.may_reflect for each in holes),
        "may_be_real": len(sure_m2) < len(holes),
        "breaks_off": surface.breaks_off is not None,
        "small_holes": bool(holes),
        "few_surfaces": surface.searched_share < _SEARCHED_SHARE or not surface.area_m2,
        "too_large": coarsened and surface.least_hole_m**2 > LARGE_M2,
    }
    doubt = next((code for code, holds in doubts.items() if holds), None)
    return Check("holes", "undecided" if doubt else "pass", len(holes), 0, doubt)


def _is_surely_open(hole: Found) -> bool:
    return (hole.seen_through or 0) >= SEEN_THROUGH and not hole.may_reflect


def _is_surely_missing(hole: Found) -> bool:
    if hole.kind == "void":
        return hole.enclosed and not hole.shape.upright
    return hole.kind != "opening"


def check_returns(
    counted: Counted, holes: list[Found], ground: Ground, level: Level
) -> Iterator[Check]:
    """With no return numbers every point was counted, so these checks can fail but not pass."""
    first = counted.first_returns
    unsure: Doubt | None = None if counted.numbered else "no_return_numbers"

    def check(
        name: CheckName, value: float, limit: float, fails: bool, doubt: Doubt | None
    ) -> Check:
        result: Result = "fail" if fails else "undecided" if doubt or unsure else "pass"
        return Check(name, result, value, limit, None if fails else doubt or unsure)

    if first.cells:
        density, share = first.density_per_m2, first.filled_cells / first.cells
        limit, uneven = level.density_per_m2, first.thin_cells > (1 - FILLED_SHARE) * first.cells
        yield check("density", density, limit, density < limit, "uneven" if uneven else None)
        yield check("distribution", share, FILLED_SHARE, share < FILLED_SHARE, None)
    else:
        yield Check("density", "undecided", None, level.density_per_m2, "too_narrow")
        yield Check("distribution", "undecided", None, FILLED_SHARE, "too_narrow")
    large = [each for each in holes if not each.water and is_void_of(level, each)]
    fails = any(not _may_be_excused(each, ground) for each in large)
    yield check("voids", len(large), 0, fails, "may_be_excused" if large else None)


def is_void_of(level: Level, hole: Found) -> bool:
    """A sparse area counts if the average cell of the distribution holds less than one point."""
    thin = hole.spacing_m is None or hole.spacing_m > level.cell_m
    return thin and not hole.shape.upright and hole.shape.area_m2 >= 0.999 * level.void_m**2


def _may_be_excused(hole: Found, ground: Ground) -> bool:
    if hole.kind == "sparse" or not hole.enclosed:
        return True
    width_m = 2 * hole.shape.deepest()[1]
    return bool(width_m < _SHADOW_SLOPE * np.ptp(ground.heights_round_m(hole.shape)))


def check_strips(passes: PassesRecord, level: Level) -> Iterator[Check]:
    """The worst strip decides, and the worst pair. Each strip must be held against the rest."""
    unmeasured: Doubt = "no_level_ground" if passes.passes else "no_strips"

    def check(name: CheckName, sizes_mm: dict[str, float], limit_mm: float, share: float) -> Check:
        if not sizes_mm:
            return Check(name, "undecided", None, limit_mm, unmeasured)
        strips = max(sizes_mm, key=sizes_mm.__getitem__)
        size_mm = round(sizes_mm[strips], 2)
        if sizes_mm[strips] > limit_mm:
            return Check(name, "fail", size_mm, limit_mm, None, strips)
        doubt: Doubt | None = "lone_strips" if share < _CHECKED_SHARE else None
        return Check(name, "undecided" if doubt else "pass", size_mm, limit_mm, doubt, strips)

    measured = [each for each in passes.passes if math.isfinite(each.noise_mm)]
    noises = {each.name: each.noise_mm for each in measured}
    pairs = {f"{p.first} and {p.second}": p.vertical.rmsd_mm for p in passes.pairs if p.vertical}
    yield check("within_strips", noises, level.within_mm, sum(each.share for each in measured))
    yield check("between_strips", pairs, level.between_mm, _linked_share(passes))


def _linked_share(passes: PassesRecord) -> float:
    """The share of the points in the largest set of strips whose heights were compared."""
    numbers = {each.name: number for number, each in enumerate(passes.passes)}
    links = [(numbers[each.first], numbers[each.second]) for each in passes.pairs if each.vertical]
    if not links:
        return 0.0
    firsts, seconds = np.transpose(links)
    sets = linked_groups(firsts, seconds, len(numbers))
    return float(np.bincount(sets, [each.share for each in passes.passes]).max())
