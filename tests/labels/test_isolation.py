"""Points that lie apart from every surface are never confident."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

import pointsure
from pointsure import Cloud, Segmenter
from pointsure.geometry.tree import build_tree
from pointsure.labels.uncertainty.isolation import CLUMP_POINTS, find_isolated


@given(st.integers(0, 999), st.integers(1, 250), st.sampled_from([0.05, 0.12, 0.2, 2.0]))
def test_isolation_equals_its_twin(seed, size, gap):
    xyz = np.random.default_rng(seed).random((size, 3)) ** 2
    joined = np.linalg.norm(xyz[:, None] - xyz, axis=2) <= gap
    for _ in range(8):
        joined = joined.astype(float) @ joined > 0
    tree = build_tree(xyz)
    found = np.sort(tree.order[find_isolated(tree, gap)])
    assert np.array_equal(found, np.flatnonzero(joined.sum(1) <= CLUMP_POINTS))


def _strays(rng, centre):
    """Single points and clumps of up to 20, 3 to 20 m under and over the centre."""
    heights = np.r_[-np.geomspace(3, 20, 6), 9, 20]
    places = centre + np.c_[rng.uniform(-3, 3, (8, 2)), heights]
    strays = places.repeat([1, 5, 1, 20, 1, 2, 1, 8], 0)
    return strays + rng.normal(0, 0.03, strays.shape)


@pytest.mark.parametrize("method", ["combined", "nsa", "mc", "softmax"])
def test_strays_get_no_confidence_and_a_set_of_every_class(model, unseen, method):
    rng, size = np.random.default_rng(0), len(unseen)
    strays = _strays(rng, [*unseen.xyz[:, :2].mean(0), unseen.xyz[:, 2].min()])
    dirty = unseen.select(np.r_[:size, : len(strays)])
    dirty.xyz[size:] = strays
    fields = model.predict(dirty, method=method).fields
    assert fields["confidence"][size:] == pytest.approx(1 / 7, abs=1e-3)
    assert fields["u_total"][size:] == pytest.approx(np.log(7), abs=1e-3)
    assert (fields["set_size"][size:] == 7).all() and not fields["label_applicable"][size:].any()
    assert (fields["set_size"][:size] == 7).mean() < 0.01


@pytest.mark.parametrize("scale", [0.01, 30])
def test_it_holds_at_any_scale_and_in_tiles(scale, tmp_path):
    rng = np.random.default_rng(0)
    xyz = rng.random((3000, 3)) * [60, 8, 0.02]
    roof = xyz[:, 0] % 6 < 2
    xyz[roof, 2] += 2
    ground = Cloud(scale * xyz, {"classification": np.where(roof, 6, 2)})
    segmenter = Segmenter(steps=30, width=8, batch_size=1, voxel_m=0.7 * scale).fit(ground)
    segmenter.save(model := tmp_path / "m.zip")
    strays = np.concatenate([_strays(rng, [x, 4, 0]) for x in (15, 30, 45)])
    pointsure.write(Cloud(scale * np.r_[strays, xyz]), path := tmp_path / "in.ply")
    for tiles in ([], ["--tile-points", 1000]):
        run("segment", "predict", path, "--model", model, "-o", tmp_path / "out.ply", *tiles)
        fields = pointsure.read(tmp_path / "out.ply").fields
        even = (fields["confidence"] < 0.501) & (fields["set_size"] == 2)
        assert even[: len(strays)].all() and even[len(strays) :].mean() < 0.05


@pytest.mark.parametrize("tiles", [[], ["--tile-points", 1000]])
def test_withheld_points_take_no_part_and_keep_their_class(files, model, small, tmp_path, tiles):
    size = len(small)
    both = small.select(np.r_[:size, :500])
    both.xyz[size:, 2] += 0.03
    both.fields["classification"][size:] = 18
    both.fields["withheld"] = np.uint8(np.arange(len(both)) >= size)
    pointsure.write(both, path := tmp_path / "in.laz")
    options = ["--model", files / "hall.model", "--classify", *tiles]
    result = run("segment", "predict", path, "-o", tmp_path / "out.laz", *options)
    assert "Labelled 3,000 points" in result.stdout and "500 points" in result.stderr
    fields = pointsure.read(tmp_path / "out.laz").fields
    assert (fields["classification"][size:] == 18).all() and not fields["label"][size:].any()
    assert np.isnan(fields["confidence"][size:]).all()
    alone = model.predict(pointsure.read(files / "small.laz")).fields["label"]
    assert (fields["classification"][:size] == alone).mean() > 0.999


def test_withheld_points_teach_nothing(small):
    codes = small.fields["classification"]
    flagged = small.with_fields({"withheld": np.uint8(codes == 17)})
    model = Segmenter(steps=1, width=8, batch_size=1).fit(flagged)
    assert 17 not in model.classes_ and model.training_.points == (codes != 17).sum()
