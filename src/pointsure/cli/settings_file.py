"""The TOML file of a command's options: reading it as a command line, and writing it."""

import glob
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from typing import Any, get_args

from pointsure._version import __version__
from pointsure.core.errors import InputError, OutputError

Entries = dict[str, Any]

_MOST_BYTES = 2**22
_PAIR = "pair"
"""The one option that takes two values at a time."""


def read_settings(
    path: Path, name: str, commands: Mapping[str, Any], unset: Iterable[str]
) -> Entries:
    """Return the values for the command ``name``, by its parameters' names.

    They are those at the top of the file, and then those of its own section. All are checked.
    """
    sections = dict(_sections(path, _load(path), commands))
    top = sections.pop("")
    if sections and not top and name not in sections:
        raise InputError(f"{path} has no section [{name}], so it sets nothing here. Add one.")
    own = {each: _by_parameter(path, each, commands, sections[each]) for each in sections}
    entries = _by_parameter(path, name, commands, top) | own.get(name, {})
    for key in unset:
        parameter = _keys(commands[name]).get(_plain_key(key))
        if parameter is None or entries.pop(parameter.name, None) is None:
            raise InputError(f"--unset names {key}, which {path} does not set. Check the spelling.")
    return entries


def as_words(path: Path, command: Any, entries: Entries) -> dict[str, list[str]]:
    """Spell each entry as it would be typed."""
    given = [each for each in command.params if each.name in entries]
    return {each.name: _words(path, command, each, entries[each.name]) for each in given}


def as_toml(path: Path, name: str, context: Any) -> bytes:
    """Write the options that were given. The others follow as comments, with their defaults."""
    given, others = list[str](), list[str]()
    for each in filter(lambda each: each.name in context.params, context.command.params):
        value = context.params[each.name]
        if context.get_parameter_source(each.name).name == "DEFAULT":
            shown = "" if value in (None, (), []) else f" = {_toml(value)}"
            others.append(f"# {_key(each)}{shown}")
            continue
        if _takes_paths(context.command, each):
            value = [_relative(p, path.parent) for p in (value if _is_list(each) else [value])]
            value = value if _is_list(each) else value[0]
        if each.name == _PAIR:
            value = list(zip(value[::2], value[1::2], strict=True))
        given.append(f"{_key(each)} = {_toml(value)}")
    head = f"# Settings of pointsure {__version__}. Paths start from the folder of this file."
    lines = [head, f"[{name}]", *given, "", "# These were left at their defaults.", *others, ""]
    try:
        return "\n".join(lines).encode()
    except UnicodeEncodeError:
        raise OutputError(f"{path} cannot hold a name that is not Unicode. Rename it.") from None


def _load(path: Path) -> Entries:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError(f"{path} is too large for settings. Check that it is the right file.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it so.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write one key = value on each line, numbers with "
            "a decimal point, and text in single quotes, as in output = 'C:\\jobs\\out.laz'."
        ) from None


def _sections(
    path: Path, table: Entries, commands: Mapping[str, Any], name: str = ""
) -> Iterator[tuple[str, Entries]]:
    """Yield each section by its command's name, and the top of the file by an empty one."""
    own = {}
    for key, value in table.items():
        inner = f"{name}.{'.'.join(key.lower().split())}".lstrip(".")
        if isinstance(value, dict) and any(f"{each}.".startswith(f"{inner}.") for each in commands):
            yield from _sections(path, value, commands, inner)
        else:
            own[key] = value
    if not name or name in commands:
        yield name, own
    elif own:
        known = ", ".join(f"[{each}]" for each in commands if each.startswith(f"{name}."))
        raise InputError(f"{path} has {min(own)} under [{name}]. Put it under one of {known}.")


def _by_parameter(path: Path, name: str, commands: Mapping[str, Any], table: Entries) -> Entries:
    keys, found = _keys(commands[name]), dict[str, str]()
    for key, value in table.items():
        if (parameter := keys.get(_plain_key(key))) is None:
            takers = [f"[{each}]" for each in commands if _plain_key(key) in _keys(commands[each])]
            kind, known = ("section", commands) if isinstance(value, dict) else ("key", keys)
            advice = [f"Did you mean {each}?" for each in get_close_matches(key.lower(), known, 1)]
            advice += [f"It belongs under {' or '.join(takers)}."] * bool(takers)
            command = f"pointsure {name.replace('.', ' ')}"
            raise InputError(
                f"{path} has the {kind} {key}, which `{command}` does not know. "
                + (advice[-1] if advice else f"`{command} --help` lists its options.")
            )
        if found.setdefault(parameter.name, key) != key:
            raise InputError(f"{path} has both {found[parameter.name]} and {key}. Delete one.")
    return {parameter: table[key] for parameter, key in found.items()}


def _words(path: Path, command: Any, parameter: Any, value: Any) -> list[str]:
    def refusal(advice: str) -> InputError:
        return InputError(f"In {path}, {_key(parameter)} is {value!r:.80}. {advice}")

    option = f"--{_key(parameter)}"
    if getattr(parameter, "is_flag", False):
        if not isinstance(value, bool):
            raise refusal("Write true or false, without quotes.")
        return [option] if value else parameter.secondary_opts[:1]
    items = value if isinstance(value, list) else [value]
    if isinstance(value, dict):
        items = [f"{key}={item}" for key, item in value.items()]
    if parameter.name == _PAIR:
        pairs = items if items and isinstance(items[0], list) else [items]
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise refusal("Write pairs, as in [['scan.laz', 'reference.laz']].")
        items = [item for pair in pairs for item in pair]
    if any(type(item) not in (str, int, float) or item == "" for item in items):
        raise refusal("Give it a number, a text or a list of them; or delete the line.")
    texts = list(map(str, items))
    if any(c < " " for text in texts for c in text if "[" not in text):
        raise refusal("Between double quotes, a backslash starts an escape. Use single quotes.")
    if _takes_paths(command, parameter):
        if len(texts) != 1 and not _is_list(parameter):
            raise refusal("Give one path.")
        patterns = _is_list(parameter) and parameter.name != _PAIR
        texts = [each for text in texts for each in _paths(text, path.parent, patterns)]
    if parameter.name == _PAIR:
        return [word for at in range(0, len(texts), 2) for word in (option, *texts[at : at + 2])]
    if parameter.param_type_name == "argument":
        return texts
    return [f"{option}={text}" for text in (texts if _is_list(parameter) else [",".join(texts)])]


def _paths(text: str, folder: Path, patterns: bool) -> list[str]:
    """Do what a shell would have done with ~ and *."""
    text = os.path.expanduser(text)  # noqa: PTH111 (Path's raises on an unknown user)
    matches = glob.glob(text, root_dir=folder) if patterns and "*" in text else []  # noqa: PTH207
    return [str(folder / each) for each in sorted(matches) or [text]]


def _relative(given: str | Path, folder: Path) -> str:
    path = Path(given)
    if not path.is_absolute():
        path = path.parent.resolve() / path.name
        if path.anchor == folder.resolve().anchor:
            path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()


def _toml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, int | float):
        return str(value).lower()
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")


def _keys(command: Any) -> dict[str, Any]:
    """Each parameter under every long spelling. A settings file cannot name another."""
    return {
        _plain_key(word): each
        for each in command.params
        for word in each.opts
        if each.expose_value and (word.startswith("--") or not word.startswith("-"))
    }


def _key(parameter: Any) -> str:
    return _plain_key(next(w for w in parameter.opts if w[:2] == "--" or w[0] != "-"))


def _plain_key(word: str) -> str:
    return word.lower().replace("_", "-").removeprefix("--")


def _is_list(parameter: Any) -> bool:
    return bool(parameter.multiple or parameter.nargs == -1)


def _takes_paths(command: Any, parameter: Any) -> bool:
    def holds_path(kind: Any) -> bool:
        return kind is Path or any(map(holds_path, get_args(kind)))

    return holds_path(signature(command.callback).parameters[parameter.name].annotation)
