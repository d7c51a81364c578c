"""The last step of ``assess`` and ``distance``: the fields, the figures and the verdict."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.evidence.model.witness import ModelWitness
from pointsure.formats.source import Source
from pointsure.jobs.common.inputs import CLASSES, warn_of_noise_classes
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table
from pointsure.jobs.steps.evidence import Claim, EvidenceStep
from pointsure.jobs.steps.parts import Parts, file_names
from pointsure.reporting.reasons import reason_for
from pointsure.stats.metrics import LEVEL
from pointsure.verdict import remedies, rescan
from pointsure.verdict.accuracies import ACCURACIES, Accuracy
from pointsure.verdict.budget import Ledger
from pointsure.verdict.counts import ShareCounts
from pointsure.verdict.decision import Share, decide, fails
from pointsure.verdict.loa import level_of
from pointsure.verdict.parts import Part, chance_columns
from pointsure.verdict.record import Finding, Verdict
from pointsure.verdict.settings import Judging
from pointsure.verdict.tally import RESULT_FIELDS, ClassTally, ErrorTally
from pointsure.verdict.tolerances import TOLERANCE, Tolerances

_NO_TOLERANCE_MM = 1e-3
"""Without a tolerance, any error that a point may have counts against its being controlled."""


class DecideVerdict(JobStep):
    """Adds up the findings of the steps before it. Without a tolerance there is no verdict."""

    reads, outdates = (CLASSES,), RESULT_FIELDS
    finish_needs = ("_tolerance_mm", "_accuracy", "_witnesses", "_has_bound", "_read")
    summed = ("_tally", "_classes", "_counts", "_rescans", "_parts")
    _counts: ShareCounts | None = None
    _rescans: rescan.RescanFinder | None = None

    def __init__(
        self,
        scan: Source,
        steps: Sequence[JobStep],
        tolerances: Tolerances,
        class_field: str | None,
        judging: Judging,
        accuracy: Accuracy,
    ) -> None:
        self._steps = [step for step in steps if isinstance(step, EvidenceStep)]
        self._judges_design = any(step.judges_design for step in self._steps)
        if self._judges_design and (tolerances.by_class_mm or judging.require_each):
            raise InputError(
                "A design is judged by its elements, and not by the scan's classes or parts. "
                "Give --tolerance-mm alone. `pointsure filter` can select classes first."
            )
        self._tolerances, self._tolerance_mm = tolerances, tolerances.least_mm
        self._judging, self._accuracy = judging, accuracy
        self._file_names, self._metres_per_unit = file_names(scan), scan.template.metres_per_unit
        self.settings = {"tolerance_mm": self._tolerance_mm, "class_field": class_field}
        self.settings |= {"accuracy": accuracy}
        self.settings |= {"require_each": judging.require_each} if judging.require_each else {}
        self._tally, self._classes = ErrorTally(), ClassTally(scan.template, class_field)
        self.writes = field_types(["controlled"])
        if self._tolerance_mm is not None:
            self.writes = field_types(["within_tolerance", "controlled"])
            self.tables = {"regions": self._table}

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        warn_of_noise_classes(cloud)
        self._witnesses = [step.witness for step in self._steps if step.witness]
        self._read = {name for step in self._steps for name in step.reads}
        self._has_bound = any("error_p95_mm" in step.writes for step in self._steps)
        self._model = next((w for w in self._witnesses if isinstance(w, ModelWitness)), None)
        passes = [name for step in self._steps for name in step.pass_names]
        self._parts = Parts(cloud.source, passes, self._classes.field)
        if self._tolerance_mm is not None:
            self._counts = ShareCounts(self._accuracy, cloud.point_count)
            estimates: rescan.Estimates = "none"
            if self._model and self._model.applicability.trusted:
                estimates = "varying" if self._model.bound_gains else "constant"
            self._rescans = rescan.RescanFinder(
                cloud.source.template, cloud.point_count, self._tolerance_mm, estimates
            )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        usual_mm = self._tolerance_mm or _NO_TOLERANCE_MM
        judged = np.broadcast_to(~np.isnan(fields.get(TOLERANCE, 0)), len(chunk))
        limit_mm = np.nan_to_num(np.float32(fields.get(TOLERANCE, usual_mm)), nan=usual_mm)
        given = {n: chunk.fields[n] for n in self._read & chunk.fields.keys()} | fields
        xyz_m = chunk.xyz_m
        findings = [f for each in self._witnesses for f in each.findings(xyz_m, given, limit_mm)]
        ledger, counted = Ledger(findings, len(chunk), limit_mm), Fields()

        bound_mm, own_mm = ledger.bounds_mm(self._accuracy)
        budgets = {each: ledger.add_up(each) for each in ACCURACIES} if self._counts else {}
        cover = budgets[self._accuracy].cover if budgets else ledger.cover(self._accuracy)
        fields = fields | {"controlled": cover.controlled}
        if self._has_bound:
            fields |= {"error_p95_mm": bound_mm, "loa": level_of(bound_mm)}
        if "measured_error_mm" in fields:
            fields["measured_error_mm"] = own_mm
        if self._counts and self._rescans:
            _, best, most = budgets[self._accuracy].chances
            fields["within_tolerance"] = np.where(judged, best, np.float32(np.nan))
            self._counts.add(budgets, judged, fields, xyz_m, ledger.normals)
            self._rescans.add(chunk, fields, most < LEVEL)
            counted = chance_columns(budgets, judged, fields)
        self._tally.add(fields)
        self._classes.add(chunk, fields)
        self._parts.add(chunk, fields, counted)
        return fields

    def summary(self) -> dict[str, Any]:
        calibration = self._model.calibration if self._model else None
        return {
            "figures": self._tally.figures(calibration),
            "classes": self._classes.classes(calibration),
            "verdict": self._verdict(self._counts) if self._counts else None,
            "parts": [part for part, _ in self._judged_parts(self._accuracy)],
            "regions": self._regions,
        }

    def _judged_parts(self, accuracy: Accuracy) -> list[tuple[Part, Share | None]]:
        """Each part, with its share if that bears on the delivery."""
        judges = self._counts is not None and not self._judges_design
        parts = self._parts.parts(accuracy if judges else None, self._judging)
        return [each for each in parts if each[0].kind != "class" or self._classes.field]

    def _verdict(self, counts: ShareCounts) -> Verdict:
        claims = {accuracy: self._claims(accuracy) for accuracy in ACCURACIES}
        parts = {accuracy: self._judged_parts(accuracy) for accuracy in ACCURACIES}
        results = {
            accuracy: decide(
                [
                    counts.share(accuracy),
                    *(claim.share for claim in claims[accuracy]),
                    *(share for _, share in parts[accuracy] if share),
                ]
            )
            for accuracy in ACCURACIES
        }
        accuracy, whole = self._accuracy, counts.share(self._accuracy)
        numbers = {"share": counts.best_share, "least": whole.least, "most": whole.most}
        findings = [
            Finding("share", numbers),
            *_part_findings(parts[accuracy], results[accuracy] == "undecided"),
            *(each for step in self._steps for each in step.findings(accuracy)),
            *remedies.open_findings(counts),
        ]
        findings = [each for n, each in enumerate(findings) if each not in findings[:n]]
        if tolerances := self._tolerances.by_class_mm:
            sizes = {str(code): size_mm for code, size_mm in tolerances.items()}
            rest = {"rest": self._tolerances.general_mm} if self._tolerances.general_mm else {}
            findings.append(Finding("classes", sizes | rest))
        if results[accuracy] == "undecided":
            own = (step.remedy(accuracy) for step in self._steps)
            findings.append(next(filter(None, own), remedies.remedy(counts, self._metres_per_unit)))
        assert self._tolerance_mm
        return Verdict(
            result=results[accuracy],
            accuracy=accuracy,
            results=results,
            basis=self._basis(counts, claims[accuracy]),
            reason=reason_for(findings, self._tolerance_mm, accuracy),
            tolerance_mm=self._tolerance_mm,
            required_share=LEVEL,
            share=counts.best_share,
            least_share=whole.least,
            most_share=whole.most,
            controlled_share=counts.controlled_share,
            **counts.groups,  # type: ignore[arg-type]
            unchecked=remedies.unchecked(counts),
            failing_parts=tuple(p.title for p, _ in parts[accuracy] if p.result == "fail"),
            class_tolerances_mm=self._tolerances.by_class_mm,
            findings=findings,
        )

    def _claims(self, accuracy: Accuracy) -> list[Claim]:
        return [claim for step in self._steps for claim in step.claims(accuracy)]

    def _basis(self, counts: ShareCounts, claims: list[Claim]) -> str:
        """The evidence that shows most points to be outside, or else the strongest."""
        failed = fails([claim.share for claim in claims])
        if any(failed):
            return claims[failed.index(True)].source
        strongest_first = ("design", "measured", "check_points", "estimated", "internal")
        blame = {
            source: counts.blame[source] for source in strongest_first if source in counts.blame
        }
        if decide([counts.share(self._accuracy)]) == "fail":
            enough = (s for s, points in blame.items() if points > (1 - LEVEL) * counts.points)
            return next(
                enough, "both" if blame.keys() >= {"measured", "estimated"} else next(iter(blame))
            )
        groups = counts.groups
        if groups["measured"].points and "design" not in blame:
            rest = groups["estimated"].points + groups["unseen"].points
            return "both" if rest > (1 - LEVEL) * counts.points / 2 else "measured"
        return next(iter(blame), "internal")

    @cached_property
    def _regions(self) -> list[rescan.Rescan]:
        if self._rescans is None or self._judges_design:
            return []
        return self._rescans.regions(self._file_names)

    def _table(self) -> Table:
        columns = [*rescan.COLUMNS, *(["file"] if len(self._file_names) > 1 else [])]
        return Table(columns, [each.row(n) for n, each in enumerate(self._regions, 1)])


def _part_findings(parts: list[tuple[Part, Share | None]], undecided: bool) -> list[Finding]:
    """The parts that fail the delivery, those that only fail by themselves, and those in doubt."""
    bearing = [(part, share) for part, share in parts if share]
    failed = fails([share for _, share in bearing])
    deciding = [part for (part, _), fail in zip(bearing, failed, strict=True) if fail]
    kinds = {
        "parts_fail_delivery": deciding,
        "parts_fail_alone": [p for p, _ in parts if p.result == "fail" and p not in deciding],
        "parts_undecided": [
            p for p, share in bearing if undecided and share.required and p.result == "undecided"
        ],
    }
    findings = []
    for code, own in kinds.items():
        worst_first = sorted(own, key=lambda p: (p.kind != "file", -p.points * (1 - p.most_share)))
        if own:
            findings.append(Finding(code, {part.title: part.most_share for part in worst_first}))
    return findings
