"""The ``pointsure`` command. It is built from the jobs' options, and loads a job only to run it."""

import gc
import inspect
import io
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import click

from pointsure._version import __version__
from pointsure.app.settings import AppOptions
from pointsure.cli.serving import run_app
from pointsure.cli.terminal import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERNAL, VerdictExit, run_job
from pointsure.core.options import Declared, Options, declared
from pointsure.core.values import INPUT_FILE, INPUT_FILE_OR_OBJECT, CloudPairs, Clouds, Flag
from pointsure.jobs.options import JOBS, command_options


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


_INPUTS = (INPUT_FILE, INPUT_FILE_OR_OBJECT)


class _Command(click.Command):
    """Click only sorts the words. The options check them, exactly as they do for Python."""

    def __init__(
        self,
        name: str,
        kind: type[Options],
        options: dict[str, Declared],
        run: Callable[[dict[str, Any]], None],
    ) -> None:
        self.options, text = options, inspect.getdoc(kind) or ""
        super().__init__(
            name,
            callback=partial(_run, run),
            params=list(map(_parameter, self.options.values())),
            help=text,
            short_help=" ".join(text.partition("\n\n")[0].split()),
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In ``scan.laz --reference tiles/*.laz``, every tile is a reference, and none the scan."""
        clouds = [each for each in self.options.values() if each.option.kind == Clouds()]
        several = {each.flags[0] for each in clouds if not each.option.is_argument}
        options = [each for each in self.options.values() if not each.option.is_argument]
        takes_value = {
            f for each in options if not isinstance(each.option.kind, Flag) for f in each.flags
        }
        # Click would keep only the last of two files, and the other's evidence would be lost.
        once = {f: each.name for each in options if each.option.kind in _INPUTS for f in each.flags}
        spelled, seen, flag, has_scan = [], set(), None, False
        for at, word in enumerate(args):
            if word == "--pair" and any(each.startswith("-") for each in args[at + 1 : at + 3]):
                ctx.fail("--pair takes two paths: the scan, and then its reference.")
            name, before = word.partition("=")[0], args[at - 1] if at else ""
            if word.startswith("-"):
                if (single := once.get(name)) and single in seen:
                    ctx.fail(f"{name} is given twice. Give it once, with all in one file.")
                flag = name if name in several else None
                seen.add(single)
            elif before not in takes_value and flag and has_scan:
                spelled.append(flag)
            elif before not in takes_value:
                # It may be the scan, unless that would replace the one that a settings file names.
                last = not any(
                    not later.startswith("-") and earlier not in takes_value
                    for earlier, later in pairwise(args[at:])
                )
                if flag and (not last or any(each.startswith("--settings") for each in args)):
                    ctx.fail(f"It is unclear what {word} is. Put the scan before {flag}.")
                has_scan = True
            spelled.append(word)
        return super().parse_args(ctx, spelled)

    def format_arguments(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """They are listed with the options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in under_headings(self.options.values()).items():
            with formatter.section(heading):
                formatter.write_dl([(as_typed(each), _explained(each)) for each in options])


def under_headings(options: Iterable[Declared]) -> dict[str, list[Declared]]:
    found: dict[str, list[Declared]] = defaultdict(list)
    for each in options:
        found["Arguments" if each.option.is_argument else each.heading].append(each)
    return dict(sorted(found.items(), key=lambda item: item[0] not in ("Arguments", "Options")))


def as_typed(declared: Declared) -> str:
    if declared.option.is_argument:
        return declared.spelling
    flags = sorted(declared.flags, key=lambda flag: flag.startswith("--"))
    return f"{', '.join(flags)} {declared.option.kind.placeholder}".strip()


def _explained(declared: Declared) -> str:
    note = "required" if declared.required else declared.usual and f"default: {declared.usual}"
    return f"{declared.option.help}  [{note}]" if note else declared.option.help


def _parameter(declared: Declared) -> click.Parameter:
    """None is required here, since a settings file may give it."""
    kind, name = declared.option.kind, declared.name
    if declared.option.is_argument:
        count, shown = (-1, f"{name.upper()}...") if kind.repeats else (1, name.upper())
        return click.Argument([name], required=False, nargs=count, metavar=shown)
    if isinstance(kind, Flag):
        return click.Option([*declared.flags, name], is_flag=True, default=None)
    count = 2 if isinstance(kind, CloudPairs) else 1
    return click.Option([*declared.flags, name], multiple=kind.repeats, nargs=count)


def _run(run: Callable[[dict[str, Any]], None], /, **words: Any) -> None:
    run({name: each for name, each in words.items() if each not in (None, ())})


def _build() -> click.Group:
    root = _Commands(
        "pointsure",
        help="Find out how far to trust each point of a 3D laser scan.\n\n"
        "Start with `pointsure demo`, or with `pointsure assess scan.laz --report report.html`. "
        "`pointsure app` runs the jobs in your browser. "
        "To see the options of a command, add --help to it.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    click.version_option(__version__, message="pointsure %(version)s", help="Print the version.")(
        root
    )
    about = "Label every point, and say how doubtful each label is."
    segment = _Commands("segment", help=about, short_help=about)
    root.add_command(_Command("app", AppOptions, declared(AppOptions), run_app))
    for function, kind in JOBS.items():
        name, run = kind.job.split()[-1], partial(run_job, function)
        group = segment if kind.job.startswith("segment ") else root
        group.add_command(_Command(name, kind, command_options(kind), run))
    root.add_command(segment)
    return root


app = _build()


def main() -> None:
    # Importing Numba or torch makes millions of lasting objects. Collecting them only wastes time.
    gc.set_threshold(200_000, 50, 50)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every code page has ² or ×.
    try:
        app(prog_name="pointsure")
    except SystemExit as stop:
        # Click exits with 1 on a broken pipe, but only a verdict may.
        if stop.code == EXIT_FAILED and not isinstance(stop, VerdictExit):
            sys.exit(EXIT_BAD_INPUT)
        raise
    except Exception as error:
        with suppress(OSError):
            print(f"Internal error: {error!r}. Please report it.", file=sys.stderr)
        sys.exit(EXIT_INTERNAL)
    finally:
        for stop_signal in (signal.SIGINT, signal.SIGTERM):  # The exit code is settled by now.
            signal.signal(stop_signal, signal.SIG_IGN)
        gc.freeze()
