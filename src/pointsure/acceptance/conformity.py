"""The fields that follow from a point's measurement and its bound."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.loa import level_of
from pointsure.core.cloud import Fields
from pointsure.core.notices import warn
from pointsure.errormodel.bound import BoundCalibration
from pointsure.errormodel.estimator import ESTIMATES, Estimator
from pointsure.errormodel.noise import MAX_RATIO, ROUGHNESS
from pointsure.errormodel.trained import TrainedErrorModel

MOST = 0.5
"""If more of a scan than this is not applicable, then none of it is."""


@dataclass(frozen=True)
class Applicability:
    share: float
    """Of the scan's points, those that resemble what the model learned from."""
    noise_ratio: float
    """How many times as rough its smoothest surfaces are as the training scan's."""

    @property
    def trusted(self) -> bool:
        return self.share >= MOST


def check_applicability(estimator: Estimator, tiles: Iterable[Fields], name: str) -> Applicability:
    """Check a scan by all that ``estimate_patch`` found, and warn if the model does not suit it."""
    counts = np.zeros(2)

    def roughness(tile: Fields) -> NDArray[np.float32]:
        counts[:] += np.bincount(tile["applicable"], minlength=2)
        return tile[ROUGHNESS]

    ratio = estimator.noise.ratio(map(roughness, tiles))
    found = Applicability(float(counts[1] / counts.sum()) if ratio <= MAX_RATIO else 0.0, ratio)
    if not found.trusted:
        cause = f"{1 - found.share:.0%} of its points are unlike any that the model learned from"
        if ratio > MAX_RATIO:
            cause = f"it is {ratio:,.1f} times as rough as the scan that the model learned from"
        warn(
            f"THE MODEL DOES NOT APPLY to {name}: {cause}. Do not rely on its estimates. "
            "Check the units, or train on a reference of this scanner and this kind of site."
        )
    return found


@dataclass(frozen=True, eq=False)
class Conformity:
    calibration: BoundCalibration
    applicability: Applicability
    tolerance_mm: float | None

    @classmethod
    def of(
        cls,
        model: TrainedErrorModel,
        tiles: Iterable[Fields],
        name: str,
        tolerance_mm: float | None,
    ) -> "Conformity":
        """Check the model on the scan ``name``, by all that ``estimate_patch`` found in it."""
        applicability = check_applicability(model.estimator, tiles, name)
        return cls(model.estimator.bound.calibration, applicability, tolerance_mm)

    def fields(self, found: Fields, measured_mm: NDArray[np.float32] | None = None) -> Fields:
        """Complete what ``estimate_patch`` found. A measured distance overrules an estimate."""
        fields = {name: found[name] for name in ESTIMATES}
        if not self.applicability.trusted:
            fields["applicable"] = np.zeros_like(found["applicable"])
        fields["loa"] = level_of(found["error_p95_mm"])
        if self.tolerance_mm is not None:
            chance = self.calibration.probability(found["error_p95_mm"], self.tolerance_mm)
            if measured_mm is not None:
                chance = np.where(np.isnan(measured_mm), chance, measured_mm <= self.tolerance_mm)
            fields["within_tolerance"] = chance
        return fields


def estimated_types(tolerance_mm: float | None) -> dict[str, type]:
    chance = {} if tolerance_mm is None else {"within_tolerance": np.float32}
    return ESTIMATES | {"loa": np.uint8} | chance


def deciding_mm(fields: Fields) -> NDArray[np.float32]:
    """What to filter and rescan by: the measured distance, or else the bound. Never ``error_mm``.

    It is NaN where there is no measurement, and the model does not apply.
    """
    sizes_mm = np.array(np.nan, np.float32)
    if "error_p95_mm" in fields:
        sizes_mm = np.where(fields.get("applicable", 1), fields["error_p95_mm"], sizes_mm)
    if "c2c_mm" in fields:
        sizes_mm = np.where(np.isnan(fields["c2c_mm"]), sizes_mm, fields["c2c_mm"])
    return sizes_mm
