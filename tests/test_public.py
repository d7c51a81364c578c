"""A program that follows the release's manual keeps working. ``test_docs.py`` has its examples."""

import inspect
import subprocess
import sys

import pytest

import pointsure
from pointsure.core.options import declared
from pointsure.jobs.options import JOBS


def test_every_public_name_is_there():
    assert all(hasattr(pointsure, name) for name in pointsure.__all__)
    assert set(JOBS) <= set(pointsure.__all__)


@pytest.mark.parametrize("name", JOBS)
def test_every_job_is_a_function_whose_arguments_are_its_options(name):
    function = getattr(pointsure, name)
    arguments = inspect.signature(function).parameters
    assert arguments.keys() == declared(JOBS[name]).keys()
    assert all(each.annotation is not each.empty for each in arguments.values())
    assert all(f"    {each}: " in function.__doc__ for each in arguments)


def test_help_loads_nothing_heavy():
    code = (
        "import sys, pointsure.cli.app as cli\n"
        "for words in [], ['assess'], ['segment', 'train']:\n"
        "    cli.app([*words, '--help'], standalone_mode=False)\n"
        "sys.exit(str({'numpy', 'numba', 'xgboost', 'torch', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout.count("Usage:"), done.stderr.strip()) == (3, "set()")
