import csv

import numpy as np
import pytest
from support import run, run_json

import pointsure
from pointsure.simulate.hall import Hall
from pointsure.stats.metrics import ERROR_SCORES


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def is_picture(path):
    return path.read_bytes().startswith(b"\x89PNG") and path.stat().st_size > 10_000


def test_validate_scores_beside_a_constant_and_writes_its_residuals(site, tmp_path, monkeypatch):
    monkeypatch.setattr("pointsure.evidence.model.learning.learners._PAPER_ROUNDS", 40)
    output = tmp_path / "folds.laz"
    options = ["--sample-points", 3000, "--folds", 3, "-o", output]
    pointsure.write(Hall(0).scan(25_000), scan := tmp_path / "scan.laz")
    summary = run_json("validate", scan, "--reference", site.reference, *options)
    for name in (*ERROR_SCORES, "coverage_95", "pinball_ratio", "fold_seconds"):
        score = summary["metrics"][name]
        assert (score["mean"], len(score["folds"])) == (pytest.approx(np.mean(score["folds"])), 3)
        assert score["ci95"] >= 0
    assert summary["metrics"]["r2"]["mean"] > 0.1 > summary["constant"]["r2"]["mean"]
    assert summary["run"]["settings"]["model"]["preset"] == "paper"
    fields = pointsure.read(output).fields
    residual_mm = fields["c2c_mm"] - fields["error_mm"]
    assert np.array_equal(fields["residual_mm"], residual_mm, equal_nan=True)
    assert np.array_equal(fields["abs_error_mm"], abs(residual_mm), equal_nan=True)
    for fold, mae_mm in enumerate(summary["without_cut"]["mae_mm"]["folds"], 1):
        found_mm = np.nanmean(fields["abs_error_mm"][fields["fold"] == fold])
        assert found_mm == pytest.approx(mae_mm, rel=0.15)
    assert is_picture(tmp_path / "folds.laz.png")


def test_validate_needs_no_output(site, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--sample-points", 1000, "--folds", 2, "--learner", "forest"]
    pointsure.write(Hall(0).scan(10_000), scan := tmp_path_factory.mktemp("in") / "scan.laz")
    text = run("validate", scan, "--reference", site.reference, *options).stdout
    assert all(words in text for words in ("RMSE", "2 folds", "1,000 points"))
    assert not list(tmp_path.iterdir())


def test_explain_writes_pictures_and_tables(site, tmp_path):
    options = ["--reference", site.reference, "--points", 60, "--sample-points", 1000]
    summary = run_json(
        "explain", site.scan, "--model", site.model, *options, "-o", tmp_path / "why"
    )
    assert all(is_picture(tmp_path / f"why/{n}.png") for n in ("shap_bar", "shap_beeswarm"))
    assert is_picture(tmp_path / "why/permutation.png")
    assert [row["feature"] for row in rows_of(tmp_path / "why/shap.csv")] == list(
        summary["shap_mm"]
    )
    written = pointsure.read(site.output)
    for row in rows_of(tmp_path / "why/shap_values.csv"):
        parts = [float(value) for name, value in row.items() if name.startswith(("shap_", "base"))]
        nearest = abs(written.xyz - [float(row[axis]) for axis in "xyz"]).sum(1).argmin()
        assert sum(parts) == pytest.approx(written.fields["error_mm"][nearest], abs=1e-3)
    learners = [row["learner"] for row in rows_of(tmp_path / "why/permutation.csv")]
    assert learners == ["xgboost"] * 34 + ["forest"] * 34


def test_explain_without_a_reference_gives_shap_alone(site, tmp_path):
    text = run("explain", site.scan, "--model", site.model, "--points", 20, "-o", tmp_path).stdout
    assert "--reference" in text
    assert not list(tmp_path.glob("permutation*"))


def test_train_leaves_out_each_pair_and_saves_a_forest(tmp_path):
    pairs = []
    for seed, noise_scale in ((1, 1), (2, 2)):
        hall, scan, mesh = Hall(seed), tmp_path / f"{seed}.laz", tmp_path / f"{seed}.obj"
        pointsure.write(hall.scan(30_000, noise_scale), scan)
        with mesh.open("w") as file:
            np.savetxt(file, hall.mesh()[0], "v %.5f %.5f %.5f")
            np.savetxt(file, hall.mesh()[1] + 1, "f %d %d %d")
        pairs += ["--pair", scan, mesh]
    options = ["--learner", "forest", "--sample-points", 2000, "-o", tmp_path / "forest.zip"]
    held_out = run_json("train", *pairs, *options)["training"]["held_out"]
    clean, noisy = held_out["parts"]
    assert (held_out["left_out"], clean["name"], noisy["points"]) == ("pairs", str(pairs[1]), 1000)
    # Each is judged by a model of the other alone.
    assert clean["constant"]["coverage_95"] > 0.97 > 0.9 > noisy["constant"]["coverage_95"]
    found = pointsure.ErrorModel.load(tmp_path / "forest.zip").predict(Hall(3).scan(30_000)).fields
    assert np.corrcoef(found["error_mm"], found["true_error_mm"].clip(0, 80))[0, 1] > 0.3
