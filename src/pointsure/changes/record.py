"""What a summary says of the epochs, and of the level of detection."""

from dataclasses import dataclass

from pointsure.changes.settings import Lod
from pointsure.engine.inputs import CloudRecord


@dataclass(frozen=True, kw_only=True)
class EpochRecord(CloudRecord):
    passes: int
    """How many of its own passes were compared, or 0."""
    stations: int
    """How many places of the scanner are known."""


@dataclass(frozen=True, kw_only=True)
class LevelRecord:
    method: Lod
    learned_from: list[str]
    """Any of passes, marked_ground, stable_majority and error_model."""
    registration_error_mm: float | None
    cannot_tell: str = ""
    """Why there is no level, if there is none."""
    doubt: str = ""
    """Why the level may hide a movement of the whole scene, if it may."""
    stable_points: int = 0
    stable_share: float | None = None
    """How many points of the sample were taken for stable, and their share of it."""
    correlation: float | None = None
    """The share of the error that neighbouring cylinders have in common."""


@dataclass(frozen=True)
class ChangeCounts:
    """Of core points. The significant ones are among the measured."""

    measured: int
    significant: int
    appeared: int
    vanished: int
    unseen: int

    @property
    def total(self) -> int:
        return self.measured + self.appeared + self.vanished + self.unseen
