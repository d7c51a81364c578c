"""The summaries of ``validate`` and ``explain``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.formats.units import Frame
from pointsure.stats.metrics import Interval
from pointsure.summaries.inputs import CloudRecord, ReferenceRecord
from pointsure.summaries.run import Summary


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
