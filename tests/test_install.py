"""What other systems lack or refuse, imitated on this one."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from support import plane, refusal, run

import pointsure


@pytest.fixture
def pair(tmp_path):
    """The arguments for a scan and its reference."""
    scan = plane(70, 0.013) + np.random.default_rng(0).normal(0, 0.002, (4900, 3))
    pointsure.write(pointsure.Cloud(scan), tmp_path / "scan.laz")
    pointsure.write(pointsure.Cloud(plane(100)), tmp_path / "reference.ply")
    return tmp_path / "scan.laz", "--reference", tmp_path / "reference.ply"


def test_without_pye57_only_e57_files_are_refused(pair, tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("pointsure.formats.e57")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pye57", None)
    (tmp_path / "a.e57").write_bytes(b"ASTM-E57")
    for command in ("info", tmp_path / "a.e57"), ("distance", *pair, "-o", tmp_path / "b.e57"):
        assert "pip install pye57" in refusal(*command, folder=tmp_path)
    run("distance", *pair, "-o", tmp_path / "out.laz")


def test_xgboost_that_cannot_be_loaded_names_libomp(pair, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    message = refusal("assess", *pair, "-o", tmp_path / "out.laz", folder=tmp_path)
    assert "brew install libomp" in message


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the open files in /proc")
def test_no_file_is_renamed_or_removed_while_it_is_open(pair, tmp_path, monkeypatch):
    def as_on_windows(act):
        def refusing(*paths, **options):
            held = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
            held += Path("/proc/self/maps").read_text().split()
            for path in map(str, paths):
                if path in held and not path.endswith("lock"):  # filelock has its own way there.
                    raise PermissionError(13, "The file is in use", path)
            return act(*paths, **options)

        return refusing

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    (folder := tmp_path / "out").mkdir()
    more = ("--report", folder / "r.html", "--geopackage", folder / "g.gpkg")
    more += ("--raster", folder / "r.tif", "--tolerance-mm", 50, "--tile-points", 2000)
    for name in ("a.laz", "a.laz", "b.ply"):
        run("distance", *pair, "-o", folder / name, *more * (name == "a.laz"))
    assert [path.name for path in folder.iterdir() if "pointsure" in path.name] == []


def test_an_output_that_another_program_holds_is_refused_at_once(pair, tmp_path, monkeypatch):
    (held := tmp_path / "out.laz.regions.csv").write_text("open in a spreadsheet")
    plain_open = Path.open

    def refusing(path, *arguments, **options):
        if path == held:
            raise PermissionError(13, "Permission denied", str(path))
        return plain_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    job = ("distance", *pair, "--tolerance-mm", 50, "-o", tmp_path / "out.laz")
    message = refusal(*job, folder=tmp_path)
    assert held.name in message and "close it there" in message and "Measuring" not in message
