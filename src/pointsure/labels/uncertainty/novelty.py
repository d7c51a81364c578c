"""How far a network's view of each cell lies from anything that it saw in training."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pointsure.core.threads import run_in_chunks
from pointsure.labels.grid import Floats, Rows, Singles, cell_means
from pointsure.labels.nets.passes import CellView, PointRows
from pointsure.labels.nets.voxel.dense import DenseLayer, Weights

PROTOTYPES = 512
CELLS_IN_CLASS = 4000
PREFIX = "memory."

_RIDGE, _CARRY_RIDGE, _ROUNDS, _CELLS = 0.1, 0.3, 3, 1024


@dataclass(frozen=True, eq=False)
class TrainingMemory:
    """Prototypes of the training cells, in a space where each class has about unit covariance."""

    centre: Singles
    whitening: Singles
    prototypes: Singles
    usual: Singles
    """For each prototype, the median logarithm of the distance in its class."""

    def __post_init__(self) -> None:
        size, count = len(self.centre), len(self.usual)
        found = [each.shape for each in vars(self).values()]
        if not count or found != [(size,), (size, size), (count, size), (count,)]:
            raise ValueError("the memory of the training cells has the wrong shape")

    @classmethod
    def learn(cls, by_class: list[Singles]) -> Self:
        """Take the descriptions of some cells of each class, in random order."""
        groups = [each.astype(float) for each in by_class if len(each)]
        centre, scale = np.concatenate(groups).mean(0), np.concatenate(groups).std(0) + 1e-3
        spread = np.mean([np.cov((each / scale).T, bias=True) for each in groups], 0)
        root = np.linalg.cholesky(spread + _RIDGE * np.eye(len(spread)))
        whitening = np.linalg.inv(root).T / scale[:, None]
        parts = _prototypes([(each - centre) @ whitening for each in groups], PROTOTYPES)
        return cls(*(np.asarray(each, np.float32) for each in (centre, whitening, *parts)))

    def carried(self, before: Singles, after: Singles, by_class: list[Singles]) -> Self:
        """Return this memory for a network that went on learning, with prototypes of new cells.

        Some cells, described ``before`` and ``after``, show how the network's features moved.
        """
        old, new = ((each - self.centre) @ self.whitening.astype(float) for each in (before, after))
        middle = new.mean(0)
        new, back = new - middle, old - new
        ridge = _CARRY_RIDGE * len(new) * np.eye(len(middle))
        turn = np.linalg.solve(new.T @ new + ridge, new.T @ (back - back.mean(0)))
        whitening = self.whitening @ (np.eye(len(middle)) + turn)
        # The centre stays, so the prototypes take the shift.
        kept = self.prototypes - (back.mean(0) - middle @ turn)
        added, usual = _prototypes(
            [(g - self.centre) @ whitening for g in by_class], PROTOTYPES // 2
        )
        parts = self.centre, whitening, np.r_[kept, added], np.r_[self.usual, usual]
        return type(self)(*(np.asarray(each, np.float32) for each in parts))

    @classmethod
    def stored(cls, arrays: Weights) -> Self:
        return cls(*(arrays[PREFIX + name].astype(np.float32) for name in cls.__dataclass_fields__))

    def arrays(self) -> dict[str, Singles]:
        return {PREFIX + name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _layers(self) -> tuple[DenseLayer, "_Nearest"]:
        return DenseLayer.of(self.whitening), _Nearest(self.prototypes)

    def distances(self, view: CellView) -> Singles:
        """Return the logarithm of each cell's distance to the nearest prototype, and its excess
        over what is usual for that prototype's class.
        """
        (whiten, nearest), own = self._layers, np.empty((len(view.logits), 2), np.float32)

        def step(start: int, stop: int) -> None:
            prototype, distance = nearest(whiten(view.describe(start, stop) - self.centre))
            own[start:stop, 0], own[start:stop, 1] = distance, distance - self.usual[prototype]

        run_in_chunks(step, len(own), _CELLS)
        return own


def descriptions(view: CellView) -> PointRows:
    """Give each point its cell's description, from which a memory is learned."""
    table = view.describe(0, len(view.logits))
    return lambda cell, _: table.take(cell, 0)


def _prototypes(groups: list[Floats], count: int) -> tuple[Singles, Floats]:
    """Return about that many means by k-means within each group, and their usual distances."""
    shares = np.sqrt([len(each) for each in groups])
    prototypes, usual = [], []
    for group, share in zip(groups, shares / shares.sum(), strict=True):
        cells = group.astype(np.float32)
        # A prototype for every cell would make the usual distance 0.
        means = cells[: max(1, min(round(count * share), len(cells) // 8))]
        for _ in range(_ROUNDS):
            used, nearest = np.unique(_Nearest(means)(cells)[0], return_inverse=True)
            means = cell_means(cells, nearest, len(used)).astype(np.float32)
        prototypes.append(means)
        usual += [np.median(_Nearest(means)(cells)[1])] * len(means)
    return np.concatenate(prototypes), np.array(usual)


class _Nearest:
    def __init__(self, prototypes: Singles) -> None:
        self._layer = DenseLayer.of(-2 * prototypes.T, np.square(prototypes).sum(1))

    def __call__(self, x: Singles) -> tuple[Rows, Singles]:
        """Return each row's nearest prototype, and the logarithm of the distance to it."""
        scores = self._layer(x)
        best = scores.argmin(1)
        squared = scores[np.arange(len(x)), best] + np.einsum("ij,ij->i", x, x)
        return best, np.log(np.maximum(squared, 1)) / 2
