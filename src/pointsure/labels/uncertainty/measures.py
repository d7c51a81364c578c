"""From samples of a network's logits to calibrated probabilities, uncertainties and sets.

Neighbourhood spatial aggregation is after Qi, Yin et al., "Neighborhood Spatial Aggregation MC
Dropout for Efficient Uncertainty-aware Semantic Segmentation in Point Clouds".
This module needs no torch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats, Mask, Singles
from pointsure.core.errors import InputError, check_choice
from pointsure.labels.averages import average, sample_rows
from pointsure.labels.settings import DEFAULT_MEASURE, SAMPLES, Measure

MEASURES: tuple[Measure, ...] = get_args(Measure)

ALWAYS_IN_SET = 0.05
"""To leave out a class that is this likely would break the 95% at that very point."""
_TIE = 1e-3
"""Probabilities that are this close to an even share rule no class out."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Each point's mean probabilities, shape (n, classes), and its uncertainties, shape (n,)."""

    probabilities: Singles
    total: Singles
    aleatoric: Singles
    epistemic: Singles


def nsa_aggregate(
    probabilities: ArrayLike,
    xyz_m: ArrayLike,
    *,
    samples: int = SAMPLES,
    measure: Measure = DEFAULT_MEASURE,
) -> Uncertainty:
    """Turn one pass of any network, run with dropout on, into uncertainties.

    ``probabilities`` is (n, classes) and ``xyz_m`` (n, 3): arrays or tensors. A point's samples
    are its own row and those of its ``samples - 1`` nearest neighbours. ``measure`` is "pe"
    (entropy, in nats) or "std" (variance, from 0 to 1). Dropout must draw a mask for each point.
    """
    check_choice("measure", measure, MEASURES)
    p = np.asarray(as_array(probabilities), np.float32, order="C")
    if p.ndim != 2:
        raise InputError(f"probabilities has shape {p.shape}; pass (n, classes).")
    if not ((p >= 0).all() and (abs(p.sum(1) - 1) < 0.02).all()):
        raise InputError("The rows are not probabilities that sum to 1. Apply a softmax first.")
    neighbours = sample_rows(checked_xyz(xyz_m, (len(p), 3)), samples)
    return split(average(with_spreads(p), neighbours), measure)


def as_array(values: Any) -> Any:
    return values.detach().cpu().double().numpy() if hasattr(values, "detach") else values


def checked_xyz(xyz_m: ArrayLike, shape: tuple[int, ...]) -> Floats:
    xyz = np.asarray(as_array(xyz_m), np.float64)
    if xyz.shape != shape:
        raise InputError(f"xyz_m has shape {xyz.shape}; pass {shape}, one row per point.")
    if not np.isfinite(xyz).all():
        raise InputError("xyz_m holds NaN or infinity. Leave those points out.")
    return xyz


def spread(p: Singles, measure: Measure) -> Singles:
    """Return each row's entropy (pe), or the trace of its categorical covariance (std)."""
    if measure == "std":
        return np.maximum(1 - np.einsum("ij,ij->i", p, p), 0)
    return np.maximum(-np.einsum("ij,ij->i", p, np.log(np.maximum(p, np.float32(1e-30)))), 0)


def with_spreads(p: Singles) -> Singles:
    """Append each measure's spread. The mean of such rows over samples is all ``split`` needs."""
    return np.vstack([p.T, *(spread(p, measure) for measure in MEASURES)]).T


def split(means: Singles, measure: Measure) -> Uncertainty:
    """Split the spread of the mean into the mean spread (aleatoric) and the rest (epistemic)."""
    p = means[:, : -len(MEASURES)]
    total = spread(p, measure)
    # Both measures are concave, so only rounding can put the part above the whole.
    aleatoric = np.minimum(means[:, p.shape[1] + MEASURES.index(measure)], total)
    return Uncertainty(p, total, aleatoric, total - aleatoric)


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
    applicable: Mask | None = None

    @classmethod
    def of(cls, means: Singles) -> Self:
        return cls(means, means[:, : -len(MEASURES)])


@dataclass(frozen=True)
class LabelCalibration:
    temperature: float
    least_by_class: list[float]
    """A set holds the classes that are at least this likely, and always the likeliest."""

    def __post_init__(self) -> None:
        shares = all(0 <= each <= 1 for each in self.least_by_class)
        if not (0 < self.temperature < np.inf and shares):
            raise ValueError("the calibration is out of range")

    def sets(self, probabilities: Singles) -> NDArray[np.bool_]:
        """Return (n, classes): which classes are in each point's set."""
        top = probabilities.max(1, keepdims=True)
        even = top <= 1 / probabilities.shape[1] + _TIE
        least = np.array(self.least_by_class, np.float32)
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
