"""What a summary says of a scan's surfaces, their holes, and the checks of them."""

from dataclasses import dataclass
from typing import Literal

from pointsure.completeness.settings import LevelName
from pointsure.stats.regions import PLACE_COLUMNS
from pointsure.verdict.decision import Result

Kind = Literal["shadow", "void", "sparse", "opening"]
CheckName = Literal[
    "spacing", "holes", "density", "distribution", "voids", "within_strips", "between_strips"
]
Doubt = Literal[
    "few_surfaces",
    "too_large",
    "may_reflect",
    "may_be_real",
    "breaks_off",
    "small_holes",
    "no_return_numbers",
    "too_narrow",
    "may_be_excused",
    "no_strips",
    "no_level_ground",
    "lone_strips",
    "uneven",
]

HOLE_COLUMNS = ("hole", "kind", "area_m2", "spacing_mm", "water", *PLACE_COLUMNS)


@dataclass(frozen=True, kw_only=True)
class Hole:
    """Places are in the scan's own units."""

    kind: Kind
    area_m2: float
    """On its surface, and not in plan."""
    centre: list[float]
    min: list[float]
    max: list[float]
    size_m: list[float]
    upright: bool
    """It is in a wall, or in another steep surface."""
    enclosed: bool
    """If not, it opens onto the rim of what was scanned."""
    water: bool
    seen_through: float | None
    """The share of it that rays crossed, if the scanner's places are known."""
    spacing_mm: float | None
    """The median in a sparse area."""
    outline: str
    """A polygon round it, seen from above, as well-known text."""
    rim: str
    """The same on its own surface, as a line in 3D."""

    @property
    def rim_corners(self) -> list[list[float]]:
        corners = self.rim.partition("(")[2].rstrip(")").split(",")
        return [[float(number) for number in corner.split()] for corner in corners]

    def row(self, number: int) -> list[object]:
        """As ``HOLE_COLUMNS`` names it."""
        figures = self.area_m2, self.spacing_mm or "", int(self.water)
        return [number, self.kind, *figures, *self.centre, *self.size_m, *self.min, *self.max]


@dataclass(frozen=True)
class Stand:
    """A place to scan from next, in the scan's own units."""

    centre: list[float]
    """Where the scanner would be."""
    floor_z: float
    fills_m2: float
    """What it sees of the missing and sparse areas that no place before it sees."""
    beyond_m2: float
    """A guess at what it sees past the rims at which the scan breaks off."""

    @property
    def min(self) -> list[float]:
        return [*self.centre[:2], self.floor_z]

    @property
    def max(self) -> list[float]:
        return self.centre


@dataclass(frozen=True)
class Break:
    """The rims at which large surfaces end in the air, though the site seems to go on."""

    length_m: float
    centre: list[float]
    """Of the longest stretch, in the scan's own units."""


@dataclass(frozen=True, kw_only=True)
class Surface:
    """All that was scanned, and all that was not. The list of holes may be cut short."""

    area_m2: float
    spacing_mm: float | None
    spacing_p95_mm: float | None
    """The median and the 95th percentile, by area."""
    searched_share: float
    """Of the scan, the part that lies on surfaces which were searched for holes."""
    least_hole_m: float
    """A narrower hole may be missed, even where the points are dense."""
    from_above: bool
    """Then ground under roofs and trees is covered, and not missing."""
    has_rays: bool
    counts: dict[str, int]
    areas_m2: dict[str, float]
    """Both by the kind of hole, without water."""
    water_m2: float
    breaks_off: Break | None


@dataclass(frozen=True)
class FirstReturns:
    """Counted in the blocks that hold some and no water, and whose eight neighbours hold some."""

    count: int
    area_m2: float
    block_m: float
    cell_m: float
    cells: int
    filled_cells: int
    thin_cells: int
    """Those round which the density is surely under the level's."""
    distinct_share: float
    """Of the scan's points, to the nearest hundredth. Exact copies add nothing to the density."""

    @property
    def density_per_m2(self) -> float:
        return self.count * self.distinct_share / self.area_m2


@dataclass(frozen=True)
class Check:
    name: CheckName
    result: Result
    value: float | None
    limit: float
    """A share for spacing and distribution, a count for holes and voids, first returns in each m²
    for density, and millimetres for strips."""
    doubt: Doubt | None = None
    """Why it is undecided."""
    strips: str = ""
    """The worst strip, or the worst pair."""


@dataclass(frozen=True, kw_only=True)
class CoverageVerdict:
    result: Result
    spacing_mm: float | None
    quality_level: LevelName | None
    checks: list[Check]
