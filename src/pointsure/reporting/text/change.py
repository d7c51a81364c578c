"""The summary of ``change``, for a surveyor to read. The page uses the same sentences."""

from collections import Counter
from collections.abc import Iterator

from pointsure.changes.regions import ChangedRegion
from pointsure.core.words import counted, mm, percent
from pointsure.reporting.text.layout import entry, paragraph, table, wrote
from pointsure.reporting.text.sections import registration
from pointsure.reporting.words import place
from pointsure.summaries.change import ChangeSummary, EpochRecord

_REGIONS, _MANY, _FEW = 10, 0.1, 0.01
EDGES = (
    "Areas and volumes count only the points that exceed the level of detection. Edges and corners "
    "often do not, so the true ones may be larger than a range says."
)
PARTIAL = "* It borders on much that was not measured, so this may be only a part of the volume."


def answer(summary: ChangeSummary) -> tuple[str, str]:
    """Return the answer in one sentence, and what it rests on."""
    if summary.level.cannot_tell:
        return "pointsure cannot tell what moved.", summary.level.cannot_tell
    kinds, counts = Counter[str](region.kind for region in summary.regions), summary.counts
    found = [f"{kinds[kind]:,} {kind}" for kind in ("moved", "appeared", "vanished") if kinds[kind]]
    share = counts.significant / max(counts.measured, 1)
    sentence = "No region moved by more than error can explain."
    if found:
        sentence = f"{counted(len(summary.regions), 'region')} changed: {', '.join(found)}."
    elif share > _MANY or counts.appeared + counts.vanished > _MANY * counts.total:
        sentence = "Many core points changed, but they form no region that is sure."
    detail = (
        f"{percent(counts.measured / counts.total)} of the core points are measured, and "
        f"{percent(share)} of those exceed their level of detection"
    )
    if moved := next((each for each in summary.regions if each.mean_mm is not None), None):
        size = f"{mm(abs(moved.mean_mm or 0))} mm on average, over {amount(moved.area_m2)} m²"
        detail = f"The largest region that moved did so by {size}. {detail}"
    if summary.lod95:
        detail += f", which is typically {mm(summary.lod95.median_mm)} mm"
    if summary.level.method == "m3c2":
        detail += ". That level leaves out the error that neighbours share."
    else:
        detail += ". About 5% exceed it by chance."
    if counts.unseen > _FEW * counts.total:
        detail += (
            f" {percent(counts.unseen / counts.total)} were not seen by both scans, or moved by "
            f"more than {summary.scales.max_depth_m:g} m."
        )
    if summary.level.doubt:
        unknown = "pointsure cannot tell whether the whole scene has deformed."
        return f"{sentence} {unknown}" if found else unknown, f"{summary.level.doubt} {detail}"
    return sentence, detail


def method(summary: ChangeSummary) -> dict[str, str]:
    """Return how change was measured, by topic."""
    counts, scales = summary.counts, summary.scales
    text = (
        f"Normals within {scales.normal_radius_m:g} m; cylinders of radius "
        f"{scales.cylinder_radius_m:g} m that run {scales.depth_m:g} m each way"
    )
    if scales.max_depth_m > scales.depth_m:
        text += f", and look up to {scales.max_depth_m:g} m away for a surface that moved further"
    if scales.max_radius_m > scales.cylinder_radius_m:
        text += f". In a gap between points they widen to {scales.max_radius_m:g} m"
    options = ", ".join("--" + name.replace("_", "-") for name in scales.chosen)
    statuses = ("measured", "appeared", "vanished", "unseen")
    listed = ", ".join(f"{n:,} {name}" for name in statuses if (n := getattr(counts, name)))
    inferred = not (summary.before.stations and summary.after.stations)
    return {
        "Scales": f"{text}." + f" Chosen from the data: {options}." * bool(options),
        "Level": _level(summary),
        "Points": f"Of {counts.total:,} core points: {listed}."
        + " The scanner's positions are not known, so what each scan could see is estimated."
        * inferred,
    }


def amount(value: float | None) -> str:
    """An area or a volume, to three figures."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def volume(region: ChangedRegion) -> str:
    if region.volume_m3 is None:
        return "-"
    doubt = amount(float(f"{region.volume_u95_m3:.2g}"))
    return f"{amount(region.volume_m3)} ± {doubt}" + "*" * region.partial


def _level(summary: ChangeSummary) -> str:
    level, error_mm = summary.level, summary.level.registration_error_mm
    if level.cannot_tell:
        return "None could be learned."
    if level.method == "m3c2":
        return f"The published formula, with a registration error of {error_mm or 0:g} mm."
    points = f"{level.stable_points:,} points"
    sources = {
        "passes": f"the epochs' own passes ({summary.before.passes or 'none'} before, "
        f"{summary.after.passes or 'none'} after)",
        "marked_ground": f"{points} of the ground marked as stable",
        "stable_majority": f"the stable majority ({points}, "
        f"{percent(level.stable_share)} of a sample)",
        "error_model": "the error model",
    }
    named = ["the spread in each cylinder", *(sources[name] for name in level.learned_from)]
    named += [f"a stated registration error of {error_mm:g} mm"] if error_mm is not None else []
    return f"Learned from {', '.join(named[:-1])}, and {named[-1]}."


def _epoch(epoch: EpochRecord) -> str:
    return f"{epoch.name}: {epoch.points:,} points"


def _changed(summary: ChangeSummary) -> Iterator[str]:
    yield from [entry("Before", _epoch(summary.before)), entry("After", _epoch(summary.after))]
    yield entry("Frame", summary.frame.statement)
    yield from (entry(*each) for each in method(summary).items())
    if sizes := summary.change:
        median, most = mm(sizes.median_mm), mm(sizes.p95_mm)
        yield entry("Change", f"Median size {median} mm; 95th percentile {most} mm.")
    yield from registration.lines(summary)
    if summary.regions:
        rows = [["", "Centre", "Area (m²)", "Mean (mm)", "Level (mm)", "Volume (m³)"]]
        for number, each in enumerate(summary.regions[:_REGIONS], 1):
            figures = amount(each.area_m2), mm(each.mean_mm), mm(each.lod95_mm), volume(each)
            rows.append([f"{number} {each.kind}", place(each.centre), *figures])
        yield from ["", f"Regions, largest first ({len(summary.regions):,})", *table(rows)]
        yield paragraph(EDGES)
        yield from [f"  {PARTIAL}"] * any(each.partial for each in summary.regions[:_REGIONS])
    yield from ["", entry("Result", " ".join(answer(summary))), *wrote(summary.written)]


TEXTS = {ChangeSummary: _changed}
