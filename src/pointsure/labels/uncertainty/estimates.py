"""From a network's logits to calibrated probabilities and sets. This module needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.labels.grid import Singles
from pointsure.labels.uncertainty.measures import average, with_spreads

_TIE = 1e-3
"""Probabilities that are this close to an even share rule no class out."""


@dataclass(frozen=True)
class LogitSamples:
    """Each point's samples are one row of ``samples``, which names rows of ``logits``."""

    logits: Singles
    samples: NDArray[Any]


@dataclass(frozen=True)
class LabelCalibration:
    temperature: float = 1.0
    least_probability: float = 0.0
    """A set holds the classes that are at least this likely, and always the likeliest."""

    def __post_init__(self) -> None:
        if not (0 < self.temperature < np.inf and 0 <= self.least_probability <= 1):
            raise ValueError("the calibration is out of range")

    def sets(self, probabilities: Singles) -> NDArray[np.bool_]:
        """Return (n, classes): which classes are in each point's set."""
        top = probabilities.max(1, keepdims=True)
        even = top <= 1 / probabilities.shape[1] + _TIE
        return even | (probabilities >= np.minimum(top, self.least_probability))


def combine(parts: Iterable[LogitSamples], temperature: float) -> Singles:
    """Return each point's mean, over its samples, of the probabilities and their spreads."""
    return np.concatenate(
        [average(with_spreads(softmax(each.logits, temperature)), each.samples) for each in parts]
    )


def evened(probabilities: Singles) -> Singles:
    """Make all classes equally likely, but for a trace that keeps their order."""
    return probabilities * _TIE / 2 + (1 - _TIE / 2) / probabilities.shape[1]


def softmax(logits: Singles, temperature: float) -> Singles:
    # With classes as rows, NumPy reduces along long runs of memory, several times faster.
    p = logits.T.copy()
    p -= p.max(0)
    p /= np.float32(temperature)
    np.exp(np.maximum(p, -60, out=p), out=p)
    p /= p.sum(0)
    return p.T
