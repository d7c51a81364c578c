"""Arithmetic on arrays of vectors, which run along the last axis."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats


def dot(a: NDArray[np.floating], b: NDArray[np.floating]) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length 1. A vector of zeros stays as it is."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]
