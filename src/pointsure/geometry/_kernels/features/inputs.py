"""Features from what the scanner recorded beside position: intensity, colour, time and pass."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.geometry._kernels.kdtree import Floats, Rows
from pointsure.geometry.feature_names import INPUT_FIELDS

_NEAR = slice(11)
_VISIT_S = 1.0
"""Points that are closer in time than this were taken in one visit."""


def input_columns(name: str, fields: Fields, rows: Rows, heights_m: Floats) -> list[Floats]:
    """Return one input's columns, as ``FROM_INPUT`` names them.

    ``rows`` is (n, k): each point, then its neighbours. ``heights_m`` gives their signed distances
    from the point, along its normal.
    """
    values = np.mean([fields[field][rows] for field in INPUT_FIELDS[name]], axis=0, dtype=float)
    own = values[:, :1]
    if name == "pass":
        return _agreement(values == own, heights_m)
    if name == "time":
        return [(values - own).std(1), *_agreement(abs(values - own) <= _VISIT_S, heights_m)]
    mean = values.mean(1)
    return [own[:, 0], mean, own[:, 0] - mean, values[:, _NEAR].std(1), values.std(1)]


def _agreement(same: NDArray[np.bool_], heights_m: Floats) -> list[Floats]:
    """How many neighbours share the point's pass, and the step from their surface to the rest."""
    ours, others = same.sum(1), (~same).sum(1)
    with np.errstate(invalid="ignore", divide="ignore"):
        step_m = (heights_m * same).sum(1) / ours - (heights_m * ~same).sum(1) / others
    return [same[:, _NEAR].mean(1), same.mean(1), abs(step_m)]
