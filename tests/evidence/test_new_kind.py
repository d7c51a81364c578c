"""A new kind of evidence is one module, and one line in the list."""

import numpy as np
import pytest
from levelling import plan_levelling
from support import plane

import pointsure
from pointsure.jobs.assess import EVIDENCE


@pytest.mark.parametrize("tile_points", [1000, 100_000])
def test_a_toy_kind_reaches_the_verdict_the_fields_and_the_report(
    monkeypatch, tmp_path, tile_points
):
    scan = plane(50) + np.random.default_rng(0).normal(0, 0.001, (2500, 3))
    options = {"tolerance_mm": 20, "tile_points": tile_points}
    assert pointsure.assess(scan, **options).summary.verdict.result == "undecided"

    monkeypatch.setattr("pointsure.jobs.assess.EVIDENCE", [*EVIDENCE, plan_levelling])
    result = pointsure.assess(scan, report=tmp_path / "r.html", **options)
    verdict = result.summary.verdict
    assert (verdict.result, verdict.basis) == ("fail", "level")
    assert verdict.results["local"] != "fail"
    assert np.median(result.cloud["error_p95_mm"]) == pytest.approx(41, abs=2)
    assert "FAIL" in repr(result) and "FAIL" in (tmp_path / "r.html").read_text("utf-8").upper()
