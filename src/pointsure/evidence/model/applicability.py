"""Whether a point resembles those that a model learned from.

This is the area of applicability of Meyer and Pebesma (2021): the distance to the training points
in a feature space weighted by importance, under a threshold from held-out regions. A few hundred
prototypes stand in for the training points, so it costs little and stores none of them.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Singles
from pointsure.core.cloud import Fields
from pointsure.core.jit import lean_kernel
from pointsure.core.lanes import lesser, load64, store
from pointsure.geometry.groups import k_means

_DIMENSIONS = 12
_PROTOTYPES, _STEPS = 128, 6
_FIT_POINTS = 12_000
INSIDE_SHARE = 0.985
_MISSING = 10.0
"""Where an undefined feature is put, in standard deviations from the mean."""
_LANES = 64


@dataclass(frozen=True, eq=False)
class AreaOfApplicability:
    columns: NDArray[np.int32]
    scaling: Singles
    """(4, dimensions): each feature's typical size, then the mean, deviation and weight of its
    inverse hyperbolic sine, which takes lengths by their ratios."""
    prototypes: Singles
    threshold: Singles

    @classmethod
    def learn(
        cls,
        features: Singles,
        importance: NDArray[np.float64],
        regions: NDArray[np.intp],
        seed: int,
    ) -> "AreaOfApplicability":
        features, regions = features[: 2 * _FIT_POINTS], regions[: 2 * _FIT_POINTS]
        # Among features of no importance, the last are the cheapest to compute.
        columns = np.argsort(importance, kind="stable")[::-1][:_DIMENSIONS].astype(np.int32)
        values = np.nan_to_num(features[:, columns].astype(np.float64))
        size = np.maximum(np.percentile(abs(values), 75, axis=0) / 4, 1e-7)
        values, weight = np.arcsinh(values / size), np.sqrt(importance[columns] + 1e-6)
        scaling = np.array([size, values.mean(0), values.std(0) + 0.05, weight], np.float32)
        area = cls(
            columns, scaling, np.zeros((1, len(columns)), np.float32), np.zeros(1, np.float32)
        )
        held_out = [
            area._around(features[regions != region], seed).distances(features[regions == region])
            for region in np.unique(regions)
        ]
        threshold = np.quantile(np.concatenate(held_out), [INSIDE_SHARE]) + 1e-3
        return replace(area._around(features, seed), threshold=threshold.astype(np.float32))

    def holds(self, features: Singles) -> NDArray[np.bool_]:
        return self.distances(features) <= self.threshold[0]

    def distances(self, features: Singles) -> Singles:
        """From each row to its nearest prototype."""
        size = len(features)
        places = np.zeros((len(self.columns), size + -size % _LANES), np.float32)
        places[:, :size] = self._place(features)
        least = np.full(places.shape[1], np.inf, np.float32)
        _nearest(places, self.prototypes, least)
        return np.sqrt(least[:size])

    def arrays(self) -> Fields:
        return {f"area_{each.name}": getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Fields, columns: int) -> "AreaOfApplicability":
        numbers = arrays["area_columns"].astype(np.int32, casting="equiv")
        shapes = {"scaling": (4, len(numbers)), "prototypes": (-1, len(numbers)), "threshold": (1,)}
        stored = (arrays[f"area_{name}"].reshape(shape) for name, shape in shapes.items())
        parts = [part.astype(np.float32, "C", casting="equiv") for part in stored]
        known = numbers.ndim == 1 and 0 <= numbers.min() <= numbers.max() < columns
        (size, mean, deviation, weight), prototypes, threshold = parts
        scores = np.r_[mean, deviation, weight, prototypes.ravel(), threshold]
        positive = np.r_[size, deviation, weight, threshold]
        sound = (abs(scores) < 1e5).all() and ((positive > 1e-8) & (positive < 1e25)).all()
        if not (known and sound and len(prototypes)):
            raise ValueError("the area of applicability does not hold together")
        return cls(numbers, parts[0], prototypes, threshold)

    def _place(self, features: Singles) -> Singles:
        """Return (dimensions, n) places."""
        size, mean, deviation, weight = self.scaling[:, :, None]
        ratios = np.ascontiguousarray(features.take(self.columns, axis=1).T) / size
        # This is np.arcsinh, which is ten times as slow on processors without AVX-512.
        with np.errstate(over="ignore"):
            values = np.copysign(np.log(abs(ratios) + np.sqrt(ratios * ratios + 1)), ratios)
        scores = (values - mean) / deviation
        return np.where(np.isfinite(scores), scores, np.float32(_MISSING)) * weight

    def _around(self, features: Singles, seed: int) -> "AreaOfApplicability":
        """Place the prototypes by a few steps of k-means."""
        places = np.ascontiguousarray(self._place(features[:_FIT_POINTS]).T)
        count = min(_PROTOTYPES, len(places) // 8 + 1)
        start = np.unique(np.random.default_rng(seed).choice(places, count, replace=False), axis=0)
        return replace(self, prototypes=k_means(places, start, _STEPS).astype(np.float32))


@lean_kernel
def _nearest(places: Singles, prototypes: Singles, least: Singles) -> None:
    for at in range(0, len(least), _LANES):
        best = load64(least, at)
        for number in range(len(prototypes)):
            gap = load64(places, at) - prototypes[number, 0]
            total = gap * gap
            for axis in range(1, len(places)):
                gap = load64(places, axis * len(least) + at) - prototypes[number, axis]
                total = total + gap * gap
            best = lesser(total, best)
        store(least, at, best)
