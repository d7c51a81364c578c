"""Whether a point resembles those that the model learned from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pointsure.core.notices import warn
from pointsure.labels.grid import Singles
from pointsure.labels.uncertainty.context import COLUMNS

APPLICABLE_SHARE = 0.98
"""The share of the held-out points that count as applicable."""
FAMILIAR_SHARE = 0.7
"""A scan with a smaller share of applicable points is unlike the training data."""
_MOST_NAMED = 5
_WEIGHTS, _LOGIT_WEIGHT = {"distance": 1.0, "excess_near": 1.0, "doubt_near": 0.5}, 0.5

Scale = tuple[float, float]
"""The middle and the standard deviation among the held-out points."""


@dataclass(frozen=True)
class Applicability:
    context: dict[str, Scale]
    top_logit: Scale
    joined: Scale = (0.0, 1.0)
    limit: float = 0.0
    """The greatest novelty of an applicable point."""

    def __post_init__(self) -> None:
        scales = np.array([*(self.context[name] for name in _WEIGHTS), self.top_logit, self.joined])
        if not (np.isfinite([*scales.ravel(), self.limit]).all() and (scales[:, 1] > 0).all()):
            raise ValueError("the limit of novelty is out of range")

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
            "however confident. Check its units, or label a part and train with --from."
        )
    if len(unlike) > _MOST_NAMED:
        warn(f"In all, {len(unlike):,} files are unlike the model's training data.")


def _scale(values: Singles) -> Scale:
    return float(np.median(values)), float(values.std(dtype=float) + 1e-3)


def _standard(values: Singles, scale: Scale) -> Singles:
    return (values - np.float32(scale[0])) / np.float32(scale[1])
