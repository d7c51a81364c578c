"""Error models and results of each format, from simulated data. Every version must open them."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import run

import pointsure

HERE = Path(__file__).parent


@pytest.mark.parametrize("model_name", ["xgboost-1", "forest-1", "judged-1", "cells-2"])
def test_the_model_still_predicts_what_it_did(model_name):
    """Commit 132373b wrote ``judged-1``, which also holds the tolerance of its run."""
    stored = pointsure.read(HERE / f"assessed-{model_name}.laz")
    model = pointsure.ErrorModel.load(HERE / f"error-{model_name}.zip")
    found = model.predict(stored, tolerance_mm=40)
    for name in ("error_mm", "error_p95_mm", "applicable", "loa", "within_tolerance"):
        # Another CPU may round a feature across a cut.
        assert np.isclose(found.fields[name], stored.fields[name], 1e-3, 1e-4).mean() > 0.99
    summary = json.loads((HERE / f"assessed-{model_name}.laz.json").read_text())
    assert model.held_out_ == summary["training"]["held_out"]


def test_the_result_still_makes_a_report(tmp_path):
    run("report", HERE / "assessed-xgboost-1.laz", "-o", tmp_path / "report.html")
    assert "40 mm" in (tmp_path / "report.html").read_text().replace("\N{NO-BREAK SPACE}", " ")
