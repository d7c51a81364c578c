"""A cloud in tiles gives what it gives whole."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plane, real, refusal, run, run_json

import pointsure


def agreement(one, other, name):
    a, b = one.fields[name], other.fields[name]
    return np.mean((a == b) | (np.isnan(a) & np.isnan(b)))


def test_assess_learns_the_same_model_and_writes_the_same_points(site, tmp_path):
    files = ["-o", tmp_path / "o.laz", "--save-model", tmp_path / "m.zip"]
    summary = run_json("assess", site.scan, *site.learning, *files, "--tile-points", 25_000)
    assert (tmp_path / "m.zip").read_bytes() == site.model.read_bytes()
    assert (tmp_path / "o.laz").read_bytes() == site.output.read_bytes()
    for part in ("figures", "overlap", "verdict", "regions", "classes", "reference"):
        assert summary[part] == site.summary[part]
    assert not list(tmp_path.glob("*pointsure*"))


@settings(max_examples=5)
@given(st.integers(0, 99), st.sampled_from([1000, 2500]))
def test_features_with_strays_piles_and_uneven_density(tmp_path_factory, seed, tile_points):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("tiles")
    parts = [
        plane(40, 0.1),
        random.normal(2, 0.02, (2500, 3)),
        random.uniform(-200, 200, (40, 3)),
        np.full((1500, 3), 1.0),
    ]
    xyz = random.permutation(np.concatenate(parts)).round(3)
    pointsure.write(pointsure.Cloud(xyz), folder / "i.las")
    run("features", folder / "i.las", "-o", folder / "o.ply", "--tile-points", tile_points)
    whole, tiled = pointsure.compute_features(xyz), pointsure.read(folder / "o.ply")
    assert tiled.xyz == pytest.approx(xyz, abs=1e-9)
    found = np.column_stack([tiled.fields[name] for name in whole.names])
    assert np.isclose(found, whole.values, 1e-5, 1e-9, equal_nan=True).all(1).mean() >= 0.999


def test_a_real_pair(site, tmp_path):
    scan, reference = (real(f"pairs/motorcycle/{name}.laz") for name in ("scan", "reference"))
    outputs = []
    for tile_points in (60_000, 1_000_000):
        tiles = ["--tile-points", tile_points]
        run("distance", scan, "--reference", reference, "-o", tmp_path / "d.las", *tiles)
        run("assess", tmp_path / "d.las", "--model", site.model, "-o", tmp_path / "o.las", *tiles)
        outputs.append(pointsure.read(tmp_path / "o.las"))
    assert agreement(*outputs, "c2c_mm") == 1
    assert agreement(*outputs, "error_p95_mm") >= 0.999


def test_too_little_disk_is_told_before_the_work(site, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 4_000_000}))
    arguments = ["assess", site.scan, "--model", site.model, "-o", tmp_path / "o.laz"]
    message = refusal(*arguments, "--tile-points", 20_000, folder=tmp_path)
    assert "GB free" in message
    assert "Reading" not in message
