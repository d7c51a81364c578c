"""How much of a model to keep, where it may be no better than a constant.

If error depends on place and not on shape, trees learn the places, and mislead everywhere else.
So a prediction is pulled towards the constant unless held-out blocks show a gain beyond chance.
"""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers, Singles
from pointsure.stats.metrics import LEVEL, conformal_quantile, pinball_losses

_CLEAR_CORRELATION = 0.33


def follows_shape(distance_mm: Singles, held_out: Singles) -> bool:
    """Whether any held-out prediction follows the distances so well that no more proof is due."""
    varied = len(held_out) > 2 and held_out.std() > 0 and distance_mm.std() > 0
    return bool(varied and np.corrcoef(distance_mm, held_out)[0, 1] > _CLEAR_CORRELATION)


def error_weight(distance_mm: Singles, held_out_mm: Singles, blocks: Integers) -> float:
    """Keep nothing for a gain of one standard error, and all for a gain of two."""
    gains = (distance_mm - distance_mm.mean()) ** 2 - (distance_mm - held_out_mm) ** 2
    return float(np.clip(_standard_errors(gains, blocks) - 1, 0, 1))


def bound_weight(
    distance_mm: Singles, held_out: Singles, floor_mm: float, blocks: Integers, error_weight: float
) -> float:
    """``held_out`` is the predicted quantile of log(distance + floor).

    A few blocks with gross errors rule the bound's loss. So it needs one standard error more,
    unless the error's own gain has shown that shape matters.
    """
    shift = conformal_quantile(np.log(distance_mm + floor_mm) - held_out)
    constant = pinball_losses(distance_mm, np.quantile(distance_mm, LEVEL))
    gains = constant - pinball_losses(distance_mm, np.exp(held_out + shift) - floor_mm)
    return float(np.clip(_standard_errors(gains, blocks) - 2 + error_weight, 0, 1))


def _standard_errors(gains: NDArray[np.floating], blocks: Integers) -> float:
    """The mean gain over its standard error. Neighbours are alike, so a block counts once."""
    totals = np.bincount(np.unique(blocks, return_inverse=True)[1], gains)
    standard_error = totals.std() / np.sqrt(max(len(totals) - 1, 1))
    return float(totals.mean() / (standard_error or np.inf))
