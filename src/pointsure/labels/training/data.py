"""Labelled clouds as a network learns from them, with the classes, inputs and scale they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.notices import stage, warn
from pointsure.labels.channels import Channels
from pointsure.labels.codes import (
    class_numbers,
    find_classes,
    read_codes,
    warn_if_mostly_unclassified,
)
from pointsure.labels.grid import Flags, Floats, Rows, Singles
from pointsure.labels.leaks import holds_labels
from pointsure.labels.model import LabelModel
from pointsure.labels.scale import checked_xyz_m, typical_spacing_m, unit_side_m, with_scale
from pointsure.labels.settings import AUTOMATIC_INPUTS, SegmenterSettings
from pointsure.labels.training.splits import SplitUnits, deal, find_units


@dataclass
class TrainingCloud:
    """A cloud as the networks take it."""

    xyz_m: Floats
    channels: Singles
    target: Rows
    """The class number of each point, or -1 where there is nothing to learn."""
    guessed: Flags
    """Which targets an earlier model gave, and not the user."""
    name: str = ""

    @classmethod
    def of(cls, cloud: Cloud, xyz_m: Floats, channels: Channels, target: Rows) -> Self:
        return cls(xyz_m, channels.encode(cloud), target, np.zeros(len(cloud), bool), cloud.name)


def count_targets(clouds: Sequence[TrainingCloud], classes: int) -> Rows:
    """Return how many points each class has."""
    return np.sum([np.bincount(c.target + 1, minlength=classes + 1) for c in clouds], 0)[1:]


@dataclass(frozen=True)
class TrainingSet:
    clouds: list[TrainingCloud]
    classes: Rows
    channels: Channels
    spacing_m: float
    settings: SegmenterSettings
    """The settings given are completed by the backbone's defaults and by the clouds' scale."""

    @classmethod
    @stage("Preparing")
    def of(
        cls, clouds: Sequence[Cloud], settings: SegmenterSettings, start: LabelModel | None = None
    ) -> Self:
        """To go on from a ``start``, its classes, inputs and scale are kept."""
        if not clouds:
            raise InputError("There are no clouds to learn from. Pass one or more.")
        clouds_m = [checked_xyz_m(cloud) for cloud in clouds]
        codes = [read_codes(cloud, settings) for cloud in clouds]
        classes = find_classes([*codes, start.classes] if start else codes, settings.label_field)
        warn_if_mostly_unclassified(clouds, codes, settings.label_field)
        names = _honest_inputs(clouds, codes, settings)
        if start:
            channels = start.sampler.channels
            for cloud in clouds:
                start.check_likeness(cloud)
        else:
            channels = Channels.learn(clouds, names, required=settings.inputs is not None)
        prepared = [
            TrainingCloud.of(cloud, xyz_m, channels, class_numbers(own, classes))
            for cloud, xyz_m, own in zip(clouds, clouds_m, codes, strict=True)
        ]
        spacing_m = start.training.spacing_m if start else typical_spacing_m(clouds_m)
        if start and not settings.learning_rate and len(classes) == len(start.classes):
            # Only a new class needs the full rate, which also unsettles the old ones.
            settings = replace(
                settings, learning_rate=(settings.completed().learning_rate or 0) / 3
            )
        settings = with_scale(settings.completed(), clouds_m, spacing_m)
        return cls(prepared, classes, channels, spacing_m, settings)

    @property
    def targets(self) -> list[Rows]:
        return [cloud.target for cloud in self.clouds]

    def class_points(self) -> Rows:
        return count_targets(self.clouds, len(self.classes))

    def unlabelled(self, cloud: Cloud) -> TrainingCloud:
        return TrainingCloud.of(cloud, checked_xyz_m(cloud), self.channels, np.full(len(cloud), -1))

    def with_targets(self, targets: Sequence[Rows]) -> Self:
        """Return the same points with other labels. A cloud that is left with none is dropped."""
        pairs = zip(self.clouds, targets, strict=True)
        return replace(self, clouds=[replace(c, target=t) for c, t in pairs if t.max() >= 0])

    def without(self, hidden: Sequence[NDArray[np.bool_]]) -> Self:
        """Hide the labels of some points, which stay as surroundings."""
        pairs = zip(hidden, self.targets, strict=True)
        return self.with_targets([np.where(rows, -1, target) for rows, target in pairs])

    def units(self) -> SplitUnits:
        """Return the files or blocks that may be held out."""
        clouds_m = [cloud.xyz_m for cloud in self.clouds]
        return find_units(clouds_m, self.targets, len(self.classes), unit_side_m(self.settings))

    def folds(self, count: int) -> tuple[list[Rows], float | None]:
        """Return each point's fold, or -1 if it has no label, and the side of the blocks dealt."""
        units = self.units()
        fold = deal(units, count, self.settings.seed)
        pairs = zip(units.of_point, self.targets, strict=True)
        return [np.where(target >= 0, fold[unit], -1) for unit, target in pairs], units.block_m


def _honest_inputs(
    clouds: Sequence[Cloud], codes: Sequence[Rows], settings: SegmenterSettings
) -> list[str]:
    """Return the inputs to use. One that holds the labels is left out, or refused if asked for."""
    names = AUTOMATIC_INPUTS if settings.inputs is None else settings.inputs
    leaks = [name for name in names if holds_labels(name, clouds, codes, settings.label_field)]
    for name in leaks:
        cause = f"The {name} input holds the labels ({settings.label_field}) or a copy of them"
        if settings.inputs is not None:
            raise InputError(f"{cause}, so it cannot be used. Leave it out of --network-inputs.")
        warn(f"{cause}, so it is not used.")
    return [name for name in names if name not in leaks]
