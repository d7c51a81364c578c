"""Going on from a model, with a few new labels, new classes and unlabelled scans."""

from pathlib import Path

import numpy as np
import pytest
from support import run

import pointsure
from pointsure import PointsureError, PointsureWarning, Segmenter

WALL = 6
pytestmark = pytest.mark.filterwarnings("ignore:No held-out point:pointsure.PointsureWarning")


@pytest.mark.usefixtures("all_placings")
def test_a_few_labels_teach_a_new_class_and_the_old_ones_stay(model, taught, unseen):
    def low_wall(cloud):
        return (cloud["classification"] == WALL) & (cloud.xyz[:, 2] < cloud.xyz[:, 2].min() + 1.2)

    rng, site = np.random.default_rng(0), taught.select(slice(1, None))
    marked = np.isin(site["classification"], [WALL, 2]) & (rng.random(len(site)) < 0.25)
    codes = np.where(marked, np.where(low_wall(site), 30, site["classification"]), np.nan)
    with pytest.warns(PointsureWarning, match="No held-out point has the classes"):
        further = Segmenter(steps=60).fit(site.with_fields({"classification": codes}), start=model)
    assert further.classes_.tolist() == sorted([*model.classes_, 30])
    assert further.training_.continued.new_classes == [30]
    found = further.predict(unseen)
    label, truth, new = found["label"], unseen["classification"], low_wall(unseen)
    assert found["label_applicable"].mean() > 0.85
    assert (label[new] == 30).mean() > 0.7 and (label[~new] == 30).mean() < 0.05
    unmarked = ~np.isin(truth, [WALL, 2])
    before = (model.predict(unseen)["label"] == truth)[unmarked].mean()
    assert (label == truth)[unmarked].mean() > before - 0.15


def test_the_command_takes_unlabelled_scans_and_keeps_the_models_scale(
    files, model, taught, tmp_path
):
    for name in "ab":
        bare = pointsure.Cloud(taught.xyz + ord(name), {"intensity": taught["intensity"]})
        pointsure.write(bare, tmp_path / f"{name}.ply")
    options = ["--from", files / "hall.model", "--steps", 2, "-o", tmp_path / "m.zip"]
    others = ["--unlabelled", tmp_path / "a.ply", tmp_path / "b.ply"]
    text = run("segment", "train", files / "unseen.laz", *others, *options).stdout
    further = Segmenter.load(tmp_path / "m.zip")
    assert "New classes: none" in text and further.training_.clouds == 1
    assert 0 < further.training_.continued.model_labelled_points <= 2 * len(taught)
    assert further.settings_.voxel_m == model.settings_.voxel_m and further.settings_.width == 24
    # The first model's cloud is still no fair test.
    assert set(model.training_.cloud_digests) < set(further.training_.cloud_digests)


def test_only_clouds_that_are_new_to_the_model_are_held_out(model, taught, small):
    held = Segmenter(steps=1).fit([taught, small], start=model).training_.held_out
    assert held.points < len(small) / 2
    with pytest.warns(PointsureWarning, match="may have learned from the points that are held"):
        Segmenter(steps=1, seed=1).fit(taught, start=model)


@pytest.mark.usefixtures("all_placings")
def test_what_the_model_knew_stays_known_and_it_gets_no_surer(model, taught, unseen):
    corner = unseen.select((unseen.xyz - unseen.xyz.min(0) < [6, 5, 1]).all(1))
    further = Segmenter(steps=10).fit(corner, start=model)
    assert further.predict(taught)["label_applicable"].mean() > 0.9
    before, after = (each._fitted.calibrations["combined"] for each in (model, further))
    assert after.temperature >= before.temperature
    assert after.least_by_class[3] == before.least_by_class[3]  # A beam is in no low corner.
    assert further.training_.spacing_m == model.training_.spacing_m


@pytest.mark.parametrize("code", [30, WALL], ids=["a new class", "an old one"])
@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_points_that_were_cut_out_are_refused(model, unseen, code):
    walls = unseen.select(unseen["classification"] == WALL)
    walls = walls.with_fields({"classification": np.full(len(walls), code)})
    with pytest.raises(PointsureError, match="would forget"):
        Segmenter(steps=1).fit(walls, start=model)


def test_the_models_own_labels_are_noticed(model, unseen):
    with pytest.warns(PointsureWarning, match="seem to be the earlier model's own"):
        Segmenter(steps=1).fit(model.predict(unseen, classify=True), start=model)


def test_a_class_that_going_on_ignored_is_still_scored(model, small):
    with pytest.warns(PointsureWarning, match="the model keeps the class"):
        further = Segmenter(steps=1, ignore=2).fit(small, start=model)
    with pytest.warns(PointsureWarning, match="trained on"):
        assert pointsure.evaluate(small, further, methods="softmax").summary.points == len(small)


def test_a_model_of_the_first_release_can_go_on():
    frozen = Path(__file__).parents[1] / "frozen"
    cloud = pointsure.read(frozen / "labelled-1.laz")
    with pytest.raises(PointsureError, match="lacks the method combined"):
        Segmenter.load(frozen / "segmenter-1.zip").predict(cloud, method="combined")
    further = Segmenter(steps=1, label_field="label").fit(cloud, start=frozen / "segmenter-1.zip")
    found = further.predict(cloud)
    assert (found["label"] == cloud["label"]).mean() > 0.85 and "label_applicable" in found.fields


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"width": 8}, "`width` is 8"),
        ({"inputs": ()}, "`inputs` is"),
        ({"preset": "s3dis"}, "recipe"),
    ],
)
def test_settings_that_the_model_fixes_are_refused(model, small, settings, words):
    with pytest.raises(PointsureError, match=words):
        Segmenter(**settings).fit(small, start=model)


def test_unlabelled_clouds_need_a_model(small):
    with pytest.raises(PointsureError, match="`start`"):
        Segmenter().fit(small, unlabelled=small)
    with pytest.raises(PointsureError, match="not a cloud"):
        Segmenter().fit(Path("scan.laz"))
