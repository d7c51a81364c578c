"""A job's options in a TOML file: ``settings`` reads one, and ``save_settings`` writes one."""

import glob
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from pointsure._version import __version__
from pointsure.core.errors import InputError, OutputError, option
from pointsure.core.migrations.settings import migrate_key
from pointsure.core.options import Declared, as_path
from pointsure.core.values import ByClass, CloudPairs, Clouds, File, Flag, Kind, Listed
from pointsure.jobs.options import JOBS, JobOptions, command_options

Entries = dict[str, Any]

_MOST_BYTES, _MOST_DOTS = 2**22, 2000
"""The parser needs memory by the square of the dots in a key. Those in texts do not count."""
_TEXTS = re.compile(
    r"""(?s:"{3}.*?(?:"{3,5}|$)|'{3}.*?(?:'{3,5}|$))|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*"""
)
_SECTIONS = {kind.job.replace(" ", "."): kind for kind in JOBS.values()}
_OF_THE_FILE = ("settings", "unset", "save_settings")
"""A settings file cannot name another."""


def with_settings(kind: type[JobOptions], given: Mapping[str, Any]) -> Entries:
    """Add the entries of the settings file, if one is named, for all that was not ``given``."""
    given, own = (
        {n: value for n, value in given.items() if value is not None},
        command_options(kind),
    )
    if "settings" not in given:
        return given
    path = own["settings"].check(given["settings"])
    entries = _entries(path, kind, own["unset"].check(given.get("unset", ())))
    wanted = [name for name in entries if name not in given]
    return {name: _value(path, own[name], entries[name]) for name in wanted} | given


@contextmanager
def saving_settings(options: JobOptions, arguments: Mapping[str, Any]) -> Iterator[None]:
    """Save the options if the block ends well, whatever the verdict."""
    if (path := as_path(options.save_settings)) is None:
        yield
        return
    from pointsure.core.outputs import Outputs  # The help does not wait for its locks to load.

    with Outputs([Path(options.settings)] if options.settings else []) as outputs:
        if path.parent == getattr(options, "output", None) and not path.parent.suffix:
            outputs.add_folder(path.parent)  # The job has not made its folder yet.
        outputs.add(path).write_bytes(_as_toml(path, options, arguments))
        yield


def _entries(path: Path, kind: type[JobOptions], unset: Sequence[str]) -> Entries:
    """Return the job's values: those at the top of the file, and then those of its own section."""
    sections, name = dict(_sections(path, _load(path))), kind.job.replace(" ", ".")
    top = sections.pop("")
    if sections and not top and name not in sections:
        raise InputError(f"{path} has no section [{name}], so it sets nothing here. Add one.")
    checked = {each: _by_name(path, _SECTIONS[each], table) for each, table in sections.items()}
    entries = _by_name(path, kind, top) | checked.get(name, {})
    for key in unset:
        if entries.pop(_names(kind).get(_plain_key(key), ""), None) is None:
            raise InputError(
                f"{option('unset')} names {key}, which {path} does not set. Check the spelling."
            )
    return entries


def _load(path: Path) -> Entries:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError(
                f"{path} has over {_MOST_BYTES // 2**20} MB, the limit for settings. Check that it "
                "is the right file."
            )
        text = content.decode("utf-8-sig")
        if _TEXTS.sub("", text).count(".") > _MOST_DOTS:
            raise InputError(
                f"{path} has over {_MOST_DOTS:,} dots in its keys and numbers, the limit for "
                "settings. Check that it is the right file."
            )
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it so.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write one key = value on each line, numbers with "
            "a decimal point, and text in single quotes, as in output = 'C:\\jobs\\out.laz'."
        ) from None


def _sections(path: Path, table: Entries, name: str = "") -> Iterator[tuple[str, Entries]]:
    """Yield each section by its name, and the top of the file by an empty one."""
    own = {}
    for key, value in table.items():
        inner = f"{name}.{'.'.join(key.lower().split())}".lstrip(".")
        if isinstance(value, dict) and any(f"{s}.".startswith(f"{inner}.") for s in _SECTIONS):
            yield from _sections(path, value, inner)
        else:
            own[key] = value
    if not name or name in _SECTIONS:
        yield name, own
    elif own:
        known = ", ".join(f"[{each}]" for each in _SECTIONS if each.startswith(f"{name}."))
        raise InputError(f"{path} has {min(own)} under [{name}]. Put it under one of {known}.")


def _by_name(path: Path, kind: type[JobOptions], table: Entries) -> Entries:
    names, keys = _names(kind), dict[str, str]()
    for key, value in table.items():
        if (name := names.get(_plain_key(key))) is None:
            raise _unknown(path, kind, key, isinstance(value, dict))
        if keys.setdefault(name, key) != key:
            raise InputError(f"{path} has both {keys[name]} and {key}. Delete one.")
    return {name: table[key] for name, key in keys.items()}


def _unknown(path: Path, kind: type[JobOptions], key: str, is_section: bool) -> InputError:
    takers = [f"[{name}]" for name, each in _SECTIONS.items() if _plain_key(key) in _names(each)]
    close = get_close_matches(key.lower(), list(_SECTIONS if is_section else _names(kind)), 1)
    if takers:
        advice = f"It belongs under {' or '.join(takers)}."
    elif close:
        advice = f"Did you mean {close[0]}?"
    else:
        advice = f"`pointsure {kind.job} --help` lists its options."
    return InputError(
        f"{path} has the {'section' if is_section else 'key'} {key}, which `pointsure {kind.job}` "
        f"does not know. {advice}"
    )


def _names(kind: type[JobOptions]) -> dict[str, str]:
    """The name of each option, by every key that stands for it."""
    own = [each for each in command_options(kind).values() if each.name not in _OF_THE_FILE]
    return {key: each.name for each in own for key in [*each.keys, _plain_key(each.name)]}


def _plain_key(word: str) -> str:
    return migrate_key(word.lower().replace("_", "-").removeprefix("--"))


def _value(path: Path, declared: Declared, stored: Any) -> Any:
    try:
        return declared.check(_as_given(path.parent, declared, stored))
    except InputError as error:
        raise InputError(f"{error} It is set in {path}.") from None


def _as_given(folder: Path, declared: Declared, stored: Any) -> Any:
    """Return what a caller would have passed. Paths start from the ``folder``."""
    kind = declared.option.kind
    if isinstance(kind, Flag) or (isinstance(kind, ByClass) and isinstance(stored, dict)):
        return stored
    if isinstance(kind, CloudPairs):
        nested = isinstance(stored, list) and stored and isinstance(stored[0], list)
        pairs = declared.check(stored if nested else [stored])
        return [[_path(folder, text) for text in _texts(declared, list(pair))] for pair in pairs]
    texts = _texts(declared, stored)
    if isinstance(kind, Listed):
        return texts
    if isinstance(kind, Clouds) and kind.joined:
        return [path for text in texts for path in _matches(folder, text)]
    if isinstance(kind, Clouds | File):
        if len(texts) != 1:
            raise InputError(f"{option(declared.name)} is {stored!r:.80}; give one path.")
        return texts[0] if _is_name(kind, texts[0]) else _path(folder, texts[0])
    return declared.parse(",".join(texts))


def _texts(declared: Declared, stored: Any) -> list[str]:
    items = stored if isinstance(stored, list) else [stored]
    shown = f"{option(declared.name)} is {stored!r:.80}"
    if any(type(item) not in (str, int, float) or item == "" for item in items):
        raise InputError(f"{shown}; give {declared.option.kind.wanted}, or delete the line.")
    texts = list(map(str, items))
    if any(letter < " " for text in texts if "[" not in text for letter in text):
        raise InputError(
            f"{shown}. Between double quotes, a backslash starts an escape. Use single quotes."
        )
    return texts


def _is_name(kind: Kind, value: Any) -> bool:
    return isinstance(kind, File) and isinstance(value, str) and value in kind.names


def _path(folder: Path, text: str) -> Path:
    return folder / os.path.expanduser(text)  # noqa: PTH111 (Path's raises on an unknown user)


def _matches(folder: Path, text: str) -> list[Path]:
    """Do what a shell would have done with a *."""
    pattern = str(_path(Path(), text))
    found = sorted(glob.glob(pattern, root_dir=folder)) if "*" in text else []  # noqa: PTH207
    return [folder / each for each in found or [pattern]]


def _as_toml(path: Path, options: JobOptions, arguments: Mapping[str, Any]) -> bytes:
    """Write the options that were given. The others follow as comments, with their defaults."""
    given, others = Entries(), list[str]()
    for name, each in command_options(type(options)).items():
        if name in _OF_THE_FILE:
            continue
        if name in arguments:
            value = getattr(options, name, arguments[name])
            given[each.keys[0]] = _as_stored(path.parent, each, value)
        elif isinstance(each.default, str | int | float):
            others.append(f"# {tomli_w.dumps({each.keys[0]: each.default}).strip()}")
        else:
            others.append(f"# {each.keys[0]}")
    for word in reversed(options.job.split()):
        given = {word: given}
    head = f"# Settings of pointsure {__version__}. Paths start from the folder of this file."
    # The comments stay in the job's own section, ahead of any table within it.
    own, *tables = tomli_w.dumps(given).split("\n\n")
    lines = [head, own.strip(), "", "# These were left at their defaults.", *others, "", *tables]
    try:
        return "\n".join(lines).encode()
    except UnicodeEncodeError:
        raise OutputError(f"{path} cannot hold a name that is not Unicode. Rename it.") from None


def _as_stored(folder: Path, declared: Declared, value: Any) -> Any:
    kind = declared.option.kind
    if isinstance(kind, ByClass):
        return {str(code): item for code, item in value.items()}
    if not isinstance(kind, File | Clouds | CloudPairs) or _is_name(kind, value):
        return value
    if isinstance(value, list | tuple):
        return [_as_stored(folder, declared, each) for each in value]
    if not isinstance(value, str | PathLike):
        raise InputError(
            f"{option(declared.name)} is no file, so {option('save_settings')} cannot name it. "
            "Write it to a file first."
        )
    path = Path(value)
    if not path.is_absolute():
        path = path.parent.resolve() / path.name
        if path.anchor == folder.resolve().anchor:
            path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()
