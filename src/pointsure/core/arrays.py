"""Names for the types of arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Complexes = NDArray[np.complex128]
Integers = NDArray[np.int64]
Rows = NDArray[np.int32]
"""Numbers of points, cells or groups. 32 bits halve the memory of lists of neighbours."""
Mask = NDArray[np.bool_]
