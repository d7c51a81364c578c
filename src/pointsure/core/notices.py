"""Progress, cancelling and warnings. The library sends them here, and its caller listens."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from pointsure.core.errors import Cancelled, PointsureWarning

Advance = Callable[[float], None]
Progress = Callable[[str, float, float], object]
Result = TypeVar("Result")


class Listener:
    """What a Python caller gets: Python warnings, and no progress."""

    def warn(self, message: str) -> None:
        warnings.warn(message, PointsureWarning, stacklevel=2)

    def say(self, message: str) -> None:
        pass

    def check(self) -> None:
        """Raise ``KeyboardInterrupt`` again, if one was lost in some clean-up."""

    def replacing(self, path: Path) -> None:
        """The job means to write or remove this file, which may exist. An error refuses that."""

    def littering(self, path: Path, only_if_empty: bool = False) -> None:
        """The job has made this draft or folder, and would leave it behind if it were killed."""

    def renamed(self) -> None:
        """Some outputs have just been given their real names."""

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Advance]:
        yield lambda amount: None


class _Silent(Listener):
    def warn(self, message: str) -> None:
        pass


class _Reporter(Listener):
    def __init__(self, callback: Progress) -> None:
        self._callback = callback

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Advance]:
        done, lock = 0.0, threading.Lock()

        def advance(amount: float) -> None:
            nonlocal done
            with lock:
                done = min(done + amount, total)
                self._callback(title, done, total)

        advance(0)
        yield advance
        if done < total:
            advance(total)


_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_piece: ContextVar[Advance | None] = ContextVar("piece", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_record: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


def current_listener() -> Listener:
    return _listener.get() or Listener()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the block's progress and warnings to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(
    callback: Progress | None = None, *, cancel: threading.Event | None = None
) -> Iterator[None]:
    """Follow the jobs that run in this block, and let another thread stop them.

    ``callback(title, done, total)`` is called as each stage starts, advances and ends. It may be
    called from any of the job's threads, and one stage may lie inside another. Once ``cancel`` is
    set, the job raises ``Cancelled`` within two seconds, and leaves no file behind.
    """
    token = _cancel.set(cancel or _cancel.get())
    try:
        with listening(_Reporter(callback) if callback else current_listener()):
            yield
    finally:
        _cancel.reset(token)


def check_cancelled() -> None:
    """Call it in each round of a long loop. Stages and the thread pool call it by themselves."""
    if listener := _listener.get():
        listener.check()
    if (cancel := _cancel.get()) and cancel.is_set():
        raise Cancelled("The job was cancelled. No output was written.")


@contextmanager
def renaming() -> Iterator[None]:
    """Hold back Ctrl-C and a stop signal, so that the outputs are all old or all new."""
    check_cancelled()
    held, before = list[int](), {}
    if threading.current_thread() is threading.main_thread():
        stops = (
            each for each in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(each) is not None
        )
        before = {
            each: signal.signal(each, lambda number, _: held.append(number)) for each in stops
        }
    try:
        yield
        current_listener().renamed()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for waiting in held[:1]:
            signal.raise_signal(waiting)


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
    current_listener().warn(message)


def tell(message: str) -> None:
    """Say something about the run that does not bear on its result."""
    current_listener().say(message)


@contextmanager
def stage(title: str, total: float = 1) -> Iterator[Advance]:
    """Mark a step of the work. Call the yielded function with each part of ``total`` done."""
    check_cancelled()
    with current_listener().stage(title, total) as report:

        def advance(amount: float) -> None:
            report(amount)
            check_cancelled()

        yield advance


@contextmanager
def one_piece(advance: Advance) -> Iterator[None]:
    """The block is 1 of a stage's total, such as a tile. ``done_share`` tells how far it is."""
    left, lock = 1.0, threading.Lock()

    def take(share: float) -> None:
        nonlocal left
        with lock:
            share, left = min(share, left), max(left - share, 0)
            advance(share)

    token = _piece.set(take)
    try:
        yield
    finally:
        _piece.reset(token)
    take(1)


def done_share(share: float) -> None:
    """Say that this share of the present piece of work is done."""
    if take := _piece.get():
        take(share)
