"""The summary of ``coverage``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.completeness.record import CoverageVerdict, FirstReturns, Hole, Stand, Surface
from pointsure.engine.inputs import CloudRecord
from pointsure.formats.units import Frame
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class CoverageSummary(Summary):
    scan: CloudRecord
    frame: Frame
    surface: Surface
    holes: list[Hole]
    """What is missing comes first, the largest first. Openings and water follow."""
    stands: list[Stand]
    first_returns: FirstReturns | None
    verdict: CoverageVerdict | None
    written: list[Path]
