"""The USIBD Levels of Accuracy, taken as limits on the 95th percentile."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LIMITS_MM = {50: 1.0, 40: 5.0, 30: 15.0, 20: 50.0}
LEVELS = (*LIMITS_MM, 10)


def level_of(sizes_mm: ArrayLike) -> NDArray[np.uint8]:
    """The best level whose limit each size meets."""
    over = sum(np.greater(sizes_mm, limit).view(np.uint8) for limit in LIMITS_MM.values())
    return np.asarray(LEVELS[0] - 10 * over, np.uint8)
