"""An output of each job with its summary, as commit 132373b wrote them from simulated data."""

import json
from html import unescape
from pathlib import Path

import pytest
from support import run

from pointsure.core.migrations.summaries import migrate_summary
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.terminal import describe

SUMMARIES = sorted((Path(__file__).parent / "summaries-1").glob("*.json"))
EARLIER = [
    *sorted(Path(__file__).parent.glob("*.laz.json")),
    *sorted((Path(__file__).parents[1] / "reporting" / "released").glob("*.json")),
]
"""Of version 1 too, but from before many of its entries were added."""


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


@pytest.mark.parametrize("path", [*SUMMARIES, *EARLIER], ids=lambda path: path.name)
def test_it_opens_whole_and_shows_its_verdict(path):
    summary, stored = read_summary(path), json.loads(path.read_text())
    assert_holds(summary.to_dict(), stored)
    printed = " ".join(describe(summary).split())
    if verdict := stored.get("verdict"):
        assert printed.startswith(verdict["result"].upper())
        details = " ".join(describe(summary, details=True).split())
        # Findings are worded anew, each in its place. Without them, the reason is shown whole.
        for sentence in (
            verdict["reason"].split(". ")[1:] if verdict.get("findings") else [verdict["reason"]]
        ):
            assert sentence in details


@pytest.mark.parametrize("path", [*SUMMARIES, *EARLIER], ids=lambda path: path.name)
def test_a_migration_leaves_the_present_form_as_it_is(path):
    summary = read_summary(path)
    assert migrate_summary(summary.to_dict(), summary.run.job) == summary.to_dict()


@pytest.mark.parametrize(
    "path",
    [path for path in SUMMARIES if not path.name.startswith(("filter", "features"))],
    ids=lambda path: path.name,
)
def test_it_makes_a_report_and_tables(path, tmp_path, monkeypatch):
    monkeypatch.setattr("pointsure.reporting.subjects.view.draw_still", lambda *_: "data:,")
    output, page = path.with_suffix(""), tmp_path / "report.html"
    run("report", output, "-o", page)
    run("export", output, "--tables", tmp_path / "tables")
    assert (tmp_path / "tables" / "overview.csv").is_file()
    if verdict := json.loads(path.read_text()).get("verdict"):
        markup = page.read_text("utf-8")
        assert f'class="headline {verdict["result"]}"' in markup
        assert verdict["reason"] in unescape(markup)
