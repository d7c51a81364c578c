"""The scan's own overlap: its noise, the drift of its scanner passes, and what ``adjust`` did."""

from collections.abc import Iterator
from math import inf, isnan

from pointsure.core.words import counted, listed, mm, percent, place, sentences
from pointsure.evidence.check_points.record import ControlRecord
from pointsure.evidence.passes.record import (
    NOTABLE_DEG,
    SIGMA,
    STRIP_LIMITS_MM,
    Certainty,
    CrossSection,
    PassesRecord,
    PassRow,
)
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
from pointsure.reporting.reasons import told
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term
from pointsure.summaries.alignment import AdjustSummary
from pointsure.verdict.record import Finding

_MOST_ROWS, _FEW, _WORST = 24, 6, 3
_NOTABLE_GAP = 2.0
"""A gap that is so many times what noise would give is more than noise."""


def fields(results: Results) -> list[str]:
    if results.adjusted:
        return ["moved_mm", SIGMA] if results.adjusted.passes.certainty else ["moved_mm"]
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
    steps = [shared.check_the_moved_scan()]
    if record.contradicts:
        findings.append(_contradicted(record, results))
        steps = ["Look for doubled walls there, and place those parts with `pointsure register`."]
    elif certainty := record.certainty:
        findings.append(_certain(certainty, bool(control), _slides(record)))
        if certainty.largest_mm > _NOTABLE_GAP * record.noise_mm:
            steps.append(_additions(certainty))
    if (record.tilt_deg or 0) > NOTABLE_DEG and not (summary.levelled or control):
        findings += told([Finding("not_upright", {"tilt_deg": record.tilt_deg or 0})], "fault")
    if control:
        name = results.files.name(control.name)
        rests_on.append(["The ", Span("control points", link="check-points"), f" in {name}."])
        findings.insert(int(record.contradicts), _fit(control))
        if control.free:
            limits.append(
                f"The control points do not fix, and so did not change: {listed(control.free)}."
            )
    if summary.moved:
        worst = sorted((row for row in record.passes if row.drift_rms_mm > 0), key=_worst_first)
        findings += [
            f"Scanner pass {results.files.in_text(row.name)} was moved by "
            f"{mm(row.drift_rms_mm)} mm RMS."
            for row in worst[: max(_WORST - len(findings), 0)]
        ]
    if free := sum(bool(row.free) for row in record.passes):
        limits.append(f"The overlap does not show every motion of {_count(free)}.")
    moved = summary.moved or control or summary.levelled
    if moved:
        limits.append("The accuracy of the moved scan was not checked.")
    sentence, detail = _outcome(summary)
    return Answer(
        sentence=sentence,
        detail=detail,
        rests_on=rests_on,
        findings=findings,
        limits=limits,
        next_steps=steps,
        terms=[Term.SCANNER_PASS, Term.RMS, Term.HELD_OUT, Term.NOISE],
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (record := _record(results)):
        return
    groups = [_overview(record, pictures, bool(results.adjusted))]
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
    if record.section and record.section.drawn_gap_mm:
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
        if held.after_mm > max(_NOTABLE_GAP * held.noise_mm, held.before_mm / 2):
            gain = percent(1 - held.after_mm / held.before_mm)
            detail += f" Only {gain} of it was closed, and no move explains the rest."
    if record.contradicts:
        done = "Some were moved." if summary.moved else "None was moved."
        return "Some scanner passes still contradict each other.", sentences(done, detail)
    if summary.levelled:
        mended = "The scanner passes were moved, and the" if summary.moved else "The"
        return f"{mended} scan was turned upright by {record.tilt_deg:.2f}°.", detail
    if control:
        mended = "The scanner passes were moved, and the" if summary.moved else "The"
        return f"{mended} scan was held to {counted(control.count, 'control point')}.", detail
    if summary.moved:
        return f"The scanner passes were moved by {mm(record.drift_rms_mm)} mm RMS.", detail
    why = "No motion of the scanner passes made them agree better."
    if record.may_be_faces:
        why = "Two sheets lie apart, but they may be the faces of one wall or slab."
    return "Nothing was moved.", why if record.count else record.statement


def _fit(control: ControlRecord) -> str:
    return sentences(
        f"The RMSE at the control points went from {mm(control.rmse_before_mm)} to "
        f"{mm(control.rmse_after_mm)} mm. That shows the fit, and not the accuracy.",
        f"The scan was scaled by {control.scale_ppm:+,.0f} ppm." if control.scale_ppm else "",
        f"It was bent by up to {mm(control.bend_mm)} mm." if control.bend_mm else "",
    )


def _contradicted(record: PassesRecord, results: Results) -> str:
    names = listed([results.files.in_text(name) for name in record.contradicted], _FEW)
    return (
        f"{percent(record.contradicted_share)} of the points are in scanner passes whose surfaces "
        f"stand where the rays of others passed through{f': {names}' if names else ''}."
    )


def _slides(record: PassesRecord) -> bool:
    return any(name.startswith("shift") for row in record.passes for name in row.free)


def _certain(certainty: Certainty, held: bool, slides: bool) -> Text:
    against = "the control points" if held else "the scan as a whole"
    return [
        f"Against {against}, a point’s place is certain to {mm(certainty.rms_mm)} mm RMS, and at "
        f"worst to {mm(certainty.largest_mm)} mm, near ",
        _jump(certainty.least_certain),
        ". Where it can slide, that is a guess from the usual drift." if slides else ".",
    ]


def _additions(certainty: Certainty) -> Text:
    start, end = map(_jump, certainty.loop)
    point = _jump(certainty.control_point)
    return [
        "A control point would help most near ",
        point,
        ", and a loop from ",
        start,
        " to ",
        end,
        ".",
    ]


def _jump(xyz: list[float]) -> Jump:
    return Jump(f"({place(xyz)})", xyz, xyz, SIGMA)


def _overview(record: PassesRecord, pictures: Pictures | None, adjusted: bool) -> Group:
    blocks: list[Block] = [Paragraph(record.statement)]
    if record.noise_mm > 0:
        noise = Span(f"{mm(record.noise_mm)} mm", "strong")
        within = "On flat spots, the noise within one scanner pass is "
        blocks.append(Paragraph([within, noise, ", as a standard deviation."]))
    blocks.append(Paragraph([Span("Drift. ", "strong"), _drift(record)]))
    blocks += map(Paragraph, _free_directions(record)[:_FEW])
    if adjusted and (certainty := record.certainty):
        blocks.append(Paragraph(_additions(certainty)))
    blocks += shared.maps(
        pictures, {name: {} for name in ("moved_mm", SIGMA, "drift_mm", "noise_mm")}
    )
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
    centre, gap_mm = section.centre, section.drawn_gap_mm
    where = Jump(place(centre), centre, centre, "drift_mm", reach_m=gap_mm / 1000)
    apart = f", one surface was scanned as two sheets that lie {mm(gap_mm)} mm apart."
    how = " The dashed lines mark them. The picture stretches the gap, and shows no other points."
    note = Note(["At ", where, apart, Span(how, "page")])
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
