"""Whether a point, with its surroundings, resembles anything that the network saw in training."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.core.errors import option
from pointsure.core.notices import warn
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.groups import k_means
from pointsure.labels.averages import average
from pointsure.labels.grid import cell_means
from pointsure.labels.nets.dense import DenseLayer, Weights
from pointsure.labels.nets.passes import CellView, PointRows
from pointsure.labels.uncertainty.measures import evened, softmax

PROTOTYPES = 512
CELLS_IN_CLASS = 4000
PREFIX = "memory."

_RIDGE, _CARRY_RIDGE, _ROUNDS, _CELLS = 0.1, 0.3, 3, 1024

COLUMNS = ("distance", "excess", "roughness", "excess_near", "doubt_near", "support")
"""The first three hold within about 4 voxels, and the others within 8. ``support`` is the mean
probability of the point's label."""

APPLICABLE_SHARE = 0.98
"""The share of the held-out points that count as applicable."""
FAMILIAR_SHARE = 0.7
"""A scan with a smaller share of applicable points is unlike the training data."""
_MOST_NAMED = 5
_WEIGHTS, _LOGIT_WEIGHT = {"distance": 1.0, "excess_near": 1.0, "doubt_near": 0.5}, 0.5

Scale = tuple[float, float]
"""The middle and the standard deviation among the held-out points."""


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
        means, usual = _prototypes([(each - centre) @ whitening for each in groups], PROTOTYPES)
        return cls._of(centre=centre, whitening=whitening, prototypes=means, usual=usual)

    @classmethod
    def _of(cls, **arrays: Floats | Singles) -> Self:
        return cls(**{name: np.asarray(each, np.float32) for name, each in arrays.items()})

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
        return self._of(
            centre=self.centre,
            whitening=whitening,
            prototypes=np.r_[kept, added],
            usual=np.r_[self.usual, usual],
        )

    @classmethod
    def stored(cls, arrays: Weights) -> Self:
        return cls._of(**{name: arrays[PREFIX + name] for name in cls.__dataclass_fields__})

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
        means = k_means(cells, means, _ROUNDS).astype(np.float32)
        prototypes.append(means)
        usual += [np.median(_Nearest(means)(cells)[1])] * len(means)
    return np.concatenate(prototypes), np.array(usual)


class _Nearest:
    def __init__(self, prototypes: Singles) -> None:
        self._layer = DenseLayer.of(-2 * prototypes.T, np.square(prototypes).sum(1))

    def __call__(self, x: Singles) -> tuple[Integers, Singles]:
        """Return each row's nearest prototype, and the logarithm of the distance to it."""
        scores = self._layer(x)
        best = scores.argmin(1)
        squared = scores[np.arange(len(x)), best] + np.einsum("ij,ij->i", x, x)
        return best, np.log(np.maximum(squared, 1)) / 2


def measure_context(memory: TrainingMemory, view: CellView) -> PointRows:
    """Return what gives points their ``COLUMNS``.

    One odd cell means little. Errors gather where a whole object is unfamiliar or in doubt.
    """
    distances, p = memory.distances(view), softmax(view.logits, 1)
    local = np.c_[average(distances, view.neighbours), view.roughness]
    own = np.c_[distances[:, 1], 1 - p.max(1), p]
    means = cell_means(own, view.parent, len(view.parent_neighbours))
    pooled = average(means.astype(np.float32), view.parent_neighbours)
    pooled[:, 1] = np.sqrt(pooled[:, 1].clip(0))

    def of_points(cell: Integers, logits: Singles) -> Singles:
        parent = view.parent.take(cell)
        return np.c_[local.take(cell, 0), pooled[parent, :2], pooled[parent, 2 + logits.argmax(1)]]

    return of_points


class PackedContext:
    """Points' logits and ``COLUMNS``, in half precision, since they are a tile's largest array.

    Logits are kept as gaps to the highest. A small gap is nearly exact, so no label changes.
    """

    def __init__(self, size: int, classes: int) -> None:
        self._classes, self._table = classes, np.zeros((size, classes + len(COLUMNS) + 1), "f2")

    def add(self, rows: Integers, values: Singles, views: int) -> None:
        """Add one view's logits, beside their context."""
        top = values[:, : self._classes].max(1)
        values[:, : self._classes] -= top[:, None]
        packed = np.vstack([values.T, top]).T
        self._table[rows] = packed if views == 1 else self._table[rows] + packed / views

    def __getitem__(self, rows: Integers) -> tuple[Singles, Singles]:
        table = self._table.take(rows, 0).astype(np.float32, order="F")
        return table[:, : self._classes] + table[:, -1:], table[:, self._classes : -1]


@dataclass(frozen=True)
class Applicability:
    context: dict[str, Scale]
    top_logit: Scale
    joined: Scale = (0.0, 1.0)
    limit: float = 0.0
    """The greatest novelty of an applicable point."""
    fade: float | None = None
    """If it is set, confidence falls beyond the limit, and is gone at so much more novelty."""

    def __post_init__(self) -> None:
        scales = np.array([*(self.context[name] for name in _WEIGHTS), self.top_logit, self.joined])
        if not (np.isfinite([*scales.ravel(), self.limit]).all() and (scales[:, 1] > 0).all()):
            raise ValueError("the limit of novelty is out of range")
        if self.fade is not None and not self.fade > 0:
            raise ValueError("the fading of confidence is out of range")

    @classmethod
    def fit(cls, logits: Singles, context: Singles) -> Self:
        scales = {name: _scale(context[:, COLUMNS.index(name)]) for name in _WEIGHTS}
        draft = cls(scales, _scale(logits.max(1)))
        joined = _scale(draft.novelty(logits, context))
        return replace(draft, joined=joined).admitting(logits, context)

    def admitting(self, logits: Singles, context: Singles) -> Self:
        """Raise the limit until nearly all of these points are applicable."""
        limit = float(np.quantile(self.novelty(logits, context), APPLICABLE_SHARE))
        return replace(self, limit=max(limit, self.limit))

    def faded(self, probabilities: Singles, novelty: Singles) -> Singles:
        if self.fade is None:
            return probabilities
        gone = ((novelty - np.float32(self.limit)) / np.float32(self.fade)).clip(0, 1)[:, None]
        return probabilities + gone * (evened(probabilities) - probabilities)

    def novelty(self, logits: Singles, context: Singles) -> Singles:
        """Return how unfamiliar each point is, in standard deviations of the held-out points."""
        # A network can be very sure far from its data, so a high logit takes little off.
        total = _standard(logits.max(1), self.top_logit).clip(None, 1) * np.float32(-_LOGIT_WEIGHT)
        for name, weight in _WEIGHTS.items():
            total += weight * _standard(context[:, COLUMNS.index(name)], self.context[name])
        return _standard(total, self.joined)


def warn_if_unfamiliar(applicable_shares: Mapping[str, float]) -> None:
    """Name the clouds that are least like the training data."""
    unlike = sorted((s, name) for name, s in applicable_shares.items() if s < FAMILIAR_SHARE)
    for share, name in unlike[:_MOST_NAMED]:
        warn(
            f"{name} is unlike the model's training data: only {share:.0%} of its points "
            "resemble what the model learned from (label_applicable). Its labels may be wrong, "
            f"however confident. Check its units, or label a part and train with {option('start')}."
        )
    if len(unlike) > _MOST_NAMED:
        warn(f"In all, {len(unlike):,} files are unlike the model's training data.")


def _scale(values: Singles) -> Scale:
    return float(np.median(values)), float(values.std(dtype=float) + 1e-3)


def _standard(values: Singles, scale: Scale) -> Singles:
    return (values - np.float32(scale[0])) / np.float32(scale[1])
