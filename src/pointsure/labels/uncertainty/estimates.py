"""From a network's logits to calibrated probabilities and sets. This module needs no torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.uncertainty.measures import MEASURES, average, with_spreads

_TIE = 1e-3
"""Probabilities that are this close to an even share rule no class out."""


@dataclass(frozen=True)
class LogitSamples:
    """One pass over some of the points wanted."""

    places: Rows | slice
    """Which of the wanted points these are."""
    logits: Singles
    samples: NDArray[Any] | None = None
    """For NSA, each point's samples are these rows of ``logits``. Otherwise it has one row."""
    weight: float = 1.0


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
        even = probabilities.max(1, keepdims=True) <= 1 / probabilities.shape[1] + _TIE
        members = even | (probabilities >= self.least_probability)
        members[np.arange(len(members)), probabilities.argmax(1)] = True
        return members


def combine(
    draws: Iterable[LogitSamples], points: int, classes: int, temperature: float
) -> Singles:
    """Return each point's mean, over its samples, of the probabilities and their spreads."""
    means = np.zeros((points, classes + len(MEASURES)), np.float32)
    for draw in draws:
        rows = with_spreads(softmax(draw.logits, temperature))
        if draw.samples is not None:
            rows = average(rows, draw.samples)
        rows *= np.float32(draw.weight)
        means[draw.places] += rows
    return means


def evened(probabilities: Singles) -> Singles:
    """Make all classes equally likely, but for a trace that keeps their order."""
    return probabilities * _TIE / 2 + (1 - _TIE / 2) / probabilities.shape[1]


def softmax(logits: Singles, temperature: float) -> Singles:
    p = np.empty_like(logits)

    def fill(start: int, stop: int) -> None:
        # With classes as rows, NumPy reduces along long runs of memory, several times faster.
        part = np.ascontiguousarray(logits[start:stop].T)
        part = np.exp(np.maximum((part - part.max(0)) / np.float32(temperature), -60))
        p[start:stop] = (part / part.sum(0)).T

    run_in_chunks(fill, len(p), 8192)
    return p
