import pytest
from support import run

import pointsure
from pointsure.jobs import demo


@pytest.mark.parametrize("with_torch", [False, True])
def test_the_demo_says_that_it_is_simulated_and_ends_with_a_report(
    tmp_path, monkeypatch, with_torch
):
    if with_torch:
        pytest.importorskip("torch")
    else:
        monkeypatch.setattr(demo, "find_spec", lambda _: None)
    for name in ("_SCAN_POINTS", "_REFERENCE_POINTS", "_SAMPLE_POINTS", "_TAUGHT_POINTS", "_STEPS"):
        monkeypatch.setattr(demo, name, getattr(demo, name) // 20)
    text = run("demo", "-o", tmp_path / "new").stdout
    page = (tmp_path / "new/report.html").read_text()
    assert demo.DEMO_NOTE in text and len(text.splitlines()) <= 20
    assert "report.html" in text
    assert demo.DEMO_NOTE in page
    assert "Noise and drift" in (tmp_path / "new/drift-report.html").read_text()
    assert ("pip install" not in text) == with_torch
    fields = pointsure.read(tmp_path / "new/assessed.laz").fields
    assert ("error_p95_mm" in fields, "confidence" in fields) == (True, with_torch)
