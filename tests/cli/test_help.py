"""Every command's help is whole, and is in whole sentences."""

import inspect
import re
from pathlib import Path

import pytest
from support import run

from pointsure.cli.manual import options_page
from pointsure.jobs.options import JOBS, command_options


def letters(text):
    return "".join(text.split())


@pytest.mark.parametrize("kind", JOBS.values(), ids=JOBS)
def test_no_text_is_cut_off_or_left_out(kind):
    words, about = kind.job.split(), inspect.getdoc(kind)
    shown, options = run(*words, "--help").stdout, command_options(kind).values()
    assert letters(about.split("\n\n")[0]) in letters(run(*words[:-1], "--help").stdout)
    for text in [about, *(each.option.help for each in options)]:
        assert letters(text) in letters(shown)
        assert re.fullmatch(r"[A-Z].*\.", text, re.DOTALL), text
        # A longer word does not fit its column, and is broken in the middle.
        assert all(len(word) <= 40 for word in text.split())
    for each in options:
        assert shown.count(each.spelling) >= 1


def test_many_options_stand_under_headings_with_the_main_ones_first():
    first, *others = run("assess", "--help").stdout.partition("\nOptions:\n")[2].split("\n\n")
    names = re.findall(r"^  (?:-o, )?--([\w-]+)", first, re.MULTILINE)
    assert names == ["reference", "output", "report", "model", "save-model"]
    assert others[0].startswith("The verdict:\n  --tolerance-mm")
    assert any(each.startswith("Surveyed points:\n  --check-points") for each in others)


def test_the_page_of_options_is_in_step():
    page = Path(__file__).parents[2] / "docs" / "options.md"
    assert page.read_text("utf-8") == options_page(), "Run python -m pointsure.cli.manual."
