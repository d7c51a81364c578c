"""Putting the page together. Every figure on it comes from a summary, and none from the sample."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context

from pointsure._version import __version__
from pointsure.core.notices import stage
from pointsure.core.words import mm, number, percent, percent_range
from pointsure.formats.source import Source
from pointsure.reporting import words
from pointsure.reporting.file_names import FileNames
from pointsure.reporting.findings import Findings
from pointsure.reporting.markup import is_wide, label_cells, link_headings
from pointsure.reporting.pictures import charts, scales
from pointsure.reporting.pictures.drawing import Pictures, draw_pictures
from pointsure.reporting.sections import SECTIONS
from pointsure.reporting.sections.verdict import headline
from pointsure.reporting.terms import explain_terms
from pointsure.verdict.tally import ClassTally

_SCRIPTS = ("points.js", "camera.js", "painter.js", "sight.js", "viewer.js")
_SIMULATORS_FIELD = "true_error_mm"


@dataclass(frozen=True)
class Heading:
    """What the user says at the top of the page."""

    title: str | None = None
    note: str | None = None
    project: str | None = None
    client: str | None = None
    author: str | None = None


def write_page(findings: Findings, source: Source | None, path: Path, heading: Heading) -> None:
    """``source`` holds the output's points. It is read once, in chunks."""
    # Registering gives the points no field to show.
    shown = findings.summaries[-1].run.job != "register"
    pictures = _read_points(findings, source) if source and shown else None
    simulated = source is not None and _SIMULATORS_FIELD in source.template.fields
    with (
        stage("Drawing the report"),
        path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(_render(findings, pictures, heading, simulated))


def _read_points(findings: Findings, source: Source) -> Pictures:
    names = dict.fromkeys(name for section in SECTIONS for name in section.fields(findings))
    tally = ClassTally(source.template, findings.recount_field) if findings.recount_field else None
    pictures = draw_pictures(findings, source, list(names), tally)
    if tally:
        findings.classes = tally.classes()
    return pictures


def _render(
    findings: Findings, pictures: Pictures | None, heading: Heading, simulated: bool
) -> Iterator[str]:
    template, (scan_name, *others) = _environment().get_template, _input_names(findings)
    shared: dict[str, Any] = {
        "title": heading.title or scan_name + f" and {len(others)} more" * bool(others),
        "note": heading.note,
        "parties": {"Project": heading.project, "Client": heading.client, "Author": heading.author},
        "simulated": simulated,
        "names": FileNames(findings.summaries),
        "scan_name": scan_name,
        "headline": headline(findings),
        "findings": findings,
        "accuracy": findings.accuracy,
        "assessed": findings.assessed,
        "validated": findings.validated,
        "labels": findings.labels,
        "evaluation": findings.evaluation,
        "tolerance": findings.tolerance_mm,
        "pictures": pictures,
    }
    shared["parts"] = template("parts.html").make_module(shared)
    rendered = [
        template(section.template).render(shared | entries)
        for section in SECTIONS
        if (entries := section.entries(findings, pictures)) is not None
    ]
    sections, contents = link_headings(explain_terms(rendered))
    assets = files("pointsure.reporting") / "assets"
    script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    return template("page.html").generate(
        shared,
        sections=sections,
        contents=contents,
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _input_names(findings: Findings) -> list[str]:
    """The files of the scan. One that was given from Python has none."""
    inputs = findings.summaries[0].run.inputs
    paths = [each.path for each in inputs if each.role in ("scan", "cloud", "labelled", "after")]
    unsaved = findings.errors.scan.name if findings.errors else "The cloud"
    return [words.file_name(path) for path in paths or [unsaved]]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pointsure.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    shown = (
        number,
        mm,
        percent,
        percent_range,
        words.place,
        words.level_reached,
        is_wide,
        label_cells,
    )
    environment.filters |= {each.__name__: each for each in shown} | {"whole": words.count}
    environment.filters["file_name"] = pass_context(lambda page, path: page["names"].name(path))
    environment.globals |= {
        "corners": words.corners,
        "version": __version__,
        "histogram": charts.histogram,
        "Axis": charts.Axis,
        "NO_VALUE": scales.NO_VALUE,
        "LOA_BANDS": scales.LOA_BANDS,
        "LOA_COLOURS": scales.LOA_COLOURS,
        "METHOD_NAMES": words.METHOD_NAMES,
        "ERROR_SCORES": words.ERROR_SCORES,
    }
    return environment
