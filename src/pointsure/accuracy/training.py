"""Training an estimator, and scoring it on points that took no part in that.

Users predict far from where they trained, so the bound is calibrated across four contiguous
regions: each is predicted by a model of the other three.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.accuracy import learners
from pointsure.accuracy.applicability import Area
from pointsure.accuracy.bound import Bound, Quantile, floor_for, log_scale, residual_table
from pointsure.accuracy.estimator import Estimator
from pointsure.accuracy.sample import Sample, feature_names
from pointsure.accuracy.scoring import HeldOut, Trial, summarise
from pointsure.accuracy.settings import ModelSettings
from pointsure.accuracy.tree_kernel import Predictor
from pointsure.notices import Advance, stage, warn
from pointsure.stats.blocks import split_regions

Importance = NDArray[np.float64]

_REGIONS = 4
_TRIAL_POINTS = 30_000
"""The models that only calibrate or score learn from this many points at most."""
_LISTED_FEATURES = 12


@dataclass(frozen=True)
class Training:
    """What a model learned from, and how it did."""

    points: int
    pairs: int
    over_cut_share: float
    held_out: HeldOut
    importance: dict[str, float]
    """The leading features, each with its share of the gain."""


class CrossFit:
    """Estimators from a sample, or from the sample less one region. They share their trials."""

    def __init__(self, sample: Sample, settings: ModelSettings, advance: Advance) -> None:
        self.sample, self.settings, self._advance = sample, settings, advance
        self.regions = np.empty(len(sample), np.intp)
        for pair in np.unique(sample.pair):
            self.regions[sample.pair == pair] = split_regions(sample.xyz_m[sample.pair == pair])
        self._quantiles: dict[frozenset[int], tuple[Quantile, Importance]] = {}

    def estimator(self, *left_out: int) -> tuple[Estimator, Importance]:
        without, sample = frozenset(left_out), self.sample
        rows = self._rows(without)
        error, importance = learners.fit_error(sample[rows], self.settings)
        self._advance(1)
        residuals = []
        for region in sorted(set(range(_REGIONS)) - without):
            held = sample[self.regions == region]
            trial = self._quantile(without | {region})[0]
            residuals.append(trial.residuals(held.features, held.distance_mm))
        quantile, bound_importance = self._quantile(without)
        importance = (importance + bound_importance) / 2
        area = Area.learn(sample.features[rows], importance, self.regions[rows], self.settings.seed)
        bound = Bound(quantile, residual_table(np.concatenate(residuals)))
        return Estimator(self.settings, Predictor(error), bound, area), importance

    def region_trials(self) -> list[Trial]:
        return [
            Trial.run(self.estimator(region)[0], self.sample[~held], self.sample[held])
            for region in range(_REGIONS)
            for held in [self.regions == region]
        ]

    def _rows(self, without: frozenset[int]) -> NDArray[np.intp]:
        rows = np.flatnonzero(~np.isin(self.regions, list(without)))
        return rows[: min(_TRIAL_POINTS, self.settings.sample_size // 3)] if without else rows

    def _quantile(self, without: frozenset[int]) -> tuple[Quantile, Importance]:
        if without not in self._quantiles:
            sample = self.sample[self._rows(without)]
            floor_mm = floor_for(sample.distance_mm)
            target = log_scale(sample.distance_mm, floor_mm)
            trees, importance = learners.fit_quantile(sample, target, self.settings)
            self._quantiles[without] = Quantile(Predictor(trees), floor_mm), importance
            self._advance(1)
        return self._quantiles[without]


FITS = 2 + _REGIONS
"""How often one estimator advances the progress bar."""


def train(
    sample: Sample, settings: ModelSettings, names: Sequence[str]
) -> tuple[Estimator, Training]:
    """Learn from the sample of the pairs ``names``. Score by leaving out each pair, or region."""
    several = len(names) > 1
    with stage("Learning", FITS + (FITS * len(names) if several else 10)) as advance:
        whole = CrossFit(sample, settings, advance)
        estimator, importance = whole.estimator()
        if several:
            trials = []
            for pair in range(len(names)):
                others, held = sample[sample.pair != pair], sample[sample.pair == pair]
                trials.append(
                    Trial.run(CrossFit(others, settings, advance).estimator()[0], others, held)
                )
        else:
            trials, names = whole.region_trials(), [f"region {n + 1}" for n in range(_REGIONS)]
    over_cut = float(np.mean(sample.distance_mm >= settings.cut_mm))
    if over_cut > 0.2:
        warn(
            f"{over_cut:.0%} of the matched points are over the cut of {settings.cut_mm:g} mm, so "
            "error_mm is too low for them. Decide by the bound, or raise --cut-mm."
        )
    leading = np.argsort(-importance, kind="stable")[:_LISTED_FEATURES]
    shares = {feature_names(settings)[column]: float(importance[column]) for column in leading}
    held_out = summarise("pairs" if several else "regions", names, trials, settings.cut_mm)
    pairs = int(sample.pair.max()) + 1
    return estimator, Training(len(sample), pairs, over_cut, held_out, shares)
