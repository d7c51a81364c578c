"""The method ``combined``, and telling what the model has never seen."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import run

import pointsure
from pointsure import Cloud, PointsureWarning
from pointsure.labels.grid import turned
from pointsure.labels.nets.voxel.levels import build_levels
from pointsure.labels.nets.voxel.predictor import cell_view
from pointsure.labels.uncertainty.combined import CUES, Combiner
from pointsure.labels.uncertainty.measures import softmax
from pointsure.labels.uncertainty.novelty import (
    COLUMNS,
    Applicability,
    TrainingMemory,
    measure_context,
)


def test_the_default_has_the_softmaxs_labels_and_the_uncertainties_of_nsa(model, unseen):
    own, nsa, plain = (
        model.predict(unseen, method=each, probabilities=True) for each in (None, "nsa", "softmax")
    )
    assert np.array_equal(own["label"], plain["label"])
    assert all(np.array_equal(own[n], nsa[n]) for n in ("u_total", "u_aleatoric", "u_epistemic"))
    assert np.array_equal(own["label_novelty"], plain["label_novelty"])
    right = own["label"] == unseen["classification"]
    assert own["confidence"].mean() == pytest.approx(right.mean(), abs=0.05)
    assert roc_auc_score(right, own["confidence"]) > 0.85
    assert own["label_applicable"].mean() > 0.9

    p, sets = (np.stack([own[f"{n}_{c}"] for c in model.classes_], 1) for n in ("p", "in_set"))
    assert np.array_equal(p.max(1), own["confidence"]) and np.allclose(p.sum(1), 1, atol=1e-5)
    assert np.array_equal(sets.sum(1), own["set_size"]) and sets[p >= 0.05].all()
    truth = np.searchsorted(model.classes_, unseen["classification"])
    assert sets[np.arange(len(p)), truth].mean() > 0.93


@pytest.mark.parametrize(("angle", "shift_m"), [(0, 30), (0, 0.5), (0.6, 0)])
def test_a_familiar_scan_stays_applicable_wherever_it_lies(model, unseen, angle, shift_m):
    moved = replace(unseen, xyz=turned(unseen.xyz - unseen.xyz.min(0), angle) + shift_m)
    assert model.predict(moved)["label_applicable"].mean() > 0.8


def _bushes(like):
    """Simulated foliage, with the spacing and the intensity of the hall."""
    rng = np.random.default_rng(0)
    xyz = rng.random((12, 3)).repeat(500, 0) * [8, 8, 2] + rng.normal(0, 0.5, (6000, 3))
    return Cloud(xyz, {"intensity": rng.choice(like["intensity"], 6000)}, name="bushes.laz")


def test_a_scan_unlike_training_is_not_applicable_and_gets_a_warning(
    model, unseen, files, tmp_path
):
    with pytest.warns(PointsureWarning, match="bushes.laz is unlike the model's training data"):
        assert model.predict(_bushes(unseen))["label_applicable"].mean() < 0.1
    path = tmp_path / "bushes.laz"
    output, page = tmp_path / "out.laz", tmp_path / "out.html"
    options = ["--model", files / "hall.model", "-o", output, "--report", page, "--probabilities"]
    # The other file is far larger, and must not hide this one.
    pointsure.write(_bushes(unseen).select(slice(2000)), path)
    near = Cloud(unseen.xyz - unseen.xyz.min(0) + 30, {"intensity": unseen["intensity"]})
    pointsure.write(near, hall := tmp_path / "hall.laz")
    messages = run("segment", "predict", hall, path, *options).stderr
    assert messages.count("unlike the model") == 1 and "bushes.laz is unlike" in messages
    share = json.loads(output.with_suffix(".laz.json").read_text())["overall"]["applicable_share"]
    assert share == pytest.approx(pointsure.read(output)["label_applicable"].mean())
    assert all(words in page.read_text() for words in ("Applicable", "is unlike the model"))


def test_the_combiner_learns_a_cue_that_tells_where_the_network_is_too_sure():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 3, (20_000, 4)).astype(np.float32)
    cues = rng.normal(size=(len(CUES), 20_000)).astype(np.float32)
    cues[CUES.index("top_logit")] = honest.max(1)
    p = softmax(honest, np.exp(cues[CUES.index("distance")]))
    truth = (p.cumsum(1)[:, :-1] < rng.random((20_000, 1))).sum(1)
    combiner = Combiner.fit(honest[:10_000], cues[:, :10_000], truth[:10_000])
    tempered, right = combiner.tempered(honest, cues), honest.argmax(1) == truth
    assert np.array_equal(tempered.argmax(1), honest.argmax(1))
    plain, found = (
        roc_auc_score(right[10_000:], softmax(each[10_000:], 1).max(1))
        for each in (honest, tempered)
    )
    assert found > plain + 0.015
    limit = Applicability.fit(honest[:10_000], cues.T[:10_000])
    applicable = limit.novelty(honest[10_000:], cues.T[10_000:]) <= limit.limit
    assert applicable.mean() == pytest.approx(0.98, abs=0.01)
    with pytest.raises(ValueError, match="out of range"):
        replace(combiner, weights=[np.nan] * len(CUES))


def test_the_distance_from_the_memory_and_the_support_equal_their_twins():
    rng = np.random.default_rng(0)
    groups = [np.float32(rng.normal(n, [1, 2, 3, 0.1, 1], (400, 5))) for n in (0, 9)]
    memory, levels = TrainingMemory.learn(groups), build_levels(rng.random((900, 3)) * [40, 40, 1])
    cells = np.float32(rng.normal(4, 6, (len(levels[0].centres), 5)))
    white = (cells.astype(float) - memory.centre) @ memory.whitening
    distance = np.linalg.norm(white[:, None] - memory.prototypes, axis=2)
    own = np.log(distance.min(1).clip(1))
    twin = np.c_[own, own - memory.usual[distance.argmin(1)]][levels[0].neighbours].mean(1)
    logits = np.float32(rng.normal(size=(len(cells), 3)))
    view = cell_view((cells[:, :2], cells[:, 2:]), logits, levels)
    found = measure_context(memory, view)(np.arange(len(cells)), logits)
    assert found[:, :2] == pytest.approx(twin, abs=1e-3)
    p, near = np.exp(logits) / np.exp(logits).sum(1, keepdims=True), levels[1]
    means = np.array([p[near.parent == n].mean(0) for n in range(len(near.centres))])
    support = means[near.neighbours].mean(1)[near.parent, logits.argmax(1)]
    assert found[:, COLUMNS.index("support")] == pytest.approx(support, abs=1e-5)
