"""Running a job in a terminal: progress, warnings, errors and exit codes."""

import os
import shlex
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO

import pointsure
from pointsure.core.errors import (
    InputError,
    OutputError,
    PointsureError,
    RegistrationError,
    printable,
    spelling_options,
)
from pointsure.core.notices import Advance, Listener, listening
from pointsure.core.options import declared
from pointsure.core.threads import thread_count
from pointsure.jobs.options import JOBS, JobOptions, Printing, command_options

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_UNDECIDED, EXIT_INTERNAL, EXIT_INTERRUPTED = 1, 2, 3, 70, 130

_BY_VERDICT = {"pass": 0, "fail": EXIT_FAILED, "undecided": EXIT_UNDECIDED}
_ONLY_WRITE = ("features", "filter")
"""These jobs have no answer to print, so the command needs an output. Python keeps the points."""


class VerdictExit(SystemExit):
    """The only way to exit with 1, which scripts read as a scan that fails."""


def run_job(function: str, typed: Mapping[str, Any]) -> None:
    """Run the job with the words that were typed, print its answer, and exit by its verdict."""
    kind, terminal = JOBS[function], _Terminal(writes_once=function != "demo")
    options = command_options(kind)
    with _running(terminal), spelling_options(lambda name: _spelling(kind, name)):
        from pointsure.core.jit import on_compile
        from pointsure.jobs.common.calling import perform
        from pointsure.jobs.common.run import command_line, to_json
        from pointsure.jobs.common.settings_file import with_settings

        parsed = {n: options[n].parse(e) if isinstance(e, str) else e for n, e in typed.items()}
        arguments = with_settings(kind, parsed)
        if function in _ONLY_WRITE and "output" not in arguments:
            raise InputError("--output is missing. Name the cloud to write.")
        printing = Printing.of({name: arguments.get(name) for name in declared(Printing)})
        terminal.times_stages = printing.details
        command_line.set(shlex.join(["pointsure", *sys.argv[1:]]))
        if threads := arguments.get("threads"):
            # The LAZ codec has a pool of its own.
            os.environ["RAYON_NUM_THREADS"] = str(min(threads, thread_count()))
        with terminal.live(), on_compile(terminal.compiling):
            result = perform(getattr(pointsure, function).__wrapped__, kind, arguments)
        terminal.check()
        if printing.json:
            _print(to_json(result.summary))
        else:
            _print(result.details() if printing.details else repr(result))
    if function == "adjust" and result.summary.passes.contradicts:
        raise VerdictExit(EXIT_UNDECIDED)
    # The demo's verdict is only shown.
    if function != "demo" and (verdict := getattr(result.summary, "verdict", None)):
        raise VerdictExit(_BY_VERDICT[verdict.result])


def _spelling(kind: type[JobOptions], name: str) -> str:
    """A message may also name an option of another job: of the same family, if it can be."""
    family = [each for each in JOBS.values() if each.job.split()[:-1] == kind.job.split()[:-1]]
    jobs = map(command_options, [kind, *family, *JOBS.values()])
    return next((each[name].spelling for each in jobs if name in each), name)


class _Terminal(Listener):
    """Bars, notices and warnings, all on standard error."""

    def __init__(self, writes_once: bool) -> None:
        from rich import progress
        from rich.console import Console

        class Stderr(Console):
            def on_broken_pipe(self) -> None:
                _silence(sys.stderr)  # Nobody reads the progress, but the job goes on.

        self.console = Stderr(stderr=True, markup=False, highlight=False, emoji=False)
        self.bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=self.console,
            transient=True,
            redirect_stdout=False,
        )
        self.depth, self.compiled, self.times_stages = 0, False, False
        self._writes_once, self._interrupted, self.has_written = writes_once, False, False

    def interrupt(self, *_: object) -> None:
        """Take a signal. Once the outputs have their names, the job is done and just ends."""
        if not (self.has_written and self._writes_once):
            self._interrupted = True
            raise KeyboardInterrupt

    def check(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt

    def renamed(self) -> None:
        self.has_written = True

    def say(self, message: str) -> None:
        self.console.print(printable(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        self.say(f"Warning: {message}")

    def compiling(self) -> None:
        if not self.compiled:
            self.compiled = True
            self.say("Compiling kernels for this machine. Later runs skip this.")

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Advance]:
        task = self.bars.add_task(printable(title), total=total)
        start = time.perf_counter()
        self.depth += 1
        try:
            yield lambda amount: self.bars.advance(task, amount)
        finally:
            self.depth -= 1
            self.bars.remove_task(task)
        if self.times_stages and not self.depth:
            self.say(f"{title}: {time.perf_counter() - start:.1f} s")

    @contextmanager
    def live(self) -> Iterator[None]:
        if self.console.is_terminal:
            with self.bars:
                yield
        else:
            yield


@contextmanager
def _running(terminal: _Terminal) -> Iterator[None]:
    """Turn a job's failure into one message and an exit code."""

    def stop(message: str, code: int) -> NoReturn:
        terminal.say(message)
        raise SystemExit(code) from None

    # A batch system's stop signal must tidy up just as Ctrl-C does.
    stops = [s for s in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(s) != signal.SIG_IGN]
    before, report = (
        {each: signal.signal(each, terminal.interrupt) for each in stops},
        sys.unraisablehook,
    )

    def report_unless_interrupt(lost: Any) -> None:
        """Python drops what is raised while it closes a generator. ``check`` raises it again."""
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            report(lost)

    sys.unraisablehook = report_unless_interrupt
    try:
        with listening(terminal):
            yield
    except RegistrationError as error:
        stop(f"Not registered: {error}", EXIT_UNDECIDED)
    except PointsureError as error:
        stop(f"Error: {error}", EXIT_BAD_INPUT)
    except MemoryError:
        stop("Error: out of memory. Close other programs, or lower --tile-points.", EXIT_BAD_INPUT)
    except KeyboardInterrupt:
        left = (
            "The files that were finished are kept"
            if terminal.has_written
            else "No output was written"
        )
        stop(f"Interrupted. {left}.", EXIT_INTERRUPTED)
    except BaseException as error:  # A panic in the LAZ codec is no Exception.
        if os.environ.get("POINTSURE_TRACEBACK"):
            terminal.console.print_exception()
        advice = "Please report it; POINTSURE_TRACEBACK=1 shows where it is."
        stop(f"Internal error: {error!r}. {advice}", EXIT_INTERNAL)
    finally:
        sys.unraisablehook = report
        for number, handler in before.items():
            signal.signal(number, handler)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        _silence(sys.stdout)  # The reader has seen enough, as `head` has.
    except OSError as error:
        _silence(sys.stdout)
        raise OutputError(
            f"The job is done, but its summary cannot be printed: {error.strerror}."
        ) from error


def _silence(stream: TextIO) -> None:
    """Send a broken stream to nowhere, or Python fails again when it flushes it on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
