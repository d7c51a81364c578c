"""The verdict, as the summary holds it."""

from dataclasses import dataclass, field
from math import nan

from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.decision import Result


@dataclass(frozen=True)
class Finding:
    """Something that the verdict rests on, as a code and its numbers. Words are made from it."""

    code: str
    numbers: dict[str, float] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    places: list[list[float]] = field(default_factory=list)
    """In the scan's own coordinates."""


@dataclass(frozen=True)
class PointGroup:
    points: int = 0
    within_share: float = nan
    """This is NaN if there are no points, or if nothing can be said of them."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    result: Result
    accuracy: Accuracy | None
    """What the tolerance is for. A summary from before the error budget names none."""
    results: dict[Accuracy, Result]
    basis: str
    """The evidence that weighs most in the result."""
    reason: str
    """The findings, in words."""
    tolerance_mm: float
    required_share: float
    share: float
    """The best estimate of the share within the tolerance: the mean of ``within_tolerance``."""
    least_share: float
    most_share: float
    """The range in which the share of all the judged points lies."""
    controlled_share: float
    measured: PointGroup
    estimated: PointGroup
    unseen: PointGroup
    """Unmatched points within reach of the reference. Their share is an estimate too."""
    not_applicable: PointGroup
    unchecked: tuple[str, ...]
    """The parts of the error that nothing bounds, for over 5% of the points."""
    failing_parts: tuple[str, ...]
    """The files, passes and classes that fail when each is judged alone."""
    class_tolerances_mm: dict[int, float]
    """If classes have their own tolerances, ``tolerance_mm`` is the least of all."""
    findings: list[Finding]
