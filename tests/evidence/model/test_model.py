import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from support import run_json

import pointsure
from pointsure import ErrorModel, PointsureError, PointsureWarning
from pointsure.core.threads import use_threads
from pointsure.evidence.model.settings import ModelSettings
from pointsure.simulate.hall import Hall

ESTIMATES = ("error_mm", "error_p95_mm", "applicable", "loa")
MAP_M = 512_000, 5_400_000, 300


@pytest.fixture(scope="module")
def model(site):
    return ErrorModel.load(site.model)


@pytest.fixture(scope="module")
def scan(site):
    return pointsure.read(site.scan)


def test_python_learns_the_commands_model_from_any_order_of_points(site, scan, tmp_path):
    shuffled = scan.select(np.random.default_rng(0).permutation(len(scan)))
    with use_threads(1):
        model = ErrorModel(sample_points=2000).fit(shuffled, pointsure.read(site.reference))
    model.save(tmp_path / "model.zip")
    # Without a tolerance, since that decides which doubled surfaces are matched.
    files = ["-o", tmp_path / "out.laz", "--save-model", tmp_path / "command.zip"]
    summary = run_json(
        "assess", site.scan, "--reference", site.reference, "--sample-points", 2000, *files
    )
    assert (tmp_path / "model.zip").read_bytes() == (tmp_path / "command.zip").read_bytes()
    found, written = model.predict(scan), pointsure.assess(scan, model=files[-1]).cloud
    assert all(np.array_equal(found[name], written[name]) for name in ("error_mm", "applicable"))
    # `assess` raises a bound that is under the scan's own noise.
    ratios = written["error_p95_mm"] / found["error_p95_mm"]
    assert np.nanmin(ratios) == np.nanmedian(ratios) == 1
    assert model.held_out_ == summary["training"]["held_out"]


def test_the_bound_holds_in_another_simulated_hall(model):
    found = model.predict(Hall(seed=7).scan(100_000), tolerance_mm=20).fields
    assert np.mean(found["true_error_mm"] <= found["error_p95_mm"]) > 0.93
    assert found["applicable"].mean() > 0.9
    assert np.array_equal(found["within_tolerance"] > 0.95, found["error_p95_mm"] < 20)


@pytest.mark.parametrize("features", ["full", "paper"])
def test_a_noisier_scan_is_flagged(site, scan, model, features):
    if features == "paper":
        model = ErrorModel(features="paper", sample_points=2000)
        model.fit(scan, pointsure.read(site.reference))
    with pytest.warns(PointsureWarning, match="DOES NOT APPLY.*times as rough"):
        found = model.predict(Hall(seed=7).scan(100_000, noise_scale=3))
    assert not found.fields["applicable"].any()


def test_a_scan_of_another_scale_is_not_applicable(model, scan):
    with pytest.warns(PointsureWarning, match="DOES NOT APPLY.*unlike"):
        assert model.predict(scan.xyz / 100).fields["applicable"].mean() < 0.1


def errors_mm(model, xyz_m, shift_m=(0, 0, 0)):
    in_feet = pointsure.Cloud((xyz_m + np.array(shift_m)) / 0.3048, horizontal_unit="foot")
    return model.predict(xyz_m)["error_mm"], model.predict(in_feet)["error_mm"]


def test_predictions_do_not_depend_on_the_unit(model, scan):
    assert np.mean(np.equal(*errors_mm(model, scan.xyz))) > 0.999


def test_predictions_from_neighbourhoods_do_not_depend_on_the_origin(site, scan):
    model = ErrorModel(features="full", sample_points=1000).fit(
        scan, pointsure.read(site.reference)
    )
    assert np.mean(np.equal(*errors_mm(model, scan.xyz, MAP_M))) > 0.999


def test_other_cells_leave_the_estimates_as_good_as_they_were(model, scan):
    here_mm, there_mm = errors_mm(model, scan.xyz, MAP_M)
    assert there_mm.mean() == pytest.approx(here_mm.mean(), rel=0.01)
    here, there = (np.corrcoef(each, scan["true_error_mm"])[0, 1] for each in (here_mm, there_mm))
    assert there**2 == pytest.approx(here**2, abs=0.01)


def test_a_part_of_a_scan_gets_the_estimates_that_it_has_in_the_whole(model, scan):
    east_m, middle_m = scan.xyz[:, 0], np.median(scan.xyz[:, 0])
    kept = east_m < middle_m + 12 * model._fitted().settings.feature_cell_m
    assert not kept.all()
    part, whole = (model.predict(xyz)["error_mm"] for xyz in (scan.xyz[kept], scan.xyz))
    np.testing.assert_array_equal(part[east_m[kept] < middle_m], whole[east_m < middle_m])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "cells"),
        ({"inputs": ["noise"]}, "cells"),
        ({"learner": "forest", "feature_cell_m": 0.1}, "cells"),
        ({"learner": "forest"}, "full"),
        ({"inputs": ["intensity"]}, "full"),
        ({"site_features": True}, "full"),
    ],
)
def test_the_default_features_are_the_fastest_that_suit_the_settings(options, expected):
    assert ModelSettings(**options).on("cpu").features == expected


@pytest.mark.parametrize(
    "options",
    [{"features": "cells", "inputs": ["time"]}, {"features": "full", "feature_cell_m": 0.1}],
)
def test_settings_that_cells_cannot_follow_are_refused(options):
    with pytest.raises(PointsureError, match=r"Leave (one of them )?out"):
        ErrorModel(**options)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
@pytest.mark.parametrize(
    "xyz", [np.zeros((1, 3)), np.ones((500, 3)), np.arange(300)[:, None] * [0.01, 0, 0]]
)
def test_degenerate_clouds_get_finite_estimates_that_do_not_apply(model, xyz):
    found = model.predict(xyz).fields
    assert np.isfinite(found["error_p95_mm"]).all()
    assert not found["applicable"].any()


@pytest.mark.filterwarnings("ignore:THE MODEL DOES NOT APPLY")
def test_optional_inputs_are_recorded_and_checked(site, scan, tmp_path):
    model = ErrorModel(inputs=("pass", "intensity", "time"), sample_points=1000)
    model.fit(scan, pointsure.read(site.reference)).save(tmp_path / "model.zip")
    model, part = ErrorModel.load(tmp_path / "model.zip"), scan.select(slice(20_000))
    dark = part.with_fields({"intensity": 0 * part.fields["intensity"]})
    assert not np.array_equal(*(model.predict(c).fields["error_mm"] for c in (part, dark)))
    with pytest.raises(PointsureError, match="no intensity field"):
        model.predict(scan.xyz)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ErrorModel().predict(np.zeros((5, 3))), "not learned yet"),
        (lambda: ErrorModel().fit("scan.laz", "reference.laz"), "pointsure.read"),
        (lambda: ErrorModel().fit(np.zeros((5, 2)), np.zeros((5, 3))), "shape"),
        (lambda: ErrorModel().fit(np.zeros((0, 3)), np.zeros((5, 3))), "no points"),
        (lambda: ErrorModel().fit(np.full((200, 3), np.nan), np.zeros((5, 3))), "NaN"),
        (lambda: ErrorModel(learner="svm"), "xgboost, forest"),
        (lambda: ErrorModel(cut_mm=float("nan")), "above 0"),
    ],
)
def test_misuse_is_named(call, words):
    with pytest.raises(PointsureError, match=words):
        call()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def rewritten(source, target, **changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = changes.get(name.split(".")[0], old.read(name))
            if name == "manifest.json" and "manifest" in changes:
                content = json.dumps(json.loads(old.read(name)) | content)
            if content is not None:
                new.writestr(name, content)
    return target


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"manifest": {"format_version": 99}}, "Upgrade pointsure"),
        ({"manifest": {"kind": "segmenter"}}, "segment predict"),
        ({"manifest": {"feature_names": ["linearity"]}}, "damaged"),
        ({"manifest": {"settings": {"learner": "svm"}}}, "damaged"),
        ({"manifest": {"training": {}}}, "damaged"),
        ({"error_value": None}, "damaged"),
        ({"error_right": npy(np.int32([7]))}, "damaged"),
        ({"bound_scale": npy([1.0, np.nan])}, "damaged"),
        ({"bound_scale": npy([1.0, 1e6])}, "damaged"),
        ({"bound_scale": npy([3.0, -30.0])}, "damaged"),
        ({"bound_scale": npy([1e-3, 0.0])}, "damaged"),
        ({"noise_mm": npy([1e7, 1.0])}, "damaged"),
        ({"bound_scale": npy([1e300, 0.0])}, "damaged"),
        ({"bound_scale": npy([1e-300, 0.0])}, "damaged"),
        ({"calibration_residuals": npy(np.zeros(3))}, "damaged"),
        ({"area_columns": npy(np.full(12, 900, np.int32))}, "damaged"),
        ({"noise_mm": npy(np.array([print], object))}, "damaged"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_damaged_or_newer_archive_is_refused(site, tmp_path, changes, words):
    with pytest.raises(PointsureError, match=f"bad.zip.*{words}"):
        ErrorModel.load(rewritten(site.model, tmp_path / "bad.zip", **changes))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("absurd", [1e30, -1e30, 1e300])
def test_an_absurd_number_in_any_array_is_refused(site, tmp_path, absurd):
    with np.load(site.model) as archive:
        arrays = {name: archive[name] for name in archive if name != "manifest.json"}
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind == "f"}
    assert len(numbers) == 15
    for name, array in numbers.items():
        # The last node of a tree is a leaf.
        spoiled = array.astype(np.float64 if absurd > 1e38 else array.dtype)
        spoiled.flat[-1] = absurd
        with pytest.raises(PointsureError, match=r"bad.zip is damaged"):
            ErrorModel.load(rewritten(site.model, tmp_path / "bad.zip", **{name: npy(spoiled)}))


def test_any_cut_or_flipped_bit_is_refused_or_harmless(site, model, tmp_path):
    content, path, random = site.model.read_bytes(), tmp_path / "m.zip", np.random.default_rng(0)
    whole, refused = model._trained.fingerprint(), 0
    for at in random.integers(len(content), size=40):
        for bad in (content[:at], content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]):
            path.write_bytes(bad)
            try:
                assert ErrorModel.load(path)._trained.fingerprint() == whole
            except PointsureError:
                refused += 1
    assert refused > 70


def test_predicting_loads_no_learner(site):
    code = (
        "import sys, numpy, pointsure;"
        "pointsure.ErrorModel.load(sys.argv[1]).predict(numpy.eye(3));"
        "print({'xgboost', 'sklearn', 'torch', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, site.model], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr
