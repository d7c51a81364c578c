"""What a point's surroundings say of its label.

One odd cell means little. Errors gather where a whole object is unfamiliar or in doubt.
"""

import numpy as np

from pointsure.labels.grid import Rows, Singles, cell_means
from pointsure.labels.nets.passes import CellView, PointRows
from pointsure.labels.nets.voxel.surfaces import shapes
from pointsure.labels.uncertainty.estimates import softmax
from pointsure.labels.uncertainty.measures import average
from pointsure.labels.uncertainty.novelty import TrainingMemory

COLUMNS = ("distance", "excess", "roughness", "excess_near", "doubt_near", "support")
"""The first three hold within about 4 voxels, and the others within 8. ``support`` is the mean
probability of the point's label."""


def measure_context(memory: TrainingMemory, view: CellView) -> PointRows:
    """Return what gives points their ``COLUMNS``."""
    (finest, near, *_), distances, p = view.levels, memory.distances(view), softmax(view.logits, 1)
    local = np.c_[average(distances, finest.neighbours), shapes(finest)[:, 0]]
    means = cell_means(np.c_[distances[:, 1], 1 - p.max(1), p], near.parent, len(near.centres))
    pooled = average(means.astype(np.float32), near.neighbours)
    pooled[:, 1] = np.sqrt(pooled[:, 1].clip(0))

    def of_points(cell: Rows, logits: Singles) -> Singles:
        parent = near.parent.take(cell)
        return np.c_[local.take(cell, 0), pooled[parent, :2], pooled[parent, 2 + logits.argmax(1)]]

    return of_points


class PackedContext:
    """Points' logits and ``COLUMNS``, in half precision, since they are a tile's largest array.

    Logits are kept as gaps to the highest. A small gap is nearly exact, so no label changes.
    """

    def __init__(self, size: int, classes: int) -> None:
        self._classes, self._table = classes, np.zeros((size, classes + len(COLUMNS) + 1), "f2")

    def add(self, rows: Rows, values: Singles, views: int) -> None:
        """Add one view's logits, beside their context."""
        top = values[:, : self._classes].max(1)
        values[:, : self._classes] -= top[:, None]
        packed = np.vstack([values.T, top]).T
        self._table[rows] = packed if views == 1 else self._table[rows] + packed / views

    def __getitem__(self, rows: Rows) -> tuple[Singles, Singles]:
        table = self._table.take(rows, 0).astype(np.float32, order="F")
        return table[:, : self._classes] + table[:, -1:], table[:, self._classes : -1]
