import numpy as np
import pytest
from support import refusal, run, run_json

import pointsure

NAN = np.nan


@pytest.mark.parametrize(("feature_set", "suffix"), [("paper", "laz"), ("full", "ply")])
def test_features_writes_what_the_function_computes(site, tmp_path, feature_set, suffix):
    output = tmp_path / f"o.{suffix}"
    run("features", site.scan, "--features", feature_set, "-o", output)
    expected = pointsure.compute_features(pointsure.read(site.scan).xyz, feature_set)
    fields = pointsure.read(output).fields
    found = np.column_stack([fields[name] for name in expected.names])
    assert np.array_equal(found, expected.values, equal_nan=True)


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("--tolerance-mm 10", [0, 2, 5]),
        ("--tolerance-mm 10 --invert", [1, 3, 4]),
        ("--min-confidence 0.9", [0, 1, 3, 4, 5]),
        ("--classes 2,6", [0, 1, 2, 3]),
        ("--classes 2 --classes 7 --tolerance-mm 10 --min-confidence 0.9", [0, 5]),
        ("--classes 1", []),
    ],
)
def test_filter_keeps_the_right_points(tmp_path, rules, kept):
    fields = {
        "c2c_mm": np.float32([10, 11, NAN, NAN, NAN, 1]),
        "error_mm": np.float32([50, 1, 1, 1, 1, 1]),
        "error_p95_mm": np.float32([60, 2, 9, 11, 2, 2]),
        "applicable": np.uint8([1, 1, 1, 1, 0, 0]),
        "confidence": np.float32([0.9, 1, 0.5, 1, 1, 1]),
        "label": np.uint8([2, 2, 2, 6, 7, 7]),
        "classification": np.ones(6, np.uint8),
    }
    pointsure.write(pointsure.Cloud(np.arange(6)[:, None] * [1, 0, 0], fields), tmp_path / "i.laz")
    summary = run_json("filter", tmp_path / "i.laz", "-o", tmp_path / "o.laz", *rules.split())
    found = pointsure.read(tmp_path / "o.laz")
    assert (found.xyz[:, 0].tolist(), summary["kept"]) == (kept, len(kept))
    assert np.array_equal(found.fields["error_p95_mm"], fields["error_p95_mm"][kept])
    assert bool(summary["run"]["warnings"]) == (not kept)


def test_filter_refuses_another_programs_confidence(tmp_path):
    pointsure.write(pointsure.Cloud(np.eye(3), {"confidence": np.full(3, 7)}), tmp_path / "i.ply")
    arguments = [tmp_path / "i.ply", "--min-confidence", 0.9, "-o", tmp_path / "o.ply"]
    assert "runs past 1" in refusal("filter", *arguments, folder=tmp_path)
