"""The summaries of the jobs that measure or estimate error, or that study its model."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.cleaning.record import Outliers
from pointsure.engine.inputs import CloudRecord
from pointsure.evidence.check_points.record import CheckPointRecord
from pointsure.evidence.design.elements import DesignCheck
from pointsure.evidence.model.learning.training import Training
from pointsure.evidence.model.witness import BLIND_SPOT, Applicability
from pointsure.evidence.passes.record import PassesRecord
from pointsure.evidence.reference.overlap import Overlap
from pointsure.evidence.reference.record import ReferenceRecord
from pointsure.formats.units import Frame
from pointsure.registration.record import Registration
from pointsure.stats.metrics import Interval
from pointsure.summaries.run import Summary
from pointsure.verdict.parts import Part
from pointsure.verdict.record import Verdict
from pointsure.verdict.rescan import Rescan
from pointsure.verdict.tally import Classes, Figures

DEMO_NOTE = "All of this data is simulated: a ray-cast scan of a made-up hall."


@dataclass(frozen=True, kw_only=True)
class AssessSummary(Summary):
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord | None = None
    registration: Registration | None = None
    overlap: Overlap | None = None
    figures: Figures
    classes: Classes | None
    class_names: dict[int, str]
    training: Training | None = None
    applicability: Applicability | None = None
    """Both are None if no error model was used."""
    passes: PassesRecord | None = None
    outliers: Outliers | None = None
    """None in a summary from before outliers were sought."""
    check_points: CheckPointRecord | None = None
    verdict: Verdict | None
    parts: list[Part]
    regions: list[Rescan]
    design: DesignCheck | None = None
    written: list[Path]
    caveat: str = BLIND_SPOT

    def __post_init__(self) -> None:
        if (self.training is None) != (self.applicability is None):
            raise ValueError("training and applicability belong together")


@dataclass(frozen=True)
class DriftDemo:
    """The same hall, scanned with drift and assessed alone."""

    drift_rms_mm: float
    result: str
    true_before_mm: float
    true_after_mm: float
    """How far its points lie from those of a scan with no drift, before and after ``adjust``."""
    report: Path


@dataclass(frozen=True, kw_only=True)
class DemoSummary(AssessSummary):
    simulated: bool = True
    true_coverage: float
    """Of the points that the reference missed, the share whose true error is under their bound."""
    label_accuracy: float | None
    """None without the extra ``segment``."""
    drift: DriftDemo | None = None
    report: Path


@dataclass(frozen=True, kw_only=True)
class DistanceSummary(Summary):
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord
    overlap: Overlap
    figures: Figures
    classes: Classes | None
    class_names: dict[int, str]
    verdict: Verdict | None
    parts: list[Part]
    regions: list[Rescan]
    design: DesignCheck | None = None
    written: list[Path]


AccuracySummary = AssessSummary | DistanceSummary


@dataclass(frozen=True)
class PairRecord:
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord
    matched: int
    sampled: int


@dataclass(frozen=True, kw_only=True)
class TrainSummary(Summary):
    pairs: list[PairRecord]
    training: Training
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class ValidateSummary(Summary):
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord
    matched: int
    sampled: int
    over_cut_share: float
    folds: int
    blocks: int
    block_m: float
    metrics: dict[str, Interval]
    constant: dict[str, Interval]
    without_cut: dict[str, Interval]
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class ExplainSummary(Summary):
    scan: CloudRecord
    points: int
    base_mm: float
    shap_mm: dict[str, float]
    """The mean size of each feature's SHAP value, largest first."""
    permutation_mm: dict[str, dict[str, Interval]]
    """For each learner, the rise of the RMSE on held-out blocks when a feature is shuffled."""
    written: list[Path]
