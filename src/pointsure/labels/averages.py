"""Means over each point's samples or neighbours, without an array that holds them all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.core.errors import InputError
from pointsure.core.jit import lean_kernel
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.index import nearest_neighbours, visit_neighbourhoods
from pointsure.geometry.patch import Patch
from pointsure.labels.settings import MAX_SAMPLES

_CHUNK = 16384


def sample_rows(xyz_m: Floats, samples: int) -> NDArray[Any]:
    """Return the rows of each point's samples: itself, then its nearest neighbours."""
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"samples is {samples}; give a value from 1 to {MAX_SAMPLES}.")
    if not len(xyz_m):
        return np.empty((0, samples), np.int32)
    return nearest_neighbours(xyz_m, min(samples, len(xyz_m)))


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


def add_rows(sums: Singles, rows: Integers, values: Singles, weight: float) -> None:
    """Do ``sums[rows] += weight * values``."""
    _add_rows(sums, rows, np.ascontiguousarray(values.T), np.float32(weight))


@lean_kernel
def _add_rows(sums: Singles, rows: Integers, columns: Singles, weight: np.float32) -> None:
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
