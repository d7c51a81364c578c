"""What a stopped run left is checked before it is used."""

import errno
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from support import plane, run

import pointsure
from pointsure.engine.store import DiskStore


@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_side=0)
    )
)
def test_a_stored_array_comes_back_under_any_name(tmp_path_factory, values):
    store = DiskStore(tmp_path_factory.mktemp("store"))
    store.put("set", {"../a\n": values, "": values.T})
    assert store.discard_damaged() == 0
    np.testing.assert_array_equal(store.get("set")["../a\n"], values, strict=True)
    np.testing.assert_array_equal(store.get("set")[""], values.T, strict=True)


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    """A tiled run whose disk filled up at the report. Return its command and its right output."""
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).normal(0, 0.002, (2500, 3))
    pointsure.write(pointsure.Cloud(plane(50) + noise), "scan.laz")
    pointsure.write(pointsure.Cloud(plane(50)), "reference.laz")
    command = ["distance", "scan.laz", "--reference", "reference.laz", "--tile-points", 1000]
    run(*command, "-o", "right.laz")
    command += ["-o", "o.laz"]

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pointsure.jobs.common.page.write_page", full)
        message = run(*command, "--report", "page.html", code=2).stderr
    assert "page.html cannot be written: No space left on device" in message
    assert not (tmp_path / "o.laz").exists()
    return command, (tmp_path / "right.laz").read_bytes()


DAMAGE = {
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "flipped": lambda content: content[:-70] + bytes([content[-70] ^ 1]) + content[-69:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_damaged_work_file_is_made_again(stopped, tmp_path, damage):
    command, right = stopped
    (folder,) = tmp_path.glob("pointsure-work-*")
    kept = shutil.move(folder, tmp_path / "kept")
    names = [path.name for path in kept.glob("*") if path.stem.endswith(("-0", "plan", "runs"))]
    assert {"cloud0-route-0.arrays", "cloud1-tree-0.arrays"} < set(names)
    # Sets of arrays share one check, so the kinds of damage take turns among them.
    turn = sorted(names)[[*DAMAGE].index(damage) :: len(DAMAGE)]
    for name in (each for each in names if each in turn or not each.endswith(".arrays")):
        shutil.copytree(kept, folder)
        (folder / name).write_bytes(DAMAGE[damage]((folder / name).read_bytes()))
        assert "made again: 1." in run(*command).stderr, name
        assert (tmp_path / "o.laz").read_bytes() == right, name
        assert not folder.exists()


def test_stray_files_in_the_work_folder_are_ignored(stopped, tmp_path):
    command, right = stopped
    (folder,) = tmp_path.glob("pointsure-work-*")
    for name in ("._x.npy", ".DS_Store", *(f"._{path.name}" for path in folder.iterdir())):
        (folder / name).write_bytes(b"\0\5\26\7")
    progress = run(*command).stderr
    assert "Resuming" in progress and "Reading" not in progress
    assert (tmp_path / "o.laz").read_bytes() == right


def test_a_full_work_folder_is_named(stopped, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pointsure.engine.store.zlib", type("Full", (), {"crc32": full}))
    message = run(*stopped[0], "--work-folder", "scratch", code=2).stderr.splitlines()[-1]
    assert "scratch/pointsure-work-" in message and "No space left on device" in message
    assert "o.laz" not in message
