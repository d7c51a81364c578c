"""What was found not to belong in a scan, as the summary holds it."""

from dataclasses import dataclass, field
from typing import Literal

from pointsure.core.fields import REFLECTION, STRAY, TRANSIENT

Kind = Literal["stray", "transient", "reflection"]
KINDS: dict[int, Kind] = {STRAY: "stray", TRANSIENT: "transient", REFLECTION: "reflection"}

Obstacle = Literal["no_positions", "no_noise", "one_look", "wide_drift"]
"""The scanner's positions are not known; no flat spot shows the noise; no two scanner passes
overlap; or the passes lie too far apart, or contradict each other."""


@dataclass(frozen=True, kw_only=True)
class OutlierRegion:
    """A place with many transients or reflections, in the cloud's own units."""

    kind: Kind
    points: int
    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]
    outline: str
    """Seen from above, as well-known text."""


@dataclass(frozen=True, kw_only=True)
class Outliers:
    strays: int
    transients: int
    reflections: int
    not_sought: dict[str, Obstacle] = field(default_factory=dict)
    """Why it was not, for each of mixed_pixels, transients and reflections that was not."""
    unchecked_share: float = 0.0
    """Of the points, those that could take no part in the search for transients and reflections."""
    regions: list[OutlierRegion] = field(default_factory=list)
    """The largest first."""

    @property
    def total(self) -> int:
        return self.strays + self.transients + self.reflections
