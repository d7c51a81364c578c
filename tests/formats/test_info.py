import zipfile

import numpy as np
import pytest
from support import run, run_json

import pointsure
from pointsure import Cloud
from pointsure.core import modelfile
from pointsure.jobs import info


def grid(step, side=20):
    return np.mgrid[:side, :side, :1].reshape(3, -1).T * step


def test_a_grid_in_feet_with_duplicates_read_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(info, "_CHUNK_POINTS", 50)
    xyz = np.random.default_rng(0).permutation(np.repeat(grid(0.1), 2, axis=0))
    fields = {"classification": np.repeat([2, 6], [600, 200])}
    pointsure.write(Cloud(xyz, fields, horizontal_unit="US survey foot"), tmp_path / "a.laz")
    found = run_json("info", tmp_path / "a.laz")
    assert found["points"] == 800
    assert found["spacing_mm"] == pytest.approx(30.48006)
    assert (found["min"], found["max"]) == ([0, 0, 0], [1.9, 1.9, 0])
    assert found["classes"] == {"2": 600, "6": 200}
    text = run("info", tmp_path / "a.laz").stdout
    assert all(part in text for part in ("LAZ 1.4", "30.5 mm", "US survey feet", "75.0%"))


def test_millimetres_are_suspected(tmp_path):
    pointsure.write(Cloud(grid(20)), tmp_path / "a.ply")
    assert "--units mm" in run("info", tmp_path / "a.ply").stderr
    assert "--units mm" not in run("info", tmp_path / "a.ply", "--units", "mm").stderr


def test_names_cannot_steer_the_terminal(saved):
    text = run("info", saved("a.csv", "x,y,z,\x1b[2J[red]a\n1,2,3,4\n")).stdout
    assert r"\x1b[2J[red]a" in text


def test_dropped_points_and_meshes(saved):
    header = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 1\nHEIGHT 2\nDATA ascii\n"
    assert "1 (no return)" in run("info", saved("a.pcd", header + "nan nan nan\n1 2 3\n")).stdout
    mesh = run_json("info", saved("a.obj", "v 0 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 0\nf 1 2 3 4\n"))
    assert (mesh["format"], mesh["triangles"], mesh["max"]) == ("OBJ", 2, [1, 2, 0])


def test_a_model(tmp_path):
    manifest = {"settings": {"max_depth": 6}, "feature_names": list("abcdefghijklmnop")}
    modelfile.save_archive(modelfile.ModelArchive("error", manifest), tmp_path / "model")
    text = run("info", tmp_path / "model").stdout
    assert all(part in text for part in ("'error'", '"max_depth": 6', "16 entries", "version: 2"))
    assert run_json("info", tmp_path / "model")["manifest"]["settings"] == {"max_depth": 6}


def test_a_model_that_unpacks_to_an_absurd_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", " " * (modelfile.MAX_MANIFEST_BYTES + 1))
    assert "past the limit" in run("info", tmp_path / "a.zip", code=2).stderr


def test_damage_is_one_message(saved):
    result = run("info", saved("a.e57", "not an E57 file"), "--json", code=2)
    assert not result.stdout
    assert result.stderr.count("\n") == 1 and "a.e57 is damaged" in result.stderr
