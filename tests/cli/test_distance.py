import os
import shutil
import subprocess

import numpy as np
import pytest
from reporting.pages import text
from scipy.spatial import KDTree
from support import plane, real, run, run_json

import pointsure
from pointsure import Cloud
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.reasons import sentence_for
from pointsure.reporting.terminal import describe
from pointsure.verdict.record import Finding


def measure(tmp_path, scan, reference, *options, code=0):
    pointsure.write(scan, tmp_path / "scan.laz")
    if isinstance(reference, Cloud):
        pointsure.write(reference, reference := tmp_path / "reference.laz")
    arguments = [tmp_path / "scan.laz", "--reference", reference, "-o", tmp_path / "o.laz"]
    return run_json("distance", *arguments, *options, code=code), pointsure.read(
        tmp_path / "o.laz"
    ).fields


@pytest.mark.parametrize(("method", "expected_mm"), [("c2c", 13), ("plane", -12)])
def test_a_shifted_grid_worked_by_hand(tmp_path, method, expected_mm):
    scan = Cloud(plane(60, 0.02) + np.array([0.003, 0.004, -0.012]))
    summary, fields = measure(tmp_path, scan, Cloud(plane(61, 0.02)), "--method", method)
    assert fields["distance_mm"] == pytest.approx(expected_mm, abs=1e-3)
    assert fields["c2c_mm"] == pytest.approx(abs(expected_mm), abs=1e-3)
    assert summary["figures"]["measured"]["signed_mean_mm"] == pytest.approx(expected_mm, abs=1e-3)
    assert summary["reference"]["check"]["misaligned"]


def test_planes_a_tenth_of_a_survey_foot_apart(tmp_path):
    scan, reference = (Cloud(plane(40, 0.5, height) + 2e6) for height in (0.1, 0))
    _, fields = measure(tmp_path, scan, reference, "--units", "us-ft")
    assert fields["c2c_mm"] == pytest.approx(30.48, abs=0.002)


def test_a_model_in_millimetres_is_a_reference_with_two_sides(tmp_path):
    corners = "v -50 -50 0\nv 1000 -50 0\nv 1000 2000 0\nv -50 2000 0\n"
    (tmp_path / "slab.obj").write_text(corners + "f 1 2 3 4\n")
    xyz = plane(100, 0.02) + np.array([0.005, 0, 0])
    xyz[:, 2] = np.where(xyz[:, 1] < 1, 0.007, -0.004)
    summary, fields = measure(
        tmp_path, Cloud(xyz), tmp_path / "slab.obj", "--reference-units", "mm"
    )
    over = xyz[:, 0] < 0.9
    assert fields["distance_mm"][over] == pytest.approx(1000 * xyz[over, 2], abs=1e-3)
    assert np.isnan(fields["distance_mm"][xyz[:, 0] > 1.1]).all()
    assert (summary["reference"]["method"], summary["reference"]["triangles"]) == ("mesh", 2)


def test_unmatched_points_are_counted_and_can_be_kept(tmp_path, site):
    scan, reference = pointsure.read(site.scan), pointsure.read(site.reference)
    plain_mm = 1000 * KDTree(reference.xyz).query(scan.xyz)[0]
    _, kept = measure(tmp_path, scan, site.reference, "--keep-unmatched")
    assert kept["c2c_mm"] == pytest.approx(plain_mm, abs=2e-3)
    summary, fields = measure(tmp_path, scan, site.reference)
    overlap = summary["overlap"]
    counts = [overlap["matched"], overlap["unseen"], overlap["out_of_reach"]]
    assert counts == np.bincount(fields["unmatched"]).tolist()
    with_unseen_mm = np.quantile(plain_mm[fields["unmatched"] < 2], 0.95)
    assert overlap["p95_with_unseen_mm"] == pytest.approx(with_unseen_mm, rel=0.01)


def test_the_far_side_of_a_wall_is_named_as_unseen(tmp_path):
    scan = Cloud(np.r_[plane(100, height_m=0.002), plane(40, height_m=0.2)])
    overlap = measure(tmp_path, scan, Cloud(plane(100)))[0]["overlap"]
    assert overlap["unseen"] == overlap["unseen_regions"][0]["points"] == 40**2
    assert overlap["p95_with_unseen_mm"] == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize(
    ("seen_m", "tolerance_mm", "code", "result"),
    [(1, 150, 0, "pass"), (1, 50, 1, "fail"), (0.2, 50, 1, "fail"), (0.2, 150, 3, "undecided")],
)
def test_a_verdict_by_measurement_alone(tmp_path, seen_m, tolerance_mm, code, result):
    scan, floor = Cloud(plane(50, 0.02, 0.1)), plane(50, 0.02)
    options = ["--tolerance-mm", tolerance_mm, "--report", tmp_path / "r.html"]
    reference = Cloud(floor[floor[:, 0] < seen_m])
    summary, fields = measure(tmp_path, scan, reference, *options, code=code)
    assert (summary["verdict"]["result"], summary["verdict"]["basis"]) == (result, "measured")
    assert np.array_equal(np.isnan(fields["within_tolerance"]), np.isnan(fields["c2c_mm"]))
    page = text(tmp_path / "r.html")
    for finding in summary["verdict"]["findings"][1:]:
        assert sentence_for(Finding(**finding)) in page
    assert f'class="headline {result}"' in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("ceiling", [False, True])
def test_a_sheet_past_the_reach_cannot_pass_for_it_may_be_a_ghost(tmp_path, ceiling):
    floor = plane(120, 0.05) + np.random.default_rng(0).normal(0, 0.001, (120**2, 3))
    part = floor[:, 0] > 4
    scan = np.r_[floor if ceiling else floor[~part], floor[part] + [0, 0, 0.7]]
    pointsure.write(Cloud(scan), tmp_path / "scan.laz")
    pointsure.write(Cloud(plane(400, 0.015)), tmp_path / "floor.laz")
    files = [tmp_path / "scan.laz", "--reference", tmp_path / "floor.laz", "-o", tmp_path / "o.laz"]
    summary = run_json("assess", *files, "--tolerance-mm", 20, "--sample-points", 2000, code=3)
    assert summary["overlap"]["far_off"] == pytest.approx(
        0.85 * part.sum() * (not ceiling), rel=0.15
    )
    assert "gross errors" in summary["verdict"]["reason"]


def test_all_the_files_after_the_option_are_references(tmp_path):
    paths = [tmp_path / f"{name}.laz" for name in ("scan", "west", "east")]
    for path, xyz in zip(paths, [plane(40, height_m=0.002), *np.split(plane(40), 2)], strict=True):
        pointsure.write(Cloud(xyz), path)
    summary = run_json("distance", paths[0], "--reference", *paths[1:], "-o", tmp_path / "o.laz")
    assert (summary["scan"]["points"], summary["reference"]["points"]) == (1600, 1600)


def test_an_earlier_runs_results_are_named(tmp_path, site):
    (tmp_path / "o.laz.regions.csv").write_text("earlier")
    warnings = " ".join(
        measure(tmp_path, pointsure.read(site.output), site.reference)[0]["run"]["warnings"]
    )
    assert "within_tolerance, loa from an earlier run" in warnings
    assert "regions.csv is from an earlier run" in warnings


def test_a_sparse_reference_is_warned_of_and_the_histogram_is_printed(tmp_path):
    scan = plane(100) + np.random.default_rng(0).normal(0, 0.001, (100**2, 3))
    summary, _ = measure(tmp_path, Cloud(scan), Cloud(plane(21, 0.05)))
    assert ["too sparse" in warning for warning in summary["run"]["warnings"]] == [True]
    files = [tmp_path / "scan.laz", "--reference", tmp_path / "reference.laz"]
    result = run("distance", *files, "--method", "plane", "-o", tmp_path / "o.csv")
    assert "Warning" not in result.stderr
    assert "#" * 50 in describe(read_summary(tmp_path / "o.csv.json"), details=True)


@pytest.mark.skipif(not shutil.which("CloudCompare"), reason="CloudCompare is not installed")
def test_c2c_agrees_with_cloudcompare(tmp_path):
    for name in ("scan", "reference"):
        xyz = pointsure.read(real(f"pairs/motorcycle/{name}.laz")).xyz
        pointsure.write(Cloud(xyz), tmp_path / f"{name}.ply")
    command = "CloudCompare -SILENT -AUTO_SAVE OFF -C_EXPORT_FMT ASC -PREC 9 -O scan.ply"
    command += " -O reference.ply -C2C_DIST -POP_CLOUDS -SAVE_CLOUDS FILE theirs.asc"
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(command.split(), cwd=tmp_path, env=offscreen, check=True, capture_output=True)
    theirs_mm = 1000 * np.loadtxt(tmp_path / "theirs.asc", usecols=3)
    scan, reference = pointsure.read(tmp_path / "scan.ply"), tmp_path / "reference.ply"
    for options, share in (([], 0.98), (["--keep-unmatched"], 1)):
        ours_mm = measure(tmp_path, scan, reference, "--method", "c2c", *options)[1]["c2c_mm"]
        assert np.nanmax(abs(ours_mm - theirs_mm)) < 0.01
        assert np.isfinite(ours_mm).mean() >= share
