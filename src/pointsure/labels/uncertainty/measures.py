"""Uncertainty from samples of class probabilities, and neighbourhood spatial aggregation.

After Qi, Yin et al., "Neighborhood Spatial Aggregation MC Dropout for Efficient
Uncertainty-aware Semantic Segmentation in Point Clouds". This module needs no torch.
"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.errors import InputError, check_choice
from pointsure.core.jit import kernel
from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import Floats, Singles
from pointsure.labels.settings import (
    DEFAULT_MEASURE,
    MAX_SAMPLES,
    SAMPLES,
    Measure,
)
from pointsure.spatial.nearest import nearest_neighbours

MEASURES: tuple[Measure, ...] = get_args(Measure)
_CHUNK = 16384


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


def sample_rows(xyz_m: Floats, samples: int) -> NDArray[Any]:
    """Return the rows of each point's samples: itself, then its nearest neighbours."""
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"samples is {samples}; give a value from 1 to {MAX_SAMPLES}.")
    if not len(xyz_m):
        return np.empty((0, samples), np.int32)
    return nearest_neighbours(xyz_m, min(samples, len(xyz_m)))


def spread(p: Singles, measure: Measure) -> Singles:
    """Return each row's entropy (pe), or the trace of its categorical covariance (std)."""
    if measure == "std":
        return np.maximum(1 - np.einsum("ij,ij->i", p, p), 0)
    return np.maximum(-np.einsum("ij,ij->i", p, np.log(np.maximum(p, np.float32(1e-30)))), 0)


def with_spreads(p: Singles) -> Singles:
    """Append each measure's spread. The mean of such rows over samples is all ``split`` needs."""
    rows = np.empty((len(p), p.shape[1] + len(MEASURES)), np.float32)

    def fill(start: int, stop: int) -> None:
        rows[start:stop, : p.shape[1]] = p[start:stop]
        for column, measure in enumerate(MEASURES, p.shape[1]):
            rows[start:stop, column] = spread(p[start:stop], measure)

    run_in_chunks(fill, len(p), _CHUNK)
    return rows


def split(means: Singles, measure: Measure) -> Uncertainty:
    """Split the spread of the mean into the mean spread (aleatoric) and the rest (epistemic)."""
    p = means[:, : -len(MEASURES)]
    total = np.empty(len(p), np.float32)
    run_in_chunks(lambda a, b: np.copyto(total[a:b], spread(p[a:b], measure)), len(p), _CHUNK)
    # Both measures are concave, so only rounding can put the part above the whole.
    aleatoric = np.minimum(means[:, p.shape[1] + MEASURES.index(measure)], total)
    return Uncertainty(p, total, aleatoric, total - aleatoric)


def average(values: Singles, rows: NDArray[Any]) -> Singles:
    """Return ``values[rows].mean(1)``, without making ``values[rows]``."""
    rows = np.ascontiguousarray(rows, np.int32)
    means = np.zeros((len(rows), values.shape[1]), np.float32)
    run_in_chunks(lambda a, b: _average(values, rows[a:b], means[a:b]), len(rows), _CHUNK)
    return means


@kernel
def _average(values: Singles, rows: NDArray[np.int32], means: Singles) -> None:
    for i in range(len(rows)):
        mean = means[i]
        for row in rows[i]:
            sample = values[row]
            for column in range(len(mean)):
                mean[column] += sample[column]
        for column in range(len(mean)):
            mean[column] /= np.float32(rows.shape[1])
