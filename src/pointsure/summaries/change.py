"""The summary of ``change``."""

from dataclasses import dataclass, field
from pathlib import Path

from pointsure.changes.record import (
    ChangeCounts,
    ChangedRegion,
    EpochRecord,
    LevelRecord,
    Unresolved,
    Volumes,
)
from pointsure.changes.scales import Scales
from pointsure.engine.inputs import CloudRecord
from pointsure.formats.units import Frame
from pointsure.registration.record import Registration
from pointsure.stats.distribution import Statistics
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class ChangeSummary(Summary):
    before: EpochRecord
    after: EpochRecord
    scan: CloudRecord
    """The core points."""
    frame: Frame
    scales: Scales
    level: LevelRecord
    counts: ChangeCounts
    change: Statistics | None
    lod95: Statistics | None
    regions: list[ChangedRegion]
    volumes: Volumes | None = None
    unresolved: Unresolved = field(default_factory=Unresolved)
    least_change_mm: float | None = None
    """A smaller movement forms no region."""
    explained_groups: int
    """Groups of significant points that are no regions, since error can explain them."""
    registration: Registration | None = None
    """From AFTER to BEFORE. The results stay in AFTER's frame."""
    written: list[Path]
