"""How a large job is shared out. This module loads no NumPy."""

from dataclasses import dataclass
from pathlib import Path

from pointsure.core.errors import InputError

TILE_POINTS = 4_000_000
MIN_TILE_POINTS, MAX_TILE_POINTS = 1000, 500_000_000


@dataclass(frozen=True)
class Tiling:
    tile_points: int = TILE_POINTS
    """A cloud with more points than this is cut into tiles on disk."""
    scheduler: str | None = None
    work_folder: Path | None = None
    """Where the tiles go, if not beside the output."""

    def __post_init__(self) -> None:
        if not MIN_TILE_POINTS <= self.tile_points <= MAX_TILE_POINTS:
            raise InputError(
                f"--tile-points is {self.tile_points:,}; give {MIN_TILE_POINTS:,} to "
                f"{MAX_TILE_POINTS:,}."
            )
