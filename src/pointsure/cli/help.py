"""How the help is laid out: whole sentences for commands, and headings among many options."""

import re
from functools import partial
from typing import Any

from pointsure.cli import groups, segment_options
from pointsure.cli.adjust import PASSES
from pointsure.cli.check_points import CHECKING, CONTROL
from pointsure.cli.register import REGISTER

_MOST_UNDIVIDED = 20
_SHARED = {
    "Reading the input": [*groups.READING_A_PAIR],
    "Other outputs, and their fields": [*groups.DELIVERY],
    "Running": [*groups.RUNNING, "seed", "device", "settings", "unset", "save_settings", "help"],
}
_ERRORS = {
    "Classes and parts": ["class_field", "class_names", *groups.JUDGING],
    "Surveyed points": [*CHECKING, *CONTROL],
    "Passes": [*PASSES],
    "Registration": [*REGISTER],
    "Distances": [*groups.MATCHING],
    "The error model": [name for name in groups.LEARNING if name not in _SHARED["Running"]],
}
_LABELS = {
    "Training in detail": [
        name for name in segment_options.RECIPE | segment_options.LOSS if name != "steps"
    ]
}


def lay_out_help(command: Any, labels: bool = False) -> None:
    """Change the help of a command, and of all those below it."""
    # A list of commands would otherwise cut each description to the width of one line.
    command.short_help = " ".join(command.help.partition("\n\n")[0].split())
    if hasattr(command, "commands"):
        for name, each in command.commands.items():
            lay_out_help(each, labels or name == "segment")
    else:
        command.format_options = partial(_options, command, _LABELS if labels else _ERRORS)


def _options(command: Any, own: dict[str, list[str]], context: Any, formatter: Any) -> None:
    parameters = command.get_params(context)
    headings = own | _SHARED if len(parameters) > _MOST_UNDIVIDED else {}
    rows: dict[str, list[tuple[str, str]]] = {h: [] for h in ("Arguments", "Options", *headings)}
    for each in parameters:
        usual = "Arguments" if each.param_type_name == "argument" else "Options"
        heading = next((h for h, names in headings.items() if each.name in names), usual)
        name, text = each.get_help_record(context)
        plain = re.sub(r"<list\[(.*)\]>", r"<\1>", name).replace("<Path>", "<path>")
        rows[heading].append((plain.replace(" range>", ">"), text))
    for heading in filter(rows.get, rows):
        with formatter.section(heading):
            formatter.write_dl(rows[heading])
