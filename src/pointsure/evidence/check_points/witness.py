"""What check points show: the motion of the scan in the directions that they see, and its bending.

Shift, turn and scale are fitted to their residuals. What is left is taken as normal, with a spread
that so few points know only roughly. A blunder stands for the part of the site that is nearest it.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import betaincinv, chdtri, stdtrit

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields
from pointsure.evidence.check_points.residuals import Residuals
from pointsure.evidence.check_points.surface import REACH_M
from pointsure.evidence.motion import (
    BLUR,
    EVERY,
    FACING,
    HEADING,
    MOTIONS,
    RIGID,
    SCALE,
    TILT,
    Motion,
    SiteAxes,
    plan_and_height,
    shrunk,
    ways_of,
)
from pointsure.evidence.probes import XYZ
from pointsure.evidence.reach import Hull, Lattice, storeys_m, vouched
from pointsure.geometry.spacing import extent_m
from pointsure.geometry.vectors import dot, length
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import INCLUDED, ErrorPart
from pointsure.verdict.findings import (
    ALL_WAYS,
    ErrorFinding,
    Offset,
    Readings,
    Suspicion,
    Values,
)

SOURCE = "check_points"

_MARGIN = 0.2
"""Check points vouch this share of their hull's width beyond each of its sides."""
_CLUSTER = 0.02
"""Points closer than about this share of the site's size share their error, and count as one."""
_LEAST_FACING, _LEAST_FREEDOM = 1.5, 1.5
"""To bound a direction takes two separate points on it, and about two more than its fit uses."""
_FOR_A_TURN = 7.5
"""With fewer separate points only a shift is fitted, and any turn counts as bending."""
_UNSEEN_MOTION = 1.5
"""A turn or scale that the points do not show may be this many times their residuals."""
_BETWEEN = 2.0
"""A fault that one point touches may be this many times as large beside it."""
_FAIL_RISK = 0.02
"""The least spread is too large this often. Two directions are tested, at several accuracies."""
_LEVEL = 0.015
"""A steeper surface turns a slip in plan into a residual."""
_SHAPE, _SITE_POINTS = (48, 32, 6), 5000
_IN_PLAN, _IN_HEIGHT = 0, 1


class Sightings(NamedTuple):
    """A row for each direction that each check point sees. A picked pair has three."""

    xyz_m: Floats
    """On the scan."""
    normals: Floats
    gaps_m: Floats
    error_m: Floats
    """The standard error of the gap, from the survey and from the fit of the surface."""
    texture_m: Floats
    """The surface's own scatter. A point on one stone may differ from the mean by so much."""
    blunders: Mask
    paired: Mask

    @classmethod
    def of(
        cls, found: Residuals, used: Mask, blunders: Mask, survey_error_mm: tuple[float, float]
    ) -> Self:
        single, pairs = (np.flatnonzero(used & (found.survey.paired == p)) for p in (False, True))
        rows = np.r_[single, pairs.repeat(3)]
        normals = np.r_[found.axes[single], np.tile(np.eye(3), (len(pairs), 1))]
        plan_mm, height_mm = survey_error_mm
        survey_m = np.where(abs(normals[:, 2]) > 0.5, height_mm, plan_mm / np.sqrt(2)) / 1000
        sightings = cls(
            (found.survey.xyz_m + found.vectors_m)[rows],
            normals,
            dot(normals, found.vectors_m[rows]),
            np.hypot(found.errors_m[rows], survey_m).clip(1e-6),
            found.noise_m[rows],
            blunders[rows],
            found.survey.paired[rows],
        )
        # The order of the file's rows must change nothing.
        return sightings.pick(np.lexsort((*abs(normals).T, *sightings.xyz_m.T)))

    @property
    def ways(self) -> NDArray[np.intp]:
        return np.where(abs(self.normals[:, 2]) > 0.5, _IN_HEIGHT, _IN_PLAN)

    def pick(self, rows: Any) -> Self:
        return type(self)(*(each[rows] for each in self))


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each pair of numbers is in plan, and in height."""

    motion: Motion
    seen: Mask
    worth: Floats
    """For each axis, how many separate points face it."""
    misses_m: Floats
    sigma_m: Floats
    freedom: Floats
    error_m: Floats
    texture_m: Floats
    turned: Mask
    """Whether turns were fitted."""
    doubling_m: Floats
    """For each axis, how much thicker its surfaces are than the others. Two sheets of a wall
    give a residual at their middle, and each of them is that much further off."""

    @classmethod
    def of(cls, site: SiteAxes, points: Sightings, size_m: float) -> Self:
        ways, faced = points.ways, site.faced(points.normals)
        weights = _cluster_weights(points, faced, size_m)
        worth, seen = weights @ faced, faced.sum(0) > 0
        counts = np.bincount(ways, weights, 2)

        def mean(values: Floats) -> Floats:
            return np.bincount(ways, weights * values, 2) / counts.clip(1e-9)

        error_m = np.sqrt(mean(points.error_m**2)).clip(1e-6)
        sigma_m = np.maximum(np.sqrt(mean(points.gaps_m**2)), error_m)
        turned = counts >= _FOR_A_TURN
        priors_m = np.r_[np.full(3, 1e3 * sigma_m.max()), np.full(4, 1e-9)]
        if turned[_IN_HEIGHT]:
            priors_m[TILT + SCALE] = _UNSEEN_MOTION * sigma_m[_IN_HEIGHT]
        if turned[_IN_PLAN]:
            priors_m[3:] = np.maximum(priors_m[3:], _UNSEEN_MOTION * sigma_m[_IN_PLAN])
        else:
            priors_m[HEADING] = 1e-9
        design = site.design(points.xyz_m, points.normals, seen)
        for _ in range(4):
            own_m = sigma_m[ways] / np.sqrt(weights)
            motion = Motion.fit(site, design, points.gaps_m, own_m, priors_m)
            misses_m = points.gaps_m - design @ motion.sizes_m
            pulls = np.einsum("na,ab,nb->n", design, motion.covariance_m2, design) / own_m**2
            freedom = (counts - np.bincount(ways, pulls, 2)).astype(float)
            left_m = np.sqrt(mean(misses_m**2) * counts / freedom.clip(0.5))
            # A few residuals may agree by chance, far better than they were measured.
            sigma_m = np.maximum(left_m, error_m * np.sqrt(2 / (2 + freedom.clip(0))))
        texture_m = np.sqrt(mean(points.texture_m**2))
        thick_m2 = points.texture_m**2 @ faced / faced.sum(0).clip(1)
        doubling_m = np.sqrt((thick_m2 - 4 * thick_m2.min(where=seen, initial=np.inf)).clip(0))
        return cls(
            motion=motion,
            seen=seen,
            worth=worth,
            misses_m=misses_m,
            sigma_m=sigma_m,
            freedom=freedom,
            error_m=error_m,
            texture_m=texture_m,
            turned=turned,
            doubling_m=doubling_m,
        )

    @property
    def enough(self) -> Mask:
        """For each axis."""
        return (self.worth >= _LEAST_FACING) & (self.freedom[[0, 0, 1]] >= _LEAST_FREEDOM)

    def doubt_m(self, xyz_m: Floats, motions: list[int]) -> Floats:
        """(n, 3): how far these motions may be off, at 95% confidence."""
        student = stdtrit(self.freedom.clip(1), LEVEL)[[0, 0, 1]]
        return student * self.motion.sigma_m(xyz_m, motions) * self.seen

    def spread_m(self, confidence: float) -> Floats:
        """The bending's standard deviation is under this, with such a confidence."""
        freedom = self.freedom.clip(1)
        return self.sigma_m * np.sqrt(freedom / chdtri(freedom, confidence))


@dataclass(frozen=True, eq=False)
class _Level:
    """The offset for one set of parts. Arrays with a row for each cell are in millimetres."""

    motions: list[int]
    least_doubt_mm: Floats
    doubt_mm: tuple[Floats, Floats]
    spread_mm: Readings[tuple[Values, Values]]


@dataclass(frozen=True, eq=False)
class CheckPointWitness:
    fit: _Fit
    """Without the blunders."""
    lattice: Lattice
    hull: Hull
    storeys_m: tuple[float, float]
    axes_reached: Mask
    """For each cell and axis, whether the points lie round it."""
    levels: tuple[_Level, ...]
    blunders_mm: Floats
    """For each cell, the nearest point's residual in plan and in height, if it is a blunder."""
    sureness: Floats
    """In plan and in height, the least share of those cells that so many blunders show wrong."""

    @classmethod
    def of(cls, probes: Fields, points: Sightings) -> Self:
        site_m, normals = probes[XYZ][:_SITE_POINTS], probes["normal"][:_SITE_POINTS]
        axes, size_m = SiteAxes.of(site_m, points.normals), extent_m(site_m)
        odd = points.blunders & (not points.blunders.all())
        fit = _Fit.of(axes, points.pick(~odd), size_m)
        lattice = Lattice.over(axes, site_m, _SHAPE)
        centres_m, faced, site_faced = (
            lattice.centres_m,
            axes.faced(points.normals),
            axes.faced(normals),
        )
        reached = np.zeros(centres_m.shape, bool)
        for axis in np.flatnonzero(fit.enough):
            own_m = points.xyz_m[faced[:, axis]]
            facing_m = site_m[site_faced[:, axis]]
            reached[:, axis] = vouched(centres_m, own_m, fit.worth[axis], _MARGIN, facing_m)

        blunders_mm, sureness = np.zeros((len(centres_m), 2)), np.zeros(2)
        for way in np.unique(points.ways[odd]):
            own, own_odd = points.pick(points.ways == way), odd[points.ways == way]
            nearest = KDTree(own.xyz_m).query(centres_m)[1]
            # The two level rows of a picked pair are one residual.
            spots = np.unique(own.xyz_m, axis=0, return_inverse=True)[1]
            sizes_m = np.sqrt(np.bincount(spots, own_odd * own.gaps_m**2))[spots]
            blunders_mm[:, way] = 1000 * sizes_m[nearest]
            weights = _cluster_weights(own, axes.faced(own.normals), size_m)
            bad, area = weights @ own_odd, own_odd[nearest][lattice.cells(site_m)].mean()
            least = betaincinv(bad, weights.sum() - bad + 1, 1 - LEVEL)
            sureness[way] = least / max(area, least)
        tells_parts = _tells_parts(fit, points, normals)
        levels = tuple(_level(fit, centres_m, each, tells_parts) for each in MOTIONS.values())
        hull = Hull.of(points.xyz_m, _MARGIN)
        heights_m = storeys_m(points.xyz_m[:, 2], site_m[:, 2])
        return cls(fit, lattice, hull, heights_m, reached, levels, blunders_mm, sureness)

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        cells, inside = self.lattice.cells(xyz_m), self.hull.holds(xyz_m)
        inside &= (xyz_m[:, 2] > self.storeys_m[0]) & (xyz_m[:, 2] < self.storeys_m[1])
        reached = (self.axes_reached[cells] & (inside & self.lattice.near(xyz_m))[:, None]).T
        sight = ways_of(reached.T)
        # Points that fit confirm the surface, so that its noise is more than a floor.
        confirmed: dict[ErrorPart, Any] = {"local": reached.any(0) * np.uint8(ALL_WAYS)}
        motion, listed = self.fit.motion, list[ErrorFinding]()
        for accuracy, level in zip(MOTIONS, self.levels, strict=True):
            parts = INCLUDED[accuracy] - {"local"}
            moves_mm = 1000 * motion.moves_m(xyz_m, level.motions) * self.fit.seen
            least_mm = shrunk(moves_mm, level.least_doubt_mm[cells]) * inside[:, None]
            plan_mm, height_mm = (np.float32(each) * inside for each in level.spread_mm.least)
            offset = Offset(
                source=SOURCE,
                parts=parts,
                least_mm=(least_mm @ motion.site.axes).astype(np.float32),
                best_mm=(moves_mm @ motion.site.axes).astype(np.float32),
                doubt_mm=(level.doubt_mm[0][cells], level.doubt_mm[1][cells]),
                spread_mm=level.spread_mm._replace(least=(plan_mm, height_mm)),
                bounds=dict.fromkeys(parts, sight) | confirmed,
            )
            listed.append(offset)
            if self.blunders_mm.any():
                listed.append(self._suspicion(offset, cells, accuracy == "absolute"))
        return listed

    def only_in_plan(self) -> Self:
        """The same evidence, as if every height were known to be right."""
        levels = tuple(
            replace(
                each,
                doubt_mm=(each.doubt_mm[0], 0 * each.doubt_mm[1]),
                spread_mm=Readings(*((plan, 0.0) for plan, _ in each.spread_mm)),
            )
            for each in self.levels
        )
        reached = self.axes_reached[:, :2].any(1, keepdims=True).repeat(3, axis=1)
        fit = replace(self.fit, seen=self.fit.seen & [True, True, False])
        blunders_mm = self.blunders_mm * [1, 0]
        return replace(self, fit=fit, levels=levels, axes_reached=reached, blunders_mm=blunders_mm)

    def _suspicion(self, offset: Offset, cells: NDArray[np.intp], whole: bool) -> Suspicion:
        """A blunder does not tell which part of the error it is, so it can fail only the whole."""
        sizes_mm, heights_mm = length(self.blunders_mm)[cells], self.blunders_mm[cells, _IN_HEIGHT]
        # Where both ways have a blunder, the surer one speaks for the least error.
        surer = ((self.blunders_mm > 0) * self.sureness).argmax(1)[cells]
        least_mm, sureness = self.blunders_mm[cells, surer], self.sureness[surer]
        return Suspicion(
            source=SOURCE,
            parts=offset.parts,
            sizes_mm=Readings(least_mm, sizes_mm, _BETWEEN * sizes_mm),
            heights_mm=Readings(
                least_mm * (surer == _IN_HEIGHT), heights_mm, _BETWEEN * heights_mm
            ),
            chances=Readings(sureness, 1.0, 1.0) if whole else Readings(0.0, 0.0, 1.0),
        )


def _tells_parts(fit: _Fit, points: Sightings, normals: Floats) -> bool:
    """Whether a rigid motion can be told from a bend.

    It cannot if the points may have met the wrong surfaces, or a slip on a slope went unseen.
    """
    if (~points.paired & (abs(points.gaps_m) > REACH_M)).any():
        return False
    slopes = abs(normals[abs(normals[:, 2]) > FACING] @ fit.motion.site.axes.T)[:, ~fit.seen]
    return not slopes.size or bool(np.median(slopes.max(1)) <= _LEVEL)


def _level(fit: _Fit, centres_m: Floats, motions: list[int], tells_parts: bool) -> _Level:
    blur_m = 0 if motions == EVERY else BLUR * length(fit.motion.moves_m(centres_m, RIGID)).max()
    doubt_mm = 1000 * (fit.doubt_m(centres_m, motions) + blur_m * fit.seen)
    # Each axis in plan has the spread, but no point is far off along both.
    ways = 1000 * np.array([np.sqrt(fit.seen[:2].sum()), fit.seen[2]])
    # A poor survey, or a point on one stone, must not fail the scan.
    least_m2 = fit.spread_m(_FAIL_RISK) ** 2 - fit.error_m**2 - fit.texture_m**2 - blur_m**2
    sure = (fit.freedom >= _LEAST_FREEDOM) & (fit.turned | (motions == EVERY)) & bool(motions)
    may_fail = tells_parts or motions == EVERY
    least_mm = 1000 * np.sqrt(least_m2.clip(0)) * sure * may_fail
    best_mm = ways * np.sqrt((fit.sigma_m**2 - fit.error_m**2).clip(0)) * bool(motions)
    spreads = (tuple(each.tolist()) for each in (least_mm, best_mm, ways * fit.spread_m(LEVEL)))
    # Two points that agree by chance would otherwise be sure of their shift.
    least_doubt_mm = np.where((fit.freedom[[0, 0, 1]] >= 0.5) & may_fail, doubt_mm, np.inf)
    plan_mm, height_mm = plan_and_height((doubt_mm + 1000 * fit.doubling_m).astype(np.float32))
    return _Level(motions, least_doubt_mm, (plan_mm, height_mm), Readings(*spreads))


def _cluster_weights(points: Sightings, faced: Mask, size_m: float) -> Floats:
    """One over the number of points that stand together and face the same way."""
    places = np.c_[points.xyz_m / (_CLUSTER * size_m + 1e-9), 9 * faced.argmax(1)]
    return 1 / KDTree(places).query_ball_point(places, 2.0, return_length=True)
