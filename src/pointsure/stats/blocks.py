"""Splits that keep nearby points together, so that a score is not earned by memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.arrays import Floats, Integers
from pointsure.core.errors import InputError
from pointsure.geometry.cells import cell_indices, find_keys, pack
from pointsure.stats.settings import BLOCK_M, FOLDS

_ENOUGH_BLOCKS = 50
_SHRINK = 0.9


class BlockKFold:
    """A scikit-learn ``cv`` whose folds are made of square blocks of the ground plan.

    Neighbouring points are so alike that a random split flatters any model. Blocks are ``block_m``
    wide; by default 3 m, shrunk on a small site until there are about 50. Give the coordinates
    here or as ``groups``, unless they are all that ``X`` holds.

    >>> xyz_m = np.random.default_rng(0).uniform(0, 30, (1000, 3))
    >>> sum(len(test) for _, test in BlockKFold(xyz_m=xyz_m).split(np.zeros((1000, 27))))
    1000
    """

    def __init__(
        self,
        n_splits: int = FOLDS,
        *,
        xyz_m: ArrayLike | None = None,
        block_m: float | None = None,
        seed: int = 0,
    ) -> None:
        if n_splits < 2 or not (block_m is None or 0 < block_m < np.inf):
            raise InputError("Ask for 2 folds or more, and a block size above 0.")
        self.n_splits, self.xyz_m, self.block_m, self.seed = n_splits, xyz_m, block_m, seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Integers, Integers]]:
        """Yield the training rows and the test rows of each fold."""
        given = next(each for each in (self.xyz_m, groups, X) if each is not None)
        xyz_m = np.asarray(given, dtype=np.float64)
        if xyz_m.shape not in ((len(X), 2), (len(X), 3)) or not np.isfinite(xyz_m).all():
            raise InputError(
                f"The coordinates have shape {xyz_m.shape}; pass xyz_m as ({len(X)}, 3) finite "
                "numbers, one row for each row of X."
            )
        folds = deal_blocks(Blocks.over(xyz_m, self.block_m).of(xyz_m), self.n_splits, self.seed)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


@dataclass(frozen=True, eq=False)
class Blocks:
    """The squares of the ground plan that some points stand in."""

    corner_m: Floats
    size_m: float
    cells: Integers
    """Their keys, in order."""

    @classmethod
    def over(cls, xyz_m: Floats, block_m: float | None = None) -> "Blocks":
        corner_m, size_m = xyz_m[:, :2].min(0), block_m or BLOCK_M
        probe_m = xyz_m[:: len(xyz_m) // 20_000 + 1, :2] - corner_m
        while not block_m and size_m > 1e-5:
            # Strays make many blocks that hold next to nothing, and those do not count.
            sizes = np.sort(np.unique(_cells(probe_m, size_m), return_counts=True)[1])[::-1]
            if np.searchsorted(sizes.cumsum(), 0.99 * len(probe_m)) + 1 >= _ENOUGH_BLOCKS:
                break
            size_m *= _SHRINK
        return cls(corner_m, size_m, np.unique(_cells(xyz_m[:, :2] - corner_m, size_m)))

    def of(self, xyz_m: Floats) -> Integers:
        """Return each point's block, or -1 where it stands in none."""
        return find_keys(self.cells, _cells(xyz_m[:, :2] - self.corner_m, self.size_m))


def deal_blocks(blocks: Integers, count: int, seed: int) -> Integers:
    """Deal whole blocks, in a random order, into ``count`` folds of about equal size.

    Folds for labels are dealt in another way, since each must hold its share of every rare class.
    """
    names, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if len(names) < count:
        raise InputError(
            f"The points stand in only {len(names)} places on the ground plan, too few for "
            f"{count} folds. Use a larger area, or smaller blocks."
        )
    fold_of_block, loads = np.empty(len(names), np.intp), np.zeros(count)
    # Large blocks go first, so that small ones can even out the folds.
    for block in np.argsort(-sizes * np.random.default_rng(seed).uniform(size=len(names))):
        fold_of_block[block] = fold = loads.argmin()
        loads[fold] += sizes[block]
    return fold_of_block[blocks]


def split_regions(xyz_m: Floats) -> Integers:
    """Cut the ground plan into four contiguous regions, 0 to 3, with equal numbers of points."""
    regions = np.zeros(len(xyz_m), np.intp)
    for bit in (2, 1):
        for region in np.unique(regions):
            rows = np.flatnonzero(regions == region)
            low, high = np.percentile(xyz_m[rows, :2], [5, 95], axis=0)
            order = np.argsort(xyz_m[rows, np.argmax(high - low)], kind="stable")
            regions[rows[order[len(rows) // 2 :]]] += bit
    return regions


def _cells(plan_m: Floats, size_m: float) -> Integers:
    east, north = cell_indices(plan_m, size_m).T
    return pack(east, north, 0)
