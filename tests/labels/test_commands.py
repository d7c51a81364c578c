"""``pointsure segment``, from file to file."""

import csv
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import run, run_json

import pointsure
from pointsure.core.modelfile import ModelArchive, save_archive
from pointsure.labels.evaluation.ablation import corrupted
from pointsure.labels.evaluation.audit import CloudAudit, class_weights, label_doubt
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.training.data import TrainingSet
from pointsure.reporting.terminal import describe
from pointsure.simulate.hall import Hall

TINY = ["--steps", 3, "--width", 8]


def _predict(files, cloud, output, *more):
    model = files / "hall.model"
    summary = run_json("segment", "predict", cloud, "--model", model, "-o", output, *more)
    return summary, pointsure.read(output)


def _rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_train_records_a_timed_runs_steps(files, tmp_path):
    output, options = tmp_path / "m.model", ["--ignore", "64,65", "--inputs", "none", "--width", 8]
    result = run("segment", "train", files / "small.laz", "-o", output, "--minutes", 0.01, *options)
    record = json.loads((tmp_path / "m.model.json").read_text())["training"]
    assert f"for {record['steps']:,} steps" in result.stdout and "held-out blocks" in result.stdout
    assert record["inputs"] == []
    assert pointsure.Segmenter.load(output).classes_.tolist() == [2, 6, 17, 100, 200]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.model", "m.model.json"]


def test_predict_keeps_the_cloud_and_agrees_with_python(files, model, tmp_path):
    given = pointsure.read(files / "unseen.laz")
    summary, cloud = _predict(files, files / "unseen.laz", tmp_path / "out.laz", "--probabilities")
    assert np.array_equal(cloud.xyz, given.xyz)
    for name, values in model.predict(given, probabilities=True).fields.items():
        assert np.array_equal(cloud.fields[name], values), name
    walls = cloud.fields["label"] == 6
    assert summary["classes"]["6"]["points"] == walls.sum()
    mean = cloud.fields["u_total"][walls].mean()
    assert summary["classes"]["6"]["mean"]["u_total"] == pytest.approx(mean, rel=1e-4)
    assert summary["overall"]["doubtful_share"] == (cloud.fields["confidence"] < 0.7).mean()
    assert {sum(each["counts"]) for each in summary["histograms"].values()} == {len(cloud)}
    assert summary["regions"][0]["centre"] == pytest.approx(given.xyz.mean(0), abs=10)


def test_classify_fills_the_classification_of_a_cloud_that_had_none(files, unseen, tmp_path):
    raw, output = tmp_path / "raw.las", tmp_path / "out.las"
    pointsure.write(pointsure.Cloud(unseen.xyz, {"intensity": unseen.fields["intensity"]}), raw)
    model = files / "hall.model"
    text = run("segment", "predict", raw, "--model", model, "-o", output, "--classify").stdout
    fields = pointsure.read(output).fields
    assert np.array_equal(fields["classification"], fields["label"])
    assert fields["classification"].max() == 200 and "Labelled 20,000 points" in text


def test_classify_keeps_chosen_classes_and_sets_doubtful_points_apart(files, model, tmp_path):
    given, report = pointsure.read(files / "small.laz"), tmp_path / "out.html"
    options = ["--classify", "--keep-classes", "6,9", "--doubtful-class", 0, "--report", report]
    summary, cloud = _predict(
        files, files / "small.laz", tmp_path / "out.laz", *options, "--doubtful-below", 0.5
    )
    kept, doubtful = given["classification"] == 6, cloud["confidence"] < 0.5
    assert min((kept & doubtful).sum(), (~kept & doubtful).sum(), (~kept & ~doubtful).sum()) > 0
    expected = np.select([kept, doubtful], [6, 0], cloud["label"].astype(int))
    assert np.array_equal(cloud["classification"], expected)
    counts = [summary["classified"][f"{name}_points"] for name in ("kept", "doubtful", "labelled")]
    assert counts == [kept.sum(), (doubtful & ~kept).sum(), (~doubtful & ~kept).sum()]
    assert summary["overall"]["doubtful_share"] == doubtful.mean()
    assert "names 9, which no point" in summary["run"]["warnings"][-1]
    assert f"{kept.sum():,} kept their class (6 and 9)" in report.read_text()
    chosen = {"keep_classes": 6, "doubtful_class": 0, "doubtful_below": 0.5}
    assert np.array_equal(model.predict(given, classify=True, **chosen)["classification"], expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--keep-classes", 2], "--keep-classes has no use without --classify"),
        (["--doubtful-class", 0], "--doubtful-class has no use without --classify"),
        (["--classify", "--doubtful-class", 256], "--doubtful-class is 256"),
        (["--classify", "--keep-classes", "2,300"], "--keep-classes is '2,300'"),
        (["--classify", "--keep-classes", "ground"], "give whole numbers"),
        (["--doubtful-below", 70], "from 0 to 1"),
        (["--classify", "--keep-classes", 2], "no classes to keep"),
    ],
)
def test_classify_refuses_what_it_cannot_do(files, small, tmp_path, options, words):
    bare = pointsure.Cloud(small.xyz, {"intensity": small["intensity"]})
    pointsure.write(bare, path := tmp_path / "bare.ply")
    options = [*options, "--model", files / "hall.model", "-o", tmp_path / "out.laz"]
    assert words in _refused(tmp_path, "predict", path, *options)


def test_several_files_are_labelled_as_one_cloud(files, model, tmp_path):
    given, paths = pointsure.read(files / "small.laz"), [tmp_path / "b.laz", tmp_path / "a.laz"]
    given = given.select(np.argsort(given["x"]))
    for path, rows in zip(paths, (slice(1200), slice(1200, None)), strict=True):
        pointsure.write(given.select(rows), path)
    _, cloud = _predict(files, paths[0], tmp_path / "out.laz", paths[1])
    assert np.array_equal(cloud.xyz, given.xyz)
    assert cloud["confidence"] == pytest.approx(model.predict(given)["confidence"], abs=1e-4)


def test_evaluate_is_a_function_of_clouds_or_paths(files, model):
    path, stored = files / "small.laz", files / "hall.model"
    cloud = pointsure.read(path)
    result = pointsure.evaluate(cloud, model, methods="nsa", ignore=2)
    counted = cloud["classification"] != 2
    right = (model.predict(cloud, method="nsa")["label"] == cloud["classification"])[counted]
    assert result.summary.methods["nsa"].oacc == pytest.approx(right.mean())
    assert result.summary.points == counted.sum() and f"{counted.sum():,} points" in str(result)
    both = pointsure.evaluate([str(path), cloud], str(stored), methods=["nsa"], ignore=[2]).summary
    assert both.clouds == 2 and both.methods["nsa"].oacc == pytest.approx(right.mean())
    for clouds, options in [([], {}), (cloud.xyz, {}), (cloud, {"methods": "nas"})]:
        with pytest.raises(pointsure.PointsureError):
            pointsure.evaluate(clouds, model, **options)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_audit_is_a_function_that_writes_only_when_asked(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flagged = small.with_fields({"withheld": np.uint8(np.arange(len(small)) < 10)})
    tiny = {"folds": 2, "steps": 1, "width": 8, "batch_size": 1}
    result = pointsure.audit(flagged, **tiny)
    assert not [*tmp_path.iterdir()] and "Wrote" not in str(result)
    (cloud,) = result.clouds
    assert np.array_equal(np.isnan(cloud["label_doubt"]), flagged["withheld"])
    written = pointsure.audit([flagged], output="audit", **tiny).summary.clouds[0].output
    assert np.array_equal(pointsure.read(written)["label_doubt"], cloud["label_doubt"], True)
    for bad in ({"folds": 1}, {"stepz": 3}):
        with pytest.raises(pointsure.PointsureError, match=next(iter(bad))):
            pointsure.audit(small, **bad)


def test_tiles_show_no_seams(files, tmp_path):
    # Long enough that no tile's halo holds the whole cloud.
    bays = [Hall(seed).scan(12_000) for seed in range(5)]
    xyz = np.concatenate([np.add(bay.xyz, [14.5 * n, 0, 0]) for n, bay in enumerate(bays)])
    intensity = np.concatenate([bay.fields["intensity"] for bay in bays])
    pointsure.write(pointsure.Cloud(xyz, {"intensity": intensity}), row := tmp_path / "row.laz")
    whole, expected = _predict(files, row, tmp_path / "whole.laz")
    tiled, found = _predict(files, row, tmp_path / "tiled.laz", "--tile-points", 20_000)
    assert np.array_equal(found.xyz, expected.xyz)
    assert (found.fields["label"] == expected.fields["label"]).mean() > 0.999
    assert np.quantile(abs(found.fields["confidence"] - expected.fields["confidence"]), 0.99) < 0.02
    assert tiled["overall"]["mean"] == pytest.approx(whole["overall"]["mean"], abs=1e-3)
    assert not list(tmp_path.glob("pointsure-work*"))


def test_a_cluster_on_loopback_gives_the_local_labels(files, tmp_path):
    distributed = pytest.importorskip("distributed")
    tiled = [files / "small.laz", tmp_path / "out.laz", "--tile-points", 2000]
    _, local = _predict(files, *tiled)
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **place) as c:
        _, shared = _predict(files, *tiled, "--scheduler", c.scheduler_address)
    assert all(np.array_equal(shared.fields[name], own) for name, own in local.fields.items())


def test_evaluate_writes_tables_json_and_plots_for_each_method(files, model, tmp_path):
    cloud, folder = files / "unseen.laz", tmp_path / "scores"
    summary = pointsure.evaluate(cloud, files / "hall.model", output=folder).summary
    text = describe(summary, details=True)
    assert all(word in text for word in ("NSA", "MC", "Softmax", "mIoU", "Ranking IoU", "AUROC"))
    fields = model.predict(pointsure.read(cloud)).fields
    wrong = fields["label"] != fields["classification"]
    own = json.loads((folder / "scores.json").read_text())["methods"]["combined"]
    assert own["oacc"] == pytest.approx(1 - wrong.mean())
    assert own["error_auroc"] == pytest.approx(
        roc_auc_score(~wrong, fields["confidence"]), abs=1e-3
    )
    assert own["applicable_share"] == pytest.approx(fields["label_applicable"].mean())
    assert float(_rows(folder / "scores.csv")[0]["combined"]) == own["oacc"]
    classes = _rows(folder / "classes.csv")
    assert len(classes) == 4 * 7 and float(classes[0]["set_coverage"]) == own["class_coverage"]["2"]
    assert [plot.read_bytes()[1:4] for plot in folder.glob("*.png")] == [b"PNG"] * 5


def test_evaluate_warns_of_training_clouds_and_unknown_codes(files, taught, tmp_path):
    codes = np.where(taught.fields["classification"] == 6, 9, taught.fields["classification"])
    pointsure.write(taught.with_fields({"classification": codes}), path := tmp_path / "seen.laz")
    options = ["--model", files / "hall.model", "--method", "softmax"]
    summary = run_json("segment", "evaluate", path, *options)
    flatter, unknown = summary["run"]["warnings"]
    assert "trained on" in flatter and "does not know (9)" in unknown
    assert summary["methods"]["softmax"]["iou"]["9"] == 0


def test_audit_finds_a_mislabelled_patch(taught, tmp_path):
    local, codes = taught.xyz - taught.xyz.min(0), taught.fields["classification"].copy()
    wrong = (codes == 2) & (abs(local[:, :2] - [4, 3]).max(1) < 0.8)
    codes[wrong] = 6
    pointsure.write(taught.with_fields({"classification": codes}), path := tmp_path / "slip.laz")
    options = ["--folds", 2, "--steps", 40, "--width", 16]
    result = run("segment", "audit", path, "-o", tmp_path / "audit", *options)
    assert "already has" not in result.stderr
    fields = pointsure.read(tmp_path / "audit" / "slip.laz").fields
    assert np.array_equal(fields["classification"], codes) and "slip.laz" in result.stdout
    assert roc_auc_score(wrong, fields["label_doubt"]) > 0.9
    first = next(row for row in _rows(tmp_path / "audit" / "regions.csv") if row["given"] == "6")
    assert first["suggested"] == "2" and int(first["points"]) > wrong.sum() / 4
    assert [float(first[axis]) for axis in "xyz"] == pytest.approx(taught.xyz[wrong].mean(0), abs=1)


def test_audit_warns_of_weak_models_and_keeps_regions_small(small):
    codes = np.where(small.xyz[:, 0] % 4 < 2, 3, 4)  # Stripes, which nothing in the scan shows.
    with pytest.warns(pointsure.PointsureWarning, match="too weak"):
        found = pointsure.audit(
            small.with_fields({"classification": codes}), folds=2, steps=2, width=8
        )
    assert found.summary.agreement.keys() == {3, 4}
    xyz = np.random.default_rng(0).random((50_000, 3)) * [120, 120, 1]
    given = np.ones(50_000, int)
    wrong = CloudAudit(pointsure.Cloud(xyz), given, 2 * given, np.ones(50_000, np.float32), 0.5)
    regions = [*wrong.regions()]
    assert max(max(region.size_m) for region in regions) <= 24
    assert sum(region.points for region in regions) > 45_000


def test_a_patch_and_an_impossible_label_outrank_scattered_doubts():
    rng = np.random.default_rng(0)
    xyz, given = rng.random((20_000, 3)) * [100, 100, 0], np.zeros(20_000, int)
    patch, scattered = abs(xyz[:, :2] - 50).max(1) < 8, rng.random(20_000) < 0.03
    given[patch | scattered], rival = 1, np.select([patch, scattered], [0.8, 0.95], 0.01)
    rival[lone := np.flatnonzero(scattered & ~patch)[0]] = 0.999
    doubt = label_doubt(xyz, given, rival, 0.5)
    assert patch[np.argsort(-doubt)[: patch.sum()]].mean() > 0.95 and doubt[lone] > 0.9
    assert doubt.min() >= 0 and doubt.max() <= 1


@pytest.mark.parametrize(
    ("ground", "sheet", "bush", "field", "weights"),
    [
        (2, 6, 1, "classification", [1 / 3, 1, 1]),
        (2, 6, 1, "part", [1, 1, 1]),
        (1, 0, 2, "classification", [1, 1, 1]),
        (2, 0, 1, "classification", [1, 1 / 3, 1]),
        (3, 2, 1, "classification", [1, 1, 1]),
    ],
    ids=["LAS", "another field", "floor and ceiling", "a ceiling over the ground", "no LAS"],
)
def test_the_audit_discounts_only_what_was_left_over(ground, sheet, bush, field, weights):
    xyz = np.random.default_rng(0).random((9000, 3)) * np.repeat(
        [[4, 4, 0], [4, 4, 0], [1] * 3], 3000, 0
    )
    xyz[3000:6000, 2] = 3
    cloud = pointsure.Cloud(xyz, {field: np.repeat([ground, sheet, bush], 3000)})
    data = TrainingSet.of([cloud], SegmenterSettings(label_field=field))
    assert class_weights(data) == pytest.approx(weights)


def test_ablate_scores_each_arm_on_labels_that_it_never_saw(files, tmp_path):
    options = ["--study", "loss", "--study", "samples", "--corrupt", 0.2, "--batch-size", 1, *TINY]
    text = run("segment", "ablate", files / "small.laz", "-o", tmp_path / "a.csv", *options).stdout
    arms = [row["arm"] for row in _rows(tmp_path / "a.csv") if row["score"] == "miou"]
    assert arms == ["no dropout", "dropout", "guided loss", "T 5", "T 10", "T 15", "T 20"]
    assert all(words in " ".join(text.split()) for words in ("held-out quarter", "20%"))


def test_corruption_changes_the_share_asked_for_in_a_copy(taught):
    data = TrainingSet.of([taught], SegmenterSettings())
    before = data.targets[0].copy()
    assert (corrupted(data, 0.3).targets[0] != before).mean() == pytest.approx(0.3, abs=0.08)
    assert np.array_equal(data.targets[0], before)


def _refused(folder, *arguments):
    before = set(folder.iterdir())
    result = run("segment", *arguments, code=2)
    assert set(folder.iterdir()) == before and not result.stdout
    return result.stderr


@pytest.mark.parametrize(
    ("codes", "options", "words"),
    [
        (None, [], "has no classification field"),
        ([0], [], "is unlabelled"),
        ([6], [], "single class"),
        ([2, 6], ["--ignore", "2,6"], "is unlabelled"),
        ([2, 6], ["--ignore", "wall"], "whole numbers"),
        ([2, 6], ["--inputs", "colour"], "colour is missing"),
        ([2, 6], ["--label-field", "height"], "whole number for each point"),
        ([2, 6], ["--label-field", "serial"], "over the limit"),
    ],
)
def test_train_refuses_labels_that_cannot_teach(small, tmp_path, codes, options, words):
    fields = {"height": small.xyz[:, 2], "serial": np.arange(len(small), dtype=np.int32)}
    if codes:
        fields["classification"] = np.resize(np.uint8(codes), len(small))
    pointsure.write(pointsure.Cloud(small.xyz, fields), path := tmp_path / "in.ply")
    assert words in _refused(tmp_path, "train", path, "-o", tmp_path / "m", *TINY, *options)


def test_predict_refuses_a_missing_input_and_a_wrong_or_damaged_model(files, small, tmp_path):
    pointsure.write(pointsure.Cloud(small.xyz), bare := tmp_path / "bare.ply")
    pointsure.write(pointsure.Cloud(small.xyz), blank := tmp_path / "blank.laz")
    save_archive(ModelArchive("error", {}), other := tmp_path / "error.model")
    good, short = files / "hall.model", tmp_path / "short.model"
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(short, "w") as part:
        for name in whole.namelist()[:-3]:
            part.writestr(name, whole.read(name))
    for cloud, model, words in [
        (bare, good, "intensity is missing"),
        (blank, good, "intensity is 0 for every point"),
        (files / "small.laz", other, "pointsure assess"),
        (files / "small.laz", short, "damaged"),
        (files / "small.laz", bare, "not a pointsure model"),
    ]:
        output = tmp_path / "out.laz"
        assert words in _refused(tmp_path, "predict", cloud, "--model", model, "-o", output)


def test_without_torch_predict_works_and_train_says_what_to_install(files, tmp_path):
    predict = ["segment", "predict", files / "small.laz", "--model", files / "hall.model"]
    code = (
        "import sys; sys.modules['torch'] = None; from pointsure.cli.app import app, main; "
        f"app({[*map(str, predict), '-o', str(tmp_path / 'out.laz')]}, standalone_mode=False)"
        "; main()"
    )
    arguments = ["segment", "train", files / "small.laz", "-o", tmp_path / "m"]
    result = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True
    )
    assert "Labelled 3,000 points" in result.stdout
    assert result.returncode == 2 and "pointsure[segment]" in result.stderr
