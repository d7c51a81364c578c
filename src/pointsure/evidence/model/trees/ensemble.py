"""Regression trees as flat arrays: the one form in which both learners are stored and run."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Rows, Singles
from pointsure.core.cloud import Fields
from pointsure.evidence.model.settings import MAX_SAMPLE_POINTS


@dataclass(frozen=True, eq=False)
class Trees:
    """The prediction is ``base`` plus one leaf's ``value`` from each tree.

    A row goes right at a split if its ``column`` is at least ``value``; a missing one, if
    ``missing_right``. Nodes come in preorder, so a split's left child is the next node.
    """

    base: Singles
    roots: Rows
    right: Rows
    """The right child, or 0 at a leaf."""
    column: Rows
    value: Singles
    missing_right: NDArray[np.bool_]
    weight: Singles
    """How much of the training data reached the node. SHAP needs it."""

    def blended(self, weight: float, constant: float = 0.0) -> "Trees":
        """Trees that predict ``weight`` times what these do, plus ``constant``."""
        value = self.value.copy()
        value[self.right == 0] *= weight
        return replace(self, base=(weight * self.base + constant).astype(np.float32), value=value)

    def with_columns(self, numbers: NDArray[np.integer]) -> "Trees":
        """The same trees, for rows in which column ``c`` has moved to ``numbers[c]``."""
        return replace(self, column=np.where(self.right, numbers[self.column], 0).astype(np.int32))

    def used_columns(self) -> Rows:
        return np.unique(self.column[self.right != 0])

    def mean(self) -> float:
        """The mean prediction over the training points."""
        weighted = np.where(self.right == 0, self.value, 0) * self.weight.astype(np.float64)
        return float(
            self.base[0] + (np.add.reduceat(weighted, self.roots) / self.weight[self.roots]).sum()
        )

    def largest(self) -> float:
        """A size that no prediction exceeds."""
        leaves = np.where(self.right == 0, abs(self.value), 0)
        return abs(float(self.base[0])) + np.maximum.reduceat(leaves, self.roots).sum(dtype=float)

    def arrays(self, prefix: str) -> Fields:
        return {f"{prefix}_{each.name}": getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Fields, prefix: str, columns: int) -> "Trees":
        """Rebuild stored trees. The kernels check nothing, so all that they rely on is checked."""
        stored = {name: arrays[f"{prefix}_{name}"] for name in TYPES}
        trees = cls(**{n: stored[n].astype(kind, casting="equiv") for n, kind in TYPES.items()})
        if not trees._is_sound(columns):
            raise ValueError(f"the {prefix} trees do not hold together")
        return trees

    def _is_sound(self, columns: int) -> bool:
        size = len(self.right)
        per_node = (self.right, self.column, self.value, self.missing_right, self.weight)
        if any(part.shape != (size,) for part in per_node) or self.base.shape != (1,):
            return False
        # In preorder, a tree ends where its leaves first outnumber its splits, and a right child
        # is the next node after its parent with as many subtrees still open.
        split = self.right != 0
        still_open = np.r_[0, np.cumsum(2 * split - 1)]
        ends = np.flatnonzero(np.diff(np.minimum.accumulate(still_open))) + 1
        order = np.argsort(still_open, kind="stable")
        following = np.zeros(size + 1, np.int64)
        following[order[:-1]] = order[1:]
        return bool(
            size
            and np.array_equal(np.r_[self.roots, size], np.r_[0, ends])
            and np.array_equal(self.right[split], following[:-1][split])
            and ((self.column >= 0) & (self.column < columns)).all()
            and np.isfinite(np.r_[self.base, self.value[~split], self.weight]).all()
            and not np.isnan(self.value).any()
            and ((self.weight >= 0) & (self.weight <= MAX_SAMPLE_POINTS * 100)).all()
            and (self.weight[self.roots] > 0).all()
        )


TYPES = {
    "base": np.float32,
    "roots": np.int32,
    "right": np.int32,
    "column": np.int32,
    "value": np.float32,
    "missing_right": np.bool_,
    "weight": np.float32,
}
