"""Putting the page together. Every figure on it comes from a summary, and none from the sample."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pointsure._version import __version__
from pointsure.acceptance.rounding import mm, number, percent, percent_range
from pointsure.acceptance.tally import ClassTally
from pointsure.core.notices import stage
from pointsure.formats.source import Source
from pointsure.report import words
from pointsure.report.findings import Findings
from pointsure.report.pictures import charts, scales
from pointsure.report.pictures.drawing import Pictures, draw_pictures
from pointsure.report.sections import SECTIONS
from pointsure.report.sections.verdict import headline

_SCRIPTS = ("points.js", "camera.js", "painter.js", "viewer.js")
_SIMULATORS_FIELD = "true_error_mm"


def write_page(
    findings: Findings, source: Source | None, path: Path, title: str | None, note: str | None
) -> None:
    """``source`` holds the output's points. It is read once, in chunks."""
    # Registering gives the points no field to show.
    shown = findings.summaries[-1].run.job != "register"
    pictures = _read_points(findings, source) if source and shown else None
    simulated = source is not None and _SIMULATORS_FIELD in source.template.fields
    with (
        stage("Drawing the report"),
        path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(_render(findings, pictures, title, note=note, simulated=simulated))


def _read_points(findings: Findings, source: Source) -> Pictures:
    names = dict.fromkeys(name for section in SECTIONS for name in section.fields(findings))
    tally = ClassTally(source.template, findings.recount_field) if findings.recount_field else None
    pictures = draw_pictures(findings, source, list(names), tally)
    if tally:
        findings.classes = tally.classes()
    return pictures


def _render(
    findings: Findings, pictures: Pictures | None, title: str | None, **heading: Any
) -> Iterator[str]:
    template, (scan_name, *others) = _environment().get_template, _input_names(findings)
    shared = heading | {
        "title": title or scan_name + f" and {len(others)} more" * bool(others),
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
        "parts": template("parts.html").module,
    }
    sections = (
        Markup(template(section.template).render(shared | entries))
        for section in SECTIONS
        if (entries := section.entries(findings, pictures)) is not None
    )
    assets = files("pointsure.report") / "assets"
    script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    return template("page.html").generate(
        shared,
        sections=sections,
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
        loader=PackageLoader("pointsure.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    shown = (number, mm, percent, percent_range, words.place, words.file_name, words.level_reached)
    environment.filters |= {each.__name__: each for each in shown} | {"whole": words.count}
    environment.globals |= {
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
