"""From a network's logits to calibrated probabilities and sets. This module needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.labels.grid import Flags, Singles
from pointsure.labels.uncertainty.measures import MEASURES, average, with_spreads

_TIE = 1e-3
"""Probabilities that are this close to an even share rule no class out."""


@dataclass(frozen=True)
class LogitSamples:
    """Each point's samples are one row of ``samples``, which names rows of ``logits``."""

    logits: Singles
    samples: NDArray[Any]


@dataclass(frozen=True)
class Estimates:
    """What a method says of some points."""

    means: Singles
    """The rows of ``combine``, which give the three uncertainties."""
    probabilities: Singles
    novelty: Singles | None = None
    applicable: Flags | None = None

    @classmethod
    def of(cls, means: Singles) -> Self:
        return cls(means, means[:, : -len(MEASURES)])


@dataclass(frozen=True)
class LabelCalibration:
    temperature: float = 1.0
    least_probability: float = 0.0
    """A set holds the classes that are at least this likely, and always the likeliest."""
    least_by_class: list[float] | None = None
    """The same for each class, and used in its place. The first release's models lack it."""

    def __post_init__(self) -> None:
        least = [self.least_probability, *(self.least_by_class or ())]
        if not (0 < self.temperature < np.inf and all(0 <= each <= 1 for each in least)):
            raise ValueError("the calibration is out of range")

    def sets(self, probabilities: Singles) -> NDArray[np.bool_]:
        """Return (n, classes): which classes are in each point's set."""
        top = probabilities.max(1, keepdims=True)
        even = top <= 1 / probabilities.shape[1] + _TIE
        least = np.array(self.least_by_class or self.least_probability, np.float32)
        return even | (probabilities >= least) | (probabilities == top)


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
