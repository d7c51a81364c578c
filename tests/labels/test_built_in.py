"""The model that comes with pointsure: its labels, its honesty, and going on from it."""

import subprocess
import sys
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import real, run, run_json

import pointsure
from benchmarks import built_in as trials
from pointsure import PointsureError, PointsureWarning, Segmenter
from pointsure.core.building import BEAM, CEILING, CLASS_NAMES, FLOOR, OTHER, WALL
from pointsure.labels import make_built_in as build
from pointsure.labels.built_in import MODEL_FILE
from pointsure.labels.patches import PatchFinder
from pointsure.labels.settings import SegmenterSettings
from pointsure.simulate.interiors.rooms import KINDS
from pointsure.simulate.interiors.scans import scan_interior

quiet = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(scope="module")
def built_in():
    return Segmenter.load("built-in")


@pytest.fixture(scope="module")
def office():
    """No seed from 1,000 on took part in the training."""
    return scan_interior(1003, "office")


def test_the_command_needs_no_model_no_colour_and_no_torch(office, tmp_path):
    far = pointsure.Cloud(office.xyz + np.array([5e5, 5.4e6, 300]))
    pointsure.write(far, scan := tmp_path / "scan.laz")
    code = "import sys; sys.modules['torch'] = None; from pointsure.cli.app import main; main()"
    words = "segment", "predict", scan, "-o", tmp_path / "out.laz"
    subprocess.run([sys.executable, "-c", code, *words], check=True, capture_output=True)
    assert np.mean(pointsure.read(tmp_path / "out.laz")["label"] == office["classification"]) > 0.88
    assert len((tmp_path / "out.laz.patches.csv").read_text().splitlines()) == 21
    assert MODEL_FILE.stat().st_size < 5e6


@quiet
def test_labels_with_none_of_its_codes_are_not_scored(office):
    some = office.select(slice(None, None, 50))
    codes = np.where(some["classification"] == FLOOR, 2, 6).astype(np.uint8)
    with pytest.raises(PointsureError, match=f"{FLOOR} floor"):
        pointsure.evaluate(pointsure.Cloud(some.xyz, {"classification": codes}), "built-in")


def test_its_name_stays_a_name_in_a_settings_file_and_patches_do_not_depend_on_tiles(
    office, tmp_path
):
    pointsure.write(office, scan := tmp_path / "scan.laz")
    kept, page = tmp_path / "kept.toml", tmp_path / "page.html"
    options = "--model", "built-in", "--save-settings", kept, "--report", page
    first = run_json("segment", "predict", scan, "-o", tmp_path / "a.laz", *options)
    assert tomllib.loads(kept.read_text())["segment"]["predict"]["model"] == "built-in"
    options = "--settings", kept, "--tile-points", len(office) // 2
    again = run_json("segment", "predict", scan, "-o", tmp_path / "b.laz", *options)
    assert [e["centre"] for e in again["patches"][:5]] == [
        e["centre"] for e in first["patches"][:5]
    ]
    assert first["class_names"] == {str(code): name for code, name in CLASS_NAMES.items()}
    assert first["held_out"]["simulated"]
    assert 'id="patches"' in page.read_text("utf-8")


def test_it_is_what_its_recipe_makes(built_in):
    model = built_in._fitted
    assert model.settings == build.SETTINGS.completed()
    assert model.training.clouds == build.SCANS
    assert build.for_real_scans(model) == model


@quiet
def test_the_recipe_runs(monkeypatch):
    monkeypatch.setattr(
        build, "scan_interior", lambda n: scan_interior(n + 5, "plant room").select(np.s_[::6])
    )
    brief = SegmenterSettings(inputs=(), voxel_m=0.07, steps=1, width=8)
    model = build.scored(build.for_real_scans(build.train(2, brief)), 1)
    assert (model.classes.tolist(), model.training.held_out.parts) == ([*CLASS_NAMES], 1)


def test_real_offices_are_labelled_and_the_confidence_holds(built_in):
    rooms = [pointsure.read(path) for path in sorted(real("labelled/rooms/test").glob("*.laz"))]
    truth, found = trials.truth_of(rooms), trials.labelled(built_in, rooms)
    label, confidence = (trials.joined(found, name) for name in ("label", "confidence"))
    assert (trials.ious(truth, label)[:3] > [93, 85, 75]).all()
    assert abs(confidence.mean() - np.mean(trials.merged(label) == truth)) < 0.03
    for code in FLOOR, CEILING, WALL, BEAM, OTHER:
        assert trials.joined(found, f"in_set_{code}")[truth == code].mean() > 0.9


@pytest.mark.parametrize("step_m", [0.3, 0.04], ids=["from the air", "dense"])
def test_it_says_that_it_does_not_apply_to_hills(step_m):
    x, y = np.random.default_rng(0).uniform(0, 150 * step_m, (2, 22_500))
    with pytest.warns(PointsureWarning):
        result = pointsure.segment_predict(np.c_[x, y, 0.6 * np.sin(1.5 * x) * np.cos(1.1 * y)])
    assert result.summary.overall.applicable_share < 0.7
    unfamiliar = result.cloud["label_applicable"] == 0
    assert np.mean(result.cloud["confidence"][unfamiliar] < 0.7) > 0.6
    assert "does not apply" in str(result)


@quiet
def test_a_new_class_alone_makes_it_forget_nothing(office):
    high = (office["classification"] == OTHER) & (office.xyz[:, 2] > 0)
    lamps = office.with_fields({"classification": np.where(high, 71, np.nan)})
    further = Segmenter(steps=20).fit(lamps, start="built-in")
    assert further.classes_.tolist() == [*CLASS_NAMES, 71]
    assert further.training_.can_rehearse
    assert further.training_.continued.model_labelled_points < len(office)
    label = further.predict(office)["label"]
    for code in FLOOR, CEILING, WALL:
        assert np.mean(label[office["classification"] == code] == code) > 0.85


@quiet
def test_other_classes_and_colour_take_the_place_of_its_own(office, tmp_path):
    codes = np.select([office["classification"] == code for code in (FLOOR, WALL)], [1, 2], 3)
    light = np.random.default_rng(0).integers(1, 255, len(office))
    fields = {"classification": codes, "intensity": light}
    pointsure.write(office.with_fields(fields), scan := tmp_path / "own.laz")
    run("segment", "train", scan, "--from", "built-in", "--steps", 20, "-o", tmp_path / "m.zip")
    own = Segmenter.load(tmp_path / "m.zip")
    assert (own.classes_.tolist(), own.class_names) == ([1, 2, 3], {})
    assert (own.training_.inputs, own.training_.from_built_in) == (["intensity"], True)
    assert np.mean(own.predict(pointsure.read(scan))["label"] == codes) > 0.85
    with pytest.raises(PointsureError, match="positions alone"):
        Segmenter(inputs="intensity").fit(
            office.with_fields({"intensity": light}), start="built-in"
        )


def test_patches_go_to_doubt_of_each_kind_and_not_to_strays():
    xyz_m = np.random.default_rng(0).random((8000, 3)) * [8, 1, 1]
    cell = xyz_m[:, 0].astype(int)
    doubts = np.array([0.5, 0, 0.49, 0, 0.3, 0, 0.01, 0], np.float32)[cell]
    finder = PatchFinder(1.0, np.ones(3))
    finder.add(xyz_m, (cell == 4).astype(int), doubts)
    finder.add(np.full((3, 3), 20.5), np.full(3, 2), np.full(3, 0.86, np.float32))
    found = finder.patches(3)
    assert [int(each.centre[0]) for each in found] == [0, 4, 2]
    assert found[0].mean_value == pytest.approx(0.5)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(sorted(KINDS.keys() - {"hall", "car park"})))
def test_a_simulated_floor_lies_under_its_ceiling(seed, kind):
    scan = scan_interior(seed, kind)
    codes, z_m = scan["classification"], scan.xyz[:, 2]
    assert set(codes) <= set(CLASS_NAMES)
    assert np.isfinite(scan.xyz).all()
    if {FLOOR, CEILING} <= set(codes):
        assert z_m[codes == CEILING].max() > z_m[codes == FLOOR].min() + 1.8
