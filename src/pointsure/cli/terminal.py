"""Running a job in a terminal: progress, warnings, errors and exit codes."""

import os
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import typer

from pointsure.cli.parsing import class_names_from
from pointsure.core.errors import (
    OutputError,
    PointsureError,
    RegistrationError,
    SettingError,
    printable,
)
from pointsure.core.notices import Advance, Listener, listening
from pointsure.core.threads import use_threads

if TYPE_CHECKING:
    from pointsure.summaries.run import Summary

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_UNDECIDED, EXIT_INTERNAL, EXIT_INTERRUPTED = 1, 2, 3, 70, 130

AnySummary = TypeVar("AnySummary", bound="Summary")


class _Terminal(Listener):
    """Bars on a terminal, and a line for each step in a log. Both go to standard error."""

    def __init__(self) -> None:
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
        self.depth, self.compiled = 0, False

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
        if not self.depth:
            self.say(f"{title}: {time.perf_counter() - start:.1f} s")

    @contextmanager
    def live(self) -> Iterator[None]:
        if self.console.is_terminal:
            with self.bars:
                yield
        else:
            yield


@contextmanager
def running(threads: int | None = None) -> Iterator[None]:
    """Show a job's progress, and turn its failure into one message and an exit code."""
    terminal = _Terminal()
    # A batch system's stop signal must tidy up just as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from pointsure.core.jit import on_compile
        from pointsure.jobs.common.run import command_line

        command_line.set(shlex.join(["pointsure", *sys.argv[1:]]))
        if threads:
            os.environ["RAYON_NUM_THREADS"] = str(threads)  # The LAZ codec's own pool.
        with (
            terminal.live(),
            listening(terminal),
            use_threads(threads),
            on_compile(terminal.compiling),
        ):
            yield
    except SettingError as error:
        name, rest = str(error).split(" ", 1)
        terminal.say(f"Error: --{name.replace('_', '-')} {rest}")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except RegistrationError as error:
        terminal.say(f"Not registered: {error}")
        raise typer.Exit(EXIT_UNDECIDED) from None
    except PointsureError as error:
        terminal.say(f"Error: {error}")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except MemoryError:
        terminal.say("Error: out of memory. Close other programs, or lower --tile-points.")
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except KeyboardInterrupt:
        terminal.say("Interrupted. No output was written.")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    except BaseException as error:  # A panic in the LAZ codec is no Exception.
        if os.environ.get("POINTSURE_TRACEBACK"):
            terminal.console.print_exception()
        terminal.say(
            f"Internal error: {error!r}. Please report it; POINTSURE_TRACEBACK=1 shows where it is."
        )
        raise typer.Exit(EXIT_INTERNAL) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def run_job(
    job: Callable[[], AnySummary],
    as_json: bool,
    threads: int | None = None,
) -> AnySummary:
    """Run a job, and print its summary on standard output, as lines or as JSON."""
    with running(threads):
        from pointsure.jobs.common.run import to_json
        from pointsure.reporting.terminal import describe

        summary = job()
        text = to_json(summary) if as_json else describe(summary)
        try:
            print(text, flush=True)
        except BrokenPipeError:
            _silence(sys.stdout)  # The reader has seen enough, as `head` has.
        except OSError as error:
            _silence(sys.stdout)
            raise OutputError(
                f"The job is done, but its summary cannot be printed: {error.strerror}."
            ) from error
    return summary


def _silence(stream: TextIO) -> None:
    """Send a broken stream to nowhere, or Python fails again when it flushes it on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class VerdictExit(SystemExit):
    """The only way to exit with 1, which scripts read as a scan that fails."""


def call_job(context: typer.Context, name: str, **changed: Any) -> None:
    """Call the job of this name with the arguments that were typed, and exit by its verdict.

    The others keep the job's own defaults, exactly as they do from Python.
    """
    sources = {option: context.get_parameter_source(option) for option in context.params}
    typed = [option for option, source in sources.items() if source and source.name != "DEFAULT"]
    arguments = {option: context.params[option] for option in typed} | changed
    as_json = arguments.pop("as_json", False)

    def job() -> "Summary":
        if "class_names" in arguments:
            arguments["class_names"] = class_names_from(arguments["class_names"])
        from pointsure.cli.precompile import compiling_ahead

        with compiling_ahead(name == "assess" and bool({"model", "reference"} & set(arguments))):
            result = getattr(import_module(f"pointsure.jobs.{name}"), name)(**arguments)
        return getattr(result, "summary", result)

    if verdict := getattr(run_job(job, as_json, arguments.get("threads")), "verdict", None):
        codes = {"pass": 0, "fail": EXIT_FAILED, "undecided": EXIT_UNDECIDED}
        raise VerdictExit(codes[verdict.result])
