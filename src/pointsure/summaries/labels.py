"""The summaries of the ``segment`` jobs."""

from dataclasses import dataclass, field
from pathlib import Path

from pointsure.formats.units import Frame
from pointsure.labels.classify import Classified
from pointsure.labels.evaluation.ablation import AblationArm
from pointsure.labels.evaluation.audit import SuspectRegion, Swap
from pointsure.labels.record import HeldOutScores, TrainingRecord
from pointsure.labels.scores import Scores
from pointsure.labels.settings import Measure, Method
from pointsure.labels.tally import LabelFigures, LabelHistogram
from pointsure.stats.regions import Region
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class SegmentTrainSummary(Summary):
    model: Path
    class_names: dict[int, str]
    training: TrainingRecord


@dataclass(frozen=True, kw_only=True)
class PredictSummary(Summary):
    output: Path | None
    points: int
    """Those that were labelled, which withheld points are not."""
    frame: Frame
    method: Method
    measure: Measure
    doubtful_below: float
    class_names: dict[int, str]
    overall: LabelFigures
    classes: dict[int, LabelFigures]
    histograms: dict[str, LabelHistogram]
    regions: list[Region]
    """Where doubtful points gather. Their value is 1 minus the confidence."""
    held_out: HeldOutScores
    written: list[Path]
    classified: Classified | None = None
    patches: list[Region] = field(default_factory=list)
    """What a person should label next, the best first. Their value is as for the regions."""


@dataclass(frozen=True, kw_only=True)
class EvaluateSummary(Summary):
    output: Path | None
    clouds: int
    points: int
    classes: list[int]
    """The codes of the confusion matrix: the model's, then any that only the truth has."""
    class_names: dict[int, str]
    class_points: dict[int, int]
    methods: dict[Method, Scores]


@dataclass(frozen=True)
class AuditedCloud:
    path: Path
    """For a cloud that was no file, its name."""
    output: Path | None
    labelled_points: int
    suspect_points: int


@dataclass(frozen=True, kw_only=True)
class AuditSummary(Summary):
    output: Path | None
    folds: int
    block_m: float | None
    suspect_above: float
    class_names: dict[int, str]
    clouds: list[AuditedCloud]
    swaps: list[Swap]
    regions: list[SuspectRegion]
    agreement: dict[int, float]
    """For each given class, the share of its labels that the models suggest too."""


@dataclass(frozen=True, kw_only=True)
class AblateSummary(Summary):
    seeds: int
    corrupt: float
    scored_on: str
    arms: list[AblationArm]
