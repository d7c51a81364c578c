"""The last step of ``assess`` and ``distance``: figures, regions to rescan and the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pointsure.acceptance import rescan
from pointsure.acceptance.conformity import Conformity
from pointsure.acceptance.counts import VerdictCounts
from pointsure.acceptance.tally import RESULT_FIELDS, ClassTally, ErrorTally
from pointsure.acceptance.verdict import Evidence, Verdict
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import check_positive
from pointsure.core.fields import field_types
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.formats.source import Source
from pointsure.jobs.common.inputs import CLASSES, warn_of_noise_classes
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table


class EvidenceStep(JobStep):
    """A step that bears on the verdict: by the fields that it gives each point, or as a whole."""

    conformity: Conformity | None = None
    """After ``run``: how its estimates become chances of being within the tolerance."""
    far_off = 0
    """After ``run``: how many unmeasured points may be gross errors."""
    caveat = ""
    """A sentence that limits any verdict."""
    judges_design = False
    """The distances are then faults of the building, which no rescan would mend."""

    def objections(self) -> list[str]:
        """Return the reasons, as sentences, why its evidence supports no verdict."""
        return []

    def evidence(self) -> list[Evidence]:
        """Return what it shows of the scan as a whole. Every chunk has been finished by then."""
        return []

    def overrule(self, verdict: Verdict) -> Verdict:
        """Return the verdict that stands, given the one on the scan's points."""
        return verdict


class DecideVerdict(JobStep):
    """Tallies the fields of the steps before it. Without a tolerance it gives only the figures."""

    reads, outdates = (CLASSES,), RESULT_FIELDS

    def __init__(
        self,
        scan: Source,
        steps: Sequence[JobStep],
        tolerance_mm: float | None,
        class_field: str | None,
    ) -> None:
        self._steps = [step for step in steps if isinstance(step, EvidenceStep)]
        self._tolerance_mm, self.settings = (
            tolerance_mm,
            {"tolerance_mm": tolerance_mm, "class_field": class_field},
        )
        self._tally, self._classes = ErrorTally(), ClassTally(scan.template, class_field)
        if tolerance_mm is not None:
            check_positive("tolerance_mm", tolerance_mm)
            self.writes, self.tables = field_types(["within_tolerance"]), {"regions": self._table}

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        warn_of_noise_classes(cloud)
        self.conformity = next((step.conformity for step in self._steps if step.conformity), None)
        if self._tolerance_mm is not None:
            self._counts = VerdictCounts(self._tolerance_mm, self.conformity)
            self._rescans = rescan.RescanFinder(
                cloud.source.template, cloud.point_count, self._tolerance_mm, self.conformity
            )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if self._tolerance_mm is not None:
            if "within_tolerance" not in fields:
                within = (fields["c2c_mm"] <= self._tolerance_mm).astype(np.float32)
                fields["within_tolerance"] = np.where(np.isnan(fields["c2c_mm"]), np.nan, within)
            self._counts.add(fields, fields.get("unseen_mm"))
            self._rescans.add(chunk, fields)
        self._tally.add(fields)
        self._classes.add(chunk, fields)
        return fields

    def summary(self) -> dict[str, Any]:
        calibration = self.conformity.calibration if self.conformity else None
        return {
            "figures": self._tally.figures(calibration),
            "classes": self._classes.classes(calibration),
            "verdict": self._verdict(),
            "regions": self._regions,
        }

    def _verdict(self) -> Verdict | None:
        if self._tolerance_mm is None:
            return None
        verdict = self._counts.verdict(
            sum(step.far_off for step in self._steps),
            objections=self._objections(),
            others=[each for step in self._steps for each in step.evidence()],
        )
        for step in self._steps if not self._objections() else ():
            verdict = step.overrule(verdict)
        caveats = [step.caveat for step in self._steps if step.caveat]
        return replace(verdict, reason=" ".join([verdict.reason, *caveats]))

    def _objections(self) -> list[str]:
        return [reason for step in self._steps for reason in step.objections()]

    @cached_property
    def _regions(self) -> list[rescan.Rescan]:
        if any(step.judges_design for step in self._steps):
            return []
        return [] if self._tolerance_mm is None or self._objections() else self._rescans.regions()

    def _table(self) -> Table:
        return Table(rescan.COLUMNS, [each.row(n) for n, each in enumerate(self._regions, 1)])
