"""The text for ``info``, ``features``, ``filter``, ``export`` and ``report``."""

import json
from collections.abc import Iterator
from typing import Any

from pointsure.reporting.text.layout import entry, paragraph, scan_entry, table, wrote
from pointsure.summaries.files import (
    CloudInfo,
    ExportSummary,
    FeaturesSummary,
    FilterSummary,
    ModelInfo,
    ReportSummary,
)

_WIDTH, _MOST_ITEMS, _MOST_DEPTH = 100, 12, 2
_FAULTS = {
    "over_tolerance": "Over the tolerance",
    "accuracy_unknown": "Neither measured nor estimated",
    "doubtful_label": "Confidence too low",
    "other_class": "Of another class",
}


def _model(summary: ModelInfo) -> Iterator[str]:
    yield f"A pointsure model of the kind {summary.kind!r}"
    yield from _outline({k: v for k, v in summary.manifest.items() if k != "kind"}, 1)


def _cloud(summary: CloudInfo) -> Iterator[str]:
    yield _entry("Format", summary.format + f" ({summary.files} files)" * (summary.files > 1))
    yield _entry("Points", f"{summary.points:,}")
    if summary.triangles is not None:
        yield _entry("Triangles", f"{summary.triangles:,}")
    for reason, count in summary.dropped.items():
        yield _entry("Dropped", f"{count:,} ({reason})")
    if summary.stations > 1:
        yield _entry("Stations", f"{summary.stations:,}")
    if summary.spacing_mm is not None:
        digits = 0 if summary.spacing_mm >= 100 else 1 if summary.spacing_mm >= 1 else 3
        yield _entry(
            "Spacing", f"{summary.spacing_mm:,.{digits}f} mm (median, to the nearest point)"
        )
    yield _entry("Frame", summary.frame.statement)
    yield _entry("Fields", ", ".join(summary.fields) or "none")
    if summary.min and summary.max:
        decimals = 8 if summary.horizontal_unit == "degree" else 4
        rows = [
            [axis, *(f"{value:.{decimals}f}" for value in (low, high, high - low))]
            for axis, low, high in zip("xyz", summary.min, summary.max, strict=True)
        ]
        yield from ["", *table([["Bounds", "Minimum", "Maximum", "Extent"], *rows], "")]
    if summary.classes:
        rows = [
            [str(code), f"{count:,}", f"{count / summary.points:.1%}"]
            for code, count in summary.classes.items()
        ]
        yield from ["", *table([["Class", "Points", "Share"], *rows], "")]


def _entry(label: str, text: str) -> str:
    return entry(label, text.replace("\n", "\\n"))


def _outline(entries: dict[str, Any], depth: int) -> Iterator[str]:
    """The manifest, with its long lists and deep parts left to ``--json``."""
    for key, value in entries.items():
        label = "  " * depth + key.replace("\n", "\\n")
        if isinstance(value, dict) and value and depth <= _MOST_DEPTH:
            yield label
            yield from _outline(value, depth + 1)
        else:
            text = (
                f"{value:.6g}"
                if isinstance(value, float)
                else json.dumps(value, ensure_ascii=False)
            )
            if isinstance(value, list | dict) and (len(value) > _MOST_ITEMS or len(text) > _WIDTH):
                text = f"{len(value):,} entries (see --json)"
            yield f"{label}: {text}"


def _described(summary: FeaturesSummary) -> Iterator[str]:
    yield scan_entry(summary.cloud, summary.frame)
    yield entry("Features", f"{len(summary.names)}: {', '.join(summary.names)}")
    yield from wrote(summary.written)


def _filtered(summary: FilterSummary) -> Iterator[str]:
    total = summary.cloud.points
    yield f"Kept {summary.kept:,} of {total:,} points ({summary.kept / max(total, 1):.1%})."
    failing = summary.failing.items()
    rows = [[_FAULTS.get(cause, f"Not {cause}"), f"{count:,}"] for cause, count in failing]
    yield from table(rows)
    if summary.class_field:
        yield f"Classes are from the field {summary.class_field}."
    if summary.kept_by_estimate:
        yield (
            f"{summary.kept_by_estimate:,} of the kept points were not measured, but judged by "
            "their bound."
        )
    if summary.kept_uncontrolled:
        yield paragraph(
            f"At {summary.kept_uncontrolled:,} of the kept points, the evidence did not bound "
            'every part of the error. To leave them out, add --where "controlled = 1".'
        )
    yield from wrote(summary.written)


def _exported(summary: ExportSummary) -> Iterator[str]:
    yield entry("Cloud", f"{summary.cloud.name}: {summary.cloud.points:,} points")
    yield from wrote(summary.written)


def _reported(summary: ReportSummary) -> Iterator[str]:
    yield entry("Report", f"It shows the results of {', and then of '.join(summary.jobs)}.")
    yield from wrote(summary.written)


TEXTS = {
    CloudInfo: _cloud,
    ModelInfo: _model,
    FeaturesSummary: _described,
    FilterSummary: _filtered,
    ExportSummary: _exported,
    ReportSummary: _reported,
}
