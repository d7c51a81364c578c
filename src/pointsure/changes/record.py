"""What a summary says of the epochs, of the level of detection, and of what changed."""

from dataclasses import dataclass
from typing import Literal

from pointsure.changes.settings import Lod
from pointsure.engine.inputs import CloudRecord
from pointsure.stats.regions import PLACE_COLUMNS

Kind = Literal["moved", "appeared", "vanished"]

EARLIER_CLOUD = "The earlier cloud"
"""What it is called if it is no file."""

REGION_COLUMNS = (
    "region", "kind", "points", "area_m2", "mean_mm", "lod95_mm", "volume_m3", "volume_u95_m3",
    "partial", *PLACE_COLUMNS, "cut_m3", "fill_m3", "p99_mm", "direction", "vector_x_mm",
    "vector_y_mm", "vector_z_mm", "leaves",
)  # fmt: skip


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
    """Any of passes, marked_ground, stable_majority, stable_minority and error_model."""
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


@dataclass(frozen=True)
class ChangedRegion:
    """Places are in the core points' own units. What appeared or vanished has no movement."""

    kind: Kind
    points: int
    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]
    area_m2: float
    mean_mm: float | None = None
    lod95_mm: float | None = None
    volume_m3: float | None = None
    volume_u95_m3: float | None = None
    partial: bool = False
    """It borders on much that was not measured, so its volume may be only a part of the whole."""
    cut_m3: float | None = None
    fill_m3: float | None = None
    """The volume again, without its sign, if it is known which side of the surface is the air."""
    p99_mm: float | None = None
    """The size of the movement that 99% of it stays under."""
    direction: str | None = None
    vector_mm: list[float] | None = None
    """Its mean movement, in words and along x, y and z."""
    outline: str | None = None
    """A polygon round it, seen from above, as well-known text."""
    leaves: bool = False
    """It may be only leaves that one epoch saw deeper into, so its volume may be none."""

    @property
    def what(self) -> str:
        """Such as "moved east"."""
        return f"{self.kind} {self.direction}" if self.direction else self.kind

    def row(self, number: int) -> list[object]:
        """As ``REGION_COLUMNS`` names it."""
        figures = self.area_m2, self.mean_mm, self.lod95_mm, self.volume_m3, self.volume_u95_m3
        place = int(self.partial), *self.centre, *self.size_m, *self.min, *self.max
        movement = self.p99_mm, self.direction, *(self.vector_mm or ("", "", ""))
        cells = *figures, *place, self.cut_m3, self.fill_m3, *movement, int(self.leaves)
        return [number, self.kind, self.points, *("" if each is None else each for each in cells)]


@dataclass(frozen=True, kw_only=True)
class Unresolved:
    """The areas in which the epochs differ, but not in a way that tells what moved."""

    lost_m2: float = 0.0
    """At least so much of BEFORE has no counterpart, and was not seen to be gone."""
    two_faced_m2: float = 0.0
    """Each epoch saw the other side of it."""
    reshaped_m2: float = 0.0
    """It went both up and down within a cylinder's width."""


@dataclass(frozen=True, kw_only=True)
class Volumes:
    """Of all the regions that have a cut or a fill, each with the half-width of its 95% range."""

    cut_m3: float
    cut_u95_m3: float
    fill_m3: float
    fill_u95_m3: float
    net_m3: float
    """Fill less cut."""
    net_u95_m3: float
    partial: bool
