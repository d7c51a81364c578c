"""The state of each element of a design, and the verdict that follows from them.

An element is judged by the 95th percentile, by area, of how far its surface lies from the design.
The scan's own error makes that a range, and it is within or outside only if the whole range is.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.words import mm
from pointsure.evidence.design.built import LEAST_POINTS, LEAST_SHARE, Measured, is_measured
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

_NOTABLE_OPENING = 0.15
_NAN = float("nan")
_COVERED = "Something stands in front of it."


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
    note: str = ""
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
    min: list[float] = field(default_factory=list)
    max: list[float] = field(default_factory=list)
    """Its corners in the design, in the scan's coordinates."""

    @property
    def centre(self) -> list[float]:
        return [(low + high) / 2 for low, high in zip(self.min, self.max, strict=True)]

    @property
    def title(self) -> str:
        return self.name or self.global_id or self.file

    @property
    def finding(self) -> str:
        sizes = (
            f"The 95th percentile of its distance from the design is {mm(self.p95_mm)} mm "
            f"({mm(self.p95_least_mm)} to {mm(self.p95_most_mm)} mm, given the scan's error). "
            f"Its offset is {mm(self.offset_mm)} mm, and its tilt {self.tilt_deg:.2f}°."
        )
        return " ".join(filter(None, [sizes * bool(np.isfinite(self.p95_mm)), self.note]))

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
    names = {
        name: getattr(element, name) for name in ("global_id", "type", "name", "storey", "file")
    }
    return ElementResult(element=number + 1, **names)


def _unexplained(unseen: Unseen, scanned_m2: float, clear: bool) -> str:
    """Why the part of an element that has no points cannot be taken to be hidden, if it cannot."""
    if np.isfinite(unseen.stand_in_m):
        return (
            f"A parallel surface of about its size stands about {unseen.stand_in_m:.1f} m from it. "
            "That may be the element itself, built out of place."
        )
    if unseen.in_view:
        return "Nothing hides its place, but the scan has too few points on it. It may be missing."
    if not clear and unseen.bare_m2 > _NOTABLE_OPENING * (unseen.bare_m2 + scanned_m2):
        return (
            f"The scan has no points on about {unseen.bare_m2:.1f} m² of it that nothing hides. "
            "It may be only partly built."
        )
    return ""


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
    counted = own.counted & ~through
    total_m2, scanned_m2, open_m2 = (area_m2[rows].sum() for rows in (..., counted, through))
    if not total_m2:
        return replace(blank, note="Other elements enclose it.")
    measured = is_measured(own.points[counted].sum(), scanned_m2, total_m2)
    if (in_open_view and not measured) or open_m2 >= max(
        2 * scanned_m2, 2 * LEAST_SHARE * total_m2
    ):
        note = "The scan sees through its place."
        if clear:
            return replace(blank, state="undecided", note=f"{note} It may be glass, or stand open.")
        return replace(blank, state="missing", note=note)
    doubt = "Something lies close in front of it, or else it stands forward there."
    opening = f"The scan sees through {open_m2:.2g} m² of its surface."
    is_open = bool(not clear and open_m2 > _NOTABLE_OPENING * (open_m2 + scanned_m2))
    blank = replace(blank, share_scanned=float(scanned_m2 / total_m2))
    rough_m2 = area_m2[own.rough & ~through].sum()
    rough = "Its points do not form the surface that the design gives it."
    unexplained = _unexplained(unseen, scanned_m2, clear)
    if not measured:
        if rough_m2 >= 2 * LEAST_SHARE * total_m2:
            return replace(blank, state="undecided", note=rough)
        if is_open or is_measured(own.points @ own.doubtful, area_m2 @ own.doubtful, total_m2):
            return replace(blank, state="undecided", note=opening if is_open else doubt)
        if unexplained:
            return replace(blank, state="undecided", note=unexplained)
        return replace(blank, note=_COVERED * bool(own.points.any()))

    def p95_mm(sizes_m: Floats, rows: Mask) -> float:
        order = np.flatnonzero(rows)[np.argsort(sizes_m[rows])]
        below_m2 = np.cumsum(area_m2[order])
        return 1000 * max(float(sizes_m[order[np.argmax(below_m2 >= LEVEL * below_m2[-1])]]), 0)

    sizes_m = abs(own.deviation_m)
    # A design has thousands of elements, so chance is given more room before one is failed.
    least_m = sizes_m - ONE_SIDED * np.hypot(1.5 * own.sigma_m, own.shared_m)
    most_m = sizes_m + ONE_SIDED * np.hypot(own.sigma_m, own.shared_m)
    least_mm, sure_mm = p95_mm(least_m, counted), p95_mm(most_m, counted)
    most_mm = max(sure_mm, p95_mm(most_m, counted | own.doubtful))

    # Its near face may have been taken for its far face.
    displaced = bool(in_open_view) * (
        "The scan covers its footprint, so it may be off by its own thickness more than this."
    )
    state: State = "undecided"
    if tolerance_mm is None:
        state, note = "measured", displaced or (opening if is_open else unexplained)
    elif (
        least_mm > tolerance_mm
        and own.points[counted & (1000 * sizes_m > tolerance_mm)].sum() >= LEAST_POINTS
    ):
        state, note = "outside", displaced or opening * is_open
    elif displaced:
        note = displaced
    elif rough_m2 > scanned_m2 / 2:
        note = rough
    elif sure_mm > tolerance_mm:
        note = "The scan's own error leaves it open."
    elif most_mm > tolerance_mm or is_open:
        note = opening if is_open else doubt
    elif unexplained:
        note = unexplained
    else:
        state, note = "within", ""
    middle_m = np.average(own.arm_m[counted], 0, area_m2[counted])
    dx, dy, dz = shift_mm = 1000 * (own.poses[:3] + np.cross(own.poses[3:], middle_m))
    turn_deg = np.degrees(own.poses[3:])
    sizes: dict[str, Any] = {
        "offset_mm": np.linalg.norm(shift_mm), "dx_mm": dx, "dy_mm": dy, "dz_mm": dz,
        "tilt_deg": np.hypot(*turn_deg[:2]), "turn_deg": turn_deg[2],
        "p95_mm": p95_mm(sizes_m, counted), "p95_least_mm": least_mm, "p95_most_mm": most_mm,
    }  # fmt: skip
    sizes = {name: round(float(value), 4) for name, value in sizes.items()}
    return replace(blank, state=state, note=note, **sizes)
