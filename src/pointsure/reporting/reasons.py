"""The verdict's findings, in words. Words are made last, and nothing reads them back."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Literal

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, mm, percent, percent_range, place, sentences
from pointsure.evidence.check_points.analysis import objection_words
from pointsure.evidence.check_points.record import DIRECTION_WORDS
from pointsure.evidence.reference.checks import how_to_register
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding

Role = Literal["fault", "figure", "limit", "remedy"]
"""Something is wrong; something was measured; something was not seen; something would help."""
Titles = Mapping[str, str]
"""What a reader calls each part, by its title in a finding."""

ACCURACY_WORDS: dict[Accuracy, str] = {
    "absolute": "in the site's own grid",
    "vertical": "in height alone",
    "relative": "in the scan's own frame",
    "local": "in noise and drift alone",
}

_PART_WORDS = {"local": "local error", "drift": "drift", "shape": "shape", "frame": "position"}
_SURFACES = {"vertical": "on open ground or floors", "horizontal": "on walls"}
_MOST_NAMED = 3
_CLUSTERED = 1.5
"""Check points are clustered if there are this many times as many as they are worth."""


def reason_for(findings: Sequence[Finding], tolerance_mm: float, accuracy: Accuracy) -> str:
    """All that the findings say, for the summary."""
    others = [sentence_for(each) for each in findings if each.code not in _OPENINGS]
    return sentences(opening(findings, tolerance_mm, accuracy), *others)


def opening(findings: Sequence[Finding], tolerance_mm: float, accuracy: Accuracy | None) -> str:
    """The share that is within the tolerance. ``accuracy`` is named, if it is given."""
    first = next(each for each in findings if each.code in _OPENINGS)
    if first.code == "stored_reason":
        return first.names[0]
    by_class = any(each.code == "classes" for each in findings)
    within = "within their class's tolerance" if by_class else f"within {tolerance_mm:g} mm"
    return _share(first, f"{within}, {ACCURACY_WORDS[accuracy]}" if accuracy else within)


def sentence_for(finding: Finding) -> str:
    return sentences(*(words for role in _WORDS for words in told([finding], role)))


def told(findings: Sequence[Finding], role: Role, titles: Titles | None = None) -> list[str]:
    """What the findings say in that role. A code from a later release is shown as a limit."""
    said = []
    for each in findings:
        if words := _WORDS[role].get(each.code):
            finding = _retitled(each, titles or {})
            said.append(words if isinstance(words, str) else words(finding))
        elif role == "limit" and each.code not in _KNOWN:
            said.append(f"Finding: {each.code}.")
    return said


def _retitled(finding: Finding, titles: Titles) -> Finding:
    """The same finding, with the parts or classes that it is about as its names."""
    if finding.code == "classes":
        keys = [f"class {code}" for code in finding.numbers if code != "rest"]
    elif finding.code in _ON_PARTS:
        keys = list(finding.numbers)
    else:
        return finding
    return Finding(finding.code, finding.numbers, [titles.get(key, key) for key in keys])


def _share(finding: Finding, within: str) -> str:
    share, least, most = (finding.numbers[name] for name in ("share", "least", "most"))
    needs = f"A pass needs {LEVEL:.0%}"
    if isnan(share):
        return f"Nothing shows how many of the points are {within}. {needs}."
    if percent(least) == percent(most):
        return f"{percent(share)} of the points are {within}. {needs}."
    return (
        f"By what is shown, {percent(share)} of the points are {within}. The evidence allows "
        f"{percent_range(least, most)}. {needs} over that whole range."
    )


def _parts(text: str) -> Callable[[Finding], str]:
    def words(finding: Finding) -> str:
        shares = zip(finding.names, finding.numbers.values(), strict=True)
        parts = [f"{name} (at most {percent(most)} within)" for name, most in shares]
        return f"{text}: {listed(parts, _MOST_NAMED)}."

    return words


def _classes(finding: Finding) -> str:
    sizes_mm = dict(finding.numbers)
    rest_mm = sizes_mm.pop("rest", None)
    named = zip(finding.names, sizes_mm.values(), strict=True)
    own = [f"{name} at {size_mm:g} mm" for name, size_mm in named]
    if rest_mm:
        return f"Judged are {listed(own)}, and the rest at {rest_mm:g} mm."
    return f"Only these are judged: {listed(own)}."


def _check_points(finding: Finding) -> str:
    sizes = [
        f"{mm(finding.numbers[name])} mm {words}"
        for direction, words in DIRECTION_WORDS.items()
        if (name := f"{direction}_rmse_mm") in finding.numbers
    ]
    points = counted(int(finding.numbers["count"]), "check point")
    return f"At {points}, the RMSE is {listed(sizes)}."


def _between_check_points(finding: Finding) -> str:
    count, worth = finding.numbers["count"], finding.numbers["effective_count"]
    if count == 1:
        return "One check point shows only its own place."
    if _CLUSTERED * worth < count:
        return "The check points are clustered, or do not cover the whole site."
    missed = 1 - (1 - LEVEL) ** (1 / worth)
    return f"A fault between the check points could cover up to {missed:.0%} of the site unseen."


def _own_errors(finding: Finding) -> str:
    shown = f"The scan itself shows {mm(finding.numbers['noise_mm'])} mm of noise or texture"
    if "drift_mm" not in finding.numbers:
        return f"{shown}."
    return f"{shown}, and {mm(finding.numbers['drift_mm'])} mm of drift between its scanner passes."


def _motion(finding: Finding) -> str:
    moved = f"shifted or turned by up to {mm(finding.numbers['rigid_mm'])} mm"
    if "scale_mm" in finding.numbers:
        return (
            f"The scan may be scaled, and {moved}. One wall out of place looks much the same, but "
            "to be safe it counts for every point."
        )
    return f"Against the reference, the scan is {moved}, and that counts for every point."


def _directions(finding: Finding) -> str:
    names = [
        "xyz"[sizes.index(max(sizes))]
        if max(sizes := list(map(abs, axis))) > 0.995
        else f"({place(axis)})"
        for axis in finding.places
    ]
    return listed(names)


def _unbounded(finding: Finding) -> str:
    numbers = finding.numbers
    way = ""
    if numbers["height_share"] < numbers["share"] / 10:
        way = " in plan"
    elif numbers["plan_share"] < numbers["share"] / 10:
        way = " in height"
    parts = listed([_PART_WORDS.get(name, name) for name in finding.names])
    points = "any point" if numbers["share"] == 1 else f"{percent(numbers['share'])} of the points"
    return f"Nothing bounds the {parts}{way} of {points}."


def _design(finding: Finding) -> str:
    counts = ", ".join(f"{count:,.0f} {state}" for state, count in finding.numbers.items())
    return f"The design's {sum(finding.numbers.values()):,.0f} elements: {counts}."


def _ids(finding: Finding) -> str:
    return f"id {listed(finding.names, _MOST_NAMED)}"


def _near(text: str) -> Callable[[Finding], str]:
    def advice(finding: Finding) -> str:
        places = ", ".join(f"({place(each)})" for each in finding.places)
        return f"To settle it, {text}, near {places}." if places else f"To settle it, {text}."

    return advice


def _survey_more(finding: Finding) -> str:
    where = _SURFACES.get(finding.names[0], "on walls and floors, or as picked pairs")
    count = f"{finding.numbers['count']:.0f}"
    return _near(f"survey about {count} more check points {where}")(finding)


def _show_drift(finding: Finding) -> str:
    return _near(
        f"give the scan's times or the ids of its scanner passes, or set {option('passes')} to "
        "none if it has no drift, or survey check points on walls and floors"
    )(finding)


Words = dict[str, str | Callable[[Finding], str]]

_OPENINGS = ("share", "stored_reason")
_ON_PARTS: Words = {
    "parts_fail_delivery": _parts("These parts fail the whole delivery"),
    "parts_fail_alone": _parts("Judged alone, these parts fail"),
    "parts_undecided": _parts("These parts must pass too, but are undecided"),
}
_FAULTS: Words = _ON_PARTS | {
    "passes_miss": "Some scanner passes stood in the same place, but their surfaces do not meet.",
    "passes_clash": "Some scanner passes have surfaces where the rays of others passed through, "
    "and no move was found that mends this.",
    "passes_copied": "The scanner passes share their noise, so they are copies and cannot check "
    "each other.",
    "not_upright": lambda f: (
        f"By its floors and walls, the scan is {f.numbers['tilt_deg']:.1f}° from upright, which "
        f"`pointsure adjust` corrects with {option('level')}."
    ),
    "motion": _motion,
    "copy": "The scan and the reference hold the same points, so their distances show no error.",
    "not_registered": "The scan and the reference are not registered, so their distances may not "
    "be errors of the scan.",
    "no_check_points": "No check point could be used.",
    "gross_check_points": lambda f: f"Some check points are grossly off ({_ids(f)}).",
    "excluded_points": lambda f: (
        f"At the user's request, {counted(len(f.names), 'check point')} took no part ({_ids(f)})."
    ),
    "common_offset": lambda f: (
        f"The scan is {f.numbers['offset_m']:,.2f} m from all the check points alike, so check the "
        "datum and the geoid of both."
    ),
    "other_datum": objection_words,
    "points_from_scan": objection_words,
}
_FIGURES: Words = {
    "own_errors": _own_errors,
    "widened": lambda f: (
        f"The scan is rougher or denser than the model's training scan, so its bounds are "
        f"{f.numbers['factor']:.2f} times the model's own."
    ),
    "check_points": _check_points,
    "design": _design,
}
_LIMITS: Words = {
    "unbounded": _unbounded,
    "classes": _classes,
    "check_points": _between_check_points,
    "no_drift_stated": lambda _: (
        f"With {option('passes')} set to none, the scan is stated to have no drift."
    ),
    "suspect": lambda f: (
        f"{percent(f.numbers['share'])} of the points may be gross errors, such as a ghost of a "
        "surface or a part that slipped, and the evidence cannot tell."
    ),
    "free_directions": lambda f: (
        f"No surface faces along {_directions(f)}, so a slip that way may not show."
    ),
    "loose_directions": lambda f: (
        f"The surfaces that face along {_directions(f)} were not found in the reference."
    ),
    "registered": "The scan was registered to the reference, so the reference judges its shape "
    "alone, and not where it lies.",
    "adjusted": "The scan was adjusted by its own overlap, so that overlap cannot check it.",
    "chosen_by_error": "Its points were chosen by their errors, so only check points can pass it.",
    "design_or_scan": "The scan's error and the building's are not told apart.",
    "not_scanned": "Nothing is known of the elements that were not scanned.",
    "stored_caveat": lambda f: f.names[0],
    "before_budget": "An earlier pointsure gave this verdict, and took what it did not check to "
    "be good.",
}
_REMEDIES: Words = {
    "outliers": lambda f: (
        "`pointsure clean` can remove "
        f"{listed([f'{count:,.0f} {kind}' for kind, count in f.numbers.items() if count])}."
    ),
    "adjust_helps": "`pointsure adjust` can reduce the drift.",
    "survey_walls_and_floors": _near(
        "survey check points on walls and floors, four for each direction"
    ),
    "survey_walls": _near("survey check points on walls, four for each direction"),
    "survey_floors": _near("survey four or more check points on open ground or floors"),
    "survey_more": _survey_more,
    "show_drift": _show_drift,
    "show_local": _near("give a reference, a model that applies, or check points all round"),
    "look_at_suspects": _near("remove the points that do not belong, or scan a reference of them"),
    "measure_closer": _near(
        "look at the points that are close to the tolerance, or measure them more closely"
    ),
    "look_at_check_points": lambda f: (
        f"To settle it, look at {_ids(f)} on site. If the survey is at fault there, say so with "
        f"{option('exclude_points')}."
    ),
    "use_one_datum": "To settle it, bring both into one system, and run again.",
    "place_passes": "To settle it, look for doubled walls, and place each scanner pass with "
    "`pointsure register`. A reference would show which one is right.",
    "tell_the_sides": lambda _: (
        "The two sheets may be the faces of a slab or a wall. To settle it, give the stations or "
        f"{option('trajectory')}."
    ),
    "register": lambda f: how_to_register(),
    "other_reference": "To settle it, give another scan of the same place as the reference.",
    "look_at_elements": "To settle it, see the notes of the undecided elements, and scan them "
    "again from close by.",
}
_WORDS: dict[Role, Words] = {
    "fault": _FAULTS,
    "figure": _FIGURES,
    "limit": _LIMITS,
    "remedy": _REMEDIES,
}
_KNOWN = set(_OPENINGS).union(*_WORDS.values())
