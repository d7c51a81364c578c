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
