"""The summaries of ``register`` and ``adjust``, the jobs that move a scan."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.engine.inputs import CloudRecord
from pointsure.evidence.check_points.record import ControlRecord
from pointsure.evidence.passes.record import PassesRecord
from pointsure.formats.units import Frame
from pointsure.registration.record import Registration
from pointsure.summaries.run import Summary


@dataclass(frozen=True, kw_only=True)
class RegisterSummary(Summary):
    scan: CloudRecord
    scan_frame: Frame
    reference: CloudRecord
    triangles: int | None = None
    """The reference's, if it is a mesh."""
    frame: Frame
    """The reference's frame, in which the scan is written."""
    registration: Registration
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class AdjustSummary(Summary):
    scan: CloudRecord
    frame: Frame
    passes: PassesRecord
    """Of the scan as it was given."""
    moved: bool
    """Whether any pass was moved against the others."""
    levelled: bool = False
    control_points: ControlRecord | None = None
    written: list[Path]
