"""A filled form: checking it, and turning it into a job's arguments and its command."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pointsure.app.folder import Folder, OutsideError
from pointsure.app.forms import (
    KINDS,
    LEFT_OUT,
    VIEW,
    is_output,
    is_path,
    is_required,
    options_of,
    spelling,
)
from pointsure.core.errors import InputError, PointsureError, option, spelling_options
from pointsure.core.options import Declared, declared
from pointsure.core.outputs import is_copc
from pointsure.core.values import CloudPairs, Flag, Listed
from pointsure.jobs.common.settings_file import with_settings
from pointsure.jobs.options import JOBS

Value = str | bool | list[str]
"""As it was typed. A list holds paths, or lines."""
WHOLE_FORM = ""
"""The name under which a message stands if it is about no one field."""


class FormError(InputError):
    def __init__(self, messages: Mapping[str, str], leaves_folder: bool = False) -> None:
        super().__init__(" ".join(messages.values()))
        self.messages, self.leaves_folder = dict(messages), leaves_folder


@dataclass(frozen=True)
class Filled:
    """Its paths start from the app's folder."""

    job: str
    values: dict[str, Value]
    arguments: dict[str, Any]
    replaces: list[str]
    """The files that its outputs may replace, as far as their names tell."""

    @property
    def command(self) -> str:
        """What repeats it in a terminal, in the app's folder."""
        if self.job == VIEW:
            return ""
        words = ["pointsure", *JOBS[self.job].job.split()]
        options = sorted(options_of(self.job).values(), key=lambda o: not o.option.is_argument)
        for each in options:
            if each.name in self.values:
                words += _words(each, self.values[each.name])
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    @property
    def inputs(self) -> list[str]:
        """The job's own clouds come first."""
        options = sorted(options_of(self.job).values(), key=lambda o: not o.option.is_argument)
        read = (each.name for each in options if is_path(each) and not is_output(each))
        return [path for name in read for path in _listed(self.values.get(name, []))]


def read_form(job: str, typed: Mapping[str, Value], folder: Folder) -> Filled:
    """Raise a ``FormError`` with a message for each field that is wrong."""
    options, faults = options_of(job), dict[str, PointsureError]()
    values, arguments, replaces = dict[str, Value](), dict[str, Any](), list[str]()

    @contextmanager
    def field(name: str) -> Iterator[None]:
        try:
            yield
        except PointsureError as error:
            faults.setdefault(name or field_at_fault(job, values, str(error)), error)

    with spelling_options(spelling):
        for name, value in typed.items():
            with field(name if name in options else WHOLE_FORM):
                if name not in options:
                    raise InputError(f"{name} is no option of this job in the app.")
                if value := _trimmed(options[name], value):
                    values[name] = value
                    arguments[name] = _argument(options[name], value)
                    replaces += _check_paths(options[name], arguments[name], folder)
        stored: dict[str, Any] = {}
        if "settings" in arguments and "settings" not in faults:
            with field("settings"):
                stored = _from_settings(job, arguments, folder)
                for name, value in stored.items():
                    replaces += _check_paths(options[name], value, folder)
        for name in options.keys() - stored.keys() - arguments.keys():
            with field(name):
                if is_required(job, options[name]):
                    raise InputError(f"{option(name)} is missing.")
                if isinstance(options[name].default, Path):
                    replaces += _check_paths(options[name], options[name].default, folder)
        if not faults:
            with field(WHOLE_FORM):
                KINDS[job].of(stored | arguments)
    if faults:
        leaves_folder = any(isinstance(each, OutsideError) for each in faults.values())
        raise FormError({name: str(error) for name, error in faults.items()}, leaves_folder)
    filled = Filled(job, values, arguments, sorted(set(replaces)))
    read = set(map(folder.place, filled.inputs))
    for name in (name for name in values if is_output(options[name])):
        if (place := folder.place(arguments[name])) in read and place.is_file():
            raise FormError({name: "An input is never overwritten. Choose another name."})
    return filled


def field_at_fault(job: str, values: Mapping[str, Value], message: str) -> str:
    """The field that a message names first: by its label, or by one of its files."""
    options = options_of(job)
    marks = [(spelling(name), name) for name in options]
    for name, value in values.items():
        if is_path(options[name]):
            marks += [(str(Path(path)), name) for path in _listed(value) if Path(path).name]
    found = [(message.find(mark), -len(mark), name) for mark, name in marks if mark in message]
    return min(found)[2] if found else WHOLE_FORM


def _listed(value: Value) -> list[str]:
    return value if isinstance(value, list) else [str(value)]


def _trimmed(each: Declared, value: Value) -> Value:
    """A field that was left empty is false. A file's name may end in a space."""
    if isinstance(each.option.kind, Flag):
        return bool(each.check(value))
    if isinstance(value, bool):
        raise InputError(f"{option(each.name)} is {value}; give {each.option.kind.wanted}.")
    if isinstance(each.option.kind, CloudPairs):
        return _listed(value) if any(value) else []
    texts = [text if is_path(each) else text.strip() for text in _listed(value) if text.strip()]
    if len(texts) > 1 and not each.option.kind.repeats:
        raise InputError(f"{option(each.name)} takes only one.")
    return texts if isinstance(value, list) else "".join(texts)


def _argument(each: Declared, value: Value) -> Any:
    kind, texts = each.option.kind, _listed(value)
    if isinstance(kind, Flag):
        return True
    if isinstance(kind, CloudPairs):
        if len(texts) % 2 or not all(texts):
            raise InputError("Each scan needs its reference. Fill in both.")
        return list(zip(texts[::2], texts[1::2], strict=True))
    given = texts if kind.repeats or isinstance(kind, Listed) else each.parse(texts[0])
    each.check(given)
    return given


def _from_settings(job: str, arguments: Mapping[str, Any], folder: Folder) -> dict[str, Any]:
    """What the settings file adds. It may name files too."""
    kind = JOBS[job]
    merged = with_settings(kind, {**arguments, "settings": folder.root / arguments["settings"]})
    stored = {name: merged[name] for name in merged if name in declared(kind).keys() - arguments}
    if refused := stored.keys() & LEFT_OUT:
        raise InputError(f"The file sets {min(refused)}, which only the command takes.")
    return stored


def _check_paths(each: Declared, value: Any, folder: Folder) -> list[str]:
    """Return the files that are in an output's way."""
    if not is_path(each):
        return []
    if isinstance(value, list | tuple):
        return [name for one in value for name in _check_paths(each, one, folder)]
    place = folder.check(value, not is_output(each))
    if not is_output(each):
        if not place.exists():
            raise InputError(f"There is no {folder.name(value)} in this folder.")
        return []
    if each.name == "work_folder" or place == folder.root:
        return []
    if place.is_dir():
        return [entry.path for entry in folder.entries(str(value)) if not entry.is_folder]
    if place.suffix and not place.parent.is_dir():
        raise InputError(f"There is no folder {folder.name(place.parent)}. Choose one that exists.")
    named = [place.parent / Path(value).name, *(folder.beside(value) if place.suffix else ())]
    if each.name == "raster" or is_copc(place):
        named.append(named[0].with_suffix(".qml"))
    return [folder.name(path) for path in named if path.is_file()]


def _words(each: Declared, value: Value) -> list[str]:
    if isinstance(each.option.kind, Flag):
        return [each.flags[0]]
    texts = _listed(value)
    if is_path(each):  # It would be taken for an option.
        texts = [f"./{text}" if text.startswith("-") else text for text in texts]
    if each.option.is_argument:
        return texts
    flag, count = each.flags[0], 2 if isinstance(each.option.kind, CloudPairs) else 1
    given = (texts[at : at + count] for at in range(0, len(texts), count))
    spelled = ([f"{flag}={own[0]}"] if own[0].startswith("-") else [flag, *own] for own in given)
    return [word for words in spelled for word in words]
