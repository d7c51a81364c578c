"""A document as HTML: one page for a client, or a fragment for a notebook."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pointsure._version import __version__
from pointsure.core.notices import stage
from pointsure.core.words import counted, listed, number
from pointsure.formats.source import Source
from pointsure.reporting.contents import document_of, pictured_fields
from pointsure.reporting.document import Jump, Picture, Span, Table, Text, pieces
from pointsure.reporting.pictures.axes import Axis
from pointsure.reporting.pictures.charts import histogram_columns
from pointsure.reporting.pictures.drawing import Pictures, draw_pictures
from pointsure.reporting.pictures.scales import NO_VALUE
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import files as file_jobs
from pointsure.reporting.subjects import record, view
from pointsure.reporting.words import Term
from pointsure.summaries.run import Summary
from pointsure.verdict.tally import ClassTally

_SCRIPTS = ("points.js", "camera.js", "painter.js", "sight.js", "viewer.js")
_SIMULATORS_FIELD = "true_error_mm"
_CODE = re.compile(r"(?<![\w`])`([a-z-][^`]*)`(?![\w`])")
"""Messages mark a command or an option so, for the terminal."""
_PHONE_LETTERS, _LEAST_LETTERS = 30, 7
"""What a phone has room for beside the first column, and what the narrowest column takes."""


@dataclass(frozen=True)
class Heading:
    """What the user says at the top of the page."""

    title: str | None = None
    note: str | None = None
    project: str | None = None
    client: str | None = None
    author: str | None = None


def write_page(
    results: Results, source: Source | None, path: Path, heading: Heading
) -> Pictures | None:
    """``source`` holds the output's points. It is read once, in chunks, for the pictures."""
    # Registering gives the points no field to show.
    shown = source if results.last is not results.registered else None
    pictures = _read_points(results, shown) if shown else None
    with stage("Drawing the report"):
        document = document_of(results, pictures)
        viewer = [view.section(results, pictures)] if pictures else []
        scan, *others = record.scan_names(results)
        assets = files("pointsure.reporting") / "assets"
        script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
        html = (
            _environment()
            .get_template("page.html")
            .generate(
                _context(results, on_page=True),
                kind=_kind(results),
                title=heading.title or (f"{scan} and {len(others):,} more" if others else scan),
                heading=heading,
                started=results.last.run.started,
                simulated=source is not None and _SIMULATORS_FIELD in source.template.fields,
                answer=document.answer,
                sections=[*viewer, *document.sections, *record.page_sections(results)],
                credits=list(_credits(results)),
                style=(assets / "page.css").read_text("utf-8"),
                script=script if pictures else "",
                script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        )
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(html)
    return pictures


def html_fragment(summary: Summary) -> str:
    """Return the answer and the warnings, with the tables folded away."""
    results = Results([summary])
    document = file_jobs.document_of(summary) or document_of(results)
    template = _environment().get_template("fragment.html")
    return template.render(_context(results, on_page=False), document=document)


def load_templates() -> None:
    """Compile them now, so that the first page comes sooner."""
    for name in _environment().list_templates():
        _environment().get_template(name)


def _read_points(results: Results, source: Source) -> Pictures:
    tally = ClassTally(source.template, results.recount_field) if results.recount_field else None
    pictures = draw_pictures(results, source, pictured_fields(results), tally)
    if tally:
        results.classes = tally.classes()
    return pictures


def _kind(results: Results) -> str:
    if results.last is results.registered:
        return "Registration"
    if accuracy := results.accuracy:
        if accuracy.design and accuracy.design.decides:
            return "What was built, against its design"
        return "Scan accuracy and labels" if results.labels else "Scan accuracy"
    kinds = {
        "Change between two scans": results.changed,
        "Scan coverage": results.covered,
        "Measurements of a building": results.building,
        "Test of an error model": results.validated,
        "Test of a labelling model": results.evaluation,
        "What does not belong in a scan": results.cleaned,
        "Scan adjustment": results.adjusted,
    }
    return next((kind for kind, summary in kinds.items() if summary), "Scan labels")


def _credits(results: Results) -> Iterable[str]:
    if results.training or results.validated:
        yield "The error model builds on Xu, Wysocki and Holst (2025)."
    if results.labels or results.evaluation:
        yield "NSA-MC dropout is by Qi, Yin and their co-authors."


def _context(results: Results, on_page: bool) -> dict[str, Any]:
    explained: set[Term] = set()

    def unexplained(terms: Sequence[Term]) -> list[Term]:
        new = [term for term in Term if term in terms and term not in explained]
        explained.update(new)
        return new

    warnings = dict.fromkeys(
        warning
        for run in (summary.run for summary in results.summaries)
        for warning in run.warnings
        if not (on_page and warning in run.storage_notes)  # Those stand with the files.
    )
    return {
        "on_page": on_page,
        "warnings": [results.files.in_text(warning) for warning in warnings],
        "unexplained": unexplained,
        "tolerance_mm": results.tolerance_mm,
        "tolerance_word": "least tolerance" if results.own_tolerances else "tolerance",
    }


def _words(text: Text) -> str:
    """A cell as far as it is read, for its width and for a phone's labels."""
    found = (each.text if isinstance(each, Span | Jump) else each for each in pieces(text))
    return " ".join(each for each in found if isinstance(each, str))


def _is_wide(table: Table) -> bool:
    """Whether some of its columns would be off a phone's screen."""
    columns = list(zip(*table.rows, strict=True))[1:]
    letters = (max(_LEAST_LETTERS, *(len(_words(cell)) + 1 for cell in each)) for each in columns)
    return sum(letters) > _PHONE_LETTERS


def _column_titles(table: Table) -> list[str]:
    above = ["", *(title for title, columns in table.spanning.items() for _ in range(columns))]
    titles = [_words(heading) for heading in table.headings]
    if not table.spanning:
        return titles
    return [
        f"{group}: {title}" if group else title for group, title in zip(above, titles, strict=True)
    ]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pointsure.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda part: type(part).__name__,
        "pieces": pieces,
        "words": _words,
        "split_at_code": _CODE.split,
        "column_titles": _column_titles,
        "histogram_columns": histogram_columns,
        "counted": counted,
        "listed": listed,
        "number": number,
    }
    environment.tests |= {"wide": _is_wide, "picture": lambda block: isinstance(block, Picture)}
    environment.globals |= {"version": __version__, "Axis": Axis, "NO_VALUE": NO_VALUE}
    return environment
