"""The scan's own overlap: drift on the plan and over time, the passes, and the worst doubling."""

from itertools import cycle

import numpy as np

from pointsure.evidence.passes.record import STRIP_LIMITS_MM, CrossSection, PassesRecord, Timeline
from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.charts import Axis
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text.sections.passes import drift, free_directions, worst_passes

_ROWS, _LABELS = 24, 6
# Okabe and Ito's colours.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")


def _record(findings: Findings) -> PassesRecord | None:
    summary = findings.assessed or findings.adjusted
    return summary.passes if summary else None


def _fields(findings: Findings) -> list[str]:
    if findings.adjusted:
        return ["moved_mm"]
    record = _record(findings)
    noise = ["noise_mm"] if record and not np.isnan(record.noise_mm) else []
    return [*noise, "drift_mm"] if record and record.count else noise


def _timeline(timeline: Timeline) -> Entries:
    count = len(timeline.labels)
    sizes_mm = np.nan_to_num([timeline.before_mm, timeline.after_mm])
    up = Axis(0, 1.1 * float(sizes_mm.max()) or 1)
    labelled = range(0, count, -(-count // _LABELS))
    return {
        "across": [(100 * (n + 0.5) / count, timeline.labels[n][:12]) for n in labelled],
        "up": up.ticks(5),
        "width": round(100 / count, 3),
        "heights": [(up.at(before), up.at(after)) for before, after in sizes_mm.T.tolist()],
    }


def _cut(section: CrossSection, record: PassesRecord) -> Entries:
    across, up = (
        Axis(-(reach := 1.08 * max(map(abs, values), default=1)), reach)
        for values in (section.along_mm, section.before_mm + section.after_mm)
    )
    numbers, counts = np.unique(section.passes, return_counts=True)
    colours = dict(zip(numbers[np.argsort(-counts, kind="stable")].tolist(), cycle(_COLOURS)))

    def dots(places_mm: list[float]) -> list[tuple[float, float, str]]:
        points = zip(section.along_mm, places_mm, section.passes, strict=True)
        return [(across.at(x), 100 - up.at(y), colours[number]) for x, y, number in points]

    return {
        "across": across.ticks(6),
        "up": up.ticks(6),
        "panels": {"As scanned": dots(section.before_mm), "Adjusted": dots(section.after_mm)},
        "keys": [(record.passes[number].name, colours[number]) for number in sorted(colours)],
    }


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (record := _record(findings)):
        return None
    return {
        "record": record,
        "drift": drift(record),
        "free": free_directions(record)[:_LABELS],
        "rows": worst_passes(record, _ROWS),
        "pairs": record.pairs[: max(min(record.count, _ROWS), _LABELS)],
        "strips": [pair for pair in record.pairs if pair.vertical and record.airborne][:_ROWS],
        "limits": STRIP_LIMITS_MM,
        "timeline": record.timeline and _timeline(record.timeline),
        "cut": record.section and _cut(record.section, record),
    }


SECTION = Section("passes.html", _entries, _fields)
