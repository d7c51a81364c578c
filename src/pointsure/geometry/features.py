"""Geometric features for each point of a cloud."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.geometry import shape
from pointsure.geometry.feature_names import SETS
from pointsure.geometry.grid import Columns
from pointsure.geometry.neighbourhoods import visit_neighbourhoods
from pointsure.geometry.tree import Rows, build_tree


@dataclass(frozen=True, eq=False)
class Features:
    values: NDArray[np.float32]
    names: tuple[str, ...]


def compute_features(xyz_m: ArrayLike, feature_set: str = "full") -> Features:
    tree, names = build_tree(xyz_m), SETS[feature_set]
    order, local = tree.order, threading.local()
    values = np.empty((len(order), len(names)), np.float32)

    def describe(centres: Rows, neighbours: Rows) -> None:
        if not hasattr(local, "scratch"):
            local.scratch = shape.new_scratch()
        shape.describe(tree.points, neighbours, False, local.scratch, order[centres], values)

    if len(order) > shape.K_MIN:
        visit_neighbourhoods(tree, min(shape.K_MAX + 1, len(order)), describe)
    else:
        values[:] = np.nan
    columns = Columns(tree.points)
    columns.add(tree.points)
    columns.fill(order, values, 18)
    return Features(values, names)
