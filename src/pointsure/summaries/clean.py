"""The summary of ``clean``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.cleaning.record import Outliers
from pointsure.engine.inputs import CloudRecord
from pointsure.formats.units import Frame
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class CleanSummary(Summary):
    scan: CloudRecord
    frame: Frame
    outliers: Outliers
    marked: bool
    """Every point was kept, and has the field ``outlier``."""
    written: list[Path]
