"""Labelled clouds as a network learns from them, and their split by whole files or large blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import check_cancelled, stage, warn
from pointsure.labels.channels import Channels, TrainingCloud, count_targets, holds_labels
from pointsure.labels.codes import (
    class_numbers,
    find_classes,
    read_codes,
    warn_if_mostly_unclassified,
)
from pointsure.labels.grid import cells
from pointsure.labels.model import LabelModel
from pointsure.labels.scale import checked_xyz_m, typical_spacing_m, unit_side_m, with_scale
from pointsure.labels.settings import AUTOMATIC_INPUTS, SegmenterSettings

FILES_ENOUGH = 10
BLOCKS_ENOUGH = 24
_TRIES = 200


@dataclass(frozen=True)
class SplitUnits:
    """The parts that go to one side or the other as a whole."""

    of_point: list[Integers]
    """A point without a label is in no block, and has -1."""
    counts: Integers
    """(units, classes): how many labelled points each holds."""
    block_m: float | None
    """The side of a block, or None if the units are files."""


def find_units(
    clouds_m: Sequence[Floats], targets: Sequence[Integers], classes: int, block_m: float | None
) -> SplitUnits:
    """Take files if there are enough. Else take blocks, shrunk until enough hold labels."""
    if sum(target.max() >= 0 for target in targets) >= FILES_ENOUGH or block_m is None:
        own = [np.broadcast_to(np.int64(i), len(target)) for i, target in enumerate(targets)]
        return SplitUnits(own, _counts(own, targets, len(own), classes), None)
    for _ in range(12):
        own, total = [], 0
        for xyz_m, target in zip(clouds_m, targets, strict=True):
            check_cancelled()
            labelled, unit = target >= 0, np.full(len(target), -1)
            cell, count = cells(xyz_m[labelled] * [1, 1, 0], block_m)
            unit[labelled] = cell + total
            own.append(unit)
            total += count
        counts = _counts(own, targets, total, classes)
        # Strays make many blocks of a point or two, which must not count as enough.
        sizes = counts.sum(1).astype(float)
        if sizes.sum() ** 2 / (sizes**2).sum() >= BLOCKS_ENOUGH:
            break
        block_m /= 1.5
    else:
        block_m *= 1.5
    return SplitUnits(own, counts, block_m)


def _counts(
    own: Sequence[Integers], targets: Sequence[Integers], units: int, classes: int
) -> Integers:
    keys = np.concatenate([(u * classes + t)[t >= 0] for u, t in zip(own, targets, strict=True)])
    return np.bincount(keys, minlength=units * classes).reshape(units, classes)


def hold_out(units: SplitUnits, share: float, seed: int) -> Integers:
    """Return two or more units, with about that share of every class.

    Of many random draws, the best balanced wins. Each class keeps half its points for training.
    """
    rng, totals = np.random.default_rng([seed, 3]), np.maximum(units.counts.sum(0), 1)
    best, least = [], np.inf
    for _ in range(max(1, min(_TRIES, 200_000 // len(units.counts)))):
        check_cancelled()
        chosen: list[int] = []
        taken = np.zeros_like(totals)
        for unit in rng.permutation(len(units.counts)):
            counts = units.counts[unit]
            if len(chosen) >= 2 and (taken + counts / 2).sum() > share * totals.sum():
                break
            if counts.any() and (taken + counts <= totals / 2).all():
                chosen.append(unit)
                taken += counts
        gap = np.abs(taken / totals - share).mean()
        if len(chosen) >= 2 and gap < least:
            best, least = chosen, gap
    if not best:
        raise InputError(
            "The labels lie in too few places to hold some out for calibration. "
            "Label each class in several places, or in more files."
        )
    return np.array(best)


def deal(units: SplitUnits, folds: int, seed: int) -> Integers:
    """Return each unit's fold. Units with rare classes go first, to the fold that lacks them."""
    if len(units.counts) < folds:
        raise InputError(
            f"The labels lie in {len(units.counts)} files or blocks, too few for {folds} "
            "folds. Ask for fewer folds."
        )
    shares = units.counts / np.maximum(units.counts.sum(0), 1)
    order = np.random.default_rng([seed, 4]).permutation(len(shares))
    order = order[np.argsort(-shares[order].max(1).round(2), kind="stable")]
    fold, held = np.zeros(len(shares), np.int64), np.zeros((folds, shares.shape[1]))
    for unit in order:
        fold[unit] = np.argmin(held @ shares[unit] + 1e-9 * held.sum(1))
        held[fold[unit]] += shares[unit]
    return fold


@dataclass(frozen=True)
class TrainingSet:
    clouds: list[TrainingCloud]
    classes: Integers
    channels: Channels
    spacing_m: float
    settings: SegmenterSettings
    """The settings given are completed by the backbone's defaults and by the clouds' scale."""

    @classmethod
    def of(
        cls, clouds: Sequence[Cloud], settings: SegmenterSettings, start: LabelModel | None = None
    ) -> Self:
        """To go on from a ``start``, its classes, inputs and scale are kept."""
        if not clouds:
            raise InputError("There are no clouds to learn from. Pass one or more.")
        with stage("Preparing", 2 * len(clouds) + 1) as advance:
            clouds_m, codes, prepared = [], [], []
            for cloud in clouds:
                clouds_m.append(checked_xyz_m(cloud))
                codes.append(read_codes(cloud, settings))
                advance(1)
            field = settings.label_field
            classes = find_classes([*codes, start.classes] if start else codes, field)
            warn_if_mostly_unclassified(clouds, codes, field)
            names = _honest_inputs(clouds, codes, settings)
            if start:
                channels = start.sampler.channels
            else:
                channels = Channels.learn(clouds, names, required=settings.inputs is not None)
            for cloud, xyz_m, own in zip(clouds, clouds_m, codes, strict=True):
                if start:
                    start.check_likeness(cloud)
                target = class_numbers(own, classes)
                prepared.append(TrainingCloud.of(cloud, xyz_m, channels, target))
                advance(1)
            spacing_m = start.training.spacing_m if start else typical_spacing_m(clouds_m)
        if start and not settings.learning_rate and len(classes) == len(start.classes):
            # Only a new class needs the full rate, which also unsettles the old ones.
            settings = replace(
                settings, learning_rate=(settings.completed().learning_rate or 0) / 3
            )
        settings = with_scale(settings.completed(), clouds_m, spacing_m)
        return cls(prepared, classes, channels, spacing_m, settings)

    @property
    def targets(self) -> list[Integers]:
        return [cloud.target for cloud in self.clouds]

    def class_points(self) -> Integers:
        return count_targets(self.clouds, len(self.classes))

    def unlabelled(self, cloud: Cloud) -> TrainingCloud:
        return TrainingCloud.of(cloud, checked_xyz_m(cloud), self.channels, np.full(len(cloud), -1))

    def with_targets(self, targets: Sequence[Integers]) -> Self:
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

    def folds(self, count: int) -> tuple[list[Integers], float | None]:
        """Return each point's fold, or -1 if it has no label, and the side of the blocks dealt."""
        units = self.units()
        fold = deal(units, count, self.settings.seed)
        pairs = zip(units.of_point, self.targets, strict=True)
        return [np.where(target >= 0, fold[unit], -1) for unit, target in pairs], units.block_m


def _honest_inputs(
    clouds: Sequence[Cloud], codes: Sequence[Integers], settings: SegmenterSettings
) -> list[str]:
    """Return the inputs to use. One that holds the labels is left out, or refused if asked for."""
    names = AUTOMATIC_INPUTS if settings.inputs is None else settings.inputs
    leaks = [name for name in names if holds_labels(name, clouds, codes, settings.label_field)]
    for name in leaks:
        cause = f"The {name} input holds the labels ({settings.label_field}) or a copy of them"
        if settings.inputs is not None:
            raise InputError(f"{cause}, so it cannot be used. Leave it out of {option('inputs')}.")
        warn(f"{cause}, so it is not used.")
    return [name for name in names if name not in leaks]
