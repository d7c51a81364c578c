"""The surfaces of a scan: their areas, their spacing and their holes."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from pointsure.completeness.ground import Ground, is_from_above
from pointsure.completeness.places import Places
from pointsure.completeness.shapes import UPRIGHT_NZ, Found, distinct
from pointsure.completeness.sheet_holes import LEAST_PLACES, Searched, Site
from pointsure.completeness.sheets import THICKNESS_CELLS, find_sheets
from pointsure.completeness.sight import Views
from pointsure.completeness.thinning import CELL_SHARE, choose_side_m, thin
from pointsure.core.arrays import Floats, Rows
from pointsure.core.notices import stage
from pointsure.core.threads import map_in_threads
from pointsure.engine.runner import Work
from pointsure.geometry.index import PointIndex
from pointsure.geometry.rays import Scanner

_AIRBORNE_M = 0.13
"""A sparser scan from above was flown. It has no walls to speak of, and nowhere to stand."""
_SCATTERED_CELLS = 2
"""Places that are on no sheet, and further apart than this, are no surface."""


@dataclass(frozen=True, eq=False)
class Survey:
    """The scan's surfaces. Each array has a row for each place."""

    places: Places
    coarsened: bool
    """The cells are wider than the scan's spacing asks for, because of its size."""
    ground: Ground | None
    """If the site was seen from above."""
    airborne: bool
    views: Views | None
    sheets: Rows
    areas_m2: Floats
    spacing_m: Floats
    searched_share: float
    holes: list[Found]

    def spacing_at_m(self, share: float) -> float | None:
        """The spacing that this share of the area has at most."""
        if not self.areas_m2.any():
            return None
        return float(
            np.quantile(self.spacing_m, share, weights=self.areas_m2, method="inverted_cdf")
        )


def survey_surfaces(work: Work, scanner: Scanner, flown: bool) -> Survey:
    """``flown`` states that the scan is airborne. Otherwise the scan itself tells."""
    side_m, coarsened = choose_side_m(work)
    thinned = thin(work, side_m, scanner)
    with stage("Measuring the spacing"):
        places = Places.of(thinned, side_m, work.cloud.index)
    with stage("Finding holes"):
        ground = Ground(places) if flown or is_from_above(places) else None
        airborne = flown or bool(ground and np.median(places.spacing_m) > _AIRBORNE_M)
        views = Views.of(places)
        if ground and airborne:
            sheets, searched = np.full(len(places), -1, np.int32), [ground.search()]
        else:
            places = places.for_sheets()
            sheets, searched = _search_sheets(places, work.cloud.index, ground, views)
        areas_m2, spacing_m, share = _measured(places, searched)
        holes = [hole for each in searched for hole in each.holes]
        holes = distinct(holes, THICKNESS_CELLS * side_m)
    return Survey(
        places, coarsened, ground, airborne, views, sheets, areas_m2, spacing_m, share, holes
    )


def _search_sheets(
    places: Places, index: PointIndex, ground: Ground | None, views: Views | None
) -> tuple[Rows, list[Searched]]:
    """Also return each place's sheet. The ground, if any, takes in the level ones."""
    sheets = find_sheets(places)
    facets = sheets.facets
    numbers = np.flatnonzero(facets.counts >= LEAST_PLACES)
    searched = map_in_threads(Site(places, sheets, index, views).search, numbers.tolist())
    if not ground:
        return facets.of_places, searched
    upright, whole = abs(facets.axes[numbers, 2, 2]) < UPRIGHT_NZ, ground.search()
    level = [hole for each in compress(searched, ~upright) for hole in each.holes]
    whole = whole._replace(holes=ground.with_overhung(whole.holes, level, views))
    return facets.of_places, [whole, *compress(searched, upright)]


def _measured(places: Places, searched: list[Searched]) -> tuple[Floats, Floats, float]:
    """Return each place's area and spacing, and the share of the places that were searched."""
    areas_m2, spacing_m = np.full(len(places), -1.0), places.spacing_m.copy()
    for each in searched:
        larger = each.areas_m2 > areas_m2[each.rows]
        rows = each.rows[larger]
        areas_m2[rows], spacing_m[rows] = each.areas_m2[larger], each.spacing_m[larger]
    loose = (areas_m2 < 0) & ~places.stray
    share = np.mean(areas_m2[~places.stray] >= 0)
    solid = loose & (spacing_m < _SCATTERED_CELLS * places.side_m)
    areas_m2[solid] = np.minimum(places.counts * spacing_m**2, CELL_SHARE * places.side_m**2)[solid]
    return areas_m2.clip(0), spacing_m, float(share)
