"""What an error model shows: the local error of each point, with its heavy tail."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats, Singles
from pointsure.core.cloud import Fields
from pointsure.core.notices import warn
from pointsure.evidence.model.applicability import INSIDE_SHARE
from pointsure.evidence.model.bound import BoundCalibration
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.passes.witness import disagreement_mm
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.findings import ALL_WAYS, ErrorFinding, Readings, Scatter
from pointsure.verdict.tails import Load, Normal, bound_with_offset, folded, room_mm

SOURCE = "estimated"
BLIND_SPOT = "An estimate sees only local shape: it cannot see registration error, drift or scale."

_LEAST_APPLICABLE = 0.5
"""If less of a scan than this is applicable, then none of it is."""
_MOST_NOISE_RATIO = 1.7
"""No point of a scan is applicable if it is over this many times as noisy."""
_NOTABLE_FACTOR = 1.4
_MODEL_DOUBT = 1.06
"""Even with no shift, a scan's 95th percentile may be this many times more or less."""
_USUAL_FACTOR, _UNFOLLOWED = 1.25, 0.75
"""Even a scan like its own has an upper factor up to the first. Of the rest, a model fails to
follow this power, so its bounds are widened by that."""
_WIDEST_GAP, _SURELY_OVER_GAP = 2.1, 2.5
"""95% and 99% of the gaps between a reference's points are under so many times their median."""
_ALONE = 10.0
"""An unfamiliar point whose neighbours are this many times as far as usual has no local shape."""


@dataclass(frozen=True)
class Applicability:
    share: float
    """Of the scan's points, those that resemble what the model learned from."""
    noise_ratio: float
    """How many times as rough its smoothest surfaces are as the training scan's."""
    density_ratio: float
    least_factor: float
    most_factor: float
    """Given its noise and density, its errors lie between these multiples of the estimates."""

    @property
    def trusted(self) -> bool:
        return self.share >= _LEAST_APPLICABLE

    @property
    def widening(self) -> float:
        """The factor on the model's bounds that keeps them covering 95% of this scan."""
        return max(self.most_factor / _USUAL_FACTOR, 1) ** _UNFOLLOWED if self.trusted else 1.0

    @property
    def notable(self) -> bool:
        """Whether the scan differs so much from the training scan that its user should know."""
        return self.trusted and self.most_factor >= _NOTABLE_FACTOR


def check_applicability(estimator: Estimator, tiles: Iterable[Fields], name: str) -> Applicability:
    """Check a scan by all that ``estimate_patch`` found, and warn if the model does not suit it."""
    counts = np.zeros(2)

    def counted(tile: Fields) -> Fields:
        counts[:] += np.bincount(tile["applicable"], minlength=2)
        return tile

    shift = estimator.baseline.shift(map(counted, tiles), estimator.bound.calibration)
    too_noisy = shift.noise_ratio > _MOST_NOISE_RATIO
    share = float(counts[1] / counts.sum())
    in_lines = shift.in_lines and share >= _LEAST_APPLICABLE
    share = 0.0 if too_noisy or in_lines else share
    found = Applicability(
        share, shift.noise_ratio, shift.density_ratio, shift.least_factor, shift.most_factor
    )
    if not found.trusted:
        cause = f"{1 - found.share:.0%} of its points are unlike any that the model learned from"
        if too_noisy:
            times = f"{shift.noise_ratio:,.1f} times"
            cause = f"it is {times} as rough as the scan that the model learned from"
        elif in_lines:
            cause = "its points lie in lines or piles, which hide their noise from the model"
        warn(
            f"THE MODEL DOES NOT APPLY to {name}: {cause}. Do not rely on its estimates. "
            "Check the units, or train on a reference of this scanner and this kind of site."
        )
    return found


@dataclass(frozen=True, eq=False)
class Learned:
    """The tail that held-out distances had. The size is the model's 95% bound."""

    calibration: BoundCalibration
    rank: int = 1

    def chance(self, size_mm: Any, load: Load, tolerance_mm: Any) -> Any:
        size_mm, across_mm, along_mm = folded(size_mm, load)
        # Less room is the same as a larger error in the whole tolerance.
        scale = tolerance_mm / np.maximum(room_mm(tolerance_mm, along_mm), 1e-4 * tolerance_mm)
        sizes = np.broadcast_arrays(size_mm * scale, across_mm * scale, tolerance_mm)
        chances = np.zeros(len(size_mm), np.float32)
        for limit_mm in np.unique(tolerance_mm).tolist():
            rows = sizes[2] == limit_mm if np.ndim(tolerance_mm) else slice(None)
            if limit_mm > 0:
                chances[rows] = self._chance(sizes[0][rows], sizes[1][rows], limit_mm)
        return chances

    def bound_mm(self, size_mm: Any, load: Load) -> Any:
        return Normal().bound_mm(size_mm, load)

    def _chance(self, bound_mm: Singles, offset_mm: Singles, tolerance_mm: float) -> Singles:
        if not offset_mm.any():
            return self.calibration.probability(bound_mm, tolerance_mm)
        chance = self.calibration.probability(bound_mm, tolerance_mm, offset_mm)
        # It must still be 95% at the bound.
        at_bound = self.calibration.probability(
            bound_with_offset(bound_mm, offset_mm), tolerance_mm
        )
        return np.where(at_bound > LEVEL, at_bound, np.minimum(chance, at_bound))


@dataclass(frozen=True, eq=False)
class ModelWitness:
    calibration: BoundCalibration
    applicability: Applicability
    reference_gap_mm: float | None = 0.0
    bound_gains: bool = True
    """See ``Training`` for these two."""
    radius_mm: float = np.inf
    """The usual radius of a neighbourhood in the training scan."""
    drift_mm: float = 0.0
    learned_drift_mm: float = 0.0
    """Root mean squares, of this scan and of the training scan."""
    independent: bool = True
    """False if the scan's points were chosen by their errors."""
    noise_confirmed: bool = False
    """Other evidence confirms the scan's own noise, which then says more than mere spacing does."""

    @classmethod
    def of(
        cls, model: TrainedErrorModel, tiles: Iterable[Fields], name: str, drift_mm: float = 0.0
    ) -> "ModelWitness":
        """Check the model on the scan ``name``, by all that ``estimate_patch`` found in it."""
        training, estimator = model.training, model.estimator
        if training.caution:
            warn(training.caution)
        return cls(
            estimator.bound.calibration,
            check_applicability(estimator, tiles, name),
            reference_gap_mm=training.reference_gap_mm,
            bound_gains=training.bound_gains,
            radius_mm=estimator.baseline.radius_mm,
            drift_mm=drift_mm,
            learned_drift_mm=training.drift_mm,
        )

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        if not self.applicability.trusted:
            return []
        alone = (fields["applicable"] == 0) & (fields["radius_mm"] > _ALONE * self.radius_mm)
        bound_mm = np.where(alone, np.float32(np.nan), fields["model_p95_mm"])
        return [self.scatter(bound_mm, fields, tolerance_mm)]

    def scatter(self, bound_mm: Singles, fields: Fields, tolerance_mm: Any) -> Scatter:
        scan, applicable, gap_mm = (
            self.applicability,
            fields["applicable"] != 0,
            self.reference_gap_mm,
        )
        # The distances that the model learned hold the gaps between the reference's points too.
        # That offsets the doubt, but never brings the most error under the model's own.
        strict_mm = np.hypot(tolerance_mm / (scan.most_factor * _MODEL_DOUBT), gap_mm or 0)
        lenient_mm = np.hypot(
            tolerance_mm * _MODEL_DOUBT / scan.least_factor,
            self.calibration.median_mm if gap_mm is None else _WIDEST_GAP * gap_mm,
        )
        # Where the gaps alone fill the tolerance, the model has learned the reference's spacing.
        lenient_mm = np.maximum(lenient_mm, _SURELY_OVER_GAP * (gap_mm or 0))
        yields = self.noise_confirmed and np.greater(gap_mm or 0, tolerance_mm / 2).all()
        least_mm = bound_mm * applicable * np.float32(tolerance_mm / lenient_mm)
        most_mm = bound_mm * np.float32(np.fmax(tolerance_mm / strict_mm, scan.widening))
        # A few of the points that calibrated the model were not applicable either.
        usual = (1 - INSIDE_SHARE) / max(1 - scan.share, 1 - INSIDE_SHARE)
        return Scatter(
            source=SOURCE,
            parts=frozenset({"local"}),
            tail=Learned(self.calibration, Normal.rank + 1 if yields else Learned.rank),
            sizes_mm=Readings(least_mm, bound_mm * np.float32(scan.widening), most_mm),
            bounds={"local": ALL_WAYS} if self.independent else {},
            trust=np.where(applicable, 1, np.float32(usual)),
            normals=fields.get("normal"),
            new_drift=self._new_drift(fields),
            learned=True,
        )

    def _new_drift(self, fields: Fields) -> Singles | None:
        """Drift is new if the whole scan has more of it, or one place far more than was usual."""
        if not self.drift_mm:
            return None
        sizes_mm = np.nan_to_num(disagreement_mm(fields)).clip(1e-6)
        overall = max(1 - (self.learned_drift_mm / self.drift_mm) ** 2, 0.0)
        return np.sqrt(np.maximum(overall, 1 - (3 * self.learned_drift_mm / sizes_mm) ** 2))
