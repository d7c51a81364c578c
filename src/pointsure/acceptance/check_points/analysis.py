"""Check points, direction by direction: their figures, and what they show of the whole scan."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.check_points.record import (
    Direction,
    DirectionFigures,
    ResidualFigures,
)
from pointsure.acceptance.check_points.shares import OwnErrors, Shares
from pointsure.acceptance.loa import LEVELS
from pointsure.acceptance.settings import LOA_LIMITS_MM
from pointsure.compare.check_points.residuals import Residuals, find_blunders
from pointsure.compare.check_points.site import Site
from pointsure.compare.check_points.surface import FAR_OFF
from pointsure.spatial.tree import Floats
from pointsure.stats.residuals import Sample
from pointsure.stats.spread import Spread

Mask = NDArray[np.bool_]

_DATUM_M = 1.0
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
    own: OwnErrors | None = None

    @cached_property
    def spread(self) -> Spread:
        return Spread(self.site.xyz_m, self.site.weights)

    @property
    def used(self) -> Mask:
        return self.wanted & self.found.measured

    @property
    def far_off(self) -> Mask:
        return self.wanted & [reason == FAR_OFF for reason in self.found.reasons]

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

    @cached_property
    def shares(self) -> dict[Direction, Shares]:
        """For each direction that some point checks."""
        found, shares = self.found, dict[Direction, Shares]()
        across_mm, up_mm = self.survey_error_mm or (0.0, 0.0)
        surveyed_mm = {"vertical": up_mm, "horizontal": across_mm / 2**0.5}
        for direction in _KINDS:
            rows = self.rows(direction)
            if sample := self._sample(rows, direction):
                fitted_mm = 1000 * np.sqrt(np.mean(found.errors_m[rows] ** 2))
                error_mm = np.hypot(fitted_mm, surveyed_mm.get(direction, max(across_mm, up_mm)))
                local_mm = OwnErrors.from_noise(1000 * found.noise_m[rows])
                own_mm = self.own.sizes_mm(local_mm) if self.own else (local_mm, local_mm)
                far_off = self.far_off.sum() / (self.far_off | self.used).sum()
                shares[direction] = Shares(sample, error_mm, *own_mm, far_off)
        return shares

    def rows(self, direction: Direction) -> Mask:
        return self.used & np.isin(self.found.kinds, _KINDS[direction])

    def without_blunders(self) -> "Analysis":
        return replace(self, wanted=self.wanted & ~self.blunders)

    def figures(
        self, direction: Direction | None = None
    ) -> tuple[ResidualFigures, ResidualFigures | None]:
        """With all the points that are used, and without blunders if there are any."""
        rows = self.rows(direction) if direction else self.used
        every = ResidualFigures.of(self._sample(rows, direction))
        if not (rows & self.blunders).any():
            return every, None
        return every, ResidualFigures.of(self._sample(rows & ~self.blunders, direction))

    def directions(self) -> list[DirectionFigures]:
        return [
            DirectionFigures(direction, *self.figures(direction), shares.p95_mm(), _level(shares))
            for direction, shares in self.shares.items()
        ]

    def gaps_m(self, direction: Direction, count: int) -> Floats:
        """Where more points would add most."""
        places_m = self.site.walls_m if direction == "horizontal" else self.site.floors_m
        held_m = self.found.survey.sought_m[self.rows(direction)]
        return self.spread.fill_gaps(held_m, places_m if len(places_m) else self.site.xyz_m, count)

    def _sample(self, rows: Mask, direction: Direction | None) -> Sample | None:
        if not rows.any():
            return None
        found = self.found
        values_m = (
            np.linalg.norm(found.vectors_m, axis=1) if direction == "3d" else found.residuals_m
        )
        on_scan_m = (found.survey.xyz_m + found.vectors_m)[rows]
        return Sample(1000 * values_m[rows], *self.spread.weigh(on_scan_m))


def _shift_m(axes: Floats, residuals_m: Floats) -> Floats:
    """The shift that explains the residuals best, by least absolute deviations."""
    weights = np.ones(len(axes))
    for _ in range(20):
        shift_m = np.linalg.lstsq(axes * weights[:, None], residuals_m * weights, rcond=0.05)[0]
        weights = (abs(residuals_m - axes @ shift_m) + 0.002) ** -0.5
    return np.asarray(shift_m, np.float64)


def _level(shares: Shares) -> int | None:
    passed = (level for level, limit in LOA_LIMITS_MM.items() if shares.result(limit) == "pass")
    return next(passed, LEVELS[-1]) if shares.enough else None
