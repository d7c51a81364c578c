"""The answer of ``assess`` and ``distance``: the verdict, its grounds and its limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, mm, percent, sentences
from pointsure.evidence.check_points.record import DIRECTION_WORDS
from pointsure.evidence.design.elements import CAVEAT
from pointsure.reporting.document import Answer, Card, Inline, Span, Text
from pointsure.reporting.reasons import ACCURACY_WORDS, Role, opening, told
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import accuracy, check_points, design, model
from pointsure.reporting.words import Term
from pointsure.summaries.accuracy import DEMO_NOTE, AccuracySummary, DemoSummary
from pointsure.verdict.record import Verdict

_WORST = 3
_WARNED = {"copy", "not_registered", "no_check_points", "other_datum", "points_from_scan"}
"""The findings that the job gave as warnings too."""
_LEFT_OUT = {
    "vertical": "This accuracy does not judge errors in plan.",
    "relative": "This accuracy does not judge where the scan lies as a whole.",
    "local": "This accuracy does not judge scale, bending or where the scan lies.",
}
_NO_TOLERANCE = "No tolerance was set, so there is no pass or fail."
_UNKNOWN = "The accuracy of this scan cannot be stated."


def answer(results: Results) -> Answer | None:
    if not (summary := results.accuracy):
        return None
    verdict = summary.verdict
    headline = _judged(results, verdict) if verdict else _unjudged(results, summary)
    asprs = check_points.asprs_outcome(results.checks) if results.checks else ""
    answer = replace(
        headline,
        detail=sentences(check_points.exclusions(results), headline.detail),
        facts={**headline.facts, "ASPRS": [asprs]},
        rests_on=list(_grounds(results, summary)),
        cards=list(_cards(results, summary)),
        findings=_findings(results),
        limits=list(_limits(results, summary)),
        next_steps=list(_after_verdict(results, verdict) if verdict else _after_figures(results)),
        remarks=[*headline.remarks, *accuracy.class_sentences(results)],
        terms=list(_terms(results, summary)),
    )
    return _demonstrated(answer, summary) if isinstance(summary, DemoSummary) else answer


def _judged(results: Results, verdict: Verdict) -> Answer:
    judged = "what was built" if verdict.basis == "design" else "the scan"
    tolerance = f"the {verdict.tolerance_mm:g} mm tolerance"
    if verdict.class_tolerances_mm:
        tolerance = "the tolerances that were set for its classes"
    if verdict.accuracy and verdict.accuracy != "absolute":
        tolerance += f", {ACCURACY_WORDS[verdict.accuracy]}"
    meets, misses = "meets", "does not meet"
    if verdict.basis == "estimated":
        meets, misses = "is estimated to meet", "is estimated not to meet"
    sentence = {
        "pass": f"{judged.capitalize()} {meets} {tolerance}.",
        "fail": f"{judged.capitalize()} {misses} {tolerance}.",
        "undecided": f"It cannot be decided whether {judged} meets {tolerance}.",
    }[verdict.result]
    detail, remarks = opening(verdict.findings, verdict.tolerance_mm, None), []
    if verdict.accuracy and (verdict.basis, verdict.result) == ("design", "fail"):
        # One element fails a design, however many of the points are within.
        rule = "Every element must be present, and within the tolerance."
        detail, remarks = sentences(rule, design.failing(results)), [detail]
    return Answer(
        sentence=sentence,
        detail=detail,
        remarks=remarks,
        result=verdict.result,
        facts={"Accuracy": [_each_accuracy(verdict)]} if verdict.results else {},
    )


def _each_accuracy(verdict: Verdict) -> Text:
    text: list[Inline] = []
    for name, result in verdict.results.items():
        words = ACCURACY_WORDS[name]
        if name == verdict.accuracy:
            text += ["; ", Span(f"{name} (chosen): {result}", "strong", hint=words)]
        else:
            text += ["; ", Span(f"{name}: {result}", hint=words)]
    if verdict.accuracy == "absolute":  # Any other is named in the first sentence.
        text.append(Span(f". Absolute means {ACCURACY_WORDS['absolute']}.", "more"))
    return text[1:]


def _unjudged(results: Results, summary: AccuracySummary) -> Answer:
    """With no tolerance, the answer is the figure of the strongest evidence."""
    measured, estimated, checks = results.measured, results.estimated, results.checks
    if measured:
        within = f"{mm(measured.p95_mm)} mm of the reference: LOA{measured.loa}"
        sentence = f"95% of the measured points lie within {within}."
    elif checks and checks.count:
        sizes = [
            f"{mm(each.figures.rmse_mm)} mm {DIRECTION_WORDS[each.direction]}"
            for each in checks.directions
        ]
        sentence = f"At {counted(checks.count, 'check point')}, the RMSE is {listed(sizes)}."
    elif estimated and results.trusted:
        within = f"{mm(estimated.p95_mm)} mm: LOA{estimated.loa}"
        sentence = f"Where the model applies, an estimated 95% of the points are right to {within}."
    elif summary.figures.bound and not results.training:
        bound = f"a typical point’s 95% bound is at least {mm(summary.figures.bound.median_mm)} mm"
        sentence = f"By the scan’s own noise and drift, {bound}."
    else:
        detail = "Nothing was measured against a reference, and no error model can be used."
        return Answer(sentence=_UNKNOWN, detail=detail)
    return Answer(sentence=sentence, detail=_NO_TOLERANCE)


def _grounds(results: Results, summary: AccuracySummary) -> Iterator[Text]:
    reference, checks, assessed = summary.reference, results.checks, results.assessed
    if reference:
        yield _reference(results, summary, results.files.name(reference.name))
    if checks:
        yield check_points.source(checks, results)
    if not (results.measured or checks):
        yield Span("The scan was not compared with a reference or with check points.", "more")
    if results.training:
        yield model.source(results, results.training)
    if assessed and assessed.passes and assessed.passes.count:
        count = counted(assessed.passes.count, "scanner pass", "scanner passes")
        yield ["The ", Span("overlap", link="passes"), f" of {count}."]
    elif assessed and assessed.passes and not (reference or results.training):
        yield ["The ", Span("scan’s own noise", link="passes"), " on flat surfaces."]


def _reference(results: Results, summary: AccuracySummary, name: str) -> Text:
    assert summary.reference
    text: list[Inline]
    if summary.design and summary.design.decides:
        text = ["The ", Span("built elements", link="design"), f", against the design {name}"]
    else:
        share = (results.measured.points if results.measured else 0) / summary.figures.points
        text = ["A ", Span("reference", link="accuracy"), f", {name},"]
        text += [Span(" which is taken to be right,", "more"), f" for {percent(share)} of the scan"]
    if results.assessed and results.assessed.registration:
        text += [", after the scan was ", Span("fitted to it", link="registration")]
    if summary.reference.check.objections:
        text.append(", but its distances cannot be relied on")
    return [*text, "."]


def _cards(results: Results, summary: AccuracySummary) -> Iterator[Card]:
    """Only the evidence that decides has its figures here. The rest is further down."""
    if results.checks and results.checks.count and "check_points" in results.deciding:
        yield check_points.card(results.checks)
    if results.measured and "measured" in results.deciding:
        yield accuracy.card("measured", results.measured, results, summary)
    if results.estimated and "estimated" in results.deciding:
        yield accuracy.card("estimated", results.estimated, results, summary)


def _told(results: Results, role: Role, without: Sequence[str] = ()) -> list[str]:
    if not (results.accuracy and results.verdict):
        return []
    titles = {f"class {code}": name for code, name in results.class_names.items() if name}
    titles |= {part.title: results.part_name(part) for part in results.accuracy.parts}
    findings = [each for each in results.verdict.findings if each.code not in {*_WARNED, *without}]
    return [results.files.in_text(each) for each in told(findings, role, titles)]


def _faults(results: Results) -> Iterator[Text]:
    """Parts that fail come first, with a link. The headline has the points that were excluded."""
    if not (results.accuracy and results.verdict):
        return
    on_parts = ["parts_fail_delivery", "parts_fail_alone"]
    others = [each.code for each in results.verdict.findings if each.code not in on_parts]
    listed_below = any(part.result == "fail" for part in results.accuracy.parts)
    for words in _told(results, "fault", others):
        yield [words, " ", Span("See where.", "turning", "each-part")] if listed_below else words
    yield from _told(results, "fault", [*on_parts, "excluded_points"])


def _findings(results: Results) -> list[Text]:
    """The verdict's own findings, and then the worst places, as far as there is room."""
    on_a_card = ["check_points"] if "check_points" in results.deciding else []
    found = [*_faults(results), *_told(results, "figure", on_a_card)]
    elements = list(islice(design.worst(results), _WORST))
    if results.elements:  # An element that fails is never crowded out.
        found, elements = [elements[0], *found, *elements[1 : len(results.elements)]], []
    places = [*elements, *check_points.worst(results), *accuracy.worst(results)]
    return found + places[: max(_WORST - len(found), 0)]


def _limits(results: Results, summary: AccuracySummary) -> Iterator[Text]:
    verdict, measured = summary.verdict, results.measured
    codes = {each.code for each in verdict.findings} if verdict else set()
    by_design = bool(summary.design and summary.design.decides)
    if verdict and verdict.accuracy in _LEFT_OUT:
        said_already = verdict.accuracy == "relative" and "registered" in codes
        if not said_already:
            yield _LEFT_OUT[verdict.accuracy]
    yield from _told(results, "limit")
    yield from _points_left_out(results, summary, by_design)
    if measured and "free_directions" not in codes:
        slip = "A slip along a surface does not show if no other surface faces that way."
        # It could overturn a pass, but no other result.
        yield slip if not verdict or verdict.result == "pass" else Span(slip, "more")
    if results.assessed and not verdict:
        if results.assessed.registration:
            yield "The scan’s own position and orientation were not checked, since it was fitted."
        if by_design:
            yield CAVEAT
        elif results.checks or results.estimated or not measured:
            yield results.assessed.caveat


def _points_left_out(results: Results, summary: AccuracySummary, by_design: bool) -> Iterator[str]:
    measured, total = results.measured, summary.figures.points
    rest = total - sum(level.points for level in (measured, results.estimated) if level)
    if rest and (results.training or summary.reference):
        why = "not measured: the reference did not see them"
        if results.training:
            why = "neither measured nor estimated: the model does not apply"
        elif by_design:
            why = "not measured: they are not near the design"
        yield f"{percent(rest / total)} of the points ({rest:,}) are {why}."
    tolerance_mm, overlap = results.tolerance_mm, summary.overlap
    if tolerance_mm and measured and overlap and not by_design:
        worst_mm = overlap.p95_with_unseen_mm
        if measured.p95_mm <= tolerance_mm < worst_mm:
            yield (
                f"If the {overlap.unseen:,} unseen points near the reference were faults, the 95th "
                f"percentile would be {mm(worst_mm, tolerance_mm)} mm."
            )


def _after_verdict(results: Results, verdict: Verdict) -> Iterator[Text]:
    limit = "these tolerances" if results.own_tolerances else results.limit
    remedies: list[Text] = list(_told(results, "remedy", ["adjust_helps"]))
    if any(finding.code == "adjust_helps" for finding in verdict.findings):
        remedies.append(["Try ", Span("pointsure adjust", "code"), ", which can reduce the drift."])
    if verdict.result == "pass":
        yield from _after_pass(results, verdict, limit)
    elif verdict.result == "undecided":
        judged = "the work" if verdict.basis == "design" else "the scan"
        refusal = f"Neither accept nor reject {judged} on this report."
        yield Span(refusal, "more") if remedies else f"{refusal} Deal with what was found."
    elif verdict.basis == "design":
        yield [
            "Look on site at ",
            Span(f"the elements that are not within {limit}", link="design"),
            ".",
        ]
    else:
        yield f"Do not use the scan as it is for work that needs {limit}."
        if verdict.basis == "check_points" and results.checks:
            remedies = [*check_points.after_fail(results.checks, verdict.tolerance_mm), *remedies]
        remedies = remedies or [_after_fail(results)]
    yield from remedies


def _after_pass(results: Results, verdict: Verdict, limit: str) -> Iterator[Text]:
    if verdict.basis == "design":
        yield "The scanned elements can be accepted, within the limits of this result."
    else:
        yield f"The scan can be used for work that needs {limit}, within the limits of this result."
    if verdict.failing_parts:
        parts = Span("the parts that fail on their own", "strong", link="each-part")
        yield ["Leave out or rescan ", parts, "."]
    elif results.rescans:
        yield ["Take care in ", Span("its weakest regions", link="regions"), "."]
    if verdict.basis == "estimated":
        yield "An estimate is no certificate. Before you sign, confirm it with check points."


def _after_fail(results: Results) -> Text:
    if results.rescans:
        regions = Span("the worst regions", link="regions")
        return ["Correct or rescan ", regions, " first, and assess it again."]
    return "Correct it or scan again, and assess the result."


def _after_figures(results: Results) -> Iterator[Text]:
    has_evidence = results.measured or results.estimated or results.checks
    more = "" if has_evidence else ", with check points or a reference"
    yield f"For a verdict, agree on a tolerance, and give it as {option('tolerance_mm')}{more}."


def _terms(results: Results, summary: AccuracySummary) -> Iterator[Term]:
    passes = results.assessed.passes if results.assessed else None
    codes = {each.code for each in summary.verdict.findings} if summary.verdict else set()
    alone = passes and not (summary.reference or results.training)
    used = {
        Term.PERCENTILE: results.measured or results.estimated,
        Term.LOA: any(card.id != "checked" for card in _cards(results, summary)),
        Term.RMS: results.checks,
        Term.BOUND: summary.figures.bound,
        Term.APPLICABLE: results.training,
        Term.SCANNER_PASS: passes and passes.count,
        Term.NOISE: alone or "own_errors" in codes,
        Term.DRIFT: passes,
    }
    return (term for term, is_used in used.items() if is_used)


def _demonstrated(answer: Answer, demo: DemoSummary) -> Answer:
    """The demo also tells what only a simulation can know."""
    facts = {
        "Simulated": [DEMO_NOTE],
        **answer.facts,
        "Truth": [
            f"Beyond the reference, {demo.true_coverage:.1%} of the true errors are under their "
            "95% bound."
        ],
    }
    if demo.label_accuracy is None:
        facts["Labels"] = ['To see labels too, install the extra: pip install ".[segment]"']
    else:
        facts["Labels"] = [f"{demo.label_accuracy:.1%} are right, after training on another hall."]
    pages = demo.report.name
    if drift := demo.drift:
        facts["Drift"] = [
            f"A second scan drifts {mm(drift.true_before_mm)} mm. Its overlap shows "
            f"{mm(drift.drift_rms_mm)} mm ({drift.result}); `adjust` leaves "
            f"{mm(drift.true_after_mm)} mm."
        ]
        pages += f" and {drift.report.name}"
    steps = [f"Open {pages} in a browser, from {demo.report.parent}."]
    return replace(answer, facts=facts, cards=(), next_steps=steps)
