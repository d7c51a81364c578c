"""What a scan lacks, where to stand next, and the checks of its coverage."""

from collections.abc import Iterator

from pointsure.completeness.record import Check, CheckName, Doubt, Hole, Stand
from pointsure.core.errors import option
from pointsure.core.words import counted, listed, number, percent, place, plain_mm, sentences
from pointsure.reporting.document import (
    Answer,
    Block,
    Facts,
    Group,
    Jump,
    Note,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.charts import Maps
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.summaries.coverage import CoverageSummary

_WORST = 3
_NOUNS = {"shadow": "shadow", "void": "void", "sparse": "sparse area", "opening": "opening"}
_CHECKS: dict[CheckName, str] = {
    "spacing": "Surface that has the spacing",
    "holes": "Holes and sparse areas",
    "density": "First returns in each m²",
    "distribution": "Cells with a first return",
    "voids": "Voids",
    "within_strips": "Scatter within a strip",
    "between_strips": "RMSDz between strips",
}
_DOUBTS: dict[Doubt, str] = {
    "few_surfaces": "Too little of the scan lies on surfaces for a hole to show.",
    "too_large": "The site is too large for small holes to show. Check it in parts.",
    "may_reflect": "An opening in the floor may be a wet or polished patch that reflects.",
    "may_be_real": "Some holes may be windows or doors, or lie beyond the site.",
    "breaks_off": "Where its surfaces break off, a wall or a room may be missing.",
    "small_holes": "The holes are all small. Look whether they matter.",
    "no_return_numbers": "The returns have no numbers, so the first ones cannot be counted.",
    "too_narrow": "The site is too narrow for its returns to be counted.",
    "may_be_excused": "The voids may be shadows of tall things, dark ground, or beyond the site.",
    "no_strips": "No two overlapping strips can be told apart, by their ids, files or times.",
    "no_level_ground": "The strips share too little level ground to be compared.",
    "lone_strips": "Some strips have too little flat ground or overlap to be checked.",
    "uneven": "The mean density is enough, but over a tenth of the site has less.",
}


def fields(results: Results) -> list[str]:
    return ["spacing_mm"] if results.covered else []


def answer(results: Results) -> Answer | None:
    if not (summary := results.covered):
        return None
    verdict, surface = summary.verdict, summary.surface
    checks = verdict.checks if verdict else []
    facts: dict[str, list[Text]] = {}
    if checks:
        facts["Checks"] = [f"{_CHECKS[c.name]}: {_against(c)}: {c.result}." for c in checks]
    if surface.spacing_mm:
        facts["Spacing"] = [
            f"Median {plain_mm(surface.spacing_mm)} mm over {shared.amount(surface.area_m2)} m² of "
            f"surface; 95% is under {plain_mm(surface.spacing_p95_mm)} mm."
        ]
    rays = "its points and the scanner’s rays" if surface.has_rays else "its points alone"
    return Answer(
        sentence=_verdict(summary) if verdict else _found(summary),
        detail=_found(summary) if verdict else "",
        result=verdict.result if verdict else None,
        facts=facts,
        rests_on=[f"{results.files.name(summary.scan.name)}: {rays}."],
        findings=[_finding(*each) for each in list(results.holes.items())[:_WORST]],
        limits=[*dict.fromkeys(_DOUBTS[c.doubt] for c in checks if c.doubt), *_limits(summary)],
        next_steps=[_next_step(summary)],
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (summary := results.covered):
        return
    groups = [*_map(results, pictures), *_holes(summary, results), *_stands(results)]
    if groups:
        yield Section("coverage", "What is missing", groups)
    if summary.verdict:
        yield Section("coverage-checks", "Checks", [Group(list(_checks(summary)))])


def _verdict(summary: CoverageSummary) -> str:
    verdict = summary.verdict
    assert verdict
    spacing = f"a spacing of {verdict.spacing_mm:g} mm with no holes" if verdict.spacing_mm else ""
    level = f"{verdict.quality_level}’s checks of coverage and strips"
    asked = listed([each for each in (spacing, verdict.quality_level and level) if each])
    verbs = {"pass": "meets", "fail": "does not meet", "undecided": "is not shown to meet"}
    return f"The scan {verbs[verdict.result]} {asked}."


def _found(summary: CoverageSummary) -> str:
    surface = summary.surface
    parts = [
        f"{counted(count, _NOUNS[kind])} ({shared.amount(surface.areas_m2[kind])} m²)"
        for kind, count in surface.counts.items()
        if count
    ]
    if surface.water_m2:
        parts.append(f"{shared.amount(surface.water_m2)} m² of water")
    if not surface.searched_share:
        return sentences(
            f"It has {listed(parts)}." * bool(parts),
            "No surface is large enough to search for holes.",
        )
    rim = surface.breaks_off
    return sentences(
        f"The scan has {listed(parts)}." if parts else "No hole was found.",
        f"Its surfaces break off along about {rim.length_m:,.0f} m, as at {place(rim.centre)}."
        if rim
        else "",
    )


def _finding(tag: str, hole: Hole) -> Text:
    what = f"{shared.amount(hole.area_m2)} m², {_kind(hole)}"
    return [Span(f"Hole {tag}", link=f"region-{tag}"), f", near {place(hole.centre)}: {what}."]


def _kind(hole: Hole) -> str:
    kind: str = "water" if hole.water else hole.kind
    kind += f" at {plain_mm(hole.spacing_mm)} mm" if hole.spacing_mm else ""
    return kind + ", upright" * hole.upright + ", open to the rim" * (not hole.enclosed)


def _limits(summary: CoverageSummary) -> Iterator[str]:
    surface = summary.surface
    if summary.first_returns:
        yield "Absolute accuracy, classes and the project’s boundary are not checked."
        return
    if not surface.has_rays and any(each.kind == "void" and each.upright for each in summary.holes):
        yield f"With no stations or {option('trajectory')}, a window cannot be told from a shadow."
    yield (
        f"Holes under {surface.least_hole_m:g} m or ten spacings wide may not show, nor does what "
        "lies beyond the scan’s rim."
    )


def _next_step(summary: CoverageSummary) -> Text:
    if summary.stands:
        total_m2 = sum(each.fills_m2 for each in summary.stands)
        aim = f"fill about {shared.amount(total_m2)} m²" if total_m2 else "see past the scan’s rim"
        places = Span(counted(len(summary.stands), "more place"), link="stands")
        return ["Scan from ", places, f" to {aim}. Start at {place(summary.stands[0].centre)}."]
    if any(each.kind != "opening" and not each.water for each in summary.holes):
        return ["Look at ", Span("each listed hole", link="holes"), ", and scan those that matter."]
    if not summary.verdict:
        return f"For a verdict, give {option('spacing_mm')} or {option('quality_level')}."
    if summary.verdict.result == "pass":
        return "Nothing needs to be scanned again, within the limits of this result."
    return "Do not accept the scan until each check passes."


def _map(results: Results, pictures: Pictures | None) -> Iterator[Group]:
    if pictures:
        scale, pins = pictures.scales["spacing_mm"], results.holes | results.stands
        maps = Maps(scale, pictures.maps("spacing_mm"), pins, None, pictures.traces)
        yield Group([maps, *shared.maps_note(pictures, results)])


def _holes(summary: CoverageSummary, results: Results) -> Iterator[Group]:
    if not results.holes:
        return
    rows: list[list[Text]] = [
        [*shared.box_cells(tag, hole), _kind(hole), shared.amount(hole.area_m2)]
        for tag, hole in results.holes.items()
    ]
    table = Table("hole-list", ["Hole", *shared.BOX_HEADINGS, "Kind", "Area, m²"], rows, wordy=[3])
    note = sentences(
        "Something hid a shadow from the scanner, and rays went through an opening. A void is "
        "empty for a reason that the scan does not show. What a thing stands on is not listed.",
        shared.first_regions(len(rows), len(summary.holes), summary, results, "holes"),
    )
    yield Group(
        [table, Note([note, shared.CLICK])], "Holes, the largest missing one first", "holes"
    )


def _stands(results: Results) -> Iterator[Group]:
    def row(tag: str, stand: Stand) -> list[Text]:
        return [
            Jump(tag, stand.min, stand.max, pinned=True),
            place(stand.centre),
            shared.amount(stand.fills_m2),
            shared.amount(stand.beyond_m2),
        ]

    if rows := [row(*each) for each in results.stands.items()]:
        table = Table(
            "stand-list", ["Place", "Scanner: x, y, z", "Fills, m²", "Beyond the rim, m²"], rows
        )
        note = (
            "Each is on a scanned floor, and is chosen for what those before it leave. What lies "
            "beyond the rim of the scan is a guess."
        )
        yield Group([table, Note(note)], "Where to stand next", "stands")


def _checks(summary: CoverageSummary) -> Iterator[Block]:
    assert summary.verdict
    rows: list[list[Text]] = [
        [_CHECKS[each.name], _against(each), each.result, _DOUBTS[each.doubt] if each.doubt else ""]
        for each in summary.verdict.checks
    ]
    yield Table("checks", ["Check", "Found", "Result", "Note"], rows, wordy=[1, 2, 3])
    if first := summary.first_returns:
        text = (
            f"{first.count:,} in {first.area_m2:,.0f} m², without the site’s rim, water and large "
            f"voids. Of {first.cells:,} cells of {first.cell_m:g} m, {first.filled_cells:,} hold "
            f"one, and {first.thin_cells:,} lie in parts that lack the density."
        )
        yield Facts({"First returns": text})


def _against(check: Check) -> str:
    if check.value is None:
        return "not measured"
    if check.name in ("holes", "voids"):
        return f"{check.value:,.0f}, where none may be"
    if check.name in ("spacing", "distribution"):
        shown = number(100 * check.value, 1, [100 * check.limit, 100])
        return f"{shown}%, against at least {percent(check.limit)}"
    if check.name == "density":
        return f"{number(check.value, 2, [check.limit])}, against at least {check.limit:g}"
    size = number(check.value, 1, [check.limit])
    strips = "strip" if check.name == "within_strips" else "strips"
    return f"{size} mm in {strips} {check.strips}, against at most {check.limit:g}"
