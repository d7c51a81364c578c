"""A temperature and conformal thresholds from held-out points, and their honest scores."""

import math

import numpy as np

from pointsure.labels.evaluation.scores import MainScores, ScoreCounts
from pointsure.labels.grid import Floats, Rows, Singles
from pointsure.labels.settings import SET_COVERAGE
from pointsure.labels.uncertainty.estimates import (
    Estimates,
    LabelCalibration,
    LogitSamples,
    combine,
)
from pointsure.stats.metrics import conformal_quantile

_LOG_TEMPERATURES = np.linspace(-1.2, 2.0, 11)
_PRIOR_POINTS = 5
"""A pull towards a temperature of 1, which matters only when labels are very few."""
_ALWAYS_IN_SET = 0.05
"""To leave out a class that is this likely would break the 95% at that very point."""
_CLASS_POINTS, _RARITY = 100, 0.15
_LOWEST_LIMIT = 0.005
"""Without it, one mislabelled object would put its class in nearly every set."""


def calibrate(
    draws: list[LogitSamples],
    truth: Rows,
    half: Rows,
    classes: Rows,
    earlier: LabelCalibration | None = None,
) -> tuple[LabelCalibration, MainScores]:
    """Calibrate on all the points. Score each ``half`` (0 or 1) as calibrated on the other.

    A few new labels may be easy ones. So an ``earlier`` model's temperature is never lowered, and
    a class with too few points keeps its limit.
    """
    rows = np.arange(len(truth))

    def means(temperature: float) -> Singles:
        return combine(draws, temperature)

    def brier(temperature: float) -> Singles:
        # The log loss is ruled by a few confident errors, and leaves all the rest too unsure.
        p = means(temperature)[:, : len(classes)]
        return (p**2).sum(1) - 2 * p[rows, truth]

    losses = np.array([brier(math.exp(t)) for t in _LOG_TEMPERATURES])

    def fit(used: Rows) -> tuple[LabelCalibration, Singles]:
        temperature = _best_temperature(losses[:, used].sum(1, dtype=float))
        fitted = means(temperature := max(temperature, earlier.temperature if earlier else 0))
        common, limits = set_limits(fitted[used, truth[used]], truth[used], len(classes))
        if earlier and earlier.least_by_class:
            few = np.bincount(truth[used], minlength=len(classes)) < _CLASS_POINTS
            limits = np.where(few, earlier.least_by_class, limits).tolist()
        return LabelCalibration(temperature, common, limits), fitted

    tally = ScoreCounts(classes)
    for side in (0, 1):
        calibration, fitted = fit(rows[half != side])
        tally.add(Estimates.of(fitted[half == side]), truth[half == side], calibration)
    return fit(rows)[0], tally.headline()


def _best_temperature(losses: Floats) -> float:
    """Return the lowest point of the parabola through the best three of the grid."""
    losses = losses + _PRIOR_POINTS * _LOG_TEMPERATURES**2
    best = int(np.clip(losses.argmin(), 1, len(losses) - 2))
    near = slice(best - 1, best + 2)
    fine = np.linspace(_LOG_TEMPERATURES[best - 1], _LOG_TEMPERATURES[best + 1], 129)
    curve = np.polyval(np.polyfit(_LOG_TEMPERATURES[near], losses[near], 2), fine)
    return math.exp(fine[curve.argmin()])


def set_limits(true_probability: Singles, truth: Rows, classes: int) -> tuple[float, list[float]]:
    """Return the least probability in a set, for all classes together and for each.

    A class's limit holds its own coverage. Held-out points come as a few whole objects, which may
    be easy ones, so the limit is also lowered with the class's rarity.
    """
    common = min(_least_probability(true_probability), _ALWAYS_IN_SET)
    counts = np.bincount(truth, minlength=classes)
    limits = _RARITY * np.sqrt(counts / len(truth))
    for code in np.flatnonzero(counts >= _CLASS_POINTS):
        limits[code] = min(limits[code], _least_probability(true_probability[truth == code]))
    return common, np.minimum(np.maximum(limits, _LOWEST_LIMIT), common).tolist()


def _least_probability(true_probability: Singles) -> float:
    """Return the probability that 95% of true classes reach, with the finite-sample margin."""
    if (len(true_probability) + 1) * (1 - SET_COVERAGE) < 1:  # Too few to rule any class out.
        return 0.0
    return min(-conformal_quantile(-true_probability, SET_COVERAGE), 1.0)
