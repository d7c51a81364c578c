"""One run, in its own process. It tells the app its news as changes to the run's record."""

import gc
import os
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import pointsure
from pointsure.app.filled import Filled, field_at_fault
from pointsure.app.folder import Folder
from pointsure.app.forms import VIEW, spelling
from pointsure.app.record import Stage
from pointsure.core.errors import (
    Cancelled,
    OutputError,
    PointsureError,
    RegistrationError,
    option,
    spelling_options,
)
from pointsure.core.notices import Advance, Listener, listening, progress
from pointsure.core.threads import thread_count, use_threads

_NEWS_S = 0.1
"""A bar moves no more often than this."""


@dataclass(frozen=True)
class Task:
    filled: Filled
    folder: Folder
    place: Path
    """The run's own folder."""
    may_replace: frozenset[str]


@dataclass(frozen=True)
class Litter:
    """What the job has made, and must go if it does not end well."""

    path: Path
    kind: Literal["draft", "folder", "finished"]
    """Only a job of several steps, such as the demo, finishes a file before its end."""


class _Messenger(Listener):
    def __init__(self, task: Task, pipe: Connection) -> None:
        self._task, self._pipe, self._lock = task, pipe, threading.RLock()
        self._free = set(task.may_replace)
        self._drafts: set[Path] = set()
        self._new: set[Path] = set()
        self._stages: list[list[Any]] = []
        self._notices: list[str] = []
        self._told_at = 0.0

    def tell(self, **changes: Any) -> None:
        self._send(changes)

    def say(self, message: str) -> None:
        if message not in self._notices:
            self._notices.append(message)
            self.tell(notices=self._notices)

    warn = say

    def compiling(self) -> None:
        self.tell(compiles=True)

    def replacing(self, path: Path) -> None:
        if self._drafts & {path.absolute(), *path.absolute().parents}:
            return  # A model saves itself through a draft of its own.
        folder = self._task.folder
        name = folder.name(folder.place(path.parent) / path.name)
        folder.place(name)
        if path.is_file() and name not in self._free:
            self.tell(in_the_way=sorted({name, *self._task.may_replace}))
            raise OutputError(f"{name} exists, and this job would replace it.")
        self._free.add(name)
        if not path.exists():
            self._new.add(path.absolute())

    def renamed(self) -> None:
        for path in list(filter(Path.exists, self._new)):
            self._new.remove(path)
            self._send(Litter(path, "finished"))

    def littering(self, path: Path, only_if_empty: bool = False) -> None:
        if not only_if_empty:
            self._drafts.add(path.absolute())
        self._send(Litter(path.absolute(), "folder" if only_if_empty else "draft"))

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Advance]:
        own: list[Any] = [title, 0.0]

        def advance(amount: float) -> None:
            with self._lock:
                own[1] = min(own[1] + amount / (total or 1), 1)
                if time.monotonic() > self._told_at + _NEWS_S:
                    self._tell_stages()

        with self._lock:
            self._stages.append(own)
            self._tell_stages()
        try:
            yield advance
        finally:
            with self._lock:
                self._stages = [each for each in self._stages if each is not own]
                self._tell_stages()

    def _tell_stages(self) -> None:
        self._told_at = time.monotonic()
        self.tell(stages=[Stage(title, float(share)) for title, share in self._stages])

    def _send(self, news: object) -> None:
        with self._lock, suppress(OSError):  # If the app is gone, the job is being cancelled.
            self._pipe.send(news)


def work(task: Task, pipe: Connection) -> None:
    # Ctrl-C and a closed terminal stop the app. That cancels the job, which can then tidy up.
    for name in {"SIGINT", "SIGHUP"} & vars(signal).keys():
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    os.chdir(task.folder.root)
    cancel, messenger, filled = threading.Event(), _Messenger(task, pipe), task.filled
    threading.Thread(target=_await_cancel, args=(pipe, cancel), daemon=True).start()
    try:
        with listening(messenger), progress(cancel=cancel), spelling_options(spelling):
            _perform(task, messenger)
    except Cancelled:
        pass
    except RegistrationError as error:
        messenger.tell(message=f"Not registered: {error}", result="undecided")
    except PointsureError as error:
        at_fault = field_at_fault(filled.job, filled.values, str(error))
        messenger.tell(message=str(error), field_at_fault=at_fault)
    except MemoryError:
        with spelling_options(spelling):
            advice = f"Close other programs, or lower {option('tile_points')}."
        messenger.tell(message=f"The memory ran out. {advice}")
    except BaseException as error:  # A panic in the LAZ codec is no Exception.
        messenger.tell(message=f"Internal error: {error!r}. Please report it.")
        if os.environ.get("POINTSURE_TRACEBACK"):
            traceback.print_exc()
    gc.collect()  # A result that held its work folder removes it only then.


def _await_cancel(pipe: Connection, cancel: threading.Event) -> None:
    """The pipe also closes if the app is killed."""
    with suppress(EOFError, OSError):
        pipe.recv()
    cancel.set()


def _perform(task: Task, messenger: _Messenger) -> None:
    from pointsure.app.showing import Showing
    from pointsure.core.jit import on_compile
    from pointsure.jobs.common.run import command_line

    filled, showing = task.filled, Showing(task.folder, task.place, messenger.tell)
    if threads := filled.arguments.get("threads"):
        os.environ["RAYON_NUM_THREADS"] = str(min(threads, thread_count()))  # The LAZ codec's pool
    with on_compile(messenger.compiling):
        if filled.job == VIEW:
            showing.show_files(**filled.arguments)
            return
        command_line.set(filled.command)
        result = getattr(pointsure, filled.job)(**filled.arguments)
        with use_threads(threads):
            showing.show_result(filled.job, result)
