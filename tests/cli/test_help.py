"""Every command's help is whole, and is in whole sentences."""

import re

import pytest
from support import run
from typer.main import get_command

from pointsure.cli.app import app


def commands(command, *words):
    yield words, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, *words, word)


COMMANDS = dict(commands(get_command(app)))


def letters(text):
    return "".join(text.split())


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_no_text_is_cut_off_or_left_out(words):
    command, shown = COMMANDS[words], run(*words, "--help").stdout
    firsts = [each.help.split("\n\n")[0] for each in getattr(command, "commands", {}).values()]
    for text in [command.help, *firsts, *(each.help for each in command.params)]:
        assert letters(text) in letters(shown)
        assert re.fullmatch(r"[A-Z].*\.(  \[default: .*\])?", text.strip(), re.DOTALL), text
    # A longer word does not fit its column, and is broken in the middle.
    assert all(len(word) <= 40 for each in command.params for word in each.help.split())
    assert "list[" not in shown


def test_many_options_stand_under_headings_with_the_main_ones_first():
    first, *others = run("assess", "--help").stdout.partition("\nOptions:\n")[2].split("\n\n")
    names = re.findall(r"^  (?:-o, )?--([\w-]+)", first, re.MULTILINE)
    assert names == ["output", "reference", "model", "save-model", "tolerance-mm", "report"]
    assert any(each.startswith("Surveyed points:\n  --check-points") for each in others)
