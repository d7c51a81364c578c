"""Conditions on a cloud's fields, as ``filter --where`` takes them. No text is run as code."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pointsure.core.arrays import Mask
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.jobs.delivery.fields import field_named

_ORDERS: dict[str, Callable[[Any, Any], Mask]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SIGN = re.compile(r"(<=|>=|==|!=|<|>|=)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan", re.IGNORECASE | re.ASCII)
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class _Comparison:
    field: str
    size_only: bool
    sign: str
    numbers: list[float]

    def holds(self, chunk: Cloud) -> Mask:
        values = chunk[self.field]
        if self.field not in chunk.fields:
            # Or else a height that was stored as 12.35 would be over 12.35, by its last bit.
            values = values.round(12 if chunk.horizontal_unit == "degree" else 7)
        if self.size_only:
            values = abs(values.astype(float) if values.dtype.kind == "i" else values)
        # Python's numbers take the field's own precision, so 0.1 equals a float32's 0.1.
        with np.errstate(over="ignore"):
            if self.sign in _ORDERS:
                return _ORDERS[self.sign](values, self.numbers[0])
            missing = np.isnan(values)
            equal = np.any([values == n if n == n else missing for n in self.numbers], axis=0)
        return ~(equal | missing) if self.sign == "!=" else equal


class Condition:
    """Comparisons joined by ``and`` and ``or``, of which ``and`` binds closer."""

    def __init__(self, text: str, template: Cloud) -> None:
        self.text = text
        self._known = [*"xyz", *(n for n, each in template.fields.items() if each.ndim == 1)]
        if len(text) > _MOST_CHARACTERS:
            raise InputError(
                f"{option('where')} has over {_MOST_CHARACTERS:,} characters. Shorten it."
            )
        self._choices = [
            [each for part in re.split(r"(?i)\sand\s", choice) for each in self._parse(part)]
            for choice in re.split(r"(?i)\sor\s", text)
        ]

    def holds(self, chunk: Cloud) -> Mask:
        each = [np.all([c.holds(chunk) for c in choice], axis=0) for choice in self._choices]
        return np.any(each, axis=0)

    def _parse(self, text: str) -> list[_Comparison]:
        words = [word.strip() for word in _SIGN.split(text)]
        if len(words) == 5 and {words[1], words[3]} <= _ORDERS.keys():
            low, sign, name, *rest = words
            turned = sign.translate(str.maketrans("<>", "><"))
            return [self._comparison(name, turned, low), self._comparison(name, *rest)]
        if len(words) != 3 or not all(words):
            raise self._refusal('Write a field, a sign and a number, in quotes: "c2c_mm <= 15".')
        if _NUMBER.fullmatch(words[0]) and words[0] not in self._known:
            words = [words[2], words[1].translate(str.maketrans("<>", "><")), words[0]]
        return [self._comparison(*words)]

    def _comparison(self, name: str, sign: str, given: str) -> _Comparison:
        size = None if name in self._known else re.fullmatch(r"(?i)abs\s*\((.*)\)", name)
        field = field_named("where", size[1].strip() if size else name, self._known)
        words = [word.strip() for word in given.split(",")]
        if not all(map(_NUMBER.fullmatch, words)):
            raise self._refusal(f"{given!r} is no number. Write it without a unit, as in 1.5.")
        if sign in _ORDERS and (len(words) > 1 or words[0].lower() == "nan"):
            raise self._refusal(f"{sign} takes one number. Write its decimals with a point: 1.5.")
        numbers = [
            int(word) if word.isdecimal() and len(word) < 20 else float(word) for word in words
        ]
        return _Comparison(field, bool(size), sign, numbers)

    def _refusal(self, advice: str) -> InputError:
        return InputError(f"{option('where')} is {self.text!r}. {advice}")
