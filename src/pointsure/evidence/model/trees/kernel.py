"""Running trees over 256 rows at once.

Each feature is first turned into a byte: how many of the model's cuts it has reached. A row's
place in a tree is a byte too: the leftmost leaf that it can still end in. Taking the splits in
preorder, each moves the rows that stand at it and go right. That is three SIMD instructions for
64 rows, with no branch and no gather. Trees of over 256 leaves are walked in the plain way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Rows, Singles
from pointsure.core.jit import lean_kernel, lean_part
from pointsure.core.lanes import aligned_zeros, load64, load256, store, where
from pointsure.core.threads import run_in_chunks
from pointsure.evidence.model.trees.ensemble import Trees

Bytes = NDArray[np.uint8]

_ROWS = 256
_CUTS = 255
_TASK_ROWS = 16 * _ROWS


class _Program(NamedTuple):
    cuts: Singles
    bands: Rows
    """(m, 4): a column of bytes. Its feature, its run of cuts, and whether NaN passes them all."""
    split_bands: Rows
    splits: Bytes
    """(m, 3): the rank of the cut in its band, the split's first leaf, and its right child's."""
    split_stops: Rows
    leaves: Singles
    leaf_starts: Rows


class TreePredictor:
    """Trees, made ready to run."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        self._columns = int(trees.column.max()) + 1
        nodes = np.diff(np.r_[trees.roots, len(trees.right)])
        self._program = _compile(trees) if nodes.max() < 2 * _ROWS else None

    def __call__(self, rows: Singles) -> Singles:
        """Predict for (n, features) rows, in which NaN is a missing value."""
        rows = np.ascontiguousarray(rows, np.float32)
        if rows.ndim != 2 or rows.shape[1] < self._columns:
            raise ValueError(f"The trees need {self._columns} columns, not shape {rows.shape}.")
        trees, program = self.trees, self._program
        total = np.full(len(rows), trees.base[0])

        def run(start: int, stop: int) -> None:
            if program is None:
                nodes = (trees.roots, trees.right, trees.column, trees.value, trees.missing_right)
                _walk(*nodes, rows[start:stop], np.empty(16, np.uint32), total[start:stop])
            else:
                floats = aligned_zeros(2, _ROWS, dtype=np.float32)
                ranks = aligned_zeros(len(program.bands) + 2, _ROWS, dtype=np.uint8)
                _sweep(program, rows[start:stop], floats, ranks, total[start:stop])

        run_in_chunks(run, len(rows), _TASK_ROWS)
        return total


def _compile(trees: Trees) -> _Program:
    split = trees.right != 0
    leaves_before = np.cumsum(~split) - ~split
    tree_of_split = np.searchsorted(trees.roots, np.flatnonzero(split), side="right") - 1
    first_leaf = leaves_before[trees.roots]
    splits = np.empty((len(tree_of_split), 3), np.uint8)
    splits[:, 1] = leaves_before[split] - first_leaf[tree_of_split]
    splits[:, 2] = leaves_before[trees.right[split]] - first_leaf[tree_of_split]

    kinds, values = 2 * trees.column[split] + trees.missing_right[split], trees.value[split]
    split_bands, cuts, bands = np.empty(len(splits), np.int32), list[float](), list[tuple]()
    for kind in np.unique(kinds):
        users = np.flatnonzero(kinds == kind)
        distinct, ranks = np.unique(values[users], return_inverse=True)
        split_bands[users], splits[users, 0] = len(bands) + ranks // _CUTS, ranks % _CUTS
        for start in range(0, len(distinct), _CUTS):
            band = distinct[start : start + _CUTS].tolist()
            bands.append((kind // 2, len(cuts), len(cuts) + len(band), kind % 2))
            cuts += band
    return _Program(
        np.array(cuts, np.float32),
        np.array(bands, np.int32).reshape(-1, 4),
        split_bands * np.int32(_ROWS),
        splits,
        np.bincount(tree_of_split, minlength=len(trees.roots)).cumsum().astype(np.int32),
        trees.value[~split],
        first_leaf.astype(np.int32),
    )


@lean_part
def _rank_rows(program: _Program, rows: Singles, floats: Singles, ranks: Bytes) -> None:
    for band in range(len(program.bands)):
        column, start, stop = program.bands[band, 0], program.bands[band, 1], program.bands[band, 2]
        missing = np.float32(np.inf if program.bands[band, 3] else -np.inf)
        for row in range(len(rows)):
            value = rows[row, np.uint32(column)]
            floats[0, row] = value if value == value else missing
        for at in range(0, _ROWS, 64):
            values, rank = load64(floats, at), load64(ranks, (len(ranks) - 1) * _ROWS)
            for cut in range(start, stop):
                rank = where(values < program.cuts[np.uint32(cut)], rank, cut - start + 1)
            store(ranks, band * _ROWS + at, rank)


@lean_kernel
def _sweep(program: _Program, rows: Singles, floats: Singles, ranks: Bytes, total: Singles) -> None:
    """The last row of ``ranks`` stays zero, and the one before it takes each tree's leaves."""
    splits, ends = program.splits, ranks[len(ranks) - 2]
    for first in range(0, len(rows), _ROWS):
        sums, start = total[first : first + _ROWS], np.uint32(0)
        _rank_rows(program, rows[first : first + _ROWS], floats, ranks)
        for tree in range(len(program.split_stops)):
            place, stop = (
                load256(ranks, (len(ranks) - 1) * _ROWS),
                np.uint32(program.split_stops[tree]),
            )
            for split in range(start, stop):
                passed = load256(ranks, program.split_bands[split]) > splits[split, 0]
                moved = where(passed, splits[split, 2], place)
                place = where(place == splits[split, 1], moved, place)
            store(ends, 0, place)
            leaves, start = program.leaves[program.leaf_starts[tree] :], stop
            for row in range(len(sums)):
                sums[row] += leaves[ends[row]]


@lean_kernel
def _walk(
    roots: Rows,
    right: Rows,
    column: Rows,
    value: Singles,
    missing_right: NDArray[np.bool_],
    rows: Singles,
    nodes: NDArray[np.uint32],
    total: Singles,
) -> None:
    """A few rows descend in step, so that their waits for memory overlap."""
    for root in roots:
        for first in range(0, len(rows), len(nodes)):
            count = min(len(nodes), len(rows) - first)
            for i in range(count):
                nodes[i] = root
            moving = True
            while moving:
                moving = False
                for i in range(count):
                    node = nodes[i]
                    x, child = rows[np.uint64(first + i), np.uint32(column[node])], right[node]
                    turn = (x >= value[node]) | ((x != x) & missing_right[node])
                    nodes[i] = node + (child != 0) * (1 + turn * (child - np.int64(node) - 1))
                    moving |= child != 0
            for i in range(count):
                total[first + i] += value[nodes[i]]
