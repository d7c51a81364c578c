"""The method ``combined``: the label from the point, and the doubt from all that is known of it.

Each point gets its own temperature. That changes no label, and the probabilities, the confidence
and the sets stay true to each other.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pointsure.core.notices import warn
from pointsure.labels.grid import Floats, Rows, Singles
from pointsure.labels.uncertainty.context import COLUMNS
from pointsure.labels.uncertainty.estimates import softmax
from pointsure.labels.uncertainty.measures import split

CUES = (*COLUMNS, "top_logit", "agreement", "aleatoric", "epistemic")
"""The last three are NSA's: its probability of the label, and the roots of its two parts."""
APPLICABLE_SHARE = 0.98
"""The share of the held-out points that count as applicable."""
FAMILIAR_SHARE = 0.8
"""A scan with a smaller share of applicable points is unlike the training data."""

PRIOR = (0.07, 0.04, -0.11, 0.12, 0.09, 0.05, -0.15, -0.06, 0.07, 0.0)
"""The weights of the cues start from these, which cross-validation on rooms and tiles gave."""
PRIOR_PULL = 0.3
"""Errors come as whole objects, so a few held-out rooms or blocks say less than their points do."""
_LOGIT_WEIGHT = 0.5
_MOST_DEVIATIONS = 20


def warn_if_unfamiliar(name: str, applicable_share: float) -> None:
    if applicable_share < FAMILIAR_SHARE:
        warn(
            f"{name} is unlike the model's training data: only {applicable_share:.0%} of its "
            "points resemble what the model learned from (label_applicable). Its labels may be "
            "wrong, however confident. Check its units, or label a part and train again."
        )


def cues_of(logits: Singles, means: Singles, surroundings: Singles) -> Singles:
    """Return (cues, n), from points' own logits, NSA's means and the context's ``COLUMNS``."""
    label, parts = logits.argmax(1), split(means, "std")
    rows = np.arange(len(label))
    own = (
        logits[rows, label],
        means[rows, label],
        np.sqrt(parts.aleatoric),
        np.sqrt(parts.epistemic),
    )
    return np.vstack([surroundings.T, *own])


@dataclass(frozen=True)
class Combiner:
    mean: list[float]
    deviation: list[float]
    weights: list[float]
    """The logarithm of a point's temperature rises by this for each standard deviation of a cue."""
    novelty_scale: tuple[float, float] = (0.0, 1.0)
    novelty_limit: float = 0.0

    def __post_init__(self) -> None:
        terms = np.array([self.mean, self.deviation, self.weights])
        numbers = [*terms.ravel(), *self.novelty_scale, self.novelty_limit]
        valid = terms.shape == (3, len(CUES)) and np.isfinite(numbers).all()
        if not valid or min(*self.deviation, self.novelty_scale[1]) <= 0:
            raise ValueError("the calibration is out of range")

    @classmethod
    def fit(cls, logits: Singles, cues: Singles, truth: Rows) -> Self:
        mean, deviation = cues.mean(1, float).tolist(), (cues.std(1, float) + 1e-3).tolist()
        draft = cls(mean, deviation, [0.0] * len(CUES))
        weights = _fitted_weights(logits, draft._standard(cues).astype(float), truth).tolist()
        # The cues start with the surroundings.
        novelty = draft.novelty(logits, cues.T).astype(float)
        scale = float(np.median(novelty)), float(novelty.std() + 1e-3)
        return cls(mean, deviation, weights, scale).admitting(logits, cues.T)

    def admitting(self, logits: Singles, surroundings: Singles) -> Self:
        """Raise the limit of novelty until nearly all of these points are applicable."""
        limit = float(np.quantile(self.novelty(logits, surroundings), APPLICABLE_SHARE))
        return replace(self, novelty_limit=max(limit, self.novelty_limit))

    def tempered(self, logits: Singles, cues: Singles) -> Singles:
        """Return the logits, each row divided by its own temperature."""
        weights = np.array(self.weights, np.float32)[:, None]
        return logits * np.exp(-(weights * self._standard(cues)).sum(0).clip(-3, 6))[:, None]

    def novelty(self, logits: Singles, surroundings: Singles) -> Singles:
        """Return how unfamiliar each point is, in standard deviations of the held-out points."""
        given = {"distance": surroundings[:, CUES.index("distance")], "top_logit": logits.max(1)}
        places, (middle, width) = map(CUES.index, given), self.novelty_scale
        distance, top = (
            (values - self.mean[n]) / self.deviation[n]
            for n, values in zip(places, given.values(), strict=True)
        )
        # A network can be very sure far from its data, so a high logit takes little off.
        return (distance - _LOGIT_WEIGHT * np.minimum(top, 1) - middle) / width

    def _standard(self, cues: Singles) -> Singles:
        mean, deviation = np.array([self.mean, self.deviation], np.float32)[..., None]
        return ((cues - mean) / deviation).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _fitted_weights(logits: Singles, standard: Floats, truth: Rows) -> Floats:
    """Fit a logistic model of whether the label is right. A temperature about divides its odds."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    p = np.sort(softmax(logits, 1.0), axis=1).astype(float)
    signed = np.log(p[:, -1] / p[:, :-1].sum(1)) * np.where(logits.argmax(1) == truth, 1, -1)
    inputs = np.vstack([standard, np.ones(len(truth))])
    prior = np.array([*PRIOR, 0])
    pull = np.r_[[PRIOR_PULL + 50 / len(truth)] * len(CUES), 5 / len(truth)]

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin = signed * np.exp(-np.einsum("i,ij->j", weights, inputs).clip(-3, 6))
        gap, slope = weights - prior, margin * expit(-margin)
        return pull @ gap**2 - log_expit(margin).mean(), 2 * pull * gap + (inputs * slope).mean(1)

    return minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x[:-1]
