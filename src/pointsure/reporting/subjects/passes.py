"""The scan's own overlap: its noise, the drift of its scanner passes, and what ``adjust`` did."""

from collections.abc import Iterator
from math import inf, isnan

from pointsure.core.words import counted, listed, mm, percent, place, sentences
from pointsure.evidence.check_points.record import ControlRecord
from pointsure.evidence.passes.record import STRIP_LIMITS_MM, CrossSection, PassesRecord, PassRow
from pointsure.reporting.document import (
    Answer,
    Block,
    Group,
    Jump,
    Note,
    Pair,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.charts import DoubledSurface, GapChart
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term
from pointsure.summaries.alignment import AdjustSummary

_MOST_ROWS, _FEW, _WORST = 24, 6, 3


def fields(results: Results) -> list[str]:
    if results.adjusted:
        return ["moved_mm"]
    record = _record(results)
    noise = ["noise_mm"] if record and not isnan(record.noise_mm) else []
    return [*noise, "drift_mm"] if record and record.count else noise


def answer(results: Results) -> Answer | None:
    if not (summary := results.adjusted):
        return None
    record, control = summary.passes, summary.control_points
    rests_on: list[Text] = []
    findings: list[Text] = []
    limits: list[Text] = []
    if record.count:
        rests_on.append(["The ", Span("overlap", link="passes"), f" of {_count(record.count)}."])
    if control:
        name = results.files.name(control.name)
        rests_on.append(["The ", Span("control points", link="check-points"), f" in {name}."])
        findings.append(_fit(control))
        if control.free:
            limits.append(
                f"The control points do not fix, and so did not change: {listed(control.free)}."
            )
    if summary.moved:
        worst = sorted((row for row in record.passes if row.drift_rms_mm > 0), key=_worst_first)
        findings += [
            f"Scanner pass {results.files.in_text(row.name)} was moved by "
            f"{mm(row.drift_rms_mm)} mm RMS."
            for row in worst[: _WORST - len(findings)]
        ]
    if free := sum(bool(row.free) for row in record.passes):
        limits.append(f"The overlap does not show every motion of {_count(free)}.")
    moved = summary.moved or control
    if moved:
        limits.append("The accuracy of the moved scan was not checked.")
    sentence, detail = _outcome(summary)
    return Answer(
        sentence=sentence,
        detail=detail,
        rests_on=rests_on,
        findings=findings,
        limits=limits,
        next_steps=[shared.check_the_moved_scan()],
        terms=[Term.SCANNER_PASS, Term.RMS, Term.HELD_OUT, Term.NOISE],
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (record := _record(results)):
        return
    groups = [_overview(record, pictures)]
    if timeline := record.timeline:
        blocks: list[Block] = [GapChart(timeline)]
        if record.time_field:
            across = (
                f"Across: {record.time_field} since the start. Each bar holds about as many "
                "points, so pauses are left out."
            )
            blocks.append(Note(Span(across, "page")))
        way = "over time" if record.time_field else "one by one"
        groups.append(Group(blocks, f"Gap between scanner passes, {way}, in mm RMS", "gaps"))
    if record.section:
        groups.append(_doubled(record.section, record))
    if record.count:
        groups.append(_tables(record))
    yield Section("passes", "Noise and drift, from the scan itself", [*groups, *_strips(record)])


def _record(results: Results) -> PassesRecord | None:
    summary = results.assessed or results.adjusted
    return summary.passes if summary else None


def _count(passes: int) -> str:
    return counted(passes, "scanner pass", "scanner passes")


def _outcome(summary: AdjustSummary) -> tuple[str, str]:
    """What ``adjust`` did, and what to make of it."""
    record, control, detail = summary.passes, summary.control_points, ""
    if summary.moved and (held := record.held_out):
        detail = (
            f"On held-out surfaces, the gap between them fell from {mm(held.before_mm)} to "
            f"{mm(held.after_mm)} mm. Noise alone would give {mm(held.noise_mm)} mm."
        )
    if control:
        mended = "The scanner passes were made to agree, and the" if summary.moved else "The"
        return f"{mended} scan was held to {counted(control.count, 'control point')}.", detail
    if summary.moved:
        return f"The scanner passes were moved by {mm(record.drift_rms_mm)} mm RMS.", detail
    why = "No motion of the scanner passes made them agree better."
    return "Nothing was moved.", why if record.count else record.statement


def _fit(control: ControlRecord) -> str:
    return (
        f"The RMSE at the control points went from {mm(control.rmse_before_mm)} to "
        f"{mm(control.rmse_after_mm)} mm. That shows the fit, and not the accuracy."
    )


def _overview(record: PassesRecord, pictures: Pictures | None) -> Group:
    blocks: list[Block] = [Paragraph(record.statement)]
    if record.noise_mm > 0:
        noise = Span(f"{mm(record.noise_mm)} mm", "strong")
        within = "On flat spots, the noise within one scanner pass is "
        blocks.append(Paragraph([within, noise, ", as a standard deviation."]))
    blocks.append(Paragraph([Span("Drift. ", "strong"), _drift(record)]))
    blocks += map(Paragraph, _free_directions(record)[:_FEW])
    blocks += shared.maps(pictures, {"moved_mm": {}, "drift_mm": {}, "noise_mm": {}})
    terms = [Term.SCANNER_PASS, Term.NOISE, Term.DRIFT]
    return Group(blocks, terms=[*terms, Term.RMS, Term.HELD_OUT] if record.held_out else terms)


def _drift(record: PassesRecord) -> str:
    held, share = record.held_out, percent(record.checked_share)
    if not held:
        return "It was not checked."
    planes = f"On {held.tie_planes:,} held-out tie planes"
    gaps = f"{planes}, the gap between scanner passes is {mm(held.before_mm)} mm"
    noise = f"Noise alone would give {mm(held.noise_mm)} mm."
    if not held.improved:
        return (
            f"{share} of the scan was checked, and no drift was found. {gaps}. Moving them does "
            f"not make that smaller. {noise}"
        )
    return (
        f"{mm(record.drift_rms_mm)} mm RMS, over {share} of the scan. {gaps} as scanned, and "
        f"{mm(held.after_mm)} mm once adjusted. {noise}"
    )


def _free_directions(record: PassesRecord) -> list[str]:
    """A sentence for each set of directions that the overlap cannot see."""
    alike: dict[str, list[str]] = {}
    for row in record.passes:
        if row.free and not isnan(row.drift_rms_mm):
            alike.setdefault(", ".join(row.free), []).append(row.name)
    return [
        "Nothing shows these motions of "
        f"{'any scanner pass' if len(names) == record.count else listed(names)}, so none is made: "
        f"{free}."
        for free, names in alike.items()
    ]


def _doubled(section: CrossSection, record: PassesRecord) -> Group:
    where = Jump(place(section.centre), section.centre, section.centre, "drift_mm")
    how = " The surface runs across the picture, and its thickness is stretched."
    apart = f", two scanner passes lie {mm(section.gap_mm)} mm apart."
    note = Note(["At ", where, apart, Span(f"{how} Each colour is one of them.", "page")])
    picture = DoubledSurface(section, [row.name for row in record.passes])
    return Group([picture, note], "The worst doubled surface, in mm", "doubled")


def _worst_first(row: PassRow) -> float:
    """One that was not checked counts as the worst."""
    return -inf if isnan(row.drift_rms_mm) else -row.drift_rms_mm


def _tables(record: PassesRecord) -> Group:
    worst = {row.name for row in sorted(record.passes, key=_worst_first)[:_MOST_ROWS]}
    rows = [
        [row.name, percent(row.share), mm(row.noise_mm), mm(row.drift_rms_mm)]
        for row in record.passes
        if row.name in worst
    ]
    tables = [Table("pass-rows", ["Scanner pass", "Points", "Noise, mm", "Drift, mm"], rows)]
    pairs = [
        [f"{pair.first} and {pair.second}", f"{pair.ties:,}", mm(pair.before_mm), mm(pair.after_mm)]
        for pair in record.pairs[: max(len(rows), _FEW)]
    ]
    if pairs:
        tables.append(Table("pass-pairs", ["Pair", "Ties", "Gap, mm", "Adjusted, mm"], pairs))
    whole = len(rows) == record.count and len(pairs) == len(record.pairs)
    note = sentences(
        "Drift is how far a scanner pass sits from the consensus of all, as a root mean square. A "
        "tie is one flat cell that two of them saw.",
        ""
        if whole
        else f"The summary lists all {record.count:,}, and {len(record.pairs):,} pairs.",
    )
    return Group([Pair(tables), Note(note)], "Scanner passes, and the pairs with the widest gaps")


def _strips(record: PassesRecord) -> Iterator[Group]:
    rows = [
        [
            f"{pair.first} minus {pair.second}",
            f"{height.ties:,}",
            *map(mm, (height.mean_mm, height.rmsd_mm, height.largest_mm)),
            *map(percent, height.shares_over),
            mm(height.rmsd_after_mm),
        ]
        for pair in record.pairs
        if (height := pair.vertical)
    ]
    if rows and record.airborne:
        over = [f"Over {limit_mm}" for limit_mm in STRIP_LIMITS_MM]
        headings = ["In mm", "Ties", "Mean", "RMSDz", "Largest", *over, "RMSDz, adjusted"]
        note = Note(
            "On flat cells that slope by under 10°. Vegetation, and things that moved between the "
            "strips, are left out."
        )
        table = Table("strips", headings, rows[:_MOST_ROWS])
        yield Group([table, note], "Height differences between strips")
