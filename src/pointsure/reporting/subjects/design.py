"""The elements of a design, worst first."""

from collections.abc import Iterator, Sequence
from math import isnan

from pointsure.core.words import counted, direction_of, mm, number, percent, sentences
from pointsure.evidence.design.elements import DesignCheck, ElementResult, State
from pointsure.reporting.document import (
    Block,
    Folded,
    Group,
    Inline,
    Jump,
    Note,
    Paragraph,
    Section,
    Span,
    Style,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import FAILING_STATES, Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term

_MOST_ROWS, _MOST_UNFOLDED, _TITLE_LETTERS = 500, 20, 40
_QUIET = ("within", "not scanned")
_STYLES: dict[State, Style] = {
    "outside": "alarm",
    "missing": "alarm",
    "undecided": "doubt",
    "within": "good",
}


def fields(results: Results) -> list[str]:
    return ["element_state"] if _design(results) else []


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (design := _design(results)):
        return
    ranked = design.worst_first()
    notable = [each for each in ranked if each.state not in _QUIET]
    maps = shared.maps(pictures, {"element_state": results.elements, "distance_mm": {}})
    overview = Group([Paragraph(sentences(design.statement, design.placement)), *maps])

    blocks: list[Block] = [_table("elements", notable, results)] if notable else []
    blocks.append(_note(design, results))
    # Nothing is known of those that were not scanned, so the good ones must not crowd them out.
    for id, state in (("unscanned-elements", "not scanned"), ("other-elements", "within")):
        if quiet := [each for each in ranked if each.state == state]:
            title, table = f"{counted(len(quiet), 'element')} {state}", _table(id, quiet, results)
            blocks.append(Folded(title, [table], open=len(quiet) <= _MOST_UNFOLDED))
    elements = Group(blocks, terms=[Term.PERCENTILE, Term.NOISE])
    yield Section("design", "Elements of the design", [overview, elements])


def worst(results: Results) -> Iterator[Text]:
    design = _design(results)
    notable = [each for each in design.worst_first() if each.state not in _QUIET] if design else []
    for each in notable[:_MOST_ROWS]:
        name = Span(f"Element {each.element}", link=f"region-{each.element}" if each.min else "")
        title, state = " ".join(each.title.split()), f", is {each.state}"
        if not isnan(each.p95_mm):
            state += f": {mm(each.p95_mm, results.tolerance_mm)} mm from the design"
            state += " (95th percentile)"
        if each.move_mm:
            state += f". It stands {mm(each.offset_mm)} mm too far {direction_of(each.move_mm)}"
        yield [
            name,
            f", {title[:_TITLE_LETTERS]}",
            Span(title[_TITLE_LETTERS:], "more"),
            state,
            ".",
        ]


def failing(results: Results) -> str:
    """A sentence that names the worst element that fails, or nothing."""
    if not (design := _design(results)) or not (count := _failing_count(design)):
        return ""
    first = design.worst_first()[0]
    name = f"Element {first.element}, {' '.join(first.title.split())},"
    return f"{name} and {count - 1:,} more are not." if count > 1 else f"{name} is not."


def _failing_count(design: DesignCheck) -> int:
    return sum(design.counts.get(state, 0) for state in FAILING_STATES)


def _design(results: Results) -> DesignCheck | None:
    return results.accuracy.design if results.accuracy else None


def _table(id: str, elements: Sequence[ElementResult], results: Results) -> Table:
    headings = ["Element", "State", "Scanned", "Offset, mm", "Tilt, °", "95th percentile, mm"]
    rows = [_cells(each, results.tolerance_mm) for each in elements[:_MOST_ROWS]]
    return Table(id, headings, rows, wordy=[1])


def _cells(each: ElementResult, tolerance_mm: float | None) -> list[Text]:
    tag: Inline = str(each.element)
    if each.min:
        tag = Jump(
            str(each.element),
            each.min,
            each.max,
            "element_state" if isnan(each.p95_mm) else "distance_mm",
            pinned=True,
            name=f"element {each.element}, {each.title}",
            reach_m=each.reach_m,
            # Where the cause is in doubt, so is which points are its own.
            only=None if each.cause else ("element", each.element),
            toured=each.state in FAILING_STATES,
        )
    way = direction_of(each.move_mm) if each.move_mm and each.state not in _QUIET else ""
    identity = " · ".join(filter(None, [each.type, each.storey, each.global_id]))
    p95: list[Inline] = [mm(each.p95_mm, tolerance_mm)]
    if not isnan(each.p95_mm):
        least, most = mm(each.p95_least_mm, tolerance_mm), mm(each.p95_most_mm, tolerance_mm)
        p95.append(Span(f"{least} to {most} mm", "aside"))
    return [
        [tag, " ", Span(each.title, "strong"), Span(identity, "aside")],
        [Span(each.state, _STYLES.get(each.state, "strong")), Span(each.note, "aside")],
        percent(each.share_scanned),
        [mm(each.offset_mm), Span(way, "aside")],
        number(each.tilt_deg),
        p95,
    ]


def _note(design: DesignCheck, results: Results) -> Note:
    ranges = "The range under it allows for the scan’s own error"
    if results.tolerance_mm:
        limit = f"{results.tolerance_mm:g} mm"
        ranges += f": an element is within or outside {limit} only if the whole range is"
    missing = "the scanner’s beams go through its place"
    if not design.scanner_known:
        missing = (
            "the scan covers its footprint, or all that lies round its place. The scanner’s "
            "positions were not known, so one that is not scanned may be missing too"
        )
    output = results.accuracy.run.output if results.accuracy else None
    return Note(
        sentences(
            "The percentile is of the distance between an element’s built surface and the design, "
            f"by area, with the scan’s noise averaged out and furniture left out. {ranges}.",
            "The offset is the move of the middle of its scanned part. East is along x, and north "
            "along y. A move along all the faces "
            f"that were scanned does not show. An element is missing where {missing}.",
            f"A table lists {_MOST_ROWS} at most." if len(design.elements) > _MOST_ROWS else "",
            f"All are in {results.files.name(output.path)}.elements.csv." if output else "",
        )
    )
