"""The distribution of many distances, gathered chunk by chunk in fixed memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.tally import Tally

_DROPPED_BITS = 13
"""Bins are float32 numbers cut to ten bits of mantissa, so they are under 0.1% wide."""
_BINS = 2 ** (31 - _DROPPED_BITS)
_HISTOGRAM_BINS = 50


@dataclass(frozen=True)
class Histogram:
    edges_mm: list[float]
    counts: list[int]
    below: int
    above: int


@dataclass(frozen=True)
class Statistics:
    """Of the size of the distances. Only the last three entries heed their sign."""

    points: int
    mean_mm: float
    rmse_mm: float
    median_mm: float
    p95_mm: float
    p99_mm: float
    max_mm: float
    signed_mean_mm: float
    signed_std_mm: float
    histogram: Histogram


class Distribution(Tally):
    """Counts and moments are exact, and percentiles are right to 0.1%. NaN is left out."""

    summed = ("_sums", "points")

    def __init__(self) -> None:
        self._bins, self._counts = np.empty((2, 0), np.int64)
        """The bins that hold values, in order: those of positive values, then negative ones."""
        self._sums, self._largest = np.zeros(3), 0.0
        self.points = 0

    def add(self, values_mm: ArrayLike) -> None:
        values = np.asarray(values_mm, np.float32)
        values = values[np.isfinite(values)]
        if not len(values):
            return
        bins = values.view(np.uint32) >> _DROPPED_BITS
        if len(bins) < _BINS // 4:
            bins, counts = np.unique(bins, return_counts=True)
        else:
            counts = np.bincount(bins)
            counts = counts[bins := np.flatnonzero(counts)]
        self._count(bins.astype(np.int64), counts)
        sizes = abs(values)
        self._sums += [
            part.sum(dtype=float) for part in (values, sizes, np.square(sizes, dtype=float))
        ]
        self._largest = max(self._largest, float(sizes.max()))
        self.points += len(values)

    def __iadd__(self, other: Self) -> Self:
        self._count(other._bins, other._counts)
        self._largest = max(self._largest, other._largest)
        return super().__iadd__(other)

    def _count(self, bins: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        if not len(self._bins):
            self._bins, self._counts = bins.copy(), counts.copy()
            return
        places = np.searchsorted(self._bins, bins)
        new = self._bins.take(places, mode="clip") != bins
        self._counts[places[~new]] += counts[~new]
        self._bins = np.insert(self._bins, places[new], bins[new])
        self._counts = np.insert(self._counts, places[new], counts[new])

    def statistics(self) -> Statistics | None:
        """Return None if nothing was added."""
        if not self.points:
            return None
        signed_mean, mean, square = map(float, self._sums / self.points)
        median, p95, p99 = self.percentiles([0.5, 0.95, 0.99])
        deviation = max(square - signed_mean**2, 0) ** 0.5
        moments = (mean, square**0.5, median, p95, p99, self._largest, signed_mean, deviation)
        return Statistics(self.points, *moments, self._histogram(p99))

    def percentiles(self, shares: ArrayLike) -> list[float]:
        """Each is the least size that the share of the points does not exceed."""
        wanted = np.multiply(shares, self.points) - 1e-6
        order = np.argsort(self._bins % _BINS, kind="stable")
        places = np.searchsorted(np.r_[0, self._counts[order].cumsum()], wanted)
        bins = np.r_[0, self._bins[order] % _BINS][places]
        return [float(size) for size in np.minimum(_middle(bins), self._largest)]

    def _histogram(self, top_mm: float) -> Histogram:
        sign, bins = np.divmod(self._bins, _BINS)
        values, counts = _middle(bins) * (1 - 2 * sign), self._counts
        least = max(top_mm, 1e-3) * (1 + sign.max()) / _HISTOGRAM_BINS
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 2.5, 5, 10])
        step = steps[np.searchsorted(steps, least)]
        count = int(top_mm / step) + 1
        edges = np.round(np.arange(-count * sign.max(), count + 1) * step, 9)
        inside = np.histogram(values, edges, weights=counts)[0]
        below, above = counts[values < edges[0]].sum(), counts[values > edges[-1]].sum()
        return Histogram(edges.tolist(), inside.tolist(), int(below), int(above))


def _middle(bins: NDArray[np.intp]) -> NDArray[np.float64]:
    bits = (bins << _DROPPED_BITS) + (bins > 0) * 2 ** (_DROPPED_BITS - 1)
    return bits.astype(np.uint32).view(np.float32).astype(np.float64)
