"""The state of each element of a design, and why it has that state.

An element is judged by the 95th percentile, by area, of how far its surface lies from the design.
The scan's own error makes that a range, and it is within or outside only if the whole range is.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.words import mm, sentences
from pointsure.evidence.design.built import LEAST_POINTS, LEAST_SHARE, Measured, is_measured
from pointsure.evidence.design.fitting import PERHAPS_MOVED_M
from pointsure.evidence.design.unseen import Unseen
from pointsure.formats.mesh.model import Element
from pointsure.stats.metrics import LEVEL, ONE_SIDED

State = Literal["outside", "missing", "undecided", "within", "measured", "not scanned"]
"""The worst first. Without a tolerance, an element that was scanned is only ``measured``."""

CAVEAT = (
    "Distances from a design hold the faults of the building as well as those of the scan, so "
    "nothing is learned from them."
)
COLUMNS = (
    "element", "global_id", "type", "name", "storey", "state", "share_scanned", "offset_mm",
    "tilt_deg", "p95_mm", "p95_least_mm", "p95_most_mm", "dx_mm", "dy_mm", "dz_mm", "turn_deg",
    "points", "note", "file",
)  # fmt: skip

Cause = Literal[
    "enclosed",
    "covered",
    "seen_through",
    "may_be_clear",
    "opening",
    "rough",
    "something_in_front",
    "displaced",
    "scan_error",
    "stand_in",
    "too_few_points",
    "partly_built",
]
"""Why an element has its state, where its figures alone do not say."""

_NOTES: dict[Cause, str] = {
    "enclosed": "Other elements enclose it.",
    "covered": "Something stands in front of it.",
    "seen_through": "The scan sees through its place.",
    "may_be_clear": "The scan sees through its place. It may be glass, or stand open.",
    "opening": "The scan sees through {open_m2:.2g} m² of its surface.",
    "rough": "Its points do not form the surface that the design gives it.",
    "something_in_front": "Something lies close in front of it, or else it stands forward there.",
    "displaced": "The scan covers its footprint, so it may be off by its own thickness more than "
    "this.",
    "scan_error": "The scan's own error leaves it open.",
    "stand_in": "A parallel surface of about its size stands about {stand_in_m:.1f} m from it. "
    "That may be the element itself, built out of place.",
    "too_few_points": "Nothing hides its place, but the scan has too few points on it. It may be "
    "missing.",
    "partly_built": "The scan has no points on about {bare_m2:.1f} m² of it that nothing hides. "
    "It may be only partly built.",
}

_NOTABLE_OPENING = 0.15
"""A smaller share of a surface may lack points, or let beams through, at its edges alone."""
_TELLING_SHARE = 2 * LEAST_SHARE
"""The share of its surface from which beams, or rough points, say something of a whole element."""
_FAILING_ROOM = 1.5
"""A design has thousands of elements, so chance is given this much more room before one fails."""
_TELLING_OFFSET = 0.25
"""The middle of a wall that leans from its foot moves by half of its 95th percentile."""
_NAN = float("nan")


@dataclass(frozen=True, kw_only=True)
class ElementResult:
    element: int
    """Its number, from 1, which its points have in the field ``element``."""
    global_id: str
    type: str
    name: str
    storey: str
    file: str
    state: State = "not scanned"
    cause: Cause | None = None
    note: str = ""
    """Why it has that state, in words."""
    share_scanned: float = 0.0
    """Of its surface that no other element covers."""
    points: int = 0
    offset_mm: float = _NAN
    dx_mm: float = _NAN
    dy_mm: float = _NAN
    dz_mm: float = _NAN
    """How far the middle of its scanned part stands from the design, along the scan's axes."""
    tilt_deg: float = _NAN
    turn_deg: float = _NAN
    """Its lean, and its anticlockwise turn in plan."""
    p95_mm: float = _NAN
    p95_least_mm: float = _NAN
    p95_most_mm: float = _NAN
    stand_in_m: float = _NAN
    """How far from it a surface stands that may be the element itself."""
    min: list[float] = field(default_factory=list)
    max: list[float] = field(default_factory=list)
    """Its corners in the design, in the scan's coordinates."""

    @property
    def centre(self) -> list[float]:
        return [(low + high) / 2 for low, high in zip(self.min, self.max, strict=True)]

    @property
    def reach_m(self) -> float:
        """How far outside its corners it may have been built."""
        sizes_m = self.p95_most_mm / 1000, self.offset_mm / 1000, self.stand_in_m
        in_front_m = PERHAPS_MOVED_M if self.cause == "something_in_front" else 0
        return float(np.nanmax([*sizes_m, in_front_m]))

    @property
    def move_mm(self) -> list[float] | None:
        """Its offset, unless that is so small beside its distance that its shape is at fault."""
        moved = self.offset_mm > _TELLING_OFFSET * self.p95_mm
        return [self.dx_mm, self.dy_mm, self.dz_mm] if moved else None

    @property
    def title(self) -> str:
        return self.name or self.global_id or self.file

    @property
    def finding(self) -> str:
        if not np.isfinite(self.p95_mm):
            return self.note
        sizes = (
            f"The 95th percentile of its distance from the design is {mm(self.p95_mm)} mm "
            f"({mm(self.p95_least_mm)} to {mm(self.p95_most_mm)} mm, given the scan's error). "
            f"Its offset is {mm(self.offset_mm)} mm, and its tilt {self.tilt_deg:.2f}°."
        )
        return sentences(sizes, self.note)

    def row(self) -> list[object]:
        values = (getattr(self, name) for name in COLUMNS)
        return [round(each, 3) + 0 if isinstance(each, float) else each for each in values]


@dataclass(frozen=True)
class DesignCheck:
    decides: bool
    """The elements alone give the verdict, as for an IFC model. Otherwise they can only fail it."""
    placement: str
    scanner_known: bool
    """Whether missing elements were found by the scanner's own beams."""
    counts: dict[str, int]
    elements: list[ElementResult]

    @classmethod
    def of(
        cls, elements: list[ElementResult], decides: bool, placement: str, scanner_known: bool
    ) -> "DesignCheck":
        found = Counter(each.state for each in elements)
        counts = {state: found[state] for state in get_args(State) if found[state]}
        return cls(decides, placement, scanner_known, counts, elements)

    @property
    def statement(self) -> str:
        counts = ", ".join(f"{count:,} {state}" for state, count in self.counts.items())
        return f"The design's {len(self.elements):,} elements: {counts}."

    def worst_first(self) -> list[ElementResult]:
        order = get_args(State)
        return sorted(self.elements, key=lambda e: (order.index(e.state), -np.nan_to_num(e.p95_mm)))


def unscanned(number: int, element: Element) -> ElementResult:
    return ElementResult(
        element=number + 1,
        global_id=element.global_id,
        type=element.type,
        name=element.name,
        storey=element.storey,
        file=element.file,
    )


def judge(
    blank: ElementResult,
    own: Measured,
    area_m2: Floats,
    through: Mask,
    in_open_view: bool,
    unseen: Unseen,
    clear: bool,
    tolerance_mm: float | None,
) -> ElementResult:
    """``own`` holds one element's facets, and the beams went ``through`` some of them.

    It is ``clear`` if a laser may pass through it though it is there.
    """
    facets = _Facets(own, area_m2, through, bool(in_open_view), unseen, clear)
    state: State
    cause: Cause | None
    if not facets.total_m2:
        state, cause = "not scanned", "enclosed"
    elif facets.seen_through:
        state, cause = ("undecided", "may_be_clear") if clear else ("missing", "seen_through")
    elif facets.measured:
        percentiles = facets.percentiles()
        blank = _with_sizes(blank, facets, percentiles)
        state, cause = _state_if_measured(facets, percentiles, tolerance_mm)
    else:
        blank = replace(blank, share_scanned=facets.scanned_m2 / facets.total_m2)
        state, cause = _state_if_unmeasured(facets)
    sizes = {"open_m2": facets.open_m2, "stand_in_m": unseen.stand_in_m, "bare_m2": unseen.bare_m2}
    note = _NOTES[cause].format(**sizes) if cause else ""
    stand_in_m = round(unseen.stand_in_m, 4) if cause == "stand_in" else _NAN
    return replace(blank, state=state, cause=cause, note=note, stand_in_m=stand_in_m)


class _Percentiles(NamedTuple):
    """The 95th percentile of an element's distance from the design."""

    best_mm: float
    least_mm: float
    most_mm: float
    """These two allow for the scan's error."""
    with_doubtful_mm: float
    """The most, if the doubtful facets are the element's too."""


@dataclass(frozen=True, eq=False)
class _Facets:
    """What the scan shows of one element's facets."""

    own: Measured
    area_m2: Floats
    through: Mask
    in_open_view: bool
    unseen: Unseen
    clear: bool

    @cached_property
    def counted(self) -> Mask:
        return self.own.counted & ~self.through

    @cached_property
    def total_m2(self) -> float:
        return float(self.area_m2.sum())

    @cached_property
    def scanned_m2(self) -> float:
        return float(self.area_m2[self.counted].sum())

    @cached_property
    def open_m2(self) -> float:
        return float(self.area_m2[self.through].sum())

    @property
    def rough_m2(self) -> float:
        return float(self.area_m2[self.own.rough & ~self.through].sum())

    @property
    def measured(self) -> bool:
        return self.enough(self.counted)

    def enough(self, rows: Mask) -> bool:
        """Whether these facets would be enough to measure the element by."""
        area_m2 = self.area_m2
        return bool(is_measured(self.own.points[rows].sum(), area_m2[rows].sum(), area_m2.sum()))

    @property
    def seen_through(self) -> bool:
        mostly_open = self.open_m2 >= max(2 * self.scanned_m2, _TELLING_SHARE * self.total_m2)
        return mostly_open or (self.in_open_view and not self.measured)

    @property
    def has_opening(self) -> bool:
        return self._is_notable(self.open_m2)

    @property
    def unexplained(self) -> Cause | None:
        """Why the part that has no points cannot be taken to be hidden, if it cannot."""
        if np.isfinite(self.unseen.stand_in_m):
            return "stand_in"
        if self.unseen.in_view:
            return "too_few_points"
        return "partly_built" if self._is_notable(self.unseen.bare_m2) else None

    def points_over(self, tolerance_mm: float) -> float:
        over = 1000 * abs(self.own.deviation_m) > tolerance_mm
        return float(self.own.points[self.counted & over].sum())

    def percentiles(self) -> _Percentiles:
        own, sizes_m = self.own, abs(self.own.deviation_m)
        least_m = sizes_m - ONE_SIDED * np.hypot(_FAILING_ROOM * own.sigma_m, own.shared_m)
        most_m = sizes_m + ONE_SIDED * np.hypot(own.sigma_m, own.shared_m)
        most_mm = self._p95_mm(most_m, self.counted)
        return _Percentiles(
            best_mm=self._p95_mm(sizes_m, self.counted),
            least_mm=self._p95_mm(least_m, self.counted),
            most_mm=most_mm,
            with_doubtful_mm=max(most_mm, self._p95_mm(most_m, self.counted | own.doubtful)),
        )

    def _p95_mm(self, sizes_m: Floats, rows: Mask) -> float:
        """By area."""
        order = np.flatnonzero(rows)[np.argsort(sizes_m[rows])]
        below_m2 = np.cumsum(self.area_m2[order])
        return 1000 * max(float(sizes_m[order[np.argmax(below_m2 >= LEVEL * below_m2[-1])]]), 0)

    def _is_notable(self, empty_m2: float) -> bool:
        return not self.clear and empty_m2 > _NOTABLE_OPENING * (empty_m2 + self.scanned_m2)


def _state_if_unmeasured(facets: _Facets) -> tuple[State, Cause | None]:
    """It is not scanned only if the scan could not have seen it."""
    own = facets.own
    if facets.rough_m2 >= _TELLING_SHARE * facets.total_m2:
        return "undecided", "rough"
    if facets.has_opening:
        return "undecided", "opening"
    if facets.enough(own.doubtful):
        return "undecided", "something_in_front"
    if facets.unexplained:
        return "undecided", facets.unexplained
    return "not scanned", "covered" if own.points.any() else None


def _state_if_measured(
    facets: _Facets, p95: _Percentiles, tolerance_mm: float | None
) -> tuple[State, Cause | None]:
    # In open view, its near face may have been taken for its far face.
    displaced: Cause | None = "displaced" if facets.in_open_view else None
    opening: Cause | None = "opening" if facets.has_opening else None
    if tolerance_mm is None:
        return "measured", displaced or opening or facets.unexplained
    if p95.least_mm > tolerance_mm and facets.points_over(tolerance_mm) >= LEAST_POINTS:
        return "outside", displaced or opening
    if displaced:
        return "undecided", displaced
    if facets.rough_m2 > facets.scanned_m2 / 2:
        return "undecided", "rough"
    if p95.most_mm > tolerance_mm:
        return "undecided", "scan_error"
    if opening:
        return "undecided", opening
    if p95.with_doubtful_mm > tolerance_mm:
        return "undecided", "something_in_front"
    if facets.unexplained:
        return "undecided", facets.unexplained
    return "within", None


def _with_sizes(blank: ElementResult, facets: _Facets, p95: _Percentiles) -> ElementResult:
    def rounded(value: float) -> float:
        return round(float(value), 4)

    own, counted = facets.own, facets.counted
    shift_m, turn = own.poses[:3], own.poses[3:]
    middle_m = np.average(own.arm_m[counted], 0, facets.area_m2[counted])
    move_mm, turn_deg = 1000 * (shift_m + np.cross(turn, middle_m)), np.degrees(turn)
    return replace(
        blank,
        share_scanned=facets.scanned_m2 / facets.total_m2,
        offset_mm=rounded(np.hypot.reduce(move_mm)),
        dx_mm=rounded(move_mm[0]),
        dy_mm=rounded(move_mm[1]),
        dz_mm=rounded(move_mm[2]),
        tilt_deg=rounded(np.hypot(turn_deg[0], turn_deg[1])),
        turn_deg=rounded(turn_deg[2]),
        p95_mm=rounded(p95.best_mm),
        p95_least_mm=rounded(p95.least_mm),
        p95_most_mm=rounded(p95.with_doubtful_mm),
    )
