"""Regression trees as flat arrays: the one form in which both learners are stored and run."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.errormodel.settings import MAX_SAMPLE_POINTS

Integers = NDArray[np.int32]
Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Trees:
    """The prediction is ``base`` plus one leaf's ``value`` from each tree.

    A row goes right at a split if its ``column`` is at least ``value``; a missing one, if
    ``missing_right``. Nodes come in preorder, so a split's left child is the next node.
    """

    base: Singles
    roots: Integers
    right: Integers
    """The right child, or 0 at a leaf."""
    column: Integers
    value: Singles
    missing_right: NDArray[np.bool_]
    weight: Singles
    """How much of the training data reached the node. SHAP needs it."""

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
        stored = {name: arrays[f"{prefix}_{name}"] for name in _TYPES}
        trees = cls(**{n: stored[n].astype(kind, casting="equiv") for n, kind in _TYPES.items()})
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


_TYPES = {
    "base": np.float32,
    "roots": np.int32,
    "right": np.int32,
    "column": np.int32,
    "value": np.float32,
    "missing_right": np.bool_,
    "weight": np.float32,
}


def from_xgboost(booster: Any) -> Trees:
    learner = json.loads(booster.save_raw("json"))["learner"]
    names = ("left_children", "right_children", "split_indices", "split_conditions")
    parts = [
        (
            *map(np.array, map(tree.get, names)),
            np.equal(tree["default_left"], 0),
            tree["sum_hessian"],
        )
        for tree in learner["gradient_booster"]["model"]["trees"]
    ]
    return _join(float(learner["learner_model_param"]["base_score"].strip("[]")), parts)


def from_forest(forest: Any) -> Trees:
    """Convert a scikit-learn forest, whose rows go left when at most a float64 threshold."""
    parts = []
    for tree in (each.tree_ for each in forest.estimators_):
        with np.errstate(over="ignore"):
            cut = tree.threshold.astype(np.float32)
            cut = np.where(cut > tree.threshold, cut, np.nextafter(cut, np.float32(np.inf)))
        value = np.where(tree.children_left < 0, tree.value[:, 0, 0] / len(forest.estimators_), cut)
        children = (tree.children_left, tree.children_right)
        more = (tree.missing_go_to_left == 0, tree.weighted_n_node_samples)
        parts.append((*children, tree.feature.clip(0), value, *more))
    return _join(0.0, parts)


def _join(base: float, parts: list[Any]) -> Trees:
    columns: list[list[NDArray[Any]]] = []
    roots = [0]
    for left, right, *others in parts:
        order = _preorder(left.tolist(), right.tolist())
        place = np.zeros(len(left), np.int64)
        place[order] = roots[-1] + np.arange(len(order))
        columns.append(
            [np.where(left < 0, 0, place[right])[order], *(np.take(o, order) for o in others)]
        )
        roots.append(roots[-1] + len(order))
    joined = [[base], roots[:-1], *map(np.concatenate, zip(*columns, strict=True))]
    return Trees(
        *(np.asarray(part, kind) for part, kind in zip(joined, _TYPES.values(), strict=True))
    )


def _preorder(left: list[int], right: list[int]) -> NDArray[np.intp]:
    order, pending = [], [0]
    while pending:
        order.append(node := pending.pop())
        if left[node] >= 0:
            pending += right[node], left[node]
    return np.array(order)


def to_xgboost(trees: Trees, columns: int) -> Any:
    """Return the same trees as an XGBoost booster, in its documented JSON schema."""
    import xgboost

    bounds = zip(trees.roots, [*trees.roots[1:], len(trees.right)], strict=True)
    listed = [_tree_json(trees, n, slice(*nodes), columns) for n, nodes in enumerate(bounds)]
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(listed))},
        "iteration_indptr": list(range(len(listed) + 1)),
        "tree_info": [0] * len(listed),
        "trees": listed,
    }
    parameters = {"base_score": repr(float(trees.base[0])), "num_feature": str(columns)}
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": parameters | {"num_class": "0", "num_target": "1"},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    text = json.dumps({"version": [3, 0, 0], "learner": learner})
    return xgboost.Booster(model_file=bytearray(text, "ascii"))


def _tree_json(trees: Trees, number: int, nodes: slice, columns: int) -> dict[str, Any]:
    size, splits = nodes.stop - nodes.start, np.flatnonzero(trees.right[nodes])
    # XGBoost's predictor takes the right child to follow the left one.
    place, left = np.zeros(size, np.int64), np.full(size, -1)
    place[splits + 1] = left[splits] = 1 + 2 * np.arange(len(splits))
    place[trees.right[nodes][splits] - nodes.start] = left[splits] + 1
    order = np.argsort(place)
    value = np.nan_to_num(trees.value[nodes][order]).tolist()
    return {
        "id": number,
        "tree_param": {
            "num_feature": str(columns),
            "num_nodes": str(size),
            "size_leaf_vector": "1",
        },
        "left_children": left[order].tolist(),
        "right_children": (left + (left > 0))[order].tolist(),
        "parents": [2**31 - 1, *place[splits].repeat(2).tolist()],
        "split_indices": trees.column[nodes][order].tolist(),
        "split_conditions": value,
        "base_weights": value,
        "default_left": (1 - trees.missing_right[nodes][order]).tolist(),
        "sum_hessian": trees.weight[nodes][order].tolist(),
        "loss_changes": [0.0] * size,
        "split_type": [0] * size,
        **{f"categories{part}": [] for part in ("", "_nodes", "_segments", "_sizes")},
    }
