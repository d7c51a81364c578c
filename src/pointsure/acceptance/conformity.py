"""From a point's measurement and bound to its chance of being within a tolerance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.internal import bound_with_offset
from pointsure.acceptance.loa import level_of
from pointsure.acceptance.tolerances import Tolerance, each_tolerance
from pointsure.core.cloud import Fields
from pointsure.core.notices import warn
from pointsure.errormodel.applicability import INSIDE_SHARE
from pointsure.errormodel.bound import BoundCalibration
from pointsure.errormodel.estimator import ESTIMATES, Estimator
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.stats.metrics import LEVEL

Singles = NDArray[np.float32]

_LEAST_APPLICABLE = 0.5
"""If less of a scan than this is applicable, then none of it is."""
_MOST_NOISE_RATIO = 1.7
"""No point of a scan is applicable if it is over this many times as noisy."""
_NOTABLE_FACTOR = 1.4
_MODEL_DOUBT = 1.06
"""Even with no shift, a scan's 95th percentile may be this many times more or less."""
_DRIFT_DOUBT = 2.0
"""Drift is measured from the middle. If one of two passes is right, the other is twice as far."""


@dataclass(frozen=True)
class Applicability:
    share: float
    """Of the scan's points, those that resemble what the model learned from."""
    noise_ratio: float
    """How many times as rough its smoothest surfaces are as the training scan's."""
    density_ratio: float = 1.0
    least_factor: float = 1.0
    most_factor: float = 1.0
    """Given its noise and density, its errors lie between these multiples of the estimates."""

    @property
    def trusted(self) -> bool:
        return self.share >= _LEAST_APPLICABLE

    @property
    def caution(self) -> str:
        """A sentence on estimates that may be notably too low, or nothing."""
        if not self.trusted or self.most_factor < _NOTABLE_FACTOR:
            return ""
        how = "The scan, or a part of it, is rougher than"
        if self.density_ratio > 2:
            how = f"The scan is {self.density_ratio:,.1f} times as dense as"
        return (
            f"{how} the training scan, and its errors may be up to {self.most_factor:,.1f} times "
            "the estimates."
        )


def check_applicability(estimator: Estimator, tiles: Iterable[Fields], name: str) -> Applicability:
    """Check a scan by all that ``estimate_patch`` found, and warn if the model does not suit it."""
    counts = np.zeros(2)

    def counted(tile: Fields) -> Fields:
        counts[:] += np.bincount(tile["applicable"], minlength=2)
        return tile

    shift = estimator.baseline.shift(map(counted, tiles), estimator.bound.calibration)
    too_noisy = shift.noise_ratio > _MOST_NOISE_RATIO
    found = Applicability(0.0 if too_noisy else float(counts[1] / counts.sum()), **vars(shift))
    if not found.trusted:
        cause = f"{1 - found.share:.0%} of its points are unlike any that the model learned from"
        if too_noisy:
            times = f"{shift.noise_ratio:,.1f} times"
            cause = f"it is {times} as rough as the scan that the model learned from"
        warn(
            f"THE MODEL DOES NOT APPLY to {name}: {cause}. Do not rely on its estimates. "
            "Check the units, or train on a reference of this scanner and this kind of site."
        )
    elif found.caution:
        warn(f"{name}: {found.caution} A verdict allows for that, but the fields do not.")
    return found


@dataclass(frozen=True, eq=False)
class Conformity:
    """What a model's estimates say of one scan."""

    calibration: BoundCalibration
    applicability: Applicability
    tolerance_mm: float | None
    reference_gap_mm: float | None = 0.0
    bound_gains: bool = True
    """See ``Training`` for these two."""

    @classmethod
    def of(
        cls,
        model: TrainedErrorModel,
        tiles: Iterable[Fields],
        name: str,
        tolerance_mm: float | None,
    ) -> "Conformity":
        """Check the model on the scan ``name``, by all that ``estimate_patch`` found in it."""
        training, calibration = model.training, model.estimator.bound.calibration
        if training.caution:
            warn(training.caution)
        applicability = check_applicability(model.estimator, tiles, name)
        learned = training.reference_gap_mm, training.bound_gains
        return cls(calibration, applicability, tolerance_mm, *learned)

    def fields(
        self,
        found: Fields,
        measured_mm: Singles | None = None,
        excess_mm: Singles | None = None,
        tolerance_mm: Tolerance | None = None,
    ) -> Fields:
        """Complete what ``estimate_patch`` found. A measured distance overrules an estimate.

        ``excess_mm`` is drift that the model has not learned. It widens the bound.
        ``tolerance_mm`` may give each point its own.
        """
        tolerance_mm = self.tolerance_mm if tolerance_mm is None else tolerance_mm
        fields, bound_mm = {name: found[name] for name in ESTIMATES}, found["error_p95_mm"]
        if excess_mm is not None:
            fields |= {"model_p95_mm": bound_mm, "excess_mm": excess_mm}
            fields["error_p95_mm"] = bound_with_offset(bound_mm, excess_mm)
        if not self.applicability.trusted:
            fields["applicable"] = np.zeros_like(found["applicable"])
        fields["loa"] = level_of(fields["error_p95_mm"])
        if tolerance_mm is not None:
            fields["within_tolerance"] = np.full_like(bound_mm, np.nan)
            for rows, limit_mm in each_tolerance(tolerance_mm):
                drift_mm = None if excess_mm is None else excess_mm[rows]
                chance = self.calibration.probability(bound_mm[rows], limit_mm, drift_mm)
                if drift_mm is not None:  # It must still be 95% at the bound.
                    at_bound = self.calibration.probability(fields["error_p95_mm"][rows], limit_mm)
                    chance = np.where(at_bound > LEVEL, at_bound, np.minimum(chance, at_bound))
                if measured_mm is not None:
                    size_mm = measured_mm[rows]
                    chance = np.where(np.isnan(size_mm), chance, size_mm <= limit_mm)
                fields["within_tolerance"][rows] = chance
        return fields

    def chances(
        self, bound_mm: Singles, applicable: NDArray[np.bool_], excess_mm: Singles | None = None
    ) -> tuple[Singles, Singles]:
        """The least and the most chance that unmeasured points are within the tolerance.

        ``bound_mm`` is the model's own. At best it holds the drift already, which it took for
        roughness. At worst the drift adds to it.
        """
        assert self.tolerance_mm is not None
        scan, tolerance_mm = self.applicability, self.tolerance_mm
        # The distances that the model learned hold the gaps between the reference's points too.
        # That offsets the doubt, but never lifts the least chance over the model's own.
        gap_mm = self.reference_gap_mm
        strict_mm = np.hypot(tolerance_mm / (scan.most_factor * _MODEL_DOUBT), gap_mm or 0)
        lenient_mm = np.hypot(
            tolerance_mm * _MODEL_DOUBT / scan.least_factor,
            self.calibration.median_mm if gap_mm is None else gap_mm,
        )
        worst_mm = None if excess_mm is None else _DRIFT_DOUBT * excess_mm
        strict_mm = float(min(strict_mm, tolerance_mm))
        least = self.calibration.probability(bound_mm, strict_mm, worst_mm)
        most = self.calibration.probability(bound_mm, float(lenient_mm))
        # A few of the points that calibrated the model were not applicable either.
        usual = scan.trusted * (1 - INSIDE_SHARE) / max(1 - scan.share, 1 - INSIDE_SHARE)
        return np.where(applicable, least, usual * least), np.where(applicable, most, 1)


def deciding_mm(fields: Fields) -> Singles:
    """What to filter and rescan by: the measured distance, or else the bound. Never ``error_mm``.

    It is NaN where there is no measurement, and the model does not apply.
    """
    sizes_mm = np.array(np.nan, np.float32)
    if "error_p95_mm" in fields:
        sizes_mm = np.where(fields.get("applicable", 1), fields["error_p95_mm"], sizes_mm)
    if "c2c_mm" in fields:
        sizes_mm = np.where(np.isnan(fields["c2c_mm"]), sizes_mm, fields["c2c_mm"])
    return sizes_mm
