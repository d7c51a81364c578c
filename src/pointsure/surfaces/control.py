"""What check points show of the scan's scale and level."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.notices import warn
from pointsure.core.words import listed
from pointsure.engine.runner import Work
from pointsure.evidence.check_points.analysis import objection_words
from pointsure.evidence.check_points.evidence import analyse_points
from pointsure.evidence.check_points.record import SurveyedPoint, list_points
from pointsure.evidence.check_points.settings import SurveySettings
from pointsure.evidence.check_points.surveyed import SurveyInput
from pointsure.evidence.check_points.witness import CheckPointWitness, Sightings
from pointsure.evidence.motion import SCALE, TILT, Motion
from pointsure.evidence.probes import XYZ
from pointsure.geometry.samples import in_lot_order
from pointsure.geometry.vectors import length
from pointsure.surfaces.budget import Term, u95
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import ControlRecord

_FREE, _SHOWN = 1000.0, 0.01
"""Before the points are seen, a motion may be so many times their residuals. They bound it if they
leave under this share of that."""
_HEIGHT = 2


class Bound(NamedTuple):
    error: float
    """As the points show it."""
    terms: list[Term]


@dataclass(frozen=True, eq=False)
class Control:
    """Places are about the scan's origin."""

    witness: CheckPointWitness
    motion: Motion
    """Unlike the witness's own, it does not take a turn or a scale to be small until shown."""
    prior_m: float
    origin_m: Floats

    @classmethod
    def of(cls, points: Sightings, places: Places, origin_m: Floats) -> Self:
        some = in_lot_order(places.xyz_m)
        normals = np.where(places.planes.flat[some, None], places.planes.normals[some], np.nan)
        witness = CheckPointWitness.of(
            {XYZ: places.xyz_m[some] + origin_m, "normal": normals}, points
        )
        site, sigmas_m = witness.fit.motion.site, witness.fit.sigma_m[points.ways]
        design, prior_m = (
            site.design(points.xyz_m, points.normals, witness.fit.seen),
            _FREE * sigmas_m.max(),
        )
        return cls(
            witness, Motion.fit(site, design, points.gaps_m, sigmas_m, prior_m), prior_m, origin_m
        )

    @property
    def scale(self) -> Bound | None:
        """By what share the scan is too large."""
        return self._bound(SCALE, np.ones(1), 0)

    @property
    def turn(self) -> Floats:
        """How the scan is turned from level, as a vector."""
        site = self.motion.site
        return (self.motion.sizes_m / site.lever_m)[TILT] @ site.axes[:2]

    def turn_about(self, axis: Floats) -> Bound | None:
        return self._bound(TILT, self.motion.site.axes[:2] @ axis, 1)

    def of_span(self, ends_m: Floats) -> Bound | None:
        """The error of the distance between two places. Each may be bent out of its own."""
        way = ends_m[1] - ends_m[0]
        axis = int(abs(self.motion.site.axes @ way).argmax())
        if not (self._reaches(ends_m, axis) and (scale := self.scale)):
            return None
        size_m, bending = float(length(way)), self._bending(int(axis == _HEIGHT))
        terms = [Term(each.variance * size_m**2, each.freedom) for each in scale.terms]
        return Bound(scale.error * size_m, [*terms, Term(2 * bending.variance, bending.freedom)])

    def of_tilt(self, centre_m: Floats, axis: Floats) -> list[Term] | None:
        """The doubt of a surface's turn about a level axis, once ``turn`` is allowed for."""
        if not (self._reaches(centre_m[None], _HEIGHT) and (turn := self.turn_about(axis))):
            return None
        bending, lever_m = self._bending(1), self.motion.site.lever_m[SCALE[0]]
        return [*turn.terms, Term(bending.variance / lever_m**2, bending.freedom)]

    def _bound(self, motions: list[int], weights: Floats, way: int) -> Bound | None:
        covariance_m2 = self.motion.covariance_m2[np.ix_(motions, motions)]
        if weights @ covariance_m2 @ weights > (_SHOWN * self.prior_m) ** 2:
            return None
        weights, freedom = weights / self.motion.site.lever_m[motions], self.witness.fit.freedom
        term = Term(
            float(weights @ covariance_m2 @ weights), max(freedom[1] if way else freedom.sum(), 1)
        )
        return Bound(float(weights @ self.motion.sizes_m[motions]), [term])

    def _bending(self, way: int) -> Term:
        """What no motion explains, beyond the points' own errors."""
        fit = self.witness.fit
        return Term(max(fit.sigma_m[way] ** 2 - fit.error_m[way] ** 2, 0), max(fit.freedom[way], 1))

    def _reaches(self, xyz_m: Floats, axis: int) -> bool:
        witness, xyz_m = self.witness, xyz_m + self.origin_m
        low_m, high_m = witness.storeys_m
        inside = witness.hull.holds(xyz_m) & (xyz_m[:, 2] > low_m) & (xyz_m[:, 2] < high_m)
        return bool((inside & witness.axes_reached[witness.lattice.cells(xyz_m), axis]).all())


class Checked(NamedTuple):
    control: Control | None
    record: ControlRecord
    points: list[SurveyedPoint]


def check(
    work: Work, survey: SurveyInput, asked: SurveySettings, places: Places, origin_m: Floats
) -> Checked:
    """A blunder that the user has not left out may be the scan's, so then nothing is bounded."""
    analysis, unused = analyse_points(work, survey, asked, work.cloud.source.template._history)
    found, used = analysis.found, analysis.used
    points = list_points(
        found, analysis.blunders, unused, work.cloud.source.template.metres_per_unit
    )
    blunders = list(compress(found.survey.ids, analysis.blunders & used))
    unbounded = Checked(None, ControlRecord(count=int(used.sum()), blunders=blunders), points)
    if objection := analysis.objection(work.cloud.index):
        warn(objection_words(objection))
    elif not used.any():
        warn(f"No point of {found.survey.name} could be used. The list of points says why.")
    elif blunders:
        warn(f"These check points missed the scan by far more than the rest: {listed(blunders)}.")
    else:
        sightings = Sightings.of(
            found, used, analysis.blunders, asked.survey_errors_mm or (0.0, 0.0)
        )
        control = Control.of(sightings, places, origin_m)
        return Checked(control, _record(control, int(used.sum())), points)
    return unbounded


def _record(control: Control, count: int) -> ControlRecord:
    enough = control.witness.fit.enough
    scale = control.scale if enough.any() else None
    turns = [each for axis in control.motion.site.axes[:2] if (each := control.turn_about(axis))]
    is_level = len(turns) == 2 and enough[_HEIGHT]
    return ControlRecord(
        count=count,
        blunders=[],
        scale_ppm=round(1e6 * scale.error, 1) if scale else None,
        scale_u95_ppm=round(1e6 * u95(scale.terms), 1) if scale else None,
        tilt_mm_per_m=round(1000 * math.hypot(*control.turn[:2]), 3) if is_level else None,
        tilt_u95_mm_per_m=round(1000 * max(u95(e.terms) for e in turns), 3) if is_level else None,
    )
