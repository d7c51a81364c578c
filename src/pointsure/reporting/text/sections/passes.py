"""The scan's passes, their noise and their drift."""

import math
from collections.abc import Iterator

from pointsure.core.words import counted, mm, percent
from pointsure.evidence.passes.record import PassesRecord, PassRow
from pointsure.reporting.text.layout import entry, table
from pointsure.summaries.accuracy import AccuracySummary, AssessSummary
from pointsure.summaries.alignment import AdjustSummary

_ROWS = 6


def lines(summary: AccuracySummary) -> Iterator[str]:
    if isinstance(summary, AssessSummary) and summary.passes:
        yield from describe(summary.passes)


def describe(record: PassesRecord) -> Iterator[str]:
    yield entry("Passes", record.statement + " Drift was not checked." * (not record.count))
    if not math.isnan(record.noise_mm):
        yield entry("Noise", f"{mm(record.noise_mm)} mm on flat spots, as a standard deviation")
    if not record.count:
        return
    yield entry("Drift", drift(record))
    worst = worst_passes(record, _ROWS)
    rows = [[f"Pass ({len(worst)} of {record.count:,})", "Points", "Noise (mm)", "Drift (mm)"]]
    rows += [
        [row.name, percent(row.share), mm(row.noise_mm), mm(row.drift_rms_mm)] for row in worst
    ]
    yield from ["", *table(rows, "")]
    for sentence in free_directions(record)[:_ROWS]:
        yield entry("Not fixed", sentence)
    if strips := [
        (pair, pair.vertical) for pair in record.pairs if pair.vertical and record.airborne
    ]:
        rows = [["Height between strips (mm)", "Mean", "RMSDz", "Largest", "RMSDz, adjusted"]]
        for pair, found in strips[:_ROWS]:
            sizes = found.mean_mm, found.rmsd_mm, found.largest_mm, found.rmsd_after_mm
            rows.append([f"{pair.first} minus {pair.second}", *map(mm, sizes)])
        yield from ["", *table(rows, "")]


def worst_passes(record: PassesRecord, count: int) -> list[PassRow]:
    """Those that drift most, or were not checked, in their own order."""
    rows = record.passes
    ranked = sorted(range(len(rows)), key=lambda n: -_or_infinite(rows[n].drift_rms_mm))
    return [rows[number] for number in sorted(ranked[:count])]


def _or_infinite(size_mm: float) -> float:
    return math.inf if math.isnan(size_mm) else size_mm


def drift(record: PassesRecord) -> str:
    held, share = record.held_out, percent(record.checked_share)
    if not held:
        return "Drift was not checked."
    planes = f"On {held.tie_planes:,} held-out tie planes, the gap between passes"
    gaps = f"{planes} is {mm(held.before_mm)} mm"
    noise = f"Noise alone would give {mm(held.noise_mm)} mm."
    if not held.improved:
        return (
            f"{share} of the scan was checked, and no drift was found. {gaps}. Moving the passes "
            f"does not make that smaller. {noise}"
        )
    return (
        f"{mm(record.drift_rms_mm)} mm RMS, over {share} of the scan. {gaps} as scanned, and "
        f"{mm(held.after_mm)} mm once adjusted. {noise}"
    )


def free_directions(record: PassesRecord) -> list[str]:
    """A sentence for each set of directions that the overlap cannot see."""
    groups: dict[str, list[str]] = {}
    for row in record.passes:
        if row.free and not math.isnan(row.drift_rms_mm):
            groups.setdefault(", ".join(row.free), []).append(row.name)
    return [
        f"Nothing shows these motions of {_named(names, record.count)}, so none is made: {free}."
        for free, names in groups.items()
    ]


def _named(names: list[str], count: int) -> str:
    if len(names) == count:
        return "any pass"
    return f"{len(names)} passes" if len(names) > _ROWS else ", ".join(names)


def outcome(summary: AdjustSummary) -> tuple[str, str]:
    """What ``adjust`` did, and what to make of it."""
    if control := summary.control_points:
        mended = "The passes were made to agree, and the" if summary.moved else "The"
        return (
            f"{mended} scan was held to {counted(control.count, 'control point')}.",
            "Only other points can show how right it is now.",
        )
    if summary.moved:
        return (
            f"The passes were moved by {mm(summary.passes.drift_rms_mm)} mm RMS.",
            "That makes them agree with each other. Only check points can show whether the scan "
            "as a whole is right.",
        )
    if summary.passes.count:
        return "No pass was moved.", "No motion of the passes made them agree better."
    return "No pass was moved.", summary.passes.statement
