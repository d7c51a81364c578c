"""The ``pointsure`` command. Commands import their workflow late, so that help is instant."""

import gc
import io
import sys
from contextlib import suppress
from typing import Annotated

import typer

from pointsure._version import __version__
from pointsure.cli import assess, clouds, segment, study
from pointsure.cli.adjust import adjust
from pointsure.cli.change import change
from pointsure.cli.demo import demo
from pointsure.cli.export import export
from pointsure.cli.info import info
from pointsure.cli.parsing import TakesPairs, TakesSeveral
from pointsure.cli.register import register
from pointsure.cli.report import report
from pointsure.cli.settings import WithSettings
from pointsure.cli.terminal import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERNAL, VerdictExit

app = typer.Typer(
    cls=WithSettings,
    help="Find out how far to trust each point of a 3D laser scan.\n\n"
    "Start with `pointsure demo`, or with `pointsure assess scan.laz -o out.laz --report "
    "report.html`. To see the options of a command, add --help to it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pointsure {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(demo)
app.command(cls=TakesSeveral)(assess.assess)
app.command()(adjust)
app.command(cls=TakesPairs)(assess.train)
app.command(cls=TakesSeveral)(study.validate)
app.command(cls=TakesSeveral)(study.explain)
app.command(cls=TakesSeveral)(assess.distance)
app.command(cls=TakesSeveral)(register)
app.command()(change)
app.command()(clouds.features)
app.command()(report)
app.command()(export)
app.command()(info)
app.command("filter")(clouds.filter_points)
app.add_typer(segment.app)


def main() -> None:
    # Importing Numba or torch makes millions of lasting objects. Collecting them only wastes time.
    gc.set_threshold(200_000, 50, 50)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every code page has ² or ×.
    try:
        app(prog_name="pointsure")
    except SystemExit as stop:
        # Typer exits with 1 on a broken pipe, but only a verdict may.
        if stop.code == EXIT_FAILED and not isinstance(stop, VerdictExit):
            sys.exit(EXIT_BAD_INPUT)
        raise
    except Exception as error:
        with suppress(OSError):
            print(f"Internal error: {error!r}. Please report it.", file=sys.stderr)
        sys.exit(EXIT_INTERNAL)
    finally:
        gc.freeze()
