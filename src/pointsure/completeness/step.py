"""The steps of ``coverage``: from a loaded scan to its holes, the places to stand and a verdict."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from pointsure.completeness import judging
from pointsure.completeness.record import (
    HOLE_COLUMNS,
    Break,
    Check,
    CoverageVerdict,
    FirstReturns,
    Hole,
    Kind,
    Stand,
    Surface,
)
from pointsure.completeness.returns import RETURN, Counted, count_returns
from pointsure.completeness.rims import find_break, find_rims, unexplained
from pointsure.completeness.settings import LEVELS, CoverageSettings, Level
from pointsure.completeness.shapes import Found, distinct
from pointsure.completeness.sight import Sight
from pointsure.completeness.sparse import find_sparse, too_sparse
from pointsure.completeness.stands import find_stands
from pointsure.completeness.survey import Survey
from pointsure.completeness.targets import Targets, in_holes, past_rims
from pointsure.completeness.thinning import CELLS_IN_HOLE
from pointsure.completeness.writing import SPACING_TYPES
from pointsure.core.arrays import Floats
from pointsure.core.cloud import STATION
from pointsure.core.notices import stage
from pointsure.engine.inputs import CLASSES
from pointsure.engine.runner import Work
from pointsure.engine.steps import Plan, Table
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.step import find_passes
from pointsure.geometry.rays import Scanner

MOST_HOLES = 1000
"""The largest are listed, and all are counted."""


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """The entries of the summary."""

    surface: Surface
    holes: list[Hole]
    stands: list[Stand]
    first_returns: FirstReturns | None
    verdict: CoverageVerdict | None


def plan_coverage(offer: Offer, settings: CoverageSettings) -> Plan:
    reads = [CLASSES, *([STATION] if offer.stations_m else [])]
    reads += [
        *(offer.time_fields if offer.trajectory else []),
        *([RETURN] if settings.quality_level else []),
    ]
    chosen = {"spacing_mm": settings.spacing_mm, "quality_level": settings.quality_level}
    return Plan(reads=reads, writes=SPACING_TYPES, tables=["holes"], settings={"coverage": chosen})


def locate_scanner(work: Work, offer: Offer) -> Scanner:
    if offer.trajectory:
        return find_passes(work.cloud.source, replace(offer, asked="none", id_fields={})).scanner
    # A walk may be stored as one scan, with the pose of its start.
    walked = len(offer.stations_m) == 1 and offer.time_fields
    return Scanner({} if walked else offer.stations_m)


def describe_coverage(
    work: Work, survey: Survey, offer: Offer, settings: CoverageSettings
) -> Coverage:
    places, holes, counted = survey.places, survey.holes, None
    level = LEVELS[settings.quality_level] if settings.quality_level else None
    limit_m = settings.spacing_mm / 1000 if settings.spacing_mm else level and level.cell_m
    if level:
        counted = count_returns(work.cloud.tiles, places, survey.spacing_at_m(0.9) or 0, level)
        holes = _with_voids(survey, counted, level)
    with stage("Explaining the holes"):
        sight, factors = Sight(places), work.cloud.source.template.metres_per_unit
        holes = survey.views.explain(holes, sight) if survey.views else holes
        if limit_m:
            holes = holes + find_sparse(
                places, survey.sheets, survey.areas_m2, survey.spacing_m, limit_m
            )
        holes = sorted(holes, key=lambda each: (not each.is_missing, -each.shape.area_m2))
        stands, breaks_off = list[Stand](), None
        if not survey.airborne:
            stands, breaks_off = _look_past_rims(survey, holes, sight, factors)
        listed = [each.record(factors) for each in holes[:MOST_HOLES]]
    surface, checks = _surface(survey, holes, breaks_off), list[Check]()
    if limit_m and settings.spacing_mm:
        dense_m2 = float(survey.areas_m2[~too_sparse(survey.spacing_m, limit_m)].sum())
        checks += [
            judging.check_spacing(surface, dense_m2),
            judging.check_holes(surface, holes, survey.coarsened),
        ]
    if level and counted and survey.ground:
        checks += judging.check_returns(counted, holes, survey.ground, level)
        checks += judging.check_strips(find_passes(work.cloud.source, offer, True).record, level)
    verdict = None
    if checks:
        verdict = CoverageVerdict(
            result=judging.worst(checks),
            spacing_mm=settings.spacing_mm,
            quality_level=settings.quality_level,
            checks=checks,
        )
    first_returns = counted.first_returns if counted else None
    return Coverage(
        surface=surface, holes=listed, stands=stands, first_returns=first_returns, verdict=verdict
    )


def holes_table(holes: list[Hole]) -> Table:
    return Table(HOLE_COLUMNS, [hole.row(number) for number, hole in enumerate(holes, 1)])


def _look_past_rims(
    survey: Survey, holes: list[Found], sight: Sight, factors: Floats
) -> tuple[list[Stand], Break | None]:
    """With no rays, the rim of open ground is the site's, as is that of a whole scan."""
    places, views, parts = survey.places, survey.views, in_holes(holes)
    rims = find_rims(places, survey.sheets, survey.areas_m2)
    rims = unexplained(rims, places, holes[:MOST_HOLES], sight, views)
    breaks_off = None if survey.ground else find_break(rims, places, survey.sheets, sight, factors)
    if breaks_off or (views and survey.ground) or (parts and not survey.ground):
        parts.append(past_rims(places, rims))
    if not parts:
        return [], None
    return find_stands(places, sight, views, Targets.joined(parts), factors), breaks_off


def _with_voids(survey: Survey, counted: Counted, level: Level) -> list[Found]:
    """Add the level's own voids. Where both searches find one, the triangles measure it better."""
    assert survey.ground
    large = [each for each in survey.holes if judging.is_void_of(level, each)]
    small = [each for each in survey.holes if not judging.is_void_of(level, each)]
    return distinct([*large, *map(survey.ground.lay, counted.voids), *small], np.inf)


def _surface(survey: Survey, holes: list[Found], breaks_off: Break | None) -> Surface:
    dry = [each for each in holes if not each.water]
    counts, kinds = Counter(each.kind for each in dry), get_args(Kind)

    def total_m2(some: list[Found]) -> float:
        return round(sum(each.shape.area_m2 for each in some), 6)

    median_m, high_m = survey.spacing_at_m(0.5), survey.spacing_at_m(judging.DENSE_SHARE)
    return Surface(
        area_m2=round(float(survey.areas_m2.sum()), 6),
        spacing_mm=median_m and round(1000 * median_m, 3),
        spacing_p95_mm=high_m and round(1000 * high_m, 3),
        searched_share=round(survey.searched_share, 4),
        least_hole_m=float(f"{CELLS_IN_HOLE * survey.places.side_m:.2g}"),
        from_above=survey.ground is not None,
        has_rays=survey.views is not None,
        counts={kind: counts[kind] for kind in kinds},
        areas_m2={kind: total_m2([each for each in dry if each.kind == kind]) for kind in kinds},
        water_m2=total_m2([each for each in holes if each.water]),
        breaks_off=breaks_off,
    )
