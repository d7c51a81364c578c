"""The manual's page of options. ``python -m pointsure.cli.manual > docs/options.md`` writes it."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pointsure.app.settings import AppOptions
from pointsure.cli.app import as_typed, under_headings
from pointsure.core.options import Declared, declared
from pointsure.jobs.options import JOBS, command_options

_INTRODUCTION = """\
# Options

This page is generated from the code, as `--help` is. An option has the same name in the command, in
Python and in a settings file: `--reach-m` is `reach_m` in Python, and `reach-m` in the file. Where
Python's name differs, the table gives it. A list is typed with commas, and in Python it may also be
a list. `--json` and `--details` belong to the command only.
"""


def options_page() -> str:
    """List each job's own options, and then once each group that several jobs share."""
    lines, shared = [_INTRODUCTION], defaultdict[str, dict[str, Declared]](dict)
    lines += ["## app\n", f"{inspect.getdoc(AppOptions)}\n", *_table(declared(AppOptions).values())]
    for function, kind in JOBS.items():
        groups = under_headings(command_options(kind).values())
        own = [*groups.pop("Arguments", ()), *groups.pop("Options", ())]
        lines += [f"## {kind.job}\n", f"{inspect.getdoc(kind)}\n", *_table(own)]
        lines.append(f"In Python it is `pointsure.{function}`. It also takes:\n")
        for heading, options in groups.items():
            shared[heading] |= {as_typed(each): each for each in options}
            anchor = heading.lower().replace(",", "").replace("'", "").replace(" ", "-")
            flags = ", ".join(f"`{each.spelling}`" for each in options)
            lines.append(f"- [{heading}](#{anchor}): {flags}")
        lines.append("")
    for heading, by_flag in shared.items():
        lines += [f"## {heading}\n", *_table(by_flag.values())]
    return "\n".join(lines)


def _table(options: Iterable[Declared]) -> Iterator[str]:
    yield "| Option | Meaning | Default |\n|---|---|---|"
    for each in options:
        same = each.name.replace("_", "-") in each.keys
        name = f"`{as_typed(each)}`" if same else f"`{as_typed(each)}` (`{each.name}`)"
        yield f"| {name} | {each.option.help} | {'required' if each.required else each.usual} |"
    yield ""


if __name__ == "__main__":
    print(options_page(), end="")
