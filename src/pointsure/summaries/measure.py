"""The summary of ``measure``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.engine.inputs import CloudRecord
from pointsure.evidence.passes.record import PassesRecord
from pointsure.formats.units import Frame
from pointsure.summaries.run import Summary
from pointsure.surfaces.record import ControlRecord, FlatnessVerdict, Span, Surface


@dataclass(frozen=True, kw_only=True)
class MeasureSummary(Summary):
    scan: CloudRecord
    frame: Frame
    straightedge_m: float
    surfaces: list[Surface]
    spans: list[Span]
    passes: PassesRecord
    scale_and_level: ControlRecord | None
    verdict: FlatnessVerdict | None
    written: list[Path]
