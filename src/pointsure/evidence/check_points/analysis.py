"""Check points, direction by direction: their figures, and what they show of the whole scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.check_points.record import (
    Direction,
    DirectionFigures,
    ResidualFigures,
)
from pointsure.evidence.check_points.residuals import Residuals, find_blunders
from pointsure.evidence.check_points.site import Site
from pointsure.geometry.index import PointIndex
from pointsure.geometry.rigid import fit_motion
from pointsure.stats.spread import Spread, WeightedValues
from pointsure.verdict.record import Finding

_DATUM_M, _SURELY_DATUM_M = 1.0, 5.0
"""An offset that all the points share may come from the datum, and past the second it does."""
_TOO_GOOD, _FEWEST_TOO_GOOD = 0.15, 3
"""Residuals under this share of their standard errors cannot come from separate measurements."""
_LEAST_NOISE_M = 5e-5
"""Under this, the scatter is only the rounding of a file."""
_LEAST_GAIN_SHARE = 0.05
"""Walls that all face one way fix no shift along them, however their normals scatter."""
_KINDS: dict[Direction, list[str]] = {
    "vertical": ["level", "pair"],
    "horizontal": ["steep"],
    "3d": ["pair"],
}


@dataclass(frozen=True, eq=False)
class Analysis:
    found: Residuals
    site: Site
    wanted: Mask
    """The points that are neither excluded nor control points."""
    survey_error_mm: tuple[float, float] | None = None

    @cached_property
    def spread(self) -> Spread:
        return Spread(self.site.xyz_m, self.site.weights)

    @property
    def used(self) -> Mask:
        return self.wanted & self.found.measured

    @cached_property
    def blunders(self) -> Mask:
        found, flags = self.found, np.zeros(len(self.wanted), bool)
        noise_m = np.maximum(found.noise_m, max(self.survey_error_mm or [0]) / 1000)
        for kind in ("level", "steep", "pair"):
            rows = found.measured & (found.kinds == kind)
            values_m = found.vectors_m if kind == "pair" else found.residuals_m
            # Walls face every way, so one shift of the scan gives them residuals of every size.
            if kind == "steep" and rows.sum() > 6:
                values_m = values_m - found.axes @ _shift_m(found.axes[rows], values_m[rows])
            flags[rows] = find_blunders(values_m[rows], noise_m[rows])
        return flags

    @cached_property
    def common_offset_m(self) -> float | None:
        vectors_m = self.found.vectors_m[self.used]
        if len(vectors_m) < 2:
            return None
        size_m = float(np.linalg.norm(common_m := np.median(vectors_m, axis=0)))
        alike = np.median(np.linalg.norm(vectors_m - common_m, axis=1)) < size_m / 2
        return size_m if alike and size_m >= _DATUM_M else None

    def objection(self, scan: PointIndex) -> Finding | None:
        """Why these points say nothing of the scan, if they do not."""
        if (offset_m := self.common_offset_m) and offset_m >= _SURELY_DATUM_M:
            return Finding("other_datum", {"offset_m": offset_m})
        found, rows = self.found, self.used
        if rows.sum() < _FEWEST_TOO_GOOD:
            return None
        sizes_m = np.linalg.norm(found.vectors_m[rows], axis=1)
        # How well a target was picked is not known, but no pick is better than a file's rounding.
        errors_m = np.where(found.survey.paired, _LEAST_NOISE_M, found.errors_m)[rows].clip(1e-9)
        fitted = np.sqrt(np.mean((sizes_m / errors_m) ** 2)) < _TOO_GOOD
        # A point of the scan itself is far nearer to it than any other, and than the noise.
        gaps_m = np.linalg.norm(scan.nearest(found.survey.xyz_m[rows], 2, np.inf), axis=2)
        own = gaps_m[:, 0] < np.minimum(gaps_m[:, 1] / 10, found.noise_m[rows] / 2)
        noisy = np.median(found.noise_m[rows]) > _LEAST_NOISE_M
        return Finding("points_from_scan") if noisy and (fitted or own.mean() > 0.8) else None

    def rows(self, direction: Direction) -> Mask:
        return self.used & np.isin(self.found.kinds, _KINDS[direction])

    def figures(
        self, direction: Direction | None = None
    ) -> tuple[ResidualFigures, ResidualFigures | None]:
        """With all the points that are used, and without blunders if there are any."""
        rows = self.rows(direction) if direction else self.used
        every = ResidualFigures.of(self._sample(rows, direction))
        if not (rows & self.blunders).any():
            return every, None
        return every, ResidualFigures.of(self._sample(rows & ~self.blunders, direction))

    def directions(
        self, level: Callable[[Direction], tuple[float, int | None]] | None
    ) -> list[DirectionFigures]:
        """``level`` gives the 95th percentile of a direction, and its Level of Accuracy."""
        return [
            DirectionFigures(each, *self.figures(each), *(level(each) if level else (np.nan, None)))
            for each in _KINDS
            if self.rows(each).any()
        ]

    def _sample(self, rows: Mask, direction: Direction | None) -> WeightedValues | None:
        if not rows.any():
            return None
        found = self.found
        values_m = (
            np.linalg.norm(found.vectors_m, axis=1) if direction == "3d" else found.residuals_m
        )
        on_scan_m = (found.survey.xyz_m + found.vectors_m)[rows]
        weights, count = self.spread.weigh(on_scan_m)
        return WeightedValues(1000 * values_m[rows], weights, count)


def _shift_m(axes: Floats, residuals_m: Floats) -> Floats:
    """The shift that explains the residuals best, by least absolute deviations."""
    weights = np.ones(len(axes))
    for _ in range(20):
        shift_m = fit_motion(axes, residuals_m, weights, least_share=_LEAST_GAIN_SHARE).motion
        weights = 1 / (abs(residuals_m - axes @ shift_m) + 0.002)
    return shift_m


def objection_words(objection: Finding) -> str:
    if objection.code == "other_datum":
        return (
            f"The scan is {objection.numbers['offset_m']:,.2f} m from all the check points alike. "
            "That is a mismatch of datum or geoid, such as ellipsoidal against orthometric heights."
        )
    return (
        "The check points fit the scan far better than its noise allows. They were taken from it, "
        "or it was fitted to them, so they cannot check it."
    )
