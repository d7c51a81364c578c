"""A segmenter of format 1, from simulated data. Every version must give its labels again."""

from pathlib import Path

import numpy as np
from support import run

import pointsure

HERE = Path(__file__).parent


def test_the_segmenter_still_predicts_what_it_did():
    stored = pointsure.read(HERE / "labelled-1.laz")
    found = pointsure.Segmenter.load(HERE / "segmenter-1.zip").predict(stored)
    assert (stored.fields["label"] == stored.fields["classification"]).mean() > 0.75
    for name in ("label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size"):
        # Another CPU may round a feature differently.
        assert np.isclose(found.fields[name], stored.fields[name], 0, 2e-3).mean() > 0.99, name


def test_its_result_still_makes_a_report(tmp_path):
    run("report", HERE / "labelled-1.laz", "-o", tmp_path / "report.html")
    assert "machine" in (tmp_path / "report.html").read_text()
