"""The elements of a design, worst first."""

from collections.abc import Iterator, Sequence
from math import isnan

from pointsure.core.words import counted, mm, number, percent, sentences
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
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term

_MOST_ROWS, _MOST_PINS, _MOST_UNFOLDED, _TITLE_LETTERS = 500, 15, 20, 40
_FAILING, _QUIET = ("outside", "missing"), ("within", "not scanned")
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
    shown = design.worst_first()[:_MOST_ROWS]
    notable = [each for each in shown if each.state not in _QUIET]
    quiet = [each for each in shown if each.state in _QUIET]
    failing = [each for each in notable if each.state in _FAILING and each.min]
    pins = {str(each.element): each for each in failing[:_MOST_PINS]}
    maps = shared.maps(pictures, {"element_state": pins, "distance_mm": {}})
    overview = Group([Paragraph(sentences(design.statement, design.placement)), *maps])

    blocks: list[Block] = [_table("elements", notable, results)] if notable else []
    blocks.append(_note(design, results))
    if quiet:
        title = counted(len(quiet), "other element" if notable else "element")
        table = _table("other-elements", quiet, results)
        blocks.append(Folded(title, [table], open=len(quiet) <= _MOST_UNFOLDED))
    elements = Group(blocks, terms=[Term.PERCENTILE, Term.NOISE])
    yield Section("design", "Elements of the design", [overview, elements])


def worst(results: Results) -> Iterator[Text]:
    design = _design(results)
    for each in design.worst_first() if design else []:
        if each.state in _QUIET:
            continue
        name = f"Element {each.element}, {' '.join(each.title.split())[:_TITLE_LETTERS]},"
        if isnan(each.p95_mm):
            yield f"{name} is {each.state}."
        else:
            size = f"{mm(each.p95_mm, results.tolerance_mm)} mm from the design"
            yield f"{name} is {each.state}: {size} (95th percentile)."


def _design(results: Results) -> DesignCheck | None:
    return results.accuracy.design if results.accuracy else None


def _table(id: str, elements: Sequence[ElementResult], results: Results) -> Table:
    headings = ["Element", "State", "Scanned", "Offset, mm", "Tilt, °", "95th percentile, mm"]
    return Table(id, headings, [_cells(each, results.tolerance_mm) for each in elements], wordy=[1])


def _cells(each: ElementResult, tolerance_mm: float | None) -> list[Text]:
    tag: Inline = str(each.element)
    if each.min:
        tag = Jump(str(each.element), each.min, each.max, "element_state", pinned=True)
    identity = " · ".join(filter(None, [each.type, each.storey, each.global_id]))
    p95: list[Inline] = [mm(each.p95_mm, tolerance_mm)]
    if not isnan(each.p95_mm):
        least, most = mm(each.p95_least_mm, tolerance_mm), mm(each.p95_most_mm, tolerance_mm)
        p95.append(Span(f"{least} to {most} mm", "aside"))
    return [
        [tag, " ", Span(each.title, "strong"), Span(identity, "aside")],
        [Span(each.state, _STYLES.get(each.state, "strong")), Span(each.note, "aside")],
        percent(each.share_scanned),
        mm(each.offset_mm),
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
            "The offset is the move of the middle of its scanned part. A move along all the faces "
            f"that were scanned does not show. An element is missing where {missing}.",
            f"These are the first {_MOST_ROWS}." if len(design.elements) > _MOST_ROWS else "",
            f"All are in {results.files.name(output.path)}.elements.csv." if output else "",
        )
    )
