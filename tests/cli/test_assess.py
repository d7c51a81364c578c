import csv
import json

import numpy as np
import pytest
from support import plane, run, run_json

import pointsure
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.terminal import describe
from pointsure.simulate.hall import Hall

ESTIMATES = ["error_mm", "error_p95_mm", "applicable", "loa"]


def test_the_output_is_the_input_with_its_results(site):
    scan, output = pointsure.read(site.scan), pointsure.read(site.output)
    assert np.array_equal(scan.xyz, output.xyz)
    assert all(np.array_equal(values, output.fields[name]) for name, values in scan.fields.items())
    new = [name for name in output.fields if name not in scan.fields]
    shown = ["c2c_mm", "unmatched", "measured_error_mm", "noise_mm", "drift_mm", "outlier"]
    assert new == [*shown, *ESTIMATES, "within_tolerance", "controlled"]
    fields = output.fields
    assert not (fields["error_p95_mm"] < fields["error_mm"]).any()
    assert np.array_equal(fields["error_mm"] >= 0, fields["outlier"] == 0)
    assert np.array_equal(np.isnan(fields["c2c_mm"]), fields["unmatched"] != 0)
    assert np.isnan(fields["c2c_mm"][scan.xyz[:, 0] > 9]).all()


def test_the_summary_tells_the_truth_about_the_fields(site):
    summary, fields = site.summary, pointsure.read(site.output).fields
    assert json.loads(site.output.with_name("o.laz.json").read_text()) == summary
    measured, figures = ~np.isnan(fields["c2c_mm"]), summary["figures"]
    assert summary["overlap"]["share"] == measured.mean()
    for name, field in (("measured", "c2c_mm"), ("error", "error_mm"), ("bound", "error_p95_mm")):
        assert figures[name]["p95_mm"] == pytest.approx(np.nanquantile(fields[field], 0.95), 2e-3)
        assert figures[name]["mean_mm"] == pytest.approx(np.nanmean(fields[field]), 1e-4)
    assert figures["loa_shares"]["20"] == np.mean(fields["loa"] == 20)
    verdict = summary["verdict"]
    assert verdict["measured"]["within_share"] == pytest.approx(
        np.mean(fields["measured_error_mm"][measured] <= 60), abs=1e-4
    )
    assert verdict["least_share"] < np.nanmean(fields["within_tolerance"]) < verdict["most_share"]
    walls = summary["classes"]["figures"]["2"]
    assert walls["measured"]["points"] == np.sum(measured & (fields["classification"] == 2))
    assert summary["training"]["held_out"]["error_beats_constant"]


def test_the_saved_model_reproduces_the_estimates(site, tmp_path):
    text = run("assess", site.scan, "--model", site.model, "-o", tmp_path / "o.ply").stdout
    again, first = pointsure.read(tmp_path / "o.ply").fields, pointsure.read(site.output).fields
    assert all(np.array_equal(again[name], first[name]) for name in ("error_mm", "applicable"))
    # The reference adds what it shows of the scan's motion, and of single points.
    assert np.nanmedian(again["error_p95_mm"] / first["error_p95_mm"]) == pytest.approx(1, 0.01)
    assert "c2c_mm" not in again
    assert "cannot see registration error or scale" in " ".join(text.split())
    assert "Measured" not in text
    assert "Constant guess" in describe(read_summary(tmp_path / "o.ply.json"), details=True)


@pytest.mark.parametrize(("tolerance_mm", "code"), [(300, 0), (2, 1)])
def test_an_estimated_verdict_sets_the_exit_code(site, tmp_path, tolerance_mm, code):
    arguments = ["--model", site.model, "-o", tmp_path / "o.laz", "--tolerance-mm", tolerance_mm]
    arguments += ["--accuracy", "local"]
    verdict = run_json("assess", site.scan, *arguments, code=code)["verdict"]
    assert verdict["result"] == ["pass", "fail"][code]
    # So tight a tolerance is under the spacing that the model learned, so the noise may decide.
    assert verdict["basis"] in ["estimated", *["internal"] * code]


def test_a_scan_unlike_the_models_gets_no_verdict(site, tmp_path):
    pointsure.write(pointsure.Cloud(Hall(3).scan(20_000).xyz / 100), tmp_path / "tiny.ply")
    arguments = ["--model", site.model, "-o", tmp_path / "o.ply", "--tolerance-mm", 300]
    result = run("assess", tmp_path / "tiny.ply", *arguments, code=3)
    assert "DOES NOT APPLY" in result.stderr
    assert "UNDECIDED" in result.stdout
    assert read_summary(tmp_path / "o.ply.json").regions == []


def test_running_on_an_output_replaces_its_fields_and_names_the_stale_ones(site, tmp_path):
    summary = run_json("assess", site.output, "--model", site.model, "-o", tmp_path / "o.laz")
    replaced, stale = summary["run"]["warnings"]
    assert "error_mm" in replaced
    assert "c2c_mm, measured_error_mm, within_tolerance, unmatched from an earlier run" in stale
    assert summary["figures"]["measured"] is None


@pytest.fixture
def floors(tmp_path):
    """A floor with plain noise, in map coordinates. One patch of it is 30 mm too high."""
    origin, random = np.array([500_000, 5_000_000, 100]), np.random.default_rng(0)
    scan = plane(150, 0.04) + random.normal(0, 0.002, (150**2, 3))
    paths = tmp_path / "scan.laz", tmp_path / "reference.laz"

    def save(raised_mm):
        moved = scan.copy()
        moved[abs(scan[:, :2] - [4.5, 1.5]).max(1) < 0.75, 2] += raised_mm / 1000
        for xyz, path in zip((moved, plane(300, 0.02)), paths, strict=True):
            pointsure.write(pointsure.Cloud(xyz + origin), path)
        return ["assess", paths[0], "--reference", paths[1], "--sample-points", 2000]

    return save


def test_a_raised_patch_fails_the_scan_and_is_where_to_rescan(floors, tmp_path):
    output = tmp_path / "o.laz"
    summary = run_json(*floors(30), "--method", "plane", "--tolerance-mm", 10, "-o", output, code=1)
    assert summary["verdict"]["basis"] == "measured"
    assert summary["verdict"]["measured"]["within_share"] == pytest.approx(15 / 16, abs=0.003)
    assert np.median(np.sort(pointsure.read(output).fields["distance_mm"])[-1400:]) > 29
    (row,) = csv.DictReader((tmp_path / "o.laz.regions.csv").read_text().splitlines())
    found = [float(row[name]) for name in ("x", "y", "length_x_m", "mean_mm")]
    assert found == pytest.approx([500_004.5, 5_000_001.5, 1.5, 30], abs=0.15)
    assert (row["basis"], len(summary["regions"])) == ("measured", 1)


def test_a_model_that_learned_nothing_says_so(floors, tmp_path):
    arguments, random = floors(0), np.random.default_rng(1)
    # Only the reference is rough, so the scan's shape tells nothing of the distance.
    rough = plane(300, 0.02) + [0, 0, 1] * random.normal(0, 0.006, (300**2, 1))
    pointsure.write(pointsure.Cloud(rough + np.array([500_000, 5_000_000, 100])), arguments[3])
    result = run(*arguments, "-o", tmp_path / "o.laz")
    summary = read_summary(tmp_path / "o.laz.json")
    assert summary.training.caution in summary.run.warnings
    assert "weak" in result.stdout and "constant guess" not in result.stdout


def test_filter_counts_the_points_that_it_keeps_without_a_whole_bound(tmp_path):
    fields = {"error_p95_mm": np.float32([1, 1, 9]), "controlled": np.uint8([1, 0, 0])}
    pointsure.write(pointsure.Cloud(np.eye(3), fields), scan := tmp_path / "scan.laz")
    text = run("filter", scan, "--tolerance-mm", 5, "-o", tmp_path / "kept.laz").stdout
    assert "At 1 of the kept points" in " ".join(text.split())
