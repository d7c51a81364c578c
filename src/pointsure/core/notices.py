"""Progress and warnings. The library sends them here; the command line shows them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from pointsure.core.errors import PointsureWarning

Advance = Callable[[float], None]
Result = TypeVar("Result")


class Listener:
    """What a Python caller gets: Python warnings, and no progress."""

    def warn(self, message: str) -> None:
        warnings.warn(message, PointsureWarning, stacklevel=2)

    def say(self, message: str) -> None:
        pass

    @contextmanager
    def stage(self, title: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None


class _Silent(Listener):
    def warn(self, message: str) -> None:
        pass


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_record: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the block's progress and warnings to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def recording_warnings() -> Iterator[list[str]]:
    """Keep the block's warnings in a list as well, and give each only once."""
    messages: list[str] = []
    token = _record.set(messages)
    try:
        yield messages
    finally:
        _record.reset(token)


def with_warnings(function: Callable[..., Result], *arguments: Any) -> tuple[Result, list[str]]:
    """Call a function on another thread or machine, and return its warnings for the caller."""
    with listening(_Silent()), recording_warnings() as messages:
        return function(*arguments), messages


def warn(message: str) -> None:
    """Tell the user something that bears on the result."""
    record = _record.get()
    if record is not None:
        if message in record:
            return
        record.append(message)
    (_listener.get() or Listener()).warn(message)


def tell(message: str) -> None:
    """Say something about the run that does not bear on its result."""
    (_listener.get() or Listener()).say(message)


@contextmanager
def stage(title: str, total: float | None = None) -> Iterator[Advance]:
    """Mark a step of the work. Call the yielded function with each part of ``total`` done."""
    with (_listener.get() or Listener()).stage(title, total) as advance:
        yield advance
