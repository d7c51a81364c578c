"""What a summary says of the surfaces of a building, and of the spans between them."""

from dataclasses import dataclass
from typing import Literal

from pointsure.verdict.decision import Result

Kind = Literal["floor", "ceiling", "wall", "other"]
State = Literal["outside", "undecided", "within", "measured"]
Cause = Literal[
    "too_noisy", "too_sparse", "near_tolerance", "ledge", "curl", "hidden", "passes_clash"
]
Lack = Literal["unmeasured", "no_floor", "no_wall"]
Omission = Literal["drift", "scale", "level"]
"""A part of the error that nothing bounds, so that an uncertainty does not hold it."""


@dataclass(frozen=True, kw_only=True)
class Surface:
    """Places are in the scan's own units. A ``u95`` is half the width of a 95% range."""

    id: int
    kind: Kind
    state: State
    cause: Cause | None
    """Why it is undecided, or has no gap."""
    centre: list[float]
    area_m2: float
    """Of what was scanned."""
    tilt_mm_per_m: float
    """From plumb for a wall, and else from level. Both follow the scan's z."""
    tilt_u95_mm_per_m: float
    gap_mm: float | None
    gap_u95_mm: float | None
    gap_at: list[float] | None
    """Where the largest gap is, if any stands out from the noise."""
    finest_gap_mm: float | None
    """A perfect surface, scanned like this one, could be shown to be within about so much."""
    patch_m: float | None
    """Heights were averaged over squares of this width."""
    measured_share: float
    """Of its area, the part that has enough points for the straightedge."""
    noise_mm: float
    ledge_mm: float | None
    """The height of the largest thing with sharp edges on it or in it, such as a board or a pit."""
    curl_mm: float | None
    """How far a floor rises or falls at an edge, if that may be its largest gap."""
    leaves_out: list[Omission]
    normal: list[float]
    """It points into the room."""
    along: list[float]
    """A level way along it, which runs to the right on its map."""
    min: list[float]
    max: list[float]
    outline: str
    """A polygon round it, seen from above, as well-known text."""

    @property
    def least_gap_mm(self) -> float:
        return max((self.gap_mm or 0) - (self.gap_u95_mm or 0), 0)


@dataclass(frozen=True, kw_only=True)
class Span:
    between: list[int]
    """The ids of the two surfaces."""
    kind: Literal["height", "width"]
    distance_m: float
    u95_mm: float
    least_m: float
    most_m: float
    """The surfaces are seldom quite parallel. Over all that faces, the distance has this range."""
    centre: list[float]
    """Where it is measured: halfway between the middles of the parts that face each other."""
    leaves_out: list[Omission]


@dataclass(frozen=True, kw_only=True)
class ControlRecord:
    """What check points show of the whole scan. A figure is None if they do not bound it."""

    count: int
    blunders: list[str]
    scale_ppm: float | None = None
    scale_u95_ppm: float | None = None
    tilt_mm_per_m: float | None = None
    tilt_u95_mm_per_m: float | None = None


@dataclass(frozen=True, kw_only=True)
class Missing:
    """A surface that the building has, or must have, but that was not measured."""

    cause: Lack
    near: list[float]


@dataclass(frozen=True, kw_only=True)
class FlatnessVerdict:
    result: Result
    tolerance_mm: float
    counts: dict[str, int]
    """Of the surfaces, by state."""
    missing: list[Missing]
    """Any of these stops a pass."""
