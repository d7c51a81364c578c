"""``--settings`` and ``--save-settings``, which every command has.

A file's entries are added to the command line, so they are checked exactly as typed ones are.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup
from typer.main import get_command

from pointsure.cli.help import lay_out_help
from pointsure.cli.terminal import EXIT_BAD_INPUT, VerdictExit
from pointsure.core.errors import OutputError, PointsureError, printable


def _declare(
    settings: Annotated[
        Path | None,
        typer.Option(
            expose_value=False,
            help="Read options from this TOML file. Options that you type override those in the "
            "file.",
        ),
    ] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(
            expose_value=False, metavar="KEY", help="Ignore this key of the settings file."
        ),
    ] = None,
    save_settings: Annotated[
        Path | None,
        typer.Option(expose_value=False, help="Save the options of this run as a TOML file."),
    ] = None,
) -> None:
    pass


class WithSettings(TyperGroup):
    """Gives the options to each command below it, and then lays out their help."""

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        declared = typer.Typer(add_completion=False)
        declared.command()(_declare)
        options, commands = get_command(declared).params, dict(_commands(self))
        for name, command in commands.items():
            command.params += options
            command.parse_args = partial(_parse, command.parse_args, name, commands)
            command.invoke = partial(_invoke, command.invoke, name)
        lay_out_help(self)


def _commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix}{name}.")
        else:
            yield prefix + name, command


def _parse(parse: Any, name: str, commands: dict[str, Any], context: Any, args: list[str]) -> Any:
    typed = context.command.make_parser(context).parse_args(list(args))[0]
    # What the parser gives for a missing argument differs between its versions.
    typed = {
        key: value for key, value in typed.items() if isinstance(value, str | int | list | tuple)
    }
    typed = context.meta[__name__] = {key: value for key, value in typed.items() if value != ()}
    if "help" in typed or "settings" not in typed:
        if "unset" in typed and "help" not in typed:
            context.fail("--unset has no use without --settings.")
        return parse(context, args)
    from pointsure.cli.settings_file import as_words, read_settings

    path = Path(typed["settings"])
    try:
        entries = read_settings(path, name, commands, typed.get("unset", ()))
        args = _joined(context, args, typed, as_words(path, context.command, entries))
    except PointsureError as error:
        _refuse(error)
    try:
        return parse(context, args)
    except typer.BadParameter as error:
        if error.param and error.param.name in entries.keys() - typed.keys():
            error.message += f" It is set in {path}."
        raise


def _joined(
    context: Any, args: list[str], typed: dict[str, Any], words: dict[str, list[str]]
) -> list[str]:
    """Add the file's words for all that was not typed."""
    options, arguments = list[str](), list[str]()
    for each in context.command.params:
        is_argument = each.param_type_name == "argument"
        if each.name not in typed:
            (arguments if is_argument else options).extend(words.get(each.name, ()))
        elif is_argument and each.name in words and args[0].startswith("-"):
            # In `--reference a.laz b.laz`, b.laz would silently take the place of the file's scan.
            for before, word in zip(args, args[2:], strict=False):
                if before in ("--reference", "--test") and not word.startswith("-"):
                    context.fail(f"It is unclear what {word} is. Put it first, or after {before}.")
    end = args.index("--") if "--" in args else len(args)
    return [*args[:end], *options, "--", *args[end + 1 :], *arguments]


def _invoke(invoke: Any, name: str, context: Any) -> Any:
    """Save the settings if the job ends, with any verdict."""
    typed = context.meta[__name__]
    if "save_settings" not in typed:
        return invoke(context)
    from pointsure.cli.settings_file import as_toml
    from pointsure.core.outputs import Outputs

    path, verdict = Path(typed["save_settings"]), None
    try:
        if path.suffix.lower() != ".toml":
            raise OutputError(f"{path} is no name for settings. End it in .toml.")
        with Outputs([Path(typed["settings"])] if "settings" in typed else []) as outputs:
            if path.parent == Path(context.params.get("output") or "") and not path.parent.suffix:
                outputs.add_folder(path.parent)  # The job has not made its folder yet.
            outputs.add(path).write_bytes(as_toml(path, name, context))
            try:
                invoke(context)
            except VerdictExit as stop:
                verdict = stop
    except PointsureError as error:
        _refuse(error)
    if verdict:
        raise verdict


def _refuse(error: PointsureError) -> NoReturn:
    print(printable(f"Error: {error}"), file=sys.stderr)
    raise typer.Exit(EXIT_BAD_INPUT) from None
