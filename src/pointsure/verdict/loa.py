"""The USIBD Levels of Accuracy, taken as limits on the 95th percentile."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.fields import LOA_LIMITS_MM

LEVELS = (*LOA_LIMITS_MM, 10)


def level_of(sizes_mm: ArrayLike) -> NDArray[np.uint8]:
    """The best level whose limit each size meets. It is 0 for a size that is not known."""
    over = sum(np.greater(sizes_mm, limit).view(np.uint8) for limit in LOA_LIMITS_MM.values())
    return np.asarray((LEVELS[0] - 10 * over) * ~np.isnan(sizes_mm), np.uint8)
