"""Outliers as evidence for ``assess``: they lie on no real surface, so they get no bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pointsure.cleaning.record import Outliers
from pointsure.cleaning.step import OUTLIER_TYPES, find_outliers
from pointsure.cleaning.writing import WriteOutliers
from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import OUTLIER
from pointsure.engine.runner import Work
from pointsure.evidence.case import Case, Dossier, Evidence, EvidencePlan, Needs
from pointsure.evidence.passes.evidence import PassesEvidence
from pointsure.evidence.passes.witness import SOURCE
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.findings import ErrorFinding, Readings, Suspicion
from pointsure.verdict.record import Finding

_NOTABLE = 0.001
"""A smaller share of outliers is not worth a line of the answer."""


class OutlierWitness:
    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        if not (found := fields[OUTLIER] != 0).any():
            return []
        sizes_mm = Readings(0.0, 0.0, np.where(found, np.float32(np.inf), np.float32(0)))
        suspicion = Suspicion(
            source=SOURCE,
            parts=frozenset({"local"}),
            sizes_mm=sizes_mm,
            heights_mm=sizes_mm,
            chances=Readings(0.0, 0.0, 1.0),
            spares_measured=True,
            voids_estimates=True,
        )
        return [suspicion]


@dataclass(frozen=True, kw_only=True, eq=False)
class OutlierEvidence(Evidence):
    written: WriteOutliers
    template: Cloud
    points: int

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        record = self._record()
        counts = {name: getattr(record, name) for name in ("strays", "transients", "reflections")}
        return [Finding("outliers", counts)] if record.total > _NOTABLE * self.points else []

    def entries(self) -> dict[str, Any]:
        return {"outliers": self._record()}

    def _record(self) -> Outliers:
        return self.written.record(self.template)


def plan_outliers(case: Case, earlier: Sequence[EvidencePlan]) -> EvidencePlan:
    gather = partial(_gather, case)
    return EvidencePlan(writes=OUTLIER_TYPES, needs=Needs.SCANNER_IF_KNOWN, gather=gather)


def _gather(case: Case, work: Work, dossier: Dossier) -> OutlierEvidence:
    written = find_outliers(work, dossier.of(PassesEvidence).measured)
    return OutlierEvidence(
        witness=OutlierWitness(),
        finishers=[written],
        written=written,
        template=case.scan.template,
        points=work.cloud.point_count,
    )
