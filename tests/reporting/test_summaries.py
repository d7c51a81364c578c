"""Summaries with little evidence, and the notebook form of a summary."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support import run

import pointsure
from pointsure.formats.files import source_of
from pointsure.jobs.common.page import write_report
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.page import html_fragment
from pointsure.reporting.terminal import describe
from pointsure.verdict.tally import ErrorTally
from reporting.pages import FROZEN, SCAN_NAME, text, viewed


def test_the_fragment_leads_with_the_verdict_and_keeps_names_as_text():
    summary = read_summary(FROZEN / "summaries-1" / "distance.laz.json")
    run_record = replace(summary.run, warnings=[f"Check {SCAN_NAME}"])
    fragment = html_fragment(
        replace(summary, run=run_record, scan=replace(summary.scan, name=SCAN_NAME))
    )
    assert text(fragment).startswith(summary.verdict.result.capitalize())
    assert text(fragment).count(SCAN_NAME) == 2 and "<img" not in fragment


@pytest.mark.parametrize("bound", [False, True])
@pytest.mark.parametrize("judged", [False, True])
def test_a_scan_alone_in_memory_gets_a_page_and_a_text(tmp_path, bound, judged):
    stored, tally = read_summary(FROZEN / "assessed-xgboost-1.laz.json"), ErrorTally()
    fields = {"error_p95_mm" if bound else "intensity": np.linspace(1, 9, 500, dtype=np.float32)}
    tally.add(fields)
    summary = replace(
        stored,
        run=replace(stored.run, inputs=[], output=None, settings={}),
        figures=tally.figures(),
        classes=None,
        regions=stored.regions if judged else [],
        training=None,
        applicability=None,
        verdict=replace(stored.verdict, result="undecided") if judged else None,
    )
    cloud = pointsure.Cloud(np.random.default_rng(0).random((500, 3)), fields)
    write_report(summary, source_of(cloud), page := tmp_path / "r.html")
    unjudged = "bound is at least" if bound else "cannot be stated"
    assert ("It cannot be decided" if judged else unjudged) in text(page)
    assert list(viewed(page)["fields"]) == ["error_p95_mm" if bound else "judged_mm"]
    for words in (text(page), describe(summary, details=True)):
        assert not re.search(r"None|\bnan\b|model does not apply|Constant", words)


def test_a_fault_of_our_own_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("pointsure.reporting.page.document_of", lambda *_: {}["slip"])
    result = run("report", FROZEN / "assessed-xgboost-1.laz", "-o", tmp_path / "r.html", code=70)
    assert "damaged" not in result.stderr
