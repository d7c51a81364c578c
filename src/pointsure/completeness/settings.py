"""What a scan's coverage is held against."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pointsure.core.options import Option, Options
from pointsure.core.values import POSITIVE, Choice
from pointsure.evidence.passes.settings import TrajectoryFile

LevelName = Literal["QL0", "QL1", "QL2", "QL3"]


class Level(NamedTuple):
    """The limits of one quality level of the USGS Lidar Base Specification."""

    density_per_m2: float
    """Of first returns, at least."""
    spacing_m: float
    """The nominal spacing of pulses."""
    within_mm: float
    between_mm: float
    """The most that heights may differ within a strip and between two, as a root mean square."""

    @property
    def cell_m(self) -> float:
        """``FILLED_SHARE`` of such cells must hold a first return."""
        return 2 * self.spacing_m

    @property
    def void_m(self) -> float:
        """The side of the least void."""
        return 4 * self.spacing_m


LEVELS: dict[LevelName, Level] = {
    "QL0": Level(8, 0.35, 30, 40),
    "QL1": Level(8, 0.35, 60, 80),
    "QL2": Level(2, 0.71, 60, 80),
    "QL3": Level(0.5, 1.41, 120, 160),
}
FILLED_SHARE = 0.9


@dataclass(frozen=True, kw_only=True)
class CoverageSettings(Options):
    heading = "What the scan must cover"

    spacing_mm: Annotated[
        float | None,
        Option(POSITIVE, "The widest spacing of points that you accept, measured on the surface."),
    ] = None
    quality_level: Annotated[
        LevelName | None,
        Option(
            Choice(list(LEVELS), {name.lower(): name for name in LEVELS}),
            "Check an airborne delivery against this level of the USGS Lidar Base Specification.",
        ),
    ] = None
    trajectory: TrajectoryFile = None
