"""Verdicts on real scans whose errors are known. The walks are thinned, to save time."""

import numpy as np
import pytest
from rooms import apart_mm
from support import real

import pointsure

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


def walk(name):
    return pointsure.read(real(f"drift/walk/{name}.laz")).select(slice(None, None, 6))


def test_the_spacing_of_a_reference_does_not_fail_a_true_walk():
    result = pointsure.distance(walk("truth"), real("drift/walk/reference.laz"), tolerance_mm=40)
    assert result.summary.figures.measured.p95_mm > 40
    assert "fail" not in result.summary.verdict.results.values()


def test_a_walk_that_is_metres_wrong_fails_until_it_is_adjusted():
    scan, truth = (pointsure.read(real(f"drift/walk/{name}.laz")) for name in ("svo", "truth"))
    rows = np.isin(scan["point_source_id"], np.unique(scan["point_source_id"])[::4])
    verdict = pointsure.assess(scan.select(rows), tolerance_mm=200).summary.verdict
    assert verdict.result == "fail" and "pass" not in verdict.results.values()
    assert apart_mm(truth.xyz[rows], pointsure.adjust(scan.select(rows)).cloud.xyz) < 40


def test_airborne_lidar_passes_in_height_on_its_surveyed_points():
    folder = real("check-points/marsh")
    options = {"check_points": folder / "points.csv", "accuracy": "vertical"}
    summary = pointsure.assess(folder / "scan.laz", tolerance_mm=196, **options).summary
    assert 28 <= summary.check_points.rmse_mm <= 29
    assert (summary.verdict.result, summary.verdict.results["absolute"]) == ("pass", "undecided")


@pytest.mark.parametrize("name", ["hall", "open-space", "motorcycle"])
def test_what_half_a_reference_did_not_see_is_not_taken_for_a_motion(name):
    scan, reference = (
        pointsure.read(real(f"pairs/{name}/{each}.laz")).xyz for each in ("scan", "reference")
    )
    scan, reference = scan[:: len(scan) // 40_000], reference[:: 1 + len(reference) // 600_000]
    half = reference[(reference[:, 1] < np.median(scan[:, 1])) == (name == "hall")]
    verdict = pointsure.distance(
        scan, half, tolerance_mm=40 if name == "motorcycle" else 80
    ).summary.verdict
    assert verdict.result == "undecided" and verdict.measured.within_share > 0.95
