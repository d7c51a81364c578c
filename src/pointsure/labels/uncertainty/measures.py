"""Uncertainty from samples of class probabilities, and neighbourhood spatial aggregation.

After Qi, Yin et al., "Neighborhood Spatial Aggregation MC Dropout for Efficient
Uncertainty-aware Semantic Segmentation in Point Clouds". This module needs no torch.
"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.errors import InputError, check_choice
from pointsure.core.jit import lean_kernel
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.nearest import nearest_neighbours, visit_neighbourhoods
from pointsure.geometry.patch import Patch
from pointsure.labels.grid import Floats, Rows, Singles
from pointsure.labels.settings import (
    DEFAULT_MEASURE,
    MAX_SAMPLES,
    SAMPLES,
    Measure,
)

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
    return np.vstack([p.T, *(spread(p, measure) for measure in MEASURES)]).T


def split(means: Singles, measure: Measure) -> Uncertainty:
    """Split the spread of the mean into the mean spread (aleatoric) and the rest (epistemic)."""
    p = means[:, : -len(MEASURES)]
    total = spread(p, measure)
    # Both measures are concave, so only rounding can put the part above the whole.
    aleatoric = np.minimum(means[:, p.shape[1] + MEASURES.index(measure)], total)
    return Uncertainty(p, total, aleatoric, total - aleatoric)


def average(values: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """Return ``values[rows].mean(1)``, without making ``values[rows]``."""
    values, rows = np.ascontiguousarray(values), np.ascontiguousarray(rows, np.int32)
    means = np.empty((len(rows), values.shape[1]), values.dtype)
    places = np.arange(len(rows), dtype=np.int32)
    run_in_chunks(lambda a, b: _average(values, rows[a:b], places[a:b], means), len(rows), _CHUNK)
    return means


def neighbourhood_means(patch: Patch, values: Singles, samples: int) -> Singles:
    """Average values in tree order over the samples of each of the patch's own rows."""
    if (count := min(samples, len(values))) == 1:
        return patch.by_row(values)
    order, means = patch.order, np.empty((patch.size, values.shape[1]), np.float32)
    visit_neighbourhoods(
        patch.tree, count, lambda own, near: _average(values, near, order[own], means), patch.own
    )
    return means


def add_rows(sums: Singles, rows: Rows, values: Singles, weight: float) -> None:
    """Do ``sums[rows] += weight * values``."""
    _add_rows(sums, rows, np.ascontiguousarray(values.T), np.float32(weight))


@lean_kernel
def _add_rows(sums: Singles, rows: Rows, columns: Singles, weight: np.float32) -> None:
    for i in range(len(rows)):
        total = sums[rows[i]]
        for column in range(len(total)):
            total[column] += weight * columns[column, i]


@lean_kernel
def _average(values: Singles, rows: NDArray[np.int32], places: NDArray[Any], out: Singles) -> None:
    for i in range(len(rows)):
        own, mean = rows[i], out[places[i]]
        for column in range(len(mean)):
            total = np.float32(0)
            for sample in range(len(own)):
                total += values[np.uint64(own[sample]), column]
            mean[column] = total / np.float32(len(own))
