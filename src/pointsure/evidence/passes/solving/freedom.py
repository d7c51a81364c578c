"""The directions that no tie fixes, such as sliding on a bare floor or along a corridor."""

import numpy as np
from scipy.linalg import eigh

from pointsure.evidence.passes.cells import Floats
from pointsure.evidence.passes.solving.graph import Complexes

_AXIS_NAMES = "xyz"


def free_twists(block: Complexes, metric: Floats) -> Floats:
    """Return (6, k) twists along which a block's doubt outweighs its information.

    Each moves the points by 1 m, and they are at right angles under the metric.
    """
    ratios, twists = eigh(block.real, block.imag)
    free = twists[:, ratios < 1]
    return free @ np.linalg.inv(np.linalg.cholesky(free.T @ metric @ free)).T


def name_twists(free: Floats, metric: Floats) -> list[str]:
    """Describe the motions that ``free_twists`` gave."""
    overlap = metric[:3] @ free
    shares, axes = np.linalg.eigh(overlap @ overlap.T)
    shifts = axes[:, shares > 0.8]
    turns = np.linalg.svd(free[3:])[0][:, : free.shape[1] - shifts.shape[1]]
    return [f"shift along {name}" for name in _name_axes(shifts)] + [
        f"turn about {name}" for name in _name_axes(turns)
    ]


def _name_axes(basis: Floats) -> list[str]:
    """Name the axes of the space that the columns span, as near to x, y and z as they can be."""
    projection, names = basis @ basis.T, []
    for _ in range(basis.shape[1]):
        nearest = int(projection.diagonal().round(2).argmax())
        axis = projection[nearest] / np.sqrt(projection[nearest, nearest])
        numbers = ", ".join(f"{value:.2f}" for value in axis.round(2) + 0.0)
        names.append(_AXIS_NAMES[nearest] if axis[nearest] > 0.995 else f"({numbers})")
        projection = projection - np.outer(axis, axis)
    return names
