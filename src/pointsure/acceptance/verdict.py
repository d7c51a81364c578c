"""Whether 95% of a scan's points are within a tolerance.

A matched point counts by its measured distance, and any other by its probability. A point that
could go either way counts both ways, so the share is a range. The scan passes or fails only if
the whole range does.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.rounding import percent, percent_range
from pointsure.core.cloud import Fields
from pointsure.stats.metrics import LEVEL

BLIND_SPOT = "An estimate sees only local shape: it cannot see registration error, drift or scale."

Result = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class Group:
    points: int
    within_share: float
    """NaN if there are no points, or nothing can be said of them."""


@dataclass(frozen=True)
class Verdict:
    result: Result
    basis: Literal["measured", "estimated", "both"]
    reason: str
    tolerance_mm: float
    required_share: float
    least_share: float
    most_share: float
    """The range in which the share of all points within the tolerance lies."""
    measured: Group
    estimated: Group
    unseen: Group
    """Unmatched points within reach of the reference. Their share is an estimate too."""
    not_applicable: Group


class Ballot:
    """Counts the points towards a verdict, chunk by chunk."""

    def __init__(self, tolerance_mm: float) -> None:
        self._tolerance_mm, self._estimating = tolerance_mm, False
        self._points, self._within = np.zeros(4, np.int64), np.zeros(4)
        self._least = self._most = 0.0

    def add(self, fields: Fields, unseen_mm: NDArray[np.float32] | None = None) -> None:
        """``unseen_mm`` is the distance of each unmatched point within reach, and else NaN."""
        chance = fields["within_tolerance"]
        self._estimating |= "applicable" in fields
        nothing = np.full_like(chance, np.nan)
        unseen_mm = nothing if unseen_mm is None else unseen_mm
        measured, unseen = ~np.isnan(fields.get("c2c_mm", nothing)), ~np.isnan(unseen_mm)
        known = measured | (fields.get("applicable", 0) != 0)
        least, most = np.where(known, chance, 0), np.where(known, chance, 1)
        # If the reference did see such a point after all, its distance is its error.
        near = unseen_mm[unseen] <= self._tolerance_mm
        least[unseen], most[unseen] = (
            np.minimum(least[unseen], near),
            np.maximum(most[unseen], near),
        )
        self._least += least.sum(dtype=float)
        self._most += most.sum(dtype=float)
        group = np.select([measured, ~known, unseen], [0, 3, 2], 1)
        self._points += np.bincount(group, minlength=4)
        self._within += np.bincount(group, chance, minlength=4)

    def verdict(self, far_off: int = 0) -> Verdict:
        """``far_off`` of the estimated points may be gross errors, and so count both ways."""
        total = self._points.sum()
        with np.errstate(invalid="ignore"):
            shares = [*(self._within / self._points)[:3].tolist(), np.nan]
        groups = measured, *_ = list(map(Group, self._points.tolist(), shares))
        least = float(max(self._least - far_off, self._within[0]) / total)
        most = float(self._most / total)
        alone = np.array([0, total - measured.points]) + self._within[0]
        basis: Literal["measured", "estimated", "both"] = "both"
        if not measured.points:
            basis = "estimated"
        elif _result(*alone / total) != "undecided" or not self._estimating:
            basis = "measured"
        result = _result(least, most)
        shown = alone / total if basis == "measured" else (least, most)
        reason = _reason(result, basis, shown[0], shown[1], self._tolerance_mm, groups)
        if result == "undecided":
            reason += _open_points(groups[3].points, groups[2].points, far_off)
        return Verdict(result, basis, reason, self._tolerance_mm, LEVEL, least, most, *groups)


def _result(least: float, most: float) -> Result:
    return "pass" if least >= LEVEL else "fail" if most < LEVEL else "undecided"


def _reason(
    result: Result, basis: str, least: float, most: float, tolerance_mm: float, groups: list[Group]
) -> str:
    within, needed = f"are within {tolerance_mm:g} mm", f"{LEVEL:.0%} must be."
    if basis == "measured" and result != "undecided" and any(group.points for group in groups[1:]):
        rest, share = "good", f"at most {percent(most)}"
        if result == "pass":
            rest, share = "bad", f"at least {percent(least)}"
        return (
            f"{percent(groups[0].within_share)} of the measured points {within}. However "
            f"{rest} the rest may be, {share} of all points are; {needed}"
        )
    how = f"As {basis}" if basis != "both" else "Measured and estimated"
    return f"{how}, {percent_range(least, most)} of the points {within}; {needed}"


def _open_points(strange: int, unseen: int, far_off: int) -> str:
    causes = {
        f"{strange:,} points to which no estimate applies": strange,
        f"{unseen:,} unmatched points near the reference": unseen,
        f"about {far_off:,} points far off the reference": far_off,
    }
    named = "; ".join(cause for cause, points in causes.items() if points)
    return f" To settle it, measure these with a reference: {named}."
