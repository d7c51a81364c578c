"""A segmenter of each network version, from simulated data. Each must give its labels again."""

from pathlib import Path

import numpy as np
import pytest
from support import run

import pointsure

HERE = Path(__file__).parent
FIRST = ["label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size"]
FIELDS = {1: FIRST, 2: [*FIRST, "label_applicable", "label_novelty"]}


@pytest.mark.parametrize("version", FIELDS)
def test_the_segmenter_still_predicts_what_it_did(version):
    stored = pointsure.read(HERE / f"labelled-{version}.laz")
    found = pointsure.Segmenter.load(HERE / f"segmenter-{version}.zip").predict(stored)
    assert (stored.fields["label"] == stored.fields["classification"]).mean() > 0.75
    for name in FIELDS[version]:
        # Another CPU may round a feature differently.
        within = 0.05 if name == "label_novelty" else 2e-3
        assert np.isclose(found.fields[name], stored.fields[name], 0, within).mean() > 0.99, name


@pytest.mark.parametrize("version", FIELDS)
def test_its_result_still_makes_a_report(tmp_path, version):
    run("report", HERE / f"labelled-{version}.laz", "-o", tmp_path / "report.html")
    assert "machine" in (tmp_path / "report.html").read_text()
