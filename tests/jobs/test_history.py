"""The record of what ``adjust``, ``register`` and ``filter`` did stays with the points."""

import shutil
from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np
import pytest
from rooms import room
from support import refusal, run
from surveys import ground, surveyed

import pointsure
from pointsure import Cloud
from pointsure.core.errors import OutputError
from pointsure.core.history import History, as_places
from pointsure.formats.files import list_clouds, open_cloud, source_of
from pointsure.jobs.common.history import history_of
from pointsure.jobs.common.run import describe_file
from pointsure.jobs.common.summaries import summaries_behind

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

RELEASED = Path(__file__).parents[1] / "frozen" / "summaries-1"
XYZ = np.random.default_rng(0).random((200, 3))
FULL = History(True, as_places(surveyed(12)), (1234,), True)
FLOOR_M = np.array([[1.0, 1, 0], [5, 1, 0], [3, 3, 0], [1, 3, 0]])


def inside(path):
    return history_of(open_cloud(path), [])


def with_summaries(path):
    inputs = [describe_file("scan", file) for file in list_clouds(path)]
    return history_of(open_cloud(path), summaries_behind(path, inputs))


def saved(path, history=FULL, xyz=XYZ, **fields):
    pointsure.write(Cloud(xyz, fields, _history=history), path)
    return path


def test_it_survives_every_conversion_and_is_stored_once(tmp_path):
    pytest.importorskip("pye57")
    path = saved(tmp_path / "0.laz")
    for number, suffix in enumerate([".las", ".ply", ".pcd", ".e57", ".laz", ".laz"], 1):
        pointsure.write(pointsure.read(path), path := tmp_path / f"{number}{suffix}")
        assert inside(path) == FULL
    assert [each.user_id for each in laspy.read(path).vlrs].count("pointsure") == 1
    assert "pointsure" not in [e.user_id for e in laspy.read(saved(path, History())).vlrs]
    with pytest.warns(pointsure.PointsureWarning, match="CSV cannot hold the record of what"):
        saved(tmp_path / "a.csv")


def test_a_long_record_fits_an_old_las_file_and_is_refused_where_it_cannot(tmp_path):
    old = laspy.create(point_format=1, file_version="1.2")
    old.xyz = XYZ
    old.write(path := tmp_path / "old.laz")
    cloud = replace(pointsure.read(path), _history=History(control_m=as_places(surveyed(30_000))))
    pointsure.write(cloud, path := tmp_path / "new.laz")
    assert inside(path) == cloud._history and len(laspy.read(path).evlrs) == 1
    with pytest.raises(OutputError, match="no room"):
        pointsure.write(cloud, tmp_path / "new.ply")


@pytest.mark.parametrize("suffix", [".las", ".ply", ".pcd"])
@pytest.mark.parametrize("damage", [b'"adjusted":1234', b'"adjusted"\xfftrue', b'"adjusted":"yes'])
def test_a_damaged_record_is_bad_input(suffix, damage, tmp_path):
    path = saved(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes().replace(b'"adjusted":true', damage))
    assert "register or filter did cannot be read" in refusal("info", path, folder=tmp_path)


def test_files_are_joined_and_a_folder_keeps_them_apart(tmp_path):
    first, second = History(True, FULL.control_m[:8]), History(False, FULL.control_m[4:], (1234,))
    paths = saved(tmp_path / "a.laz", first), saved(tmp_path / "b.ply", second, XYZ + 1)
    run("filter", *paths, "-o", tmp_path / "one.pcd", "--fields", "none")
    assert inside(tmp_path / "one.pcd") == replace(FULL, chosen_by_error=False)
    pointsure.assess(paths, output=tmp_path / "each")
    assert [inside(tmp_path / "each" / path.name) for path in paths] == [first, second]


def test_results_hand_it_on_and_control_moves_with_the_scan(tmp_path):
    shift_m, reference = np.array([30.0, -20, 5]), room(20_000, seed=1).xyz
    held = pointsure.adjust(room(20_000, drift_m=0.02), control_points=FLOOR_M, tile_points=8000)
    assert held.cloud._history == History(True, as_places(FLOOR_M))
    held.write(tmp_path / "held.laz")
    start = np.c_[np.eye(4, 3), [*shift_m, 1]]
    frame = Cloud((reference + shift_m) / 0.3048, horizontal_unit="ft")
    start[:3] /= 0.3048
    output = tmp_path / "moved.laz"
    moved = pointsure.register(tmp_path / "held.laz", frame, initial_matrix=start, output=output)
    history = inside(output)
    assert (history.adjusted, history.registered_to) == (True, (len(reference),))
    np.testing.assert_allclose(history.control_m, FLOOR_M + shift_m, atol=0.01)
    assert with_summaries(output) == history

    inputs = [describe_file("scan", output)]
    told = history_of(source_of(Cloud(XYZ)), summaries_behind(output, inputs))
    np.testing.assert_allclose(told.control_m, history.control_m, atol=1e-5)

    assessed = pointsure.assess(moved, tile_points=8000)
    assessed.write(tmp_path / "assessed.ply", drop_fields="moved_mm")
    assert inside(tmp_path / "assessed.ply") == assessed.cloud._history == history
    assert pointsure.adjust(assessed, passes="none").cloud._history == history


def test_a_copy_from_a_folder_keeps_its_control(tmp_path):
    pointsure.write(ground(10_000), scan := tmp_path / "scan.laz")
    pointsure.adjust(scan, control_points=surveyed(4), output=tmp_path / "held")
    copy = shutil.copy(tmp_path / "held" / "scan.laz", tmp_path / "copy.laz")
    assert inside(copy) == History(control_m=as_places(surveyed(4)))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["--tolerance-mm", 5], True),
        (["--tolerance-mm", 5, "--invert"], True),
        (["--where", "z < 9 and ABS(C2C_mm) < 5"], True),
        (["--where", "z < 0.5"], False),
        (["--where", "z < 0.5", "--tolerance-mm", 50], False),
    ],
)
def test_filter_records_only_a_drop_by_error(rules, expected, tmp_path):
    path = saved(tmp_path / "a.laz", History(), c2c_mm=np.linspace(0, 10, len(XYZ), dtype="f4"))
    run("filter", path, *rules, "-o", output := tmp_path / "b.laz")
    told = history_of(open_cloud(path), summaries_behind(output, [describe_file("scan", output)]))
    assert inside(output) == told == History(chosen_by_error=expected)


@pytest.mark.parametrize("job", ["adjust", "register"])
def test_a_released_output_is_known_by_its_summary_and_then_gets_a_record(job, tmp_path):
    path = RELEASED / f"{job}.laz"
    assert inside(path) == History() != with_summaries(path)
    run("filter", path, "-o", tmp_path / "copy.ply")
    assert inside(tmp_path / "copy.ply") == with_summaries(path)
