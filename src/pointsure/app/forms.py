"""A form for each job, made from its options. A new job or option needs no line here."""

import inspect
import re
from dataclasses import dataclass
from typing import Literal

from pointsure.app.settings import ViewOptions
from pointsure.core.options import Declared, Options, declared
from pointsure.core.values import Choice, CloudPairs, Clouds, File, Flag, Listed, Number
from pointsure.jobs.options import JOBS, Writing

Control = Literal["text", "number", "lines", "flag", "choice", "file", "clouds", "pairs", "output"]

VIEW = "view"
KINDS: dict[str, type[Options]] = {VIEW: ViewOptions, **JOBS}
LEFT_OUT = ("scheduler",)
"""A cluster is another machine."""

_TITLES = {
    VIEW: "Look at a cloud",
    "demo": "Try it on a simulated hall",
    "assess": "Check a scan's accuracy",
    "adjust": "Correct drift",
    "clean": "Clean a scan",
    "distance": "Measure distances to a reference",
    "register": "Register a scan",
    "change": "Find what moved",
    "coverage": "Find what is missing",
    "measure": "Measure floors and walls",
    "train": "Train an error model",
    "validate": "Test an error model",
    "explain": "Explain an error model",
    "features": "Compute features",
    "filter": "Filter or convert a cloud",
    "report": "Write a report for a client",
    "export": "Export to a GIS or a spreadsheet",
    "info": "Describe a file",
    "segment_train": "Train a labelling model",
    "segment_predict": "Label a cloud",
    "evaluate": "Test a labelling model",
    "audit": "Find wrong labels",
    "segment_ablate": "Repeat the labelling studies",
}
_FOR_EXPERTS = ("distance", "validate")
_LABELS = {
    "asprs_class_cm": "ASPRS class",
    "crs": "CRS",
    "geopackage": "GeoPackage",
    "iou_weight": "IoU weight",
    "lod": "Level of detection",
    "mark": "Only mark the points",
    "pair": "Scans and their references",
    "raster": "GeoTIFF",
    "register": "Register first",
    "start": "Earlier model",
    "where": "Conditions",
}
_UNITS = {"mm_per_m": "mm/m", "mm": "mm", "cm": "cm", "m": "m", "deg": "°"}
_FIRST = {
    *("reference", "check_points", "control_points", "tolerance_mm", "accuracy", "output"),
    *("spacing_mm", "quality_level", "straightedge_m", "least_change_mm", "level", "mark"),
    *("where", "title", "project", "client", "author"),
}
"""A form shows these at once, with what the job requires. The rest is folded away."""
_ALSO_FIRST = {
    "clean": ("trajectory",),
    "coverage": ("trajectory",),
    "change": ("register",),
    "export": ("raster", "geopackage", "tables"),
    "segment_predict": ("model",),
}
_HAVE, _NEED, _WRITE = "What you have", "What you need", "What to write"
_ONLY_WRITE = ("features", "filter")


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    unit: str
    help: str
    control: Control
    required: bool
    usual: str
    choices: list[str]
    several: bool
    ending: str | None
    """Of the name that the page proposes for an output. That of a folder is empty."""


@dataclass(frozen=True)
class FieldGroup:
    title: str
    folded: bool
    fields: list[FormField]


@dataclass(frozen=True)
class Form:
    job: str
    title: str
    about: list[str]
    """Paragraphs. The first is enough for a list of jobs."""
    is_main: bool
    groups: list[FieldGroup]


def form_of(job: str) -> Form:
    first: dict[str, list[FormField]] = {_HAVE: [], _NEED: [], _WRITE: []}
    folded: dict[str, list[FormField]] = {}
    for name, each in options_of(job).items():
        field = _field(job, each)
        if field.required or name in _FIRST or name in _ALSO_FIRST.get(job, ()):
            first[_WRITE if is_output(each) else _HAVE if is_path(each) else _NEED].append(field)
        else:
            folded.setdefault(each.heading, []).append(field)
    groups = [FieldGroup(title, False, fields) for title, fields in first.items() if fields]
    groups += [FieldGroup(title, True, fields) for title, fields in folded.items()]
    is_main = job == VIEW or (issubclass(KINDS[job], Writing) and job not in _FOR_EXPERTS)
    return Form(job, title_of(job), _paragraphs(inspect.getdoc(KINDS[job]) or ""), is_main, groups)


def title_of(job: str) -> str:
    return _TITLES.get(job, job.replace("_", " ").capitalize())


def options_of(job: str) -> dict[str, Declared]:
    return {name: each for name, each in declared(KINDS[job]).items() if name not in LEFT_OUT}


def is_required(job: str, option: Declared) -> bool:
    return option.required or (job in _ONLY_WRITE and option.name == "output")


def is_path(option: Declared) -> bool:
    return isinstance(option.option.kind, File | Clouds | CloudPairs)


def is_output(option: Declared) -> bool:
    kind = option.option.kind
    is_read = option.option.is_argument or option.name == "settings"
    return isinstance(kind, File) and not (kind.is_input or is_read)


def label_of(name: str) -> str:
    stem = name.removesuffix(f"_{_unit_key(name)}")
    return _LABELS.get(name, stem.replace("_", " ").capitalize())


def spelling(name: str) -> str:
    """How a message names an option in the app."""
    return f"“{label_of(name)}”"


def _unit_key(name: str) -> str:
    return next((unit for unit in _UNITS if name.endswith(f"_{unit}")), "")


def _field(job: str, each: Declared) -> FormField:
    kind = each.option.kind
    return FormField(
        name=each.name,
        label=label_of(each.name),
        unit=_UNITS.get(_unit_key(each.name), ""),
        help=each.option.help.replace("`", ""),
        control=_control(each),
        required=is_required(job, each),
        usual=each.usual,
        choices=list(kind.words) if isinstance(kind, Choice) else [],
        several=kind.repeats,
        ending=_ending(each) if each.name == "output" and not each.usual else None,
    )


def _control(each: Declared) -> Control:
    match each.option.kind:
        case Flag():
            return "flag"
        case Choice():
            return "choice"
        case Number():
            return "number"
        case Listed(separators=None):
            return "lines"
        case CloudPairs():
            return "pairs"
        case Clouds():
            return "clouds"
        case File():
            return "output" if is_output(each) else "clouds" if each.option.is_argument else "file"
    return "text"


def _ending(output: Declared) -> str | None:
    """The first that its help names."""
    if named := re.search(r" (\.\w+)", output.option.help):
        return named[1]
    return "" if "folder" in output.option.help else None


def _paragraphs(text: str) -> list[str]:
    """An exit code means nothing on a page."""
    sentences = (re.split(r"(?<=\.) ", " ".join(each.split())) for each in text.split("\n\n"))
    kept = (" ".join(s for s in each if "exit code" not in s) for each in sentences)
    return list(filter(None, kept))
