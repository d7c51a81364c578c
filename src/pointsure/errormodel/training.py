"""Training an estimator, and scoring it on points that took no part in that.

Users predict far from where they trained, so the bound is calibrated across four contiguous
regions: each is predicted by a model of the other three.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, zip_longest

import numpy as np
from numpy.typing import NDArray

from pointsure.core.notices import stage, warn
from pointsure.core.threads import map_in_threads, thread_count, use_threads
from pointsure.errormodel import learners
from pointsure.errormodel.applicability import AreaOfApplicability
from pointsure.errormodel.bound import Bound, Quantile, floor_for, log_scale
from pointsure.errormodel.estimator import Estimator
from pointsure.errormodel.sample import Sample, feature_names
from pointsure.errormodel.scoring import HeldOut, Trial, summarise
from pointsure.errormodel.settings import ModelSettings
from pointsure.errormodel.shift import Baseline
from pointsure.errormodel.trees.kernel import TreePredictor
from pointsure.stats.blocks import split_regions

Importance = NDArray[np.float64]
Without = frozenset[int]
Fit = Callable[[], None]

_REGIONS = range(4)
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
    reference_gap_mm: float | None = None
    """How much the gaps between the reference's points add to a distance, in quadrature."""


class CrossFit:
    """Estimators from a sample, or from the sample less one region. They share their fits."""

    def __init__(self, sample: Sample, settings: ModelSettings) -> None:
        self.sample, self.settings = sample, settings
        self.regions = np.empty(len(sample), np.intp)
        for pair in np.unique(sample.pair):
            self.regions[sample.pair == pair] = split_regions(sample.xyz_m[sample.pair == pair])
        self.error_seconds = 0.0
        """How long the error's learner took on the whole sample."""
        self._errors: dict[Without, learners.Fitted] = {}
        self._quantiles: dict[Without, tuple[Quantile, Importance]] = {}

    def fits(self, most_left_out: int) -> list[Fit]:
        """What must run before ``estimator`` can leave out so many regions. The longest lead."""
        counts = range(most_left_out + 2)
        subsets = [frozenset(each) for count in counts for each in combinations(_REGIONS, count)]
        return [
            partial(fit, without)
            for without in subsets
            for fit in (self._fit_error, self._fit_quantile)[len(without) > most_left_out :]
        ]

    def estimator(self, *left_out: int) -> tuple[Estimator, Importance]:
        without, sample, trials = frozenset(left_out), self.sample, []
        for region in sorted(set(_REGIONS) - without):
            held, other = sample[self.regions == region], self._quantiles[without | {region}][0]
            trials.append(other.trial(held.features, held.distance_mm))
        quantile, bound_importance = self._quantiles[without]
        bound = Bound.learn(quantile, *np.concatenate(trials, axis=1))
        error, importance = self._errors[without]
        rows, importance = self._rows(without), (importance + bound_importance) / 2
        area = AreaOfApplicability.learn(
            sample.features[rows], importance, self.regions[rows], self.settings.seed
        )
        baseline = Baseline.learn(sample.features[rows], self.settings, quantile.floor_mm)
        return Estimator(self.settings, TreePredictor(error), bound, area, baseline), importance

    def region_trial(self, region: int) -> Trial:
        held = self.regions == region
        return Trial.run(self.estimator(region)[0], self.sample[~held], self.sample[held])

    def _rows(self, without: Without) -> NDArray[np.intp]:
        rows = np.flatnonzero(~np.isin(self.regions, list(without)))
        return rows[: min(_TRIAL_POINTS, self.settings.sample_size // 3)] if without else rows

    def _fit_error(self, without: Without) -> None:
        start = time.perf_counter()
        self._errors[without] = learners.fit_error(self.sample[self._rows(without)], self.settings)
        if not without:
            self.error_seconds = time.perf_counter() - start

    def _fit_quantile(self, without: Without) -> None:
        sample = self.sample[self._rows(without)]
        floor_mm = floor_for(sample.distance_mm)
        target = log_scale(sample.distance_mm, floor_mm)
        trees, importance = learners.fit_quantile(sample, target, self.settings)
        self._quantiles[without] = Quantile(TreePredictor(trees), floor_mm), importance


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


def train(
    sample: Sample, settings: ModelSettings, names: Sequence[str], gap_mm: float | None = None
) -> tuple[Estimator, Training]:
    """Learn from the sample of the pairs ``names``. Score by leaving out each pair, or region."""
    whole, several = CrossFit(sample, settings), len(names) > 1
    if several:
        rests = [CrossFit(sample[sample.pair != pair], settings) for pair in range(len(names))]
        run_fits("Learning", [each.fits(0) for each in (whole, *rests)], settings)
        trials = [
            Trial.run(rest.estimator()[0], rest.sample, sample[sample.pair == pair])
            for pair, rest in enumerate(rests)
        ]
    else:
        run_fits("Learning", [whole.fits(1)], settings)
        trials = map_in_threads(whole.region_trial, _REGIONS)
        names = [f"region {region + 1}" for region in _REGIONS]
    estimator, importance = whole.estimator()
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
    return estimator, Training(len(sample), pairs, over_cut, held_out, shares, gap_mm)
