"""What a segmenter remembers of its training."""

import hashlib
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.labels.scores import MainScores
from pointsure.labels.settings import Method


@dataclass(frozen=True)
class HeldOutScores:
    """Scores on the files or blocks whose labels training never saw."""

    points: int
    parts: int
    block_m: float | None
    files: list[str]
    methods: dict[Method, MainScores]
    simulated: bool = False
    """True for the built-in model."""


@dataclass(frozen=True)
class Continuation:
    """How a model went on from an earlier one."""

    new_classes: list[int]
    model_labelled_points: int
    """Points without a label, which took the earlier model's."""
    simulated_scans: int = 0
    """Those of the built-in model, which it learned from again."""


@dataclass(frozen=True)
class TrainingRecord:
    steps: int
    seconds: float
    clouds: int
    points: int
    class_points: dict[int, int]
    inputs: list[str]
    spacing_m: float
    held_out: HeldOutScores
    cloud_digests: list[str]
    """Of the labelled clouds, with those of the models that this one went on from."""
    continued: Continuation | None = None
    from_built_in: bool = False
    """It has classes of its own, but its network started as the built-in model's."""

    @property
    def can_rehearse(self) -> bool:
        """Whether it has the built-in model's classes, whose data can be simulated again."""
        return self.held_out.simulated or bool(self.continued and self.continued.simulated_scans)


def cloud_digest(xyz_m: Floats) -> str:
    """Return a short name for these points, by which a test can tell a training cloud."""
    return hashlib.sha256(np.round(xyz_m * 1e4).astype("<i8").tobytes()).hexdigest()[:16]
