"""The last step of ``assess`` and ``distance``: figures, regions to rescan and the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pointsure.acceptance import rescan
from pointsure.acceptance.conformity import Conformity
from pointsure.acceptance.counts import VerdictCounts
from pointsure.acceptance.parts import with_parts
from pointsure.acceptance.settings import Judging
from pointsure.acceptance.tally import RESULT_FIELDS, ClassTally, ErrorTally
from pointsure.acceptance.tolerances import TOLERANCE, Tolerances
from pointsure.acceptance.verdict import Evidence, Verdict
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.formats.source import Source
from pointsure.jobs.common.inputs import CLASSES, warn_of_noise_classes
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table
from pointsure.jobs.steps.parts import Parts, file_names
from pointsure.jobs.steps.tolerances import ChooseTolerances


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
    is_copy = False
    """After ``run``: most points are the reference's own. Those that are not can still fail."""
    pass_names: Sequence[str] = ()
    """After ``run``: the passes that it numbers in the field ``pass``."""

    def objections(self) -> list[str]:
        """Return the reasons, as sentences, why its evidence supports no verdict."""
        return []

    def evidence(self) -> list[Evidence]:
        """Return what it shows of the scan as a whole. Every chunk has been finished by then."""
        return []

    def overrule(self, verdict: Verdict) -> Verdict:
        """Return the verdict that stands, given the one on the scan's points."""
        return verdict


def judged(
    scan: Source,
    steps: Sequence[JobStep],
    tolerances: Tolerances,
    class_field: str | None,
    judging: Judging,
) -> list[JobStep]:
    """Put the steps between the choice of each point's tolerance and the verdict."""
    last = DecideVerdict(scan, steps, tolerances, class_field, judging.require_each)
    return [ChooseTolerances(scan, tolerances, class_field), *steps, last]


class DecideVerdict(JobStep):
    """Tallies the fields of the steps before it. Without a tolerance it gives only the figures."""

    reads, outdates = (CLASSES,), RESULT_FIELDS
    finish_needs, summed = (
        ("_tolerance_mm",),
        ("_tally", "_classes", "_counts", "_rescans", "_parts"),
    )
    _counts: VerdictCounts | None = None
    _rescans: rescan.RescanFinder | None = None

    def __init__(
        self,
        scan: Source,
        steps: Sequence[JobStep],
        tolerances: Tolerances,
        class_field: str | None,
        require_each: Sequence[str] = (),
    ) -> None:
        self._steps = [step for step in steps if isinstance(step, EvidenceStep)]
        self._judges_design = any(step.judges_design for step in self._steps)
        if self._judges_design and (tolerances.by_class_mm or require_each):
            raise InputError(
                "A design is judged by its elements, and not by the scan's classes or parts. "
                "Give --tolerance-mm alone. `pointsure filter` can select classes first."
            )
        self._tolerances, self._tolerance_mm = tolerances, tolerances.least_mm
        self._required, self._file_names = require_each, file_names(scan)
        self.settings = {"tolerance_mm": self._tolerance_mm, "class_field": class_field}
        self.settings |= {"require_each": require_each} if require_each else {}
        self._tally, self._classes = ErrorTally(), ClassTally(scan.template, class_field)
        if self._tolerance_mm is not None:
            self.writes, self.tables = field_types(["within_tolerance"]), {"regions": self._table}

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        warn_of_noise_classes(cloud)
        self.conformity = next((step.conformity for step in self._steps if step.conformity), None)
        passes = [name for step in self._steps for name in step.pass_names]
        self._parts = Parts(cloud.source, passes, self._classes.field)
        if self._tolerance_mm is not None:
            self._counts = VerdictCounts(self._tolerance_mm, self.conformity)
            self._rescans = rescan.RescanFinder(
                cloud.source.template, cloud.point_count, self._tolerance_mm, self.conformity
            )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        chances: Fields = {}
        if self._counts and self._rescans:
            if "within_tolerance" not in fields:
                limit_mm = fields.get(TOLERANCE, self._tolerance_mm)
                within = (fields["c2c_mm"] <= limit_mm).astype(np.float32)
                unknown = np.isnan(fields["c2c_mm"] + limit_mm)
                fields["within_tolerance"] = np.where(unknown, np.nan, within)
            chances = self._counts.add(fields, fields.get("unseen_mm"))
            self._rescans.add(chunk, fields)
        self._tally.add(fields)
        self._classes.add(chunk, fields)
        self._parts.add(chunk, fields | chances)
        return fields

    def summary(self) -> dict[str, Any]:
        calibration = self.conformity.calibration if self.conformity else None
        verdict, far_off = self._verdict(), sum(step.far_off for step in self._steps)
        unsound = self._objections() and not any(step.is_copy for step in self._steps)
        undecidable = unsound or self._judges_design
        parts = self._parts.parts(None if undecidable else verdict, far_off)
        parts = [part for part in parts if part.kind != "class" or self._classes.field]
        return {
            "figures": self._tally.figures(calibration),
            "classes": self._classes.classes(calibration),
            "verdict": verdict and with_parts(verdict, parts, self._required),
            "parts": parts,
            "regions": self._regions,
        }

    def _verdict(self) -> Verdict | None:
        if self._counts is None:
            return None
        verdict = self._counts.verdict(
            sum(step.far_off for step in self._steps),
            objections=self._objections(),
            others=[each for step in self._steps for each in step.evidence()],
        )
        for step in self._steps if not self._objections() else ():
            verdict = step.overrule(verdict)
        limits = [self._tolerances.statement, *(step.caveat for step in self._steps)]
        reason = " ".join(filter(None, [verdict.reason, *limits]))
        return replace(verdict, reason=reason, class_tolerances_mm=self._tolerances.by_class_mm)

    def _objections(self) -> list[str]:
        return [reason for step in self._steps for reason in step.objections()]

    @cached_property
    def _regions(self) -> list[rescan.Rescan]:
        if self._rescans is None or self._objections() or self._judges_design:
            return []
        return self._rescans.regions(self._file_names)

    def _table(self) -> Table:
        columns = [*rescan.COLUMNS, *["file"] * (len(self._file_names) > 1)]
        return Table(columns, [each.row(n) for n, each in enumerate(self._regions, 1)])
