"""Starting, following and cancelling runs. Each has a process of its own."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from pointsure.app.filled import Filled
from pointsure.app.folder import STORE, Folder, Stamp
from pointsure.app.forms import VIEW
from pointsure.app.record import ACTIVE, COPY, Run, load_runs, remove, save_run
from pointsure.app.worker import Litter, Task, work
from pointsure.core.errors import InputError, OutputError

_GRACE_S = 3.0
"""A job stops within two seconds, unless it is compiling. After this long it is killed."""
_GLANCE_S = 0.1


class Runs:
    """Jobs take turns, since each uses every core. Looking at a cloud waits for no job."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._store = folder, folder.root / STORE
        if self._store.is_symlink():
            raise InputError(f"{self._store} is a link. The app keeps its runs there: remove it.")
        self._runs = {run.id: run for run in load_runs(self._store)}
        self._cancels: dict[str, threading.Event] = {}
        self._jobs, self._views = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
        self._context, self._lock = _process_context(), threading.Lock()

    def __iter__(self) -> Iterator[Run]:
        """The latest first."""
        return iter(sorted(self._runs.values(), key=lambda run: run.started, reverse=True))

    def get(self, run_id: str) -> Run | None:
        return self._runs.get(run_id)

    def place(self, run: Run) -> Path:
        return self._store / run.id

    def start(self, filled: Filled, may_replace: Collection[str]) -> Run:
        run = Run.of(filled)
        if filled.job == VIEW:
            run.shows = self._stamps(filled)
            for old in self:
                same = (old.job, old.values, old.shows) == (VIEW, run.values, run.shows)
                if same and old.state in (*ACTIVE, "done") and not old.message:
                    return old
        try:
            self.place(run).mkdir(parents=True)
            save_run(run, self.place(run))
        except OSError as error:
            raise OutputError(
                f"The run cannot be kept in {self._store}: {error.strerror}. Start the app in a "
                "folder that has room and allows writing."
            ) from error
        self._runs[run.id], self._cancels[run.id] = run, threading.Event()
        task = Task(filled, self._folder, self.place(run), frozenset(may_replace))
        (self._views if filled.job == VIEW else self._jobs).submit(self._perform, run, task)
        return run

    def cancel(self, run: Run) -> None:
        with self._lock:
            if run.state in ACTIVE:
                self._cancels[run.id].set()
            if run.state == "waiting":
                run.state = "cancelled"
                self._save(run)

    def forget(self, run: Run) -> None:
        """Remove its record and its view. What the job wrote stays."""
        if run.state in ACTIVE:
            raise InputError("This run is still under way. Cancel it first.")
        self._runs.pop(run.id, None)
        remove(self.place(run))

    def close(self) -> None:
        for run in self:
            self.cancel(run)
        for lane in (self._jobs, self._views):
            lane.shutdown()

    def _stamps(self, filled: Filled) -> list[Stamp]:
        folder, paths = self._folder, list[Any]()
        for given in filled.inputs:
            within = folder.entries(given) if folder.place(given).is_dir() else []
            paths += [given, *folder.beside(given), *(entry.path for entry in within)]
        return [folder.stamp(path) for path in paths if folder.place(path).is_file()]

    def _perform(self, run: Run, task: Task) -> None:
        with self._lock:
            if run.state != "waiting":
                return
            run.state = "running"
        litter, start = list[Litter](), time.monotonic()
        try:
            ours, theirs = self._context.Pipe()
            with ours:
                with theirs:
                    process = self._context.Process(target=work, args=(task, theirs))
                    process.start()
                self._follow(run, process, ours, litter, start)
            process.join()
            is_cancelled = self._cancels[run.id].is_set()
            _sweep(litter, bool(process.exitcode), is_cancelled and not run.answered)
            if process.exitcode and not is_cancelled:
                run.message = _death(process.exitcode)
        except Exception as error:
            run.message = f"The job could not be started: {error}."
        self._settle(run, time.monotonic() - start)

    def _follow(
        self, run: Run, process: BaseProcess, pipe: Connection, litter: list[Litter], start: float
    ) -> None:
        """Take the job's news until its end of the pipe closes."""
        cancel, deadline = self._cancels[run.id], None
        with suppress(EOFError, OSError):
            while True:
                run.seconds = round(time.monotonic() - start, 1)
                if cancel.is_set() and deadline is None:
                    deadline = time.monotonic() + _GRACE_S
                    with suppress(OSError):  # It has just ended, and its last news still waits.
                        pipe.send("cancel")
                if deadline and time.monotonic() > deadline:
                    process.kill()
                if not pipe.poll(_GLANCE_S):
                    continue
                if isinstance(news := pipe.recv(), Litter):
                    litter.append(news)
                else:
                    vars(run).update(news)
                    if news.keys() - {"stages", "compiles"}:
                        self._save(run)

    def _settle(self, run: Run, seconds: float) -> None:
        place = self.place(run)
        for path in [*place.glob("draft-*"), *([] if run.scenes else [place / COPY])]:
            remove(path)
        run.stages, run.seconds = [], round(seconds, 1)
        if run.answered and self._cancels[run.id].is_set() and not run.scenes:
            run.message = "The job had already written its files. Only its view was cancelled."
        with self._lock:
            run.state = "done" if run.answered else "failed" if run.message else "cancelled"
            self._save(run)

    def _save(self, run: Run) -> None:
        with suppress(OSError):  # With a full disk, the page still learns how the run ended.
            save_run(run, self.place(run))


def _process_context() -> Any:
    """Where forking is safe, the libraries load once, and each job starts at once."""
    # Otherwise a new Python would import whatever lies in the present folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pointsure.app.preload"])
    forkserver.ensure_running()
    return context


def _sweep(litter: list[Litter], was_killed: bool, is_unwanted: bool) -> None:
    """A job that ends by itself removes its own drafts."""
    goes = {"draft": was_killed, "finished": is_unwanted, "folder": False}
    for each in litter:
        if goes[each.kind]:
            remove(each.path)
    folders = [each.path for each in litter if each.kind == "folder"]
    for folder in sorted(folders, reverse=True) if was_killed or is_unwanted else ():
        with suppress(OSError):
            folder.rmdir()


def _death(exit_code: int) -> str:
    cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return (
        f"The job's process ended before it was done ({cause}). If the memory ran out, close other "
        "programs, or lower “Tile points”."
    )
