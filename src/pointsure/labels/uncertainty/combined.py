"""The method ``combined``: the label from the point, and the doubt from all that is known of it.

Each point gets its own temperature. That changes no label, and the probabilities, the confidence
and the sets stay true to each other.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.labels.uncertainty.measures import softmax, split
from pointsure.labels.uncertainty.novelty import COLUMNS

CUES = (*COLUMNS, "top_logit", "agreement", "aleatoric", "epistemic")
"""The last three are NSA's: its probability of the label, and the roots of its two parts."""

PRIOR = {
    "distance": 0.06,
    "excess": 0.0,
    "roughness": -0.085,
    "excess_near": 0.07,
    "doubt_near": 0.095,
    "support": 0.03,
    "top_logit": -0.09,
    "agreement": -0.055,
    "aleatoric": 0.055,
    "epistemic": 0.0,
}
"""The weights of the cues start from these, which cross-validation on rooms and tiles gave."""
PRIOR_PULL = 1.5
"""Errors come as whole objects, so a few held-out rooms or blocks say less than their points do."""
_MOST_DEVIATIONS = 20


def cues_of(logits: Singles, means: Singles, context: Singles) -> Singles:
    """Return (cues, n), from points' own logits, NSA's means and the context's ``COLUMNS``."""
    label, parts = logits.argmax(1), split(means, "std")
    rows = np.arange(len(label))
    own = (
        logits[rows, label],
        means[rows, label],
        np.sqrt(parts.aleatoric),
        np.sqrt(parts.epistemic),
    )
    return np.vstack([context.T, *own])


@dataclass(frozen=True)
class Combiner:
    mean: list[float]
    deviation: list[float]
    weights: list[float]
    """The logarithm of a point's temperature rises by this for each standard deviation of a cue."""
    by_label: list[float] = field(default_factory=list)
    """And by this for each class that it may be labelled as, if any is given."""

    def __post_init__(self) -> None:
        terms = np.array([self.mean, self.deviation, self.weights])
        finite = np.isfinite([*terms.ravel(), *self.by_label]).all()
        if terms.shape != (3, len(CUES)) or not finite or terms[1].min() <= 0:
            raise ValueError("the calibration is out of range")

    @classmethod
    def fit(cls, logits: Singles, cues: Singles, truth: Integers) -> Self:
        mean, deviation = cues.mean(1, float).tolist(), (cues.std(1, float) + 1e-3).tolist()
        draft = cls(mean, deviation, [0.0] * len(CUES))
        weights = _fitted_weights(logits, draft._standard(cues).astype(float), truth).tolist()
        return cls(mean, deviation, weights)

    def tempered(self, logits: Singles, cues: Singles) -> Singles:
        """Return the logits, each row divided by its own temperature."""
        weights = np.array(self.weights, np.float32)[:, None]
        logs = (weights * self._standard(cues)).sum(0)
        if self.by_label:
            logs += np.array(self.by_label, np.float32)[logits.argmax(1)]
        return logits * np.exp(-logs.clip(-3, 6))[:, None]

    def with_classes(self, new: Mask) -> Self:
        """Make room for the classes that are new to the model. They get the highest temperature."""
        if not self.by_label:
            return self
        by_label = np.full(len(new), max(self.by_label))
        by_label[~new] = self.by_label
        return replace(self, by_label=by_label.tolist())

    def _standard(self, cues: Singles) -> Singles:
        mean, deviation = np.array([self.mean, self.deviation], np.float32)[..., None]
        return ((cues - mean) / deviation).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _fitted_weights(logits: Singles, standard: Floats, truth: Integers) -> Floats:
    """Fit a logistic model of whether the label is right. A temperature about divides its odds."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    p = np.sort(softmax(logits, 1.0), axis=1).astype(float)
    signed = np.log(p[:, -1] / p[:, :-1].sum(1)) * np.where(logits.argmax(1) == truth, 1, -1)
    inputs = np.vstack([standard, np.ones(len(truth))])
    prior = np.array([*(PRIOR[name] for name in CUES), 0])
    pull = np.r_[[PRIOR_PULL + 50 / len(truth)] * len(CUES), 5 / len(truth)]

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin = signed * np.exp(-np.einsum("i,ij->j", weights, inputs).clip(-3, 6))
        gap, slope = weights - prior, margin * expit(-margin)
        return pull @ gap**2 - log_expit(margin).mean(), 2 * pull * gap + (inputs * slope).mean(1)

    return minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x[:-1]
