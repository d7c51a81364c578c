"""Splits that keep nearby points together, so that a score is not earned by memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.errors import InputError

Numbers = NDArray[np.intp]

BLOCK_M = 3.0
_ENOUGH_BLOCKS = 50
_SHRINK = 0.9


class BlockKFold:
    """A scikit-learn ``cv`` whose folds are made of square blocks of the ground plan.

    Neighbouring points are so alike that a random split flatters any model. Blocks
    are ``block_m`` wide, shrunk on a small site until there are about 50. Give the
    coordinates here, or as ``groups``, or as the first two columns of ``X``.

    >>> xyz_m = np.random.default_rng(0).uniform(0, 30, (1000, 3))
    >>> sum(len(test) for _, test in BlockKFold(xyz_m=xyz_m).split(np.zeros((1000, 27))))
    1000
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        xyz_m: ArrayLike | None = None,
        block_m: float = BLOCK_M,
        seed: int = 0,
    ) -> None:
        if n_splits < 2 or not 0 < block_m < np.inf:
            raise InputError("Ask for 2 folds or more, and a block size above 0.")
        self.n_splits, self.xyz_m, self.block_m, self.seed = n_splits, xyz_m, block_m, seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Numbers, Numbers]]:
        """Yield the training rows and the test rows of each fold."""
        given = next(each for each in (self.xyz_m, groups, X) if each is not None)
        xyz_m = np.asarray(given, dtype=np.float64)
        if xyz_m.shape not in ((len(X), 2), (len(X), 3)) or not np.isfinite(xyz_m).all():
            raise InputError(
                f"The coordinates have shape {xyz_m.shape}; pass xyz_m as ({len(X)}, 3) finite "
                "numbers, one row for each row of X."
            )
        folds = deal_blocks(find_blocks(xyz_m, self.block_m)[0], self.n_splits, self.seed)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def find_blocks(xyz_m: NDArray[np.float64], block_m: float = BLOCK_M) -> tuple[Numbers, float]:
    """Return each point's block, numbered from 0, and the block size that was used."""
    plan_m = xyz_m[:, :2] - xyz_m[:, :2].min(0)
    probe = plan_m[:: len(plan_m) // 20_000 + 1]
    while block_m > 1e-5:
        # Strays make many blocks that hold next to nothing, and those do not count.
        sizes = np.sort(np.bincount(_number_cells(probe, block_m)))[::-1]
        if np.searchsorted(sizes.cumsum(), 0.99 * len(probe)) + 1 >= _ENOUGH_BLOCKS:
            break
        block_m *= _SHRINK
    return _number_cells(plan_m, block_m), block_m


def deal_blocks(blocks: Numbers, count: int, seed: int) -> Numbers:
    """Deal whole blocks, in a random order, into ``count`` folds of about equal size."""
    names, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if len(names) < count:
        raise InputError(
            f"The points stand in only {len(names)} places on the ground plan, too few for "
            f"{count} folds. Use a larger area."
        )
    fold_of_block, loads = np.empty(len(names), np.intp), np.zeros(count)
    # Large blocks go first, so that small ones can even out the folds.
    for block in np.argsort(-sizes * np.random.default_rng(seed).uniform(size=len(names))):
        fold_of_block[block] = fold = loads.argmin()
        loads[fold] += sizes[block]
    return fold_of_block[blocks]


def split_regions(xyz_m: NDArray[np.float64]) -> Numbers:
    """Cut the ground plan into four contiguous regions, 0 to 3, with equal numbers of points."""
    regions = np.zeros(len(xyz_m), np.intp)
    for bit in (2, 1):
        for region in np.unique(regions):
            rows = np.flatnonzero(regions == region)
            low, high = np.percentile(xyz_m[rows, :2], [5, 95], axis=0)
            order = np.argsort(xyz_m[rows, np.argmax(high - low)], kind="stable")
            regions[rows[order[len(rows) // 2 :]]] += bit
    return regions


def _number_cells(plan_m: NDArray[np.float64], size_m: float) -> Numbers:
    cells = np.floor(plan_m / size_m)
    return np.unique(cells[:, 0] + 1j * cells[:, 1], return_inverse=True)[1]
