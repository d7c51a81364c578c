"""The steps that turn gathered evidence into fields, figures and a verdict."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.fields import field_types
from pointsure.core.notices import warn
from pointsure.core.tally import Tally
from pointsure.engine.inputs import CLASSES, warn_of_noise_classes
from pointsure.engine.runner import Work
from pointsure.engine.steps import FieldTypes, Finisher, Plan, Table, joined_plans
from pointsure.evidence.case import Case, Claim, Dossier, Evidence, EvidencePlan, Witness
from pointsure.evidence.probes import JudgedClasses
from pointsure.formats.source import Source
from pointsure.jobs.common.parts import Parts, file_names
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
from pointsure.verdict.tally import RESULT_FIELDS, Classes, ClassTally, ErrorTally, Figures
from pointsure.verdict.tolerances import TOLERANCE, Tolerances

_NO_TOLERANCE_MM = 1e-3
"""Without a tolerance, any error that a point may have counts against its being controlled."""
_STRONGEST_FIRST = ("design", "measured", "check_points", "estimated", "internal")
"""The sources of findings, as a verdict's ``basis`` names them. Any other comes after these."""


JudgedParts = list[tuple[Part, Share | None]]
"""Each part, with its share if that bears on the delivery."""


class Judgement(NamedTuple):
    """Its names are those of the summary."""

    figures: Figures
    classes: Classes | None
    verdict: Verdict | None
    parts: list[Part]
    regions: list[rescan.Rescan]


def find_judged_classes(
    scan: Source, tolerances: Tolerances, class_field: str | None
) -> JudgedClasses:
    field = _class_field(scan, tolerances, class_field)
    if field is None or tolerances.general_mm is not None:
        return JudgedClasses()
    return JudgedClasses(field, tuple(tolerances.by_class_mm))


def plan_verdict(case: Case, plans: Sequence[EvidencePlan]) -> Plan:
    judging, tolerances = case.options.part(Judging), case.tolerances
    if _judges_design(plans) and (tolerances.by_class_mm or judging.require_each):
        raise InputError(
            "A design is judged by its elements, and not by the scan's classes or parts. "
            f"Give {option('tolerance_mm')} alone. `pointsure filter` can select classes first."
        )
    settings: dict[str, Any] = {
        "tolerance_mm": case.tolerance_mm,
        "class_field": judging.class_field,
        "accuracy": case.accuracy,
    }
    if judging.require_each:
        settings["require_each"] = judging.require_each
    if case.class_names:
        settings["class_names"] = case.class_names
    if field := _class_field(case.scan, tolerances, judging.class_field):
        settings["tolerances"] = tolerances
    return Plan(
        reads=[field, CLASSES] if field else [CLASSES],
        writes=_verdict_fields(case),
        outdates=RESULT_FIELDS,
        tables=["regions"] if case.tolerance_mm else [],
        settings=settings,
    )


def choose_tolerances(work: Work, case: Case) -> Finisher:
    """Check that each class with its own tolerance is there, and give that to its points."""
    tolerances = case.tolerances
    field = _class_field(case.scan, tolerances, case.options.part(Judging).class_field)
    if field is None:
        return Finisher()
    absent = listed = list(tolerances.by_class_mm)
    for tile in work.cloud.tiles.fields:
        absent = [code for code in absent if not np.any(tile[field] == code)]
    if absent:
        missing = f"No point of {case.scan.name} has the {field} {absent[0]}"
        if absent == listed and not tolerances.general_mm:
            raise InputError(f"{missing}, so none can be judged. `pointsure info` lists them.")
        warn(f"{missing}, so the verdict says nothing of that class.")
    return _ChooseTolerances(tolerances=tolerances, class_field=field)


@dataclass(frozen=True, kw_only=True, eq=False)
class _ChooseTolerances(Finisher):
    tolerances: Tolerances
    class_field: str

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return {TOLERANCE: self.tolerances.of_classes(chunk.fields[self.class_field])}


@dataclass(kw_only=True, eq=False)
class VerdictTally(Tally):
    summed = ("errors", "classes", "parts", "counts", "rescans")

    errors: ErrorTally
    classes: ClassTally
    parts: Parts
    counts: ShareCounts | None = None
    rescans: rescan.RescanFinder | None = None
    """Both need a tolerance."""


@dataclass(frozen=True, kw_only=True, eq=False)
class AddUpErrors(Finisher):
    """Adds up the witnesses' findings for each point, and counts the points."""

    tally: VerdictTally
    witnesses: Sequence[Witness]
    reads: Collection[str]
    """The scan's own fields that the witnesses may need."""
    tolerance_mm: float | None
    accuracy: Accuracy
    has_bound: bool

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        tally, xyz_m, usual_mm = self.tally, chunk.xyz_m, self.tolerance_mm or _NO_TOLERANCE_MM
        judged = np.broadcast_to(~np.isnan(fields.get(TOLERANCE, 0)), len(chunk))
        limit_mm = np.nan_to_num(np.float32(fields.get(TOLERANCE, usual_mm)), nan=usual_mm)
        given = {name: chunk.fields[name] for name in self.reads if name in chunk.fields} | fields
        findings = [f for each in self.witnesses for f in each.findings(xyz_m, given, limit_mm)]
        ledger, counted = Ledger(findings, len(chunk), limit_mm), Fields()

        bound_mm, own_mm = ledger.bounds_mm(self.accuracy)
        budgets = {each: ledger.add_up(each) for each in ACCURACIES} if tally.counts else {}
        cover = budgets[self.accuracy].cover if budgets else ledger.cover(self.accuracy)
        fields = fields | {"controlled": cover.controlled}
        if self.has_bound:
            fields |= {"error_p95_mm": bound_mm, "loa": level_of(bound_mm)}
        if "error_mm" in fields:
            fields["error_mm"] = np.where(
                ledger.void(self.accuracy), np.float32(np.nan), fields["error_mm"]
            )
        if "measured_error_mm" in fields:
            fields["measured_error_mm"] = own_mm
        if tally.counts and tally.rescans:
            _, best, most = budgets[self.accuracy].chances
            fields["within_tolerance"] = np.where(judged, best, np.float32(np.nan))
            tally.counts.add(budgets, judged, fields, xyz_m, ledger.normals)
            tally.rescans.add(chunk, fields, most < LEVEL)
            counted = chance_columns(budgets, judged, fields)
        tally.errors.add(fields)
        tally.classes.add(chunk, fields)
        tally.parts.add(chunk, fields, counted)
        return fields


def open_budget(work: Work, case: Case, dossier: Dossier) -> AddUpErrors:
    cloud, evidence = work.cloud, dossier.evidence
    warn_of_noise_classes(cloud)
    classes = ClassTally(case.scan.template, case.options.part(Judging).class_field)
    passes = [name for each in evidence for name in each.pass_names]
    tally = VerdictTally(
        errors=ErrorTally(), classes=classes, parts=Parts(cloud.source, passes, classes.field)
    )
    if case.tolerance_mm is not None:
        estimates = next((each.estimates for each in evidence if each.estimates != "none"), None)
        tally.counts = ShareCounts(case.accuracy, cloud.point_count)
        tally.rescans = rescan.RescanFinder(
            cloud.source.template, cloud.point_count, case.tolerance_mm, estimates or "none"
        )
    return AddUpErrors(
        writes=_verdict_fields(case),
        tally=tally,
        witnesses=[each.witness for each in evidence if each.witness],
        reads=joined_plans(dossier.plans).reads,
        tolerance_mm=case.tolerance_mm,
        accuracy=case.accuracy,
        has_bound=any("error_p95_mm" in each.writes for each in dossier.finishers),
    )


def decide_verdict(case: Case, dossier: Dossier, tally: VerdictTally) -> Judgement:
    """Without a tolerance there are figures, but no verdict."""
    calibration = next((each.calibration for each in dossier.evidence if each.calibration), None)
    by_points = tally.rescans if not _judges_design(dossier.plans) else None
    judging, parts = case.options.part(Judging), dict[Accuracy, JudgedParts]()
    for accuracy in ACCURACIES:
        listed = tally.parts.parts(accuracy if by_points else None, judging)
        parts[accuracy] = [
            each for each in listed if each[0].kind != "class" or tally.classes.field
        ]
    return Judgement(
        figures=tally.errors.figures(calibration),
        classes=tally.classes.classes(calibration),
        verdict=_verdict(case, dossier.evidence, tally.counts, parts) if tally.counts else None,
        parts=[part for part, _ in parts[case.accuracy]],
        regions=by_points.regions(file_names(case.scan)) if by_points else [],
    )


def regions_table(scan: Source, regions: Sequence[rescan.Rescan]) -> Table:
    columns = [*rescan.COLUMNS, "file"] if len(scan.readers) > 1 else rescan.COLUMNS
    return Table(columns, [each.row(number) for number, each in enumerate(regions, 1)])


def _class_field(scan: Source, tolerances: Tolerances, chosen: str | None) -> str | None:
    """The field that tolerances go by, unless all points have the same one."""
    if not tolerances.by_class_mm:
        return None
    if (name := ClassField(scan.template, chosen).name) is None:
        raise InputError(
            f"{scan.name} has no classes to judge by. Label it first, or name the field that "
            f"holds them with {option('class_field')}."
        )
    return name


def _judges_design(plans: Sequence[EvidencePlan]) -> bool:
    return any(plan.judges_design for plan in plans)


def _verdict_fields(case: Case) -> FieldTypes:
    return field_types(["within_tolerance", "controlled"] if case.tolerance_mm else ["controlled"])


def _verdict(
    case: Case,
    evidence: Sequence[Evidence],
    counts: ShareCounts,
    parts: Mapping[Accuracy, JudgedParts],
) -> Verdict:
    claims = {a: [claim for each in evidence for claim in each.claims(a)] for a in ACCURACIES}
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
    accuracy, whole = case.accuracy, counts.share(case.accuracy)
    findings = _findings(case, evidence, counts, parts[accuracy], results[accuracy] == "undecided")
    assert case.tolerance_mm
    return Verdict(
        result=results[accuracy],
        accuracy=accuracy,
        results=results,
        basis=_basis(counts, accuracy, claims[accuracy]),
        reason=reason_for(findings, case.tolerance_mm, accuracy),
        tolerance_mm=case.tolerance_mm,
        required_share=LEVEL,
        share=counts.best_share,
        least_share=whole.least,
        most_share=whole.most,
        controlled_share=counts.controlled_share,
        **counts.groups,  # type: ignore[arg-type]
        unchecked=remedies.unchecked(counts),
        failing_parts=tuple(part.title for part, _ in parts[accuracy] if part.result == "fail"),
        class_tolerances_mm=case.tolerances.by_class_mm,
        findings=findings,
    )


def _findings(
    case: Case,
    evidence: Sequence[Evidence],
    counts: ShareCounts,
    parts: JudgedParts,
    undecided: bool,
) -> list[Finding]:
    accuracy, tolerances, whole = case.accuracy, case.tolerances, counts.share(case.accuracy)
    findings = [
        Finding("share", {"share": counts.best_share, "least": whole.least, "most": whole.most}),
        *_part_findings(parts, undecided),
        *(finding for each in evidence for finding in each.findings(accuracy)),
        *remedies.open_findings(counts),
    ]
    findings = [each for n, each in enumerate(findings) if each not in findings[:n]]
    if tolerances.by_class_mm:
        sizes = {str(code): size_mm for code, size_mm in tolerances.by_class_mm.items()}
        rest = {"rest": tolerances.general_mm} if tolerances.general_mm else {}
        findings.append(Finding("classes", sizes | rest))
    if undecided:
        own = next(filter(None, (each.remedy(accuracy) for each in evidence)), None)
        findings.append(own or remedies.remedy(counts, case.scan.template.metres_per_unit))
    return findings


def _basis(counts: ShareCounts, accuracy: Accuracy, claims: list[Claim]) -> str:
    """The evidence that shows most points to be outside, or else the strongest."""
    failed = fails([claim.share for claim in claims])
    if any(failed):
        return claims[failed.index(True)].source
    blame = {s: counts.blame[s] for s in (*_STRONGEST_FIRST, *counts.blame) if s in counts.blame}
    if decide([counts.share(accuracy)]) == "fail":
        enough = (s for s, points in blame.items() if points > (1 - LEVEL) * counts.points)
        return next(
            enough, "both" if blame.keys() >= {"measured", "estimated"} else next(iter(blame))
        )
    groups = counts.groups
    if groups["measured"].points and "design" not in blame:
        rest = groups["estimated"].points + groups["unseen"].points
        return "both" if rest > (1 - LEVEL) * counts.points / 2 else "measured"
    return next(iter(blame), "internal")


def _part_findings(parts: JudgedParts, undecided: bool) -> list[Finding]:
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
