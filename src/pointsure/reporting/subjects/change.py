"""What moved between two epochs, and how the level of detection was found."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from pointsure.changes.record import EARLIER_CLOUD, ChangedRegion, Kind, Unresolved, Volumes
from pointsure.core.errors import option
from pointsure.core.words import corners, counted, listed, percent, place, plain_mm, sentences
from pointsure.reporting.document import (
    Answer,
    Block,
    Facts,
    Group,
    Jump,
    Note,
    Pair,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.pictures.scales import DETECTED
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.subjects.shared import amount
from pointsure.reporting.words import Term
from pointsure.summaries.change import ChangeSummary

_MANY = 0.1
"""Twice the share of core points that exceed their level of detection by chance."""
_WORST = 3


def fields(results: Results) -> list[str]:
    names = ["change_mm", "lod95_mm", "significant", "change_status", "change_region"]
    return names if results.changed else []


def answer(results: Results) -> Answer | None:
    """Why no level could be learned, or why it is in doubt, the job has told in a warning."""
    if not (summary := results.changed):
        return None
    after, before = map(results.files.name, (summary.after.name, summary.before.name))
    compared: Text = [
        f"{after}, ",
        Span("compared", link="change"),
        " with the earlier one."
        if before == EARLIER_CLOUD
        else f" with the earlier scan, {before}.",
    ]
    fitted: Text = ["The two were first ", Span("registered", link="registration"), "."]
    largest = list(results.changes.items())[:_WORST]
    moved = [each for each in results.changes.items() if each[1].kind == "moved"]
    if moved and moved[0] not in largest:  # Furniture must not crowd out a wall that moved.
        largest[-1] = moved[0]
    return Answer(
        sentence=_sentence(summary),
        detail="" if summary.level.cannot_tell else _detail(summary),
        facts={"Volumes": [_totals(summary.volumes)]} if summary.volumes else {},
        rests_on=[compared, fitted] if summary.registration else [compared],
        findings=[_finding(tag, region) for tag, region in largest],
        limits=list(_limits(summary)),
        next_steps=[_next_step(summary)],
        terms=[Term.CORE_POINT, Term.DETECTION],
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (summary := results.changed):
        return
    yield Section(
        "change", "What changed", [_maps(summary, results, pictures), *_regions(summary, results)]
    )
    epochs = {"Before": summary.before, "After": summary.after}
    facts = {
        title: f"{results.files.name(epoch.name)}: {epoch.points:,} points."
        for title, epoch in epochs.items()
    }
    facts |= {"Scales": _scales(summary), "Level": _level(summary), "Points": _points(summary)}
    histograms = []
    if sizes := summary.change:
        facts["Change"] = (
            f"Median size {plain_mm(sizes.median_mm)} mm; "
            f"95th percentile {plain_mm(sizes.p95_mm)} mm."
        )
        histograms.append(shared.histogram("Change", sizes, estimated=False))
    if summary.lod95:
        histograms.append(shared.histogram("Level of detection", summary.lod95, estimated=True))
    note = Note("The method is M3C2, by Lague, Brodu and Leroux (2013).")
    terms = [Term.EPOCH, Term.NORMAL, Term.PERCENTILE]
    method = Group([Facts(facts), Pair(histograms), note], terms=terms)
    yield Section("change-method", "How change was measured", [method])


def _sentence(summary: ChangeSummary) -> str:
    if summary.level.cannot_tell:
        return "pointsure cannot tell what moved."
    counts, kinds = summary.counts, Counter(region.kind for region in summary.regions)
    unknown = "pointsure cannot tell whether the whole scene has deformed."
    if kinds:
        found = ", ".join(f"{kinds[kind]:,} {kind}" for kind in get_args(Kind) if kinds[kind])
        changed = f"{counted(len(summary.regions), 'region')} changed: {found}."
        return f"{changed} {unknown}" if summary.level.doubt else changed
    if summary.level.doubt:
        return unknown
    if summary.unresolved.reshaped_m2:
        return "Ground was reshaped, but too finely to form a region."
    if summary.unresolved.two_faced_m2:
        return "No region surely moved, but the scans saw some things from opposite sides."
    if summary.least_change_mm:
        return f"No region surely moved by over {summary.least_change_mm:g} mm."
    came_or_went = counts.appeared + counts.vanished
    if counts.significant > _MANY * counts.measured or came_or_went > _MANY * counts.total:
        return "Many core points changed, but they form no region that is sure."
    return "No region moved by more than error can explain."


def _detail(summary: ChangeSummary) -> str:
    counts = summary.counts
    detail = (
        f"{percent(counts.measured / counts.total)} of the core points are measured, and "
        f"{percent(counts.significant / max(counts.measured, 1))} of those exceed their level of "
        "detection"
    )
    if summary.lod95:
        detail += f", which is typically {plain_mm(summary.lod95.median_mm)} mm"
    detail += "." if summary.level.method == "m3c2" else ". About 5% do by chance."
    if lost_m2 := summary.unresolved.lost_m2:
        detail += f" The later scan lacks at least {amount(lost_m2)} m² of the earlier one."
    return detail


def _finding(tag: str, region: ChangedRegion) -> Text:
    what = f"{amount(region.area_m2)} m² {region.kind}"
    if region.mean_mm is not None:
        way = f" {region.direction}" if region.direction else ""
        what += f"{way} by {plain_mm(abs(region.mean_mm))} mm on average"
    if region.volume_m3 is not None:
        what += f"; {_range(abs(region.volume_m3), region.volume_u95_m3)} m³"
        what += ", partly unseen" if region.partial else ""
        what += ", perhaps only leaves" if region.leaves else ""
    return [Span(f"Region {tag}", link=f"region-{tag}"), f", near {place(region.centre)}: {what}."]


def _totals(volumes: Volumes) -> str:
    cut, fill = (
        _range(volumes.cut_m3, volumes.cut_u95_m3),
        _range(volumes.fill_m3, volumes.fill_u95_m3),
    )
    text = f"Cut {cut}, fill {fill}, net {_range(volumes.net_m3, volumes.net_u95_m3)} m³."
    return f"{text} Parts were not seen." if volumes.partial else text


def _limits(summary: ChangeSummary) -> Iterator[str]:
    if "stable_minority" in summary.level.learned_from:
        yield f"Only {percent(summary.level.stable_share)} of the site is taken for stable."
    if summary.least_change_mm and summary.regions:
        yield f"A movement under {summary.least_change_mm:g} mm forms no region."
    if unseen := summary.counts.unseen:
        yield (
            f"{percent(unseen / summary.counts.total)} of the places were not seen by both scans, "
            f"or moved by more than {summary.scales.max_depth_m:g} m."
        )
    if area_m2 := summary.unresolved.two_faced_m2:
        yield f"{amount(area_m2)} m² were seen from opposite sides, so may or may not have moved."
    if area_m2 := summary.unresolved.reshaped_m2:
        yield f"{amount(area_m2)} m² have cut and fill too close together to be measured well."
    if summary.level.method == "m3c2":
        yield "This level of detection leaves out the error that neighbours share."
    yield "A surface that slides along itself does not show."


def _next_step(summary: ChangeSummary) -> Text:
    if summary.level.cannot_tell or (summary.level.doubt and not summary.regions):
        return "Do not conclude that nothing moved. Deal with the warning, and compare them again."
    if summary.regions:
        regions = Span("each listed region", link="regions")
        return ["Look at ", regions, ", and confirm on site those that matter."]
    if summary.unresolved != Unresolved():
        return "Look on site at what could not be compared, or scan it again."
    return "If a movement under the level of detection would matter, survey more precisely."


def _maps(summary: ChangeSummary, results: Results, pictures: Pictures | None) -> Group:
    if pictures is None:
        return Group([])
    moved = {tag: each for tag, each in results.changes.items() if each.volume_m3 is not None}
    others = {tag: each for tag, each in results.changes.items() if each.kind != "moved"}
    first, movement = (
        {DETECTED: moved},
        "The first map shows the mean movement of the regions in line with each cell.",
    )
    if summary.level.cannot_tell:
        first, movement = {"change_mm": {}}, ""
    maps = shared.maps(pictures, first | {"change_status": others}, {DETECTED: "no region moved"})
    note = sentences(
        movement,
        "The second shows regions that only one epoch has, and elsewhere whether most points were "
        "measured. What vanished has no point in the later scan, so only its box shows. "
        f"Coordinates are the scan’s own ({summary.frame.horizontal_unit}).",
    )
    return Group([*maps, Note(note)], terms=[Term.EPOCH])


def _regions(summary: ChangeSummary, results: Results) -> Iterator[Group]:
    if not results.changes:
        return
    sizes = ["Area, m²", "Mean, mm", "Level, mm", "Volume, m³"]
    rows: list[list[Text]] = [
        [
            _jump(tag, number, region),
            *corners(region.min, region.max),
            region.what + (", perhaps only leaves" if region.leaves else ""),
            amount(region.area_m2),
            plain_mm(region.mean_mm),
            plain_mm(region.lod95_mm),
            _volume(region),
        ]
        for number, (tag, region) in enumerate(results.changes.items(), 1)
    ]
    notes = [
        "Movement and volume are positive along the normal, which points to the scanner where that "
        "is known, and else up. Fill is positive, and cut negative. A volume has a 95% range. East "
        "is along x, and north along y. The first region has the largest area times the square of "
        "its movement.",
        shared.first_regions(len(rows), len(summary.regions), summary, results),
    ]
    if summary.explained_groups:
        groups = counted(summary.explained_groups, "other group")
        notes.append(f"Error can explain {groups} of significant points, which are not listed.")
    blocks: list[Block] = [Table("changes", ["Region", *shared.BOX_HEADINGS, "Kind", *sizes], rows)]
    if any(region.partial for region in results.changes.values()):
        partial = (
            "* It borders on much that was not measured, so this may be only a part of the volume."
        )
        blocks.append(Note(partial))
    vectors = [
        [tag, *map(plain_mm, region.vector_mm), plain_mm(region.p99_mm)]
        for tag, region in results.changes.items()
        if region.vector_mm
    ]
    if vectors:
        headings = ["Region", *(f"Moved along {axis}, mm" for axis in "xyz"), "99% is under, mm"]
        blocks.append(Table("movements", headings, vectors))
    blocks.append(Note(sentences(*notes)))
    yield Group(blocks, "Regions, the greatest change first", "regions", [Term.NORMAL])


def _jump(tag: str, number: int, region: ChangedRegion) -> Jump:
    return Jump(
        tag,
        region.min,
        region.max,
        "" if region.kind == "moved" else "change_status",
        pinned=True,
        name=f"{tag}, {region.what}",
        only=None if region.kind == "vanished" else ("change_region", number),
        toured=True,
    )


def _volume(region: ChangedRegion) -> str:
    if region.volume_m3 is None:
        return "-"
    return f"{_range(region.volume_m3, region.volume_u95_m3)}{'*' if region.partial else ''}"


def _range(size: float, doubt: float | None) -> str:
    return f"{amount(size)} ± {amount(float(f'{doubt:.2g}'))}" if doubt else amount(size)


def _scales(summary: ChangeSummary) -> str:
    scales = summary.scales
    text = (
        f"Normals within {scales.normal_radius_m:g} m; cylinders of radius "
        f"{scales.cylinder_radius_m:g} m that run {scales.depth_m:g} m each way"
    )
    if scales.max_depth_m > scales.depth_m:
        text += f", and look up to {scales.max_depth_m:g} m away for a surface that moved further"
    if scales.max_radius_m > scales.cylinder_radius_m:
        text += f". In a gap between points they widen to {scales.max_radius_m:g} m"
    if scales.chosen:
        text += f". Chosen from the data: {listed([option(name) for name in scales.chosen])}"
    return f"{text}."


def _points(summary: ChangeSummary) -> str:
    counts = summary.counts
    states = {
        "measured": counts.measured,
        "appeared": counts.appeared,
        "vanished": counts.vanished,
        "unseen": counts.unseen,
    }
    found = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    text = f"Of {counts.total:,} core points: {found}."
    if summary.before.stations and summary.after.stations:
        return text
    return (
        f"{text} The scanner's positions are not known, so what each scan could see is estimated."
    )


def _level(summary: ChangeSummary) -> str:
    level, error_mm = summary.level, summary.level.registration_error_mm
    if level.cannot_tell:
        return "None could be learned."
    if level.method == "m3c2":
        return f"The published formula, with a registration error of {error_mm or 0:g} mm."
    points, share = f"{level.stable_points:,} points", percent(level.stable_share)
    sources = {
        "passes": f"the epochs' own scanner passes ({summary.before.passes or 'none'} before, "
        f"{summary.after.passes or 'none'} after)",
        "marked_ground": f"{points} of the ground marked as stable",
        "stable_majority": f"the stable majority ({points}, {share} of a sample)",
        "stable_minority": f"the ground that differs least ({points}, {share} of a sample)",
        "error_model": "the error model",
    }
    named = ["the spread in each cylinder", *(sources[name] for name in level.learned_from)]
    if error_mm is not None:
        named.append(f"a stated registration error of {error_mm:g} mm")
    pose = " The error of the registration is added at each place." if summary.registration else ""
    return f"Learned from {listed(named)}.{pose}"
