"""What a scan's own overlap showed, as the summary holds it."""

import math
from dataclasses import dataclass, field
from statistics import median

from pointsure.evidence.passes.solving.agreement import HeldOut

SIGMA = "position_sigma_mm"
NOTABLE_DEG = 0.2
"""Floors and walls are built better than this, so a larger tilt is the scan's."""
_COPIED = 0.35
STRIP_LIMITS_MM = (80, 160)
"""The differences between strips at which the USGS changes colour."""


@dataclass(frozen=True)
class PassRow:
    name: str
    share: float
    """Of the scan's points."""
    noise_mm: float
    drift_rms_mm: float
    """NaN if it meets no other pass."""
    free: list[str]
    """The directions that nothing fixes, and along which it is not moved."""


@dataclass(frozen=True)
class Vertical:
    """The first pass minus the second, on tie planes that slope by under 10 degrees."""

    ties: int
    mean_mm: float
    rmsd_mm: float
    largest_mm: float
    shares_over: list[float]
    """For each of ``STRIP_LIMITS_MM``."""
    rmsd_after_mm: float


@dataclass(frozen=True)
class PairRow:
    first: str
    second: str
    ties: int
    before_mm: float
    after_mm: float
    """The root mean square gap between the two, as scanned and once adjusted."""
    vertical: Vertical | None


@dataclass(frozen=True)
class Timeline:
    """The gaps of successive parts of the scan. With no time, the parts are the passes."""

    labels: list[str]
    before_mm: list[float]
    after_mm: list[float]


@dataclass(frozen=True)
class CrossSection:
    """Some points of a cut through the surface that is doubled worst."""

    centre: list[float]
    """In the scan's own coordinates."""
    gap_mm: float
    along_mm: list[float]
    before_mm: list[float]
    after_mm: list[float]
    """Each point's place across the surface."""
    passes: list[int]
    """Each point's row among the passes."""

    @property
    def sheets(self) -> list[list[int]]:
        """The rows of the points that the adjustment moves down the picture, and then up."""
        moves_mm = [b - a for a, b in zip(self.before_mm, self.after_mm, strict=True)]
        middle_mm = (min(moves_mm, default=0) + max(moves_mm, default=0)) / 2
        return [
            [row for row, move_mm in enumerate(moves_mm) if (move_mm > middle_mm) == rises]
            for rises in (False, True)
        ]

    @property
    def levels_mm(self) -> list[float]:
        """Where each of those sheets was scanned."""
        return [median(self.before_mm[row] for row in rows) for rows in self.sheets if rows]

    @property
    def drawn_gap_mm(self) -> float:
        return max(self.levels_mm, default=0) - min(self.levels_mm, default=0)


@dataclass(frozen=True)
class Certainty:
    """How well the overlap fixes the scan's places, once they are corrected."""

    rms_mm: float
    largest_mm: float
    """Of ``position_sigma_mm``: over all the points, and over those of the least certain part."""
    least_certain: list[float]
    control_point: list[float]
    loop: list[list[float]]
    """Where one more control point would help most, and the two places that a loop should join."""


@dataclass(frozen=True, kw_only=True)
class PassesRecord:
    count: int = 0
    source: str = "none"
    """What told them apart: stations, file, time or the name of a field."""
    statement: str
    """A sentence on which passes were taken, or on why there are none."""
    time_field: str | None = None
    noise_mm: float = math.nan
    """The median on flat spots."""
    drift_rms_mm: float = math.nan
    checked_share: float = 0.0
    """Of the points, those whose drift the overlap shows."""
    cell_m: float | None = None
    """Passes that are further apart than this may be taken for separate surfaces."""
    held_out: HeldOut | None = None
    airborne: bool = False
    may_be_faces: bool = False
    """The drift rests on parallel sheets alone, so far apart that they may be a slab or a wall."""
    wide: bool = False
    """The drift was too wide for tie planes, so the passes were first placed roughly."""
    contradicted_share: float = 0.0
    """Of the points, those whose pass still clashes with another once the drift is taken out."""
    contradicted: list[str] = field(default_factory=list)
    """The names of those passes."""
    certainty: Certainty | None = None
    tilt_deg: float | None = None
    """How far the scan is from upright, if its floors and walls agree on that."""
    passes: list[PassRow] = field(default_factory=list)
    pairs: list[PairRow] = field(default_factory=list)
    """The widest gap comes first."""
    timeline: Timeline | None = None
    section: CrossSection | None = None

    @property
    def contradicts(self) -> bool:
        return self.contradicted_share > 0

    @property
    def are_copies(self) -> bool:
        """Passes that agree far better than their noise allows have the same noise."""
        held = self.held_out
        return bool(held and min(held.before_mm, held.after_mm) < _COPIED * held.noise_mm)

    @property
    def moves(self) -> bool:
        """Whether an adjustment makes the passes agree better."""
        return bool(self.held_out and self.held_out.improved)
