"""What tests share: the real scans, when they are there, and a way to run the command."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from pointsure.cli.app import app

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def real(relative):
    """Return the path of a real scan or folder, or skip the test."""
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"the real data ({relative}) is absent")
    return path


def run(*arguments, code=0):
    """Run the command in this process, and check its exit code."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)


def refusal(*arguments, folder):
    """Run a command that must be refused without a trace in ``folder``. Return its message."""
    before = sorted(folder.rglob("*"))
    result = run(*arguments, code=2)
    assert "Traceback" not in result.output
    assert not result.stdout
    assert sorted(folder.rglob("*")) == before
    return " ".join(result.stderr.split())


def plane(size=200, spacing_m=0.01, height_m=0.0):
    """A level square grid of size x size points."""
    x, y = np.mgrid[:size, :size].reshape(2, -1) * spacing_m
    return np.c_[x, y, np.full(len(x), height_m)]
