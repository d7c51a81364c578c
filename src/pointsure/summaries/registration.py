"""The summary of ``register``."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.formats.units import Frame
from pointsure.registration.record import Registration
from pointsure.summaries.inputs import CloudRecord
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
