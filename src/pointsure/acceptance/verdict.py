"""The verdict: whether 95% of a scan's points are within a tolerance.

Each kind of evidence gives a range in which that share lies. A scan passes or fails only if a
whole range does. ``decide`` holds the rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pointsure.stats.metrics import LEVEL

BLIND_SPOT = "An estimate sees only local shape: it cannot see registration error, drift or scale."

Result = Literal["pass", "fail", "undecided"]
Basis = Literal["measured", "estimated", "both", "internal", "check_points", "design"]

_RANKS = {"measured": 0, "both": 0, "check_points": 1}


@dataclass(frozen=True)
class Evidence:
    """What one kind of evidence shows. If it can never pass a scan, its least share is 0."""

    basis: Basis
    least_share: float
    most_share: float
    finding: str
    """What was found, in whole sentences."""
    remedy: str = ""
    """What would settle an undecided verdict, in whole sentences."""
    doubts: bool = False
    """Though it cannot decide, it points to a fail. Then no other evidence may pass the scan."""
    unchecked: tuple[str, ...] = ()
    """The kinds of error that a pass on it alone leaves open."""

    @property
    def result(self) -> Result:
        return result_of(self.least_share, self.most_share)


@dataclass(frozen=True)
class PointGroup:
    points: int = 0
    within_share: float = float("nan")
    """This is NaN if there are no points, or if nothing can be said of them."""


class PointGroups(NamedTuple):
    measured: PointGroup = PointGroup()
    estimated: PointGroup = PointGroup()
    unseen: PointGroup = PointGroup()
    not_applicable: PointGroup = PointGroup()


@dataclass(frozen=True)
class Verdict:
    result: Result
    basis: Basis
    reason: str
    tolerance_mm: float
    required_share: float
    least_share: float
    most_share: float
    """The range in which the share of all points within the tolerance lies."""
    measured: PointGroup
    estimated: PointGroup
    unseen: PointGroup
    """Unmatched points within reach of the reference. Their share is an estimate too."""
    not_applicable: PointGroup
    unchecked: tuple[str, ...] = ()
    """The kinds of error that the evidence could not show, such as drift."""
    failing_parts: tuple[str, ...] = ()
    """The files, passes and classes that fail when each is judged alone."""
    class_tolerances_mm: dict[int, float] = field(default_factory=dict)
    """If classes have their own tolerances, ``tolerance_mm`` is the least of all."""


def result_of(least_share: float, most_share: float) -> Result:
    return "pass" if least_share >= LEVEL else "fail" if most_share < LEVEL else "undecided"


def decide(
    tolerance_mm: float,
    evidence: Sequence[Evidence],
    groups: PointGroups | None = None,
    *,
    objections: Sequence[str] = (),
    unchecked: Sequence[str] = (),
) -> Verdict:
    """Give the verdict on some evidence, of which the strongest comes first.

    ``objections`` are sentences that say why the evidence supports no verdict at all.
    ``unchecked`` names the kinds of error that none of it could show.
    """
    # Only a reference is stronger than check points.
    evidence = sorted(evidence, key=lambda each: _RANKS.get(each.basis, 2))
    failing = [each for each in evidence if each.result == "fail"]
    doubting = [each for each in evidence if each.doubts]
    passing = [each for each in evidence if each.result == "pass"]
    if objections:  # Unsound evidence decides nothing.
        deciding = Evidence(evidence[0].basis, 0.0, 1.0, " ".join(objections))
    elif failing:  # Each kind sees errors that the others miss, so one failure is enough.
        deciding = failing[0]
    elif doubting:
        deciding = doubting[0]
    elif passing:  # A pass needs a whole range at 95% or over.
        deciding = passing[0]
        unchecked = [*unchecked, *deciding.unchecked]
    else:  # The verdict is undecided, and says what would settle it.
        deciding = evidence[0]
    remedy = deciding.remedy if deciding.result == "undecided" else ""
    reason = " ".join(filter(None, [_not_checked(unchecked), deciding.finding, remedy]))
    shares = LEVEL, deciding.least_share, deciding.most_share
    groups = groups or PointGroups()
    return Verdict(
        deciding.result, deciding.basis, reason, tolerance_mm, *shares, *groups, tuple(unchecked)
    )


def _not_checked(kinds: Sequence[str]) -> str:
    if not kinds:
        return ""
    *others, last = kinds
    named = f"{', '.join(others)} and {last} were" if others else f"{last} was"
    return f"{named[0].upper()}{named[1:]} not checked."
