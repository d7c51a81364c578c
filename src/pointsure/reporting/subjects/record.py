"""The record: the data, and how to repeat the work."""

from collections.abc import Iterator
from typing import Any

from pointsure.core.words import mm, percent, sentences
from pointsure.engine.inputs import CloudRecord
from pointsure.evidence.reference.record import ReferenceRecord
from pointsure.reporting.document import (
    Block,
    Facts,
    Group,
    Inline,
    Note,
    Paragraph,
    Section,
    Settings,
    Span,
    Table,
    Text,
    Verbatim,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.summaries.accuracy import AccuracySummary, ValidateSummary

_NOTABLE_MOVE_MM = 0.05
"""A smaller move would be printed as none."""


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if facts := dict(_facts(results)):
        yield Section("data", "Data", [Group([Facts(facts)])])


def page_sections(results: Results) -> Iterator[Section]:
    """What a client needs beside that, and the one who ran the job does not."""
    notes = dict.fromkeys(note for each in results.summaries for note in each.run.storage_notes)
    steps = [Group([_files(results), *(Note(results.files.in_text(note)) for note in notes)])]
    command = None
    for number, summary in enumerate(results.summaries, 1):
        run = summary.run
        text: list[Inline] = [Span(f"Step {number}. ", "strong")] if results.summaries[1:] else []
        started = run.started[:16].replace("T", " at ")
        text += [Span(run.job, "code"), f", with pointsure {run.version}, on {started} UTC."]
        blocks: list[Block] = [
            Paragraph(text if run.command else [*text, " It was run from Python."])
        ]
        if run.command and run.command != command:
            blocks.append(Verbatim(results.files.in_command(command := run.command)))
        settings = {name: results.files.in_text(value) for name, value in _settings(run.settings)}
        steps.append(Group([*blocks, Settings(settings)]))
    yield Section("settings", "How to repeat this", steps)


def scan_names(results: Results) -> list[str]:
    """The files of the scan. One that was given from Python has none."""
    inputs = results.summaries[0].run.inputs
    paths = [each.path for each in inputs if each.role in ("scan", "cloud", "labelled", "after")]
    unsaved = results.errors.scan.name if results.errors else "The cloud"
    return [results.files.name(path) for path in paths or [unsaved]]


def _facts(results: Results) -> Iterator[tuple[str, str]]:
    summary = results.errors
    others = results.adjusted or results.cleaned or results.covered or results.building
    if with_scan := summary or others:
        yield "Scan", _cloud(with_scan.scan, results)
    elif results.labels:
        yield "Scan", f"{scan_names(results)[0]}: {results.labels.points:,} points."
    if results.frame:
        yield "CRS and units", f"{results.frame.statement}."
    if summary and (reference := summary.reference):
        yield "Reference", _cloud(reference, results, reference.triangles)
        yield "Overlap", _overlap(summary)
        yield "Registration", _registration(reference, results)


def _cloud(cloud: CloudRecord, results: Results, triangles: int | None = None) -> str:
    size = f"{triangles:,} triangles" if triangles else f"{cloud.points:,} points"
    dropped = [f"Left out on reading: {n:,} ({cause})." for cause, n in cloud.dropped.items()]
    return sentences(f"{results.files.name(cloud.name)}: {size}.", *dropped)


def _overlap(summary: AccuracySummary | ValidateSummary) -> str:
    if isinstance(summary, ValidateSummary):
        return f"{summary.matched:,} points are measured."
    assert summary.overlap
    overlap, reach_m = summary.overlap, summary.run.settings["matching"]["reach_m"]
    return (
        f"{percent(overlap.share)}: {overlap.matched:,} points are measured. Left out of the "
        f"measured figures: {overlap.out_of_reach:,} past the reference’s rim or over {reach_m:g} "
        f"m from it, and {overlap.unseen:,} near it but unseen."
    )


def _registration(reference: ReferenceRecord, results: Results) -> str:
    check, text = reference.check, "Taken as given."
    if check.unregistered:
        text = "The scan and the reference are not registered."
    elif results.assessed and results.assessed.registration:
        text = "Found by pointsure, as given above."
    if check.realignment_mm > _NOTABLE_MOVE_MM:
        text += (
            f" The best rigid fit would move a typical point by {mm(check.realignment_mm)} mm, and "
            "take the median distance from the reference’s surface from "
            f"{mm(check.along_normal_mm)} to {mm(check.after_realignment_mm)} mm."
        )
    return text


def _files(results: Results) -> Table:
    first, *later = (summary.run for summary in results.summaries)
    files = [*first.inputs, first.output]
    handed_on = first.output.sha256 if first.output else None
    for run in later:
        files += [file for file in (*run.inputs, run.output) if file and file.sha256 != handed_on]
    rows: list[list[Text]] = [
        [results.files.name(file.path), file.role, f"{file.bytes:,}", Span(file.sha256, "code")]
        for file in files
        if file
    ]
    return Table("files", ["File", "Role", "Bytes", "SHA-256"], rows, wordy=[1, 3])


def _settings(entries: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entries.items():
        if key == "class_names":  # The tables show them.
            continue
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, _setting(value)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)
