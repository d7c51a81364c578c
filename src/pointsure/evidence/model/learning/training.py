"""Training an estimator, and scoring it on points that took no part in that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointsure.core.errors import option
from pointsure.core.notices import warn
from pointsure.core.threads import map_in_threads
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.learning.crossfit import REGIONS, CrossFit, run_fits
from pointsure.evidence.model.learning.scoring import HeldOut, Trial, no_gain, summarise
from pointsure.evidence.model.sample import TrainingSample, feature_names
from pointsure.evidence.model.settings import ModelSettings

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
    reference_gap_mm: float | None
    """How much the gaps between the reference's points add to a distance, in quadrature."""
    error_weight: float
    bound_weight: float
    """How much of the trees' prediction is kept, from 0 to 1. The rest is a constant."""
    drift_mm: float
    """The drift along the normal that its distances already hold, as a root mean square."""

    @property
    def bound_gains(self) -> bool:
        """Whether the bound tells good places from bad ones."""
        return self.held_out.bound_beats_constant and self.bound_weight > 0

    @property
    def caution(self) -> str:
        """Sentences on a model that is no better than a constant, or nothing."""
        error_gains = self.held_out.error_beats_constant and self.error_weight > 0
        return no_gain(error_gains, self.bound_gains)


def train(
    sample: TrainingSample,
    settings: ModelSettings,
    names: Sequence[str],
    gap_mm: float | None = None,
    drift_mm: float = 0.0,
) -> tuple[Estimator, Training]:
    """Learn from the sample of the pairs ``names``. Score by leaving out each pair, or region."""
    whole, several = CrossFit(sample, settings), len(names) > 1

    def region_trial(region: int) -> Trial:
        held = whole.regions == region
        return Trial.run(whole.learn(region).estimator, sample[~held], sample[held])

    if several:
        rests = [CrossFit(sample[sample.pair != pair], settings) for pair in range(len(names))]
        run_fits("Learning", [each.fits(0) for each in (whole, *rests)], settings)
        trials = [
            Trial.run(rest.learn().estimator, rest.sample, sample[sample.pair == pair])
            for pair, rest in enumerate(rests)
        ]
    else:
        run_fits("Learning", [whole.fits(1)], settings)
        trials = map_in_threads(region_trial, REGIONS)
        names = [f"region {region + 1}" for region in REGIONS]
    estimator, importance, error_weight, bound_weight = whole.learn()
    over_cut = float(np.mean(sample.distance_mm >= settings.cut_mm))
    if over_cut > 0.2:
        warn(
            f"{over_cut:.0%} of the matched points are over the cut of {settings.cut_mm:g} mm, so "
            f"error_mm is too low for them. Decide by the bound, or raise {option('cut_mm')}."
        )
    leading = np.argsort(-importance, kind="stable")[:_LISTED_FEATURES]
    shares = {feature_names(settings)[column]: float(importance[column]) for column in leading}
    held_out = summarise("pairs" if several else "regions", names, trials, settings.cut_mm)
    pairs = int(sample.pair.max()) + 1
    training = Training(
        len(sample), pairs, over_cut, held_out, shares, gap_mm, error_weight, bound_weight, drift_mm
    )
    if training.caution:
        warn(training.caution)
    return estimator, training
