"""The errors that pointsure raises on purpose. Each message gives the cause and the next step."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real

_spelling: ContextVar[Callable[[str], str] | None] = ContextVar("spelling", default=None)


class PointsureError(Exception):
    """The root of every error that a user can put right."""


class InputError(PointsureError, ValueError):
    """A cloud, array or setting cannot be used as it is."""


class FieldError(InputError, KeyError):
    """A cloud has no field of that name."""

    __str__ = InputError.__str__  # KeyError's would put the message in quotes.


class RegistrationError(InputError):
    """No pose of the scan can be trusted: the best is weak, or has a rival."""


class ModelError(PointsureError):
    """A model is damaged, too new, of the wrong kind or not yet trained."""


class OutputError(PointsureError):
    """A result cannot be written where, or in the format, it was asked for."""


class SetupError(PointsureError):
    """The job needs an extra, a device or a cluster that is not there."""


class Cancelled(PointsureError):
    """The caller stopped the job. It left nothing behind."""


class PointsureWarning(UserWarning):
    """The job goes on, but its result needs a second look."""


def option(name: str, value: object = None) -> str:
    """Spell an option as the reader of a message would type it: ``--reach-m``, or ``reach_m``."""
    if spell := _spelling.get():
        return spell(name) if value is None else f"{spell(name)} {value}"
    if value is not None:
        return f"{name}={value!r}"
    return name if "_" in name else f"`{name}`"  # A single word would be lost in the sentence.


@contextmanager
def spelling_options(spell: Callable[[str], str]) -> Iterator[None]:
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}.")


def check_positive(name: str, value: float) -> None:
    if not isinstance(value, Real):
        raise InputError(f"{option(name)} is {value!r}; give a number.")
    if not 0 < value < math.inf:
        raise InputError(f"{option(name)} is {value}; give a number above 0.")


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
