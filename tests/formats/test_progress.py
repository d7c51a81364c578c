"""Long reads and writes count their points, and can be cancelled."""

import threading

import numpy as np
import pytest

import pointsure
from pointsure.core.errors import Cancelled
from pointsure.core.notices import progress
from pointsure.formats import files, reader
from pointsure.formats.mesh.reader import read_mesh

CLOUD = pointsure.Cloud(np.random.default_rng(0).uniform(10, 99, (400, 3)).round(3))
SUFFIXES = ["laz", "ply", "pcd", "e57", "csv"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(reader, "LONG_POINTS", 300)
    monkeypatch.setattr(reader, "BLOCK_POINTS", 50)
    monkeypatch.setattr(files, "_WRITE_POINTS", 50)


def cancelling():
    """Cancel as soon as any points are done."""
    cancel = threading.Event()
    return progress(lambda title, done, total: done and cancel.set(), cancel=cancel)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_total_is_the_number_of_points(tmp_path, suffix):
    ends = {}
    with progress(lambda title, done, total: ends.update({title: (done, total)})):
        pointsure.write(CLOUD, tmp_path / f"a.{suffix}")
        pointsure.read(tmp_path / f"a.{suffix}")
    assert len(ends) == (2 if suffix == "laz" else 3)  # The others are parsed first.
    np.testing.assert_allclose(list(ends.values()), 400, atol=1)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cancelled_write_leaves_nothing_and_a_cancelled_read_is_no_damage(tmp_path, suffix):
    with pytest.raises(Cancelled), cancelling():
        pointsure.write(CLOUD, tmp_path / f"a.{suffix}")
    assert not list(tmp_path.iterdir())
    pointsure.write(CLOUD, tmp_path / f"a.{suffix}")
    with pytest.raises(Cancelled), cancelling():
        pointsure.read(tmp_path / f"a.{suffix}")


def test_reading_a_mesh_can_be_cancelled(saved):
    (cancel := threading.Event()).set()
    with pytest.raises(Cancelled), progress(cancel=cancel):
        read_mesh(saved("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"))
