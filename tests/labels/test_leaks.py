"""The labels are never an input, under any name."""

import numpy as np
import pytest
from support import refusal, run_json

import pointsure
from pointsure import Cloud, PointsureError, PointsureWarning, Segmenter
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.training.data import TrainingSet

RNG = np.random.default_rng(0)
XYZ, CODES = RNG.random((2000, 3)) * [8, 8, 0.05], RNG.integers(1, 5, 2000)
NOISE = RNG.integers(1, 65535, (3, 2000))
PALETTE = np.array([[0, 0, 0], [255, 0, 0], [255, 255, 0], [0, 255, 0], [0, 0, 255]])
TINY = ["--steps", 20, "--width", 8]


def _colour(red, green, blue):
    return {"red": red, "green": green, "blue": blue}


def _inputs(fields, **settings):
    cloud = Cloud(XYZ, {"classification": CODES} | fields)
    return TrainingSet.of([cloud], SegmenterSettings(**settings)).channels.names


@pytest.mark.parametrize(
    ("fields", "label_field", "left"),
    [
        ({"intensity": CODES}, "intensity", []),
        ({"reflectance": CODES}, "reflectance", []),
        (_colour(NOISE[0], CODES, NOISE[1]) | {"intensity": NOISE[2]}, "green", ["intensity"]),
        ({"intensity": CODES} | _colour(*NOISE), "classification", ["colour"]),
        ({"intensity": (9 - CODES) / 255}, "classification", []),
        ({"intensity": np.r_[NOISE[0, :80] % 4 + 1, CODES[80:]]}, "classification", []),
        (_colour(NOISE[0], NOISE[1], 257 * CODES), "classification", []),
        (_colour(*PALETTE[CODES].T), "classification", []),
        ({"return_number": CODES, "number_of_returns": 0 * CODES + 4}, "classification", []),
    ],
)
def test_an_input_that_holds_the_labels_is_left_out(fields, label_field, left):
    with pytest.warns(PointsureWarning, match="holds the labels"):
        assert _inputs(fields, label_field=label_field) == left


def test_an_input_that_only_tells_the_classes_apart_is_kept():
    assert _inputs({"intensity": 100 * CODES + NOISE[0] % 7}) == ["intensity"]
    sparse = np.where(np.arange(2000) < 4, [1, 2, 3, 4] * 500, np.nan)
    assert _inputs({"intensity": NOISE[0], "classification": sparse}) == ["intensity"]


@pytest.mark.parametrize("split", ["one file has the copy", "each file has one class"])
def test_a_copy_is_found_among_several_files(split):
    copied = Cloud(XYZ, {"classification": CODES, "intensity": CODES})
    clouds = [copied.select(code == CODES) for code in (2, 3)]
    if split == "one file has the copy":
        clouds = [copied, *[copied.with_fields({"intensity": NOISE[0]})] * 3]
    with pytest.warns(PointsureWarning, match="holds the labels"):
        assert TrainingSet.of(clouds, SegmenterSettings()).channels.names == []


def test_asking_for_the_labels_as_an_input_is_refused():
    with pytest.raises(PointsureError, match="intensity input holds the labels"):
        Segmenter(inputs=["intensity"], label_field="intensity").fit(
            Cloud(XYZ, {"intensity": CODES})
        )


def test_random_labels_score_as_chance_in_every_job(tmp_path):
    np.savetxt(path := tmp_path / "random.txt", np.c_[XYZ, CODES], "%.3f %.3f %.3f %d")
    options = [path, "--label-field", "intensity", *TINY]
    trained = run_json("segment", "train", *options, "-o", tmp_path / "m.zip")["training"]
    assert trained["inputs"] == []
    assert trained["held_out"]["methods"]["softmax"]["oacc"] == pytest.approx(0.25, abs=0.1)

    audit = run_json("segment", "audit", *options, "--steps", 2, "--folds", 2, "-o", tmp_path / "a")
    assert np.mean([*audit["agreement"].values()]) == pytest.approx(0.25, abs=0.05)


def test_corrupting_the_labels_does_not_hide_their_copy(tmp_path):
    cloud = Cloud(XYZ, {"classification": CODES, "intensity": CODES})
    pointsure.write(cloud, path := tmp_path / "copied.laz")
    options = ["--study", "samples", "--corrupt", 0.4, "--batch-size", 1, *TINY]
    summary = run_json("segment", "ablate", path, *options)
    assert "intensity input holds the labels" in summary["run"]["warnings"][0]
    assert summary["arms"][0]["scores"]["oacc"]["mean"] == pytest.approx(0.25, abs=0.1)


def test_a_model_is_not_scored_on_labels_that_it_reads(files, small, tmp_path):
    leaky = small.with_fields({"intensity": small.fields["classification"]})
    pointsure.write(leaky, path := tmp_path / "leaky.laz")
    arguments = ["segment", "evaluate", path, "--model", files / "hall.model"]
    assert "holds the labels" in refusal(*arguments, folder=tmp_path)
