"""The one size by which a point is filtered, drawn and sent to be rescanned."""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields


def deciding_mm(fields: Fields) -> NDArray[np.float32]:
    """The measured error, or else the bound. Never ``error_mm``.

    It is NaN where there is no measurement, and the model does not apply.
    """
    sizes_mm = np.array(np.nan, np.float32)
    if "error_p95_mm" in fields:
        sizes_mm = np.where(fields.get("applicable", 1), fields["error_p95_mm"], sizes_mm)
    # Against a design, and from other software, there is only the distance.
    measured_mm = fields.get("measured_error_mm", fields.get("c2c_mm"))
    if measured_mm is not None:
        sizes_mm = np.where(np.isnan(measured_mm), sizes_mm, measured_mm)
    return sizes_mm
