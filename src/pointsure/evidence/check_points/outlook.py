"""What check points would show at another tolerance, or with more points. It uses the budget."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.fields import LOA_LIMITS_MM
from pointsure.core.notices import check_cancelled
from pointsure.evidence.check_points.analysis import Analysis
from pointsure.evidence.check_points.record import Direction, MorePoints
from pointsure.evidence.check_points.witness import CheckPointWitness, Sightings
from pointsure.evidence.probes import XYZ, pick
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.budget import Budget, Ledger
from pointsure.verdict.decision import Result, Share, decide
from pointsure.verdict.findings import ErrorFinding
from pointsure.verdict.loa import LEVELS

_TRIED_POINTS = 3000
_ADDED = (4, 8, 16, 32, 64)
_MOST_PLACES = 30
_ANY_SIZE_MM = 1e7


@dataclass(frozen=True, eq=False)
class Outlook:
    analysis: Analysis
    points: Sightings
    witness: CheckPointWitness
    own: Any
    """The witness of the scan's noise and drift."""
    probes: Fields

    def level(self, direction: Direction) -> tuple[float, int | None]:
        """The 95th percentile in one direction, and the best level at which the scan would pass."""
        witness = self.witness.only_in_plan() if direction == "horizontal" else self.witness
        accuracy: Accuracy = "vertical" if direction == "vertical" else "absolute"
        findings = self._findings(witness)
        low_mm, high_mm = 1e-3, _ANY_SIZE_MM
        for _ in range(14):
            middle_mm = (low_mm * high_mm) ** 0.5
            best = self._budget(findings, accuracy, middle_mm).chances.best
            enough = np.nansum(best) >= LEVEL * np.count_nonzero(~np.isnan(best))
            low_mm, high_mm = (low_mm, middle_mm) if enough else (middle_mm, high_mm)
        limits_mm = LOA_LIMITS_MM | {LEVELS[-1]: _ANY_SIZE_MM}
        met = (
            n for n, size in limits_mm.items() if self._result(findings, accuracy, size) == "pass"
        )
        return high_mm, next(met, None)

    def more_points(
        self, accuracy: Accuracy, tolerance_mm: float, metres_per_unit: Floats
    ) -> MorePoints | None:
        """How many more points, if they were like these, would decide; and where to put them."""
        if self._result(self._findings(self.witness), accuracy, tolerance_mm) != "undecided":
            return None
        choices: list[tuple[Direction, list[int]]] = [("vertical", [2])]
        if accuracy != "vertical":
            choices += [("horizontal", [0, 1]), ("3d", [0, 1, 2])]
        for added in _ADDED:
            for direction, axes in choices:
                check_cancelled()
                more = self._added(axes, added)
                points = Sightings._make(map(np.concatenate, zip(self.points, more, strict=True)))
                findings = self._findings(CheckPointWitness.of(self.probes, points))
                if self._result(findings, accuracy, tolerance_mm) != "undecided":
                    places = (more.xyz_m[:_MOST_PLACES] / metres_per_unit).round(3).tolist()
                    return MorePoints(len(more.xyz_m), direction, places)
        return None

    def _added(self, axes: list[int], count: int) -> Sightings:
        """Imagined points for each axis, where they would add most."""
        site, points, fit = self.witness.fit.motion.site, self.points, self.witness.fit
        parts = []
        for axis in axes:
            places_m = self._sample[XYZ][site.faced(self._sample["normal"])[:, axis]][:400]
            if axis == 2 and len(self.analysis.site.floors_m):
                places_m = self.analysis.site.floors_m
            held_m = points.xyz_m[site.faced(points.normals)[:, axis]]
            # With no surface that faces an axis, it takes targets that are picked in the scan.
            places_m = places_m if len(places_m) else self.analysis.site.xyz_m
            xyz_m = self.analysis.spread.fill_gaps(held_m, places_m, count // min(len(axes), 2))
            rows = np.resize(np.flatnonzero(~points.blunders), len(xyz_m))
            gaps_m = fit.motion.moves_m(xyz_m)[:, axis] * fit.seen[axis]
            gaps_m += np.resize(fit.misses_m, len(xyz_m))
            normals = np.tile(site.axes[axis], (len(xyz_m), 1))
            parts.append(points.pick(rows)._replace(xyz_m=xyz_m, normals=normals, gaps_m=gaps_m))
        more = Sightings._make(map(np.concatenate, zip(*parts, strict=True)))
        turns = np.concatenate([np.arange(len(each.gaps_m)) for each in parts])
        return more.pick(np.argsort(turns, kind="stable"))

    @cached_property
    def _sample(self) -> Fields:
        return pick(self.probes, slice(_TRIED_POINTS))

    def _findings(self, witness: CheckPointWitness) -> list[ErrorFinding]:
        given = self._sample[XYZ], self._sample, _ANY_SIZE_MM
        return [*self.own.findings(*given), *witness.findings(*given)]

    def _budget(self, findings: list[ErrorFinding], accuracy: Accuracy, limit_mm: float) -> Budget:
        return Ledger(findings, len(self._sample[XYZ]), limit_mm).add_up(accuracy)

    def _result(self, findings: list[ErrorFinding], accuracy: Accuracy, limit_mm: float) -> Result:
        least, _, most = self._budget(findings, accuracy, limit_mm).chances
        return decide([Share(float(least.mean()), float(most.mean()))])
