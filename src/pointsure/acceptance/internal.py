"""What a scan's own noise and drift say of its error.

They are a floor on it: overlap cannot see what all passes share, and a filter can smooth noise
away. So this evidence can fail a scan, but never pass one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pointsure.acceptance.rounding import mm, percent
from pointsure.acceptance.tolerances import TOLERANCE, within_words
from pointsure.acceptance.verdict import Evidence
from pointsure.align.passes.record import PassesRecord
from pointsure.core.cloud import Fields
from pointsure.core.tally import Tally
from pointsure.stats.metrics import LEVEL

Singles = NDArray[np.float32]

FLOOR_CAVEAT = (
    "A scan alone shows only the least that its error can be. It cannot show what all its passes "
    "share: scale, georeferencing or smoothing."
)
DRIFT_CAVEAT = (
    "An estimate sees local shape, and drift between the passes. It cannot see registration error "
    "or scale."
)

SIGMAS_95 = 1.96
_LEAST_SIGMA_MM = 1e-4


def bound_with_offset(bound_mm: Singles, offset_mm: Singles) -> Singles:
    """Widen the 95% bound of a normal error that is centred on ``offset_mm``, and not on zero.

    The tail on the far side fades as the offset grows. This fit is right to 0.5%.
    """
    ratio = SIGMAS_95 * offset_mm / np.maximum(bound_mm, _LEAST_SIGMA_MM)
    far_tail = np.exp(-ratio * (3.17 + 3.0 * ratio))
    return np.where(offset_mm > 0, offset_mm + bound_mm * (0.8392 + 0.1608 * far_tail), bound_mm)


def disagreement_mm(fields: Fields) -> Singles:
    """Each point's drift along the normal, with what no motion explains. NaN where not shown."""
    return np.hypot(fields["drift_across_mm"], fields["unexplained_mm"])


def excess_mm(fields: Fields, scan_mm: float, learned_mm: float) -> Singles:
    """The part of each point's drift that a model has not learned as ordinary error.

    ``scan_mm`` and ``learned_mm`` are the root mean squares of this scan and the training scan.
    Drift is new if the whole scan has more of it, or if one place has far more than was usual.
    """
    sizes_mm = np.nan_to_num(disagreement_mm(fields), nan=scan_mm)
    share = max(1 - (learned_mm / scan_mm) ** 2, 0.0) if scan_mm else 0.0
    return np.sqrt(np.maximum(share * sizes_mm**2, sizes_mm**2 - (3 * learned_mm) ** 2))


class Floor(Tally):
    """Takes the fields of ``PassModel.measure``, chunk by chunk."""

    summed = ("_points", "_over", "_by_class")

    def __init__(self, tolerance_mm: float | None) -> None:
        self._by_class = False
        self._tolerance_mm, self._points, self._over = tolerance_mm, 0, 0.0

    def add(self, fields: Fields) -> Fields:
        """Return the least 95% bound, and the most chance of being within the tolerance."""
        offset_mm = np.nan_to_num(fields["drift_across_mm"])
        sigma_mm = np.hypot(fields["noise_mm"], fields["unexplained_mm"]).clip(_LEAST_SIGMA_MM)
        found = {"error_p95_mm": bound_with_offset(SIGMAS_95 * sigma_mm, offset_mm)}
        if self._tolerance_mm is not None:
            limit_mm = np.asarray(fields.get(TOLERANCE, self._tolerance_mm), np.float32)
            over = ndtr((offset_mm - limit_mm) / sigma_mm) + ndtr(
                (-offset_mm - limit_mm) / sigma_mm
            )
            found["within_tolerance"] = 1 - over
            # Off flat spots, scatter may be shape. Where there is a measurement, it overrules.
            over = np.where(fields["flat"], over, 0)
            if "c2c_mm" in fields:
                over = np.where(np.isnan(fields["c2c_mm"]), over, fields["c2c_mm"] > limit_mm)
            judged = np.broadcast_to(~np.isnan(limit_mm), len(over))
            found["floor_over"] = np.where(judged, over, 0)
            self._points += int(judged.sum())
            self._over += found["floor_over"].sum(dtype=float)
            self._by_class |= TOLERANCE in fields
        return found

    def evidence(self, record: PassesRecord) -> Evidence:
        most = 1 - self._over / self._points
        remedy = (
            "A scan cannot pass on its own evidence. Check points or a reference would settle it."
        )
        if np.isnan(record.noise_mm):
            return Evidence(
                "internal", 0.0, most, "The scan has no flat spots to judge by.", remedy
            )
        shown = f"{mm(record.noise_mm)} mm of noise"
        if record.count:
            shown += f", and {mm(record.drift_rms_mm)} mm of drift between its passes"
        finding = (
            f"The scan itself shows {shown}. So at most {percent(most)} of the points are "
            f"{within_words(self._tolerance_mm or 0, self._by_class)}. A pass needs {LEVEL:.0%}."
        )
        if most < LEVEL and record.drift_rms_mm > record.noise_mm / 2:
            finding += " `pointsure adjust` can reduce the drift."
        return Evidence("internal", 0.0, most, finding, remedy)
