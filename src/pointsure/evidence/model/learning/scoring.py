"""How an estimator did on held-out points, beside a constant guess from its training points."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Singles
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.sample import TrainingSample
from pointsure.stats.metrics import ERROR_SCORES, LEVEL, bound_scores, error_scores

Scores = dict[str, float]

_SCORES = (*ERROR_SCORES, "coverage_95", "pinball_ratio", "median_bound_mm")
_MODEL_SCORES = (*_SCORES, "applicable_share", "estimated_within_median", "estimated_within_p95")
_REAL_GAIN = 0.98
"""A model beats the constant guess only if its loss is under this share of the guess's."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Held-out points: what was measured, what the model said, and what a constant would have."""

    truth_mm: Singles
    error_mm: Singles
    bound_mm: Singles
    applicable: NDArray[np.uint8]
    constant_mm: Singles
    constant_bound_mm: Singles
    within_median: Singles
    within_p95: Singles
    """The estimated chance of being within the held-out points' own median, and 95th percentile."""

    @classmethod
    def run(cls, estimator: Estimator, training: TrainingSample, held: TrainingSample) -> "Trial":
        found, known_mm = estimator.estimate(held.features), training.distance_mm
        guesses = (
            known_mm[known_mm < estimator.settings.cut_mm].mean(),
            np.quantile(known_mm, LEVEL),
        )
        chances = [
            estimator.bound.calibration.probability(found["error_p95_mm"], float(tolerance_mm))
            for tolerance_mm in np.quantile(held.distance_mm, [0.5, LEVEL])
        ]
        constants = [np.full(len(held), guess, np.float32) for guess in guesses]
        return cls(held.distance_mm, *found.values(), *constants, *chances)

    @classmethod
    def pool(cls, trials: Sequence["Trial"]) -> "Trial":
        return cls(
            *(np.concatenate([getattr(t, part.name) for t in trials]) for part in fields(cls))
        )

    def scores(self, cut_mm: float) -> Scores:
        """The error is scored on the points under the cut, and the bound on all."""
        return self._scores(self.error_mm, self.bound_mm, cut_mm) | {
            "applicable_share": float(self.applicable.mean()),
            "estimated_within_median": float(self.within_median.mean()),
            "estimated_within_p95": float(self.within_p95.mean()),
        }

    def constant_scores(self, cut_mm: float) -> Scores:
        return self._scores(self.constant_mm, self.constant_bound_mm, cut_mm)

    def _scores(self, error_mm: Singles, bound_mm: Singles, cut_mm: float) -> Scores:
        kept = self.truth_mm < cut_mm
        scores = error_scores(self.truth_mm[kept], error_mm[kept])
        return scores | bound_scores(self.truth_mm, bound_mm, self.constant_bound_mm)


@dataclass(frozen=True)
class Part:
    name: str
    points: int
    model: Scores
    constant: Scores


@dataclass(frozen=True)
class HeldOut:
    """Scores over all the held-out points together, and for each region or pair."""

    left_out: str
    model: Scores
    constant: Scores
    error_beats_constant: bool
    bound_beats_constant: bool
    parts: list[Part]

    def __post_init__(self) -> None:
        for each in (Part("", 0, self.model, self.constant), *self.parts):
            if set(_MODEL_SCORES) - each.model.keys() or set(_SCORES) - each.constant.keys():
                raise ValueError("a held-out score is missing")


def summarise(
    left_out: str, names: Sequence[str], trials: Sequence[Trial], cut_mm: float
) -> HeldOut:
    whole, *parts = (
        Part(name, len(trial.truth_mm), trial.scores(cut_mm), trial.constant_scores(cut_mm))
        for name, trial in zip(["", *names], [Trial.pool(trials), *trials], strict=True)
    )
    wins = beats_constant(whole.model, whole.constant)
    return HeldOut(left_out, whole.model, whole.constant, *wins, parts)


def beats_constant(model: Scores, constant: Scores) -> tuple[bool, bool]:
    """Whether the error does, and whether the bound does."""
    return model["rmse_mm"] < _REAL_GAIN * constant["rmse_mm"], model["pinball_ratio"] < _REAL_GAIN


def no_gain(error_gains: bool, bound_gains: bool) -> str:
    """Say which of a model's estimates are no better than a constant, if any."""
    if error_gains and bound_gains:
        return ""
    if bound_gains:
        return (
            "The model's error_mm did no better than a constant guess on ground that it never "
            "saw, so it tells little of a single point. Its bound did better."
        )
    which = "The model's bound" if error_gains else "The model"
    return (
        f"{which} did no better than a constant guess on ground that it never saw, so it cannot "
        "tell good places from bad ones, and it chooses no region to rescan. The errors may depend "
        "on place and not on shape, as when objects have moved."
    )
