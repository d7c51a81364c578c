"""Verdicts on real scans whose errors are known. The walks are thinned, to save time."""

import pytest
from support import real

import pointsure

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


def walk(name):
    return pointsure.read(real(f"drift/walk/{name}.laz")).select(slice(None, None, 6))


def test_the_spacing_of_a_reference_does_not_fail_a_true_walk():
    result = pointsure.distance(walk("truth"), real("drift/walk/reference.laz"), tolerance_mm=40)
    assert result.summary.figures.measured.p95_mm > 40
    assert "fail" not in result.summary.verdict.results.values()


def test_a_walk_that_is_metres_wrong_passes_nothing_before_or_after_it_is_adjusted():
    model = pointsure.ErrorModel(sample_points=5000)
    model.fit(walk("truth"), pointsure.read(real("drift/walk/reference.laz")))
    for scan in (walk("svo"), pointsure.adjust(walk("svo"))):
        verdict = pointsure.assess(scan, model=model, tolerance_mm=200).summary.verdict
        assert "pass" not in verdict.results.values()


def test_airborne_lidar_passes_in_height_on_its_surveyed_points():
    folder = real("check-points/marsh")
    options = {"check_points": folder / "points.csv", "accuracy": "vertical"}
    summary = pointsure.assess(folder / "scan.laz", tolerance_mm=196, **options).summary
    assert 28 <= summary.check_points.rmse_mm <= 29
    assert (summary.verdict.result, summary.verdict.results["absolute"]) == ("pass", "undecided")
