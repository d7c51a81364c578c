"""The kinds of value that options hold. Each reads typed text, and checks a Python value."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

AnyPath = str | PathLike[str]


class Kind:
    """Both methods raise a ``ValueError`` for a value that is not ``wanted``."""

    placeholder = "TEXT"
    """What stands for the value in the help."""

    @property
    def wanted(self) -> str:
        """It follows the word "give" in a message."""
        raise NotImplementedError

    @property
    def several(self) -> str:
        """The same for a list of them."""
        return "texts"

    @property
    def repeats(self) -> bool:
        """Whether the command takes the option more than once."""
        return False

    def parse(self, text: str) -> Any:
        return text

    def check(self, value: Any) -> Any:
        """Return the value in the one form that the jobs use."""
        raise NotImplementedError


class Flag(Kind):
    placeholder, wanted = "", "true or false"

    def check(self, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)


class Text(Kind):
    wanted = "a text"

    def check(self, value: Any) -> str:
        if not isinstance(value, str | Integral):
            raise ValueError
        return str(value)


@dataclass(frozen=True)
class Number(Kind):
    least: float = 0
    most: float = math.inf
    above: bool = False
    """Whether ``least`` itself is refused."""
    placeholder, noun = "NUMBER", "number"

    @property
    def wanted(self) -> str:
        return f"a {self.noun}{self._limits}"

    @property
    def several(self) -> str:
        return f"{self.noun}s{self._limits}"

    @property
    def _limits(self) -> str:
        if self.most < math.inf:
            return f" from {self.least:,} to {self.most:,}"
        if self.least == -math.inf:
            return ""
        return f" above {self.least:,}" if self.above else f" of {self.least:,} or more"

    def parse(self, text: str) -> float:
        return float(text)

    def check(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError
        if not self.least <= float(value) <= self.most or (self.above and value == self.least):
            raise ValueError
        return float(value)


class Whole(Number):
    placeholder, noun = "N", "whole number"

    def parse(self, text: str) -> int:
        return int(text)

    def check(self, value: Any) -> int:
        if super().check(value) % 1:
            raise ValueError
        return int(value)


POSITIVE = Number(above=True)
CODE = Whole(-math.inf)


@dataclass(frozen=True, eq=False)
class Choice(Kind):
    words: Sequence[str]
    synonyms: Mapping[str, str] = field(default_factory=dict)
    placeholder = "WORD"

    @property
    def wanted(self) -> str:
        return f"one of {', '.join(self.words)}"

    @property
    def several(self) -> str:
        return f"any of {', '.join(self.words)}"

    def check(self, value: Any) -> str:
        word = str(value).lower()
        if (word := self.synonyms.get(word, word)) not in self.words:
            raise ValueError
        return word


@dataclass(frozen=True)
class Listed(Kind):
    """A tuple. It may be given as one value, as a list, or as text with separators."""

    item: Kind
    example: str
    separators: str | None = r"[,;\s]"
    """A pattern. Names that may hold spaces need another."""
    most: int | None = None
    nothing: str | None = None
    """A word that stands for an empty list."""
    placeholder = "LIST"

    @property
    def wanted(self) -> str:
        count = f"up to {self.most} " if self.most else ""
        return f"{count}{self.item.several}, as in {self.example}"

    @property
    def repeats(self) -> bool:
        return self.most is None

    def check(self, value: Any) -> tuple[Any, ...]:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        items = tuple(map(self.item.check, self._items(value if several else [value])))
        if self.most and not 0 < len(items) <= self.most:
            raise ValueError
        return items

    def _items(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            if not isinstance(value, str):
                yield value
                continue
            words = re.split(self.separators, value) if self.separators else [value]
            for word in map(str.strip, words):
                if (word or not self.separators) and word.lower() != self.nothing:
                    yield self.item.parse(word)


@dataclass(frozen=True)
class ByClass(Kind):
    """A value for each class code. It may be given as a mapping, or as text such as 2=30,6=50."""

    item: Kind
    example: str
    separators: str = ","
    placeholder = "PAIRS"

    @property
    def wanted(self) -> str:
        return f"each class code once, with {self.item.wanted}, as in {self.example}"

    def check(self, value: Any) -> dict[int, Any]:
        if isinstance(value, str):
            value = re.split(self.separators, re.sub(r"\s*=\s*", "=", value))
        given = value.items() if isinstance(value, Mapping) else value
        pairs = [self._pair(each) for each in given if each not in ("", " ")]
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    def _pair(self, given: Any) -> tuple[int, Any]:
        code, item = re.split("[=:]", given, maxsplit=1) if isinstance(given, str) else given
        code = CODE.parse(code) if isinstance(code, str) else code
        item = self.item.parse(item.strip()) if isinstance(item, str) else item
        return CODE.check(code), self.item.check(item)


@dataclass(frozen=True)
class File(Kind):
    """A path. In a settings file it starts from that file's folder."""

    is_input: bool = False
    """The run then records the file's checksum, and never overwrites it."""
    or_object: bool = False
    """From Python, an array or a model may take the file's place."""
    suffixes: tuple[str, ...] = ()
    """A slip of the name must not put a page or a raster in the place of a cloud."""
    names: tuple[str, ...] = ()
    """These words stand for files that come with pointsure, and stay as they are."""
    placeholder = "PATH"

    @property
    def wanted(self) -> str:
        return f"a name that ends in {self.suffixes[0]}" if self.suffixes else "one path"

    def check(self, value: Any) -> Any:
        if not isinstance(value, str | PathLike):
            if self.or_object:
                return value
            raise ValueError
        if value == "":  # An unset variable of the shell must not stand for the present folder.
            raise ValueError
        if self.suffixes and Path(value).suffix.lower() not in self.suffixes:
            raise ValueError
        return value if value in self.names else Path(value)


INPUT_FILE, INPUT_FILE_OR_OBJECT = File(is_input=True), File(is_input=True, or_object=True)


@dataclass(frozen=True)
class Clouds(Kind):
    """Files and folders; or, from Python, points. The job opens them."""

    joined: bool = True
    placeholder, wanted = "PATH", "a cloud"

    @property
    def repeats(self) -> bool:
        return self.joined

    def check(self, value: Any) -> Any:
        value = list(value) if isinstance(value, Iterator) else value
        if any(
            isinstance(each, str) and not each
            for each in (value if isinstance(value, list | tuple) else [value])
        ):
            raise ValueError
        return value


class CloudPairs(Kind):
    placeholder = "SCAN REFERENCE"
    wanted = "pairs, as in [['scan.laz', 'reference.laz']]"

    @property
    def repeats(self) -> bool:
        return True

    def check(self, value: Any) -> list[tuple[Any, Any]]:
        pairs = list(value)
        if not pairs or not all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs):
            raise ValueError
        return [(scan, reference) for scan, reference in pairs]
