"""Counting a scan's points towards the verdict.

A matched point counts by its measured distance, and any other by its probability. A point that
could go either way counts both ways, so the share within the tolerance is a range.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.conformity import Conformity, Singles
from pointsure.acceptance.rounding import percent, percent_range
from pointsure.acceptance.tolerances import TOLERANCE, each_tolerance, within_words
from pointsure.acceptance.verdict import (
    Basis,
    Evidence,
    PointGroup,
    PointGroups,
    Verdict,
    decide,
    result_of,
)
from pointsure.core.cloud import Fields
from pointsure.core.tally import Tally
from pointsure.stats.metrics import LEVEL


class VerdictCounts(Tally):
    """Takes a scan chunk by chunk. Without a ``conformity``, nothing is estimated."""

    summed = (
        "_estimating",
        "_measuring",
        "_by_class",
        "_no_overlap",
        "_points",
        "_within",
        "_least",
        "_most",
    )

    def __init__(self, tolerance_mm: float, conformity: Conformity | None = None) -> None:
        self._tolerance_mm, self._conformity = tolerance_mm, conformity
        self._estimating = self._measuring = self._by_class = False
        self._no_overlap = 0
        self._points, self._within = np.zeros(4, np.int64), np.zeros(4)
        self._least = self._most = 0.0

    def add(self, fields: Fields, unseen_mm: NDArray[np.float32] | None = None) -> Fields:
        """Return each point's ``least`` and ``most`` chance, or NaN if it is not judged.

        ``unseen_mm`` is the distance of each unmatched point within reach, and else NaN.
        """
        self._estimating |= "applicable" in fields
        self._measuring |= "c2c_mm" in fields
        self._by_class |= TOLERANCE in fields
        least, most, nothing = np.full((3, len(fields["within_tolerance"])), np.nan, np.float32)
        given = {"c2c_mm": nothing, "unseen_mm": nothing if unseen_mm is None else unseen_mm}
        for rows, limit_mm in each_tolerance(fields.get(TOLERANCE, self._tolerance_mm)):
            own = {name: values[rows] for name, values in (given | fields).items()}
            least[rows], most[rows] = self._add(own, limit_mm)
        return {"least": least, "most": most}

    def _add(self, fields: Fields, tolerance_mm: float) -> tuple[Singles, Singles]:
        chance, unseen_mm = fields["within_tolerance"], fields["unseen_mm"]
        self._no_overlap += int(np.isnan(fields.get("drift_mm", ())).sum())
        measured, unseen = ~np.isnan(fields["c2c_mm"]), ~np.isnan(unseen_mm)
        known = measured | (fields.get("applicable", 0) != 0)
        least, most = np.where(known, chance, 0), np.where(known, chance, 1)
        if self._conformity:
            rows: Any = np.flatnonzero(~measured) if measured.any() else slice(None)
            bound_mm = fields.get("model_p95_mm", fields["error_p95_mm"])[rows]
            excess_mm = fields["excess_mm"][rows] if "excess_mm" in fields else None
            conformity = replace(self._conformity, tolerance_mm=tolerance_mm)
            least[rows], most[rows] = conformity.chances(bound_mm, known[rows], excess_mm)
        # If the reference did see such a point after all, its distance is its error.
        near = unseen_mm[unseen] <= tolerance_mm
        least[unseen] = np.minimum(least[unseen], near)
        most[unseen] = np.maximum(most[unseen], near)
        self._least += least.sum(dtype=float)
        self._most += most.sum(dtype=float)
        group = np.select([measured, ~known, unseen], [0, 3, 2], 1)
        self._points += np.bincount(group, minlength=4)
        self._within += np.bincount(group, chance, minlength=4)
        return least, most

    def verdict(
        self,
        far_off: int = 0,
        *,
        objections: Sequence[str] = (),
        others: Sequence[Evidence] = (),
    ) -> Verdict:
        """Decide on these points and on any ``others``. See ``decide`` for ``objections``.

        ``far_off`` of the estimated points may be gross errors, so they count both ways.
        """
        with np.errstate(invalid="ignore"):
            shares = [*(self._within / self._points)[:3].tolist(), np.nan]
        groups = PointGroups(*map(PointGroup, self._points.tolist(), shares))
        evidence = sorted(others, key=lambda each: each.basis == "internal")
        if self._measuring or self._estimating or not others:
            evidence.insert(0, self._evidence(groups, far_off))
        else:
            groups = PointGroups()
        # An estimate cannot see drift, but the scan's own overlap can, if it has enough.
        checked = evidence[-1].basis == "internal" and 2 * self._no_overlap < self._points.sum()
        unchecked = [] if checked or evidence[0].basis == "measured" else ["drift"]
        return decide(
            self._tolerance_mm, evidence, groups, objections=objections, unchecked=unchecked
        )

    def _evidence(self, groups: PointGroups, far_off: int) -> Evidence:
        total, measured = int(self._points.sum()), groups.measured
        least = float(max(self._least - far_off, self._within[0]) / total)
        most = float(self._most / total)
        # This is the range that the measured points leave, whatever the others may be.
        sure = self._within[0] / total, (self._within[0] + total - measured.points) / total
        within = f"are {within_words(self._tolerance_mm, self._by_class)}"
        basis: Basis = "measured"
        if 0 < measured.points < total and result_of(*sure) != "undecided":
            rest = f"bad the rest may be, at least {percent(sure[0])}"
            if result_of(*sure) == "fail":
                rest = f"good the rest may be, at most {percent(sure[1])}"
            finding = (
                f"{percent(measured.within_share)} of the measured points {within}. "
                f"However {rest} of all points are"
            )
        elif measured.points == total or not self._estimating:
            finding = f"As measured, {percent_range(*sure)} of the points {within}"
        else:
            basis = "both" if measured.points else "estimated"
            how = "Measured and estimated" if measured.points else "As estimated"
            finding = f"{how}, {percent_range(least, most)} of the points {within}"
        finding += f". A pass needs {LEVEL:.0%}."
        if basis != "measured" and self._conformity and self._conformity.applicability.caution:
            finding += f" {self._conformity.applicability.caution} The range allows for that."
        return Evidence(basis, least, most, finding, _remedy(groups, far_off, self._estimating))


def _remedy(groups: PointGroups, far_off: int, estimating: bool) -> str:
    unknown = "to which no estimate applies" if estimating else "that the reference did not see"
    causes = {
        "{:,} points " + unknown: groups.not_applicable.points,
        "{:,} unmatched points near the reference": groups.unseen.points,
        "about {:,} points far off the reference": far_off,
    }
    named = "; ".join(cause.format(points) for cause, points in causes.items() if points)
    # The estimated points leave a range open too, and it matters most where they are most.
    if not named or groups.estimated.points > 10 * sum(causes.values()):
        return "To settle it, measure more of the scan against a reference."
    return f"To settle it, measure these with a reference: {named}."
