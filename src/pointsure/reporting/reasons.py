"""The verdict's findings, in words. Words are made last, and nothing reads them back."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pointsure.core.words import counted, mm, percent, percent_range
from pointsure.evidence.reference.checks import HOW_TO_REGISTER
from pointsure.reporting.words import listed, place
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding, Verdict

Role = Literal["found", "open", "remedy"]
ROLES: tuple[Role, ...] = ("found", "open", "remedy")

ACCURACY_WORDS: dict[Accuracy, str] = {
    "absolute": "in the site's own grid",
    "vertical": "in height alone",
    "relative": "in the scan's own frame",
    "local": "in noise and drift alone",
}

_PART_WORDS = {
    "local": "local error",
    "drift": "drift",
    "shape": "shape",
    "frame": "position",
}
_DIRECTIONS = {"vertical": "vertically", "horizontal": "across walls", "3d": "in 3D"}
_SURFACES = {"vertical": "on open ground or floors", "horizontal": "on walls"}
_EXCLUDE = "If the survey is at fault there, say so with --exclude-points."
_MOST_NAMED = 5


def reason_for(findings: Sequence[Finding], tolerance_mm: float, accuracy: Accuracy) -> str:
    return " ".join(sentences_for(findings, tolerance_mm, accuracy))


def told(verdict: Verdict, role: Role | None, rename: Callable[[str], str] = str) -> str:
    """What a verdict found, left open or advises. ``rename`` may give a part another title."""
    if verdict.accuracy is None:  # It was stored with its words alone.
        return verdict.reason if role in (None, "found") else ""
    words = sentences_for(verdict.findings, verdict.tolerance_mm, verdict.accuracy, role, rename)
    return " ".join(words)


def sentences_for(
    findings: Sequence[Finding],
    tolerance_mm: float,
    accuracy: Accuracy,
    role: Role | None = None,
    rename: Callable[[str], str] = str,
) -> Iterable[str]:
    by_class = any(each.code == "classes" for each in findings)
    within = "within their class's tolerance" if by_class else f"within {tolerance_mm:g} mm"
    for each in findings:
        if role in (None, _role(each)):
            share = each.code == "share"
            yield _share(each, within, accuracy) if share else sentence_for(each, rename)


def sentence_for(finding: Finding, rename: Callable[[str], str] = str) -> str:
    """A code from a later release is shown as it is."""
    if finding.code in _PARTS:
        return _PARTS[finding.code].format(_parts(finding, rename))
    if finding.code == "classes":
        return _classes(finding, rename)
    words = (_FOUND | _OPEN | _REMEDIES).get(finding.code, finding.code)
    return words if isinstance(words, str) else words(finding)


def _role(finding: Finding) -> Role:
    return "remedy" if finding.code in _REMEDIES else "open" if finding.code in _OPEN else "found"


def _share(finding: Finding, within: str, accuracy: Accuracy) -> str:
    share, least, most = (finding.numbers[name] for name in ("share", "least", "most"))
    way, needs = ACCURACY_WORDS[accuracy], f"A pass needs {LEVEL:.0%}"
    if share != share:
        return f"Nothing shows how many of the points are {within}, {way}. {needs}."
    if percent(least) == percent(most):
        return f"{percent(share)} of the points are {within}, {way}. {needs}."
    return (
        f"By what is shown, {percent(share)} of the points are {within}, {way}. The evidence "
        f"allows {percent_range(least, most)}. {needs} over that whole range."
    )


def _parts(finding: Finding, rename: Callable[[str], str]) -> str:
    names = [
        f"{rename(title)} (at most {percent(most)} within)"
        for title, most in finding.numbers.items()
    ]
    return listed(names, _MOST_NAMED)


def _classes(finding: Finding, rename: Callable[[str], str]) -> str:
    sizes = dict(finding.numbers)
    rest_mm = sizes.pop("rest", None)
    own = ", ".join(f"{rename(f'class {code}')} at {size:g} mm" for code, size in sizes.items())
    if rest_mm:
        return f"Judged are {own}, and the rest at {rest_mm:g} mm."
    return f"Only these are judged: {own}."


def _check_points(finding: Finding) -> str:
    numbers = finding.numbers
    sizes = [
        f"{mm(numbers[name])} mm {words}"
        for direction, words in _DIRECTIONS.items()
        if (name := f"{direction}_rmse_mm") in numbers
    ]
    count, worth = int(numbers["count"]), numbers["effective_count"]
    found = f"At {counted(count, 'check point')}, the RMSE is {listed(sizes)}."
    if count == 1:
        return found
    if 1.5 * worth < count:
        return f"{found} They are clustered, or do not cover the whole site."
    missed = 1 - (1 - LEVEL) ** (1 / worth)
    return (
        f"{found} They could miss a fault between them that covers up to {missed:.0%} of the site."
    )


def _own_errors(finding: Finding) -> str:
    shown = f"The scan itself shows {mm(finding.numbers['noise_mm'])} mm of noise or texture"
    if "drift_mm" not in finding.numbers:
        return f"{shown}."
    return f"{shown}, and {mm(finding.numbers['drift_mm'])} mm of drift between its passes."


def _motion(finding: Finding) -> str:
    return (
        f"Against the reference, the scan is shifted or turned by up to "
        f"{mm(finding.numbers['rigid_mm'])} mm, and that counts for every point."
    )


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


Words = dict[str, str | Callable[[Finding], str]]

_PARTS = {
    "parts_fail_delivery": "These parts fail the whole delivery: {}.",
    "parts_fail_alone": "Judged alone, these parts fail: {}.",
    "parts_undecided": "These parts must pass too, but are undecided: {}.",
}
_FOUND: Words = {
    "own_errors": _own_errors,
    "adjust_helps": "`pointsure adjust` can reduce the drift.",
    "no_drift_stated": "With --passes none, the scan is stated to have no drift.",
    "passes_miss": "Some passes stood in the same place, but their surfaces do not meet.",
    "motion": _motion,
    "copy": "The scan and the reference hold the same points, so their distances show no error.",
    "not_registered": "The scan and the reference are not registered, so their distances may not "
    "be errors of the scan.",
    "widened": lambda f: (
        f"The scan is rougher or denser than the model's training scan, so its bounds are "
        f"{f.numbers['factor']:.2f} times the model's own."
    ),
    "check_points": _check_points,
    "no_check_points": "No check point could be used.",
    "gross_check_points": lambda f: f"Some check points are grossly off ({_ids(f)}).",
    "common_offset": lambda f: (
        f"The scan is {f.numbers['offset_m']:,.2f} m from all the check points alike, so check the "
        "datum and the geoid of both."
    ),
    "other_datum": lambda f: (
        f"The scan is {f.numbers['offset_m']:,.2f} m from all the check points alike. That is a "
        "mismatch of datum or geoid, such as ellipsoidal against orthometric heights."
    ),
    "points_from_scan": "The check points fit the scan far better than its noise allows. They were "
    "taken from it, or it was fitted to them, so they cannot check it.",
    "design": _design,
    "stored_reason": lambda f: f.names[0],
    "design_or_scan": "The scan's error and the building's are not told apart.",
}
_OPEN: Words = {
    "unbounded": _unbounded,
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
    "stored_caveat": lambda f: f.names[0],
    "before_budget": "An earlier pointsure gave this verdict. It took what it did not check to be "
    "good.",
    "not_scanned": "Nothing is known of the elements that were not scanned.",
}
_REMEDIES: Words = {
    "survey_walls_and_floors": _near(
        "survey check points on walls and floors, four for each direction"
    ),
    "survey_walls": _near("survey check points on walls, four for each direction"),
    "survey_floors": _near("survey four or more check points on open ground or floors"),
    "survey_more": _survey_more,
    "show_drift": _near(
        "give the scan's times or pass ids, or --passes none if it has no drift, or survey check "
        "points on walls and floors"
    ),
    "show_local": _near("give a reference, a model that applies, or check points all round"),
    "look_at_suspects": _near("remove the points that do not belong, or scan a reference of them"),
    "measure_closer": _near(
        "look at the points that are close to the tolerance, or measure them more closely"
    ),
    "look_at_check_points": lambda f: f"To settle it, look at {_ids(f)} on site. {_EXCLUDE}",
    "use_one_datum": "To settle it, bring both into one system, and run again.",
    "place_passes": "To settle it, look for doubled walls, and place each pass with `pointsure "
    "register`. A reference would show which pass is right.",
    "tell_the_sides": "The two sheets may be the faces of a slab or a wall. To settle it, give the "
    "stations or --trajectory.",
    "register": HOW_TO_REGISTER,
    "other_reference": "To settle it, give another scan of the same place as the reference.",
    "look_at_elements": "To settle it, see the notes of the undecided elements, and scan them "
    "again from close by.",
}
