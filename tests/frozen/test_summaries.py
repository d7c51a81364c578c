"""An output of each job with its summary, as commit 132373b wrote them from simulated data."""

import json
from html import escape
from pathlib import Path

import pytest
from support import run

from pointsure.jobs.common.summaries import read_summary

SUMMARIES = sorted((Path(__file__).parent / "summaries-1").glob("*.json"))


def assert_holds(now, stored, path="summary"):
    """Later versions may add entries, but must keep each stored one."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(now[key], value, f"{path}.{key}")
    elif isinstance(stored, list):
        for number, pair in enumerate(zip(now, stored, strict=True)):
            assert_holds(*pair, f"{path}[{number}]")
    else:
        assert now == stored, path


@pytest.mark.parametrize("path", SUMMARIES, ids=lambda path: path.name)
def test_it_opens_whole(path):
    assert_holds(read_summary(path).to_dict(), json.loads(path.read_text()))


@pytest.mark.parametrize(
    "path",
    [path for path in SUMMARIES if not path.name.startswith(("filter", "features"))],
    ids=lambda path: path.name,
)
def test_it_makes_a_report_and_tables(path, tmp_path):
    output, page = path.with_suffix(""), tmp_path / "report.html"
    run("report", output, "-o", page)
    run("export", output, "--tables", tmp_path / "tables")
    assert (tmp_path / "tables" / "overview.csv").is_file()
    if verdict := json.loads(path.read_text()).get("verdict"):
        assert f'class="headline {escape(verdict["result"])}"' in page.read_text("utf-8")
