"""The first screen: the answer in one sentence, and what it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from pointsure.core.fields import LOA_LIMITS_MM
from pointsure.core.words import counted, mm, percent
from pointsure.evidence.check_points.standards import DIRECTION_WORDS
from pointsure.evidence.model.validation import caution_for
from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.reasons import ACCURACY_WORDS, ROLES, told
from pointsure.reporting.sections import registration
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text.change import answer
from pointsure.reporting.text.sections.passes import outcome
from pointsure.reporting.text.sections.training import weakness
from pointsure.reporting.words import count, level_reached, listed
from pointsure.stats.metrics import LEVEL
from pointsure.summaries.accuracy import AccuracySummary, ValidateSummary
from pointsure.summaries.alignment import RegisterSummary
from pointsure.verdict.tally import Classes, Level

_POINTWISE = ("measured", "estimated")
_RESULTS = {
    "pass": ("passes", "pass"),
    "fail": ("fails", "fail"),
    "undecided": ("is undecided", "are undecided"),
}


@dataclass(frozen=True)
class Headline:
    sentence: str
    detail: str
    tone: str = "plain"
    """Or the verdict: pass, fail or undecided."""


def headline(findings: Findings) -> Headline | None:
    """None for a job that has no page."""
    if validated := findings.validated:
        return _validated(validated)
    if findings.changed:
        return Headline(*answer(findings.changed))
    if findings.adjusted:
        return Headline(*outcome(findings.adjusted))
    if findings.accuracy:
        return _assessed(findings.accuracy, findings)
    if labels := findings.labels:
        return Headline(
            f"{count(labels.points)} points are labelled, and "
            f"{percent(labels.overall.doubtful_share)} of the labels are doubtful.",
            "A label is doubtful if the model’s confidence in it is under "
            f"{labels.doubtful_below:.0%}.",
        )
    if registered := findings.of(RegisterSummary):
        return Headline(*registration.answer(registered))
    if not (scored := findings.evaluation):
        return None
    scores = next(iter(scored.methods.values()))
    return Headline(
        f"The model labels {percent(scores.oacc)} of the points rightly.",
        f"Its labels were compared with the given ones at {count(scored.points)} points. "
        f"The mean IoU over the classes is {percent(scores.miou)}.",
    )


def _validated(summary: ValidateSummary) -> Headline:
    model, constant = summary.metrics, summary.constant
    return Headline(
        f"On ground that it never saw, the model estimates a point’s error to "
        f"{mm(model['rmse_mm'].mean)} mm RMSE.",
        f"A constant guess reaches {mm(constant['rmse_mm'].mean)} mm. The 95% bound held for "
        f"{percent(model['coverage_95'].mean)} of the points. This is a test of the model, "
        "and no verdict on the scan.",
    )


def _assessed(summary: AccuracySummary, findings: Findings) -> Headline:
    if verdict := summary.verdict:
        tolerance = f"the {verdict.tolerance_mm:g} mm tolerance"
        if verdict.class_tolerances_mm:
            tolerance = "the tolerances that were set for its classes"
        passes, fails = ("meets", "does not meet")
        if verdict.basis == "estimated":
            passes, fails = "is estimated to meet", "is estimated not to meet"
        if verdict.accuracy and verdict.accuracy != "absolute":
            tolerance += f", {ACCURACY_WORDS[verdict.accuracy]}"
        judged = "what was built" if verdict.basis == "design" else "the scan"
        sentence = {
            "pass": f"{judged.capitalize()} {passes} {tolerance}.",
            "fail": f"{judged.capitalize()} {fails} {tolerance}.",
            "undecided": f"It cannot be decided whether {judged} meets {tolerance}.",
        }[verdict.result]
        return Headline(sentence, told(verdict, None, findings.part_name), verdict.result)
    unasked = "No tolerance was set, so there is no pass or fail."
    measured, estimated = summary.figures.measured_level, summary.figures.estimated_level
    if measured:
        within = f"{mm(measured.p95_mm)} mm of the reference"
        return Headline(
            f"95% of the measured points lie within {within}: LOA{measured.loa}.", unasked
        )
    if findings.assessed and (checked := findings.assessed.check_points) and checked.count:
        found = ", and ".join(
            f"{mm(each.figures.rmse_mm)} mm {DIRECTION_WORDS[each.direction]}"
            for each in checked.directions
        )
        sentence = f"At {counted(checked.count, 'check point')}, the RMSE is {found}."
        return Headline(sentence, f"{checked.usibd} {unasked}")
    applicability = findings.assessed.applicability if findings.assessed else None
    if applicability is None and findings.assessed and (bound := summary.figures.bound):
        least = f"{mm(bound.median_mm)} mm"
        return Headline(
            f"By the scan’s own noise and drift, a typical point’s 95% bound is at least {least}.",
            f"{findings.assessed.caveat} {unasked}",
        )
    if applicability is None:
        detail = "Nothing was measured against a reference, and no error model was used."
        return Headline("The accuracy of this scan cannot be stated.", detail, "undecided")
    if estimated and applicability.trusted:
        within = f"{mm(estimated.p95_mm)} mm: LOA{estimated.loa}"
        share = percent(applicability.share)
        return Headline(
            f"Where the model applies, an estimated 95% of the points are right to {within}.",
            f"It applies to {share} of the scan. {unasked}",
        )
    return Headline(
        "The accuracy of this scan cannot be stated.",
        "Nothing was measured, and the model does not apply to the scan.",
        "undecided",
    )


def deciding_evidence(findings: Findings) -> list[str]:
    """The kinds of evidence that the result follows from. With no verdict, these are all."""
    if not (findings.accuracy and (verdict := findings.accuracy.verdict)):
        # The bounds of a scan alone are only a floor, so they are no estimate.
        return ["check_points", "measured", *["estimated"] * bool(findings.training)]
    if (
        findings.accuracy.reference
        and findings.accuracy.reference.check.objections
        and verdict.most_share == 1
    ):
        return []
    return ["measured", "estimated"] if verdict.basis == "both" else [verdict.basis]


def _class_sentences(findings: Findings, kinds: Sequence[str]) -> list[str]:
    """Where classes have verdicts, only those are told, for the bare shares could promise more."""
    parts = findings.accuracy.parts if findings.accuracy and not findings.recount_field else []
    results = {
        result: [
            findings.class_name(int(p.name))
            for p in parts
            if (p.kind, p.result) == ("class", result)
        ]
        for result in _RESULTS
    }
    if results["pass"] or results["fail"]:
        clauses = [
            f"{listed(names)} {_RESULTS[result][len(names) > 1]}"
            for result, names in results.items()
            if names
        ]
        return [f"Class by class: {'; '.join(clauses)}."]
    if results["undecided"] or findings.own_tolerances or not findings.classes:
        return []
    return by_class(findings, findings.classes, kinds)


def by_class(findings: Findings, classes: Classes, kinds: Sequence[str] = _POINTWISE) -> list[str]:
    """Which classes meet what: for the measured points, and for the estimated."""
    bases: dict[str, list[str]] = {}
    for basis in kinds:
        every = classes.figures.items()
        levels = [
            (findings.class_name(code), getattr(each, f"{basis}_level")) for code, each in every
        ]
        if known := [(name, level) for name, level in levels if level]:
            claims = _claims(known, findings.tolerance_mm, len(known) == len(levels))
            cautious = not (findings.tolerance_mm or known[0][1].loa)
            bases.setdefault(claims, []).append(basis + " cautiously" * cautious)
    return [f"As {' and as '.join(each)}, {claims}." for claims, each in bases.items()]


def _claims(levels: list[tuple[str, Level]], tolerance_mm: float | None, whole: bool) -> str:
    groups: dict[int, list[str]] = {}
    for name, level in levels:
        rank = level.within_share >= LEVEL if tolerance_mm else level_reached(level)
        groups.setdefault(rank, []).append(name)
    clauses: list[str] = []
    for rank, names in sorted(groups.items(), reverse=True):
        met = bool(rank) if tolerance_mm else rank in LOA_LIMITS_MM
        aim = f"{tolerance_mm:g} mm" if tolerance_mm else f"LOA{max(rank, min(LOA_LIMITS_MM))}"
        meet, do = ("meets", "does") if len(names) == 1 else ("meet", "do")
        if whole and len(groups) == 1:
            clauses.append(f"{'every' if met else 'no'} class meets {aim}")
        elif met:
            clauses.append(f"{listed(names)} {meet} {aim}")
        else:
            said = tolerance_mm and clauses
            clauses.append(f"{listed(names)} {do} not" + ("" if said else f" meet {aim}"))
    return "; ".join(clauses)


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    warnings = [warning for summary in findings.summaries for warning in summary.run.warnings]
    weak = weakness(findings.training) if findings.training else ""
    if validated := findings.validated:
        weak = caution_for(validated.metrics, validated.constant)
    detail = found.detail if (found := headline(findings)) else ""
    verdict = findings.accuracy.verdict if findings.accuracy else None
    finding, unchecked, remedy = detail, "", ""
    if verdict:
        finding, unchecked, remedy = (told(verdict, role, findings.part_name) for role in ROLES)
    deciding = deciding_evidence(findings)
    kinds = [kind for kind in _POINTWISE if kind in deciding]
    return {
        "finding": finding,
        "unchecked": unchecked,
        "remedy": remedy,
        "accuracy_words": ACCURACY_WORDS,
        "weak_model": weak,
        "deciding": deciding,
        "by_class": _class_sentences(findings, kinds),
        "warnings": [each for each in dict.fromkeys(warnings) if each not in f"{weak} {detail}"],
    }


SECTION = Section("verdict.html", _entries)
