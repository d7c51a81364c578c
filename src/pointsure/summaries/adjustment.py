"""The summary of ``adjust``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.evidence.check_points.record import ControlRecord
from pointsure.evidence.passes.record import PassesRecord
from pointsure.formats.units import Frame
from pointsure.summaries.inputs import CloudRecord
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class AdjustSummary(Summary):
    scan: CloudRecord
    frame: Frame
    passes: PassesRecord
    """Of the scan as it was given."""
    moved: bool
    """Whether any pass was moved against the others."""
    control_points: ControlRecord | None = None
    written: list[Path]
