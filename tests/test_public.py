"""The public interface is frozen. Lines may be added to frozen/interface.txt, and never changed."""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

from pointsure.jobs.common.options import Options
from typer.main import get_command

import pointsure
from pointsure.cli.app import app
from pointsure.geometry.features import Features
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.uncertainty.measures import Uncertainty

PINNED = Path(__file__).with_name("frozen") / "interface.txt"


def arguments(name, function):
    yield name
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self" and not each.name.startswith("_"):
            where = "keyword" if each.kind >= each.KEYWORD_ONLY else f"place {place}"
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"{name}: {where}: {each.name}{default}"


def python_names():
    for name in pointsure.__all__:
        value = getattr(pointsure, name)
        if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
            yield name
            continue
        yield from arguments(name, value)
        for member in vars(value) if inspect.isclass(value) else ():
            if not member.startswith("_"):
                full, part = f"{name}.{member}", getattr(value, member)
                yield from arguments(full, part) if callable(part) else [full]


def python_attributes():
    """What is reached only through a result, an instance or ``**settings``."""
    kinds = {"Segmenter: keyword": SegmenterSettings, "nsa_aggregate: gives": Uncertainty}
    for name, kind in (kinds | {"compute_features: gives": Features}).items():
        yield from (f"{name}: {each.name}" for each in dataclasses.fields(kind))
    groups = Options.names("reading", "tiling", "judging", "delivery", "matching", "model")
    yield from (f"**options: {name}" for name in groups)
    yield from (f"Segmenter.{name}" for name in vars(pointsure.Segmenter()) if name[0] != "_")


def options(command, name="pointsure"):
    for each in command.params:
        # Each long spelling has its own line, so that a new one changes no released line.
        short = [word for word in each.opts if word[0] == "-" and word[1] != "-"]
        for word in set(each.opts) - set(short):
            yield f"{name} {' '.join([word, *short])}{' (required)' * each.required}"
    for word, child in getattr(command, "commands", {}).items():
        yield from options(child, f"{name} {word}")


def interface():
    return sorted([*python_names(), *python_attributes(), *options(get_command(app))])


def test_the_interface_is_the_pinned_one():
    assert interface() == PINNED.read_text().splitlines()


def test_help_loads_nothing_heavy():
    code = (
        "import sys, pointsure.cli.app as cli\n"
        "for words in [], ['assess'], ['segment', 'train']:\n"
        "    cli.app([*words, '--help'], standalone_mode=False)\n"
        "sys.exit(str({'numpy', 'numba', 'xgboost', 'torch', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout.count("Usage:"), done.stderr.strip()) == (3, "set()")
