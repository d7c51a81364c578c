"""Trees from XGBoost and scikit-learn, and back to XGBoost for SHAP values."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import SetupError
from pointsure.evidence.model.trees.ensemble import TYPES, Trees


def import_xgboost() -> Any:
    try:
        import xgboost
    except (ImportError, OSError, ValueError) as error:  # Its own XGBoostError is a ValueError.
        raise SetupError(
            "XGBoost cannot be loaded. On macOS it needs OpenMP: run brew install libomp. On "
            "Windows it needs Microsoft's Visual C++ Redistributable. Its own message begins: "
            + str(error).strip().partition("\n")[0]
        ) from error
    return xgboost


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
        *(np.asarray(part, kind) for part, kind in zip(joined, TYPES.values(), strict=True))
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
    xgboost = import_xgboost()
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
