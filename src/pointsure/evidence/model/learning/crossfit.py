"""Fitting an estimator, with the trial models that calibrate it.

Users predict far from where they trained. So the site is cut into four contiguous regions, and each
is predicted by a model of the other three. Those predictions calibrate the bound, and show whether
the trees are any better than a constant.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Singles
from pointsure.core.notices import stage
from pointsure.core.threads import map_in_threads, thread_count, use_threads
from pointsure.evidence.model.applicability import AreaOfApplicability
from pointsure.evidence.model.bound import Bound, floor_for, log_scale
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.learning import learners, shrinkage
from pointsure.evidence.model.learning.learners import Fitted
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.shift import Baseline
from pointsure.evidence.model.trees.ensemble import Trees
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.stats.blocks import split_regions
from pointsure.stats.metrics import LEVEL

Without = frozenset[int]
"""The regions that a model leaves out."""
Fit = Callable[[], object]
Predict = Callable[[Without, Singles], Singles]

REGIONS = range(4)
_TRIAL_POINTS = 30_000
"""The models that only calibrate or score learn from this many points at most."""


class Learned(NamedTuple):
    estimator: Estimator
    importance: NDArray[np.float64]
    error_weight: float
    bound_weight: float
    """How much of the trees' prediction is kept. The rest is a constant."""


class CrossFit:
    """Estimators from a sample, or from the sample less one region. They share their fits."""

    def __init__(self, sample: TrainingSample, settings: ModelSettings) -> None:
        self.sample, self.settings = sample, settings
        self.regions = np.empty(len(sample), np.intp)
        for pair in np.unique(sample.pair):
            self.regions[sample.pair == pair] = split_regions(sample.xyz_m[sample.pair == pair])
        self.error_seconds = 0.0
        """How long the error's learner took on the whole sample."""
        self._blocks = learners.block_numbers(sample)
        self._errors: dict[Without, Fitted] = {}
        self._quantiles: dict[Without, Fitted] = {}

    def fits(self, most_left_out: int) -> list[Fit]:
        """What ``learn`` will need, to leave out so many regions. The longest come first."""
        counts = range(most_left_out + 2)
        subsets = [frozenset(each) for count in counts for each in combinations(REGIONS, count)]
        return [
            partial(fit, without)
            for without in subsets
            for fit in (self._error, self._quantile)[len(without) > most_left_out :]
        ]

    def learn(self, *left_out: int) -> Learned:
        without = frozenset(left_out)
        rows = self._rows(without)
        sample, floor_mm = self.sample[rows], self._floor_mm(without)
        quantiles = log_scale(self._held_out(self._quantile_mm, without), floor_mm)
        error, error_weight = self._shrunk_error(without, quantiles)
        bound, bound_weight = self._shrunk_bound(without, quantiles, error_weight)
        importance = (self._error(without).importance + self._quantile(without).importance) / 2
        seed = self.settings.seed
        area = AreaOfApplicability.learn(sample.features, importance, self.regions[rows], seed)
        baseline = Baseline.learn(sample.features, self.settings, floor_mm)
        estimator = Estimator(self.settings, TreePredictor(error), bound, area, baseline)
        return Learned(estimator, importance, error_weight, bound_weight)

    def _shrunk_error(self, without: Without, quantiles: Singles) -> tuple[Trees, float]:
        rows = ~np.isnan(quantiles) & (self.sample.distance_mm < self.settings.cut_mm)
        distance_mm, weight = self.sample.distance_mm[rows], 1.0
        # The bound's trials mostly settle it, which saves trials of the error's own.
        if not shrinkage.follows_shape(distance_mm, quantiles[rows]):
            held_out_mm = self._held_out(self._error_mm, without)[rows]
            weight = shrinkage.error_weight(distance_mm, held_out_mm, self._blocks[rows])
        constant_mm = (1 - weight) * float(distance_mm.mean())
        return self._error(without).trees.blended(weight, constant_mm), weight

    def _shrunk_bound(
        self, without: Without, quantiles: Singles, error_weight: float
    ) -> tuple[Bound, float]:
        rows, floor_mm = ~np.isnan(quantiles), self._floor_mm(without)
        distance_mm, held_out = self.sample.distance_mm[rows], quantiles[rows]
        weight = shrinkage.bound_weight(
            distance_mm, held_out, floor_mm, self._blocks[rows], error_weight
        )
        target = log_scale(distance_mm, floor_mm)
        constant = (1 - weight) * float(np.quantile(target, LEVEL))
        trees = self._quantile(without).trees.blended(weight, constant)
        held_out = weight * held_out + constant
        return Bound.learn(trees, floor_mm, held_out, target - held_out), weight

    def _held_out(self, predict: Predict, without: Without) -> Singles:
        """Predict each region by a model that left it out as well. The others get NaN."""
        predicted_mm = np.full(len(self.sample), np.nan, np.float32)
        for region in set(REGIONS) - without:
            rows = self.regions == region
            predicted_mm[rows] = predict(without | {region}, self.sample.features[rows])
        return predicted_mm

    def _error_mm(self, without: Without, features: Singles) -> Singles:
        return TreePredictor(self._error(without).trees)(features)

    def _quantile_mm(self, without: Without, features: Singles) -> Singles:
        predicted = TreePredictor(self._quantile(without).trees)(features)
        return (np.exp(predicted) - self._floor_mm(without)).clip(0)

    def _rows(self, without: Without) -> NDArray[np.intp]:
        rows = np.flatnonzero(~np.isin(self.regions, list(without)))
        return rows[: min(_TRIAL_POINTS, self.settings.sample_size // 3)] if without else rows

    def _floor_mm(self, without: Without) -> float:
        return floor_for(self.sample.distance_mm[self._rows(without)])

    def _error(self, without: Without) -> Fitted:
        if without not in self._errors:
            start, sample = time.perf_counter(), self.sample[self._rows(without)]
            self._errors[without] = learners.fit_error(sample, self.settings)
            if not without:
                self.error_seconds = time.perf_counter() - start
        return self._errors[without]

    def _quantile(self, without: Without) -> Fitted:
        if without not in self._quantiles:
            sample = self.sample[self._rows(without)]
            target = log_scale(sample.distance_mm, self._floor_mm(without))
            self._quantiles[without] = learners.fit_quantile(sample, target, self.settings)
        return self._quantiles[without]


def run_fits(title: str, plans: Sequence[Sequence[Fit]], settings: ModelSettings) -> None:
    """Run the fits side by side, each on its share of the threads.

    XGBoost's own threads wait for each other at every node, which is slow on a busy machine.
    """
    fits = [fit for turn in zip_longest(*plans) for fit in turn if fit]
    threads = thread_count()
    workers = 1 if settings.device == "cuda" else min(threads, 2 * len(plans), len(fits))
    with stage(title, len(fits)) as advance, use_threads(workers):

        def run(fit: Fit) -> None:
            with use_threads(threads // workers):
                fit()
            advance(1)

        map_in_threads(run, fits)
