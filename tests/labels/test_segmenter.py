"""``Segmenter``, as a Python user meets it."""

import pickle
import threading
from collections import defaultdict
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from pointsure import Cloud, PointsureError, PointsureWarning, Segmenter
from pointsure.core.errors import Cancelled
from pointsure.core.notices import progress
from pointsure.core.threads import use_threads
from pointsure.labels.nets.voxel import predictor as voxel
from pointsure.labels.settings import with_preset
from pointsure.labels.training import loop as training

TINY = {"steps": 4, "width": 8, "batch_size": 1, "samples": 3}
FIELDS = ["label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size"]


def _same(first, second):
    weights = [each._fitted.sampler.weights for each in (first, second)]
    return all(np.array_equal(values, weights[1][name]) for name, values in weights[0].items())


@pytest.fixture(scope="module")
def tiny(small):
    with use_threads(1):
        return Segmenter(**TINY).fit(small)


@pytest.mark.parametrize("method", ["nsa", "mc", "softmax"])
def test_every_point_gets_a_label_in_the_users_codes_and_a_doubt(model, unseen, method):
    fields = model.predict(unseen, method=method, probabilities=True).fields
    truth = unseen.fields["classification"]
    assert np.array_equal(fields["classification"], truth)
    assert model.classes_.tolist() == [2, 6, 17, 64, 65, 100, 200]
    right = fields["label"] == truth
    assert right.mean() > 0.85
    assert fields["confidence"].mean() == pytest.approx(right.mean(), abs=0.06)
    assert fields["u_total"][~right].mean() > 2 * fields["u_total"][right].mean()

    p = np.stack([fields[f"p_{code}"] for code in model.classes_], 1).astype(float)
    assert np.allclose(p.sum(1), 1, atol=1e-5)
    assert np.array_equal(model.classes_[p.argmax(1)], fields["label"])
    assert np.allclose(fields["u_total"], -(p * np.log(p)).sum(1), atol=1e-5)
    assert np.allclose(fields["u_total"], fields["u_aleatoric"] + fields["u_epistemic"], atol=1e-6)
    assert (fields["u_epistemic"].mean() > 1e-3) == (method != "softmax")
    rank = (p > p[np.arange(len(p)), np.searchsorted(model.classes_, truth)][:, None]).sum(1)
    assert (rank < fields["set_size"]).mean() > 0.9


def test_more_views_give_better_labels(model, unseen):
    one, three = (model.predict(unseen, views=n, probabilities=True).fields for n in (1, 3))
    assert np.allclose(sum(three[f"p_{code}"] for code in model.classes_), 1, atol=1e-5)
    truth = unseen.fields["classification"]
    assert (three["label"] == truth).mean() > (one["label"] == truth).mean()


def test_order_threads_and_a_saved_copy_change_nothing(model, unseen, files):
    expected = model.predict(unseen).fields
    order = np.random.default_rng(0).permutation(len(unseen))
    shuffled = model.predict(unseen.select(order)).fields
    assert (shuffled["label"] == expected["label"][order]).mean() > 0.999
    # A cluster's workers get the model by pickle.
    copy = pickle.loads(pickle.dumps(Segmenter.load(files / "hall.model")))
    with use_threads(2):
        found = copy.predict(unseen).fields
    assert all(np.array_equal(found[name], expected[name]) for name in FIELDS)
    assert copy.training_ == model.training_


def test_a_cloud_too_large_for_one_piece_shows_no_seams(model, unseen, monkeypatch):
    part = unseen.select(slice(None, None, 2))
    copies = [np.add(part.xyz, [14.5 * n, 0, 0]) for n in range(4)]
    row = Cloud(np.concatenate(copies), {"intensity": np.tile(part.fields["intensity"], 4)})
    whole = model.predict(row).fields["label"]
    monkeypatch.setattr(voxel, "PIECE_VOXELS", 1000)
    assert (model.predict(row).fields["label"] == whole).mean() > 0.999


@pytest.mark.parametrize("rows", [[0], [0, 0, 0], range(7), [5] * 400 + [9]])
@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_few_points_or_a_pile_still_get_labels(model, unseen, rows):
    fields = model.predict(unseen.select(np.array(rows))).fields
    assert all(
        len(fields[name]) == len(rows) and np.isfinite(fields[name]).all() for name in FIELDS
    )


def test_strays_above_and_below_do_not_upset_the_other_labels(model, unseen):
    rng, size = np.random.default_rng(0), len(unseen)
    dirty = unseen.select(np.r_[:size, rng.integers(0, size, 40)])
    dirty.xyz[size:, 2] += rng.uniform(-20, 20, 40)
    clean, found = (model.predict(cloud).fields["label"][:size] for cloud in (unseen, dirty))
    assert (found == clean).mean() > 0.98


def test_feet_give_the_labels_of_metres(model, unseen):
    feet = replace(unseen, xyz=unseen.xyz / 0.3048, horizontal_unit="foot", vertical_unit="foot")
    labels = [model.predict(cloud).fields["label"] for cloud in (unseen, feet)]
    assert (labels[0] == labels[1]).mean() > 0.999


def test_a_cloud_unlike_training_gets_a_warning(model, unseen):
    part = unseen.select(slice(2000))
    with pytest.warns(PointsureWarning, match="Check its units"):
        model.predict(replace(part, xyz=(part.xyz - part.xyz[0]) * 1000))
    with pytest.warns(PointsureWarning, match="intensity"):
        model.predict(part.with_fields({"intensity": part.fields["intensity"] / 256}))


def test_seed_and_steps_decide_the_model_and_other_fields_are_never_inputs(small, tiny):
    leaks = dict.fromkeys(["pointnet_pred", "pointnet_conf"], small.fields["classification"])
    with use_threads(2):
        assert _same(tiny, Segmenter(**TINY).fit(small.with_fields(leaks)))
    assert not _same(tiny, Segmenter(**TINY, seed=1).fit(small))
    with pytest.raises(PointsureError, match="pointnet_pred"):
        Segmenter(inputs=["pointnet_pred"])


def test_an_interrupted_run_resumes_to_the_same_model(small, tiny, tmp_path, monkeypatch):
    path, step, taken = tmp_path / "checkpoint", training.TrainingLoop._step, []

    def interrupted(self, batch):
        taken.append(self.schedule.step)
        if taken == [0, 1, 2]:
            raise KeyboardInterrupt
        step(self, batch)

    monkeypatch.setattr(training, "CHECKPOINT_S", 0)
    monkeypatch.setattr(training.TrainingLoop, "_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Segmenter(**TINY).fit(small, checkpoint=path)
    with pytest.raises(PointsureError, match="unfinished"):
        Segmenter.load(path)
    with pytest.raises(PointsureError, match="other clouds or settings"):
        Segmenter(**TINY, seed=1).fit(small, checkpoint=path)
    assert _same(tiny, Segmenter(**TINY).fit(small, checkpoint=path))
    assert taken[3] > 0 and not path.exists()


def test_each_stage_of_training_counts_up_to_its_total(small):
    seen = defaultdict(list)
    with progress(lambda title, done, total: seen[title].append(done / total)):
        Segmenter(**TINY).fit(small)
    assert list(seen) == ["Preparing", "Holding out", "Training", "Calibrating"]
    for shares in seen.values():
        assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == pytest.approx(1)
        assert any(0 < share < 0.99 for share in shares)


@pytest.mark.parametrize("stage", ["Training", "Calibrating"])
def test_a_cancelled_run_stops_at_once_and_leaves_no_checkpoint(
    small, tmp_path, monkeypatch, stage
):
    path, cancel, later = tmp_path / "checkpoint", threading.Event(), []

    def follow(title, done, total):
        if cancel.is_set():
            later.append(title)
        elif title == stage and path.exists():
            cancel.set()

    monkeypatch.setattr(training, "CHECKPOINT_S", 0)
    with pytest.raises(Cancelled), progress(follow, cancel=cancel):
        Segmenter(**TINY).fit(small, checkpoint=path)
    assert not later and not list(tmp_path.iterdir())


def test_sparse_labels_are_enough(taught, unseen):
    codes = taught.fields["classification"] * (np.random.default_rng(0).random(len(taught)) < 0.02)
    sparse = taught.with_fields({"classification": codes})
    with pytest.warns(PointsureWarning, match="held out"):
        model = Segmenter(steps=75, width=16, batch_size=1, ignore=[0]).fit(sparse)
    assert 0 not in model.classes_
    assert (model.predict(unseen).fields["label"] == unseen.fields["classification"]).mean() > 0.7
    with pytest.warns(PointsureWarning, match="ignore=0"):
        Segmenter(**TINY).fit(sparse.select(slice(None, None, 5)))


def test_colour_means_the_same_at_any_depth_and_may_be_absent_from_some_clouds(small):
    levels = np.random.default_rng(0).integers(0, 256, (3, len(small)))

    def coloured(factor):
        return small.with_fields(dict(zip(["red", "green", "blue"], levels * factor, strict=True)))

    model = Segmenter(**TINY).fit([coloured(257), coloured(0)])
    assert model.training_.inputs == ["colour", "intensity"]
    deep, byte, share, black, none = (
        model.predict(cloud).fields["confidence"]
        for cloud in (coloured(257), coloured(1), coloured(1 / 255), coloured(0), small)
    )
    assert np.allclose(deep, byte, atol=1e-4) and np.allclose(deep, share, atol=1e-4)
    assert np.array_equal(black, none) and not np.allclose(deep, none, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"stepz": 3}, "stepz"),
        ({"steps": 0}, "`steps` is 0"),
        ({"steps": 2.5}, "whole number"),
        ({"minutes": float("nan")}, "`minutes` is nan"),
        ({"steps": 5, "minutes": 1}, "only one"),
        ({"backbone": "kpconv"}, "voxel, pointnet, pointnet2"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(PointsureError, match=words):
        Segmenter(**settings)


def test_an_untrained_segmenter_says_so(small):
    with pytest.raises(PointsureError, match="not trained"):
        Segmenter().predict(small)


def test_settings_and_names_as_people_type_them(tiny, tmp_path):
    settings = with_preset(None, ignore=0, inputs="colour", seed=np.int64(1))
    assert (settings.ignore, settings.inputs, settings.seed) == ((0,), ("colour",), 1)
    assert with_preset(None, ignore="12").ignore == (12,)
    with pytest.raises(PointsureError, match="whole number"):
        Segmenter(ignore="ground")
    named = copy(tiny)
    named.class_names = dict.fromkeys(tiny.classes_, "thing")
    named.save(tmp_path / "m.zip")
    assert Segmenter.load(tmp_path / "m.zip").class_names == named.class_names
    named.class_names = {"floor": 1}
    with pytest.raises(PointsureError, match="class_names is"):
        named.save(tmp_path / "m.zip")


def test_one_unclassified_file_among_several_is_named(small):
    blank = replace(small, name="new.laz").with_fields({"classification": np.ones(len(small))})
    with pytest.warns(PointsureWarning, match="new.laz have the code 1"):
        Segmenter(**TINY).fit([small, small, blank])


def test_twelve_bit_colour_and_another_models_probabilities_are_noticed(small):
    levels = np.random.default_rng(0).integers(2**16, size=(3, len(small)))
    bright, dim = (
        small.with_fields(dict(zip(["red", "green", "blue"], levels // n, strict=True)))
        for n in (1, 16)
    )
    model = Segmenter(**TINY).fit(bright)
    with pytest.warns(PointsureWarning, match="The colour of"):
        model.predict(dim)
    with pytest.warns(PointsureWarning, match="p_99 from an earlier run"):
        model.predict(bright.with_fields({"p_99": np.ones(len(small))}))
