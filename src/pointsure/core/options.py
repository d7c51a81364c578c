"""Declaring an option once. Its flag, help, Python argument and settings key all come from this.

A group of options is a frozen dataclass whose fields are annotated with an ``Option``. A job's
options inherit from their groups. No module that declares options loads NumPy, so help is instant.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast

from pointsure.core.errors import InputError, option
from pointsure.core.values import AnyPath, ByClass, Flag, Kind, Text, Whole

Group = TypeVar("Group", bound="Options")

FLAG, TEXT = Flag(), Text()


@dataclass(frozen=True, eq=False)
class Option:
    kind: Kind
    help: str
    """Whole sentences, which hold for the command and for Python alike."""
    usual: str = ""
    """The default in words, where the value does not say it."""
    flags: tuple[str, ...] = ()
    """Its spellings in the terminal, if they are not just its name with dashes."""
    is_argument: bool = False
    """The command takes it by its place."""
    needs: str | None = None
    """Another option, without which this one is refused."""


@dataclass(frozen=True)
class Declared:
    """An option, as one job or group has it."""

    name: str
    option: Option
    default: Any
    heading: str

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (f"--{self.name.replace('_', '-')}",)

    @property
    def keys(self) -> list[str]:
        """Its spellings in a settings file."""
        return [flag.removeprefix("--") for flag in self.flags if flag.startswith("--")]

    @property
    def spelling(self) -> str:
        """As it is typed in the terminal."""
        return self.name.upper() if self.option.is_argument else self.flags[0]

    @property
    def usual(self) -> str:
        """The default as text, or nothing."""
        if self.option.usual or isinstance(self.default, bool):
            return self.option.usual
        return str(self.default) if isinstance(self.default, str | int | float | Path) else ""

    def parse(self, text: str) -> Any:
        with self._refusing(text):
            return self.option.kind.parse(text)

    def check(self, value: Any) -> Any:
        with self._refusing(value):
            return self.option.kind.check(value)

    @contextmanager
    def _refusing(self, value: Any) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, OverflowError):
            shown = str(value) if isinstance(value, Path) else value
            shown = shown[0] if isinstance(shown, list | tuple) and len(shown) == 1 else shown
            wanted = self.option.kind.wanted
            raise InputError(f"{option(self.name)} is {shown!r:.80}; give {wanted}.") from None


class Options:
    """The root of all groups. Making one checks each value, and brings it to its one form."""

    heading: ClassVar[str] = "Options"
    """The help lists the group's own options under it."""

    def __post_init__(self) -> None:
        own = declared(type(self))
        for name, each in own.items():
            value = getattr(self, name)
            if value is None and each.required:
                raise InputError(f"{option(name)} is missing. {each.option.help}")
            vars(self)[name] = each.default if value is None else each.check(value)
        for name in self.changed(type(self)):
            needed = own[name].option.needs
            if needed in own and needed not in self.changed(type(self)):
                raise InputError(
                    f"{option(name)} has no use without {option(needed)}. "
                    "Add that, or leave it out."
                )

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Make the options from arguments by name. None stands for the default."""
        own = declared(cls)
        for name in arguments.keys() - own.keys():
            close = "".join(f" Did you mean {each}?" for each in get_close_matches(name, own, 1))
            known = ", ".join(sorted(own))
            raise InputError(f"{name} is no option of this job.{close} Its options are {known}.")
        required = {name: None for name, each in own.items() if each.required}
        made = cls(**required | dict(arguments))
        vars(made)["_given"] = [name for name in own if arguments.get(name) is not None]
        return made

    def given(self, group: "type[Options]") -> dict[str, Any]:
        """The group's options that the user named, even with their default values."""
        names = vars(self).get("_given", self.changed(group))
        return {name: getattr(self, name) for name in names if name in declared(group)}

    def changed(self, group: "type[Options]") -> list[str]:
        """The names of the group's options that differ from their defaults."""
        own = declared(type(self))
        return [n for n in declared(group) if not _is_default(getattr(self, n), own[n].default)]

    def part(self, group: type[Group]) -> Group:
        """Return one group by itself. Options that this job lacks keep the group's defaults."""
        names = declared(group).keys() & declared(type(self)).keys()
        return group(**{name: getattr(self, name) for name in names})


def declared(kind: type[Options]) -> dict[str, Declared]:
    """The options of a class, by name: its own first, and then those of each group in turn."""
    return _declared(cast(Hashable, kind))


@cache
def _declared(kind: Any) -> dict[str, Declared]:
    known, found = {each.name: each for each in fields(kind)}, dict[str, Declared]()
    for owner in kind.__mro__:
        for name in vars(owner).get("__annotations__", {}):
            if name in known and (notes := getattr(known[name].type, "__metadata__", ())):
                heading = vars(owner).get("heading", Options.heading)
                found.setdefault(name, Declared(name, notes[0], known[name].default, heading))
    return found


def _is_default(value: Any, default: Any) -> bool:
    if default is None or default is MISSING:
        return value is default
    return bool(value == default)


def as_path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given)


Seed = Annotated[
    int, Option(Whole(0, 2**31 - 1), "The random seed. The same seed gives the same result.")
]
ClassFieldName = Annotated[
    str | None, Option(TEXT, "The field that holds the classes.", "label, or else classification")
]
ClassNames = Annotated[
    Mapping[int, str] | None,
    Option(ByClass(TEXT, "1=floor,2=wall"), "Names for the class codes, as in 1=floor,2=wall."),
]
