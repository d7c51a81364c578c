"""The sizes of the errors: for the scan, its parts and its classes, and where they lie."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import Literal

from pointsure.core.errors import option
from pointsure.core.fields import LOA_LIMITS_MM
from pointsure.core.words import counted, listed, mm, percent, percent_range, place, sentences
from pointsure.reporting.document import (
    Bar,
    Block,
    Card,
    Group,
    Jump,
    Note,
    Pair,
    Paragraph,
    Section,
    Span,
    Swatch,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.pictures.scales import LOA_BANDS, LOA_COLOURS
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term
from pointsure.stats.distribution import Statistics
from pointsure.stats.metrics import LEVEL
from pointsure.summaries.accuracy import AccuracySummary
from pointsure.verdict.loa import LEVELS
from pointsure.verdict.parts import Part
from pointsure.verdict.record import Verdict
from pointsure.verdict.settings import PART_KINDS
from pointsure.verdict.tally import Classes, Figures, Level

Basis = Literal["measured", "estimated"]

_BASES: tuple[Basis, ...] = ("measured", "estimated")
_MOST_PARTS = 100
_SIZE_HEADINGS = ("In mm", "Points", "Mean", "Median", "RMSE", "95th percentile", "Largest")
_MEASURED_TO = {
    "c2c": "the nearest point of the reference",
    "plane": "the reference’s local plane",
    "mesh": "the surface of the reference",
}
_REGION_BASES = {"measured": "measured", "estimated": "bound", "internal": "noise, drift"}
_VERBS = {
    "pass": ("passes", "pass"),
    "fail": ("fails", "fail"),
    "undecided": ("is undecided", "are undecided"),
}


def fields(results: Results) -> list[str]:
    if not (summary := results.accuracy):
        return []
    names = ["error_p95_mm"] if summary.figures.bound else []
    if summary.reference:
        names += ["c2c_mm", "unmatched"]
        if not results.assessed or summary.reference.method != "c2c":
            names.append("distance_mm")
    if results.tolerance_mm and (summary.reference or results.training):
        names.append("within_tolerance")
    return [*names, results.class_field] if results.class_field else names


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (summary := results.accuracy):
        return
    if parts := list(_parts(results, summary, pictures)):
        why = Paragraph(
            "A small bad part can hide in a good whole. So each part is also judged alone, and a "
            "file, strip or station that is clearly bad fails the delivery. Parts that fail come "
            "first."
        )
        yield Section("each-part", "Each part of the scan", [Group([why]), *parts])
    groups = [_sizes(results, summary), *_levels(results)]
    if summary.verdict and set(results.deciding) & set(_BASES):
        groups.append(_count(results, summary.verdict, summary.figures.points))
    if results.classes:
        groups += _by_class(results, results.classes)
    yield Section("accuracy", "Accuracy", groups)
    places = [_maps(results, summary, pictures), *_rescans(results, summary)]
    yield Section("where", "Where the error lies", [*places, *_unseen(results, summary)])


# For the answer


def card(basis: Basis, level: Level, results: Results, summary: AccuracySummary) -> Card:
    figures = {
        "95th percentile": f"{mm(level.p95_mm, results.tolerance_mm)} mm",
        "level": f"LOA{_level_reached(level)}",
    }
    notes = []
    if results.tolerance_mm:
        figures[f"within {results.limit}"] = percent(level.within_share)
        if level.points < summary.figures.points:
            notes.append("This is only a part of the scan. The result above is for the whole.")
    if results.own_tolerances:
        notes.append("The percentile and the level count all classes, judged or not.")
    return Card(basis, basis.capitalize(), counted(level.points, "point"), figures, notes)


def worst(results: Results) -> Iterator[Text]:
    for tag, region in results.rescans.items():
        size = "error" if region.basis == "measured" else "bound"
        file = f" in {results.files.in_text(region.file)}" if region.file else ""
        yield [
            Span(f"Region {tag}", link=f"region-{tag}"),
            f"{file}, near {place(region.centre)}: {counted(region.points, 'point')} with a mean "
            f"{size} of {mm(region.mean_value, results.tolerance_mm)} mm.",
        ]


def class_sentences(results: Results) -> list[str]:
    """Where classes have verdicts, only those are told, for the bare shares could promise more."""
    parts = results.accuracy.parts if results.accuracy and not results.recount_field else []
    names: dict[str, list[str]] = {result: [] for result in _VERBS}
    for part in parts:
        if part.kind == "class" and part.result:
            names[part.result].append(results.part_name(part))
    if names["pass"] or names["fail"]:
        clauses = [
            f"{listed(own)} {_VERBS[result][len(own) > 1]}" for result, own in names.items() if own
        ]
        return [f"Class by class: {'; '.join(clauses)}."]
    if names["undecided"] or results.own_tolerances or not results.classes:
        return []
    bases = [basis for basis in _BASES if basis in results.deciding]
    return classes_meeting(results, results.classes, bases)


def classes_meeting(results: Results, classes: Classes, bases: Sequence[Basis]) -> list[str]:
    """Which classes meet what: for the measured points, and for the estimated."""
    ways: dict[str, list[str]] = {}
    for basis in bases:
        levels = [
            (results.class_name(code), level)
            for code, figures in classes.figures.items()
            if (level := _level_of(figures, basis))
        ]
        if levels:
            claims = _claims(levels, results.tolerance_mm, len(levels) == len(classes.figures))
            by_bounds = not (results.tolerance_mm or levels[0][1].loa)
            ways.setdefault(claims, []).append(f"{basis} cautiously" if by_bounds else basis)
    return [f"As {' and as '.join(each)}, {claims}." for claims, each in ways.items()]


def _claims(levels: list[tuple[str, Level]], tolerance_mm: float | None, whole: bool) -> str:
    ranked: dict[int, list[str]] = {}
    for name, level in levels:
        rank = level.within_share >= LEVEL if tolerance_mm else _level_reached(level)
        ranked.setdefault(rank, []).append(name)
    clauses: list[str] = []
    for rank, names in sorted(ranked.items(), reverse=True):
        met = bool(rank) if tolerance_mm else rank in LOA_LIMITS_MM
        aim = f"{tolerance_mm:g} mm" if tolerance_mm else f"LOA{max(rank, min(LOA_LIMITS_MM))}"
        meet, do = ("meets", "does") if len(names) == 1 else ("meet", "do")
        if whole and len(ranked) == 1:
            clauses.append(f"{'every' if met else 'no'} class meets {aim}")
        elif met:
            clauses.append(f"{listed(names)} {meet} {aim}")
        elif tolerance_mm and clauses:
            clauses.append(f"{listed(names)} {do} not")
        else:
            clauses.append(f"{listed(names)} {do} not meet {aim}")
    return "; ".join(clauses)


def _level_of(figures: Figures, basis: Basis) -> Level | None:
    return figures.measured_level if basis == "measured" else figures.estimated_level


def _level_reached(level: Level) -> int:
    """Without the model there is no percentile, and the bounds give a cautious level."""
    shares = [level.shares[each] for each in LEVELS]
    cautious = (each for n, each in enumerate(LEVELS, 1) if sum(shares[:n]) >= LEVEL - 1e-9)
    return int(level.loa or next(cautious))


# Each part


def _parts(
    results: Results, summary: AccuracySummary, pictures: Pictures | None
) -> Iterator[Group]:
    for kind in PART_KINDS:
        parts = sorted((part for part in summary.parts if part.kind == kind), key=_worst_first)
        # Scanner passes and classes have tables of figures already, so theirs must say more.
        always = kind == "file" or (kind == "class" and results.own_tolerances)
        if not any(always or part.result in ("pass", "fail") for part in parts):
            continue
        title = "scanner pass" if kind == "pass" else kind
        rows = [_part_cells(part, results, summary, pictures) for part in parts[:_MOST_PARTS]]
        shown = [heading for heading in rows[0] if any(row[heading] != "-" for row in rows)]
        cells = [[row[heading] for heading in shown] for row in rows]
        blocks: list[Block] = [Table(f"each-{kind}", [title.capitalize(), *shown[1:]], cells)]
        if len(parts) > _MOST_PARTS:
            first = f"These are the first {_MOST_PARTS} of {len(parts):,}."
            blocks.append(Note(f"{first} The summary lists them all."))
        terms = [Term.PERCENTILE] if results.measured else []
        terms += [Term.BOUND] if summary.figures.bound else []
        yield Group(blocks, f"Each {title}", terms=terms)
    if summary.figures.error and any(part.result == "undecided" for part in summary.parts):
        yield Group([Note(_WIDE_RANGES)])


_WIDE_RANGES = (
    "A model is calibrated for a whole scan. So a part that is rougher than the rest cannot pass "
    "on estimates, and its range is wide."
)


def _worst_first(part: Part) -> tuple[int, float]:
    if part.result == "fail":
        return 0, part.most_share
    return 1 if part.result == "undecided" else 2, 0


def _own_points(
    part: Part, summary: AccuracySummary, pictures: Pictures | None
) -> tuple[str, int] | None:
    """The field and the value that mark a part's points, since its box may hold all the others."""
    if part.kind == "class" and summary.classes:
        return summary.classes.field, int(part.name)
    owners = pictures.owners if pictures and part.kind == "pass" else {}
    codes = ((field, code) for field, own in owners.items() for code in own.names)
    return next((each for each in codes if owners[each[0]].names[each[1]] == part.name), None)


def _part_cells(
    part: Part, results: Results, summary: AccuracySummary, pictures: Pictures | None
) -> dict[str, Text]:
    name, tolerance_mm = results.files.in_text(part.name), None
    if part.kind == "class":
        own_mm = summary.verdict.class_tolerances_mm if summary.verdict else {}
        rest_mm = summary.run.settings.get("tolerances", {}).get("general_mm")
        name, tolerance_mm = results.part_name(part), own_mm.get(int(part.name), rest_mm)
    only = _own_points(part, summary, pictures) if part.result == "fail" else None
    jump = Jump(name, part.min, part.max, name=results.part_name(part), only=only)
    return {
        "": jump if part.result == "fail" and part.min else Span(name),
        "Points": f"{part.points:,}",
        "95th percentile, mm": mm(part.p95_mm),
        "Median bound, mm": mm(part.bound_mm),
        "Tolerance, mm": mm(tolerance_mm),
        "Within tolerance": part.within if part.result else "-",
        "Verdict": Span("fail", "alarm") if part.result == "fail" else part.result or "-",
    }


# The whole scan


def _sizes(results: Results, summary: AccuracySummary) -> Group:
    figures, tolerance_mm = summary.figures, results.tolerance_mm
    blocks: list[Block] = list(_why_not_deciding(results, summary))
    histograms, terms = [], []
    if (sizes := figures.measured) and summary.reference:
        row = _size_cells("Measured distance", sizes, tolerance_mm)
        method = summary.reference.method or "c2c"
        note = f"The distance runs from a point to {_MEASURED_TO[method]}."
        if method != "c2c":
            note += (
                f" With their signs, the distances have a mean of {mm(sizes.signed_mean_mm)} mm "
                f"and a standard deviation of {mm(sizes.signed_std_mm)} mm."
            )
        blocks += [Table("sizes", _SIZE_HEADINGS, [row]), Note(note)]
        histograms.append(shared.histogram("Measured distance", sizes, False, tolerance_mm))
        terms += [Term.PERCENTILE, Term.RMS]
    if not results.trusted:
        hidden = "The model does not apply to this scan, so its estimates are not shown."
        blocks.append(Paragraph(Span(hidden, "strong")))
    elif figures.bound:
        title = (
            "Estimated 95% bound" if results.training or results.checks else "95% bound, at least"
        )
        blocks += _bounds(results, title, figures.bound, figures.error)
        histograms.append(shared.histogram(title, figures.bound, True, tolerance_mm))
        terms += [Term.BOUND] if results.training else [Term.BOUND, Term.NOISE, Term.DRIFT]
    return Group([*blocks, Pair(histograms)], terms=terms)


def _why_not_deciding(results: Results, summary: AccuracySummary) -> Iterator[Paragraph]:
    verdict, has_figures = summary.verdict, summary.figures.measured or results.training
    if not (verdict and has_figures) or set(results.deciding) & set(_BASES):
        return
    if verdict.basis == "design":
        text = (
            "These figures are of the scan’s points, with its noise and with furniture. The "
            "result above is of the elements."
        )
    elif results.deciding:
        text = (
            "These figures do not decide the result. It follows from other evidence, which can "
            "show errors that they miss."
        )
    else:
        text = "Do not rely on these figures. The warning says why."
    yield Paragraph(text, "not-deciding")


def _size_cells(title: str, sizes: Statistics, tolerance_mm: float | None = None) -> list[str]:
    middles = map(mm, (sizes.mean_mm, sizes.median_mm, sizes.rmse_mm))
    return [title, f"{sizes.points:,}", *middles, mm(sizes.p95_mm, tolerance_mm), mm(sizes.max_mm)]


def _bounds(
    results: Results, title: str, bound: Statistics, error: Statistics | None
) -> list[Block]:
    typical, rows = f"{mm(bound.median_mm)} mm", [_size_cells(title, bound)]
    if error:
        # Estimates are averages, so their extremes are not those of the errors.
        rows.insert(0, [*_size_cells("Estimated error", error)[:-2], "-", "-"])
        text = (
            "The model gives every point a likely error and a bound. For a typical point, these "
            f"are {mm(error.median_mm)} mm and {typical}."
        )
    elif results.checks:
        text = (
            f"From its noise, its drift and the check points, a typical point has a bound of "
            f"{typical}."
        )
    else:
        text = (
            f"From its noise and its drift, a typical point has a bound of at least {typical}. "
            "The true bound can only be wider."
        )
    if results.tolerance_mm:
        text += (
            " A point whose bound is a little over the tolerance is still likely to be within it. "
            "So the bounds show where to take care, and the result counts each point’s chance "
            "instead."
        )
    # A client would hold the bounds' own percentile against the tolerance.
    return [Table("bound-sizes", _SIZE_HEADINGS, rows, on_page=False), Paragraph(text, "bounds")]


def _levels(results: Results) -> Iterator[Group]:
    rows: list[list[Text]] = []
    for title, level in (("Measured", results.measured), ("Estimated", results.estimated)):
        if level:
            shares = [level.shares[band] for band in LOA_BANDS]
            bar = Bar(dict(zip(LOA_COLOURS.values(), shares, strict=True)))
            rows.append([title, *_level_cells(level, results), bar, *map(percent, shares)])
    if not rows:
        return
    bands: list[Text] = [
        [Swatch(LOA_COLOURS[band]), name, Span(limit, "aside")]
        for band, (name, limit) in LOA_BANDS.items()
    ]
    note = (
        "The bands give the share of the points in each. A level is met when the 95th percentile "
        "is within its limit."
    )
    if results.estimated:
        note += (
            " An estimated point is placed by its bound, so those bands are more cautious than "
            "the estimated level."
        )
    table = Table("levels", ["", "Points", "95th, mm", "Level", "", *bands], rows)
    terms = [Term.PERCENTILE, Term.LOA]
    yield Group([table, Note(note)], "Level of Accuracy", terms=terms)


def _level_cells(level: Level, results: Results) -> list[Text]:
    reached = f"LOA{level.loa}" if level.loa else f"LOA{_level_reached(level)}*"
    return [f"{level.points:,}", mm(level.p95_mm, results.tolerance_mm), reached]


def _count(results: Results, verdict: Verdict, points: int) -> Group:
    groups = {
        "Measured": verdict.measured,
        "Estimated, away from any reference": verdict.estimated,
        "Estimated, near the reference but unseen by it": verdict.unseen,
        "Neither measured nor estimated": verdict.not_applicable,
    }
    rows = [
        [
            title,
            f"{each.points:,}",
            "unknown" if isnan(each.within_share) else percent(each.within_share),
        ]
        for title, each in groups.items()
        if each.points
    ]
    judged = sum(group.points for group in groups.values()) or points
    total = [
        "The whole scan" if judged == points else "All the judged points",
        f"{judged:,}",
        percent_range(verdict.least_share, verdict.most_share),
    ]
    note = (
        f"The scan passes if {verdict.required_share:.0%} of its "
        f"{'points' if judged == points else 'judged points'} are within the tolerance. Each "
        "group’s share is a best estimate. The range allows for the error of the evidence, and "
        "counts a point that nothing bounds once as within the tolerance and once as outside it. "
        "The whole range must lie on one side of the limit."
    )
    table = Table("ballot", ["", "Points", f"Within {results.limit}"], rows, total)
    return Group([table, Note(note)], "How the result was reached")


def _by_class(results: Results, classes: Classes) -> Iterator[Group]:
    # The bounds of a scan alone are only a floor, so no level can be claimed by them.
    bases = [
        basis
        for basis in (_BASES if results.training else _BASES[:1])
        if any(_level_of(figures, basis) for figures in classes.figures.values())
    ]
    if not bases:
        return
    headings = ["Points", "95th, mm", "Level", *(["Within"] if results.tolerance_mm else [])]
    rows: list[list[Text]] = []
    for code, figures in classes.figures.items():
        rows.append([results.class_name(code)])
        for basis in bases:
            level = _level_of(figures, basis)
            rows[-1] += _class_cells(level, results) if level else ["-" for _ in headings]
    table = Table(
        "by-class",
        ["Class", *(heading for _ in bases for heading in headings)],
        rows,
        spanning={basis.capitalize(): len(headings) for basis in bases},
    )
    note = Note(list(_class_note(results, classes, "estimated" in bases)))
    yield Group([table, note], "By class", terms=[Term.PERCENTILE, Term.LOA])


def _class_cells(level: Level, results: Results) -> list[Text]:
    cells = _level_cells(level, results)
    if results.tolerance_mm:
        style: Literal["short"] | None = "short" if level.within_share < LEVEL else None
        cells.append(Span(percent(level.within_share), style))
    return cells


def _class_note(results: Results, classes: Classes, estimated: bool) -> Iterator[str | Span]:
    yield from ("Classes are from the field ", Span(classes.field, "code"), ".")
    if not results.class_names:
        yield f" To name them, give {option('class_names')}."
    if results.tolerance_mm:
        limit = "the class’s own tolerance" if results.own_tolerances else results.limit
        yield from (
            f" “Within” is the share within {limit}",
            Span("; ▼ marks one under 95%", "page"),
        )
        yield (
            ". A share is not a verdict, because it does not allow for unknown points or for the "
            "model’s own error."
        )
    if estimated and results.recount_field:
        late = "labels were given" if results.labelled_last else "classes were counted"
        yield (
            f" * The {late} after the estimate, so this level is judged by the bounds alone, which "
            "is cautious."
        )


# Where the error lies


def _maps(results: Results, summary: AccuracySummary, pictures: Pictures | None) -> Group:
    measured = {tag: each for tag, each in results.rescans.items() if each.basis == "measured"}
    pins = {"c2c_mm": measured}
    if results.trusted:
        pins["error_p95_mm"] = {t: each for t, each in results.rescans.items() if t not in measured}
    missing = {"error_p95_mm": "model does not apply"} if results.training else {}
    if not (summary.figures.measured or (summary.figures.bound and results.trusted)):
        return Group([Paragraph(Span("Nothing can be mapped.", "page"))])
    return Group([*shared.maps(pictures, pins, missing), *shared.maps_note(pictures, results)])


def _rescans(results: Results, summary: AccuracySummary) -> Iterator[Group]:
    if not (verdict := summary.verdict):
        return
    if not results.rescans:
        shown = verdict.least_share or verdict.most_share < 1 or verdict.basis == "internal"
        if shown and results.trusted and not (summary.design and summary.design.decides):
            none = f"No region needs a rescan: no point is known to be over {results.limit}."
            yield Group([Paragraph(none)])
        return
    in_files = any(region.file for region in results.rescans.values())
    headings = ["Region", *shared.BOX_HEADINGS, "Points over", "Share", "Mean, mm", "Basis"]
    rows = [
        [
            *shared.box_cells(tag, region),
            f"{region.points:,}",
            percent(region.share),
            mm(region.mean_value, verdict.tolerance_mm),
            _REGION_BASES[region.basis],
            *([results.files.in_text(region.file or "")] if in_files else []),
        ]
        for tag, region in results.rescans.items()
    ]
    size = "distance"
    if summary.figures.bound:
        size = "distance or bound" if summary.figures.measured else "bound"
    passing = verdict.result == "pass"
    note = sentences(
        f"Each region gathers points whose {size} is over {results.limit}"
        + (", though the scan as a whole passes." if passing else "."),
        "Worst first means by the number of such points multiplied by their mean error, so a "
        "large region can come before a small one with larger errors. “From” and “To” are the "
        "corners of the box around them. The share is of the points there, and the mean is of "
        "those that are over.",
        shared.first_regions(len(rows), len(summary.regions), summary, results),
    )
    table = Table("rescans", [*headings, "File"] if in_files else headings, rows)
    outlined = Span(" The maps outline each box.", "page")
    title = "The weakest regions" if passing else "Regions to rescan"
    yield Group([table, Note([note, outlined, shared.CLICK])], f"{title}, worst first", "regions")


def _unseen(results: Results, summary: AccuracySummary) -> Iterator[Group]:
    overlap, measured = summary.overlap, summary.figures.measured
    if not (overlap and overlap.unseen and measured):
        return
    now, then = (
        mm(size, results.tolerance_mm) for size in (measured.p95_mm, overlap.p95_with_unseen_mm)
    )
    blocks: list[Block] = [
        Paragraph(
            f"{overlap.unseen:,} points lie on surfaces that the reference seems not to have seen, "
            "so their distance is not counted. A doubled wall would look the same. Counted as "
            f"errors, they would take the measured 95th percentile from {now} to {then} mm."
        )
    ]
    if results.unseen:
        headings = ["Largest regions", *shared.BOX_HEADINGS, "Points", "Mean distance, mm"]
        rows = [
            [
                *shared.box_cells(tag, region, "unmatched"),
                f"{region.points:,}",
                mm(region.mean_value),
            ]
            for tag, region in results.unseen.items()
        ]
        blocks.append(Table("unseen", headings, rows))
    yield Group(blocks, "Near the reference, but unseen by it")
