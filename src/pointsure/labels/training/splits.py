"""Dividing labelled clouds, by whole files or by large blocks, for scores that can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointsure.core.errors import InputError
from pointsure.labels.grid import Floats, Rows, cells

FILES_ENOUGH = 10
BLOCKS_ENOUGH = 24
_TRIES = 200


@dataclass(frozen=True)
class SplitUnits:
    """The parts that go to one side or the other as a whole."""

    of_point: list[Rows]
    """A point without a label is in no block, and has -1."""
    counts: Rows
    """(units, classes): how many labelled points each holds."""
    block_m: float | None
    """The side of a block, or None if the units are files."""


def find_units(
    clouds_m: Sequence[Floats], targets: Sequence[Rows], classes: int, block_m: float | None
) -> SplitUnits:
    """Take files if there are enough. Else take blocks, shrunk until enough hold labels."""
    if sum(target.max() >= 0 for target in targets) >= FILES_ENOUGH or block_m is None:
        own = [np.broadcast_to(np.int64(i), len(target)) for i, target in enumerate(targets)]
        return SplitUnits(own, _counts(own, targets, len(own), classes), None)
    for _ in range(12):
        own, total = [], 0
        for xyz_m, target in zip(clouds_m, targets, strict=True):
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


def _counts(own: Sequence[Rows], targets: Sequence[Rows], units: int, classes: int) -> Rows:
    keys = np.concatenate([(u * classes + t)[t >= 0] for u, t in zip(own, targets, strict=True)])
    return np.bincount(keys, minlength=units * classes).reshape(units, classes)


def hold_out(units: SplitUnits, share: float, seed: int) -> Rows:
    """Return two or more units, with about that share of every class.

    Of many random draws, the best balanced wins. Each class keeps half its points for training.
    """
    rng, totals = np.random.default_rng([seed, 3]), np.maximum(units.counts.sum(0), 1)
    best, least = [], np.inf
    for _ in range(max(1, min(_TRIES, 200_000 // len(units.counts)))):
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


def deal(units: SplitUnits, folds: int, seed: int) -> Rows:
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
