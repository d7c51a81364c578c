"""The jobs that only handle files: ``info``, ``features``, ``filter``, ``export`` and ``report``.

They have no page, and this module loads no other subject.
"""

import json
from collections.abc import Iterator
from typing import Any

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, percent
from pointsure.reporting.document import (
    Answer,
    Block,
    Document,
    Facts,
    Group,
    Section,
    Table,
    Verbatim,
)
from pointsure.summaries.files import (
    CloudInfo,
    ExportSummary,
    FeaturesSummary,
    FilterSummary,
    ModelInfo,
    ReportSummary,
)
from pointsure.summaries.run import Summary

_MOST_NAMED, _MOST_CLASSES = 20, 8
_MOST_LETTERS, _MOST_ITEMS, _MOST_DEPTH = 100, 12, 2
_FAULTS = {
    "over_tolerance": "Over the tolerance",
    "accuracy_unknown": "Neither measured nor estimated",
    "doubtful_label": "Confidence too low",
    "other_class": "Of another class",
}


def document_of(summary: Summary) -> Document | None:
    """None for the summary of any other job."""
    match summary:
        case CloudInfo():
            return _cloud(summary)
        case ModelInfo():
            return _model(summary)
        case FeaturesSummary():
            return _features(summary)
        case FilterSummary():
            return _filtered(summary)
        case ExportSummary(cloud=cloud):
            sentence = f"Exported {cloud.name}: {cloud.points:,} points."
            return Document(Answer(sentence=sentence), written=summary.written)
        case ReportSummary(jobs=jobs):
            sentence = f"The report shows the results of {', and then of '.join(jobs)}."
            return Document(Answer(sentence=sentence), written=summary.written)
    return None


def _cloud(summary: CloudInfo) -> Document:
    files = f", in {summary.files:,} files" if summary.files > 1 else ""
    facts = {
        "Triangles": [f"{summary.triangles:,}"] if summary.triangles is not None else [],
        "Dropped": [", ".join(f"{count:,} ({cause})" for cause, count in summary.dropped.items())],
        "Stations": [f"{summary.stations:,}"] if summary.stations > 1 else [],
        "Spacing": [_spacing(summary.spacing_mm)] if summary.spacing_mm is not None else [],
        "Frame": [summary.frame.statement],
        "Bounds": list(_bounds(summary)),
        "Fields": [listed(list(summary.fields), _MOST_NAMED) or "none"],
    }
    shares = {code: percent(count / summary.points) for code, count in summary.classes.items()}
    facts["Classes"] = [
        listed([f"{code} ({share})" for code, share in shares.items()], _MOST_CLASSES)
    ]
    tables: list[Block] = []
    if summary.fields:
        tables.append(Table("fields", ["Field", "Type"], list(summary.fields.items())))
    if summary.classes:
        rows = [[str(code), f"{count:,}", shares[code]] for code, count in summary.classes.items()]
        tables.append(Table("classes", ["Class", "Points", "Share"], rows))
    answer = Answer(
        sentence=f"{counted(summary.points, 'point')}, as {summary.format}{files}.", facts=facts
    )
    return Document(answer, [Section("cloud", "Contents", [Group(tables)])] if tables else [])


def _spacing(spacing_mm: float) -> str:
    decimals = 0 if spacing_mm >= 100 else 1 if spacing_mm >= 1 else 3
    return f"{spacing_mm:,.{decimals}f} mm (median, to the nearest point)"


def _bounds(summary: CloudInfo) -> Iterator[str]:
    decimals = 8 if summary.horizontal_unit == "degree" else 4
    for axis, low, high in zip("xyz", summary.min or (), summary.max or (), strict=False):
        least, most, extent = (f"{value:.{decimals}f}" for value in (low, high, high - low))
        yield f"{axis}: {least} to {most} (extent {extent})"


def _model(summary: ModelInfo) -> Document:
    manifest = {key: value for key, value in summary.manifest.items() if key != "kind"}
    entries = [f"{key}: {_value(each)}" for key, each in manifest.items()]
    answer = Answer(
        sentence=f"A pointsure model of the kind {summary.kind!r}.",
        facts={"Manifest": entries[:_MOST_ITEMS]},
    )
    outline = Verbatim("\n".join(_outline(manifest, 0)))
    return Document(answer, [Section("manifest", "The whole manifest", [Group([outline])])])


def _outline(entries: dict[str, Any], depth: int) -> Iterator[str]:
    for key, value in entries.items():
        label = "  " * depth + key.replace("\n", "\\n")
        if isinstance(value, dict) and value and depth < _MOST_DEPTH:
            yield label
            yield from _outline(value, depth + 1)
        else:
            yield f"{label}: {_value(value)}"


def _value(value: Any) -> str:
    """Long lists and deep parts are only counted. ``--json`` has them."""
    text = f"{value:.6g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | dict) and (len(value) > _MOST_ITEMS or len(text) > _MOST_LETTERS):
        return f"{len(value):,} entries"
    return text


def _features(summary: FeaturesSummary) -> Document:
    cloud = summary.cloud
    answer = Answer(
        sentence=f"Computed {counted(len(summary.names), 'feature')} at {cloud.points:,} points of "
        f"{cloud.name}.",
        facts={
            "Frame": [summary.frame.statement],
            "Features": [listed(summary.names, _MOST_NAMED)],
        },
    )
    names = Facts({"Names": ", ".join(summary.names)})
    return Document(answer, [Section("features", "Features", [Group([names])])], summary.written)


def _filtered(summary: FilterSummary) -> Document:
    total = summary.cloud.points
    limits, steps = [], []
    if summary.kept_by_estimate:
        limits.append(
            f"{summary.kept_by_estimate:,} of the kept points were not measured, but judged by "
            "their bound."
        )
    if summary.kept_uncontrolled:
        limits.append(
            f"At {summary.kept_uncontrolled:,} of the kept points, the evidence did not bound "
            "every part of the error."
        )
        steps.append(f'To leave those out, add "controlled = 1" to {option("where")}.')
    failing = [
        f"{_FAULTS.get(cause, f'Not {cause}')}: {counted(count, 'point')}"
        for cause, count in sorted(summary.failing.items(), key=lambda rule: -rule[1])
    ]
    answer = Answer(
        sentence=f"Kept {summary.kept:,} of {total:,} points ({summary.kept / max(total, 1):.1%}).",
        detail=f"Classes are from the field {summary.class_field}." if summary.class_field else "",
        facts={"Rules": failing},
        limits=limits,
        next_steps=steps,
    )
    return Document(answer, written=summary.written)
