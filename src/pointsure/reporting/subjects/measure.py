"""The floors, ceilings and walls of a building: their tilts, their gaps and their spans."""

import math
from collections import Counter
from collections.abc import Iterator

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, number, percent, place, plain_mm, sentences
from pointsure.reporting.document import (
    Answer,
    Block,
    Group,
    Jump,
    Note,
    Pair,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.charts import Maps
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.pictures.reliefs import surface_maps
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.summaries.measure import MeasureSummary
from pointsure.surfaces import record
from pointsure.surfaces.record import Cause, Lack, Surface

_WORST, _SPANS, _MOST_ROWS, _MOST_MAPS = 3, 3, 200, 40
_CAUSES: dict[Cause, str] = {
    "too_noisy": "the scan is too noisy",
    "too_sparse": "the scan is too sparse",
    "near_tolerance": "the gap is near the tolerance",
    "ledge": "a board, a step or a hole breaks it",
    "curl": "an edge of it curls",
    "hidden": "most of it was not scanned",
    "passes_clash": "the scanner’s passes clash",
}
_LACKS: dict[Lack, str] = {
    "unmeasured": "what looks like a surface could not be measured",
    "no_floor": "a room’s floor was not found",
    "no_wall": "a room’s wall was not found",
}
_NOUNS = {"floor": "floor", "ceiling": "ceiling", "wall": "wall", "other": "sloping surface"}
_RANKS = {"outside": 0, "undecided": 1, "within": 2, "measured": 2}


def fields(results: Results) -> list[str]:
    return ["unevenness_mm", "surface"] if results.building else []


def answer(results: Results) -> Answer | None:
    if not (summary := results.building):
        return None
    verdict, facts = summary.verdict, dict[str, list[Text]]()
    if summary.spans:
        sizes = {each.id: each.area_m2 for each in summary.surfaces}
        largest = sorted(summary.spans, key=lambda span: -min(sizes[n] for n in span.between))
        more = f" There are {len(largest) - _SPANS:,} more." * (len(largest) > _SPANS + 1)
        shown = largest[: _SPANS if more else None]
        texts = [f"{e.kind} {_distance(e)} ({e.between[0]} to {e.between[1]})" for e in shown]
        facts["Spans"] = [f"{_capital('; '.join(texts))}.{more}"]
    return Answer(
        sentence=_verdict(summary) if verdict else _found(summary),
        detail=_found(summary) if verdict and summary.surfaces else "",
        result=verdict.result if verdict else None,
        facts=facts,
        rests_on=list(_rests_on(summary, results)),
        findings=[_finding(each) for each in _worst_first(summary)[:_WORST]],
        limits=list(_limits(summary)),
        next_steps=list(_next_steps(summary)),
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not ((summary := results.building) and summary.surfaces):
        return
    groups = [*_plan(results, pictures), Group(list(_surfaces(summary, results)), id="surfaces")]
    yield Section("measured-surfaces", "Floors, ceilings and walls", groups)
    if summary.spans:
        yield Section("spans", "Spans", [Group(list(_spans(summary, results)))])
    if pictures and (maps := list(_maps(summary, pictures))):
        yield Section("unevenness", "Unevenness", maps)


def _worst_first(summary: MeasureSummary) -> list[Surface]:
    return sorted(summary.surfaces, key=lambda e: (_RANKS[e.state], -e.least_gap_mm, -e.area_m2))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _name(surface: Surface) -> str:
    return f"{_capital(_NOUNS[surface.kind])} {surface.id}"


def _with_u95(value: float, u95: float) -> str:
    """The uncertainty is rounded up, to a tenth or to two figures."""
    decimals = 0 if u95 >= 20 else 1 if u95 >= 0.3 else 2
    rounded = math.ceil(u95 * 10**decimals) / 10**decimals
    return f"{number(value, decimals)} ± {number(rounded, decimals)}"


def _gap(surface: Surface) -> str:
    if surface.gap_mm is None or surface.gap_u95_mm is None:
        return "-"
    if surface.gap_at is None:
        return f"under {plain_mm(surface.gap_mm + surface.gap_u95_mm)}"
    return _with_u95(surface.gap_mm, surface.gap_u95_mm)


def _tilt(surface: Surface) -> str:
    return _with_u95(surface.tilt_mm_per_m, surface.tilt_u95_mm_per_m)


def _u95(span: record.Span) -> str:
    return number(math.ceil(10 * span.u95_mm) / 10, 1)


def _distance(span: record.Span) -> str:
    return f"{span.distance_m:.4f} m ± {_u95(span)} mm"


def _state(surface: Surface) -> str:
    return f"{surface.state}, as {_CAUSES[surface.cause]}" if surface.cause else surface.state


def _figures(surface: Surface) -> str:
    gap = "too few points for a gap" if surface.gap_mm is None else f"gap {_gap(surface)} mm"
    if surface.ledge_mm:
        gap += f", and a ledge of {plain_mm(surface.ledge_mm)} mm"
    if surface.curl_mm:
        gap += f", and an edge that curls by {plain_mm(surface.curl_mm)} mm"
    degrees = math.degrees(math.atan(surface.tilt_mm_per_m / 1000))
    tilt = f"{_tilt(surface)} mm/m" + f" ({degrees:.1f}°)" * (degrees >= 1)
    return f"{gap}; {tilt} off {'plumb' if surface.kind == 'wall' else 'level'}"


def _verdict(summary: MeasureSummary) -> str:
    assert summary.verdict
    limit = f"{summary.verdict.tolerance_mm:g} mm under a {summary.straightedge_m:g} m straightedge"
    if not summary.surfaces:
        return f"No floor, ceiling or wall was found to hold against {limit}."
    if summary.verdict.result == "pass":
        return f"Every surface that was found is within {limit}."
    counts = [
        f"{n:,} {'is' if n == 1 else 'are'} {state}"
        for state, n in summary.verdict.counts.items()
        if n
    ]
    found = f"Against {limit}, of {counted(len(summary.surfaces), 'surface')}, {listed(counts)}."
    return found + " Others are missing." * bool(summary.verdict.missing)


def _found(summary: MeasureSummary) -> str:
    if not summary.surfaces:
        return "No floor, ceiling or wall was found."
    kinds = Counter(each.kind for each in summary.surfaces)
    return (
        f"The scan has {listed([counted(count, _NOUNS[kind]) for kind, count in kinds.items()])}."
    )


def _finding(surface: Surface) -> Text:
    state = "" if surface.state == "measured" else f" is {surface.state}"
    return [Span(_name(surface), link="surfaces"), f"{state}: {_figures(surface)}."]


def _rests_on(summary: MeasureSummary, results: Results) -> Iterator[str]:
    passes, checks = summary.passes, summary.scale_and_level
    own = "its points alone"
    if passes.count:
        own = f"{passes.count:,} scanner passes"
        own += f", with their drift of {plain_mm(passes.drift_rms_mm)} mm taken out" * passes.moves
    elif summary.run.settings["passes"] == "none":
        own += ", which you state to have no drift"
    yield f"{results.files.name(summary.scan.name)}: {own}. Each ± is at 95%."
    if checks:
        shown = []
        if checks.scale_ppm is not None:
            shown.append(f"a scale of {_with_u95(checks.scale_ppm, checks.scale_u95_ppm or 0)} ppm")
        if checks.tilt_mm_per_m is not None:
            shown.append(
                f"a tilt of {_with_u95(checks.tilt_mm_per_m, checks.tilt_u95_mm_per_m or 0)} mm/m"
            )
        has = listed(shown) or "no known scale or level"
        yield f"By {counted(checks.count, 'check point')}, the scan has {has}."


def _limits(summary: MeasureSummary) -> Iterator[str]:
    if missing := summary.verdict.missing if summary.verdict else []:
        first, more = missing[0], len(missing) - 1
        yield sentences(
            f"Near {place(first.near)}, {_LACKS[first.cause]}.",
            f"The summary lists {counted(more, 'more such place')}." * bool(more),
        )
    undecided = [each for each in summary.surfaces if each.state == "undecided"]
    if noisy := [each.finest_gap_mm or 0 for each in undecided if each.cause == "too_noisy"]:
        yield (
            f"The scan is too noisy for this tolerance on {counted(len(noisy), 'surface')}, where "
            f"it can show no less than {plain_mm(min(noisy))} mm."
        )
    others = Counter(e.cause for e in undecided if e.cause and e.cause != "too_noisy")
    if others:
        yield (
            _capital(
                "; ".join(
                    f"on {counted(n, 'surface')}, {_CAUSES[cause]}" for cause, n in others.items()
                )
            )
            + "."
        )
    parts = []
    figures: dict[str, tuple[list[Surface] | list[record.Span], str]] = {
        "drift": (summary.surfaces, "surfaces"),
        "scale": (summary.spans, "spans"),
        "level": (summary.surfaces, "tilts"),
    }
    for name, (every, noun) in figures.items():
        if count := sum(name in each.leaves_out for each in every):
            parts.append(name + f" (for {count:,} of {len(every):,} {noun})" * (count < len(every)))
    if parts:
        yield f"The uncertainties leave out the scan’s {listed(parts)}, which nothing bounds."
    if summary.surfaces:
        yield "What furniture hides, or the scanner missed, is not measured."


def _next_steps(summary: MeasureSummary) -> Iterator[Text]:
    if not summary.surfaces:
        yield "Check the scan’s units, and that its z points up."
        return
    causes = {each.cause for each in summary.surfaces}
    if (worst := _worst_first(summary)[0]).state == "outside" and worst.gap_at:
        yield f"Lay a straightedge on {_name(worst).lower()}, at {place(worst.gap_at)}."
    elif not summary.verdict:
        yield f"For a verdict on flatness, give {option('tolerance_mm')}."
    elif "passes_clash" in causes:
        yield "Register the scanner’s passes again."
    elif summary.verdict.missing:
        yield "Look at what is missing. Scan it, or crop the scan to the surfaces that you need."
    elif "hidden" in causes:
        yield "Clear the undecided surfaces, or scan them from more places."
    elif "curl" in causes:
        yield "Lay a straightedge on each floor that curls, with one end at its edge."
    elif causes & {"too_noisy", "too_sparse"}:
        yield "Scan the undecided surfaces more densely, from two places, or use a straightedge."
    elif summary.verdict.result == "undecided":
        yield "Check the undecided surfaces with a straightedge."
    checks = summary.scale_and_level
    if checks and checks.blunders:
        yield f"Look at the points that missed. Give wrong ones to {option('exclude_points')}."
    elif any("level" in e.leaves_out for e in summary.surfaces) or any(
        "scale" in e.leaves_out for e in summary.spans
    ):
        yield f"For scale and level, give {option('check_points')} on the floor and the walls."


def _plan(results: Results, pictures: Pictures | None) -> Iterator[Group]:
    if pictures:
        maps = Maps(
            pictures.scales["unevenness_mm"],
            pictures.maps("unevenness_mm")[:1],
            results.surfaces,
            None,
        )
        yield Group([maps, *shared.maps_note(pictures, results)])


def _surfaces(summary: MeasureSummary, results: Results) -> Iterator[Block]:
    def row(surface: Surface) -> list[Text]:
        cells: list[Text] = [
            Jump(str(surface.id), surface.min, surface.max, "unevenness_mm", pinned=True),
            surface.kind,
            place(surface.centre),
            shared.amount(surface.area_m2),
            _tilt(surface),
            _gap(surface),
        ]
        return [*cells, _state(surface)] if summary.verdict else cells

    shown = sorted(_worst_first(summary)[:_MOST_ROWS], key=lambda each: each.id)
    headings = ["Surface", "Kind", "Centre: x, y, z", "Area, m²", "Tilt, mm/m", "Gap, mm"]
    headings += ["State"] * bool(summary.verdict)
    yield Table("surface-list", headings, list(map(row, shown)), wordy=[1, 6])
    note = sentences(
        "The tilt is from plumb for a wall, and else from level. The gap is the largest under a "
        f"{summary.straightedge_m:g} m straightedge. Where none stands out from the noise, or "
        "from boards and doors, only its limit is given.",
        shared.first_regions(len(shown), len(summary.surfaces), summary, results, "surfaces"),
    )
    yield Note([note, shared.CLICK])


def _spans(summary: MeasureSummary, results: Results) -> Iterator[Block]:
    rows: list[list[Text]] = [
        [
            f"{each.between[0]} to {each.between[1]}",
            each.kind,
            f"{each.distance_m:.4f}",
            _u95(each),
            f"{each.least_m:.3f} to {each.most_m:.3f}",
            listed(each.leaves_out) or "nothing",
        ]
        for each in summary.spans[:_MOST_ROWS]
    ]
    headings = ["Surfaces", "Kind", "Distance, m", "±, mm", "Range, m", "Leaves out"]
    yield Table("span-list", headings, rows, wordy=[1, 5])
    yield Note(
        sentences(
            "A span runs between two fitted planes, at the middle of the parts that face each "
            "other. The range is over all of those parts.",
            shared.first_regions(len(rows), len(summary.spans), summary, results, "spans"),
        )
    )


def _maps(summary: MeasureSummary, pictures: Pictures) -> Iterator[Group]:
    def caption(surface: Surface) -> str:
        patches = (
            f"Patches of {surface.patch_m or 0:g} m cover {percent(surface.measured_share)} of it."
        )
        return sentences(
            f"{_capital(_figures(surface))}.",
            patches * bool(surface.patch_m),
        )

    shown = [
        (each, _name(each) + f": {each.state}" * bool(summary.verdict), caption(each))
        for each in sorted(_worst_first(summary)[:_MOST_MAPS], key=lambda each: each.id)
    ]
    maps = list(
        surface_maps(pictures, shown, summary.verdict.tolerance_mm if summary.verdict else None)
    )
    for start in range(0, len(maps), 2):
        yield Group([Pair(maps[start : start + 2])])
    if maps:
        note = sentences(
            "Each map shows how far its surface stands out into the room, from its own plane. "
            "Walls are seen from the room, and the rest from above. The axes are in metres. The "
            "colours still hold some noise, which the gaps allow for.",
            f"Of {len(summary.surfaces):,} surfaces, {len(maps):,} have a map."
            * (len(maps) < len(summary.surfaces)),
        )
        yield Group([Note(note)])
