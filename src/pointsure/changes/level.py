"""The level of detection: the published formula, or one learned from what did not move.

The formula holds only for independent points. Real error is shared by neighbours, so here the
variance of a change is a sum of terms whose weights are fitted on stable ground, and the level is
the multiple of its root that 95% of that ground stays under.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from pointsure.changes.measuring import Measured
from pointsure.changes.quiet import Quiet, find_quiet
from pointsure.core.arrays import Floats, Mask
from pointsure.core.notices import check_cancelled
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.vectors import dot, length
from pointsure.registration.uncertainty import PlaceError
from pointsure.stats.metrics import MAD_TO_SIGMA, robust_sigma

FEWEST_POINTS = 200
_Z95, _SHARE = 1.96, 0.95
_LEAST_M2, _ROUGHEST_SHARE, _USUAL_SHARE = 1e-12, 0.5, 0.99
_ROUNDS, _FREEDOM = 10, 4
_NEIGHBOURS, _MOVED_MEDIANS, _RIM_SHARE = 13, 4.5, 0.2
"""A place moved if the median change round it is this many times the stable ground's."""
_OVER_EXPECTED, _OVER_NOISE, _FAR_OVER_NOISE = 5, 2, 20
_MOST_MOVED = 0.8
"""A stable third seems smaller, since its edge is left out. Under a fifth may be chance."""
_FALSE_REGION_CHANCE = 0.05
_WIDE_PATCHES, _WIDE_SHARES = 50, (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4)


class Terms(NamedTuple):
    """What the variance of a change may follow. None of them depends on the movement itself."""

    constant: Floats
    sampling_m2: Floats
    roughness_m2: Floats
    sparseness: Floats
    between_passes_m2: Floats
    concentration: Floats
    predicted_m2: Floats

    @classmethod
    def of(cls, measured: Measured) -> "Terms":
        both, ball_m2 = measured[:2], np.nan_to_num(measured.roughness_m2)
        counts = np.maximum([each.counts for each in both], 1)
        # A few points say little of their spread, so the normal's ball counts as two more.
        squares_m2 = np.nan_to_num([each.variance_m2 for each in both]) * (counts - 1)
        variances_m2 = (squares_m2 + 2 * ball_m2) / (counts + 1)
        return cls(
            np.ones(len(ball_m2)),
            (variances_m2 / counts).sum(0),
            variances_m2.min(0),
            (1 / counts).sum(0),
            np.nansum([each.between_m2 for each in both], 0),
            np.nansum([each.concentration for each in both], 0),
            np.nansum([each.predicted_m**2 for each in both], 0),
        )

    def of_smoother(self) -> "Terms":
        """As if both epochs were like the smoother one, which has no step from a movement."""
        return self._replace(sampling_m2=self.roughness_m2 * self.sparseness)

    def weighted(self, weights: Iterable[float]) -> Floats:
        return np.asarray(sum(map(np.multiply, weights, self)))


@dataclass(frozen=True)
class Level:
    """It gives each core point its level of detection. This one is the published formula."""

    registration_error_m: float
    correlation: float = 1.0
    """The share of the error that neighbouring cylinders have in common."""
    wide_errors: tuple[tuple[float, float], ...] = ()
    """Areas in m², rising, each with the error of a mean over it as a share of one cylinder's."""

    def lod_m(self, measured: Measured) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            variance_m2 = sum(each.variance_m2 / each.counts for each in measured[:2])
        return _Z95 * (np.sqrt(variance_m2) + self.registration_error_m)

    def with_pose(self, lod_m: Floats, sigma_m: Floats | float) -> Floats:
        """Add the standard error of a fitted pose at each place."""
        return lod_m + _Z95 * sigma_m


@dataclass(frozen=True)
class LearnedLevel(Level):
    weights: list[float] = field(default_factory=list)
    """Of the terms, in the square of the level. With none, there is no level."""
    most_m: float = np.inf
    """The terms raise it no higher. At the rim of what moved, they take the step for roughness."""
    usual_m: float = 0.0
    """That limit does not hold where even the smoother epoch gives a higher level than this."""

    def lod_m(self, measured: Measured) -> Floats:
        terms, weights = Terms.of(measured), self.weights or [np.nan]
        usual = terms.of_smoother().weighted(weights) <= self.usual_m**2
        square_m2 = np.minimum(terms.weighted(weights), np.where(usual, self.most_m**2, np.inf))
        least_m2 = _Z95**2 * (terms.sampling_m2 + self.registration_error_m**2 + _LEAST_M2)
        lod_m = np.sqrt(np.maximum(square_m2, least_m2))
        return np.where(np.isfinite(measured.change_m), lod_m, np.nan)

    def with_pose(self, lod_m: Floats, sigma_m: Floats | float) -> Floats:
        """The stable ground cannot show that error, since the pose was fitted to it."""
        return np.hypot(lod_m, _Z95 * sigma_m)


@dataclass(frozen=True)
class Chance:
    """What error alone could make of a part of the site."""

    radius_m: float
    level: Level
    pose_error: PlaceError | None = None

    @property
    def cylinder_m2(self) -> float:
        return np.pi * self.radius_m**2

    def left_in_mean(self, cylinders: Any) -> Floats:
        """The error of a mean over so many cylinders, as a share of one cylinder's."""
        correlation = self.level.correlation
        return np.sqrt(correlation + (1 - correlation) / np.maximum(cylinders, 1))

    def doubt_of_mean_m(self, level_m: float, area_m2: float) -> float:
        """The half-width of the 95% range of the mean change over an area."""
        left = float(self.left_in_mean(area_m2 / self.cylinder_m2))
        # Error that neighbours share may still average out over a wider area.
        left = min([left, *(share for m2, share in self.level.wide_errors if m2 <= area_m2)])
        return max(level_m * left, _Z95 * self.level.registration_error_m)

    def doubt_of_pose_m(self, place_m: Floats) -> float:
        """The same for a fitted pose at one place, which no area averages out."""
        return float(_Z95 * self.pose_error.sigma_m(place_m[None])[0]) if self.pose_error else 0.0

    def ratio_needed(self, cylinders: Floats, places: float) -> Floats:
        """The ratio of change to level that error hardly reaches, in a group of this size.

        ``places`` is how many separate cylinders the site has.
        """
        # Real error has long tails, so its chance is taken to fall only exponentially.
        tries = np.maximum(places / cylinders, 1)
        return np.log(tries / _FALSE_REGION_CHANCE) / np.log(20) * self.left_in_mean(cylinders)


class Calibration(NamedTuple):
    level: LearnedLevel
    stable: Mask
    """Which of the sample's measured points it took for stable."""
    typical_m: float
    expected_m: float
    """The median size of their change, and what the noise and the passes would make it."""
    unexplained: bool = False
    """The ground that it took for stable differs by much more than the scans' own error."""
    mostly_moved: bool = False
    moved_share: float = 0.0
    uneven: bool = False
    """Some parts of that ground differ much more than others, and may have moved."""


def calibrate(
    xyz_m: Floats,
    normals: Floats,
    measured: Measured,
    radius_m: float,
    registration_error_m: float,
    marked: bool,
) -> Calibration:
    """Learn from a sample in a random order, which is all stable if it is ``marked``."""
    known = np.isfinite(measured.change_m)
    xyz_m, normals, change_m = xyz_m[known], normals[known], measured.change_m[known]
    terms = Terms._make(each[known] for each in Terms.of(measured))
    weights, stable, kept, moved_share, uneven = _fit_stable(xyz_m, change_m, terms, marked)
    ratios = change_m / np.sqrt(np.maximum(weights @ terms, _LEAST_M2))
    correlation = _correlation(xyz_m[kept], normals[kept], ratios[kept], radius_m)
    ground = Terms._make(each[kept] for each in terms)
    scaled, most_m, usual_m = _limits(ground, abs(change_m[kept]), weights)
    # A small part of the site cannot show how the error varies across the rest.
    wide = () if marked or moved_share > 0.5 else _wide_errors(xyz_m[kept], ratios[kept])
    level = LearnedLevel(registration_error_m, correlation, wide, scaled, most_m, usual_m)

    shown = kept if moved_share <= _MOST_MOVED else np.ones_like(kept)
    own_m2 = terms.sampling_m2 + terms.between_passes_m2 + registration_error_m**2
    noise_m2 = np.maximum(terms.roughness_m2, terms.predicted_m2)
    over_expected, over_noise = (
        robust_sigma((change_m / np.sqrt(each + _LEAST_M2))[shown]) for each in (own_m2, noise_m2)
    )
    unexplained = bool(over_expected > _OVER_EXPECTED and over_noise > _OVER_NOISE)
    mostly_moved = not marked and (
        moved_share > _MOST_MOVED
        or (unexplained and (over_noise > _FAR_OVER_NOISE or _is_lopsided(change_m[shown])))
    )
    typical_m, expected_m = np.median(abs(change_m[shown])), np.median(np.sqrt(own_m2[shown]))
    return Calibration(
        level=level,
        stable=stable,
        typical_m=float(typical_m),
        expected_m=float(expected_m / MAD_TO_SIGMA),
        unexplained=unexplained,
        mostly_moved=bool(mostly_moved),
        moved_share=moved_share,
        uneven=uneven,
    )


def _limits(terms: Terms, sizes_m: Floats, weights: Floats) -> tuple[list[float], float, float]:
    """Scale the weights so that 95% of the stable ground is under its level, with the limit."""
    sigmas_m = np.sqrt(np.maximum(terms.weighted(weights), _LEAST_M2))
    roughest = sigmas_m >= np.quantile(sigmas_m, 1 - _ROUGHEST_SHARE)
    most_m = float(np.quantile(sizes_m[roughest], _SHARE))
    smoother_m = np.sqrt(terms.of_smoother().weighted(weights))
    usual_m = np.quantile(smoother_m, _USUAL_SHARE)
    cut = (sizes_m > most_m) & (smoother_m <= usual_m)
    multiple = np.quantile((sizes_m / sigmas_m)[~cut], min(_SHARE / (1 - cut.mean()), 0.99))
    return list(multiple**2 * weights), most_m, float(multiple * usual_m)


def level_without_ground(registration_error_m: float | None) -> LearnedLevel:
    """An epoch's passes cannot show the error that they share, so the user must state it."""
    if registration_error_m is None:
        return LearnedLevel(0.0)
    weights = dict.fromkeys(Terms._fields, 0.0) | {"constant": registration_error_m**2}
    weights |= {"sampling_m2": 1.0, "between_passes_m2": 1.0}
    return LearnedLevel(registration_error_m, weights=[_Z95**2 * each for each in weights.values()])


class _Ground(NamedTuple):
    weights: Floats
    """Of the terms."""
    stable: Mask
    taught: Mask
    """Those of the stable points that gave the weights."""
    moved_share: float
    uneven: bool


def _fit_stable(xyz_m: Floats, change_m: Floats, named: Terms, marked: bool) -> _Ground:
    """Leave out what stands out, and then all but the quiet ground, if there is such."""
    terms = np.transpose(named)
    weights, stable, moved_share = _fit(xyz_m, change_m, terms, marked)
    rows, sigmas_m = np.flatnonzero(stable), np.sqrt(np.maximum(terms @ weights, _LEAST_M2))
    ratios, roughness_m2 = (change_m / sigmas_m)[rows], named.roughness_m2[rows]
    quiet = Quiet() if marked else find_quiet(xyz_m[rows], ratios, roughness_m2, moved_share)
    if quiet.ground is None:
        return _Ground(weights, stable, stable, moved_share, quiet.doubtful)
    taught = stable.copy()
    stable[rows], taught[rows] = quiet.ground, quiet.judged
    # What stands out even there is left in, since the quiet ground flatters the error as it is.
    weights = _fit(xyz_m[taught], change_m[taught], terms[taught], marked=True)[0]
    return _Ground(weights, stable, taught, 1 - (1 - moved_share) * quiet.ground.mean(), False)


def _fit(
    xyz_m: Floats, change_m: Floats, terms: Floats, marked: bool
) -> tuple[Floats, Mask, float]:
    """Return the terms' weights, the stable points, and the share that moved.

    The variance starts too small and grows, since one that starts too large would take movement
    for error and stay there. Scattered outliers are error, and stay in: only a whole neighbourhood
    is left out. The fit is Student's, so that they do not decide the weights.
    """
    near, sizes = nearest_neighbours(xyz_m, _NEIGHBOURS), np.maximum(terms.mean(0), 1e-30)
    squares_m2, moved = change_m**2, np.zeros(len(xyz_m), bool)
    variance_m2 = np.full(len(xyz_m), np.quantile(squares_m2, 0.15) + _LEAST_M2)
    stable, median = ~moved, 1.0
    for _ in range(_ROUNDS):
        check_cancelled()
        if not marked:
            ratios = np.median((change_m / np.sqrt(variance_m2))[near], axis=1)
            moved = abs(ratios) > _MOVED_MEDIANS * median
            stable = moved[near].mean(1) < _RIM_SHARE
            stable = stable if stable.sum() >= FEWEST_POINTS / 2 else np.ones_like(stable)
        for _ in range(2):
            ratios2 = (squares_m2 / variance_m2)[stable]
            design = (terms / sizes)[stable] / variance_m2[stable, None]
            weights = nnls(design, (_FREEDOM + 1) * ratios2 / (_FREEDOM + ratios2))[0] / sizes
            variance_m2 = np.maximum(terms @ weights, _LEAST_M2)
        median = max(float(np.sqrt(np.median((squares_m2 / variance_m2)[stable]))), 0.1)
    return weights, stable, float(moved.mean())


def _is_lopsided(change_m: Floats) -> bool:
    """Error is commonest near zero, and falls on both sides of it."""
    low_m, high_m = np.quantile(abs(change_m), [0.25, 0.75])
    return bool(low_m > 0.6 * high_m or abs(np.sign(change_m).mean()) > 0.6)


def _correlation(xyz_m: Floats, normals: Floats, ratios: Floats, radius_m: float) -> float:
    """Return how much of a large error its nearest neighbour outside the cylinder repeats."""
    size = len(xyz_m)
    while True:
        near = nearest_neighbours(xyz_m[:size], _NEIGHBOURS)
        clear = length(xyz_m[near] - xyz_m[:size, None]) > 2 * radius_m
        if clear.any(1).mean() > 0.5 or size < 4 * FEWEST_POINTS:
            break
        size //= 2
    least, limit = np.quantile(abs(ratios), [0.8, 0.99])
    ratios = ratios.clip(-limit, limit)
    rows = np.flatnonzero(clear.any(1) & (abs(ratios[:size]) > least))
    others = near[rows, clear[rows].argmax(1)]
    products = ratios[rows] * ratios[others] * np.sign(dot(normals[rows], normals[others]))
    total = np.square(ratios[rows]).sum()
    return float(np.clip(products.sum() / total, 0, 1)) if total else 1.0


def _wide_errors(xyz_m: Floats, ratios: Floats) -> tuple[tuple[float, float], ...]:
    """Return ``Level.wide_errors``, from the mean change in patches of the stable ground."""
    ratios = ratios.clip(*np.quantile(ratios, [0.01, 0.99]))
    if not (variance := np.mean(ratios**2)):
        return ()
    apart_m, errors = cdist(xyz_m[:_WIDE_PATCHES], xyz_m), []
    order = apart_m.argsort(1)
    for share in _WIDE_SHARES:
        patches = order[:, : int(share * len(ratios)) + 1]
        radius_m = np.median(np.take_along_axis(apart_m, patches[:, -1:], 1))
        left = np.sqrt(np.mean(ratios[patches].mean(1) ** 2) / variance)
        # The site holds only a few separate patches of this size, so their spread is unsure.
        errors.append((float(np.pi * radius_m**2), float(left * stdtrit(1 / share, 0.975) / _Z95)))
    return tuple(errors)
